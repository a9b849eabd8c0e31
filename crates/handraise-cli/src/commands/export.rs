//! `handraise export`

use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::context::Context;
use crate::describe::count;
use crate::exit::{Exit, bad_input};
use crate::input::is_standard_stream;
use crate::output;

/// Write the whole inbox as JSON Lines, to back it up or to move it
///
/// It is one snapshot, with pending requests, drafts, remembered answers and the hashes of
/// tokens. Agents and servers can go on meanwhile.
#[derive(Debug, clap::Args)]
pub(crate) struct ExportArgs {
    /// The file to write (- is standard output)
    #[arg(default_value = "-")]
    path: PathBuf,
}

pub(super) async fn run(ExportArgs { path }: ExportArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    if is_standard_stream(&path) {
        inbox.export(io::stdout()).await?;
        return Ok(Exit::Success);
    }
    let unwritten = || format!("could not write {}", path.display());
    // A device or a pipe must be written to, never replaced.
    let target = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
    let exported = if target.exists() && !target.is_file() {
        inbox
            .export(std::fs::File::create(&target).with_context(unwritten)?)
            .await?
    } else {
        // An earlier backup is replaced only by a whole one.
        let file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))
            .with_context(unwritten)?;
        let count = inbox.export(file.reopen().with_context(unwritten)?).await?;
        check_replaceable(&target, count, context)?;
        file.as_file().sync_all().with_context(unwritten)?;
        file.persist(&target).with_context(unwritten)?;
        count
    };
    output::tell(&format!(
        "Exported {} from {} to {}.",
        count(exported, "request", "requests"),
        context.location()?,
        path.display()
    ));
    Ok(Exit::Success)
}

/// A slip must cost neither the inbox itself nor the last good backup.
fn check_replaceable(target: &Path, count: u64, context: &Context) -> Result<()> {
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
    if count == 0 && start.contains("\n{\"request\"") {
        let inbox = context.location()?;
        return Err(bad_input(format!(
            "the inbox at {inbox} has no requests, so {target} was left as it is: check HANDRAISE_HOME, or remove that file"
        )));
    }
    Ok(())
}
