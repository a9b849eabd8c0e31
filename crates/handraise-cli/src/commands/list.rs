//! `handraise list`

use anyhow::Result;
use handraise::text::printable_line;
use handraise_inbox::{Away, Inbox, Order, Query, Record, duration};

use crate::context::Context;
use crate::describe::{standing, summary};
use crate::exit::Exit;
use crate::output;

/// List pending requests, oldest first
#[derive(Debug, clap::Args)]
pub(crate) struct ListArgs {
    /// List settled requests too
    #[arg(long)]
    all: bool,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// Start with the newest
    #[arg(long)]
    newest: bool,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only this project's, named as `show` names it (. is this folder's project)
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only those asked on this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Only those with all these words in their questions, actions, answers or names
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Print an array of records
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: ListArgs, context: &Context) -> Result<Exit> {
    if context.home().is_ok_and(|home| Away::of(home).is_on()) {
        output::tell("You are away, until `handraise back`.");
    }
    let inbox = context.inbox().await?;
    let mut query = if args.all {
        Query::all()
    } else {
        Query::pending()
    };
    (query.agent, query.machine, query.search) = (args.agent, args.machine, args.search);
    query.project = args.project.map(|name| context.project(&name));
    query.order = if args.newest {
        Order::Newest
    } else {
        Order::Oldest
    };
    let records = first(&inbox, query, args.limit.map_or(usize::MAX, Into::into)).await?;
    if args.json {
        output::print_json(&records)?;
    } else if records.is_empty() {
        output::tell(if args.all {
            "No requests."
        } else {
            "No pending requests."
        });
    } else {
        output::print(&table(&records, inbox.now()))?;
    }
    Ok(Exit::Success)
}

async fn first(inbox: &Inbox, mut query: Query, limit: usize) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    while records.len() < limit {
        query.limit = limit - records.len();
        let page = inbox.list(&query).await?;
        records.extend(page.requests);
        query.cursor = page.next_cursor;
        if query.cursor.is_none() {
            break;
        }
    }
    Ok(records)
}

fn table(records: &[Record], now: jiff::Timestamp) -> String {
    let row = |record: &Record| {
        let questions = &record.request.questions;
        let mut question = summary(
            &record.subject(),
            if record.request.action.is_some() {
                200
            } else {
                120
            },
        );
        if questions.len() > 1 {
            question += &format!(" (+{} more)", questions.len() - 1);
        }
        [
            record.id().to_owned(),
            duration::format(duration::between(record.asked_at, now)),
            standing(record),
            printable_line(&record.asker.agent),
            question,
        ]
    };
    let heading = ["ID", "AGE", "STATUS", "AGENT", "QUESTION"].map(str::to_owned);
    let mut rows = vec![heading];
    rows.extend(records.iter().map(row));
    let [ids, ages, statuses, agents] = [0, 1, 2, 3].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.fold(0, usize::max)
    });
    let lines = rows.iter().map(|[id, age, status, agent, question]| {
        format!("{id:ids$}  {age:>ages$}  {status:statuses$}  {agent:agents$}  {question}")
    });
    lines.collect::<Vec<_>>().join("\n")
}
