//! What the chat form needs of a chat service.

use std::collections::BTreeMap;
use std::ops::Range;

use async_trait::async_trait;
use handraise::{Attachment, Via};
use handraise_inbox::Person;
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::oneshot;

use crate::channel::Profile;
use crate::{Failure, People};

/// A service's name for a message, a press or a user. It is only stored, compared and handed back.
pub(crate) type Id = serde_json::Value;

/// The most blocks of code in a message. Services limit the parts that one may have.
pub(crate) const CODE_BLOCKS: usize = 20;
/// The most UTF-16 units in a modal's box for text.
pub(crate) const FIELD_UNITS: usize = 3000;

/// Carries messages and events, and knows nothing of requests. Text must reach people as it is,
/// never as markup.
#[async_trait]
pub(crate) trait Transport: Send + Sync {
    async fn post(&self, content: &Content, reply_to: Option<&Id>) -> Result<Id, Failure>;

    /// Posts a file that has its bytes, as a picture if it can. The caption has at most 1000 bytes.
    async fn post_file(&self, file: &Attachment, caption: &str) -> Result<Id, Failure>;

    /// Downloads a person's file, but no more of it than a file may have.
    async fn fetch(&self, upload: &Upload) -> Result<Vec<u8>, Failure>;

    /// Deletes a person's message. One that is gone already is no failure.
    async fn delete(&self, message: &Id) -> Result<(), Failure>;

    /// A message that is gone, or that shows this already, is no failure.
    async fn edit(&self, message: &Id, content: &Content) -> Result<(), Failure>;

    /// Tells only the person who pressed a button, or talked, what came of it.
    async fn toast(&self, event: &Id, text: &str, is_refusal: bool) -> Result<(), Failure>;

    fn source(&self) -> Source<'_>;

    /// Finds a mistake in the set-up that would lose answers, and says how to mend it.
    async fn check(&self) -> Result<(), Failure>;
}

