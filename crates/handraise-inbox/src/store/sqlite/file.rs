//! Opening the database file: making it, upgrading it, and refusing one that is not fit.

use std::fs::OpenOptions;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::private::create_private_folder;
use crate::store::migrations;
use crate::{Error, Result, lock};

const FILE: &str = "inbox.db";
/// "hand", in the file's header.
const APPLICATION_ID: i64 = 0x6861_6e64;
/// The pages at which the log is folded in. The writer that fills it pays for that, and at
/// SQLite's usual 1,000 it takes about 17 ms.
const LONG_LOG: i64 = 200;

pub(super) fn create_or_upgrade(folder: &Path) -> Result<Connection> {
    create(folder)
        .map_err(|error| Error::Store(format!("the folder cannot be written: {error}")))?;
    let sqlite = |error| failure(folder, &error);
    let mut database = connect(folder).map_err(sqlite)?;
    // Until the file is known to be fit, closing it must not fold its log into it.
    let keep_log = |database: &Connection, keep| {
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep)
    };
    keep_log(&database, true).map_err(sqlite)?;
    if !missing_steps(&database, folder)?.is_empty() {
        use_log(&database).map_err(sqlite)?;
        let upgrade = database
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(sqlite)?;
        // The steps are looked up again, since another process may have been first.
        for step in missing_steps(&upgrade, folder)? {
            upgrade.execute_batch(step).map_err(sqlite)?;
        }
        upgrade
            .pragma_update(None, "application_id", APPLICATION_ID)
            .map_err(sqlite)?;
        upgrade
            .pragma_update(None, "user_version", migrations::CURRENT)
            .map_err(sqlite)?;
        upgrade.commit().map_err(sqlite)?;
    }
    keep_log(&database, false).map_err(sqlite)?;
    Ok(database)
}

pub(super) fn connect(folder: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // The dot keeps a relative folder named `file:…` from being read as a URI.
    let mut database = Connection::open_with_flags(Path::new(".").join(folder).join(FILE), flags)?;
    database.busy_handler(Some(wait_turn))?;
    database.set_prepared_statement_cache_capacity(64);
    // On macOS a plain fsync does not reach the disk. Elsewhere this does nothing.
    database.pragma_update(None, "fullfsync", true)?;
    // SQLite would fold the log in within a commit, and so before other processes hear of it.
    database.pragma_update(None, "wal_autocheckpoint", 0)?;
    Ok(database)
}

/// Folds the log into the file, if it has grown long.
pub(super) fn fold_long_log(database: &Connection) -> rusqlite::Result<()> {
    let pages_in_log = |sql| database.query_row(sql, [], |row| row.get::<_, i64>(1));
    if pages_in_log("PRAGMA wal_checkpoint(NOOP)")? >= LONG_LOG {
        pages_in_log("PRAGMA wal_checkpoint(PASSIVE)")?;
    }
    Ok(())
}

fn missing_steps(database: &Connection, folder: &Path) -> Result<&'static [&'static str]> {
    let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let found: (i64, i64, i64) = database
        .query_row(header, [], |row| row.try_into())
        .map_err(|error| failure(folder, &error))?;
    match found {
        (APPLICATION_ID, version, _) | (0, version @ 0, 0) => migrations::since(version),
        _ => Err(Error::Store(format!(
            "{FILE} is some other program's database, and was left as it is"
        ))),
    }
}

/// SQLite does not call the busy handler for this change of mode.
fn use_log(database: &Connection) -> rusqlite::Result<()> {
    let mut tries = 0;
    loop {
        match database.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && wait_turn(tries) =>
            {
                tries += 1
            }
            done => return done,
        }
    }
}

/// Waits for about a minute in all, in steps short enough that a crowd of writers keeps moving.
fn wait_turn(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(250) * (tries.unsigned_abs() + 1).min(80));
    tries < 3000
}

/// Makes the folder and an empty file, for their owner alone. SQLite would let others read it.
fn create(folder: &Path) -> io::Result<()> {
    // Closing a file drops the process's locks on it, so no other thread may have it open yet.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = lock(&CREATING);
    create_private_folder(folder)?;
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    match file.write(true).create_new(true).open(folder.join(FILE)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn failure(folder: &Path, error: &rusqlite::Error) -> Error {
    let file = folder.join(FILE);
    let file = file.display();
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => Error::Unavailable(format!(
            "another process has kept {file} locked for a minute"
        )),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Error::Store(format!(
            "{file} is damaged ({error}), and was left as it is: restore a backup, or move it away to start afresh"
        )),
        Some(ErrorCode::DiskFull) => Error::Store(format!("the disk that holds {file} is full")),
        Some(ErrorCode::SystemIoFailure) => Error::Store(format!(
            "{file} cannot be written ({error}): is its disk full?"
        )),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            Error::Store(format!(
                "{file} cannot be written ({error}): check its permissions and those of its folder"
            ))
        }
        _ => Error::Store(format!("{file}: {error}")),
    }
}
