//! The real terminal: its modes, its input and its screen.
//!
//! All of it goes through the controlling terminal, never through standard input or output, which
//! carry the call and the result.

#[cfg(any(windows, test))]
mod editor_words;
mod modes;
mod paint;
mod platform;

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event, EventStream, KeyEventKind, MouseButton, MouseEventKind};
use crossterm::terminal::SetTitle;
use crossterm::{execute, queue};
use futures_util::StreamExt;
use ratatui::layout::Position;

pub(crate) use self::modes::Extent;
use self::modes::Modes;
use self::paint::Painter;
pub(crate) use self::platform::{
    Saved, ask_to_end, editor_command, is_in_foreground, open_input, save_settings, standard_input,
    unbuffer,
};
use crate::Options;
use crate::ui::Canvas;
use crate::ui::input::Input;

/// Keys closer together than this did not come from fingers.
const BURST_GAP: Duration = Duration::from_millis(1);
const WHEEL_ROWS: isize = 3;

pub(crate) struct Tty {
    device: File,
    modes: Modes,
    painter: Painter,
    /// None while another program has the terminal.
    events: Option<EventStream>,
    title: Option<String>,
}

impl Tty {
    pub(crate) fn open(extent: Extent, options: &Options) -> io::Result<Self> {
        let mut tty = Self {
            device: platform::open()?,
            modes: Modes {
                extent,
                has_mouse: options.mouse,
            },
            painter: Painter::new(options.color),
            events: None,
            title: None,
        };
        tty.resume()?;
        Ok(tty)
    }

    /// Takes the terminal. What was typed before was not meant for this screen.
    pub(crate) fn resume(&mut self) -> io::Result<()> {
        self.modes.enter(&self.device)?;
        platform::discard_input(&self.device);
        self.painter.start(&mut self.device, self.modes.extent)?;
        self.events = Some(EventStream::new());
        self.title
            .take()
            .map_or(Ok(()), |title| self.set_title(title))
    }

    /// Erases the screen and leaves the terminal as it was found.
    pub(crate) fn pause(&mut self) {
        if self.stop_reading() && modes::are_on() {
            let _ = self.painter.erase(&mut self.device);
            modes::leave();
        }
    }

    /// Returns whether it was reading.
    fn stop_reading(&mut self) -> bool {
        let was_reading = self.events.take().is_some();
        if was_reading {
            // A new stream waits for the old one's thread to let go, and reads nothing itself.
            drop(EventStream::new());
        }
        was_reading
    }

    /// Waits for input, and takes all that came with it. Nothing, after a resize. Safe to cancel.
    pub(crate) async fn read(&mut self) -> io::Result<Vec<Input>> {
        let Some(events) = &mut self.events else {
            return std::future::pending().await;
        };
        let mut burst = vec![events.next().await.ok_or(io::ErrorKind::UnexpectedEof)??];
        while event::poll(BURST_GAP).unwrap_or(false) {
            burst.push(event::read()?);
        }
        let has_mouse = burst.iter().any(|event| matches!(event, Event::Mouse(mouse) if !matches!(mouse.kind, MouseEventKind::Up(_))));
        let top = if has_mouse { self.top_row() } else { None };
        Ok(burst
            .into_iter()
            .filter_map(|event| translate(event, top))
            .collect())
    }

    /// The terminal's row where the screen starts. It is asked only once it has shown that it
    /// reports the mouse, since a terminal that does not reply would hold up the first screen.
    fn top_row(&mut self) -> Option<u16> {
        if self.modes.extent == Extent::Whole {
            return Some(0);
        }
        if self.painter.top.is_none() {
            self.stop_reading();
            let cursor = platform::cursor_row(&self.device);
            self.painter.top = cursor.and_then(|row| row.checked_sub(self.painter.cursor_row()));
            self.events = Some(EventStream::new());
        }
        self.painter.top
    }

    /// Columns and rows. A new pseudo-terminal may claim to have none.
    pub(crate) fn size(&self) -> (u16, u16) {
        let size = crossterm::terminal::window_size().ok();
        size.map(|size| (size.columns, size.rows))
            .filter(|(columns, rows)| *columns > 0 && *rows > 0)
            .unwrap_or((80, 24))
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.events.is_none()
    }

    pub(crate) fn show(&mut self, canvas: &Canvas) -> io::Result<()> {
        // A panic in another task has put the terminal back, and the program has lived on.
        if !modes::are_on() {
            self.resume()?;
        }
        let size = self.size();
        self.painter.paint(&mut self.device, canvas, size)
    }

    pub(crate) fn redraw(&mut self) -> io::Result<()> {
        self.painter.erase(&mut self.device)
    }

    /// Returns whether the mouse is now taken.
    pub(crate) fn toggle_mouse(&mut self) -> io::Result<bool> {
        self.modes.has_mouse ^= true;
        self.modes.apply_mouse(&self.device)?;
        Ok(self.modes.has_mouse)
    }

    /// Stops the process, as Ctrl-Z does outside raw mode, and returns when it goes on.
    pub(crate) fn suspend(&mut self) -> io::Result<()> {
        self.pause();
        platform::suspend();
        self.resume()
    }

    pub(crate) fn ring(&mut self) -> io::Result<()> {
        self.device.write_all(b"\x07")
    }

    pub(crate) fn set_title(&mut self, title: String) -> io::Result<()> {
        if !self.is_paused() {
            execute!(self.device, SetTitle(&title))?;
        }
        self.title = Some(title);
        Ok(())
    }

    pub(crate) fn copy(&mut self, text: &str) -> io::Result<()> {
        queue!(self.device, CopyToClipboard::to_clipboard_from(text))
    }

    /// Gives the terminal back, and leaves `trace` where the screen was.
    pub(crate) fn close(mut self, trace: &str) {
        self.pause();
        let _ = self
            .device
            .write_all(handraise::text::printable(trace).as_bytes());
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        self.pause();
    }
}

/// Drops the keys that wait in the terminal, a half-typed line included.
pub(crate) fn discard_typed_ahead() {
    if let (true, Ok(device)) = (is_in_foreground(), open_input()) {
        platform::discard_input(&device);
    }
}

fn translate(event: Event, top: Option<u16>) -> Option<Input> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => Some(Input::Key(key.into())),
        Event::Paste(text) => Some(Input::Paste(text)),
        Event::FocusGained => Some(Input::Focus),
        Event::Mouse(mouse) => {
            let position = Position::new(mouse.column, mouse.row.checked_sub(top?)?);
            match mouse.kind {
                MouseEventKind::Down(MouseButton::Left) => Some(Input::Click(position)),
                MouseEventKind::ScrollUp => Some(Input::Wheel(position, -WHEEL_ROWS)),
                MouseEventKind::ScrollDown => Some(Input::Wheel(position, WHEEL_ROWS)),
                _ => None,
            }
        }
        _ => None,
    }
}
