//! A form in JSON Schema, as MCP elicitation sends it. Each of its properties is a question.

use serde_json::{Map, Value, json};

use super::field::{Field, is_absent, scalar};
use super::fields::{Fields, Names};
use super::input::{Place, Wanted};
use super::question::{self, ReadQuestion};
use super::repairs::Repairs;
use super::{Refusal, child, hints, list, options, secret};
use crate::text::{excerpt, is_blank};

const SCHEMA: Names = Names(&["requestedSchema"], &["schema"]);
const PROPERTIES: Names = Names(&["properties"], &[]);
const TYPE: Names = Names(&["type"], &[]);
const TITLE: Names = Names(&["title"], &[]);
const DESCRIPTION: Names = Names(&["description"], &[]);
const DEFAULT: Names = Names(&["default"], &[]);
const ITEMS: Names = Names(&["items"], &[]);
const VALUES: Names = Names(&["enum", "const"], &[]);
const VALUE_NAMES: Names = Names(&["enumNames"], &[]);
const ALTERNATIVES: Names = Names(&["oneOf", "anyOf"], &[]);

/// Takes the schema out of a call that is a form.
pub(super) fn take<'a>(
    top: &mut Fields<'a>,
    repairs: &mut Repairs,
) -> Result<Option<Field<'a>>, Refusal> {
    // Beside a `question`, a mere `schema` is more likely what is asked about.
    let is_form = top.has(&Names(SCHEMA.0, &[]))
        || top.peek("message").is_some()
            && top
                .peek("schema")
                .is_some_and(|it| it["properties"].is_object());
    if !is_form {
        return Ok(None);
    }
    if top.peek("mode").is_some_and(|mode| mode == "form") {
        top.take(&Names(&["mode"], &[]), repairs)?;
    }
    // A call with options of its own asks about the schema.
    if top.has(&options::OPTIONS) {
        return Ok(None);
    }
    top.take(&SCHEMA, repairs)
}

/// Reads the form. Its message is the context, or the question of a lone field that is no boolean.
pub(super) fn read(
    schema: &Field,
    top: &mut Fields,
    context: &mut Vec<String>,
    repairs: &mut Repairs,
) -> Result<Vec<ReadQuestion>, Refusal> {
    let mut message = top.text(&question::TEXT, repairs)?;
    let value = schema.unquoted(repairs)?;
    let object = (value.as_object()).ok_or_else(|| schema.refuse("an object with `properties`"))?;
    if is_absent(&value["properties"]) && !is_empty_object(object) {
        return Fields::read(&schema.path, object, repairs, |fields, repairs| {
            Ok(vec![read_property("", &value, message, fields, repairs)?])
        });
    }
    let mut required = Vec::new();
    let properties = Fields::read(&schema.path, object, repairs, |fields, repairs| {
        fields.take(&TYPE, repairs)?;
        context.extend(fields.cosmetic(&TITLE, repairs)?);
        context.extend(fields.prose(&DESCRIPTION, repairs)?);
        if let Some(names) = fields.take(&question::REQUIRED, repairs)? {
            required = names.items().to_vec();
        }
        let Some(field) = fields.take(&PROPERTIES, repairs)? else {
            return Ok(Map::new());
        };
        (field.value.as_object().cloned()).ok_or_else(|| field.refuse("an object"))
    })?;
    let path = child(&schema.path, "properties");
    list::check_count(&path, properties.len())?;
    if properties.is_empty() {
        // A form without fields asks only whether to go on.
        let question = json!({"question": message, "type": "yesno"});
        return Ok(vec![as_question("", &question, repairs)?]);
    }
    if properties.len() > 1 {
        context.splice(..0, message.take());
    }
    let read_property = |(id, value): (&String, &Value)| {
        let property = Field::new(child(&path, &excerpt(id)), value);
        let object = (value.as_object()).ok_or_else(|| property.refuse("a schema"))?;
        Fields::read(&property.path, object, repairs, |fields, repairs| {
            let mut read = read_property(id, value, message.take(), fields, repairs)?;
            read.question.required = required.iter().any(|name| name == id);
            Ok(read)
        })
    };
    properties.iter().map(read_property).collect()
}

