//! Who is there: sessions, surfaces and claims, each a row that counts while its process lives.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{Mutex, MutexGuard};

use super::rows::{self, WRITTEN};
use super::{Db, before};
use crate::guard::{Holder, Holding};
use crate::store::{Access, Batch, Slot, Sql, json, sql};
use crate::{Presence, Result, Surface};

/// How long an asker may take between two waits before it counts as gone.
const GAP: Duration = Duration::from_secs(60);
/// How long a claim lasts with no renewal, after which its process counts as frozen.
pub(super) const LEASE: Duration = Duration::from_secs(15);

/// Counts the askers that are there for a row of `requests`. More conditions may follow.
pub(super) const LIVING_ASKERS: &str = "SELECT count(*) FROM askers CROSS JOIN holders
    WHERE request_id = requests.id AND kind = 'session' AND name = session AND alive(process)";

/// One row of `holders`: a session, a surface or a claim of this process.
pub(super) struct Hold {
    id: String,
    process: i64,
    kind: &'static str,
    name: String,
    /// The requests that it attends, or none once it has ended. Each of its writes holds this lock,
    /// so that none reaches the store after the one that ends it.
    requests: Mutex<Option<HashSet<String>>>,
}

/// A hold that has not ended, and cannot while this lives.
pub(super) struct Turn<'a> {
    hold: &'a Hold,
    requests: MutexGuard<'a, Option<HashSet<String>>>,
}

/// What a request's row says of its askers.
pub(super) struct Attendance {
    pub(super) was_awaited: bool,
    pub(super) has_stopped: bool,
    pub(super) left_at: Option<Timestamp>,
    pub(super) is_there: bool,
}

impl Attendance {
    pub(super) fn presence(&self, waits: bool, now: Timestamp) -> Presence {
        if self.has_stopped {
            Presence::Stopped
        } else if self.is_there && self.was_awaited {
            Presence::Waiting
        } else if self.was_awaited && self.left_at > Some(before(now, GAP)) {
            Presence::Recent
        } else if !waits {
            Presence::Ahead
        } else {
            Presence::Gone
        }
    }
}

/// The same rule as [`Attendance::presence`], for a pending row of `requests`. It gives the name of
/// the presence, with `waiting` for `recent` too.
pub(super) fn in_sql(statement: &mut Sql, now: Timestamp) -> String {
    let long_ago = statement.bind(before(now, GAP));
    format!(
        "CASE WHEN stopped = 1 THEN 'stopped' WHEN awaited = 0 THEN 'ahead'
            WHEN left_at > {long_ago} OR ({LIVING_ASKERS}) > 0 THEN 'waiting'
            WHEN waits = 0 THEN 'ahead' ELSE 'gone' END"
    )
}

/// The condition for a pending request whose asker is doing this.
pub(super) fn is(statement: &mut Sql, presence: Presence, now: Timestamp) -> String {
    let name = match presence {
        Presence::Waiting | Presence::Recent => "waiting",
        Presence::Stopped => "stopped",
        Presence::Ahead => "ahead",
        Presence::Gone => "gone",
    };
    let presence = in_sql(statement, now);
    format!("status = 'pending' AND {presence} = '{name}'")
}

impl Hold {
    pub(super) fn new(holder: &Holder, process: i64) -> Self {
        let (kind, name) = match &holder.holding {
            Holding::Session(name) => ("session", name.clone()),
            Holding::Surface(surface) => ("surface", json(surface)),
            Holding::Claim(name) => ("claim", name.clone()),
        };
        Self {
            id: holder.id.clone(),
            process,
            kind,
            name,
            requests: Mutex::new(Some(HashSet::new())),
        }
    }

    pub(super) fn is_claim(&self) -> bool {
        self.kind == "claim"
    }

