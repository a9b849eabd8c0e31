//! The questions of a run, and how their results read to the model.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use handraise::{AskResult, Assumption, Attachment, Question, QuestionResult, Request, Status};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A question that the agent went ahead on, and that nobody has answered yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OpenAssumption {
    /// The id of the pending request.
    pub request: String,
    /// What was asked.
    pub question: String,
    /// What the agent went on with.
    pub assumed: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Questions(Vec<Asked>);

/// One round of questions, and what the model has been told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(crate) key: String,
    pub(crate) request: Request,
    pub(crate) sent: Value,
    pub(crate) result: AskResult,
}

impl Questions {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a round, or brings one up to date.
    pub(crate) fn record(&mut self, asked: Asked) {
        match self.0.iter_mut().find(|known| known.key == asked.key) {
            Some(known) => *known = asked,
            None => self.0.push(asked),
        }
    }

    pub(crate) fn pending(&self) -> impl Iterator<Item = &Asked> {
        self.0.iter().filter(|asked| asked.is_pending())
    }

    /// The files of the requests that will be put again, to learn their results.
    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut Attachment> {
        let pending = self.0.iter_mut().filter(|asked| asked.is_pending());
        pending.flat_map(|asked| asked.request.files_mut())
    }

    pub(crate) fn secret_files(&self) -> impl Iterator<Item = &String> {
        let answers = self.0.iter().flat_map(|asked| &asked.result.answers);
        answers.flat_map(|answer| &answer.file)
    }

    pub(crate) fn open(&self) -> Vec<OpenAssumption> {
        let assumptions = self.pending().flat_map(|asked| {
            asked
                .request
                .questions
                .iter()
                .map(|question| OpenAssumption {
                    request: asked.result.id.clone(),
                    question: question.question.clone(),
                    assumed: question.assume.clone().unwrap_or_default(),
                })
        });
        assumptions.collect()
    }

    /// The round that held this question already. Under another context, with other files or with
    /// all other options, the same words are another question: one "yes" must not be spent twice.
    pub(crate) fn earlier(&self, request: &Request, question: &Question) -> Option<&Asked> {
        let context = |request: &Request| request.context.as_deref().map(plain);
        let labels = |question: &Question| -> HashSet<String> {
            question
                .options
                .iter()
                .map(|option| plain(&option.label))
                .collect()
        };
        let is_same = |known: &Question| {
            let (old, new) = (labels(known), labels(question));
            plain(&known.question) == plain(&question.question)
                && known.secret == question.secret
                && (new.is_empty() && old.is_empty() || !old.is_disjoint(&new))
        };
        self.0.iter().find(|asked| {
            (request.context.is_none() || context(&asked.request) == context(request))
                && (request.files().next().is_none() || asked.request.files().eq(request.files()))
                && asked.request.questions.iter().any(is_same)
                && !(question.secret && asked.has_lost_secret())
        })
    }

    /// Every round after the first `skipped`, if there is one.
    pub(crate) fn summary(&self, skipped: usize) -> Option<String> {
        let rounds: Vec<String> = self.0.iter().skip(skipped).map(Asked::describe).collect();
        (!rounds.is_empty()).then(|| rounds.join("\n"))
    }
}

impl Asked {
    pub(crate) fn is_pending(&self) -> bool {
        !self.result.status.is_settled()
    }

    /// Whether the work that was done ahead of this result can stand.
    pub(crate) fn has_held(&self) -> bool {
        let held = |answer: &QuestionResult| answer.assumption == Some(Assumption::Held);
        !self.result.answers.is_empty()
            && self.result.answers.iter().all(held)
            && self.result.attachments.is_empty()
    }

    /// Whether a secret was given whose file is gone, so that it can only be asked for again.
    fn has_lost_secret(&self) -> bool {
        let is_there = |file: &String| Path::new(file).exists();
        let is_lost = |it: &QuestionResult| it.secret && !it.file.as_ref().is_some_and(is_there);
        self.result.answers.iter().any(is_lost)
    }

    /// Words the round for the model. It stands alone, so it can be shown long after the call.
    pub(crate) fn describe(&self) -> String {
        let mut text = String::new();
        for (position, question) in self.request.questions.iter().enumerate() {
            let _ = writeln!(text, "Question: {}", question.question);
            if let Some(assumed) = &question.assume {
                let _ = writeln!(text, "You assumed: {assumed}");
            }
            if let Some(answer) = self.result.answers.get(position) {
                describe_answer(answer, &mut text);
            }
        }
        if let Some(note) = &self.result.note
            && !self.result.answers.is_empty()
        {
            let _ = writeln!(text, "Note: {note}");
        }
        // The result's own advice for this case names a `wait` tool, which this agent lacks.
        text + match self.result.status {
            Status::Pending => {
                "Nobody has answered yet. Go on with your assumption; you will be told whether it \
                 held. If you finish first, say that it is still open."
            }
            _ => &self.result.next,
        }
    }
}

fn describe_answer(answer: &QuestionResult, text: &mut String) {
    let value = if answer.skipped {
        "(skipped)".to_owned()
    } else {
        answer.shown()
    };
    let verdict = match answer.assumption {
        Some(Assumption::Held) => " (your assumption held)",
        _ => "",
    };
    let _ = writeln!(text, "Answer: {value}{verdict}");
    if let Some(note) = &answer.note {
        let _ = writeln!(text, "Note: {note}");
    }
}

/// Drops case, spacing and closing punctuation. Other marks count: `C#` is not `C++`.
fn plain(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words
        .join(" ")
        .trim_end_matches(['?', '？', '.', '!', ' '])
        .to_lowercase()
}
