//! The way of one tool call: the hooks, the tool, and the hooks again.

use serde_json::Value;

use super::Context;
use crate::approval::Approvals;
use crate::check::gate::{self, Gate};
use crate::shell::WITHHELD;
use crate::state::{Role, Slot};
use crate::tools::{ASK_USER, Action, FileAction, Task};
use crate::{Decision, Error, Event, Hook, ToolCall, ToolResult};

const INTERRUPTED: &str = "The run was stopped during this call, so it may have taken effect in \
    whole, in part or not at all. It was not run again. Look at the state of things before you go on.";
const OUTDATED: &str = "Not run: you made this call before you had the user's answer. Read the \
    answer, then make the calls that fit it.";

impl<'a> Context<'a> {
    pub(super) async fn advance(&mut self, position: usize) -> Result<(), Error> {
        self.place = format!("{}.{position}", self.state().steps);
        let slot = match self.state().slot(position).clone() {
            Slot::Due(call) => match self.admit(call).await? {
                (call, Ok(Action::Task(task))) if task.job().is_some() => {
                    self.delegate(position, call, &task);
                    return Ok(());
                }
                (call, Ok(action)) => {
                    if action.is_change() {
                        self.state_mut().has_changed = true;
                        self.state_mut()
                            .advance(position, Slot::Started(call.clone()));
                        self.save()?;
                    }
                    let result = self.perform(&call, action).await?;
                    Slot::Ran(call, result)
                }
                (call, Err(reason)) => Slot::Ran(call.clone(), call.error(reason)),
            },
            Slot::Started(call) => Slot::Ran(call.clone(), call.error(INTERRUPTED)),
            Slot::Ran(call, result) => Slot::Done(self.review(&call, result).await?),
            Slot::Done(_) => return Ok(()),
        };
        self.state_mut().advance(position, slot);
        Ok(())
    }

    /// Reads for the harness, under the same hooks as the model. None if that fails.
    pub(crate) async fn read(
        &mut self,
        id: String,
        arguments: Value,
    ) -> Result<Option<String>, Error> {
        self.place.clone_from(&id);
        let (call, action) = self.admit(ToolCall::new(id, "read", arguments)).await?;
        let result = match action {
            Ok(action) => self.perform(&call, action).await?,
            Err(reason) => call.error(reason),
        };
        let result = self.review(&call, result).await?;
        Ok((!result.is_error).then_some(result.text))
    }

    /// Adds a person's words to the result of the call in hand, which then stays in the context.
    pub(crate) fn quote_person(&mut self, words: String) {
        self.state_mut().remarks.push(words);
    }

    /// The call as the hooks leave it, and what to do, or why nothing is done.
    async fn admit(
        &mut self,
        mut call: ToolCall,
    ) -> Result<(ToolCall, Result<Action, String>), Error> {
        self.agent.emit(Event::ToolCall(call.clone()));
        if let Err(reason) = self.check_offered(&call) {
            return Ok((call, Err(reason)));
        }
        let built_in: [&dyn Hook; 3] = [&Limits, &Gate, &Approvals];
        for hook in self.agent.hooks.iter().map(Box::as_ref).chain(built_in) {
            match hook.tool_call(&call, self).await? {
                Decision::Pass => {}
                Decision::Change(arguments) => call.arguments = arguments,
                Decision::Block(reason) => return Ok((call, Err(reason))),
            }
        }
        let action = Action::read(&call);
        Ok((call, action))
    }

    fn check_offered(&self, call: &ToolCall) -> Result<(), String> {
        let tools = self.tools();
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        match call.name.as_str() {
            name if names.contains(&name) => Ok(()),
            ASK_USER => {
                Err("Nobody can be asked in this run. Choose, and state your assumption.".into())
            }
            name => Err(format!(
                "You have no tool named {name:?}. Use one of: {}.",
                names.join(", ")
            )),
        }
    }

    async fn perform(&mut self, call: &ToolCall, action: Action) -> Result<ToolResult, Error> {
        let output = match action {
            Action::Ask(question) => return self.ask_user(call, *question).await,
            Action::Task(_) => {
                // A small model sends its question to `task`, where it makes no job.
                gate::take_over(self).await?;
                Err("Bad arguments for task: `prompt` must say what to do.".to_owned())
            }
            Action::Bash(bash) => {
                let limit = self.settings().command_timeout;
                self.shell
                    .run(
                        self.folder().root(),
                        &bash.command,
                        limit,
                        &self.lent_folders(),
                    )
                    .await
            }
            Action::File(FileAction::Write(write))
                if write.content.contains(WITHHELD) && self.holds_secret(&write.path) =>
            {
                Err(format!(
                    "Not written: {WITHHELD} stands for a secret in {}, which would be lost. Use edit on the other lines.",
                    write.path
                ))
            }
            Action::File(file) => {
                let folder = self.folder().lending(self.received_files());
                let done = tokio::task::spawn_blocking(move || file.run(&folder)).await;
                done.unwrap_or_else(|error| Err(format!("The tool failed: {error}.")))
            }
        };
        Ok(match output {
            Ok(text) => call.result(self.shell.redact(text)),
            Err(text) => call.error(self.shell.redact(text)),
        })
    }

    fn holds_secret(&self, path: &str) -> bool {
        let text = self.folder().source(path);
        text.is_some_and(|text| self.shell.finds_secret(&text))
    }

    fn delegate(&mut self, position: usize, call: ToolCall, task: &Task) {
        let mut job = task.job().unwrap_or_default().to_owned();
        if let Some(answers) = self.state().questions.summary(0) {
            job += &format!("\n\nThe user was already asked the following.\n{answers}");
        }
        self.state_mut().advance(position, Slot::Started(call));
        self.state_mut()
            .start_subagent(task.name(), task.role(), job);
        self.agent
            .emit(Event::SubagentStarted { name: task.name() });
    }

    async fn review(
        &mut self,
        call: &ToolCall,
        mut result: ToolResult,
    ) -> Result<ToolResult, Error> {
        // A hook that asks about the result must not get the answer about the call.
        self.place += ".result";
        let built_in: [&dyn Hook; 1] = [&Gate];
        for hook in self.agent.hooks.iter().map(Box::as_ref).chain(built_in) {
            match hook.tool_result(call, &result, self).await? {
                Decision::Pass => {}
                Decision::Change(text) => result.text = text,
                Decision::Block(reason) => {
                    (result.text, result.is_error) = (reason, true);
                    break;
                }
            }
        }
        for remark in std::mem::take(&mut self.state_mut().remarks) {
            result.text += &format!("\n{remark}");
            result.pinned = true;
        }
        self.agent.emit(Event::ToolResult(result.clone()));
        Ok(result)
    }
}

/// Blocks what no approval could make right, before anybody is asked for one.
struct Limits;

impl Hook for Limits {
    fn tool_call<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a mut Context,
    ) -> crate::HookFuture<'a, Value> {
        let thread = context.state().thread();
        let decision = match Action::read(call) {
            Err(reason) => Decision::Block(reason),
            Ok(action) if thread.role == Role::Explorer && action.is_change() => {
                Decision::Block("Not run: an explorer runs only read-only commands.".to_owned())
            }
            Ok(action)
                if thread.is_outdated
                    && (action.is_change() || matches!(action, Action::Task(_))) =>
            {
                Decision::Block(OUTDATED.to_owned())
            }
            Ok(_) => Decision::Pass,
        };
        Box::pin(std::future::ready(Ok(decision)))
    }
}
