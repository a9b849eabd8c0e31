//! Names an asker's project, branch and machine. It reads git's files itself, since starting git
//! would take longer than the rest of an ask.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use handraise_inbox::Asker;

struct Repository {
    root: PathBuf,
    /// Holds `HEAD`.
    git: PathBuf,
}

pub(crate) fn in_folder(folder: &Path, agent: &str, conversation: Option<&str>) -> Asker {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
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

    /// `origin`, else the first.
    fn remote(&self) -> Option<String> {
        let common = read_to_string(self.git.join("commondir")).unwrap_or_default();
        let config = std::fs::read(self.git.join(common.trim()).join("config")).ok()?;
        let config = String::from_utf8_lossy(&config);
        let mut section = "";
        let urls = config.lines().map(str::trim).filter_map(|line| {
            if line.starts_with('[') {
                section = line;
            }
            let (key, url) = line.split_once('=')?;
            (section.starts_with("[remote ") && key.trim() == "url")
                .then(|| (section, url.trim().trim_matches('"')))
        });
        let (_, url) =
            urls.min_by_key(|(section, _)| !section.starts_with("[remote \"origin\"]"))?;
        // A relative remote, such as `../origin`, would be one name for unrelated projects.
        normalised(url).or_else(|| {
            Some(
                self.root
                    .join(url)
                    .canonicalize()
                    .ok()?
                    .display()
                    .to_string(),
            )
        })
    }
}

/// `host/path`, whatever the protocol and the credentials. None for a folder.
fn normalised(remote: &str) -> Option<String> {
    let (authority, path) = match remote.split_once("://") {
        Some((_, rest)) => {
            // The last `@`, since a password may hold any character.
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
fn machine() -> Option<String> {
    Some(
        rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned(),
    )
}

#[cfg(not(unix))]
fn machine() -> Option<String> {
    crate::environment::variable("COMPUTERNAME")
}

#[cfg(test)]
mod tests {
    use super::normalised;

    #[test]
    fn every_way_to_a_repository_has_one_name() {
        for remote in [
            "https://example.com/team/app",
            "https://Example.COM/team/app.git/",
            "https://ci:s3cret@example.com/team/app.git",
            "https://ci:p@ss/word@example.com/team/app.git",
            "https://example.com/team/app.git?token=s3cret",
            "ssh://git@example.com:2222/team/app.git",
            "git@example.com:team/app.git",
            "example.com:/team/app",
        ] {
            assert_eq!(
                normalised(remote).unwrap(),
                "example.com/team/app",
                "{remote}"
            );
        }
        for folder in ["../origin", "/srv/app.git", r"C:\app", "./a:b"] {
            assert_eq!(normalised(folder), None, "{folder}");
        }
    }
}
