//! The schema, as steps that both stores run. A released step is never edited: add another.

use crate::{Error, Result};

const STEPS: &[&str] = &[include_str!("migrations/1.sql")];

pub(super) const CURRENT: i64 = STEPS.len() as i64;

/// The steps that bring a store of this version up to date.
pub(super) fn since(version: i64) -> Result<&'static [&'static str]> {
    let steps = usize::try_from(version)
        .ok()
        .and_then(|done| STEPS.get(done..));
    steps.ok_or_else(|| {
        Error::Store(format!(
            "a later handraise made it (its format is {version}, and this one knows up to {CURRENT}), so it was left as it is: upgrade handraise"
        ))
    })
}
