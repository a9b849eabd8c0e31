//! A question's options: their many shapes, and labels cleaned of marks, numbers and repeats.

use std::collections::HashSet;
use std::iter::zip;

use serde_json::{Value, json};

use super::fields::{Field, Fields, Names, inner_list, is_absent, scalar};
use super::labels::{is_counter, without_bullet, without_counter, without_mark};
use super::repairs::Repairs;
use super::{Refusal, json};
use crate::text::{excerpt, is_blank};
use crate::{Choice, limits};

pub(super) const OPTIONS: Names = Names(
    &["options", "follow_up", "predefined_options"],
    &["choices", "suggestions", "enum"],
);
const LABEL: Names = Names(
    &["label", "title", "text"],
    &["name", "option", "choice", "answer", "content"],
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

#[derive(Default)]
pub(super) struct Options(Vec<ReadOption>);

struct ReadOption {
    choice: Choice,
    /// The label as the asker wrote it.
    written: String,
    /// Where it stood in the call, which is what a `recommended` index counts.
    positions: Vec<usize>,
    marked: bool,
    /// The asker's own names for it, which `recommended` and `assume` may use.
    ids: Vec<String>,
}

pub(super) fn read(list: &Field, repairs: &mut Repairs) -> Result<Options, Refusal> {
    let value = list.unquoted(repairs)?;
    let mut value = &*value;
    while let Some(inner) = inner_list(value, &["options", "option", "choices"]) {
        repairs.add(&list.path, "is wrapped once too often", "it was unpacked")?;
        value = inner;
    }
    let reshaped;
    let items = match value {
        Value::Array(items) => items,
        other => {
            reshaped = reshape(other)
                .ok_or_else(|| list.refuse("a list, as in [\"One\", \"Another\"]"))?;
            repairs.add(&list.path, "is not a list", "its entries were read as one")?;
            &reshaped
        }
    };
    if items.len() > limits::OPTIONS {
        let problem = format!(
            "has {} options, more than the limit of {}",
            items.len(),
            limits::OPTIONS
        );
        return Err(Refusal::new(&list.path, problem));
    }
    let mut options = Options::default();
    for (position, value) in items.iter().enumerate() {
        let path = format!("{}[{position}]", list.path);
        let unpacked = option_in_string(value);
        if unpacked.is_some() {
            repairs.add(&path, "is JSON inside a string", "it was unpacked")?;
        }
        let value = unpacked.as_ref().unwrap_or(value);
        let item = Field { path, value };
        let ids = ["id", "value"].iter().filter_map(|key| scalar(&value[key]));
        match read_item(&item, repairs)? {
            Some((choice, marked)) => options.push(choice, position, marked, ids.collect()),
            None => repairs.add(&item.path, "is blank", "it was left out")?,
        }
    }
    // Each cleaning can uncover work for the others, as in "1. 1. Yes (Recommended)".
    options.strip_marks();
    while options.strip_numbers(&list.path, repairs)?
        | options.resolve_repeats(&list.path, repairs)?
    {
        options.strip_marks();
    }
    if options.0.iter().filter(|option| option.marked).count() > 1 {
        options.keep_further_marks_in_descriptions();
    }
    Ok(options)
}

/// Unpacks only an object with a `label`: other JSON may be just what the person is to
/// choose between.
fn option_in_string(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.starts_with('{'))?;
    let parsed = json::parse(text, "", &mut Repairs::allowed()).ok()?;
    parsed["label"].is_string().then_some(parsed)
}

/// Makes a list of what has one reading as a list. Words with commas have several.
fn reshape(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::Object(object) if label_names(&Fields::new("", object)).is_some() => {
            Some(vec![value.clone()])
        }
        Value::Object(object) => {
            let keys = || object.keys().enumerate();
            let is_numbered = keys().all(|(index, key)| is_counter(key, index))
                || keys().all(|(index, key)| *key == index.to_string());
            let entry = |(key, value): (&String, &Value)| match value {
                _ if is_numbered => value.clone(),
                Value::Object(fields) => {
                    let mut fields = fields.clone();
                    fields.entry("label").or_insert_with(|| key.clone().into());
                    fields.into()
                }
                _ => json!({"label": key, "description": value}),
            };
            Some(object.iter().map(entry).collect())
        }
        Value::String(text) if text.trim().contains('\n') => {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            Some(lines.map(|line| without_bullet(line).into()).collect())
        }
        _ => None,
    }
}

