//! Keeps two askers with the same call apart while one of them is cut off.
//!
//! A server takes an asker for gone while its connection is down, and would let its twin join its
//! request. But only calls from one machine can join. So each asker holds a lock file there for
//! what is its own, and a new call tells the server what others hold.

use std::fs;
use std::path::{Path, PathBuf};

use handraise::Request;

use crate::Asker;
use crate::lock_file::{LockFile, is_locked};
use crate::sha256_hex;
use crate::store::json;

/// The askers of one question in one conversation, as one of them sees them.
pub(super) struct Twins {
    folder: PathBuf,
    /// Files are named `QUESTION.SESSION.ID`.
    question: String,
    session: Option<String>,
}

impl Twins {
    /// None without a conversation, since a server then joins no call to another's request.
    pub(super) fn of(
        folder: &Path,
        asker: &Asker,
        request: &Request,
        session: Option<&str>,
    ) -> Option<Self> {
        let mut question = sha256_hex(json(&(asker.conversation.as_ref()?, &request.questions)));
        question.truncate(16);
        Some(Self {
            folder: folder.to_owned(),
            question,
            session: session.map(str::to_owned),
        })
    }

    /// Takes a request's id, or the retry key of a call that has none yet. An asker with no folder
    /// to write in must still be able to ask.
    pub(super) fn take(&self, id: &str) -> Option<LockFile> {
        let session = self.session.as_deref().unwrap_or_default();
        let name = format!("{}.{session}.{id}", self.question);
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        LockFile::create(&self.folder, is_plain.then_some(&name)?)
            .inspect_err(|error| tracing::debug!("could not lock {name}: {error}"))
            .ok()
    }

    /// What living askers of other sessions have taken.
    pub(super) fn taken(&self) -> Vec<String> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let taken_by_another = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let rest = name.strip_prefix(&self.question)?.strip_prefix('.')?;
            let (session, id) = rest.split_once('.')?;
            (Some(session) != self.session.as_deref() && is_locked(&file.path()))
                .then(|| id.to_owned())
        };
        files.filter_map(taken_by_another).collect()
    }
}
