//! The top level of a call: its mode, its kind and where its questions are.

use std::collections::HashSet;

use serde::Deserialize as _;
use serde_json::{Map, Value};

use super::approval::Found;
use super::envelope::{holds_questions, unpack};
use super::field::same_word;
use super::fields::{Fields, Names};
use super::mending::Licence;
use super::question::{self, ReadQuestion};
use super::repairs::Repairs;
use super::{
    Refusal, Spelling, annotations, approval, attachments, child, form, list, secret, types,
};
use crate::text::{excerpt, is_blank};
use crate::{Attachment, HostStop, Kind, Mode, Request, limits};

pub(super) const QUESTIONS: Names = Names(&["questions"], &["items"]);
const CONTEXT: Names = Names(&["context"], &["background"]);
const MODE: Names = Names(&["mode"], &[]);
const KIND: Names = Names(&["kind"], &[]);
const WAIT: Names = Names(&["wait"], &[]);
const HOST_STOP: Names = Names(&["hostStop"], &[]);
const RULE: Names = Names(&["rule"], &[]);
const REQUESTED_BY: Names = Names(&["requestedBy"], &[]);
const MODES: [(&str, Mode); 2] = [("structured", Mode::Structured), ("simple", Mode::Simple)];
const KINDS: [(&str, Kind); 2] = [("question", Kind::Question), ("approval", Kind::Approval)];

type Read = (Request, Vec<Spelling>);

pub(super) fn read(value: &Value, repairs: &mut Repairs) -> Result<Read, Refusal> {
    read_object(&*unpack(value, limits::NESTING, repairs)?, None, repairs)
}

/// As [`read`], whatever the call itself says of `wait`.
pub(super) fn read_without_waiting(value: &Value, repairs: &mut Repairs) -> Result<Read, Refusal> {
    read_object(
        &*unpack(value, limits::NESTING, repairs)?,
        Some(false),
        repairs,
    )
}

/// What the top level says, before the rules that span the whole call are applied.
struct Parts {
    mode: Option<Mode>,
    kind: Option<Kind>,
    wait: bool,
    host_stop: Option<HostStop>,
    rule: Option<String>,
    requested_by: Option<String>,
    context: Vec<String>,
    attachments: Vec<Attachment>,
    actions: Vec<Found>,
    questions: Vec<ReadQuestion>,
    /// Whether the one question stands at the top level.
    is_lone: bool,
}

impl Parts {
    fn is_approval(&self) -> bool {
        let in_questions = self.questions.iter().flat_map(|read| &read.action);
        self.kind == Some(Kind::Approval)
            || self.questions.iter().any(|read| read.is_approval)
            || (self.actions.iter().chain(in_questions)).any(|found| found.action().is_some())
    }
}

fn read_object(
    object: &Map<String, Value>,
    wait: Option<bool>,
    repairs: &mut Repairs,
) -> Result<Read, Refusal> {
    let read_with = |licence, repairs: &mut Repairs| {
        repairs.set_licence(licence);
        Fields::read("", object, repairs, |fields, repairs| {
            read_parts(fields, object, repairs)
        })
    };
    let (licence, earlier) = (Licence::of(object), repairs.clone());
    let mut parts = read_with(licence, repairs)?;
    // Any text of an approval may be a command, which decoding would turn into another. Whether a
    // call is an approval is known only once it is read.
    if parts.is_approval() && licence > Licence::KeepEscapes {
        *repairs = earlier;
        parts = read_with(Licence::KeepEscapes, repairs)?;
        parts.kind = Some(Kind::Approval);
    }
    parts.wait = wait.unwrap_or(parts.wait);
    assemble(parts, repairs)
}