    pub(super) async fn turn(&self) -> Option<Turn<'_>> {
        let (hold, requests) = (self, self.requests.lock().await);
        requests.is_some().then_some(Turn { hold, requests })
    }

    /// Writes the row, unless the hold has ended or is a claim that another has. It says which.
    pub(super) async fn take(&self, db: &Db) -> Result<bool> {
        let Some(turn) = self.turn().await else {
            return Ok(false);
        };
        let mut batch = Batch::new(Access::QuickWrite);
        let stored = turn.store(&mut batch, db.now());
        Ok(db.run(batch).await?.any(stored))
    }

    /// Keeps a claim from lapsing, but does not take back one that has.
    pub(super) async fn renew(&self, db: &Db) -> Result<()> {
        let renew = "UPDATE holders SET renewed_at = ?2 WHERE id = ?1";
        (db.write(Access::QuickWrite, sql!(renew, &self.id, db.now()))
            .await)
            .map(drop)
    }

    /// Makes it an asker of the request. `awaits` says that it now waits for it.
    pub(super) async fn attend(&self, db: &Db, id: &str, awaits: bool) -> Result<()> {
        if let Some(mut turn) = self.turn().await {
            let mut batch = Batch::new(Access::QuickWrite);
            turn.attend(&mut batch, id, awaits, false, db.now());
            db.run(batch).await?;
            turn.attends(id);
        }
        Ok(())
    }

    /// Puts back the rows that others removed while they took this process for dead.
    pub(super) async fn restore(&self, db: &Db) -> Result<()> {
        if let Some(turn) = self.turn().await {
            let mut batch = Batch::new(Access::QuickWrite);
            turn.store(&mut batch, db.now());
            for id in turn.requests.iter().flatten() {
                turn.attend(&mut batch, id, false, false, db.now());
            }
            db.run(batch).await?;
        }
        Ok(())
    }

    pub(super) async fn leave(&self, db: &Db) -> Result<()> {
        *self.requests.lock().await = None;
        let mut batch = Batch::new(Access::QuickWrite);
        if self.kind == "session" {
            end_session(&mut batch, &self.name, Some(&self.id), db.now());
        }
        batch.push(sql!("DELETE FROM holders WHERE id = ?1", &self.id));
        db.run(batch).await.map(drop)
    }
}

impl<'a> Turn<'a> {
    pub(super) fn name(&self) -> &'a str {
        &self.hold.name
    }

    /// Notes a request of which it has become an asker, so that this can be restored.
    pub(super) fn attends(&mut self, id: &str) {
        if let Some(requests) = &mut *self.requests {
            requests.insert(id.to_owned());
        }
    }

    /// Makes it an asker of a request that this batch has written.
    pub(super) fn arrive(&self, batch: &mut Batch, id: &str, now: Timestamp) {
        let arrive = format!(
            "INSERT INTO askers (request_id, session) SELECT ?1, ?2 WHERE {WRITTEN} ON CONFLICT DO NOTHING"
        );
        batch.push(sql!(arrive, id, self.name()));
        self.store(batch, now);
    }

    /// Makes it an asker of a request that is not collected. With `if_written`, only of one that
    /// this batch has written.
    pub(super) fn attend(
        &self,
        batch: &mut Batch,
        id: &str,
        awaits: bool,
        if_written: bool,
        now: Timestamp,
    ) {
        let (resume, is_paused) = match awaits {
            true => ("awaited = 1, stopped = 0,", "awaited = 0 OR stopped = 1"),
            false => ("", "false"),
        };
        let is_wanted = if if_written { WRITTEN } else { "true" };
        let touch = format!(
            "UPDATE requests SET {resume} revision = revision() WHERE id = ?1 AND collected = 0 AND {is_wanted}
             AND ({is_paused} OR NOT EXISTS (SELECT 1 FROM askers CROSS JOIN holders
                WHERE request_id = ?1 AND session = ?2 AND holders.id = ?3))"
        );
        batch.push(sql!(touch, id, self.name(), &self.hold.id));
        self.arrive(batch, id, now);
    }

    fn store(&self, batch: &mut Batch, now: Timestamp) -> Slot {
        let hold = self.hold;
        let mut is_free = "true".to_owned();
        if hold.is_claim() {
            let rivals = "FROM holders WHERE kind = 'claim' AND name = ?2 AND id <> ?1";
            let lapsed = format!("DELETE {rivals} AND (renewed_at < ?3 OR NOT alive(process))");
            batch.take_turns(&hold.name);
            batch.push(sql!(lapsed, &hold.id, &hold.name, before(now, LEASE)));
            is_free = format!("NOT EXISTS (SELECT 1 {rivals})");
        }
        let upsert = format!(
            "INSERT INTO holders (id, name, process, kind, renewed_at) SELECT ?1, ?2, ?3, ?4, ?5 WHERE {is_free}
             ON CONFLICT (id) DO UPDATE SET renewed_at = excluded.renewed_at"
        );
        batch.push(sql!(
            upsert,
            &hold.id,
            &hold.name,
            hold.process,
            hold.kind,
            now
        ))
    }
}

