//! Writes one snapshot of the inbox.

use std::io::{BufWriter, Write};

use super::{FORMAT, Header, Line, VERSION};
use crate::local::{Tx, rows};
use crate::store::{json, values};
use crate::{Error, Presence, Result, credentials};

pub(super) fn export(tx: &mut Tx, output: impl Write) -> Result<u64> {
    let unwritten = |error| Error::Store(format!("the output cannot be written: {error}"));
    let mut output = BufWriter::new(output);
    let header = Header {
        format: FORMAT.to_owned(),
        version: VERSION,
    };
    writeln!(output, "{}", json(&header)).map_err(unwritten)?;
    let mut entries = 0;
    let mut write = |line: Line| {
        entries += 1;
        writeln!(output, "{}", handraise::text::printable_json(&json(&line))).map_err(unwritten)
    };

    let (mut requests, mut last) = (0, (i64::MIN, 0));
    let next = "WHERE (asked_at, arrival) > (?1, ?2) ORDER BY asked_at, arrival LIMIT 100";
    while let page @ [_, ..] = &*rows::select(tx, next, values![last.0, last.1])? {
        for stored in page {
            let mut record = Box::new(stored.record.clone());
            requests += 1;
            last = (record.asked_at.as_microsecond(), stored.arrival);
            // Processes do not move with the inbox.
            record.waiting = false;
            if record.presence != Presence::Stopped {
                record.presence = Presence::Gone;
            }
            write(Line::Request {
                record,
                defaults: stored.defaults,
                key_hash: stored.key_hash.clone(),
            })?;
        }
    }
    let drafts = "SELECT request_id, person, answer FROM drafts ORDER BY 1, 2";
    for mut row in tx.query(drafts, &[])? {
        write(Line::Draft {
            id: row.next()?,
            person: row.next()?,
            answer: row.next_json()?,
        })?;
    }
    let memos = "SELECT request_id, name, value FROM memos ORDER BY 1, 2";
    for mut row in tx.query(memos, &[])? {
        write(Line::Memo {
            id: row.next()?,
            name: row.next()?,
            value: row.next()?,
        })?;
    }
    let lasting = "SELECT hash, name, role, kind, created_at, expires_at FROM credentials WHERE kind <> 'link' ORDER BY 1";
    for mut row in tx.query(lasting, &[])? {
        write(Line::Credential {
            hash: row.next()?,
            credential: credentials::read(&mut row)?,
        })?;
    }
    writeln!(output, "{}", json(&Line::End { entries }))
        .and_then(|()| output.flush())
        .map_err(unwritten)?;
    Ok(requests)
}
