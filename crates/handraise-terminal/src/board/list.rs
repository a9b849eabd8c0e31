//! The list of requests. It lays out only the rows that show, however many there are.

use handraise::text::shorten;
use handraise::{Kind, Status};
use handraise_inbox::Record;
use jiff::Timestamp;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::describe;
use crate::ui::{Canvas, text, theme};

/// From this width, a request fits on one line.
const ONE_LINE: u16 = 110;
const ASKER_WIDTH: usize = 38;

#[derive(Default)]
pub(super) struct List {
    top: usize,
    area: Rect,
    /// The ids as drawn, so that a click means what the person saw.
    shown: Vec<String>,
}

/// How the highlighted row is marked.
#[derive(Clone, Copy)]
pub(super) struct Highlight {
    pub(super) index: Option<usize>,
    pub(super) is_focused: bool,
}

impl List {
    pub(super) fn row_height(width: u16) -> usize {
        if width >= ONE_LINE { 1 } else { 2 }
    }

    pub(super) fn capacity(&self) -> usize {
        usize::from(self.area.height).div_euclid(Self::row_height(self.area.width))
    }

    pub(super) fn contains(&self, position: Position) -> bool {
        self.area.contains(position)
    }

    pub(super) fn id_at(&self, position: Position) -> Option<&str> {
        let line = self
            .contains(position)
            .then(|| usize::from(position.y - self.area.y))?;
        self.shown
            .get(line / Self::row_height(self.area.width))
            .map(String::as_str)
    }

    pub(super) fn hide(&mut self) {
        self.area = Rect::ZERO;
    }

    pub(super) fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        rows: &[&Record],
        highlight: Highlight,
    ) {
        self.area = area;
        let capacity = self.capacity().max(1);
        if let Some(index) = highlight.index {
            self.top = self.top.clamp(index.saturating_sub(capacity - 1), index);
        }
        self.top = self.top.min(rows.len().saturating_sub(capacity));
        self.shown.clear();
        let mut lines = Vec::new();
        for (index, record) in rows.iter().enumerate().skip(self.top).take(capacity) {
            let (pointer, style) = match highlight.index == Some(index) {
                true if highlight.is_focused => ("❯ ", theme::FOCUS),
                true => ("› ", theme::STRONG),
                false => ("  ", theme::STRONG),
            };
            let asker = vec![
                Span::styled(pointer, theme::STRONG),
                text::span(&record.asker.agent, style),
                Span::raw("  "),
                text::span(&describe::place(record), theme::PLAIN),
            ];
            lines.extend(row(record, asker, area.width, canvas.now));
            self.shown.push(record.id().to_owned());
        }
        canvas.lines(area, &lines);
    }
}

fn row(
    record: &Record,
    asker: Vec<Span<'static>>,
    width: u16,
    now: Timestamp,
) -> Vec<Line<'static>> {
    let time = match describe::time_left(record, now) {
        Some(left) if describe::is_urgent(record, now) => Span::styled(left, theme::ALERT),
        Some(left) => Span::raw(left),
        None => Span::styled(describe::age(record, now), theme::QUIET),
    };
    let mut subject = vec![Span::raw("  ")];
    if record.request.kind == Kind::Approval {
        subject.push(Span::styled("Approval: ", theme::ALERT));
    }
    subject.push(text::span(&describe::subject(record), theme::PLAIN));
    let state = state(record, width, now);
    if List::row_height(width) == 2 {
        let width = width.into();
        return vec![
            text::spread(asker, vec![time], width),
            text::spread(subject, vec![state], width),
        ];
    }
    let left = [text::spread(asker, Vec::new(), ASKER_WIDTH).spans, subject].concat();
    vec![text::spread(
        left,
        vec![state, Span::raw(" · "), time],
        width.into(),
    )]
}

/// Whom its rule waits for, whether the asker is there, or who settled it and whether the asker knows.
fn state(record: &Record, width: u16, now: Timestamp) -> Span<'static> {
    if let Some(tally) = describe::short_tally(record, now) {
        // The form has all of it, and the row must keep room for the subject.
        return text::span(&shorten(&tally, usize::from(width) / 2), theme::SUGGESTED);
    }
    if !record.status().is_settled() {
        let presence = describe::presence(record);
        return Span::styled(
            presence,
            if presence == "waiting" {
                theme::CHOSEN
            } else {
                theme::QUIET
            },
        );
    }
    if record.superseded_by.is_some() {
        return Span::styled("lost the race", theme::ALERT);
    }
    let name = record.result.by.as_ref().map_or("", |by| &by.name);
    let what = match record.status() {
        Status::Answered if width < 60 && record.request.kind != Kind::Approval => name.to_owned(),
        Status::Answered | Status::Declined if width >= 60 => {
            format!("{} by {name}", record.result.standing())
        }
        Status::Remembered => "reused".to_owned(),
        _ => record.result.standing().to_owned(),
    };
    let delivery = match describe::delivery(record) {
        Some(_) if record.collected => " · collected",
        Some(_) => " · saved",
        None => "",
    };
    let (sign, style) = describe::verdict(record).unwrap_or(("", theme::QUIET));
    text::span(&format!("{sign}{what}{delivery}"), style)
}
