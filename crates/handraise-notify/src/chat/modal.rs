//! The form as a modal, for a service that has those: fields from a draft, and entries back into it.
//! No input or output happens here.

use handraise::text::printable_line;
use handraise::{Draft, Field, Kind, Progress, Question};
use handraise_inbox::Record;

use super::action::Action;
use super::form::{Confirming, Effect, Form};
use super::layout::option_name;
use super::transport::{Button, Control, Entries, Entry, FIELD_UNITS, Modal, Row};
use crate::notice::{files, shorten};

/// A modal has room for this many of the largest questions. Any more go on further pages.
const QUESTIONS_A_PAGE: usize = 5;
/// The room for a question's text. Its message has all of it.
const TEXT_BYTES: usize = 3000;
const REMEMBER: &str = "remember";
const REASON: &str = "reason";

/// What a modal does after its entries were kept, but not sent.
pub(super) enum Next {
    /// Shows the page with this question, under the words that were said.
    Page(usize),
    /// Stays as it is, with an error for each of these fields or for none in particular.
    Errors(Vec<(Option<String>, String)>),
}

/// The page with the question at `index`, filled in from a person's form.
pub(super) fn page(record: &Record, form: &Form, index: usize, said: &str) -> Modal {
    let draft = form.draft(&record.request);
    let (questions, count) = (on_page(&draft, index), record.request.questions.len());
    let is_last = questions.end == count;
    let mut rows = Vec::from_iter((!said.is_empty()).then(|| Row::Text(format!("⚠ {said}"))));
    if let Some(action) = &record.request.action {
        rows.push(Row::Text(format!("About: {}", action.gist())));
    }
    for index in questions.clone() {
        rows.extend((!rows.is_empty()).then_some(Row::Divider));
        rows.extend(question_rows(&draft, index));
    }
    if is_last {
        rows.extend(closing_rows(record, &draft));
    }
    let (label, action) = match form.confirming {
        _ if !is_last => ("Next".to_owned(), Action::Send),
        Some(Confirming::Skips) => (
            format!("Skip {} and send", draft.missing()),
            Action::SendWithSkips,
        ),
        _ => ("Send".to_owned(), Action::Send),
    };
    let action = action.encode(record.id(), questions.start);
    Modal {
        title: "Your answer",
        rows,
        button: Button { label, action },
    }
}

/// Confirms a decline, and takes its reason.
pub(super) fn declining(record: &Record) -> Modal {
    let (title, effect) = match record.request.kind {
        Kind::Turn => ("Let it rest", "The agent will not go on."),
        _ => ("Decline", "The agent is told that you will not answer."),
    };
    let subject = printable_line(&record.subject());
    Modal {
        title,
        rows: vec![
            Row::Text(format!("{}\n\n{effect}", shorten(&subject, TEXT_BYTES))),
            text_row(REASON.to_owned(), "Reason", ""),
        ],
        button: Button {
            label: title.to_owned(),
            action: Action::ReallyDecline.encode(record.id(), 0),
        },
    }
}

fn question_rows(draft: &Draft, index: usize) -> Vec<Row> {
    let questions = &draft.request().questions;
    let question = &questions[index];
    let mut rows = vec![Row::Text(text_of(question, index, questions.len()))];
    if !question.options.is_empty() {
        let options = 0..question.options.len();
        rows.push(Row::Field {
            key: choice_key(index),
            name: match question.multi_select {
                true => "Choose any",
                false => "Choose one",
            },
            control: Control::Choice {
                options: (options.clone().map(|it| option_name(question, it))).collect(),
                chosen: options.filter(|it| draft.is_chosen(index, *it)).collect(),
                is_multiple: question.multi_select,
            },
        });
    }
    let (words, note) = (Field::Words(index), Field::Note(index));
    if question.allow_text {
        let name = match question.options.is_empty() {
            true => "Your answer",
            false => "Own words",
        };
        let text = draft.offered(index).unwrap_or(draft.text(words));
        rows.push(text_row(key(words), name, text));
    }
    rows.push(text_row(key(note), "Note", draft.text(note)));
    rows
}

/// What is about the whole answer.
fn closing_rows(record: &Record, draft: &Draft) -> Vec<Row> {
    let (mut rows, note) = (Vec::new(), draft.text(Field::Whole));
    if record.request.questions.len() > 1 || !note.is_empty() {
        rows.push(Row::Divider);
        rows.push(text_row(key(Field::Whole), "Note on the whole", note));
    }
    if let count @ 1.. = draft.attachments().len() {
        rows.push(Row::Text(format!("Your answer has {}.", files(count))));
    }
    if draft.can_remember() && record.rule.is_none() {
        rows.push(Row::Field {
            key: REMEMBER.to_owned(),
            name: "Remember",
            control: Control::Choice {
                options: vec!["Give this answer when it is asked again".to_owned()],
                chosen: Vec::from_iter(draft.remembers().then_some(0)),
                is_multiple: true,
            },
        });
    }
    rows
}

