//! A call's list of questions, and the fields that strayed out of it.

use serde_json::{Map, Value};

use super::field::{Field, inner_list};
use super::fields::{Fields, Names};
use super::question::{self, ReadQuestion};
use super::repairs::Repairs;
use super::{Refusal, input, options};
use crate::limits;

const TITLE: Names = Names(&["title"], &["header", "description"]);
/// What belongs to the only question, when it stands beside `questions`.
const STRAYS: [&Names; 7] = [
    &options::OPTIONS,
    &question::MULTI,
    &question::ALLOW_TEXT,
    &question::RECOMMENDED,
    &question::ASSUME,
    &question::REQUIRED,
    &input::INPUT,
];

/// Reads `questions`, and whatever else the top level holds beside it.
pub(super) fn read(
    list: &Field,
    top: &mut Fields,
    context: &mut Vec<String>,
    repairs: &mut Repairs,
) -> Result<Vec<ReadQuestion>, Refusal> {
    let value = list.unquoted(repairs)?;
    let mut value = &*value;
    while let Some(inner) = inner_list(value, &["questions"]) {
        repairs.add(&list.path, "is wrapped once too often", "it was unpacked")?;
        value = inner;
    }
    let keyed = keyed_by_id(value);
    let items = match (value, &keyed) {
        (Value::Array(items), _) => &items[..],
        (_, Some(items)) => {
            repairs.add(&list.path, "is not a list", "its keys were read as ids")?;
            &items[..]
        }
        (Value::Object(_) | Value::String(_), None) => {
            repairs.add(&list.path, "is not a list", "it was read as one question")?;
            std::slice::from_ref(value)
        }
        _ => return Err(list.refuse("a list of questions")),
    };
    let has_own_question = top.has(&question::TEXT) && top.has(&options::OPTIONS);
    check_count(&list.path, items.len() + usize::from(has_own_question))?;
    let mut strays = Vec::new();
    if items.len() == 1 && !has_own_question {
        for names in STRAYS {
            strays.extend(top.take(names, repairs)?.map(|field| (names, field)));
        }
    }
    let mut questions = Vec::new();
    for (index, value) in items.iter().enumerate() {
        let item = Field::new(format!("{}[{index}]", list.path), value);
        if value.is_null() {
            repairs.add(&item.path, "is null", "it was left out")?;
        } else {
            questions.push(read_item(&item, &strays, repairs)?);
        }
    }
    if questions.is_empty() {
        return Err(Refusal::new(
            &list.path,
            "is empty: give at least one question",
        ));
    }

    if has_own_question {
        let own = question::read(top, None, repairs)?;
        let same = |read: &ReadQuestion| {
            read.question.question == own.question.question
                && read.question.options == own.question.options
        };
        if questions.iter().any(same) {
            repairs.add("question", "repeats one of `questions`", "it is asked once")?;
        } else {
            repairs.add("question", "stands beside `questions`", "it is asked first")?;
            questions.insert(0, own);
        }
        return Ok(questions);
    }
    if let Some(text) = top.text(&question::TEXT, repairs)? {
        let same = |read: &ReadQuestion| read.question.question == text.trim();
        if questions.iter().any(same) {
            repairs.add("question", "repeats one of `questions`", "it is asked once")?;
        } else {
            repairs.add(
                "question",
                "stands beside `questions`",
                "it is shown as context",
            )?;
            context.insert(0, text);
        }
    }
    context.splice(..0, top.cosmetic(&TITLE, repairs)?);
    Ok(questions)
}

pub(super) fn check_count(path: &str, count: usize) -> Result<(), Refusal> {
    if count > limits::QUESTIONS {
        let problem = format!(
            "has {count} questions, more than the limit of {}",
            limits::QUESTIONS
        );
        return Err(Refusal::new(path, problem));
    }
    Ok(())
}

fn read_item(
    item: &Field,
    strays: &[(&Names, Field)],
    repairs: &mut Repairs,
) -> Result<ReadQuestion, Refusal> {
    // Words may start with a bracket, so only a brace marks a question that is inside a string.
    let is_words = item
        .value
        .as_str()
        .is_some_and(|text| !text.trim_start().starts_with('{'));
    let mut object = if is_words {
        repairs.add(
            &item.path,
            "is text, not an object",
            "it was read as the question",
        )?;
        Map::from_iter([("question".to_owned(), item.value.clone().into_owned())])
    } else {
        match item.unquoted(repairs)?.into_owned() {
            Value::Object(object) => object,
            _ => return Err(item.refuse("an object with a `question`")),
        }
    };
    for (names, stray) in strays {
        let (fault, remedy) = if names.are_in(&object) {
            repairs.keep_mark(&stray.path, names.0[0], &stray.value);
            ("stands beside the question's own", "it was ignored")
        } else {
            object.insert(names.0[0].to_owned(), stray.value.clone().into_owned());
            ("stands outside the question", "it was moved in")
        };
        repairs.add(&stray.path, fault, remedy)?;
    }
    Fields::read(&item.path, &object, repairs, |fields, repairs| {
        question::read(fields, None, repairs)
    })
}

/// The questions of `{"db": {"question": …}, "port": {"question": …}}`, each with its key as id.
fn keyed_by_id(value: &Value) -> Option<Vec<Value>> {
    let entries = value.as_object()?.iter().map(|(key, entry)| {
        let mut fields = entry.as_object()?.clone();
        let is_question = question::TEXT.are_in(&fields);
        fields.entry("id").or_insert_with(|| key.clone().into());
        is_question.then(|| fields.into())
    });
    entries.collect()
}
