//! `setup` and `doctor`, from where each installer puts the program. The suite `packages` runs the
//! installers themselves.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::Value;

use super::setup::{read, settings, user_with, write};
use crate::harness::{BINARY, Output, Running, User};

const CLAUDE: &str = ".claude.json";
const IN_PACKAGE: &str = "node_modules/@handraise/linux-x64/bin/handraise";

/// A copy of the program that moves about in its user's home folder.
struct Installed {
    user: User,
    program: PathBuf,
}

impl Installed {
    fn among(files: &[&str]) -> Self {
        let user = user_with(&Vec::from_iter(files.iter().map(|path| (*path, "{}"))));
        let program = user.home().join("handraise");
        // A file that this process had open could be busy in a child that another test has forked.
        Running::start(user.program("/bin/cp").arg(BINARY).arg(&program))
            .finish()
            .succeeds();
        Self { user, program }
    }

    fn move_to(&mut self, path: &str) {
        write(&self.user, path, "");
        let place = self.user.home().join(path);
        fs::rename(&self.program, &place).unwrap();
        self.program = place;
    }

    fn run(&self, args: &[&str]) -> Output {
        Running::start(self.user.program(&self.program).args(args)).finish()
    }

    fn registered(&self) -> Value {
        settings(&self.user, CLAUDE)["mcpServers"]["handraise"]["command"].take()
    }
}

#[test]
fn a_temporary_copy_is_refused_by_setup_and_named_by_doctor() {
    let mut copy = Installed::among(&[
        CLAUDE,
        ".claude/settings.json",
        ".cache/uv/CACHEDIR.TAG",
        ".cache/uv/archive-v0/Xq1/pyvenv.cfg",
        ".cache/pipx/CACHEDIR.TAG",
        ".cache/pipx/5ca1ab1e/pyvenv.cfg",
    ]);
    copy.user.run(&["setup"]).succeeds();
    let before = read(&copy.user, CLAUDE);
    let python = [".cache/uv/archive-v0/Xq1", ".cache/pipx/5ca1ab1e"]
        .map(|folder| (format!("{folder}/bin/handraise"), "`uv tool install`"));
    let node = [
        ".npm/_npx/5ca1ab1e",
        ".cache/pnpm/dlx/ab2cd3ef4gh5ij6kl7mn2op3qr/19a-2b",
        "tmp/xfs-5ca1ab1e/dlx-4242/.yarn/unplugged/handraise",
        "tmp/bunx-1000-handraise@latest",
        ".bun/install/cache/.bunx-1000/handraise@latest",
    ]
    .map(|folder| (format!("{folder}/{IN_PACKAGE}"), "`npm install --global`"));
    for (path, remedy) in python.iter().chain(&node) {
        copy.move_to(path);
        copy.run(&["setup"]).exits(1).says(path).says(remedy);
        assert_eq!(read(&copy.user, CLAUDE), before);
        let report = copy.run(&["doctor"]).exits(1).stdout;
        assert!(report.contains(remedy), "{report}");
        assert!(!report.contains("outdated"), "{report}");
    }
    copy.run(&["setup", "--remove"]).succeeds();
    assert_eq!(read(&copy.user, CLAUDE), "{}");
}

#[test]
fn a_temporary_copy_serves_where_there_is_no_host() {
    let mut copy = Installed::among(&[]);
    copy.move_to(&format!(".npm/_npx/5ca1ab1e/{IN_PACKAGE}"));
    copy.run(&["doctor"]).succeeds();
    copy.run(&["setup", "--inbox", "postgres://127.0.0.1/inbox"])
        .succeeds();
    assert!(read(&copy.user, ".handraise/config.toml").contains("postgres://"));
}

#[test]
fn a_lasting_copy_is_registered_though_its_place_looks_like_a_cache() {
    let mut copy = Installed::among(&[
        "uv/tools/handraise/CACHEDIR.TAG",
        "uv/tools/handraise/pyvenv.cfg",
        "target/CACHEDIR.TAG",
    ]);
    for path in [
        "uv/tools/handraise/bin/handraise",
        "target/x86_64/release/handraise",
        "dlx-2/bin/handraise",
        &format!("dlx/bunx-tools/lib/{IN_PACKAGE}"),
    ] {
        copy.move_to(path);
        copy.run(&["setup", "claude-code"]).succeeds();
        assert_eq!(copy.registered(), copy.program.to_str().unwrap());
        copy.run(&["doctor"]).succeeds();
    }
}

#[test]
fn a_link_that_outlives_the_version_is_registered_in_its_place() {
    let mut copy = Installed::among(&[]);
    for link in [
        "bin/handraise".to_owned(),
        format!("node_modules/.pnpm/{IN_PACKAGE}"),
    ] {
        let link = copy.user.home().join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        for (version, command) in [
            ("1.0.0", &["setup", "claude-code"][..]),
            ("2.0.0", &["doctor"]),
        ] {
            copy.move_to(&format!("node_modules/.pnpm/ours@{version}/{IN_PACKAGE}"));
            symlink(&copy.program, &link).unwrap();
            copy.run(command).succeeds();
            assert_eq!(copy.registered(), link.to_str().unwrap());
            fs::remove_file(&link).unwrap();
        }
    }
}
