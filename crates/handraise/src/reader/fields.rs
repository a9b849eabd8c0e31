//! Takes fields out of an object, under any of their names.
//!
//! [`Fields`] exist only inside [`Fields::read`], which reports whatever was not taken. So no field
//! at any level can be ignored in silence.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::field::{Field, is_absent, same_word};
use super::repairs::Repairs;
use super::{Refusal, approval, child, mending};
use crate::text::{excerpt, is_blank};

/// The names of one field: those that dialects use, then near misses, which count as repairs.
pub(super) struct Names(
    pub(super) &'static [&'static str],
    pub(super) &'static [&'static str],
);

/// The fields of an object that have not been taken yet. Null and what is empty are absent.
pub(super) struct Fields<'a> {
    pub(super) path: String,
    left: Vec<(Cow<'a, str>, Field<'a>)>,
}

impl Names {
    pub(super) fn include(&self, key: &str) -> bool {
        self.0.iter().chain(self.1).any(|name| same_word(key, name))
    }

    pub(super) fn are_in(&self, object: &Map<String, Value>) -> bool {
        (object.iter()).any(|(key, value)| self.include(key) && !is_absent(value))
    }
}

impl<'a> Fields<'a> {
    /// Mends the texts of an object, lets `read` take its fields, and reports the rest as ignored.
    pub(super) fn read<T>(
        path: &str,
        object: &'a Map<String, Value>,
        repairs: &mut Repairs,
        read: impl FnOnce(&mut Self, &mut Repairs) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        Self::read_verbatim(path, object, repairs, |fields, repairs| {
            fields.mend(|field| field.sent.is_some(), repairs)?;
            // A field that leaked can itself end in the wrong tag.
            fields.mend(|field| field.sent.is_none(), repairs)?;
            read(fields, repairs)
        })
    }

    /// As [`Fields::read`], with every text left as it is.
    pub(super) fn read_verbatim<T>(
        path: &str,
        object: &'a Map<String, Value>,
        repairs: &mut Repairs,
        read: impl FnOnce(&mut Self, &mut Repairs) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let present = object.iter().filter(|(_, value)| !is_absent(value));
        let left =
            present.map(|(key, value)| (key.into(), Field::new(child(path, &excerpt(key)), value)));
        let mut fields = Self {
            path: path.to_owned(),
            left: left.collect(),
        };
        let read = read(&mut fields, repairs)?;
        for (key, field) in fields.left {
            repairs.drop_field(&field.path, &key, &field.value)?;
        }
        Ok(read)
    }

    pub(super) fn has(&self, names: &Names) -> bool {
        self.find(names).is_some()
    }

    /// Looks at the field with exactly this key, and leaves it.
    pub(super) fn peek(&self, key: &str) -> Option<&Value> {
        let (_, field) = self.left.iter().find(|(known, _)| known == key)?;
        Some(&field.value)
    }

    /// Looks at the field that [`Fields::take`] would give, and leaves it.
    pub(super) fn peek_named(&self, names: &Names) -> Option<&Value> {
        Some(&self.left[self.find(names)?].1.value)
    }

    pub(super) fn take(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<Field<'a>>, Refusal> {
        let Some(index) = self.find(names) else {
            return Ok(None);
        };
        let (key, field) = self.left.remove(index);
        if !names.0.contains(&&*key) {
            repairs.add(
                &field.path,
                "is not a field's name",
                format_args!("it was read as `{}`", names.0[0]),
            )?;
        }
        Ok(Some(field))
    }

    pub(super) fn text(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<String>, Refusal> {
        let field = self.take(names, repairs)?;
        let text = field.map(|field| field.text(repairs)).transpose()?;
        Ok(text.filter(|text| !is_blank(text)))
    }

    pub(super) fn cosmetic(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<String>, Refusal> {
        let field = self.take(names, repairs)?;
        field.map_or(Ok(None), |field| field.cosmetic(repairs))
    }

    pub(super) fn prose(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<String>, Refusal> {
        match self.take(names, repairs)? {
            Some(field) if field.value.is_boolean() => field.cosmetic(repairs),
            Some(field) => Ok(Some(field.prose(repairs)?).filter(|text| !is_blank(text))),
            None => Ok(None),
        }
    }

    pub(super) fn flag(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<bool>, Refusal> {
        self.take_unless_null(names, repairs)?
            .map(|field| field.flag(repairs))
            .transpose()
    }

    /// As [`Fields::take`], for a field that is not text, where the word "null" can only be null.
    pub(super) fn take_unless_null(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<Field<'a>>, Refusal> {
        match self.take(names, repairs)? {
            Some(field) if matches!(field.value.as_str(), Some("null" | "None" | "none")) => {
                repairs.add(&field.path, "is null inside a string", "it was left out")?;
                Ok(None)
            }
            field => Ok(field),
        }
    }

    /// Takes all that is left, with the keys.
    pub(super) fn take_rest(&mut self) -> Vec<(Cow<'a, str>, Field<'a>)> {
        std::mem::take(&mut self.left)
    }

    /// Takes the wanted ones of the fields that leaked, for the object around this one.
    pub(super) fn take_leaked(&mut self, is_wanted: fn(&str) -> bool) -> Vec<(String, Value)> {
        let leaked =
            (self.left).extract_if(.., |(key, field)| field.sent.is_none() && is_wanted(key));
        leaked
            .map(|(key, field)| (key.into_owned(), field.value.into_owned()))
            .collect()
    }

    /// Adds fields that had leaked into some text.
    pub(super) fn adopt(
        &mut self,
        leaked: Vec<(String, Value)>,
        repairs: &mut Repairs,
    ) -> Result<(), Refusal> {
        for (key, value) in leaked {
            let path = child(&self.path, &excerpt(&key));
            approval::check_leaked(&path, &key, &value, repairs)?;
            let field = Field {
                path,
                value: Cow::Owned(value),
                sent: None,
            };
            self.left.push((key.into(), field));
        }
        Ok(())
    }

    fn mend(
        &mut self,
        is_wanted: fn(&Field) -> bool,
        repairs: &mut Repairs,
    ) -> Result<(), Refusal> {
        let mut leaked = Vec::new();
        for (key, field) in self.left.iter_mut().filter(|(_, field)| is_wanted(field)) {
            if let Some(mended) = mending::mend(&field.path, key, &field.value, repairs)? {
                field.value = Cow::Owned(mended.text.into());
                leaked.extend(mended.fields);
            }
        }
        self.left.retain(|(_, field)| !is_absent(&field.value));
        self.adopt(leaked, repairs)
    }

    /// A field that was sent as one comes before one that leaked, whatever their names.
    fn find(&self, Names(usual, near): &Names) -> Option<usize> {
        let among = |left: &[(Cow<str>, Field)]| {
            let exact = |name: &&str| left.iter().position(|(key, _)| key == name);
            let alike = |name: &&str| left.iter().position(|(key, _)| same_word(key, name));
            let found = usual.iter().find_map(exact);
            found.or_else(|| usual.iter().chain(*near).find_map(alike))
        };
        let sent = self.left.partition_point(|(_, field)| field.sent.is_some());
        among(&self.left[..sent]).or_else(|| Some(sent + among(&self.left[sent..])?))
    }
}
