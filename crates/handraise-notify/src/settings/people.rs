//! The `[people]` tables, which say whose a chat account is.

use std::collections::BTreeMap;
use std::fmt;

use handraise::Via;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::Scalar;
use crate::channel::slack::MemberId;

/// People's accounts in chats, by their names in rules and tokens. Read it with serde, from the
/// `[people]` table of `config.toml`.
#[derive(Clone, Debug, Default)]
pub struct People(BTreeMap<String, Accounts>);

/// These tables say whose a chat account is, so that its vote counts under a rule. Name each person
/// as rules and tokens do. Everyone listed here can also answer all else that is posted in a chat,
/// as its `users` can.
///
/// ```toml
/// [people.ada]
/// slack = "U012AB3CD"
/// telegram = 123456789
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accounts {
    /// Their member id in Slack. Default: none.
    #[serde(default, deserialize_with = "slack_id")]
    slack: Option<String>,
    /// Their user id in Telegram. Default: none.
    #[serde(default, deserialize_with = "telegram_id")]
    telegram: Option<String>,
}

impl People {
    /// The person whose account on a service has this id.
    pub fn name_of(&self, service: Via, id: &str) -> Option<&str> {
        let is_theirs = |(_, accounts): &(_, &Accounts)| accounts.on(service) == Some(id);
        self.0.iter().find(is_theirs).map(|(name, _)| &**name)
    }

    /// The id of a person's account on a service.
    pub fn id_of(&self, service: Via, name: &str) -> Option<&str> {
        self.0.get(name)?.on(service)
    }

    /// The ids of all their accounts on a service.
    pub fn ids(&self, service: Via) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(move |it| it.on(service))
    }
}

impl Accounts {
    fn on(&self, service: Via) -> Option<&str> {
        match service {
            Via::Slack => self.slack.as_deref(),
            Via::Telegram => self.telegram.as_deref(),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for People {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Names;

        impl<'de> Visitor<'de> for Names {
            type Value = People;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table for each person, such as [people.ada]")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut tables: A) -> Result<People, A::Error> {
                let mut people = People::default();
                while let Some(name) = tables.next_key()? {
                    let accounts = tables.next_value_seed(Joining(&people))?;
                    people.0.insert(name, accounts);
                }
                Ok(people)
            }
        }

        from.deserialize_map(Names)
    }
}

/// Reads the accounts of one who joins these people, so that a fault is reported with their line.
struct Joining<'a>(&'a People);

impl<'de> DeserializeSeed<'de> for Joining<'_> {
    type Value = Accounts;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Accounts, D::Error> {
        let accounts = Accounts::deserialize(from)?;
        for service in [Via::Slack, Via::Telegram] {
            if let Some(other) = (accounts.on(service)).and_then(|id| self.0.name_of(service, id)) {
                return Err(de::Error::custom(format!(
                    "this `{service}` id is {other:?}'s too, and an account is one person's"
                )));
            }
        }
        Ok(accounts)
    }
}

fn slack_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    MemberId::deserialize(from).map(|MemberId(id)| Some(id))
}

fn telegram_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    from.deserialize_any(Scalar {
        expected: "a user's id, such as 123456789",
        read: |text| {
            let id = text.parse::<i64>().ok().filter(|id| *id > 0)?;
            Some(Some(id.to_string()))
        },
    })
}
