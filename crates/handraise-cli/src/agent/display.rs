//! A run as it happens: the model's words on standard output, and all else on standard error.

use std::io::{self, Write as _};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use handraise::text::{printable, printable_json};
use handraise::{Action, AskResult, QuestionResult, Request};
use handraise_agent::{Event, Outcome, ToolCall, ToolResult, Verdict};
use serde::Serialize;

use crate::{describe, output};

const SUMMARY_CHARS: usize = 160;

pub(super) struct Display {
    run: String,
    json: bool,
    is_mid_line: AtomicBool,
    is_in_subagent: AtomicBool,
}

impl Display {
    pub(super) fn new(run: &str, json: bool) -> Self {
        Self {
            run: run.to_owned(),
            json,
            is_mid_line: AtomicBool::new(false),
            is_in_subagent: AtomicBool::new(false),
        }
    }

    pub(super) fn show(&self, event: &Event) {
        if self.json {
            return print_line(event);
        }
        if let Event::Text { text, .. } = event {
            self.is_mid_line.store(!text.ends_with('\n'), Relaxed);
            return print(&printable(text));
        }
        self.end_line();
        if matches!(event, Event::SubagentFinished { .. }) {
            self.is_in_subagent.store(false, Relaxed);
        }
        let indent = if self.is_in_subagent.load(Relaxed) {
            "  | "
        } else {
            ""
        };
        for line in self.lines(event) {
            output::tell(&format!("{indent}{}", line.replace('\n', " ")));
        }
        if matches!(event, Event::SubagentStarted { .. }) {
            self.is_in_subagent.store(true, Relaxed);
        }
    }

    fn end_line(&self) {
        if self.is_mid_line.swap(false, Relaxed) {
            print("\n");
        }
    }

    fn lines(&self, event: &Event) -> Vec<String> {
        vec![match event {
            Event::Started {
                run,
                model,
                folder,
                resumed,
                ..
            } => {
                let verb = if *resumed { "Resuming run" } else { "Run" };
                format!("{verb} {run}: {model} in {}", folder.display())
            }
            Event::Retry {
                attempt,
                seconds,
                reason,
                ..
            } => format!("{reason}; retry {attempt} in {seconds:.1} s"),
            Event::Usage { step, .. } => {
                format!("[tokens: {} in, {} out]", step.input, step.output)
            }
            Event::ToolCall(call) => format!("> {} {}", call.name, subject(call)),
            Event::ToolResult(result) => format!("  {}", gist(result)),
            Event::Checked(verdict) => checked(verdict),
            Event::Asking { request, .. } => return questions(request),
            Event::Settled { result, .. } => settled(result),
            Event::SubagentStarted { name, .. } => format!("Subagent {name} starts"),
            Event::SubagentFinished { name, .. } => format!("Subagent {name} is done"),
            Event::Warning { text, .. } => format!("warning: {text}"),
            Event::Finished(outcome) => return self.ending(outcome),
            _ => return Vec::new(),
        }]
    }

    fn ending(&self, outcome: &Outcome) -> Vec<String> {
        let usage = outcome.usage;
        let mut lines = vec![format!(
            "Finished. Tokens: {} in, {} out.",
            usage.input, usage.output
        )];
        lines.extend(outcome.open_assumptions.iter().map(|open| {
            format!(
                "Open assumption: \"{}\" for \"{}\". Nobody has answered request {}.",
                open.assumed, open.question, open.request
            )
        }));
        if !outcome.open_assumptions.is_empty() {
            lines.push(format!(
                "`handraise resume {}` waits for the answer, and redoes the work if it differs.",
                self.run
            ));
        }
        lines
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.end_line();
    }
}

/// One line of JSON, on a terminal too.
pub(super) fn print_line(value: &impl Serialize) {
    if let Ok(json) = serde_json::to_string(value) {
        print(&format!("{}\n", printable_json(&json)));
    }
}

/// A reader that has left is no reason to stop the work.
fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    let _ = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
}

fn subject(call: &ToolCall) -> String {
    let keys = ["command", "pattern", "path", "name", "question", "prompt"];
    match keys
        .iter()
        .find_map(|key| call.arguments.get(key)?.as_str())
    {
        Some(text) => summary(text),
        None => summary(&call.raw_arguments()),
    }
}

fn gist(result: &ToolResult) -> String {
    let count = result.text.lines().count();
    let last = summary(result.text.lines().last().unwrap_or_default());
    match (result.name.as_str(), result.is_error) {
        ("bash", _) if count > 1 && last.starts_with('[') => format!("lines: {} {last}", count - 1),
        (_, true) => format!("failed: {}", summary(&result.text)),
        ("read" | "grep", _) if count > 1 => format!("lines: {count}"),
        _ => summary(&result.text),
    }
}

fn checked(verdict: &Verdict) -> String {
    let mut text = match verdict.ask {
        true => "Check: the task leaves a choice open, so a question comes first".to_owned(),
        false => "Check: the task needs no question".to_owned(),
    };
    if let Some(open) = &verdict.open {
        text += &format!(". Left open: {open}");
    }
    if let Some(why) = &verdict.judge_failure {
        text += &format!(" (on evidence alone; the model gave no judgement: {why})");
    }
    text
}

fn questions(request: &Request) -> Vec<String> {
    let mut lines = Vec::from_iter(request.action.iter().map(Action::to_plain_text));
    lines.extend(request.files().map(|file| format!("with {file}")));
    for question in &request.questions {
        lines.push(format!("? {}", question.question));
        for option in &question.options {
            lines.push(format!("  - {}", option.label));
        }
        if let Some(assumed) = &question.assume {
            lines.push(format!("  assuming: {assumed}"));
        }
    }
    lines
}

fn settled(result: &AskResult) -> String {
    let files = result.attachments.iter().map(ToString::to_string);
    let values = result.answers.iter().map(QuestionResult::shown);
    let values: Vec<String> = values.chain(files).collect();
    let said = format!("Request {} was {}", result.id, result.outcome());
    match values.is_empty() {
        true => said,
        false => format!("{said}: {}", values.join("; ")),
    }
}

fn summary(text: &str) -> String {
    describe::summary(text, SUMMARY_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_names_what_is_open() {
        let mut verdict = Verdict::default();
        (verdict.ask, verdict.open) = (true, Some("which store".to_owned()));
        assert!(checked(&verdict).ends_with("comes first. Left open: which store"));
    }
}
