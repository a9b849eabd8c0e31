//! Runs a program with the record on its standard input. No shell is involved, and nothing that
//! an asker wrote is in its arguments or its environment.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use handraise::text::printable_json;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::{Child, ChildStderr};

use crate::ledger::digest;
use crate::notice::Notice;
use crate::{Failure, Machine, settings};

pub(crate) struct Command {
    settings: settings::Command,
    machine: Machine,
}

/// Dropped before the program has exited, this also ends all that it started. The rest of a
/// pipeline would otherwise pile up with each try, and could still deliver.
struct Running(Child);

#[cfg(unix)]
impl Drop for Running {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let leader = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        if let Some(leader) = leader {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

impl Command {
    pub(super) fn new(settings: &settings::Command, machine: &Machine) -> Self {
        Self {
            settings: settings.clone(),
            machine: machine.clone(),
        }
    }

    pub(super) fn program(&self) -> &str {
        &self.settings.run.program
    }

    pub(super) fn revision(&self) -> String {
        digest(&self.settings.timeout)
    }

    pub(super) async fn run(&self, notice: &Notice<'_>) -> Result<(), Failure> {
        let mut running = Running(self.spawn()?);
        let child = &mut running.0;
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
            exit = tokio::time::timeout(self.settings.timeout, child.wait()) => exit,
            never = talk => never,
        };
        let Ok(exit) = exit else {
            let limit = handraise_inbox::duration::format_closely(self.settings.timeout);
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

    fn spawn(&self) -> Result<Child, Failure> {
        let arguments = self.settings.run.arguments.iter();
        let mut command = tokio::process::Command::new(self.path());
        #[cfg(unix)]
        command.process_group(0);
        command
            .args(arguments.map(|word| self.machine.expand(word)))
            .current_dir(&self.machine.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                let hint = if self.program().contains(' ') {
                    "; give each argument its own quotes in `run`"
                } else {
                    ""
                };
                Failure::new(format!("it could not be started: {error}{hint}"))
            })
    }

    /// A bare name is looked for in `PATH`. Any other relative path starts where the command runs.
    fn path(&self) -> PathBuf {
        let program = self.machine.expand(self.program());
        if program.components().count() == 1 {
            return program;
        }
        let path = self.machine.folder.join(program);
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
