//! `handraise list`

use anyhow::Result;
use handraise::Kind;
use handraise::text::printable_line;
use handraise_inbox::{Away, Inbox, Order, Query, StatusFilter, Summary, duration};

use crate::context::Context;
use crate::describe::{name_damaged, standing, summary};
use crate::exit::Exit;
use crate::output::{self, JsonArray};
use crate::person_flags::PersonFlags;

/// List the requests that wait for an answer
///
/// The oldest comes first. Other commands take the id that it shows, or just the start of that id.
/// If a request is damaged, it lists the others, names that one and exits with 1.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  handraise list --project .
  handraise list --all --newest --limit 10
  handraise list --all --search 'redis "eviction policy"'"#)]
pub(crate) struct ListArgs {
    /// Also list those that were answered or have ended in another way
    #[arg(long, conflicts_with_all = ["mine", "person"])]
    all: bool,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// Start with the newest
    #[arg(long)]
    newest: bool,
    /// List only this agent's requests
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// List only this project's requests (. is this folder's project)
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// List only requests from this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    #[command(flatten)]
    person: PersonFlags,
    /// List only requests that hold all these words and "quoted phrases", in any case
    ///
    /// It looks in questions, context, options, answers, notes and names, but not in previews,
    /// files or secrets.
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Print a JSON array, with the whole record of each request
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
    query.person = args.person.name(&inbox)?;
    query.order = if args.newest {
        Order::Newest
    } else {
        Order::Oldest
    };
    query.limit = args.limit.map_or(usize::MAX, Into::into);
    let damaged = match args.json {
        true => print_records(&inbox, query).await?,
        false => print_table(&inbox, query).await?,
    };
    Ok(name_damaged(&damaged))
}

/// Moves the query past a page, and says whether more is wanted. Each page is printed before the
/// next is read, so a long history takes no more memory than a short one.
fn turn_page(query: &mut Query, shown: usize, next_cursor: Option<String>) -> bool {
    (query.limit, query.cursor) = (query.limit.saturating_sub(shown), next_cursor);
    query.limit > 0 && query.cursor.is_some()
}

/// Gives the ids of those that are damaged.
async fn print_records(inbox: &Inbox, mut query: Query) -> Result<Vec<String>> {
    let (mut array, mut damaged) = (JsonArray::default(), Vec::new());
    loop {
        let page = inbox.list(&query).await?;
        damaged.extend(page.damaged);
        let has_more = turn_page(&mut query, page.requests.len(), page.next_cursor);
        if !array.extend(&page.requests)? || !has_more {
            array.end()?;
            return Ok(damaged);
        }
    }
}

/// Gives the ids of those that are damaged.
async fn print_table(inbox: &Inbox, mut query: Query) -> Result<Vec<String>> {
    let (mut widths, mut damaged) = (None, Vec::new());
    loop {
        let page = inbox.summaries(&query).await?;
        damaged.extend(page.damaged);
        let has_more = turn_page(&mut query, page.requests.len(), page.next_cursor);
        let is_read = page.requests.is_empty()
            || output::hand_over(&table(&page.requests, inbox.now(), &mut widths))?;
        if !is_read || !has_more {
            break;
        }
    }
    if widths.is_none() {
        output::tell(&match (query.status, query.person) {
            (_, Some(person)) => format!("No rule has a request waiting for {person}."),
            (StatusFilter::Any, _) => "No requests.".to_owned(),
            _ => "No pending requests.".to_owned(),
        });
    }
    Ok(damaged)
}

/// `widths` are those of the lines before these. With none, it starts with a heading.
fn table(requests: &[Summary], now: jiff::Timestamp, widths: &mut Option<[usize; 4]>) -> String {
    let row = |request: &Summary| {
        let most = match request.kind {
            Kind::Approval => 200,
            _ => 120,
        };
        let mut question = summary(&request.title, most);
        if request.questions > 1 {
            question += &format!(" (+{} more)", request.questions - 1);
        }
        if let Some(rule) = &request.rule {
            let tally = request.tally(now).map(|tally| format!(": {tally}"));
            question += &format!(
                " [rule {}{}]",
                printable_line(&rule.name),
                tally.unwrap_or_default()
            );
        }
        [
            printable_line(&request.id),
            duration::format(duration::between(request.asked_at, now)),
            printable_line(&standing(request)),
            printable_line(&request.asker.agent),
            question,
        ]
    };
    let heading = ["ID", "AGE", "STATUS", "AGENT", "QUESTION"].map(str::to_owned);
    let mut rows = Vec::from_iter(widths.is_none().then_some(heading));
    rows.extend(requests.iter().map(row));
    let widths = widths.get_or_insert_default();
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let [ids, ages, statuses, agents] = *widths;
    let lines = rows.iter().map(|[id, age, status, agent, question]| {
        format!("{id:ids$}  {age:>ages$}  {status:statuses$}  {agent:agents$}  {question}")
    });
    lines.collect::<Vec<_>>().join("\n")
}
