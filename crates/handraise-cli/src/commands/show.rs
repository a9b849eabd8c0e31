//! `handraise show`

use anyhow::Result;
use handraise::text::printable_line;
use handraise::{Action, Kind, Status};
use handraise_inbox::{Record, Summary};

use crate::context::Context;
use crate::describe::{settlement, standing};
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
    if let Some(context) = record.request.context_beside_action() {
        parts.push(context.trim_end().to_owned());
    }
    parts.extend(record.request.action.iter().map(Action::to_plain_text));
    for question in &record.request.questions {
        parts.push(question.to_plain_text().trim_end().to_owned());
    }
    if record.status().is_settled() {
        parts.push(settlement("It was", &record.result));
    } else {
        parts.extend(record.request.advice().map(str::to_owned));
    }
    if let Some(winner) = &record.superseded_by {
        let opening = "That came too late. What the agent got was";
        parts.push(settlement(opening, winner));
    }
    parts.join("\n\n")
}

fn facts(record: &Record) -> String {
    let asker = &record.asker;
    let time = |time: jiff::Timestamp| format!("{time:.0}");
    let kind = match record.request.kind {
        Kind::Approval => "Approval",
        Kind::Turn => "Ended turn",
        _ => "Request",
    };
    let is_pending = record.status() == Status::Pending;
    let remembered = record.remember.then(|| "for this project".to_owned());
    let mut facts = vec![
        (kind, Some(record.id().to_owned())),
        ("Status", Some(standing(&Summary::of(record)))),
        ("Agent", Some(asker.agent.clone())),
        ("Project", Some(asker.project.clone())),
        ("Folder", asker.folder.clone()),
        ("Branch", asker.branch.clone()),
        ("Machine", asker.machine.clone()),
        ("Conversation", asker.conversation.clone()),
        ("Asked", Some(time(record.asked_at))),
        (
            "Deadline",
            record.expires_at.filter(|_| is_pending).map(time),
        ),
        ("Settled", record.settled_at.map(time)),
        ("Remembered", remembered),
    ];
    for repair in &record.result.repairs {
        facts.push(("Repaired", Some(repair.clone())));
    }
    let lines = facts.into_iter().filter_map(|(name, value)| {
        let value = value.filter(|value| !value.is_empty())?;
        Some(format!("{name:13}{}", printable_line(&value)))
    });
    lines.collect::<Vec<_>>().join("\n")
}