/// Whether a schema is that of an object, and says nothing of what is in it.
fn is_empty_object(schema: &Map<String, Value>) -> bool {
    let says_nothing = |(key, value): (&String, &Value)| match &**key {
        "type" => value == "object",
        "title" | "description" | "$schema" => true,
        _ => is_absent(value) || *value == false,
    };
    (schema.contains_key("type") || schema.contains_key("properties"))
        && schema.iter().all(says_nothing)
}

/// Reads one field. Its `id` is empty if the whole schema is that field.
fn read_property(
    id: &str,
    schema: &Value,
    mut message: Option<String>,
    fields: &mut Fields,
    repairs: &mut Repairs,
) -> Result<ReadQuestion, Refusal> {
    if fields.has(&PROPERTIES) {
        return Err(Refusal::new(
            &fields.path,
            "is a form inside a form: put its fields beside the others",
        ));
    }
    let mut title = fields.cosmetic(&TITLE, repairs)?;
    let mut description = fields.prose(&DESCRIPTION, repairs)?;
    let mut wanted = read_number_type(fields, repairs)?;
    let mut options = read_options(fields, repairs)?;
    let items = fields.take(&ITEMS, repairs)?;
    if let Some(items) = &items {
        options.extend(options_of(items, repairs)?);
    }
    let key = Some(id.to_owned()).filter(|id| !is_blank(id));
    // A Yes under the message would seem to answer that, whatever the field itself means.
    let is_flag = options.iter().any(|option| option["value"].is_boolean());
    let text = if message.is_some() && !(is_flag && (key.is_some() || title.is_some())) {
        title = title.or(key);
        message.take()
    } else {
        (description.take_if(|text| title.is_none() || text.ends_with(['?', '？'])))
            .or_else(|| title.take())
            .or(key)
    };
    let allow_text = options.is_empty() || takes_text(schema);
    if allow_text && items.is_none() {
        wanted.gather(fields, Place::Schema, repairs)?;
    }
    if let Some(default) = fields.take(&DEFAULT, repairs)? {
        let mut is_an_option = false;
        for option in options
            .iter_mut()
            .filter(|option| default.items().contains(&option["value"]))
        {
            (option["recommended"], is_an_option) = (true.into(), true);
        }
        match scalar(&default.value) {
            _ if is_an_option => {}
            Some(default) if options.is_empty() => wanted.initial = Some(default),
            _ => repairs.ignore(&default.path)?,
        }
    }
    wanted.is_secret |= secret::take(fields, repairs)?;
    let placeholder = hints::read_bounds(fields, repairs)?;

    let question = json!({
        "id": id,
        "header": title,
        "question": text,
        "multiSelect": items.is_some() && !options.is_empty(),
        "allowText": allow_text,
        "secret": wanted.is_secret,
        "options": options,
        "placeholder": placeholder.join(", "),
    });
    let mut read = as_question(&fields.path, &question, repairs)?;
    read.question.input = wanted.into_input(&fields.path, repairs)?;
    read.details.extend(message.into_iter().chain(description));
    Ok(read)
}

/// Takes the type of a field in which a number is typed.
fn read_number_type(fields: &mut Fields, repairs: &mut Repairs) -> Result<Wanted, Refusal> {
    let mut wanted = Wanted::default();
    let kinds = fields
        .peek("type")
        .map(|kind| Field::new(String::new(), kind));
    let kinds = kinds.iter().flat_map(Field::items);
    if let [Value::String(kind)] = Vec::from_iter(kinds.filter(|kind| *kind != "null"))[..]
        && !fields.has(&VALUES)
        && wanted.set_type(kind)
    {
        fields.take(&TYPE, repairs)?;
    }
    Ok(wanted)
}

