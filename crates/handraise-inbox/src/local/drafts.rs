//! What people have typed and not sent.
//!
//! Each person has one draft for a request, which all their devices share. Saving it holds the
//! request's deadline off. A rule limits only who decides, so that goes for any person who can see
//! the request.

use std::time::Duration;

use handraise::{Answer, Request, Status};

use super::{Db, after, files, rows};
use crate::drafts::check_size;
use crate::store::{Access, Batch, Sql, json, sql};
use crate::{Error, Result, SaveId};

/// How long one bit of typing holds a deadline off.
const TYPING_HOLD: Duration = Duration::from_secs(60);

const INSERT: &str = "INSERT INTO drafts (request_id, person, answer)
    SELECT id, ?2, ?3 FROM requests WHERE id = ?1 ON CONFLICT (request_id, person)";
/// Notes a writer's last save, if the draft now is what that save made of it.
const NOTE_SAVE: &str = "INSERT INTO memos (request_id, name, value) SELECT id, ?3, ?4 FROM requests
    WHERE id = ?1 AND ?5 = coalesce((SELECT answer FROM drafts WHERE request_id = ?1 AND person = ?2), '')
    ON CONFLICT (request_id, name) DO UPDATE SET value = excluded.value";
const OWN: &str = "request_id = ?1 AND person = ?2";

pub(super) async fn get(db: &Db, id: &str, person: &str) -> Result<Option<Answer>> {
    let select =
        format!("SELECT (SELECT answer FROM drafts WHERE {OWN}) FROM requests WHERE id = ?1");
    let row = db.rows(sql!(select, id, person)).await?.pop();
    row.ok_or_else(|| Error::not_found(id))?.next_json()
}

pub(super) async fn save(db: &Db, id: &str, person: &str, draft: &Answer) -> Result<()> {
    let draft = &Found::read(db, id, person, None)
        .await?
        .fit(db, id, draft)
        .await?;
    let mut batch = typing(db, id);
    batch.push(match is_empty(draft) {
        true => sql!(format!("DELETE FROM drafts WHERE {OWN}"), id, person),
        false => {
            let upsert = format!("{INSERT} DO UPDATE SET answer = excluded.answer");
            sql!(upsert, id, person, json(draft))
        }
    });
    rows::change(db, batch, id, None).await.map(drop)
}

pub(super) async fn merge(
    db: &Db,
    id: &str,
    person: &str,
    seen: &Answer,
    draft: &Answer,
    save: Option<&SaveId>,
) -> Result<Option<Answer>> {
    let memo = save.map(|save| format!("draft {} {person}", save.writer));
    loop {
        let mut found = Found::read(db, id, person, memo.as_deref()).await?;
        let old = found.draft.take();
        let last = (found.memo.as_ref()).and_then(|number| number.parse::<u32>().ok());
        let new_save = save.filter(|save| Some(save.number) > last);
        // A save that has arrived before holds the deadline off, and has no change left to make.
        let seen = if save == new_save { seen } else { draft };
        // A damaged draft must not keep its person from writing another.
        let stored: Option<Answer> = old.as_ref().and_then(|it| serde_json::from_str(it).ok());
        let merged = stored.unwrap_or_default().merged(seen, draft);
        let merged = found.fit(db, id, &merged).await?;
        check_size(&merged)?;
        let merged = Some(merged).filter(|it| !is_empty(it));
        let new = merged.as_ref().map(json);
        let write = match (old, &new) {
            (old, new) if old == *new => None,
            (None, new) => Some(sql!(
                format!("{INSERT} DO NOTHING"),
                id,
                person,
                new.as_deref()
            )),
            (old, None) => {
                let delete = format!("DELETE FROM drafts WHERE {OWN} AND answer = ?3");
                Some(sql!(delete, id, person, old))
            }
            (old, new) => {
                let update = format!("UPDATE drafts SET answer = ?4 WHERE {OWN} AND answer = ?3");
                Some(sql!(update, id, person, old, new.as_deref()))
            }
        };
        let mut batch = typing(db, id);
        let written = write.map(|write| batch.push(write));
        if let Some(save) = new_save {
            let number = save.number.to_string();
            batch.push(sql!(
                NOTE_SAVE,
                id,
                person,
                memo.as_deref(),
                number,
                new.unwrap_or_default()
            ));
        }
        let replies = db.run(batch).await?;
        if written.is_none_or(|written| replies.any(written)) {
            return Ok(merged);
        }
    }
}

/// What a save rests on.
struct Found {
    draft: Option<String>,
    memo: Option<String>,
    is_pending: bool,
    request: Request,
}

impl Found {
    async fn read(db: &Db, id: &str, person: &str, memo: Option<&str>) -> Result<Self> {
        let select = format!(
            "SELECT (SELECT answer FROM drafts WHERE {OWN}),
                (SELECT value FROM memos WHERE request_id = ?1 AND name = ?3), status, request
             FROM requests WHERE id = ?1"
        );
        let row = db.rows(sql!(select, id, person, memo)).await?.pop();
        let mut row = row.ok_or_else(|| Error::not_found(id))?;
        Ok(Self {
            draft: row.next()?,
            memo: row.next()?,
            is_pending: row.next_name::<Status>()? == Status::Pending,
            request: row.next_json()?,
        })
    }

    /// The draft as it may be stored: with no secret, and with only files that the request holds.
    async fn fit(&self, db: &Db, id: &str, draft: &Answer) -> Result<Answer> {
        let mut draft = self.request.without_secrets(draft);
        match files::resolve(db, id, &mut draft.attachments).await? {
            // Once it is settled its uploads are gone, and that is no reason to lose the words.
            Some(unknown) if self.is_pending => Err(files::not_held(id, &unknown)),
            _ => Ok(draft),
        }
    }
}

/// A batch that holds the request's deadline off.
fn typing(db: &Db, id: &str) -> Batch {
    let mut batch = Batch::new(Access::QuickWrite);
    batch.push(hold_deadline(db, id));
    batch
}

pub(super) fn hold_deadline(db: &Db, id: &str) -> Sql {
    // A deadline that has passed stands, though no process has applied it yet.
    let hold = "UPDATE requests SET expires_at = ?3, revision = revision()
        WHERE id = ?1 AND status = 'pending' AND expires_at > ?2 AND expires_at < ?3";
    let now = db.now();
    sql!(hold, id, now, after(now, TYPING_HOLD))
}

fn is_empty(draft: &Answer) -> bool {
    !draft.remember
        && draft.note.is_none()
        && draft.input.is_none()
        && draft.edits.is_empty()
        && draft.attachments.is_empty()
        && (draft.answers.iter())
            .all(|entry| entry.is_skipped() && entry.note.is_none() && entry.skipped_text.is_none())
}
