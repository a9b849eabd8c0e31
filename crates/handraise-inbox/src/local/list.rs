//! A query as SQL, and its pages.

use handraise::Status;
use jiff::Timestamp;

use super::db::only;
use super::rows::{self, Entry, Stored};
use super::{Db, presence, votes};
use crate::record::check_length;
use crate::store::{Access, Row, Sql, sql};
use crate::{Error, Order, Page, Query, Result, StatusFilter, Summaries, Summary, search};

/// A page of whole rows. It is shorter than the query's limit where they are large.
pub(super) struct Whole {
    pub(super) requests: Vec<Stored>,
    pub(super) damaged: Vec<String>,
    pub(super) next_cursor: Option<String>,
}

pub(super) async fn page(db: &Db, query: &Query) -> Result<Page> {
    let whole = whole(db, query).await?;
    let records = whole.requests.into_iter().map(|stored| stored.record);
    // A large one is read a moment after the rest, and may have been settled in between.
    let records = records.filter(|record| match query.status {
        StatusFilter::Is(status) => record.status() == status,
        _ => true,
    });
    Ok(Page {
        requests: records.collect(),
        next_cursor: whole.next_cursor,
        damaged: whole.damaged,
    })
}

pub(super) async fn whole(db: &Db, query: &Query) -> Result<Whole> {
    let mut entries = entries(db, query).await?;
    let fitting = rows::fitting(entries.iter().map(|entry| entry.bytes));
    let mut page = Whole {
        requests: Vec::new(),
        damaged: Vec::new(),
        next_cursor: cut(&mut entries, fitting.min(query.limit), query.order),
    };
    for entry in rows::fill_in(db, entries).await? {
        let id = entry.id.clone();
        match entry.into_stored(db.now()) {
            Ok(stored) => page.requests.push(stored),
            Err(_) => page.damaged.push(id),
        }
    }
    Ok(page)
}

pub(super) async fn summaries(db: &Db, query: &Query) -> Result<Summaries> {
    let mut entries = entries(db, query).await?;
    let mut page = Summaries {
        next_cursor: cut(&mut entries, query.limit, query.order),
        ..Summaries::default()
    };
    for entry in entries {
        let id = entry.id.clone();
        let mut summary = entry.into_summary(db.now());
        if let Ok(None) = summary
            && let Some(row) = db.rows(rows::by_id(&id)).await?.pop()
        {
            summary = rows::read(row, db.now()).map(|stored| Some(Summary::of(&stored.record)));
        }
        match summary {
            Ok(summary) => page.requests.extend(summary),
            Err(_) => page.damaged.push(id),
        }
    }
    Ok(page)
}

/// One more than the page holds, which shows whether there is another.
async fn entries(db: &Db, query: &Query) -> Result<Vec<Entry>> {
    let (time, direction, beyond) = match query.order {
        Order::Oldest => ("asked_at", "ASC", '>'),
        Order::Newest => ("asked_at", "DESC", '<'),
        Order::LastSettled => ("settled_at", "DESC", '<'),
    };
    let mut statement = rows::select_light();
    restrict(&mut statement, query, db.now())?;
    if let Some(cursor) = &query.cursor {
        let (at, arrival) = read_cursor(cursor)?;
        let (at, arrival) = (statement.bind(at), statement.bind(arrival));
        statement.append(&format!("AND ({time}, arrival) {beyond} ({at}, {arrival})"));
    }
    statement.append(&format!(
        "ORDER BY requests.{time} {direction}, arrival {direction} LIMIT {}",
        query.limit + 1
    ));
    let rows = read(db, query, statement).await?;
    Ok(rows.into_iter().map(Entry::of).collect())
}

pub(super) async fn read(db: &Db, query: &Query, statement: Sql) -> Result<Vec<Row>> {
    let is_indexed = query.is_for_pending() || query.conversation.is_some();
    let access = match is_indexed && query.search.is_none() {
        true => Access::Read,
        false => Access::Search,
    };
    match db.requests(access, statement.clone()).await {
        // A disk that takes no writes leaves deadlines unapplied, and a list is then better than none.
        Err(Error::Store(_)) => db.rows(statement).await,
        read => read,
    }
}

