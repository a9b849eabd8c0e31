//! `handraise inbox`

use anyhow::Result;
use handraise::Via;
use handraise_terminal::{Filter, Terminal};

use crate::context::Context;
use crate::exit::Exit;
use crate::person_flags::PersonFlags;
use crate::{hosts, surface};

/// Answer all agents on one live screen
///
/// `handraise` alone opens it too. Press ? there to see the keys. If this machine stores an agent
/// token, give your person token to this one command, or use `handraise open`.
#[derive(Debug, Default, clap::Args)]
#[command(after_long_help = "Examples:
  handraise inbox --project .
  HANDRAISE_TOKEN=hr_… handraise inbox --mine")]
pub(crate) struct InboxArgs {
    /// Print numbered lines with no redraws, and read replies from standard input
    #[arg(long)]
    plain: bool,
    /// Show only this agent's requests
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Show only this project's requests (. is this folder's project)
    #[arg(long)]
    project: Option<String>,
    /// Show only requests from this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    #[command(flatten)]
    person: PersonFlags,
}

pub(super) async fn run(args: InboxArgs, context: &Context) -> Result<Exit> {
    let options = surface::inbox_options(args.plain, context)?;
    let terminal = Terminal::new(
        hosts::bar_own_approvals(context.inbox_to_answer().await?),
        context.person(Via::Terminal)?,
        options,
    );
    let mut filter = Filter::default();
    (filter.agent, filter.machine) = (args.agent, args.machine);
    filter.project = args.project.map(|name| context.project(&name));
    filter.person = args.person.name(&context.inbox().await?)?;
    surface::on_screen(|stop| terminal.inbox(filter, stop)).await?;
    Ok(Exit::Success)
}
