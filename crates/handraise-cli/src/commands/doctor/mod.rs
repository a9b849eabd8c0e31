//! `handraise doctor`

mod inbox;

use anyhow::Result;
use handraise_hosts::{Finding, Host, Installation, Machine, Trouble};
use handraise_inbox::Away;

use crate::context::Context;
use crate::exit::Exit;
use crate::{hosts, output};

/// Check the config, the inbox and each host, and say how to mend what is wrong
///
/// It tries a write to the inbox and reads all of it. It changes no setting, and exits with 1 if it finds a problem.
#[derive(Debug, clap::Args)]
pub(crate) struct DoctorArgs {}

pub(super) async fn run(_: DoctorArgs, context: &Context) -> Result<Exit> {
    context.hush();
    let machine = hosts::this_machine()?;
    let inbox = match context.config() {
        Ok(_) => inbox::check(context, &machine).await,
        Err(_) => Finding::Skipped("not checked until the config is mended"),
    };
    let notices = match inbox {
        Finding::Fine(_) => inbox::check_notices(context).await,
        _ => None,
    };
    let mut findings = vec![("config", config(context)?), ("inbox", inbox)];
    findings.extend(notices.map(|finding| ("notices", finding)));
    let (installed, absent): (Vec<&Host>, Vec<&Host>) = Host::ALL
        .iter()
        .partition(|host| host.is_installed(&machine));
    let check = |host: &'static Host| (host.name, check_host(host, &machine));
    match machine.check_program_lasts() {
        // The hosts' settings would be compared with a path that `setup` refuses to write.
        Err(error) if !installed.is_empty() => findings.push(("hosts", problem(error.to_string()))),
        _ => findings.extend(installed.into_iter().map(check)),
    }

    let home = context.home()?;
    for host in Host::ALL {
        let trouble = Trouble::of(host, &home).problem();
        findings.extend(trouble.map(|text| (host.name, problem(text))));
    }

    if Away::of(&home).is_on() {
        let effect = "on, so headless runs wait for you too, until `handraise back`";
        findings.push(("away", Finding::Fine(effect.to_owned())));
    }

    let width = (findings.iter()).fold(12, |width, (subject, _)| subject.len().max(width));
    let mut exit = Exit::Success;
    for (subject, finding) in findings {
        let (verdict, lines) = match finding {
            Finding::Fine(detail) => ("ok", vec![detail]),
            Finding::Skipped(why) => ("-", vec![why.to_owned()]),
            Finding::Problems(problems) => {
                exit = Exit::Failure;
                ("FIX", problems)
            }
        };
        for line in lines {
            output::print(&format!("{verdict:<5} {subject:<width$} {line}"))?;
        }
    }
    for sentence in context.unused_settings() {
        output::print(&format!("warn  {:<width$} {sentence}", "config"))?;
    }
    if !absent.is_empty() {
        let names: Vec<_> = absent.iter().map(|host| host.name).collect();
        output::print(&format!(
            "-     {:<width$} not installed: {}",
            "hosts",
            names.join(", ")
        ))?;
    }
    Ok(exit)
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