/// Keeps this many, and gives the cursor for the rest if there are any.
fn cut(entries: &mut Vec<Entry>, length: usize, order: Order) -> Option<String> {
    let has_more = entries.len() > length;
    entries.truncate(length);
    let last = entries.last().filter(|_| has_more)?;
    let at = match order {
        Order::LastSettled => last.settled_at,
        _ => last.asked_at,
    };
    Some(format!("{at}_{}", last.arrival))
}

pub(super) fn read_cursor(cursor: &str) -> Result<(i64, i64)> {
    let numbers = cursor
        .split_once('_')
        .and_then(|(at, arrival)| Some((at.parse().ok()?, arrival.parse().ok()?)));
    numbers.ok_or_else(|| Error::Invalid("the cursor is not one that a page gave".to_owned()))
}

pub(super) async fn count(db: &Db, query: &Query) -> Result<u64> {
    let is_tallied = query.status == StatusFilter::Is(Status::Pending)
        && query.order != Order::LastSettled
        && query.presence.is_none()
        && query.person.is_none()
        && query.within.is_none()
        && [
            &query.project,
            &query.machine,
            &query.conversation,
            &query.search,
        ] == [&None; 4];
    let mut statement = count_pending(query.agent.as_deref());
    if !is_tallied {
        statement = sql!("SELECT count(*) FROM requests");
        restrict(&mut statement, query, db.now())?;
    }
    // It follows from the status, but the index of settled requests is used only when it is said.
    if matches!(query.status, StatusFilter::Is(status) if status.is_settled()) {
        statement.append("AND settled_at IS NOT NULL");
    }
    only(read(db, query, statement).await?)?.next()
}

pub(super) fn count_pending(agent: Option<&str>) -> Sql {
    let mut statement = sql!("SELECT");
    let pending = pending(&mut statement, agent);
    statement.append(&pending);
    statement
}

/// The number of pending requests, which takes no longer where there are many.
pub(super) fn pending(statement: &mut Sql, agent: Option<&str>) -> String {
    let whose = agent.map(|agent| format!("WHERE agent = {}", statement.bind(agent)));
    let whose = whose.unwrap_or_default();
    format!("(SELECT coalesce(sum(pending), 0) FROM tallies {whose})")
}

pub(super) async fn ids(db: &Db, prefix: &str, query: &Query) -> Result<Vec<String>> {
    let mut statement = sql!("SELECT id FROM requests", prefix);
    restrict(&mut statement, query, db.now())?;
    statement.append("AND id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 5");
    let mut rows = db.rows(statement).await?;
    rows.iter_mut().map(Row::next).collect()
}

/// Adds the query's conditions as a `WHERE` clause.
pub(super) fn restrict(statement: &mut Sql, query: &Query, now: Timestamp) -> Result<()> {
    let mut conditions = vec!["WHERE true".to_owned()];
    // These are written out, since a partial index is used only for a literal.
    if let StatusFilter::Is(status) = query.status {
        conditions.push(format!("status = '{status}'"));
    }
    if query.status == StatusFilter::Settled || query.order == Order::LastSettled {
        conditions.push("settled_at IS NOT NULL".to_owned());
    }
    if query.uncollected {
        conditions.push("collected = 0".to_owned());
    }
    conditions.extend(query.presence.map(|it| presence::is(statement, it, now)));
    conditions.extend((query.person.as_ref()).map(|it| votes::awaits(statement, it, now)));
    for (column, wanted) in [
        ("agent", &query.agent),
        ("project", &query.project),
        ("machine", &query.machine),
        ("conversation", &query.conversation),
    ] {
        if let Some(wanted) = wanted {
            conditions.push(format!("{column} = {}", statement.bind(wanted)));
        }
    }
    if let Some(glob) = &query.within {
        conditions.push(format!("fits(project, {})", statement.bind(glob.as_str())));
    }
    let search = query.search.as_deref().unwrap_or_default();
    check_length("the search", search, 1000)?;
    for term in search::terms(search) {
        let literal = term
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let pattern = statement.bind(format!("%{literal}%"));
        conditions.push(format!("words LIKE {pattern} ESCAPE '!'"));
    }
    statement.append(&conditions.join(" AND "));
    Ok(())
}
