//! `handraise mcp`

use std::io::IsTerminal as _;
use std::time::Duration;

use anyhow::Result;
use handraise::{Dialect, Via};
use handraise_hosts::Host;
use handraise_inbox::{Location, duration};
use handraise_mcp::{Server, Workplace};

use crate::context::Context;
use crate::environment::variable;
use crate::exit::Exit;
use crate::output;

/// Give an agent the ask tool, as an MCP server
///
/// It serves the tools `ask`, `wait` and `withdraw` over standard input and output. `handraise
/// setup` makes your coding agents start it.
#[derive(Debug, clap::Args)]
#[command(
    after_long_help = r#"Example, for the settings of any other MCP client:
  {"mcpServers": {"handraise": {"command": "handraise", "args": ["mcp"]}}}"#
)]
pub(crate) struct McpArgs {
    /// Offer another harness's tool in place of `ask`, such as that of claude or vercel
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Return `pending` after this long, so that the agent can wait again [default: just before its
    /// client would give up]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    timeout: Option<Duration>,
}

pub(super) async fn run(args: McpArgs, context: &Context) -> Result<Exit> {
    if std::io::stdin().is_terminal() {
        output::tell(
            "This speaks MCP to a host, and `handraise setup` tells your hosts to start it. Ctrl-D ends it.",
        );
    }
    let mut server = Server::new().dialect(args.dialect.unwrap_or_default());
    let mut timeout = args.timeout;
    // Hosts hide why a server did not start. A mistake in the config fails the first call instead,
    // where the model reads of it and can tell the user.
    if let Ok(config) = context.config() {
        server = server
            .dialog(config.mcp.dialog)
            .has_channels(config.notify.has_channels());
        timeout = timeout.or(config.mcp.timeout);
    }
    if let Some(timeout) = timeout {
        server = server.timeout(timeout);
    }
    // A host starts its servers in the project's folder.
    if let (Ok(reach), Ok(tray)) = (context.reach(), context.tray()) {
        server = server.files(reach, tray);
    }
    let context = context.clone();
    let open = move || {
        let context = context.clone();
        async move { Ok(workplace(context).await?) }
    };
    server
        .serve(tokio::io::stdin(), tokio::io::stdout(), open)
        .await?;
    Ok(Exit::Success)
}

async fn workplace(context: Context) -> Result<Workplace> {
    let (inbox, person) = (context.inbox().await?, context.person(Via::Host)?);
    let location = context.location()?;
    let mut workplace = Workplace::new(inbox, move || context.asker("mcp", None), person.name);
    if let Location::Server { url, .. } = location {
        workplace = workplace.server_url(url);
    }
    for host in Host::ALL {
        if let Some(id) = host.client.conversation_variable.and_then(variable) {
            workplace = workplace.conversation(host.name, id);
        }
    }
    Ok(workplace)
}
