//! Tells a pooler that shares sessions out by the transaction.
//!
//! A process listens and holds its lock in its session. Through such a pooler it would miss answers
//! and outlive its death, and nothing would fail to say so.

use std::time::Duration;

use super::link::Link;
use super::server::Server;
use crate::{Error, Result};

/// A pooler in session mode that has no session to spare keeps the second link waiting.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) async fn refuse_shared_sessions(link: &Link, server: &Server) -> Result<()> {
    // A pooler opens its sessions itself, and sets each client's name in them afterwards.
    let name = "SELECT setting, source FROM pg_settings WHERE name = 'application_name'";
    let mut row = link.row(name).await?;
    let (name, source): (String, String) = (row.next()?, row.next()?);
    if source == "client" && server.config.get_application_name() == Some(&name) {
        return Ok(());
    }
    match tokio::time::timeout(PATIENCE, shares_sessions(link, server)).await {
        Ok(Ok(true)) => Err(Error::Store(
            "this address is a pooler in transaction mode, which keeps no session for handraise to listen in. \
             Use the database's direct address or a pooler in session mode: on Supabase port 5432 and not 6543, \
             on Neon the host without `-pooler`, and in PgBouncer `pool_mode = session`"
                .to_owned(),
        )),
        _ => Ok(()),
    }
}

/// Whether two links ever meet the same session, or one of them meets two.
async fn shares_sessions(first: &Link, server: &Server) -> Result<bool> {
    let second = Link::open(server).await?;
    let session = async |link: &Link| link.row("SELECT pg_backend_pid()").await?.next::<i64>();
    let met = [session(first).await?, session(&second).await?];
    // Each also goes twice in a row, since a pool that takes turns could otherwise keep in step.
    for which in [1, 0, 0, 1] {
        if met[0] == met[1] || met[which] != session([first, &second][which]).await? {
            return Ok(true);
        }
    }
    Ok(false)
}
