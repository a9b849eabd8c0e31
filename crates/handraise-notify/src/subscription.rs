//! Has the inbox mark each request that is settled, for the channels that report that.
//!
//! A subscription covers the requests that are pending when it begins, and replays no history. It
//! goes by the webhook's URL, so a changed URL begins anew. An event does not collect the result,
//! and one that is still owed is pruned along with its request.
//!
//! On an inbox that machines share, a subscription is never ended, so a webhook that is put back
//! gets all that it missed. Release 0.1.0 marks no requests, so every process on such an inbox must
//! be newer.

use handraise_inbox::{Error, Inbox};

use crate::Machine;
use crate::ledger::digest;
use crate::outlet::Outlet;

/// Stands for all who work on an inbox that machines share.
const SHARED: &str = "shared";

/// Makes sure that a channel is subscribed. It writes only if that changes something.
pub(crate) async fn begin(inbox: &Inbox, outlet: &Outlet) -> Result<(), Error> {
    let owner = inbox.owner()?;
    let own = subscriber(&outlet.machine);
    if owner.subscriptions().await?.get(&outlet.key) != Some(&own) {
        owner.subscribe(&outlet.key, &own).await?;
    }
    Ok(())
}

/// Ends the subscriptions that were begun from this machine's folder, but for those of `kept`.
pub(crate) async fn end_others(
    inbox: &Inbox,
    machine: &Machine,
    kept: &[Outlet],
) -> Result<(), Error> {
    let (owner, own) = (inbox.owner()?, subscriber(machine));
    // An agent's machine may lack a channel that the server has, and must not cost it an event.
    if own == SHARED {
        return Ok(());
    }
    for (name, subscriber) in owner.subscriptions().await? {
        if subscriber == own && kept.iter().all(|outlet| outlet.key != name) {
            owner.unsubscribe(&name).await?;
        }
    }
    Ok(())
}

fn subscriber(machine: &Machine) -> String {
    match machine.name {
        Some(_) => SHARED.to_owned(),
        None => digest(&machine.folder.to_string_lossy()),
    }
}