fn text_of(question: &Question, index: usize, count: usize) -> String {
    // The initial text is in the box below.
    let mut question = question.clone();
    (question.input.as_mut()).and_then(|input| input.initial.take());
    let mut text = question.to_plain_text().trim_end().to_owned();
    if text.len() > TEXT_BYTES {
        text = format!("{}\nThe message has all of it.", shorten(&text, TEXT_BYTES));
    }
    match count {
        1 => text,
        _ => format!("[{} of {count}] {text}", index + 1),
    }
}

/// A box would cut a longer text off, so that gets none and stays as it is.
fn text_row(key: String, name: &'static str, text: &str) -> Row {
    if text.encode_utf16().count() > FIELD_UNITS {
        return Row::Text(format!(
            "{name}: the text is too long for a box. To change it, reply to the question's message."
        ));
    }
    let control = Control::Text(text.to_owned());
    Row::Field { key, name, control }
}

/// Takes the entries of the modal whose button has this action, on the page with `index`.
pub(super) fn submit(
    form: &mut Form,
    draft: &mut Draft,
    index: usize,
    action: Action,
    entries: &Entries,
) -> (Effect, Next) {
    if action == Action::ReallyDecline {
        let reason = text_in(entries, REASON).filter(|reason| !reason.trim().is_empty());
        return (Effect::Decline(reason.map(str::to_owned)), Next::Page(0));
    }
    let questions = on_page(draft, index);
    let mut is_overruled = false;
    for index in questions.clone() {
        is_overruled |= !fill(draft, index, entries);
    }
    if let Some(note) = text_in(entries, &key(Field::Whole)) {
        draft.write(Field::Whole, note);
    }
    if let Some(Entry::Chosen(boxes)) = entries.get(REMEMBER) {
        draft.remember(!boxes.is_empty());
    }
    let is_last = questions.end == draft.request().questions.len();
    let mut errors = Vec::from_iter(questions.clone().filter_map(|it| error_in(draft, it)));
    if errors.is_empty() && is_last {
        errors.extend(
            draft
                .finish()
                .err()
                .map(|it| (None, format!("Not sent: {it}."))),
        );
    }
    let (said, next) = match errors.first() {
        Some((_, first)) => (first.clone(), Next::Errors(errors)),
        None if is_overruled => (
            "Own words approve nothing, so your choice was taken back. Send them as they are, or \
             move them to the note and choose again."
                .to_owned(),
            Next::Page(index),
        ),
        None if !is_last => (String::new(), Next::Page(questions.end)),
        None => return (form.press(draft, index, action, false), Next::Page(index)),
    };
    form.press(draft, index, Action::Back, false);
    (Effect::Kept(said.into()), next)
}

/// Puts a question's entries into the draft. False if own words have overruled the choice.
fn fill(draft: &mut Draft, index: usize, entries: &Entries) -> bool {
    for field in [Field::Words(index), Field::Note(index)] {
        if let Some(text) = text_in(entries, &key(field)) {
            draft.write(field, text);
        }
    }
    let mut stands = true;
    if let Some(Entry::Chosen(chosen)) = entries.get(&choice_key(index)) {
        let options = &draft.request().questions[index].options;
        let labels = chosen.iter().filter_map(|option| options.get(*option));
        draft.select(index, labels.map(|option| option.label.clone()).collect());
        stands = draft.chosen(index).len() == chosen.len();
    }
    // The person has emptied the box, so the asker's text must not come back into it.
    if draft.offered(index).is_some() && entries.contains_key(&key(Field::Words(index))) {
        draft.skip(index);
    }
    stands
}

fn error_in(draft: &Draft, index: usize) -> Option<(Option<String>, String)> {
    let (question, words) = (&draft.request().questions[index], key(Field::Words(index)));
    let (key, error) = if let Some(problem) = draft.problem(index) {
        (words, format!("Not taken: {problem}."))
    } else if draft.lacks_words(index) {
        (words, "Your choice needs your own words.".to_owned())
    } else if question.required && draft.progress(index) != Progress::Answered {
        let first = match question.options.is_empty() {
            true => words,
            false => choice_key(index),
        };
        (first, "This question is required.".to_owned())
    } else {
        return None;
    };
    Some((Some(key), error))
}

/// The questions that share a page with the one at `index`.
fn on_page(draft: &Draft, index: usize) -> std::ops::Range<usize> {
    let (start, count) = (
        index - index % QUESTIONS_A_PAGE,
        draft.request().questions.len(),
    );
    start..count.min(start.saturating_add(QUESTIONS_A_PAGE))
}

fn text_in<'a>(entries: &'a Entries, key: &str) -> Option<&'a str> {
    match entries.get(key)? {
        Entry::Text(text) => Some(text),
        Entry::Chosen(_) => None,
    }
}

fn key(field: Field) -> String {
    match field {
        Field::Words(question) => format!("words {question}"),
        Field::Note(question) => format!("note {question}"),
        _ => "note".to_owned(),
    }
}

fn choice_key(question: usize) -> String {
    format!("choice {question}")
}
