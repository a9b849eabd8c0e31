//! The `handraise` command.

mod addresses;
mod agent;
mod announce;
mod asker;
mod asker_flags;
mod asking;
mod away;
mod commands;
mod config;
mod context;
mod describe;
mod environment;
mod exit;
#[cfg(windows)]
mod handles;
mod hosts;
mod input;
mod output;
mod person_flags;
mod postgres;
mod server;
mod service;
mod share;
mod signals;
mod surface;
mod token_check;
mod votes;

use std::process::ExitCode;

use anyhow::Context as _;
use clap::Parser as _;
use tracing::Level;

use crate::commands::Cli;
use crate::context::{Context, Observers};
use crate::exit::Exit;

fn main() -> ExitCode {
    #[cfg(windows)]
    handles::keep_from_children();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // The message is made safe to print, since it quotes the arguments, which a model
        // may have written.
        Err(mistake) if mistake.use_stderr() => {
            output::tell(mistake.to_string().trim_end());
            return Exit::BadInput.into();
        }
        // The arguments are read again, since the first parser lacks the overview.
        Err(help) => (Cli::with_overview().try_get_matches().err().unwrap_or(help)).exit(),
    };
    log_to_stderr();
    run(cli).unwrap_or_else(|error| exit::report(&error)).into()
}

fn run(cli: Cli) -> anyhow::Result<Exit> {
    // Threads cost start-up time and memory, and only a server has work for them.
    let mut runtime = match cli.is_server() {
        true => tokio::runtime::Builder::new_multi_thread(),
        false => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = runtime.enable_all().build().context("could not start")?;
    let context = Context::new(Observers {
        on_open: |context, inbox| Box::pin(announce::opened(context, inbox)),
        on_ask: announce::asked,
        on_settle: announce::settled,
        on_away: announce::went_away,
    });
    let outcome = runtime.block_on(async move {
        let outcome = cli.run(&context).await;
        context.close().await;
        outcome
    });
    // A read of standard input cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

fn log_to_stderr() {
    use tracing_subscriber::prelude::*;
    let level = environment::variable("HANDRAISE_LOG").and_then(|level| level.parse().ok());
    // A target is matched by its start, so this takes all of our crates and no others.
    let ours = tracing_subscriber::filter::Targets::new()
        .with_target("handraise", level.unwrap_or(Level::WARN));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
