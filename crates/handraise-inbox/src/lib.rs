//! The inbox where questions wait for a person, and outlive the process that asked.
//!
//! Any number of processes share one [`Inbox`], with no daemon. An asker uses a [`Session`], and
//! any surface answers:
//!
//! ```
//! use handraise::{Answer, Call, Via};
//! use handraise_inbox::{Asker, Inbox, NewRequest, Person};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let inbox = Inbox::open(folder.path()).await?;
//! let session = inbox.session();
//! let call = Call::read(r#"{"question": "Which store?", "options": ["SQLite", "Postgres"]}"#)?;
//! let id = session.ask(NewRequest::new(call, Asker::new("my-agent"))).await?.record.result.id;
//!
//! // Usually in another process, and much later.
//! let answer = Answer::new().select("q1", ["SQLite"]);
//! inbox.answer(&id, &answer, &Person::new("owner", Via::Api)).await?;
//!
//! let record = session.wait(&id, None).await?;
//! assert_eq!(record.result.answers[0].selected, ["SQLite"]);
//! inbox.collect(&id).await?;
//! # Ok(())
//! # }
//! ```
//!
//! An inbox runs on Tokio, and must stay on the runtime that opened it. It is also a
//! [`Handler`](handraise::Handler), so `AskTool::new(inbox)` gives an agent a tool whose questions
//! can be answered on any surface.
//!
//! # Where to start
//!
//! | To | Use |
//! |---|---|
//! | open an inbox in PostgreSQL or on a server | [`Inbox::connect`] |
//! | have a repeated call find its earlier request | [`NewRequest::key`], or else [`Join`] |
//! | keep one asker there across several calls | [`Inbox::session_named`] |
//! | hand over a result with its secrets and files | [`Inbox::unpack`], then [`Inbox::collect`] |
//! | list requests without reading large calls | [`Inbox::summaries`] |
//! | keep a half-written answer | [`Inbox::merge_draft`] |
//! | fetch or upload a file | [`Inbox::attachment`] and [`Inbox::attach`] |
//! | hold a caller to its token's rights | [`Inbox::authenticate`], then [`Inbox::as_holder_of`] |
//! | limit how much each token may store in an hour | [`Inbox::allowing`], before `as_holder_of` |
//! | do a job in only one process at a time | [`Inbox::owner`] |
//! | show or switch whether the person is away | [`Inbox::is_away`] and [`Inbox::set_away`] |
//! | back up, move or clear an inbox | [`Inbox::export`], [`Inbox::import`] and [`Inbox::prune`] |
//!
//! # Features
//!
//! An inbox in a folder needs no feature.
//!
//! - `postgres` adds [`Location::Postgres`].
//! - `remote` adds [`Location::Server`].
//! - `openapi` derives utoipa's `ToSchema` for records and answers, so that your own OpenAPI
//!   document can describe them.

mod allowance;
mod away;
mod backend;
mod backoff;
mod changes;
mod credentials;
mod deadline;
mod devices;
mod drafts;
pub mod duration;
mod error;
mod facets;
mod files;
mod guard;
mod handler;
mod inbox;
mod likeness;
mod link;
mod local;
mod options;
mod owner;
mod principal;
mod private;
mod query;
mod record;
#[cfg(feature = "remote")]
mod remote;
mod rules;
mod ruling;
mod scope;
mod search;
mod session;
mod store;
mod summary;
mod ticket;
mod trace;

pub use allowance::Allowance;
pub use away::Away;
pub use changes::{Change, Changes};
pub use credentials::{Credential, CredentialKind, Role};
pub use deadline::{Deadline, Deadlines, OnDeadline};
pub use devices::{Device, PushKeys, PushSubscription};
pub use drafts::SaveId;
pub use error::Error;
pub use facets::{FacetValue, Facets};
pub use guard::{Guard, Surface};
pub use inbox::Inbox;
pub use link::request_link;
pub use local::{Imported, Removal, Rescued};
pub use options::{Location, Options};
pub use owner::Owner;
pub use query::{Order, Page, Query, StatusFilter};
pub use record::{Asker, Person, Presence, Record};
pub use rules::{Escalate, Rule, Rules};
pub use ruling::{Escalation, Ruling};
pub use scope::{Glob, Scope};
pub use session::{Asked, Join, NewRequest, Session};
pub use summary::{Summaries, Summary};
pub use trace::Trace;

type Result<T, E = Error> = std::result::Result<T, E>;

/// Every mutex here guards plain collections, which a panic cannot leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Gives so many random bytes, in hexadecimal.
fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest as _;
    hex::encode(sha2::Sha256::digest(bytes))
}
