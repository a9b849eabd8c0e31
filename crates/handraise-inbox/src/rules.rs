//! The owner's rules on who may answer: the `[[rule]]` tables of the config.

use std::fmt;
use std::time::Duration;

use handraise::{Kind, Request};
use jiff::Timestamp;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::local::after;
use crate::record::check_name;
use crate::{Asker, Error, Escalation, Glob, Result, Ruling, Scope, duration};

/// Rules in their order. Read them with serde, which refuses one that could never be met or apply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules(Vec<Rule>);

/// A rule says who may answer some requests, and how many of them must allow an approval. It
/// belongs in the config of the server that has the inbox.
///
/// ```toml
/// [[rule]]
/// name = "production"
/// agent = "ci"
/// kind = "approval"
/// people = ["ada", "bob", "cy"]
/// quorum = 2
/// ```
///
/// The first rule that matches a request applies, so put narrower rules first. A rule that could
/// never apply or be met is reported as a mistake. While the config is broken, empty or missing, a
/// running server keeps its last rules. `handraise doctor` checks that a rule's people have a way
/// to vote.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// The name that people see, and that an asker can demand with `--rule`. Required.
    #[serde(deserialize_with = "name")]
    pub name: String,
    /// The rule matches only the asker of exactly this name. On a server, an asker has the name of
    /// its token. Default: any.
    #[serde(default, deserialize_with = "name")]
    agent: Option<String>,
    /// The rule matches only projects whose whole name fits this pattern, such as
    /// `"github.com/acme/*"`. `*` is any text, `?` is one character, and case counts. Default: any.
    project: Option<Glob>,
    /// The rule matches only this kind of request: `"approval"`, `"question"`, or `"turn"` for an
    /// ended turn. Default: any.
    kind: Option<Kind>,
    /// The names of those who may answer, spelt as their tokens are. Required.
    #[serde(deserialize_with = "names")]
    pub people: Vec<String>,
    /// How many of them must allow an approval. Any one of them can answer a question. Default:
    /// `1`.
    #[serde(default = "one", deserialize_with = "quorum")]
    pub quorum: usize,
    /// Who else may answer after some time. Default: nobody.
    pub escalate: Option<Escalate>,
}

/// An escalation lets more people vote on a request that has waited too long. The quorum stays the
/// same.
///
/// ```toml
/// [[rule]]
/// name = "production"
/// people = ["ada", "bob"]
/// escalate = { after = "15m", people = ["dana"] }
/// ```
///
/// When it is due, Telegram and Slack mention those people, and the page's push notifications reach
/// their devices. Any other channel tells of it only if its `people` filter names one of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Escalate {
    /// How long a request waits before they may answer. Required.
    #[serde(deserialize_with = "duration::deserialize")]
    pub after: Duration,
    /// Their names. From then on, they count as the rule's own people do. Required.
    #[serde(deserialize_with = "names")]
    pub people: Vec<String>,
}

impl Rules {
    /// The rules, first to last.
    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter()
    }

    /// What the first rule that matches makes of a call that is asked `now`.
    ///
    /// # Errors
    ///
    /// If the call demands another rule, or could never pass this one.
    pub fn stamp(
        &self,
        asker: &Asker,
        request: &Request,
        now: Timestamp,
    ) -> Result<Option<Ruling>> {
        let rule = (self.iter()).find(|rule| rule.scope().covers(asker, request.kind));
        let name = rule.map(|rule| &rule.name);
        if let Some(demanded) = request.rule.as_ref().filter(|it| Some(*it) != name) {
            let applies = name.map_or("no rule".to_owned(), |name| format!("the rule {name:?}"));
            return Err(Error::Invalid(format!(
                "the call demands the rule {demanded:?}, but {applies} applies to the agent {:?} in the project {:?}, so nobody was asked: check `[[rule]]` in the config of the inbox's owner",
                asker.agent, asker.project
            )));
        }
        rule.map(|rule| rule.stamp(asker, request, now)).transpose()
    }
}

impl Rule {
    /// The requests that it is for.
    pub fn scope(&self) -> Scope {
        Scope {
            agent: self.agent.clone(),
            project: self.project.clone(),
            kind: self.kind,
        }
    }

