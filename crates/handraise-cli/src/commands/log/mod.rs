//! `handraise log`

mod markdown;

use std::time::Duration;

use anyhow::Result;
use handraise::text::printable_json;
use handraise::{Kind, Status};
use handraise_inbox::{Inbox, Query, Record, duration};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::context::Context;
use crate::describe::name_damaged;
use crate::exit::Exit;
use crate::output;

/// Print this project's questions and answers, to commit or to give to the next agent
#[derive(Debug, clap::Args)]
pub(crate) struct LogArgs {
    /// Another project's, named as `show` names it
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Every project's
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Only those settled within this long (12h, 7d)
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    since: Option<Duration>,
    /// Take hosts' routine stops too: approvals of actions, turns with no reply, and withdrawn stops
    #[arg(long)]
    stops: bool,
    /// Print JSON Lines in place of Markdown
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: LogArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let project = (!args.all).then(|| context.project(args.project.as_deref().unwrap_or(".")));
    let render = |record: &Record| match args.json {
        true => printable_json(&line(record).to_string()).into_owned(),
        false => {
            let project = args.all.then(|| project_name(&record.asker.project));
            format!("\n{}", markdown::entry(record, project))
        }
    };
    let render = |record: &Record| (args.stops || !is_routine(record)).then(|| render(record));
    let start = args
        .since
        .and_then(|since| inbox.now().checked_sub(since).ok());
    let (mut entries, damaged) = latest_first(&inbox, project.clone(), start, render).await?;
    if entries.is_empty() {
        output::tell(&match &project {
            Some(project) => {
                format!("No settled requests in {project}. --all takes every project.")
            }
            None => "No settled requests.".to_owned(),
        });
        return Ok(name_damaged(&damaged));
    }
    if !args.json {
        entries.push(markdown::title(project.as_deref().map(project_name)));
    }
    // In the order of settling, a committed log only ever grows at its end.
    for entry in entries.iter().rev() {
        if !output::hand_over(entry)? {
            break;
        }
    }
    Ok(name_damaged(&damaged))
}

/// Also gives the ids of those that are damaged.
async fn latest_first(
    inbox: &Inbox,
    project: Option<String>,
    start: Option<Timestamp>,
    render: impl Fn(&Record) -> Option<String>,
) -> Result<(Vec<String>, Vec<String>)> {
    let mut query = Query::settled();
    (query.project, query.limit) = (project, Query::MAX_LIMIT);
    let (mut entries, mut damaged) = (Vec::new(), Vec::new());
    loop {
        let page = inbox.list(&query).await?;
        damaged.extend(page.damaged);
        for record in &page.requests {
            if record.settled_at < start {
                return Ok((entries, damaged));
            }
            entries.extend(render(record));
        }
        query.cursor = page.next_cursor;
        if query.cursor.is_none() {
            return Ok((entries, damaged));
        }
    }
}

/// Hosts stop hundreds of times a day, and these stops would bury the decisions.
fn is_routine(record: &Record) -> bool {
    let (request, status) = (&record.request, record.status());
    match request.kind {
        Kind::Turn => status != Status::Answered,
        _ => {
            request.host_stop.is_some() && (request.action.is_some() || status == Status::Withdrawn)
        }
    }
}

/// A record without what changes later, and without what belongs to one machine.
fn line(record: &Record) -> Value {
    let asker = &record.asker;
    let mut line = json!(record.result);
    line["request"] = json!(record.request);
    line["asker"] = json!({"agent": asker.agent, "project": project_name(&asker.project), "branch": asker.branch});
    line["askedAt"] = json!(record.asked_at);
    line["settledAt"] = json!(record.settled_at);
    if let Some(result) = &record.superseded_by {
        line["supersededBy"] = json!(result);
    }
    line
}

/// A project with no remote is named by its path, of which only the end should be committed.
fn project_name(project: &str) -> &str {
    let is_path = project.starts_with('/') || project.contains('\\');
    let last = project.rsplit(['/', '\\']).find(|part| !part.is_empty());
    last.filter(|_| is_path).unwrap_or(project)
}
