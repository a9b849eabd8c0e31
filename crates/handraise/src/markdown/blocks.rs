//! Builds blocks in the shape that the parser sees, from the text of the source.

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, OffsetIter, Parser, Tag};

use super::cursor::{Cursor, Margin, unindent, width};
use super::inlines::is_inline;
use super::{Align, Block, Budget, Inline, Item, OPTIONS, code, mask};

/// Deeper text has no room to wrap, and HTML parsers are slow on it.
const DEEPEST: usize = 32;

pub(super) fn read(source: &str, budget: &mut Budget) -> Option<Vec<Block>> {
    let masked = mask::doubtful_signs(source);
    if !budget.admit(&masked) {
        return None;
    }
    let events = Parser::new_ext(&masked, OPTIONS).into_offset_iter();
    let mut reader = Reader {
        source,
        events: events.peekable(),
        cursor: Cursor::new(source),
        depth: 0,
    };
    reader.blocks(source.len())
}

/// Its methods give None where the text nests too deeply.
pub(super) struct Reader<'a> {
    pub(super) source: &'a str,
    pub(super) events: Peekable<OffsetIter<'a>>,
    pub(super) cursor: Cursor<'a>,
    depth: usize,
}

impl Reader<'_> {
    /// Reads what is in the tag that has just started, and passes its end.
    pub(super) fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == DEEPEST {
            return None;
        }
        self.depth += 1;
        let content = read(self)?;
        self.depth -= 1;
        self.events
            .find(|(event, _)| matches!(event, Event::End(_)));
        Some(content)
    }

    /// Where the next event starts, unless it is the end of the open tag.
    fn next_start(&mut self) -> Option<usize> {
        let (event, range) = self.events.peek()?;
        (!matches!(event, Event::End(_))).then_some(range.start)
    }

    fn blocks(&mut self, end: usize) -> Option<Vec<Block>> {
        let mut blocks = Vec::new();
        while let Some(start) = self.next_start() {
            let indent = self.lead_up(start, &mut blocks);
            match self.events.next_if(|(event, _)| !is_inline(event)) {
                Some((Event::Start(tag), range)) => {
                    self.inside(|reader| reader.block(tag, indent, range.end, &mut blocks))?;
                }
                Some((_, rule)) => {
                    self.cursor.skip_to(rule.end);
                    blocks.push(Block::Rule);
                }
                // The parser puts no paragraph around the text of a short item.
                None => blocks.push(Block::Paragraph(self.running_text(indent, start)?)),
            }
        }
        keep(&self.cursor.take_to(end), &mut blocks);
        Some(blocks)
    }

    /// Moves to the block at `start`, and returns what stands before it on its line.
    fn lead_up(&mut self, start: usize, blocks: &mut Vec<Block>) -> String {
        let mut passed = self.cursor.take_to(start) + &self.cursor.take_space();
        // To the parser, a text that starts with `\*` starts after the backslash.
        let indent = passed.split_off(passed.trim_end_matches([' ', '\t', '\\']).len());
        keep(&passed, blocks);
        indent
    }

    fn block(
        &mut self,
        tag: Tag<'_>,
        indent: String,
        end: usize,
        blocks: &mut Vec<Block>,
    ) -> Option<()> {
        let block = match tag {
            Tag::Paragraph => Block::Paragraph(self.running_text(indent, end)?),
            Tag::Heading { .. } => Block::Heading(self.heading(end)?),
            Tag::BlockQuote(_) => {
                self.skip_sign(|c| c == '>');
                self.cursor.skip(self.cursor.rest().starts_with(' ').into());
                Block::Quote(self.blocks_behind(Margin::Quote, end)?)
            }
            Tag::List(_) => Block::List(self.items(indent)?),
            Tag::Table(columns) => self.table(&columns, end)?,
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                blocks.extend(fenced(&self.cursor.take_to(end), width(&indent)));
                return Some(());
            }
            _ => Block::Verbatim(indent + &self.cursor.take_to(end)),
        };
        blocks.push(block);
        Some(())
    }

    /// Signs at the end close a heading only if they mirror those at its start, as in `## Steps ##`.
    fn heading(&mut self, end: usize) -> Option<Vec<Inline>> {
        let closing = format!(" {}", self.skip_sign(|c| c == '#'));
        self.cursor.take_space();
        let mut text = self.running_text(String::new(), end)?;
        if let Some(Inline::Text(last)) = text.last_mut()
            && let Some(words) = last.strip_suffix(&closing)
        {
            last.truncate(words.trim_end().len());
        }
        Some(text)
    }

    /// Skips the characters at the cursor that are part of a sign, and returns them.
    fn skip_sign(&mut self, is_part: impl Fn(char) -> bool) -> &str {
        let rest = self.cursor.rest();
        let sign = &rest[..rest.len() - rest.trim_start_matches(is_part).len()];
        self.cursor.skip(sign.len());
        sign
    }

    fn blocks_behind(&mut self, margin: Margin, end: usize) -> Option<Vec<Block>> {
        self.cursor.margins.push(margin);
        let blocks = self.blocks(end);
        self.cursor.margins.pop();
        blocks
    }

    fn items(&mut self, mut indent: String) -> Option<Vec<Item>> {
        let mut items: Vec<Item> = Vec::new();
        while let Some(start) = self.next_start() {
            if let Some(previous) = items.last_mut() {
                indent = self.lead_up(start, &mut previous.blocks);
            }
            let (_, range) = self.events.next()?;
            let marker = self.skip_sign(|c| !c.is_whitespace()).to_owned();
            let after = self.cursor.rest();
            let space = match after.len() - after.trim_start_matches([' ', '\t']).len() {
                // More than four are the indentation of code.
                5.. => &after[..1],
                length => &after[..length],
            };
            self.cursor.skip(space.len());
            let margin = Margin::Columns(width(&indent) + marker.len() + width(space).max(1));
            let blocks = self.inside(|reader| reader.blocks_behind(margin, range.end))?;
            items.push(Item { marker, blocks });
        }
        Some(items)
    }

    /// The budget has turned away a table with more in it than its cells and the lines between them.
    fn table(&mut self, columns: &[Alignment], end: usize) -> Option<Block> {
        let rows = self.children(|reader, _| {
            reader.children(|reader, cell| {
                reader
                    .cursor
                    .skip_to(cell.end - reader.source[cell.clone()].trim_start().len());
                let mut text = reader.running_text(String::new(), cell.end)?;
                unescape_pipes(&mut text);
                Some(text)
            })
        })?;
        self.cursor.skip_to(end);
        let align = |column: &Alignment| match column {
            Alignment::None => None,
            Alignment::Left => Some(Align::Left),
            Alignment::Center => Some(Align::Center),
            Alignment::Right => Some(Align::Right),
        };
        let columns = columns.iter().map(align).collect();
        Some(Block::Table { columns, rows })
    }

    fn children<T>(
        &mut self,
        read: impl Fn(&mut Self, Range<usize>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut children = Vec::new();
        while self.next_start().is_some() {
            let (_, range) = self.events.next()?;
            children.push(self.inside(|reader| read(reader, range))?);
        }
        Some(children)
    }
}

