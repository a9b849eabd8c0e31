//! Telegram keeps markup beside a text, as entities whose places count UTF-16 units.

use std::cmp::Reverse;
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::chat::transport::Content;

#[derive(Debug, Deserialize)]
pub(super) struct Entity {
    #[serde(rename = "type")]
    kind: String,
    offset: usize,
    length: usize,
    #[serde(default)]
    url: String,
    #[serde(default)]
    language: String,
}

/// The entities of a message that the bot sends.
pub(super) fn of(content: &Content) -> Vec<Value> {
    let entity = |kind: &str, bytes: &Range<usize>| {
        let [offset, length] = [0..bytes.start, bytes.clone()].map(|it| units(&content.text[it]));
        json!({"type": kind, "offset": offset, "length": length})
    };
    let code = content.code.iter().map(|code| {
        let mut entity = entity("pre", &code.bytes);
        if let Some(language) = code.language {
            entity["language"] = language.into();
        }
        entity
    });
    let mentions = content.mentions.iter().filter_map(|mention| {
        let id: i64 = mention.user.parse().ok()?;
        let name = &content.text[mention.bytes.clone()];
        let mut entity = entity("text_mention", &mention.bytes);
        entity["user"] = json!({"id": id, "is_bot": false, "first_name": name});
        Some(entity)
    });
    code.chain(mentions).collect()
}

/// A person's text with what their app took out of it: `__init__` arrives as `init` in italics, and
/// a link as its label alone.
pub(super) fn restore<'a>(text: &str, entities: impl IntoIterator<Item = &'a Entity>) -> String {
    let placed = (entities.into_iter()).filter_map(|it| Some((it.bytes_in(text)?, it)));
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|(bytes, _)| (bytes.start, Reverse(bytes.end)));
    // Where signs meet, inner entities close before outer ones, and then others open.
    let (mut closings, mut openings) = (Vec::new(), Vec::new());
    for (bytes, entity) in placed {
        let inside = &text[bytes.clone()];
        if entity.kind.ends_with("blockquote") {
            let breaks = inside.trim_end().match_indices('\n').map(|(at, _)| at + 1);
            let lines = std::iter::once(0).chain(breaks);
            openings.extend(lines.map(|at| (bytes.start + at, "> ".to_owned())));
        } else if let Some((opening, closing)) = entity.signs(inside, text) {
            openings.push((bytes.start, opening));
            closings.push((bytes.end, closing));
        }
    }
    let mut signs: Vec<_> = closings.into_iter().rev().chain(openings).collect();
    signs.sort_by_key(|(at, _)| *at);
    let (mut restored, mut end) = (String::new(), 0);
    for (at, sign) in signs {
        restored.extend([&text[end..at], &sign]);
        end = at;
    }
    restored + &text[end..]
}

impl Entity {
    /// Whether it only changes how words look. Striking them out or quoting them does more.
    pub(super) fn is_style(&self) -> bool {
        matches!(&*self.kind, "bold" | "italic" | "spoiler" | "code" | "pre")
    }

    /// None unless it covers whole characters of the text.
    fn bytes_in(&self, text: &str) -> Option<Range<usize>> {
        let start = byte_at(text, self.offset)?;
        let length = byte_at(&text[start..], self.length).filter(|length| *length > 0)?;
        Some(start..start + length)
    }

    /// What the apps take for the start and the end of this markup.
    fn signs(&self, inside: &str, text: &str) -> Option<(String, String)> {
        let sign = match &*self.kind {
            // People put a whole reply in backticks to keep the app from changing it, and a text
            // that they copy from the bot's block comes back as code.
            "code" | "pre" if inside.trim() == text.trim() => return None,
            "pre" => return Some((format!("```{}\n", self.language), "\n```".to_owned())),
            "text_link" => return Some(("[".to_owned(), format!("]({})", self.url))),
            "code" => "`",
            "bold" => "**",
            "italic" => "__",
            "strikethrough" => "~~",
            "spoiler" => "||",
            _ => return None,
        };
        Some((sign.to_owned(), sign.to_owned()))
    }
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

fn byte_at(text: &str, units: usize) -> Option<usize> {
    let (mut left, mut chars) = (units, text.chars());
    while left > 0 {
        left = left.checked_sub(chars.next()?.len_utf16())?;
    }
    Some(text.len() - chars.as_str().len())
}
