//! What a model is told about asking.

use crate::Dialect;

/// Within the 1,024 characters that OpenAI's strictest deployments allow a description.
pub(crate) const TOOL_DESCRIPTION: &str = "Ask the user and wait for the answer. Use it when a task \
leaves open a choice that changes the work and that only the user can make: approach, scope, \
trade-off, or a fact found nowhere else. Search first, put related questions in one call, and offer \
real options. Do not use it when the task is specific, for what you can look up, or to ask for \
permission to go on. The user can always write their own answer, so add no \"Other\" option.";

/// Ends the description of the native tool, which alone has these fields.
pub(crate) const NATIVE_ADVICE: &str = " If a choice is cheap to undo, set `wait` to false and \
`assume` a value, go on, and you will be told whether it held. Ask for a password or key \
only with `secret`, never in chat.";

impl Dialect {
    /// The `# Handling Ambiguity` section for a system prompt, naming this dialect's tool.
    pub fn ambiguity_prompt(self) -> String {
        let tool = self.tool_name();
        format!(
            "# Handling Ambiguity

When a task can be done in several ways that lead to different results, do not guess.

1. Search first. Read the code and docs that bear on it, for a few steps at most. Never ask what you can look up.
2. Ask second. If a choice that changes the work is still open, call `{tool}`. Offer the real options that you found, say which you recommend, and put related questions in one call.
3. Act third. Do exactly what was answered, notes included. Only a person's answer is a decision: while a request is pending, change nothing that depends on it.

Examples:
- \"Add caching\": you find a Redis client and an in-process map, so ask which to build on, then build that.
- \"Clean up the old API\": you find that two of its five routes still have callers, so ask whether to remove those or keep them deprecated.

A specific task needs no question. If it says what to change and where, or has one sensible reading, do it. Do not ask for permission to start or whether your work is good.
"
        )
    }
}
