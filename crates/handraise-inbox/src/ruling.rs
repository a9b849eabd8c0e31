//! A rule as it is stamped on one request: who may vote on it, and how the vote stands.

use handraise::text::printable_line;
use handraise::{Kind, Vote};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::rules::is_party;
use crate::{Error, Record, Result, Summary, duration};

/// The rule that a request is under. It is fixed when the request is asked, and names neither the
/// asker nor whoever requested it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Ruling {
    /// The rule's name.
    pub name: String,
    /// Those who may answer from the start.
    pub people: Vec<String>,
    /// How many must allow it. It is 1 for all but approvals.
    pub quorum: usize,
    /// Who else may answer, and from when.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Escalation>,
}

/// The further people of a request. Only the time brings them in, so it needs no running process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Escalation {
    /// From when they may answer.
    pub at: Timestamp,
    /// Each has one vote, as the rule's own people do.
    pub people: Vec<String>,
}

impl Ruling {
    /// All who may ever vote.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.voters().map(|(name, _)| name)
    }

    /// All who may ever vote, each with the time from which they may.
    pub fn voters(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        let own = self.people.iter().map(|name| (&**name, Timestamp::MIN));
        let further =
            (self.escalation.iter()).flat_map(|it| it.people.iter().map(|name| (&**name, it.at)));
        own.chain(further)
    }

    /// Those who may vote now, and have not.
    pub fn awaited(&self, votes: &[Vote], now: Timestamp) -> Vec<&str> {
        let has_voted = |name: &str| votes.iter().any(|vote| vote.name == name);
        let awaited = (self.voters()).filter(|(name, from)| *from <= now && !has_voted(name));
        awaited.map(|(name, _)| name).collect()
    }

    /// Names who is still needed, as in `2 of ada, bob and cy`. None while that is nobody yet.
    fn needed(&self, votes: &[Vote], now: Timestamp) -> Option<String> {
        let awaited = self.awaited(votes, now);
        match self.quorum.saturating_sub(votes.len()) {
            _ if awaited.is_empty() => None,
            missing if missing >= awaited.len() => Some(listed(&awaited, "and")),
            ..=1 => Some(listed(&awaited, "or")),
            missing => Some(format!("{missing} of {}", listed(&awaited, "and"))),
        }
    }
}

impl Record {
    /// Who has voted and who is still needed, on one line that is safe for a terminal. It changes
    /// only with a vote, the escalation or the end. None for a request under no rule.
    pub fn tally(&self, now: Timestamp) -> Option<String> {
        let (rule, votes) = (self.rule.as_ref()?, &self.result.votes);
        let mut tally = match rule.quorum {
            1 => format!("Under the rule \"{}\".", rule.name),
            quorum => format!("The rule \"{}\" needs {quorum} votes.", rule.name),
        };
        if !votes.is_empty() {
            let votes = Vec::from_iter(votes.iter().map(Vote::to_string));
            tally += &format!(" Votes: {}.", votes.join(", "));
        }
        if !self.status().is_settled() {
            tally.extend((rule.needed(votes, now)).map(|who| format!(" Waiting for {who}.")));
            if let Some(further) = &rule.escalation {
                let wait = duration::format_closely(duration::between(self.asked_at, further.at));
                let (who, verb) = (listed(&further.people, "and"), self.verb());
                tally += &match now < further.at {
                    true => format!(" Once it has waited {wait}, {who} may {verb} too."),
                    false => format!(" It was escalated to {who} after {wait}."),
                };
            }
        }
        Some(printable_line(&tally))
    }

    /// Whether its rule lets this person answer now. `voter` is none where nothing proves who they
    /// are. Anyone passes on a request that is under no rule.
    ///
    /// # Errors
    ///
    /// [`Error::Forbidden`], with the cause.
    pub fn check_voter(&self, voter: Option<&str>, now: Timestamp) -> Result<()> {
        let Some(rule) = &self.rule else {
            return Ok(());
        };
        let (votes, verb) = (&self.result.votes, self.verb());
        let cause = match voter {
            Some(name) if rule.awaited(votes, now).contains(&name) => return Ok(()),
            None => format!(
                "nothing proves who you are here: {verb} with your own token, on the page or with HANDRAISE_INBOX and HANDRAISE_TOKEN, or from a chat account that `[people]` lists"
            ),
            Some(name) if votes.iter().any(|vote| vote.name == name) => {
                format!("{name} has voted already, and a person votes once")
            }
            Some(name) if is_party(name, &self.asker, &self.request) => {
                format!("{name} asked for this, and so cannot {verb} on it")
            }
            Some(name) => match rule.voters().find(|(voter, _)| *voter == name) {
                Some((_, from)) => {
                    let left = duration::format_closely(duration::between(now, from));
                    format!("{name} may {verb} only once it is escalated, in {left}")
                }
                None => format!("{name} is not one of its people"),
            },
        };
        let needed = rule.needed(votes, now);
        let needed = needed.map_or_else(String::new, |who| format!(". It waits for {who}"));
        Err(Error::Forbidden(printable_line(&format!(
            "request {} is under the rule \"{}\", and {cause}{needed}",
            self.id(),
            rule.name
        ))))
    }

    fn verb(&self) -> &'static str {
        match self.request.kind {
            Kind::Approval => "vote",
            _ => "decide",
        }
    }
}

impl Summary {
    /// How a pending request stands under its rule, in a few words that are safe for a terminal:
    /// `for ada or bob`, or `1 of 2 votes, for bob or cy`.
    pub fn tally(&self, now: Timestamp) -> Option<String> {
        let rule = self.rule.as_ref().filter(|_| !self.status.is_settled())?;
        let who = (rule.needed(&self.votes, now)).unwrap_or_else(|| "its escalation".to_owned());
        Some(printable_line(&match self.votes.len() {
            0 => format!("for {who}"),
            count => format!("{count} of {} votes, for {who}", rule.quorum),
        }))
    }
}

/// As in `ada, bob or cy`.
fn listed(names: &[impl AsRef<str>], conjunction: &str) -> String {
    match &Vec::from_iter(names.iter().map(AsRef::as_ref))[..] {
        [most @ .., last] if !most.is_empty() => {
            format!("{} {conjunction} {last}", most.join(", "))
        }
        one => one.concat(),
    }
}
