//! One question, under the field names of every dialect.

use std::collections::BTreeSet;

use serde_json::Value;

use super::field::{Field, scalar};
use super::fields::{Fields, Names};
use super::input::Wanted;
use super::options::{self, Options};
use super::repairs::Repairs;
use super::{Refusal, Spelling, annotations, approval, attachments, child, hints, types};
use crate::text::{excerpt, is_blank};
use crate::{Action, Attachment, Question, limits};

pub(super) const TEXT: Names = Names(
    &["question", "prompt", "text", "message"],
    &["query", "q", "questionText"],
);
/// Codex's async tool puts the question under this name, and AUQ the header.
pub(super) const TITLE: Names = Names(&["title"], &["label"]);
const ID: Names = Names(&["id"], &["key", "name", "questionId"]);
const HEADER: Names = Names(&["header"], &["heading", "topic"]);
const LETTERED: Names = Names(&["lettered"], &[]);
pub(super) const REQUIRED: Names = Names(&["required"], &["isRequired"]);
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

pub(super) struct ReadQuestion {
    pub(super) path: String,
    /// Its id is empty where none was written.
    pub(super) question: Question,
    pub(super) spelling: Spelling,
    /// Words about the question that have no field of their own, to be shown as context.
    pub(super) details: Vec<String>,
    /// The files that were written on this question, which belong to the call.
    pub(super) attachments: Vec<Attachment>,
    /// Whether the call's `kind` was written on this question.
    pub(super) is_approval: bool,
    /// The call's `action`, if it was written on this question.
    pub(super) action: Option<approval::Found>,
}

/// Whether these fields hold anything that can serve as the question.
pub(super) fn has_text(fields: &Fields) -> bool {
    [&TEXT, &TITLE, &HEADER]
        .iter()
        .any(|names| fields.has(names))
}

/// Reads one question. With the call's action as `asked_for`, it needs no text.
pub(super) fn read(
    fields: &mut Fields,
    asked_for: Option<&Action>,
    repairs: &mut Repairs,
) -> Result<ReadQuestion, Refusal> {
    let path = fields.path.clone();
    let action = approval::read_action(fields, repairs)?;
    let asked_for = asked_for.or(action.as_ref().and_then(approval::Found::action));
    let annotations = annotations::take(fields, repairs)?;
    let mut options = match fields.take_unless_null(&options::OPTIONS, repairs)? {
        Some(list) => options::read(&list, fields, repairs)?,
        None => Options::default(),
    };
    let Heading {
        text,
        header,
        mut spelling,
    } = read_heading(fields, asked_for, repairs)?;
    spelling.id = fields.cosmetic(&ID, repairs)?.unwrap_or_default();
    let lettered = minor_flag(fields, &LETTERED, repairs)?.unwrap_or(options.were_lettered);
    let required = minor_flag(fields, &REQUIRED, repairs)?.unwrap_or(false);
    let mut multi_select = fields.flag(&MULTI, repairs)?;
    let mut wanted = Wanted::default();
    let is_approval = types::apply(
        fields,
        &mut options,
        &mut multi_select,
        &mut wanted,
        repairs,
    )?;
    // Beside options a `default` names one of them, and without any it is a value to start from.
    if options.is_empty() {
        wanted.read(fields, repairs)?;
    }
    let recommended = read_recommended(fields.take(&RECOMMENDED, repairs)?, &options, repairs)?;
    if !options.is_empty() {
        wanted.read(fields, repairs)?;
    }
    let allow_text = fields.flag(&ALLOW_TEXT, repairs)?.unwrap_or(true);
    let placeholder = hints::read_placeholder(fields, repairs)?;
    let assume = fields
        .take(&ASSUME, repairs)?
        .map(|field| read_assume(&field, &options))
        .transpose()?;
    let mut details = Vec::new();
    let attachments = attachments::take(fields, &mut details, repairs)?;
    if !attachments.is_empty() {
        let path = child(&path, "attachments");
        repairs.add(&path, "stands in a question", "it was read as the call's")?;
    }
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

    let choices;
    (choices, spelling.labels) = options.into_parts();
    let question = Question {
        id: spelling.id.trim().to_owned(),
        header: header.as_deref().map(|header| header.trim().to_owned()),
        question: text.trim().to_owned(),
        options: choices,
        lettered,
        multi_select: multi_select.unwrap_or(false),
        recommended,
        allow_text,
        placeholder,
        assume: assume.filter(|assume| !is_blank(assume)),
        required,
        secret: wanted.is_secret,
        input: wanted.into_input(&path, repairs)?,
    };
    let mut read = ReadQuestion {
        path,
        question,
        spelling,
        details,
        attachments,
        is_approval,
        action,
    };
    let unplaced = annotations::place(annotations, std::slice::from_mut(&mut read));
    read.details.extend(unplaced);
    Ok(read)
}

