//! Gets back what a person typed from the text that Slack made of it.
//!
//! An emoji stays its code, such as `:tada:`, and a mention stays a member id. Only the modal gives
//! text exactly as it was typed.

use super::HELP;

/// The text without Slack's escapes and link markup. A command gets the slash that the form knows it
/// by, since Slack keeps a message that starts with one for itself.
pub(super) fn typed(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('<')
        && let Some((inner, after)) = after.split_once('>')
    {
        plain.push_str(before);
        plain.push_str(&unlinked(inner));
        rest = after;
    }
    plain.push_str(rest);
    let plain = (plain.replace("&lt;", "<").replace("&gt;", ">")).replace("&amp;", "&");
    match is_command(&plain) {
        true => plain.replacen('!', "/", 1),
        false => plain,
    }
}

pub(super) fn is_command(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    word.starts_with('!') && (HELP.split_whitespace()).any(|it| it.eq_ignore_ascii_case(word))
}

/// What follows the mention, if the text starts with one of this user.
pub(super) fn after_mention<'a>(text: &'a str, user: &str) -> Option<&'a str> {
    let (inner, rest) = text.trim_start().strip_prefix("<@")?.split_once('>')?;
    let is_theirs = inner.split('|').next() == Some(user);
    is_theirs.then(|| rest.trim_start_matches([':', ',']).trim_start())
}

/// What stood between angle brackets, as in `http://a.org|a.org`, `#C012|team` or `!here`.
fn unlinked(inner: &str) -> String {
    let (target, label) = match inner.split_once('|') {
        Some((target, label)) => (target, Some(label).filter(|label| !label.is_empty())),
        None => (inner, None),
    };
    match (target.split_at_checked(1), label) {
        (Some(("@" | "!", name)), _) => {
            format!("@{}", label.unwrap_or(name).trim_start_matches('@'))
        }
        (Some(("#", id)), _) => format!("#{}", label.unwrap_or(id)),
        (_, None) => target.to_owned(),
        // Slack made a link of what looked like an address, such as `main.rs`.
        (_, Some(label)) if target.ends_with(label) || target.starts_with("tel:") => {
            label.to_owned()
        }
        (_, Some(label)) => format!("{label} ({target})"),
    }
}
