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

/// A harness's format for calls and results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "openapi",
    derive(utoipa::ToSchema),
    schema(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Dialect {
    /// handraise's own `ask`, whose result is an [`AskResult`] as JSON.
    #[default]
    Native,
    /// `askUser` of the Vercel Academy's agent harness.
    Vercel,
    /// Spring AI's `AskUserQuestionTool`.
    Spring,
    /// Babysitter's `ask`.
    Babysitter,
    /// Claude Code's `AskUserQuestion`.
    Claude,
    /// Codex's `request_user_input`.
    Codex,
    /// Gemini CLI's `ask_user`.
    Gemini,
    /// opencode's `question`.
    Opencode,
    /// VS Code's `vscode_askQuestions`.
    Vscode,
    /// Cline's `ask_question`.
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

    /// The result in the form that this harness takes. Those forms cannot say who decided, so any
    /// status but `answered` gives the result's `next`. That of an approval also gets its verdict.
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
