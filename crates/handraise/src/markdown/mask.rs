//! Hides from the parser the signs that would give a line a shape that its writer did not mean.
//!
//! Each is replaced by one byte that is no markup. So the parser's positions still fit the source,
//! from which all text is copied.

use super::code::{opening_fence, pairs};
use super::prose;

/// No printable text has this in it.
pub(super) const MASK: char = '\u{1}';

const SPACE: [char; 2] = [' ', '\t'];

pub(super) fn doubtful_signs(source: &str) -> String {
    let lines: Vec<_> = source.split('\n').collect();
    let mut masked = String::with_capacity(source.len() + 1);
    let mut index = 0;
    let is_text = |line| !content(line).is_empty() && opening_fence(content(line)).is_none();
    for group in lines.chunk_by(|a, b| is_text(a) && is_text(b)) {
        let has_plus = group.iter().any(|line| content(line).starts_with("+ "));
        for text in group {
            let line = Line {
                text,
                above: lines[..index].last().unwrap_or(&""),
                below: &lines[index + 1..],
                has_plus_nearby: has_plus,
                may_quote: leads_to_quote(masked.lines().next_back().unwrap_or_default()),
            };
            line.write_masked(&mut masked);
            index += 1;
        }
    }
    masked.pop();
    masked
}

/// A line without its indentation and the signs of its quotes.
fn content(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>'])
}

/// Whether a `>` under this masked line opens a quote. Under other text it may redirect a command.
fn leads_to_quote(above: &str) -> bool {
    let above = above.trim();
    above.is_empty()
        || above.starts_with(['>', '#'])
        || above.trim_end_matches('*').ends_with([':', '：'])
        || opening_fence(above).is_some()
}

struct Line<'a> {
    text: &'a str,
    above: &'a str,
    below: &'a [&'a str],
    /// Beside a `+`, a `-` is a minus and not a bullet.
    has_plus_nearby: bool,
    may_quote: bool,
}

impl Line<'_> {
    fn write_masked(&self, masked: &mut String) {
        let sign = self.doubtful_sign();
        // A pipe in code would end a table's cell.
        let mut code = pairs(self.text).into_iter().peekable();
        for (at, c) in self.text.char_indices() {
            code.next_if(|span| span.end <= at);
            let is_code = code.peek().is_some_and(|span| span.contains(&at));
            let is_doubtful = sign == Some(at) || (c == '|' && is_code);
            masked.push(if is_doubtful { MASK } else { c });
        }
        masked.push('\n');
    }

    /// Where the first sign stands that should open no quote, item, heading or rule.
    fn doubtful_sign(&self) -> Option<usize> {
        let continues_command = self.above.ends_with(" \\") && !self.above.starts_with('>');
        let ruling_from = (self.text.trim_end_matches(['-', '=', '*', '_', ' ', '\t'])).len();
        let (mut rest, mut is_in_item) = (self.text, false);
        loop {
            rest = rest.trim_start_matches(SPACE);
            let at = self.text.len() - rest.len();
            let (sign, after) = rest.split_once(SPACE).unwrap_or((rest, ""));
            let is_doubtful = match sign {
                "" => return None,
                _ if at >= ruling_from => return (!self.is_rule()).then_some(at),
                ">" => is_in_item || !self.may_quote,
                "-" => is_in_item || continues_command || self.has_plus_nearby,
                // A line of a crontab has more stars.
                "*" => is_in_item || continues_command || after.split(' ').any(|it| it == "*"),
                "+" => true,
                "#" => return (at > 0 || !self.is_title(after)).then_some(at),
                _ if sign.bytes().all(|byte| byte == b'#') => {
                    return after
                        .trim_matches(['#', ' ', '\t'])
                        .is_empty()
                        .then_some(at);
                }
                // Neither `>>> 1 + 1` nor `>= 2` is a quote.
                _ if sign.starts_with('>') => true,
                _ if is_number(sign) => sign.starts_with('0') && sign.len() > 2,
                _ => return None,
            };
            if is_doubtful {
                return Some(at);
            }
            is_in_item |= sign != ">";
            rest = after;
        }
    }

    /// Dashes under text or over code are more likely its own, as between two YAML documents.
    fn is_rule(&self) -> bool {
        let next = self.below.first().map_or("", |line| line.trim());
        !self.text.trim_end().contains(SPACE)
            && self.above.trim().is_empty()
            && (next.is_empty() || prose::starts_sentence(next.trim_start_matches("- ")))
    }

    /// Whether a line that starts with one `#` is a title, and not a comment.
    fn is_title(&self, words: &str) -> bool {
        let mut below = self.below.iter().enumerate();
        let is_over_code = match below.find(|(_, line)| !line.trim().is_empty()) {
            Some((0, next)) => !prose::starts_sentence(next),
            Some((_, later)) => {
                !prose::starts_sentence(later) && later.split(' ').any(prose::is_flag)
            }
            None => false,
        };
        let is_worded = prose::starts_sentence(words) || prose::starts_with_brand(words);
        self.above.trim().is_empty() && is_worded && !is_over_code
    }
}

fn is_number(sign: &str) -> bool {
    let digits = sign.strip_suffix(['.', ')']).unwrap_or_default();
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
