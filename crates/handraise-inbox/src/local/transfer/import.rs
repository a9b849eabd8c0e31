//! Adds what an export holds and the inbox lacks.
//!
//! It goes through the export twice. The first pass checks all of it and keeps a copy, and the
//! second writes that in short batches, between which other writers have their turn.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek as _, Write as _};

use handraise::{Attachment, Status};
use jiff::Timestamp;

use super::reader::{Reader, at_line};
use super::{Header, Line};
use crate::local::rows::{self, Stored, WRITTEN};
use crate::local::secrets::Spent;
use crate::local::{Db, files, memory, settle, subscriptions, traces};
use crate::store::{Access, Batch, Slot, Sql, blocking, json, sql};
use crate::{Credential, Error, Record, Result, Trace, credentials};

const BATCH_ENTRIES: usize = 200;
const BATCH_BYTES: usize = 2 << 20;

/// What an import did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Requests that are new.
    pub added: u64,
    /// Requests that were there already.
    pub kept: u64,
    /// Of those, the ones that were pending here, and are now settled as the export has them.
    pub settled: u64,
    /// Of those, the ones that were settled or voted on another way here, and stay so.
    pub differing: u64,
    /// Tokens and sign-ins that are new.
    pub credentials: u64,
}

/// An entry, with the number of its line.
type Numbered<T> = (i64, T);

/// A request of the export, with the number of its line.
struct Incoming {
    number: i64,
    stored: Stored,
    files: Vec<Attachment>,
}

/// A draft or a memo. It goes in with its request, and only with a new one, so that a second
/// import brings nothing back.
struct Beside {
    table: &'static str,
    name: String,
    value: String,
}

/// What stands after the requests in an export.
#[derive(Default)]
struct Rest {
    /// These are listed by the id of their request.
    beside: HashMap<String, Vec<Beside>>,
    credentials: Vec<Numbered<(String, Credential)>>,
    traces: Vec<Trace>,
}

/// One pass through an export.
struct Pass<R> {
    reader: Reader<R>,
    copy: Option<BufWriter<File>>,
    entries: u64,
    has_ended: bool,
    rest: Rest,
}

/// The writes for some requests, and the replies that count.
struct Plan {
    batch: Batch,
    added: Vec<Slot>,
    settled: Vec<settle::Settling>,
    voted: Vec<Slot>,
    differing: u64,
    /// The ids that the export remembers side by side, so that none may replace another.
    remembered: Vec<String>,
    /// What the owner should check, once the batch is written.
    warnings: Vec<String>,
}

pub(super) async fn import(db: &Db, input: impl BufRead + Send + 'static) -> Result<Imported> {
    let mut first = blocking(|| Pass::new(input, Some(new_copy()?))).await?;
    while !first.has_ended {
        let requests;
        (first, requests) = blocking(|| first.next_requests()).await?;
        counterparts(db, &requests).await?;
    }
    let (copy, rest) = first.finish()?;
    check_tokens(db, &rest).await?;

    let unfinished = |error: Error| match error {
        Error::Invalid(_) => error,
        _ => Error::Store(format!(
            "{error}. Some of it may be in: import it again for the rest"
        )),
    };
    write(db, copy, rest).await.map_err(unfinished)
}

async fn write(db: &Db, copy: File, mut rest: Rest) -> Result<Imported> {
    let mut second = blocking(|| Pass::new(BufReader::new(copy), None)).await?;
    let mut imported = Imported::default();
    while !second.has_ended {
        let requests;
        (second, requests) = blocking(|| second.next_requests()).await?;
        add_requests(db, &requests, &rest, &mut imported).await?;
    }
    for some in rest.traces.chunks(BATCH_ENTRIES) {
        let mut batch = Batch::new(Access::Write);
        for trace in some {
            batch.push(traces::insert(trace, "true"));
        }
        db.run(batch).await?;
    }
    // The inbox's own memos come first, since they say which credentials were revoked.
    let mut batch = Batch::new(Access::Write);
    for beside in rest.beside.remove("").into_iter().flatten() {
        batch.push(beside.insert("", "true"));
    }
    let add = |(_, (hash, credential)): &Numbered<(String, _)>| {
        batch.push(credentials::insert(hash, credential))
    };
    let added = Vec::from_iter(rest.credentials.iter().map(add));
    // The export may have said that a result with a secret was collected.
    let spent = Spent::find(&mut batch);
    let mut replies = db.run(batch).await?;
    spent.wipe(db, &mut replies).await;
    imported.credentials = added.into_iter().map(|slot| replies.count(slot)).sum();
    Ok(imported)
}

