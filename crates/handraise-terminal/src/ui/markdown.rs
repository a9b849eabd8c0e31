//! Markdown as wrapped lines. A person decides on what is shown here, so nothing is hidden: a link
//! shows its address, and HTML shows as it was written.

use handraise::markdown::{Block, Budget, Inline, read, read_preview};
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use super::text::{self, Break, Margin, Page};
use super::theme;

/// Deeper quotes and lists are not indented further.
const DEEPEST: usize = 8;

pub(crate) fn render(page: &mut Page, source: &str) {
    render_with(read, page, source);
}

pub(crate) fn render_preview(page: &mut Page, source: &str) {
    render_with(read_preview, page, source);
}

fn render_with(read: fn(&str, &mut Budget) -> Option<Vec<Block>>, page: &mut Page, source: &str) {
    let start = page.lines.len();
    if !page.look.shows_source
        && let Some(blocks) = read(source, &mut page.budget)
    {
        Writer::new(page).blocks(&blocks);
        if !page.budget.is_spent() {
            return;
        }
        page.lines.truncate(start);
    }
    for line in text::safe(source).lines() {
        let line = Span::styled(line, theme::PLAIN);
        page.wrap(&Margin::default(), &[line], Break::Anywhere);
    }
}

/// It writes nothing more once the page's budget has run out.
struct Writer<'p> {
    page: &'p mut Page,
    line: Vec<Span<'static>>,
    /// The margin of each open quote and list item.
    margins: Vec<Margin>,
    is_in_list: bool,
}

impl<'p> Writer<'p> {
    fn new(page: &'p mut Page) -> Self {
        Self {
            page,
            line: Vec::new(),
            margins: Vec::new(),
            is_in_list: false,
        }
    }

    fn blocks(&mut self, blocks: &[Block]) {
        for (index, block) in blocks.iter().enumerate() {
            if index > 0 && !self.is_in_list {
                self.page.gap();
            }
            self.block(block);
            self.end_line();
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Paragraph(text) => self.inlines(text, theme::PLAIN),
            Block::Heading(text) => {
                self.inlines(text, theme::STRONG.add_modifier(Modifier::UNDERLINED))
            }
            Block::Quote(blocks) => {
                let first = vec![Span::styled("▌ ", theme::QUIET)];
                let rest = first.clone();
                self.blocks_behind(Margin { first, rest }, blocks);
            }
            Block::List(items) => {
                let was_in_list = std::mem::replace(&mut self.is_in_list, true);
                for item in items {
                    let marker = Span::raw(format!("{} ", item.marker));
                    self.blocks_behind(Margin::hanging(vec![marker]), &item.blocks);
                }
                self.is_in_list = was_in_list;
            }
            Block::Table { rows, .. } => self.table(rows),
            Block::Verbatim(lines) => self.verbatim(lines, |_| theme::PLAIN),
            Block::Diff(lines) => self.verbatim(lines, |line| match line.chars().next() {
                Some('+') => theme::CHOSEN,
                Some('-') => theme::ALERT,
                Some('@') => theme::CODE,
                _ => theme::PLAIN,
            }),
            Block::Rule => {
                let width = self.page.width;
                if self.page.budget.spend(1, width * '─'.len_utf8()) {
                    self.page.lines.push(text::rule(Span::raw(""), "", width));
                }
            }
        }
    }

    fn blocks_behind(&mut self, margin: Margin, blocks: &[Block]) {
        let start = self.page.lines.len();
        // An item that is too deep to be indented still has its number.
        if self.margins.len() >= DEEPEST {
            self.line.extend(margin.first.clone());
        }
        self.margins.push(margin);
        self.blocks(blocks);
        if self.page.lines.len() == start {
            self.write_line();
        }
        self.margins.pop();
    }

    fn inlines(&mut self, inlines: &[Inline], style: Style) {
        for inline in inlines {
            match inline {
                Inline::Text(text) => self.text(text, style),
                Inline::Code(code) if self.page.look.has_color => {
                    self.text(code, style.patch(theme::CODE))
                }
                Inline::Code(code) => self.text(&format!("`{code}`"), style),
                Inline::Emphasis(text) => self.inlines(text, style.add_modifier(Modifier::ITALIC)),
                Inline::Strong(text) => self.inlines(text, style.add_modifier(Modifier::BOLD)),
                // Not every terminal can strike text out, and without the line it says the opposite.
                Inline::Struck(text) => {
                    self.text("~~", style);
                    self.inlines(text, style);
                    self.text("~~", style);
                }
                Inline::Link { label, address } => {
                    self.inlines(label, style.add_modifier(Modifier::UNDERLINED));
                    if !is_address(label, address) {
                        self.text(&format!(" ({address})"), style);
                    }
                }
            }
        }
    }

