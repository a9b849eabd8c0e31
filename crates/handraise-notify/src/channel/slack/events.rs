//! Reads what people did from the payloads that Slack sends.

use std::collections::BTreeMap;

use handraise_inbox::Person;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{markup, view};
use crate::chat::transport::{Act, Entries, Event, Id, Quoted, Upload, Written};

/// Where answers count, and whose.
pub(super) struct Audience {
    pub(super) channel: String,
    /// Whether people also write to each other there.
    pub(super) is_shared: bool,
    /// By their member ids.
    pub(super) people: BTreeMap<String, Person>,
}

impl Audience {
    /// The event, with the entries if it is a modal's. None for what is no act of a person here.
    pub(super) fn read(&self, payload: &Value) -> Option<(Event, Option<Entries>)> {
        match payload["type"].as_str()? {
            "block_actions" => {
                let action = &payload["actions"][0];
                let mut event = self.press(payload, &action["value"])?;
                event.at = time_of(&action["action_ts"]);
                event.may_answer &= payload["channel"]["id"] == *self.channel;
                Some((event, None))
            }
            "view_submission" => {
                let event = self.press(payload, &payload["view"]["private_metadata"])?;
                Some((event, Some(view::entries(&payload["view"]))))
            }
            "event_callback" => Some((self.message(payload)?, None)),
            _ => None,
        }
    }

    fn press(&self, payload: &Value, action: &Value) -> Option<Event> {
        let user = payload["user"]["id"].as_str()?;
        let id = json!({"user": user, "trigger_id": payload["trigger_id"]});
        Some(self.event(id, user, Act::Press(action.as_str()?.to_owned())))
    }

    fn message(&self, payload: &Value) -> Option<Event> {
        let event = &payload["event"];
        let (message, is_edit) = match event["subtype"].as_str() {
            None | Some("file_share" | "thread_broadcast") => (event, false),
            // A message also counts as changed when it gets a link's preview.
            Some("message_changed")
                if event["message"]["text"] != event["previous_message"]["text"] =>
            {
                (&event["message"], true)
            }
            Some(_) => return None,
        };
        // An app can post under a person's id, and then nobody has acted.
        let is_bots = message["bot_id"].is_string();
        if event["type"] != "message" || event["channel"] != *self.channel || is_bots {
            return None;
        }
        let (thread, user) = (&message["thread_ts"], message["user"].as_str()?);
        let bot = payload["authorizations"][0]["user_id"].as_str();
        let about = (thread.is_string() && *thread != message["ts"]).then(|| Quoted {
            id: thread.clone(),
            is_ours: message["parent_user_id"].as_str() == bot,
            button: None,
        });
        let text = message["text"].as_str().unwrap_or_default();
        let addressed = bot.and_then(|bot| markup::after_mention(text, bot));
        // A thread does not say whom a reply is for, and a "yes" to a colleague must approve nothing.
        if self.is_shared && addressed.is_none() && !markup::is_command(text) {
            let id = json!({"user": user, "thread_ts": thread});
            return Some(self.event(id, user, Act::Talk(about.filter(|_| !is_edit)?)));
        }
        let text = Some(addressed.unwrap_or(text)).filter(|text| !text.is_empty());
        let files = message["files"].as_array().into_iter().flatten();
        let act = match is_edit {
            true => Act::Edit(about?),
            false => Act::Write(Written {
                text: text.map(markup::typed),
                unstyled: None,
                files: files.map(upload).collect(),
                about,
            }),
        };
        Some(Event {
            at: time_of(&message["ts"]),
            // The response goes into the same thread, or into none.
            ..self.event(thread.clone(), user, act)
        })
    }

    fn event(&self, id: Id, user: &str, act: Act) -> Event {
        let person = self.people.get(user);
        Event {
            id,
            user: user.into(),
            person: (person.cloned()).unwrap_or_else(|| Person::new(user, handraise::Via::Slack)),
            may_answer: person.is_some(),
            act,
            at: None,
        }
    }
}

fn time_of(ts: &Value) -> Option<Timestamp> {
    Timestamp::from_second(ts.as_str()?.split('.').next()?.parse().ok()?).ok()
}

fn upload(file: &Value) -> Upload {
    let text = |name: &str| file[name].as_str().map(str::to_owned);
    Upload {
        message: Id::Null,
        source: text("url_private_download"),
        name: text("name").unwrap_or_else(|| "file".to_owned()),
        media_type: text("mimetype"),
        size: file["size"].as_u64(),
    }
}
