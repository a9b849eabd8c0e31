//! The whole inbox as JSON Lines: a header, an entry a line, and an end that counts them.

mod check;
mod export;
mod import;
mod reader;

use std::io::{BufRead, Write};

use handraise::Answer;
use serde::{Deserialize, Serialize};

pub use self::export::Rescued;
use self::export::export;
pub use self::import::Imported;
use self::import::import;
use crate::{Credential, Error, Inbox, Record, Result, Trace};

const FORMAT: &str = "handraise-export";
/// Version 2 added files and traces, and requests that an earlier release would ask without their
/// limits or their rule.
const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(
    rename_all = "camelCase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
enum Line {
    Request {
        record: Box<Record>,
        #[serde(default)]
        defaults: bool,
        key_hash: Option<String>,
    },
    /// It stands just before its request, so that an import holds the files of one at a time.
    File {
        request: String,
        id: String,
        name: String,
        media_type: String,
        data: String,
    },
    Draft {
        id: String,
        person: String,
        answer: Answer,
    },
    Memo {
        id: String,
        name: String,
        value: String,
    },
    Credential {
        hash: String,
        credential: Credential,
    },
    Trace(Box<Trace>),
    End {
        entries: u64,
    },
}

impl Header {
    fn current() -> Self {
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
        }
    }
}

/// Only the inbox's owner can back it up or move it.
impl Inbox {
    /// Writes one snapshot of everything, as versioned JSON Lines, and counts its requests. If some
    /// of it is damaged, this writes the rest and then fails.
    ///
    /// The first line is `{"format":"handraise-export","version":2}`, and the last is
    /// `{"end":{"entries":N}}`. Between them stands a line for each `request`, `draft`, `memo`,
    /// `credential` and `trace`, and one for each `file` just before its request.
    ///
    /// A credential is there only as its hash. Secret answers are left out, and so are the
    /// [devices](Self::devices) that take Web Push and the key that signs for them.
    pub async fn export(&self, output: impl Write + Send + 'static) -> Result<u64> {
        let Rescued { requests, damaged } = self.rescue(output).await?;
        match damaged.is_empty() {
            true => Ok(requests),
            false => Err(Error::Store(format!(
                "the export lacks what is damaged: {}",
                damaged.join(", ")
            ))),
        }
    }

    /// As [`export`](Self::export), but it names what is damaged and does not fail for that. It
    /// works on a disk that is full or read-only too.
    pub async fn rescue(&self, output: impl Write + Send + 'static) -> Result<Rescued> {
        let write = async |db| export(&db, output).await;
        self.administer("export", write).await
    }

    /// Adds what an export holds and this inbox lacks. A file with any fault changes nothing. An
    /// import that is broken off leaves whole requests, and a second one adds the rest.
    ///
    /// It takes nothing back, so it is safe to repeat, and other processes can go on meanwhile:
    ///
    /// - A request that is pending here is settled if the export has it settled. One that is
    ///   settled here stays as it is, and a token that was revoked here stays revoked.
    /// - A request keeps its rule and its votes, whatever the rules are here. One that is pending
    ///   here gains the export's further votes, unless it has a vote that the export lacks.
    /// - A pending request whose deadline has passed ends at the next read, so with several
    ///   backups, import the newest first.
    ///
    /// It reads versions 1 and 2, and keeps a copy in the temporary folder while it checks them. It
    /// refuses a request or a trace whose votes do not bear out its verdict. But an export is not
    /// signed, so import only files that you trust.
    pub async fn import(&self, input: impl BufRead + Send + 'static) -> Result<Imported> {
        let read = async |db| import(&db, input).await;
        self.administer("import", read).await
    }
}

fn invalid<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(problem.into()))
}
