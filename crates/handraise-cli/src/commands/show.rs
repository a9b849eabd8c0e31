//! `handraise show`

use std::collections::HashSet;

use anyhow::Result;
use handraise::text::printable_line;
use handraise::{Action, Kind, Status};
use handraise_inbox::{Inbox, Record, Summary};
use jiff::Timestamp;

use crate::context::Context;
use crate::describe::{settlement, standing, vote};
use crate::exit::{Exit, bad_input};
use crate::output;

/// Show one request in full, with any answer
///
/// It only looks. Unlike `handraise wait`, it does not mark the answer as having reached its agent,
/// and it never shows a secret.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise show k3f9
  handraise show k3f9 --json | jq -r .status")]
pub(crate) struct ShowArgs {
    /// The request's id, or its start
    id: String,
    /// Print the record as JSON
    #[arg(long)]
    json: bool,
    /// Save the files of the request and of its answer, and print only their paths
    #[arg(long, conflicts_with = "json")]
    save_files: bool,
}

pub(super) async fn run(args: ShowArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let record = inbox.get(&inbox.resolve(&args.id).await?).await?;
    if args.json {
        output::print_json(&record)?;
    } else if args.save_files {
        save_files(&record, &inbox, context).await?;
    } else {
        output::print(&describe(&record, inbox.now()))?;
    }
    Ok(Exit::Success)
}

async fn save_files(record: &Record, inbox: &Inbox, context: &Context) -> Result<()> {
    let (id, tray) = (record.id(), context.tray()?);
    if record.files().next().is_none() {
        return Err(bad_input(format!("request {id} has no files")));
    }
    let mut seen = HashSet::new();
    for file in record.files().filter(|file| seen.insert(&file.id)) {
        let path = tray.save(id, &inbox.attachment(id, &file.id).await?)?;
        output::print(&path.display().to_string())?;
    }
    Ok(())
}

fn describe(record: &Record, now: Timestamp) -> String {
    let mut parts = vec![facts(record)];
    parts.extend(record.tally(now));
    if let Some(context) = record.request.context_beside_action() {
        parts.push(context.trim_end().to_owned());
    }
    parts.extend(record.request.action.iter().map(Action::to_plain_text));
    let of_the_call = record.request.attachments.iter();
    let names: Vec<_> = of_the_call.map(|file| format!("File: {file}")).collect();
    parts.extend((!names.is_empty()).then(|| names.join("\n")));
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
    if record.files().next().is_some() {
        parts.push(format!(
            "`handraise show {} --save-files` saves the files.",
            record.id()
        ));
    }
    parts.join("\n\n")
}

fn facts(record: &Record) -> String {
    let asker = &record.asker;
    let time = |time: Timestamp| format!("{time:.0}");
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
        ("Requested by", record.request.requested_by.clone()),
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
    facts.extend((record.result.votes.iter()).map(|cast| ("Vote", Some(vote(cast)))));
    for repair in &record.result.repairs {
        facts.push(("Repaired", Some(repair.clone())));
    }
    let lines = facts.into_iter().filter_map(|(name, value)| {
        let value = value.filter(|value| !value.is_empty())?;
        Some(format!("{name:13}{}", printable_line(&value)))
    });
    lines.collect::<Vec<_>>().join("\n")
}
