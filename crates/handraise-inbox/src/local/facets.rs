//! Counts the values that the requests of a query have.

use handraise::Status;

use super::{Db, list, presence};
use crate::store::{Row, Sql, sql};
use crate::{FacetValue, Facets, Query, Result, StatusFilter};

pub(super) async fn count(db: &Db, query: &Query) -> Result<Facets> {
    let by_name = async |column: &str, field: fn(&mut Query) -> &mut Option<String>| {
        let mut others = query.clone();
        let chosen = field(&mut others).take();
        values(db, &others, chosen, |_| column.to_owned()).await
    };
    Ok(Facets {
        agent: by_name("agent", |query| &mut query.agent).await?,
        project: by_name("project", |query| &mut query.project).await?,
        machine: by_name("machine", |query| &mut query.machine).await?,
        presence: by_presence(db, query.clone()).await?,
        status: by_status(db, query.clone()).await?,
    })
}

async fn by_presence(db: &Db, mut query: Query) -> Result<Vec<FacetValue>> {
    if !query.is_for_pending() {
        return Ok(Vec::new());
    }
    (query.status, query.presence) = (StatusFilter::Is(Status::Pending), None);
    values(db, &query, None, |it| presence::in_sql(it, db.now())).await
}

async fn by_status(db: &Db, mut query: Query) -> Result<Vec<FacetValue>> {
    if matches!(query.status, StatusFilter::Is(status) if status.is_settled()) {
        query.status = StatusFilter::Settled;
    }
    values(db, &query, None, |_| "status".to_owned()).await
}

async fn values(
    db: &Db,
    query: &Query,
    chosen: Option<String>,
    expression: impl FnOnce(&mut Sql) -> String,
) -> Result<Vec<FacetValue>> {
    let mut statement = sql!("SELECT value, count(*) FROM", chosen);
    let value = expression(&mut statement);
    statement.append(&format!("(SELECT {value} AS value FROM requests"));
    list::restrict(&mut statement, query, db.now())?;
    statement.append(&format!(
        ") AS fitting WHERE value <> '' GROUP BY value
         ORDER BY value IS NOT DISTINCT FROM ?1 DESC, count(*) DESC, value LIMIT {}",
        Facets::MOST
    ));
    let read = |mut row: Row| {
        let (value, count) = (row.next()?, row.next()?);
        Ok(FacetValue { value, count })
    };
    let rows = list::read(db, query, statement).await?;
    let mut values = rows.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    values.sort_by(|one, other| one.value.cmp(&other.value));
    Ok(values)
}
