//! The process group of one command, which ends with the command, and with us however we die.

use std::io;

use tokio::process::{Child, Command};

/// Its leader waits on a pipe that only we hold, and ends the group when that closes. Otherwise a
/// `kill -9` or a closed terminal would leave the command at work, beside the resumed run.
#[cfg(unix)]
pub(super) struct Group {
    leader: Child,
}

#[cfg(unix)]
impl Group {
    pub(super) fn new() -> io::Result<Self> {
        use std::process::Stdio;

        let leader = Command::new("/bin/sh")
            .args(["-c", "read line; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader })
    }

    pub(super) fn start(
        &self,
        command: &mut Command,
        spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    ) -> io::Result<Child> {
        spawn(command.process_group(self.id().unwrap_or(0)))
    }

    fn id(&self) -> Option<i32> {
        self.leader.id().map(u32::cast_signed)
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};

        if let Some(leader) = self.id().and_then(Pid::from_raw) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// A job that ends its processes when its one handle is closed, as that is at our death.
#[cfg(windows)]
pub(super) struct Group(win32job::Job);

#[cfg(windows)]
impl Group {
    pub(super) fn new() -> io::Result<Self> {
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close());
        Ok(Self(job?))
    }

    /// The process joins just after it is made, while it is still loading.
    pub(super) fn start(
        &self,
        command: &mut Command,
        spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    ) -> io::Result<Child> {
        let mut child = spawn(command)?;
        if let Some(process) = child.raw_handle()
            && let Err(error) = self.0.assign_process(process as isize)
            && child.try_wait()?.is_none()
        {
            return Err(error.into());
        }
        Ok(child)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[tokio::test]
    async fn a_command_ends_when_we_die_with_no_time_to_end_it() {
        let mut group = Group::new().unwrap();
        let mut command = Command::new("sleep");
        let mut child = group.start(command.arg("60"), Command::spawn).unwrap();
        // Our death does no more than close the pipe.
        drop(group.leader.stdin.take());
        assert_eq!(child.wait().await.unwrap().signal(), Some(9));
    }
}