    fn stamp(&self, asker: &Asker, request: &Request, now: Timestamp) -> Result<Ruling> {
        // A trace keeps this for ever, so it must be no longer than a name.
        (request.requested_by.iter()).try_for_each(|it| check_name("`requestedBy`", it))?;
        let eligible = |people: &[String]| -> Vec<String> {
            let is_party = |name: &&String| is_party(name, asker, request);
            (people.iter().filter(|name| !is_party(name)).cloned()).collect()
        };
        let escalation = self.escalate.as_ref().map(|escalate| Escalation {
            at: after(now, escalate.after),
            people: eligible(&escalate.people),
        });
        let ruling = Ruling {
            name: self.name.clone(),
            people: eligible(&self.people),
            quorum: match request.kind {
                Kind::Approval => self.quorum,
                _ => 1,
            },
            escalation: escalation.filter(|it| !it.people.is_empty()),
        };
        let (quorum, left) = (ruling.quorum, ruling.names().count());
        let obstacle = if left < quorum {
            format!(
                "it needs {quorum} of its people, and without whoever asks or requests this, {left} can vote"
            )
        } else if quorum > 1 && !request.can_be_granted() {
            format!(
                "it needs {quorum} people to allow it, and no option grants: label one `Allow`, or give it `grants`"
            )
        } else {
            return Ok(ruling);
        };
        Err(Error::Invalid(format!(
            "this could never pass the rule {:?}, so nobody was asked: {obstacle}",
            self.name
        )))
    }

    /// Why it could never be met or apply, after the `earlier` rules.
    fn fault(&self, earlier: &[Self]) -> Option<String> {
        let further = self.escalate.as_ref().map_or(&[][..], |it| &it.people);
        let all = Vec::from_iter(self.people.iter().chain(further));
        let is_repeated = |at: &usize| all[..*at].iter().any(|it| is_same_name(it, all[*at]));
        let is_asker = |name| self.agent.iter().any(|agent| is_same_name(agent, name));
        let (quorum, voters) = (self.quorum, all.iter().filter(|it| !is_asker(it)).count());
        let covers_it = |other: &&Self| other.scope().includes(&self.scope());
        Some(if let Some(at) = (0..all.len()).find(is_repeated) {
            format!("names {:?} twice, and a person has one vote", all[at])
        } else if voters < quorum {
            format!("can never be met: its `quorum` is {quorum}, and {voters} can vote")
        } else if quorum > 1 && self.kind.is_some_and(|kind| kind != Kind::Approval) {
            "can never be met: only an approval takes several votes, so leave out `quorum` or change `kind`".to_owned()
        } else if earlier.iter().any(|other| other.name == self.name) {
            "has the name of an earlier rule".to_owned()
        } else {
            format!(
                "would never apply, since the earlier rule {:?} matches all that it does: put the narrower rule first",
                earlier.iter().find(covers_it)?.name
            )
        })
    }
}

/// Whether this person asks the request or wants it, and so has no vote on it.
pub(crate) fn is_party(name: &str, asker: &Asker, request: &Request) -> bool {
    let requester = request.requested_by.as_deref().unwrap_or_default();
    // Git gives an author as `Ada Lovelace <ada@example.com>`, and a commit may have several.
    let words = requester.split(|c: char| c.is_whitespace() || "<>@,;".contains(c));
    let mut parties = [&*asker.agent, requester].into_iter().chain(words);
    parties.any(|party| is_same_name(party, name))
}

/// A CI system may write `Ada` for `ada`, and that must not give her a vote on her own request.
fn is_same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

impl<'de> Deserialize<'de> for Rules {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct List;

        impl<'de> Visitor<'de> for List {
            type Value = Rules;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of rules, each under [[rule]] with double brackets")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut tables: A) -> Result<Rules, A::Error> {
                let mut rules = Vec::new();
                while let Some(rule) = tables.next_element_seed(Following(&rules))? {
                    rules.push(rule);
                }
                Ok(Rules(rules))
            }
        }

        from.deserialize_seq(List)
    }
}

/// Reads the rule that follows these. It checks that rule while its table is being read, so that a
/// fault is reported with that table's line.
struct Following<'a>(&'a [Rule]);

impl<'de> DeserializeSeed<'de> for Following<'_> {
    type Value = Rule;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Rule, D::Error> {
        from.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Following<'_> {
    type Value = Rule;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a rule with its `name` and its `people`")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Rule, A::Error> {
        let rule = Rule::deserialize(MapAccessDeserializer::new(table))?;
        match rule.fault(self.0) {
            Some(fault) => Err(de::Error::custom(format!(
                "the rule {:?} {fault}",
                rule.name
            ))),
            None => Ok(rule),
        }
    }
}

fn one() -> usize {
    1
}

fn quorum<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    let quorum = usize::deserialize(from).ok().filter(|quorum| *quorum > 0);
    quorum.ok_or_else(|| de::Error::custom("a quorum is a whole number without quotes, 1 or more"))
}

fn name<'de, D: Deserializer<'de>, T: From<String>>(from: D) -> Result<T, D::Error> {
    checked(&String::deserialize(from)?).map(T::from)
}

fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match &Vec::<String>::deserialize(from)?[..] {
        [] => Err(de::Error::custom(
            "`people` is empty, so nobody could answer: list names, as in [\"ada\", \"bob\"]",
        )),
        names => names.iter().map(|name| checked(name)).collect(),
    }
}

fn checked<E: de::Error>(name: &str) -> Result<String, E> {
    check_name("a name", name).map_err(E::custom)?;
    Ok(name.trim().to_owned())
}
