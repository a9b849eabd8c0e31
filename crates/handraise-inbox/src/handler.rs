//! An inbox as the handler of an ask tool.

use handraise::{Ask, Handler, HandlerFuture};

use crate::{Inbox, NewRequest};

/// Stores the request and waits for any surface to settle it. Each ask is an asker of its own,
/// named by [`Inbox::asking_as`].
impl<C> Handler<C> for Inbox {
    fn shows_actions(&self) -> bool {
        true
    }

    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_> {
        let mut new = NewRequest::new(ask.call, (*self.asker).clone());
        new.key = ask.key;
        if let Some(agent) = ask.agent {
            new.asker.agent = agent;
        }
        let waits = ask.wait;
        Box::pin(async move {
            let session = self.session();
            let mut record = session.ask(new).await?.record;
            if waits {
                record = session.wait(record.id(), None).await?;
            }
            self.unpack(&mut record).await?;
            // An answer in hand matters more than the mark that says so.
            if record.status().is_settled()
                && let Err(error) = self.collect(record.id()).await
            {
                tracing::warn!("{error}");
            }
            session.close().await;
            Ok(record.result.into())
        })
    }
}
