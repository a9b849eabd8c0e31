//! Foreign text as lines of a known width. Every span is made here, so none holds a control code.

use handraise::markdown::{Budget, code_spans};
use handraise::text::{printable, printable_line};
use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::theme;

/// A margin is dropped where it would leave less room than this for text.
pub(super) const NARROWEST_TEXT: usize = 4;

/// Lines of one width, built from the top.
pub(crate) struct Page {
    pub(crate) width: usize,
    pub(crate) lines: Vec<Line<'static>>,
    /// All the Markdown on a page shares this.
    pub(super) budget: Budget,
    pub(crate) look: Look,
}

/// What decides how markup is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Look {
    /// Without colour, only its backticks set code apart.
    pub(crate) has_color: bool,
    /// Whether the person has asked to see everything as it was written.
    pub(crate) shows_source: bool,
}

/// What stands before the first row of a wrapped line, and before the others.
#[derive(Clone, Default)]
pub(crate) struct Margin {
    pub(crate) first: Vec<Span<'static>>,
    pub(crate) rest: Vec<Span<'static>>,
}

/// Where a line that is too long may break.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Break {
    Words,
    /// At the edge, keeping every space: in a command, a space changes the meaning.
    Anywhere,
}

impl Look {
    /// Any text as one line, in which what stands between backticks is drawn as code.
    pub(crate) fn wording(self, text: &str, style: Style) -> Vec<Span<'static>> {
        self.with_code(&printable_line(text), style)
    }

    fn with_code(self, line: &str, style: Style) -> Vec<Span<'static>> {
        let (mut spans, mut start) = (Vec::new(), 0);
        if self.has_color && !self.shows_source {
            for (written, code) in code_spans(line) {
                spans.push(owned(&line[start..written.start], style));
                spans.push(owned(code, style.patch(theme::CODE)));
                start = written.end;
            }
        }
        spans.push(owned(&line[start..], style));
        spans
    }
}

impl Margin {
    /// A marker, with the further rows indented to its width.
    pub(crate) fn hanging(first: Vec<Span<'static>>) -> Self {
        let rest = vec![Span::raw(" ".repeat(spans_width(&first)))];
        Self { first, rest }
    }

    pub(crate) fn indent(columns: usize) -> Self {
        Self::hanging(vec![Span::raw(" ".repeat(columns))])
    }

    pub(crate) fn label(label: impl Into<String>) -> Self {
        Self::hanging(vec![Span::styled(label.into(), theme::QUIET)])
    }

    /// The margin of the lines that follow the first.
    pub(crate) fn continued(&self) -> Self {
        Self {
            first: self.rest.clone(),
            rest: self.rest.clone(),
        }
    }
}

impl Page {
    pub(crate) fn new(width: u16) -> Self {
        Self::with_look(width, Look::default())
    }

    pub(crate) fn with_look(width: u16, look: Look) -> Self {
        Self {
            width: width.into(),
            lines: Vec::new(),
            budget: Budget::default(),
            look,
        }
    }

    /// Adds an empty line, unless the page starts here or has just had one.
    pub(crate) fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.spans.is_empty()) {
            self.lines.push(Line::default());
        }
    }

    pub(crate) fn text(&mut self, text: &str, style: Style) {
        self.text_in(&Margin::default(), text, style);
    }

    /// Adds any text, keeping its line ends.
    pub(crate) fn text_in(&mut self, margin: &Margin, text: &str, style: Style) {
        self.lines_in(margin, text, |line| vec![Span::styled(line, style)]);
    }

    /// As [`Self::text_in`], for a question, a label or a description, which may have code in it.
    pub(crate) fn wording_in(&mut self, margin: &Margin, text: &str, style: Style) {
        let look = self.look;
        self.lines_in(margin, text, |line| look.with_code(line, style));
    }

    pub(crate) fn wording(&mut self, text: &str, style: Style) {
        self.wording_in(&Margin::default(), text, style);
    }

    fn lines_in(&mut self, margin: &Margin, text: &str, spans: impl Fn(&str) -> Vec<Span<'_>>) {
        let continued = margin.continued();
        for (index, line) in safe(text).trim_end_matches('\n').split('\n').enumerate() {
            let margin = if index == 0 { margin } else { &continued };
            self.wrap(margin, &spans(line), Break::Words);
        }
    }

    /// Adds one line of safe spans, on as many rows as it needs.
    pub(crate) fn wrap(&mut self, margin: &Margin, spans: &[Span<'_>], breaks: Break) {
        let taken = spans_width(&margin.first).max(spans_width(&margin.rest));
        if taken > 0 && taken + NARROWEST_TEXT > self.width {
            let mut all = margin.first.clone();
            all.retain(|span| !span.content.trim().is_empty());
            all.extend(spans.iter().map(|span| owned(&span.content, span.style)));
            return self.wrap(&Margin::default(), &all, breaks);
        }
        let glyphs: Vec<_> = spans.iter().flat_map(glyphs).collect();
        let mut rest = &glyphs[..];
        let mut lead = &margin.first;
        loop {
            let (row, after) = rest.split_at(row_length(rest, self.width - taken, breaks));
            let mut line = lead.clone();
            for run in row.chunk_by(|a, b| a.style == b.style) {
                let text: String = run.iter().map(|glyph| glyph.text).collect();
                line.push(Span::styled(text, run[0].style));
            }
            self.lines.push(Line::from(line));
            let spaces = after.iter().take_while(|glyph| glyph.text == " ").count();
            rest = &after[if breaks == Break::Words { spaces } else { 0 }..];
            lead = &margin.rest;
            if rest.is_empty() {
                return;
            }
        }
    }
}

