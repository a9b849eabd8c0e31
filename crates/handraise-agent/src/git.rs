//! The files by which an edit could make git, even `git status`, run a command.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::{Folder, real_path};
use crate::shell::Shell;

/// The last parts of the keys whose values git runs, as in `diff.NAME.textconv`.
const PROGRAM_KEYS: &[&str] = &[
    "alternaterefscommand",
    "clean",
    "command",
    "driver",
    "external",
    "fsmonitor",
    "helper",
    "process",
    "program",
    "smudge",
    "sshcommand",
    "textconv",
];

/// Whether git obeys the file at `path`: one of its own, one that it reads settings from, or a
/// program that a setting names. What such a program loads in turn is not covered.
pub(crate) async fn obeys(path: &str, folder: &Folder, shell: &Shell) -> bool {
    let Ok(real) = folder.resolve(path) else {
        return false;
    };
    if is_own(path, &real, folder.root()) {
        return true;
    }
    // A submodule has settings of its own, and the folder may lie deep in a repository.
    let is_top = |place: &&Path| place.join(".git").exists();
    let mut tops: Vec<&Path> = real.ancestors().filter(is_top).collect();
    if tops.is_empty() {
        tops.push(folder.root());
    }
    for top in tops {
        let mut settings = Settings::read(top, folder, shell).await;
        settings.files.extend(usual_files(shell));
        if settings.has_file(&real, top) || settings.has_program(&real, top) {
            return true;
        }
    }
    false
}

fn is_own(written: &str, real: &Path, root: &Path) -> bool {
    let has_git_part = |path: &Path| {
        let inside = path.strip_prefix(root).unwrap_or(path);
        inside.iter().any(|part| {
            // Windows ignores closing dots and spaces, and macOS the case.
            let part = part.to_string_lossy();
            part.trim_end_matches(['.', ' '])
                .eq_ignore_ascii_case(".git")
        })
    };
    // `.git` may be a link to the real folder, or a file that names it.
    let dot_git = root.join(".git");
    let named = dot_git.is_file().then(|| fs::read_to_string(&dot_git).ok());
    let named = named.flatten();
    let named = named
        .as_deref()
        .and_then(|text| text.strip_prefix("gitdir:"));
    let git_folder = named.map_or(dot_git, |folder| root.join(folder.trim()));
    has_git_part(real)
        || has_git_part(Path::new(written))
        || real_path(&git_folder).is_ok_and(|folder| real.starts_with(folder))
}

/// Where git looks for the user's settings. It lists none of these while they are empty.
fn usual_files(shell: &Shell) -> impl Iterator<Item = PathBuf> {
    let under = |variable, file| Some(shell.path_in(variable)?.join(file));
    let files = [
        shell.path_in("GIT_CONFIG_SYSTEM"),
        shell.path_in("GIT_CONFIG_GLOBAL"),
        under("XDG_CONFIG_HOME", "git/config"),
        under("HOME", ".config/git/config"),
        under("HOME", ".gitconfig"),
    ];
    files.into_iter().flatten()
}

/// What one repository's settings refer to. Paths may be relative to its top.
#[derive(Default)]
struct Settings {
    /// An included file counts whether or not it exists, and whatever its condition.
    files: Vec<PathBuf>,
    command_lines: Vec<String>,
}

impl Settings {
    /// Git is asked, since only it knows all the places. Without git, there is nothing to steer.
    async fn read(top: &Path, folder: &Folder, shell: &Shell) -> Self {
        let mut settings = Self::default();
        let mut git = shell.reader("git", folder.root());
        // With no pager to look up, git lists what comes before a file that it cannot parse.
        git.args(["--no-pager", "config", "--list", "--show-origin", "--null"]);
        let Ok(output) = git.current_dir(top).env("LC_ALL", "C").output().await else {
            return settings;
        };
        let complaint = String::from_utf8_lossy(&output.stderr);
        let broken = complaint.trim_end().rsplit_once(" in file ");
        settings.files.extend(broken.map(|(_, file)| file.into()));

        let listing = String::from_utf8_lossy(&output.stdout);
        let mut parts = listing.split('\0');
        while let (Some(origin), Some(entry)) = (parts.next(), parts.next()) {
            let origin = origin.strip_prefix("file:").map(Path::new);
            let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
            if key == "include.path" || key.starts_with("includeif.") {
                let beside = origin.and_then(Path::parent).unwrap_or(top);
                settings.files.extend(match value.strip_prefix("~/") {
                    Some(rest) => shell.path_in("HOME").map(|home| home.join(rest)),
                    None => Some(beside.join(value)),
                });
            } else if PROGRAM_KEYS.contains(&key.rsplit('.').next().unwrap_or(key)) {
                settings.command_lines.push(value.to_lowercase());
            }
            settings.files.extend(origin.map(Path::to_owned));
        }
        settings.files.dedup();
        settings
    }

    fn has_file(&self, real: &Path, top: &Path) -> bool {
        let is_same = |file: PathBuf| file.as_os_str().eq_ignore_ascii_case(real);
        let files = self.files.iter();
        files
            .filter_map(|file| destination(top.join(file)))
            .any(is_same)
    }

    /// A command line can spell the top in many ways, so only the rest of the path is looked for.
    fn has_program(&self, real: &Path, top: &Path) -> bool {
        let inside = real.strip_prefix(top).unwrap_or(real).to_string_lossy();
        let inside = inside.replace('\\', "/").to_lowercase();
        let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        self.command_lines.iter().any(|line| {
            line.match_indices(&inside).any(|(at, found)| {
                !line[..at].ends_with(in_name) && !line[at + found.len()..].starts_with(in_name)
            })
        })
    }
}

/// Where a path leads, also by a link to a file that an edit has yet to make.
fn destination(mut path: PathBuf) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => break,
        }
    }
    real_path(&path).ok()
}
