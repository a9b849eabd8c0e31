//! `handraise demo`

use anyhow::{Context as _, Result};
use futures_util::future::try_join_all;
use handraise::{Call, Via};
use handraise_inbox::{Asker, Inbox, NewRequest, Record, Session};
use handraise_terminal::{Filter, Terminal};
use serde::Deserialize;

use crate::context::Context;
use crate::exit::Exit;
use crate::{output, surface};

const SAMPLES: &str = include_str!("samples.json");

/// Take a one-minute tour
///
/// It opens a throwaway inbox with sample requests, and shows the result that each agent would get.
/// It needs no API key and no agent, and leaves your own inbox alone.
#[derive(Debug, clap::Args)]
pub(crate) struct DemoArgs {
    /// Print numbered lines with no redraws, and read replies from standard input
    #[arg(long)]
    plain: bool,
}

#[derive(Deserialize)]
struct Sample {
    asker: Asker,
    call: serde_json::Value,
}

pub(super) async fn run(args: DemoArgs, context: &Context) -> Result<Exit> {
    let mut options = surface::inbox_options(args.plain, context)?;
    options.tour = true;
    let person = context.person(Via::Terminal)?;
    // All of it counts as the screen, so that a signal waits for the folder to be removed.
    let tour = async |stop| -> Result<Vec<Record>> {
        let folder = tempfile::tempdir().context("could not make a folder for the demo")?;
        let inbox = Inbox::open(folder.path()).await?;
        let (session, ids) = (inbox.session(), &mut Vec::new());
        for sample in serde_json::from_str::<Vec<Sample>>(SAMPLES)? {
            let new = NewRequest::new(Call::from_value(sample.call)?, sample.asker);
            ids.push(session.ask(new).await?.record.result.id);
        }
        let terminal = Terminal::new(inbox.clone(), person, options);
        tokio::select! {
            ending = terminal.inbox(Filter::default(), stop) => drop(ending?),
            failure = play_askers(&inbox, &session, ids) => failure?,
        }
        Ok(try_join_all(ids.iter().map(|id| inbox.get(id))).await?)
    };
    for record in surface::on_screen(tour).await? {
        let result = serde_json::to_string(&record.result)?;
        output::print(&format!("{} would get:\n{result}\n", record.asker.agent))?;
    }
    output::print(
        "Next: `handraise setup` connects your agents, and `handraise` opens your own inbox.",
    )?;
    Ok(Exit::Success)
}

/// Waits for each result and collects it, as an agent does. Returns only on a failure.
async fn play_askers(inbox: &Inbox, session: &Session, ids: &[String]) -> Result<()> {
    let askers = ids.iter().map(async |id| {
        session.wait(id, None).await?;
        inbox.collect(id).await
    });
    try_join_all(askers).await?;
    std::future::pending().await
}
