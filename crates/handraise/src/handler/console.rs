//! A handler that asks in plain lines, on standard error and standard input.

use std::io::{self, BufRead, IsTerminal as _, Write};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use futures_channel::oneshot;
use tempfile::TempDir;

use super::echo::{Entered, SecretEntry};
use super::{Ask, Handler, HandlerFuture, Reaction, Response};
use crate::text::{NotText, decode_line, printable};
use crate::{Attachment, Dialogue, Request, Step, Tray, Via};

/// Asks on the console. Requests that come together take turns.
///
/// It reads on a thread of its own, so it holds up no async runtime. The end of input is no
/// answer, and nor is input that is not text: the result is then `pending`.
///
/// It reads [typed replies](crate::Question::read_reply), and `/help` lists its commands. If a call
/// is dropped while its question is up, the next line that is typed is discarded, and only then
/// does the next question show.
#[derive(Clone)]
pub struct ConsoleHandler {
    console: Arc<Mutex<Console>>,
}

type ReadLine = dyn FnMut(&mut Vec<u8>) -> io::Result<usize> + Send;

/// The terminal's state while a secret is typed. The handler's future owns it, so that dropping
/// that brings the echo back even though the read goes on.
type Hiding = Mutex<Option<SecretEntry>>;

struct Console {
    read_line: Box<ReadLine>,
    output: Box<dyn Write + Send>,
    source: Source,
}

/// Where the lines come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Standard input, which is a terminal.
    Terminal,
    /// Standard input, which is a file or a pipe. Nobody can type a line again there.
    Script,
    /// The application's own reader. The person may be on another machine, so no path is read.
    Given,
}

impl ConsoleHandler {
    /// Asks on standard error, and reads standard input. A terminal does not echo a secret, and
    /// the person can open and attach files.
    ///
    /// Opened files stay in a temporary folder until the question ends. Windows cannot hide a
    /// secret, so there a secret question is an error.
    pub fn new() -> Self {
        // Through the process's own buffer, so that no line is taken from the application.
        Self::from_parts(
            Box::new(|line| io::stdin().lock().read_until(b'\n', line)),
            Box::new(io::stderr()),
            match io::stdin().is_terminal() {
                true => Source::Terminal,
                false => Source::Script,
            },
        )
    }

    /// Asks on `output`, and reads `input`. It cannot turn off an echo there, and touches no file.
    pub fn with_io(
        mut input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Self {
        Self::from_parts(
            Box::new(move |line| input.read_until(b'\n', line)),
            Box::new(output),
            Source::Given,
        )
    }

    fn from_parts(read_line: Box<ReadLine>, output: Box<dyn Write + Send>, source: Source) -> Self {
        Self {
            console: Arc::new(Mutex::new(Console {
                read_line,
                output,
                source,
            })),
        }
    }
}

impl Default for ConsoleHandler {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for ConsoleHandler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ConsoleHandler").finish_non_exhaustive()
    }
}

impl<C> Handler<C> for ConsoleHandler {
    fn shows_actions(&self) -> bool {
        true
    }

    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_> {
        let console = Arc::clone(&self.console);
        let request = ask.call.request;
        Box::pin(async move {
            let (sender, receiver) = oneshot::channel();
            let hiding = Arc::new(Hiding::default());
            let shared = Arc::downgrade(&hiding);
            std::thread::Builder::new()
                .name("handraise-console".to_owned())
                .spawn(move || {
                    let mut console = console.lock().unwrap_or_else(PoisonError::into_inner);
                    let reaction = console.converse(request, &shared, || sender.is_canceled());
                    let _ = sender.send(reaction);
                })?;
            Ok(Response::from(receiver.await??).by("user", Via::Terminal))
        })
    }
}

