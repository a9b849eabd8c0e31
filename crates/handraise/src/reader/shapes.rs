//! Brings options of any shape into that of a list, with a label or an object for each.

use serde_json::{Map, Value, json};

use super::field::{Field, TEXT_NODES, inner_list, only_entry};
use super::labels::{is_counter, without_bullet};
use super::mending::Licence;
use super::repairs::Repairs;
use super::{Refusal, json, markup, option};
use crate::limits;

/// One way in which an entry of the list can be written.
struct Shape {
    /// Takes the list and the entry's position, and gives nothing if the entry has another shape.
    unpack: fn(&[Value], usize) -> Option<Value>,
    fault: &'static str,
    remedy: &'static str,
}

const SHAPES: [Shape; 3] = [
    Shape {
        unpack: in_string,
        fault: "is JSON inside a string",
        remedy: "it was unpacked",
    },
    Shape {
        unpack: in_item,
        fault: "is wrapped once too often",
        remedy: "it was unpacked",
    },
    Shape {
        unpack: as_pair,
        fault: "has no `label`",
        remedy: "its key and value were read as the option",
    },
];

pub(super) fn list_of(list: &Field, repairs: &mut Repairs) -> Result<Vec<Value>, Refusal> {
    let value = list.unquoted(repairs)?;
    let mut value = &*value;
    while let Some(inner) = inner_list(value, &["options", "option", "choices", "suggest"]) {
        repairs.add(&list.path, "is wrapped once too often", "it was unpacked")?;
        value = inner;
    }
    let mut items = match value {
        Value::Array(items) => items.clone(),
        other => {
            let items = reshape(other)
                .ok_or_else(|| list.refuse("a list, as in [\"One\", \"Another\"]"))?;
            repairs.add(&list.path, "is not a list", "its entries were read as one")?;
            items
        }
    };
    if repairs.licence() != Licence::Verbatim && are_in_the_same_tags(&items) {
        repairs.add(&list.path, "has labels in tags", "the tags were taken off")?;
        let untagged = |item| in_tags(&item).unwrap_or_else(|| vec![item]);
        items = items.into_iter().flat_map(untagged).collect();
    }
    if items.len() > limits::OPTIONS {
        let problem = format!(
            "has {} options, more than the limit of {}",
            items.len(),
            limits::OPTIONS
        );
        return Err(Refusal::new(&list.path, problem));
    }
    let unpack = |position: usize| {
        let try_shape = |shape: &'static Shape| Some((shape, (shape.unpack)(&items, position)?));
        let Some((shape, unpacked)) = SHAPES.iter().find_map(try_shape) else {
            return Ok(items[position].clone());
        };
        repairs.add(
            &format!("{}[{position}]", list.path),
            shape.fault,
            shape.remedy,
        )?;
        Ok(unpacked)
    };
    (0..items.len()).map(unpack).collect()
}

/// Makes a list of what has one reading as a list. Words with commas have several.
fn reshape(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::Object(object) if is_from_xml(object) => {
            let entries = |value: &Value| match value {
                Value::Array(items) => items.clone(),
                Value::Object(inner) if is_from_xml(inner) => reshape(value).unwrap_or_default(),
                one => vec![one.clone()],
            };
            Some(object.values().flat_map(entries).collect())
        }
        Value::Object(object) if option::has_label(object) => Some(vec![value.clone()]),
        Value::Object(object) => {
            let keys = || object.keys().enumerate();
            let is_numbered = keys().all(|(index, key)| is_counter(key, index))
                || keys().all(|(index, key)| *key == index.to_string());
            let is_numbered = is_numbered && !object.values().all(Value::is_boolean);
            let entry = |(key, value): (&String, &Value)| {
                if is_numbered {
                    value.clone()
                } else {
                    labelled(key, value)
                }
            };
            Some(object.iter().map(entry).collect())
        }
        Value::String(text) => in_tags(value).or_else(|| {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            let labels = lines.map(|line| without_bullet(line).into());
            text.trim().contains('\n').then(|| labels.collect())
        }),
        _ => None,
    }
}

/// Where only some labels have tags, or they have different ones, the tags are the choice.
fn are_in_the_same_tags(items: &[Value]) -> bool {
    items.iter().all(|item| in_tags(item).is_some())
        && markup::items(&String::from_iter(items.iter().filter_map(Value::as_str))).is_some()
}

fn in_tags(value: &Value) -> Option<Vec<Value>> {
    let labels = markup::items(value.as_str()?)?;
    Some(labels.into_iter().map(Value::from).collect())
}

/// As in `{"item": "One", "$text": "Another"}`, which is what a converter makes of a list in XML.
fn is_from_xml(object: &Map<String, Value>) -> bool {
    (object.keys()).all(|key| key == "item" || TEXT_NODES.contains(&&**key))
}

/// The option of one entry in a map. If it has a label of its own, the key is its id.
fn labelled(key: &str, value: &Value) -> Value {
    let Value::Object(fields) = value else {
        return json!({"label": key, "description": value});
    };
    let mut fields = fields.clone();
    let name = if fields.contains_key("label") {
        "id"
    } else {
        "label"
    };
    fields.entry(name).or_insert_with(|| key.into());
    fields.into()
}

/// Unpacks only an object with a `label`: other JSON may be just what the person is to
/// choose between.
fn in_string(items: &[Value], position: usize) -> Option<Value> {
    let text = items[position]
        .as_str()
        .filter(|text| text.starts_with('{'))?;
    let parsed = json::parse(text, "", &mut Repairs::allowed()).ok()?;
    parsed["label"].is_string().then_some(parsed)
}

fn in_item(items: &[Value], position: usize) -> Option<Value> {
    let (key, inner) = only_entry(&items[position])?;
    (matches!(key, "item" | "option") && inner.is_object()).then(|| inner.clone())
}

/// As in `{"Redis": "In memory"}`. A key that counts, or that all entries share, is no label.
fn as_pair(items: &[Value], position: usize) -> Option<Value> {
    let (key, value) = only_entry(&items[position]).filter(|(key, _)| !option::is_field(key))?;
    let all_keys = |holds: &dyn Fn(&str, usize) -> bool| {
        let mut entries = items.iter().map(only_entry).enumerate();
        items.len() > 1
            && entries.all(|(index, entry)| entry.is_some_and(|(key, _)| holds(key, index)))
    };
    let is_flag = |item| only_entry(item).is_some_and(|(_, value)| value.is_boolean());
    let is_numbered = all_keys(&is_counter) && !items.iter().all(is_flag);
    Some(match is_numbered || all_keys(&|other, _| other == key) {
        true => value.clone(),
        false => labelled(key, value),
    })
}
