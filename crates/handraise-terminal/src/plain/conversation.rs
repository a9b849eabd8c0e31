//! One request in plain lines: the library's dialogue, with drafts, a review and live news.

use std::io;

use handraise::text::printable_line;
use handraise::{Action, Answer, Attachment, Dialogue, Kind, NoEcho, Question, Request, Step};
use handraise_inbox::{Error, Record};

use super::{Console, Event};
use crate::drive::{files, store};
use crate::view::{DraftChange, Update, Verdict};
use crate::viewer::{Viewer, request_to_fill};
use crate::{Ending, describe};

/// The commands that plain mode adds to the console's.
///
/// Plain mode has a few more commands. Lines that you paste become one reply, which Enter ends and
/// `/drop` leaves out. To send a word such as `/tmp` as text, put it in quotes.
const MORE_HELP: &str = "\
/recommended     fills in the recommendations, and reads the answer back
/review          reads back the answer so far
/send            sends it as it stands
/close           leaves the request open, and keeps the draft";

struct Conversation {
    request: Request,
    dialogue: Dialogue,
    /// Whether the last line goes on in the next, which is then text whatever it says.
    is_mid_reply: bool,
    /// What was pasted, until the next line ends it.
    pasted: String,
    /// Whether a person types the lines. A script makes no slips.
    is_typed: bool,
    /// What the inbox failed to take, for `/send` to try again.
    unsent: Option<Verdict>,
    /// Held while a secret question is up on a terminal.
    no_echo: Option<NoEcho>,
}

enum Turn {
    Say(String),
    Open(Vec<Attachment>),
    Attach(String),
    Send(Verdict),
    Close,
}

