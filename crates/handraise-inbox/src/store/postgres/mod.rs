//! The store on PostgreSQL, in a schema named `handraise`.

mod connection;
mod listener;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use deadpool_postgres::{Manager, Pool, PoolError};
use handraise::text::with_causes;
use tokio::sync::{Mutex, Notify, OnceCell};
use tokio_postgres::error::SqlState;
use tokio_postgres_rustls::MakeRustlsConnect;

use self::connection::Borrowed;
use self::listener::Listener;
use super::{Access, Connection, Store, blocking};
use crate::changes::Hub;
use crate::{Error, Result};

const CHANNEL: &str = "handraise";
const POOL_SIZE: usize = 8;

pub(crate) struct Postgres {
    server: Server,
    pool: Pool,
    /// Writers take turns anyway. Queueing here leaves the pool to readers.
    writer: Arc<Mutex<()>>,
    listener: OnceCell<Listener>,
}

#[derive(Clone)]
struct Server {
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
}

impl Postgres {
    pub(crate) async fn open(url: &str) -> Result<Self> {
        let server = Server::at(url)?;
        let manager = Manager::new(server.config.clone(), server.tls.clone());
        let pool = Pool::builder(manager)
            .max_size(POOL_SIZE)
            .build()
            .map_err(|error| Error::Store(error.to_string()))?;
        let store = Self {
            server,
            pool,
            writer: Arc::default(),
            listener: OnceCell::new(),
        };
        let mut connection = store.borrow(Access::Write).await?;
        blocking(move || connection.create_or_upgrade()).await?;
        Ok(store)
    }

    async fn borrow(&self, access: Access) -> Result<Borrowed> {
        let turn = match access {
            Access::Read => None,
            _ => Some(Arc::clone(&self.writer).lock_owned().await),
        };
        let client = self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => failure(error),
            other => Error::Unavailable(other.to_string()),
        })?;
        Ok(Borrowed::new(client, turn))
    }

    async fn listener(&self) -> &Listener {
        self.listener
            .get_or_init(|| async { Listener::start(self.server.clone()) })
            .await
    }
}

#[async_trait]
impl Store for Postgres {
    async fn connection(&self, access: Access) -> Result<Box<dyn Connection>> {
        Ok(Box::new(self.borrow(access).await?))
    }

    async fn watch(&self, wake: Arc<Notify>, _: Arc<Hub>) -> bool {
        self.listener().await.forward_to(wake);
        true
    }

    async fn process(&self) -> Result<i64> {
        self.listener().await.process().await
    }

    fn connections_made(&self) -> u64 {
        self.listener.get().map_or(0, Listener::connections_made)
    }
}

impl Server {
    fn at(url: &str) -> Result<Self> {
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

fn failure(error: tokio_postgres::Error) -> Error {
    const PASSING: [SqlState; 6] = [
        SqlState::ADMIN_SHUTDOWN,
        SqlState::CRASH_SHUTDOWN,
        SqlState::CANNOT_CONNECT_NOW,
        SqlState::TOO_MANY_CONNECTIONS,
        SqlState::LOCK_NOT_AVAILABLE,
        SqlState::IDLE_SESSION_TIMEOUT,
    ];
    match error.as_db_error() {
        Some(refusal)
            if PASSING.contains(refusal.code()) || refusal.code().code().starts_with("08") =>
        {
            Error::Unavailable(format!("PostgreSQL says: {}", refusal.message()))
        }
        Some(refusal) => Error::Store(format!("PostgreSQL says: {}", refusal.message())),
        None => Error::Unavailable(with_causes(&error)),
    }
}
