//! Slack's markup: what a person reads of it, whom it calls, and what becomes of typed text.

use serde_json::{Value, json};

use super::blocks::objects;
use super::{CHANNELS, USERS, items, text};

const BROADCASTS: [&str; 3] = ["channel", "everyone", "here"];

/// What a person reads in blocks, or in a part of one. Buttons are left out.
pub(super) fn read(value: &Value) -> String {
    let join = |parts: Vec<&Value>, gap| {
        let parts = parts.into_iter().map(read).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(gap)
    };
    match text(value, "type") {
        "plain_text" | "text" => text(value, "text").to_owned(),
        "mrkdwn" => unescape(text(value, "text")),
        "link" => value["text"].as_str().unwrap_or(text(value, "url")).into(),
        "broadcast" | "user" | "usergroup" => mention(value).unwrap(),
        "button" => String::new(),
        "rich_text_preformatted" | "rich_text_quote" | "rich_text_section" => {
            join(items(&value["elements"]).iter().collect(), "")
        }
        _ if value.is_object() => {
            let shown = "label text description fields elements element options option_groups placeholder hint";
            join(shown.split(' ').map(|field| &value[field]).collect(), "\n")
        }
        _ => join(items(value).iter().collect(), "\n"),
    }
}

pub(super) fn unescape(markup: &str) -> String {
    let markup = markup.replace("&lt;", "<").replace("&gt;", ">");
    markup.replace("&amp;", "&")
}

fn escape(words: &str) -> String {
    let words = words.replace('&', "&amp;");
    words.replace('<', "&lt;").replace('>', "&gt;")
}

/// The mentions in a message and, if it `unfurls`, the links that get a preview.
/// With `links_names`, a bare `@here` in `fallback` is a mention too.
pub(super) fn pings(
    fallback: &str,
    blocks: &Value,
    links_names: bool,
    unfurls: bool,
) -> Vec<String> {
    let mut found = pings_in(fallback, links_names);
    for object in objects(blocks) {
        match text(object, "type") {
            "mrkdwn" => found.extend(pings_in(text(object, "text"), object["verbatim"] != true)),
            "link" => found.push(format!("unfurl {}", text(object, "url"))),
            _ => found.extend(mention(object)),
        }
    }
    found.retain(|ping| unfurls || !ping.starts_with("unfurl "));
    // Somebody who is named twice in one message is called once.
    found.sort();
    found.dedup();
    found
}

fn pings_in(markup: &str, links_names: bool) -> Vec<String> {
    let tags = markup.split('<').skip(1);
    let tags = tags.filter_map(|rest| rest.split_once('>')?.0.split('|').next());
    let mentions = tags.filter(|tag| tag.starts_with(['!', '@']) && !tag.starts_with("!date^"));
    let words = markup.split(|c: char| c.is_whitespace() || "<>|".contains(c));
    let bare = words.filter_map(|word| {
        let span = recognise(word.trim_matches(is_punctuation))?;
        match text(&span, "url") {
            url if url.starts_with("http") => Some(format!("unfurl {url}")),
            _ => mention(&span).filter(|_| links_names),
        }
    });
    mentions.map(|tag| format!("<{tag}>")).chain(bare).collect()
}

fn mention(span: &Value) -> Option<String> {
    match text(span, "type") {
        "broadcast" => Some(format!("<!{}>", text(span, "range"))),
        "user" => Some(format!("<@{}>", text(span, "user_id"))),
        "usergroup" => Some(format!("<!subteam^{}>", text(span, "usergroup_id"))),
        _ => None,
    }
}

/// The `text` and the `blocks` that Slack makes of what a person has typed.
pub(super) fn typed(words: &str) -> (String, Value) {
    let mut spans: Vec<Value> = Vec::new();
    let mut add = |piece: &str, span: Option<Value>| match (span, spans.last_mut()) {
        (Some(span), _) => spans.push(span),
        (None, _) if piece.is_empty() => {}
        (None, Some(last)) if last["type"] == "text" => {
            last["text"] = format!("{}{piece}", text(last, "text")).into();
        }
        (None, _) => spans.push(json!({"type": "text", "text": piece})),
    };
    for piece in words.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end().trim_matches(is_punctuation);
        let (before, after) = piece.split_once(word).unwrap();
        add(before, None);
        add(word, recognise(word));
        add(after, None);
    }
    let markup = spans.iter().map(markup_of).collect();
    let section = json!({"type": "rich_text_section", "elements": spans});
    let blocks = json!([{"type": "rich_text", "block_id": "+0", "elements": [section]}]);
    (markup, if words.is_empty() { json!([]) } else { blocks })
}

fn markup_of(span: &Value) -> String {
    let [words, url] = ["text", "url"].map(|field| escape(text(span, field)));
    match text(span, "type") {
        "text" => words,
        "link" if words.is_empty() => format!("<{url}>"),
        "link" => format!("<{url}|{words}>"),
        "channel" => {
            let (id, name) = CHANNELS
                .iter()
                .find(|it| span["channel_id"] == it.0)
                .unwrap();
            format!("<#{id}|{name}>")
        }
        _ => mention(span).unwrap(),
    }
}

/// The link or the mention that Slack takes a word for.
fn recognise(word: &str) -> Option<Value> {
    if let Some(name) = word.strip_prefix('@') {
        if BROADCASTS.contains(&name) {
            return Some(json!({"type": "broadcast", "range": name}));
        }
        let (id, ..) = USERS.iter().find(|user| user.1 == name)?;
        return Some(json!({"type": "user", "user_id": id}));
    }
    if let Some(name) = word.strip_prefix('#') {
        let (id, _) = CHANNELS.iter().find(|channel| channel.1 == name)?;
        return Some(json!({"type": "channel", "channel_id": id}));
    }
    if word.starts_with("http://") || word.starts_with("https://") {
        return Some(json!({"type": "link", "url": word}));
    }
    let (name, ending) = word.split('/').next()?.rsplit_once('.')?;
    let scheme = if name.contains('@') {
        "mailto:"
    } else {
        "http://"
    };
    let is_address = ["com", "dev", "io", "net", "org"].contains(&ending);
    is_address.then(|| json!({"type": "link", "url": format!("{scheme}{word}"), "text": word}))
}

fn is_punctuation(character: char) -> bool {
    "\"'()*,.:;?!_`".contains(character)
}
