//! Messages, and the methods with which the bot posts, changes and deletes its own.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::api::{self, Refusal, Served, require, required, structured};
use super::blocks::{self, objects};
use super::{APP, BOT, BOT_ID, File, TEAM, UNJOINED, Workspace, direct, items, markup, text};

/// Slack documents no limit on the text in all of a message's blocks, but refuses about this much.
const TEXT_IN_BLOCKS: usize = 12_000;
/// Slack allows one post a second in a channel, and bursts of a size that it does not tell.
const BURST: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Message {
    pub(crate) channel: String,
    pub(crate) ts: String,
    /// The `ts` of the message that this one is a reply to.
    pub(crate) thread: Option<String>,
    pub(crate) user: String,
    /// The one user who sees it, if it is ephemeral.
    pub(crate) only_for: Option<String>,
    /// What a person reads, without the buttons.
    pub(crate) text: String,
    /// The markup in `text`, which notifications show in place of the blocks.
    pub(crate) fallback: String,
    pub(crate) blocks: Value,
    pub(crate) files: Vec<File>,
    /// Whether its links get previews. An update cannot change that.
    pub(super) unfurls: bool,
}

impl Message {
    pub(crate) fn labels(&self) -> Vec<&str> {
        let buttons = self.parts("button");
        buttons.map(|it| text(&it["text"], "text")).collect()
    }

    /// The parts that are shown as blocks of code.
    pub(crate) fn code(&self) -> Vec<String> {
        let parts = self.parts("rich_text_preformatted");
        parts.map(markup::read).collect()
    }

    fn parts(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        let all = objects(&self.blocks).into_iter();
        all.filter(move |object| object["type"] == kind)
    }
}

impl Workspace {
    pub(super) fn post(&mut self, arguments: &Value) -> Served {
        let mut message = self.draft(required(arguments, "channel")?, arguments)?;
        let is_off = |flag| matches!(&*structured(arguments, flag).to_string(), "false" | "0");
        message.unfurls = !(is_off("unfurl_links") && is_off("unfurl_media"));
        self.pace(&message.channel)?;
        self.fill(&mut message, arguments, 40_000)?;
        let wire = self.wire(&message);
        let response = json!({"channel": message.channel, "ts": message.ts, "message": wire});
        self.publish(message);
        Ok(response)
    }

    pub(super) fn post_ephemeral(&mut self, arguments: &Value) -> Served {
        let mut message = self.draft(required(arguments, "channel")?, arguments)?;
        let user = required(arguments, "user")?;
        let is_anothers = message.channel.starts_with('D') && message.channel != direct(user);
        if is_anothers || api::user(user).is_err() {
            return Err(Refusal::Error("user_not_in_channel"));
        }
        message.only_for = Some(user.to_owned());
        self.fill(&mut message, arguments, 40_000)?;
        let response = json!({"message_ts": message.ts});
        self.messages.push(message);
        Ok(response)
    }

    pub(super) fn update(&mut self, arguments: &Value) -> Served {
        let index = self.own(arguments, "cant_update_message")?;
        let mut message = self.messages[index].clone();
        self.fill(&mut message, arguments, 4000)?;
        let (channel, ts, wire) = (&message.channel, &message.ts, self.wire(&message));
        let response =
            json!({"channel": channel, "ts": ts, "text": message.fallback, "message": wire});
        self.replace(index, message);
        Ok(response)
    }

    pub(super) fn delete(&mut self, arguments: &Value) -> Served {
        let index = self.own(arguments, "cant_delete_message")?;
        let message = self.messages.remove(index);
        let event = json!({
            "type": "message", "subtype": "message_deleted", "hidden": true, "ts": self.new_ts(),
            "deleted_ts": message.ts, "previous_message": self.wire(&message),
        });
        self.announce(&message, event);
        Ok(json!({"channel": message.channel, "ts": message.ts}))
    }

    /// An empty message of the bot's, in a channel or to a user.
    pub(super) fn draft(&mut self, to: &str, arguments: &Value) -> Served<Message> {
        let channel = direct_or_channel(to)?;
        let thread = arguments["thread_ts"].as_str();
        let is_string = thread.is_some() || arguments["thread_ts"].is_null();
        require(is_string, "invalid_thread_ts", "a `ts` is a string")?;
        // Slack posts at the top level if the parent is gone, and threads do not nest.
        let parent = thread.and_then(|ts| self.position(&channel, ts));
        let parent = parent.map(|index| &self.messages[index]);
        Ok(Message {
            thread: parent.map(|it| it.thread.as_ref().unwrap_or(&it.ts).clone()),
            channel,
            ts: self.new_ts(),
            user: BOT.to_owned(),
            ..Message::default()
        })
    }

