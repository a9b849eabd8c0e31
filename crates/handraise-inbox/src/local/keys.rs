//! The keys of sealed secrets, which are kept apart from what they seal.
//!
//! SQLite leaves a deleted row in its log for as long as another process has that open. So in a
//! folder a key is a file, which can be removed at once. PostgreSQL logs the whole text of a batch
//! that fails, so there a key is written by a batch of its own.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use super::Db;
use crate::private::create_private_file;
use crate::store::{Access, blocking, sql};
use crate::{Error, Result, random_hex};

const FOLDER: &str = "keys";

/// Stores a key for the request `id`, and gives its name once it is on disk.
pub(super) async fn put(db: &Db, id: &str, key: String) -> Result<String> {
    let name = random_hex::<8>();
    match folder(db, id) {
        Some(folder) => {
            let file = folder.join(&name);
            let write =
                move || write(&file, &key).map_err(|error| failed(&file, "written", &error));
            blocking(write).await?;
        }
        None => {
            let insert = "INSERT INTO secret_keys VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
            (db.write(Access::Write, sql!(insert, id, &name, key))).await?;
        }
    }
    Ok(name)
}

pub(super) async fn get(db: &Db, id: &str, name: &str) -> Result<Option<String>> {
    let Some(folder) = folder(db, id) else {
        let select = "SELECT key FROM secret_keys WHERE request_id = ?1 AND name = ?2";
        let row = db.rows(sql!(select, id, name)).await?.pop();
        return row.map(|mut row| row.next()).transpose();
    };
    let file = folder.join(plain(name));
    blocking(move || {
        if_there(fs::read_to_string(&file)).map_err(|error| failed(&file, "read", &error))
    })
    .await
}

/// Removes every key of these requests, also that of an answer which came second or failed.
pub(super) async fn remove(db: &Db, ids: &[String]) -> Result<()> {
    if db.store.folder().is_none() {
        let mut delete = sql!("DELETE FROM secret_keys WHERE");
        let is_theirs = delete.is_one_of("request_id", ids);
        delete.append(&is_theirs);
        return db.write(Access::Write, delete).await.map(drop);
    }
    let folders = Vec::from_iter(ids.iter().filter_map(|id| folder(db, id)));
    blocking(move || {
        for folder in folders {
            if_there(fs::remove_dir_all(&folder))
                .map_err(|error| failed(&folder, "removed", &error))?;
        }
        Ok(())
    })
    .await
}

/// The folder of a request's keys, if the inbox is in one.
fn folder(db: &Db, id: &str) -> Option<PathBuf> {
    Some(db.store.folder()?.join(FOLDER).join(plain(id)))
}

/// A damaged row may hold any text, and must not name another folder.
fn plain(name: &str) -> &str {
    match !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        true => name,
        false => "-",
    }
}

fn write(path: &Path, key: &str) -> io::Result<()> {
    handraise::create_private_folder(path.parent().expect("a key is in a folder"))?;
    let mut file = create_private_file(path)?;
    file.write_all(key.as_bytes())?;
    file.sync_all()?;
    // The file and its two folders may all be new, and each is listed in the folder above it.
    // Windows cannot open a folder, and needs no sync of one.
    if cfg!(unix) {
        for folder in path.ancestors().skip(1).take(3) {
            File::open(Path::new(".").join(folder))?.sync_all()?;
        }
    }
    Ok(())
}

fn if_there<T>(done: io::Result<T>) -> io::Result<Option<T>> {
    match done {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        done => done.map(Some),
    }
}

fn failed(path: &Path, how: &str, error: &io::Error) -> Error {
    Error::Store(format!("{} cannot be {how}: {error}", path.display()))
}
