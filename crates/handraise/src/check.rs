//! The one place where an answer is checked against its request.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::answer::written;
use crate::text::{excerpt, quoted_list};
use crate::{
    Answer, AnswerError, AskResult, Attachment, MASK, Question, QuestionAnswer, Request, limits,
};

/// An answer that fits its request. Only [`Request::check`] makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckedAnswer(Answer);

impl CheckedAnswer {
    /// The answer, with one entry per question, labels in option order, numbers and dates in their
    /// one form, and any edits in `input`.
    pub fn as_answer(&self) -> &Answer {
        &self.0
    }
}

impl Request {
    /// Checks that an answer fits this request.
    ///
    /// # Errors
    ///
    /// If it answers nothing, names an unknown question or label, breaks a question's limits, or
    /// grants an edit that does not fit the action.
    pub fn check(&self, answer: &Answer) -> Result<CheckedAnswer, AnswerError> {
        if answer.size() > limits::ANSWER_BYTES {
            return Err(AnswerError::TooLarge);
        }
        for (index, entry) in answer.answers.iter().enumerate() {
            if self.question(&entry.id).is_none() {
                let known = quoted_list(self.questions.iter().map(|question| &question.id));
                return Err(AnswerError::UnknownQuestion {
                    id: excerpt(&entry.id),
                    known,
                });
            }
            if answer.answers[..index]
                .iter()
                .any(|earlier| earlier.id == entry.id)
            {
                return Err(AnswerError::Repeated {
                    id: excerpt(&entry.id),
                });
            }
        }
        let answers = (self.questions.iter().zip(1..))
            .map(|(question, number)| check_entry(question, number, answer.get(&question.id)))
            .collect::<Result<Vec<_>, _>>()?;
        Attachment::check_all(&answer.attachments)?;
        let mut attachments = Vec::<Attachment>::new();
        for file in &answer.attachments {
            self.check_file(file)?;
            if !attachments.iter().any(|earlier| earlier.id == file.id) {
                attachments.push(file.clone());
            }
        }
        let is_answered_by_files = !attachments.is_empty() && self.takes_files_alone();
        if answers.iter().all(QuestionAnswer::is_skipped) && !is_answered_by_files {
            return Err(AnswerError::Empty);
        }
        let remember = answer.remember && self.can_be_remembered() && attachments.is_empty();
        let edited = match &self.action {
            // A half-made edit must not stand in the way of a "no".
            Some(action) if action.editable && !self.is_granted_by(answer) => None,
            Some(action) => action.edited_by(answer)?,
            None if answer.input.is_none() && answer.edits.is_empty() => None,
            None => return Err(AnswerError::NotEditable),
        };
        Ok(CheckedAnswer(Answer {
            answers,
            note: written(answer.note.as_deref()),
            remember,
            input: edited.map(Value::Object),
            edits: BTreeMap::new(),
            attachments,
        }))
    }

    /// As [`Request::check`], for the answer in a result, whose secrets may have been taken out.
    ///
    /// # Errors
    ///
    /// As [`Request::check`].
    pub fn check_result(&self, result: &AskResult) -> Result<CheckedAnswer, AnswerError> {
        let mut answer = result.to_answer();
        for entry in result.answers.iter().filter(|entry| entry.secret) {
            if self.question(&entry.id).is_some_and(|it| it.secret) {
                answer.entry(&entry.id).text = Some(MASK.to_owned());
            }
        }
        self.check(&answer)
    }
}

fn check_entry(
    question: &Question,
    number: usize,
    entry: Option<&QuestionAnswer>,
) -> Result<QuestionAnswer, AnswerError> {
    let left_out = QuestionAnswer::default();
    let entry = entry.unwrap_or(&left_out);
    if question.required && entry.is_skipped() {
        let id = question.id.clone();
        return Err(AnswerError::Required { id, number });
    }
    let id = || excerpt(&question.id);
    let all_labels = || question.options.iter().map(|option| &option.label);
    if let Some(label) = entry
        .selected
        .iter()
        .find(|label| question.position(label).is_none())
    {
        let advice = if question.options.is_empty() {
            "it is answered in `text`".to_owned()
        } else {
            format!("choose from {}", quoted_list(all_labels()))
        };
        return Err(AnswerError::UnknownLabel {
            id: id(),
            // A secret that was sent in the wrong field must not come back in the error.
            label: excerpt(question.shown(label)),
            advice,
        });
    }
    let selected: Vec<_> = all_labels()
        .filter(|label| entry.selected.contains(label))
        .cloned()
        .collect();
    if selected.len() > 1 && !question.multi_select {
        return Err(AnswerError::TooManyLabels {
            id: id(),
            count: selected.len(),
        });
    }
    let text = written(entry.text.as_deref());
    if text.is_some() && !question.allow_text {
        return Err(AnswerError::TextNotAllowed {
            id: id(),
            labels: quoted_list(all_labels()),
        });
    }
    let text = text.map(|text| question.read(&text)).transpose();
    let text = text.map_err(|problem| AnswerError::BadInput {
        id: question.id.clone(),
        number,
        problem,
    })?;
    Ok(QuestionAnswer {
        id: question.id.clone(),
        selected,
        text,
        note: written(entry.note.as_deref()),
        skipped_text: None,
    })
}