struct Heading {
    text: String,
    header: Option<String>,
    spelling: Spelling,
}

fn read_heading(
    fields: &mut Fields,
    asked_for: Option<&Action>,
    repairs: &mut Repairs,
) -> Result<Heading, Refusal> {
    let text_field = fields.take(if fields.has(&TEXT) { &TEXT } else { &TITLE }, repairs)?;
    let header_field = fields.take(if fields.has(&HEADER) { &HEADER } else { &TITLE }, repairs)?;
    let text = match &text_field {
        Some(field) if field.value.is_number() || field.value.is_boolean() => {
            return Err(field.refuse("text"));
        }
        Some(field) => Some(field.text(repairs)?).filter(|text| !is_blank(text)),
        None => None,
    };
    let mut header = (header_field.as_ref()).map_or(Ok(None), |field| field.cosmetic(repairs))?;
    let spelled_header = header_field
        .and_then(|field| field.spelling())
        .or(header.clone());
    let path = child(&fields.path, "question");
    let text = match text.or_else(|| asked_for.map(Action::question)) {
        Some(text) => text,
        None => {
            let missing = || Refusal::new(&path, "is missing or blank: write the question");
            let header = header.take().ok_or_else(missing)?;
            repairs.add(&path, "is missing", "the header is asked in its place")?;
            header
        }
    };
    let spelling = Spelling {
        id: String::new(),
        question: (text_field.and_then(|field| field.spelling())).unwrap_or_else(|| text.clone()),
        header: spelled_header,
        labels: Vec::new(),
    };
    Ok(Heading {
        text,
        header,
        spelling,
    })
}

/// Reads a flag that a question can do without, so that a wrong value is not worth a refusal.
fn minor_flag(
    fields: &mut Fields,
    names: &Names,
    repairs: &mut Repairs,
) -> Result<Option<bool>, Refusal> {
    let Some(field) = fields.take_unless_null(names, repairs)? else {
        return Ok(None);
    };
    let flag = field.flag(repairs).ok();
    if flag.is_none() {
        repairs.add(&field.path, "is not true or false", "it was ignored")?;
    }
    Ok(flag)
}

fn read_recommended(
    field: Option<Field>,
    options: &Options,
    repairs: &mut Repairs,
) -> Result<Option<usize>, Refusal> {
    let marked = options.marked();
    let Some(field) = field.filter(|field| *field.value != false) else {
        return marked.map_or_else(
            || options.described_as_marked(repairs),
            |index| Ok(Some(index)),
        );
    };
    let by_index = |value: &Value| options.written_at(usize::try_from(value.as_u64()?).ok()?);
    let by_label = |value: &Value| options.named(&scalar(value)?);
    let as_written = match &*field.value {
        Value::String(_) => by_label(&field.value),
        value => by_index(value),
    };
    let value = field.value.get(0).unwrap_or(&field.value);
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

/// Own words that are assumed must be an answer that the person could give, and in the same form.
pub(super) fn fit_assume(read: &mut ReadQuestion, repairs: &mut Repairs) -> Result<(), Refusal> {
    let question = &mut read.question;
    let is_label = |text: &str| question.options.iter().any(|option| option.label == text);
    let is_words = |text: &mut String| !is_label(text) && !text.split(", ").all(is_label);
    let Some(words) = question.assume.take_if(is_words) else {
        return Ok(());
    };
    let path = child(&read.path, "assume");
    match question.read(&words) {
        Ok(value) => {
            if value != words {
                let fault = format!("is written {:?}", excerpt(&words));
                repairs.mention(&path, fault, format_args!("it was read as {value}"));
            }
            question.assume = Some(value);
        }
        Err(error) => repairs.add(
            &path,
            format_args!("does not fit ({error})"),
            "it was ignored",
        )?,
    }
    Ok(())
}

/// Labels are put as the answer will spell and order them, so that the two can be compared.
fn read_assume(field: &Field, options: &Options) -> Result<String, Refusal> {
    let texts: Option<Vec<_>> = field.items().iter().map(scalar).collect();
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
