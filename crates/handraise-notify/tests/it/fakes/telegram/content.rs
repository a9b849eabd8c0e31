//! What the fake takes as the content and the place of a message.

use serde_json::Value;

use super::{Chat, buttons, text};

impl Chat {
    pub(super) fn require(
        &mut self,
        holds: bool,
        status: u16,
        or_else: &'static str,
    ) -> Result<(), (u16, &'static str)> {
        if holds {
            return Ok(());
        }
        self.violations.push(or_else.to_owned());
        Err((status, or_else))
    }

    pub(super) fn check_content(&mut self, body: &Value) -> Result<(), (u16, &'static str)> {
        if body["chat_id"] != self.id {
            return Err((400, "Bad Request: chat not found"));
        }
        let (words, markup) = (text(body, "text").trim(), &body["reply_markup"]);
        let mut rows = markup["inline_keyboard"].as_array().into_iter().flatten();
        let is_small = buttons(markup).count() <= 100
            && rows.all(|row| row.as_array().unwrap().len() <= 8)
            && markup.to_string().len() <= 10_000;
        let has_data =
            buttons(markup).all(|button| (1..=64).contains(&text(button, "callback_data").len()));
        let is_inert =
            body.get("parse_mode").is_none() && body["link_preview_options"]["is_disabled"] == true;
        self.require(!words.is_empty(), 400, "Bad Request: message text is empty")?;
        self.require(
            words.encode_utf16().count() <= 4096,
            400,
            "Bad Request: message is too long",
        )?;
        let entities = body["entities"].as_array().map_or(0, Vec::len);
        let has_sound_entities = entities == code(body).len() + mentions(body).len();
        self.require(
            entities <= 100,
            400,
            "not refused, but Telegram ignores the rest",
        )?;
        self.require(has_sound_entities, 400, "Bad Request: can't parse entities")?;
        self.require(is_small, 400, "Bad Request: reply markup is too long")?;
        self.require(has_data, 400, "Bad Request: BUTTON_DATA_INVALID")?;
        self.require(
            is_inert,
            400,
            "not Telegram's rule but ours: no markup and no preview",
        )
    }

    /// A reply that names no topic goes to that of its original. General has no id that a bot can use.
    pub(super) fn topic_for(&self, body: &Value) -> Result<Option<i64>, (u16, &'static str)> {
        let named = &body["message_thread_id"];
        match (named.as_i64()).or_else(|| named.as_str()?.parse().ok()) {
            Some(topic) if self.topics.contains(&topic) => Ok(Some(topic)),
            Some(_) => Err((400, "Bad Request: message thread not found")),
            None => {
                let original = body["reply_parameters"]["message_id"].as_i64();
                Ok(original.and_then(|id| self.topic_of.get(&id).copied()))
            }
        }
    }
}

/// Each block of code with its language.
pub(super) fn code(body: &Value) -> Vec<(String, String)> {
    let with_language = |(code, entity)| (code, text(entity, "language").to_owned());
    entities(body, "pre").map(with_language).collect()
}

/// Each name that is a mention, with its user.
pub(super) fn mentions(body: &Value) -> Vec<(String, i64)> {
    let with_user = |(name, entity): (_, &Value)| Some((name, entity["user"]["id"].as_i64()?));
    entities(body, "text_mention")
        .filter_map(with_user)
        .collect()
}

/// The entities of a kind that cover whole characters of the text, in UTF-16 units.
fn entities<'a>(body: &'a Value, kind: &'a str) -> impl Iterator<Item = (String, &'a Value)> {
    let units: Vec<_> = text(body, "text").encode_utf16().collect();
    let all = body["entities"].as_array().into_iter().flatten();
    all.filter(move |it| it["type"] == kind)
        .filter_map(move |entity| {
            let start = entity["offset"].as_u64()? as usize;
            let length = entity["length"].as_u64().filter(|length| *length > 0)? as usize;
            Some((
                String::from_utf16(units.get(start..start + length)?).ok()?,
                entity,
            ))
        })
}