impl Console<'_> {
    /// Puts a request to the person. News of the inbox goes to `overhear` as well.
    pub(super) async fn converse(
        &mut self,
        record: Record,
        mut overhear: impl FnMut(Update),
    ) -> io::Result<Ending> {
        let id = record.id().to_owned();
        if let Some(refusal) = Viewer::of(&self.terminal.inbox).refusal(&record) {
            self.read_out(&record)?;
            self.say(&refusal)?;
            return Ok(Ending::Left);
        }
        let mut talk = self.introduce(&record).await?;
        let first_draft = talk.dialogue.draft().clone();
        loop {
            if !self.match_echo(&mut talk)? {
                return Ok(Ending::Left);
            }
            let before = talk.dialogue.draft().clone();
            let turn = match self.next().await? {
                Event::Line(line) => talk.feed(&line),
                Event::Paste(text) => talk.paste(&text),
                Event::End => return Ok(Ending::Left),
                Event::NotText => {
                    // The mended file must start at the same question as this one did.
                    if before != first_draft {
                        let (seen, draft) = (before, first_draft);
                        self.link.drafts.save(id, DraftChange { seen, draft });
                    }
                    return Ok(Ending::Left);
                }
                Event::Spoke => continue,
                Event::Update(update) => {
                    overhear(update.clone());
                    match self.settlement_in(update, &id).await {
                        Some(settled) => return self.lose(settled, &before),
                        None => continue,
                    }
                }
            };
            let draft = talk.dialogue.draft().clone();
            // Storing a draft holds the deadline off, even where the draft has not changed.
            let goes_on = !matches!(turn, Turn::Send(_) | Turn::Close);
            if draft != before || (record.expires_at.is_some() && goes_on) {
                let (seen, draft) = (before, draft.clone());
                self.link
                    .drafts
                    .save(id.clone(), DraftChange { seen, draft });
            }
            let verdict = match turn {
                Turn::Send(verdict) => verdict,
                Turn::Close => return Ok(Ending::Left),
                Turn::Say(text) => {
                    self.say(&text)?;
                    continue;
                }
                Turn::Open(files) => {
                    self.open_files(&id, &files).await?;
                    continue;
                }
                Turn::Attach(paths) => {
                    self.attach(&id, &paths, &mut talk.dialogue).await?;
                    continue;
                }
            };
            match store::settle(&self.terminal.inbox, &self.terminal.person, &id, &verdict).await {
                Ok(sent) => {
                    let (seen, draft) = (draft, Answer::new());
                    self.link.drafts.save(id, DraftChange { seen, draft });
                    if !sent.status().is_settled() {
                        return Ok(Ending::Voted(Box::new(sent)));
                    }
                    self.say(&describe::closing(&sent, &Answer::new()))?;
                    return Ok(Ending::Sent(Box::new(sent)));
                }
                Err(Error::Settled(winner)) => return self.lose(*winner, &draft),
                Err(error) => {
                    self.say(&format!(
                        "Not sent: {error}. Your answer is kept, and /send tries again."
                    ))?;
                    talk.unsent = Some(verdict);
                }
            }
        }
    }

    /// Turns the echo off while a secret question is up, and on again after it. Returns false, and
    /// says so, if the secret would show.
    fn match_echo(&mut self, talk: &mut Conversation) -> io::Result<bool> {
        if !talk.dialogue.hides_input() {
            talk.no_echo = None;
        } else if talk.no_echo.is_none() {
            let Ok(no_echo) = self.lines.hide() else {
                self.say(
                    "This console cannot hide a secret: answer without plain mode, or on the page.",
                )?;
                return Ok(false);
            };
            talk.no_echo = no_echo;
        }
        Ok(true)
    }

    /// Opens files of the request `id`, and says where they are.
    pub(super) async fn open_files(&mut self, id: &str, wanted: &[Attachment]) -> io::Result<()> {
        let (saved, outcome) = files::open(self.terminal, id, wanted).await;
        let paths = saved
            .iter()
            .map(|file| format!("{}\n", file.path.display()));
        let outcome = outcome.map_or_else(|why| why, str::to_owned);
        self.say(&String::from_iter(paths.chain([outcome])))
    }

    async fn attach(&mut self, id: &str, paths: &str, dialogue: &mut Dialogue) -> io::Result<()> {
        let seen = dialogue.draft().clone();
        let said = match files::upload(self.terminal, id, paths, &seen.attachments).await {
            Ok(files) => (dialogue.attach(files)).unwrap_or_else(|error| error.to_string()),
            Err(why) => why,
        };
        let draft = dialogue.draft().clone();
        self.link
            .drafts
            .save(id.to_owned(), DraftChange { seen, draft });
        self.say(&said)
    }

    async fn introduce(&mut self, record: &Record) -> io::Result<Conversation> {
        let (inbox, request) = (&self.terminal.inbox, request_to_fill(record));
        let draft = inbox
            .draft(record.id(), &self.terminal.person.name)
            .await
            .unwrap_or_default();
        let dialogue = Dialogue::resume(request.clone(), draft.clone().unwrap_or_default());
        let dialogue = dialogue.with_files();
        let talk = Conversation {
            request,
            dialogue,
            is_mid_reply: false,
            pasted: String::new(),
            is_typed: self.lines.is_terminal(),
            unsent: None,
            no_echo: None,
        };
        self.lines.discard_typed_ahead();
        self.say_who_asks(record)?;
        if let Some(outcome) = describe::on_deadline(record) {
            self.say(&format!(
                "{outcome} Each line that you enter holds that off for a minute."
            ))?;
        }
        self.say(&talk.dialogue.introduction())?;
        if draft.is_some() {
            self.say(&format!("Your draft is back.\n{}", talk.review()))?;
        }
        self.say(&talk.dialogue.prompt())?;
        Ok(talk)
    }

    fn say_who_asks(&mut self, record: &Record) -> io::Result<()> {
        let what = match record.request.kind {
            Kind::Approval => "Approval for",
            Kind::Turn => "The ended turn of",
            _ => "From",
        };
        let now = self.terminal.inbox.now();
        let (asker, left) = (
            describe::asker(record),
            describe::and_time_left(record, now),
        );
        self.say(&printable_line(&format!("{what} {asker}{left}.")))?;
        self.say(&describe::rule(record, now).unwrap_or_default())
    }

    /// Says what is asked, with no prompt to reply to.
    fn read_out(&mut self, record: &Record) -> io::Result<()> {
        let request = &record.request;
        self.say_who_asks(record)?;
        self.say(request.context_beside_action().unwrap_or_default())?;
        let action = request.action.iter().map(Action::to_plain_text);
        let files = request
            .attachments
            .iter()
            .map(|file| format!("File: {file}"));
        let questions = request.questions.iter().map(Question::to_plain_text);
        (action.chain(files).chain(questions)).try_for_each(|part| self.say(&part))
    }

    /// The request's record, if this update shows that it is settled.
    async fn settlement_in(&mut self, update: Update, id: &str) -> Option<Record> {
        let record = match update {
            Update::Changed(record) if record.id() == id => *record,
            Update::Pending { records, .. } if records.iter().all(|record| record.id() != id) => {
                self.terminal.inbox.get(id).await.ok()?
            }
            _ => return None,
        };
        record.status().is_settled().then_some(record)
    }

    fn lose(&mut self, winner: Record, draft: &Answer) -> io::Result<Ending> {
        self.say(&describe::closing(&winner, draft))?;
        Ok(Ending::SettledElsewhere(Box::new(winner)))
    }
}

