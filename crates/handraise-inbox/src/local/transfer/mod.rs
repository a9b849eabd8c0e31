//! The whole inbox as JSON Lines: a header, an entry a line, and an end that counts them.

mod export;
mod import;

use std::io::{BufRead, Write};

use handraise::Answer;
use serde::{Deserialize, Serialize};

use self::export::export;
pub use self::import::Imported;
use self::import::import;
use crate::store::Access;
use crate::{Credential, Inbox, Record, Result};

const FORMAT: &str = "handraise-export";
const VERSION: u64 = 1;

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
    End {
        entries: u64,
    },
}

/// Moving and backing up are the owner's business too.
impl Inbox {
    /// Writes one snapshot of everything, as versioned JSON Lines, and counts its requests.
    pub async fn export(&self, output: impl Write + Send + 'static) -> Result<u64> {
        self.administer("export", Access::Read, |tx| export(tx, output))
            .await
    }

    /// Adds what an export holds and this inbox lacks: all of it, or on any error none.
    pub async fn import(&self, input: impl BufRead + Send + 'static) -> Result<Imported> {
        self.administer("import", Access::Write, |tx| import(tx, input))
            .await
    }
}
