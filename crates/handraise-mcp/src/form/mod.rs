//! A request as an elicitation form, and the filled form as an answer.
//!
//! Fields are named by position, so that no id that a model chose can collide with another field,
//! and so that they sort in their order, since Codex sorts them. No option is chosen in advance, so
//! a form that is sent untouched answers nothing, but for the text that the asker offers to edit.

mod typed;

use std::fmt::Write as _;

use handraise::text::{printable, printable_line};
use handraise::{Action, AnswerError, Draft, Field, Input, Kind, Question, Request};
use rmcp::model::ElicitRequestParams;
use serde_json::{Map, Value, json};

use self::typed::prefill;
use crate::decision::Mistake;
use crate::host::Host;

const NOTE: &str = "your_note";

/// A request's form, with what the person has filled in so far.
pub(crate) struct Form {
    pub(crate) id: String,
    draft: Draft,
    /// Why the form is shown again.
    cause: Option<AnswerError>,
}

impl Form {
    pub(crate) fn new(id: &str, request: Request) -> Self {
        Self {
            id: id.to_owned(),
            draft: Draft::new(request),
            cause: None,
        }
    }

    pub(crate) fn after(id: &str, Mistake { draft, cause }: Mistake) -> Self {
        Self {
            id: id.to_owned(),
            draft,
            cause: Some(cause),
        }
    }

    pub(crate) fn build(&self, host: &Host) -> ElicitRequestParams {
        let request = self.draft.request();
        let (mut fields, mut required) = (Map::new(), Vec::new());
        for (index, question) in request.questions.iter().enumerate() {
            let own = self.fields(index, host);
            // A schema cannot require one field out of several, so `Draft` alone checks those.
            if let ([(name, _)], true) = (&own[..], question.required) {
                required.push(name.clone());
            }
            fields.extend(own);
        }
        let mut note = json!({"type": "string", "title": "Note"});
        prefill(&mut note, self.draft.text(Field::Whole));
        fields.insert(NOTE.into(), note);
        let mut schema = json!({"type": "object", "properties": fields});
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        let mut message = message(&self.id, request, host);
        if let Some(cause) = &self.cause {
            let again = match host.shows_defaults() {
                true => "",
                false => " Type all of it again here, or answer elsewhere, where it is kept.",
            };
            let cause = printable_line(&cause.to_string());
            message = format!("Not sent: {cause}.{again}\n{message}");
        }
        serde_json::from_value(
            json!({"mode": "form", "message": message, "requestedSchema": schema}),
        )
        .expect("this is the shape of a form")
    }

    /// The fields of one question, by name.
    fn fields(&self, index: usize, host: &Host) -> Vec<(String, Value)> {
        let request = self.draft.request();
        let question = &request.questions[index];
        let (choice, words) = field_names(request, index);
        let title = match &question.header {
            Some(header) => printable_line(header),
            None => format!("Question {}", index + 1),
        };
        let field = |mut schema: Value, title: &str| {
            schema["title"] = title.into();
            schema["description"] = printable_line(&question.question).into();
            schema
        };
        let mut own_words = typed::field(&self.draft, index);
        let hint = (question.input.as_ref().and_then(Input::hint)).map(|hint| format!(" ({hint})"));
        let hint = hint.unwrap_or_default();
        if offered(question).next().is_none() {
            return vec![(words, field(own_words, &(title + &hint)))];
        }
        let is_chosen = |position: usize| self.draft.is_chosen(index, position);
        let mut fields = Vec::new();
        if question.multi_select && !host.has_list_fields() {
            for (position, label) in offered(question) {
                let mut switch = field(json!({"type": "boolean"}), &format!("{title}: {label}"));
                if is_chosen(position) {
                    switch["default"] = true.into();
                }
                fields.push((switch_name(&choice, question, position), switch));
            }
        } else {
            let mut list = field(options(question, host), &title);
            let chosen = offered(question).filter(|(position, _)| is_chosen(*position));
            match &Vec::from_iter(chosen.map(|(_, label)| label))[..] {
                [] => {}
                [label] if !question.multi_select => list["default"] = json!(label),
                labels => list["default"] = json!(labels),
            }
            fields.push((choice, list));
        }
        if question.allow_text {
            let other = question.other().map(|other| &question.options[other].label);
            let title = match other {
                Some(label) => format!("{title}: {}", printable_line(label)),
                None => title,
            };
            let effect = match request.kind {
                Kind::Approval => ", which replace any choice but Deny",
                _ => "",
            };
            own_words["title"] = format!("{title}, in your own words{effect}{hint}").into();
            fields.push((words, own_words));
        }
        fields
    }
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
        Value::Null => Some(String::new()),
        Value::Number(number) => Some(number.to_string()),
        value => value.as_str().map(str::to_owned),
    };
    if request.has_secret() {
        return None;
    }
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
        // Who chooses an option and leaves the offered text alone does not mean both.
        let words = text(&words)?;
        if draft.chosen(index).is_empty() || !typed::is_initial(question, &words) {
            draft.write(Field::Words(index), words);
        }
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
    let questions = request.questions.iter().map(|it| describe(it, host));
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

fn describe(question: &Question, host: &Host) -> String {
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
    let initial = (question.input.as_ref()).and_then(|input| input.initial.as_ref());
    if let Some(initial) = initial.filter(|_| !host.shows_defaults()) {
        let _ = write!(text, "\nThe agent suggests: {initial}");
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
