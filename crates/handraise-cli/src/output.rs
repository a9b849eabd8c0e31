//! Standard output and standard error. Nothing written through here can steer a terminal.

use std::io::{self, IsTerminal as _, Write as _};

use anyhow::{Context as _, Result};
use handraise::text::{printable, printable_json};
use serde::Serialize;

/// A line for a person, on standard error.
pub(crate) fn tell(text: &str) {
    // With standard error closed there is nobody to tell of that.
    let _ = io::stderr().write_all(format!("{}\n", printable(text)).as_bytes());
}

/// Lines for a person, on standard output. A reader that has left, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    write_line(&printable(text)).map(drop)
}

/// JSON on standard output: indented for a terminal, else on one line.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    write_line(&json(value)?).map(drop)
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    let json = match io::stdout().is_terminal() {
        true => serde_json::to_string_pretty(value)?,
        false => serde_json::to_string(value)?,
    };
    Ok(printable_json(&json).into_owned())
}

/// Data, which a program gets to the byte. False if its reader has left.
pub(crate) fn hand_over(text: &str) -> Result<bool> {
    match io::stdout().is_terminal() {
        true => write_line(&printable(text)),
        false => write_line(text),
    }
}

/// Prints what [`print_json`] would for an array, a few items at a time.
#[derive(Default)]
pub(crate) struct JsonArray {
    has_items: bool,
}

impl JsonArray {
    /// False if its reader has left.
    pub(crate) fn extend(&mut self, items: &[impl Serialize]) -> Result<bool> {
        if items.is_empty() {
            return Ok(true);
        }
        let array = json(&items)?;
        let inside = array[1..array.len() - 1].trim_end();
        let before = match std::mem::replace(&mut self.has_items, true) {
            true => ',',
            false => '[',
        };
        write(&format!("{before}{inside}"))
    }

    pub(crate) fn end(self) -> Result<()> {
        let end = match (self.has_items, io::stdout().is_terminal()) {
            (false, _) => "[]",
            (true, true) => "\n]",
            (true, false) => "]",
        };
        write_line(end).map(drop)
    }
}

fn write_line(text: &str) -> Result<bool> {
    write(&format!("{text}\n"))
}

fn write(text: &str) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written
            .map(|()| true)
            .context("could not write to standard output"),
    }
}
