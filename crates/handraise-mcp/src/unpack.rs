//! Fetches the files and secrets of a result, and puts them where the model can use them.

use std::time::Duration;

use handraise::text::with_causes;
use handraise_inbox::Record;
use tokio::time::{Instant, timeout_at};

use crate::call::ToolCall;

/// How long the updates of a result may hold it up. One that takes longer rides on a later result.
const TIME_FOR_UPDATES: Duration = Duration::from_secs(3);

/// Why a settled result is not handed over. It stays uncollected, so nothing of it is lost.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Withheld {
    #[error(
        "Request {0} is answered with a secret, which cannot be handed over here. It is kept for the \
         program that asked for it."
    )]
    Secret(String),
    #[error(
        "Request {id} is answered, but its files or its secret could not be handed over: {cause}. \
         The answer is kept. Do not guess and do not ask again: call `wait` with this id, and if \
         that fails too, tell the user this error."
    )]
    Failed { id: String, cause: String },
}

impl ToolCall<'_> {
    /// False for a result whose secret this call must neither get nor wipe.
    pub(crate) fn may_take(&self, record: &Record) -> bool {
        let inbox = &self.connection.inbox;
        // A server holds a token to its own secrets, but the owner of an inbox could take anyone's.
        let is_own =
            inbox.is_remote() || !inbox.can_answer() || record.asker.agent == self.asker.agent;
        !record.result.lacks_secrets() || record.collected || is_own && self.server.disk.is_some()
    }

    pub(crate) async fn unpack(&self, record: &mut Record, by: Instant) -> Result<(), Withheld> {
        let id = record.id().to_owned();
        if !self.may_take(record) {
            return Err(Withheld::Secret(id));
        }
        let done = match timeout_at(by, self.connection.inbox.unpack(record)).await {
            Err(_) => Err("the inbox did not reply in time".to_owned()),
            Ok(Err(error)) => Err(with_causes(&error)),
            Ok(Ok(())) => self.save(record).map_err(|error| error.to_string()),
        };
        done.map_err(|cause| Withheld::Failed { id, cause })
    }

    /// The updates that are ready to be handed over.
    pub(crate) async fn unpack_updates(&self, updates: Vec<Record>) -> Vec<Record> {
        let (by, mut ready) = (Instant::now() + TIME_FOR_UPDATES, Vec::new());
        for mut record in updates {
            match self.unpack(&mut record, by).await {
                Ok(()) => ready.push(record),
                Err(why) => tracing::warn!("an update is left for a later result: {why}"),
            }
        }
        ready
    }

    fn save(
        &self,
        Record {
            request, result, ..
        }: &mut Record,
    ) -> std::io::Result<()> {
        match &self.server.disk {
            Some(disk) => disk.tray.for_model(request, result),
            None => Ok(()),
        }
    }
}
