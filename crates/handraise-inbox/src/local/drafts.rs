//! What people have typed and not sent.

use std::time::Duration;

use handraise::Answer;

use super::{Db, after, rows};
use crate::store::{Access, Batch, Row, json, sql};
use crate::{Error, Result};

/// How long one bit of typing holds a deadline off.
const TYPING_HOLD: Duration = Duration::from_secs(60);

pub(super) async fn get(db: &Db, id: &str, person: &str) -> Result<Option<Answer>> {
    let draft = "SELECT (SELECT answer FROM drafts WHERE request_id = ?1 AND person = ?2)
        FROM requests WHERE id = ?1";
    let mut row = db.rows(sql!(draft, id, person)).await?.pop();
    (row.as_mut()).map_or_else(|| Err(Error::not_found(id)), Row::next_json)
}

pub(super) async fn save(db: &Db, id: &str, person: &str, draft: &Answer) -> Result<()> {
    let is_empty = !draft.remember
        && draft.note.is_none()
        && draft.input.is_none()
        && draft.edits.is_empty()
        && draft.answers.iter().all(|entry| {
            entry.is_skipped() && entry.note.is_none() && entry.skipped_text.is_none()
        });
    let (mut batch, now) = (Batch::new(Access::QuickWrite), db.now());
    // A deadline that has passed stands, though no process has applied it yet.
    let hold = "UPDATE requests SET expires_at = ?3, revision = revision()
        WHERE id = ?1 AND status = 'pending' AND expires_at > ?2 AND expires_at < ?3";
    batch.push(sql!(hold, id, now, after(now, TYPING_HOLD)));
    batch.push(match is_empty {
        true => sql!("DELETE FROM drafts WHERE request_id = ?1 AND person = ?2", id, person),
        false => sql!(
            "INSERT INTO drafts (request_id, person, answer) SELECT id, ?2, ?3 FROM requests WHERE id = ?1
             ON CONFLICT (request_id, person) DO UPDATE SET answer = excluded.answer",
            id,
            person,
            json(draft)
        ),
    });
    rows::change(db, batch, id, None).await
}
