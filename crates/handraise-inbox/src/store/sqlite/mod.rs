//! The store in a folder: `inbox.db`, with `wake/` and `running/` beside it.

mod file;
mod pool;
mod processes;
mod wake;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use jiff::Timestamp;
use rusqlite::types::{Assign, ValueRef};
use tokio::sync::{Notify, OnceCell};

use self::pool::{Borrowed, Pool};
use self::processes::Running;
use super::{Access, Connection, News, Row, Store, Value, blocking};
use crate::Result;
use crate::changes::Hub;

/// There are several, so that a long search holds up no waiter and no token check.
const READERS: usize = 4;

pub(crate) struct Sqlite {
    folder: Arc<PathBuf>,
    writer: Arc<Pool>,
    /// These are apart, so that no read waits for a write that another process holds up.
    readers: Arc<Pool>,
    running: OnceCell<Running>,
    watcher: OnceLock<Option<notify::RecommendedWatcher>>,
}

impl Sqlite {
    pub(crate) async fn open(folder: PathBuf) -> Result<Self> {
        let folder = Arc::new(folder);
        let place = Arc::clone(&folder);
        let writer = blocking(move || file::create_or_upgrade(&place)).await?;
        Ok(Self {
            folder,
            writer: Pool::new(1, Some(writer)),
            readers: Pool::new(READERS, None),
            running: OnceCell::new(),
            watcher: OnceLock::new(),
        })
    }

    fn pool(&self, access: Access) -> &Arc<Pool> {
        match access {
            Access::Read => &self.readers,
            Access::Write | Access::QuickWrite => &self.writer,
        }
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn connection(&self, access: Access) -> Result<Box<dyn Connection>> {
        Ok(Box::new(self.pool(access).borrow(&self.folder).await))
    }

    fn free_connection(&self, access: Access) -> Option<Box<dyn Connection>> {
        Some(Box::new(self.pool(access).try_borrow(&self.folder)?))
    }

    async fn watch(&self, wake: Arc<Notify>, hub: Arc<Hub>) -> bool {
        self.watcher
            .get_or_init(|| wake::watch(&self.folder, wake, hub))
            .is_some()
    }

    async fn process(&self) -> Result<i64> {
        let folder = Arc::clone(&self.folder);
        let start = || blocking(move || Running::start(&folder));
        Ok(self.running.get_or_try_init(start).await?.number)
    }
}

impl Connection for Borrowed {
    fn begin(&mut self, access: Access) -> Result<Timestamp> {
        let (sync, begin) = match access {
            Access::Read => (None, "BEGIN"),
            Access::Write => (Some("FULL"), "BEGIN IMMEDIATE"),
            Access::QuickWrite => (Some("NORMAL"), "BEGIN IMMEDIATE"),
        };
        self.writes = sync.is_some();
        // This is no cached statement, since SQLite applies this one as it is prepared.
        if let Some(sync) = sync {
            self.run(|database| database.pragma_update(None, "synchronous", sync))?;
        }
        self.execute(begin, &[])?;
        Ok(Timestamp::now())
    }

    fn commit(&mut self, news: &News) -> Result<()> {
        self.execute("COMMIT", &[])?;
        wake::announce(&self.folder, news);
        // The commit stands either way, and the next one tries again.
        if self.writes
            && let Err(error) = self.run(file::fold_long_log)
        {
            tracing::debug!("the log was not folded in: {error}");
        }
        Ok(())
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.run(|database| {
            let mut statement = database.prepare_cached(sql)?;
            let columns = statement.column_count();
            let read = |row: &rusqlite::Row| {
                (0..columns)
                    .map(|column| row.get(column))
                    .collect::<Result<_, _>>()
                    .map(Row::new)
            };
            statement
                .query_map(rusqlite::params_from_iter(parameters), read)?
                .collect()
        })
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        let parameters = rusqlite::params_from_iter(parameters);
        Ok(self.run(|database| database.prepare_cached(sql)?.execute(parameters))? as u64)
    }

    fn is_alive(&mut self, process: i64) -> Result<bool> {
        Ok(processes::is_alive(&self.folder, process))
    }
}

impl rusqlite::ToSql for Value {
    fn to_sql(&self, place: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => place.assign_null(),
            Self::Integer(integer) => integer.to_sql(place),
            Self::Text(text) => text.to_sql(place),
        }
    }
}

impl rusqlite::types::FromSql for Value {
    fn column_result(value: ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        match value {
            ValueRef::Null => Ok(Self::Null),
            ValueRef::Integer(integer) => Ok(Self::Integer(integer)),
            text => String::column_result(text).map(Self::Text),
        }
    }
}