impl Console {
    fn converse(
        &mut self,
        request: Request,
        hiding: &Weak<Hiding>,
        is_abandoned: impl Fn() -> bool,
    ) -> io::Result<Reaction> {
        let mut dialogue = Dialogue::new(request);
        if self.source != Source::Given {
            dialogue = dialogue.with_files();
        }
        // Files that are opened are kept until the question ends.
        let mut folder = None;
        let mut shown = dialogue.introduction() + &dialogue.prompt();
        while !is_abandoned() {
            let bytes = match dialogue.hides_input() && self.source == Source::Terminal {
                true => self.ask_unechoed(&shown, hiding)?,
                false => self.ask(&shown)?,
            };
            if bytes.is_empty() {
                break;
            }
            let line = match decode_line(&bytes) {
                Ok(line) => line,
                // Ending here would lose the replies that were typed before.
                Err(NotText::NotUtf8) if self.source != Source::Script => {
                    shown = "that line is not valid UTF-8: type it again\n".to_owned();
                    continue;
                }
                Err(cause) => {
                    writeln!(self.output, "Nothing was sent, since {cause}.")?;
                    break;
                }
            };
            if is_abandoned() {
                writeln!(
                    self.output,
                    "The question was withdrawn, so that line went nowhere."
                )?;
                break;
            }
            shown = match dialogue.feed(line) {
                Step::Moved => format!("\n{}", dialogue.prompt()),
                Step::Stayed(message) if message.is_empty() => message,
                Step::Stayed(message) => message + "\n",
                Step::Answered(answer) => return Ok(Reaction::Answered(answer)),
                Step::Declined(reason) => return Ok(Reaction::Declined(reason)),
                Step::Open(files) => told(save(&files, &mut folder)),
                Step::Attach(paths) => {
                    let home = std::env::home_dir();
                    let files = Attachment::read_typed(
                        &paths,
                        home.as_deref(),
                        dialogue.as_draft().attachments(),
                    );
                    told(files.and_then(|files| dialogue.attach(files)))
                }
            };
        }
        Ok(Reaction::Unanswered)
    }

    fn prompt(&mut self, shown: &str) -> io::Result<()> {
        write!(self.output, "{shown}> ")?;
        self.output.flush()
    }

    /// The next line, which is empty at the end of the input.
    fn ask(&mut self, shown: &str) -> io::Result<Vec<u8>> {
        self.prompt(shown)?;
        let mut line = Vec::new();
        (self.read_line)(&mut line)?;
        Ok(line)
    }

    /// As [`Self::ask`], on a terminal that shows nothing of the line.
    fn ask_unechoed(&mut self, mut shown: &str, hiding: &Weak<Hiding>) -> io::Result<Vec<u8>> {
        let swap = |entry| {
            let hiding = hiding.upgrade()?;
            let mut slot = hiding.lock().unwrap_or_else(PoisonError::into_inner);
            std::mem::replace(&mut *slot, entry)
        };
        loop {
            let entry = SecretEntry::start()?;
            let interrupt = entry.interrupt();
            swap(Some(entry));
            self.prompt(shown)?;
            let line = SecretEntry::read_line(interrupt)?;
            match swap(None).map(|entry| entry.finish(&line)) {
                Some(Entered::Line) | None => return Ok(line),
                Some(Entered::Interrupt) => shown = "\n",
                Some(Entered::Lines) => {
                    shown =
                        "that was several lines, and a secret is one line here: type it again\n";
                }
            }
        }
    }
}

/// Saves files in `folder`, which it makes if there is none, and says where they are.
fn save(files: &[Attachment], folder: &mut Option<TempDir>) -> io::Result<String> {
    let folder = match folder {
        Some(folder) => folder,
        None => folder.insert(tempfile::tempdir()?),
    };
    let tray = Tray::new(folder.path());
    let line = |file| {
        Ok(format!(
            "Saved as {}",
            tray.save("console", file)?.display()
        ))
    };
    let lines: io::Result<Vec<_>> = files.iter().map(line).collect();
    Ok(lines?.join("\n"))
}

fn told(outcome: Result<String, impl ToString>) -> String {
    let text = outcome.unwrap_or_else(|error| error.to_string());
    format!("{}\n", printable(&text))
}
