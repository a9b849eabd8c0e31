//! What `away` and `back` share.

use anyhow::Result;
use handraise_inbox::{Away, Inbox, Location};

use crate::context::Context;
use crate::output;

/// Switches this machine and says so, whatever state the config and the inbox are in. Gives the
/// inbox if it is this machine's own and its surfaces were told.
pub(crate) async fn switch(is_away: bool, context: &Context) -> Result<Option<Inbox>> {
    Away::of(context.home()?).set(is_away)?;
    output::print(Away::describe(is_away))?;
    let told = tell_surfaces(is_away, context).await;
    Ok(told.unwrap_or_else(|error| {
        output::tell(&format!("warning: the inbox cannot be used: {error:#}"));
        None
    }))
}

async fn tell_surfaces(is_away: bool, context: &Context) -> Result<Option<Inbox>> {
    if !matches!(context.location()?, Location::Folder(_)) {
        return Ok(None);
    }
    let inbox = context.inbox().await?;
    inbox.set_away(is_away).await?;
    Ok(Some(inbox))
}