/// Ends every part of a session, in every process.
pub(super) async fn end_sessions(db: &Db, name: &str) -> Result<()> {
    let mut batch = Batch::new(Access::QuickWrite);
    end_session(&mut batch, name, None, db.now());
    let parts = "DELETE FROM holders WHERE kind = 'session' AND name = ?1";
    batch.push(sql!(parts, name));
    db.run(batch).await.map(drop)
}

/// Notes that an asker has just left its requests, unless only a `part` of it has, and another is there.
fn end_session(batch: &mut Batch, name: &str, part: Option<&str>, now: Timestamp) {
    // Of two parts that leave together, the second must see that it is the last.
    batch.take_turns(name);
    // With no part named, no row passes the comparison with null.
    let is_last = "NOT EXISTS (SELECT 1 FROM holders
        WHERE kind = 'session' AND name = ?1 AND holders.id <> ?2 AND alive(process))";
    let left = format!(
        "UPDATE requests SET left_at = ?3, revision = revision()
         WHERE id IN (SELECT request_id FROM askers WHERE session = ?1) AND {is_last}"
    );
    batch.push(sql!(left, name, part, now));
    let askers = format!("DELETE FROM askers WHERE session = ?1 AND {is_last}");
    batch.push(sql!(askers, name, part));
}

/// Turns what time and deaths have changed into changes that surfaces hear of.
pub(super) async fn tidy(db: &Db) -> Result<()> {
    let (mut look, long_ago) = (Batch::new(Access::Read), before(db.now(), GAP));
    let lapsed = look.push(sql!(
        "SELECT 1 FROM requests WHERE left_at <= ?1 LIMIT 1",
        long_ago
    ));
    // `OFFSET` keeps both stores from asking of each row, where there may be thousands of one process.
    let dead = look.push(sql!(
        "SELECT process FROM (SELECT DISTINCT process FROM holders LIMIT 100000 OFFSET 0) AS processes
         WHERE NOT alive(process)"
    ));
    let mut found = db.run(look).await?;
    if !found.any(lapsed) && !found.any(dead) {
        return Ok(());
    }
    let mut batch = Batch::new(Access::QuickWrite);
    let lapse = "UPDATE requests SET left_at = NULL, revision = revision() WHERE";
    batch.push(sql!(format!("{lapse} left_at <= ?1"), long_ago));
    for mut row in found.rows(dead) {
        let process: i64 = row.next()?;
        // The rows in `askers` stay, to show that these sessions never said that they left.
        let abandoned = "id IN (SELECT request_id FROM holders CROSS JOIN askers
            WHERE process = ?1 AND kind = 'session' AND session = name)";
        batch.push(sql!(format!("{lapse} {abandoned}"), process));
        // It may have come back meanwhile.
        let holders = "DELETE FROM holders WHERE process = ?1 AND NOT alive(process)";
        batch.push(sql!(holders, process));
    }
    db.run(batch).await.map(drop)
}

pub(super) async fn surfaces(db: &Db) -> Result<Vec<Surface>> {
    let living = sql!("SELECT name FROM holders WHERE kind = 'surface' AND alive(process)");
    let rows = db.rows(living).await?.into_iter();
    // A later release may show a kind that this one does not know.
    Ok(rows.filter_map(|mut row| row.next_json().ok()).collect())
}

pub(super) async fn mark_stopped(db: &Db, id: &str) -> Result<()> {
    let mut batch = Batch::new(Access::QuickWrite);
    let mark = "UPDATE requests SET stopped = 1, revision = revision()
        WHERE id = ?1 AND collected = 0 AND stopped = 0";
    batch.push(sql!(mark, id));
    rows::change(db, batch, id, None).await.map(drop)
}
