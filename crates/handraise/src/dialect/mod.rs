//! The ask tools of other harnesses: each one's name, schema, limits and form of result.
//!
//! Reading is not here, since the one reader takes every dialect without being told which.

mod answered;
mod babysitter;
mod claude;
mod cline;
mod codex;
mod gemini;
mod native;
mod opencode;
mod shared;
mod spring;
mod vercel;
mod verdict;
mod vscode;

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use self::answered::Answered;
use crate::schema::Schema;
use crate::text::{excerpt, to_json};
use crate::{AskResult, Call, Kind, Refusal, Status, ToolDefinition, prompt};

/// A dialect is another harness's ask tool: its name, its schema and the form of its result.
///
/// handraise reads a call in any dialect without being told which. Name one to get the result in
/// that harness's form, or to show a model the tool that it already knows. Use `--dialect claude`
/// with `ask`, `wait`, `schema`, `prompt` or `mcp`, or `?dialect=claude` over HTTP.
///
/// Labels and ids go back as the asker wrote them. Where a form has no place for a note, the note
/// follows the value, as in `SQLite (note: for now)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "openapi",
    derive(utoipa::ToSchema),
    schema(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Dialect {
    /// This is handraise's own tool, and the default. Its result is the whole of the usual JSON.
    /// Its schema only advises on counts, so strict mode adds no limits.
    #[default]
    Native,
    /// This is the tool of the Vercel Academy's agent harness. It asks one question, and gets the
    /// label or the text. Strict mode requires 2 to 4 options.
    Vercel,
    /// This is Spring AI's tool. A skipped question gets an empty text. Strict mode requires 1 to 4
    /// questions, and nothing blank.
    Spring,
    /// This is Babysitter's tool. A skipped question gets an empty text, and a call in simple mode
    /// gets just the text. Strict mode requires `question` in simple mode, and `questions`
    /// otherwise.
    Babysitter,
    /// This is Claude Code's tool. A skipped question is left out, and notes go in `annotations`.
    /// Strict mode requires 1 to 4 different questions of 2 to 4 options each.
    Claude,
    /// This is Codex's tool. Own words and notes are further entries that start with `user_note: `,
    /// and a skipped question gets an empty list. Strict mode requires at least one option.
    Codex,
    /// This is Gemini CLI's tool. Answers go by position, and a skipped question is left out.
    /// Strict mode requires 1 to 4 questions, and 2 to 4 options for a choice.
    Gemini,
    /// This is opencode's tool. Its API takes a list for each question, which is empty for a skip.
    /// Over MCP and from the Rust crate's tool, a model gets opencode's own sentence instead, which
    /// starts with `User has answered your questions`.
    Opencode,
    /// This is VS Code's tool. Answers go by header. Strict mode refuses a question with exactly
    /// one option.
    Vscode,
    /// This is Cline's tool. It asks one question, and gets the label or the text. Strict mode
    /// requires 2 to 5 options.
    Cline,
}

/// All that one dialect's module knows.
struct Format {
    name: &'static str,
    tool: &'static str,
    example: &'static str,
    schema: fn() -> Schema,
    /// The limits that the schema cannot express. It runs on a call that fits the schema.
    further_limits: fn(&Value) -> Result<(), Refusal>,
    answered: fn(&Answered) -> String,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] = &[
        Self::Native,
        Self::Vercel,
        Self::Spring,
        Self::Babysitter,
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Vscode,
        Self::Cline,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.format().name
    }

    /// The name of its tool.
    pub fn tool_name(self) -> &'static str {
        self.format().tool
    }

    /// A valid call, as JSON.
    pub fn example(self) -> &'static str {
        self.format().example
    }

    /// Its tool, to show to a model.
    pub fn tool(self) -> ToolDefinition {
        let advice = if self == Self::Native {
            prompt::NATIVE_ADVICE
        } else {
            ""
        };
        ToolDefinition::new(
            self.tool_name(),
            [prompt::TOOL_DESCRIPTION, advice].concat(),
            (self.format().schema)().to_json(),
        )
    }

    /// The result in the form that this harness takes.
    ///
    /// Another harness's form cannot say who decided, so only the status `answered` gets it. Any
    /// other status gives the result's `next`, which says in words what happened. While a request
    /// is pending, `vercel` puts its own `Asked: …` text before that.
    ///
    /// Nor can those forms say whether an approval was granted. So a JSON object gains `approved`,
    /// `reason`, `action` and `next`, and a text is followed by `next`. A grant with no action
    /// stays the bare label. A denial in the person's own words gives `next` alone.
    pub fn render(self, call: &Call, result: &AskResult) -> String {
        self.render_as(self.format().answered, call, result)
    }

    /// The result as this harness's model reads it. That is what [`Dialect::render`] gives, except
    /// that opencode puts answers into a sentence.
    pub fn render_for_model(self, call: &Call, result: &AskResult) -> String {
        match self {
            Self::Opencode => self.render_as(opencode::for_model, call, result),
            _ => self.render(call, result),
        }
    }

    fn render_as(
        self,
        answered: fn(&Answered) -> String,
        call: &Call,
        result: &AskResult,
    ) -> String {
        let form = || answered(&Answered::new(call, result));
        match result.status {
            _ if self == Self::Native => to_json(result),
            Status::Answered if call.request.kind == Kind::Approval => {
                verdict::add(form(), &call.request, result)
            }
            Status::Answered => form(),
            Status::Pending if self == Self::Vercel => vercel::pending(call, result),
            _ => result.next.clone(),
        }
    }

    /// Checks a call against the limits that the harness itself enforces.
    pub(crate) fn enforce(self, call: &Value) -> Result<(), Refusal> {
        // The native schema only advises.
        if self == Self::Native {
            return Ok(());
        }
        (self.format().schema)().check(call, "")?;
        (self.format().further_limits)(call)
    }

    fn format(self) -> &'static Format {
        match self {
            Self::Native => &native::FORMAT,
            Self::Vercel => &vercel::FORMAT,
            Self::Spring => &spring::FORMAT,
            Self::Babysitter => &babysitter::FORMAT,
            Self::Claude => &claude::FORMAT,
            Self::Codex => &codex::FORMAT,
            Self::Gemini => &gemini::FORMAT,
            Self::Opencode => &opencode::FORMAT,
            Self::Vscode => &vscode::FORMAT,
            Self::Cline => &cline::FORMAT,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("dialect", name, Self::ALL, Self::name)
    }
}

/// A name that is no dialect, provider or status. The message lists those that exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl UnknownName {
    pub(crate) fn find<T: Copy>(
        what: &str,
        name: &str,
        all: &[T],
        name_of: fn(T) -> &'static str,
    ) -> Result<T, Self> {
        all.iter()
            .copied()
            .find(|&known| name_of(known) == name)
            .ok_or_else(|| {
                let names: Vec<_> = all.iter().copied().map(name_of).collect();
                Self(format!(
                    "there is no {what} {:?}: choose from {}",
                    excerpt(name),
                    names.join(", ")
                ))
            })
    }
}