/// Keeps what the parser has passed over, such as the definition of a link.
fn keep(passed: &str, blocks: &mut Vec<Block>) {
    if !passed.trim().is_empty() {
        blocks.push(Block::Paragraph(vec![Inline::Text(
            passed.trim().to_owned(),
        )]));
    }
}

/// The code in a fence, after what its first line says if that is more than a language.
fn fenced(written: &str, indent: usize) -> Vec<Block> {
    let mut lines = written.split_inclusive('\n');
    let (first, last) = (lines.next().unwrap_or_default(), lines.next_back());
    let fence = code::opening_fence(first).unwrap_or_default();
    let info = first[fence.len()..].trim();
    let is_closed = last.is_some_and(|last| code::closes(last, fence));
    let text = match is_closed {
        true => lines.map(|line| unindent(line, indent)).collect(),
        // Tildes that nothing closes may as well be an underline.
        false => written.to_owned(),
    };
    let caption = (is_closed && !code::is_language(info))
        .then(|| Block::Paragraph(vec![Inline::Code(info.to_owned())]));
    let code = match code::announces_diff(info) {
        true => Block::Diff(text),
        false => Block::Verbatim(text),
    };
    caption.into_iter().chain([code]).collect()
}

/// In a cell, `a \| b` is how a pipe is written. The `a\|b` of a pattern keeps its backslash.
fn unescape_pipes(cell: &mut [Inline]) {
    for inline in cell {
        if let Inline::Text(text) | Inline::Code(text) = inline {
            *text = text.replace(r" \| ", " | ");
        }
    }
}
