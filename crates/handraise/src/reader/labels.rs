//! What models add to a label: a mark of recommendation, a number or a bullet.

use crate::text::is_blank;

/// The label without its `(Recommended)`, if it ends in one.
pub(crate) fn without_mark(label: &str) -> Option<&str> {
    const MARK: &str = "(recommended)";
    let (rest, end) = label.split_at_checked(label.len().checked_sub(MARK.len())?)?;
    (end.eq_ignore_ascii_case(MARK) && !is_blank(rest)).then(|| rest.trim_end())
}

/// The label without a leading `2. `, `2) `, `(2) `, `2: ` or `b) `, if it is the option at `index` 1.
pub(super) fn without_counter(label: &str, index: usize) -> Option<&str> {
    let (counter, rest) = label.split_once(char::is_whitespace)?;
    let counter = counter
        .strip_suffix(['.', ')', ']', ':'])?
        .trim_start_matches(['(', '[']);
    (is_counter(counter, index) && !is_blank(rest)).then(|| rest.trim_start())
}

pub(super) fn is_counter(text: &str, index: usize) -> bool {
    let letter = ('a'..='z').nth(index);
    text == (index + 1).to_string()
        || letter.is_some_and(|letter| text.eq_ignore_ascii_case(&letter.to_string()))
}

pub(super) fn without_bullet(line: &str) -> &str {
    let mut bullets = ["- ", "* ", "• "].into_iter();
    bullets
        .find_map(|bullet| line.strip_prefix(bullet))
        .unwrap_or(line)
}
