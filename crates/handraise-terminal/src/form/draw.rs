//! Where the parts of the form go, at any size.

use std::collections::BTreeMap;

use handraise::{Draft, Field, Kind, Progress};
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Form, Mode, Purpose, pages};
use crate::describe;
use crate::ui::editor::Editor;
use crate::ui::pane::Cached;
use crate::ui::text::{self, Look, Page};
use crate::ui::{Canvas, Cut, markdown, theme};

/// From this width, context and previews stand beside the options.
const SIDE_BY_SIDE: u16 = 100;
/// And from this one, where they would not fit above and below them.
const SIDE_BY_SIDE_IF_CRAMPED: u16 = 84;
const SHORT_PANE: u16 = 16;
const EDITOR_ROWS: usize = 10;
/// A preview's pane is sized for the longest, up to this, so that nothing moves with the highlight.
const PREVIEW_ROWS: usize = 30;
const TAB_WIDTH: usize = 20;

/// The rows of each part, its title included.
#[derive(Clone, Copy)]
struct Heights {
    context: usize,
    main: usize,
    input: usize,
    preview: usize,
}

impl Form {
    /// The rows that show all of it.
    pub(crate) fn height(&mut self, width: u16, now: Timestamp) -> usize {
        let frame = self.header(width, now).len()
            + usize::from(self.shows_tabs())
            + self.status(width).len();
        if matches!(self.mode, Mode::Reading) {
            let lines =
                self.screen
                    .reading_lines
                    .get(self.record.tally(now), width, self.look, |page| {
                        pages::write_request(page, &self.record, now)
                    });
            return lines.len() + frame;
        }
        let (left, right) = self.columns(Rect::new(0, 0, width, 1), SIDE_BY_SIDE);
        let main = self.body(left.width, true).page.lines.len();
        let wanted = self.wanted(main, left, right);
        let (asking, reading) = (wanted.main + wanted.input, wanted.context + wanted.preview);
        frame
            + if right.is_some() {
                asking.max(reading)
            } else {
                asking + reading
            }
    }

    /// At a glance, without the focus, it has no pointer, cursor or message.
    pub(crate) fn draw(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let is_focused = !canvas.is_glance;
        let header = self.header(area.width, canvas.now);
        canvas.lines(area.cut_top(header.len()), &header);
        self.screen.tabs.clear();
        if self.shows_tabs() {
            self.draw_tabs(canvas, area.cut_top(1));
        }
        if is_focused {
            let status = self.status(area.width);
            canvas.lines(area.cut_bottom(status.len()), &status);
        }
        self.screen.context.hide();
        self.screen.preview.hide();
        self.screen.targets.clear();
        if matches!(self.mode, Mode::Reading) {
            let (screen, tally) = (&mut self.screen, self.record.tally(canvas.now));
            let lines = screen
                .reading_lines
                .get(tally, area.width, self.look, |page| {
                    pages::write_request(page, &self.record, canvas.now)
                });
            return screen.main.draw(canvas, area, lines, None);
        }

        let is_strip = area.height < SHORT_PANE
            && (SIDE_BY_SIDE_IF_CRAMPED..SIDE_BY_SIDE).contains(&area.width);
        let split_from = match is_strip && self.is_too_long_to_stack(area) {
            true => SIDE_BY_SIDE_IF_CRAMPED,
            false => SIDE_BY_SIDE,
        };
        let (mut left, right) = self.columns(area, split_from);
        let body = self.body(left.width, is_focused);
        let wanted = self.wanted(body.page.lines.len(), left, right);
        let rows = usize::from(area.height);
        let (context, main, input, preview);
        if let Some(mut right) = right {
            canvas.divider(Rect {
                x: right.x - 2,
                width: 1,
                ..right
            });
            let [main_rows, input_rows] = share(rows, [(wanted.main, 1), (wanted.input, 2)]);
            let [context_rows, _] = share(rows, [(wanted.context, 1), (wanted.preview, 2)]);
            (main, input) = (left.cut_top(main_rows), left.cut_top(input_rows));
            (context, preview) = (right.cut_top(context_rows), right);
        } else {
            // A digit chooses at a glance, so there the options come before all else.
            let is_cramped = !is_focused && wanted.main + wanted.context + wanted.preview > rows;
            let parts = [
                (wanted.input, 3),
                (wanted.main, if is_cramped { rows } else { 3 }),
                (wanted.context, 2),
                (if is_cramped { 0 } else { wanted.preview }, 2),
            ];
            let [input_rows, main_rows, context_rows, _] = share(rows, parts);
            (context, main) = (left.cut_top(context_rows), left.cut_top(main_rows));
            input = left.cut_top(input_rows);
            preview = if left.height > 1 || is_focused {
                left
            } else {
                Rect::ZERO
            };
        }

        let follow = body
            .highlighted
            .filter(|_| std::mem::take(&mut self.screen.follows_row));
        self.screen
            .main
            .draw(canvas, main, &body.page.lines, follow);
        self.screen.targets = body.targets;
        self.draw_input(canvas, input);
        if wanted.context > 0 {
            self.draw_context(canvas, context, right.is_some());
        }
        if wanted.preview > 0 && self.rows().contains(&self.row) {
            self.draw_preview(canvas, preview);
        }
        if !is_focused {
            canvas.cursor = None;
        }
    }

