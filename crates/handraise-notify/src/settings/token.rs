//! Another tool's token, which may be kept in a file or a variable so that the config holds no secret.

use std::fmt::{self, Display};
use std::io;
use std::marker::PhantomData;

use handraise::limits::read_file_within;
use handraise::text::to_utf8;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::Secret;
use crate::{Failure, Machine};

/// `"the token"`, `{ file = "PATH" }` or `{ env = "NAME" }`. One that is kept elsewhere is read only
/// when a channel needs it, so that a process which lacks it can still ask.
#[derive(Clone, Debug)]
pub(crate) enum Token<T = Secret> {
    Written(T),
    Elsewhere(Place),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    File(String),
    Env(String),
}

impl<T: Clone + TryFrom<String, Error: Display>> Token<T> {
    pub(crate) fn read(&self, machine: &Machine) -> Result<T, Failure> {
        match self {
            Self::Written(token) => Ok(token.clone()),
            Self::Elsewhere(place) => {
                let text = place.read(machine)?.trim().to_owned();
                T::try_from(text).map_err(|why| Failure::new(format!("in {place}, {why}")))
            }
        }
    }

    /// The token, if it stands in the settings themselves.
    pub(crate) fn written(&self) -> Option<&T> {
        match self {
            Self::Written(token) => Some(token),
            Self::Elsewhere(_) => None,
        }
    }
}

impl Place {
    fn read(&self, machine: &Machine) -> Result<String, Failure> {
        match self {
            Self::File(path) => {
                let path = machine.folder.join(machine.expand(path));
                let text = read_file_within(&path, 1)
                    .and_then(|bytes| io::read_to_string(to_utf8(&bytes[..])));
                text.map_err(|error| {
                    Failure::new(format!("its token's file {} cannot be read: {error}", path.display()))
                })
            }
            Self::Env(name) => machine.variable(name).ok_or_else(|| {
                Failure::new(format!(
                    "{self} is not set: hosts and services pass few variables on, so keep the token in a file, with {{ file = \"PATH\" }}"
                ))
            }),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "the file {path}"),
            Self::Env(name) => write!(f, "the variable {name}"),
        }
    }
}

impl<'de, T: TryFrom<String, Error: Display>> Deserialize<'de> for Token<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct TextOrTable<T>(PhantomData<T>);

        impl<'de, T: TryFrom<String, Error: Display>> Visitor<'de> for TextOrTable<T> {
            type Value = Token<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a token in quotes, { file = \"PATH\" } or { env = \"NAME\" }")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Token<T>, E> {
                (T::try_from(text.to_owned()).map(Token::Written)).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Token<T>, A::Error> {
                let place = Place::deserialize(MapAccessDeserializer::new(&mut table))?;
                match table.next_key::<de::IgnoredAny>()? {
                    Some(_) => Err(de::Error::custom(
                        "give either `file` or `env`, and no more",
                    )),
                    None => Ok(Token::Elsewhere(place)),
                }
            }
        }

        from.deserialize_any(TextOrTable(PhantomData))
    }
}
