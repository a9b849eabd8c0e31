//! What a question says of its answer that cannot be enforced, and so is only shown.

use super::Refusal;
use super::fields::{Fields, Names};
use super::repairs::Repairs;

const PLACEHOLDER: Names = Names(&["placeholder", "defaultValue"], &["hint"]);
/// Limits on an answer, each with the words that go before and after it in a hint.
const BOUNDS: [(Names, &str, &str); 7] = [
    (Names(&["min", "minimum"], &[]), "at least ", ""),
    (Names(&["max", "maximum"], &[]), "at most ", ""),
    (Names(&["minLength"], &[]), "at least ", " characters"),
    (Names(&["maxLength"], &[]), "at most ", " characters"),
    (Names(&["minItems"], &[]), "choose at least ", ""),
    (Names(&["maxItems"], &[]), "choose at most ", ""),
    (Names(&["format"], &[]), "as ", ""),
];

/// Bounds that no input took still serve a person as a hint.
pub(super) fn read_placeholder(
    fields: &mut Fields,
    repairs: &mut Repairs,
) -> Result<Option<String>, Refusal> {
    let mut parts = Vec::from_iter(fields.cosmetic(&PLACEHOLDER, repairs)?);
    parts.extend(read_bounds(fields, repairs)?);
    Ok((!parts.is_empty()).then(|| parts.join(", ")))
}

/// The limits on an answer, as hints.
pub(super) fn read_bounds(
    fields: &mut Fields,
    repairs: &mut Repairs,
) -> Result<Vec<String>, Refusal> {
    let mut hints = Vec::new();
    for (names, before, after) in &BOUNDS {
        if let Some(field) = fields.take(names, repairs)?
            && let Some(bound) = field.cosmetic(repairs)?
        {
            repairs.mention(
                &field.path,
                "is not enforced",
                "it is only a hint in `placeholder`",
            );
            hints.push(format!("{before}{bound}{after}"));
        }
    }
    Ok(hints)
}
