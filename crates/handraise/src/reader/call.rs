//! The top level of a call: its mode, its kind and where its questions are.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Deserialize as _;
use serde_json::{Map, Value};

use super::approval::Found;
use super::fields::{Fields, Names, is_absent, same_word};
use super::question::{self, ReadQuestion};
use super::repairs::Repairs;
use super::{Refusal, Spelling, approval, child, json, list};
use crate::text::{excerpt, is_blank};
use crate::{HostStop, Kind, Mode, Request, limits};

pub(super) const QUESTIONS: Names = Names(&["questions"], &["items"]);
const CONTEXT: Names = Names(&["context"], &["background"]);
const MODE: Names = Names(&["mode"], &[]);
const KIND: Names = Names(&["kind"], &[]);
const WAIT: Names = Names(&["wait"], &[]);
const MODES: [(&str, Mode); 2] = [("structured", Mode::Structured), ("simple", Mode::Simple)];
const KINDS: [(&str, Kind); 2] = [("question", Kind::Question), ("approval", Kind::Approval)];
/// Where model APIs and hooks put a tool call's arguments.
const ENVELOPES: &[&str] = &[
    "arguments",
    "args",
    "input",
    "tool_input",
    "parameters",
    "params",
    "function",
    "tool_calls",
    "properties",
];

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

/// Takes the call out of the strings, lists and envelopes around it. `wrappers` bounds the
/// unpacking, since each string can hold another whole call.
fn unpack<'a>(
    value: &'a Value,
    wrappers: usize,
    repairs: &mut Repairs,
) -> Result<Cow<'a, Map<String, Value>>, Refusal> {
    match value {
        Value::String(text) if wrappers > 0 && text.contains(['{', '[']) => {
            repairs.add("", "is JSON inside a string", "it was unpacked")?;
            let inner = json::parse(text, "", repairs)?;
            let object = unpack(&inner, wrappers - 1, repairs)?;
            Ok(Cow::Owned(object.into_owned()))
        }
        Value::Array(items)
            if wrappers > 0 && matches!(&items[..], [only] if is_whole_call(only)) =>
        {
            repairs.add("", "is inside a list", "it was taken out")?;
            unpack(&items[0], wrappers - 1, repairs)
        }
        Value::Array(_) => {
            repairs.add("", "is a list", "it was read as `questions`")?;
            let object = Map::from_iter([("questions".to_owned(), value.clone())]);
            Ok(Cow::Owned(object))
        }
        Value::Object(object) => match envelope(object).filter(|_| wrappers > 0) {
            Some((key, inner)) => {
                let fault = format!("is inside `{}`", excerpt(key));
                repairs.add("", fault, "it was taken out")?;
                for (beside, _) in object.iter().filter(|(_, value)| !is_absent(value)) {
                    // A chat message that wraps a call has a `role`, which restricts nothing.
                    if beside != key && beside != "role" {
                        repairs.note_dropped(&excerpt(beside), beside);
                    }
                }
                unpack(inner, wrappers - 1, repairs)
            }
            None => Ok(Cow::Borrowed(object)),
        },
        _ => {
            let wanted = "an object with `questions` or `question`";
            Err(Refusal::wrong_type("", value, wanted))
        }
    }
}

pub(super) fn asks(object: &Map<String, Value>) -> bool {
    let fields = Fields::new("", object);
    fields.has(&QUESTIONS) || fields.has(&question::TEXT)
}

/// Whether this is a call with its own `questions` or envelope, rather than one question.
fn is_whole_call(value: &Value) -> bool {
    value.as_object().is_some_and(|object| {
        Fields::new("", object).has(&QUESTIONS)
            || approval::has_action(object)
            || envelope(object).is_some()
    })
}

fn envelope(object: &Map<String, Value>) -> Option<(&str, &Value)> {
    // Opening an envelope drops what stands beside it, which must never be an approval's mark.
    let kind = object.get("kind").and_then(Value::as_str);
    if asks(object)
        || approval::has_action(object)
        || kind.is_some_and(|kind| same_word(kind, "approval"))
    {
        return None;
    }
    let known = ENVELOPES.iter().find_map(|key| {
        let inner = object.get(*key)?;
        let holds_json = inner.as_str().is_some_and(json::looks_like_json);
        (inner.is_object() || inner.is_array() || holds_json).then_some((*key, inner))
    });
    // As in `{"AskUserQuestion": {…}}`.
    known.or_else(|| {
        let (key, inner) = object.iter().next().filter(|_| object.len() == 1)?;
        let fields = inner.as_object()?;
        (asks(fields) || approval::has_action(fields)).then_some((key, inner))
    })
}

fn read_object(
    object: &Map<String, Value>,
    wait: Option<bool>,
    repairs: &mut Repairs,
) -> Result<Read, Refusal> {
    let mut fields = Fields::new("", object);
    fields.discard(|key, _| matches!(key, "metadata" | "is_markdown"));
    let host_stop = (object.get("hostStop")).and_then(|word| HostStop::deserialize(word).ok());
    fields.discard(|key, _| key == "hostStop" && host_stop.is_some());
    let mode = read_word(&mut fields, &MODE, MODES, repairs)?;
    let kind = match object.get("kind").and_then(Value::as_str) {
        // On a lone question, `kind` may be the question's own type instead.
        Some(word) if question::is_type(word) => None,
        // No model is offered this kind, so no refusal names it.
        Some("turn") => fields.take(&KIND, repairs)?.map(|_| Kind::Turn),
        _ => read_word(&mut fields, &KIND, KINDS, repairs)?,
    };
    let wait = wait.or(fields.flag(&WAIT, repairs)?).unwrap_or(true);
    let mut context = Vec::from_iter(fields.prose(&CONTEXT, repairs)?);
    let mut found = Vec::from_iter(approval::read_action(&mut fields, repairs)?);
    let asked_for = found.first().and_then(Found::action);

    let listed = match fields.take(&QUESTIONS, repairs)? {
        None if object.get("question").is_some_and(holds_questions) => {
            repairs.add("question", "is not text", "it was read as `questions`")?;
            fields.take(&Names(&["question"], &[]), repairs)?
        }
        listed => listed,
    };
    let (mut questions, is_lone) = match listed {
        Some(listed) => (list::read(&listed, fields, &mut context, repairs)?, false),
        None if asked_for.is_some()
            || fields.has(&question::TEXT)
            || fields.has(&question::TITLE) =>
        {
            (vec![question::read(fields, asked_for, repairs)?], true)
        }
        None => return Err(nothing_asked(object, mode)),
    };

    found.extend(questions.iter_mut().filter_map(|read| read.action.take()));
    let is_approval = kind == Some(Kind::Approval)
        || questions.iter().any(|read| read.is_approval)
        || found.iter().any(|found| found.action().is_some());
    let action = approval::only_action(found, is_approval, &mut context, repairs)?;
    let mut request = Request {
        kind: if is_approval {
            Kind::Approval
        } else {
            kind.unwrap_or_default()
        },
        wait,
        host_stop,
        action,
        ..Request::new([])
    };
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

fn holds_questions(value: &Value) -> bool {
    let first = value.get(0).unwrap_or(value);
    first.as_object().is_some_and(asks)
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
    if request.kind == Kind::Approval {
        approval::fit_question(read)?;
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
    Ok(())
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
