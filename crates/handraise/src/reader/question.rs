//! One question, under the field names of every dialect.

use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::{Field, Fields, Names, same_word, scalar};
use super::options::{self, Options};
use super::repairs::Repairs;
use super::{Refusal, Spelling, approval, child};
use crate::text::{excerpt, is_blank};
use crate::{Action, Question, limits};

pub(super) const TEXT: Names = Names(
    &["question", "prompt", "text", "message"],
    &["query", "q", "questionText"],
);
/// Codex's async tool puts the question under this name, and AUQ the header.
pub(super) const TITLE: Names = Names(&["title"], &["label"]);
const ID: Names = Names(&["id"], &["key", "name", "questionId"]);
const HEADER: Names = Names(&["header"], &["heading", "topic"]);
const TYPE: Names = Names(&["type", "kind"], &[]);
pub(super) const MULTI: Names = Names(
    &["multiSelect", "multi", "multiple", "allowMultiple"],
    &[
        "multipleChoice",
        "multiChoice",
        "isMultiSelect",
        "canSelectMany",
        "allowMultipleSelections",
        "allowMultiSelect",
    ],
);
pub(super) const ALLOW_TEXT: Names = Names(
    &["allowText", "custom", "allowFreeformInput", "allowOther"],
    &["allowFreeform", "allowFreeText", "allowCustom"],
);
pub(super) const RECOMMENDED: Names = Names(
    &["recommended", "recommendedIndex"],
    &[
        "recommend",
        "recommendation",
        "recommendedOption",
        "default",
        "defaultOption",
    ],
);
const PLACEHOLDER: Names = Names(&["placeholder", "defaultValue"], &["hint"]);
const MIN: Names = Names(&["min"], &[]);
const MAX: Names = Names(&["max"], &[]);
pub(super) const ASSUME: Names = Names(&["assume"], &["assumption"]);
const DETAILS: Names = Names(
    &[
        "context",
        "description",
        "details",
        "explanation",
        "prompt",
        "text",
        "message",
        "title",
    ],
    &[],
);

const YES_NO_TYPES: &[&str] = &["yesno", "confirm", "boolean"];
const MULTI_TYPES: &[&str] = &["multiselect", "multi", "multiple", "checkbox"];
const PLAIN_TYPES: &[&str] = &["choice", "text", "number"];

pub(super) struct ReadQuestion {
    pub(super) path: String,
    /// Its id is empty where none was written.
    pub(super) question: Question,
    pub(super) spelling: Spelling,
    /// Words about the question that have no field of their own, to be shown as context.
    pub(super) details: Vec<String>,
    /// Whether the call's `kind` was written on this question.
    pub(super) is_approval: bool,
    /// The call's `action`, if it was written on this question.
    pub(super) action: Option<approval::Found>,
}

pub(super) fn is_type(word: &str) -> bool {
    [YES_NO_TYPES, MULTI_TYPES, PLAIN_TYPES]
        .iter()
        .any(|types| is_one_of(word, types))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| same_word(known, word))
}

