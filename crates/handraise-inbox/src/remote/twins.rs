//! Keeps two askers with the same call apart while one of them is cut off.
//!
//! A server takes an asker for gone while its connection is down, and would let its twin join its
//! request. But only calls from one machine can join. So each asker holds a lock file there for
//! what is its own, and a new call tells the server what others hold. Calls that cross can still get
//! one request. So each locks what it got and then looks again: at least one sees the other.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{fs, io};

use handraise::Request;

use crate::lock_file::{LockFile, is_locked};
use crate::store::json;
use crate::{Asker, random_hex, sha256_hex};

/// The askers of one question in one conversation, as one of them sees them.
pub(super) struct Twins {
    folder: PathBuf,
    /// Files are named `QUESTION.SESSION.CLAIM.ID`.
    question: String,
    session: String,
}

/// What a lock says of its holder.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// Its call is on its way. The call's retry key stands in for an id.
    Asking,
    /// So is this one's, but a key binds it to its request, so that it cannot give way.
    AskingWithKey,
    /// Its call got this request.
    Asked,
    /// It waits for this request by its id.
    Attending,
}

impl Claim {
    fn as_str(self) -> &'static str {
        match self {
            Self::Asking => "asking",
            Self::AskingWithKey => "keyed",
            Self::Asked => "asked",
            Self::Attending => "attending",
        }
    }
}

impl Twins {
    /// None without a conversation, since a server then joins no call to another's request.
    pub(super) fn of(
        folder: &Path,
        asker: &Asker,
        request: &Request,
        session: Option<&str>,
    ) -> Option<Self> {
        let conversation = asker.conversation.as_ref()?;
        let mut question = sha256_hex(json(&(conversation, &request.context, &request.questions)));
        question.truncate(16);
        Some(Self {
            folder: folder.to_owned(),
            question,
            session: session.map_or_else(random_hex::<16>, str::to_owned),
        })
    }

    /// An asker with no folder to write in must still be able to ask.
    pub(super) fn claim(&self, claim: Claim, id: &str) -> Option<LockFile> {
        static WARNED: Once = Once::new();
        let name = format!("{}.{}.{}.{id}", self.question, self.session, claim.as_str());
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match LockFile::create(&self.folder, is_plain.then_some(&name)?) {
            Ok(lock) => Some(lock),
            // Another call of this session has it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
            Err(error) => {
                WARNED.call_once(|| {
                    tracing::warn!(
                        "{} cannot be written ({error}), so during an outage the same call of this conversation may join this asker's request",
                        self.folder.display()
                    );
                });
                None
            }
        }
    }

    /// The ids and retry keys that living askers of other sessions have claimed.
    pub(super) fn taken(&self) -> Vec<String> {
        self.claims_of_others().map(|(_, id)| id).collect()
    }

    /// Whether another's call has got this request too, or may be about to. Claim it first.
    pub(super) fn has_rival(&self, id: &str, joined: bool) -> bool {
        let is_keyed = |(claim, _): (String, String)| claim == Claim::AskingWithKey.as_str();
        let has_it = |(claim, of): (String, String)| claim == Claim::Asked.as_str() && of == id;
        // In this order, since a keyed call gives up the one claim only when it has the other.
        (joined && self.claims_of_others().any(is_keyed)) || self.claims_of_others().any(has_it)
    }

    fn claims_of_others(&self) -> impl Iterator<Item = (String, String)> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let [question, session, claim, id] = name.split('.').collect::<Vec<_>>()[..] else {
                return None;
            };
            (question == self.question && session != self.session && is_locked(&file.path()))
                .then(|| (claim.to_owned(), id.to_owned()))
        })
    }
}
