//! The lenient reader: a call in any dialect in, a request and its repairs out.
//!
//! `encoding` turns bytes into text, `json` turns text into a value, and `envelope` unpacks it. `call`,
//! `list` or `form`, `question`, `options` and `option` read that value, from the outside in, and
//! `approval` adds its rules. Each gets its object from `fields`, which first applies the rules of
//! `mending` to its texts, and afterwards reports what was not read. Before all
//! that, `files` lifts the bytes of attachments out of the value.

mod annotations;
mod approval;
mod attachments;
mod call;
mod code;
pub(crate) mod encoding;
mod envelope;
pub(crate) mod escapes;
mod field;
mod fields;
mod files;
mod form;
mod hints;
mod input;
mod json;
pub(crate) mod labels;
mod list;
mod marks;
mod markup;
mod mending;
mod option;
mod options;
mod question;
mod reach;
mod repairs;
mod secret;
mod shapes;
mod surroundings;
mod tags;
mod types;

use std::io::Read;

use serde_json::Value;

use self::encoding::DecodeError;
pub use self::reach::Reach;
use self::repairs::Repairs;
use crate::text::{printable, to_json, type_of};
use crate::{Attachment, AttachmentError, Dialect, Question, Request, limits};

/// A call that was read.
///
/// One reader takes every [`Dialect`] without being told which. It also takes the calls of Roo
/// Code, Cursor, AUQ, pi-ask-user and cunzhi, and [forms](#forms) in JSON Schema. The text may be
/// UTF-8 or UTF-16, and a null or empty field counts as absent. None of that is a repair.
///
/// # Repairs
///
/// Models get schemas slightly wrong. A call that has only one sensible meaning is read that way,
/// and [`repairs`](Self::repairs) lists the first 20 guesses, changes and ignored fields.
///
/// ```
/// let call = handraise::Call::read("{'question': 'Which store?', 'choices': ['SQLite', 'Redis'],}")?;
/// assert_eq!(call.request.questions[0].options[1].label, "Redis");
/// assert!(call.repairs.iter().any(|repair| repair.contains("`choices`")));
/// # Ok::<_, handraise::Refusal>(())
/// ```
///
/// | The model sent | It is read as |
/// |---|---|
/// | a code fence, tags or a sentence around the JSON | the JSON alone |
/// | Python's or JavaScript's literals, comments, or slips in commas and quotes | the JSON that was meant |
/// | JSON inside a string, or a wrapper such as `arguments` or `input` | what that holds |
/// | a near name or type, such as `choices`, `multi_select` or `"true"` | the right one |
/// | one question or a map in place of `questions` | a list |
/// | a question's fields beside the only question | that question's |
/// | a `header` and no `question` | the question |
/// | options as pairs, a map, lines of text or `<suggest>` tags | a list of options |
/// | the labels `1. SQLite` and `2. Redis` | labels without their numbers |
/// | an option's `pros`, `cons`, `risks` and the like | more lines of its description |
/// | the same option twice | one option, or `Label` and `Label (2)` if they differ |
/// | the id `db` twice | `db` and `db_2` |
/// | a `type` such as `checkbox` or `confirm` | `multiSelect`, or the options Yes and No |
/// | a `type` such as `int` or `date`, with `min`, `max` or `initial` beside it | an [`Input`](crate::Input) |
/// | bounds with no type, `minItems` or an unknown `format` | a hint in `placeholder`, which is not enforced |
/// | a `type` of `password`, or a flag such as `sensitive` on free text | `secret` |
/// | Claude Code's `annotations` | the preview of the option that they name, or else context |
/// | `attachments` on a question | the call's files |
/// | a URL in `attachments` | a link, since no URL is ever fetched |
/// | a `timeout`, an unknown field, or a `recommended` that is no option | the call without it |
///
/// ## Markup and escapes
///
/// A model that closes a parameter with the wrong tag has the rest of its call land in that field.
/// The markup is taken out, and the fields in it are read unless they were also sent properly. Text
/// that was escaped twice is decoded. Tags and escapes that the text is about stay.
///
/// | The question | It is read as |
/// |---|---|
/// | `Ship?</parameter></invoke>` | `Ship?` |
/// | `Ship?</question><parameter name="options">["Now", "Later"]` | `Ship?`, with two options |
/// | `Two fit \u2014 which?` | `Two fit — which?` |
/// | `Strip </parameter> from it?`, `Replace \u2014 with a hyphen?` or `Use C:\new?` | it was sent |
///
/// The text in an action is never changed, and no escape in an approval is decoded. All text stands
/// as it was sent in [`Call::read_strict`] and [`Call::from_request`].
///
/// ## Marks of recommendation
///
/// A label's `(Recommended)` suffix sets the question's `recommended`, and is taken off. So are
/// other marks, in over 20 languages.
///
/// | The label | It is read as |
/// |---|---|
/// | `NATS（推荐）`, `[Empfohlen] NATS` or `Recommended: NATS` | `NATS`, recommended |
/// | `NATS (Recommended for big loads)` | the same, with those words in its description |
/// | `Postgres (16, recommended)` | `Postgres (16)`, recommended |
/// | `NATS (Not recommended)` or `Recommended settings` | it was sent |
///
/// If nothing else is recommended, a bare mark at the start or the end of just one option's
/// description counts too.
///
/// # Forms
///
/// A form in JSON Schema, as MCP elicitation sends it, is a call. Each property is a question with
/// its key as the id, and the `message` is the context. If the only property is no boolean, the
/// message is its question.
///
/// ```
/// let call = handraise::Call::read(r#"{"message": "Set up the queue", "requestedSchema": {
///     "type": "object",
///     "properties": {
///         "queue": {"title": "Which queue?", "enum": ["Redis", "NATS"], "default": "NATS"},
///         "durable": {"title": "Keep jobs on disk?", "type": "boolean"}}}}"#)?;
/// let queue = call.request.question("queue").unwrap();
/// assert_eq!(queue.recommendation().unwrap().label, "NATS");
/// # Ok::<_, handraise::Refusal>(())
/// ```
///
/// | A property has | Its question has |
/// |---|---|
/// | `enum` and any `enumNames`, or `oneOf` or `anyOf` with `const` and `title` | those options |
/// | `items` with one of those | a multiple choice |
/// | the type `boolean` | the options Yes and No |
/// | the type `number`, `integer` or `string`, or the format `date` | that input, with its bounds |
/// | the format `password`, or `writeOnly` | `secret` |
/// | its key in `required` | `required` |
/// | `title` and `description` | its text and context, or its header and text if the description ends in `?` |
/// | `default` | the recommended option, or the text to edit |
///
/// A choice takes own words only if one of its alternatives takes text. The result names an option
/// by its title, and not by its `const`. A form without properties asks Yes or No, and a property
/// that is itself a form is refused.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The call as read.
    pub request: Request,
    /// What was changed or guessed to read it. Another dialect's spelling is no repair.
    pub repairs: Vec<String>,
    /// The call as it was sent. Text that was not valid JSON is kept as a string. A file's bytes
    /// are only in the request, and a reference stands here in their place.
    pub sent: Value,
}

