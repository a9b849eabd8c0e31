//! Finds the diffs that have no fence around them, which a parser would take for lists.

use std::ops::Range;

use super::code::{closes, opening_fence};

pub(super) fn unfenced(source: &str) -> Vec<Range<usize>> {
    let found = fences_and_diffs(source).into_iter();
    (found.filter_map(|(lines, fence)| fence.is_none().then_some(lines))).collect()
}

/// The lines of each fenced block with its fence, and those of each diff that has none.
pub(super) fn fences_and_diffs(source: &str) -> Vec<(Range<usize>, Option<&str>)> {
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let (mut found, mut rest, mut at) = (Vec::new(), &lines[..], 0);
    while !rest.is_empty() {
        let fence = fence_in(rest[0]);
        let (taken, is_code) = match fence {
            Some(fence) => (fenced_lines(rest, fence), true),
            None if has_header(rest) => (lines_under_header(rest), true),
            None => {
                let signed = signed_lines(rest);
                (signed.max(1), is_no_list(&rest[..signed]))
            }
        };
        let end = at + rest[..taken].iter().map(|line| line.len()).sum::<usize>();
        if is_code {
            found.push((at..end, fence));
        }
        (rest, at) = (&rest[taken..], end);
    }
    found
}

/// The fence that a line opens, perhaps in a quote or as an item of a list.
fn fence_in(line: &str) -> Option<&str> {
    opening_fence(line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-*.)".contains(c)))
}

fn fenced_lines(lines: &[&str], fence: &str) -> usize {
    let is_end = |line: &&str| closes(line.trim_start_matches([' ', '>']), fence);
    (lines[1..].iter().position(is_end)).map_or(lines.len(), |inside| inside + 2)
}

fn has_header(lines: &[&str]) -> bool {
    match lines {
        [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ ") => true,
        [line, ..] => (["diff --git ", "@@ ", "@@\n", "*** Begin Patch"].iter())
            .any(|header| line.starts_with(header)),
        [] => false,
    }
}

/// Models leave out the space before an unchanged line, so any line may follow one of the diff.
fn lines_under_header(lines: &[&str]) -> usize {
    length_while(lines, |index| {
        let follows_on = index > 0 && lines[index - 1] != "\n";
        has_sign(lines[index])
            || has_header(&lines[index..])
            || (follows_on && opening_fence(lines[index]).is_none())
    })
}

fn signed_lines(lines: &[&str]) -> usize {
    length_while(lines, |index| {
        let line = lines[index];
        has_sign(line)
            && line.trim_end() != "---"
            && fence_in(line).is_none()
            && !has_header(&lines[index..])
    })
}

/// How many lines at the start belong together, with the empty ones between them.
fn length_while(lines: &[&str], belongs: impl Fn(usize) -> bool) -> usize {
    let written = (0..lines.len()).filter(|index| *index == 0 || lines[*index] != "\n");
    let last = written.take_while(|index| belongs(*index)).last();
    last.map_or(0, |last| last + 1)
}

fn has_sign(line: &str) -> bool {
    line.starts_with(['+', '-', ' '])
}

/// Whether lines that all start with `+`, `-` or a space have something that a list would not.
fn is_no_list(lines: &[&str]) -> bool {
    let has = |sign: char, is_telling: fn(&str) -> bool| {
        let mut signed = lines.iter().filter_map(|line| line.strip_prefix(sign));
        signed.any(is_telling)
    };
    let adds = has('+', |rest| {
        let is_drawn = rest.starts_with("--") || rest.starts_with("==");
        !is_drawn && !rest.starts_with(|c: char| c.is_ascii_digit())
    });
    let changes_numbers =
        has('+', |_| true) && has('-', |rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let removes_indented = has('-', |rest| {
        rest.starts_with("    ") || rest.starts_with('\t')
    });
    let keeps = has(' ', |rest| !rest.starts_with([' ', '-', '*', '\n']));
    // After a bullet, a line that starts with a space only continues its item.
    let starts_as_list = lines.first().is_some_and(|line| line.starts_with("- "));
    let removes_among_kept = keeps && has('-', |_| true) && !starts_as_list;
    adds || changes_numbers || removes_indented || removes_among_kept
}
