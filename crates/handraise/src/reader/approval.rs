//! What only an approval has: its action, its granting options, and fields that must not be lost.

use serde_json::{Map, Value};

use super::field::{Field, is_absent, same_word};
use super::fields::{Fields, Names};
use super::question::{self, ReadQuestion};
use super::repairs::Repairs;
use super::{Refusal, child};
use crate::approval::{ALLOW, DENY};
use crate::text::fenced;
use crate::{Action, Choice, Request};

const ACTION: Names = Names(&["action"], &[]);
const TOOL: Names = Names(&["tool"], &["name", "toolName"]);
const INPUT: Names = Names(
    &["input"],
    &["arguments", "args", "toolInput", "parameters", "params"],
);
const EDITABLE: Names = Names(&["editable"], &[]);
const WANTED: &str = "an object with a `tool` and its `input`";

/// Parts of the names of fields that say who may approve, how many must, or on what terms.
const RESTRICTING_PARTS: &[&str] = &[
    "approver",
    "approvals",
    "approvedby",
    "approvalcount",
    "quorum",
    "reviewer",
    "signer",
    "signoff",
    "signature",
    "assign",
    "requestedby",
    "selfapprov",
    "selfreview",
    "restrict",
    "authori",
    "allowed",
    "unanimous",
    "votes",
    "voters",
    "twoperson",
    "foureyes",
    "policy",
    "mfa",
    "2fa",
];
const RESTRICTING_NAMES: &[&str] = &[
    "people",
    "users",
    "role",
    "roles",
    "group",
    "groups",
    "team",
    "teams",
    "owners",
    "rule",
    "rules",
    "only",
    "threshold",
];

/// Whether an approval would be easier to get than its asker meant, if this field were ignored.
pub(super) fn restricts(key: &str) -> bool {
    let name = key.replace(['_', '-', ' '], "").to_lowercase();
    RESTRICTING_NAMES.contains(&&*name)
        || RESTRICTING_PARTS.iter().any(|part| name.contains(part))
        // `required` alone says that a question must be answered.
        || (name.starts_with("require") && name != "required")
}

/// Refuses to take what is approved, or what grants, out of markup that leaked into some text. That
/// text may quote anybody, and where such a field ends is a guess.
pub(super) fn check_leaked(
    path: &str,
    key: &str,
    value: &Value,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    let refusal = Refusal::new(
        path,
        "stands in the markup of another field: send it as a field of its own",
    );
    if same_word(key, "action") {
        return Err(refusal);
    }
    let text = format!("{key} {value}").to_lowercase();
    if text.contains("grant") || (super::call::QUESTIONS.include(key) && text.contains("action")) {
        repairs.refuse_on_approval(refusal);
    }
    Ok(())
}

/// Whether an object's `action` is one. Some harnesses put a tool's name or a whole call there.
pub(super) fn has_action(object: &Map<String, Value>) -> bool {
    match object.get("action") {
        Some(Value::Object(fields)) => !fields.is_empty() && !super::envelope::asks(fields),
        Some(Value::String(text)) => holds_object(text),
        _ => false,
    }
}

/// What stood under `action`, and where.
pub(super) struct Found {
    path: String,
    /// An error holds what is no action at all, such as a word, as text.
    action: Result<Action, String>,
}

impl Found {
    pub(super) fn action(&self) -> Option<&Action> {
        self.action.as_ref().ok()
    }
}

/// Takes `action` out of a call or a question.
pub(super) fn read_action(
    fields: &mut Fields,
    repairs: &mut Repairs,
) -> Result<Option<Found>, Refusal> {
    let Some(field) = fields.take(&ACTION, repairs)? else {
        return Ok(None);
    };
    let is_asked = [&question::TEXT, &question::TITLE, &super::call::QUESTIONS];
    let is_asked = is_asked.iter().any(|names| fields.has(names));
    let action = match &*field.value {
        Value::String(text) if is_asked && !holds_object(text) => Err(text.clone()),
        value => {
            let unquoted = field.unquoted(repairs)?;
            let object = unquoted.as_object();
            let is_meant = object.is_some_and(|object| TOOL.are_in(object) || INPUT.are_in(object));
            match object {
                Some(object) if is_meant || !is_asked => Ok(Fields::read_verbatim(
                    &field.path,
                    object,
                    repairs,
                    |fields, repairs| read_fields(fields, object, repairs),
                )?),
                _ if !is_asked => return Err(field.refuse(WANTED)),
                // A plain question could always have some other field of this name.
                _ => {
                    repairs
                        .refuse_on_approval(Refusal::new(&field.path, format!("must be {WANTED}")));
                    Err(value.to_string())
                }
            }
        }
    };
    let path = field.path;
    Ok(Some(Found { path, action }))
}

