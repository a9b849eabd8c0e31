//! The terminal's modes, which are the process's to share and to put back, after a panic too.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen, SetTitle};
use crossterm::{cursor, execute};

/// Clicks and the wheel, without the reports of every movement that crossterm's command asks for.
const MOUSE_ON: &[u8] = b"\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &[u8] = b"\x1b[?1006l\x1b[?1000l";
const PUSH_TITLE: &[u8] = b"\x1b[22;0t";
const POP_TITLE: &[u8] = b"\x1b[23;0t";

static ENTERED: Mutex<Option<(File, Extent)>> = Mutex::new(None);

/// How much of the terminal a screen takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// Some rows under the prompt, with the scrollback left as it is.
    Inline,
    Whole,
}

pub(super) struct Modes {
    pub(super) extent: Extent,
    pub(super) has_mouse: bool,
}

impl Modes {
    pub(super) fn enter(&self, mut device: &File) -> io::Result<()> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                leave();
                report(panic);
            }));
        });
        let handle = device.try_clone()?;
        terminal::enable_raw_mode()?;
        *entered() = Some((handle, self.extent));
        if self.extent == Extent::Whole {
            device.write_all(PUSH_TITLE)?;
            execute!(device, EnterAlternateScreen)?;
        }
        execute!(device, EnableBracketedPaste, EnableFocusChange)?;
        self.apply_mouse(device)
    }

    pub(super) fn apply_mouse(&self, mut device: &File) -> io::Result<()> {
        device.write_all(if self.has_mouse { MOUSE_ON } else { MOUSE_OFF })
    }
}

fn entered() -> MutexGuard<'static, Option<(File, Extent)>> {
    ENTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn are_on() -> bool {
    entered().is_some()
}

/// Every step is tried, since a terminal that has hung up fails them all and needs none.
pub(super) fn leave() {
    let Some((mut device, extent)) = entered().take() else {
        return;
    };
    let _ = device.write_all(MOUSE_OFF);
    let _ = execute!(
        device,
        DisableFocusChange,
        DisableBracketedPaste,
        cursor::Show
    );
    if extent == Extent::Whole {
        // Emptied first, for terminals that keep no stack of titles.
        let _ = execute!(device, LeaveAlternateScreen, SetTitle(""));
        let _ = device.write_all(POP_TITLE);
    } else {
        let _ = execute!(
            device,
            cursor::MoveToColumn(0),
            terminal::Clear(terminal::ClearType::FromCursorDown)
        );
    }
    // Keys and clicks that were meant for the screen must not reach the shell.
    super::platform::discard_input(&device);
    let _ = terminal::disable_raw_mode();
}
