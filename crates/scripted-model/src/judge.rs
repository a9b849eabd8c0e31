//! The ambiguity check's requests, which a model can answer apart from its script.

use crate::{Request, Turn};

/// What [`finds_open`] says that its task leaves open.
pub const LEFT_OPEN: &str = "which store to use";

/// A judge that finds a task open if it holds `words`, and any other exact.
pub fn finds_open(words: &'static str) -> impl Fn(&str) -> Turn + Send + Sync {
    move |task| match task.contains(words) {
        true => Turn::text(format!("feature: {LEFT_OPEN}")),
        false => Turn::text("exact"),
    }
}

impl Request {
    /// If this is from the ambiguity check: the task as it was sent, with the facts that follow it.
    pub fn judged_task(&self) -> Option<&str> {
        let task = self.messages.last()?.text.strip_prefix("Task: ");
        let task = task?.split("\n\nThat is the end of the task.").next();
        task.filter(|_| self.system().starts_with("You sort tasks"))
    }
}
