//! Tells an asker that waits how the vote on its request goes.

use std::convert::Infallible;
use std::future::pending;

use futures_util::future::OptionFuture;
use handraise_inbox::{Change, Changes, Inbox, Record, duration};

use crate::output;

/// Prints the tally whenever it comes to differ from that of `asked`. It is only news, so a failure
/// is left to the wait itself to report.
pub(crate) async fn report(inbox: &Inbox, asked: &Record) -> Infallible {
    let mut told = asked.tally(inbox.now());
    if let Some(rule) = &asked.rule
        && let Ok(mut changes) = inbox.changes().await
    {
        loop {
            let now = inbox.now();
            if let Ok(record) = inbox.get(asked.id()).await
                && !record.status().is_settled()
                && record.tally(now) != told
            {
                told = record.tally(now);
                told.iter().for_each(|tally| output::tell(tally));
            }
            let escalation = rule.escalation.as_ref().filter(|it| now < it.at);
            let escalation = escalation.map(|it| tokio::time::sleep(duration::between(now, it.at)));
            tokio::select! {
                () = change_of(asked.id(), &mut changes) => {}
                Some(()) = OptionFuture::from(escalation) => {}
            }
        }
    }
    pending().await
}

async fn change_of(id: &str, changes: &mut Changes) {
    while matches!(changes.next().await, Change::Request(other) if other != id) {}
}
