//! The tool that a model calls: raw arguments in, the tool's result out.

use std::fmt;
use std::sync::Arc;

use super::{Ask, Handler, HandlerError};
use crate::{AnswerError, AskResult, Call, Dialect, Refusal, ToolDefinition};

/// An ask tool for any model, built on one [`Handler`].
pub struct AskTool<C = ()> {
    handler: Arc<dyn Handler<C>>,
    dialect: Dialect,
    strict: bool,
}

/// What to hand back to the model.
#[derive(Debug)]
#[non_exhaustive]
pub struct ToolOutput {
    /// The tool's result in its dialect, or a message from which the model can mend its call.
    pub text: String,
    /// The same, for the application.
    pub result: Result<AskResult, ToolError>,
}

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    /// The call was refused, so the handler never saw it.
    #[error("nobody was asked, because {0}")]
    Refused(#[from] Refusal),
    /// The handler failed.
    #[error("the question could not be put to a person, so there is no answer: {0}")]
    Handler(HandlerError),
    /// The handler's answer does not fit the request.
    #[error("the answer does not fit the question, so there is none: {0}")]
    Answer(#[from] AnswerError),
}

impl<C> AskTool<C> {
    /// A tool in handraise's own dialect.
    pub fn new(handler: impl Handler<C> + 'static) -> Self {
        Self {
            handler: Arc::new(handler),
            dialect: Dialect::Native,
            strict: false,
        }
    }

    /// Takes another harness's tool name, schema and form of result.
    #[must_use]
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Enforces the dialect's own limits, and repairs nothing.
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.strict = true;
        self
    }

    /// The tool, to show to the model.
    pub fn definition(&self) -> ToolDefinition {
        self.dialect.tool()
    }

    /// The `# Handling Ambiguity` section, for the system prompt.
    pub fn prompt(&self) -> String {
        self.dialect.ambiguity_prompt()
    }

    /// Runs a call, and passes the application's `context` to the handler.
    pub async fn call_with(&self, arguments: &str, context: C) -> ToolOutput {
        match self.run(arguments, context).await {
            Ok((text, result)) => ToolOutput {
                text,
                result: Ok(result),
            },
            Err(error) => ToolOutput {
                text: format!("Error: {error}"),
                result: Err(error),
            },
        }
    }

    async fn run(&self, arguments: &str, context: C) -> Result<(String, AskResult), ToolError> {
        let call = if self.strict {
            Call::read_strict(arguments.as_bytes(), self.dialect)
        } else {
            Call::read(arguments)
        };
        let call = call.map_err(|refusal| refusal.in_dialect(self.dialect))?;
        let mut ask = Ask::new(call.clone(), context);
        // With no `wait` tool beside this one, a model that went ahead would never hear the answer.
        ask.wait = true;
        let result = ask.send(&*self.handler).await?;
        Ok((self.dialect.render(&call, &result), result))
    }
}

impl AskTool {
    /// Runs a call, and returns once the handler has.
    pub async fn call(&self, arguments: &str) -> ToolOutput {
        self.call_with(arguments, ()).await
    }

    /// As [`AskTool::call`], for a program with no async runtime.
    pub fn call_blocking(&self, arguments: &str) -> ToolOutput {
        pollster::block_on(self.call(arguments))
    }
}

impl ToolOutput {
    /// Whether to mark the tool's result as an error, where the model's API has such a mark.
    pub fn is_error(&self) -> bool {
        self.result.is_err()
    }
}

impl<C> Clone for AskTool<C> {
    fn clone(&self) -> Self {
        Self {
            handler: Arc::clone(&self.handler),
            ..*self
        }
    }
}

impl<C> fmt::Debug for AskTool<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskTool")
            .field("dialect", &self.dialect)
            .field("strict", &self.strict)
            .finish_non_exhaustive()
    }
}
