//! What the form's main pane says: a question, the review, the whole request or the outcome.

use std::ops::Range;

use handraise::{Choice, Draft, Field, Question, QuestionAnswer};
use jiff::Timestamp;
use ratatui::text::Span;

use super::rule::write_rule;
use super::{Form, Mode, Target, has_numeric_labels};
use crate::describe;
use crate::ui::text::{self, Break, Margin, Page};
use crate::ui::{action, markdown, theme};

/// A page with what its lines stand for.
pub(super) struct Body {
    pub(super) page: Page,
    pub(super) targets: Vec<Option<Target>>,
    pub(super) highlighted: Option<Range<usize>>,
}

impl Body {
    /// Writes lines that a click on means `target`, and returns where they are.
    fn part(&mut self, target: Target, write: impl FnOnce(&mut Page)) -> Range<usize> {
        let start = self.page.lines.len();
        write(&mut self.page);
        self.targets.resize(start, None);
        self.targets.resize(self.page.lines.len(), Some(target));
        start..self.page.lines.len()
    }
}

/// What to press for a row, in a column as wide as the last option's number.
fn key(question: &Question, key: &str) -> Span<'static> {
    let width = match has_numeric_labels(question) {
        true => 1,
        false => question.options.len().to_string().len(),
    };
    Span::styled(format!("{key:>width$} "), theme::QUIET)
}

impl Form {
    pub(super) fn body(&self, width: u16, is_focused: bool) -> Body {
        let mut body = Body {
            page: Page::with_look(width, self.look),
            targets: Vec::new(),
            highlighted: None,
        };
        match (&self.mode, self.current()) {
            (Mode::Help, _) => super::write_form_help(&mut body.page),
            _ if self.is_settled() => self.write_outcome(&mut body.page),
            (Mode::Declining, _) => self.write_declining(&mut body.page),
            _ if self.is_barred() => self.write_refusal(&mut body.page),
            (_, Some(question)) => self.write_question(&mut body, question, is_focused),
            (_, None) => self.write_review(&mut body),
        }
        body
    }

    fn write_question(&self, body: &mut Body, question: &Question, is_focused: bool) {
        write_heading(&mut body.page, question, !self.has_tabs());
        self.write_files(
            &mut body.page,
            &Margin::indent(0),
            "File",
            &self.request().attachments,
        );
        if question.multi_select && !question.options.is_empty() {
            let advice = match self.can_tick_all() {
                true => "Choose any number; Ctrl-A ticks all.",
                false => "Choose any number.",
            };
            body.page.text(advice, theme::QUIET);
        }
        if let Some(advice) = self.request().advice() {
            body.page.text(advice, theme::QUIET);
        }
        let rows = self.rows();
        if rows.is_empty() {
            body.page.text("No option matches.", theme::PLAIN);
        }
        let is_numbered = !has_numeric_labels(question);
        for row in rows {
            let is_highlighted = row == self.row;
            let pointer = Span::styled(
                if is_highlighted && is_focused {
                    "❯ "
                } else {
                    "  "
                },
                theme::STRONG,
            );
            let lines = body.part(Target::Row(row), |page| match question.options.get(row) {
                Some(option) => {
                    let number = is_numbered.then(|| (row + 1).to_string());
                    let key = key(question, &number.unwrap_or_default());
                    let margin = [
                        pointer,
                        key,
                        mark(question, self.draft.is_chosen(self.tab, row)),
                    ];
                    let style = match is_highlighted && is_focused {
                        true => theme::FOCUS,
                        false => theme::STRONG,
                    };
                    let label = label(question, row, page.look.wording(&option.label, style));
                    let margin = Margin::hanging(margin.into());
                    write_option(page, &margin, &label, option);
                    self.write_files(page, &margin.continued(), "File", &option.attachments);
                }
                None => self.write_own_words(page, question, pointer),
            });
            if is_highlighted {
                body.highlighted = Some(lines);
            }
        }
        if !self.is_writing(Field::Note(self.tab)) {
            write_note(
                &mut body.page,
                "  Note: ",
                self.draft.text(Field::Note(self.tab)),
            );
        }
        if !self.has_tabs() {
            self.write_whole(&mut body.page);
        }
    }