    /// Models draw layouts without a code fence, so a line end stays a line end.
    fn text(&mut self, text: &str, style: Style) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.end_line();
            }
            self.line.push(Span::styled(text::safe(line), style));
        }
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
            self.write_line();
        }
    }

    fn write_line(&mut self) {
        let (margin, line) = (self.margin(), std::mem::take(&mut self.line));
        self.wrap(&margin, &line, Break::Words);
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

    fn verbatim(&mut self, lines: &str, style_of: fn(&str) -> Style) {
        self.end_line();
        for line in lines.lines() {
            let mut margin = self.margin();
            margin.first.push(Span::raw("  "));
            margin.rest.push(Span::styled("↪ ", theme::QUIET));
            let line = Span::styled(text::safe(line), style_of(line));
            self.wrap(&margin, &[line], Break::Anywhere);
        }
    }

    /// In columns where they fit, else as a list of `heading: cell` for each row.
    fn table(&mut self, rows: &[Vec<Vec<Inline>>]) {
        self.end_line();
        let rows: Vec<Vec<_>> = (rows.iter().enumerate())
            .map(|(index, row)| {
                let style = if index == 0 {
                    theme::STRONG
                } else {
                    theme::PLAIN
                };
                row.iter().map(|cell| self.cell(cell, style)).collect()
            })
            .collect();
        let Some((head, body)) = rows.split_first() else {
            return;
        };
        let widest = |column| {
            let cells = rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell: &Vec<_>| text::spans_width(cell)).max()
        };
        let widths: Vec<_> = (0..head.len()).filter_map(widest).collect();
        let margins = self.margins.iter().map(|it| text::spans_width(&it.rest));
        let needed: usize = widths.iter().map(|width| width + 3).chain(margins).sum();
        if body.is_empty() || needed <= self.page.width + 3 {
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
        for (index, row) in body.iter().enumerate() {
            if self.page.budget.is_spent() {
                return;
            }
            if index > 0 {
                self.page.gap();
            }
            for (heading, cell) in head.iter().zip(row) {
                self.line = [&heading[..], &[Span::raw(": ")], cell].concat();
                self.end_line();
            }
        }
    }

    fn cell(&mut self, cell: &[Inline], style: Style) -> Vec<Span<'static>> {
        self.inlines(cell, style);
        std::mem::take(&mut self.line)
    }
}

/// Whether a link's label already says where it leads.
fn is_address(label: &[Inline], address: &str) -> bool {
    let address = address.strip_prefix("mailto:").unwrap_or(address);
    matches!(label, [Inline::Text(label)] if label.trim_matches(['<', '>']) == address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, width: u16, expected: &str) {
        let mut page = Page::new(width);
        page.look.has_color = true;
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
        let quoted = table.replace('\n', "\n> ");
        check(&format!("> {quoted}"), 17, "▌ Plan: Small one\n▌ Cost: 5");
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
        check("1. a\n1. b\n7.", 40, "1. a\n1. b\n7.");
        check(r"C:\_a\* &copy; ~~old~~", 40, r"C:\_a\* &copy; ~~old~~");
        check("|a|b|\n|-|-|\n|`x | y`|c|", 40, "a     │ b\nx | y │ c");
    }

    #[test]
    fn a_diff_has_its_signs_and_colours() {
        for diff in [
            "- a\n+ b",
            "```patch\n- a\n+ b\n```",
            "```udiff\n- a\n+ b\n```",
        ] {
            let mut page = Page::new(40);
            render_preview(&mut page, diff);
            let lines: Vec<_> = page.lines.iter().map(|it| it.spans[1].clone()).collect();
            let colored = [("- a", theme::ALERT), ("+ b", theme::CHOSEN)];
            assert_eq!(
                lines,
                colored.map(|(text, style)| Span::styled(text, style))
            );
        }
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
        check("a&#27;[2Jb&#10;c", 40, "a&#27;[2Jb&#10;c");
    }
}
