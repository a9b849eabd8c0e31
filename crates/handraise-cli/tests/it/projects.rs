//! The project that a repository's config gives. Keys and remembered answers hang on it.

use std::fs;
use std::path::Path;

use crate::harness::User;

const APP: &str = "example.com/team/app";
const URL: &str = "https://example.com/team/app.git";

fn make_repository(git: &Path, config: &[u8]) {
    fs::create_dir_all(git).unwrap();
    fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
    fs::write(git.join("config"), config).unwrap();
}

#[track_caller]
fn check(user: &User, config: impl AsRef<[u8]>, project: &str) {
    make_repository(&user.project().join(".git"), config.as_ref());
    let record = user.record(&user.ask(&["Where?"]));
    let config = config.as_ref().escape_ascii();
    assert_eq!(record["asker"]["project"], project, "{config}");
}

fn origin(url: &str) -> String {
    format!("[remote \"origin\"]\n\turl = {url}\n")
}

#[test]
fn every_way_to_a_repository_has_one_name() {
    let user = User::new();
    for url in [
        "https://example.com/team/app",
        "https://Example.COM/team/app.git/",
        "https://ci:s3cret@example.com/team/app.git",
        "https://ci:p@ss/word@example.com/team/app.git",
        "https://example.com/team/app.git?token=s3cret",
        "ssh://git@example.com:2222/team/app.git",
        "git@example.com:team/app.git",
        "example.com:/team/app",
    ] {
        check(&user, origin(url), APP);
    }
}

#[test]
fn every_way_to_write_the_config_gives_that_name() {
    let user = User::new();
    for config in [
        origin("$url ; moved in May"),
        origin("$url # ask me@home"),
        origin("$url;moved"),
        origin("\"$url\" ; \"moved\""),
        origin("https://example.com/\"team\"/app.git"),
        origin(r#""https://ci:a;b#c\"d\\e@example.com/team/app.git""#),
        origin("https://example.com/\\\nteam/app.git"),
        origin("https://example.com/\\\nteam/app.git").replace('\n', "\r\n"),
        format!("\u{feff}{}", origin("$url")),
        "[Remote \"origin\"]\nURL=$url".to_owned(),
        "[remote \"origin\"] url = $url".to_owned(),
        "[remote.origin]\nurl = $url".to_owned(),
        "[remote \"origin\"]\n; url = old:a\n# url = old:b\npushurl = old:c\nurl = $url".to_owned(),
        format!(
            "[alias]\nx = a \\\n[remote \\\"origin\\\"] \\\nurl = old:a\n{}",
            origin("$url")
        ),
    ] {
        check(&user, config.replace("$url", URL), APP);
    }
    check(
        &user,
        [b"[user]\nname = Ren\xe9\n", origin(URL).as_bytes()].concat(),
        APP,
    );
}

#[test]
fn the_first_url_of_origin_counts_or_else_that_of_the_first_remote() {
    let user = User::new();
    let remote = |name: &str, url: &str| format!("[remote \"{name}\"]\nurl = {url}\n");
    for sections in [
        [remote("fork", "other:a"), origin(URL)],
        [remote("Origin", "other:a"), origin(URL)],
        [origin(URL), "url = other:a\n".to_owned()],
        [origin(URL), origin("other:a")],
        [remote("zeta", URL), remote("alpha", "other:a")],
        [
            "[remote \"origin\"]\nprune\n".to_owned(),
            remote("fork", URL),
        ],
        [
            "[submodule \"origin\"]\nurl = other:a\n".to_owned(),
            remote("fork", URL),
        ],
    ] {
        check(&user, sections.concat(), APP);
    }
}

#[test]
fn a_remote_that_is_a_folder_is_named_by_its_path_and_none_by_the_root() {
    let user = User::new();
    let (root, beside) = (user.project(), user.home().join("origin"));
    fs::create_dir(&beside).unwrap();
    for url in ["../origin", beside.to_str().unwrap()] {
        check(&user, origin(url), beside.to_str().unwrap());
    }
    for config in [
        origin(r"C:\\app"),
        origin("./a:b"),
        origin("\"open"),
        String::new(),
    ] {
        check(&user, config, root.to_str().unwrap());
    }
}

#[test]
fn a_worktree_has_its_own_branch_and_the_project_of_its_repository() {
    let user = User::new();
    let git = user.home().join("first/.git");
    make_repository(&git, origin(&format!("{URL} ; moved")).as_bytes());
    let own = git.join("worktrees/second");
    fs::create_dir_all(&own).unwrap();
    fs::write(own.join("HEAD"), "ref: refs/heads/fix\n").unwrap();
    fs::write(own.join("commondir"), "../..\n").unwrap();
    for pointer in [own.to_str().unwrap(), "../first/.git/worktrees/second"] {
        fs::write(
            user.project().join(".git"),
            format!("gitdir: {pointer}\r\n"),
        )
        .unwrap();
        let asker = user.record(&user.ask(&["Where?"]))["asker"].take();
        assert_eq!(
            (&asker["project"], &asker["branch"]),
            (&APP.into(), &"fix".into())
        );
    }
}
