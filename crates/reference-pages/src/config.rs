//! The page of settings, from the doc comments on the types that read `config.toml`.

use anyhow::{Result, bail};

use crate::Page;
use crate::markdown::{heading, paragraph, table};
use crate::product::Product;
use crate::source::{Member, Source, Type};

pub(crate) const PAGE: Page = Page {
    file: "config.md",
    title: "Settings",
    source: "the doc comments on the types that read the config",
    body,
};

/// Each table's heading, and the file and the name of the struct that reads it.
#[rustfmt::skip]
const TABLES: &[(&str, &str, &str)] = &[
    ("`[notify]`", "handraise-notify/src/settings/mod.rs", "Settings"),
    ("`[notify.desktop]`", "handraise-notify/src/channel/desktop.rs", "Desktop"),
    ("`[notify.command]`", "handraise-notify/src/channel/command.rs", "Command"),
    ("`[notify.webhook]`", "handraise-notify/src/channel/webhook.rs", "Webhook"),
    ("`[notify.ntfy]`", "handraise-notify/src/channel/ntfy.rs", "Ntfy"),
    ("`[notify.telegram]`", "handraise-notify/src/channel/telegram/settings.rs", "Bot"),
    ("`[notify.push]`", "handraise-notify/src/channel/push/mod.rs", "WebPush"),
    ("`[notify.slack]`", "handraise-notify/src/channel/slack/settings.rs", "App"),
    ("Filters on any channel", "handraise-notify/src/filter.rs", "Filter"),
    ("`[deadline]`", "handraise-inbox/src/deadline.rs", "Deadlines"),
    ("`[deadline.agents.NAME]` and `[deadline.projects.NAME]`", "handraise-inbox/src/deadline.rs", "Deadline"),
    ("`[[rule]]`", "handraise-inbox/src/rules.rs", "Rule"),
    ("`[rule.escalate]`", "handraise-inbox/src/rules.rs", "Escalate"),
    ("`[people.NAME]`", "handraise-notify/src/settings/people.rs", "Accounts"),
    ("`[hosts]`", "handraise-cli/src/config/hosts.rs", "Settings"),
    ("`[mcp]`", "handraise-cli/src/config/mod.rs", "Mcp"),
    ("`[server]`", "handraise-cli/src/config/server.rs", "Settings"),
    ("`[terminal]`", "handraise-cli/src/config/mod.rs", "Terminal"),
    ("`[agent]`", "handraise-cli/src/config/agent.rs", "Settings"),
];

/// The types that are no table. A key of any other type must be in [`TABLES`], so that no table
/// can be added to the config and be missing from the page.
const VALUES: &str = "Address AppToken Approval AskLevel BotToken Contact Dialog Duration Event \
    Glob Kind Listen MemberId ModelId NonZeroU32 NonZeroU64 NonZeroUsize OnDeadline Option PathBuf \
    Priority PublicUrl Services SigningKey String Token Topic Vec Words bool f64 i64 u32 usize";

fn body(_: &Product) -> Result<String> {
    let mut page = section("", read("handraise-cli/src/config/mod.rs", "Config")?)?;
    for (title, file, name) in TABLES {
        page += &heading(2, title);
        page += &section(title, read(file, name)?)?;
    }
    Ok(page)
}

fn read(file: &str, name: &str) -> Result<Type> {
    let mut table = Source::read(file)?.type_named(name)?;
    // The keys of a filter's scope stand in the filter's own table.
    if let Some(at) = table.members.iter().position(|it| it.types == ["Scope"]) {
        let scope = read("handraise-inbox/src/scope.rs", "Scope")?;
        table.members.splice(at..=at, scope.members);
    }
    Ok(table)
}

fn section(title: &str, Type { doc, members }: Type) -> Result<String> {
    let prefix = paths(title).next().map(|path| format!("{path}."));
    let prefix = prefix.unwrap_or_default();
    let rows = (members.iter()).map(|key| row(&format!("{prefix}{}", key.name), key));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    Ok(paragraph(&doc) + &table(["Key", "Default", "Meaning"], rows))
}

/// Makes the row of a key, whose `path` is dotted as in `notify.ntfy.url`.
fn row(path: &str, Member { name, doc, types }: &Member) -> Result<[String; 3]> {
    let mut titles = TABLES.iter().map(|(title, ..)| title);
    let own_table = titles.find(|title| paths(title).any(|it| it == path));
    let is_value = |name: &String| VALUES.split(' ').any(|it| it == name);
    let key = match own_table {
        _ if !types.is_empty() && types.iter().all(is_value) => format!("`{name}`"),
        Some(title) => format!("[`{name}`](#{})", anchor(title)),
        None => bail!(
            "add `{path}` to TABLES in {}, or its type to VALUES",
            file!()
        ),
    };
    let doc = doc.replace('\n', " ");
    let (meaning, default) = if let Some((meaning, default)) = doc.rsplit_once(" Default: ") {
        (meaning, default.trim_end_matches('.'))
    } else if let Some(meaning) = doc.strip_suffix(" Required.") {
        (meaning, "required")
    } else if own_table.is_some() && !doc.is_empty() {
        (&*doc, "")
    } else {
        bail!("`{path}` needs a doc comment that ends in \"Default: VALUE.\" or \"Required.\"");
    };
    Ok([key, default.to_owned(), meaning.to_owned()])
}

/// Gives the dotted path of each table that a heading names.
fn paths(title: &str) -> impl Iterator<Item = &str> {
    let headers = title.split('`').skip(1).step_by(2);
    headers.map(|it| it.trim_matches(['[', ']']).trim_end_matches(".NAME"))
}

fn anchor(title: &str) -> String {
    let words = title.to_lowercase().replace(' ', "-");
    words.replace(['`', '[', ']', '.'], "")
}
