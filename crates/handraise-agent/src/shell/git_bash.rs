//! Finds Bash on Windows. The one on the usual `PATH` is WSL's, which runs commands in another
//! system, with other paths and variables.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

/// The folders that hold WSL's launchers.
const WSL: [&str; 2] = ["System32", "WindowsApps"];

/// The Bash that came with a Git in `path`, else any other there that is not WSL's.
pub(super) fn find(path: &OsStr) -> io::Result<PathBuf> {
    let folders = || std::env::split_paths(path).filter(|folder| folder.is_absolute());
    let with_git = folders().filter(|folder| folder.join("git.exe").is_file());
    let beside_git = with_git.filter_map(|folder| {
        // Git lies in `cmd`, `bin` or `mingw64\bin`. The Bash in `bin` adds the Unix tools to `PATH`.
        let mut tops = folder.ancestors().skip(1).take(2);
        let top = tops.find(|top| top.join("cmd/git.exe").is_file())?;
        Some(top.join("bin").join("bash.exe"))
    });
    let others = folders().filter(|folder| !is_wsls(folder));
    let mut all = beside_git.chain(others.map(|folder| folder.join("bash.exe")));
    all.find(|bash| bash.is_file()).ok_or_else(|| {
        io::Error::other(
            "it was not found, and WSL's is not used. The user must install Git for Windows",
        )
    })
}

fn is_wsls(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    WSL.iter().any(|wsl| name.eq_ignore_ascii_case(wsl))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn gits_bash_is_preferred_and_wsls_is_never_taken() {
        let disk = tempfile::tempdir().unwrap();
        let at = |path: &str| disk.path().join(path);
        for file in [
            "Windows/system32/bash.exe",
            "WindowsApps/bash.exe",
            "msys/bash.exe",
            "Git/bin/bash.exe",
            "Git/cmd/git.exe",
            "Git/mingw64/bin/git.exe",
        ] {
            fs::create_dir_all(at(file).parent().unwrap()).unwrap();
            fs::write(at(file), "").unwrap();
        }
        let found = |later: &[&str]| {
            let folders = ["Windows/system32", "WindowsApps"].iter().chain(later);
            find(&std::env::join_paths(folders.map(|folder| at(folder))).unwrap())
        };
        for git in ["Git/cmd", "Git/mingw64/bin"] {
            assert_eq!(found(&["msys", git]).unwrap(), at("Git/bin/bash.exe"));
        }
        assert_eq!(found(&["msys"]).unwrap(), at("msys/bash.exe"));
        let missing = found(&[]).unwrap_err().to_string();
        assert!(missing.contains("install Git for Windows"), "{missing}");
    }
}
