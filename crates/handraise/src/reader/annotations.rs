//! Claude Code's `annotations`, which hold a `preview` and `notes` under the text of a question.
//!
//! They are meant for its dialog to fill in. But its model sees them in the tool's schema, and puts
//! there what the person is to read.

use std::rc::Rc;

use serde_json::Value;

use super::Refusal;
use super::field::Field;
use super::fields::{Fields, Names};
use super::labels::without_mark;
use super::question::ReadQuestion;
use super::repairs::Repairs;
use crate::limits;
use crate::text::excerpt;

const ANNOTATIONS: Names = Names(&["annotations"], &[]);
const SHOWN: [Names; 2] = [
    Names(&["preview", "markdown"], &[]),
    Names(&["notes", "note"], &[]),
];
/// Keys name a question and then an option. What lies deeper is shown as it is.
const DEEPEST: usize = 2;

pub(super) struct Annotation {
    /// The keys that it stood under, each of which may name a question or an option.
    keys: Vec<Rc<str>>,
    text: String,
}

/// Takes the annotations out of a call or a question.
pub(super) fn take(fields: &mut Fields, repairs: &mut Repairs) -> Result<Vec<Annotation>, Refusal> {
    let mut found = Vec::new();
    if let Some(field) = fields.take(&ANNOTATIONS, repairs)? {
        let unpacked =
            (field.value.as_str()).and_then(|text| serde_json::from_str::<Value>(text).ok());
        let field = Field::new(
            field.path.clone(),
            unpacked.as_ref().unwrap_or(&field.value),
        );
        collect(&field, &[], &mut found, repairs)?;
    }
    Ok(found)
}

fn collect(
    field: &Field,
    keys: &[Rc<str>],
    found: &mut Vec<Annotation>,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    let mut show = |field: &Field, repairs: &mut Repairs| {
        let keys = keys.to_vec();
        found.push(Annotation {
            keys,
            text: field.prose(repairs)?,
        });
        repairs.add(
            &field.path,
            "is not the place for what the person is to read",
            "it is shown with the question",
        )
    };
    let object = match &*field.value {
        Value::Object(object) if keys.len() <= DEEPEST && object.len() <= limits::OPTIONS => object,
        Value::String(_) | Value::Array(_) | Value::Object(_) => return show(field, repairs),
        _ => return repairs.ignore(&field.path),
    };
    let inner = Fields::read_verbatim(&field.path, object, repairs, |fields, repairs| {
        for names in &SHOWN {
            if let Some(field) = fields.take(names, repairs)? {
                show(&field, repairs)?;
            }
        }
        Ok(fields.take_rest())
    })?;
    for (key, field) in inner {
        collect(
            &field,
            &[keys, &[key.trim().into()]].concat(),
            found,
            repairs,
        )?;
    }
    Ok(())
}

/// Puts each annotation with the option or the question that it names. What is left is context.
pub(super) fn place(annotations: Vec<Annotation>, questions: &mut [ReadQuestion]) -> Vec<String> {
    let place = |Annotation { keys, text }| {
        let is_named = |name: &str| {
            keys.iter()
                .any(|key| **key == *name || without_mark(key) == Some(name))
        };
        let named = questions.iter().position(
            |ReadQuestion {
                 question, spelling, ..
             }| {
                [&question.question, &question.id, &spelling.question]
                    .into_iter()
                    .chain(&question.header)
                    .any(|name| is_named(name.trim()))
            },
        );
        let candidates = match named {
            Some(index) => &mut questions[index..=index],
            None => &mut *questions,
        };
        let options = candidates
            .iter_mut()
            .flat_map(|read| &mut read.question.options);
        let mut options = Vec::from_iter(options.filter(|option| is_named(&option.label)));
        if let [option] = &mut options[..] {
            match &mut option.preview {
                Some(preview) => preview.extend(["\n\n", &text]),
                None => option.preview = Some(text),
            }
            return None;
        }
        let text = match keys[usize::from(named.is_some())..].last() {
            Some(unknown) => format!("**{}**\n\n{text}", excerpt(unknown)),
            None => text,
        };
        match named {
            Some(index) => questions[index].details.push(text),
            None => return Some(text),
        }
        None
    };
    annotations.into_iter().filter_map(place).collect()
}
