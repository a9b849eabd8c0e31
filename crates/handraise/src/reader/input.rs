//! What a question's own words must be: their type, their bounds, and text to start from.

use serde_json::{Map, Number, Value};

use super::field::{Field, is_one_of, scalar};
use super::fields::{Fields, Names};
use super::repairs::Repairs;
use super::{Refusal, child, json, secret};
use crate::text::excerpt;
use crate::{Input, InputKind};

pub(super) const INPUT: Names = Names(&["input"], &[]);
const TYPE: Names = Names(&["type"], &["kind"]);
pub(super) const FORMAT: Names = Names(&["format"], &[]);
const BOUNDS: [Names; 2] = [
    Names(&["min", "minimum"], &[]),
    Names(&["max", "maximum"], &[]),
];
const LENGTHS: [Names; 2] = [Names(&["minLength"], &[]), Names(&["maxLength"], &[])];
const INITIAL: Names = Names(&["initial"], &["initialValue", "initialText", "prefill"]);
/// Beside a number or a date, as in Claude Code, these can only be the value to start from.
const DEFAULT: Names = Names(&["defaultValue", "default"], &[]);
const KINDS: [(&[&str], InputKind); 3] = [
    (
        &["number", "numeric", "float", "decimal"],
        InputKind::Number,
    ),
    (&["integer", "int"], InputKind::Integer),
    (&["date"], InputKind::Date),
];
const TEXT_TYPES: &[&str] = &["text", "string", "textarea"];
/// Up to here a float holds every whole number.
const EXACT: f64 = (1_u64 << 53) as f64;

/// The least and the most, each with the path that names it.
type Bounds = [Option<(String, Value)>; 2];

/// Where the fields of an input stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// They are in the question's `input`.
    Input,
    /// They are fields of the question itself, which is a near miss.
    Question,
    /// They are in a property of a form.
    Schema,
}

/// What has been read so far of the text that a question wants.
#[derive(Default)]
pub(super) struct Wanted {
    kind: Option<InputKind>,
    bounds: Bounds,
    pub(super) initial: Option<String>,
    pub(super) is_secret: bool,
}

/// Whether this word is the type of a number, a date or a secret.
pub(super) fn is_type(word: &str) -> bool {
    Wanted::default().set_type(word)
}

impl Wanted {
    /// Takes the word if it is the type of a number, a date or a secret.
    pub(super) fn set_type(&mut self, word: &str) -> bool {
        let kind = KINDS.iter().find(|(words, _)| is_one_of(word, words));
        let is_secret = is_one_of(word, secret::SECRET_TYPES);
        self.kind = kind.map(|(_, kind)| *kind).or(self.kind);
        self.is_secret |= is_secret;
        kind.is_some() || is_secret
    }

    /// Takes a question's `input`, and what belongs in it but stands beside it.
    pub(super) fn read(
        &mut self,
        fields: &mut Fields,
        repairs: &mut Repairs,
    ) -> Result<(), Refusal> {
        if let Some(field) = fields.take_unless_null(&INPUT, repairs)? {
            self.read_input(&field, repairs)?;
        }
        self.gather(fields, Place::Question, repairs)
    }

    fn read_input(&mut self, field: &Field, repairs: &mut Repairs) -> Result<(), Refusal> {
        // Other harnesses keep anything under this name, so what does not parse is not refused.
        let unpacked = (field.value.as_str())
            .filter(|text| json::looks_like_json(text))
            .and_then(|_| field.unquoted(repairs).ok());
        match unpacked.as_deref().unwrap_or(&field.value) {
            Value::Object(object) if is_input(object) => {
                Fields::read_verbatim(&field.path, object, repairs, |fields, repairs| {
                    if let Some(kind) = fields.take(&TYPE, repairs)? {
                        self.read_type(&kind, repairs)?;
                    }
                    self.gather(fields, Place::Input, repairs)
                })
            }
            Value::String(word) if self.set_type(word) => {
                repairs.add(&field.path, "is not an object", "it was read as its `type`")
            }
            _ => repairs.ignore(&field.path),
        }
    }

