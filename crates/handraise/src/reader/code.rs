//! Tells code from prose. Tags and escapes in code are what the text is about, and stay.

/// A stretch of a text.
pub(super) struct Part<'a> {
    pub(super) start: usize,
    pub(super) text: &'a str,
    pub(super) is_code: bool,
}

/// Splits a text at its backticks and fences. Code that is never closed runs to the end.
pub(super) fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut push = |start, end, is_code| {
        let text = &text[start..end];
        parts.push(Part {
            start,
            text,
            is_code,
        });
    };
    let (mut start, mut end, mut opening) = (0, 0, None);
    for run in text.as_bytes().chunk_by(u8::eq) {
        let at = end;
        end += run.len();
        if opening == Some(run) {
            push(start, end, true);
            (start, opening) = (end, None);
        } else if opening.is_none() && (run.starts_with(b"`") || run.starts_with(b"~~~")) {
            push(start, at, false);
            (start, opening) = (at, Some(run));
        }
    }
    push(start, end, opening.is_some());
    parts
}
