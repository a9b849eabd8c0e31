//! Where the database is, and what its errors mean.

use std::time::Duration;

use handraise::text::with_causes;
use tokio_postgres::error::SqlState;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::{Error, Result};

const FULL: &str = "Each process with a postgres:// URL holds a connection. For many agents, run `handraise serve` and give them its URL";

pub(super) struct Server {
    pub(super) config: tokio_postgres::Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Server {
    pub(super) fn at(url: &str) -> Result<Self> {
        // The driver would take the rest of the password for the host, and look it up.
        if url
            .split('?')
            .next()
            .is_some_and(|place| place.matches('@').count() > 1)
        {
            return Err(Error::Invalid(
                "the postgres:// URL has more than one @: in a name or a password, write it as %40"
                    .to_owned(),
            ));
        }
        let (url, tls) = tls::split_from(url)?;
        let mut config: tokio_postgres::Config = url.parse().map_err(|error| {
            Error::Invalid(format!(
                "the postgres:// URL is wrong: {}",
                with_causes(&error)
            ))
        })?;
        if config.get_application_name().is_none() {
            config.application_name("handraise");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        // The system's defaults would notice a lost server after hours.
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(Duration::from_secs(30));
            config
                .keepalives_idle(Duration::from_secs(15))
                .keepalives_interval(Duration::from_secs(5));
        }
        Ok(Self { config, tls })
    }
}

pub(super) fn failure(error: tokio_postgres::Error) -> Error {
    // After a clash with another batch, this one finds that its conditions no longer hold.
    const PASSING: [SqlState; 8] = [
        SqlState::ADMIN_SHUTDOWN,
        SqlState::CRASH_SHUTDOWN,
        SqlState::CANNOT_CONNECT_NOW,
        SqlState::IDLE_SESSION_TIMEOUT,
        SqlState::LOCK_NOT_AVAILABLE,
        SqlState::QUERY_CANCELED,
        SqlState::T_R_DEADLOCK_DETECTED,
        SqlState::UNIQUE_VIOLATION,
    ];
    let Some(refusal) = error.as_db_error() else {
        return Error::Unavailable(with_causes(&error));
    };
    let said = format!("PostgreSQL says: {}", refusal.message());
    match refusal.code() {
        &SqlState::TOO_MANY_CONNECTIONS => Error::Unavailable(format!("{said}. {FULL}")),
        code if PASSING.contains(code) || code.code().starts_with("08") => Error::Unavailable(said),
        _ => Error::Store(said),
    }
}