fn read_parts(
    fields: &mut Fields,
    object: &Map<String, Value>,
    repairs: &mut Repairs,
) -> Result<Parts, Refusal> {
    let host_stop = (fields.peek("hostStop")).and_then(|word| HostStop::deserialize(word).ok());
    if host_stop.is_some() {
        fields.take(&HOST_STOP, repairs)?;
    }
    refuse_blank_names(object, repairs);
    let rule = read_name(fields, &RULE, repairs)?;
    let requested_by = read_name(fields, &REQUESTED_BY, repairs)?;
    let schema = match fields.has(&QUESTIONS) {
        true => None,
        false => form::take(fields, repairs)?,
    };
    let mode = read_word(fields, &MODE, MODES, repairs)?;
    let kind = match fields.peek("kind").and_then(Value::as_str) {
        // On a lone question, `kind` may be the question's own type instead.
        Some(word) if types::is_type(word) => None,
        // No model is offered this kind, so no refusal names it.
        Some("turn") => fields.take(&KIND, repairs)?.map(|_| Kind::Turn),
        _ => read_word(fields, &KIND, KINDS, repairs)?,
    };
    let wait = fields.flag(&WAIT, repairs)?.unwrap_or(true);
    let mut context = Vec::from_iter(fields.prose(&CONTEXT, repairs)?);
    let actions = Vec::from_iter(approval::read_action(fields, repairs)?);
    let asked_for = actions.first().and_then(Found::action);
    let annotations = annotations::take(fields, repairs)?;
    let mut attachments = attachments::take(fields, &mut context, repairs)?;

    let is_nested =
        |value: &Value| (repairs.are_allowed() || !value.is_string()) && holds_questions(value);
    let is_nested = fields.peek("question").is_some_and(is_nested);
    let listed = match fields.take(&QUESTIONS, repairs)? {
        None if is_nested => {
            repairs.add("question", "is not text", "it was read as `questions`")?;
            fields.take(&Names(&["question"], &[]), repairs)?
        }
        listed => listed,
    };
    let is_lone = listed.is_none() && schema.is_none();
    let mut questions = match (schema, listed) {
        (Some(schema), None) => form::read(&schema, fields, &mut context, repairs)?,
        (schema, Some(listed)) => {
            schema.map_or(Ok(()), |schema| repairs.ignore(&schema.path))?;
            list::read(&listed, fields, &mut context, repairs)?
        }
        _ if asked_for.is_some() || question::has_text(fields) => {
            vec![question::read(fields, asked_for, repairs)?]
        }
        _ => return Err(nothing_asked(object, mode)),
    };
    context.extend(annotations::place(annotations, &mut questions));
    secret::take_stray(fields, &mut questions, repairs)?;
    for read in &mut questions {
        attachments.append(&mut read.attachments);
    }
    Ok(Parts {
        mode,
        kind,
        wait,
        host_stop,
        rule,
        requested_by,
        context,
        attachments,
        actions,
        questions,
        is_lone,
    })
}

/// Any other blank field counts as absent. A blank name is most often a variable that was not set,
/// and ignoring it would drop a safeguard.
fn refuse_blank_names(object: &Map<String, Value>, repairs: &mut Repairs) {
    for (key, value) in object {
        if value.as_str().is_some_and(is_blank) && (RULE.include(key) || REQUESTED_BY.include(key))
        {
            let problem =
                "is blank, so it would not restrict this approval: give a name, or leave it out";
            repairs.refuse_on_approval(Refusal::new(key, problem));
        }
    }
}

/// What is no text is left where it is, for which an approval is refused and a question is not.
fn read_name(
    fields: &mut Fields,
    names: &Names,
    repairs: &mut Repairs,
) -> Result<Option<String>, Refusal> {
    match fields.peek_named(names) {
        Some(Value::String(_)) => Ok((fields.text(names, repairs)?).map(|it| it.trim().to_owned())),
        _ => Ok(None),
    }
}

fn assemble(parts: Parts, repairs: &mut Repairs) -> Result<Read, Refusal> {
    let is_approval = parts.is_approval();
    let Parts {
        mode,
        kind,
        wait,
        host_stop,
        rule,
        requested_by,
        mut context,
        attachments,
        actions: mut found,
        mut questions,
        is_lone,
    } = parts;
    found.extend(questions.iter_mut().filter_map(|read| read.action.take()));
    let action = approval::only_action(found, is_approval, &mut context, repairs)?;
    let mut request = Request {
        kind: if is_approval {
            Kind::Approval
        } else {
            kind.unwrap_or_default()
        },
        wait,
        host_stop,
        rule,
        requested_by,
        action,
        attachments,
        ..Request::new([])
    };
    secret::place_marks(&mut questions, request.kind, repairs)?;
    for read in &mut questions {
        fit_to_request(read, &request, repairs)?;
    }
    assign_ids(&mut questions, repairs)?;
    let can_be_simple = matches!(&questions[..], [only] if only.question.options.is_empty());
    request.mode = match mode {
        Some(Mode::Simple) if !can_be_simple => {
            repairs.add(
                "mode",
                "is simple, but there are options or several questions",
                "it is structured",
            )?;
            Mode::Structured
        }
        None if is_lone && can_be_simple => Mode::Simple,
        mode => mode.unwrap_or_default(),
    };
    for read in &questions {
        if questions.len() > 1 && !read.details.is_empty() {
            let header = read.question.header.as_ref();
            context.push(format!("**{}**", header.unwrap_or(&read.question.question)));
        }
        context.extend(read.details.iter().cloned());
    }
    context.retain(|part| !is_blank(part));
    request.context = (!context.is_empty()).then(|| context.join("\n\n"));
    let spellings;
    (request.questions, spellings) = questions
        .into_iter()
        .map(|read| (read.question, read.spelling))
        .unzip();
    if request.kind == Kind::Approval {
        approval::finish(&mut request, repairs)?;
    }
    Ok((request, spellings))
}