async fn add_requests(
    db: &Db,
    requests: &[Incoming],
    rest: &Rest,
    imported: &mut Imported,
) -> Result<()> {
    let (count, mut added) = (requests.len() as u64, 0);
    loop {
        let mut plan = Plan::new();
        for (request, own) in requests.iter().zip(counterparts(db, requests).await?) {
            match own {
                Some(own) => plan.update(db, own, request).await?,
                None => plan.add(request, rest, db.now()),
            }
            let record = &request.stored.record;
            (plan.remembered).extend(record.remember.then(|| record.id().to_owned()));
        }
        let mut is_done = true;
        if !plan.batch.is_empty() {
            let replies = db.run(plan.batch).await?;
            let mut count = |slot: Slot| {
                is_done &= replies.any(slot);
                replies.count(slot)
            };
            added += plan.added.into_iter().map(&mut count).sum::<u64>();
            imported.settled += plan.settled.iter().map(|it| count(it.written)).sum::<u64>();
            is_done &= plan.voted.into_iter().all(|slot| replies.any(slot));
            subscriptions::report(db, &replies, plan.settled.iter().map(|it| it.marks));
        }
        // Otherwise another process came between the plan and its writes.
        if is_done {
            imported.differing += plan.differing;
            plan.warnings.iter().for_each(|it| tracing::warn!("{it}"));
            (imported.added, imported.kept) =
                (imported.added + added, imported.kept + count - added);
            return Ok(());
        }
    }
}

/// The inbox's own copy of each request, if it has one. It refuses one that clashes with another here.
async fn counterparts(db: &Db, requests: &[Incoming]) -> Result<Vec<Option<Stored>>> {
    let mut look = Batch::new(Access::Read);
    let find = |Incoming { stored, .. }: &Incoming| {
        let mut find = rows::by_id(stored.record.id());
        if let Some(key) = &stored.key_hash {
            let key = find.bind(key);
            find.append(&format!("OR key_hash = {key}"));
        }
        look.push(find)
    };
    let slots = Vec::from_iter(requests.iter().map(find));
    // No deadline is applied here, since the export may hold an answer that came in time.
    let mut found = db.run(look).await?;
    let counterpart = |(Incoming { number, stored, .. }, slot): (&Incoming, Slot)| {
        let record = &stored.record;
        let here = found.rows(slot).into_iter();
        let here = here.map(|row| rows::read(row, db.now()));
        let here = here.collect::<Result<Vec<_>>>()?;
        let (id, is_taken) = (record.id(), !here.is_empty());
        let own = here.into_iter().find(|own| is_same(&own.record, record));
        if is_taken && own.is_none() {
            let clash = format!("another request here has the id or the key of request {id}");
            return Err(at_line(*number, Error::Invalid(clash)));
        }
        Ok(own)
    };
    requests.iter().zip(slots).map(counterpart).collect()
}

fn is_same(own: &Record, other: &Record) -> bool {
    // A later call that joins a request may have changed whether its asker waits.
    let mut request = own.request.clone();
    request.wait = other.request.wait;
    (own.id(), &own.asker, &request) == (other.id(), &other.asker, &other.request)
        && own.rule == other.rule
}

