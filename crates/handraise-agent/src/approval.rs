//! The hook that holds back commands, and edits that steer git, until a person allows them.

use handraise::text::printable;
use handraise::{AskResult, Choice, Kind, Question, Request, Status};
use serde_json::Value;

use crate::text::fenced;
use crate::tools::{Action, FileAction};
use crate::{Approval, Context, Decision, Error, Hook, HookFuture, ToolCall, git, shell};

const ONCE: &str = "Allow once";
const FOR_RUN: &str = "Allow for this run";
const DENY: &str = "Deny";

pub(crate) struct Approvals;

impl Hook for Approvals {
    fn tool_call<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a mut Context,
    ) -> HookFuture<'a, Value> {
        Box::pin(async move {
            match Action::read(call) {
                _ if context.settings().approval == Approval::Background => Ok(Decision::Pass),
                Ok(Action::Bash(bash)) => command(bash.command, context).await,
                Ok(Action::File(file)) => git_edit(&file, context).await,
                _ => Ok(Decision::Pass),
            }
        })
    }
}

async fn command(line: String, context: &mut Context<'_>) -> Result<Decision<Value>, Error> {
    let settings = context.settings();
    if shell::is_within(&line, &settings.allow) || context.state().allowed.contains(&line) {
        return Ok(Decision::Pass);
    }
    if settings.approval == Approval::Delegated {
        return Ok(Decision::Block(format!(
            "Not run: only read-only commands and those that start with one of {:?} are allowed, with no chaining, substitution or redirection.",
            settings.allow
        )));
    }
    let grants = [
        Choice::new(ONCE).with_description("Run it now"),
        Choice::new(FOR_RUN)
            .with_description("Run exactly this command whenever it comes up in this run"),
    ];
    // Lists and notices show only the question, so a short command stands there too.
    let question = match line.len() <= 200 && !line.contains(['\n', '`']) {
        true => format!("Run `{}`?", printable(&line)),
        false => "Run this command?".to_owned(),
    };
    let shown = format!("The agent wants to run:\n\n{}", fenced(&printable(&line)));
    let result = context.ask(&request(question, grants, shown)).await?;
    if result.person_chose("q1", FOR_RUN) {
        context.state_mut().allowed.push(line);
    }
    Ok(decide(&result, context))
}

async fn git_edit(file: &FileAction, context: &mut Context<'_>) -> Result<Decision<Value>, Error> {
    let Some(path) = file.changed_path() else {
        return Ok(Decision::Pass);
    };
    if !git::obeys(path, context.folder(), context.shell()).await {
        return Ok(Decision::Pass);
    }
    if context.settings().approval == Approval::Delegated {
        return Ok(Decision::Block(
            "Not done: git's own files, and those that its settings name, cannot be changed."
                .to_owned(),
        ));
    }
    let block = |text: &str| fenced(&printable(text));
    let change = match file {
        FileAction::Edit(edit) => {
            let which = if edit.replace_all {
                "every match of"
            } else {
                "this text"
            };
            format!(
                "replace {which}:\n\n{}\n\nwith:\n\n{}",
                block(&edit.old),
                block(&edit.new)
            )
        }
        FileAction::Write(write) => format!("write:\n\n{}", block(&write.content)),
        FileAction::Read(_) | FileAction::Grep(_) => return Ok(Decision::Pass),
    };
    let shown = format!(
        "Git's settings, its hooks and the programs that they name can run commands. In\n\n{}\n\nthe agent wants to {change}",
        block(path)
    );
    let grants = [Choice::new(ONCE).with_description("Make this change")];
    let question = "Change a file that git obeys?".to_owned();
    let result = context.ask(&request(question, grants, shown)).await?;
    Ok(decide(&result, context))
}

/// An approval that offers these ways to grant it, and one to deny it.
fn request(question: String, grants: impl IntoIterator<Item = Choice>, shown: String) -> Request {
    let deny = Choice::new(DENY).with_description("Add a note to tell the agent why");
    let question = Question::new(question)
        .with_header("Approval")
        .with_options(grants.into_iter().chain([deny]));
    Request::new([question])
        .with_kind(Kind::Approval)
        .with_context(shown)
}

fn decide(result: &AskResult, context: &mut Context<'_>) -> Decision<Value> {
    let answers = result.answers.iter();
    let words = answers
        .flat_map(|answer| [&answer.text, &answer.note])
        .chain([&result.note]);
    let words: Vec<&str> = words.filter_map(Option::as_deref).collect();
    if !words.is_empty() {
        context.quote_person(format!("The user wrote: {}", words.join("; ")));
    }
    if result.person_chose("q1", ONCE) || result.person_chose("q1", FOR_RUN) {
        return Decision::Pass;
    }
    let why = match result.status {
        Status::Answered | Status::Declined => "the user denied it".to_owned(),
        status => format!("nobody allowed it (the request is {status})"),
    };
    Decision::Block(format!(
        "Not run: {why}. Do not try to get the same effect by another way."
    ))
}
