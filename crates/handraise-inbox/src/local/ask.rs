//! A call comes in: it finds its key, joins an earlier request, or becomes a new one.

use handraise::{AskResult, Attachment, Outcome, new_id};

use super::earlier::{self, Key};
use super::presence::{Attendance, Turn};
use super::rows::{self, Stored};
use super::{Db, after, files, list, stamp, subscriptions};
use crate::backend::Memory;
use crate::store::{Access, Batch, Slot, Sql, json, sql};
use crate::ticket::is_ticket;
use crate::{Asked, Deadlines, Error, NewRequest, OnDeadline, Record, Result, Rules};

struct Asking<'a> {
    db: &'a Db,
    new: &'a NewRequest,
    /// The call's files, to which `new` only refers.
    files: Vec<Attachment>,
    key: Option<Key<'a>>,
    session: Option<Turn<'a>>,
    memory: Memory,
    deadlines: Deadlines,
    rules: Rules,
}

pub(super) async fn ask(
    db: &Db,
    mut new: NewRequest,
    session: Option<Turn<'_>>,
    memory: Memory,
) -> Result<Asked> {
    let files = files::take(new.call.request.files_mut());
    let (new, key) = (&new, Key::of(&new));
    let (deadlines, rules) = db.options.current_terms();
    let mut asking = Asking {
        db,
        new,
        files,
        key,
        session,
        memory,
        deadlines,
        rules,
    };
    // Most calls are new, so the first try reads nothing, and has the store make sure of that.
    // Files cost too much to send on the chance. A call that the rules refuse may still find its key.
    let nothing_earlier = |insert: &mut Sql| earlier::none(insert, new, db.now());
    if new.too_fast.is_none()
        && asking.files.is_empty()
        && (asking.rules.stamp(&new.asker, &new.call.request, db.now())).is_ok()
        && let Some(asked) = asking.create(None, nothing_earlier).await?
    {
        return Ok(asked);
    }
    loop {
        if let Some(asked) = Box::pin(asking.look_and_try()).await? {
            return Ok(asked);
        }
    }
}

