//! Markdown as wrapped lines. A person decides on what is shown here, so nothing is hidden: a link
//! shows its address, and HTML shows as it was written.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use super::text::{self, Break, Margin, Page};
use super::theme;

/// Deeper quotes and lists are not indented further.
const DEEPEST: usize = 8;

pub(crate) fn render(page: &mut Page, source: &str) {
    let (source, start) = (text::safe(source), page.lines.len());
    if !page.look.shows_source && page.budget.admit(&source) {
        lay_out(page, &source);
        if !page.budget.is_spent() {
            return;
        }
        page.lines.truncate(start);
    }
    for line in source.lines() {
        let line = Span::styled(line, theme::PLAIN);
        page.wrap(&Margin::default(), &[line], Break::Anywhere);
    }
}

/// Stops short if the page's budget runs out.
fn lay_out(page: &mut Page, source: &str) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let parser = Parser::new_ext(source, options);
    let mut definitions: Vec<_> = (parser.reference_definitions().iter())
        .map(|(_, definition)| definition.span.clone())
        .collect();
    definitions.sort_by_key(|span| span.start);

    let mut writer = Writer::new(page);
    for (event, range) in parser.into_offset_iter() {
        writer.take(event, &source[..range.start], &source[range]);
        if writer.page.budget.is_spent() {
            return;
        }
    }
    writer.end_line();
    for span in definitions {
        page.text(&source[span], theme::PLAIN);
    }
    page.lines.pop_if(|line| line.spans.is_empty());
}

struct Writer<'p> {
    page: &'p mut Page,
    line: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// The margin of each open quote and list item.
    margins: Vec<Margin>,
    /// The next number of each open list, if it has numbers.
    lists: Vec<Option<u64>>,
    addresses: Vec<String>,
    verbatim: Option<Verbatim>,
    table: Vec<Vec<Vec<Span<'static>>>>,
}

struct Verbatim {
    text: String,
    is_diff: bool,
}

impl<'p> Writer<'p> {
    fn new(page: &'p mut Page) -> Self {
        Self {
            page,
            line: Vec::new(),
            styles: Vec::new(),
            margins: Vec::new(),
            lists: Vec::new(),
            addresses: Vec::new(),
            verbatim: None,
            table: Vec::new(),
        }
    }

