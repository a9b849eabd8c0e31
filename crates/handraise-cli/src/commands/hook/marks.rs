//! What one run of the hook leaves for the next: a file per fact, in a folder per session.
//!
//! They are not in the inbox, since a remote one keeps no memos for an agent, and may be down.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::private;

/// A fact about a request.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// It stands for a call to `AskUserQuestion`, whose questions the mark holds.
    Dialog,
    /// What Claude got from that call, held until the inbox has it.
    Reply,
    /// That call is over, and takes no decision any more.
    Closed,
    /// This session asked it, whatever its record says. After `/clear` or `/resume`, the MCP server
    /// still knows only the session that started it.
    Own,
    /// It was pending when last seen.
    Pending,
    /// It counts as collected, but it rode on a subagent's result, which the model never sees.
    Missed,
    /// The model was told during its turn to collect it.
    Told,
    /// The model was kept from stopping to collect it.
    Woken,
    /// The `Stop` hook is waiting for it, in the process whose id the mark holds.
    Holding,
    /// It could not be reached. This one is about the inbox itself.
    Unreachable,
}

pub(super) struct Marks(PathBuf);

impl Marks {
    pub(super) fn of(home: &Path, session: &str) -> Self {
        Self(home.join("claude-code").join(file_name(session)))
    }

    /// Gives false if it was set already. Of hooks that run at once, one gets true.
    pub(super) fn set(&self, mark: Mark, id: &str) -> Result<bool> {
        let created =
            private::create_folder(&self.0).and_then(|()| File::create_new(self.path(mark, id)));
        match created {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.has(mark, id) => {
                Ok(false)
            }
            Err(error) => {
                Err(error).with_context(|| format!("cannot write in {}", self.0.display()))
            }
        }
    }

    pub(super) fn has(&self, mark: Mark, id: &str) -> bool {
        self.path(mark, id).exists()
    }

    pub(super) fn write(&self, mark: Mark, id: &str, content: &Value) -> Result<()> {
        private::replace(&self.path(mark, id), &content.to_string())
            .with_context(|| format!("cannot write in {}", self.0.display()))
    }

    pub(super) fn read(&self, mark: Mark, id: &str) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.path(mark, id)).ok()?).ok()
    }

    pub(super) fn set_at(&self, mark: Mark, id: &str) -> Option<SystemTime> {
        fs::metadata(self.path(mark, id)).ok()?.modified().ok()
    }

    pub(super) fn ids(&self, mark: Mark) -> Vec<String> {
        let marked = self
            .all()
            .filter(|path| path.extension() == Some(mark.name().as_ref()));
        marked
            .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .collect()
    }

    pub(super) fn clear(&self, mark: Mark, id: &str) {
        // A mark that stays is about a request that is over, and is tried again at the next stop.
        let _ = fs::remove_file(self.path(mark, id));
    }

    /// Removes the marks of every other request, and the folder if that empties it.
    pub(super) fn keep_only(&self, ids: &[&str]) {
        for path in self.all() {
            if !ids.iter().any(|id| path.file_stem() == Some(id.as_ref())) {
                let _ = fs::remove_file(path);
            }
        }
        let _ = fs::remove_dir(&self.0);
    }

    fn all(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    }

    fn path(&self, mark: Mark, id: &str) -> PathBuf {
        self.0.join(format!("{}.{}", file_name(id), mark.name()))
    }
}

impl Mark {
    fn name(self) -> &'static str {
        match self {
            Self::Dialog => "dialog",
            Self::Reply => "reply",
            Self::Closed => "closed",
            Self::Own => "own",
            Self::Pending => "pending",
            Self::Missed => "missed",
            Self::Told => "told",
            Self::Woken => "woken",
            Self::Holding => "holding",
            Self::Unreachable => "unreachable",
        }
    }
}

/// Text from outside never acts as a path.
fn file_name(text: &str) -> String {
    let safe = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => c.to_string(),
        _ => format!("_{:x}_", u32::from(c)),
    };
    text.chars().map(safe).collect()
}
