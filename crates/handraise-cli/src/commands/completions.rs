//! `handraise completions`

use anyhow::Result;
use clap::CommandFactory as _;
use clap_complete::Shell;

use crate::commands::Cli;
use crate::exit::Exit;
use crate::output;

/// Print tab completions for a shell
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  source <(handraise completions bash)")]
pub(crate) struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

pub(super) fn run(args: &CompletionsArgs) -> Result<Exit> {
    // It goes into memory first, since `generate` panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "handraise", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Success)
}