    fn take(&mut self, event: Event<'_>, before: &str, written: &str) {
        match event {
            Event::Start(tag) => self.start(tag, before, written),
            Event::End(tag) => self.end(tag, before, written),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                match &mut self.verbatim {
                    Some(block) => block.text.push_str(&text),
                    None => self.push(&text, theme::PLAIN),
                }
            }
            Event::Code(code) => self.push(&code, theme::CODE),
            // Models draw layouts without a code fence, so a line end stays a line end.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.end_line();
                let rule = text::rule(Span::raw(""), "", self.page.width);
                self.page.budget.spend(1, self.page.width * '─'.len_utf8());
                self.page.lines.push(rule);
            }
            Event::TaskListMarker(done) => {
                self.push(if done { "[x] " } else { "[ ] " }, theme::PLAIN);
            }
            _ => self.push(written, theme::PLAIN),
        }
    }

    fn start(&mut self, tag: Tag<'_>, before: &str, written: &str) {
        match tag {
            Tag::Heading { .. } => {
                self.end_line();
                self.open_style(Modifier::BOLD | Modifier::UNDERLINED);
            }
            Tag::Emphasis | Tag::Strong => match literal_marks(&tag.to_end(), before, written) {
                Some(marks) => self.push(marks, theme::PLAIN),
                None if tag == Tag::Strong => self.open_style(Modifier::BOLD),
                None => self.open_style(Modifier::ITALIC),
            },
            Tag::Link {
                dest_url, title, ..
            }
            | Tag::Image {
                dest_url, title, ..
            } => {
                self.open_style(Modifier::UNDERLINED);
                let address = format!("{dest_url} {title}");
                self.addresses.push(address.trim().to_owned());
            }
            Tag::BlockQuote(_) => {
                self.end_line();
                let bar = vec![Span::styled("▌ ", theme::QUIET)];
                self.margins.push(Margin {
                    first: bar.clone(),
                    rest: bar,
                });
            }
            Tag::List(first) => {
                self.end_line();
                self.lists.push(first);
            }
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    // The sign as written: in a diff without a fence, `+` and `-` differ.
                    _ => format!("{} ", written.trim_start().chars().next().unwrap_or('-')),
                };
                self.margins.push(Margin::hanging(vec![Span::raw(marker)]));
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => {
                self.end_line();
                let is_diff = matches!(&tag, Tag::CodeBlock(CodeBlockKind::Fenced(language))
                    if matches!(&**language, "diff" | "patch"));
                self.verbatim = Some(Verbatim {
                    text: String::new(),
                    is_diff,
                });
            }
            Tag::TableHead => {
                self.open_style(Modifier::BOLD);
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => self.end_line(),
        }
    }

    fn end(&mut self, tag: TagEnd, before: &str, written: &str) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => match literal_marks(&tag, before, written) {
                Some(marks) => self.push(marks, theme::PLAIN),
                None => drop(self.styles.pop()),
            },
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let address = self.addresses.pop().unwrap_or_default();
                if self
                    .line
                    .last()
                    .is_none_or(|label| label.content != address)
                {
                    self.push(&format!(" ({address})"), theme::PLAIN);
                }
            }
            TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                if let Some(row) = self.table.last_mut() {
                    row.push(cell);
                }
            }
            TagEnd::TableHead => drop(self.styles.pop()),
            TagEnd::TableRow => {}
            block => self.end_block(block),
        }
    }

    fn end_block(&mut self, block: TagEnd) {
        self.end_line();
        match block {
            TagEnd::Heading(_) => drop(self.styles.pop()),
            TagEnd::BlockQuote(_) => drop(self.margins.pop()),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.write_verbatim(),
            TagEnd::Table => self.write_table(),
            _ => {}
        }
        if self.lists.is_empty() {
            self.page.gap();
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn open_style(&mut self, modifier: Modifier) {
        self.styles.push(self.style().add_modifier(modifier));
    }

    fn push(&mut self, text: &str, style: Style) {
        // Made safe again, because an entity such as `&#27;` has been decoded since.
        let text = text::safe(text).replace('\n', " ");
        self.line
            .push(Span::styled(text, self.style().patch(style)));
    }

    /// The margin of the next line. A list marker is used up by it.
    fn margin(&mut self) -> Margin {
        let mut joined = Margin::default();
        for margin in self.margins.iter_mut().take(DEEPEST) {
            let first = std::mem::replace(&mut margin.first, margin.rest.clone());
            joined.first.extend(first);
            joined.rest.extend(margin.rest.clone());
        }
        joined
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            let (margin, line) = (self.margin(), std::mem::take(&mut self.line));
            self.wrap(&margin, &line, Break::Words);
        }
    }

    /// Pays before it writes, since every row of a long line repeats the margin.
    fn wrap(&mut self, margin: &Margin, spans: &[Span<'_>], breaks: Break) {
        let bytes: usize = spans.iter().map(|span| span.content.len()).sum();
        let taken = text::spans_width(&margin.rest);
        let room = self.page.width.saturating_sub(taken);
        let rows = bytes / room.max(text::NARROWEST_TEXT) + 1;
        let parts = spans.len() + rows * margin.rest.len();
        if self.page.budget.spend(parts, bytes + rows * taken) {
            self.page.wrap(margin, spans, breaks);
        }
    }

    fn write_verbatim(&mut self) {
        let Some(block) = self.verbatim.take() else {
            return;
        };
        for line in block.text.lines() {
            let style = match line.chars().next() {
                Some('+') if block.is_diff => theme::CHOSEN,
                Some('-') if block.is_diff => theme::ALERT,
                Some('@') if block.is_diff => theme::CODE,
                _ => theme::PLAIN,
            };
            let mut margin = self.margin();
            margin.first.push(Span::raw("  "));
            margin.rest.push(Span::styled("↪ ", theme::QUIET));
            let line = Span::styled(text::safe(line), style);
            self.wrap(&margin, &[line], Break::Anywhere);
        }
    }

    /// In columns where they fit, else as a list of `heading: cell` for each row.
    fn write_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let Some((head, body)) = rows.split_first() else {
            return;
        };
        let widest = |column| {
            let cells = rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell: &Vec<_>| text::spans_width(cell)).max()
        };
        let widths: Vec<_> = (0..head.len()).filter_map(widest).collect();
        if body.is_empty()
            || widths.iter().map(|width| width + 3).sum::<usize>() <= self.page.width + 3
        {
            for row in &rows {
                for (cell, width) in row.iter().zip(&widths) {
                    self.line.extend(cell.clone());
                    self.line
                        .push(Span::raw(" ".repeat(width - text::spans_width(cell))));
                    self.line.push(Span::styled(" │ ", theme::QUIET));
                }
                self.line.pop();
                self.end_line();
            }
            return;
        }
        for row in body {
            for (heading, cell) in head.iter().zip(row) {
                self.line = [&heading[..], &[Span::raw(": ")], cell].concat();
                self.end_line();
            }
            if self.page.budget.is_spent() {
                return;
            }
            self.page.gap();
        }
    }
}

