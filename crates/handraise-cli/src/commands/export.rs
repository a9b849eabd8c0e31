//! `handraise export`

use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use handraise_inbox::Rescued;

use crate::context::Context;
use crate::describe::count;
use crate::exit::{Exit, bad_input};
use crate::input::is_standard_stream;
use crate::output;

/// Back up the whole inbox to a file
///
/// It writes one snapshot as JSON Lines, while agents and servers go on. That holds all requests,
/// drafts, files, remembered answers and the hashes of tokens, but no secret answers and not your
/// config. With a server, run it where the server runs.
///
/// It overwrites only an earlier export, and never with a partial or an empty one. From a damaged
/// inbox it writes all that can be read, names the rest, and exits with 1. That works on a full or
/// read-only disk too.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise export backup.jsonl")]
pub(crate) struct ExportArgs {
    /// The file to write (- is standard output)
    #[arg(default_value = "-")]
    path: PathBuf,
}

pub(super) async fn run(ExportArgs { path }: ExportArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    if is_standard_stream(&path) {
        return Ok(name_damage(&inbox.rescue(io::stdout()).await?));
    }
    let unwritten = || format!("could not write {}", path.display());
    // A device or a pipe must be written to, never replaced.
    let target = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
    let exported = if target.exists() && !target.is_file() {
        inbox
            .rescue(std::fs::File::create(&target).with_context(unwritten)?)
            .await?
    } else {
        // An earlier backup is replaced only by a whole one.
        let file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))
            .with_context(unwritten)?;
        let exported = inbox.rescue(file.reopen().with_context(unwritten)?).await?;
        check_replaceable(&target, &exported, context)?;
        file.as_file().sync_all().with_context(unwritten)?;
        file.persist(&target).with_context(unwritten)?;
        exported
    };
    output::tell(&format!(
        "Exported {} from {} to {}.",
        count(exported.requests, "request", "requests"),
        context.location()?,
        path.display()
    ));
    Ok(name_damage(&exported))
}

fn name_damage(exported: &Rescued) -> Exit {
    if exported.damaged.is_empty() {
        return Exit::Success;
    }
    output::tell(&format!(
        "error: the export can be imported, but lacks what is damaged: {}",
        exported.damaged.join(", ")
    ));
    Exit::Failure
}

/// A slip must cost neither the inbox itself nor the last good backup.
fn check_replaceable(target: &Path, exported: &Rescued, context: &Context) -> Result<()> {
    let mut start = Vec::new();
    if let Ok(file) = std::fs::File::open(target) {
        file.take(64).read_to_end(&mut start)?;
    }
    let (start, target) = (String::from_utf8_lossy(&start), target.display());
    if !start.is_empty() && !start.contains("handraise-export") {
        return Err(bad_input(format!(
            "{target} exists and is not an export, so it was left as it is: name another file"
        )));
    }
    if !start.is_empty() && !exported.damaged.is_empty() {
        anyhow::bail!(
            "the inbox is damaged ({}), so the earlier export in {target} was left as it is: name another file to rescue the rest",
            exported.damaged.join(", ")
        );
    }
    let has_requests = ["\n{\"request\"", "\n{\"file\""]
        .iter()
        .any(|line| start.contains(line));
    if exported.requests == 0 && has_requests {
        let inbox = context.location()?;
        return Err(bad_input(format!(
            "the inbox at {inbox} has no requests, so {target} was left as it is: check HANDRAISE_HOME, or remove that file"
        )));
    }
    Ok(())
}
