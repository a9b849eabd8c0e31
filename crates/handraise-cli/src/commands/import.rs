//! `handraise import`

use std::path::PathBuf;

use anyhow::Result;
use handraise::text::to_utf8;

use crate::context::Context;
use crate::describe::count;
use crate::exit::Exit;
use crate::input::open_input;
use crate::output;

/// Restore a backup, or add another inbox's requests
///
/// It adds what the export holds and this inbox lacks, tokens included. A request that is pending
/// here gets the answer or the further votes that it has in the file. Nothing is taken back, so an
/// answer here stays, and a revoked token stays revoked. With several backups, import the newest
/// first.
///
/// It checks the whole file first, so a damaged one changes nothing. Agents and servers can go on
/// meanwhile, and if it is broken off, you can run it again. It names each request whose deadline
/// has passed and would now take the recommended option, so that you can delete that one first.
///
/// An export is not signed, so import only files that you trust. With a server, run it where the
/// server runs.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise import backup.jsonl")]
pub(crate) struct ImportArgs {
    /// The file to read (- is standard input)
    #[arg(default_value = "-")]
    path: PathBuf,
}

pub(super) async fn run(args: ImportArgs, context: &Context) -> Result<Exit> {
    let input = open_input(&args.path)?;
    let inbox = context.inbox().await?;
    // A redirect in Windows PowerShell writes UTF-16.
    let imported = inbox.import(to_utf8(input)).await?;
    output::print(&format!(
        "Imported {}; {} here already.",
        count(imported.added, "request", "requests"),
        count(imported.kept, "was", "were")
    ))?;
    for (number, one, several) in [
        (
            imported.settled,
            "pending request was settled as in the file",
            "pending requests were settled as in the file",
        ),
        (
            imported.differing,
            "request is settled or voted on another way here, and stays so",
            "requests are settled or voted on another way here, and stay so",
        ),
        (
            imported.credentials,
            "token or sign-in was added",
            "tokens and sign-ins were added",
        ),
    ] {
        if number > 0 {
            output::print(&format!("{}.", count(number, one, several)))?;
        }
    }
    Ok(Exit::Success)
}