    fn write_own_words(&self, page: &mut Page, question: &Question, pointer: Span<'static>) {
        let is_writing = self.is_writing(Field::Words(self.tab));
        if is_writing && question.options.is_empty() {
            return;
        }
        let is_given = self.draft.has_words(self.tab);
        let margin = Margin::hanging(vec![pointer, key(question, "e"), mark(question, is_given)]);
        let title = match (question.options.is_empty(), self.has_text() && !is_given) {
            (_, true) => "Set aside, so these words are not sent",
            _ if question.secret => "Your secret",
            (true, _) => "Your answer",
            (false, _) if question.takes_value() => "Your own value",
            (false, _) => "Your own words",
        };
        page.text_in(&margin, title, theme::PLAIN);
        if is_writing {
            return;
        }
        let margin = margin.continued();
        if self.has_text() {
            let words = question.shown(self.draft.text(Field::Words(self.tab)));
            page.text_in(&margin, words, theme::CHOSEN);
            self.write_problem(page, &margin, self.tab);
        } else if let Some(offered) = self.draft.offered(self.tab) {
            page.text_in(&margin, &format!("Offered: {offered}"), theme::SUGGESTED);
        }
    }

    fn write_problem(&self, page: &mut Page, margin: &Margin, question: usize) {
        if let Some(problem) = self.draft.problem(question) {
            page.text_in(margin, &format!("✗ {problem}"), theme::ALERT);
        }
    }

    /// What goes with the answer as a whole.
    fn write_whole(&self, page: &mut Page) {
        if !self.is_writing(Field::Whole) {
            write_note(page, "  Note on the whole: ", self.draft.text(Field::Whole));
        }
        self.write_files(
            page,
            &Margin::indent(2),
            "Attached",
            self.draft.attachments(),
        );
        if self.draft.remembers() {
            page.text_in(
                &Margin::indent(2),
                "✓ Remember for this project",
                theme::CHOSEN,
            );
        }
    }

    fn write_review(&self, body: &mut Body) {
        let answer = self.draft.to_answer();
        for (index, question) in self.request().questions.iter().enumerate() {
            body.part(Target::Tab(index), |page| {
                write_entry(page, question, answer.get(&question.id));
                self.write_problem(page, &Margin::indent(2), index);
            });
        }
        self.write_whole(&mut body.page);
        body.page.gap();
        write_action(&mut body.page, &self.draft);
        body.page.lines.pop_if(|line| line.spans.is_empty());
    }

    fn write_declining(&self, page: &mut Page) {
        let (question, effect) = match self.is_turn() {
            true => (
                "Let it rest?",
                "The agent does not go on until you tell it to in its own window.",
            ),
            false => (
                "Decline this request?",
                "The agent is told that you chose not to answer.",
            ),
        };
        page.text(question, theme::STRONG);
        page.wording(&describe::subject(&self.record), theme::PLAIN);
        page.gap();
        page.text(effect, theme::PLAIN);
        write_note(page, "Reason: ", self.draft.text(Field::Whole));
    }
}

/// The action comes first, so that no context can push it out of sight.
pub(super) fn write_context(page: &mut Page, draft: &Draft) {
    write_action(page, draft);
    if let Some(context) = draft.request().context_beside_action() {
        page.gap();
        markdown::render(page, context);
    }
}

/// The action as it would be approved now.
fn write_action(page: &mut Page, draft: &Draft) {
    let edited = draft.edited_action();
    match &edited {
        Ok(None) => {}
        Ok(Some(_)) => page.text("With your changes:", theme::SUGGESTED),
        Err(_) => page.text("As proposed, since your change does not fit:", theme::ALERT),
    }
    if let Some(shown) = edited
        .ok()
        .flatten()
        .as_ref()
        .or(draft.request().action.as_ref())
    {
        action::render(page, shown);
    }
}

