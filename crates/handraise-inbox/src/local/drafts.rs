//! What people have typed and not sent.

use std::time::Duration;

use handraise::{Answer, AnswerError, limits};

use super::{Db, after, rows};
use crate::store::{Access, Batch, Row, json, sql};
use crate::{Error, Result};

/// How long one bit of typing holds a deadline off.
const TYPING_HOLD: Duration = Duration::from_secs(60);

const INSERT: &str = "INSERT INTO drafts (request_id, person, answer)
    SELECT id, ?2, ?3 FROM requests WHERE id = ?1 ON CONFLICT (request_id, person)";
const OWN: &str = "request_id = ?1 AND person = ?2";

pub(super) async fn get(db: &Db, id: &str, person: &str) -> Result<Option<Answer>> {
    read(db, id, person).await?.next_json()
}

pub(super) async fn save(db: &Db, id: &str, person: &str, draft: &Answer) -> Result<()> {
    let mut batch = typing(db, id);
    batch.push(match is_empty(draft) {
        true => sql!(format!("DELETE FROM drafts WHERE {OWN}"), id, person),
        false => {
            let upsert = format!("{INSERT} DO UPDATE SET answer = excluded.answer");
            sql!(upsert, id, person, json(draft))
        }
    });
    rows::change(db, batch, id, None).await
}

pub(super) async fn merge(
    db: &Db,
    id: &str,
    person: &str,
    seen: &Answer,
    draft: &Answer,
) -> Result<Option<Answer>> {
    loop {
        let old: Option<String> = read(db, id, person).await?.next()?;
        // A damaged draft must not keep its person from writing another.
        let stored: Option<Answer> = old.as_ref().and_then(|it| serde_json::from_str(it).ok());
        let merged = stored.unwrap_or_default().merged(seen, draft);
        if merged.size() > limits::ANSWER_BYTES {
            return Err(AnswerError::TooLarge.into());
        }
        let merged = Some(merged).filter(|it| !is_empty(it));
        let write = match (old, merged.as_ref().map(json)) {
            (old, new) if old == new => None,
            (None, new) => Some(sql!(format!("{INSERT} DO NOTHING"), id, person, new)),
            (old, None) => {
                let delete = format!("DELETE FROM drafts WHERE {OWN} AND answer = ?3");
                Some(sql!(delete, id, person, old))
            }
            (old, new) => {
                let update = format!("UPDATE drafts SET answer = ?4 WHERE {OWN} AND answer = ?3");
                Some(sql!(update, id, person, old, new))
            }
        };
        let mut batch = typing(db, id);
        let written = write.map(|write| batch.push(write));
        let replies = db.run(batch).await?;
        if written.is_none_or(|written| replies.any(written)) {
            return Ok(merged);
        }
    }
}

/// A row with the draft's text, which is null where there is none.
async fn read(db: &Db, id: &str, person: &str) -> Result<Row> {
    let draft =
        format!("SELECT (SELECT answer FROM drafts WHERE {OWN}) FROM requests WHERE id = ?1");
    let row = db.rows(sql!(draft, id, person)).await?.pop();
    row.ok_or_else(|| Error::not_found(id))
}

/// A batch that holds the request's deadline off.
fn typing(db: &Db, id: &str) -> Batch {
    let (mut batch, now) = (Batch::new(Access::QuickWrite), db.now());
    // A deadline that has passed stands, though no process has applied it yet.
    let hold = "UPDATE requests SET expires_at = ?3, revision = revision()
        WHERE id = ?1 AND status = 'pending' AND expires_at > ?2 AND expires_at < ?3";
    batch.push(sql!(hold, id, now, after(now, TYPING_HOLD)));
    batch
}

fn is_empty(draft: &Answer) -> bool {
    !draft.remember
        && draft.note.is_none()
        && draft.input.is_none()
        && draft.edits.is_empty()
        && (draft.answers.iter())
            .all(|entry| entry.is_skipped() && entry.note.is_none() && entry.skipped_text.is_none())
}
