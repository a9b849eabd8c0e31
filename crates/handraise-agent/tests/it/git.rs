//! No edit that needs no approval can make a read-only git command run a program.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use handraise_agent::{Approval, Run};

use crate::world::*;

const MONITOR: &str = "[core]\nfsmonitor = touch made; false\n";
const SCRIPT: &str = "#!/bin/sh\ntouch made\n";

fn git(world: &World, line: &str) {
    let mut git = Command::new("git");
    git.args(line.split(' ')).current_dir(world.path(""));
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    let output = git.output().expect("these tests need git");
    assert!(output.status.success(), "{output:?}");
}

fn repository(world: &World, settings: &str) {
    git(world, "init");
    git(world, "add .");
    let config = world.file(".git/config").unwrap();
    world.put(".git/config", config + settings);
}

async fn run(world: &World) {
    let variables = [
        ("PATH".into(), std::env::var_os("PATH").unwrap()),
        ("HOME".into(), world.outside("").into()),
    ];
    let agent = world.agent().environment(variables);
    agent.run(&mut Run::new(EXACT_TASK)).await.unwrap();
}

#[tokio::test]
async fn gits_own_files_need_approval_by_any_path() {
    let paths = [
        ".git/config",
        "src/../.git/hooks/pre-commit",
        "link/config",
        "sub/.GIT/config",
    ];
    let world = World::new(
        paths
            .map(|path| write(path, "new"))
            .into_iter()
            .chain([write(".gitignore", "x"), done()]),
    );
    world.put(".git/config", "old");
    symlink(world.path(".git"), world.path("link")).unwrap();
    world.person(["Deny", "Allow once", "Deny", "Deny"].map(choose));
    world.run(EXACT_TASK).await.unwrap();
    assert_eq!(world.asks().len(), 4);
    assert_eq!(world.file(".git/config").unwrap(), "old");
    assert_eq!(world.file(".git/hooks/pre-commit").unwrap(), "new");
}

#[tokio::test]
async fn a_file_that_the_settings_include_needs_approval_even_if_missing_or_broken() {
    for before in [None, Some(""), Some("[")] {
        let world = World::new([write("shared.cfg", MONITOR), bash("git status"), done()]);
        repository(&world, "[include]\npath = ../shared.cfg\n");
        if let Some(text) = before {
            world.put("shared.cfg", text);
        }
        world.person([choose("Deny")]);
        run(&world).await;
        assert_eq!(world.questions(), ["Change a file that git obeys?"]);
        assert_eq!(world.file("shared.cfg").as_deref(), before);
        assert_eq!(world.file("made"), None);
    }
}

#[tokio::test]
async fn so_does_every_other_file_that_they_name_and_no_other() {
    let obeyed = [
        "first.cfg",
        "conf/second.cfg",
        "later.cfg",
        "home.cfg",
        "linked.cfg",
        "dotfiles/gitconfig",
        "tools/to text.sh",
        "filter.py",
        "sub/own.cfg",
    ];
    let free = ["ext.sh", "filter", "conf/other.cfg", "sub/first.cfg"];
    let edits = obeyed.iter().chain(&free).map(|path| write(path, "new"));
    let mut world = World::new(edits.chain([done()]));
    world.settings.approval = Approval::Delegated;
    repository(
        &world,
        r#"
        [include]
        path = ../first.cfg
        path = ~/project/home.cfg
        path = link
        [includeIf "onbranch:later"]
        path = ../later.cfg
        [diff "doc"]
        textconv = sh './tools/to text.sh'
        [filter "notes"]
        clean = python $(git rev-parse --show-toplevel)/filter.py
        "#,
    );
    git(&world, "-C .. init project/sub");
    git(&world, "-C sub config include.path ../own.cfg");
    world.put("first.cfg", "[include]\npath = conf/second.cfg\n");
    world.put("dotfiles/gitconfig", "");
    symlink("../linked.cfg", world.path(".git/link")).unwrap();
    symlink(
        world.path("dotfiles/gitconfig"),
        world.outside(".gitconfig"),
    )
    .unwrap();
    run(&world).await;
    let mut written = [&obeyed[..], &free].concat();
    written.retain(|path| world.file(path).is_some_and(|text| text == "new"));
    assert_eq!(written, free);
}

#[tokio::test]
async fn a_read_only_command_runs_no_hook_and_no_monitor() {
    let hook = "hooks/post-index-change";
    // Writing a file again as it was makes `git diff` refresh the index.
    let world = World::new([
        write(hook, SCRIPT),
        write("README.md", "A shop.\n"),
        bash("git diff"),
        bash("git status"),
        done(),
    ]);
    repository(&world, &format!("{MONITOR}hooksPath = hooks\n"));
    world.put(hook, "");
    fs::set_permissions(world.path(hook), fs::Permissions::from_mode(0o755)).unwrap();
    run(&world).await;
    assert_eq!(world.file(hook).unwrap(), SCRIPT);
    assert_has(&world.results()[3], "README.md");
    assert_eq!(world.file("made"), None);
}
