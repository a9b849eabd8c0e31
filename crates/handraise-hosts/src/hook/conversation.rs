//! What one run of a hook leaves for the next.
//!
//! It is not in the inbox, since a remote one keeps no notes for an agent, and may be down.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Subject;
use crate::error::{Error, Result};
use crate::private;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Conversation {
    /// The host's dialogs whose requests are not settled and collected yet, oldest first.
    pub(super) dialogs: Vec<Dialog>,
    /// The requests whose results the model has yet to get. Their records may name another
    /// conversation, since an MCP server knows only the one that started it, even after `/clear`.
    pub(super) requests: BTreeMap<String, Awaited>,
    /// The id of the process that keeps the turn from ending.
    pub(super) held_by: Option<u32>,
    /// What the person wrote beside an Allow, for which no host's reply has room.
    pub(super) notes: Vec<String>,
    /// When the inbox could not be reached, unless it has been since.
    pub(super) unreachable_at: Option<SystemTime>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Dialog {
    pub(super) id: String,
    pub(super) subject: Subject,
    pub(super) stage: Stage,
    #[serde(default)]
    pub(super) outlasts_turn: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Open,
    /// It is gone, and the model got nothing from it.
    Dismissed,
    /// The model got this response, which is kept until the inbox has it.
    Responded(Value),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Awaited {
    /// It was pending when last seen.
    pub(super) pending: bool,
    /// It counts as collected, but it rode on a subagent's result, which the model never sees.
    pub(super) missed: bool,
    /// The model was told during its turn to collect it.
    pub(super) reminded: bool,
    /// The model was kept from stopping to collect it.
    pub(super) woken: bool,
}

impl Conversation {
    pub(super) fn stage(&self, id: &str) -> Option<&Stage> {
        Some(&self.dialogs.iter().find(|dialog| dialog.id == id)?.stage)
    }

    pub(super) fn awaits(&mut self, id: &str) -> &mut Awaited {
        self.requests.entry(id.to_owned()).or_default()
    }

    /// Notes how a request stands. One that is pending is awaited from now on.
    pub(super) fn saw(&mut self, id: &str, pending: bool) {
        if pending || self.requests.contains_key(id) {
            self.awaits(id).pending = pending;
        }
    }

    pub(super) fn pending(&self) -> Vec<String> {
        let pending = self.requests.iter().filter(|(_, awaited)| awaited.pending);
        pending.map(|(id, _)| id.clone()).collect()
    }
}

/// The file of one conversation. It exists only while there is something to remember.
pub(super) struct ConversationFile(PathBuf);

impl ConversationFile {
    pub(super) fn open(home: &Path, host: &str, conversation: &str) -> Self {
        // Text from outside never acts as a path.
        let safe = |c: char| match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => c.to_string(),
            _ => format!("_{:x}_", u32::from(c)),
        };
        let name: String = conversation.chars().map(safe).collect();
        let file = Self(home.join("hooks").join(format!("{host}.{name}.json")));
        file.take_over(&home.join(host).join(name));
        file
    }

    /// This needs no lock, since the file is only ever replaced whole.
    pub(super) fn read(&self) -> Conversation {
        read_json(&self.0).unwrap_or_default()
    }

    /// Hooks that run at once take turns here. `change` is first tried on a copy, so that the many
    /// events that change nothing take no lock.
    pub(super) fn update<T>(&self, change: impl Fn(&mut Conversation) -> T) -> Result<T> {
        let before = self.read();
        let mut trial = before.clone();
        let outcome = change(&mut trial);
        if trial == before {
            return Ok(outcome);
        }
        self.rewrite(change)
            .map_err(Error::cannot("write", &self.0))
    }

    fn rewrite<T>(&self, change: impl Fn(&mut Conversation) -> T) -> io::Result<T> {
        // All conversations share one lock file, since removing one safely would take another.
        let folder = self.0.parent().expect("the file is in a folder");
        handraise::create_private_folder(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let mut conversation = self.read();
        let outcome = change(&mut conversation);
        if conversation != Conversation::default() {
            private::replace(&self.0, &serde_json::to_string(&conversation)?)?;
        } else if self.0.exists() {
            fs::remove_file(&self.0)?;
        }
        Ok(outcome)
    }

    /// The first release kept a folder of files named `ID.FACT`, and a conversation can outlast an
    /// upgrade. After a failure they stay for the next event.
    fn take_over(&self, folder: &Path) {
        let Ok(files) = fs::read_dir(folder) else {
            return;
        };
        for path in files.flatten().map(|file| file.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let taken = self.update(|conversation| match name.split_once('.') {
                Some((id, "dialog")) if conversation.stage(id).is_none() => {
                    conversation.dialogs.push(Dialog {
                        id: id.to_owned(),
                        subject: read_json(&path).unwrap_or_default(),
                        stage: read_json(&path.with_extension("reply"))
                            .map_or(Stage::Open, Stage::Responded),
                        outlasts_turn: false,
                    })
                }
                Some((id, "own" | "pending")) => conversation.saw(id, true),
                Some((id, "missed")) => conversation.awaits(id).missed = true,
                _ => {}
            });
            if taken.is_err() {
                return;
            }
        }
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            let _ = fs::remove_file(file.path());
        }
        let _ = fs::remove_dir(folder);
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
