//! What news from the inbox does to the board.

use std::collections::HashSet;
use std::time::Instant;

use handraise::{Kind, Status};
use handraise_inbox::Record;
use jiff::Timestamp;

use super::{Awaited, Board, Focus, Loading, Notice, Tab};
use crate::describe;
use crate::form::{Form, Settled};
use crate::view::{Effect, Update};

impl Board {
    pub(super) fn take_update(&mut self, update: Update, at: Instant) {
        match &update {
            Update::Changed(record) | Update::Sent(record) => {
                self.file(record);
                let id = record.id().to_owned();
                self.tell_form(&id, update, at);
            }
            Update::NotSent { id, why } if !self.is_selected(id) || self.focus != Focus::Form => {
                self.notice = Some(Notice::Warning(format!(
                    "The answer to {id} was not sent: {why}. Its draft is kept."
                )));
                self.tell_form(&id.clone(), update, at);
            }
            Update::NotSent { id, .. }
            | Update::Draft { id, .. }
            | Update::Merged { id, .. }
            | Update::Opened { id, .. }
            | Update::Attached { id, .. } => self.tell_form(&id.clone(), update, at),
            Update::Edited(_) => _ = self.form.as_mut().map(|form| form.update(update)),
            _ => self.take_lists(update, at),
        }
        self.reselect(at);
    }

    /// An escalation comes with no news from the inbox, and counts as an arrival.
    pub(super) fn take_time(&mut self, now: Timestamp, at: Instant) {
        let before = std::mem::replace(&mut self.viewer.now, now);
        self.parked
            .values_mut()
            .for_each(|form| _ = form.advance(now));
        if self.form.as_mut().is_some_and(|form| form.advance(now)) {
            self.hints.guard.raise(at);
        }
        let is_news = |it: &&Record| self.viewer.sees_escalated(it, before) && self.shows(it);
        let escalated = Vec::from_iter(self.pending.iter().filter(is_news));
        for record in &escalated {
            self.bell.note_arrival(record);
        }
        if !escalated.is_empty() {
            self.reselect(at);
        }
    }

    fn reselect(&mut self, at: Instant) {
        if self.keep_selection() && self.tab == Tab::Pending && self.form.is_some() {
            self.hints.guard.raise(at);
        }
    }

    fn take_lists(&mut self, update: Update, at: Instant) {
        match update {
            Update::Pending {
                records,
                is_complete,
            } => self.replace_pending(records, is_complete, at),
            Update::Found {
                search,
                records,
                next_cursor,
            } if search == self.history.search => {
                let is_first = self.history.awaited.take() == Some(Awaited::FirstPage);
                if is_first {
                    self.history.records.clear();
                }
                self.history.records.extend(records);
                self.history.next_cursor = next_cursor;
            }
            // No agent heeds the switch of the demo's inbox.
            Update::Away(is_away) if !self.is_tour => self.is_away = is_away,
            Update::Trouble(trouble) => self.trouble = trouble,
            Update::Notice(notice) => self.tell(notice),
            _ => {}
        }
    }

    fn replace_pending(&mut self, mut records: Vec<Record>, is_complete: bool, at: Instant) {
        records.retain(|record| !self.settled.contains(record.id()));
        let known: HashSet<_> = self.pending.iter().map(Record::id).collect();
        let is_news = |record: &&Record| {
            !known.contains(record.id()) && self.filter.admits(record, self.viewer.now)
        };
        if self.loading == Loading::All {
            for record in records.iter().filter(is_news) {
                self.bell.note_arrival(record);
            }
        }
        // What has left the list was settled unseen. Its form must learn how.
        let forms = self.form.iter().chain(self.parked.values());
        let open: Vec<_> = forms
            .map(|form| form.record().id().to_owned())
            .chain(self.last_sent.clone())
            .collect();
        for id in open {
            match records.iter().find(|record| record.id() == id) {
                Some(record) => self.tell_form(&id, Update::Changed(Box::new(record.clone())), at),
                None => self.effects.push(Effect::Fetch(id)),
            }
        }
        self.pending = records;
        self.loading = if is_complete {
            Loading::All
        } else {
            Loading::Some
        };
        if self.tab == Tab::History {
            self.search(Awaited::FirstPage);
        }
    }

