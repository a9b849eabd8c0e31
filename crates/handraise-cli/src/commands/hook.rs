//! `handraise hook`

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use handraise::Via;
use handraise::limits::read_within;
use handraise_agent::Verdict;
use handraise_hosts::{Ending, Error, HookProcess, Host, OpenChoice};
use handraise_inbox::{Asker, Inbox, Person};

use crate::agent::PromptCheck;
use crate::context::Context;
use crate::environment::{open_log, own_command, start_apart};
use crate::exit::{self, Exit};
use crate::{asker, hosts, output, signals};

/// What runs apart from a host's hook writes here, in the home folder.
const LOG: &str = "hooks.log";
/// An event may hold a whole file that a tool has read or written.
const EVENT_MEBIBYTES: u32 = 64;

/// Handle one event of a coding agent
///
/// It reads the event from standard input. You need not run it yourself, since `handraise setup`
/// installs the hooks that do.
#[derive(Debug, clap::Args)]
pub(crate) struct HookArgs {
    /// The program that sends the event
    #[arg(value_parser = hosts::parser(Host::has_hooks))]
    host: &'static Host,
    /// Follow the host's background server, and run this for each of its stops
    #[arg(long, hide = true)]
    relay: bool,
}

/// A hook never exits with 2, which a host takes as an order to block. After any other failure,
/// the host goes on as if there were no hook.
pub(super) async fn run(args: HookArgs, context: &Context) -> Exit {
    // A host may take what a hook writes to standard error for its reply.
    context.hush();
    let Err(error) = handle(&args, context).await else {
        return Exit::Success;
    };
    exit::report(&error);
    Exit::Failure
}

async fn handle(&HookArgs { host, relay }: &HookArgs, context: &Context) -> Result<()> {
    let (home, machine) = (context.home()?, hosts::this_machine()?);
    if relay {
        let hook = || own_command(&["hook", host.name], &home, open_log(&home, LOG));
        return Ok(host
            .relay(&home, &machine, || hook().map_err(for_the_engine))
            .await?);
    }
    let event = read_within(io::stdin(), EVENT_MEBIBYTES).context("cannot read standard input")?;
    Ok(host
        .run_hook(&event, &home, &machine, &ThisProcess(context))
        .await?)
}

struct ThisProcess<'a>(&'a Context);

impl HookProcess for ThisProcess<'_> {
    async fn inbox(&self) -> Result<Inbox, Error> {
        self.0.inbox().await.map_err(for_the_engine)
    }

    fn person(&self) -> Result<Person, Error> {
        self.0.person(Via::Host).map_err(for_the_engine)
    }

    fn takes_approvals(&self) -> Result<bool, Error> {
        Ok(self.0.config().map_err(for_the_engine)?.hosts.approvals)
    }

    async fn check(&self, task: &str, folder: Option<&Path>) -> Result<Option<OpenChoice>, Error> {
        // A mistake in the config is reported when the inbox is opened.
        let check = self.0.config().map_or(Ok(None), PromptCheck::of);
        let Some(check) = check.map_err(for_the_engine)? else {
            return Ok(None);
        };
        let verdict = check.assess(task, folder.or(Some(Path::new(".")))).await;
        let Verdict { ask, open, .. } = verdict.map_err(for_the_engine)?;
        Ok(ask.then_some(OpenChoice { about: open }))
    }

    fn asker(&self, folder: Option<&Path>, agent: &str, conversation: &str) -> Asker {
        asker::in_folder(folder.unwrap_or(Path::new(".")), agent, Some(conversation))
    }

    fn ending(&self) -> Result<impl Future<Output = Ending>, Error> {
        signals::hook_ending().map_err(for_the_engine)
    }

    fn start_apart(&self, arguments: &[&str]) -> Result<(), Error> {
        let start = |home: PathBuf| start_apart(arguments, &home, LOG).map(drop);
        self.0.home().and_then(start).map_err(for_the_engine)
    }

    fn reply(&self, output: &serde_json::Value) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        writeln!(stdout, "{output}")?;
        stdout.flush()
    }

    fn warn(&self, text: &str) {
        output::tell(text);
    }
}

/// The inbox's errors keep their type, since the engine outlasts an outage.
fn for_the_engine(error: anyhow::Error) -> Error {
    (error.downcast().map(Error::Inbox)).unwrap_or_else(|other| Error::Other(format!("{other:#}")))
}
