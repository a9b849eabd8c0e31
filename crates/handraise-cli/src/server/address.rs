//! Finds out whether an address leads to this inbox, and what it is good for.

use std::time::Duration;

use anyhow::{Result, bail};
use handraise_inbox::{Error, Inbox, Location, Options, Role, Surface};
use handraise_web::PublicUrl;

const PATIENCE: Duration = Duration::from_secs(8);
const TOKEN_NAME: &str = "address check";

/// The addresses that the running servers of this inbox give as theirs.
pub(crate) async fn all_served(inbox: &Inbox) -> Result<Vec<String>> {
    let address = |surface| match surface {
        Surface::Server(url) => Some(url),
        _ => None,
    };
    Ok((inbox.surfaces().await?.into_iter().filter_map(address)).collect())
}

/// Whether a running server of this inbox gives `url` as its address.
pub(crate) async fn is_served(inbox: &Inbox, url: &PublicUrl) -> Result<bool> {
    // A server with no `public_url` spells out even the port that its scheme implies.
    let is_it = |served: &String| served.parse().as_ref() == Ok(url);
    Ok(all_served(inbox).await?.iter().any(is_it))
}

/// Fails unless `url` leads to a server of this inbox. Gives a sentence for each thing that a phone
/// will lack there.
///
/// Only this inbox's servers know a token that it has just made. That token goes to whoever has the
/// address, so it is an agent's, which can read nothing of others, and it is revoked at once.
pub(crate) async fn check(inbox: &Inbox, url: &PublicUrl) -> Result<Vec<String>> {
    // A check that was killed has left its token behind. Usually there is none, and this fails.
    let _ = inbox.revoke(TOKEN_NAME).await;
    let server = Location::Server {
        url: url.to_string(),
        token: inbox.create_token(TOKEN_NAME, Role::Agent).await?,
    };
    let reply = tokio::time::timeout(PATIENCE, Inbox::connect(server, Options::new())).await;
    inbox.revoke(TOKEN_NAME).await?;

    let mut warnings = Vec::from_iter(shortcoming(url));
    match reply {
        Ok(Ok(_)) => {}
        Ok(Err(Error::Store(cause))) if cause.contains("401 Unauthorized") => warnings.push(
            format!("a proxy at {url} asks for a password, so where it leads was not checked"),
        ),
        Ok(Err(Error::Forbidden(_))) => bail!(
            "{url} leads to a handraise server that has another inbox, or that does not know this address"
        ),
        Ok(Err(error)) => bail!(error),
        Err(_) => bail!("{url} did not reply within {} s", PATIENCE.as_secs()),
    }
    Ok(warnings)
}

/// What a phone will lack at this address, even if it leads to the inbox.
pub(crate) fn shortcoming(url: &PublicUrl) -> Option<String> {
    const REMEDY: &str = "`handraise setup phone --url https://…` sets a better address";
    if url.is_loopback() {
        Some(format!(
            "{url} is a loopback address, which on a phone leads to the phone itself. {REMEDY}"
        ))
    } else if !url.is_secure() {
        Some(format!(
            "{url} is plain HTTP, so the page gets no Web Push, and whoever can read that network can read your answers and sign in as you. {REMEDY}"
        ))
    } else {
        None
    }
}
