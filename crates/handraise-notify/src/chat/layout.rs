//! The messages that show a request: one for each question, or several for a long one, after
//! one for each of its files.

use std::collections::HashSet;
use std::fmt::Write as _;

use handraise::markdown::{Stretch, preview_stretches, stretches};
use handraise::text::{printable, printable_line};
use handraise::{ActionLine, Attachment, Draft, Kind, LineKind, Question, Status};
use handraise_inbox::{Record, duration};
use jiff::Timestamp;

use super::action::Action;
use super::form::{Confirming, Form, can_send_at_a_tap};
use super::rules::{STANDING_BYTES, standing};
use super::transport::{Button, Content, Room};
use crate::ledger::digest;
use crate::notice::{Notice, files, shorten};

/// A transport must take messages of 4096 characters. Counting UTF-16 units is safe however it
/// counts. The rest is for the footer, so that the breaks stay put while that changes.
const BODY_UNITS: usize = 3000;
/// The room for each thing that a footer repeats back.
const ECHO_BYTES: usize = 160;
/// A keyboard holds 100 buttons, and a phone's screen far fewer.
const OPTIONS_A_PAGE: usize = 20;
const LABEL_BYTES: usize = 80;
/// The room for each of the two lines of a caption.
const CAPTION_BYTES: usize = 480;

pub(super) struct Part {
    /// The question that a reply to this message is about.
    pub(super) question: usize,
    pub(super) content: Content,
    /// The file of which the content is the caption.
    pub(super) file: Option<Attachment>,
}

impl Part {
    /// A message is edited when this changes. For a file it never does.
    pub(super) fn digest(&self) -> String {
        (self.file.as_ref()).map_or_else(|| digest(&self.content), |file| file.id.clone())
    }
}

pub(super) struct View<'a> {
    pub(super) notice: &'a Notice<'a>,
    pub(super) room: &'a Room,
    pub(super) has_modals: bool,
    pub(super) form: &'a Form,
    pub(super) draft: Draft,
    pub(super) sent_at: Timestamp,
}

