//! The engine behind every host's hooks. Each `event` is a process of its own, so what one learns
//! reaches the next through a `conversation` on disk.
//!
//! A host comes to a `stop` at a `dialog`, and at the end of a `turn`. In between, the model is
//! told of `results` that it has not collected, and of a `prompt` that leaves a choice open.
//!
//! Nothing runs unless a person chose an option that grants it. After any failure the host shows
//! its own dialog, and a headless run denies as it would without handraise. A stop that is filed
//! outlasts an outage of the inbox.

mod codec;
mod conversation;
mod dialog;
mod event;
mod filing;
mod prompt;
mod results;
mod stop;
mod turn;

use std::io;
use std::path::Path;
use std::time::Duration;

use handraise::Tray;
use handraise::text::printable_line;
use handraise_inbox::{Asker, Away, Inbox, Person};
use serde_json::Value;

pub(crate) use self::codec::{
    Codec, Instruction, answer_as_refusal, answers_or, denial, has_remarks, referral, reply_text,
};
use self::conversation::ConversationFile;
pub(crate) use self::event::{
    Decoded, Event, Fields, Moment, Subject, ToolUse, UNNAMED, Unreadable,
};
pub use self::prompt::{LONGEST_CHECK, OpenChoice};
pub(crate) use self::stop::{DialogSign, Place, Stop};
use crate::error::{Error, Result};
use crate::hosts::relay;
use crate::trouble::Trouble;
use crate::{Host, Machine};

/// The process that a host has started for one event.
pub trait HookProcess {
    /// Opens the inbox, or gives the one that is open. Some events need none.
    fn inbox(&self) -> impl Future<Output = Result<Inbox>>;

    /// Whoever answers in the host's own dialog.
    fn person(&self) -> Result<Person>;

    /// Whether the user wants hosts' approvals in the inbox.
    fn takes_approvals(&self) -> Result<bool>;

    /// Checks a task on the project in `folder`, or else in the folder of this process. It finds
    /// nothing unless the user wants prompts checked, and it ends within [`LONGEST_CHECK`].
    ///
    /// The model's key must be in the hook's environment, and a host may keep it out. Claude Code
    /// does under `CLAUDE_CODE_SUBPROCESS_ENV_SCRUB`. Gemini CLI does in GitHub Actions and under
    /// `security.environmentVariableRedaction`, unless that allows the variable. Codex's hooks have
    /// only the variables with which its background server was started.
    fn check(
        &self,
        task: &str,
        folder: Option<&Path>,
    ) -> impl Future<Output = Result<Option<OpenChoice>>>;

    /// Describes an agent that works in `folder`, or else in the folder of this process.
    fn asker(&self, folder: Option<&Path>, agent: &str, conversation: &str) -> Asker;

    /// Waits for the host to end this process. From this call on, no signal may be missed.
    fn ending(&self) -> Result<impl Future<Output = Ending>>;

    /// Starts handraise with these arguments, so that it outlives this process.
    fn start_apart(&self, arguments: &[&str]) -> Result<()>;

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
    machine: &'a Machine,
    process: &'a P,
    sent: &'a Fields,
    event: &'a Event,
    conversation: ConversationFile,
    away: Away,
    tray: Tray,
}

impl Host {
    /// Handles one event of this host, and keeps what the next must know under handraise's `home`.
    /// This may wait for a person for days. A failure decides nothing for them.
    pub async fn run_hook(
        &self,
        input: &[u8],
        home: &Path,
        machine: &Machine,
        process: &impl HookProcess,
    ) -> Result<()> {
        let title = self.title;
        let codec = (self.codec).ok_or_else(|| Error::Other(format!("{title} has no hooks")))?;
        let sent = &serde_json::from_slice(input).map_err(|error| {
            Error::Other(format!("standard input holds no event of {title}: {error}"))
        })?;
        let handle = async {
            let event = &codec.decode(sent, machine)?;
            if event.may_be_relayed {
                relay::start_if_needed(self, home, machine, process)?;
            }
            let engine = Engine {
                host: self,
                codec,
                machine,
                process,
                sent,
                event,
                conversation: ConversationFile::open(home, self.name, &event.conversation),
                away: Away::of(home),
                tray: Tray::new(home),
            };
            engine.handle().await
        };
        (handle.await).inspect_err(|error| Trouble::of(self, home).note(error))
    }
}

impl<P: HookProcess> Engine<'_, P> {
    async fn handle(&self) -> Result<()> {
        for (subject, response) in &self.event.closed {
            if let Some(loss) = self.reconcile(subject, response).await? {
                // An event gets one reply. What is left over is done by the next.
                return self.instruct(Instruction::Warn(printable_line(&loss)));
            }
        }
        let reminded = match &self.event.moment {
            Moment::Stopped(..) | Moment::TurnEnded { .. } if self.is_left_to_relay().await => {
                Ok(())
            }
            Moment::Stopped(Place::Instead, _) if !self.away.is_on() => Ok(()),
            Moment::Stopped(_, Ok(stop))
                if stop.ends_turn && !self.process.takes_approvals()? =>
            {
                return self.hold_turn(false).await;
            }
            Moment::Stopped(place, stop) => {
                return self.ask(*place, stop.as_ref().map_err(Clone::clone)?).await;
            }
            Moment::StoppedOutOfReach(stop) => return self.tell_of(stop).await,
            Moment::TurnEnded { blocks_host } => return self.hold_turn(*blocks_host).await,
            Moment::BrokenOff => return self.break_off().await,
            // Our own results carry `updates`, and need no reminder.
            Moment::OurToolRan(tool) => self.follow(tool).await,
            Moment::OtherToolRan => self.remind(None).await,
            Moment::Prompted(prompt) => {
                let made_way = self.make_way().await;
                let advice = self.advice(prompt).await;
                made_way.and(self.remind(advice).await)
            }
            Moment::Other => Ok(()),
        };
        // A host would show a failure after every tool call. The turn's end shows it once.
        if let Err(error) = reminded {
            self.process.warn(&format!("error: {error}"));
        }
        Ok(())
    }

    /// Such a hook files nothing unless the person is away, so only then is the server asked.
    async fn is_left_to_relay(&self) -> bool {
        self.event.may_be_relayed
            && self.away.is_on()
            && relay::covers(self.host, self.machine, &self.event.conversation).await
    }

    fn instruct(&self, instruction: Instruction) -> Result<()> {
        let output = self.codec.encode(self.sent, instruction)?;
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

/// Waits until something that is kept in a file holds. The pause is short enough for a person, and
/// long enough for a wait of days.
async fn until(mut holds: impl FnMut() -> bool) {
    while !holds() {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
