//! Tells code from prose. Tags and escapes in code are what the text is about, and stay.

use std::collections::HashMap;

/// A stretch of a text.
pub(super) struct Part<'a> {
    pub(super) start: usize,
    pub(super) text: &'a str,
    pub(super) is_code: bool,
}

/// Splits a text at its backticks and fences. Only a fence is code without being closed.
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
    let runs = || text.as_bytes().chunk_by(u8::eq).enumerate();
    let backticks = runs().filter(|(_, run)| run.starts_with(b"`"));
    let last = HashMap::<_, _>::from_iter(backticks.map(|(index, run)| (run, index)));
    let (mut start, mut end, mut opening) = (0, 0, None);
    for (index, run) in runs() {
        let at = end;
        end += run.len();
        let is_fence = run.starts_with(b"```") || run.starts_with(b"~~~");
        let opens_span = || {
            let is_word = run == b"`" && text[..at].ends_with(' ') && text[end..].starts_with(' ');
            run.starts_with(b"`") && last[run] > index && !is_word
        };
        if opening == Some(run) {
            push(start, end, true);
            (start, opening) = (end, None);
        } else if opening.is_none() && (is_fence || opens_span()) {
            push(start, at, false);
            (start, opening) = (at, Some(run));
        }
    }
    push(start, end, opening.is_some());
    parts
}