    /// Puts a record where it now belongs.
    fn file(&mut self, record: &Record) {
        let id = record.id();
        let position = self.pending.iter().position(|known| known.id() == id);
        if record.status().is_settled() {
            position.map(|position| self.pending.remove(position));
            return self.file_settled(record);
        }
        match position {
            // The reply to a vote may come after the news of a later one.
            Some(position)
                if record.result.votes.len() < self.pending[position].result.votes.len() => {}
            Some(position) => self.pending[position] = record.clone(),
            None if self.settled.contains(id) => {}
            None => {
                let place = self
                    .pending
                    .partition_point(|known| known.asked_at <= record.asked_at);
                self.pending.insert(place, record.clone());
                if self.shows(record) {
                    self.bell.note_arrival(record);
                }
            }
        }
    }

    fn file_settled(&mut self, record: &Record) {
        let id = record.id();
        let is_new = self.settled.insert(id.to_owned());
        if let Some(warning) =
            describe::lost_race(record).filter(|_| self.warned.insert(id.to_owned()))
        {
            let subject = describe::subject(record);
            self.notice = Some(Notice::Warning(format!(
                "{warning} The question was: {subject}"
            )));
            self.effects.push(Effect::Bell);
            self.last_sent.take_if(|sent| sent == id);
        } else if self.last_sent.as_deref() == Some(id) {
            self.tell_sent(record);
        }
        let records = &mut self.history.records;
        match records.iter().position(|known| known.id() == id) {
            Some(position) => records[position] = record.clone(),
            None if is_new
                && self.filter.words.is_empty()
                && self.filter.admits(record, self.viewer.now) =>
            {
                let place = records.partition_point(|known| known.settled_at > record.settled_at);
                // Past the last row, it is on a page that has yet to be read.
                if place < records.len() || self.history.next_cursor.is_none() {
                    records.insert(place, record.clone());
                }
            }
            None => {}
        }
    }

    fn tell_sent(&mut self, record: &Record) {
        let verb = match (record.status(), record.request.kind) {
            (Status::Declined, Kind::Turn) => "Left to rest:",
            (Status::Declined, _) => "Declined",
            _ => "Answered",
        };
        let delivery = describe::delivery(record).unwrap_or_default();
        self.tell(format!("{verb} {} · {delivery}", describe::asker(record)));
        self.last_sent = (!record.collected).then(|| record.id().to_owned());
    }

    fn tell_form(&mut self, id: &str, update: Update, at: Instant) {
        let is_selected = self.is_selected(id);
        let form = if is_selected {
            self.form.as_mut()
        } else {
            self.parked.get_mut(id)
        };
        let Some(form) = form else {
            return;
        };
        let Some(settled) = form.update(update) else {
            return;
        };
        let (record, has_draft) = (form.record().clone(), form.has_draft());
        let is_open = is_selected && self.focus == Focus::Form;
        match settled {
            Settled::Here => self.tell_sent(&record),
            Settled::NotYet => self.tell(describe::voted(&record, self.viewer.now)),
            Settled::Elsewhere if is_open => {}
            Settled::Elsewhere => {
                let draft = if has_draft {
                    " Your draft is with it in the history."
                } else {
                    ""
                };
                self.tell(format!(
                    "{}: {}.{draft}",
                    describe::asker(&record),
                    record.result.headline()
                ));
            }
        }
        if !is_selected || self.tab == Tab::History {
            return;
        }
        let has_more_to_say = settled == Settled::Elsewhere
            || self.is_tour
            || describe::line_to_paste(&record).is_some();
        if !(is_open && has_more_to_say) {
            self.select_next();
        }
        // Someone who is writing in the settled form goes on undisturbed.
        if !(self.is_selected(id) && self.form.as_ref().is_some_and(Form::is_typing)) {
            self.hints.guard.raise(at);
        }
    }
}
