//! One option, as a label, a pair or an object.

use serde_json::{Map, Value};

use super::field::{Field, is_absent, same_word, scalar};
use super::fields::{Fields, Names};
use super::repairs::Repairs;
use super::{Refusal, attachments};
use crate::Choice;

const LABEL: Names = Names(
    &["label", "title", "text"],
    &[
        "name", "option", "choice", "answer", "content", "item", "$text", "#text",
    ],
);
/// Beside a label, this is a program's name for the option, and not for a person to read.
const VALUE: Names = Names(&["value"], &[]);
const LABEL_OF_LAST_RESORT: Names = Names(&["label"], &["description", "id", "key"]);
const DESCRIPTION: Names = Names(
    &["description"],
    &[
        "desc",
        "detail",
        "details",
        "hint",
        "explanation",
        "text",
        "title",
        "$text",
        "#text",
    ],
);
/// What a person needs in order to choose, though no dialect has a field for it.
const REASONS: Names = Names(
    &[
        "pros",
        "cons",
        "tradeoff",
        "tradeoffs",
        "rationale",
        "reason",
        "risk",
        "risks",
        "impact",
    ],
    &[],
);
const PREVIEW: Names = Names(&["preview"], &["markdown"]);
const GRANTS: Names = Names(&["grants"], &["grant"]);
const MARK: Names = Names(&["recommended"], &["isRecommended", "default"]);
const ID: Names = Names(&["id"], &[]);

pub(super) struct ReadOption {
    pub(super) choice: Choice,
    /// The label as the asker wrote it.
    pub(super) written: String,
    /// Where it stood in the call, which is what a `recommended` index counts.
    pub(super) positions: Vec<usize>,
    pub(super) marked: bool,
    /// Whether an unusual mark was taken off its label. That is done once, since it is a guess.
    pub(super) has_lost_mark: bool,
    /// The asker's own names for it, which `recommended` and `assume` may use.
    pub(super) ids: Vec<String>,
}

impl ReadOption {
    pub(super) fn new(label: String, position: usize) -> Self {
        Self {
            choice: Choice::new(label.trim()),
            written: label,
            positions: vec![position],
            marked: false,
            has_lost_mark: false,
            ids: Vec::new(),
        }
    }

    pub(super) fn add_to_description(&mut self, line: String) {
        match &mut self.choice.description {
            Some(description) => description.extend(["\n", &line]),
            None => self.choice.description = Some(line),
        }
    }
}

pub(super) fn has_label(object: &Map<String, Value>) -> bool {
    LABEL.are_in(object) || VALUE.are_in(object)
}

/// Whether a field of this name can be an option's label.
pub(super) fn is_label(key: &str) -> bool {
    LABEL.include(key) || VALUE.include(key)
}

/// The name and the text of the field that will be this item's label.
pub(super) fn label_as_sent(item: &Value) -> Option<(&str, &str)> {
    let Value::Object(object) = item else {
        return Some(("label", item.get(0).unwrap_or(item).as_str()?));
    };
    let all = [LABEL, VALUE, LABEL_OF_LAST_RESORT];
    let mut names = all.iter().flat_map(|names| names.0.iter().chain(names.1));
    let (key, label) = names.find_map(|name| {
        (object.iter()).find(|(key, value)| same_word(key, name) && !is_absent(value))
    })?;
    Some((key, label.as_str()?))
}

pub(super) fn is_field(key: &str) -> bool {
    let all = [
        LABEL,
        VALUE,
        LABEL_OF_LAST_RESORT,
        DESCRIPTION,
        REASONS,
        PREVIEW,
        GRANTS,
        MARK,
    ];
    all.iter().any(|names| names.include(key))
}

/// Reads an option, unless it is blank. Fields that leaked into it and are not its own go to `question`.
pub(super) fn read(
    item: &Field,
    position: usize,
    question: &mut Fields,
    repairs: &mut Repairs,
) -> Result<Option<ReadOption>, Refusal> {
    let keyed = |parts: &[Value]| {
        let keys = ["label", "description"].map(str::to_owned);
        Map::from_iter(keys.into_iter().zip(parts.iter().cloned()))
    };
    let is_text = |value: &Value| scalar(value).is_some();
    let object = match &*item.value {
        Value::Object(object) => object,
        Value::Array(pair)
            if matches!(pair.len(), 1 | 2) && pair.iter().all(is_text) && !is_absent(&pair[0]) =>
        {
            repairs.add(
                &item.path,
                "is a list",
                "it was read as a label and its description",
            )?;
            &keyed(pair)
        }
        Value::Array(_) => return Err(item.refuse("a label, or an object with a `label`")),
        _ => &keyed(item.items()),
    };
    if object.values().all(is_absent) {
        return Ok(None);
    }
    Fields::read(&item.path, object, repairs, |fields, repairs| {
        let option = read_fields(fields, position, repairs)?;
        question.adopt(fields.take_leaked(|key| !is_field(key)), repairs)?;
        Ok(Some(option))
    })
}

fn read_fields(
    fields: &mut Fields,
    position: usize,
    repairs: &mut Repairs,
) -> Result<ReadOption, Refusal> {
    let ids = ["id", "value"].map(|key| fields.peek(key).and_then(scalar));
    let names = [&LABEL, &VALUE].into_iter().find(|names| fields.has(names));
    let Some(label) = fields.text(names.unwrap_or(&LABEL_OF_LAST_RESORT), repairs)? else {
        return Err(Refusal::new(
            format!("{}.label", fields.path),
            "is missing or blank: name the option",
        ));
    };
    let mut option = ReadOption::new(label, position);
    for (names, id) in [ID, VALUE].iter().zip(ids) {
        if let Some(id) = id {
            fields.take(names, repairs)?;
            option.ids.push(id);
        }
    }
    option.choice.description = fields.prose(&DESCRIPTION, repairs)?;
    option.choice.preview = fields.prose(&PREVIEW, repairs)?;
    let mut links = Vec::new();
    option.choice.attachments = attachments::take(fields, &mut links, repairs)?;
    for link in links {
        option.add_to_description(link);
    }
    option.choice.grants = read_grants(fields, repairs)?;
    for _ in REASONS.0 {
        let Some(field) = fields.take(&REASONS, repairs)? else {
            break;
        };
        repairs.add(
            &field.path,
            "is not a field of an option",
            "it is shown in its description",
        )?;
        let name = field.path.rsplit('.').next().unwrap_or_default();
        option.add_to_description(format!("{name}: {}", field.prose(repairs)?));
    }
    read_mark(fields, &mut option, repairs)?;
    Ok(option)
}

/// Words in place of the flag may be for the option or against it, so they are left to the person.
fn read_mark(
    fields: &mut Fields,
    option: &mut ReadOption,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    let Some(field) = fields.take_unless_null(&MARK, repairs)? else {
        return Ok(());
    };
    match field.flag(repairs) {
        Ok(marked) => option.marked = marked,
        Err(_) => {
            repairs.add(
                &field.path,
                "is not true or false",
                "it is shown in the description",
            )?;
            option.add_to_description(format!("Is it recommended: {}", field.prose(repairs)?));
        }
    }
    Ok(())
}

/// In a plain question, `grants` may as well list the rights that an option stands for.
fn read_grants(fields: &mut Fields, repairs: &mut Repairs) -> Result<Option<bool>, Refusal> {
    let Some(field) = fields.take_unless_null(&GRANTS, repairs)? else {
        return Ok(None);
    };
    field.flag(repairs).map(Some).or_else(|refusal| {
        repairs.refuse_on_approval(refusal);
        repairs.ignore(&field.path)?;
        Ok(None)
    })
}