    fn read_type(&mut self, field: &Field, repairs: &mut Repairs) -> Result<(), Refusal> {
        let word = scalar(&field.value).unwrap_or_default();
        let fault = format!("is {:?}", excerpt(&word));
        if is_one_of(&word, TEXT_TYPES) {
            self.kind = Some(InputKind::Text);
        } else if !self.set_type(&word) {
            return repairs.add(&field.path, fault, "it was ignored");
        }
        match word.parse::<InputKind>() {
            Ok(_) => Ok(()),
            Err(_) => repairs.add(&field.path, fault, self.meaning()),
        }
    }

    /// Says how a type's word was read, as the remedy of a repair.
    pub(super) fn meaning(&self) -> String {
        match self.kind.filter(|_| !self.is_secret) {
            Some(kind) => format!("`input.type` is {:?}", kind.name()),
            None => "the question is `secret`".to_owned(),
        }
    }

    /// Takes the fields that fit the type. Bounds that are left may still serve as hints.
    pub(super) fn gather(
        &mut self,
        fields: &mut Fields,
        place: Place,
        repairs: &mut Repairs,
    ) -> Result<(), Refusal> {
        self.is_secret |= secret::take(fields, repairs)?;
        let format = fields.peek("format").and_then(Value::as_str);
        let has_type = format.is_some_and(|word| self.set_type(word));
        let is_text = self.kind.is_none_or(|kind| kind == InputKind::Text);
        let usable = match place {
            Place::Input => [true; 2],
            _ => self.usable(fields, if is_text { &LENGTHS } else { &BOUNDS }),
        };
        let mut take = |names, repairs: &mut Repairs| {
            let field = fields.take_unless_null(names, repairs)?;
            if let Some(field) = field.as_ref().filter(|_| place == Place::Question) {
                repairs.mention(&field.path, "stands outside `input`", "it was moved in");
            }
            Ok::<_, Refusal>(field)
        };
        if has_type {
            take(&FORMAT, repairs)?;
        }
        let slots = self.bounds.iter_mut().enumerate();
        for (side, slot) in slots.filter(|(side, _)| usable[*side]) {
            if slot.is_none() && (!is_text || place == Place::Input) {
                *slot = take(&BOUNDS[side], repairs)?.map(named_value);
            }
            if slot.is_none() && is_text && !self.is_secret {
                *slot = take(&LENGTHS[side], repairs)?.map(named_value);
                self.kind = self.kind.or(slot.as_ref().map(|_| InputKind::Text));
            }
        }
        let has_default = !is_text && place != Place::Schema;
        for names in [&INITIAL]
            .into_iter()
            .chain(has_default.then_some(&DEFAULT))
        {
            if self.initial.is_none()
                && let Some(field) = take(names, repairs)?
            {
                self.initial = field.cosmetic(repairs)?;
            }
        }
        Ok(())
    }

    /// Which of the bounds under these names can be enforced. Outside `input`, one that cannot is
    /// not worth a refusal.
    fn usable(&self, fields: &Fields, names: &[Names; 2]) -> [bool; 2] {
        let (kind, unheard) = (self.kind.unwrap_or_default(), &mut Repairs::allowed());
        let mut bounds = self.bounds.clone();
        for (side, slot) in bounds.iter_mut().enumerate() {
            if let Some(value) = fields.peek_named(&names[side])
                && read_bound(kind, side, "", value, unheard).is_ok()
            {
                slot.get_or_insert_with(|| (String::new(), value.clone()));
            }
        }
        let leave_room = bounded(kind, &bounds, unheard).is_ok();
        bounds.map(|bound| leave_room && bound.is_some())
    }

