//! Making the schema, upgrading it, and refusing a database that is not fit.

use std::time::Duration;

use super::link::Link;
use crate::store::migrations::{self, Step};
use crate::{Error, Result};

/// An upgrade may have a long history to go through.
const LONGEST_UPGRADE: Duration = Duration::from_mins(15);

struct Found {
    has_schema: bool,
    missing_steps: &'static [Step],
}

pub(super) async fn create_or_upgrade(link: &Link) -> Result<()> {
    let found = look(link).await?;
    if found.missing_steps.is_empty() {
        return Ok(());
    }
    match link.send_within(LONGEST_UPGRADE, &upgrade(&found)).await {
        // Of servers that start together, all but the first find their work done.
        Err(error) if !look(link).await?.missing_steps.is_empty() => Err(error),
        _ => Ok(()),
    }
}

async fn look(link: &Link) -> Result<Found> {
    let facts = "SELECT current_setting('server_encoding'),
        (SELECT count(*) FROM pg_namespace WHERE nspname = 'handraise'),
        (SELECT count(*) FROM pg_tables WHERE schemaname = 'handraise' AND tablename = 'format')";
    let mut row = link.row(facts).await?;
    let encoding: String = row.next()?;
    if !["UTF8", "SQL_ASCII"].contains(&&*encoding) {
        return Err(Error::Store(format!(
            "the database's encoding is {encoding}, which cannot hold all text: use a UTF8 one"
        )));
    }
    let (has_schema, has_format) = (row.next()?, row.next()?);
    let version = "SELECT coalesce(max(version), 0) FROM handraise.format";
    let version = match has_format {
        true => link.row(version).await?.next()?,
        false => 0,
    };
    Ok(Found {
        has_schema,
        missing_steps: migrations::since(version)?,
    })
}

/// One message, and so one transaction. It fails as a whole if another was first.
fn upgrade(found: &Found) -> String {
    // Every writer of version 1 takes this lock, so none of them is in the middle of a change.
    let mut script =
        "SET LOCAL lock_timeout = '60s'; SELECT pg_advisory_xact_lock(1751215716, 1);".to_owned();
    // `IF NOT EXISTS` would need the right to create, even where an operator made the schema.
    if !found.has_schema {
        script += "CREATE SCHEMA handraise;";
    }
    script += "SET LOCAL search_path = handraise;
        CREATE TABLE IF NOT EXISTS format (version BIGINT NOT NULL);";
    for step in found.missing_steps {
        // Text then sorts by its bytes, as in SQLite.
        script += &step.shared.replace(" TEXT", " TEXT COLLATE \"C\"");
        script += step.postgres;
    }
    let current = migrations::CURRENT;
    script + &format!("DELETE FROM format; INSERT INTO format VALUES ({current})")
}
