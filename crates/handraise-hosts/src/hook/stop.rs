//! A moment at which a host waits for a person, as the call that is filed for it.

use std::path::PathBuf;

use handraise::{Action, Choice, Request};
use handraise_inbox::Record;
use serde_json::{Map, Value, json};

use super::event::Subject;

/// How a request stands to the host's own dialog.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    /// Both show at once, and the first answer wins.
    Beside,
    /// Waiting hides the dialog or holds a headless run, so it is done only while the person is away.
    Instead,
}

pub(crate) struct Stop {
    pub(super) subject: Subject,
    pub(super) call: Value,
    /// The label of each "always", and what the host must be told if that is chosen.
    always: Vec<(String, Value)>,
    pub(super) needs_permission: bool,
    /// Whether the host itself takes the value of a secret question, and not its model.
    pub(crate) takes_secrets: bool,
    /// A subagent's stop can outlast the turn that started the subagent.
    pub(crate) outlasts_turn: bool,
    /// Whether it is also the end of a turn, which is filed as that if approvals are not.
    pub(crate) ends_turn: bool,
    /// Where a host that sends no event for it shows that its dialog was answered.
    pub(crate) sign: Option<DialogSign>,
}

/// A file in which a host keeps its state.
#[derive(Clone)]
pub(crate) struct DialogSign {
    pub(crate) file: PathBuf,
    pub(crate) shows_dialog: fn(&Value) -> bool,
}

impl Stop {
    /// A call of the host's own question tool.
    pub(crate) fn question(subject: Subject, call: Map<String, Value>) -> Self {
        Self {
            subject,
            call: call.into(),
            always: Vec::new(),
            needs_permission: false,
            takes_secrets: false,
            outlasts_turn: false,
            ends_turn: false,
            sign: None,
        }
    }

    pub(crate) fn action(subject: Subject, tool: &str, input: Map<String, Value>) -> Self {
        let mut action = Action::new(tool);
        action.input = input;
        Self::approval(subject, &Request::approval(action))
    }

    /// A shell command, whose `description` is the model's reason and no part of what is run.
    /// In any other tool, a field of that name may be an argument, and must be shown as one.
    pub(crate) fn command(subject: Subject, tool: &str, mut input: Map<String, Value>) -> Self {
        let description = input.shift_remove("description").unwrap_or_default();
        Self::action(subject, tool, input).because(description.as_str())
    }

    pub(crate) fn plan(subject: Subject, plan: &str) -> Self {
        let mut request = Request::approval(Action::new("plan")).with_context(plan);
        request.action = None;
        Self::approval(subject, &request).asking("Approve this plan?")
    }

    pub(super) fn turn(subject: Subject, last_message: &str) -> Self {
        Self {
            call: json!(Request::turn(last_message.trim())),
            ..Self::question(subject, Map::new())
        }
    }

    fn approval(subject: Subject, request: &Request) -> Self {
        Self {
            call: json!(request),
            needs_permission: true,
            ..Self::question(subject, Map::new())
        }
    }

    /// Marks a call that only tells of a dialog as one about permission.
    pub(crate) fn about_permission(mut self, is_so: bool) -> Self {
        self.needs_permission = is_so;
        self
    }

    pub(crate) fn asking(mut self, question: &str) -> Self {
        self.call["questions"][0]["question"] = question.into();
        self
    }

    pub(crate) fn because(mut self, reason: Option<&str>) -> Self {
        if let Some(reason) = reason {
            self.call["context"] = reason.into();
        }
        self
    }

    /// Offers to grant more than this one action. `scope` must spell out all that `grant` allows.
    pub(crate) fn or_always(mut self, label: &str, scope: &str, grant: Value) -> Self {
        let option = Choice::new(label).with_description(scope).granting();
        if let Some(options) = self.call["questions"][0]["options"].as_array_mut() {
            options.push(json!(option));
            self.always.push((label.to_owned(), grant));
        }
        self
    }

    /// What goes with the "always" that the person chose, if they chose one. Under a rule it allows
    /// only this action, since a host that stops asking would leave the rule out from then on.
    pub(super) fn always_chosen_in(&self, record: &Record) -> Option<&Value> {
        let chosen = record.result.answers.first()?.selected.first()?;
        let (_, grant) = self.always.iter().find(|(label, _)| label == chosen)?;
        record.rule.is_none().then_some(grant)
    }
}