/// Why a call was refused. Its message names the field and shows a valid call, so that a model
/// can mend the call in one try.
///
/// A call is refused when reading it would take a guess that could change the answer:
///
/// - It was cut off, has a key twice, or has a blank question.
/// - Its `mode` or `kind` is unknown, or its options are one line of words.
/// - No answer could fit, as with `allowText: false` and no options, or the bounds in its `input`
///   do not suit their type.
/// - Its `secret` is not true or false, marks no one question, or is on an approval.
///
/// An approval is held to more. It is also refused for these:
///
/// - It has `assume`, or a field that would restrict it, such as `approvers` or `quorum`. Only the
///   rules of an inbox can say such things.
/// - Its action has an unknown field or an `input` that is no object, or is editable though no
///   option grants.
/// - Its action has a number that would be rounded, such as a whole one beyond 64 bits. Send that
///   as text, above all over MCP, where it is rounded before it is read.
/// - Its action or a `grants` stands in leaked markup, or taking that markup out would lose text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}. A valid call: {}", self.problem(), self.example())]
pub struct Refusal {
    field: String,
    problem: String,
    too_large: bool,
    dialect: Dialect,
}

/// How the asker spelled a question, for handing its own words back.
#[derive(Clone, Debug)]
pub(crate) struct Spelling {
    pub(crate) id: String,
    pub(crate) question: String,
    pub(crate) header: Option<String>,
    /// One for each option of the question as read.
    pub(crate) labels: Vec<String>,
}

