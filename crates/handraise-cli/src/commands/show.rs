//! `handraise show`

use anyhow::Result;
use handraise::text::printable_line;
use handraise::{AskResult, Kind, Status};
use handraise_inbox::Record;

use crate::context::Context;
use crate::describe::{answer_lines, standing};
use crate::exit::Exit;
use crate::output;

/// Show one request in full, without collecting it
#[derive(Debug, clap::Args)]
pub(crate) struct ShowArgs {
    /// The request's id, or its start
    id: String,
    /// Print the record as JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: ShowArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let record = inbox.get(&inbox.resolve(&args.id).await?).await?;
    if args.json {
        output::print_json(&record)?;
    } else {
        output::print(&describe(&record))?;
    }
    Ok(Exit::Success)
}

fn describe(record: &Record) -> String {
    let mut parts = vec![facts(record)];
    parts.extend(
        record
            .request
            .context
            .iter()
            .map(|context| context.trim_end().to_owned()),
    );
    parts.extend(
        record
            .request
            .questions
            .iter()
            .map(|question| question.to_plain_text().trim_end().to_owned()),
    );
    let mut add = |heading: &str, result: &AskResult| {
        let heading = format!("{heading} {}.", result.outcome());
        parts.push([vec![heading], answer_lines(result)].concat().join("\n"));
    };
    if record.status().is_settled() {
        add("It was", &record.result);
    }
    if let Some(winner) = &record.superseded_by {
        add("That came too late. What the agent got was", winner);
    }
    parts.join("\n\n")
}

fn facts(record: &Record) -> String {
    let asker = &record.asker;
    let time = |time: jiff::Timestamp| format!("{time:.0}");
    let facts = [
        (
            if record.request.kind == Kind::Approval {
                "Approval"
            } else {
                "Request"
            },
            Some(record.id().to_owned()),
        ),
        ("Status", Some(standing(record))),
        ("Agent", Some(asker.agent.clone())),
        ("Project", Some(asker.project.clone())),
        ("Folder", asker.folder.clone()),
        ("Branch", asker.branch.clone()),
        ("Machine", asker.machine.clone()),
        ("Conversation", asker.conversation.clone()),
        ("Asked", Some(time(record.asked_at))),
        (
            "Deadline",
            record
                .expires_at
                .filter(|_| record.status() == Status::Pending)
                .map(time),
        ),
        ("Settled", record.settled_at.map(time)),
        (
            "Remembered",
            record.remember.then(|| "for this project".to_owned()),
        ),
    ];
    let repairs = record
        .result
        .repairs
        .iter()
        .map(|repair| ("Repaired", Some(repair.clone())));
    let lines = facts
        .into_iter()
        .chain(repairs)
        .filter_map(|(name, value)| {
            Some(format!(
                "{name:13}{}",
                printable_line(&value.filter(|value| !value.is_empty())?)
            ))
        });
    lines.collect::<Vec<_>>().join("\n")
}
