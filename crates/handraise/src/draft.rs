//! An answer while a person fills it in. The rules of answering are here, and surfaces only draw
//! a draft and feed it.

use std::collections::BTreeMap;

use crate::action::as_text;
use crate::answer::written;
use crate::approval::DENY;
use crate::text::is_blank;
use crate::{
    Action, Answer, AnswerError, Attachment, AttachmentError, EditableValue, InputError, Kind,
    Question, QuestionAnswer, Reply, Request,
};

/// What a person has chosen and written so far.
///
/// ```
/// use handraise::{Answer, Call, Draft, Field};
///
/// let call = Call::read(r#"{"kind": "approval", "question": "Deploy?"}"#)?;
/// let mut draft = Draft::new(call.request);
/// draft.choose(0, 0);
/// draft.write(Field::Words(0), "no, wait");
/// assert_eq!(draft.finish()?, Answer::new().text("q1", "no, wait"));
/// # Ok::<_, Box<dyn std::error::Error>>(())
/// ```
///
/// Questions and options go by their index. As with a slice, one that is out of range panics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    request: Request,
    /// Blank text is kept here, since it may be the start of more.
    answer: Answer,
    editable: Vec<EditableValue>,
}

/// A place for typed text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// Own words in answer to the question with this index.
    Words(usize),
    /// The note on the question with this index.
    Note(usize),
    /// The note on the whole.
    Whole,
    /// The value with this index among the draft's [`editable`](Draft::editable) ones.
    Input(usize),
}

/// How far a person has come with one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Nothing is decided. A note does not count.
    Open,
    /// It has a choice or own words.
    Answered,
    /// It was left out on purpose.
    Skipped,
}

impl Draft {
    /// A draft with nothing in it. A recommendation is not chosen.
    pub fn new(request: Request) -> Self {
        Self {
            editable: request
                .action
                .iter()
                .flat_map(Action::editable_values)
                .collect(),
            request,
            answer: Answer::new(),
        }
    }

    /// Goes on from what [`to_stored`](Self::to_stored) gave, on this surface or another. It takes
    /// only what fits the request.
    pub fn resume(request: Request, stored: &Answer) -> Self {
        let stored = &request.without_secrets(stored);
        let mut draft = Self::new(request);
        draft.answer.answers = (draft.request.questions.iter())
            .filter_map(|question| Some(what_fits(question, stored.get(&question.id)?)))
            .collect();
        draft.answer.note.clone_from(&stored.note);
        draft.answer.attachments.clone_from(&stored.attachments);
        draft.remember(stored.remember);
        for index in 0..draft.request.questions.len() {
            draft.let_words_win(index);
        }
        for index in 0..draft.editable.len() {
            let key = &draft.editable[index].key;
            let in_input = || Some(as_text(stored.input.as_ref()?.get(key)?));
            if let Some(text) = stored.edits.get(key).cloned().or_else(in_input) {
                draft.write(Field::Input(index), text);
            }
        }
        draft
    }

    /// As [`resume`](Self::resume), but a secret that is being typed here stays. No stored draft has one.
    pub fn reload(&mut self, stored: &Answer) {
        let before = std::mem::replace(self, Self::resume(self.request.clone(), stored));
        for (index, question) in before.request.questions.iter().enumerate() {
            if question.secret && before.has_words(index) {
                self.write(Field::Words(index), before.text(Field::Words(index)));
            }
        }
    }

    /// The request that this answers.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The values of the action that the person may change, as they were proposed.
    pub fn editable(&self) -> &[EditableValue] {
        &self.editable
    }

    /// The values that the person has changed, by key, as they were typed.
    pub fn edits(&self) -> &BTreeMap<String, String> {
        &self.answer.edits
    }

    /// Whether the person has changed any of them.
    pub fn is_edited(&self) -> bool {
        !self.answer.edits.is_empty()
    }

