//! Slack, as the transport of a chat. It needs no public address, since answers come over a socket
//! that this side opens.
//!
//! Slack keeps nothing for an app that is not listening. It drops a press at once, with a warning
//! to the person, and tries a reply again for about five minutes.

mod api;
mod blocks;
mod events;
mod files;
mod markup;
mod settings;
mod socket;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use handraise::{Attachment, Via};
use handraise_inbox::Person;
use serde_json::json;
use tokio::sync::OnceCell;

use self::api::{Api, text_at};
use self::events::Audience;
pub(crate) use self::settings::{App, MemberId};
use self::socket::Listener;
use super::transfer::Pace;
use super::{Destination, Profile};
use crate::chat::Chat;
use crate::chat::transport::{
    Content, Deliver, Id, Modal, Pushed, Room, Source, Transport, Upload, Wording, person,
};
use crate::ledger::digest;
use crate::notice::{name, shorten};
use crate::{Failure, Machine, People};

/// This is also the list of Slack's commands: only a word that stands here with a `!` is one.
const HELP: &str = "\
To answer, use a question's buttons, or reply in its thread. \"Open form\" has boxes for own words and notes.

In a question's thread (in a channel, start with this app's @name or with a command):
a number or a label chooses
other words are your own answer
a file goes with the answer
- clears the answer
!note TEXT adds a note on that question
!note-all TEXT adds a note on the whole
!send sends the answer
!decline REASON answers nothing

At any time:
!more shows the next few requests from a digest
!away makes agents that stop wait for you here
!back leaves them to their own dialogs
!help shows this";

const NOBODY: &str = "`users` is empty: in Slack, open your profile and its ⋮ menu, choose Copy \
    member ID, and set `users = [\"THE_ID\"]`";

struct Slack {
    api: Api,
    place: Place,
    /// The ids of all who may answer.
    users: BTreeSet<String>,
    people: People,
    /// Whether it takes answers, and does not only notify.
    listens: bool,
    /// The id of the conversation, which for direct messages only Slack knows.
    channel: OnceCell<String>,
    pace: Pace,
}

enum Place {
    Channel(String),
    /// The direct messages of the user with this id.
    Direct(String),
}

pub(crate) fn chat(app: &App, machine: &Machine, people: &People) -> Result<Chat, Failure> {
    let (app_token, bot_token) = (app.app_token.read(machine)?, app.bot_token.read(machine)?);
    let listed = BTreeSet::from_iter(app.users.iter().map(|MemberId(id)| id.clone()));
    let mut users = BTreeSet::from_iter(people.ids(Via::Slack).map(str::to_owned));
    users.extend(listed.iter().cloned());
    let place = Place::of(app, if listed.is_empty() { &users } else { &listed })?;
    // With the app's id, a new token goes on with the messages of the old one.
    let id = (app_token.app()).map_or_else(|| digest(&app_token.0), str::to_owned);
    let server = app.api_url.as_ref();
    let (Place::Channel(label) | Place::Direct(label)) = &place;
    let destination = Destination {
        label: label.clone(),
        key: digest(&(&id, label, app.text)),
        revision: digest(&(&app_token.0, &bot_token.0, server.map(|url| url.0.as_str()))),
    };
    let room = Room {
        // Slack sends each event to just one of an app's sockets, whatever its channel.
        claim: format!("notify/slack/{id}"),
        memos: format!("notify/slack/{}", destination.key),
        profile: Profile {
            kind: "slack",
            destination: Some(destination),
            after: app.after,
            text: app.text,
        },
        via: Via::Slack,
        people: people.clone(),
        has_people: !users.is_empty(),
        is_group: app.channel.is_some(),
        one_tap: app.one_tap,
        wording: Wording {
            help: HELP,
            footer: match app.channel {
                Some(_) => "A reply goes in the thread, and starts with this app's @name.",
                None => "Replies go in the thread. Notes go in the form.",
            },
            more: "Or write !more to answer them here, a few at a time.",
        },
    };
    let slack = Slack {
        api: Api::new(server, app_token, bot_token),
        place,
        users,
        people: people.clone(),
        listens: app.text,
        channel: OnceCell::new(),
        pace: Pace::default(),
    };
    Ok(Chat::new(room, slack))
}

impl Place {
    fn of(app: &App, users: &BTreeSet<String>) -> Result<Self, Failure> {
        match (&app.channel, users.first()) {
            (Some(channel), _) => Ok(Self::Channel(channel.clone())),
            (None, Some(user)) if users.len() == 1 => Ok(Self::Direct(user.clone())),
            (None, Some(_)) => Err(Failure::new(
                "several people need a `channel` that they and the app are in. For direct messages, put one id in `users`",
            )),
            (None, None) => Err(Failure::new(NOBODY)),
        }
    }
}

