//! `handraise schema`

use anyhow::Result;
use handraise::{Dialect, Provider};

use crate::exit::Exit;
use crate::output;

/// Print the ask tool's definition, to give to a model
#[derive(Debug, clap::Args)]
pub(crate) struct SchemaArgs {
    /// The tool of this harness: vercel, spring, babysitter, claude, codex, gemini, opencode, vscode or cline
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// As this provider's API takes it: openai, anthropic or gemini (by default, as MCP does)
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
}

pub(super) fn run(args: &SchemaArgs) -> Result<Exit> {
    let tool = args.dialect.unwrap_or_default().tool();
    match args.provider {
        Some(provider) => output::print_json(&tool.for_provider(provider))?,
        None => output::print_json(&tool)?,
    }
    Ok(Exit::Success)
}
