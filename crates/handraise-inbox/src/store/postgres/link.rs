//! One connection to the database.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client, SimpleQueryMessage};

use super::server::{Server, failure};
use crate::store::{Listener, Reply, Row, Value};
use crate::{Error, Result};

/// What every link sets before its first batch. With the keepalives, the database lets a process's
/// lock go within half a minute of losing its machine. A batch that meets a lock soon gives way to
/// those behind it, and is then sent again.
pub(super) const SETTINGS: &str = "SET search_path = handraise; SET jit = off;
    SET default_transaction_isolation = 'read committed'; SET statement_timeout = '25s';
    SET lock_timeout = '1s';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A tunnel or a proxy can stay open while nothing comes through it.
const SILENCE: Duration = Duration::from_secs(30);

pub(super) struct Link {
    client: Client,
    listener: Arc<OnceLock<Listener>>,
    driver: AbortHandle,
    /// Its sender goes when the connection does.
    life: watch::Receiver<()>,
}

impl Link {
    pub(super) async fn open(server: &Server) -> Result<Self> {
        let connect = server.config.connect(server.tls.clone());
        let connected = timeout(SILENCE, connect).await.map_err(|_| silent())?;
        let (client, mut connection) = connected.map_err(failure)?;
        let (listener, (alive, life)) = (Arc::<OnceLock<Listener>>::default(), watch::channel(()));
        let told = Arc::clone(&listener);
        let driver = tokio::spawn(async move {
            let _alive = alive;
            while let Some(Ok(message)) = poll_fn(|task| connection.poll_message(task)).await {
                if let (AsyncMessage::Notification(news), Some(told)) = (message, told.get()) {
                    told.hear(news.payload());
                }
            }
        });
        Ok(Self {
            client,
            listener,
            driver: driver.abort_handle(),
            life,
        })
    }

    /// Sends statements as one message, and gives a reply for each.
    pub(super) async fn send(&self, statements: &str) -> Result<Vec<Reply>> {
        self.send_within(SILENCE, statements).await
    }

    pub(super) async fn send_within(&self, time: Duration, statements: &str) -> Result<Vec<Reply>> {
        let Ok(sent) = timeout(time, self.client.simple_query(statements)).await else {
            self.driver.abort();
            return Err(silent());
        };
        match sent {
            Ok(messages) => Ok(replies(messages)),
            // An earlier batch was broken off just as it committed, and nothing would end that.
            Err(error) if error.code() == Some(&SqlState::IN_FAILED_SQL_TRANSACTION) => {
                self.driver.abort();
                Err(Error::Unavailable(failure(error).to_string()))
            }
            Err(error) => Err(failure(error)),
        }
    }

    /// The first row of the last statement.
    pub(super) async fn row(&self, statements: &str) -> Result<Row> {
        let rows = self.send(statements).await?.pop().unwrap_or_default().rows;
        let row = rows.into_iter().next();
        row.ok_or_else(|| Error::Store("PostgreSQL gave no row".to_owned()))
    }

    pub(super) async fn listen(&self, listener: Listener) -> Result<()> {
        if self.listener.set(listener).is_ok() {
            self.send("LISTEN handraise").await?;
        }
        Ok(())
    }

    pub(super) fn is_closed(&self) -> bool {
        self.life.has_changed().is_err()
    }

    /// Ends when the connection has, and does not keep it open.
    pub(super) fn closed(&self) -> impl Future<Output = ()> + use<> {
        let mut life = self.life.clone();
        async move { while life.changed().await.is_ok() {} }
    }
}

fn silent() -> Error {
    Error::Unavailable("PostgreSQL does not answer".to_owned())
}

fn replies(messages: Vec<SimpleQueryMessage>) -> Vec<Reply> {
    let (mut replies, mut rows) = (Vec::new(), Vec::new());
    for message in messages {
        match message {
            SimpleQueryMessage::Row(row) => {
                let value = |column| match row.try_get(column) {
                    Ok(text) => text.map(super::script::unescape).into(),
                    Err(_) => Value::Unreadable,
                };
                rows.push(Row::new((0..row.len()).map(value).collect()));
            }
            SimpleQueryMessage::CommandComplete(count) => {
                let rows = std::mem::take(&mut rows);
                replies.push(Reply { rows, count });
            }
            _ => {}
        }
    }
    replies
}