    /// Gives a message the content in `arguments`, whose `text` may have `most` characters.
    pub(super) fn fill(
        &mut self,
        message: &mut Message,
        arguments: &Value,
        most: usize,
    ) -> Served<()> {
        let (fallback, mut blocks) = (text(arguments, "text"), structured(arguments, "blocks"));
        let fits = fallback.chars().count() <= most;
        require(fits, "msg_too_long", &format!("`text` is over {most}"))?;
        if blocks.is_null() || blocks == json!([]) {
            require(!fallback.is_empty(), "no_text", "a message needs text")?;
            message.text = markup::unescape(fallback);
        } else {
            blocks::check_message(&blocks).map_err(|why| Refusal::Breach("invalid_blocks", why))?;
            let texts = objects(&blocks).into_iter().map(|it| text(it, "text"));
            let fits = texts.flat_map(str::chars).count() <= TEXT_IN_BLOCKS;
            require(fits, "msg_blocks_too_long", "too much text in the blocks")?;
            blocks::assign_ids(&mut blocks);
            message.text = markup::read(&blocks);
        }
        let links_names = arguments["parse"] == "full"
            || matches!(
                &*structured(arguments, "link_names").to_string(),
                "true" | "1"
            );
        let pings = markup::pings(fallback, &blocks, links_names, message.unfurls);
        self.pings.extend(pings);
        (message.fallback, message.blocks) = (fallback.to_owned(), blocks);
        Ok(())
    }

    pub(super) fn publish(&mut self, message: Message) {
        self.announce(&message, self.wire(&message));
        self.messages.push(message);
    }

    pub(super) fn replace(&mut self, index: usize, message: Message) {
        let (ts, mut wire) = (self.new_ts(), self.wire(&message));
        wire["edited"] = json!({"user": message.user, "ts": ts});
        let event = json!({
            "type": "message", "subtype": "message_changed", "hidden": true, "ts": ts,
            "message": wire, "previous_message": self.wire(&self.messages[index]),
        });
        self.announce(&message, event);
        self.messages[index] = message;
    }

    /// A message as events and responses carry it.
    pub(super) fn wire(&self, message: &Message) -> Value {
        let mut wire = json!({
            "type": "message", "ts": message.ts, "user": message.user, "team": TEAM,
            "text": message.fallback,
        });
        if message.user == BOT {
            (wire["bot_id"], wire["app_id"]) = (BOT_ID.into(), APP.into());
        } else {
            wire["client_msg_id"] = format!("client-{}", message.ts).into();
        }
        if !items(&message.blocks).is_empty() {
            wire["blocks"] = message.blocks.clone();
        }
        if !message.files.is_empty() {
            wire["subtype"] = "file_share".into();
            wire["files"] = message.files.iter().map(|it| self.describe(it)).collect();
        }
        if let Some(thread) = &message.thread {
            wire["thread_ts"] = thread.as_str().into();
            if let Some(parent) = self.position(&message.channel, thread) {
                wire["parent_user_id"] = self.messages[parent].user.as_str().into();
            }
        }
        wire
    }

    /// Finds a message as the API does, to which ephemeral ones do not exist.
    pub(super) fn position(&self, channel: &str, ts: &str) -> Option<usize> {
        let mut messages = self.messages.iter();
        messages.position(|it| it.channel == channel && it.ts == ts && it.only_for.is_none())
    }

    /// A message's id, which is also the time at which it was written.
    pub(super) fn new_ts(&mut self) -> String {
        let now = jiff::Timestamp::now().as_microsecond();
        self.last_ts = now.max(self.last_ts + 1);
        format!(
            "{}.{:06}",
            self.last_ts / 1_000_000,
            self.last_ts % 1_000_000
        )
    }

    fn own(&self, arguments: &Value, or_else: &'static str) -> Served<usize> {
        let (channel, ts) = (required(arguments, "channel")?, required(arguments, "ts")?);
        api::channel(channel)?;
        let index = self.position(channel, ts);
        let index = index.ok_or(Refusal::Error("message_not_found"))?;
        let is_own = self.messages[index].user == BOT;
        is_own.then_some(index).ok_or(Refusal::Error(or_else))
    }

    fn pace(&mut self, channel: &str) -> Served<()> {
        let posts = &mut self.posts;
        posts.retain(|(_, at)| at.elapsed() < Duration::from_secs(1));
        if self.paced && posts.iter().filter(|post| post.0 == channel).count() >= BURST {
            return Err(Refusal::RateLimited(1));
        }
        posts.push((channel.to_owned(), Instant::now()));
        Ok(())
    }
}

fn direct_or_channel(to: &str) -> Served<String> {
    match to {
        UNJOINED => Err(Refusal::Error("not_in_channel")),
        _ if api::user(to).is_ok() => Ok(direct(to)),
        _ => api::channel(to).map(|_| to.to_owned()),
    }
}