    /// The action with the person's changes, to show before they allow it.
    ///
    /// # Errors
    ///
    /// If a change does not fit the action.
    pub fn edited_action(&self) -> Result<Option<Action>, AnswerError> {
        let Some(action) = &self.request.action else {
            return Ok(None);
        };
        Ok((action.edited_by(&self.answer)?).map(|input| action.with_input(input)))
    }

    /// Whether sending it now would grant an approval.
    pub fn grants(&self) -> bool {
        self.request.is_granted_by(&self.answer)
    }

    /// False for an option of an approval that own words stand against, which is any but `Deny`.
    /// Choosing it does nothing, so a surface says why.
    pub fn can_choose(&self, question: usize, option: usize) -> bool {
        let label = &self.request.questions[question].options[option].label;
        self.request.kind != Kind::Approval || !self.has_words(question) || label == DENY
    }

    /// Chooses an option, in place of another where the question takes one.
    pub fn choose(&mut self, question: usize, option: usize) {
        if !self.can_choose(question, option) {
            return;
        }
        let asked = &self.request.questions[question];
        let mut labels = match asked.multi_select {
            true => self.chosen(question).to_vec(),
            false => Vec::new(),
        };
        labels.push(asked.options[option].label.clone());
        self.select(question, labels);
    }

    /// Takes the choice of an option back.
    pub fn unchoose(&mut self, question: usize, option: usize) {
        let label = self.request.questions[question].options[option]
            .label
            .clone();
        (self.part_mut(question).selected).retain(|chosen| *chosen != label);
    }

    /// Makes these labels the question's whole choice. Own words stay beside it, and words that a
    /// skip has set aside stay aside.
    pub fn select(&mut self, question: usize, mut labels: Vec<String>) {
        labels.sort_by_cached_key(|label| self.request.questions[question].position(label));
        labels.dedup();
        let part = self.part_mut(question);
        (part.skipped_text).take_if(|words| words.is_empty() && !labels.is_empty());
        part.selected = labels;
        self.let_words_win(question);
    }

    /// Replaces a field's text. Own words go beside a choice, but on an approval they take back
    /// any that may grant it: who picks "Allow" and then writes "no, wait" does not mean both.
    pub fn write(&mut self, field: Field, text: impl Into<String>) {
        let text = Some(text.into()).filter(|text| !text.is_empty());
        match field {
            Field::Whole => self.answer.note = text,
            Field::Note(question) => self.part_mut(question).note = text,
            Field::Words(question) => {
                let part = self.part_mut(question);
                (part.text, part.skipped_text) = (text, None);
                self.let_words_win(question);
            }
            Field::Input(index) => {
                let (proposed, text) = (&self.editable[index], text.unwrap_or_default());
                match text == proposed.text {
                    true => self.answer.edits.remove(&proposed.key),
                    false => self.answer.edits.insert(proposed.key.clone(), text),
                };
            }
        }
    }

    fn let_words_win(&mut self, question: usize) {
        if self.request.kind == Kind::Approval && self.has_words(question) {
            (self.part_mut(question).selected).retain(|label| label == DENY);
        }
    }

    /// Leaves a question out on purpose. Its words are set aside: kept, but not sent until the
    /// person writes there again. It does nothing unless the question [can be skipped](Self::can_skip).
    pub fn skip(&mut self, question: usize) {
        if !self.can_skip(question) {
            return;
        }
        let words = self.text(Field::Words(question)).to_owned();
        self.clear(question);
        self.part_mut(question).skipped_text = Some(words);
    }

    /// False for a required question, so a surface says why.
    pub fn can_skip(&self, question: usize) -> bool {
        !self.request.questions[question].required
    }

    /// Adds a file to the answer, unless it is there already.
    ///
    /// # Errors
    ///
    /// If that would be past the limits for one answer, or the request [refuses](Request::check_file) it.
    pub fn attach(&mut self, file: Attachment) -> Result<(), AttachmentError> {
        self.request.check_file(&file)?;
        Attachment::check_all(self.attachments().iter().chain([&file]))?;
        if !self.attachments().iter().any(|it| it.id == file.id) {
            self.answer.attachments.push(file);
        }
        self.remember(false);
        Ok(())
    }

