//! The keys and commands of each surface, as its own help lists them.

use anyhow::Result;

use crate::Page;
use crate::markdown::{code, heading, paragraph, table};
use crate::product::Product;
use crate::source::Source;

pub(crate) const PAGE: Page = Page {
    file: "keys.md",
    title: "Keys and commands",
    source: "the help that the terminal and the chats show",
    body,
};

fn body(_: &Product) -> Result<String> {
    Ok([
        heading(2, "The form"),
        keys("handraise-terminal/src/form/help.rs")?,
        heading(2, "The inbox"),
        keys("handraise-terminal/src/board/draw.rs")?,
        heading(2, "Plain mode"),
        console()?,
        commands("handraise-terminal/src/plain/conversation.rs", "MORE_HELP")?,
        commands("handraise-terminal/src/plain/listing.rs", "HELP")?,
        heading(2, "Telegram"),
        chat("handraise-notify/src/channel/telegram/mod.rs")?,
        heading(2, "Slack"),
        chat("handraise-notify/src/channel/slack/mod.rs")?,
    ]
    .concat())
}

fn keys(path: &str) -> Result<String> {
    let source = Source::read(path)?;
    let topics: Vec<(String, Vec<[String; 2]>)> = serde_json::from_value(source.lists("KEYS")?)?;
    let mut section = paragraph(&source.details("KEYS")?);
    for (title, rows) in topics {
        let rows = rows.into_iter().map(|[keys, action]| {
            let keys: Vec<_> = keys.split(' ').map(|key| format!("`{key}`")).collect();
            [keys.join(" "), action]
        });
        section += &heading(3, &title);
        section += &table(["Press", "To"], rows);
    }
    Ok(section)
}

/// The console shows only the parts of its help that apply to the request. These are all of them.
fn console() -> Result<String> {
    let dialogue = Source::read("handraise/src/dialogue/mod.rs")?;
    let files = Source::read("handraise/src/dialogue/files.rs")?;
    let mut lines = vec![files.constant("OPENING")?];
    lines.append(&mut serde_json::from_value(files.lists("ATTACHING")?)?);
    lines.extend([dialogue.constant("HELP")?, dialogue.constant("EDITING")?]);
    Ok(paragraph(&dialogue.details("HELP")?) + &code("text", &lines.join("\n")))
}

fn commands(path: &str, name: &str) -> Result<String> {
    let source = Source::read(path)?;
    Ok(paragraph(&source.details(name)?) + &code("text", &source.constant(name)?))
}

fn chat(path: &str) -> Result<String> {
    Ok(code("text", &Source::read(path)?.constant("HELP")?))
}
