//! What people see and do in a conversation.

use serde_json::{Value, json};

use super::blocks::objects;
use super::{
    APP, BOT, Envelope, Message, Slack, TEAM, Workspace, api, direct, items, markup, text,
};

impl Slack {
    /// The bot's first message that comes to hold these words, in its text or on a button.
    #[track_caller]
    pub(crate) fn showing(&self, words: &str) -> Message {
        self.bots_message(words, |it| {
            it.only_for.is_none() && (it.text.contains(words) || has_button(it, words))
        })
    }

    #[track_caller]
    pub(crate) fn with_button(&self, label: &str) -> Message {
        self.bots_message(label, |it| has_button(it, label))
    }

    /// The first message with these words that only this user sees.
    #[track_caller]
    pub(crate) fn whispered(&self, user: &str, words: &str) -> Message {
        self.bots_message(words, |it| {
            it.only_for.as_deref() == Some(user) && it.text.contains(words)
        })
    }

    /// Presses a button as `message` shows it, and waits for the acknowledgement.
    #[track_caller]
    pub(crate) fn tap(&self, user: &str, message: &Message, label: &str) {
        self.acknowledgement(&self.press(user, message, label));
    }

    /// As [`tap`](Self::tap), without waiting for the app.
    #[track_caller]
    pub(crate) fn press(&self, user: &str, message: &Message, label: &str) -> Envelope {
        let action = items(&message.blocks).iter().find_map(|block| {
            let mut buttons = objects(block)
                .into_iter()
                .filter(|it| it["type"] == "button");
            let mut action = buttons
                .find(|it| text(&it["text"], "text").contains(label))?
                .clone();
            action["block_id"] = block["block_id"].clone();
            Some(action)
        });
        let action = action.unwrap_or_else(|| panic!("no button {label:?} on {message:?}"));
        let payload = self.state().press(user, message, action);
        self.interact(&payload)
    }

    /// Writes in the thread of a message, or else where the app posts.
    pub(crate) fn write(&self, user: &str, thread: Option<&Message>, words: &str) -> Message {
        self.share(user, thread, words, &[])
    }

    /// As [`write`](Self::write), with files and their names.
    pub(crate) fn share(
        &self,
        user: &str,
        thread: Option<&Message>,
        words: &str,
        files: &[(&str, &[u8])],
    ) -> Message {
        let mut state = self.state();
        let channel = thread.map(|parent| &*parent.channel).or(self.channel);
        let place = json!({"thread_ts": thread.map(|parent| &parent.ts)});
        let Ok(mut message) = state.draft(channel.unwrap_or(&direct(user)), &place) else {
            panic!("{user} is not in the workspace");
        };
        (message.user, message.text) = (user.to_owned(), words.to_owned());
        (message.fallback, message.blocks) = markup::typed(words);
        message.files = files.iter().map(|it| state.store(it.0, it.1)).collect();
        state.publish(message.clone());
        message
    }

    /// Changes the text of a person's message.
    pub(crate) fn correct(&self, message: &Message, words: &str) {
        let (mut state, mut message) = (self.state(), message.clone());
        let index = state.position(&message.channel, &message.ts).unwrap();
        message.text = words.to_owned();
        (message.fallback, message.blocks) = markup::typed(words);
        state.replace(index, message);
    }

    /// Writes, and returns the bot's response.
    #[track_caller]
    pub(crate) fn say(&self, user: &str, thread: Option<&Message>, words: &str) -> String {
        self.response_to(&self.write(user, thread, words))
    }

    /// The text of the first message that the bot posts in the same conversation after this one.
    #[track_caller]
    pub(crate) fn response_to(&self, message: &Message) -> String {
        let follows = |it: &Message| it.channel == message.channel && it.ts > message.ts;
        self.bots_message("a response", follows).text
    }

    #[track_caller]
    fn bots_message(&self, what: &str, fits: impl Fn(&Message) -> bool) -> Message {
        self.wait(what, |state| {
            let mut messages = state.messages.iter();
            messages.find(|it| it.user == BOT && fits(it)).cloned()
        })
    }
}

impl Workspace {
    /// The fields that a press and a submission share.
    pub(super) fn interaction(&mut self, kind: &str, user: &str) -> Value {
        let handle = &api::user(user).unwrap_or_default()["name"];
        json!({
            "type": kind, "api_app_id": APP, "team": {"id": TEAM, "domain": "team"},
            "user": {"id": user, "username": handle, "name": handle, "team_id": TEAM},
            "trigger_id": self.new_trigger(user), "is_enterprise_install": false,
        })
    }

    fn press(&mut self, user: &str, message: &Message, mut action: Value) -> Value {
        let Message { channel, ts, .. } = message;
        let mut payload = self.interaction("block_actions", user);
        action["action_ts"] = self.new_ts().into();
        payload["actions"] = json!([action]);
        payload["channel"] = json!({"id": channel});
        payload["container"] = json!({
            "type": "message", "channel_id": channel, "message_ts": ts,
            "is_ephemeral": message.only_for.is_some(),
        });
        if let Some(thread) = &message.thread {
            payload["container"]["thread_ts"] = thread.as_str().into();
        }
        // Slack does not keep an ephemeral message, so it cannot send one back.
        if message.only_for.is_none() {
            payload["message"] = self.wire(message);
        }
        payload
    }
}

fn has_button(message: &Message, label: &str) -> bool {
    message.labels().iter().any(|own| own.contains(label))
}
