//! Keeps a turn from ending while one of its requests is pending.

use std::collections::HashSet;
use std::process;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::select_all;
use handraise_inbox::{Error, Record};
use serde_json::json;

use super::ending::Endings;
use super::event::reply;
use super::marks::{Mark, Marks};
use super::{Hook, promptly};

/// Soon enough for a person who has typed a message, and rare enough for a wait of days.
const LOOK_FOR_RELEASE: Duration = Duration::from_millis(500);
const BETWEEN_TRIES: Duration = Duration::from_secs(1);

/// The requests that a turn has been held for. Each is marked once and stays so until the hook
/// ends, so that a release is seen whenever it comes. A later hook takes the marks over.
struct Holding<'a> {
    marks: &'a Marks,
    ids: HashSet<String>,
    endings: Endings,
}

impl Drop for Holding<'_> {
    fn drop(&mut self) {
        for id in self.ids.iter().filter(|id| is_held_here(self.marks, id)) {
            self.marks.clear(Mark::Holding, id);
        }
    }
}

impl Hook<'_> {
    /// `Stop`: waits while a request is pending, then sends the model to collect its result. Each
    /// request does that once, so a model that does not listen can still stop.
    pub(super) async fn hold_turn(&self) -> Result<()> {
        let mut holding = Holding {
            marks: &self.marks,
            ids: HashSet::new(),
            endings: Endings::listen()?,
        };
        while let Some(open) = self.left_open(&mut holding).await? {
            self.marks
                .keep_only(&open.iter().map(Record::id).collect::<Vec<_>>());
            if let Some(reason) = self.news(&open, Mark::Woken)? {
                return Ok(reply(&json!({"decision": "block", "reason": reason}))?);
            }
            let pending = open.iter().filter(|record| !record.status().is_settled());
            let pending: Vec<_> = pending.map(|record| record.id().to_owned()).collect();
            let waiting = self.any_settled(&pending);
            if pending.is_empty() || self.hold(&pending, &mut holding, waiting).await?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// `UserPromptSubmit`. What the person types is queued until the `Stop` hook ends, so end it.
    pub(super) async fn make_way(&self) -> Result<()> {
        for id in self.marks.ids(Mark::Holding) {
            self.marks.clear(Mark::Holding, &id);
        }
        self.remind().await
    }

    /// The requests that the turn leaves uncollected. It outlasts an outage only for a request that
    /// was pending when last seen, and gives none if that waiting is ended.
    async fn left_open(&self, holding: &mut Holding<'_>) -> Result<Option<Vec<Record>>> {
        let look = async || {
            // A dialog does not outlive its turn.
            for id in self.marks.ids(Mark::Dialog) {
                self.close_dialog(&id).await?;
            }
            self.uncollected().await
        };
        let pending = self.marks.ids(Mark::Pending);
        if pending.is_empty() {
            return promptly(look()).await.map(Some);
        }
        let patiently = async {
            loop {
                match look().await {
                    failed if is_outage(&failed) => tokio::time::sleep(BETWEEN_TRIES).await,
                    done => return done,
                }
            }
        };
        self.hold(&pending, holding, patiently).await
    }

    async fn any_settled(&self, ids: &[String]) -> Result<Record> {
        let session = self.context.inbox().await?.session();
        let waits = ids.iter().map(|id| Box::pin(session.wait(id, None)));
        Ok(select_all(waits).await.0?)
    }

    /// Holds the turn for `ids` until `work` is done. Gives none if the person or Claude Code ended
    /// the waiting.
    async fn hold<T>(
        &self,
        ids: &[String],
        holding: &mut Holding<'_>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        for id in ids {
            if holding.ids.insert(id.clone()) {
                self.marks.write(Mark::Holding, id, &json!(process::id()))?;
            }
        }
        let is_held = || ids.iter().all(|id| is_held_here(&self.marks, id));
        let released = async {
            while is_held() {
                tokio::time::sleep(LOOK_FOR_RELEASE).await;
            }
        };
        let (done, stopped) = tokio::select! {
            done = work => (Some(done).filter(|_| is_held()), false),
            () = released => (None, false),
            _ = holding.endings.next() => (None, true),
        };
        if stopped {
            promptly(self.mark_stopped(ids)).await?;
        }
        done.transpose()
    }

    async fn mark_stopped(&self, ids: &[String]) -> Result<()> {
        let inbox = self.context.inbox().await?;
        for id in ids {
            inbox.mark_stopped(id).await?;
        }
        Ok(())
    }
}

fn is_held_here(marks: &Marks, id: &str) -> bool {
    marks.read(Mark::Holding, id) == Some(json!(process::id()))
}

fn is_outage<T>(result: &Result<T>) -> bool {
    let cause = result.as_ref().err().and_then(|error| error.downcast_ref());
    matches!(cause, Some(Error::Unavailable(_)))
}
