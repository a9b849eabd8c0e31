//! `handraise doctor`

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use handraise_inbox::{Location, Query};

use crate::context::{Context, is_same_inbox};
use crate::environment::variable;
use crate::exit::Exit;
use crate::install::{Host, Program};
use crate::output;

/// Check the config, the inbox and each host, and say how to mend what is wrong
///
/// It changes no setting, and exits with 1 if it finds a problem.
#[derive(Debug, clap::Args)]
pub(crate) struct DoctorArgs {}

enum Finding {
    Fine(String),
    Skipped(&'static str),
    /// Each problem with its remedy.
    Problems(Vec<String>),
}

pub(super) async fn run(_: DoctorArgs, context: &Context) -> Result<Exit> {
    let mut findings = vec![("config".to_owned(), config(context)?)];
    findings.push((
        "inbox".to_owned(),
        match context.config() {
            Ok(_) => inbox(context).await,
            Err(_) => Finding::Skipped("not checked until the config is mended"),
        },
    ));
    let program = Program::current()?;
    for host in Host::all() {
        let finding = check_host(host, &program).unwrap_or_else(|error| {
            problem(format!(
                "{error:#}. Mend that, then run `handraise setup {host}`"
            ))
        });
        findings.push((host.to_string(), finding));
    }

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
            output::print(&format!("{verdict:<5} {subject:<12} {line}"))?;
        }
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

async fn inbox(context: &Context) -> Finding {
    let location = match context.location() {
        Ok(location) => location,
        Err(error) => return problem(format!("{error:#}")),
    };
    let look = async {
        let inbox = context.inbox().await?;
        anyhow::Ok((inbox.count(&Query::pending()).await?, inbox.can_answer()))
    };
    let seen = tokio::time::timeout(Duration::from_secs(20), look).await;
    let (pending, can_answer) = match seen
        .unwrap_or_else(|_| Err(anyhow!("{location} did not reply within 20 s")))
    {
        Ok(seen) => seen,
        Err(error) => {
            let remedy = match location {
                Location::Folder(_) => {
                    "Check that the folder is yours and that its disk has room, or set HANDRAISE_HOME"
                }
                _ => {
                    "Check that it is running, or store the right address and token with `handraise setup --inbox URL`"
                }
            };
            return problem(format!("{error:#}. {remedy}"));
        }
    };
    let stored = context
        .config()
        .ok()
        .and_then(|config| config.inbox.as_deref());
    let differs = |named: String| !is_same_inbox(stored, &named);
    if variable("HANDRAISE_INBOX").is_some_and(differs) && Host::Codex.is_installed() {
        return problem(format!(
            "Codex strips HANDRAISE_INBOX, so its questions would not reach {location}. Run `handraise setup --inbox \"$HANDRAISE_INBOX\"`"
        ));
    }
    let role = if can_answer {
        ""
    } else {
        ", with an agent token"
    };
    Finding::Fine(format!("{location}{role}: {pending} pending"))
}

fn check_host(host: Host, program: &Program) -> Result<Finding> {
    if !host.is_installed() {
        return Ok(Finding::Skipped("not installed"));
    }
    let mut needs = host.needs(program)?;
    let (servers, _) = needs.first().context("it has no settings")?;
    if host.is_registered_by_url(servers) {
        return Ok(Finding::Skipped(
            "not checked, as it reaches handraise by a URL",
        ));
    }
    let place = servers.path.display().to_string();
    let is_registered = host.is_registered(servers);
    let mut problems = Vec::new();
    for (file, edits) in &mut needs {
        problems.extend(host.obstacles(file));
        file.apply(edits)?;
        let paths: Vec<_> = file
            .changes
            .iter()
            .map(|change| change.path.as_str())
            .collect();
        if is_registered && !paths.is_empty() {
            problems.push(format!(
                "{} has a missing or outdated `{}`. Run `handraise setup {host}`",
                file.path.display(),
                paths.join("`, `")
            ));
        }
    }
    if !is_registered {
        problems.push(format!(
            "handraise is not in {place}. Run `handraise setup {host}`"
        ));
    }
    Ok(if problems.is_empty() {
        Finding::Fine(place)
    } else {
        Finding::Problems(problems)
    })
}
