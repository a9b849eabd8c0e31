//! `handraise log`

mod markdown;

use std::time::Duration;

use anyhow::Result;
use handraise::text::printable_json;
use handraise::{Kind, Request, Status};
use handraise_inbox::{Inbox, Query, Record, Trace, duration};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::context::Context;
use crate::describe::name_damaged;
use crate::exit::Exit;
use crate::output;

/// Print this project's questions and answers
///
/// It prints Markdown, to commit or to give to the next agent. Each request that has ended comes
/// with its answer and who gave it. The latest comes last, so a committed log only grows at its
/// end. Machine names and working folders are left out, a secret shows as a mask, and a file as its
/// name, type and size.
///
/// An approval under a rule comes with every vote. If it is removed, a trace takes its place, with
/// the names, verdicts and times but none of its text.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise log > DECISIONS.md
  handraise log --all --since 7d --json")]
pub(crate) struct LogArgs {
    /// Print another project's log, by the name that `handraise show` gives it
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Print the log of every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Print only requests that ended within this long (12h, 7d)
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    since: Option<Duration>,
    /// Include coding agents' routine stops: permission prompts, ended turns that got no reply, and
    /// prompts that were withdrawn. Their plans and questions are always there
    #[arg(long)]
    stops: bool,
    /// Print JSON Lines. Each is a result with `request`, `asker`, `askedAt` and `settledAt`, and a
    /// trace has `removedAt` and `digest`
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
    for trace in inbox.traces().await? {
        let end = trace.settled_at.unwrap_or(trace.removed_at);
        if Some(end) >= start && project.as_ref().is_none_or(|it| *it == trace.project) {
            let project = args.all.then(|| project_name(&trace.project));
            entries.push((
                Some(end),
                match args.json {
                    true => printable_json(&trace_line(&trace).to_string()).into_owned(),
                    false => format!("\n{}", markdown::trace(&trace, end, project)),
                },
            ));
        }
    }
    if entries.is_empty() {
        output::tell(&match &project {
            Some(project) => {
                format!("No settled requests in {project}. --all takes every project.")
            }
            None => "No settled requests.".to_owned(),
        });
        return Ok(name_damaged(&damaged));
    }
    // In the order of settling, a committed log only ever grows at its end.
    entries.reverse();
    entries.sort_by_key(|(end, _)| *end);
    let title = (!args.json).then(|| markdown::title(project.as_deref().map(project_name)));
    for entry in title.iter().chain(entries.iter().map(|(_, entry)| entry)) {
        if !output::hand_over(entry)? {
            break;
        }
    }
    Ok(name_damaged(&damaged))
}

/// What is printed of a request, with when it was settled.
type Entry = (Option<Timestamp>, String);

/// Also gives the ids of those that are damaged.
async fn latest_first(
    inbox: &Inbox,
    project: Option<String>,
    start: Option<Timestamp>,
    render: impl Fn(&Record) -> Option<String>,
) -> Result<(Vec<Entry>, Vec<String>)> {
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
            entries.extend(render(record).map(|text| (record.settled_at, text)));
        }
        query.cursor = page.next_cursor;
        if query.cursor.is_none() {
            return Ok((entries, damaged));
        }
    }
}

/// Hosts stop hundreds of times a day, and these stops would bury the decisions. What a rule was
/// to approve is never routine, least of all if it was withdrawn because a host's dialog came first.
fn is_routine(record: &Record) -> bool {
    let (request, status) = (&record.request, record.status());
    match request.kind {
        Kind::Approval if record.rule.is_some() => false,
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
    if let Some(rule) = &record.rule {
        line["rule"] = json!(rule);
    }
    if let Some(result) = &record.superseded_by {
        line["supersededBy"] = json!(result);
    }
    line
}

/// A trace in the shape of a [`line`] with no questions, so that what reads those can read it too.
fn trace_line(trace: &Trace) -> Value {
    let mut request = Request::new([]);
    (request.kind, request.requested_by) = (Kind::Approval, trace.requested_by.clone());
    json!({
        "id": trace.id, "status": trace.status, "approved": trace.approved, "answers": [],
        "votes": trace.votes, "request": request, "rule": trace.rule,
        "asker": {"agent": trace.agent, "project": project_name(&trace.project), "branch": null},
        "askedAt": trace.asked_at, "settledAt": trace.settled_at,
        "removedAt": trace.removed_at, "digest": trace.digest,
    })
}

/// A project with no remote is named by its path, of which only the end should be committed.
fn project_name(project: &str) -> &str {
    let is_path = project.starts_with('/') || project.contains('\\');
    let last = project.rsplit(['/', '\\']).find(|part| !part.is_empty());
    last.filter(|_| is_path).unwrap_or(project)
}
