//! The hook that holds back commands, and edits that steer git, until a person allows them.

mod in_words;

use handraise::{AskResult, Choice, Question, Request, Status};
use serde_json::Value;

use crate::tools::{Action, FileAction};
use crate::{Approval, Context, Decision, Error, Hook, HookFuture, ToolCall, git, shell};

const ONCE: &str = "Allow once";
const FOR_RUN: &str = "Allow for this run";
const DENY: &str = "Deny";
const WHY_GIT: &str = "Git's settings, its hooks and the programs that they name can run commands.";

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
    let action = handraise::Action::new("bash").with("command", &*line);
    let request = request("Run this command?", grants, action);
    let result = ask(&request, |it| in_words::command(it, &line), context).await?;
    // Only an approval under a rule has votes, and that rule must decide each time.
    if let Some(approved) = result
        .action()
        .filter(|_| result.person_chose("q1", FOR_RUN) && result.votes.is_empty())
    {
        let line = approved.input["command"].as_str().map(str::to_owned);
        context.state_mut().allowed.extend(line);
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
    let action = match file {
        FileAction::Edit(edit) => handraise::Action::new("edit")
            .with("path", path)
            .with("old", &*edit.old)
            .with("new", &*edit.new)
            .with("replaceAll", edit.replace_all),
        FileAction::Write(write) => handraise::Action::new("write")
            .with("path", path)
            .with("content", &*write.content),
        FileAction::Read(_) | FileAction::Grep(_) => return Ok(Decision::Pass),
    };
    let grants = [Choice::new(ONCE).with_description("Make this change")];
    let request = request("Change a file that git obeys?", grants, action).with_context(WHY_GIT);
    let result = ask(&request, |it| in_words::git_edit(it, file), context).await?;
    Ok(decide(&result, context))
}

/// An approval that offers these ways to grant it, and one to deny it.
fn request(
    question: &str,
    grants: impl IntoIterator<Item = Choice>,
    action: handraise::Action,
) -> Request {
    let grants = grants.into_iter().map(Choice::granting);
    let deny = Choice::new(DENY).with_description("Add a note to tell the agent why");
    let mut question = Question::new(question)
        .with_header("Approval")
        .with_options(grants.chain([deny]));
    "q1".clone_into(&mut question.id);
    Request::new([question]).with_action(action.editable())
}

async fn ask(
    request: &Request,
    put_in_words: impl FnOnce(&mut Request),
    context: &mut Context<'_>,
) -> Result<AskResult, Error> {
    let (mut asked, is_from_first_release) = (request.clone(), !context.state().has_actions);
    if is_from_first_release || !context.handler_shows_actions() {
        put_in_words(&mut asked);
    } else {
        asked = asked.with_action_in_context();
    }
    if is_from_first_release {
        asked.action = None;
        for option in &mut asked.questions[0].options {
            option.grants = None;
        }
    }
    let mut result = context.ask(&asked).await?;
    // The labels are the same either way, so the answer can be read as one to `request`.
    result.reconsider(request);
    Ok(result)
}

fn decide(result: &AskResult, context: &mut Context<'_>) -> Decision<Value> {
    if let Some(reason) = result.reason() {
        context.quote_person(format!("The user wrote: {reason}"));
    }
    if let Some(files) = result.attached() {
        context.quote_person(files);
    }
    match result.action() {
        Some(action) if action.edited => {
            let arguments = Value::Object(action.input.clone());
            context.quote_person(format!(
                "The user changed this call before allowing it. It ran with: {arguments}"
            ));
            return Decision::Change(arguments);
        }
        Some(_) => return Decision::Pass,
        None => {}
    }
    let why = match result.status {
        Status::Answered | Status::Declined => "the user denied it".to_owned(),
        status => format!("nobody allowed it (the request is {status})"),
    };
    Decision::Block(format!(
        "Not run: {why}. Do not try to get the same effect by another way."
    ))
}
