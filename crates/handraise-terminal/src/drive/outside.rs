//! A text that is open in the person's own editor.

use std::io::{self, Write};
use std::time::Duration;

use tempfile::TempPath;
use tokio::process::Child;
use tokio::time::timeout;

use crate::tty;

/// How often the file is read, so that what is saved there counts as typing and outlives a crash.
const LOOK_AGAIN: Duration = Duration::from_secs(2);
/// How long an editor that was asked to end has to write out what is unsaved.
const LAST_WRITE: Duration = Duration::from_secs(2);

pub(super) struct OutsideEditor {
    child: Child,
    file: TempPath,
    text: String,
    /// An editor that dies may leave the terminal in its own mode.
    _settings: Option<tty::Saved>,
}

pub(super) struct EditorNews {
    /// The text, if it was saved with a change.
    pub(super) text: Option<String>,
    /// Once the editor has ended: nothing, or what went wrong.
    pub(super) end: Option<Result<(), String>>,
}

impl OutsideEditor {
    pub(super) fn open(editor: Option<&str>, text: String) -> io::Result<Self> {
        let mut file = tempfile::Builder::new()
            .prefix("handraise-")
            .suffix(".md")
            .tempfile()?;
        if !text.is_empty() {
            writeln!(file, "{text}")?;
        }
        let file = file.into_temp_path();
        let _settings = tty::save_settings();
        let child = tty::editor_command(editor, &file)?.spawn()?;
        Ok(Self {
            child,
            file,
            text,
            _settings,
        })
    }

    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> EditorNews {
        let end = timeout(LOOK_AGAIN, self.child.wait())
            .await
            .ok()
            .map(|status| match status {
                Ok(status) if status.success() => Ok(()),
                Ok(status) => Err(status.to_string()),
                Err(error) => Err(error.to_string()),
            });
        let text = self.newly_saved(end.is_some());
        EditorNews { text, end }
    }

    /// Ends the editor now. Returns the text if it changed, and a line for the person.
    pub(super) async fn close(mut self) -> (Option<String>, String) {
        if !self.interrupt() {
            return (self.newly_saved(true), String::new());
        }
        if timeout(LAST_WRITE, self.child.wait()).await.is_err() {
            let _ = self.child.kill().await;
        }
        let path = self.file.display();
        let line =
            format!("Your editor was closed. Look beside {path} for what it had not saved.\n");
        (self.newly_saved(false), line)
    }

    /// Asks it to end, and returns whether it was running. The file then stays, since editors
    /// recover unsaved text by its name.
    fn interrupt(&mut self) -> bool {
        let is_running = matches!(self.child.try_wait(), Ok(None));
        if is_running {
            self.file.disable_cleanup(true);
            tty::ask_to_end(&mut self.child);
        }
        is_running
    }

    fn newly_saved(&mut self, is_final: bool) -> Option<String> {
        let saved = std::fs::read(&self.file).ok().map(|bytes| {
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            let text = text.trim_start_matches('\u{feff}');
            text.strip_suffix('\n').unwrap_or(text).to_owned()
        });
        // An editor may empty the file for a moment as it saves.
        let text = saved.filter(|saved| *saved != self.text && (is_final || !saved.is_empty()));
        if let Some(text) = &text {
            self.text.clone_from(text);
        }
        text
    }
}

impl Drop for OutsideEditor {
    fn drop(&mut self) {
        self.interrupt();
    }
}
