//! A question from a model that will not call the tool: one flat object, under a JSON schema.

use handraise::text::{fenced, shorten};
use handraise::{Call, Question, Request};
use serde_json::{Map, Value, json};

use crate::state::State;
use crate::{Context, Error, Message, Reply};

const MAX_FINDINGS: usize = 3;
const CHARS_PER_FINDING: usize = 1200;

const SYSTEM: &str = "A coding task leaves an important choice open. Write the one question that \
the user must decide before work starts, and three options. Ask what they want, never what the \
project shows. Each option is a different, concrete way to do the task that fits this project, in a \
few words. Use the language of the task. Reply with one JSON object, whose keys are question, \
option1, option2 and option3.";

const KEYS: [&str; 4] = ["question", "option1", "option2", "option3"];

/// One line that starts with no punctuation. A local server's penalty on repeats steers a model off
/// the plain opening quote, and onto tokens such as `":` and `"{`, from which it does not recover.
const PLAIN_TEXT: &str = r#"^[^ -/:-@\[-`{-~\n][^"\\\n]*$"#;

/// What was found, the task, what it leaves open, and the question.
const EXAMPLES: [(&str, &str, &str, &str); 2] = [
    (
        "A Flask photo gallery. Uploads are saved by save_photo in app/storage.py.",
        "Add cloud storage",
        "which storage service",
        r#"{"question": "Which kind of cloud storage should I use for the photos?", "option1": "Amazon S3 with boto3", "option2": "Google Cloud Storage", "option3": "A self-hosted MinIO server"}"#,
    ),
    (
        "A Go command-line tool. cmd/sync.go parses flags, downloads files and prints a report.",
        "Refactor cmd/sync.go",
        "what to change in it",
        r#"{"question": "Which change to cmd/sync.go should I make?", "option1": "Split flags, downloads and the report into separate files", "option2": "Put downloads behind an interface for tests", "option3": "Only shorten the long functions"}"#,
    ),
];

/// A call that the reader takes. If the model writes no usable question, the person is asked in
/// plain words: the task is still open.
pub(super) async fn draft(context: &mut Context<'_>) -> Result<Value, Error> {
    let posed = |found: &str, task: &str, open: &str| {
        Message::user(format!(
            "Found in the project:\n{found}\n\nTask: {task}\n\nLeft open: {open}\n\nAsk the user which way to do this task."
        ))
    };
    let examples = EXAMPLES.iter().flat_map(|(found, task, open, question)| {
        [
            posed(found, task, open),
            Message::Assistant(Reply::saying(*question)),
        ]
    });
    let open = context.state().left_open().unwrap_or("how to do it");
    let last = posed(&findings(context.state()), context.task(), open);
    let messages: Vec<Message> = examples.chain([last]).collect();
    let agent = context.agent;
    let schema = schema(agent.model.is_local());
    let report = |event| agent.emit(event);
    let question = match agent
        .model
        .reply_as(SYSTEM, &messages, ("question", schema), &report)
        .await
    {
        Ok(reply) => {
            context.count(reply.usage);
            question_in(&reply)
        }
        Err(Error::CutOff(_)) => None,
        Err(error) => return Err(error),
    };
    let question = question.unwrap_or_else(|| {
        Question::new("This task can be done in more than one way. How do you want it done?")
    });
    Ok(json!(
        Request::new([question]).with_context(background(context.state()))
    ))
}

fn schema(is_local: bool) -> Value {
    let mut text = json!({"type": "string"});
    if is_local {
        text["pattern"] = PLAIN_TEXT.into();
    }
    let properties = Map::from_iter(KEYS.map(|key| (key.to_owned(), text.clone())));
    json!({"type": "object", "properties": properties, "required": KEYS, "additionalProperties": false})
}

fn question_in(reply: &Reply) -> Option<Question> {
    // Without a schema to hold it, a model may wrap the object in words, or call a tool after all.
    let braces = reply.text.find('{').zip(reply.text.rfind('}'));
    let written = match braces.and_then(|(start, end)| reply.text.get(start..=end)) {
        Some(object) => object.to_owned(),
        None => reply.calls.first()?.raw_arguments(),
    };
    let object: Value = serde_json::from_str(&written).unwrap_or_default();
    let mut options: Vec<&str> = Vec::new();
    for key in &KEYS[1..] {
        let option = object[key].as_str().unwrap_or_default().trim();
        let is_new = !options
            .iter()
            .any(|known| known.eq_ignore_ascii_case(option));
        if is_new && option.contains(char::is_alphanumeric) {
            options.push(option);
        }
    }
    let call = match options.as_slice() {
        [] => Call::read(&written),
        // One option is no choice, so the person answers in their own words.
        [_] => Call::from_value(json!({"question": object["question"]})),
        _ => Call::from_value(json!({"question": object["question"], "options": options})),
    };
    let mut question = call.ok()?.request.questions.into_iter().next()?;
    question.assume = None;
    question.allow_text = true;
    Some(question)
}

/// The survey, then the last things that the model found or said.
fn findings(state: &State) -> String {
    let mut seen = Vec::new();
    for message in &state.thread().messages {
        match message {
            Message::Tool { results } => {
                let found = results.iter().filter(|result| !result.is_error);
                seen.extend(found.map(|result| &result.text));
            }
            Message::Assistant(reply) if reply.text.trim_end().ends_with('?') => {
                seen.push(&reply.text)
            }
            _ => {}
        }
    }
    let survey = state.survey.iter().map(|survey| survey.text.clone());
    let latest = seen.iter().skip(seen.len().saturating_sub(MAX_FINDINGS));
    let latest = latest.map(|text| shorten(text, CHARS_PER_FINDING));
    survey.chain(latest).collect::<Vec<_>>().join("\n\n")
}

/// The request's context, which may be all that the person sees of the run.
fn background(state: &State) -> String {
    let mut text = format!(
        "This task leaves a choice open:\n\n{}",
        fenced(&shorten(&state.task, 4000))
    );
    let verbatim = |text: &str| format!("`{}`", text.replace('`', "'"));
    if let Some(open) = state.left_open() {
        text += &format!("\n\nLeft open: {}", verbatim(open));
    }
    let files = state.survey.iter().flat_map(|survey| &survey.files);
    let files = Vec::from_iter(files.map(|file| verbatim(file)));
    if !files.is_empty() {
        text += &format!(
            "\n\nRead so far: {}. Nothing has been changed.",
            files.join(", ")
        );
    }
    text
}