impl View<'_> {
    pub(super) fn parts(&self) -> Vec<Part> {
        let record = self.notice.record;
        if !self.notice.text {
            let state = match record.status() {
                Status::Pending => self.notice.where_to_answer(),
                _ => outcome(record),
            };
            let content = Content::plain(format!("✋ {}\n\n{state}", self.notice.title()));
            return vec![Part {
                question: 0,
                content,
                file: None,
            }];
        }
        let room = BODY_UNITS - record.rule.as_ref().map_or(0, |_| STANDING_BYTES);
        let mut parts = Vec::new();
        for (index, question) in record.request.questions.iter().enumerate() {
            parts.extend(self.files(index, question));
            let mut contents = self.body(index, question).split(room);
            if let Some(last) = contents.last_mut() {
                let mut footer =
                    Vec::from_iter(standing(self.notice).filter(|_| self.is_last(index)));
                if record.status().is_settled() {
                    footer.extend(settled_footer(record, index));
                } else {
                    last.buttons = self.buttons(index, question);
                    footer.extend(self.footer(index, question));
                }
                let _ = write!(last.text, "\n\n{}", footer.join("\n"));
            }
            parts.extend(contents.into_iter().map(|content| Part {
                question: index,
                content,
                file: None,
            }));
        }
        parts
    }

    /// The files to post before a question. One that several of its options share is posted once.
    fn files(&self, index: usize, question: &Question) -> Vec<Part> {
        let Record { request, .. } = self.notice.record;
        let of_call = request.attachments.iter().filter(|_| index == 0);
        let mut uses: Vec<_> = of_call.map(|file| (file, self.notice.title())).collect();
        for (option, choice) in question.options.iter().enumerate() {
            let owner = format!("Option {}", option_name(question, option));
            let owner = format!("{}{owner}", self.position(index));
            uses.extend(choice.attachments.iter().map(|file| (file, owner.clone())));
        }
        let mut seen = HashSet::new();
        let distinct = uses.iter().filter(|(file, _)| seen.insert(&file.id));
        let part = |file: &Attachment| {
            let owners = uses.iter().filter(|(other, _)| other.id == file.id);
            let owners: Vec<_> = owners.map(|(_, owner)| owner.as_str()).collect();
            let lines = [owners.join("\n"), file.to_string()];
            let lines = lines.map(|line| shorten(&line, CAPTION_BYTES).into_owned());
            Part {
                question: index,
                content: Content::plain(lines.join("\n")),
                file: Some(file.clone()),
            }
        };
        distinct.map(|(file, _)| part(file)).collect()
    }

    /// What tells a question from the others of its request, if there are any.
    fn position(&self, index: usize) -> String {
        match self.notice.record.request.questions.len() {
            1 => String::new(),
            count => format!("[{} of {count}] ", index + 1),
        }
    }

    fn body(&self, index: usize, question: &Question) -> Content {
        let mut body = match index {
            0 => self.opening(),
            _ => Content::default(),
        };
        // Code is taken out, to stand in blocks of its own with nothing added to its lines.
        let mut list = question.clone();
        let initial = (list.input.as_mut()).and_then(|input| input.initial.take());
        let has_code = |preview: &mut String| {
            let is_code = |stretch: &Stretch| matches!(stretch, Stretch::Code(..));
            preview_stretches(&printable(preview)).iter().any(is_code)
        };
        let options = list.options.iter_mut().enumerate();
        let previews = options.filter_map(|(at, it)| Some((at, it.preview.take_if(has_code)?)));
        let previews: Vec<_> = previews.collect();
        body.text += &self.position(index);
        body.text += &list.to_plain_text();
        for (option, preview) in previews {
            let _ = write!(
                body.text,
                "\nPreview of {}\n",
                option_name(question, option)
            );
            body.push_stretches(&preview_stretches(&printable(&preview)), "| ");
        }
        if let Some(initial) = initial {
            body.text.push_str("\nTo copy and edit:\n");
            // A chat app copies a block of code at a tap.
            body.push_code(&printable(&initial), Some("text"));
        } else {
            body.text.pop();
        }
        body
    }

    /// What stands before the first question.
    fn opening(&self) -> Content {
        let Record { request, asker, .. } = self.notice.record;
        let place = [&asker.branch, &asker.machine].into_iter().flatten();
        let place: Vec<_> = place.map(|name| printable_line(name) + " · ").collect();
        let (title, id) = (self.notice.title(), self.notice.record.id());
        let mut opening = Content::plain(format!("✋ {title}\n{}{id}\n", place.concat()));
        if let Some(person) = &request.requested_by {
            let _ = writeln!(opening.text, "Requested by {}", printable_line(person));
        }
        opening.text.push('\n');
        if let Some(context) = request.context_beside_action() {
            opening.push_stretches(&stretches(printable(context).trim_end()), "");
            opening.text.push('\n');
        }
        // It stands last, so that as much of it as can is in the message with the buttons.
        if let Some(action) = &request.action {
            opening.push_code(&action.to_plain_text(), Some(language(action)));
            opening.text.push_str("\n\n");
        }
        opening
    }

    fn is_last(&self, index: usize) -> bool {
        index + 1 == self.notice.record.request.questions.len()
    }

    fn footer(&self, index: usize, question: &Question) -> Vec<String> {
        let mut lines = Vec::new();
        let answer = self.draft.to_answer();
        if let Some(entry) = answer.get(&question.id) {
            if !entry.selected.is_empty() {
                lines.push(echo("Chosen", &entry.selected.join(", ")));
            }
            lines.extend(entry.text.iter().map(|text| echo("Own words", text)));
            lines.extend(entry.note.iter().map(|note| echo("Note", note)));
        }
        if self.is_last(index) {
            lines.extend(
                answer
                    .note
                    .iter()
                    .map(|note| echo("Note on the whole", note)),
            );
        }
        if self.is_last(index) && !answer.attachments.is_empty() {
            let count = files(answer.attachments.len());
            lines.push(format!("Attached: {count}. Tap one below to remove it."));
        }
        if self.room.is_group && !lines.is_empty() {
            lines.insert(0, echo("Not sent yet, by", &self.form.name));
        }
        let footer = self.room.wording.footer;
        let hint = match (
            question.options.is_empty(),
            question.allow_text,
            question.multi_select,
        ) {
            (true, ..) => "Reply to this message with your answer.",
            _ if self.draft.lacks_words(index) => {
                "Your choice needs your own words: reply to this message."
            }
            (_, true, _) if question.denying().is_some() => {
                "Choose and Send, or reply yes, no or why not."
            }
            (_, true, true) => "Choose any, or reply in your own words.",
            (_, true, false) => "Choose one, or reply in your own words.",
            (_, false, true) => "Choose any.",
            (_, false, false) => "Choose one.",
        };
        lines.extend(self.notice.record.request.advice().map(str::to_owned));
        lines.push(match self.notice.record.request.has_secret() {
            true => format!(
                "🔒 This request asks for a secret, so write nothing here. {}",
                self.notice.where_to_answer()
            ),
            false => format!("{hint} {footer}"),
        });
        if self.is_last(index) && !self.draft.editable().is_empty() {
            lines.push("To change its values, answer on the page or in a terminal.".to_owned());
        }
        if let Some(end) = self
            .notice
            .record
            .expires_at
            .filter(|_| self.is_last(index))
        {
            let left = duration::between(self.sent_at, end);
            lines.push(format!(
                "⏳ Deadline: {} after this was sent.",
                duration::format_closely(left)
            ));
        }
        lines
    }

    fn buttons(&self, index: usize, question: &Question) -> Vec<Vec<Button>> {
        let record = self.notice.record;
        let button = |text: &str, action: Action| Button {
            label: text.to_owned(),
            action: action.encode(record.id(), index),
        };
        let pages = question.options.len().div_ceil(OPTIONS_A_PAGE);
        let page = self.form.pages.get(&index).copied().unwrap_or_default();
        let page = page.min(pages.saturating_sub(1));
        let sends = self.room.one_tap && can_send_at_a_tap(&record.request);
        let options = 0..question.options.len();
        let mut rows = Vec::new();
        for option in options.skip(page * OPTIONS_A_PAGE).take(OPTIONS_A_PAGE) {
            let is_on = self.draft.is_chosen(index, option);
            let mark = match (question.multi_select, is_on) {
                (true, true) => "☑ ",
                (true, false) => "☐ ",
                (false, true) => "◉ ",
                (false, false) if sends => "",
                (false, false) => "○ ",
            };
            let text = format!("{mark}{}", option_name(question, option));
            rows.push(vec![button(&text, Action::Pick { option, on: !is_on })]);
        }
        if pages > 1 {
            let before = (page > 0).then(|| button("‹ Earlier options", Action::Page(page - 1)));
            let after =
                (page + 1 < pages).then(|| button("More options ›", Action::Page(page + 1)));
            rows.push(before.into_iter().chain(after).collect());
        }
        if self.draft.offered(index).is_some() && !record.request.has_secret() {
            rows.push(vec![button("Use the text as it is", Action::Accept)]);
        }
        if self.has_modals && !record.request.has_secret() {
            rows.push(vec![button("✎ Open form", Action::Open)]);
        }
        if self.is_last(index) {
            for file in self.draft.attachments() {
                let text = format!("✕ {}", shorten(&file.to_string(), LABEL_BYTES));
                rows.push(vec![button(&text, Action::detach(file))]);
            }
            let row = self.last_row().into_iter();
            rows.push(row.map(|(text, action)| button(&text, action)).collect());
        }
        rows
    }

    /// The confirming button never stands where the first one did, so a double tap cannot pass.
    fn last_row(&self) -> Vec<(String, Action)> {
        let back = ("‹ Back".to_owned(), Action::Back);
        let (decline, really_decline) = match self.notice.record.request.kind {
            Kind::Turn => ("Let it rest", "Yes, let it rest"),
            _ => ("Decline", "Yes, decline"),
        };
        match self.form.confirming {
            Some(Confirming::Decline) => {
                vec![(really_decline.to_owned(), Action::ReallyDecline), back]
            }
            Some(Confirming::Skips) => {
                let text = format!("Skip {} and send", self.draft.missing());
                vec![back, (text, Action::SendWithSkips)]
            }
            None => {
                let mut row = vec![("Send".to_owned(), Action::Send)];
                if self.draft.can_remember() && self.notice.record.rule.is_none() {
                    let on = self.draft.remembers();
                    let text = if on { "☑ Remember" } else { "☐ Remember" };
                    row.push((text.to_owned(), Action::Remember(!on)));
                }
                row.push((decline.to_owned(), Action::Decline));
                row
            }
        }
    }
}

