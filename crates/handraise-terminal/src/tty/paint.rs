//! Puts frames on the terminal, moving only relative to the cursor.
//!
//! Ratatui's own inline viewport asks for the cursor's position through standard output, which
//! would put an escape code into `db=$(handraise ask …)`. It also cannot change its height.
//!
//! The price is that a terminal which rewraps its lines can keep a few stale rows above a form, if
//! its window is narrowed while the person writes.

use std::fmt::Write as _;
use std::io::{self, Write};

use crossterm::cursor::{Hide, MoveTo, MoveToColumn, MoveUp, Show};
use crossterm::queue;
use crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, DisableLineWrap, EnableLineWrap,
    EndSynchronizedUpdate,
};
use ratatui::buffer::{Cell, CellWidth};
use ratatui::style::{Color, Modifier};

use super::Extent;
use crate::ui::Canvas;

pub(super) struct Painter {
    has_color: bool,
    extent: Extent,
    /// Each row as it was last written.
    rows: Vec<String>,
    cursor_row: u16,
    size: (u16, u16),
    /// The terminal's row of the first of them, while that is known.
    pub(super) top: Option<u16>,
}

impl Painter {
    pub(super) fn new(has_color: bool) -> Self {
        Self {
            has_color,
            extent: Extent::Inline,
            rows: Vec::new(),
            cursor_row: 0,
            size: (0, 0),
            top: None,
        }
    }

    pub(super) fn cursor_row(&self) -> u16 {
        self.cursor_row
    }

    /// Starts on a fresh line. A row of spaces wraps only if the cursor's line has text on it.
    pub(super) fn start(&mut self, out: &mut impl Write, extent: Extent) -> io::Result<()> {
        *self = Self {
            extent,
            ..Self::new(self.has_color)
        };
        if let (Extent::Inline, Ok(size)) = (extent, crossterm::terminal::window_size()) {
            out.write_all(format!("{}\r", " ".repeat(size.columns.into())).as_bytes())?;
        }
        Ok(())
    }

    pub(super) fn erase(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.queue_erase(&mut bytes)?;
        out.write_all(&bytes)
    }

    fn queue_erase(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.go_to(out, 0)?;
        if self.extent == Extent::Whole {
            queue!(out, MoveTo(0, 0))?;
        }
        self.rows.clear();
        self.top = None;
        queue!(out, Clear(ClearType::FromCursorDown))
    }

    pub(super) fn paint(
        &mut self,
        device: &mut impl Write,
        canvas: &Canvas,
        size: (u16, u16),
    ) -> io::Result<()> {
        let mut out = Vec::new();
        queue!(out, BeginSynchronizedUpdate, Hide, DisableLineWrap)?;
        if std::mem::replace(&mut self.size, size) != size {
            self.queue_erase(&mut out)?;
        }
        let cells = canvas
            .buffer
            .content
            .chunks(canvas.area().width.max(1).into());
        let rows: Vec<_> = cells.map(|row| self.encode(row)).collect();
        if rows.len() > self.rows.len() {
            // New rows may scroll the terminal.
            self.top = None;
        }
        for (row, index) in (0..).zip(0..rows.len().max(self.rows.len())) {
            if rows.get(index) != self.rows.get(index) {
                self.go_to(&mut out, row)?;
                queue!(out, Clear(ClearType::CurrentLine))?;
                out.extend(rows.get(index).into_iter().flat_map(|row| row.bytes()));
            }
        }
        self.rows = rows;
        // At rest the cursor marks the first row, which is how it is found again after a resize.
        self.go_to(&mut out, canvas.cursor.map_or(0, |cursor| cursor.y))?;
        if let Some(cursor) = canvas.cursor {
            queue!(out, MoveToColumn(cursor.x), Show)?;
        }
        queue!(out, EnableLineWrap, EndSynchronizedUpdate)?;
        device.write_all(&out)
    }

    /// Goes down by line feeds, which make room at the foot of the terminal.
    fn go_to(&mut self, out: &mut Vec<u8>, row: u16) -> io::Result<()> {
        out.push(b'\r');
        out.extend((self.cursor_row..row).map(|_| b'\n'));
        if row < self.cursor_row {
            queue!(out, MoveUp(self.cursor_row - row))?;
        }
        self.cursor_row = row;
        Ok(())
    }

    fn encode(&self, cells: &[Cell]) -> String {
        let is_inked = |cell: &Cell| cell.symbol() != " " || !cell.modifier.is_empty();
        let length = cells.iter().rposition(is_inked).map_or(0, |last| last + 1);
        let (mut row, mut column) = (String::new(), 0);
        let mut pen = (Color::Reset, Modifier::empty());
        while column < length {
            let cell = &cells[column];
            let style = (
                if self.has_color {
                    cell.fg
                } else {
                    Color::Reset
                },
                cell.modifier,
            );
            if std::mem::replace(&mut pen, style) != style {
                row.push_str(&select_style(style));
            }
            // What a person typed or pasted reaches the editor's cells as it is.
            let is_safe = handraise::text::printable(cell.symbol()) == cell.symbol();
            row.push_str(if is_safe { cell.symbol() } else { "?" });
            let width = usize::from(cell.cell_width()).max(1);
            column += width;
            if width > 1 {
                // Terminals disagree on the width of emoji, which must not shift the rest.
                let _ = write!(row, "\x1b[{}G", column + 1);
            }
        }
        row + "\x1b[0m"
    }
}

/// With the eight basic colours, which every terminal has and every theme adjusts.
fn select_style((color, modifier): (Color, Modifier)) -> String {
    let codes = [
        (modifier.contains(Modifier::BOLD), ";1"),
        (modifier.contains(Modifier::DIM), ";2"),
        (modifier.contains(Modifier::ITALIC), ";3"),
        (modifier.contains(Modifier::UNDERLINED), ";4"),
        (modifier.contains(Modifier::REVERSED), ";7"),
        (color == Color::Red, ";31"),
        (color == Color::Green, ";32"),
        (color == Color::Magenta, ";35"),
        (color == Color::Cyan, ";36"),
    ];
    let codes: String = codes
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, code)| *code)
        .collect();
    format!("\x1b[0{codes}m")
}
