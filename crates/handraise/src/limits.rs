//! The sizes past which a call or an answer is refused.

/// The most bytes of UTF-8 in a call.
pub const CALL_BYTES: usize = 1 << 20;
/// The most bytes of UTF-8 in an answer.
pub const ANSWER_BYTES: usize = 1 << 20;
/// The most questions in a call.
pub const QUESTIONS: usize = 50;
/// The most options in a question.
pub const OPTIONS: usize = 200;
/// The most levels of lists and objects in a call.
pub const NESTING: usize = 32;
