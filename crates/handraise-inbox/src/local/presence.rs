//! Who is there: sessions, surfaces and claims, each a row that counts while its process lives.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Local, Tx, before, rows};
use crate::guard::{Holder, Holding};
use crate::store::{Access, Row, json, values};
use crate::{Result, Surface, lock};

/// How long an asker may take between two waits before it counts as gone.
pub(super) const GAP: Duration = Duration::from_secs(60);

/// This process's own rows, from which they are put back after an outage.
#[derive(Default)]
pub(super) struct Held {
    here: Mutex<HashMap<String, Arc<Hold>>>,
    /// Those that have ended, but whose rows may still be there.
    left: Arc<Mutex<Vec<Arc<Hold>>>>,
    has_tidied: AtomicBool,
}

/// One row of `holders`: a session, a surface or a claim of this process.
pub(super) struct Hold {
    id: String,
    process: i64,
    kind: &'static str,
    pub(super) name: String,
    requests: Mutex<HashSet<String>>,
    /// A cancelled operation can reach the store after its guard's end, and must then add no row.
    has_left: AtomicBool,
}

impl Local {
    pub(super) async fn enter(&self, holder: &Holder) -> Result<Arc<Hold>> {
        let process = self
            .store
            .process()
            .await
            .map_err(|error| error.trying_to("note who is here"))?;
        if !self.held.has_tidied.swap(true, Ordering::Relaxed) {
            self.tidy().await?;
        }
        let mut here = lock(&self.held.here);
        let hold = here.entry(holder.id.clone()).or_insert_with(|| {
            let (kind, name) = match &holder.holding {
                Holding::Session(name) => ("session", name.clone()),
                Holding::Surface(surface) => ("surface", json(surface)),
                Holding::Claim(name) => ("claim", name.clone()),
            };
            Arc::new(Hold {
                id: holder.id.clone(),
                process,
                kind,
                name,
                requests: Mutex::default(),
                has_left: AtomicBool::new(false),
            })
        });
        Ok(Arc::clone(hold))
    }

    /// Removes the rows of the holds that have ended. Those that fail are tried at the next call.
    pub(super) async fn remove_left(&self) -> Result<()> {
        let left = Arc::clone(&self.held.left);
        if lock(&left).is_empty() {
            return Ok(());
        }
        let removed = self.transact("note who has left", Access::QuickWrite, move |tx| {
            let holds = lock(&left).clone();
            for hold in &holds {
                tx.execute("DELETE FROM holders WHERE id = ?1", values![&hold.id])?;
                if hold.kind == "session" {
                    end_session(tx, &hold.name)?;
                }
            }
            Ok(holds
                .iter()
                .map(|hold| hold.id.clone())
                .collect::<HashSet<_>>())
        });
        let removed = removed.await?;
        lock(&self.held.left).retain(|hold| !removed.contains(&hold.id));
        Ok(())
    }

    pub(crate) async fn end_sessions(&self, name: String) -> Result<()> {
        self.transact("note who has left", Access::QuickWrite, move |tx| {
            tx.execute(
                "DELETE FROM holders WHERE kind = 'session' AND name = ?1",
                values![&name],
            )?;
            end_session(tx, &name)
        })
        .await
    }

    /// Puts back the rows that others removed while they took this process for dead.
    pub(super) async fn restore(&self) -> Result<()> {
        let holds: Vec<_> = lock(&self.held.here).values().cloned().collect();
        self.transact("note who is here", Access::QuickWrite, move |tx| {
            for hold in holds {
                hold.store(tx)?;
                let requests = lock(&hold.requests).clone();
                for id in requests {
                    hold.attend(tx, &id, false)?;
                }
            }
            Ok(())
        })
        .await?;
        self.remove_left().await
    }

    /// Turns what time and deaths have changed into changes that surfaces hear of.
    pub(super) async fn tidy(&self) -> Result<()> {
        let is_needed = |tx: &mut Tx| {
            let lapsed = "SELECT 1 FROM requests WHERE left_at <= ?1 LIMIT 1";
            Ok(tx.exists(lapsed, values![before(tx.now, GAP)])? || !dead_processes(tx)?.is_empty())
        };
        if !self
            .transact("see who is here", Access::Read, is_needed)
            .await?
        {
            return Ok(());
        }
        self.transact("note who has left", Access::QuickWrite, |tx| {
            let revision = tx.revision()?;
            for process in dead_processes(tx)? {
                // The rows in `askers` stay, to show that these sessions never said that they left.
                tx.execute(
                    "UPDATE requests SET left_at = NULL, revision = ?2 WHERE id IN (
                        SELECT request_id FROM holders CROSS JOIN askers
                        WHERE process = ?1 AND kind = 'session' AND session = name)",
                    values![process, revision],
                )?;
                tx.execute("DELETE FROM holders WHERE process = ?1", values![process])?;
            }
            let lapse = "UPDATE requests SET left_at = NULL, revision = ?2 WHERE left_at <= ?1";
            tx.execute(lapse, values![before(tx.now, GAP), revision])
                .map(drop)
        })
        .await
    }
}

