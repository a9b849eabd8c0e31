//! Finds code between backticks, and tells what a fence says of its code.

use std::collections::HashMap;
use std::ops::Range;

use super::prose::is_flag;

const DIFFS: [&str; 3] = ["diff", "patch", "udiff"];
const LANGUAGES: &str = "ascii bash c c# c++ console cpp cs csharp css csv dart docker dockerfile \
    elixir go graphql haskell hcl html http ini java javascript js json json5 jsonc jsonl jsx \
    kotlin lua makefile markdown md mermaid nginx none perl php plain plaintext powershell proto \
    protobuf ps1 py python r rb rs ruby rust scala scss sh shell sql svelte swift terraform text \
    toml ts tsx txt typescript vue xml yaml yml zsh";

/// The code spans of a line in which nothing else is Markdown, such as a question or a label: where
/// each stands with its backticks, and its code. Backticks that may be a shell's make no span.
///
/// ```
/// assert_eq!(handraise::markdown::code_spans("Run `ls *`?"), [(4..10, "ls *")]);
/// assert_eq!(handraise::markdown::code_spans("Run ls `pwd`/build?"), []);
/// ```
pub fn code_spans(line: &str) -> Vec<(Range<usize>, &str)> {
    let with_code = |span: Range<usize>| Some((span.clone(), code_in(line, span)?));
    pairs(line).into_iter().filter_map(with_code).collect()
}

/// Where a run of backticks is closed by one of the same length.
pub(super) fn pairs(line: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in line.match_indices('`') {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    // Knowing the last run of each length saves a search to the end for one that nothing closes.
    let last: HashMap<_, _> = runs.iter().map(|run| (run.len(), run.start)).collect();
    let (mut spans, mut runs) = (Vec::new(), runs.iter());
    while let Some(open) = runs.next() {
        if last[&open.len()] > open.start
            && let Some(close) = runs.find(|run| run.len() == open.len())
        {
            spans.push(open.start..close.end);
        }
    }
    spans
}

/// The code between a pair of backticks. None if they may be a shell's, or are no pair at all.
pub(super) fn code_in(text: &str, span: Range<usize>) -> Option<&str> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let code = text[span].trim_matches('`');
    if may_be_substitution(before, after) || code.contains('\n') || code.trim().is_empty() {
        return None;
    }
    match code.strip_prefix(' ').and_then(|it| it.strip_suffix(' ')) {
        Some(padded) if padded.contains('`') => Some(padded),
        _ => Some(code),
    }
}

/// Whether backticks between these two texts are part of a longer word, or stand where a shell
/// expects a value.
fn may_be_substitution(before: &str, after: &str) -> bool {
    // Chinese and Japanese have no spaces, and no sign outside ASCII means anything to a shell.
    let is_gap = |c: char| c.is_whitespace() || !c.is_ascii();
    let before = before.trim_end_matches(['(', '[']);
    let after = after.trim_start_matches([')', ']', '.', ',', ':', ';', '!', '?']);
    if before.ends_with(|c| !is_gap(c)) || after.starts_with(|c| !is_gap(c)) {
        return true;
    }
    let mut words = before.trim_end_matches([' ', '\t']).rsplit(is_gap);
    (words.next()).is_some_and(|word| is_flag(word) || word.ends_with(['=', '$']) || word == "echo")
}

/// The backticks or tildes with which `text` opens a fence.
pub(super) fn opening_fence(text: &str) -> Option<&str> {
    let sign = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = text.trim_start_matches(sign);
    let fence = &text[..text.len() - info.len()];
    (fence.len() >= 3 && (sign == '~' || !info.contains('`'))).then_some(fence)
}

pub(super) fn closes(line: &str, fence: &str) -> bool {
    let line = line.trim_matches([' ', '\t', '\n']);
    line.starts_with(fence) && line.chars().all(|c| fence.starts_with(c))
}

pub(super) fn announces_diff(info: &str) -> bool {
    let language = info.split([' ', ':', ',']).next().unwrap_or_default();
    DIFFS.iter().any(|it| it.eq_ignore_ascii_case(language))
}

/// Whether all that follows a fence is the name of a language, and not a file's name or a command.
pub(super) fn is_language(info: &str) -> bool {
    info.is_empty() || language(info).is_some()
}

pub(super) fn language(name: &str) -> Option<&'static str> {
    let mut known = LANGUAGES.split(' ').chain(DIFFS);
    known.find(|known| known.eq_ignore_ascii_case(name))
}
