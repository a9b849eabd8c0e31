//! Commits the writes that are waiting together, so that they share one sync and the same pages.

use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use crate::store::{Batch, Reply};
use crate::{Result, lock};

/// A batch, and where its replies go.
type Waiting = (Arc<Batch>, oneshot::Sender<Vec<Reply>>);

#[derive(Default)]
pub(super) struct Group {
    waiting: Mutex<Vec<Waiting>>,
    leader: tokio::sync::Mutex<()>,
}

impl Group {
    /// Has `batch` committed by the first writer whose turn comes, with all that wait by then.
    pub(super) async fn commit<F: Future<Output = Result<Vec<Vec<Reply>>>>>(
        &self,
        batch: Arc<Batch>,
        commit: impl Fn(Vec<Arc<Batch>>) -> F,
    ) -> Result<Vec<Reply>> {
        let (sender, mut own) = oneshot::channel();
        lock(&self.waiting).push((Arc::clone(&batch), sender));
        let committed = tokio::select! {
            biased;
            replies = &mut own => replies.ok(),
            _turn = self.leader.lock() => {
                let mut waiting = std::mem::take(&mut *lock(&self.waiting));
                waiting.retain(|(_, sender)| !sender.is_closed());
                let (batches, senders): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
                match commit(batches).await {
                    Ok(replies) => {
                        for (sender, replies) in senders.into_iter().zip(replies) {
                            let _ = sender.send(replies);
                        }
                    }
                    Err(error) if senders.len() == 1 => return Err(error),
                    Err(_) => drop(senders),
                }
                own.try_recv().ok()
            }
        };
        match committed {
            Some(replies) => Ok(replies),
            // One batch's fault must not be another's, so after a failure each goes alone.
            None => Ok(commit(vec![batch]).await?.remove(0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::{JoinSet, yield_now};

    use super::*;
    use crate::Error;
    use crate::store::Access;

    /// Commits five batches at once, and gives the size of each group and which batches passed.
    async fn commit_five(faulty: Option<u64>) -> (Vec<usize>, Vec<u64>) {
        let (group, sizes) = (Arc::<Group>::default(), Arc::<Mutex<Vec<_>>>::default());
        let write = |number: u64| {
            let (group, sizes) = (Arc::clone(&group), Arc::clone(&sizes));
            let mut batch = Batch::new(Access::Write);
            for _ in 0..number {
                batch.push(crate::store::sql!(""));
            }
            let commit = move |batches: Vec<Arc<Batch>>| {
                lock(&sizes).push(batches.len());
                async move {
                    yield_now().await;
                    let reply = |batch: &Arc<Batch>| match batch.statements.len() as u64 {
                        count if Some(count) == faulty => Err(Error::Store(String::new())),
                        count => Ok(vec![Reply {
                            count,
                            ..Reply::default()
                        }]),
                    };
                    batches.iter().map(reply).collect()
                }
            };
            async move {
                let replies = group.commit(Arc::new(batch), commit).await.ok()?;
                assert_eq!(replies[0].count, number);
                Some(number)
            }
        };
        let passed = JoinSet::from_iter((0..5).map(write)).join_all().await;
        let mut passed = Vec::from_iter(passed.into_iter().flatten());
        passed.sort_unstable();
        (lock(&sizes).clone(), passed)
    }

    #[tokio::test]
    async fn those_that_wait_commit_together_and_each_gets_its_own_replies() {
        assert_eq!(commit_five(None).await, (vec![1, 4], vec![0, 1, 2, 3, 4]));
    }

    #[tokio::test]
    async fn a_batch_that_fails_takes_no_other_with_it() {
        assert_eq!(commit_five(Some(2)).await.1, [0, 1, 3, 4]);
    }
}
