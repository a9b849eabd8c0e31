//! The log as Markdown, in which nothing that a model or a person wrote acts as markup.

use handraise::text::{fenced, printable, printable_line};
use handraise::{
    AskResult, Assumption, Attachment, Kind, MASK, Question, QuestionResult, Status, Vote,
};
use handraise_inbox::{Record, Ruling, Trace};
use jiff::Timestamp;

use crate::describe::{self, summary};

const HEADING_CHARS: usize = 100;
const TIME: &str = "%F %R UTC";

pub(super) fn title(project: Option<&str>) -> String {
    match project {
        Some(project) => format!("# Decisions in {}", inline(project)),
        None => "# Decisions".to_owned(),
    }
}

pub(super) fn entry(record: &Record, project: Option<&str>) -> String {
    let Record {
        request,
        asker,
        result,
        ..
    } = record;
    let mut asked = match request.kind {
        Kind::Approval => format!("approval asked by {}", inline(&asker.agent)),
        Kind::Turn => format!("turn ended by {}", inline(&asker.agent)),
        _ => format!("asked by {}", inline(&asker.agent)),
    };
    asked += &within(project);
    if let Some(branch) = &asker.branch {
        asked += &format!(" on {}", inline(branch));
    }
    let when = record.settled_at.unwrap_or(record.asked_at).strftime(TIME);
    let outcome = inline(&result.outcome());
    let mut text = format!(
        "## {}\n\n{when} · `{}` · {asked} · {outcome}\n\n",
        heading(record),
        record.id()
    );
    text += &rule(
        record.rule.as_ref(),
        request.requested_by.as_deref(),
        &result.votes,
    );
    if let Some(context) = request.context_beside_action() {
        let name = match request.kind {
            Kind::Turn => "Last message",
            _ => "Context",
        };
        text += &item(0, name, context);
    }
    if let Some(action) = &request.action {
        text += &item(0, "Action", &action.to_plain_text());
    }
    text += &files(0, "File", &request.attachments);
    for (index, question) in request.questions.iter().enumerate() {
        text += &asked_and_answered(question, result.answers.get(index));
    }
    if let Some(action) = result.edited_action() {
        text += &item(0, "**Approved in its place**", &action.to_plain_text());
    }
    text += &files(0, "**Attached**", &result.attachments);
    text += &note(result, 0);
    if let Some(result) = &record.superseded_by {
        text += &item(0, "The agent got another answer", &result.outcome());
        for answer in result.answers.iter().filter(|answer| !answer.skipped) {
            text += &item(1, &inline(&answer.question), &answer.shown());
        }
        text += &note(result, 1);
    }
    text.trim_end().to_owned()
}

/// What is left of a removed approval, which ended at `end`.
pub(super) fn trace(trace: &Trace, end: Timestamp, project: Option<&str>) -> String {
    let asked = format!(
        "approval asked by {}{}",
        inline(&trace.agent),
        within(project)
    );
    let outcome = match (trace.status, trace.approved) {
        (Status::Pending, _) => "never settled",
        (Status::Answered, Some(true)) => "approved",
        (Status::Answered, _) => "denied",
        (status, _) => status.as_str(),
    };
    let (when, id) = (end.strftime(TIME), inline(&trace.id));
    let mut text = format!("## A removed approval\n\n{when} · `{id}` · {asked} · {outcome}\n\n");
    text += &rule(
        Some(&trace.rule),
        trace.requested_by.as_deref(),
        &trace.votes,
    );
    text += &item(0, "Removed", &trace.removed_at.strftime(TIME).to_string());
    text += &item(0, "SHA-256 of the request", &trace.digest);
    text.trim_end().to_owned()
}

fn rule(rule: Option<&Ruling>, requested_by: Option<&str>, votes: &[Vote]) -> String {
    let mut text = String::from_iter(requested_by.map(|name| item(0, "Requested by", name)));
    if let Some(rule) = rule {
        let mut people = rule.people.clone();
        if let Some(further) = &rule.escalation {
            let from = further.at.strftime(TIME).to_string();
            people.extend((further.people.iter()).map(|name| format!("{name} from {from}")));
        }
        let people = people.join(", ");
        text += &item(
            0,
            "Rule",
            &format!("{} ({} of {people})", rule.name, rule.quorum),
        );
    }
    text.extend(
        votes
            .iter()
            .map(|vote| item(0, "**Vote**", &describe::vote(vote))),
    );
    text
}

fn within(project: Option<&str>) -> String {
    let project = project.filter(|name| !name.is_empty());
    project.map_or_else(String::new, |name| format!(" in {}", inline(name)))
}

fn heading(record: &Record) -> String {
    let questions = &record.request.questions;
    let headers: Option<Vec<_>> = questions
        .iter()
        .map(|question| question.header.as_deref())
        .collect();
    let headers = headers.filter(|_| record.request.gist().is_none());
    let heading = headers.map_or_else(|| record.subject(), |headers| headers.join(", "));
    inline(&summary(&heading, HEADING_CHARS))
}

fn asked_and_answered(question: &Question, answer: Option<&QuestionResult>) -> String {
    let mut text = item(0, "Question", &question.question);
    for (index, option) in question.options.iter().enumerate() {
        let is_chosen = answer.is_some_and(|answer| answer.selected.contains(&option.label));
        let name = if is_chosen { "**Chosen**" } else { "Option" };
        let mut words = option.label.clone();
        if let Some(description) = &option.description {
            words += &format!(" - {description}");
        }
        if question.recommended == Some(index) {
            words += " (recommended)";
        }
        text += &item(1, name, &words);
        text += &files(2, "File", &option.attachments);
        if is_chosen && let Some(preview) = &option.preview {
            text += &item(2, "Preview", preview);
        }
    }
    if let Some(answer) = answer {
        if answer.secret {
            text += &item(1, "**Secret**", MASK);
        } else if let Some(words) = &answer.text {
            text += &item(1, "**Own words**", words);
        }
        if answer.skipped {
            text += "  - **Skipped**\n";
        }
        text.extend(answer.note.iter().map(|note| item(1, "**Note**", note)));
    }
    let name = match answer.and_then(|answer| answer.assumption) {
        Some(Assumption::Held) => "Assumed, and held",
        Some(Assumption::Overturned) => "Assumed, and overturned",
        _ => "Assumed, and never confirmed",
    };
    text.extend(question.assume.iter().map(|assumed| item(1, name, assumed)));
    text
}

fn files(depth: usize, name: &str, files: &[Attachment]) -> String {
    let line = |file: &Attachment| item(depth, name, &file.to_string());
    files.iter().map(line).collect()
}

fn note(result: &AskResult, depth: usize) -> String {
    match &result.note {
        Some(reason) if result.status == Status::Declined => item(depth, "**Reason**", reason),
        Some(note) => item(depth, "**Note**", note),
        None => String::new(),
    }
}

/// A list item. Text of several lines goes in a fence that it cannot close.
fn item(depth: usize, name: &str, text: &str) -> String {
    let (indent, text) = ("  ".repeat(depth), printable(text));
    if !text.trim().contains('\n') {
        return format!("{indent}- {name}: {}\n", inline(&text));
    }
    let indented = |line: &str| match line {
        "" => "\n".to_owned(),
        line => format!("{indent}  {line}\n"),
    };
    let body: String = fenced(text.trim_end()).lines().map(indented).collect();
    format!("{indent}- {name}:\n{body}")
}

/// Escapes text that does not start its line, where only these characters are markup.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable_line(text).chars() {
        if r"\`*_[]<>&~|#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
