//! Stepping in before and after a tool call.

use std::future::ready;
use std::pin::Pin;

use serde_json::Value;

use crate::{Context, Error, ToolCall, ToolResult};

/// Passes, changes or blocks tool calls and their results.
///
/// Hooks see a call in the order that they were added. The ambiguity check and the approvals are
/// hooks too, and come last, so a person approves a command as it will really run.
///
/// ```
/// use handraise_agent::{Context, Decision, Hook, HookFuture, ToolCall};
/// use serde_json::Value;
///
/// struct NoCommands;
///
/// impl Hook for NoCommands {
///     fn tool_call<'a>(&'a self, call: &'a ToolCall, _: &'a mut Context) -> HookFuture<'a, Value> {
///         Box::pin(async move {
///             Ok(match call.name.as_str() {
///                 "bash" => Decision::Block("Commands are turned off.".into()),
///                 _ => Decision::Pass,
///             })
///         })
///     }
/// }
/// ```
pub trait Hook: Send + Sync {
    /// Decides on a call before it runs. A change replaces its arguments.
    fn tool_call<'a>(
        &'a self,
        _call: &'a ToolCall,
        _context: &'a mut Context,
    ) -> HookFuture<'a, Value> {
        Box::pin(ready(Ok(Decision::Pass)))
    }

    /// Decides on a result before the model reads it. A change replaces its text.
    fn tool_result<'a>(
        &'a self,
        _call: &'a ToolCall,
        _result: &'a ToolResult,
        _context: &'a mut Context,
    ) -> HookFuture<'a, String> {
        Box::pin(ready(Ok(Decision::Pass)))
    }
}

/// What a [`Hook`] returns. An error stops the run; when it is resumed, the hook is called again.
pub type HookFuture<'a, T> = Pin<Box<dyn Future<Output = Result<Decision<T>, Error>> + Send + 'a>>;

/// What a [`Hook`] makes of a call or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision<T> {
    /// Leave it as it is.
    Pass,
    /// Go on with this in its place.
    Change(T),
    /// Stop it. The model reads this reason as an error.
    Block(String),
}