/// Everything that the asker sent and that is known of it, with nothing shortened.
pub(super) fn write_request(page: &mut Page, record: &handraise_inbox::Record, now: Timestamp) {
    write_rule(page, record, now);
    page.gap();
    write_context(page, &Draft::new(record.request.clone()));
    for file in &record.request.attachments {
        page.text_in(&Margin::label("File: "), &file.to_string(), theme::PLAIN);
    }
    for question in &record.request.questions {
        page.gap();
        write_heading(page, question, true);
        if let Some(placeholder) = &question.placeholder {
            page.text_in(&Margin::label("Hint: "), placeholder, theme::PLAIN);
        }
        if let Some(initial) = question.input.as_ref().and_then(|it| it.initial.as_ref()) {
            page.text_in(&Margin::label("Offered: "), initial, theme::PLAIN);
        }
        for (index, option) in question.options.iter().enumerate() {
            let label = label(
                question,
                index,
                page.look.wording(&option.label, theme::STRONG),
            );
            write_option(page, &Margin::label("- "), &label, option);
            for file in &option.attachments {
                page.text_in(&Margin::label("  File: "), &file.to_string(), theme::PLAIN);
            }
            if let Some(preview) = &option.preview {
                page.gap();
                markdown::render_preview(page, preview);
                page.gap();
            }
        }
    }
    write_section(page, "Asker");
    let asker = &record.asker;
    let asked_at = format!("{:.0}", record.asked_at);
    let facts = [
        ("Agent", Some(asker.agent.as_str())),
        ("Project", Some(&asker.project)),
        ("Folder", asker.folder.as_deref()),
        ("Branch", asker.branch.as_deref()),
        ("Machine", asker.machine.as_deref()),
        ("Asked", Some(&asked_at)),
        ("Id", Some(record.id())),
    ];
    for (name, fact) in facts {
        if let Some(fact) = fact {
            page.text_in(&Margin::label(format!("{name:<9}")), fact, theme::PLAIN);
        }
    }
}

pub(super) fn write_section(page: &mut Page, title: &str) {
    page.gap();
    let rule = text::rule(text::span(title, theme::STRONG), "", page.width);
    page.lines.push(rule);
}

fn write_heading(page: &mut Page, question: &Question, with_header: bool) {
    match question.header.as_ref().filter(|_| with_header) {
        Some(header) => page.wording(&format!("{header}: {}", question.question), theme::STRONG),
        None => page.wording(&question.question, theme::STRONG),
    }
    if let Some(terms) = question.terms() {
        page.text(&terms, theme::PLAIN);
    }
    if let Some(assumed) = &question.assume {
        page.text(
            &format!("Meanwhile the agent assumes: {assumed}"),
            theme::SUGGESTED,
        );
    }
}

fn mark(question: &Question, is_chosen: bool) -> Span<'static> {
    match (question.multi_select, is_chosen) {
        (true, true) => Span::styled("[x] ", theme::CHOSEN),
        (true, false) => Span::raw("[ ] "),
        (false, true) => Span::styled("(•) ", theme::CHOSEN),
        (false, false) => Span::raw("( ) "),
    }
}

fn label(question: &Question, index: usize, mut spans: Vec<Span<'static>>) -> Vec<Span<'static>> {
    if question.recommended == Some(index) {
        spans.push(Span::styled(" ★\u{a0}recommended", theme::SUGGESTED));
    }
    spans
}

fn write_option(page: &mut Page, margin: &Margin, label: &[Span<'_>], option: &Choice) {
    page.wrap(margin, label, Break::Words);
    if let Some(description) = &option.description {
        page.wording_in(&margin.continued(), description, theme::PLAIN);
    }
}

pub(super) fn write_note(page: &mut Page, label: &str, note: &str) {
    if !note.trim().is_empty() {
        page.text_in(&Margin::label(label), note, theme::CHOSEN);
    }
}

/// A question with what is said to it.
pub(super) fn write_entry(page: &mut Page, question: &Question, entry: Option<&QuestionAnswer>) {
    page.wording(&question.question, theme::PLAIN);
    let given = Margin::hanging(vec![Span::styled("  → ", theme::CHOSEN)]);
    for label in entry.iter().flat_map(|entry| &entry.selected) {
        page.wording_in(&given, label, theme::STRONG);
    }
    if let Some(words) = entry.and_then(|entry| entry.text.as_ref()) {
        page.text_in(&given, question.shown(words), theme::STRONG);
    }
    if entry.is_none_or(QuestionAnswer::is_skipped) {
        let state = if question.required {
            "✗ required"
        } else {
            "– skipped"
        };
        page.text_in(&Margin::indent(2), state, theme::ALERT);
    }
    write_note(
        page,
        "  Note: ",
        entry
            .and_then(|entry| entry.note.as_deref())
            .unwrap_or_default(),
    );
}
