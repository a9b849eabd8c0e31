//! JSON with comments, as Claude Code, Gemini CLI and opencode keep their settings.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::document::{Document, Keys};

pub(super) struct Json(CstRootNode);

impl Json {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        // No host takes more than this, and a missing comma is a mistake that the user must hear of.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
        if root.value().is_some() && root.object_value().is_none() {
            return Err("it holds no JSON object".to_owned());
        }
        Ok(Self(root))
    }

    fn parent<'a>(&self, keys: Keys<'a>) -> (CstObject, &'a str) {
        let (last, above) = keys.split_last().expect("a setting has a name");
        let top = self.0.object_value_or_set();
        (
            above
                .iter()
                .fold(top, |object, key| object.object_value_or_set(key)),
            last,
        )
    }

    fn node(&self, keys: Keys) -> Option<CstNode> {
        keys.iter()
            .try_fold(self.0.value()?, |node, key| match node.as_array() {
                Some(array) => array.elements().into_iter().nth(key.parse().ok()?),
                None => node.as_object()?.get(key)?.value(),
            })
    }
}

impl Document for Json {
    fn value(&self) -> Value {
        self.0.to_serde_value().unwrap_or_else(|| json!({}))
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn set(&mut self, keys: Keys, value: &Value) {
        let (parent, key) = self.parent(keys);
        match parent.get(key) {
            Some(property) => property.set_value(input(value)),
            None => drop(parent.append(key, input(value))),
        }
    }

    fn push(&mut self, keys: Keys, item: &Value) {
        let (parent, key) = self.parent(keys);
        parent.array_value_or_set(key).append(input(item));
    }

    fn remove(&mut self, keys: Keys) {
        let Some(node) = self.node(keys) else { return };
        match node.parent().and_then(|parent| parent.as_object_prop()) {
            Some(property) => property.remove(),
            None => node.remove(),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(fields.collect())
        }
    }
}
