//! Which requests a channel is for, and from when.

use handraise_inbox::{Record, Scope};
use jiff::Timestamp;

/// A channel gets every request, unless its table has some of these keys. A request must then fit
/// all of them.
///
/// ```toml
/// [notify.ntfy]
/// url = "https://ntfy.sh/a-topic-for-deploys"
/// project = "github.com/acme/*"
/// kind = "approval"
/// ```
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub(crate) scope: Scope,
    /// Only requests that a rule puts to one of these people. An escalation's people count once it
    /// is due. Default: any.
    pub(crate) people: Vec<String>,
}

impl Filter {
    /// From when a request concerns the channel, if ever. A channel that is only for an
    /// escalation's people hears nothing before that is due.
    pub(crate) fn admits_from(&self, record: &Record) -> Option<Timestamp> {
        if !self.scope.covers(&record.asker, record.request.kind) {
            return None;
        }
        if self.people.is_empty() {
            return Some(Timestamp::MIN);
        }
        let voters = record.rule.as_ref()?.voters();
        let theirs = voters.filter(|(name, _)| self.is_for(name));
        theirs.map(|(_, from)| from).min()
    }

    /// When a request is escalated to somebody whom the channel is for.
    pub(crate) fn escalation(&self, record: &Record) -> Option<Timestamp> {
        let escalation = record.rule.as_ref()?.escalation.as_ref()?;
        let is_theirs = escalation.people.iter().any(|name| self.is_for(name));
        is_theirs.then_some(escalation.at)
    }

    pub(crate) fn is_for(&self, person: &str) -> bool {
        self.people.is_empty() || self.people.iter().any(|name| name == person)
    }
}