    /// Takes the file with this id out of the answer.
    pub fn detach(&mut self, id: &str) {
        self.answer.attachments.retain(|file| file.id != id);
    }

    /// The files of the answer.
    pub fn attachments(&self) -> &[Attachment] {
        &self.answer.attachments
    }

    /// Removes a question's choice and own words. Its note stays.
    pub fn clear(&mut self, question: usize) {
        self.select(question, Vec::new());
        self.write(Field::Words(question), "");
    }

    /// Does what a typed line says: it chooses, writes or skips.
    pub fn take(&mut self, question: usize, reply: Reply) {
        match reply {
            Reply::Selected(labels) => self.select(question, labels),
            Reply::Text(words) => self.write(Field::Words(question), words),
            Reply::Skip => self.skip(question),
        }
    }

    /// Chooses the recommendation of every question that is still open, and says how many.
    pub fn recommend(&mut self) -> usize {
        let open: Vec<_> = self.open_recommendations().collect();
        for &(question, option) in &open {
            self.choose(question, option);
        }
        open.len()
    }

    /// Whether [`recommend`](Self::recommend) would choose anything.
    pub fn can_recommend(&self) -> bool {
        self.open_recommendations().next().is_some()
    }

    /// Asks for the answer to be reused, or no longer, if it can be.
    pub fn remember(&mut self, on: bool) {
        self.answer.remember = on && self.can_remember();
    }

    /// False for an approval and a secret, which a person must give each time, and with files.
    pub fn can_remember(&self) -> bool {
        self.request.can_be_remembered() && self.attachments().is_empty()
    }

    /// Whether the answer is to be reused.
    pub fn remembers(&self) -> bool {
        self.answer.remember
    }

    /// The chosen labels, in option order.
    pub fn chosen(&self, question: usize) -> &[String] {
        self.part(question).map_or(&[], |part| &part.selected)
    }

    /// Whether an option is chosen.
    pub fn is_chosen(&self, question: usize, option: usize) -> bool {
        let label = &self.request.questions[question].options[option].label;
        self.chosen(question).contains(label)
    }

    /// The text to edit in a field, also where a skip has set it aside.
    pub fn text(&self, field: Field) -> &str {
        let text = match field {
            Field::Whole => self.answer.note.as_ref(),
            Field::Note(question) => self.part(question).and_then(|part| part.note.as_ref()),
            Field::Words(question) => (self.part(question))
                .and_then(|part| part.text.as_ref().or(part.skipped_text.as_ref())),
            Field::Input(index) => {
                let proposed = &self.editable[index];
                (self.answer.edits.get(&proposed.key)).or(Some(&proposed.text))
            }
        };
        text.map_or("", |text| text)
    }

    /// The asker's text to edit, while the question is open. A surface puts it in its editor, and
    /// writes it here once the person edits or confirms it, so that it is never sent unseen.
    pub fn offered(&self, question: usize) -> Option<&str> {
        let input = self.request.questions[question].input.as_ref()?;
        (input.initial.as_deref()).filter(|_| self.progress(question) == Progress::Open)
    }

    /// Why a question's own words do not fit its type or its bounds.
    pub fn problem(&self, question: usize) -> Option<InputError> {
        let words = Some(self.text(Field::Words(question))).filter(|_| self.has_words(question))?;
        self.request.questions[question].read(words).err()
    }

    /// Whether own words would be sent for a question.
    pub fn has_words(&self, question: usize) -> bool {
        let words = self.part(question).and_then(|part| part.text.as_deref());
        !words.is_none_or(is_blank)
    }

