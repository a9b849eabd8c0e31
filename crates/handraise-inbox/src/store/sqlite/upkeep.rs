//! Keeping the file small, sound and free of what was removed.

use std::time::Duration;

use rusqlite::Connection;

/// The pages at which the log is folded in. The writer that fills it pays for that, and at
/// SQLite's usual 1,000 it takes about 17 ms.
const LONG_LOG: i64 = 200;
/// Up to this size a file is written anew in about a second, for which all other writers wait.
const QUICKLY_REWRITTEN_BYTES: i64 = 100 << 20;

/// Folds the log into the file, if it has grown long.
pub(super) fn fold_long_log(database: &Connection) -> rusqlite::Result<()> {
    let pages_in_log =
        |sql| (database.prepare_cached(sql)?).query_row([], |row| row.get::<_, i64>(1));
    if pages_in_log("PRAGMA wal_checkpoint(NOOP)")? >= LONG_LOG {
        pages_in_log("PRAGMA wal_checkpoint(PASSIVE)")?;
    }
    Ok(())
}

/// Removed rows are overwritten as they go. Writing the file anew also shrinks it, and wipes the
/// stray copies that SQLite leaves when it moves a row. Emptying the log wipes their older versions.
///
/// False if a reader still needs those.
pub(super) fn scrub(database: Connection) -> rusqlite::Result<bool> {
    let sizes = "SELECT (page_count - freelist_count) * page_size, freelist_count * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let (used, free): (i64, i64) = database.query_row(sizes, [], |row| row.try_into())?;
    if used <= QUICKLY_REWRITTEN_BYTES.max(free) {
        database.execute_batch("VACUUM")?;
    }
    // All writers wait for as long as this does.
    database.busy_timeout(Duration::from_secs(1))?;
    let is_held_up = database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    is_held_up.map(|is_held_up: bool| !is_held_up)
}

/// The first few faults in the file's structure.
pub(super) fn damage(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut check = database.prepare("PRAGMA integrity_check(3)")?;
    let lines = check.query_map([], |row| row.get::<_, String>(0))?;
    let faults = lines.filter(|line| !line.as_ref().is_ok_and(|line| line == "ok"));
    faults.collect()
}
