//! Runs a program with the record on its standard input. No shell is involved, and nothing that
//! an asker wrote is in its arguments or its environment.

use std::fmt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use handraise::text::printable_json;
use handraise_inbox::duration;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::{Child, ChildStderr};

use super::{Channel, Destination, Profile};
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::settings::values::{hide_from_debug, unquoted_mismatch, yes};
use crate::{Failure, Machine};

/// A command gets each request's [record](json.md) on standard input, as one line of JSON with
/// `title`, `summary` and `url` added. It runs in the config's folder. Any exit code but 0 is a
/// failure, and the notice is tried again.
///
/// ```toml
/// [notify.command]
/// run = ["sh", "-c", "jq -r .title | say"]
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    /// The program and its arguments. No shell reads them unless you name one, but a leading `~/`
    /// is expanded. Required.
    run: Words,
    /// How long it may run. Then it is killed, along with the processes that it started. Default:
    /// `"30s"`.
    #[serde(default = "half_a_minute", deserialize_with = "duration::deserialize")]
    timeout: Duration,
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(default, deserialize_with = "duration::deserialize")]
    after: Duration,
    /// `false` leaves only `id`, `status`, `asker`, `askedAt`, `expiresAt` and the three added
    /// fields. Default: `true`.
    #[serde(default = "yes")]
    text: bool,
}

fn half_a_minute() -> Duration {
    Duration::from_secs(30)
}

/// Dropped before the program has exited, this also ends all that it started. The rest of a
/// pipeline would otherwise pile up with each try, and could still deliver.
struct Running {
    child: Child,
    /// It is none if the program ended before it could be put in a job.
    #[cfg(windows)]
    job: Option<win32job::Job>,
}

impl Running {
    fn new(child: Child) -> Self {
        Self {
            #[cfg(windows)]
            job: child.raw_handle().and_then(|process| {
                let job = win32job::Job::create().ok()?;
                job.assign_process(process as isize).ok().map(|()| job)
            }),
            child,
        }
    }
}

impl Drop for Running {
    #[cfg(unix)]
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let leader = (self.child.id()).and_then(|id| Pid::from_raw(id.cast_signed()));
        if let Some(leader) = leader {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    #[cfg(windows)]
    fn drop(&mut self) {
        if let (Some(_), Some(job)) = (self.child.id(), &self.job) {
            let mut limits = win32job::ExtendedLimitInfo::new();
            let _ = job.set_extended_limit_info(limits.limit_kill_on_job_close());
        }
    }
}

#[async_trait]
impl Channel for Command {
    fn profile(&self) -> Profile {
        let destination = Destination {
            label: self.run.program.clone(),
            key: digest(&(&self.run.program, &self.run.arguments)),
            revision: digest(&self.timeout),
        };
        Profile {
            kind: "command",
            destination: Some(destination),
            after: self.after,
            text: self.text,
        }
    }

    async fn check(&self, outlet: &Outlet) -> Result<Option<&'static str>, Failure> {
        match self.run.can_start(&outlet.machine) {
            true => Ok(Some(
                "the program is there. `handraise notify test` runs it",
            )),
            false => Err(Failure::new(
                "there is no such program, or it may not be run: start `run` with its full path, and give each argument its own quotes",
            )),
        }
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let mut running = Running::new(self.run.spawn(&outlet.machine)?);
        let child = &mut running.child;
        let input = format!("{}\n", printable_json(&notice.to_json().to_string()));
        let (stdin, mut stderr) = (child.stdin.take(), child.stderr.take());
        let mut complaint = Vec::new();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program that only rings a bell need not read it.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
        };
        // Only its exit counts: something that it left running may hold the pipes open.
        let talk = async {
            tokio::join!(feed, keep_the_end(&mut stderr, &mut complaint));
            std::future::pending().await
        };
        let exit = tokio::select! {
            exit = tokio::time::timeout(self.timeout, child.wait()) => exit,
            never = talk => never,
        };
        let Ok(exit) = exit else {
            let limit = duration::format_closely(self.timeout);
            return Err(Failure::new(format!(
                "it was ended after {limit}: raise `timeout` if it needs longer"
            )));
        };
        let status = exit.map_err(|error| Failure::of(&error))?;
        if status.success() {
            return Ok(());
        }
        let rest = keep_the_end(&mut stderr, &mut complaint);
        let _ = tokio::time::timeout(Duration::from_secs(1), rest).await;
        let complaint = String::from_utf8_lossy(&complaint);
        Err(Failure::new(match complaint.trim() {
            "" => format!("it failed ({status})"),
            complaint => format!("it failed ({status}): {complaint}"),
        }))
    }
}

/// A program and its arguments.
#[derive(Clone)]
struct Words {
    program: String,
    arguments: Vec<String>,
}

hide_from_debug!(Words);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct List;

        impl<'de> Visitor<'de> for List {
            type Value = Words;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list such as [\"program\", \"argument\"], since no shell reads it")
            }

            fn visit_str<E: de::Error>(self, _: &str) -> Result<Words, E> {
                Err(unquoted_mismatch(&self))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut words: A) -> Result<Words, A::Error> {
                let program = (words.next_element::<String>()?)
                    .filter(|program| !program.trim().is_empty())
                    .ok_or_else(|| de::Error::custom("the list must start with a program"))?;
                let arguments = Vec::deserialize(SeqAccessDeserializer::new(words))?;
                Ok(Words { program, arguments })
            }
        }

        from.deserialize_any(List)
    }
}

impl Words {
    fn spawn(&self, machine: &Machine) -> Result<Child, Failure> {
        let arguments = self.arguments.iter();
        let mut command = tokio::process::Command::new(self.path(machine));
        #[cfg(unix)]
        command.process_group(0);
        command
            .args(arguments.map(|word| machine.expand(word)))
            .current_dir(&machine.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                let hint = if self.program.contains(' ') {
                    "; give each argument its own quotes in `run`"
                } else {
                    ""
                };
                Failure::new(format!("it could not be started: {error}{hint}"))
            })
    }

    fn can_start(&self, machine: &Machine) -> bool {
        let is_program = |file: PathBuf| {
            #[cfg(unix)]
            return file.is_file()
                && rustix::fs::access(&file, rustix::fs::Access::EXEC_OK).is_ok();
            #[cfg(not(unix))]
            return file.is_file() || file.with_added_extension("exe").is_file();
        };
        let program = self.path(machine);
        if program.is_absolute() {
            return is_program(program);
        }
        let folders = machine.variable("PATH").unwrap_or_default();
        std::env::split_paths(&folders).any(|it| is_program(machine.folder.join(it).join(&program)))
    }

    /// A bare name is looked for in `PATH`. Any other relative path starts where the command runs.
    fn path(&self, machine: &Machine) -> PathBuf {
        let program = machine.expand(&self.program);
        if program.components().count() == 1 {
            return program;
        }
        let path = machine.folder.join(program);
        std::path::absolute(&path).unwrap_or(path)
    }
}

async fn keep_the_end(stderr: &mut Option<ChildStderr>, end: &mut Vec<u8>) {
    const KEPT: usize = 400;
    let Some(stderr) = stderr else { return };
    let mut chunk = [0; 4096];
    while let Ok(count @ 1..) = stderr.read(&mut chunk).await {
        end.extend(&chunk[..count]);
        end.drain(..end.len().saturating_sub(KEPT));
    }
}