/// The names under which this object holds its label, if it has one.
fn label_names(fields: &Fields) -> Option<&'static Names> {
    [&LABEL, &VALUE].into_iter().find(|names| fields.has(names))
}

fn read_item(item: &Field, repairs: &mut Repairs) -> Result<Option<(Choice, bool)>, Refusal> {
    const WANTED: &str = "a label, or an object with a `label`";
    let object = match item.value {
        Value::Object(object) => object,
        Value::Array(pair) => {
            let texts: Option<Vec<_>> = pair.iter().map(scalar).collect();
            let choice = match texts.as_deref() {
                Some([label]) if !is_blank(label) => Choice::new(label),
                Some([label, description]) if !is_blank(label) => Choice {
                    description: Some(description.clone()).filter(|text| !is_blank(text)),
                    ..Choice::new(label)
                },
                _ => return Err(item.refuse(WANTED)),
            };
            repairs.add(
                &item.path,
                "is a list",
                "it was read as a label and its description",
            )?;
            return Ok(Some((choice, false)));
        }
        value => {
            return Ok(scalar(value)
                .filter(|label| !is_blank(label))
                .map(|label| (Choice::new(label), false)));
        }
    };
    let mut fields = Fields::new(&item.path, object);
    let names = label_names(&fields).unwrap_or(&LABEL_OF_LAST_RESORT);
    let Some(label) = fields.text(names, repairs)? else {
        if object.values().all(is_absent) {
            return Ok(None);
        }
        return Err(Refusal::new(
            format!("{}.label", item.path),
            "is missing or blank: name the option",
        ));
    };
    let mut choice = Choice {
        label,
        description: fields.prose(&DESCRIPTION, repairs)?,
        preview: fields.prose(&PREVIEW, repairs)?,
        grants: read_grants(&mut fields, repairs)?,
    };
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
        let line = format!("{name}: {}", field.prose(repairs)?);
        choice.description = Some(match choice.description {
            Some(description) => format!("{description}\n{line}"),
            None => line,
        });
    }
    let marked = fields.flag(&MARK, repairs)?.unwrap_or(false);
    // Cursor, Babysitter and Roo Code use these fields for their own bookkeeping.
    fields.discard(|key, _| matches!(key, "id" | "value" | "mode"));
    fields.finish(repairs)?;
    Ok(Some((choice, marked)))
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

impl Options {
    pub(super) fn fill_if_empty(&mut self, labels: [&str; 2]) {
        if self.0.is_empty() {
            for (position, label) in labels.into_iter().enumerate() {
                self.push(Choice::new(label), position, false, Vec::new());
            }
        }
    }

    /// The first option that is marked as recommended.
    pub(super) fn marked(&self) -> Option<usize> {
        self.0.iter().position(|option| option.marked)
    }

    /// The option that stood at this position in the call.
    pub(super) fn written_at(&self, position: usize) -> Option<usize> {
        self.0
            .iter()
            .position(|option| option.positions.contains(&position))
    }

    /// The option that has this label, as read or as written, or else this id.
    pub(super) fn named(&self, name: &str) -> Option<usize> {
        let name = name.trim();
        let find = |matches: &dyn Fn(&ReadOption) -> bool| self.0.iter().position(matches);
        find(&|option| option.choice.label == name)
            .or_else(|| find(&|option| option.written.trim() == name))
            .or_else(|| find(&|option| option.choice.label.eq_ignore_ascii_case(name)))
            .or_else(|| find(&|option| Some(&*option.choice.label) == without_mark(name)))
            .or_else(|| find(&|option| option.ids.iter().any(|id| id == name)))
    }

    pub(super) fn label(&self, index: usize) -> &str {
        &self.0[index].choice.label
    }

