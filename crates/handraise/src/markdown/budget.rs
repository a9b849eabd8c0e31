//! A bound on what Markdown expands to, for the surfaces that render it.
//!
//! A few kilobytes can stand for millions of table cells, or for megabytes of one link's address.
//! A surface asks its [`Budget`] first, and shows a text that does not fit as it was written.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::OPTIONS;

/// The most elements, runs of text and lines. It must not pass the parser's own limit on the cells
/// that it adds to a table, at which it drops a row.
const PARTS: usize = 1 << 18;
/// A part weighs as much as this many bytes of text.
const PART_BYTES: usize = 64;
/// A surface may show an address twice, and with every character escaped.
const ADDRESS_WEIGHT: usize = 8;

/// What the Markdown that is shown at one time may still expand to. A request's context and all its
/// previews share one, which has room for a whole call of ordinary Markdown: about 260,000
/// elements, or 16 MiB.
#[derive(Clone, Debug)]
pub struct Budget {
    bytes: usize,
}

impl Budget {
    /// Pays for rendering `source`. False if it must be shown as it was written, because it expands
    /// too far, or because a table in it has cells that rendering would drop.
    pub fn admit(&mut self, source: &str) -> bool {
        // The parser pads every table before it gives its first event, so this cannot wait for it.
        if most_cells(source).saturating_mul(PART_BYTES) >= self.bytes {
            return false;
        }
        let (mut end_of_cell, mut drops_cells) = (0, false);
        for (event, range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
            let (parts, bytes) = match event {
                Event::Start(
                    Tag::Link {
                        dest_url, title, ..
                    }
                    | Tag::Image {
                        dest_url, title, ..
                    },
                ) => (1, (dest_url.len() + title.len()) * ADDRESS_WEIGHT),
                Event::Text(text)
                | Event::Code(text)
                | Event::Html(text)
                | Event::InlineHtml(text) => (1, text.len()),
                Event::End(TagEnd::TableCell) => {
                    end_of_cell = range.end;
                    continue;
                }
                Event::End(TagEnd::TableRow) => {
                    let rest = source.get(end_of_cell..range.end).unwrap_or_default();
                    drops_cells |= rest.contains(|c: char| c != '|' && !c.is_whitespace());
                    continue;
                }
                Event::End(_) => continue,
                _ => (1, 0),
            };
            if !self.spend(parts, bytes) {
                return false;
            }
        }
        !drops_cells
    }

    /// Pays for what a surface's own layout adds, such as margins and repeated headings. False if
    /// that is more than is left, and then nothing is left.
    pub fn spend(&mut self, parts: usize, bytes: usize) -> bool {
        let cost = parts.saturating_mul(PART_BYTES).saturating_add(bytes);
        self.bytes = self.bytes.saturating_sub(cost);
        !self.is_spent()
    }

    /// Whether nothing is left.
    pub fn is_spent(&self) -> bool {
        self.bytes == 0
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            bytes: PARTS * PART_BYTES,
        }
    }
}

/// At least as many cells as the tables in `source` have. A table starts at a line such as `|-|-|`,
/// perhaps in a quote or a list, and cannot go on past a blank line.
fn most_cells(source: &str) -> usize {
    let (mut columns, mut cells) = (0, 0_usize);
    for line in source.lines().flat_map(|line| line.split('\r')) {
        let is_ruling = |c: char| "|-:>".contains(c) || c.is_whitespace();
        if line.trim_matches([' ', '\t']).is_empty() {
            columns = 0;
        } else if line.contains('|') && line.chars().all(is_ruling) {
            columns = columns.max(line.split('|').filter(|it| it.contains('-')).count());
        }
        cells = cells.saturating_add(columns);
    }
    cells
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn admits(source: &str) -> bool {
        Budget::default().admit(source)
    }

    #[test]
    fn padded_tables_are_turned_away_before_they_are_parsed() {
        for (start, end) in [("", "\n"), ("> ", "\n"), ("", "\r\n"), ("", "\r")] {
            let line = |text: &str| format!("{start}{text}|{end}");
            let table =
                line(&"|a".repeat(500)) + &line(&"|-".repeat(500)) + &line("|x").repeat(500);
            let mut budget = Budget::default();
            assert!(!budget.admit(&(table + end).repeat(20)));
            // Parsing would have used the budget up.
            assert!(budget.admit("*a*"));
        }
    }

    #[test]
    fn a_mebibyte_of_tiny_elements_is_too_much() {
        for element in ["*a* ", "- a\n", ">>>>a\n\n", "a\n"] {
            assert!(!admits(&element.repeat((1 << 20) / element.len())));
        }
    }

    #[test]
    fn a_row_with_more_cells_than_its_heading_is_not_rendered() {
        assert!(!admits("|file|\n|-|\n|a.txt|and all the others|"));
        assert!(admits(
            "> |a|b|\n> |-|-|\n> |1|\n> |1|2| |\n> 1|2 \\| 3\r\n"
        ));
    }

    proptest! {
        #[test]
        fn no_text_has_more_cells_than_were_counted(
            source in r"((> |- |  |\t)?(\|a\|a\||\|-\|:-\||a\|a|-\|-|x|\\|\x0c|)(\n|\r|\r\n)){0,12}"
        ) {
            let events = Parser::new_ext(&source, OPTIONS);
            let cells = events.filter(|event| *event == Event::Start(Tag::TableCell));
            prop_assert!(cells.count() <= most_cells(&source));
        }
    }
}