    /// Whether a question's [catch-all](Question::other) is chosen, with no words or note that say
    /// what it stands for.
    pub fn lacks_words(&self, question: usize) -> bool {
        let is_noted = |field| !is_blank(self.text(field));
        let is_explained = self.has_words(question)
            || is_noted(Field::Note(question))
            || (self.request.questions.len() == 1 && is_noted(Field::Whole));
        let other = self.request.questions[question].other();
        !is_explained && other.is_some_and(|other| self.is_chosen(question, other))
    }

    /// The first question that [lacks words](Self::lacks_words).
    pub fn first_lacking_words(&self) -> Option<usize> {
        (0..self.request.questions.len()).find(|&question| self.lacks_words(question))
    }

    /// How far the person has come with a question.
    pub fn progress(&self, question: usize) -> Progress {
        match self.part(question) {
            Some(part) if !part.is_skipped() => Progress::Answered,
            Some(part) if part.skipped_text.is_some() => Progress::Skipped,
            _ => Progress::Open,
        }
    }

    /// How many questions would go without an answer.
    pub fn missing(&self) -> usize {
        let all = 0..self.request.questions.len();
        (all.filter(|&question| self.progress(question) != Progress::Answered)).count()
    }

    /// All but its secrets, skips and their words included, to keep until the person comes back.
    pub fn to_stored(&self) -> Answer {
        self.request.without_secrets(&self.tidied(true))
    }

    /// What would be sent now. For review, its words go through [`Question::shown`].
    pub fn to_answer(&self) -> Answer {
        self.tidied(false)
    }

    /// The answer to send.
    ///
    /// # Errors
    ///
    /// As [`Request::check`], most often because nothing is answered, and if a question
    /// [lacks words](Self::lacks_words).
    pub fn finish(&self) -> Result<Answer, AnswerError> {
        if let Some(question) = self.first_lacking_words() {
            return Err(AnswerError::LacksWords {
                number: question + 1,
            });
        }
        let answer = self.to_answer();
        self.request.check(&answer).map(|_| answer)
    }

    /// As it is held, with an entry for each question that was touched.
    pub(crate) fn as_answer(&self) -> &Answer {
        &self.answer
    }

    fn tidied(&self, keeps_skips: bool) -> Answer {
        let tidy = |part: &QuestionAnswer| QuestionAnswer {
            id: part.id.clone(),
            selected: part.selected.clone(),
            text: written(part.text.as_deref()),
            note: written(part.note.as_deref()),
            skipped_text: part.skipped_text.clone().filter(|_| keeps_skips),
        };
        let parts = (0..self.request.questions.len()).filter_map(|question| self.part(question));
        Answer {
            answers: (parts.map(tidy))
                .filter(|part| *part != QuestionAnswer::new(&part.id))
                .collect(),
            note: written(self.answer.note.as_deref()),
            remember: self.answer.remember,
            input: None,
            edits: self.answer.edits.clone(),
            attachments: self.answer.attachments.clone(),
        }
    }

    fn open_recommendations(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.request.questions.iter().enumerate())
            .filter(|(index, _)| self.progress(*index) == Progress::Open)
            .filter(|(_, question)| question.recommendation().is_some())
            .filter_map(|(index, question)| Some((index, question.recommended?)))
    }

    fn part(&self, question: usize) -> Option<&QuestionAnswer> {
        self.answer.get(&self.request.questions[question].id)
    }

    fn part_mut(&mut self, question: usize) -> &mut QuestionAnswer {
        self.answer.entry(&self.request.questions[question].id)
    }
}

fn what_fits(question: &Question, stored: &QuestionAnswer) -> QuestionAnswer {
    let labels = question.options.iter().map(|option| &option.label);
    let chosen = labels.filter(|label| stored.selected.contains(label));
    let most = if question.multi_select { usize::MAX } else { 1 };
    let text = written(stored.text.as_deref()).filter(|_| question.allow_text);
    QuestionAnswer {
        id: question.id.clone(),
        selected: chosen.take(most).cloned().collect(),
        note: stored.note.clone(),
        skipped_text: stored.skipped_text.clone().filter(|_| text.is_none()),
        text,
    }
}
