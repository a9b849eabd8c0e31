//! Secrets, which go to their asker and nowhere else.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Answer, AskResult, Mode, Question, QuestionAnswer, QuestionResult, Request};

/// What is shown in place of a secret, whatever its length.
pub const MASK: &str = "••••••••";

/// The secrets of one result, by question id. Its `Debug` shows only the ids.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secrets(BTreeMap<String, String>);

impl Secrets {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The secret that answers the question `id`.
    pub fn get(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_map().entries(self.0.keys().map(|id| (id, MASK)))).finish()
    }
}

impl Request {
    /// Whether any question asks for a secret.
    pub fn has_secret(&self) -> bool {
        self.questions.iter().any(|question| question.secret)
    }

    /// An answer without its own words to secret questions, which is what a draft may keep.
    pub fn without_secrets(&self, answer: &Answer) -> Answer {
        let mut answer = answer.clone();
        answer.answers.retain_mut(|part| {
            if !self.question(&part.id).is_some_and(|it| it.secret) {
                return true;
            }
            part.text = None;
            part.skipped_text.iter_mut().for_each(String::clear);
            *part != QuestionAnswer::new(&part.id)
        });
        answer
    }
}

impl Question {
    /// Own words to this question, as they may be shown.
    pub fn shown<'a>(&self, words: &'a str) -> &'a str {
        match self.secret && !words.is_empty() {
            true => MASK,
            false => words,
        }
    }
}

impl AskResult {
    /// Takes the secrets out, which leaves a result that may be stored and shown.
    pub fn take_secrets(&mut self, request: &Request) -> Secrets {
        let entries = self.answers.iter_mut().filter(|entry| entry.secret);
        let secrets = entries.filter_map(|entry| Some((entry.id.clone(), entry.text.take()?)));
        let secrets = Secrets(secrets.collect());
        if !secrets.is_empty() {
            self.follow_secrets(request);
        }
        secrets
    }

    /// Puts back what [`take_secrets`](Self::take_secrets) gave, for the asker.
    pub fn put_secrets(&mut self, request: &Request, mut secrets: Secrets) {
        if secrets.is_empty() {
            return;
        }
        for entry in self.answers.iter_mut().filter(|entry| entry.secret) {
            entry.text = secrets.0.remove(&entry.id);
        }
        self.follow_secrets(request);
    }

    /// Whether a secret was given that this copy of the result has neither as text nor as a file.
    pub fn lacks_secrets(&self) -> bool {
        self.answers.iter().any(QuestionResult::lacks_secret)
    }

    /// Updates the fields that repeat an entry's text, or that say where it is.
    fn follow_secrets(&mut self, request: &Request) {
        let only = (self.answers.first()).filter(|_| request.mode == Mode::Simple);
        self.answer = only.and_then(|entry| entry.text.clone());
        self.dialect = None;
        self.reword(request);
    }
}

impl QuestionResult {
    /// The [`value`](Self::value) as it may be shown, with a secret masked.
    pub fn shown(&self) -> String {
        let words = match self.secret {
            true => Some(MASK),
            false => self.text.as_deref(),
        };
        let values = self.selected.iter().map(String::as_str).chain(words);
        values.collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn lacks_secret(&self) -> bool {
        self.secret && self.text.is_none() && self.file.is_none()
    }

    /// What a model is told of a secret that it is not given as text.
    pub(crate) fn secret_advice(&self) -> Option<String> {
        let id = &self.id;
        match &self.file {
            Some(file) => {
                let word = shlex::try_quote(file).unwrap_or(file.into());
                Some(format!(
                    "The secret for {id} is in the file {file}. Never read, print or show it. Let a command take it from there, as in `TOKEN=\"$(cat {word})\" command`, and delete the file when you are done."
                ))
            }
            None => self.lacks_secret().then(|| {
                format!(
                    "The secret for {id} is not in this result: it goes to its asker once, and cannot be fetched again after it is collected. If it is still needed, ask for it again."
                )
            }),
        }
    }
}
