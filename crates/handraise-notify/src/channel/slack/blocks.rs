//! A message as Block Kit. Its text goes only where Slack reads no markup: in rich text, whose
//! mentions, links and emoji are elements of their own, and in plain text with emoji codes off.

use std::ops::Range;

use serde_json::{Value, json};

use crate::chat::transport::{Button, Content};
use crate::notice::shorten;

/// The label of a button or an option has at most 75 characters.
const LABEL_CHARS: usize = 75;
/// Slack's desktop app folds further buttons of a row away.
const BUTTONS_A_ROW: usize = 5;
/// An edit takes 4000 characters of `text`, and escaping makes up to five of one.
const PREVIEW_BYTES: usize = 750;

/// The arguments that make a message in this channel show the content.
pub(super) fn message(channel: &str, content: &Content) -> Value {
    let preview = shorten(&content.text, PREVIEW_BYTES);
    json!({
        "channel": channel,
        "blocks": of(content),
        // Only notifications show this. Slack reads `<!channel>` in it even with markup off.
        "text": preview.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "parse": "none",
    })
}

pub(super) fn of(content: &Content) -> Vec<Value> {
    // The form gives each option a row, as a phone's keyboard needs. Slack wraps them by itself.
    let runs = (content.buttons).chunk_by(|above, below| above.len() == 1 && below.len() == 1);
    let mut blocks = vec![rich_text(content)];
    for run in runs {
        let buttons = Vec::from_iter(run.iter().flatten().enumerate().map(button));
        let rows = buttons.chunks(BUTTONS_A_ROW);
        blocks.extend(rows.map(|row| json!({"type": "actions", "elements": row})));
    }
    blocks
}

pub(super) fn rich_text(content: &Content) -> Value {
    let (mut parts, mut start) = (Vec::new(), 0);
    for code in &content.code {
        parts.push(("rich_text_section", prose(content, start..code.bytes.start)));
        let lines = Vec::from_iter(text(&content.text[code.bytes.clone()]));
        parts.push(("rich_text_preformatted", lines));
        // A block of code ends its own line.
        start = code.bytes.end + usize::from(content.text[code.bytes.end..].starts_with('\n'));
    }
    parts.push((
        "rich_text_section",
        prose(content, start..content.text.len()),
    ));
    parts.retain(|(_, elements)| !elements.is_empty());
    let part = |(kind, elements)| json!({"type": kind, "elements": elements});
    json!({"type": "rich_text", "elements": Vec::from_iter(parts.into_iter().map(part))})
}

/// A stretch of the text that is no code.
fn prose(content: &Content, bytes: Range<usize>) -> Vec<Value> {
    let (mut elements, mut start) = (Vec::new(), bytes.start.min(bytes.end));
    for mention in &content.mentions {
        elements.extend(text(&content.text[start..mention.bytes.start]));
        elements.push(json!({"type": "user", "user_id": mention.user}));
        start = mention.bytes.end;
    }
    let mut rest = &content.text[start..bytes.end];
    if let Some(link) = &content.link
        && let Some((before, after)) = rest.rsplit_once(link)
    {
        elements.extend(text(before));
        elements.push(json!({"type": "link", "url": link}));
        rest = after;
    }
    elements.extend(text(rest));
    elements
}

/// Slack refuses an empty text.
fn text(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn button((place, button): (usize, &Button)) -> Value {
    json!({
        "type": "button",
        "action_id": place.to_string(),
        "text": label(&button.label),
        "value": button.action,
    })
}

/// An option's label starts with its number, under which the text above has all of it.
pub(super) fn label(text: &str) -> Value {
    match text.encode_utf16().count() <= LABEL_CHARS {
        true => plain(text),
        false => plain(&shorten(text, LABEL_CHARS - 1)),
    }
}

pub(super) fn plain(text: &str) -> Value {
    json!({"type": "plain_text", "text": text, "emoji": false})
}
