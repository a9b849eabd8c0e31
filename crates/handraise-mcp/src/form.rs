//! A request as an elicitation form, and the filled form as an answer.
//!
//! Fields are named by position, so that no id that a model chose can collide with another field,
//! and so that they sort in their order, since Codex sorts them. None has a default or is required:
//! a form that is sent untouched answers nothing.

use std::fmt::Write as _;

use handraise::text::{printable, printable_line};
use handraise::{Action, Draft, Field, Kind, Question, Request};
use rmcp::model::ElicitRequestParams;
use serde_json::{Map, Value, json};

use crate::host::Host;

const NOTE: &str = "your_note";

pub(crate) fn build(id: &str, request: &Request, host: &Host) -> ElicitRequestParams {
    let mut fields = Map::new();
    for (index, question) in request.questions.iter().enumerate() {
        let (choice, words) = field_names(request, index);
        let text = printable_line(&question.question);
        let title = match &question.header {
            Some(header) => printable_line(header),
            None => format!("Question {}", index + 1),
        };
        let field = |mut schema: Value, title: &str| {
            schema["title"] = title.into();
            schema["description"] = text.as_str().into();
            schema
        };
        if offered(question).next().is_none() {
            fields.insert(words, field(json!({"type": "string"}), &title));
            continue;
        }
        if question.multi_select && !host.has_list_fields() {
            for (position, label) in offered(question) {
                let switch = field(json!({"type": "boolean"}), &format!("{title}: {label}"));
                fields.insert(switch_name(&choice, question, position), switch);
            }
        } else {
            fields.insert(choice, field(options(question, host), &title));
        }
        if question.allow_text {
            let title = match question.other() {
                Some(other) => format!(
                    "{title}: {}",
                    printable_line(&question.options[other].label)
                ),
                None => title,
            };
            let title = match request.kind {
                Kind::Approval => {
                    format!("{title}, in your own words, which replace any choice but Deny")
                }
                _ => format!("{title}, in your own words"),
            };
            fields.insert(words, json!({"type": "string", "title": title}));
        }
    }
    fields.insert(NOTE.into(), json!({"type": "string", "title": "Note"}));
    serde_json::from_value(json!({
        "mode": "form",
        "message": message(id, request, host),
        "requestedSchema": {"type": "object", "properties": fields},
    }))
    .expect("this is the shape of a form")
}

/// Where the message is cut short, each option carries its own description.
fn options(question: &Question, host: &Host) -> Value {
    let (titles, labels): (Vec<_>, Vec<_>) = offered(question)
        .map(|(position, label)| (printable_line(&caption(question, position)), label))
        .unzip();
    let titled = host.cuts_messages() && titles != labels;
    match (question.multi_select, titled) {
        (false, false) => json!({"type": "string", "enum": labels}),
        (false, true) => json!({"type": "string", "enum": labels, "enumNames": titles}),
        (true, false) => json!({"type": "array", "items": {"type": "string", "enum": labels}}),
        (true, true) => {
            let option = |(label, title)| json!({"const": label, "title": title});
            let options: Value = labels.iter().zip(titles).map(option).collect();
            json!({"type": "array", "items": {"anyOf": options}})
        }
    }
}

/// What a filled form says, or None if it holds what the form did not offer.
pub(crate) fn read(request: &Request, content: &Value) -> Option<Draft> {
    let text = |name: &str| match &content[name] {
        Value::Null => Some(""),
        value => value.as_str(),
    };
    let mut draft = Draft::new(request.clone());
    draft.write(Field::Whole, text(NOTE)?);
    for (index, question) in request.questions.iter().enumerate() {
        let (choice, words) = field_names(request, index);
        let labels = shown_labels(question);
        let chosen = match &content[&choice] {
            Value::Null => &[],
            Value::Array(chosen) => chosen.as_slice(),
            one => std::slice::from_ref(one),
        };
        let mut positions = (chosen.iter().filter(|value| *value != ""))
            .map(|value| labels.iter().position(|label| value == label))
            .collect::<Option<Vec<_>>>()?;
        positions.extend(
            (0..labels.len()).filter(|&at| content[switch_name(&choice, question, at)] == true),
        );

        // A form comes back all at once, so its fields are taken in the order that it showed them.
        let label = |position: usize| question.options[position].label.clone();
        draft.select(index, positions.into_iter().map(label).collect());
        draft.write(Field::Words(index), text(&words)?);
    }
    Some(draft)
}

fn field_names(request: &Request, index: usize) -> (String, String) {
    let choice = format!("q{}", padded(index, request.questions.len()));
    let words = format!("{choice}_text");
    (choice, words)
}

fn switch_name(choice: &str, question: &Question, position: usize) -> String {
    format!("{choice}_{}", padded(position, question.options.len()))
}

fn padded(index: usize, count: usize) -> String {
    format!("{:01$}", index + 1, count.to_string().len())
}

/// The options to choose from, by position. A form cannot ask for the words that a catch-all such as
/// "Other" needs once it is chosen, so the field for own words takes its place.
fn offered(question: &Question) -> impl Iterator<Item = (usize, String)> {
    let other = question.other();
    let labels = shown_labels(question).into_iter().enumerate();
    labels.filter(move |(position, _)| Some(*position) != other)
}

/// The labels made safe to show, and still distinct after that.
fn shown_labels(question: &Question) -> Vec<String> {
    let mut labels: Vec<String> = Vec::new();
    for (position, option) in question.options.iter().enumerate() {
        let mut label = printable_line(&option.label);
        while labels.contains(&label) {
            let _ = write!(label, " ({})", position + 1);
        }
        labels.push(label);
    }
    labels
}

/// All that there is to read, since fields have little room.
fn message(id: &str, request: &Request, host: &Host) -> String {
    let questions = request.questions.iter().map(describe);
    let action = request.action.iter().map(Action::to_plain_text);
    let parts: Vec<_> = action
        .chain(request.context_beside_action().map(str::to_owned))
        .chain(questions)
        .collect();
    let elsewhere = match host.retries_with_input() {
        true => format!("cancel this and run `handraise answer {id}`"),
        false => format!("run `handraise answer {id}`"),
    };
    let message = match host.cuts_messages() {
        true => format!("To see all of it, {elsewhere}.\n{}", parts.join("\n")),
        false => format!(
            "{}\n\nTo answer elsewhere, {elsewhere}.",
            parts.join("\n\n")
        ),
    };
    printable(&message).into_owned()
}

fn describe(question: &Question) -> String {
    let mut text = question.question.clone();
    for (position, option) in question.options.iter().enumerate() {
        let caption = caption(question, position);
        if caption == option.label && option.preview.is_none() {
            continue;
        }
        let _ = write!(text, "\n- {caption}");
        for line in option.preview.iter().flat_map(|preview| preview.lines()) {
            let _ = write!(text, "\n    {line}");
        }
    }
    if let Some(assumed) = &question.assume {
        let _ = write!(text, "\nThe agent went on with: {assumed}");
    }
    text
}

fn caption(question: &Question, position: usize) -> String {
    let option = &question.options[position];
    let mut caption = option.label.clone();
    if question.recommended == Some(position) {
        caption.push_str(" (recommended)");
    }
    if let Some(description) = &option.description {
        let _ = write!(caption, ": {description}");
    }
    caption
}
