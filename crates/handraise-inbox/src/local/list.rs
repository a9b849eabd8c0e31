//! A query as SQL.

use super::{Tx, rows};
use crate::record::check_length;
use crate::store::{Row, Value, values};
use crate::{Error, Order, Page, Query, Result, StatusFilter};

#[derive(Default)]
struct Conditions {
    sql: Vec<String>,
    parameters: Vec<Value>,
}

pub(super) fn page(tx: &mut Tx, query: &Query) -> Result<Page> {
    let (time, direction, beyond) = match query.order {
        Order::Oldest => ("asked_at", "ASC", '>'),
        Order::Newest => ("asked_at", "DESC", '<'),
        Order::LastSettled => ("settled_at", "DESC", '<'),
    };
    let mut conditions = Conditions::of(query)?;
    if let Some(cursor) = &query.cursor {
        let (at, arrival) = read_cursor(cursor)?;
        let (at, arrival) = (conditions.bind(at), conditions.bind(arrival));
        conditions
            .sql
            .push(format!("({time}, arrival) {beyond} ({at}, {arrival})"));
    }
    // One more than the page shows whether there is another.
    let clauses = format!(
        "{} ORDER BY {time} {direction}, arrival {direction} LIMIT {}",
        conditions.clause(),
        query.limit + 1
    );
    let mut found = rows::select(tx, &clauses, &conditions.parameters)?;
    let has_more = found.len() > query.limit;
    found.truncate(query.limit);
    let next_cursor = found.last().filter(|_| has_more).map(|last| {
        let at = match (query.order, last.record.settled_at) {
            (Order::LastSettled, Some(settled_at)) => settled_at,
            _ => last.record.asked_at,
        };
        format!("{}_{}", at.as_microsecond(), last.arrival)
    });
    Ok(Page {
        requests: found.into_iter().map(|stored| stored.record).collect(),
        next_cursor,
    })
}

fn read_cursor(cursor: &str) -> Result<(i64, i64)> {
    let numbers = cursor
        .split_once('_')
        .and_then(|(at, arrival)| Some((at.parse().ok()?, arrival.parse().ok()?)));
    numbers.ok_or_else(|| Error::Invalid("the cursor is not one that a page gave".to_owned()))
}

pub(super) fn count(tx: &mut Tx, query: &Query) -> Result<u64> {
    let mut conditions = Conditions::of(query)?;
    // It follows from the status, but the index of settled requests is used only when it is said.
    if matches!(query.status, StatusFilter::Is(status) if status.is_settled()) {
        conditions.sql.push("settled_at IS NOT NULL".to_owned());
    }
    let sql = format!("SELECT count(*) FROM requests {}", conditions.clause());
    tx.one(&sql, &conditions.parameters)?.next()
}

pub(super) fn ids(tx: &mut Tx, prefix: &str, agent: Option<String>) -> Result<Vec<String>> {
    let sql = "SELECT id FROM requests WHERE id >= ?1 AND id < ?1 || '~'
        AND agent = coalesce(?2, agent) ORDER BY id LIMIT 5";
    tx.query(sql, values![prefix, agent])?
        .iter_mut()
        .map(Row::next)
        .collect()
}

impl Conditions {
    fn of(query: &Query) -> Result<Self> {
        let mut conditions = Self::default();
        // These are written out, since a partial index is used only for a literal.
        if let StatusFilter::Is(status) = query.status {
            conditions.sql.push(format!("status = '{status}'"));
        }
        if query.status == StatusFilter::Settled || query.order == Order::LastSettled {
            conditions.sql.push("settled_at IS NOT NULL".to_owned());
        }
        if query.uncollected {
            conditions.sql.push("collected = 0".to_owned());
        }
        for (column, wanted) in [
            ("agent", &query.agent),
            ("project", &query.project),
            ("machine", &query.machine),
            ("conversation", &query.conversation),
        ] {
            if let Some(wanted) = wanted {
                let wanted = conditions.bind(wanted);
                conditions.sql.push(format!("{column} = {wanted}"));
            }
        }
        let search = query.search.as_deref().unwrap_or_default();
        check_length("the search", search, 1000)?;
        for word in rows::searchable(search).split_whitespace() {
            let literal = word
                .replace('!', "!!")
                .replace('%', "!%")
                .replace('_', "!_");
            let pattern = conditions.bind(format!("%{literal}%"));
            conditions
                .sql
                .push(format!("words LIKE {pattern} ESCAPE '!'"));
        }
        Ok(conditions)
    }

    fn bind(&mut self, value: impl Into<Value>) -> String {
        self.parameters.push(value.into());
        format!("?{}", self.parameters.len())
    }

    fn clause(&self) -> String {
        match self.sql.is_empty() {
            true => String::new(),
            false => format!("WHERE {}", self.sql.join(" AND ")),
        }
    }
}
