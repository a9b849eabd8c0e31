//! The user's machine, as far as it decides where hosts and handraise are found.

use std::env::{consts::EXE_SUFFIX, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Where the user's hosts keep their settings, and how they can start this copy of handraise.
#[derive(Debug)]
pub struct Machine {
    user_home: Option<PathBuf>,
    variable: fn(&str) -> Option<OsString>,
    /// This path is absolute, since a host that was started from a desktop has another `PATH`.
    pub(crate) program: String,
    /// The value of `HANDRAISE_HOME`, which the settings must repeat as some hosts strip variables.
    pub(crate) handraise_home: Option<String>,
}

impl Machine {
    /// Takes the canonical path of handraise, and a way to look up an environment variable.
    pub fn new(
        program: PathBuf,
        user_home: Option<PathBuf>,
        variable: fn(&str) -> Option<OsString>,
    ) -> Result<Self> {
        let mut machine = Self {
            user_home,
            variable,
            program: String::new(),
            handraise_home: None,
        };
        // A package manager's link outlives the version that it points to.
        let is_link = |link: &PathBuf| dunce::canonicalize(link).is_ok_and(|to| to == program);
        let link = machine.on_path("handraise").into_iter().find(is_link);
        let link = link.or_else(|| crate::installers::pnpm_link(&program).filter(is_link));
        machine.program = text(&link.unwrap_or(program))?;
        machine.handraise_home = machine
            .path_in("HANDRAISE_HOME")
            .as_deref()
            .map(text)
            .transpose()?;
        Ok(machine)
    }

    /// The absolute path by which this copy of handraise is best started later on.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The folder that `variable` names, else `usual` in the user's home folder.
    pub(crate) fn folder(&self, variable: &str, usual: &str) -> Result<PathBuf> {
        self.path_in(variable).map_or_else(|| self.home(usual), Ok)
    }

    /// `path` in the user's home folder.
    pub(crate) fn home(&self, path: &str) -> Result<PathBuf> {
        (self.user_home.as_ref().map(|home| home.join(path)))
            .ok_or_else(|| Error::Other("cannot find the home folder: set HOME".to_owned()))
    }

    /// The folder in which desktop applications keep their settings.
    pub(crate) fn application_settings(&self) -> Result<PathBuf> {
        if cfg!(target_os = "macos") {
            self.home("Library/Application Support")
        } else if cfg!(windows) {
            self.folder("APPDATA", "AppData/Roaming")
        } else {
            self.folder("XDG_CONFIG_HOME", ".config")
        }
    }

    /// The value of a variable, unless that is empty.
    pub(crate) fn value(&self, variable: &str) -> Option<String> {
        let value = (self.variable)(variable)?.into_string().ok();
        value.filter(|value| !value.is_empty())
    }

    /// Each file of this name in the folders of `PATH`.
    pub fn on_path(&self, program: &str) -> Vec<PathBuf> {
        split_paths(&(self.variable)("PATH").unwrap_or_default())
            .map(|folder| folder.join(format!("{program}{EXE_SUFFIX}")))
            .filter(|file| file.is_absolute() && file.is_file())
            .collect()
    }

    pub(crate) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute((self.variable)(variable)?).ok()
    }
}

fn text(path: &Path) -> Result<String> {
    let refusal = || {
        format!(
            "{} is not UTF-8, so no host's settings can name it",
            path.display()
        )
    };
    path.to_str()
        .map(str::to_owned)
        .ok_or_else(|| Error::Other(refusal()))
}
