//! Finds out whether an address leads to this inbox, and what it is good for.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use handraise_inbox::{Error, Inbox, Location, Options, Role, Surface};
use handraise_web::PublicUrl;

const PATIENCE: Duration = Duration::from_secs(8);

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
    // Only this spelling leaves out both the port that the scheme implies and a slash at the end.
    let spelled = |served: &str| served.parse().map(|url: PublicUrl| url.to_string());
    let is_it = |served: &String| spelled(served) == Ok(url.to_string());
    Ok(all_served(inbox).await?.iter().any(is_it))
}

/// Fails unless `url` leads to a server of this inbox. Gives a sentence for each thing that a phone
/// will lack there.
///
/// Only this inbox's servers know a token that it has just made. That is an agent's, which can read
/// nothing of others, and it is revoked at once. None is made until a handraise server has replied,
/// so a mistyped address gets none, and Ctrl-C during a long wait leaves none behind.
pub(crate) async fn check(inbox: &Inbox, url: &PublicUrl) -> Result<Vec<String>> {
    let mut warnings = Vec::from_iter(shortcoming(url));
    match knock(url, "none".to_owned()).await? {
        Ok(_) | Err(Error::Forbidden(_)) => {}
        Err(error) => {
            let why = obstacle(&error).ok_or(error)?;
            warnings.push(format!("where {url} leads was not checked, since {why}"));
            return Ok(warnings);
        }
    }
    // The time in the name keeps checks that run at once apart.
    let name = format!("address check {}", inbox.now().as_nanosecond());
    let reply = knock(url, inbox.create_token(&name, Role::Agent).await?).await;
    inbox.revoke(&name).await?;
    match reply? {
        Ok(_) => Ok(warnings),
        Err(Error::Forbidden(_)) => bail!(
            "{url} leads to a handraise server that has another inbox, or that does not know this address"
        ),
        Err(error) => bail!(error),
    }
}

async fn knock(url: &PublicUrl, token: String) -> Result<Result<Inbox, Error>> {
    let server = Location::Server {
        url: url.to_string(),
        token,
    };
    let reply = tokio::time::timeout(PATIENCE, Inbox::connect(server, Options::new())).await;
    (reply.ok()).with_context(|| format!("{url} did not reply within {} s", PATIENCE.as_secs()))
}

/// What has kept this machine out, if a person's browser may well get past it.
fn obstacle(error: &Error) -> Option<&'static str> {
    let cause = error.to_string();
    let says = |signs: &[&str]| signs.iter().any(|sign| cause.contains(sign));
    if says(&["said 401", "said 403", "(302", "(303", "(307"]) {
        Some(
            "something there asks for a password or a sign-in. Go on only if that is your own proxy",
        )
    } else if says(&["UnknownIssuer", "CaUsedAsEndEntity"]) {
        Some("this machine does not trust its certificate. The phone must trust it")
    } else {
        None
    }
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
