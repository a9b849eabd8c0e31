//! What an approval asks permission for.

mod edit;
mod show;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::edit::EditableValue;
pub(crate) use self::edit::as_text;
pub use self::show::{ActionLine, LineKind};

/// What would be done if an approval is granted: a tool, and what that tool gets.
///
/// Its text is never changed, and a call is refused if its action has any other field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Action {
    /// The tool's name.
    pub tool: String,
    /// Its arguments. Send a number as text if it would be rounded: a call is refused for a whole
    /// number beyond 64 bits, or a fraction of over 17 digits. Over MCP such a number is rounded
    /// before it is read.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub input: Map<String, Value>,
    /// Whether the person may change the values of `input`. The default is false. Keys and JSON
    /// types must stay, though a list may grow or shrink. A call with this needs an option that
    /// grants.
    #[serde(default)]
    pub editable: bool,
}

/// Just what a person approved, which is what the asker must do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ApprovedAction {
    /// The tool's name.
    pub tool: String,
    /// Its arguments, with the person's changes.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub input: Map<String, Value>,
    /// Whether `input` differs from what was proposed.
    pub edited: bool,
}

impl Action {
    /// A call of this tool with no arguments yet.
    ///
    /// ```
    /// use handraise::Action;
    ///
    /// let action = Action::new("refund").with("order", "A1").with("cents", 500);
    /// assert_eq!(action.gist(), r#"refund: order="A1", cents=500"#);
    /// ```
    pub fn new(tool: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            input: Map::new(),
            editable: false,
        }
    }

    /// Adds an argument.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.input.insert(key.into(), value.into());
        self
    }

    /// Lets the person change the values of the arguments.
    #[must_use]
    pub fn editable(mut self) -> Self {
        self.editable = true;
        self
    }

    /// The same tool with other arguments.
    pub(crate) fn with_input(&self, input: Map<String, Value>) -> Self {
        Self {
            tool: self.tool.clone(),
            input,
            editable: self.editable,
        }
    }
}
