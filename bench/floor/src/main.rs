//! The floor under handraise's figures: one synced SQLite commit that wakes another process.
//!
//! `bench-floor ROLE FOLDER` opens a database in that folder and prints `ready`. As `open` it then
//! exits. As `write` it commits each line of its input, and as `read` it prints each line that is
//! committed. As `count` it commits for a second, and prints how often.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use notify::{RecursiveMode, Watcher as _};
use rusqlite::Connection;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [role, folder] = &arguments[..] else {
        bail!("usage: bench-floor open|write|read|count FOLDER");
    };
    let wake = Path::new(folder).join("wake");
    fs::create_dir_all(&wake)?;
    let database = Connection::open(Path::new(folder).join("floor.db"))?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE IF NOT EXISTS lines (number INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    )?;
    match role.as_str() {
        "open" => Ok(writeln!(io::stdout(), "ready")?),
        "write" => write(&database, &wake),
        "read" => read(&database, &wake),
        "count" => count(&database),
        _ => bail!("there is no role {role:?}: choose open, write, read or count"),
    }
}

fn count(database: &Connection) -> Result<()> {
    let mut insert = database.prepare("INSERT INTO lines (text) VALUES ('line')")?;
    println!("ready");
    let (start, mut commits) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(1) {
        commits += insert.execute([])?;
    }
    println!("{commits}");
    Ok(())
}

fn write(database: &Connection, wake: &Path) -> Result<()> {
    let mut marker = File::create(wake.join("marker"))?;
    let mut insert = database.prepare("INSERT INTO lines (text) VALUES (?1)")?;
    println!("ready");
    for line in io::stdin().lines() {
        insert.execute([line?])?;
        marker.write_all(b".")?;
    }
    Ok(())
}

fn read(database: &Connection, wake: &Path) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender)?;
    watcher.watch(wake, RecursiveMode::NonRecursive)?;
    let mut newer = database.prepare("SELECT number, text FROM lines WHERE number > ?1")?;
    let mut seen = 0_i64;
    println!("ready");
    for _ in events {
        let mut rows = newer.query([seen])?;
        while let Some(row) = rows.next()? {
            seen = row.get(0)?;
            println!("{}", row.get::<_, String>(1)?);
        }
    }
    Ok(())
}