struct Glyph<'a> {
    text: &'a str,
    width: usize,
    style: Style,
}

fn glyphs<'a>(span: &'a Span<'_>) -> impl Iterator<Item = Glyph<'a>> {
    span.content.graphemes(true).map(|text| Glyph {
        text,
        width: text.cell_width().into(),
        style: span.style,
    })
}

/// How many glyphs go on the next row: at least one, so that any width makes progress.
fn row_length(glyphs: &[Glyph<'_>], room: usize, breaks: Break) -> usize {
    let (mut used, mut last_break, mut has_ink) = (0, None, false);
    for (index, glyph) in glyphs.iter().enumerate() {
        // Chinese and Japanese have no spaces, and break between any two characters.
        let may_break = |before: &Glyph<'_>| {
            before.text == " " || glyph.text == " " || before.width > 1 || glyph.width > 1
        };
        if has_ink && breaks == Break::Words && may_break(&glyphs[index - 1]) {
            last_break = Some(index);
        }
        used += glyph.width;
        if used > room {
            return last_break.unwrap_or(index).max(1);
        }
        has_ink |= glyph.text != " ";
    }
    glyphs.len()
}

/// Text with its line ends, and nothing else that a terminal acts on.
pub(crate) fn safe(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

/// Any text as a span of one line.
pub(crate) fn span(text: &str, style: Style) -> Span<'static> {
    Span::styled(printable_line(text), style)
}

fn owned(text: &str, style: Style) -> Span<'static> {
    Span::styled(text.to_owned(), style)
}

pub(crate) fn spans_width(spans: &[Span<'_>]) -> usize {
    spans.iter().flat_map(glyphs).map(|glyph| glyph.width).sum()
}

/// Shortens safe spans to `width`, with an ellipsis. For summaries of what is shown whole elsewhere.
pub(crate) fn clip(spans: Vec<Span<'static>>, width: usize) -> Vec<Span<'static>> {
    let mut used = 0;
    let fits = spans.iter().flat_map(glyphs).all(|glyph| {
        used += glyph.width;
        used <= width
    });
    if fits {
        return spans;
    }
    let Some(mut room) = width.checked_sub(1) else {
        return Vec::new();
    };
    let mut clipped = Vec::new();
    for span in &spans {
        let mut text = String::new();
        for glyph in glyphs(span) {
            if glyph.width > room {
                clipped.push(Span::styled(text + "…", span.style));
                return clipped;
            }
            room -= glyph.width;
            text.push_str(glyph.text);
        }
        clipped.push(Span::styled(text, span.style));
    }
    clipped
}

/// A line of exactly `width`, with `right` at its far end.
pub(crate) fn spread(
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    width: usize,
) -> Line<'static> {
    let right = clip(right, width);
    let room = width - spans_width(&right);
    let mut spans = clip(left, room.saturating_sub(usize::from(!right.is_empty())));
    spans.push(Span::raw(
        " ".repeat(room.saturating_sub(spans_width(&spans))),
    ));
    spans.extend(right);
    Line::from(spans)
}

/// As in `── Preview ───── more ──`.
pub(crate) fn rule(title: Span<'static>, aside: &str, width: usize) -> Line<'static> {
    let dashes = |count| Span::styled("─".repeat(count), theme::QUIET);
    let padded = |span: Span<'static>| match &*span.content {
        "" => Vec::new(),
        _ => vec![Span::raw(" "), span, Span::raw(" ")],
    };
    let aside = clip(padded(owned(aside, theme::STRONG)), width);
    let room = width - spans_width(&aside);
    let mut spans = clip([vec![dashes(2)], padded(title)].concat(), room);
    spans.push(dashes(room.saturating_sub(spans_width(&spans))));
    spans.extend(aside);
    Line::from(spans)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn wrapped(text: &str, width: u16) -> Vec<String> {
        let mut page = Page::new(width);
        page.text(text, theme::PLAIN);
        let rows = page.lines.iter().map(ToString::to_string);
        rows.map(|row| row.trim_end().to_owned()).collect()
    }

    #[test]
    fn breaks_at_words_then_inside_long_ones() {
        assert_eq!(wrapped("one two three", 7), ["one two", "three"]);
        assert_eq!(wrapped("a abcdefghij", 6), ["a", "abcdef", "ghij"]);
        assert_eq!(wrapped("日本語の文", 5), ["日本", "語の", "文"]);
        assert_eq!(wrapped("a\n\n  b\tc", 20), ["a", "", "  b    c"]);
    }

    #[test]
    fn colour_never_stands_in_for_the_backticks_of_a_shell() {
        let mut page = Page::new(60);
        page.look.has_color = true;
        page.wording("Run rm -rf `pwd`/build in `app`?", theme::PLAIN);
        assert_eq!(page.lines[0].to_string(), "Run rm -rf `pwd`/build in app?");
    }

    proptest! {
        #[test]
        fn wrapping_loses_nothing_and_fits(text in "[a-c 日🙂\n]{0,80}", width in 2u16..30, indent in 0usize..9) {
            let mut page = Page::new(width);
            page.text_in(&Margin::indent(indent), &text, theme::PLAIN);
            let ink = |text: &str| text.replace([' ', '\n'], "");
            let shown: String = page.lines.iter().map(ToString::to_string).collect();
            prop_assert_eq!(ink(&shown), ink(&text));
            prop_assert!(page.lines.iter().all(|line| spans_width(&line.spans) <= width.into()));
        }
    }
}
