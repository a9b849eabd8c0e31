//! Names an asker's project, branch and machine. It reads git's files itself, since starting git
//! would take longer than the rest of an ask.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use gix_config::Source;
use handraise_inbox::Asker;

struct Repository {
    root: PathBuf,
    /// The folder that holds `HEAD`.
    git: PathBuf,
}

pub(crate) fn in_folder(folder: &Path, agent: &str, conversation: Option<&str>) -> Asker {
    let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let repository = folder.ancestors().find_map(Repository::at);
    let root = repository
        .as_ref()
        .map_or(&folder, |repository| &repository.root);
    let mut asker = Asker::new(agent);
    asker.project = repository
        .as_ref()
        .and_then(Repository::remote)
        .unwrap_or_else(|| root.display().to_string());
    asker.conversation = conversation
        .filter(|id| !id.trim().is_empty())
        .map(str::to_owned);
    asker.machine = machine();
    asker.folder = Some(folder.display().to_string());
    asker.branch = repository.as_ref().and_then(Repository::branch);
    asker
}

/// A link in a project could lead to a device, which would be read for ever.
fn regular(path: PathBuf) -> Option<PathBuf> {
    path.is_file().then_some(path)
}

impl Repository {
    fn at(root: &Path) -> Option<Self> {
        let mut git = root.join(".git");
        // A worktree or a submodule has a file there, which points on.
        if git.is_file() {
            git = root.join(read_to_string(&git).ok()?.strip_prefix("gitdir:")?.trim());
        }
        git.join("HEAD").is_file().then(|| Self {
            root: root.to_owned(),
            git,
        })
    }

    fn branch(&self) -> Option<String> {
        let head = read_to_string(self.git.join("HEAD")).ok()?;
        // With reftables, `HEAD` names `.invalid`.
        head.trim()
            .strip_prefix("ref: refs/heads/")
            .filter(|&name| name != ".invalid")
            .map(str::to_owned)
    }

    /// The name of the remote `origin`, else of the first.
    fn remote(&self) -> Option<String> {
        // A worktree shares the config of the repository that it was made from.
        let common = regular(self.git.join("commondir")).and_then(|file| read_to_string(file).ok());
        let path = regular(
            self.git
                .join(common.unwrap_or_default().trim())
                .join("config"),
        )?;
        let config = gix_config::File::from_path_no_includes(path, Source::Local).ok()?;
        let urls = config.sections_by_name("remote")?.filter_map(|remote| {
            let is_origin = remote.header().subsection_name()? == "origin";
            Some((is_origin, remote.values("url").first()?.to_string()))
        });
        let (_, url) = urls.min_by_key(|(is_origin, _)| !is_origin)?;
        // A relative remote, such as `../origin`, would be one name for unrelated projects.
        let folder = || dunce::canonicalize(self.root.join(&url)).ok();
        normalised(&url).or_else(|| Some(folder()?.display().to_string()))
    }
}

/// Names a remote as `host/path`, whatever its protocol and credentials. A folder has no such name.
fn normalised(remote: &str) -> Option<String> {
    let (authority, path) = match remote.split_once("://") {
        Some((_, rest)) => {
            // The place follows the last `@`, since a password may hold any character.
            let place = rest.rsplit_once('@').map_or(rest, |(_, place)| place);
            place.split_once('/').unwrap_or((place, ""))
        }
        None => remote
            .split_once(':')
            .filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?;
    let has_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
    let host = host
        .rsplit_once(':')
        .filter(has_port)
        .map_or(host, |(host, _)| host);
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    Some(format!(
        "{}/{}",
        host.to_lowercase(),
        path.strip_suffix(".git").unwrap_or(path)
    ))
}

#[cfg(unix)]
pub(crate) fn machine() -> Option<String> {
    let system = rustix::system::uname();
    Some(system.nodename().to_string_lossy().into_owned())
}

#[cfg(not(unix))]
pub(crate) fn machine() -> Option<String> {
    crate::environment::variable("COMPUTERNAME")
}