impl Held {
    pub(super) fn mark_left(&self, holder: &Holder) {
        if let Some(hold) = lock(&self.here).remove(&holder.id) {
            hold.has_left.store(true, Ordering::SeqCst);
            lock(&self.left).push(hold);
        }
    }
}

impl Hold {
    /// Writes the row, unless the hold has ended or is a claim that another has. It says which.
    pub(super) fn store(&self, tx: &mut Tx) -> Result<bool> {
        if self.has_left.load(Ordering::SeqCst) {
            return Ok(false);
        }
        if self.kind == "claim" {
            let rivals = "FROM holders WHERE kind = 'claim' AND name = ?1 AND id <> ?2";
            let claim = values![&self.name, &self.id];
            if !of_the_living(tx, &format!("SELECT process, id {rivals}"), claim)?.is_empty() {
                return Ok(false);
            }
            tx.execute(&format!("DELETE {rivals}"), claim)?;
        }
        tx.execute(
            "INSERT INTO holders (id, process, kind, name) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            values![&self.id, self.process, self.kind, &self.name],
        )?;
        Ok(true)
    }

    pub(super) fn attend(&self, tx: &mut Tx, id: &str, awaits: bool) -> Result<()> {
        let open = "SELECT 1 FROM requests WHERE id = ?1 AND collected = 0";
        if !tx.exists(open, values![id])? || !self.store(tx)? {
            return Ok(());
        }
        lock(&self.requests).insert(id.to_owned());
        let arrive =
            "INSERT INTO askers (request_id, session) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        let mut changes = tx.execute(arrive, values![id, &self.name])?;
        if awaits {
            let resume = "UPDATE requests SET awaited = 1, stopped = 0 WHERE id = ?1 AND (awaited = 0 OR stopped = 1)";
            changes += tx.execute(resume, values![id])?;
        }
        if changes > 0 {
            tx.touch(id)?;
        }
        Ok(())
    }
}

/// Notes that an asker has just left its requests, unless another part of it is still there.
fn end_session(tx: &mut Tx, name: &str) -> Result<()> {
    let parts = "SELECT process, id FROM holders WHERE kind = 'session' AND name = ?1";
    if !of_the_living(tx, parts, values![name])?.is_empty() {
        return Ok(());
    }
    for mut row in tx.query(
        "DELETE FROM askers WHERE session = ?1 RETURNING request_id",
        values![name],
    )? {
        let (id, revision): (String, _) = (row.next()?, tx.revision()?);
        let sql = "UPDATE requests SET left_at = ?2, revision = ?3 WHERE id = ?1";
        tx.execute(sql, values![id, tx.now, revision])?;
    }
    Ok(())
}

/// The names of the sessions that are there for a request.
pub(super) fn sessions_of(tx: &mut Tx, id: &str) -> Result<Vec<String>> {
    let sql = "SELECT process, name FROM askers CROSS JOIN holders
        WHERE request_id = ?1 AND kind = 'session' AND name = session";
    of_the_living(tx, sql, values![id])?
        .iter_mut()
        .map(Row::next)
        .collect()
}

/// Whether a session of the request is there, or was when the process that held it died.
pub(super) fn has_asker_that_never_left(tx: &mut Tx, id: &str) -> Result<bool> {
    tx.exists("SELECT 1 FROM askers WHERE request_id = ?1", values![id])
}

pub(super) fn surfaces(tx: &mut Tx) -> Result<Vec<Surface>> {
    let sql = "SELECT process, name FROM holders WHERE kind = 'surface'";
    let rows = of_the_living(tx, sql, &[])?.into_iter();
    // A later release may show a kind that this one does not know.
    Ok(rows.filter_map(|mut row| row.next_json().ok()).collect())
}

pub(super) fn mark_stopped(tx: &mut Tx, id: &str) -> Result<()> {
    match tx.execute(
        "UPDATE requests SET stopped = 1 WHERE id = ?1 AND collected = 0 AND stopped = 0",
        values![id],
    )? {
        0 => rows::check_exists(tx, id),
        _ => tx.touch(id),
    }
}

/// The rest of each row whose first column is a living process.
fn of_the_living(tx: &mut Tx, sql: &str, parameters: &[crate::store::Value]) -> Result<Vec<Row>> {
    let mut living = Vec::new();
    for mut row in tx.query(sql, parameters)? {
        if tx.is_alive(row.next()?)? {
            living.push(row);
        }
    }
    Ok(living)
}

fn dead_processes(tx: &mut Tx) -> Result<Vec<i64>> {
    let mut dead = Vec::new();
    for mut row in tx.query("SELECT DISTINCT process FROM holders", &[])? {
        let process = row.next()?;
        if !tx.is_alive(process)? {
            dead.push(process);
        }
    }
    Ok(dead)
}
