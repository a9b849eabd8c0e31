//! Drafts, and the pruning of requests with their drafts and memos.

use std::time::Duration;

use handraise::Answer;

use super::{Local, Tx, after, before, rows};
use crate::Result;
use crate::store::{Access, Row, json, values};

/// How long one bit of typing holds a deadline off.
const TYPING_HOLD: Duration = Duration::from_secs(60);

pub(super) fn draft(tx: &mut Tx, id: &str, person: &str) -> Result<Option<Answer>> {
    rows::check_exists(tx, id)?;
    let sql = "SELECT answer FROM drafts WHERE request_id = ?1 AND person = ?2";
    tx.first(sql, values![id, person])?
        .as_mut()
        .map(Row::next_json)
        .transpose()
}

pub(super) fn save_draft(tx: &mut Tx, id: &str, person: &str, draft: &Answer) -> Result<()> {
    rows::check_exists(tx, id)?;
    let is_empty = !draft.remember
        && draft.note.is_none()
        && draft.input.is_none()
        && draft.edits.is_empty()
        && draft.answers.iter().all(|entry| {
            entry.is_skipped() && entry.note.is_none() && entry.skipped_text.is_none()
        });
    if is_empty {
        tx.execute(
            "DELETE FROM drafts WHERE request_id = ?1 AND person = ?2",
            values![id, person],
        )?;
    } else {
        tx.execute(
            "INSERT INTO drafts (request_id, person, answer) VALUES (?1, ?2, ?3)
             ON CONFLICT (request_id, person) DO UPDATE SET answer = excluded.answer",
            values![id, person, json(draft)],
        )?;
    }
    let hold = "UPDATE requests SET expires_at = ?2 WHERE id = ?1 AND status = 'pending' AND expires_at < ?2";
    if tx.execute(hold, values![id, after(tx.now, TYPING_HOLD)])? > 0 {
        tx.touch(id)?;
    }
    Ok(())
}

impl Local {
    /// Prunes in batches, so that no asker waits long for its turn to write.
    pub(crate) async fn prune(&self, older_than: Duration) -> Result<u64> {
        let mut total = 0;
        loop {
            match self
                .transact("prune", Access::Write, move |tx| {
                    prune_batch(tx, older_than)
                })
                .await?
            {
                0 => return Ok(total),
                removed => total += removed,
            }
        }
    }
}

fn prune_batch(tx: &mut Tx, older_than: Duration) -> Result<u64> {
    const BATCH: &str = "SELECT id FROM requests WHERE settled_at <= ?1 AND memory_hash IS NULL
        AND (collected = 1 OR status = 'withdrawn')
        ORDER BY settled_at, arrival LIMIT 2000";
    let cutoff = values![before(tx.now, older_than)];
    for table in ["drafts", "memos", "askers"] {
        tx.execute(
            &format!("DELETE FROM {table} WHERE request_id IN ({BATCH})"),
            cutoff,
        )?;
    }
    let removed = tx.execute(
        &format!("DELETE FROM requests WHERE id IN ({BATCH})"),
        cutoff,
    )?;
    if removed > 0 {
        tx.touch_everything()?;
    }
    Ok(removed)
}
