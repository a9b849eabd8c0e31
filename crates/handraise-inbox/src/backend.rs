//! What a local inbox and a server's client both do. Rules of access are in `Principal`.

use std::sync::Arc;

use async_trait::async_trait;
use handraise::{Answer, Attachment, Secrets};
use jiff::Timestamp;

use crate::changes::Hub;
use crate::guard::Holder;
use crate::local::Local;
use crate::{
    Asked, Facets, NewRequest, Page, Person, Query, Record, Result, Summaries, Surface, Trace,
};

/// A way to settle a request.
#[derive(Clone, Debug)]
pub(crate) enum Settlement {
    Answer(Answer, Person),
    Decline(Option<String>, Person),
    Withdraw,
}

impl Settlement {
    /// Who acts, unless that is the asker.
    pub(crate) fn person(&self) -> Option<&Person> {
        match self {
            Self::Answer(_, person) | Self::Decline(_, person) => Some(person),
            Self::Withdraw => None,
        }
    }
}

/// Whose remembered answers an ask may reuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    OfProject,
    OfAgent,
}

#[async_trait]
pub(crate) trait Backend: Send + Sync {
    fn now(&self) -> Timestamp;
    /// The store itself, which a server's client does not have.
    fn local(&self) -> Option<&Local>;
    /// The hub, which from now on hears of every change.
    async fn hub(self: Arc<Self>) -> Result<Arc<Hub>>;

    async fn ask(&self, new: NewRequest, session: Option<&Holder>, memory: Memory)
    -> Result<Asked>;
    /// Repeats the call by which `session` got the request `id`, and gives what that call gets now.
    /// It gives none where no other call can have taken the request over. See [`crate::ticket`].
    async fn ask_again(&self, _session: &Holder, _id: &str) -> Result<Option<Record>> {
        Ok(None)
    }
    /// Makes `session` an asker of the request. `awaits` says that it now waits for it.
    async fn attend(&self, session: &Holder, id: &str, awaits: bool) -> Result<()>;
    /// Tells a server again that `session` is an asker of the request. A store needs no reminder.
    async fn remind(&self, _session: &Holder, _id: &str) {}
    /// Takes or renews a hold, and says whether it could: a claim may be held by another.
    async fn hold(&self, holder: &Holder) -> Result<bool>;
    async fn leave(&self, holder: &Holder) -> Result<()>;
    async fn surfaces(&self) -> Result<Vec<Surface>>;

    async fn get(&self, id: &str) -> Result<Record>;
    /// A few of the ids that start with `prefix`, in order. `query` is all that may be seen.
    async fn ids(&self, prefix: &str, query: Query) -> Result<Vec<String>>;
    async fn list(&self, query: Query) -> Result<Page>;
    async fn summaries(&self, query: Query) -> Result<Summaries>;
    async fn count(&self, query: Query) -> Result<u64>;
    async fn facets(&self, query: Query) -> Result<Facets>;
    /// The request whose answer `reuse` was given from memory.
    async fn original(&self, reuse: &Record) -> Result<Option<Record>>;
    async fn traces(&self) -> Result<Vec<Trace>>;

    async fn settle(&self, id: &str, settlement: Settlement) -> Result<Record>;
    async fn supersede(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record>;
    /// `agent` is the only one whose request it may be.
    async fn collect(&self, id: &str, agent: Option<&str>) -> Result<()>;
    async fn mark_stopped(&self, id: &str) -> Result<()>;

    async fn attachment(&self, id: &str, file: &str) -> Result<Attachment>;
    async fn attach(&self, id: &str, file: Attachment) -> Result<Attachment>;
    /// The secrets of the record's answer, unless they are gone or are another token's.
    async fn secrets(&self, record: &Record) -> Result<Option<Secrets>>;

    async fn draft(&self, id: &str, person: &str) -> Result<Option<Answer>>;
    async fn save_draft(&self, id: &str, person: &str, draft: &Answer) -> Result<()>;
    async fn merge_draft(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
    ) -> Result<Option<Answer>>;
    async fn remembered(&self) -> Result<Vec<Record>>;
    async fn forget(&self, id: &str) -> Result<()>;

    /// A server's link for the token's own person. None where this process holds the credentials.
    async fn sign_in_link(&self) -> Result<Option<String>> {
        Ok(None)
    }
}
