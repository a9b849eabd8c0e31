//! Whether questions can be stored, read back and announced.

use std::io;
use std::time::Duration;

use anyhow::anyhow;
use handraise_hosts::{Finding, Host, Machine};
use handraise_inbox::{Inbox, Location, Query};

use super::problem;
use crate::context::Context;
use crate::environment::variable;
use crate::{announce, share};

/// A notifier that an asker has just started is at work by then.
const NOTIFIER_START: Duration = Duration::from_millis(500);
const MOST_NAMED: usize = 10;

pub(super) async fn check(context: &Context, machine: &Machine) -> Finding {
    let location = match context.location() {
        Ok(location) => location,
        Err(error) => return problem(format!("{error:#}")),
    };
    let look = async {
        let inbox = context.inbox().await?;
        anyhow::Ok((inbox.count(&Query::pending()).await?, inbox))
    };
    let seen = tokio::time::timeout(Duration::from_secs(20), look).await;
    let (pending, inbox) = match seen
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
    if !inbox.is_remote() {
        let faults = faults(&inbox, &location).await;
        if !faults.is_empty() {
            return Finding::Problems(faults);
        }
    }
    let strips = |host: &&&Host| host.client.strips_variables && host.is_installed(machine);
    if let Some(name) = context.unstored()
        && let Some(Host { title, .. }) = Host::ALL.iter().find(strips)
    {
        let url = variable("HANDRAISE_INBOX").map_or("URL", |_| "\"$HANDRAISE_INBOX\"");
        let how = match name.starts_with("PG") && name != "PGPASSWORD" {
            true => " securely",
            false => "",
        };
        return problem(format!(
            "{name} is not stored, and {title} strips variables, so its questions may not reach {location}{how}. Run `handraise setup --inbox {url}`"
        ));
    }
    let role = if inbox.can_answer() {
        ""
    } else {
        ", with an agent token"
    };
    Finding::Fine(format!("{location}{role}: {pending} pending"))
}

async fn faults(inbox: &Inbox, location: &Location) -> Vec<String> {
    let mut faults = Vec::new();
    if let Location::Folder(folder) = location {
        faults.extend(share::warning(folder));
    }
    faults.extend(inbox.check_writable().await.err().map(|it| it.to_string()));
    match inbox.damage().await {
        Ok(damage) => faults.extend(damage.first().map(|first| {
            let first = first.replace('\n', " ");
            format!("inbox.db is damaged ({first}). Rescue it with `handraise export`, move it away, and import that or a backup")
        })),
        Err(error) => faults.push(error.to_string()),
    }
    match inbox.rescue(io::sink()).await.map(|read| read.damaged) {
        Ok(damaged) if damaged.is_empty() => {}
        Ok(mut damaged) => {
            if let more @ 1.. = damaged.len().saturating_sub(MOST_NAMED) {
                damaged.splice(MOST_NAMED.., [format!("and {more} more")]);
            }
            faults.push(format!(
                "damaged: {}. Remove a request with `handraise delete ID`, and import a backup to get it back",
                damaged.join(", ")
            ));
        }
        Err(error) => faults.push(error.to_string()),
    }
    faults
}

/// None unless a channel has work that no running process does.
pub(super) async fn check_notices(context: &Context) -> Option<Finding> {
    let inbox = context.inbox().await.ok()?;
    let is_neglected = async || announce::is_needed(context, &inbox).await.unwrap_or(false);
    if is_neglected().await {
        tokio::time::sleep(NOTIFIER_START).await;
        if is_neglected().await {
            let text = "requests are waiting on a notifier, and none is running or it is suspended. Run `handraise notify run`";
            return Some(problem(text.to_owned()));
        }
    }
    None
}