impl Call {
    /// Reads a model's raw arguments, in any dialect, and [repairs near misses](Call#repairs).
    ///
    /// # Errors
    ///
    /// If the call has no single meaning, or is past a [limit](crate::limits). [`Refusal`] lists
    /// the usual causes.
    pub fn read(raw: impl AsRef<[u8]>) -> Result<Self, Refusal> {
        Self::read_from(raw.as_ref())
    }

    /// As [`Call::read`], from a file or a pipe, of which no more than the limit is loaded.
    ///
    /// # Errors
    ///
    /// As [`Call::read`], and if the source fails.
    pub fn read_from(source: impl Read) -> Result<Self, Refusal> {
        read_text(source, Repairs::allowed(), Dialect::Native)
    }

    /// Reads a call that must keep to its dialect's own limits, and repairs nothing.
    ///
    /// # Errors
    ///
    /// As [`Call::read_from`], and if the call breaks those limits or needs a repair.
    pub fn read_strict(source: impl Read, dialect: Dialect) -> Result<Self, Refusal> {
        read_text(source, Repairs::refused(), dialect)
            .map_err(|refusal| refusal.in_dialect(dialect))
    }

    /// As [`Call::read`], for arguments that were parsed already.
    ///
    /// # Errors
    ///
    /// As [`Call::read`].
    pub fn from_value(mut sent: Value) -> Result<Self, Refusal> {
        json::check_nesting(&sent)?;
        let mut repairs = Repairs::allowed();
        let files = files::lift(&mut sent, &mut repairs)?;
        json::check_size(&sent)?;
        read_lifted(sent, None, &files, repairs)
    }

    /// Checks a request that was built in code, as if a model had sent it.
    ///
    /// # Errors
    ///
    /// As [`Call::read`].
    pub fn from_request(request: &Request) -> Result<Self, Refusal> {
        let mut request = request.clone();
        let mut files = Vec::new();
        for file in request.files_mut().filter(|file| file.bytes().is_some()) {
            file.path = None;
            files.push(file.clone());
        }
        let mut call = Self::read(to_json(&request))?;
        files::restore(&mut call.request, &files)?;
        Ok(call)
    }

    /// This call as if it had said `"wait": false`, with which an `assume` in it counts.
    #[must_use]
    pub fn without_waiting(mut self) -> Self {
        // Dropping an `assume` is a repair, so a call with no repairs need not be read again.
        if !self.repairs.is_empty() {
            let mut repairs = Repairs::allowed();
            let sent = match &self.sent {
                Value::String(text) => json::parse(text, "", &mut repairs),
                sent => Ok(sent.clone()),
            };
            let again = sent.and_then(|sent| call::read_without_waiting(&sent, &mut repairs));
            if let Ok((request, _)) = again {
                for (question, again) in self.request.questions.iter_mut().zip(request.questions) {
                    question.assume = again.assume;
                }
                self.repairs = repairs.into_list();
            }
        }
        self.request.wait = false;
        self
    }

    /// Puts together a call that was read earlier and stored. Nothing is checked.
    pub fn from_parts(request: Request, repairs: Vec<String>, sent: Value) -> Self {
        Self {
            request,
            repairs,
            sent,
        }
    }

    /// The asker's spelling of each question. It is read anew from what was sent, and is the
    /// request's own where the two no longer agree.
    pub(crate) fn spellings(&self) -> Vec<Spelling> {
        let read = call::read(&self.sent, &mut Repairs::allowed());
        let mut read = read
            .into_iter()
            .flat_map(|(request, spellings)| request.questions.into_iter().zip(spellings));
        let spell = |question: &Question| {
            let fits = |(again, spelling): &(Question, Spelling)| {
                [&*again.question, spelling.question.trim()].contains(&&*question.question)
                    && spelling.labels.len() == question.options.len()
            };
            let options = question.options.iter();
            let spelling = read.next().filter(fits).map(|(_, spelling)| spelling);
            spelling.unwrap_or_else(|| Spelling {
                id: question.id.clone(),
                question: question.question.clone(),
                header: question.header.clone(),
                labels: options.map(|option| option.label.clone()).collect(),
            })
        };
        self.request.questions.iter().map(spell).collect()
    }
}

