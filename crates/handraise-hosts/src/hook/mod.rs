//! The engine behind every host's hooks. Each event is a process of its own, so what one learns
//! reaches the next through a `conversation` on disk.
//!
//! A host stops for a person at a `dialog` and at the end of a `turn`. In between, the model is
//! told of `results` that it has not collected.

mod codec;
mod conversation;
mod dialog;
mod results;
mod turn;

use std::io;
use std::path::Path;
use std::time::Duration;

use handraise_inbox::{Asker, Inbox, Person};
use serde_json::Value;

pub(crate) use self::codec::{Codec, Event, Instruction, Moment, ToolUse};
use self::conversation::ConversationFile;
use crate::Host;
use crate::error::{Error, Result};

/// The process that a host has started for one event.
pub trait HookProcess {
    /// Opens the inbox, or gives the one that is open. Some events need none.
    fn inbox(&self) -> impl Future<Output = Result<Inbox>>;

    /// Whoever answers in the host's own dialog.
    fn person(&self) -> Result<Person>;

    /// Describes an agent that works in `folder`, or else in the folder of this process.
    fn asker(&self, folder: Option<&Path>, agent: &str, conversation: &str) -> Asker;

    /// Waits for the host to end this process. From this call on, no signal may be missed.
    fn ending(&self) -> Result<impl Future<Output = Ending>>;

    /// Replies to the host. It must fail if the host is no longer there to read it.
    fn reply(&self, output: &Value) -> io::Result<()>;

    /// Tells of a problem that does not fail the event.
    fn warn(&self, text: &str);
}

/// The ways in which a host ends a hook that waits.
#[derive(Debug)]
pub enum Ending {
    /// The person has interrupted the agent, as with Esc.
    Interrupted,
    /// The host has died without a word, and nobody reads the reply.
    HostGone,
}

struct Engine<'a, P> {
    host: &'a Host,
    codec: &'a dyn Codec,
    process: &'a P,
    event: &'a Event,
    conversation: ConversationFile,
}

impl Host {
    /// Handles one event of this host, and keeps what the next must know under handraise's `home`.
    /// This may wait for a person for days. A failure decides nothing for them.
    pub async fn run_hook(
        &self,
        input: &[u8],
        home: &Path,
        process: &impl HookProcess,
    ) -> Result<()> {
        let codec =
            (self.codec).ok_or_else(|| Error::Other(format!("{} has no hooks", self.title)))?;
        let event = &codec.decode(input)?;
        let conversation = ConversationFile::open(home, self.name, &event.conversation);
        let engine = Engine {
            host: self,
            codec,
            process,
            event,
            conversation,
        };
        let reminded = match &event.moment {
            Moment::DialogOpened(subject, call) => return engine.ask(subject, call).await,
            Moment::DialogClosed(subject, response) => {
                return engine.reconcile(subject, response).await;
            }
            Moment::TurnEnded => return engine.hold_turn().await,
            // Our own results carry `updates`, and need no reminder.
            Moment::OurToolRan(tool) => engine.follow(tool).await,
            Moment::OtherToolRan => engine.remind().await,
            Moment::PersonTyped => engine.make_way().await,
            Moment::Other => Ok(()),
        };
        // A host would show a failure after every tool call. The turn's end shows it once.
        if let Err(error) = reminded {
            process.warn(&format!("error: {error}"));
        }
        Ok(())
    }
}

impl<P: HookProcess> Engine<'_, P> {
    fn instruct(&self, instruction: Instruction) -> Result<()> {
        let output = self.codec.encode(&self.event.moment, instruction)?;
        (self.process.reply(&output)).map_err(|error| Error::Other(error.to_string()))
    }

    fn asker(&self) -> Asker {
        let folder = self.event.folder.as_deref();
        (self.process).asker(folder, self.host.name, &self.event.conversation)
    }
}

/// An inbox that cannot be reached must not hold up a conversation that may have asked nothing.
async fn promptly<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let late =
        || handraise_inbox::Error::Unavailable("the inbox did not reply within 5 s".to_owned());
    let done = tokio::time::timeout(Duration::from_secs(5), work).await;
    done.map_err(|_| late())?
}
