//! The rules that mend a field's text before it is read.

use serde::Deserialize as _;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::field::{is_one_of, same_word};
use super::repairs::Repairs;
use super::{Refusal, escapes, markup, option};
use crate::Request;
use crate::text::{excerpt, to_json};

/// How far the text of one call may be changed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Licence {
    Verbatim,
    /// Leaked markup is taken out, but no escape is decoded.
    KeepEscapes,
    Full,
    /// Some text is plainly escaped twice, so even one that is a single escape is not about it.
    LoneEscapes,
}

/// Text as it was meant.
pub(super) struct Mended {
    pub(super) text: String,
    /// The fields that it had swallowed.
    pub(super) fields: Vec<(String, Value)>,
    /// What stood in it after the end of the call.
    left_out: Option<String>,
}

struct Rule {
    needs: Licence,
    /// Takes a field's name and its text, and gives nothing if the text is fine.
    mend: fn(&str, &str) -> Option<Mended>,
    fault: &'static str,
    remedy: &'static str,
}

/// Escapes come first, since they can hide markup.
const RULES: [Rule; 4] = [
    Rule {
        needs: Licence::LoneEscapes,
        mend: |key, text| unescape(key, text, escapes::decode_lone_character),
        fault: "is a character that was escaped twice",
        remedy: "it was decoded",
    },
    Rule {
        needs: Licence::Full,
        mend: |key, text| unescape(key, text, escapes::decode_characters),
        fault: "has characters that were escaped twice",
        remedy: "they were decoded",
    },
    Rule {
        needs: Licence::Full,
        mend: |key, text| {
            unescape(key, text, escapes::decode_lines).filter(|_| !option::is_label(key))
        },
        fault: "has line ends or quotes that were escaped twice",
        remedy: "they were decoded",
    },
    Rule {
        needs: Licence::KeepEscapes,
        mend: cut_markup,
        fault: "holds the markup of a tool call",
        remedy: "that was taken out, and any fields in it were read",
    },
];

impl Licence {
    pub(super) fn of(call: &Map<String, Value>) -> Self {
        // Only a program writes out every field of a request, and it means its text as it stands.
        if Request::deserialize(call).is_ok() {
            Self::Verbatim
        } else if escapes::are_the_subject(&to_json(call)) {
            Self::KeepEscapes
        } else if call.values().any(has_escaped_characters) {
            Self::LoneEscapes
        } else {
            Self::Full
        }
    }
}

fn has_escaped_characters(value: &Value) -> bool {
    match value {
        Value::String(text) => escapes::decode_characters(text).is_some(),
        Value::Array(items) => items.iter().any(has_escaped_characters),
        Value::Object(fields) => fields.values().any(has_escaped_characters),
        _ => false,
    }
}

/// What [`mend`] would make of this text.
pub(super) fn mended(key: &str, text: &str, licence: Licence) -> String {
    let mut repairs = Repairs::allowed();
    repairs.set_licence(licence);
    let mended = mend("", key, &text.into(), &mut repairs).ok().flatten();
    mended.map_or_else(|| text.to_owned(), |mended| mended.text)
}

/// Applies every rule to the field `key` at `path`. None if its value is fine.
pub(super) fn mend(
    path: &str,
    key: &str,
    value: &Value,
    repairs: &mut Repairs,
) -> Result<Option<Mended>, Refusal> {
    let is_suspect = |text: &&str| text.contains(['<', '\\']) && !same_word(key, "action");
    let Some(sent) = value.as_str().filter(is_suspect) else {
        return Ok(None);
    };
    let mut mended: Option<Mended> = None;
    for rule in RULES {
        let text = mended.as_ref().map_or(sent, |mended| &mended.text);
        if repairs.licence() >= rule.needs
            && let Some(better) = (rule.mend)(key, text)
        {
            repairs.add(path, rule.fault, rule.remedy)?;
            if let Some(rest) = &better.left_out {
                let fault = "goes on past the end of the call";
                repairs.add(
                    path,
                    fault,
                    format_args!("{:?} was left out", excerpt(rest)),
                )?;
                // Nobody may approve something of which a part was kept from them.
                let problem = format!("{fault}: send it without the markup");
                repairs.refuse_on_approval(Refusal::new(path, problem));
            }
            mended = Some(better);
        }
    }
    Ok(mended)
}

fn unescape(key: &str, text: &str, decode: fn(&str) -> Option<String>) -> Option<Mended> {
    let verbatim = ["preview", "markdown", "id", "initial", "attachments"];
    if is_one_of(key, &verbatim) || is_packed(text) {
        return None;
    }
    Some(Mended {
        text: decode(text)?,
        fields: Vec::new(),
        left_out: None,
    })
}

fn cut_markup(key: &str, text: &str) -> Option<Mended> {
    let leak = markup::leak(key, text)?;
    let is_inside_json = serde_json::from_str::<IgnoredAny>(text).is_ok()
        || (is_packed(text) && !leak.own.ends_with([']', '}', '`']));
    let fields = leak
        .swallowed
        .iter()
        .map(|&(name, value)| (name.to_owned(), value.into()));
    (!is_inside_json).then(|| Mended {
        text: leak.own.to_owned(),
        fields: fields.collect(),
        left_out: leak.left_out.map(str::to_owned),
    })
}

/// Whether text is JSON. That may hold an action, so its texts are mended only once it is unpacked.
fn is_packed(text: &str) -> bool {
    let text = text
        .trim_start()
        .trim_start_matches("```json")
        .trim_start_matches("```")
        .trim_start();
    let opens_list = |rest: &str| rest.trim_start().starts_with(['{', '[', '"', '\'']);
    text.starts_with('{') || text.strip_prefix('[').is_some_and(opens_list)
}
