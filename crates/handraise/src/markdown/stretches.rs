//! Code and the text around it, for a surface that shows all other Markdown as it was written.

use super::code::{announces_diff, closes, is_language, language};
use super::{diffs, is_drawing};

/// Whole lines of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stretch<'a> {
    /// Lines that are no code.
    Text(&'a str),
    /// Lines that keep their columns, and their language if it is known.
    Code(&'a str, Option<&'static str>),
}

/// Cuts a context at its fenced blocks and its diffs. Only a fence that says no more than a
/// language is left out.
///
/// ```
/// use handraise::markdown::{Stretch, stretches};
///
/// let code = Stretch::Code("ls *\n", Some("sh"));
/// assert_eq!(stretches("**Run**\n```sh\nls *\n```"), [Stretch::Text("**Run**\n"), code]);
/// ```
pub fn stretches(source: &str) -> Vec<Stretch<'_>> {
    let (mut all, mut end) = (Vec::new(), 0);
    for (lines, fence) in diffs::fences_and_diffs(source) {
        all.push(Stretch::Text(&source[end..lines.start]));
        end = lines.end;
        all.push(match fence {
            Some(fence) => fenced(&source[lines], fence),
            None => Stretch::Code(&source[lines], Some("diff")),
        });
    }
    all.push(Stretch::Text(&source[end..]));
    all.retain(|stretch| *stretch != Stretch::Text(""));
    all
}

/// As [`stretches`], but a drawing that has no fence around it is code.
pub fn preview_stretches(source: &str) -> Vec<Stretch<'_>> {
    match is_drawing(source) {
        true => vec![Stretch::Code(source, None)],
        false => stretches(source),
    }
}

fn fenced<'a>(written: &'a str, fence: &str) -> Stretch<'a> {
    let mut lines = written.split_inclusive('\n');
    let [first, last] = [lines.next(), lines.next_back()].map(Option::unwrap_or_default);
    let (margin, info) = first.split_once(fence).unwrap_or_default();
    let (code, info) = (
        &written[first.len()..written.len() - last.len()],
        info.trim(),
    );
    let is_bare = margin.trim().is_empty() && is_language(info) && closes(last, fence);
    let language = announces_diff(info).then_some("diff").or(language(info));
    match is_bare && !code.trim().is_empty() {
        true => Stretch::Code(code, language),
        false => Stretch::Code(written, language),
    }
}
