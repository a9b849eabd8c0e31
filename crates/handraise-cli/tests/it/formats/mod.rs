//! What a release stored, every later one must open.
//!
//! The release's own binary wrote the fixtures, and they are never edited. Each test uses one as
//! its owner would after an upgrade. `tests/fixtures/README.md` says what each file holds.

mod config;
// The release wrote these on Unix, with its paths and its shell's lines.
#[cfg(unix)]
mod hosts;
mod inboxes;
mod unfinished;
mod unknown_via;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::User;

/// `$HOME` when the fixtures were recorded.
const RECORDED_HOME: &str = "/srv/owner";

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name]
        .iter()
        .collect()
}

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

fn read_json(name: &str) -> Value {
    serde_json::from_str(&read(name)).unwrap()
}

/// Every file under `folder`, by its path from there.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inner = files(&entry.path()).into_iter();
            found.extend(inner.map(|(path, content)| (name.join(path), content)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Recorded text, with its paths leading into this user's home.
fn relocated(text: &str, user: &User) -> String {
    text.replace(RECORDED_HOME, user.home().to_str().unwrap())
}

/// Makes the user's project the one that the fixtures were recorded in.
fn enter_the_shop(user: &User) {
    let git = user.project().join(".git");
    write(&git.join("HEAD"), "ref: refs/heads/main\n");
    let remote = "[remote \"origin\"]\nurl = https://example.com/shop";
    write(&git.join("config"), remote);
}

/// A user whose `~/.handraise` is the one that 0.1.0 left.
fn with_released_home() -> User {
    let user = User::new();
    for (path, mut content) in files(&fixture("0.1.0/sqlite/home")) {
        if path.starts_with("runs") {
            content = relocated(str::from_utf8(&content).unwrap(), &user).into();
        }
        write(&user.state().join(path), content);
    }
    user
}

fn json_lines(text: &str) -> Vec<Value> {
    let lines = text.lines().map(serde_json::from_str);
    lines.collect::<Result<_, _>>().unwrap()
}

/// An export's entries of one kind.
fn entries(export: &str, kind: &str) -> Vec<Value> {
    let lines = json_lines(export).into_iter();
    lines.filter_map(|line| line.get(kind).cloned()).collect()
}

/// An export's records, without `presence`, which depends on how long ago the asker left.
fn records(export: &str) -> Vec<Value> {
    let record = |mut entry: Value| {
        entry["record"].as_object_mut().unwrap().remove("presence");
        entry["record"].take()
    };
    entries(export, "request").into_iter().map(record).collect()
}

/// The id of an export's first request that opens with `question`.
fn id_of(export: &str, question: &str) -> String {
    let asks = |record: &Value| record["request"]["questions"][0]["question"] == question;
    let record = records(export).into_iter().find(asks).unwrap();
    record["id"].as_str().unwrap().to_owned()
}

/// As equality, but a later release may add fields.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, field) in fields {
                assert_keeps(&now[name], field, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_keeps(now, then, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}
