//! Which files a call may name by their paths.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::Refusal;
use crate::Attachment;
use crate::text::shorten;

/// How much of a path a refusal repeats.
const SHOWN_CHARS: usize = 200;

/// Where [`Call::load_files`](crate::Call::load_files) may read.
#[derive(Clone, Debug)]
pub struct Reach {
    /// There is none for a program's or a person's own paths.
    fence: Option<Fence>,
    excepted: Vec<PathBuf>,
}

/// All are real paths, with no link in them.
#[derive(Clone, Debug)]
struct Fence {
    /// Where a relative path starts.
    start: PathBuf,
    /// The project and then the temporary folder, each only if it counts.
    folders: Vec<PathBuf>,
}

impl Reach {
    /// Any file that this process can read, for a path that a program or a person gave.
    pub fn anywhere() -> Self {
        Self {
            fence: None,
            excepted: Vec::new(),
        }
    }

    /// The files in the project's `folder` and in the temporary folder, for a path that a model
    /// gave. Such a path starts from the project, and counts by where its links and `..` lead.
    /// The root and an empty path count as neither folder, since they hold every file. Nor does a
    /// `temp` that is not absolute.
    pub fn project(folder: impl AsRef<Path>, temp: impl AsRef<Path>) -> Self {
        let start = real(folder.as_ref());
        let temp = Some(temp.as_ref()).filter(|temp| temp.is_absolute());
        let mut folders = Vec::from_iter([start.clone()].into_iter().chain(temp.map(real)));
        folders.retain(|folder| folder.parent().is_some());
        Self {
            fence: Some(Fence { start, folders }),
            excepted: Vec::new(),
        }
    }

    /// Leaves out the project if it holds the user's `home`. A desktop app starts its servers there,
    /// and that is no project.
    #[must_use]
    pub fn unless_home(mut self, home: impl AsRef<Path>) -> Self {
        let home = real(home.as_ref());
        if let Some(Fence { start, folders }) = &mut self.fence
            && home.starts_with(&start)
            && folders.first() == Some(start)
        {
            folders.remove(0);
        }
        self
    }

    /// Keeps a model out of `folder`, such as the inbox's home.
    #[must_use]
    pub fn except(mut self, folder: impl AsRef<Path>) -> Self {
        self.excepted.push(real(folder.as_ref()));
        self
    }

    /// Reads the file that `unread` names.
    pub(super) fn read(&self, unread: &Attachment) -> Result<Attachment, Refusal> {
        let written = unread.path.as_deref().unwrap_or_default();
        let name = &unread.name;
        let media_type = Some(&*unread.media_type).filter(|named| !named.is_empty());
        let read = match &self.fence {
            None => {
                Attachment::read_as(written.as_ref(), name, media_type, |path| File::open(path))
            }
            Some(fence) => {
                let real = self.find(fence, written);
                let real = real.ok_or_else(|| fence.refusal(written))?;
                Attachment::read_as(&real, name, media_type, open)
            }
        };
        read.map_err(|error| Refusal::of_file("attachments", &error))
    }

    /// Where the path leads, if that is within reach.
    fn find(&self, fence: &Fence, written: &str) -> Option<PathBuf> {
        let is_inside = |path: &Path| {
            fence.folders.iter().any(|folder| path.starts_with(folder))
                && !self.excepted.iter().any(|folder| path.starts_with(folder))
        };
        let is_known = |path: &Path| {
            let mut known = fence.folders.iter().chain([&fence.start]);
            is_inside(path) || known.any(|folder| folder.starts_with(path))
        };
        let mut path = PathBuf::new();
        for part in fence.start.join(written).components() {
            // A path that went out and came back would show that the folder outside exists.
            if part == Component::ParentDir && !is_known(&path.canonicalize().ok()?) {
                return None;
            }
            path.push(part);
        }
        path.canonicalize().ok().filter(|real| is_inside(real))
    }
}

impl Fence {
    /// A missing file gets the same words as one that is outside, so that they reveal nothing.
    fn refusal(&self, written: &str) -> Refusal {
        let places = Vec::from_iter(self.folders.iter().map(|folder| folder.to_string_lossy()));
        let remedy = match places.is_empty() {
            true => "no folder is, so send `data`, with the file in base64".to_owned(),
            false => format!("a file must be in {}", places.join(" or ")),
        };
        let problem = format!(
            "names {:?}, but there is no such file within reach: {remedy}",
            shorten(written, SHOWN_CHARS)
        );
        Refusal::new("attachments", problem)
    }
}

/// Where a folder really is, or will be once it is made.
fn real(folder: &Path) -> PathBuf {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let through = |start: &Path| {
        let rest = folder.strip_prefix(start).ok()?;
        Some(PathBuf::from_iter(
            start.canonicalize().ok()?.iter().chain(rest),
        ))
    };
    folder
        .ancestors()
        .find_map(through)
        .unwrap_or(folder.clone())
}

/// Opens a real path, and fails if a link has been put into it since it was checked. A model with a
/// shell could otherwise swap a folder for a link at the right moment.
#[cfg(unix)]
fn open(real: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, openat};

    // This way of opening a folder needs no right to list it.
    #[cfg(target_os = "linux")]
    const PASS: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const PASS: OFlags = OFlags::RDONLY;

    let plain = OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut at = rustix::fs::open("/", plain | PASS, Mode::empty())?;
    for name in real.parent().unwrap_or(real).iter().skip(1) {
        at = openat(at, name, plain | PASS | OFlags::DIRECTORY, Mode::empty())?;
    }
    // Opening a FIFO would otherwise wait for a writer.
    let reading = plain | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
    let name = real.file_name().unwrap_or_default();
    Ok(openat(at, name, reading, Mode::empty())?.into())
}

#[cfg(not(unix))]
fn open(real: &Path) -> io::Result<File> {
    File::open(real)
}
