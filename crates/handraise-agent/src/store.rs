//! Runs, and keeping them on disk.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use handraise::{Attachment, write_private_file};
use serde::{Deserialize, Serialize};

use crate::state::State;
use crate::{Error, ModelId, Settings};

/// Format 2 added pictures, files and the model of each thread, and reads format 1.
const FORMAT: u32 = 2;

/// One task, and all that was done on it so far.
#[derive(Debug)]
pub struct Run {
    id: String,
    pub(crate) setup: Option<Setup>,
    pub(crate) state: State,
    file: Option<LockedFile>,
}

/// What a run last worked with. It holds no key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Setup {
    /// The project's folder.
    pub folder: PathBuf,
    /// The model.
    pub model: ModelId,
    /// Its server, unless that is the provider's own.
    pub base_url: Option<String>,
    /// How the run behaves.
    pub settings: Settings,
}

/// A folder of stored runs. One process at a time can hold a run.
#[derive(Clone, Debug)]
pub struct Runs {
    folder: PathBuf,
}

#[derive(Debug)]
struct LockedFile {
    path: PathBuf,
    lock: File,
}

#[derive(Serialize, Deserialize)]
struct Stored<S> {
    format: u32,
    setup: Option<Setup>,
    state: S,
}

impl Run {
    /// A run that lives in memory alone.
    pub fn new(task: impl Into<String>) -> Self {
        Self {
            id: handraise::new_id(),
            setup: None,
            state: State::new(task.into()),
            file: None,
        }
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What it last worked with. None until it starts.
    pub fn setup(&self) -> Option<&Setup> {
        self.setup.as_ref()
    }

    /// Whether the task is done, and no assumption is open.
    pub fn is_over(&self) -> bool {
        self.state.is_finished && self.state.questions.open().is_empty()
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        let Some(LockedFile { path, .. }) = &self.file else {
            return Ok(());
        };
        let stored = Stored {
            format: FORMAT,
            setup: self.setup.clone(),
            state: &self.state,
        };
        let json = serde_json::to_vec(&stored).map_err(io::Error::from);
        (json.and_then(|json| write_private_file(path, &json)))
            .map_err(Error::io("store the run in", path))?;
        if self.is_over() {
            let _ = fs::remove_dir_all(files_of(path));
        }
        Ok(())
    }

    /// Stores a file's bytes beside the run until that is over. The run itself only refers to them,
    /// since it is written anew at every step.
    pub(crate) fn keep(&self, file: &Attachment) -> Result<(), Error> {
        let (Some(run), Some(bytes)) = (&self.file, file.bytes()) else {
            return Ok(());
        };
        let path = place_of(file, &run.path);
        write_private_file(&path, bytes).map_err(Error::io("store a file in", path))
    }
}

impl Runs {
    /// The runs in `folder`, which is made when the first is stored.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
        }
    }

    /// A new run, stored at every step from its start.
    pub fn create(&self, task: impl Into<String>) -> Result<Run, Error> {
        handraise::create_private_folder(&self.folder)
            .map_err(Error::io("create", &self.folder))?;
        let mut run = Run::new(task);
        run.file = Some(self.lock(&run.id)?);
        Ok(run)
    }

    /// The run whose id starts with `prefix`.
    pub fn open(&self, prefix: &str) -> Result<Run, Error> {
        let mut ids = self.ids()?;
        ids.retain(|id| id.starts_with(prefix));
        match ids.as_slice() {
            [id] => self.load(id),
            [] => Err(Error::NoSuchRun(format!("there is no run {prefix:?}"))),
            _ => Err(Error::NoSuchRun(format!(
                "{prefix:?} fits several runs: {}",
                ids.join(", ")
            ))),
        }
    }

    /// The run that last worked in `project`.
    pub fn last_in(&self, project: &Path) -> Result<Run, Error> {
        let project = project.canonicalize().map_err(Error::io("find", project))?;
        for id in self.ids()? {
            // A damaged run of another folder must not stand in the way.
            let stored = read::<serde::de::IgnoredAny>(&self.path(&id));
            if stored.is_ok_and(|run| run.setup.is_some_and(|setup| setup.folder == project)) {
                return self.load(&id);
            }
        }
        Err(Error::NoSuchRun(format!(
            "there is no run in {}",
            project.display()
        )))
    }

    /// The ids of the stored runs, the last to be written first.
    fn ids(&self) -> Result<Vec<String>, Error> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io("read", &self.folder))?,
        };
        let dated = entries.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let id = name.strip_suffix(".json")?.to_owned();
            Some((Reverse(entry.metadata().ok()?.modified().ok()?), id))
        });
        let mut dated: Vec<_> = dated.collect();
        dated.sort();
        Ok(dated.into_iter().map(|(_, id)| id).collect())
    }

    fn load(&self, id: &str) -> Result<Run, Error> {
        let file = self.lock(id)?;
        let mut stored: Stored<State> =
            read(&file.path).map_err(Error::io("read the run in", &file.path))?;
        // In format 1, only the setup says which model wrote the replies.
        for thread in stored
            .state
            .threads_mut()
            .filter(|thread| thread.model.is_none())
        {
            thread.model = stored.setup.as_ref().map(|setup| setup.model.clone());
        }
        for kept in stored.state.files_mut() {
            // The run can go on without a file that is gone.
            if let Ok(bytes) = fs::read(place_of(kept, &file.path)) {
                *kept = kept.with_bytes(bytes);
            }
        }
        Ok(Run {
            id: id.to_owned(),
            setup: stored.setup,
            state: stored.state,
            file: Some(file),
        })
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    /// The lock has a file of its own, since each save replaces the run's.
    fn lock(&self, id: &str) -> Result<LockedFile, Error> {
        let path = self.path(id);
        let lock_path = path.with_extension("lock");
        let lock = File::create(&lock_path).map_err(Error::io("create", &lock_path))?;
        match lock.try_lock() {
            Ok(()) => Ok(LockedFile { path, lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(id.to_owned())),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", lock_path)(cause)),
        }
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread forked still shares the handle.
        let _ = self.lock.unlock();
        if !self.path.exists() {
            let _ = fs::remove_file(self.path.with_extension("lock"));
        }
    }
}

fn read<S: serde::de::DeserializeOwned>(path: &Path) -> io::Result<Stored<S>> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let bytes = fs::read(path)?;
    // The version is read by itself, since the rest of a newer format need not parse.
    if serde_json::from_slice::<Version>(&bytes)?.format > FORMAT {
        return Err(io::Error::other("a newer handraise stored it"));
    }
    Ok(serde_json::from_slice(&bytes)?)
}

fn files_of(run: &Path) -> PathBuf {
    run.with_extension("files")
}

/// An id comes from the handler, so it is not trusted to be a file's name.
fn place_of(file: &Attachment, run: &Path) -> PathBuf {
    let name = file.id.chars().filter(char::is_ascii_alphanumeric);
    files_of(run).join(String::from_iter(name))
}
