//! Puts handraise into a host's settings, takes it out again, and checks what is there.

mod hook_line;
mod registration;
mod undo;

use std::path::Path;

pub(crate) use self::registration::{FORBIDDEN, LIMIT_SECONDS, Registration, WAITING_WHILE_AWAY};
use self::undo::Undo;
use crate::error::{Error, Result};
use crate::{Edit, Host, Machine, SettingsFile};

/// A host's settings files as they are, each with what must hold in it.
pub struct Installation {
    host: &'static Host,
    /// The first lists the host's MCP servers.
    files: Vec<(SettingsFile, Vec<Edit>)>,
    hindrances: Vec<String>,
    /// Whether the files are as release 0.1.0 left them, which still works.
    takes_only_questions: bool,
}

/// A settings file that is changed in memory, and known to be writable.
pub struct Rewrite {
    /// The file, with its changes.
    pub file: SettingsFile,
    /// The edits that were taken out, if this is a removal.
    removed: Option<Vec<Edit>>,
}

/// The outcome of a check.
#[derive(Debug)]
pub enum Finding {
    /// All is well with what this names.
    Fine(String),
    /// It was not checked, for this reason.
    Skipped(&'static str),
    /// Each problem, with its remedy.
    Problems(Vec<String>),
}

impl Installation {
    /// Reads the host's files. One that is missing counts as empty.
    pub fn read(host: &'static Host, machine: &Machine) -> Result<Self> {
        let files = host
            .files
            .iter()
            .map(|file| SettingsFile::read((file.path)(machine)?));
        let files = files.collect::<Result<Vec<_>>>()?;
        let edits = |takes_stops| {
            let ours = Registration::new(host, machine, &files, takes_stops);
            Vec::from_iter(host.files.iter().map(|file| (file.edits)(&ours)))
        };
        // Each later set-up of a host with hooks names the commands that it denies to the agent.
        let mut texts = files.iter().filter_map(|file| file.before.as_ref());
        let takes_only_questions = host.has_hooks()
            && !texts.any(|text| text.contains(FORBIDDEN[1]))
            && (files.iter().zip(edits(false))).all(|(file, older)| file.holds(&older));
        let edits = edits(true);
        Ok(Self {
            host,
            hindrances: (host.client.hindrances)(machine, &files[0]),
            files: files.into_iter().zip(edits).collect(),
            takes_only_questions,
        })
    }

    /// The files that must change for handraise to work. It fails unless all of them can.
    pub fn add(self) -> Result<Vec<Rewrite>> {
        if self.is_by_url() {
            return Err(Error::Settings(format!(
                "{} reaches handraise by a URL already, so it was left alone. To replace that, remove the entry and run `handraise setup {} --inbox URL`",
                self.servers().path.display(),
                self.host.name
            )));
        }
        let rewrites = self.files.into_iter().map(|(mut file, edits)| {
            file.apply(&edits)?;
            Ok(Rewrite {
                file,
                removed: None,
            })
        });
        writable(rewrites.collect::<Result<_>>()?)
    }

    /// The files that must change for handraise to be gone. It fails unless all of them can.
    pub fn remove(self) -> Result<Vec<Rewrite>> {
        let theirs = usize::from(self.is_by_url());
        let rewrites = self
            .files
            .into_iter()
            .skip(theirs)
            .map(|(mut file, edits)| {
                file.revert(&edits);
                Rewrite {
                    file,
                    removed: Some(edits),
                }
            });
        writable(rewrites.collect())
    }

    /// Compares the files with what [`Installation::add`] would make of them.
    pub fn check(self) -> Result<Finding> {
        if self.is_by_url() {
            return Ok(Finding::Skipped(
                "not checked, as it reaches handraise by a URL",
            ));
        }
        let remedy = format!("Run `handraise setup {}`", self.host.name);
        let place = self.servers().path.display().to_string();
        let mut problems = self.obstacles();
        let is_registered = self.servers().get(self.host.entry).is_some();
        if self.takes_only_questions && problems.is_empty() {
            return Ok(Finding::Fine(format!(
                "{place}, as an earlier release set it up. {remedy} to get its approvals too"
            )));
        }
        for (mut file, edits) in self.files {
            file.apply(&edits)?;
            let paths: Vec<_> = file.changes.iter().map(|change| &*change.path).collect();
            if is_registered && !paths.is_empty() {
                let (file, paths) = (file.path.display(), paths.join("`, `"));
                problems.push(format!(
                    "{file} has a missing or outdated `{paths}`. {remedy}"
                ));
            }
        }
        // Many have an editor installed in which they run no agent.
        if !is_registered && !self.host.has_hooks() {
            return Ok(Finding::Skipped("not set up: `handraise setup` adds it"));
        }
        if !is_registered {
            problems.push(format!("handraise is not in {place}. {remedy}"));
        }
        Ok(match problems.is_empty() {
            true => Finding::Fine(place),
            false => Finding::Problems(problems),
        })
    }

    /// The user's own settings that keep handraise from working, each with its remedy.
    pub fn obstacles(&self) -> Vec<String> {
        let mut found = self.hindrances.clone();
        for (file, _) in &self.files {
            for obstacle in self.host.obstacles {
                if file
                    .get(obstacle.path)
                    .is_some_and(|value| (obstacle.applies)(&value))
                {
                    let place = file.path.display();
                    found.push(format!(
                        "`{}` in {place} {}",
                        obstacle.path, obstacle.advice
                    ));
                }
            }
        }
        found
    }

    fn servers(&self) -> &SettingsFile {
        &self.files[0].0
    }

    /// Whether the user has pointed the host at a server's `/mcp`. Such an entry is theirs, and a
    /// command beside its URL would be ignored or refused.
    fn is_by_url(&self) -> bool {
        let entry = self.servers().get(self.host.entry).unwrap_or_default();
        ["url", "httpUrl", "serverUrl"]
            .iter()
            .any(|key| entry[key].is_string())
    }
}

impl Rewrite {
    /// Writes the file. The way back from an addition is kept under handraise's `home`.
    pub fn write(&self, home: &Path) -> Result<()> {
        let (file, undo) = (&self.file, Undo::of(&self.file, home));
        if let Some(edits) = &self.removed {
            file.write(undo.restored(file, edits).as_deref())?;
            undo.discard();
            return Ok(());
        }
        let text = file.after().unwrap_or_default();
        undo.record(file, &text)?;
        file.write(Some(&text))
    }
}

fn writable(mut rewrites: Vec<Rewrite>) -> Result<Vec<Rewrite>> {
    rewrites.retain(|rewrite| !rewrite.file.changes.is_empty());
    (rewrites.iter()).try_for_each(|rewrite| rewrite.file.check_writable())?;
    Ok(rewrites)
}
