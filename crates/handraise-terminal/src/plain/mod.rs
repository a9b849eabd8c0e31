//! Plain mode: numbered lines that are written once and never redrawn, for screen readers, dumb
//! terminals and scripts.
//!
//! Reading whole lines sets its limits. A pasted or continued reply joins the draft only once Enter
//! ends it, and one pasted line with its line end cannot be told from a typed one. A terminal cuts
//! a line off at 4,095 bytes on Linux and 1,023 on macOS, so a longer secret needs the form or
//! `--secret-file`. If the request is settled elsewhere, the echo comes back at once, even in the
//! middle of a secret.

mod conversation;
mod lines;
mod listing;

use std::io::{self, Write};

use handraise::text::{decode_line, printable};
use handraise_inbox::Record;

use self::lines::Lines;
use self::listing::Listing;
use crate::drive::feed::Scope;
use crate::drive::link::Link;
use crate::view::Update;
use crate::viewer::Viewer;
use crate::{Ending, Filter, Replies, Terminal};

struct Console<'a> {
    terminal: &'a Terminal,
    link: Link,
    lines: Lines,
    /// Standard error for a form, whose standard output is the asker's.
    output: Box<dyn Write + Send>,
    is_in_trouble: bool,
    is_at_prompt: bool,
}

enum Event {
    Line(String),
    /// Several lines that a terminal sent at once. The last may have no end.
    Paste(String),
    Update(Update),
    /// Something was said, so the prompt is due again.
    Spoke,
    /// A file or a pipe held something else than text, which the person has been told. No more is read.
    NotText,
    End,
}

pub(crate) async fn form(
    terminal: &Terminal,
    replies: Replies,
    record: Record,
    stop: impl Future<Output = ()>,
) -> io::Result<Ending> {
    let scope = Scope::Request(record.id().to_owned());
    let mut console = Console::open(terminal, replies, scope, Box::new(io::stderr())).await?;
    let ending = tokio::select! {
        ending = console.converse(record, |_| {}) => ending,
        () = stop => Ok(Ending::Stopped),
    };
    console.close().await;
    ending
}

pub(crate) async fn inbox(
    terminal: &Terminal,
    replies: Replies,
    filter: Filter,
    stop: impl Future<Output = ()>,
) -> io::Result<Ending> {
    let mut console =
        Console::open(terminal, replies, Scope::Pending, Box::new(io::stdout())).await?;
    let ending = tokio::select! {
        ending = Listing::new(filter, Viewer::of(&terminal.inbox)).run(&mut console) => ending,
        () = stop => Ok(Ending::Stopped),
    };
    console.close().await;
    match ending {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Ending::Left),
        ending => ending,
    }
}

impl<'a> Console<'a> {
    async fn open(
        terminal: &'a Terminal,
        replies: Replies,
        scope: Scope,
        output: Box<dyn Write + Send>,
    ) -> io::Result<Self> {
        Ok(Self {
            terminal,
            lines: lines::take(replies).await?,
            link: Link::start(terminal, scope),
            output,
            is_in_trouble: false,
            is_at_prompt: false,
        })
    }

    async fn close(mut self) {
        let _ = self.say("");
        self.lines.discard_typed_ahead();
        let unstored = self.link.finish().await;
        let _ = self.output.write_all(printable(&unstored).as_bytes());
    }

    /// Writes any text as whole lines.
    fn say(&mut self, text: &str) -> io::Result<()> {
        let start = if std::mem::take(&mut self.is_at_prompt) {
            "\n"
        } else {
            ""
        };
        let end = if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        write!(self.output, "{start}{}{end}", printable(text))
    }

    fn prompt(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_at_prompt, true) {
            write!(self.output, "> ")?;
        }
        self.output.flush()
    }

    /// Prompts, and waits for a line or for news. News that is already there comes first.
    async fn next(&mut self) -> io::Result<Event> {
        self.prompt()?;
        let burst = tokio::select! {
            biased;
            Some(update) = self.link.updates.recv() => return self.take_update(update),
            burst = self.lines.next() => burst?,
        };
        let Some(burst) = burst else {
            return Ok(Event::End);
        };
        // A terminal has echoed the line's end.
        self.is_at_prompt = !(self.lines.is_terminal() && burst.ends_with(b"\n"));
        if !self.lines.is_terminal()
            && let Err(cause) = decode_line(&burst)
        {
            self.lines.end();
            self.say(&format!("Nothing was sent, since {cause}."))?;
            return Ok(Event::NotText);
        }
        let Ok(text) = String::from_utf8(burst) else {
            self.say("That line is not UTF-8, so it was left out. Type it again.")?;
            return Ok(Event::Spoke);
        };
        Ok(match text.lines().count() {
            0 | 1 => {
                let line = text.trim_start_matches('\u{feff}');
                Event::Line(line.trim_end_matches(['\r', '\n']).to_owned())
            }
            _ => Event::Paste(text),
        })
    }

    /// Tells of an outage once, not at each attempt.
    fn take_update(&mut self, update: Update) -> io::Result<Event> {
        match update {
            Update::Trouble(trouble) if trouble.is_some() == self.is_in_trouble => {}
            Update::Trouble(trouble) => {
                self.is_in_trouble = trouble.is_some();
                self.say(&match trouble {
                    Some(why) => format!("Trying again; your typing is kept: {why}"),
                    None => "The inbox is back.".to_owned(),
                })?;
            }
            Update::Notice(notice) => self.say(&notice)?,
            update => return Ok(Event::Update(update)),
        }
        Ok(Event::Spoke)
    }
}