pub(super) fn option_name(question: &Question, option: usize) -> String {
    let label = printable_line(&question.options[option].label);
    let key = question.option_key(option);
    format!("{key}. {}", shorten(&label, LABEL_BYTES))
}

fn settled_footer(record: &Record, index: usize) -> Vec<String> {
    let mut lines = vec![outcome(record)];
    if let Some(entry) = record.result.answers.get(index) {
        lines.push(if entry.skipped {
            "Skipped.".to_owned()
        } else {
            echo("Answer", &entry.shown())
        });
        lines.extend(entry.note.iter().map(|note| echo("Note", note)));
    }
    if index + 1 == record.request.questions.len() {
        let name = match record.status() {
            Status::Declined => "Reason",
            _ => "Note on the whole",
        };
        lines.extend(record.result.note.iter().map(|note| echo(name, note)));
        let names = record.result.attachments.iter().map(|it| it.name.as_str());
        let names: Vec<_> = names.collect();
        if !names.is_empty() {
            lines.push(echo(
                &format!("With {}", files(names.len())),
                &names.join(", "),
            ));
        }
        let edited = record.result.edited_action();
        lines.extend(edited.map(|action| echo("Changed to", &action.gist())));
    }
    lines
}

/// How a request ended, and who decided.
pub(super) fn outcome(record: &Record) -> String {
    let sign = match record.status() {
        _ if record.result.is_denied() => "⛔",
        Status::Answered | Status::Remembered => "✅",
        Status::Declined => "🚫",
        Status::Withdrawn => "↩",
        _ => "⌛",
    };
    format!("{sign} {}", shorten(&record.result.headline(), ECHO_BYTES))
}

fn language(action: &handraise::Action) -> &'static str {
    let named = |line: &ActionLine| match line.kind {
        LineKind::Command => Some("bash"),
        LineKind::Added | LineKind::Removed | LineKind::Kept => Some("diff"),
        _ => None,
    };
    action.lines().iter().find_map(named).unwrap_or("json")
}

fn echo(name: &str, text: &str) -> String {
    format!("{name}: {}", shorten(&printable_line(text), ECHO_BYTES))
}
