//! The lines that `doctor` prints.

use anyhow::Result;
use handraise_hosts::Finding;

use crate::exit::Exit;
use crate::output;

const PROBLEM: &str = "FIX";

/// Each line has a verdict, a subject and a sentence.
#[derive(Default)]
pub(super) struct Report(Vec<(&'static str, &'static str, String)>);

impl Report {
    pub(super) fn fine(&mut self, subject: &'static str, detail: impl Into<String>) {
        self.0.push(("ok", subject, detail.into()));
    }

    /// For what may be meant as it is, and so leaves the exit code alone.
    pub(super) fn warning(&mut self, subject: &'static str, text: impl Into<String>) {
        self.0.push(("warn", subject, text.into()));
    }

    pub(super) fn problem(&mut self, subject: &'static str, text: impl Into<String>) {
        self.0.push((PROBLEM, subject, text.into()));
    }

    pub(super) fn skipped(&mut self, subject: &'static str, why: impl Into<String>) {
        self.0.push(("-", subject, why.into()));
    }

    pub(super) fn add(&mut self, subject: &'static str, finding: Finding) {
        match finding {
            Finding::Fine(detail) => self.fine(subject, detail),
            Finding::Skipped(why) => self.skipped(subject, why),
            Finding::Problems(all) => all.into_iter().for_each(|it| self.problem(subject, it)),
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn print(self) -> Result<Exit> {
        let width = (self.0.iter()).fold(12, |width, (_, subject, _)| subject.len().max(width));
        let mut exit = Exit::Success;
        for (verdict, subject, text) in self.0 {
            output::print(&format!("{verdict:<5} {subject:<width$} {text}"))?;
            if verdict == PROBLEM {
                exit = Exit::Failure;
            }
        }
        Ok(exit)
    }
}
