//! Checks that several targets make.

/// Fails if `text` holds a control character or one that reorders a line.
#[track_caller]
pub fn assert_printable(text: &str) {
    let steers = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    assert!(!text.chars().any(steers), "{text:?}");
}