impl Conversation {
    fn feed(&mut self, line: &str) -> Turn {
        if !self.pasted.is_empty() {
            return self.end_paste(line);
        }
        let is_label = self
            .request
            .questions
            .iter()
            .any(|question| question.position(line.trim()).is_some());
        let command = if self.is_mid_reply || is_label || self.dialogue.takes_secret() {
            ""
        } else {
            line.trim()
        };
        let unsent = self.unsent.take();
        match command {
            "/close" => return Turn::Close,
            "/review" => return Turn::Say(self.review()),
            "/recommended" => return Turn::Say(self.recommend()),
            "/send" => return unsent.map_or_else(|| self.send_draft(), Turn::Send),
            _ if self.is_typed && self.is_mistyped_command(command) => {
                self.unsent = unsent;
                return Turn::Say(format!(
                    "{command} is no command: /help lists them. Put it in quotes to send it as text."
                ));
            }
            _ => {}
        }
        let step = self.dialogue.feed(line);
        self.is_mid_reply = step == Step::Stayed(String::new());
        match step {
            Step::Answered(answer) => Turn::Send(Verdict::Answer(answer)),
            Step::Declined(reason) => Turn::Send(Verdict::Decline(reason)),
            Step::Open(files) => Turn::Open(files),
            Step::Attach(paths) => Turn::Attach(paths),
            Step::Stayed(help) if command == "/help" => Turn::Say(format!("{MORE_HELP}\n{help}")),
            Step::Stayed(message) => Turn::Say(message),
            _ => Turn::Say(format!("\n{}", self.dialogue.prompt())),
        }
    }

    /// Whether a line starts as a command does, yet would be taken as the reply. `/usr/bin` is text.
    fn is_mistyped_command(&self, line: &str) -> bool {
        let word = line.split_whitespace().next().unwrap_or_default();
        let is_in_name = |c: char| c.is_ascii_alphabetic() || matches!(c, '-' | '?');
        if !(word.strip_prefix('/')).is_some_and(|name| name.chars().all(is_in_name)) {
            return false;
        }
        let mut trial = self.dialogue.clone();
        trial.feed(line);
        let mut texts = (trial.draft().answers.iter()).filter_map(|entry| entry.text.as_ref());
        trial.draft() != self.dialogue.draft() && texts.any(|text| text.ends_with(line))
    }

    /// No pasted line end sends: the lines become the start of one reply.
    fn paste(&mut self, text: &str) -> Turn {
        self.pasted.push_str(text);
        Turn::Say(format!(
            "Pasted {} as one reply. Enter ends it, and /drop leaves it out.",
            describe::count(self.pasted.lines().count(), "line")
        ))
    }

    fn end_paste(&mut self, line: &str) -> Turn {
        let reply = std::mem::take(&mut self.pasted) + line;
        if line.trim() == "/drop" {
            return Turn::Say("The paste is left out.".to_owned());
        }
        // This may be a path, or the late end of a slow paste with the command typed after it.
        if line.trim_end().ends_with("/drop") {
            self.pasted = reply;
            return Turn::Say(
                "That ends in /drop. Enter keeps it all, and /drop alone leaves it out.".to_owned(),
            );
        }
        if self.dialogue.takes_secret() {
            return self.feed(&reply);
        }
        let mut lines = reply.split('\n').map(|line| line.trim_end_matches('\r'));
        let last = lines.next_back().unwrap_or_default();
        for line in lines {
            self.dialogue.feed(&format!("{line} \\"));
        }
        self.is_mid_reply = true;
        self.feed(last)
    }

    fn send_draft(&self) -> Turn {
        match self.dialogue.as_draft().finish() {
            Ok(answer) => Turn::Send(Verdict::Answer(answer)),
            Err(error) => Turn::Say(error.to_string()),
        }
    }

    fn recommend(&mut self) -> String {
        self.dialogue.recommend();
        format!("{}\n{}", self.review(), self.dialogue.prompt())
    }

    fn review(&self) -> String {
        format!(
            "{}/send sends this.\n",
            read_back(&self.request, &self.dialogue.as_draft().to_answer())
        )
    }
}

/// Each question with what is said to it, as whole lines.
pub(super) fn read_back(request: &Request, answer: &Answer) -> String {
    let part = |label: &str, text: &str| format!("  {label}: {}\n", text.replace('\n', "\n    "));
    let mut lines = String::new();
    for question in &request.questions {
        lines.extend([&printable_line(&question.question), "\n"]);
        let entry = answer.get(&question.id);
        let labels = entry.iter().flat_map(|entry| &entry.selected);
        lines.extend(labels.map(|label| part("Answer", label)));
        let words = entry.and_then(|entry| entry.text.as_deref());
        lines.extend(words.map(|words| part("Answer", question.shown(words))));
        if entry.is_none_or(|entry| entry.is_skipped()) {
            lines.push_str(match question.required {
                true => "  Required, and not answered\n",
                false => "  Skipped\n",
            });
        }
        lines.extend(
            entry
                .and_then(|entry| entry.note.as_ref())
                .map(|note| part("Note", note)),
        );
    }
    lines.extend(
        answer
            .note
            .as_ref()
            .map(|note| part("Note on the whole", note)),
    );
    lines.extend((answer.attachments.iter()).map(|file| part("Attached", &file.to_string())));
    for (key, text) in &answer.edits {
        lines.push_str(&part(&format!("Changed {}", printable_line(key)), text));
    }
    if answer.remember {
        lines.push_str("  To be remembered for this project\n");
    }
    lines
}
