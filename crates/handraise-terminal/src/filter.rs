//! Which requests an inbox screen shows.

use handraise_inbox::{Query, Record};
use jiff::Timestamp;

/// Which requests an inbox shows at first. The person can change it there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Only those of the agent with this name.
    pub agent: Option<String>,
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those from the machine with this name.
    pub machine: Option<String>,
    /// Of the pending ones, only those whose rule waits for the person with this name.
    pub person: Option<String>,
    /// Only those that hold all of these words.
    pub words: String,
}

impl Filter {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// For pending requests, which are all at hand. The history is searched by its store.
    pub(crate) fn admits(&self, record: &Record, now: Timestamp) -> bool {
        let asker = &record.asker;
        let is = |wanted: &Option<String>, actual| wanted.is_none() || wanted.as_ref() == actual;
        is(&self.agent, Some(&asker.agent))
            && is(&self.project, Some(&asker.project))
            && is(&self.machine, asker.machine.as_ref())
            && (record.status().is_settled() || self.awaits_person(record, now))
            && (self.words.is_empty() || record.is_found_by(&self.words))
    }

    fn awaits_person(&self, record: &Record, now: Timestamp) -> bool {
        self.person.as_deref().is_none_or(|person| {
            record.rule.is_some() && record.check_voter(Some(person), now).is_ok()
        })
    }

    pub(crate) fn history(&self) -> Query {
        let mut query = Query::settled();
        query.agent.clone_from(&self.agent);
        query.project.clone_from(&self.project);
        query.machine.clone_from(&self.machine);
        query.search = Some(self.words.clone()).filter(|words| !words.trim().is_empty());
        query
    }

    /// As in `agent codex, "redis"`.
    pub(crate) fn describe(&self) -> String {
        let named = [
            ("agent", &self.agent),
            ("project", &self.project),
            ("machine", &self.machine),
            ("pending for", &self.person),
        ];
        let named = (named.into_iter())
            .filter_map(|(name, value)| Some(format!("{name} {}", value.as_ref()?)));
        let words = (!self.words.is_empty()).then(|| format!("\"{}\"", self.words));
        named.chain(words).collect::<Vec<_>>().join(", ")
    }
}
