//! A request as the inbox holds it, and the parties to it.

use handraise::{AskResult, Call, Dialect, Kind, Outcome, Request, Status, Via};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, OnDeadline, Result, Ruling};

/// A request's result, with all else that is known of it. `handraise show --json` prints one, and
/// reading it does not collect it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// The result as it stands. In JSON its fields are the record's own.
    #[serde(flatten)]
    pub result: AskResult,
    /// The call as handraise read it.
    pub request: Request,
    /// The call as it was sent.
    pub call: Value,
    /// Who asked.
    pub asker: Asker,
    /// When it was asked.
    pub asked_at: Timestamp,
    /// When it was settled, or null while it is pending.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub settled_at: Option<Timestamp>,
    /// When its deadline passes, or null if it has none.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub expires_at: Option<Timestamp>,
    /// What will really happen at its deadline. It is there only while the request is pending with
    /// one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_deadline: Option<OnDeadline>,
    /// The rule that says who may answer it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Ruling>,
    /// Whether its asker is there at this moment.
    pub waiting: bool,
    /// Whether the settled result has reached an asker.
    pub collected: bool,
    /// What its asker is doing.
    pub presence: Presence,
    /// Whether this answer is reused for the same call in its project.
    pub remember: bool,
    /// What the agent really got, when its host's own dialog beat the answer in the inbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<AskResult>,
}

/// Who asks, and from where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Asker {
    /// The agent's name.
    pub agent: String,
    /// What it works on. The command takes the git remote, or else the git root, or else the
    /// folder. Keys and remembered answers hold within a project.
    pub project: String,
    /// The host's id for the conversation.
    pub conversation: Option<String>,
    /// The machine's name.
    pub machine: Option<String>,
    /// The working folder.
    pub folder: Option<String>,
    /// The git branch.
    pub branch: Option<String>,
}

/// What an asker is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Presence {
    /// It waits for the answer.
    Waiting,
    /// It stopped waiting under a minute ago, as it does between two `wait` calls.
    Recent,
    /// It ended its turn, and must be told to collect the answer.
    Stopped,
    /// It asked without waiting, and does not wait now.
    Ahead,
    /// It is no longer there.
    Gone,
}

/// Who answers, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Person {
    /// The result's `by.name`. A server puts the token's name in its place.
    pub name: String,
    /// The result's `by.via`.
    pub via: Via,
    pub(crate) is_vouched: bool,
}

impl Record {
    /// The request's id.
    pub fn id(&self) -> &str {
        &self.result.id
    }

    /// How the request stands.
    pub fn status(&self) -> Status {
        self.result.status
    }

    /// Whether it is still pending, though its deadline has passed.
    pub(crate) fn is_overdue(&self, now: Timestamp) -> bool {
        self.settled_at.is_none() && self.expires_at.is_some_and(|at| at <= now)
    }

    /// The request's [`subject`](Request::subject), but of the action as it was approved.
    pub fn subject(&self) -> String {
        match self.result.edited_action() {
            Some(action) => (self.request.clone().with_action(action)).subject(),
            None => self.request.subject(),
        }
    }

    /// When its [quiet period](Request::quiet_period) ends, if it has one.
    pub fn quiet_until(&self) -> Option<Timestamp> {
        let period = Some(self.request.quiet_period()).filter(|period| !period.is_zero())?;
        self.asked_at.checked_add(period).ok()
    }

    /// The call that made it.
    pub fn to_call(&self) -> Call {
        Call::from_parts(
            self.request.clone(),
            self.result.repairs.clone(),
            self.call.clone(),
        )
    }

    /// Its result while it is pending, worded for an asker that waits or for one that goes ahead.
    pub fn pending_result(&self, waits: bool) -> AskResult {
        let mut call = self.to_call();
        call.request.wait = waits;
        self.result_for(&call, Outcome::Pending)
    }

    /// The result that this outcome would give it. Its votes stay, however it ends.
    pub(crate) fn result_of(&self, outcome: Outcome) -> AskResult {
        self.result_for(&self.to_call(), outcome)
    }

    fn result_for(&self, call: &Call, outcome: Outcome) -> AskResult {
        let mut result = AskResult::new(self.id(), call, outcome);
        result.set_votes(&call.request, self.result.votes.clone());
        result
    }

    /// Its rule, if it is an approval. Only those have votes, and leave a trace.
    pub(crate) fn approval_rule(&self) -> Option<&Ruling> {
        (self.rule.as_ref()).filter(|_| self.request.kind == Kind::Approval)
    }

    /// The result, with its `dialect` field filled in if another harness's is named.
    pub fn result_in(&self, dialect: Option<Dialect>) -> AskResult {
        let mut result = self.result.clone();
        result.dialect = dialect
            .filter(|&dialect| dialect != Dialect::Native)
            .map(|dialect| dialect.render(&self.to_call(), &self.result));
        result
    }

    /// Works out what a stored record says of an approval, of which release 0.1.0 stored nothing.
    pub(crate) fn reconsider(&mut self) {
        self.request.mark_grants();
        for result in [&mut self.result]
            .into_iter()
            .chain(&mut self.superseded_by)
        {
            result.reconsider(&self.request);
        }
    }
}

impl Asker {
    /// An agent of which nothing else is known.
    pub fn new(agent: impl Into<String>) -> Self {
        Self {
            agent: agent.into(),
            project: String::new(),
            conversation: None,
            machine: None,
            folder: None,
            branch: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_name("the agent's name", &self.agent)?;
        if let Some(conversation) = &self.conversation {
            check_name("the conversation", conversation)?;
        }
        for (what, text) in [
            ("the project", Some(&self.project)),
            ("the machine", self.machine.as_ref()),
            ("the folder", self.folder.as_ref()),
            ("the branch", self.branch.as_ref()),
        ] {
            check_length(what, text.map_or("", |text| text), 4096)?;
        }
        Ok(())
    }
}

impl Person {
    /// A person at a surface.
    pub fn new(name: impl Into<String>, via: Via) -> Self {
        Self {
            name: name.into(),
            via,
            is_vouched: false,
        }
    }

    /// Says that the caller has proof of this name, such as a chat account, so that it counts under a
    /// rule. Only a handle of the inbox's owner is believed.
    #[must_use]
    pub fn vouched(mut self) -> Self {
        self.is_vouched = true;
        self
    }

    /// The name, if it is [vouched](Self::vouched) for.
    pub fn voter(&self) -> Option<&str> {
        self.is_vouched.then_some(&self.name)
    }
}

/// Names are indexed, and PostgreSQL limits the size of an index's entries.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::Invalid(format!("{what} is blank")));
    }
    check_length(what, name, 512)
}

pub(crate) fn check_length(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(Error::Invalid(format!(
            "{what} is longer than the limit of {limit} bytes"
        )));
    }
    Ok(())
}