#[async_trait]
impl Transport for Slack {
    async fn post(&self, content: &Content, reply_to: Option<&Id>) -> Result<Id, Failure> {
        let mut message = blocks::message(self.channel().await?, content);
        message["thread_ts"] = json!(reply_to);
        // To make a preview, Slack would fetch a URL that a model wrote.
        for off in ["unfurl_links", "unfurl_media", "mrkdwn"] {
            message[off] = false.into();
        }
        // Slack allows about a message a second in a channel.
        let post = self.api.call("chat.postMessage", &message);
        let posted = self.pace.keep(Duration::from_secs(1), post).await?;
        Ok(text_at(&posted, "/ts")?.into())
    }

    async fn post_file(&self, file: &Attachment, caption: &str) -> Result<Id, Failure> {
        let upload = self.api.upload(self.channel().await?, file, caption);
        Ok(self.pace.keep(Duration::from_secs(1), upload).await?.into())
    }

    async fn fetch(&self, upload: &Upload) -> Result<Vec<u8>, Failure> {
        self.api.download(upload).await
    }

    async fn delete(&self, _: &Id) -> Result<(), Failure> {
        Err(Failure::new("Slack lets a bot delete only its own"))
    }

    async fn edit(&self, message: &Id, content: &Content) -> Result<(), Failure> {
        let mut update = blocks::message(self.channel().await?, content);
        update["ts"] = message.clone();
        let edit = (self.api).call_allowing(&["message_not_found"], "chat.update", &update);
        edit.await.map(drop)
    }

    async fn toast(&self, event: &Id, text: &str, _: bool) -> Result<(), Failure> {
        if text.is_empty() {
            return Ok(());
        }
        let content = Content::plain(shorten(text, 3000));
        let mut message = blocks::message(self.channel().await?, &content);
        message["user"] = event["user"].clone();
        message["thread_ts"] = event["thread_ts"].clone();
        (self.api.call("chat.postEphemeral", &message).await).map(drop)
    }

    fn source(&self) -> Source<'_> {
        Source::Pushed(self)
    }

    async fn check(&self) -> Result<(), Failure> {
        if !self.listens {
            return self.api.call("auth.test", &json!({})).await.map(drop);
        }
        self.api.check_tokens().await?;
        // This fails unless the app is in the conversation and would hear replies there.
        let newest = json!({"channel": self.channel().await?, "limit": 1});
        self.api.call("conversations.history", &newest).await?;
        for user in &self.users {
            let name = self.real_name(user).await;
            name.map_err(|failure| Failure::new(format!("as for {user}, {failure}")))?;
        }
        match self.users.is_empty() {
            true => Err(Failure::new(NOBODY)),
            false => Ok(()),
        }
    }
}

#[async_trait]
impl Pushed for Slack {
    async fn listen(&self, deliver: &Deliver<'_>) -> Failure {
        let channel = match self.channel().await {
            Ok(channel) => channel.to_owned(),
            Err(failure) => return failure,
        };
        let mut audience = Audience {
            channel,
            is_shared: matches!(self.place, Place::Channel(_)),
            people: BTreeMap::new(),
        };
        for user in &self.users {
            (audience.people).insert(user.clone(), self.person(user).await);
        }
        Listener::new(&audience, deliver).run(&self.api).await
    }

    async fn open(&self, press: &Id, modal: &Modal) -> Result<(), Failure> {
        let arguments = json!({"trigger_id": press["trigger_id"], "view": view::of(modal)});
        self.api.call("views.open", &arguments).await.map(drop)
    }
}

impl Slack {
    async fn channel(&self) -> Result<&str, Failure> {
        let user = match &self.place {
            Place::Channel(channel) => return Ok(channel),
            Place::Direct(user) => json!({"users": user}),
        };
        let open = || async {
            let opened = self.api.call("conversations.open", &user).await?;
            text_at(&opened, "/channel/id")
        };
        Ok(self.channel.get_or_try_init(open).await?)
    }

    /// Anyone can give themselves any name in Slack, so the id goes with it.
    async fn person(&self, user: &str) -> Person {
        let mut person = person(&self.people, Via::Slack, user, user.to_owned());
        if person.voter().is_none()
            && let Ok(real_name) = self.real_name(user).await
        {
            person.name = format!("{} ({user})", name(&real_name));
        }
        person
    }

    async fn real_name(&self, user: &str) -> Result<String, Failure> {
        let info = self.api.call("users.info", &json!({"user": user})).await?;
        text_at(&info, "/user/profile/real_name")
    }
}
