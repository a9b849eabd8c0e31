//! Markdown as every surface shows it, with nothing lost that a person decides on.
//!
//! Models mix prose with commands, code and diffs that have no fence around them, and a Markdown
//! parser eats their signs. So the parser is only asked where markup might be. [`read`] accepts the
//! markup that is used as prose uses it, and copies everything else from the source.
//!
//! Italics keep their `*` or `_`, since `make *all*` may be a command. Bold loses its `**`, except
//! after a flag, as in `rm -rf **cache**`. A diff is found with or without a fence. HTML stays
//! text, and an image is spelled out, so that nothing is loaded. In a question, a label or a
//! description, only [code between backticks](code_spans) is Markdown.
//!
//! ```
//! use handraise::markdown::{Block, Budget, Inline, read};
//!
//! let command = "rm -rf src/__pycache__ *.tmp *.log";
//! let blocks = read(command, &mut Budget::default()).unwrap();
//! assert_eq!(blocks, [Block::Paragraph(vec![Inline::Text(command.into())])]);
//! ```

mod blocks;
mod budget;
mod code;
mod cursor;
mod diffs;
mod inlines;
mod mask;
mod prose;
mod stretches;

use pulldown_cmark::Options;

pub use self::budget::Budget;
pub use self::code::code_spans;
pub use self::stretches::{Stretch, preview_stretches, stretches};
use crate::text::printable;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// A part that starts on a line of its own. A surface must draw every kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Running text.
    Paragraph(Vec<Inline>),
    /// A heading of any level.
    Heading(Vec<Inline>),
    /// What stood behind `>`.
    Quote(Vec<Block>),
    /// Items that all have bullets, or all have numbers.
    List(Vec<Item>),
    /// Rows of cells.
    Table {
        /// How each column is aligned, if the source says.
        columns: Vec<Option<Align>>,
        /// Each has a cell for every column, and the first holds the headings.
        rows: Vec<Vec<Vec<Inline>>>,
    },
    /// Lines that keep their columns, such as code or a drawing.
    Verbatim(String),
    /// As [`Block::Verbatim`], where a line that starts with `+` is added and one with `-` removed.
    Diff(String),
    /// A line across the page.
    Rule,
}

/// One entry of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// Its bullet or number as it was written, such as `-` or `7.`.
    pub marker: String,
    /// What it says.
    pub blocks: Vec<Block>,
}

/// Where a column's text stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Align {
    /// `:--`
    Left,
    /// `:-:`
    Center,
    /// `--:`
    Right,
}

/// A part of running text. A surface must draw every kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Inline {
    /// Text as it was written. Its line ends and spaces count.
    Text(String),
    /// What stood between backticks.
    Code(String),
    /// Text in italics, with the `*` or `_` around it.
    Emphasis(Vec<Inline>),
    /// Text in bold.
    Strong(Vec<Inline>),
    /// Text that is struck out.
    Struck(Vec<Inline>),
    /// A link to the web or to a mailbox. Other links and all images are spelled out as text.
    Link {
        /// What the link says.
        label: Vec<Inline>,
        /// It starts with `http:`, `https:` or `mailto:`.
        address: String,
    },
}

/// Reads a context. All text in the result is [`printable`]. None if the source must be shown as it
/// was written, because it nests too deeply or the budget does not [admit](Budget::admit) it.
pub fn read(source: &str, budget: &mut Budget) -> Option<Vec<Block>> {
    let source = printable(source);
    let (mut read, mut start) = (Vec::new(), 0);
    for diff in diffs::unfenced(&source) {
        read.extend(blocks::read(&source[start..diff.start], budget)?);
        start = diff.end;
        read.push(Block::Diff(source[diff].to_owned()));
    }
    read.extend(blocks::read(&source[start..], budget)?);
    Some(read)
}

/// As [`read`], but a drawing that has no fence around it keeps its columns.
pub fn read_preview(source: &str, budget: &mut Budget) -> Option<Vec<Block>> {
    match is_drawing(source) {
        true => Some(vec![Block::Verbatim(printable(source).into_owned())]),
        false => read(source, budget),
    }
}

fn is_drawing(preview: &str) -> bool {
    let is_drawn = |line: &str| {
        line.trim_start().starts_with("+--")
            || line.contains(|c| matches!(c, '\u{2500}'..='\u{259f}'))
    };
    !preview.contains("```") && preview.lines().any(is_drawn) && diffs::unfenced(preview).is_empty()
}