fn holds_object(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// The call's one action. On an approval, mere words under that name join the context, since they
/// say what would be done.
pub(super) fn only_action(
    found: Vec<Found>,
    is_approval: bool,
    context: &mut Vec<String>,
    repairs: &mut Repairs,
) -> Result<Option<Action>, Refusal> {
    let mut only = None;
    for Found { path, action } in found {
        match action {
            Ok(_) if only.is_some() => {
                let problem = "is a second action: ask for each in a call of its own";
                return Err(Refusal::new(path, problem));
            }
            Ok(action) => {
                if path.contains('.') {
                    repairs.add(&path, "stands in a question", "it was read as the call's")?;
                }
                only = Some(action);
            }
            Err(words) if is_approval => {
                repairs.add(
                    &path,
                    format_args!("is not {WANTED}"),
                    "it is shown as context",
                )?;
                context.push(fenced(&words));
            }
            Err(_) => repairs.ignore(&path)?,
        }
    }
    Ok(only)
}

fn read_fields(
    fields: &mut Fields,
    object: &Map<String, Value>,
    repairs: &mut Repairs,
) -> Result<Action, Refusal> {
    let path = &fields.path.clone();
    let tool = match fields.take(&TOOL, repairs)? {
        Some(field) => {
            (field.value.as_str().map(str::to_owned)).ok_or_else(|| field.refuse("text"))?
        }
        None => {
            let problem = "is missing or blank: name what would be run";
            return Err(Refusal::new(child(path, "tool"), problem));
        }
    };
    // `Fields` takes an empty value for one that was left out, but `[]` is a mistake here.
    let empty = object.get("input").filter(|input| is_absent(input));
    let empty = empty.map(|value| Field::new(child(path, "input"), value));
    let input = match fields.take(&INPUT, repairs)?.or(empty) {
        Some(field) => match field.unquoted(repairs)?.into_owned() {
            Value::Object(input) => input,
            other => return Err(Refusal::wrong_type(&field.path, &other, "an object")),
        },
        None => Map::new(),
    };
    let editable = fields.flag(&EDITABLE, repairs)?.unwrap_or(false);
    if let Some((_, field)) = fields.take_rest().first() {
        let problem = "is no field of an action, so the person would not see it: put all that the tool gets in `input`";
        return Err(Refusal::new(&field.path, problem));
    }
    Ok(Action {
        tool,
        input,
        editable,
    })
}

/// Applies the rules of an approval to one of its questions.
pub(super) fn fit_question(read: &mut ReadQuestion, repairs: &mut Repairs) -> Result<(), Refusal> {
    let question = &mut read.question;
    if question.assume.is_some() {
        let problem = "is set, but an approval is never assumed: leave it out";
        return Err(Refusal::new(child(&read.path, "assume"), problem));
    }
    if question.input.take().is_some() {
        let fault = "would limit the reason that a person gives on an approval";
        repairs.add(&child(&read.path, "input"), fault, "it was ignored")?;
    }
    if question.options.is_empty() {
        read.spelling.labels = vec![ALLOW.to_owned(), DENY.to_owned()];
        question.options = read.spelling.labels.iter().map(Choice::new).collect();
    }
    let is_upside_down = |option: &Choice| option.label == DENY && option.grants == Some(true);
    match question.options.iter().position(is_upside_down) {
        Some(index) => Err(Refusal::new(
            child(&read.path, &format!("options[{index}].grants")),
            "is true, but \"Deny\" never grants: give the option another label",
        )),
        None => Ok(()),
    }
}

/// Applies the rules of an approval to the whole of it.
pub(super) fn finish(request: &mut Request, repairs: &mut Repairs) -> Result<(), Refusal> {
    repairs.check_for_approval()?;
    request.mark_grants();
    if request.action.as_ref().is_some_and(|it| it.editable) && !request.can_be_granted() {
        let problem = "is true, but no option grants, so no edit could be approved: give one `\"grants\": true`";
        return Err(Refusal::new("action.editable", problem));
    }
    Ok(())
}