    pub(super) fn toggle_source(&mut self) {
        self.look.shows_source = !self.look.shows_source;
        if self.look.shows_source {
            self.tell("This is the source, as it was written. Ctrl-O formats it again.");
        }
    }

    fn is_asking(&self) -> bool {
        self.is_open() && !matches!(self.mode, Mode::Declining | Mode::Reading | Mode::Help)
    }

    fn shows_tabs(&self) -> bool {
        self.has_tabs() && self.is_asking()
    }

    /// The action and the context go with every question. The review has the screen to itself.
    fn shows_context(&self) -> bool {
        let request = self.request();
        (request.context.is_some() || request.action.is_some())
            && self.is_asking()
            && self.current().is_some()
    }

    fn previews(&self) -> impl Iterator<Item = &str> {
        let question = self.current().filter(|_| self.is_asking());
        let options = question.into_iter().flat_map(|question| &question.options);
        options.filter_map(|option| option.preview.as_deref())
    }

    /// Whether a short pane would push the question or its options out of sight.
    fn is_too_long_to_stack(&mut self, area: Rect) -> bool {
        // A context this long needs no measuring.
        let context = self.request().context.as_deref().unwrap_or_default();
        if self.shows_context() && context.len() > area.area() as usize {
            return true;
        }
        let main = self.body(area.width, true).page.lines.len();
        let wanted = self.wanted(main, area, None);
        wanted.context + main + wanted.input + wanted.preview > area.height.into()
    }

    fn columns(&self, mut area: Rect, split_from: u16) -> (Rect, Option<Rect>) {
        let has_reading = self.shows_context() || self.previews().next().is_some();
        if !has_reading || area.width < split_from {
            return (area, None);
        }
        let left = area.cut_left((usize::from(area.width) * 9 / 20).min(70));
        area.cut_left(3);
        (left, Some(area))
    }

    fn wanted(&mut self, main: usize, left: Rect, right: Option<Rect>) -> Heights {
        let width = right.unwrap_or(left).width;
        let context = match self.shows_context() {
            true => {
                context_lines(
                    &mut self.screen.context_lines,
                    &self.draft,
                    width,
                    self.look,
                )
                .len()
                    + 1
            }
            false => 0,
        };
        let input = match &self.mode {
            Mode::Writing { editor, .. } | Mode::Attaching(editor) => {
                1 + editor.rows(left.width, EDITOR_ROWS).max(2)
            }
            Mode::Filtering(_) | Mode::Detaching(_) => 1,
            _ => 0,
        };
        let rows = |preview: &str| {
            let lines = preview.lines().take(PREVIEW_ROWS);
            1 + lines
                .map(|line| line.len().div_ceil(width.max(1).into()).max(1))
                .sum::<usize>()
        };
        let has_room = right.is_some() || !matches!(self.mode, Mode::Writing { .. });
        let preview = self
            .previews()
            .map(rows)
            .max()
            .filter(|_| has_room)
            .unwrap_or(0);
        Heights {
            context,
            main,
            input,
            preview: preview.min(PREVIEW_ROWS),
        }
    }