    /// The options as read, and their labels as written.
    pub(super) fn into_parts(self) -> (Vec<Choice>, Vec<String>) {
        self.0
            .into_iter()
            .map(|option| (option.choice, option.written))
            .unzip()
    }

    fn push(&mut self, mut choice: Choice, position: usize, marked: bool, ids: Vec<String>) {
        let trimmed = choice.label.trim().to_owned();
        let written = std::mem::replace(&mut choice.label, trimmed);
        self.0.push(ReadOption {
            choice,
            written,
            positions: vec![position],
            marked,
            ids,
        });
    }

    fn strip_marks(&mut self) {
        for option in &mut self.0 {
            while let Some(length) = without_mark(&option.choice.label).map(str::len) {
                option.choice.label.truncate(length);
                option.marked = true;
            }
        }
    }

    /// A question has one recommendation, but the person should still read of the others.
    fn keep_further_marks_in_descriptions(&mut self) {
        for option in self.0.iter_mut().filter(|option| option.marked).skip(1) {
            option.choice.description = Some(match option.choice.description.take() {
                Some(description) => format!("{description} (also recommended)"),
                None => "Also recommended".to_owned(),
            });
        }
    }

    /// Surfaces number the options themselves. Only a complete 1, 2, 3 or a, b, c is numbering.
    fn strip_numbers(&mut self, path: &str, repairs: &mut Repairs) -> Result<bool, Refusal> {
        if self.0.len() < 2 || !repairs.are_allowed() {
            return Ok(false);
        }
        let mut starts = vec![0; self.0.len()];
        loop {
            let after_counter = |(index, option): (usize, &ReadOption)| {
                let label = &option.choice.label;
                Some(label.len() - without_counter(&label[starts[index]..], index)?.len())
            };
            match self.0.iter().enumerate().map(after_counter).collect() {
                Some(next) => starts = next,
                None => break,
            }
        }
        let rests: HashSet<_> = zip(&self.0, &starts)
            .map(|(option, &start)| &option.choice.label[start..])
            .collect();
        if starts[0] == 0 || rests.len() < self.0.len() {
            return Ok(false);
        }
        for (option, start) in self.0.iter_mut().zip(starts) {
            option.choice.label.drain(..start);
        }
        repairs.add(path, "has numbered labels", "the numbers were taken off")?;
        Ok(true)
    }

    /// The same option twice is one. Two that differ under one label must both stay choosable.
    fn resolve_repeats(&mut self, path: &str, repairs: &mut Repairs) -> Result<bool, Refusal> {
        let mut changed = false;
        let mut index = 0;
        while index < self.0.len() {
            let label = self.0[index].choice.label.clone();
            let Some(first) = self.0[..index]
                .iter()
                .position(|option| option.choice.label == label)
            else {
                index += 1;
                continue;
            };
            changed = true;
            let fault = format!("has the label {:?} twice", excerpt(&label));
            let (kept, repeat) = (&self.0[first].choice, &self.0[index].choice);
            let differ =
                |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
            if differ(&kept.description, &repeat.description)
                || differ(&kept.preview, &repeat.preview)
                || kept.is_granting() != repeat.is_granting()
            {
                let is_free =
                    |name: &String| self.0.iter().all(|option| option.choice.label != *name);
                let renamed = (2..)
                    .map(|count| format!("{label} ({count})"))
                    .find(is_free)
                    .unwrap_or_default();
                repairs.add(
                    path,
                    fault,
                    format_args!("the later one is {:?}", excerpt(&renamed)),
                )?;
                self.0[index].written.clone_from(&renamed);
                self.0[index].choice.label = renamed;
            } else {
                repairs.add(path, fault, "it is offered once")?;
                let repeat = self.0.remove(index);
                let kept = &mut self.0[first];
                kept.choice.description =
                    kept.choice.description.take().or(repeat.choice.description);
                kept.choice.preview = kept.choice.preview.take().or(repeat.choice.preview);
                kept.positions.extend(repeat.positions);
                kept.marked |= repeat.marked;
            }
        }
        Ok(changed)
    }
}
