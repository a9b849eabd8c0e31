//! `handraise prompt`

use anyhow::Result;
use handraise::Dialect;

use crate::exit::Exit;
use crate::output;

/// Print the "Handling Ambiguity" section for a system prompt
#[derive(Debug, clap::Args)]
pub(crate) struct PromptArgs {
    /// Name the tool of this harness
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
}

pub(super) fn run(args: &PromptArgs) -> Result<Exit> {
    let dialect = args.dialect.unwrap_or_default();
    output::print(dialect.ambiguity_prompt().trim_end())?;
    Ok(Exit::Success)
}