    /// The input of the question at `path`, if anything was said of it.
    pub(super) fn into_input(
        self,
        path: &str,
        repairs: &mut Repairs,
    ) -> Result<Option<Input>, Refusal> {
        let kind = match (self.kind, &self.bounds, &self.initial) {
            (Some(kind), ..) => kind,
            (None, [None, None], None) => return Ok(None),
            (None, [None, None], Some(_)) => InputKind::Text,
            (None, ..) => {
                let problem = "is missing or unknown, so the bounds have no one meaning: give \"number\", \"integer\", \"date\", or \"text\" to count characters";
                return Err(Refusal::new(child(path, "input.type"), problem));
            }
        };
        let mut input = bounded(kind, &self.bounds, repairs)?;
        input.initial = self.initial;
        Ok(Some(input))
    }
}

fn bounded(kind: InputKind, bounds: &Bounds, repairs: &mut Repairs) -> Result<Input, Refusal> {
    let mut read = |side: usize| {
        let read = |(path, value): &(String, Value)| read_bound(kind, side, path, value, repairs);
        bounds[side].as_ref().map(read).transpose()
    };
    let mut input = Input::new(kind);
    (input.min, input.max) = (read(0)?, read(1)?);
    let least = (input.min.clone()).or((kind == InputKind::Text).then(|| 1.into()));
    if let (Some(min), Some(max), Some((path, _))) = (least, &input.max, &bounds[1])
        && is_above(&min, max)
    {
        let problem = format!("is {max}, but the least is {min}, so no answer could fit");
        return Err(Refusal::new(path, problem));
    }
    Ok(input)
}

fn is_input(object: &Map<String, Value>) -> bool {
    let others = [&TYPE, &FORMAT, &INITIAL, &secret::SECRET];
    let mut all = others.into_iter().chain(&BOUNDS).chain(&LENGTHS);
    all.any(|names| names.are_in(object))
        || (object.iter()).any(|(key, value)| secret::Mark::of(key, value).is_some())
}

fn named_value(field: Field) -> (String, Value) {
    (field.path, field.value.into_owned())
}

/// A bound is read as a person's answer would be, so the two can be compared.
fn read_bound(
    kind: InputKind,
    side: usize,
    path: &str,
    value: &Value,
    repairs: &mut Repairs,
) -> Result<Value, Refusal> {
    let (read_as, wanted) = match kind {
        InputKind::Text => (InputKind::Integer, "a count of characters"),
        InputKind::Number => (kind, "a number"),
        InputKind::Integer => (kind, "a whole number"),
        InputKind::Date => (kind, "a date such as \"2027-03-01\""),
    };
    let written = scalar(value).unwrap_or_else(|| value.to_string());
    let read = |kind| Input::new(kind).read(&written).ok();
    // JSON does not tell 3.0 from 3, and rounding inwards allows the same whole numbers.
    let rounded = || {
        let number = (value.as_f64()).or_else(|| read(InputKind::Number)?.parse().ok())?;
        let whole = [number.ceil(), number.floor()][side];
        (whole.abs() <= EXACT).then(|| Number::from(whole as i64))
    };
    let bound = match value {
        _ if kind == InputKind::Date => read(kind).map(Value::from),
        Value::Number(number) if kind == InputKind::Number || !number.is_f64() => {
            Some(value.clone())
        }
        _ => (read(read_as).and_then(|text| text.parse::<Number>().ok()))
            .or_else(rounded)
            .map(Value::from),
    };
    let Some(bound) = bound.filter(|bound| kind != InputKind::Text || bound.is_u64()) else {
        let problem = format!("is {:?}, but must be {wanted}", excerpt(&written));
        return Err(Refusal::new(path, problem));
    };
    // Strict mode lets this pass, since a valid number such as 1.50 comes here as text too.
    // The native tool's schema asks for text, so a number in its one form is no fault.
    let is_same_number = value.is_number() && value.as_f64() == bound.as_f64();
    if !is_same_number && scalar(&bound).as_ref() != Some(&written) {
        let fault = format!("is written {:?}", excerpt(&written));
        repairs.mention(path, fault, format_args!("it was read as {bound}"));
    }
    Ok(bound)
}

/// Dates in their one form are in the order of their text.
fn is_above(one: &Value, other: &Value) -> bool {
    one.as_f64() > other.as_f64() || one.as_str() > other.as_str()
}