fn read_text(source: impl Read, mut repairs: Repairs, dialect: Dialect) -> Result<Call, Refusal> {
    let text = encoding::read(source, limits::CALL_BYTES).map_err(|error| match error {
        DecodeError::TooLarge(start) => Refusal::too_large(json::ends_in_action(&start)),
        DecodeError::FilesTooLarge => {
            Refusal::new("", "is larger than the limit of 25 MiB of files").past_limit()
        }
        DecodeError::Unreadable(why) => Refusal::new("", format!("cannot be read: {why}")),
    })?;
    let mut value = json::parse(&text, "", &mut repairs)?;
    let is_large = text.len() > limits::CALL_BYTES;
    let text = Some(text).filter(|_| !repairs.is_empty() && !is_large);
    let files = files::lift(&mut value, &mut repairs)?;
    if is_large {
        json::check_size(&value)?;
        if files.is_empty() {
            return Err(Refusal::too_large(false));
        }
    }
    dialect.enforce(&value)?;
    read_lifted(value, text.filter(|_| files.is_empty()), &files, repairs)
}

/// Reads a value from which `files` were lifted. `text` is what was sent, if that was not JSON.
fn read_lifted(
    value: Value,
    text: Option<String>,
    files: &[Attachment],
    mut repairs: Repairs,
) -> Result<Call, Refusal> {
    let (mut request, _) = call::read(&value, &mut repairs)?;
    // Bytes in a call of an odd shape, such as JSON inside a string, cannot be lifted out of it.
    let sent = match request.files().any(|file| file.bytes().is_some()) {
        true => serde_json::json!(request),
        false => text.map_or(value, Value::String),
    };
    files::restore(&mut request, files)?;
    Ok(Call::from_parts(request, repairs.into_list(), sent))
}

impl Refusal {
    /// `problem` goes on from the field's name, as in "is blank".
    pub(crate) fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        // Both are made printable, since either can hold a key that the model wrote.
        Self {
            field: printable(&field.into()).into_owned(),
            problem: printable(&problem.into()).into_owned(),
            too_large: false,
            dialect: Dialect::Native,
        }
    }

    pub(crate) fn wrong_type(field: &str, value: &Value, wanted: &str) -> Self {
        let found = type_of(value);
        Self::new(field, format!("is {found}, but must be {wanted}"))
    }

    fn too_large(is_actions_fault: bool) -> Self {
        let refusal = match is_actions_fault {
            true => Self::new("action", "makes the call larger than the limit of 1 MiB"),
            false => Self::new("", "is larger than the limit of 1 MiB"),
        };
        refusal.past_limit()
    }

    fn of_file(field: &str, error: &AttachmentError) -> Self {
        Self {
            too_large: error.is_too_large(),
            ..Self::new(field, format!("is refused, since {error}"))
        }
    }

    fn past_limit(self) -> Self {
        Self {
            too_large: true,
            ..self
        }
    }

    fn example(&self) -> &'static str {
        match self.field.starts_with("action") {
            true => r#"{"action":{"tool":"refund","input":{"cents":500}}}"#,
            false => self.dialect.example(),
        }
    }

    /// The field at fault, as in `questions[1].question`. Empty when it is the whole call.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// Whether the call was past a limit on bytes or on files.
    pub fn is_too_large(&self) -> bool {
        self.too_large
    }

    /// What is wrong, without the example of a valid call.
    pub fn problem(&self) -> String {
        format!("{} {}", name_of(&self.field), self.problem)
    }

    /// Shows the valid call in this dialect.
    #[must_use]
    pub fn in_dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }
}

fn name_of(field: &str) -> String {
    match field {
        "" => "the call".to_owned(),
        _ => format!("`{field}`"),
    }
}

/// The path of a field inside the object at `parent`.
pub(crate) fn child(parent: &str, key: &str) -> String {
    match parent {
        "" => key.to_owned(),
        _ => format!("{parent}.{key}"),
    }
}
