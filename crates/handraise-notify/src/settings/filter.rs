//! The keys by which any channel's table chooses its requests.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, IntoDeserializer as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use crate::filter::Filter;

const KEYS: [&str; 4] = ["agent", "project", "kind", "people"];

/// A channel's table: the filter's keys, and all others read as a `T`. serde's own `flatten` would
/// hide unknown keys, and the line of a mistake.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filtered<T> {
    pub(crate) table: T,
    pub(crate) filter: Filter,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Filtered<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Table<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Table<T> {
            type Value = Filtered<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table of the channel's settings")
            }

            fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Filtered<T>, A::Error> {
                let mut rest = Rest {
                    entries,
                    filter: Filter::default(),
                    own_keys: &[],
                };
                let table = T::deserialize(&mut rest)?;
                let filter = rest.filter;
                Ok(Filtered { table, filter })
            }
        }

        from.deserialize_map(Table(PhantomData))
    }
}

/// A table without the filter's keys, which it takes in as it passes them.
struct Rest<A> {
    entries: A,
    filter: Filter,
    own_keys: &'static [&'static str],
}

impl<'de, A: MapAccess<'de>> Deserializer<'de> for &mut Rest<A> {
    type Error = A::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.own_keys = keys;
        visitor.visit_map(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        visitor.visit_map(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Rest<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let (entries, filter) = (&mut self.entries, &mut self.filter);
        while let Some(key) = entries.next_key_seed(KnownKey(self.own_keys))? {
            match &*key {
                "agent" => filter.scope.agent = entries.next_value()?,
                "project" => filter.scope.project = entries.next_value()?,
                "kind" => filter.scope.kind = entries.next_value()?,
                "people" => filter.people = entries.next_value()?,
                _ => return seed.deserialize(key.into_deserializer()).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.entries.next_value_seed(seed)
    }
}

/// Refuses a key that is neither one of these nor the filter's, in serde's own words.
struct KnownKey(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KnownKey {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<String, D::Error> {
        let (key, known) = (String::deserialize(from)?, [self.0, &KEYS].concat());
        match known.contains(&&*key) {
            true => Ok(key),
            false => Err(de::Error::custom(format!(
                "unknown field `{key}`, expected one of `{}`",
                known.join("`, `")
            ))),
        }
    }
}
