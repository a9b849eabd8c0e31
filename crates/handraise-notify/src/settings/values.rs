//! Values that are checked as they are read, so that a mistake is reported with its line.

use std::fmt;
use std::marker::PhantomData;

use base64::Engine as _;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use url::Url;

/// An `http` or `https` URL.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub(crate) Url);

/// An ntfy server and a topic on it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Topic {
    pub(crate) server: Url,
    pub(crate) name: String,
}

/// A word that goes into a header.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Secret(pub(crate) String);

/// The key of a webhook's signature.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SigningKey(pub(crate) Vec<u8>);

/// A Telegram bot's id, a colon and a secret.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct BotToken(pub(crate) String);

/// An ntfy priority.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Priority(pub(crate) u8);

/// A program and its arguments.
#[derive(Clone)]
pub(crate) struct Words {
    pub(crate) program: String,
    pub(crate) arguments: Vec<String>,
}

/// Paths, topics and arguments can hold secrets too.
macro_rules! hide_from_debug {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
hide_from_debug!(Address, Topic, Secret, SigningKey, BotToken, Words);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const SCHEME: &str = "the URL must start with https:// or http://";
        match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => Err(SCHEME.to_owned()),
            Err(error) => Err(format!("this is not a URL: {error}")),
        }
    }
}

impl TryFrom<String> for Topic {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const EXAMPLE: &str = "as in \"https://ntfy.sh/TOPIC\"";
        let Address(mut server) =
            Address::try_from(text).map_err(|why| format!("{why}, {EXAMPLE}"))?;
        let path = server.path().trim_end_matches('/').to_owned();
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        if name.len() > 64 || !is_name(name) {
            return Err(format!(
                "the URL must end in a topic of 1 to 64 letters, digits, - and _, {EXAMPLE}"
            ));
        }
        server.set_path(&format!("{folder}/"));
        let name = name.to_owned();
        Ok(Self { server, name })
    }
}

impl TryFrom<String> for Secret {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let word = text.trim();
        if word.is_empty() || !word.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token is one word, such as \"tk_…\"");
        }
        Ok(Self(word.to_owned()))
    }
}

impl TryFrom<String> for SigningKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = match text.trim().strip_prefix("whsec_") {
            Some(encoded) => base64::engine::general_purpose::STANDARD_NO_PAD
                .decode(encoded.trim_end_matches('='))
                .map_err(|_| "what follows whsec_ must be base64")?,
            None => text.into_bytes(),
        };
        if key.is_empty() {
            return Err(
                "the secret is empty: make one with `echo whsec_$(openssl rand -base64 32)`",
            );
        }
        Ok(Self(key))
    }
}

impl TryFrom<String> for BotToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // The API's URLs put `bot` before the token, and it gets copied along.
        let token = text.trim().trim_start_matches("bot");
        match token.split_once(':') {
            Some((id, secret)) if id.parse::<u64>().is_ok() && is_name(secret) => {
                Ok(Self(token.to_owned()))
            }
            _ => Err("this is not a bot token: @BotFather gives one like \"123456:ABC-DEF…\""),
        }
    }
}

impl BotToken {
    pub(crate) fn bot_id(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }
}

fn is_name(text: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    !text.is_empty() && text.bytes().all(fits)
}

/// A number, with or without quotes, or a word. It says what it expected.
struct Scalar<T> {
    expected: &'static str,
    read: fn(&str) -> Option<T>,
}

impl<T> Visitor<'_> for Scalar<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.read)(text.trim())
            .ok_or_else(|| E::custom(format!("{text:?} is not {}", self.expected)))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

impl<'de> Deserialize<'de> for Priority {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Scalar {
            expected: "a priority: 1 to 5, or min, low, default, high or max",
            read: |text| match text {
                "1" | "min" => Some(Self(1)),
                "2" | "low" => Some(Self(2)),
                "3" | "default" => Some(Self(3)),
                "4" | "high" => Some(Self(4)),
                "5" | "max" | "urgent" => Some(Self(5)),
                _ => None,
            },
        })
    }
}

pub(super) fn chat_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    from.deserialize_any(Scalar {
        expected: "a chat's id, such as -1001234567890",
        read: |text| text.parse().ok().map(Some),
    })
}

pub(super) fn user_ids<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<i64>, D::Error> {
    struct UserId(i64);

    impl<'de> Deserialize<'de> for UserId {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_any(Scalar {
                expected: "a user's id, such as 123456789 (with `users = []`, `handraise notify test` finds it)",
                read: |text| text.parse().ok().filter(|id| *id > 0).map(UserId),
            })
        }
    }

    let ids = Vec::<UserId>::deserialize(from)?;
    Ok(ids.into_iter().map(|UserId(id)| id).collect())
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct List;

        impl<'de> Visitor<'de> for List {
            type Value = Words;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list such as [\"program\", \"argument\"], since no shell reads it")
            }

            fn visit_str<E: de::Error>(self, _: &str) -> Result<Words, E> {
                Err(unquoted_mismatch(&self))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut words: A) -> Result<Words, A::Error> {
                let program = (words.next_element::<String>()?)
                    .filter(|program| !program.trim().is_empty())
                    .ok_or_else(|| de::Error::custom("the list must start with a program"))?;
                let arguments = Vec::deserialize(SeqAccessDeserializer::new(words))?;
                Ok(Words { program, arguments })
            }
        }

        from.deserialize_any(List)
    }
}

/// serde's own message would quote the text, which may be a secret.
fn unquoted_mismatch<E: de::Error>(expected: &dyn de::Expected) -> E {
    E::custom(format!("this is text, but must be {expected}"))
}

/// Takes both `[table]` and `[[table]]`.
pub(super) fn one_or_many<'de, D, T>(from: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    struct Tables<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Tables<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a table of the channel's settings")
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(table)).map(|one| vec![one])
        }

        fn visit_str<E: de::Error>(self, _: &str) -> Result<Vec<T>, E> {
            Err(unquoted_mismatch(&self))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, tables: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(tables))
        }
    }

    from.deserialize_any(Tables(PhantomData))
}

/// Takes `true`, `false` or a table.
pub(super) fn switch_or_table<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    struct Switch<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for Switch<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("true, false or a table")
        }

        fn visit_bool<E: de::Error>(self, on: bool) -> Result<Option<T>, E> {
            Ok(on.then(T::default))
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Option<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(table)).map(Some)
        }
    }

    from.deserialize_any(Switch(PhantomData))
}
