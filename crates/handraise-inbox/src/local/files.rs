//! The files of a request. They have a table of their own, so that no list or record loads them.

use handraise::{AnswerError, Attachment, limits};

use super::rows::{self, WRITTEN};
use super::{Db, drafts};
use crate::store::{Access, Batch, Row, Sql, sql};
use crate::{Error, Record, Result};

/// A request has room for the files of its call, of its answer, and of one that supersedes that.
/// Uploads share the room.
pub(super) const MOST_FILES: u64 = 3 * limits::FILES as u64;
pub(super) const MOST_BYTES: u64 = 3 * limits::FILES_BYTES as u64;

/// The bytes of the files of the row of `requests` that is being read.
pub(super) const BYTES: &str =
    "(SELECT coalesce(sum(size), 0) FROM files WHERE request_id = requests.id)";

/// Leaves references in place of the files, and gives those that came with their bytes.
pub(super) fn take<'a>(files: impl IntoIterator<Item = &'a mut Attachment>) -> Vec<Attachment> {
    let taken = files.into_iter().map(|file| {
        let reference = file.without_bytes();
        std::mem::replace(file, reference)
    });
    taken.filter(|file| file.bytes().is_some()).collect()
}

/// Adds files to a request that this batch has written.
pub(super) fn store(batch: &mut Batch, id: &str, files: &[Attachment]) {
    for file in files {
        batch.push(insert(id, file, WRITTEN));
    }
}

fn insert(id: &str, file: &Attachment, condition: &str) -> Sql {
    let insert = format!(
        "INSERT INTO files (request_id, id, name, media_type, size, data)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE {condition} ON CONFLICT DO NOTHING"
    );
    let (name, media_type) = (&file.name, &file.media_type);
    sql!(
        insert,
        id,
        &file.id,
        name,
        media_type,
        file.size,
        file.base64()
    )
}

/// Removes the uploads that a record does not name, if this batch has written it.
pub(super) fn drop_unused(batch: &mut Batch, record: &Record) {
    let mut delete = sql!("DELETE FROM files WHERE request_id = ?1", record.id());
    let is_used = delete.is_one_of("id", record.files().map(|file| &file.id));
    delete.append(&format!("AND NOT {is_used} AND {WRITTEN}"));
    batch.push(delete);
}

/// Stores a person's upload.
pub(super) async fn attach(db: &Db, id: &str, file: &Attachment) -> Result<Attachment> {
    // This also applies a deadline that has passed.
    let request = rows::get(db, id).await?.record.request;
    request.check_file(file).map_err(AnswerError::from)?;
    let mut batch = Batch::new(Access::Write);
    // The row's lock keeps this from running beside the request's settling or another upload.
    let lock = "UPDATE requests SET revision = revision() WHERE id = ?1 AND status = 'pending'";
    let is_pending = batch.push(sql!(lock, id));
    let has_room = format!(
        "(SELECT count(*) < {MOST_FILES} AND coalesce(sum(size), 0) + ?5 <= {MOST_BYTES}
          FROM files WHERE request_id = ?1)"
    );
    batch.push(insert(id, file, &format!("{WRITTEN} AND {has_room}")));
    batch.push(drafts::hold_deadline(db, id));
    let own = "SELECT 1 FROM files WHERE request_id = ?1 AND id = ?2";
    let is_held = batch.push(sql!(own, id, &file.id));
    let replies = db.run(batch).await?;
    match (replies.any(is_held), replies.any(is_pending)) {
        (true, _) => Ok(file.without_bytes()),
        (false, true) => Err(Error::Invalid(format!(
            "request {id} has no room for {file}: it holds at most {MOST_FILES} files and {} MiB, with all that were attached and then taken off",
            MOST_BYTES >> 20
        ))),
        (false, false) => Err(Error::Settled(Box::new(rows::get(db, id).await?.record))),
    }
}

pub(super) async fn get(db: &Db, id: &str, file: &str) -> Result<Attachment> {
    let select = "SELECT files.id, name, media_type, data FROM requests
        LEFT JOIN files ON request_id = requests.id AND files.id = ?2 WHERE requests.id = ?1";
    let mut rows = db.rows_with(Access::Search, sql!(select, id, file)).await?;
    let mut row = rows.pop().ok_or_else(|| Error::not_found(id))?;
    if row.next::<Option<String>>()?.is_none() {
        return Err(Error::no_file(id, file));
    }
    let (name, media_type, data): (String, String, String) =
        (row.next()?, row.next()?, row.next()?);
    // The id is a hash of the rest.
    (Attachment::from_base64(&name, Some(&media_type), &data).ok())
        .filter(|read| read.id == file)
        .ok_or_else(|| Error::Store(format!("the file {name:?} of request {id} is damaged")))
}

/// References to all the files that a request holds.
pub(super) async fn held(db: &Db, id: &str) -> Result<Vec<Attachment>> {
    let select = "SELECT id, name, media_type, size FROM files WHERE request_id = ?1 ORDER BY id";
    let read = |mut row: Row| {
        let (id, name, media_type): (String, String, String) =
            (row.next()?, row.next()?, row.next()?);
        let size: u64 = row.next()?;
        let fields =
            serde_json::json!({"id": id, "name": name, "mediaType": media_type, "size": size});
        serde_json::from_value(fields).map_err(|error| Error::Store(error.to_string()))
    };
    db.rows(sql!(select, id))
        .await?
        .into_iter()
        .map(read)
        .collect()
}

/// Puts what the store knows of each reference in place of what a client says of it. It takes out
/// repeats and those that name no file of the request, and gives the first of the latter.
pub(super) async fn resolve(
    db: &Db,
    id: &str,
    files: &mut Vec<Attachment>,
) -> Result<Option<Attachment>> {
    if files.iter().all(|file| file.bytes().is_some()) {
        return Ok(None);
    }
    let (held, mut unknown) = (held(db, id).await?, None);
    for file in std::mem::take(files) {
        match held.iter().find(|held| held.id == file.id) {
            _ if file.bytes().is_some() => files.push(file),
            Some(held) if files.contains(held) => {}
            Some(held) => files.push(held.clone()),
            None => unknown = unknown.or(Some(file)),
        }
    }
    Ok(unknown)
}

/// The refusal of a reference that [`resolve`] did not know.
pub(super) fn not_held(id: &str, file: &Attachment) -> Error {
    let name = handraise::text::shorten(&file.name, 80);
    Error::Invalid(format!(
        "request {id} does not hold the file {name:?}: attach it again, or send its bytes in `data`"
    ))
}
