//! `handraise doctor`

mod channels;
mod inbox;
mod page;
mod prompts;
mod report;
mod rules;

use std::time::Duration;

use anyhow::Result;
use handraise_hosts::{Finding, Host, Installation, Machine, Trouble};
use handraise_inbox::Away;

use self::report::Report;
use crate::context::Context;
use crate::exit::Exit;
use crate::{announce, hosts, token_check};

/// How long a channel or a service manager may take to reply.
const PATIENCE: Duration = Duration::from_secs(8);

/// Check that all works, and say what to mend
///
/// It checks the config, the inbox, the channels that send notices, the page's address and service,
/// the rules and each coding agent. It tries a write to the inbox and reads all of it. If a model
/// checks your prompts, that gets a sample task. It sends no notice and changes no setting.
///
/// It checks from this machine, so it cannot see a firewall that keeps only your phone out. A
/// server's channels and rules can be checked only on the server.
///
/// Each line starts with `ok`, `warn`, `FIX`, or `-` for a check that was skipped. It exits with 1
/// if any line says `FIX`.
#[derive(Debug, clap::Args)]
pub(crate) struct DoctorArgs {}

pub(super) async fn run(_: DoctorArgs, context: &Context) -> Result<Exit> {
    context.hush();
    let machine = hosts::this_machine()?;
    let inbox = match context.config() {
        Ok(_) => inbox::check(context, &machine).await,
        Err(_) => Finding::Skipped("not checked until the config is mended"),
    };
    let is_usable = matches!(inbox, Finding::Fine(_));
    let mut report = Report::default();
    report.add("config", config(context)?);
    report.add("inbox", inbox);
    if is_usable {
        if let Some(finding) = inbox::check_notices(context).await {
            report.add("notices", finding);
        }
        if has_hosts(&machine)
            && let Some(danger) = token_check::stored_danger(context).await
        {
            report.warning("token", danger);
        }
        check_ways_to_people(context, &mut report).await?;
    }
    let (installed, absent): (Vec<&Host>, Vec<&Host>) = Host::ALL
        .iter()
        .partition(|host| host.is_installed(&machine));
    match machine.check_program_lasts() {
        // The hosts' settings would be compared with a path that `setup` refuses to write.
        Err(error) if !installed.is_empty() => report.problem("hosts", error.to_string()),
        _ => (installed.into_iter()).for_each(|it| report.add(it.name, check_host(it, &machine))),
    }
    if let Ok(config) = context.config()
        && let Some(finding) = prompts::check(config).await
    {
        report.add("prompts", finding);
    }

    let home = context.home()?;
    for host in Host::ALL {
        if let Some(trouble) = Trouble::of(host, &home).problem() {
            report.problem(host.name, trouble);
        }
    }
    if Away::of(&home).is_on() {
        let effect = "on, so headless runs wait for you too, until `handraise back`";
        report.fine("away", effect);
    }
    for sentence in context.unused_settings() {
        report.warning("config", sentence);
    }
    if !absent.is_empty() {
        let names: Vec<_> = absent.iter().map(|host| host.name).collect();
        report.skipped("hosts", format!("not installed: {}", names.join(", ")));
    }
    report.print()
}

/// Says whether handraise is in the settings of any host.
fn has_hosts(machine: &Machine) -> bool {
    Host::ALL.iter().any(|host| {
        let removal = Installation::read(host, machine).and_then(Installation::remove);
        removal.is_ok_and(|rewrites| !rewrites.is_empty())
    })
}

/// A server has its own channels, address and rules, which only a `doctor` there can check.
async fn check_ways_to_people(context: &Context, report: &mut Report) -> Result<()> {
    let (config, inbox) = (context.config()?, context.inbox().await?);
    if inbox.is_remote() {
        return Ok(());
    }
    let (mut machine, devices) = (announce::machine(context)?, inbox.devices().await?);
    // Web Push counts among the channels once a browser has subscribed.
    machine.serves = !devices.is_empty();
    let channels = config.notify.channels(&machine);
    let (checked, address, service) = tokio::join!(
        channels::check(context, &channels, &devices),
        page::check_address(context, &inbox),
        page::check_service(context),
    );
    report.append(checked?);
    report.append(address?);
    report.append(service);
    report.append(rules::check(config, &inbox, &channels, &devices).await?);
    Ok(())
}

fn problem(text: String) -> Finding {
    Finding::Problems(vec![text])
}

fn config(context: &Context) -> Result<Finding> {
    let path = context.config_path()?;
    Ok(match context.config() {
        Err(error) => problem(format!("{error:#}")),
        Ok(_) if path.exists() => Finding::Fine(path.display().to_string()),
        Ok(_) => Finding::Fine(format!("the defaults, as there is no {}", path.display())),
    })
}

fn check_host(host: &'static Host, machine: &Machine) -> Finding {
    let checked = Installation::read(host, machine).and_then(Installation::check);
    checked.unwrap_or_else(|error| {
        problem(format!(
            "{error}. Mend that, then run `handraise setup {}`",
            host.name
        ))
    })
}
