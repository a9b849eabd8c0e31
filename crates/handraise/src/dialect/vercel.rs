//! `askUser` of the Vercel Academy's agent harness: one question, and its value back as text.

use std::fmt::Write as _;

use super::{Format, shared};
use crate::schema::{Schema, required};
use crate::{AskResult, Call};

pub(super) const FORMAT: Format = Format {
    name: "vercel",
    tool: "askUser",
    example: shared::FLAT_EXAMPLE,
    schema: || {
        Schema::Object(vec![
            shared::question(),
            required("options", Schema::Text.between(2, 4), shared::OPTIONS),
        ])
    },
    further_limits: shared::no_further_limits,
    answered: |answered| answered.bare_value(),
};

/// What the original tool, which never waits, returns. Then `next`.
pub(super) fn pending(call: &Call, result: &AskResult) -> String {
    let mut text = String::new();
    for spelling in call.spellings() {
        let _ = writeln!(text, "Asked: \"{}\"", spelling.question);
        if !spelling.labels.is_empty() {
            text.push_str("Options:\n");
        }
        for (label, number) in spelling.labels.iter().zip(1..) {
            let _ = writeln!(text, "{number}. {label}");
        }
        text.push('\n');
    }
    format!("{text}(Awaiting user response.)\n\n{}", result.next)
}
