//! How a host starts this copy of handraise.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};

const HOOK_ARGUMENTS: &str = " hook claude-code";

pub(crate) struct Program {
    /// Absolute, since a host that was started from a desktop has another `PATH`.
    pub(super) path: String,
    /// `HANDRAISE_HOME` where the user has set it, since some hosts strip variables.
    pub(super) home: Option<String>,
}

impl Program {
    pub(crate) fn current() -> Result<Self> {
        let real = env::current_exe().and_then(|path| path.canonicalize());
        let real = real.context("cannot tell where handraise is installed")?;
        // A package manager's link outlives the version that it points to.
        let link = on_path("handraise").find(|link| link.canonicalize().is_ok_and(|to| to == real));
        let home = path_in("HANDRAISE_HOME").map(|home| text(&home));
        Ok(Self {
            path: text(&link.unwrap_or(real))?,
            home: home.transpose()?,
        })
    }

    /// The line that Claude Code gives to a shell.
    pub(super) fn hook_command(&self) -> String {
        let home = self.home.as_deref().map(quoted);
        let prefix = home.map(|home| format!("HANDRAISE_HOME={home} "));
        format!(
            "{}{}{HOOK_ARGUMENTS}",
            prefix.unwrap_or_default(),
            quoted(&self.path)
        )
    }
}

pub(super) fn is_our_hook(command: &str) -> bool {
    let program = command.trim_end().strip_suffix(HOOK_ARGUMENTS);
    let name = program.and_then(|program| program.rsplit(['/', '\\']).next());
    name.is_some_and(|name| name.contains("handraise"))
}

pub(super) fn on_path(program: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let files = folders.into_iter().map(move |folder| folder.join(&name));
    files.filter(|file| file.is_absolute() && file.is_file())
}

/// The absolute path in an environment variable, if it is set to anything.
pub(super) fn path_in(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.ok_or_else(|| {
        anyhow!(
            "{} is not UTF-8, so no host's settings can name it",
            path.display()
        )
    })
}

fn quoted(word: &str) -> String {
    if word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
    {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
