//! TOML, as Codex and handraise keep their settings.

use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::document::{Document, Keys};

pub(super) struct Toml {
    document: DocumentMut,
    /// `toml_edit` writes `\n`, whatever it read.
    crlf: bool,
}

impl Toml {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            // Its own message quotes the line, which may hold a secret.
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            format!("{} on line {line}", error.message().trim())
        })?;
        Ok(Self {
            document,
            crlf: text.contains("\r\n"),
        })
    }

    fn entry(&mut self, keys: Keys) -> &mut Item {
        keys.iter().fold(self.document.as_item_mut(), |item, key| {
            if item.is_none() {
                let mut table = Table::new();
                table.set_implicit(true);
                *item = Item::Table(table);
            }
            // A table within an inline table must be inline too.
            if item.is_inline_table() && item.get(key).is_none() {
                item[key] = toml_edit::value(toml_edit::InlineTable::new());
            }
            &mut item[key]
        })
    }
}

impl Document for Toml {
    fn value(&self) -> Value {
        table_value(self.document.as_table())
    }

    fn text(&self) -> String {
        let text = self.document.to_string();
        match self.crlf {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text,
        }
    }

    fn set(&mut self, keys: Keys, value: &Value) {
        let entry = self.entry(keys);
        let mut value = written(value);
        if let Some(old) = entry.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *entry = Item::Value(value);
    }

    fn push(&mut self, keys: Keys, item: &Value) {
        let entry = self.entry(keys);
        match entry.as_array_mut() {
            Some(array) => array.push(written(item)),
            None => *entry = toml_edit::value(Array::from_iter([written(item)])),
        }
    }

    fn remove(&mut self, keys: Keys) {
        let (last, above) = keys.split_last().expect("a setting has a name");
        let parent = self.entry(above);
        if let (Some(array), Ok(position)) = (parent.as_array_mut(), last.parse()) {
            array.remove(position);
        } else if let Some(table) = parent.as_table_like_mut() {
            let key = table
                .key(last)
                .and_then(|key| key.leaf_decor().prefix().cloned());
            let removed = table.remove(last);
            // A comment above what is removed is the user's, and may be about something else.
            let header = removed
                .as_ref()
                .and_then(|item| item.as_table()?.decor().prefix());
            let above = header.or(key.as_ref()).and_then(|above| above.as_str());
            if let Some(comment) = above.filter(|above| above.contains('#')) {
                let trailing = self.document.trailing().as_str().unwrap_or_default();
                self.document.set_trailing(format!("{comment}{trailing}"));
            }
        }
    }
}

fn written(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(written).collect(),
        Value::Object(fields) => (fields.iter().map(|(key, it)| (key, written(it)))).collect(),
        Value::String(text) => text.into(),
        other => other
            .as_i64()
            .expect("no other kind of setting is written")
            .into(),
    }
}

fn table_value(table: &dyn TableLike) -> Value {
    let field = |item: &Item| match (item.as_table_like(), item.as_value()) {
        (Some(table), _) => table_value(table),
        (None, Some(value)) => plain_value(value),
        (None, None) => Value::Array(Vec::new()),
    };
    table.iter().map(|(key, item)| (key, field(item))).collect()
}

fn plain_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::{Array, Boolean, Datetime, Float, InlineTable, Integer, String};
    match value {
        String(text) => text.value().as_str().into(),
        Integer(number) => (*number.value()).into(),
        // Codex writes whole seconds back as floats.
        Float(number) if number.value().fract() == 0.0 => (*number.value() as i64).into(),
        Float(number) => (*number.value()).into(),
        Boolean(flag) => (*flag.value()).into(),
        Datetime(time) => time.value().to_string().into(),
        Array(items) => items.iter().map(plain_value).collect(),
        InlineTable(table) => table_value(table),
    }
}