fn nothing_asked(object: &Map<String, Value>, mode: Option<Mode>) -> Refusal {
    if object.contains_key("question") {
        Refusal::new("question", "is blank: write the question")
    } else if mode == Some(Mode::Simple) {
        Refusal::new("question", "is missing, and simple mode needs it")
    } else if object.contains_key("questions") {
        Refusal::new("questions", "is empty: give at least one question")
    } else {
        Refusal::new(
            "questions",
            "is missing: give a list of questions, or one `question`",
        )
    }
}

fn read_word<T: Copy>(
    fields: &mut Fields,
    names: &Names,
    words: [(&str, T); 2],
    repairs: &mut Repairs,
) -> Result<Option<T>, Refusal> {
    let Some(written) = fields.text(names, repairs)? else {
        return Ok(None);
    };
    let [(first, _), (second, _)] = words;
    let Some((word, meaning)) = words
        .into_iter()
        .find(|(word, _)| same_word(word, &written))
    else {
        return Err(Refusal::new(
            names.0[0],
            format!(
                "is {:?}, but must be {first:?} or {second:?}",
                excerpt(&written)
            ),
        ));
    };
    if word != written {
        repairs.add(
            names.0[0],
            format_args!("is spelled {:?}", excerpt(&written)),
            format_args!("it was read as {word:?}"),
        )?;
    }
    Ok(Some(meaning))
}

/// Applies the rules that depend on the request's `kind` and `wait`.
fn fit_to_request(
    read: &mut ReadQuestion,
    request: &Request,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    secret::fit(read, request.kind, repairs)?;
    if request.kind == Kind::Approval {
        approval::fit_question(read, repairs)?;
    }
    let question = &mut read.question;
    let options = question
        .options
        .iter_mut()
        .filter(|_| request.kind != Kind::Approval);
    for (index, option) in options.enumerate() {
        if option.grants.take().is_some() {
            let path = child(&read.path, &format!("options[{index}].grants"));
            repairs.add(&path, "needs `kind` to be \"approval\"", "it was ignored")?;
        }
    }
    if request.wait && question.assume.take().is_some() {
        repairs.add(
            &child(&read.path, "assume"),
            "needs `wait` to be false",
            "it was ignored and the call waits",
        )?;
    }
    if !question.allow_text && question.options.is_empty() {
        let problem = "is false and there are no options, so there is no way to answer: add `options`, or allow text";
        return Err(Refusal::new(child(&read.path, "allowText"), problem));
    }
    question::fit_assume(read, repairs)
}

fn assign_ids(questions: &mut [ReadQuestion], repairs: &mut Repairs) -> Result<(), Refusal> {
    let written: HashSet<_> = questions
        .iter()
        .map(|read| read.question.id.clone())
        .collect();
    let mut taken = HashSet::new();
    for (index, read) in questions.iter_mut().enumerate() {
        let is_default = read.question.id.is_empty();
        let wanted = if is_default {
            format!("q{}", index + 1)
        } else {
            read.question.id.clone()
        };
        let mut id = wanted.clone();
        let mut count = 1;
        // An id that was written out belongs to the first question that has it.
        while taken.contains(&id) || (written.contains(&id) && (is_default || count > 1)) {
            count += 1;
            id = format!("{wanted}_{count}");
        }
        if count > 1 {
            let fault = format!("would be {:?}, as another question's is", excerpt(&wanted));
            repairs.add(
                &child(&read.path, "id"),
                fault,
                format_args!("it is {:?}", excerpt(&id)),
            )?;
        }
        if is_default {
            read.spelling.id.clone_from(&id);
        }
        taken.insert(id.clone());
        read.question.id = id;
    }
    Ok(())
}
