//! The schema, as steps. A released step is never edited: add another.
//!
//! The first process to open an older store runs the missing steps in one transaction, which is
//! safe when several start together. A process of release 0.1.0 that is still running goes on
//! working with a migrated SQLite file, but on PostgreSQL its writes fail with a message that says
//! to upgrade. It knows no rules, so an approval that it grants under one is read as damaged.

use crate::{Error, Result};

/// One version's changes: what both stores run, and then what each runs alone.
pub(super) struct Step {
    pub(super) shared: &'static str,
    pub(super) sqlite: &'static str,
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    pub(super) postgres: &'static str,
    /// Stands in for what an export reads of this step, in an SQLite file that cannot be upgraded.
    pub(super) stand_in: &'static str,
}

const STEPS: &[Step] = &[
    Step {
        shared: include_str!("migrations/1.sql"),
        sqlite: "",
        postgres: "",
        stand_in: "",
    },
    Step {
        shared: include_str!("migrations/2.sql"),
        sqlite: include_str!("migrations/2.sqlite.sql"),
        postgres: include_str!("migrations/2.postgres.sql"),
        stand_in: include_str!("migrations/2.stand-in.sql"),
    },
];

pub(super) const CURRENT: i64 = STEPS.len() as i64;

/// Gives the steps that bring a store of this version up to date. A later version is refused.
pub(super) fn since(version: i64) -> Result<&'static [Step]> {
    let steps = usize::try_from(version)
        .ok()
        .and_then(|done| STEPS.get(done..));
    steps.ok_or_else(|| {
        Error::Store(format!(
            "a later handraise made it (its format is {version}, and this one knows up to {CURRENT}), so it was left as it is: upgrade handraise"
        ))
    })
}
