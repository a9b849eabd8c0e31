//! Does what a run's state says is due, and stores the state after each step.

mod asking;
mod calls;
mod files;
mod passage;
mod step;

use handraise::ToolDefinition;

use crate::check::gate;
use crate::folder::Folder;
use crate::shell::Shell;
use crate::state::{Next, State};
use crate::{Agent, Check, Error, Event, Outcome, Run, Settings, Usage, tools};

/// How often in a row a model may be told that its reply was of no use.
const MAX_REMINDERS: u32 = 2;

/// A run in progress, as a [`Hook`](crate::Hook) sees it.
pub struct Context<'a> {
    pub(crate) agent: &'a Agent,
    run: &'a mut Run,
    shell: Shell,
    check: Option<Check>,
    instructions: Option<String>,
    /// Names the step and the call in hand, alike in every process that comes to it.
    place: String,
    steps_taken: u32,
    has_warned_of_context: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn new(agent: &'a Agent, run: &'a mut Run, shell: Shell) -> Self {
        Self {
            instructions: agent.folder.instructions(),
            agent,
            run,
            shell,
            check: None,
            place: String::new(),
            steps_taken: 0,
            has_warned_of_context: false,
        }
    }

    /// The run's task.
    pub fn task(&self) -> &str {
        &self.state().task
    }

    /// The name of the subagent that is at work, if one is.
    pub fn subagent(&self) -> Option<&str> {
        self.state().thread().name.as_deref()
    }

    pub(crate) async fn drive(mut self) -> Result<Outcome, Error> {
        self.restore_files();
        if self.state().is_finished {
            self.take_updates(true).await?;
        }
        loop {
            match self.state().next() {
                Next::Survey => gate::begin(&mut self).await?,
                Next::Think => self.think().await?,
                Next::Call(position) => self.advance(position).await?,
                Next::AskForModel => gate::ask_for_model(&mut self).await?,
                Next::Conclude(text) => {
                    if let Some(outcome) = self.conclude(text).await? {
                        return Ok(outcome);
                    }
                }
            }
            self.save()?;
        }
    }

    async fn think(&mut self) -> Result<(), Error> {
        if gate::bound_search(self).await? {
            return Ok(());
        }
        if self.steps_taken >= self.settings().max_steps {
            return Err(Error::StepBudget(self.settings().max_steps));
        }
        self.steps_taken += 1;
        self.take_updates(false).await?;
        self.state_mut().show_pictures();
        // A small model can repeat itself inside a call without end, while its server sends nothing.
        let is_short = self.agent.model.is_local() && self.state().owes_question(self.settings());
        match self.next_reply(is_short).await {
            Ok(reply) => {
                self.count(reply.usage);
                self.state_mut().take_reply(reply);
                Ok(())
            }
            // A small model's attempt at a question often comes back as nothing.
            Err(Error::EmptyReply) if gate::take_over(self).await? => Ok(()),
            // Claude can end its turn after a tool's result without a word, and would do so again.
            Err(Error::EmptyReply) if self.state().thread().messages.len() > 1 => self.remind(
                "Your reply was empty. Go on with the task. If it is done, say in a few words what you did.".to_owned(),
                "the model's reply was empty, and it is told to go on".to_owned(),
                Error::EmptyReply,
            ),
            Err(Error::CutOff(_)) if is_short => gate::take_over(self).await.map(drop),
            Err(error) => Err(error),
        }
    }

    async fn conclude(&mut self, text: String) -> Result<Option<Outcome>, Error> {
        if self.subagent().is_none() && gate::take_over(self).await? {
            return Ok(None);
        }
        if let Some(tool) = tools::written_call(&text, &self.tools()) {
            // The written call may be a quotation, so it is not run.
            self.remind(
                format!("You wrote a call of {tool} as text, so nothing was run. Make it a real tool call now. If the task is done, say so in plain words."),
                format!("the model wrote its `{tool}` call as plain text, and is told to make a real one"),
                Error::WrittenCall(tool.to_owned()),
            )?;
            return Ok(None);
        }
        if self.edit_for_model(&text).await? {
            return Ok(None);
        }
        if let Some(name) = self.subagent().map(str::to_owned) {
            self.state_mut().finish_subagent(&text);
            self.agent.emit(Event::SubagentFinished { name });
            return Ok(None);
        }
        if self.take_updates(false).await? {
            return Ok(None);
        }
        gate::warn_of_unstated_assumptions(self, &text);
        self.state_mut().is_finished = true;
        self.save()?;
        self.delete_secrets();
        let outcome = Outcome {
            text,
            open_assumptions: self.state().questions.open(),
            usage: self.state().usage,
        };
        self.agent.emit(Event::Finished(outcome.clone()));
        Ok(Some(outcome))
    }

    /// Tells the model what was wrong with its reply, or fails if it was told too often.
    fn remind(&mut self, reminder: String, warning: String, failure: Error) -> Result<(), Error> {
        self.state_mut().tell(reminder);
        let reminders = &mut self.state_mut().thread_mut().reminders;
        if *reminders == MAX_REMINDERS {
            // A resumed run, perhaps with another model, starts from this reminder.
            *reminders = 0;
            self.save()?;
            return Err(failure);
        }
        *reminders += 1;
        self.agent.warn(warning);
        Ok(())
    }

    fn tools(&self) -> Vec<ToolDefinition> {
        let mut tools = tools::offered(self.state().thread().role, self.settings().may_ask());
        if self.agent.tray.is_some() {
            tools::offer_secrets(&mut tools);
        }
        tools
    }

    /// The check reads the project when it is first needed, which a resumed run may never reach.
    pub(crate) async fn check(&mut self) -> Result<Check, Error> {
        if let Some(check) = &self.check {
            return Ok(check.clone());
        }
        let check = Check::new(self.folder().root(), self.agent.model.clone()).await?;
        Ok(self.check.insert(check.level(self.settings().ask)).clone())
    }

    pub(crate) fn count(&mut self, step: Usage) {
        self.state_mut().usage += step;
        let total = self.state().usage;
        self.agent.emit(Event::Usage { step, total });
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        self.run.save()
    }

    pub(crate) fn state(&self) -> &State {
        &self.run.state
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        &mut self.run.state
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        &self.agent.settings
    }

    pub(crate) fn shell(&self) -> &Shell {
        &self.shell
    }

    pub(crate) fn folder(&self) -> &'a Folder {
        &self.agent.folder
    }
}