/// Whether a schema allows more than the values that it lists.
fn takes_text(schema: &Value) -> bool {
    let Some(object) = schema.as_object() else {
        return false;
    };
    let inner =
        |names: &Names| (object.iter()).find_map(|(key, it)| names.include(key).then_some(it));
    let is_closed = |kind: &Value| kind == "null" || kind == "boolean";
    match (
        inner(&VALUES),
        inner(&ALTERNATIVES).or(inner(&ITEMS)),
        &schema["type"],
    ) {
        (Some(_), _, _) => false,
        (_, Some(Value::Array(alternatives)), _) => alternatives.iter().any(takes_text),
        (_, Some(only), _) => takes_text(only),
        (_, _, Value::Array(kinds)) => !kinds.iter().all(is_closed),
        (_, _, kind) => !is_closed(kind),
    }
}

/// The options that a schema allows, each with its `value`. There are none if it takes text.
fn read_options(fields: &mut Fields, repairs: &mut Repairs) -> Result<Vec<Value>, Refusal> {
    let kind = fields.take(&TYPE, repairs)?;
    let is_of_type = |name: &str| (kind.iter().flat_map(Field::items)).any(|kind| kind == name);
    let mut options = Vec::new();
    if let Some(values) = fields.take(&VALUES, repairs)? {
        let names = fields.take(&VALUE_NAMES, repairs)?;
        let names = match &names {
            Some(names) if names.items().len() == values.items().len() => names,
            Some(names) => {
                repairs.add(
                    &names.path,
                    "does not name each value once",
                    "it was ignored",
                )?;
                &values
            }
            None => &values,
        };
        let named = names
            .items()
            .iter()
            .zip(values.items())
            .filter(|(_, value)| !value.is_null());
        options.extend(named.map(|(name, value)| option(name, value)));
    } else if let Some(alternatives) = fields.take(&ALTERNATIVES, repairs)? {
        for (index, value) in alternatives.items().iter().enumerate() {
            let path = format!("{}[{index}]", alternatives.path);
            options.extend(options_of(&Field::new(path, value), repairs)?);
        }
    } else if is_of_type("boolean") {
        options = vec![
            json!({"label": "Yes", "value": true}),
            json!({"label": "No", "value": false}),
        ];
    } else if let Some(kind) = kind
        .as_ref()
        .filter(|_| is_of_type("number") || is_of_type("integer"))
    {
        repairs.mention(&kind.path, "is not enforced", "the answer is text");
    }
    Ok(options)
}

/// As [`read_options`], for a schema inside a property. If it allows one value, its title names that.
fn options_of(schema: &Field, repairs: &mut Repairs) -> Result<Vec<Value>, Refusal> {
    let Some(object) = schema.value.as_object() else {
        return Ok(vec![option(&schema.value, &schema.value)]);
    };
    Fields::read(&schema.path, object, repairs, |fields, repairs| {
        let mut options = read_options(fields, repairs)?;
        if let [only] = &mut options[..] {
            if let Some(title) = fields.cosmetic(&TITLE, repairs)? {
                only["label"] = title.into();
            }
            if let Some(description) = fields.prose(&DESCRIPTION, repairs)? {
                only["description"] = description.into();
            }
        }
        Ok(options)
    })
}

/// A name that is blank or no text is shown as JSON, so that its value can still be chosen.
fn option(name: &Value, value: &Value) -> Value {
    let label = scalar(name).filter(|name| !is_blank(name));
    json!({"label": label.unwrap_or_else(|| value.to_string()), "value": value})
}

fn as_question(
    path: &str,
    question: &Value,
    repairs: &mut Repairs,
) -> Result<ReadQuestion, Refusal> {
    let object = question
        .as_object()
        .expect("this module writes each question as an object");
    Fields::read_verbatim(path, object, repairs, |fields, repairs| {
        question::read(fields, None, repairs)
    })
}
