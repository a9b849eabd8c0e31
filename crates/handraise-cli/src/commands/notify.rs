//! `handraise notify`

use anyhow::Result;
use futures_util::StreamExt as _;
use futures_util::stream::FuturesOrdered;
use handraise_inbox::{Inbox, Location};
use handraise_notify::{Notifier, Settings};

use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::{announce, output};

/// Test notices, or send those that are owed
///
/// A notice tells you of a request, through a channel such as the desktop, Telegram or a webhook.
/// Channels are set under `[notify]` in config.toml. With a server, run these commands where the
/// server runs.
#[derive(Debug, clap::Subcommand)]
#[command(after_long_help = "Examples:
  handraise notify test
  handraise notify test telegram")]
pub(crate) enum NotifyCommand {
    /// Send a sample notice through each channel, and say what to mend
    ///
    /// It exits with 1 if a channel fails.
    Test {
        /// Try only this kind of channel
        #[arg(value_parser = Settings::KINDS.to_vec())]
        kind: Option<String>,
    },
    /// Send the notices that are owed, and take answers from chats
    ///
    /// It ends when nothing is left to do. Asking a question or going away starts it in the
    /// background, and `handraise serve` does the same work. Run it yourself to catch up after a
    /// reboot.
    Run,
}

pub(super) async fn run(command: NotifyCommand, context: &Context) -> Result<Exit> {
    if let server @ Location::Server { .. } = context.location()? {
        return Err(bad_input(format!(
            "the server at {server} announces this inbox's requests: set its channels and run this there"
        )));
    }
    let inbox = context.inbox().await?;
    match command {
        NotifyCommand::Test { kind } => test(context, &inbox, kind.as_deref()).await,
        NotifyCommand::Run => {
            let run = async |notifier: &Notifier| Ok(notifier.run_until_idle().await?);
            announce::follow_config(context, &inbox, announce::machine(context)?, run).await?;
            Ok(Exit::Success)
        }
    }
}

async fn test(context: &Context, inbox: &Inbox, kind: Option<&str>) -> Result<Exit> {
    let mut machine = announce::machine(context)?;
    // Any process can try Web Push, which counts among the channels once a browser has subscribed.
    machine.serves = kind == Some("push") || !inbox.devices().await?.is_empty();
    let mut channels = context.config()?.notify.channels(&machine);
    channels.retain(|channel| kind.is_none_or(|kind| kind == channel.kind()));
    if channels.is_empty() {
        let config = context.config_path()?;
        let config = config.display();
        return Err(bad_input(match kind {
            Some("desktop" | "page") if !machine.display => "there is no display here".to_owned(),
            Some(kind @ ("desktop" | "page")) => format!("the {kind} is turned off in {config}"),
            Some("push") => format!("Web Push is turned off in {config}"),
            Some(kind) => {
                format!("there is no such channel: add a [notify.{kind}] table to {config}")
            }
            None => format!(
                "nothing here can announce a request: run `handraise setup phone`, or add a [notify.ntfy], [notify.telegram], [notify.slack], [notify.webhook] or [notify.command] table to {config}"
            ),
        }));
    }
    let tests = channels
        .iter()
        .map(|channel| async move { (channel, channel.test(inbox).await) });
    let mut tests: FuturesOrdered<_> = tests.collect();
    let mut exit = Exit::Success;
    while let Some((channel, outcome)) = tests.next().await {
        match outcome {
            Ok(()) if channel.kind() == "page" => output::print("page: opened")?,
            Ok(()) => output::print(&format!("{channel}: sent"))?,
            Err(failure) => {
                output::print(&format!("{channel}: failed: {failure}"))?;
                exit = Exit::Failure;
            }
        }
    }
    Ok(exit)
}