    fn header(&self, width: u16, now: Timestamp) -> Vec<Line<'static>> {
        let mut page = Page::new(width);
        page.lines = self.asker_rows(width, now);
        if !self.is_open() {
            return page.lines;
        }
        if self.is_asking() {
            page.lines.extend(self.rule_rows(width));
        }
        if let Some(outcome) = describe::on_deadline(&self.record) {
            page.text(
                &format!("{outcome} Typing holds that off."),
                theme::SUGGESTED,
            );
        }
        page.lines
    }

    /// Who asks, and how that stands. On two rows where one is too short.
    fn asker_rows(&self, width: u16, now: Timestamp) -> Vec<Line<'static>> {
        let (record, width) = (&self.record, usize::from(width));
        let mut who = Vec::new();
        let label = match record.request.kind {
            Kind::Approval => Some(Span::styled(" Approval ", theme::TAB.patch(theme::ALERT))),
            Kind::Turn => Some(Span::styled(" Turn ended ", theme::TAB)),
            _ => None,
        };
        who.extend(label.into_iter().flat_map(|label| [label, Span::raw(" ")]));
        who.extend([
            text::span(&record.asker.agent, theme::STRONG),
            Span::raw("  "),
        ]);
        who.push(text::span(&describe::place(record), theme::PLAIN));
        let mut state = vec![Span::styled(describe::age(record, now), theme::QUIET)];
        if !record.status().is_settled() {
            state.insert(0, Span::raw(format!("{} · ", describe::presence(record))));
        }
        if let Some(left) = describe::time_left(record, now) {
            let style = if describe::is_urgent(record, now) {
                theme::ALERT
            } else {
                theme::PLAIN
            };
            state.extend([Span::raw(" · "), Span::styled(left, style)]);
        }
        if text::spans_width(&who) + text::spans_width(&state) >= width {
            return vec![
                text::spread(who, Vec::new(), width),
                text::spread(state, Vec::new(), width),
            ];
        }
        if let Some(machine) = &record.asker.machine {
            who.extend([
                Span::styled(" on ", theme::QUIET),
                text::span(machine, theme::QUIET),
            ]);
        }
        vec![text::spread(who, state, width)]
    }

    /// Draws the tabs from the first that leaves room for the open one.
    fn draw_tabs(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let questions = self.request().questions.iter();
        let titles = questions.enumerate().map(|(index, question)| {
            let (sign, style) = match self.draft.progress(index) {
                _ if self.draft.problem(index).is_some() => ('✗', theme::ALERT),
                Progress::Answered => ('✓', theme::CHOSEN),
                Progress::Skipped => ('–', theme::PLAIN),
                Progress::Open => ('○', theme::PLAIN),
            };
            (
                format!("{sign} {}", describe::title(question, index)),
                style,
            )
        });
        let tabs: Vec<_> = (titles
            .chain([("Review".to_owned(), theme::PLAIN)])
            .enumerate())
        .map(|(index, (title, style))| {
            let (style, [open, close]) = if index == self.tab {
                (theme::TAB, ["[", "]"])
            } else {
                (style, [" ", " "])
            };
            let title = text::clip(vec![text::span(&title, style)], TAB_WIDTH);
            [
                vec![Span::styled(open, style)],
                title,
                vec![Span::styled(close, style)],
            ]
            .concat()
        })
        .collect();
        let needed = |first: usize| {
            tabs[first..=self.tab]
                .iter()
                .map(|tab| text::spans_width(tab) + 1)
                .sum::<usize>()
        };
        let first = (0..self.tab)
            .find(|first| needed(*first) + 2 <= area.width.into())
            .unwrap_or(self.tab);
        if first > 0 {
            canvas.lines(area.cut_left(1), &[Line::raw("‹")]);
        }
        for (index, tab) in tabs.into_iter().enumerate().skip(first) {
            let width = text::spans_width(&tab);
            if width >= area.width.into() && index > self.tab {
                return canvas.lines(area, &[Line::raw("›")]);
            }
            let place = area.cut_left(width);
            canvas.lines(place, &[Line::from(tab)]);
            self.screen.tabs.push((place, index));
            area.cut_left((area.width > 1).into());
        }
    }

    fn draw_input(&mut self, canvas: &mut Canvas, area: Rect) {
        let is_secret = self.is_writing_secret();
        match &mut self.mode {
            Mode::Writing {
                field,
                editor,
                purpose,
            } => {
                let title = match (*field, *purpose) {
                    (Field::Input(index), _) => {
                        let (values, place) = (self.draft.editable(), index + 1);
                        let form = if values[index].is_json {
                            ", as JSON"
                        } else {
                            ""
                        };
                        &format!(
                            "Change {} ({place} of {}{form})",
                            values[index].key,
                            values.len()
                        )
                    }
                    _ if is_secret => "Your secret",
                    (_, Purpose::Deny(_)) => "Why do you deny it? (optional)",
                    (_, Purpose::Decline) => "Why do you decline? (optional)",
                    (Field::Words(_), _) => "Your words",
                    (Field::Note(_), _) => "Note on this question",
                    _ => "Note on the whole",
                };
                draw_editor(canvas, area, title, editor);
            }
            Mode::Attaching(editor) => draw_editor(canvas, area, "File to attach", editor),
            Mode::Detaching(index) => {
                let file = self.draft.attachments().get(*index);
                canvas.prompt(
                    area,
                    "Remove: ",
                    &file.map(ToString::to_string).unwrap_or_default(),
                );
            }
            Mode::Filtering(filter) => canvas.prompt(area, "Filter: ", filter),
            _ => {}
        }
    }

    /// Beside the options it has a title. Above them, a rule parts it from the question.
    fn draw_context(&mut self, canvas: &mut Canvas, mut area: Rect, is_beside: bool) {
        let lines = context_lines(
            &mut self.screen.context_lines,
            &self.draft,
            area.width,
            self.look,
        );
        let rule = |title| text::rule(Span::styled(title, theme::QUIET), "", area.width.into());
        if is_beside {
            let rule = rule(match &self.record.request {
                request if request.action.is_some() => "Action",
                request if request.kind == Kind::Turn => "Last message",
                _ => "Context",
            });
            canvas.lines(area.cut_top(1), &[rule]);
        } else if lines.len() < area.height.into() {
            let rule = rule("");
            canvas.lines(area.cut_bottom(1), &[rule]);
        }
        self.screen.context.draw(canvas, area, lines, None);
    }

    fn draw_preview(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let question = self.record.request.questions.get(self.tab);
        let option = question.and_then(|question| question.options.get(self.row));
        let Some((label, preview)) =
            option.and_then(|option| Some((&option.label, option.preview.as_ref()?)))
        else {
            return;
        };
        let label = Line::from(self.look.wording(label, theme::QUIET));
        let rule = text::rule(
            text::span(&format!("Preview: {label}"), theme::QUIET),
            "",
            area.width.into(),
        );
        canvas.lines(area.cut_top((area.height > 2).into()), &[rule]);
        let cache = &mut self.screen.preview_lines;
        let lines = cache.get((self.tab, self.row), area.width, self.look, |page| {
            markdown::render_preview(page, preview)
        });
        self.screen.preview.draw(canvas, area, lines, None);
    }
}

fn draw_editor(canvas: &mut Canvas, mut area: Rect, title: &str, editor: &mut Editor) {
    let rule = text::rule(text::span(title, theme::STRONG), "", area.width.into());
    canvas.lines(area.cut_top((area.height > 1).into()), &[rule]);
    editor.draw(canvas, area);
}

fn context_lines<'a>(
    cache: &'a mut Cached<BTreeMap<String, String>>,
    draft: &Draft,
    width: u16,
    look: Look,
) -> &'a [Line<'static>] {
    cache.get(draft.edits().clone(), width, look, |page| {
        pages::write_context(page, draft)
    })
}

/// Deals out rows to parts that each want so many, a part's weight at a time.
fn share<const N: usize>(mut rows: usize, parts: [(usize, usize); N]) -> [usize; N] {
    let mut given = [0; N];
    for round in 0.. {
        let before = rows;
        for (given, (wanted, weight)) in given.iter_mut().zip(parts) {
            // Two rows each come first: a line, and the sign that there is more.
            let more = (if round == 0 { 2 } else { weight })
                .min(wanted - *given)
                .min(rows);
            *given += more;
            rows -= more;
        }
        if rows == before {
            break;
        }
    }
    given
}
