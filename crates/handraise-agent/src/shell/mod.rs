//! Runs commands, and tells which of them only read.

mod environment;
#[cfg(any(windows, test))]
mod git_bash;
mod group;
mod parse;
mod read_only;
mod sandbox;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

pub(crate) use environment::WITHHELD;
pub(crate) use read_only::{is_prefix, is_read_only, is_within};

use environment::Environment;
use group::Group;

const MAX_OUTPUT_CHARS: usize = 5000;
/// How long output is awaited from a process that left the command's group.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);
/// Plain edits can lay out a bare repository, whose settings git would obey. Hooks often lie in
/// the project, and `git diff` runs one when it refreshes the index.
const READING_GIT: &str =
    "'safe.bareRepository=explicit' 'core.hooksPath=/dev/null' 'core.fsmonitor=false'";

#[derive(Debug)]
pub(crate) struct Shell {
    environment: Environment,
    protected: Vec<PathBuf>,
    obstacle: Option<String>,
    scratch: Option<TempDir>,
}

impl Shell {
    /// `protected` holds real, absolute paths.
    pub(crate) fn new(
        variables: Vec<(OsString, OsString)>,
        key: Option<&str>,
        protected: Vec<PathBuf>,
    ) -> Self {
        let environment = Environment::new(variables, key);
        // Nothing can be created directly in a folder that holds a protected one.
        let temporary = environment.temporary_folder().canonicalize().ok();
        let scratch = temporary
            .filter(|temporary| protected.iter().any(|path| path.starts_with(temporary)))
            .and_then(|temporary| TempDir::new_in(temporary).ok());
        Self {
            obstacle: protected
                .first()
                .and_then(|_| sandbox::obstacle(&protected)),
            environment,
            protected,
            scratch,
        }
    }

    /// Why commands cannot be kept from the protected paths, if they cannot.
    pub(crate) fn obstacle(&self) -> Option<&str> {
        self.obstacle.as_deref()
    }

    pub(crate) fn redact(&self, text: String) -> String {
        self.environment.redact(text)
    }

    pub(crate) fn withhold(&mut self, secret: &str) {
        self.environment.withhold(secret);
    }

    pub(crate) fn finds_secret(&self, text: &str) -> bool {
        self.environment.finds_secret(text)
    }

    pub(crate) fn temporary_folder(&self) -> PathBuf {
        self.environment.temporary_folder()
    }

    /// The end of the command's output and its exit code; an error unless that is 0. The command
    /// may read and delete the files in the `lent` folders, also inside a protected one.
    pub(crate) async fn run(
        &self,
        folder: &Path,
        line: &str,
        limit: Duration,
        lent: &[PathBuf],
    ) -> Result<String, String> {
        let failed = |error: io::Error| format!("Cannot start bash: {error}.");
        let group = Group::new().map_err(failed)?;
        let mut child = self.spawn(folder, line, &group, lent).map_err(failed)?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (mut output, mut early_errors) = (Tail::default(), Tail::default());
        let status = {
            let reading = async { tokio::join!(output.fill(stdout), early_errors.fill(stderr)) };
            let waiting = async {
                let status = timeout(limit, child.wait()).await;
                drop(group);
                status
            };
            tokio::pin!(reading, waiting);
            tokio::select! {
                _ = &mut reading => waiting.await,
                status = &mut waiting => {
                    let _ = timeout(DRAIN_LIMIT, reading).await;
                    status
                }
            }
        };
        let text = early_errors.text(&self.environment) + &output.text(&self.environment);
        match status {
            Ok(Ok(status)) => match status.code() {
                Some(0) => Ok(format!("{text}[exit code 0]")),
                Some(code) => Err(format!("{text}[exit code {code}]")),
                None => Err(format!("{text}[ended by {status}]")),
            },
            Ok(Err(error)) => Err(format!("{text}[lost the command: {error}]")),
            Err(_) => Err(format!(
                "{text}[timed out after {} s, and was ended]",
                limit.as_secs()
            )),
        }
    }

    /// The path that a variable holds for commands.
    pub(crate) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.environment.path_in(variable)
    }

    /// A program that only reads, and that nothing in `folder` can turn to more.
    pub(crate) fn reader(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = self.command(program, folder);
        command
            .env("PATH", self.environment.path_outside(folder))
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_CONFIG_PARAMETERS", READING_GIT)
            // The options in ripgrep's config file can name a program to run.
            .env_remove("RIPGREP_CONFIG_PATH");
        command
    }

    fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let scratch = self.scratch.iter().map(TempDir::path);
        let mut command = Command::new(program);
        command
            .current_dir(folder)
            .env_clear()
            .envs(self.environment.variables())
            .envs(scratch.map(|scratch| ("TMPDIR", scratch)))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    fn spawn(
        &self,
        folder: &Path,
        line: &str,
        group: &Group,
        lent: &[PathBuf],
    ) -> io::Result<Child> {
        #[cfg(unix)]
        let bash = "bash";
        #[cfg(windows)]
        let bash = git_bash::find(&self.environment.path_outside(folder))?;
        let mut command = match is_read_only(line) {
            true => self.reader(bash, folder),
            false => self.command(bash, folder),
        };
        // Git Bash unquotes its arguments by rules of its own, which would turn `\\` into `\`.
        // The line that ran would then not be the one that was checked.
        let line = if cfg!(windows) {
            command.env("HANDRAISE_LINE", line);
            r#"eval "$HANDRAISE_LINE""#
        } else {
            line
        };
        // One pipe keeps output and errors in order. Only a syntax error comes before this.
        command.args(["--norc", "-c", &format!("exec 2>&1; {line}")]);
        group.start(&mut command, |command| {
            if self.protected.is_empty() || self.obstacle.is_some() {
                return command.spawn();
            }
            sandbox::spawn(command, &self.protected, lent)
        })
    }
}

/// The end of a stream, in bounded memory.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    total: usize,
}

impl Tail {
    async fn fill(&mut self, stream: Option<impl AsyncRead + Unpin>) {
        const KEPT: usize = MAX_OUTPUT_CHARS * 4 + 4;
        let Some(mut stream) = stream else { return };
        let mut buffer = vec![0; 16 * 1024];
        while let Ok(count @ 1..) = stream.read(&mut buffer).await {
            self.total += count;
            self.bytes.extend_from_slice(&buffer[..count]);
            self.bytes.drain(..self.bytes.len().saturating_sub(KEPT));
        }
    }

    /// Secrets are covered before the cut, which could otherwise leave half of one.
    fn text(&self, environment: &Environment) -> String {
        let text = environment.redact(String::from_utf8_lossy(&self.bytes).into_owned());
        let mut text = match text.char_indices().nth_back(MAX_OUTPUT_CHARS - 1) {
            Some((start @ 1.., _)) => format!(
                "[Cut: the last {MAX_OUTPUT_CHARS} characters of {} bytes.]\n{}",
                self.total,
                &text[start..]
            ),
            _ => text,
        };
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }
}
