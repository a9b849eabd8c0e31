//! What the first release stored, which every later one must open.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::User;
use crate::teams::on_postgres;

const ASK: &str = "POST /v1/requests?project=example.com/shop";

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures/v1", name]
        .iter()
        .collect()
}

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

/// The entries of one kind in the committed export.
fn entries(kind: &str) -> Vec<Value> {
    let export = read("export.jsonl");
    let lines = export.lines();
    let lines = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|line| line.get(kind).cloned()).collect()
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

fn check_whole(owner: &User) {
    let mut records = entries("request");
    for entry in &mut records {
        *entry = entry["record"].take();
        // It depends on how long ago its asker left.
        entry.as_object_mut().unwrap().remove("presence");
    }
    let listed = owner.run(&["list", "--all", "--json"]).succeeds().json();
    assert_keeps(&listed, &json!(records), "records");

    let id_of = |question: &str| {
        let asks = |record: &&Value| record["request"]["questions"][0]["question"] == question;
        records.iter().find(asks).unwrap()["id"].as_str().unwrap()
    };
    let checks = owner.run(&["wait", id_of("Which checks?"), "--dialect", "claude"]);
    assert_eq!(
        checks.succeeds().json()["answers"],
        json!({"Which checks?": "Lint (Recommended), Fuzz"})
    );

    let tokens: Value = serde_json::from_str(&read("tokens.json")).unwrap();
    let [agent, person, revoked] =
        ["agent", "person", "revoked"].map(|name| tokens[name].as_str().unwrap());
    let server = Served::by(owner);
    assert_eq!(
        server.call(revoked, "GET /v1/requests", &Value::Null).0,
        401
    );

    let database = json!({"question": "Which database?", "options": ["Postgres", "SQLite"]});
    let (_, recalled) = server.call(agent, ASK, &database);
    assert_eq!(recalled["status"], "remembered");
    assert_eq!(recalled["answers"][0]["selected"], json!(["SQLite"]));

    let git = owner.project().join(".git");
    fs::create_dir(&git).unwrap();
    fs::write(git.join("HEAD"), "").unwrap();
    let remote = "[remote \"origin\"]\nurl = https://example.com/shop";
    fs::write(git.join("config"), remote).unwrap();
    let keyed = ["What name?", "--agent=ci", "--key=release-1"];
    let again = owner.record(&owner.ask(&keyed));
    assert_eq!(again["id"], id_of("What name?"));
    assert_eq!(again["answer"], "Größe 尺寸 🙂\nsecond line");

    let pending = id_of("Welche Größe?");
    let draft = format!("GET /v1/requests/{pending}/draft");
    let (_, draft) = server.call(person, &draft, &Value::Null);
    assert_keeps(&draft["draft"], &entries("draft")[0]["answer"], "draft");
    let answer = ["answer", pending, "groß", "Потому что"];
    server.client(person).run(&answer).succeeds();
    let result = server.client(agent).run(&["wait", pending]).succeeds();
    assert_eq!(result.stdout, "size: Groß\nwhy: Потому что\n");
    assert_eq!(owner.record(pending)["by"]["name"], "Zoë");
}

fn check_import(owner: &User) {
    let export = fixture("export.jsonl");
    owner.run(&["import", export.to_str().unwrap()]).succeeds();
    check_whole(owner);
}

#[test]
fn the_first_inbox_opens_whole() {
    let owner = User::new();
    fs::create_dir(owner.state()).unwrap();
    let database = fs::read(fixture("inbox.db")).unwrap();
    fs::write(owner.state().join("inbox.db"), database).unwrap();
    check_whole(&owner);
}

#[test]
fn the_first_export_imports_whole() {
    check_import(&User::new());
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn the_first_export_imports_into_postgres() {
    check_import(&on_postgres());
}
