//! The one rule for a draft that was changed in two places.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::{Answer, Attachment, QuestionAnswer};

impl Answer {
    /// This stored draft, with the changes that a sender made to get from `seen` to `draft`.
    ///
    /// A field that the sender did not change stays as it is stored. Where both changed a choice, a
    /// flag or an action's value, the sender's wins. Where both changed a text, no words are lost.
    /// Merging the same changes again changes nothing.
    ///
    /// ```
    /// use handraise::Answer;
    ///
    /// let from_the_phone = Answer::new().with_note("Not before Friday");
    /// let clicked = Answer::new().select("q1", ["SQLite"]);
    /// let merged = from_the_phone.merged(&Answer::new(), &clicked);
    /// assert_eq!(merged, clicked.with_note("Not before Friday"));
    /// ```
    #[must_use]
    pub fn merged(&self, seen: &Self, draft: &Self) -> Self {
        let versions = Versions {
            stored: self,
            seen,
            sent: draft,
        };
        Self {
            answers: versions.parts(),
            note: versions.map(|it| text_of(&it.note)).joined(),
            remember: versions.map(|it| it.remember).latest(),
            input: versions.map(|it| &it.input).latest().clone(),
            edits: versions.edits(),
            attachments: versions.attachments(),
        }
    }
}

/// One value as it is stored, as the sender had seen it, and as the sender has it now.
#[derive(Clone, Copy)]
struct Versions<T> {
    stored: T,
    seen: T,
    sent: T,
}

impl<T> Versions<T> {
    fn map<U>(self, field: impl Fn(T) -> U) -> Versions<U> {
        Versions {
            stored: field(self.stored),
            seen: field(self.seen),
            sent: field(self.sent),
        }
    }

    fn each_ref(&self) -> Versions<&T> {
        Versions {
            stored: &self.stored,
            seen: &self.seen,
            sent: &self.sent,
        }
    }
}

impl<T: PartialEq> Versions<T> {
    fn was_changed(&self) -> bool {
        self.sent != self.seen
    }

    fn latest(self) -> T {
        match self.was_changed() {
            true => self.sent,
            false => self.stored,
        }
    }
}

impl Versions<&Answer> {
    /// The parts come in the sender's order, so a draft that met no other change is stored as sent.
    fn parts(self) -> Vec<QuestionAnswer> {
        let by_id = self.map(|it| -> HashMap<_, _> {
            it.answers.iter().map(|part| (&part.id, part)).collect()
        });
        let (blank, mut ids) = (QuestionAnswer::default(), HashSet::new());
        (self.sent.answers.iter().chain(&self.stored.answers))
            .map(|part| &part.id)
            .filter(|&id| ids.insert(id))
            .map(|id| {
                let parts = by_id.each_ref().map(|it| *it.get(id).unwrap_or(&&blank));
                parts.part(id)
            })
            .filter(|part| *part != QuestionAnswer::new(&part.id))
            .collect()
    }

    fn attachments(self) -> Vec<Attachment> {
        let ids = self.map(|it| -> HashSet<_> { it.attachments.iter().map(|it| &it.id).collect() });
        let mut taken = HashSet::new();
        (self.stored.attachments.iter().chain(&self.sent.attachments))
            .filter(|file| ids.each_ref().map(|it| it.contains(&file.id)).latest())
            .filter(|file| taken.insert(&file.id))
            .cloned()
            .collect()
    }

    fn edits(self) -> BTreeMap<String, String> {
        let keys = BTreeSet::from_iter(self.stored.edits.keys().chain(self.sent.edits.keys()));
        let edit = |key: &String| {
            let value = self.map(|it| it.edits.get(key)).latest()?;
            Some((key.clone(), value.clone()))
        };
        keys.into_iter().filter_map(edit).collect()
    }
}

impl Versions<&QuestionAnswer> {
    fn part(self, id: &str) -> QuestionAnswer {
        let words = self.map(|it| match text_of(&it.text) {
            "" => text_of(&it.skipped_text),
            words => words,
        });
        let is_aside = self.map(|it| it.skipped_text.is_some() && text_of(&it.text).is_empty());
        let has_skipped = is_aside.was_changed() && is_aside.sent;
        let has_written = words.was_changed() && !text_of(&self.sent.text).is_empty();
        // A skip also takes back a choice that its sender has not seen.
        let selected = match has_skipped {
            true => &self.sent.selected,
            false => self.map(|it| &it.selected).latest(),
        };
        let (text, skipped_text) = match words.joined() {
            words if has_written || !is_aside.latest() => (words, None),
            None if !selected.is_empty() => (None, None),
            words => (None, Some(words.unwrap_or_default())),
        };
        QuestionAnswer {
            id: id.to_owned(),
            selected: selected.clone(),
            text,
            note: self.map(|it| text_of(&it.note)).joined(),
            skipped_text,
        }
    }
}

impl Versions<&str> {
    fn joined(self) -> Option<String> {
        let Self { stored, seen, sent } = self;
        // A text that the sender has cut short is still contained in the stored one.
        let is_cut = !sent.is_empty() && seen.contains(sent);
        let text = if sent == seen || stored == seen {
            self.latest().to_owned()
        } else if let Some((before, after)) = around(seen, stored).filter(|_| is_cut) {
            [before, sent, after].concat()
        } else if starts_a_line(sent, stored) {
            stored.to_owned()
        } else if starts_a_line(stored, sent) {
            sent.to_owned()
        } else if let Some((before, after)) = around(seen, stored) {
            [before, sent, after].concat()
        } else {
            format!("{stored}\n{sent}")
        };
        Some(text).filter(|text| !text.is_empty())
    }
}

/// What stands before and after the last place where `text` holds `part` with no word cut in two.
fn around<'a>(part: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let runs_on = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    if part.is_empty() {
        return None;
    }
    (text.rmatch_indices(part))
        .map(|(start, _)| (&text[..start], &text[start + part.len()..]))
        .find(|(before, after)| !runs_on(before, part) && !runs_on(part, after))
}

/// Words that merely occur somewhere in another text are not said by it, as "no" is not by "say no more".
fn starts_a_line(part: &str, text: &str) -> bool {
    text.starts_with(part) || text.contains(&format!("\n{part}"))
}

fn text_of(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
