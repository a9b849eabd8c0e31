//! Writes one snapshot of the inbox: all that can be read of it.

use std::collections::HashSet;
use std::io::Write;

use handraise::Attachment;

use super::check::{check, check_trace};
use super::{Header, Line};
use crate::local::rows::{self, Entry, Stored};
use crate::local::{Db, files, list, traces};
use crate::store::{Access, Batch, Row, blocking, json, sql};
use crate::{Error, Presence, Query, Result, credentials};

/// What an export holds, and what it lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rescued {
    /// How many requests were written.
    pub requests: u64,
    /// What was left out because it is damaged, in words such as `request k3f9x2ab`.
    pub damaged: Vec<String>,
}

struct Export<W> {
    db: Db,
    /// None only while a thread is writing to it.
    output: Option<W>,
    unwritten: String,
    entries: u64,
    /// The ids of the requests that hold any files.
    with_files: HashSet<String>,
    rescued: Rescued,
}

pub(super) async fn export(db: &Db, output: impl Write + Send + 'static) -> Result<Rescued> {
    // A deadline that cannot be applied here will be wherever the export is imported.
    if let Err(error) = db.read(Batch::new(Access::Read)).await {
        tracing::debug!("exporting with deadlines unapplied: {error}");
    }
    let mut export = Export {
        db: db.snapshot().await?,
        output: Some(output),
        unwritten: json(&Header::current()) + "\n",
        entries: 0,
        with_files: HashSet::new(),
        rescued: Rescued::default(),
    };
    export.find_files().await?;
    export.requests().await?;
    let drafts = "SELECT request_id, person, answer FROM drafts ORDER BY 1, 2";
    let draft = |row: &mut Row| {
        let (id, person, answer) = (row.next()?, row.next()?, row.next_json()?);
        Ok(Line::Draft { id, person, answer })
    };
    export.table("drafts", drafts, draft).await?;
    let memos = "SELECT request_id, name, value FROM memos ORDER BY 1, 2";
    let memo = |row: &mut Row| {
        let (id, name, value) = (row.next()?, row.next()?, row.next()?);
        Ok(Line::Memo { id, name, value })
    };
    export.table("notes of notices", memos, memo).await?;
    let lasting = "SELECT * FROM credentials WHERE kind <> 'link' ORDER BY 1";
    let credential = |row: &mut Row| {
        let (hash, credential) = (row.next()?, credentials::read(row)?);
        Ok(Line::Credential { hash, credential })
    };
    export.table("tokens", lasting, credential).await?;
    let trace = |row: &mut Row| {
        let trace = row.next_json()?;
        check_trace(&trace)?;
        Ok(Line::Trace(Box::new(trace)))
    };
    export.table("traces", traces::ALL, trace).await?;
    let entries = export.entries;
    export.add(&Line::End { entries });
    export.flush().await?;
    Ok(export.rescued)
}