/// How people's acts get here.
pub(crate) enum Source<'a> {
    Polled(&'a dyn Polled),
    Pushed(&'a dyn Pushed),
}

/// A service that keeps events until they are asked for.
#[async_trait]
pub(crate) trait Polled: Sync {
    /// Waits a while for events, each with its serial number. What cannot be read gives a number
    /// alone. Events up to `stored` may be forgotten, and all others must come again after a crash.
    async fn receive(&self, stored: Option<i64>) -> Result<Vec<(i64, Option<Event>)>, Failure>;

    /// Says that events up to `stored` may be forgotten, for a process that will receive no more.
    async fn acknowledge(&self, stored: i64) -> Result<(), Failure>;
}

/// A service that sends each event as it happens, and can answer a press with a modal.
#[async_trait]
pub(crate) trait Pushed: Sync {
    /// Delivers events in their order, for as long as it can.
    async fn listen(&self, deliver: &Deliver<'_>) -> Failure;

    /// Shows a modal to the person who has just pressed a button.
    async fn open(&self, press: &Id, modal: &Modal) -> Result<(), Failure>;
}

pub(crate) type Deliver<'a> = dyn Fn(Delivery) + Sync + 'a;

pub(crate) struct Delivery {
    /// The same for an event that comes again.
    pub(crate) serial: i64,
    pub(crate) event: Event,
    /// What was entered, if the event is a press of a modal's button.
    pub(crate) entries: Option<Entries>,
    /// Used once the event is stored, and dropped if there is nothing to store.
    pub(crate) receipt: oneshot::Sender<Receipt>,
}

/// Where a transport posts, and how people answer there.
pub(crate) struct Room {
    pub(crate) profile: Profile,
    /// What a process must hold to receive the events.
    pub(crate) claim: String,
    /// The start of the names of this room's memos.
    pub(crate) memos: String,
    pub(crate) via: Via,
    /// Those who can vote here, and whom an escalation can mention.
    pub(crate) people: People,
    /// Whether anybody is allowed to answer.
    pub(crate) has_people: bool,
    pub(crate) is_group: bool,
    /// Whether a tap is the whole answer to a single choice.
    pub(crate) one_tap: bool,
    pub(crate) wording: Wording,
}

/// What people are told that depends on the service.
pub(crate) struct Wording {
    /// All the ways to answer.
    pub(crate) help: &'static str,
    /// The last words under an open question, which point to the help.
    pub(crate) footer: &'static str,
    /// The last line of a digest, which says how to see its requests.
    pub(crate) more: &'static str,
}

/// What a message shows.
#[derive(Default, Serialize)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) buttons: Vec<Vec<Button>>,
    /// In the order of the text, and at most [`CODE_BLOCKS`].
    pub(crate) code: Vec<Code>,
    /// In the order of the text. A message with mentions has no code.
    pub(crate) mentions: Vec<Mention>,
    /// The page's address. Where the text has it, a service that links nothing by itself links that.
    #[serde(skip)]
    pub(crate) link: Option<String>,
}

/// A part of a message's text to show in a fixed width, where nothing in it becomes a link.
#[derive(Clone, Serialize)]
pub(crate) struct Code {
    pub(crate) bytes: Range<usize>,
    /// What a service that colours code should take it for.
    pub(crate) language: Option<&'static str>,
}

/// A name in a message's text that calls that person's attention. An asker's text never has one.
#[derive(Serialize)]
pub(crate) struct Mention {
    pub(crate) bytes: Range<usize>,
    /// The id that `[people]` gives them on this service.
    pub(crate) user: String,
}

#[derive(Serialize)]
pub(crate) struct Button {
    pub(crate) label: String,
    /// Comes back in [`Act::Press`]. It has at most 64 bytes.
    pub(crate) action: String,
}

/// A form that one person sees, and sends all at once. No field is required.
pub(crate) struct Modal {
    pub(crate) title: &'static str,
    pub(crate) rows: Vec<Row>,
    pub(crate) button: Button,
}

pub(crate) enum Row {
    Text(String),
    Divider,
    Field {
        /// Tells it from the modal's other fields.
        key: String,
        name: &'static str,
        control: Control,
    },
}

/// A kind of field, with what it holds at first.
pub(crate) enum Control {
    Text(String),
    Choice {
        options: Vec<String>,
        chosen: Vec<usize>,
        is_multiple: bool,
    },
}

/// What a modal's fields hold, by their keys.
pub(crate) type Entries = BTreeMap<String, Entry>;

pub(crate) enum Entry {
    Text(String),
    Chosen(Vec<usize>),
}

/// Says that an event is stored, and what becomes of the modal if it came from one.
pub(crate) enum Receipt {
    /// The modal closes.
    Done,
    /// This one takes its place.
    Show(Modal),
    /// It stays as it is. Each error is about the field with a key, or about none in particular.
    Errors(Vec<(Option<String>, String)>),
}

/// Something that a person did.
pub(crate) struct Event {
    /// The press or the message, to respond to.
    pub(crate) id: Id,
    pub(crate) user: Id,
    /// Who a result says it was. Nobody else must be able to take the name. For a user in
    /// `[people]` it is their name there, and vouched for.
    pub(crate) person: Person,
    /// Whether this person is allowed to answer, and did this in the room.
    pub(crate) may_answer: bool,
    pub(crate) act: Act,
    /// When the person did it, if the service says so.
    pub(crate) at: Option<Timestamp>,
}

pub(crate) enum Act {
    /// Pressed the button that has this action.
    Press(String),
    /// Sent a message.
    Write(Written),
    /// Changed their reply to this message.
    Edit(Quoted),
    /// Wrote to other people in the thread of this message.
    Talk(Quoted),
    /// Replied in the name of a group or a channel, which hides who it was.
    Hide,
}

/// All that a person sent at once, even where the service carries it as several messages.
pub(crate) struct Written {
    /// The message's text, or the caption of its files, with the signs that were typed for markup.
    pub(crate) text: Option<String>,
    /// The same without the signs for bold, italics and code, if the service tells them apart.
    pub(crate) unstyled: Option<String>,
    pub(crate) files: Vec<Upload>,
    /// The message that it is a reply to.
    pub(crate) about: Option<Quoted>,
}

/// A person's file, while it is still with the service.
pub(crate) struct Upload {
    /// The message that carries it.
    pub(crate) message: Id,
    /// What the service needs to fetch it. None for what is no file, such as a sticker.
    pub(crate) source: Option<String>,
    pub(crate) name: String,
    pub(crate) media_type: Option<String>,
    pub(crate) size: Option<u64>,
}

/// A message that a person replied to.
pub(crate) struct Quoted {
    pub(crate) id: Id,
    pub(crate) is_ours: bool,
    /// The action of its first button.
    pub(crate) button: Option<String>,
}

/// Who a user is: the person whom `[people]` maps, or else only the name that the service shows.
pub(crate) fn person(people: &People, via: Via, user: &str, shown: String) -> Person {
    match people.name_of(via, user) {
        Some(name) => Person::new(name, via).vouched(),
        None => Person::new(shown, via),
    }
}

impl Act {
    pub(crate) fn files(&self) -> &[Upload] {
        match self {
            Self::Write(message) => &message.files,
            _ => &[],
        }
    }
}

impl Receipt {
    pub(crate) fn error(why: &str) -> Self {
        Self::Errors(vec![(None, why.to_owned())])
    }
}

impl Content {
    pub(crate) fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}
