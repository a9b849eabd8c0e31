//! Joins a stored draft that came late with what was typed meanwhile, and loses no text of either.

use handraise::Answer;

use crate::describe;

pub(crate) fn merge_drafts(mut stored: Answer, typed: &Answer) -> Answer {
    for typed in &typed.answers {
        let part = stored.entry(&typed.id);
        let is_skip = typed.skipped_text.is_some();
        let stays_aside = part.text.is_none() && part.skipped_text.is_some();
        let mut words = describe::words(part).cloned();
        join(&mut words, describe::words(typed));
        if is_skip || !typed.is_skipped() {
            part.selected.clone_from(&typed.selected);
        }
        (part.text, part.skipped_text) = match typed.text.is_none() && (is_skip || stays_aside) {
            true => (None, Some(words.unwrap_or_default())),
            false => (words, None),
        };
        join(&mut part.note, typed.note.as_ref());
    }
    join(&mut stored.note, typed.note.as_ref());
    stored.edits.extend(typed.edits.clone());
    stored.remember |= typed.remember;
    stored
}

fn join(stored: &mut Option<String>, typed: Option<&String>) {
    *stored = match (stored.take(), typed) {
        (Some(stored), Some(typed)) if !typed.contains(&stored) => {
            Some(format!("{stored}\n{typed}"))
        }
        (stored, typed) => typed.cloned().or(stored),
    };
}
