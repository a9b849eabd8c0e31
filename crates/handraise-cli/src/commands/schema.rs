//! `handraise schema`

use anyhow::Result;
use handraise::{Dialect, Provider};

use crate::exit::Exit;
use crate::output;

/// Print the ask tool's definition, to give to a model
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise schema --provider anthropic > tool.json")]
pub(crate) struct SchemaArgs {
    /// Print another harness's tool instead: vercel, spring, babysitter, claude, codex, gemini,
    /// opencode, vscode or cline
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Shape it for this provider's API: openai, anthropic or gemini [default: as MCP takes it]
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
