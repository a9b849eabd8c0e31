//! The list of what the reader changed or guessed.

use std::fmt::Display;

use serde_json::Value;

use super::mending::Licence;
use super::secret::{self, Mark};
use super::{Refusal, approval, name_of};
use crate::text::printable;

/// How many repairs are listed. A model pays for every line, and learns from the first few.
const LISTED: usize = 20;
/// Fields that other harnesses really send, and that handraise has no use for.
const FOREIGN: [&str; 3] = ["metadata", "is_markdown", "mode"];

#[derive(Clone)]
pub(super) struct Repairs {
    allowed: bool,
    licence: Licence,
    listed: Vec<String>,
    unlisted: usize,
    /// The first thing that was let pass, but that must not pass if the call is an approval.
    on_approval: Option<Refusal>,
    /// The near misses for `secret`, by their paths. What they mean depends on the whole call.
    marks: Vec<(String, Mark)>,
}

impl Repairs {
    pub(super) fn allowed() -> Self {
        Self {
            allowed: true,
            licence: Licence::Full,
            listed: Vec::new(),
            unlisted: 0,
            on_approval: None,
            marks: Vec::new(),
        }
    }

    /// Strict mode: what would be a repair is a refusal.
    pub(super) fn refused() -> Self {
        Self {
            allowed: false,
            ..Self::allowed()
        }
    }

    pub(super) fn are_allowed(&self) -> bool {
        self.allowed
    }

    /// Strict mode takes text as it stands, and does not refuse what only looks like a slip.
    pub(super) fn licence(&self) -> Licence {
        if self.allowed {
            self.licence
        } else {
            Licence::Verbatim
        }
    }

    pub(super) fn set_licence(&mut self, licence: Licence) {
        self.licence = licence;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Notes a repair, which reads "`options` is not a list, so it was put in one".
    pub(super) fn add(
        &mut self,
        field: &str,
        fault: impl Display,
        remedy: impl Display,
    ) -> Result<(), Refusal> {
        if !self.allowed {
            return Err(Refusal::new(
                field,
                format!("{fault}, and strict mode repairs nothing"),
            ));
        }
        self.mention(field, fault, remedy);
        Ok(())
    }

    /// As [`Repairs::add`], for what is valid in some dialect, and so passes in strict mode.
    pub(super) fn mention(&mut self, field: &str, fault: impl Display, remedy: impl Display) {
        if !self.allowed {
            return;
        }
        if self.listed.len() < LISTED {
            let repair = format!("{} {fault}, so {remedy}", name_of(field));
            self.listed.push(printable(&repair).into_owned());
        } else {
            self.unlisted += 1;
        }
    }

    /// Notes that a field is ignored, since nothing reads it.
    pub(super) fn ignore(&mut self, field: &str) -> Result<(), Refusal> {
        self.add(field, "has no meaning here", "it was ignored")
    }

    /// Notes that nobody took a field, which refuses an approval that it would have restricted.
    pub(super) fn drop_field(
        &mut self,
        path: &str,
        key: &str,
        value: &Value,
    ) -> Result<(), Refusal> {
        secret::check_dropped(path, key, value)?;
        // The rest of an object that holds a mark is still ignored.
        if self.keep_mark(path, key, value) && !value.is_object() {
            return Ok(());
        }
        if approval::restricts(key) {
            let problem = "would restrict this approval, but is not understood, so anybody who can answer could grant it: leave it out if that will do";
            self.refuse_on_approval(Refusal::new(path, problem));
        }
        if key.to_lowercase().contains("timeout") {
            let remedy = "it was ignored: the question waits for a person";
            self.add(path, "is not the asker's to set", remedy)
        } else if FOREIGN.contains(&key) && !self.allowed {
            Ok(())
        } else {
            self.ignore(path)
        }
    }

    /// Keeps a field that nobody took if it is a near miss for `secret`, and tells whether it is.
    pub(super) fn keep_mark(&mut self, path: &str, key: &str, value: &Value) -> bool {
        let mark = Mark::of(key, value);
        self.marks.extend(mark.map(|mark| (path.to_owned(), mark)));
        mark.is_some()
    }

    pub(super) fn take_marks(&mut self) -> Vec<(String, Mark)> {
        std::mem::take(&mut self.marks)
    }

    /// Whether a call is an approval is known only once all of it is read.
    pub(super) fn refuse_on_approval(&mut self, refusal: Refusal) {
        self.on_approval.get_or_insert(refusal);
    }

    pub(super) fn check_for_approval(&mut self) -> Result<(), Refusal> {
        self.on_approval.take().map_or(Ok(()), Err)
    }

    pub(super) fn into_list(mut self) -> Vec<String> {
        if self.unlisted > 0 {
            self.listed.push(format!("and {} more", self.unlisted));
        }
        self.listed
    }
}