/// Reads one question. With the call's action as `asked_for`, it needs no text.
pub(super) fn read(
    mut fields: Fields,
    asked_for: Option<&Action>,
    repairs: &mut Repairs,
) -> Result<ReadQuestion, Refusal> {
    let path = fields.path.clone();
    let action = approval::read_action(&mut fields, repairs)?;
    let text_names = if fields.has(&TEXT) { &TEXT } else { &TITLE };
    let text = match fields.take(text_names, repairs)? {
        Some(field) if field.value.is_number() || field.value.is_boolean() => {
            return Err(field.refuse("text"));
        }
        field => field.map(|field| field.text(repairs)).transpose()?,
    };
    let text = text.filter(|text| !is_blank(text));
    let asked_for = asked_for.or(action.as_ref().and_then(approval::Found::action));
    let Some(text) = text.or_else(|| asked_for.map(Action::question)) else {
        return Err(Refusal::new(
            child(&path, "question"),
            "is missing or blank: write the question",
        ));
    };
    let header_names = if fields.has(&HEADER) { &HEADER } else { &TITLE };
    let header = fields.text(header_names, repairs)?;
    let id = fields.text(&ID, repairs)?.unwrap_or_default();

    let mut options = match fields.take_unless_null(&options::OPTIONS, repairs)? {
        Some(list) => options::read(&list, repairs)?,
        None => Options::default(),
    };
    let mut multi_select = fields.flag(&MULTI, repairs)?;
    let mut is_approval = false;
    for _ in TYPE.0 {
        let Some(field) = fields.take(&TYPE, repairs)? else {
            break;
        };
        let word = field.text(repairs)?;
        let fault = format!("is {:?}", excerpt(&word));
        if same_word(&word, "approval") {
            // As a plain question, a deadline or a remembered answer could grant it.
            repairs.add(&field.path, "is \"approval\"", "the whole call is one")?;
            is_approval = true;
        } else if is_one_of(&word, YES_NO_TYPES) {
            if word != "yesno" {
                repairs.add(&field.path, fault, "it was read as \"yesno\"")?;
            }
            options.fill_if_empty(["Yes", "No"]);
        } else if is_one_of(&word, MULTI_TYPES) && multi_select.is_none() {
            repairs.add(&field.path, fault, "`multiSelect` was set")?;
            multi_select = Some(true);
        } else if !is_one_of(&word, PLAIN_TYPES) {
            repairs.add(&field.path, fault, "it was ignored")?;
        }
    }

    let recommended = read_recommended(fields.take(&RECOMMENDED, repairs)?, &options, repairs)?;
    let allow_text = fields.flag(&ALLOW_TEXT, repairs)?.unwrap_or(true);
    let placeholder = read_placeholder(&mut fields, repairs)?;
    let assume = fields
        .take(&ASSUME, repairs)?
        .map(|field| read_assume(&field, &options))
        .transpose()?;
    let mut details = Vec::new();
    // The loop is bounded: a name has any number of spellings, and each search reads every key.
    for _ in DETAILS.0 {
        let Some(field) = fields.take(&DETAILS, repairs)? else {
            break;
        };
        repairs.add(
            &field.path,
            "is not a field of a question",
            "it is shown as context",
        )?;
        details.push(field.prose(repairs)?);
    }
    fields.finish(repairs)?;

    let (choices, labels) = options.into_parts();
    let question = Question {
        id: id.trim().to_owned(),
        header: header.as_deref().map(|header| header.trim().to_owned()),
        question: text.trim().to_owned(),
        options: choices,
        multi_select: multi_select.unwrap_or(false),
        recommended,
        allow_text,
        placeholder,
        assume: assume.filter(|assume| !is_blank(assume)),
    };
    Ok(ReadQuestion {
        path,
        question,
        spelling: Spelling {
            id,
            question: text,
            header,
            labels,
        },
        details,
        is_approval,
        action,
    })
}

fn read_recommended(
    field: Option<Field>,
    options: &Options,
    repairs: &mut Repairs,
) -> Result<Option<usize>, Refusal> {
    let marked = options.marked();
    let Some(field) = field.filter(|field| *field.value != false) else {
        return Ok(marked);
    };
    let by_index = |value: &Value| options.written_at(usize::try_from(value.as_u64()?).ok()?);
    let by_label = |value: &Value| options.named(&scalar(value)?);
    let as_written = match field.value {
        Value::String(_) => by_label(field.value),
        value => by_index(value),
    };
    let value = field.value.get(0).unwrap_or(field.value);
    let as_number =
        scalar(value).and_then(|text| text.trim().trim_end_matches(".0").parse::<u64>().ok());
    let found = as_written
        .or_else(|| by_label(value))
        .or_else(|| by_index(&as_number?.into()));
    match found {
        None => repairs.add(
            &field.path,
            "is neither a 0-based index nor a label of an option",
            "it was ignored",
        )?,
        Some(index) if as_written.is_none() => {
            let remedy = format!("it was read as {:?}", excerpt(options.label(index)));
            repairs.add(
                &field.path,
                "is not written as one 0-based index or label",
                remedy,
            )?;
        }
        Some(_) if marked.is_some() && marked != found => {
            repairs.add(
                &field.path,
                "disagrees with the option that is marked",
                "the mark was ignored",
            )?;
        }
        Some(_) => {}
    }
    Ok(found.or(marked))
}

/// Claude Code's number questions have bounds and a default, which serve a person as a hint.
fn read_placeholder(fields: &mut Fields, repairs: &mut Repairs) -> Result<Option<String>, Refusal> {
    let mut parts = Vec::from_iter(fields.text(&PLACEHOLDER, repairs)?);
    for (names, words) in [(&MIN, "at least"), (&MAX, "at most")] {
        let bound = fields.text(names, repairs)?;
        parts.extend(bound.map(|bound| format!("{words} {bound}")));
    }
    Ok((!parts.is_empty()).then(|| parts.join(", ")))
}

/// Labels are put as the answer will spell and order them, so that the two can be compared.
fn read_assume(field: &Field, options: &Options) -> Result<String, Refusal> {
    let items = match field.value {
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    };
    let texts: Option<Vec<_>> = items.iter().map(scalar).collect();
    let texts = texts.ok_or_else(|| field.refuse("a label or text"))?;
    let text = texts.join(", ");
    if let Some(index) = options.named(&text) {
        return Ok(options.label(index).to_owned());
    }
    // A longer list names no set of options, and each part is compared with every label.
    if text.matches(',').count() < limits::OPTIONS {
        let indexes: Option<BTreeSet<_>> =
            text.split(',').map(|part| options.named(part)).collect();
        if let Some(indexes) = indexes {
            let labels: Vec<_> = indexes.iter().map(|&index| options.label(index)).collect();
            return Ok(labels.join(", "));
        }
    }
    Ok(text.trim().to_owned())
}