/// The marks of an emphasis that is more likely code, as in `__init__.py` or `2*3*4`.
fn literal_marks<'a>(tag: &TagEnd, before: &str, written: &'a str) -> Option<&'a str> {
    let in_word = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/' || c == '.');
    let length = if *tag == TagEnd::Strong { 2 } else { 1 };
    written
        .get(..length)
        .filter(|_| in_word || written.starts_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, width: u16, expected: &str) {
        let mut page = Page::new(width);
        render(&mut page, source);
        let rows: Vec<_> = (page.lines.iter())
            .map(|line| line.to_string().trim_end().to_owned())
            .collect();
        assert_eq!(rows.join("\n"), expected);
    }

    #[test]
    fn lays_out_blocks() {
        check("# Plan\n**Bold** `code`", 40, "Plan\n\nBold code");
        check(
            "1. one two three\n   - in\n2. b",
            11,
            "1. one two\n   three\n   - in\n2. b",
        );
        check("> a\n> b", 40, "▌ a\n▌ b");
        check("```\nrm -rf / tmp\n```", 10, "  rm -rf /\n↪  tmp");
    }

    #[test]
    fn a_table_that_does_not_fit_becomes_a_list() {
        let table = "|Plan|Cost|\n|-|-|\n|Small one|5|";
        check(table, 40, "Plan      │ Cost\nSmall one │ 5");
        check(table, 15, "Plan: Small one\nCost: 5");
    }

    #[test]
    fn hides_nothing() {
        check("[docs](http://a.example)", 40, "docs (http://a.example)");
        check("<!-- secret -->", 40, "  <!-- secret -->");
        check("[unused]: target", 40, "[unused]: target");
        check(
            "__init__.py, 2*3*4, src/*/a/*.rs",
            40,
            "__init__.py, 2*3*4, src/*/a/*.rs",
        );
        check("- old\n+ new", 40, "- old\n\n+ new");
    }

    /// Whether each text, put on one page after the others, is shown as it was written.
    fn are_verbatim(sources: &[&str], width: u16) -> Vec<bool> {
        let mut page = Page::new(width);
        let is_verbatim = |source: &&str| {
            let start = page.lines.len();
            render(&mut page, source);
            let shown = page.lines[start..].iter().map(ToString::to_string);
            shown.collect::<String>() == source.replace('\n', "")
        };
        sources.iter().map(is_verbatim).collect()
    }

    #[test]
    fn what_expands_too_far_is_shown_as_written() {
        let table = "|a".repeat(500) + "|\n" + &"|-".repeat(500) + "|\n" + &"|x\n".repeat(500);
        let padded_cells = (table + "\n").repeat(2);
        let long_heading = format!("|{}|\n|-|\n{}", "h".repeat(100_000), "|x\n".repeat(200));
        let wide_cell = format!("|h|\n|-|\n|{}|\n{}", "w".repeat(1990), "|x\n".repeat(9000));
        let wide_margin = "123456789. ".repeat(7) + &"x".repeat(200_000);
        for (source, width) in [
            (padded_cells, 80),
            (long_heading, 80),
            (wide_cell, 2000),
            (wide_margin, 81),
        ] {
            assert_eq!(are_verbatim(&[&source], width), [true], "{source:.20}");
        }
    }

    #[test]
    fn the_texts_of_a_page_share_one_budget() {
        let links = format!("{}\n\n[a]: http://{}", "[a] ".repeat(99), "x".repeat(1000));
        let verbatim = are_verbatim(&[&*links; 30], 80);
        assert_eq!((verbatim[0], verbatim[29]), (false, true));
    }

    #[test]
    fn a_whole_call_of_ordinary_markdown_is_rendered() {
        let section = "## Step\n\nMove the **orders** table, as [the plan](https://example.com/plan) says, \
            and keep the old one until the copy has been checked.\n\n- Run `migrate` on the replica\n\
            - Compare the number of rows\n\n| Table | Rows |\n|---|---|\n| orders | 120,000 |\n\n\
            ```sql\nALTER TABLE orders RENAME TO old_orders;\n```\n\n";
        let source = section.repeat((1 << 20) / section.len());
        assert_eq!(are_verbatim(&[&source], 80), [false]);
    }

    #[test]
    fn an_entity_cannot_smuggle_an_escape_code() {
        check("a&#27;[2Jb&#10;c", 40, "a\\u{1b}[2Jb c");
    }
}
