//! Finds out whether a token is safe to store where agents can read it.

use std::time::Duration;

use anyhow::{Context as _, Result};
use handraise_inbox::{Inbox, Location, Options};

use crate::context::Context;
use crate::postgres;

const PATIENCE: Duration = Duration::from_secs(8);

/// Gives a warning if the config is known to hold a person token. Hosts get that token, whichever
/// one this command has.
pub(crate) async fn stored_danger(context: &Context) -> Option<String> {
    let config = context.config().ok()?;
    let url = (config.inbox.as_deref()).filter(|url| !postgres::is_url(url))?;
    danger(url, config.token.as_deref()?).await.ok()?
}

/// Gives a warning if the token is a person's. Only its server knows that, so this fails unless
/// the server at `url` takes the token.
pub(crate) async fn danger(url: &str, token: &str) -> Result<Option<String>> {
    let server = Location::Server {
        url: url.to_owned(),
        token: token.to_owned(),
    };
    let reply = tokio::time::timeout(PATIENCE, Inbox::connect(server, Options::new())).await;
    let late = || format!("{url} did not reply within {} s", PATIENCE.as_secs());
    let inbox = reply.ok().with_context(late)??;
    Ok(inbox.can_answer().then(|| format!(
        "with a person token in config.toml, this machine's agents can approve their own requests. On the server, run `handraise token create --role agent --name NAME`, and store that token with `HANDRAISE_TOKEN=hr_… handraise setup --inbox {url}`"
    )))
}
