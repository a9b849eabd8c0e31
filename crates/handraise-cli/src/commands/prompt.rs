//! `handraise prompt`

use anyhow::Result;
use handraise::Dialect;

use crate::exit::Exit;
use crate::output;

/// Print the text that tells a model when to ask
///
/// It is a section named "Handling Ambiguity", for a system prompt or an agent's rules.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise prompt >> AGENTS.md")]
pub(crate) struct PromptArgs {
    /// Name another harness's tool in the text, such as that of claude or vercel
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
}

pub(super) fn run(args: &PromptArgs) -> Result<Exit> {
    let dialect = args.dialect.unwrap_or_default();
    output::print(dialect.ambiguity_prompt().trim_end())?;
    Ok(Exit::Success)
}
