//! What a person has chosen and written so far.

use handraise::{Answer, Kind, QuestionAnswer, Request};

use crate::describe;

/// A place for typed text. The number is a question's index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Words(usize),
    Note(usize),
    /// The note on the whole. A result has one note, so this is also the reason for declining.
    Whole,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Entry {
    /// Indices of options, in order.
    pub(super) chosen: Vec<usize>,
    pub(super) words: String,
    pub(super) note: String,
    /// Leaves the question out of the answer, but keeps what was typed.
    pub(super) is_skipped: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Sheet {
    pub(super) entries: Vec<Entry>,
    pub(super) note: String,
    pub(super) remember: bool,
}

impl Entry {
    pub(super) fn has_words(&self) -> bool {
        !self.words.trim().is_empty()
    }

    pub(super) fn is_answered(&self) -> bool {
        !self.is_skipped && (!self.chosen.is_empty() || self.has_words())
    }

    pub(super) fn has(&self, option: usize) -> bool {
        self.chosen.contains(&option)
    }

    pub(super) fn choose(&mut self, option: usize, is_multiple: bool) {
        self.chosen.retain(|other| is_multiple && *other != option);
        self.chosen.push(option);
        self.chosen.sort_unstable();
        self.is_skipped = false;
    }

    pub(super) fn toggle(&mut self, option: usize, is_multiple: bool) {
        if self.has(option) {
            self.chosen.retain(|other| *other != option);
        } else {
            self.choose(option, is_multiple);
        }
    }

    pub(super) fn skip(&mut self) {
        self.chosen.clear();
        self.is_skipped = true;
    }
}

impl Sheet {
    pub(super) fn new(request: &Request) -> Self {
        Self {
            entries: vec![Entry::default(); request.questions.len()],
            note: String::new(),
            remember: false,
        }
    }

    /// Takes what still fits the request.
    pub(super) fn from_draft(request: &Request, draft: &Answer) -> Self {
        let entries = request.questions.iter().map(|question| {
            let Some(drafted) = draft.get(&question.id) else {
                return Entry::default();
            };
            let mut entry = Entry {
                words: describe::words(drafted)
                    .cloned()
                    .filter(|_| question.allow_text)
                    .unwrap_or_default(),
                note: drafted.note.clone().unwrap_or_default(),
                is_skipped: is_set_aside(drafted),
                chosen: Vec::new(),
            };
            for option in drafted
                .selected
                .iter()
                .filter_map(|label| question.position(label))
            {
                entry.choose(option, question.multi_select);
            }
            entry
        });
        Self {
            entries: entries.collect(),
            note: draft.note.clone().unwrap_or_default(),
            remember: draft.remember && request.kind == Kind::Question,
        }
    }

    pub(super) fn text(&self, field: Field) -> &str {
        match field {
            Field::Words(index) => &self.entries[index].words,
            Field::Note(index) => &self.entries[index].note,
            Field::Whole => &self.note,
        }
    }

    pub(super) fn write(&mut self, request: &Request, field: Field, text: String) {
        match field {
            Field::Words(index) if text != self.entries[index].words => {
                let entry = &mut self.entries[index];
                // Who picks "Allow" and then writes "no, wait" does not mean both.
                if entry.words.is_empty() && !request.questions[index].multi_select {
                    entry.chosen.clear();
                }
                (entry.words, entry.is_skipped) = (text, false);
            }
            Field::Words(_) => {}
            Field::Note(index) => self.entries[index].note = text,
            Field::Whole => self.note = text,
        }
    }

    /// Chooses the recommendation wherever the person has decided nothing. Returns how many.
    pub(super) fn take_recommendations(&mut self, request: &Request) -> usize {
        let mut taken = 0;
        for (entry, question) in self.entries.iter_mut().zip(&request.questions) {
            if let Some(option) = question
                .recommended
                .filter(|_| !entry.is_answered() && !entry.is_skipped)
            {
                entry.choose(option, question.multi_select);
                taken += 1;
            }
        }
        taken
    }

    /// All of it, skips and their words included.
    pub(super) fn draft(&self, request: &Request) -> Answer {
        self.to_answer(request, true)
    }

    /// What would be sent.
    pub(super) fn answer(&self, request: &Request) -> Answer {
        self.to_answer(request, false)
    }

    fn to_answer(&self, request: &Request, keeps_skips: bool) -> Answer {
        let written = |text: &String| (!text.trim().is_empty()).then(|| text.clone());
        let mut answer = Answer::new();
        for (entry, question) in self.entries.iter().zip(&request.questions) {
            let label = |option: &usize| Some(question.options.get(*option)?.label.clone());
            let mut part = QuestionAnswer::new(&question.id);
            part.selected = entry.chosen.iter().filter_map(label).collect();
            part.text = written(&entry.words).filter(|_| !entry.is_skipped);
            part.skipped_text = (keeps_skips && entry.is_skipped).then(|| entry.words.clone());
            part.note = written(&entry.note);
            if !part.is_skipped() || part.note.is_some() || part.skipped_text.is_some() {
                answer.answers.push(part);
            }
        }
        answer.note = written(&self.note);
        answer.remember = self.remember;
        answer
    }
}

/// Whether a draft's question was skipped on purpose, and not answered elsewhere since.
fn is_set_aside(entry: &QuestionAnswer) -> bool {
    entry.skipped_text.is_some() && entry.is_skipped()
}

/// Joins a stored draft that came late with what was typed meanwhile, and loses no text of either.
pub(crate) fn merge_drafts(mut stored: Answer, typed: &Answer) -> Answer {
    fn join(stored: &mut Option<String>, typed: Option<&String>) {
        *stored = match (stored.take(), typed) {
            (Some(stored), Some(typed)) if !typed.contains(&stored) => {
                Some(format!("{stored}\n{typed}"))
            }
            (stored, typed) => typed.cloned().or(stored),
        };
    }
    for typed in &typed.answers {
        let entry = stored.entry(&typed.id);
        let is_decided = !typed.is_skipped() || is_set_aside(typed);
        let skips = is_set_aside(if is_decided { typed } else { entry });
        let mut words = describe::words(entry).cloned();
        join(&mut words, describe::words(typed));
        if is_decided {
            entry.selected.clone_from(&typed.selected);
        }
        (entry.text, entry.skipped_text) = match skips {
            true => (None, Some(words.unwrap_or_default())),
            false => (words, None),
        };
        join(&mut entry.note, typed.note.as_ref());
    }
    join(&mut stored.note, typed.note.as_ref());
    stored.remember |= typed.remember;
    stored
}
