//! Opening the database file: making it, upgrading it, and refusing one that is not fit.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{Home, processes};
use crate::private::create_private_file;
use crate::store::migrations::{self, Step};
use crate::{Error, Glob, Result, lock};

const FILE: &str = "inbox.db";
const LOG: &str = "inbox.db-wal";
const LOG_INDEX: &str = "inbox.db-shm";
/// "hand", in the file's header.
const APPLICATION_ID: i64 = 0x6861_6e64;
/// How long one try waits for another process's write. An operation makes two.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// Tells the file, its log and the log's index from others that have taken their names. None of
/// them changes while a connection is open, unless somebody moves or deletes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity([Option<(u64, u64)>; 3]);

impl Identity {
    pub(super) fn of(folder: &Path) -> Self {
        Self([FILE, LOG, LOG_INDEX].map(|name| inode(&folder.join(name))))
    }
}

#[cfg(unix)]
fn inode(file: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt as _;
    file.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Windows lets no open file be moved or deleted.
#[cfg(not(unix))]
fn inode(_: &Path) -> Option<(u64, u64)> {
    None
}

pub(super) fn path(folder: &Path) -> PathBuf {
    folder.join(FILE)
}

pub(super) fn create_or_upgrade(home: &Home) -> Result<(Connection, Identity)> {
    let folder = &home.folder;
    // A new file would take the log for its own, or throw it away with the last answers in it.
    if folder.join(LOG).exists() && !path(folder).exists() {
        return Err(Error::Store(format!(
            "{FILE} is gone, but {LOG} is still there and may hold its last changes: put {FILE} back, or move its -wal and -shm files away too"
        )));
    }
    create(folder)
        .map_err(|error| Error::Store(format!("the folder cannot be written: {error}")))?;
    let opened = inode(&path(folder));
    let sqlite = |error| failure(folder, &error);
    let mut database = connect(home).map_err(sqlite)?;
    // Until the file is known to be fit, closing it must not fold its log into it.
    keep_log(&database, true).map_err(sqlite)?;
    let is_current = missing_steps(&database, folder)?.is_empty();
    use_log(&database).map_err(sqlite)?;
    if !is_current {
        let upgrade = database
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(sqlite)?;
        // The steps are looked up again, since another process may have been first.
        for step in missing_steps(&upgrade, folder)? {
            upgrade.execute_batch(step.shared).map_err(sqlite)?;
            upgrade.execute_batch(step.sqlite).map_err(sqlite)?;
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
    let Identity([_, log, log_index]) = Identity::of(folder);
    Ok((database, Identity([opened, log, log_index])))
}

pub(super) fn connect(home: &Home) -> rusqlite::Result<Connection> {
    // The dot keeps a relative folder named `file:…` from being read as a URI.
    let file = Path::new(".").join(path(&home.folder));
    let database = open(home, &file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // On macOS a plain fsync does not reach the disk. Elsewhere this does nothing.
    database.pragma_update(None, "fullfsync", true)?;
    // SQLite would fold the log in within a commit, and so before other processes hear of it.
    database.pragma_update(None, "wal_autocheckpoint", 0)?;
    database.pragma_update(None, "secure_delete", true)?;
    Ok(database)
}

/// A way to read an inbox that was cut short, or is on a disk that is full or cannot be written.
///
/// A reader needs an index of the log, in a file that the first process makes. Where it cannot be
/// made no process has the inbox open, so it is safe to read with no locks.
pub(super) fn read_only(home: &Home) -> Option<Connection> {
    let has_log = (home.folder.join(LOG).metadata()).is_ok_and(|log| log.len() > 0);
    let unlocked = match (has_log, cfg!(windows)) {
        (false, _) => "immutable=1",
        (true, false) => "vfs=unix-none",
        (true, true) => "vfs=win32-none",
    };
    let file = std::path::absolute(path(&home.folder)).ok()?;
    let file = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let ways = [("mode=ro", "NORMAL"), (unlocked, "EXCLUSIVE")];
    ways.into_iter().find_map(|(way, locking)| {
        let database = open(home, Path::new(&format!("file:{file}?{way}")), flags).ok()?;
        keep_log(&database, true).ok()?;
        // Without this, SQLite reads nothing of a file that is shorter than its header says.
        (database.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)).ok()?;
        // In the exclusive mode, the index of the log is kept in memory.
        database.pragma_update(None, "locking_mode", locking).ok()?;
        let missing = missing_steps(&database, &home.folder).ok()?;
        database.pragma_update(None, "temp_store", "MEMORY").ok()?;
        for step in missing {
            database.execute_batch(step.stand_in).ok()?;
        }
        (missing.len() < migrations::CURRENT as usize).then_some(database)
    })
}

fn open(home: &Home, file: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let mut database = Connection::open_with_flags(file, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    database.busy_handler(Some(wait_turn))?;
    database.set_prepared_statement_cache_capacity(64);
    let (folder, own) = (home.folder.clone(), home.process);
    database.create_scalar_function("alive", 1, FunctionFlags::SQLITE_UTF8, move |arguments| {
        let process = arguments.get(0)?;
        Ok(process == own || processes::is_alive(&folder, process))
    })?;
    database.create_scalar_function("fits", 2, FunctionFlags::SQLITE_UTF8, |arguments| {
        let glob = arguments.get::<String>(1)?.parse::<Glob>();
        let project = arguments.get_raw(0).as_str();
        Ok(matches!((glob, project), (Ok(glob), Ok(project)) if glob.matches(project)))
    })?;
    Ok(database)
}

/// Sets whether closing the connection leaves the log as it is.
pub(super) fn keep_log(database: &Connection, keep: bool) -> rusqlite::Result<bool> {
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep)
}

pub(super) fn is_outdated(database: &Connection, folder: &Path) -> bool {
    missing_steps(database, folder).is_ok_and(|steps| !steps.is_empty())
}

fn missing_steps(database: &Connection, folder: &Path) -> Result<&'static [Step]> {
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

/// Waits for about [`PATIENCE`] in all, in steps short enough that a crowd of writers keeps moving.
fn wait_turn(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(250) * (tries.unsigned_abs() + 1).min(80));
    tries < 1500
}

/// Makes the folder and an empty file, for their owner alone. SQLite would let others read it.
fn create(folder: &Path) -> io::Result<()> {
    // Closing a file drops the process's locks on it, so no other thread may have it open yet.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = lock(&CREATING);
    handraise::create_private_folder(folder)?;
    match create_private_file(&folder.join(FILE)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn locked(folder: &Path) -> Error {
    Error::Unavailable(format!(
        "another process keeps {} locked: resume or end the one that is suspended",
        path(folder).display()
    ))
}

pub(super) fn failure(folder: &Path, error: &rusqlite::Error) -> Error {
    let file = folder.join(FILE);
    let file = file.display();
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => locked(folder),
        Some(ErrorCode::NotADatabase) => Error::Store(format!(
            "{file} is damaged ({error}), and was left as it is: nothing in it can be read, so move it away and import a backup"
        )),
        Some(ErrorCode::DatabaseCorrupt) => Error::Store(format!(
            "{file} is damaged ({error}), and was left as it is: `handraise export` rescues what can be read. Then move it away, and import that or a backup"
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
