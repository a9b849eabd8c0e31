//! The `type` of a question, in its many spellings.

use super::Refusal;
use super::field::{is_one_of, same_word};
use super::fields::{Fields, Names};
use super::input::{self, Wanted};
use super::options::Options;
use super::repairs::Repairs;
use crate::text::excerpt;

pub(super) const TYPE: Names = Names(
    &["type", "kind"],
    &[
        "questionType",
        "inputType",
        "answerType",
        "responseType",
        "selectionType",
        "selectionMode",
    ],
);
const YES_NO_TYPES: &[&str] = &[
    "yesno",
    "yesorno",
    "yn",
    "confirm",
    "confirmation",
    "boolean",
    "bool",
];
const MULTI_TYPES: &[&str] = &[
    "multiselect",
    "multi",
    "multiple",
    "multichoice",
    "multiplechoice",
    "multipleselect",
    "multiselection",
    "multipleselection",
    "selectmany",
    "selectmultiple",
    "pickmany",
    "checkbox",
    "checkboxes",
    "checklist",
];
const PLAIN_TYPES: &[&str] = &["choice", "text"];
/// These say no more than the options, or the lack of them, do.
const NEEDLESS_TYPES: &[&str] = &[
    "single",
    "singlechoice",
    "singleselect",
    "select",
    "selectone",
    "radio",
    "dropdown",
    "freetext",
    "freeform",
    "open",
    "openended",
    "input",
    "string",
    "textarea",
];

pub(super) fn is_type(word: &str) -> bool {
    [YES_NO_TYPES, MULTI_TYPES, PLAIN_TYPES, NEEDLESS_TYPES]
        .iter()
        .any(|types| is_one_of(word, types))
        || input::is_type(word)
}

/// Applies the question's type, and tells whether that makes the call an approval.
pub(super) fn apply(
    fields: &mut Fields,
    options: &mut Options,
    multi_select: &mut Option<bool>,
    wanted: &mut Wanted,
    repairs: &mut Repairs,
) -> Result<bool, Refusal> {
    let mut is_approval = false;
    for _ in TYPE.0 {
        let Some(field) = fields.take(&TYPE, repairs)? else {
            break;
        };
        let Some(word) = field.cosmetic(repairs)? else {
            continue;
        };
        let fault = format!("is {:?}", excerpt(&word));
        if same_word(&word, "approval") {
            // As a plain question, a deadline or a remembered answer could grant it.
            repairs.add(&field.path, "is \"approval\"", "the whole call is one")?;
            is_approval = true;
        } else if is_one_of(&word, YES_NO_TYPES) {
            if word != "yesno" {
                repairs.add(&field.path, fault, "it was read as \"yesno\"")?;
            }
            options.fill_if_empty(["Yes", "No"]);
        } else if is_one_of(&word, MULTI_TYPES) && multi_select.is_none() {
            repairs.add(&field.path, fault, "`multiSelect` was set")?;
            *multi_select = Some(true);
        } else if wanted.set_type(&word) {
            // Strict mode lets this pass, since Claude Code writes its number questions so.
            repairs.mention(&field.path, fault, wanted.meaning());
        } else if !is_one_of(&word, PLAIN_TYPES) {
            repairs.add(&field.path, fault, "it was ignored")?;
        }
    }
    Ok(is_approval)
}
