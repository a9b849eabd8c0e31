//! A handler that asks in plain lines, on standard error and standard input.

use std::io::{self, BufRead, IsTerminal as _, Write};
use std::sync::{Arc, Mutex, PoisonError};

use futures_channel::oneshot;

use super::{Ask, Handler, HandlerFuture, Reaction, Response};
use crate::text::{NotText, decode_line};
use crate::{Dialogue, Request, Step, Via};

/// Asks on the console. Requests that come together take turns.
///
/// It reads on a thread of its own, so it holds up no async runtime. The end of input is no
/// answer, and nor is input that is not text: the result is then `pending`.
#[derive(Clone)]
pub struct ConsoleHandler {
    console: Arc<Mutex<Console>>,
}

type ReadLine = dyn FnMut(&mut Vec<u8>) -> io::Result<usize> + Send;

struct Console {
    read_line: Box<ReadLine>,
    output: Box<dyn Write + Send>,
    /// Whether the input is known to be a file or a pipe, where nobody can type a line again.
    is_script: bool,
}

impl ConsoleHandler {
    /// Asks on standard error, and reads standard input.
    pub fn new() -> Self {
        // Through the process's own buffer, so that no line is taken from the application.
        Self::from_parts(
            Box::new(|line| io::stdin().lock().read_until(b'\n', line)),
            Box::new(io::stderr()),
            !io::stdin().is_terminal(),
        )
    }

    /// Asks on `output`, and reads `input`.
    pub fn with_io(
        mut input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Self {
        Self::from_parts(
            Box::new(move |line| input.read_until(b'\n', line)),
            Box::new(output),
            false,
        )
    }

    fn from_parts(
        read_line: Box<ReadLine>,
        output: Box<dyn Write + Send>,
        is_script: bool,
    ) -> Self {
        Self {
            console: Arc::new(Mutex::new(Console {
                read_line,
                output,
                is_script,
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
            std::thread::Builder::new()
                .name("handraise-console".to_owned())
                .spawn(move || {
                    let mut console = console.lock().unwrap_or_else(PoisonError::into_inner);
                    let reaction = console.converse(request, || sender.is_canceled());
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
        is_abandoned: impl Fn() -> bool,
    ) -> io::Result<Reaction> {
        let mut dialogue = Dialogue::new(request);
        let mut shown = dialogue.introduction() + &dialogue.prompt();
        while !is_abandoned() {
            write!(self.output, "{shown}> ")?;
            self.output.flush()?;
            let mut bytes = Vec::new();
            if (self.read_line)(&mut bytes)? == 0 {
                break;
            }
            let line = match decode_line(&bytes) {
                Ok(line) => line,
                // Ending here would lose the replies that were typed before.
                Err(NotText::NotUtf8) if !self.is_script => {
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
            };
        }
        Ok(Reaction::Unanswered)
    }
}
