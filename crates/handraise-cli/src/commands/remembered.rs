//! `handraise remembered`

use anyhow::Result;
use handraise::text::printable_line;
use handraise_inbox::Record;

use crate::context::Context;
use crate::describe::value;
use crate::exit::Exit;
use crate::output;

/// List the answers that you chose to have reused
///
/// When the same project asks the same again, such an answer is given without asking you.
/// `handraise answer --remember` makes one, and `handraise forget` ends it. The oldest comes first.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise remembered --project .")]
pub(crate) struct RememberedArgs {
    /// List only this project's answers (. is this folder's project)
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Print a JSON array, with the whole record of each request
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: RememberedArgs, context: &Context) -> Result<Exit> {
    let mut records = context.inbox().await?.remembered().await?;
    if let Some(project) = args.project.map(|name| context.project(&name)) {
        records.retain(|record| record.asker.project == project);
    }
    if args.json {
        output::print_json(&records)?;
    } else if records.is_empty() {
        output::tell(
            "No answers are remembered. `handraise answer ID REPLY --remember` keeps one.",
        );
    } else {
        let entries: Vec<_> = records.iter().map(entry).collect();
        output::print(&entries.join("\n\n"))?;
    }
    Ok(Exit::Success)
}

fn entry(record: &Record) -> String {
    let by = record.result.by.as_ref().map(ToString::to_string);
    let when = record.settled_at.unwrap_or(record.asked_at);
    let mut lines = vec![format!(
        "{}  {}  {}, {}",
        record.id(),
        printable_line(&record.asker.project),
        by.unwrap_or_default(),
        when.strftime("%F"),
    )];
    for answer in &record.result.answers {
        lines.push(format!("  {}", printable_line(&answer.question)));
        lines.push(format!("    {}", printable_line(&value(answer))));
        lines
            .extend((answer.note.iter()).map(|note| format!("    Note: {}", printable_line(note))));
    }
    lines.extend(
        (record.result.note.iter()).map(|note| format!("  Note: {}", printable_line(note))),
    );
    lines.join("\n")
}