impl<W: Write + Send + 'static> Export<W> {
    async fn find_files(&mut self) -> Result<()> {
        let rows = match self
            .db
            .rows(sql!("SELECT DISTINCT request_id FROM files"))
            .await
        {
            // If the table is damaged, each request that lacks a file is named.
            Err(Error::Store(_)) => Vec::new(),
            rows => rows?,
        };
        (self.with_files).extend(
            rows.into_iter()
                .filter_map(|mut row| row.next::<String>().ok()),
        );
        Ok(())
    }

    async fn requests(&mut self) -> Result<()> {
        let mut query = Query::all();
        loop {
            let page = match list::whole(&self.db, &query).await {
                Err(Error::Store(_)) => return self.requests_one_by_one(query.cursor).await,
                page => page?,
            };
            for stored in page.requests {
                self.request(stored).await?;
            }
            page.damaged.iter().for_each(|id| self.lose(id));
            self.flush().await?;
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                return Ok(());
            }
        }
    }

    /// Goes on past a broken page of the file, by another index.
    async fn requests_one_by_one(&mut self, cursor: Option<String>) -> Result<()> {
        let done = cursor.as_deref().map(list::read_cursor).transpose()?;
        let mut id = String::new();
        loop {
            let next = sql!(
                "SELECT id FROM requests WHERE id > ?1 ORDER BY id LIMIT 1",
                &id
            );
            id = match self.db.rows(next).await.map(|mut rows| rows.pop()) {
                Ok(Some(mut row)) => row.next()?,
                Ok(None) => return Ok(()),
                Err(Error::Store(_)) => {
                    let rest = format!("any number of requests with ids after {id:?}");
                    self.rescued.damaged.push(rest);
                    return Ok(());
                }
                Err(error) => return Err(error),
            };
            let row = self.db.rows(rows::by_id(&id)).await;
            match row.ok().and_then(|mut rows| rows.pop()).map(Entry::of) {
                Some(entry) if Some((entry.asked_at, entry.arrival)) <= done => {}
                entry => match entry.and_then(|entry| entry.into_stored(self.db.now()).ok()) {
                    Some(stored) => self.request(stored).await?,
                    None => self.lose(&id),
                },
            }
            self.flush().await?;
        }
    }

    async fn request(&mut self, stored: Stored) -> Result<()> {
        let mut record = Box::new(stored.record);
        let files = match self.files(record.id()).await {
            Ok(files) if check(&record, &files).is_ok() => files,
            // An import would refuse the whole file for it.
            Ok(_) | Err(Error::Store(_)) => {
                self.lose(record.id());
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        for file in files {
            self.add(&Line::File {
                request: record.id().to_owned(),
                data: file.base64().unwrap_or_default(),
                id: file.id,
                name: file.name,
                media_type: file.media_type,
            });
            self.flush().await?;
        }
        // An import works this out from `defaults`.
        record.on_deadline = None;
        // Processes do not move with the inbox.
        record.waiting = false;
        if record.presence != Presence::Stopped {
            record.presence = Presence::Gone;
        }
        self.rescued.requests += 1;
        self.add(&Line::Request {
            record,
            defaults: stored.defaults,
            key_hash: stored.key_hash,
        });
        Ok(())
    }

    async fn files(&mut self, id: &str) -> Result<Vec<Attachment>> {
        let mut whole = Vec::new();
        if self.with_files.contains(id) {
            for file in files::held(&self.db, id).await? {
                whole.push(files::get(&self.db, id, &file.id).await?);
            }
        }
        Ok(whole)
    }

    fn lose(&mut self, id: &str) {
        self.rescued.damaged.push(format!("request {id}"));
    }

    async fn table(
        &mut self,
        what: &str,
        select: &'static str,
        read: impl Fn(&mut Row) -> Result<Line>,
    ) -> Result<()> {
        let rows = match self.db.rows(sql!(select)).await {
            Err(Error::Store(_)) => {
                self.rescued.damaged.push(format!("all {what}"));
                return Ok(());
            }
            rows => rows?,
        };
        let mut unreadable = 0;
        for mut row in rows {
            match read(&mut row) {
                Ok(line) => self.add(&line),
                Err(_) => unreadable += 1,
            }
        }
        if unreadable > 0 {
            (self.rescued.damaged).push(format!("{unreadable} of the {what}"));
        }
        self.flush().await
    }

    fn add(&mut self, line: &Line) {
        self.entries += 1;
        (self.unwritten).extend([&*handraise::text::printable_json(&json(line)), "\n"]);
    }

    async fn flush(&mut self) -> Result<()> {
        let mut output = self.output.take().expect("a failed write ends the export");
        let text = std::mem::take(&mut self.unwritten);
        let write = move || {
            let written = output
                .write_all(text.as_bytes())
                .and_then(|()| output.flush());
            written
                .map_err(|error| Error::Store(format!("the output cannot be written: {error}")))?;
            Ok(output)
        };
        self.output = Some(blocking(write).await?);
        Ok(())
    }
}