impl Plan {
    fn new() -> Self {
        Self {
            batch: Batch::new(Access::Write),
            added: Vec::new(),
            settled: Vec::new(),
            voted: Vec::new(),
            differing: 0,
            remembered: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn add(&mut self, request: &Incoming, rest: &Rest, now: Timestamp) {
        let Incoming {
            number,
            stored,
            files,
        } = request;
        let id = stored.record.id();
        if stored.defaults && stored.record.is_overdue(now) {
            self.warnings.push(format!(
                "request {id} is pending in the export and past its deadline, so it will take its recommendation. If a person has answered it since, import an export that has the answer next, or `handraise delete {id}`"
            ));
        }
        let added = stored.insert(&mut self.batch, &number.to_string(), |_| "true".to_owned());
        self.added.push(added);
        files::store(&mut self.batch, id, files);
        for beside in rest.beside.get(id).into_iter().flatten() {
            self.batch.push(beside.insert(id, WRITTEN));
        }
    }

    /// Brings a request that is here already as far as the export has it.
    async fn update(&mut self, db: &Db, mut own: Stored, request: &Incoming) -> Result<()> {
        let record = &request.stored.record;
        let (votes, own_votes) = (&record.result.votes, &own.record.result.votes);
        if record.settled_at.is_none() && own_votes.starts_with(votes) {
            return Ok(());
        }
        // A result that lacks a vote which was cast here would take that vote back.
        if own.record.status() == Status::Pending && votes.starts_with(own_votes) {
            let result = record.result.clone();
            let Some(at) = record.settled_at else {
                (self.voted).push(own.put_result(&mut self.batch, result, None));
                return Ok(());
            };
            (self.settled).push(settle::store(&mut self.batch, &mut own, result, at));
            files::store(&mut self.batch, record.id(), &request.files);
            if record.remember {
                let mut others = memory::lookalikes(db, record).await?;
                others.extend_from_slice(&self.remembered);
                memory::remember(&mut self.batch, &mut own.record, &others);
            }
            if record.collected {
                settle::mark_collected(&mut self.batch, own.record.id(), None, WRITTEN);
            }
        } else if own.record.result != record.result {
            self.differing += 1;
            self.warnings.push(format!(
                "request {} stays {}, though the export has another result for it",
                record.id(),
                own.record.status()
            ));
        } else if record.collected && !own.record.collected {
            settle::mark_collected(&mut self.batch, own.record.id(), None, "true");
        }
        Ok(())
    }
}

async fn check_tokens(db: &Db, rest: &Rest) -> Result<()> {
    for (number, (hash, credential)) in &rest.credentials {
        if credentials::has_namesake(db, hash, credential).await? {
            let clash = format!(
                "this inbox has another token named {:?}: revoke it first",
                credential.name
            );
            return Err(at_line(*number, Error::Invalid(clash)));
        }
    }
    Ok(())
}

impl<R: BufRead> Pass<R> {
    fn new(input: R, copy: Option<BufWriter<File>>) -> Result<Self> {
        Ok(Self {
            reader: Reader::start(input)?,
            copy,
            entries: 0,
            has_ended: false,
            rest: Rest::default(),
        })
    }

    /// Reads as many requests as go into one batch. It blocks, and so takes itself to its thread.
    fn next_requests(mut self) -> Result<(Self, Vec<Incoming>)> {
        let (mut requests, mut bytes) = (Vec::new(), 0);
        // A batch never ends between a request and its files.
        while (requests.len() < BATCH_ENTRIES && bytes < BATCH_BYTES)
            || !self.reader.files.is_empty()
        {
            let Some((line, text)) = self.reader.next()? else {
                self.has_ended = true;
                break;
            };
            let number = self.reader.number;
            if matches!(line, Line::Request { .. } | Line::File { .. }) {
                (bytes, self.entries) = (bytes + text.len(), self.entries + 1);
                if let Some(copy) = &mut self.copy {
                    writeln!(copy, "{text}").map_err(no_copy)?;
                }
            }
            let mut beside = |table, id, name, value| {
                let beside = Beside { table, name, value };
                self.rest.beside.entry(id).or_default().push(beside);
            };
            match line {
                Line::Request {
                    record,
                    defaults,
                    key_hash,
                } => {
                    let stored = Stored::new(*record, defaults, key_hash);
                    let files = std::mem::take(&mut self.reader.files);
                    requests.push(Incoming {
                        number,
                        stored,
                        files,
                    });
                }
                Line::Draft { id, person, answer } => beside("drafts", id, person, json(&answer)),
                Line::Memo { id, name, value } => beside("memos", id, name, value),
                Line::Credential { hash, credential } => {
                    self.rest.credentials.push((number, (hash, credential)));
                }
                Line::Trace(trace) => self.rest.traces.push(*trace),
                Line::File { .. } | Line::End { .. } => {}
            }
        }
        Ok((self, requests))
    }

    /// Gives the copy, which is an export of the requests and their files alone, and all else.
    fn finish(self) -> Result<(File, Rest)> {
        let mut copy = self.copy.expect("the first pass keeps a copy");
        let entries = self.entries;
        writeln!(copy, "{}", json(&Line::End { entries })).map_err(no_copy)?;
        let mut copy = (copy.into_inner()).map_err(|error| no_copy(error.into_error()))?;
        copy.rewind().map_err(no_copy)?;
        Ok((copy, self.rest))
    }
}

impl Beside {
    fn insert(&self, id: &str, condition: &str) -> Sql {
        let table = self.table;
        let insert = format!(
            "INSERT INTO {table} SELECT ?1, ?2, ?3 WHERE {condition} ON CONFLICT DO NOTHING"
        );
        sql!(insert, id, &self.name, &self.value)
    }
}

fn new_copy() -> Result<BufWriter<File>> {
    let mut copy = BufWriter::new(tempfile::tempfile().map_err(no_copy)?);
    writeln!(copy, "{}", json(&Header::current())).map_err(no_copy)?;
    Ok(copy)
}

fn no_copy(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::Store(format!(
        "no copy of it can be kept in {}: {error}",
        folder.display()
    ))
}