/// Each try gives none if another process has changed what it rests on.
impl Asking<'_> {
    async fn look_and_try(&mut self) -> Result<Option<Asked>> {
        let name = self.session.as_ref().map(Turn::name);
        let (key, rules) = (self.key.as_ref(), &self.rules);
        let found = earlier::find(self.db, self.new, key, name, self.memory, rules).await?;
        if let Some(earlier) = found.request {
            return self.join(earlier).await;
        }
        if let Some(retry_after) = self.new.too_fast {
            return Err(Error::TooFast { retry_after });
        }
        match self.new.max_pending {
            Some(limit) if found.remembered.is_none() && found.pending >= limit => {
                Err(Error::TooManyPending { limit })
            }
            _ => self.create(found.remembered, |_| "true".to_owned()).await,
        }
    }

    async fn create(
        &mut self,
        remembered: Option<AskResult>,
        condition: impl FnOnce(&mut Sql) -> String,
    ) -> Result<Option<Asked>> {
        let mut stored = self.new_row(remembered)?;
        let (record, new) = (&stored.record, self.new);
        let is_pending = !record.status().is_settled();
        let mut batch = Batch::new(Access::Write);
        stored.insert(&mut batch, "revision()", |insert| {
            let mut conditions = vec![condition(insert)];
            if let Some(key) = &self.key {
                conditions.push(key.is_free(insert));
            }
            if let Some(limit) = new.max_pending.filter(|_| is_pending) {
                let pending = list::pending(insert, Some(&new.asker.agent));
                conditions.push(format!("{pending} < {}", insert.bind(limit)));
            }
            conditions.join(" AND ")
        });
        files::store(&mut batch, record.id(), &self.files);
        if let Some(session) = &self.session {
            session.arrive(&mut batch, record.id(), self.db.now());
        }
        let marks = (!is_pending).then(|| subscriptions::mark(&mut batch, record.id()));
        // Ids are short, so among millions two will meet. This also finds the row of a batch that
        // was sent twice.
        let own = "SELECT 1 FROM requests WHERE id = ?1 AND asked_at = ?2";
        let is_stored = batch.push(sql!(own, record.id(), record.asked_at));
        let replies = self.db.run(batch).await?;
        if !replies.any(is_stored) {
            return Ok(None);
        }
        subscriptions::report(self.db, &replies, marks);
        if let Some(session) = &mut self.session {
            session.attends(stored.record.id());
        }
        stored.record.reconsider();
        let (record, joined) = (stored.record, false);
        Ok(Some(Asked { record, joined }))
    }

    fn new_row(&self, remembered: Option<AskResult>) -> Result<Stored> {
        let (new, now, is_pending) = (self.new, self.db.now(), remembered.is_none());
        let deadline =
            (self.deadlines.earliest(&new.asker, new.expire_after)).filter(|_| is_pending);
        let rule = self.rules.stamp(&new.asker, &new.call.request, now)?;
        let call = stamp::fit(&new.call, rule.as_ref());
        let pending = || AskResult::new(new_id(), &call, Outcome::Pending);
        let waits = new.call.request.wait;
        let attendance = Attendance {
            was_awaited: waits,
            has_stopped: false,
            left_at: None,
            is_there: self.session.is_some(),
        };
        let record = Record {
            result: remembered.unwrap_or_else(pending),
            request: call.request.clone(),
            call: call.sent.clone(),
            asker: new.asker.clone(),
            asked_at: now,
            settled_at: (!is_pending).then_some(now),
            expires_at: deadline.map(|(wait, _)| after(now, wait)),
            on_deadline: None,
            rule,
            waiting: attendance.is_there,
            collected: false,
            presence: attendance.presence(waits, now),
            remember: false,
            superseded_by: None,
        };
        let defaults = deadline.is_some_and(|(_, then)| then == OnDeadline::Recommended);
        let key_hash = self.key.as_ref().map(|key| key.stored(is_pending));
        let mut stored = Stored::new(record, defaults, key_hash);
        stored.shares_memory = self.memory == Memory::OfProject;
        Ok(stored)
    }

    async fn join(&mut self, earlier: earlier::Request) -> Result<Option<Asked>> {
        let (id, db, waits) = (&earlier.id, self.db, self.new.call.request.wait);
        let mut stored = match rows::get(db, id).await {
            Err(Error::NotFound { .. }) => return Ok(None),
            stored => stored?,
        };
        // A key names its request whatever has become of it, unless it is a ticket that has passed on.
        let has_key = self.key.as_ref().is_some_and(|key| key.names(&stored));
        if !has_key && stored.revision != earlier.revision {
            return Ok(None);
        }
        let mut batch = Batch::new(Access::Write);
        let is_changed = self.adapt(&mut stored, !has_key && !waits);
        // Of two askers that find the same unattended request, this write lets only one have it.
        let update = (is_changed || !has_key).then(|| self.update(&mut batch, &stored));
        if let Some(session) = self.session.as_ref().filter(|_| !stored.record.collected) {
            session.attend(&mut batch, id, waits, update.is_some(), db.now());
        }
        if !batch.is_empty() {
            let replies = db.run(batch).await?;
            if update.is_some_and(|update| !replies.any(update)) {
                return Ok(None);
            }
            stored = rows::get(db, id).await?;
        }
        if let Some(session) = &mut self.session {
            session.attends(id);
        }
        let (record, joined) = (stored.record, true);
        Ok(Some(Asked { record, joined }))
    }

    /// Changes an earlier request to fit the call that joins it, and says whether that was needed.
    fn adapt(&self, stored: &mut Stored, goes_ahead: bool) -> bool {
        let record = &mut stored.record;
        let (is_pending, mut is_changed) = (!record.status().is_settled(), false);
        // Its asker no longer waits, so the answer must reach it as an update, on any server.
        if goes_ahead && std::mem::take(&mut record.request.wait) {
            if is_pending {
                record.result = record.pending_result(false);
            }
            is_changed = true;
        }
        // A call that joins must still end when it said that it would.
        if let Some(end) = self.new.expire_after.map(|time| after(self.db.now(), time))
            && is_pending
            && record.expires_at.is_none_or(|earlier| earlier > end)
        {
            (record.expires_at, stored.defaults, is_changed) = (Some(end), false, true);
        }
        // This call's key takes the place of an earlier call's ticket. An ordinary key stays for ever.
        let own = self.key.as_ref().map(|key| key.stored(is_pending));
        if stored.key_hash != own && stored.key_hash.as_deref().is_none_or(is_ticket) {
            (stored.key_hash, is_changed) = (own, true);
        }
        is_changed
    }

    fn update(&self, batch: &mut Batch, stored: &Stored) -> Slot {
        let record = &stored.record;
        // An asker that goes ahead has not waited since.
        let mut update = sql!(
            "UPDATE requests SET key_hash = ?3, expires_at = ?4, defaults = ?5, request = ?6, result = ?7,
                awaited = CASE WHEN waits = ?8 THEN awaited ELSE ?8 END, waits = ?8,
                revision = revision() WHERE id = ?1 AND revision = ?2",
            record.id(),
            stored.revision,
            stored.key_hash.as_ref(),
            record.expires_at,
            stored.defaults,
            json(&record.request),
            json(&record.result),
            record.request.wait,
        );
        if let Some(key) = self.key.as_ref().filter(|key| key.names(stored)) {
            let is_free = key.is_free(&mut update);
            update.append(&format!("AND {is_free}"));
        }
        let slot = batch.push(update);
        stored.keep_brief(batch, 0);
        slot
    }
}
