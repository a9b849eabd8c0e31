//! Whether two calls ask the very same, so that the answer to one may be reused for the other.
//!
//! The two must agree in all that the person saw: questions, context, options, descriptions,
//! previews and files. The order of options may differ. So may the spacing between words, except in
//! the context, in previews, in a text of several lines, and between backticks or double quotes.
//!
//! Case counts, so "Drop table Users?" and "Drop table users?" are remembered apart. The exception
//! is a call in which even the opening "Which" or "What" has another case, as in "Which store?" and
//! "which STORE?". There case counts only where spacing does, and in words such as `fooBar`.

use std::collections::BTreeSet;

use handraise::{Choice, Question, Request, Status};
use jiff::{SignedDuration, Timestamp};

use crate::store::json;
use crate::{Record, sha256_hex};

/// The marks around text that is meant to the letter.
const QUOTES: &[char] = &['`', '"', '“', '”'];

/// Finds the calls that may be the same, of which [`is_same`] then picks those that are. It leaves
/// out all case and spacing, and must stay so, since release 0.1.0 stored it.
pub(crate) fn hash(project: &str, request: &Request) -> String {
    let (context, questions) = outline(request, fold, fold);
    sha256_hex(json(&(project, context, questions)))
}

/// Whether the two ask the same, by the rules at the top of this file. Nothing tells `PATH` from a
/// stressed `path`, so case counts unless the model did not keep it at all.
pub(crate) fn is_same(one: &Request, other: &Request) -> bool {
    let wording: fn(&str) -> String = match is_recased(one, other) {
        true => |text| respell(text, lower_if_plain),
        false => |text| respell(text, str::to_owned),
    };
    outline(one, wording, str::to_owned) == outline(other, wording, str::to_owned)
        && particulars(one) == particulars(other)
}

/// Gives what [`hash`] has no place for: the files that are shown, and what each question takes.
fn particulars(request: &Request) -> String {
    let questions = request.questions.iter().map(|it| {
        let options = (it.options.iter()).map(|it| json(&(fold(&it.label), &it.attachments)));
        let options = BTreeSet::from_iter(options);
        (it.secret, it.required, &it.input, options)
    });
    json(&(&request.attachments, Vec::from_iter(questions)))
}

/// Whether even the "Which" or "What" that opens each question, and is no name, has another case.
fn is_recased(one: &Request, other: &Request) -> bool {
    (one.questions.iter().zip(&other.questions)).all(|(one, other)| {
        let [one, other] = [one, other].map(|it| it.question.split_whitespace().next());
        one != other && one.is_some_and(|word| matches!(&*fold(word), "which" | "what"))
    })
}

/// A question's texts, those of its options in a fixed order, and its two flags.
type QuestionOutline = ([String; 3], Vec<[String; 3]>, bool, bool);

/// All that a person sees of a request, with each text put through one of the two functions.
fn outline(
    request: &Request,
    wording: fn(&str) -> String,
    markdown: fn(&str) -> String,
) -> (String, Vec<QuestionOutline>) {
    fn or_empty(text: &Option<String>) -> &str {
        text.as_deref().unwrap_or_default()
    }
    let option = |it: &Choice| {
        let [label, description] = [&it.label, or_empty(&it.description)].map(wording);
        [label, description, markdown(or_empty(&it.preview))]
    };
    let question = |it: &Question| {
        let mut options = Vec::from_iter(it.options.iter().map(option));
        options.sort();
        let texts = [
            or_empty(&it.header),
            &it.question,
            or_empty(&it.placeholder),
        ];
        (texts.map(wording), options, it.multi_select, it.allow_text)
    };
    let questions = request.questions.iter().map(question).collect();
    (markdown(or_empty(&request.context)), questions)
}

/// The text without its case and spacing.
pub(crate) fn fold(text: &str) -> String {
    Vec::from_iter(text.to_lowercase().split_whitespace()).join(" ")
}

/// The text with single spaces and each word as `spell` gives it. Quoted text stays as it is, and so
/// does a text of several lines.
fn respell(text: &str, spell: fn(&str) -> String) -> String {
    if text.contains('\n') {
        return text.to_owned();
    }
    let (before, rest) = text.split_at(text.find(QUOTES).unwrap_or(text.len()));
    let after = rest.rsplit(QUOTES).next().unwrap_or_default();
    let quoted = &rest[..rest.len() - after.len()];
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(spell)).join(" ");
    [&words(before), quoted, &words(after)].concat()
}

fn lower_if_plain(word: &str) -> String {
    match is_plain(word) {
        true => word.to_lowercase(),
        false => word.to_owned(),
    }
}

/// Whether a word's case can be ignored. That holds for `store?`, `Store` and `STORE`, but not for
/// `fooBar`, `MAX_SIZE`, `Cargo.toml` or `-D`.
fn is_plain(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ':', ';', '?', '!']);
    let has_inner_capital = word.chars().skip(1).any(char::is_uppercase);
    let is_mixed = has_inner_capital && word.contains(char::is_lowercase);
    word.chars().all(char::is_alphabetic) && !is_mixed
}

impl Record {
    /// The second in which the answer that it reuses was given, if it reuses one.
    pub(crate) fn reused_second(&self) -> Option<std::ops::Range<Timestamp>> {
        let by = (self.result.by.as_ref()).filter(|_| self.status() == Status::Remembered)?;
        let start: Timestamp = by.at.as_ref()?.parse().ok()?;
        Some(start..start.checked_add(SignedDuration::from_secs(1)).ok()?)
    }

    /// Picks the request whose answer this one reuses. A result says only who gave that, and when.
    pub(crate) fn original_among(&self, records: impl IntoIterator<Item = Self>) -> Option<Self> {
        let second = self.reused_second()?;
        let traits = |it: &Self| {
            let name = it.result.by.as_ref().map(|by| by.name.clone());
            let answers = it.result.answers.iter().map(|entry| {
                let mut values = Vec::from_iter(entry.values().map(fold));
                values.sort();
                values
            });
            let call = hash(&it.asker.project, &it.request);
            (name, call, Vec::from_iter(answers))
        };
        let was_in_time = |at| second.contains(&at) && at <= self.asked_at;
        let wanted = traits(self);
        (records.into_iter())
            .filter(|it| it.status() == Status::Answered && it.settled_at.is_some_and(was_in_time))
            .filter(|it| traits(it) == wanted)
            // An earlier release also reused answers for calls that only had the same hash.
            .max_by_key(|it| {
                let is_same = is_same(&it.request, &self.request);
                (is_same, it.remember, it.settled_at)
            })
    }
}
