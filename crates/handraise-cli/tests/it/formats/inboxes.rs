//! A release's databases, dumps and exports still open. Each holds the same history, and has its
//! export and its tokens in the same folder.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{
    assert_keeps, enter_the_shop, entries, fixture, id_of, read, read_json, records,
    with_released_home, write,
};
use crate::clients::Served;
use crate::harness::{Running, User};
use crate::teams::on_postgres;

const ASK: &str = "POST /v1/requests?project=example.com/shop";

fn check_nothing_is_missing(owner: &User, export: &str) {
    let listed = owner.run(&["list", "--all", "--json"]).succeeds().json();
    assert_keeps(&listed, &json!(records(export)), "records");

    let again = owner.run(&["export"]).succeeds().stdout;
    assert_keeps(&json!(records(&again)), &json!(records(export)), "exported");
    for kind in ["draft", "memo", "credential"] {
        let (now, then) = (entries(&again, kind), entries(export, kind));
        assert_keeps(&json!(now), &json!(then), kind);
    }
}

/// Uses each thing in an inbox that should be the one of `folder`.
fn check_whole(owner: &User, folder: &str, person_name: &str) {
    let export = read(&format!("{folder}/export.jsonl"));
    check_nothing_is_missing(owner, &export);

    let checks = id_of(&export, "Which checks?");
    let checks = owner.run(&["wait", &checks, "--dialect", "claude"]);
    assert_eq!(
        checks.succeeds().json()["answers"],
        json!({"Which checks?": "Lint (Recommended), Fuzz"})
    );
    let found = owner.run(&["list", "--all", "--json", "--search", "aujourd"]);
    assert_eq!(found.succeeds().json()[0]["id"], id_of(&export, "Deploy?"));

    let tokens = read_json(&format!("{folder}/tokens.json"));
    let [agent, person, revoked] =
        ["agent", "person", "revoked"].map(|name| tokens[name].as_str().unwrap());
    let server = Served::by(owner);
    assert_eq!(
        server.call(revoked, "GET /v1/requests", &Value::Null).0,
        401
    );
    let (_, me) = server.call(person, "GET /v1/me", &Value::Null);
    assert!(me["vouched"] == true && me["project"].is_null(), "{me}");

    let database = json!({"question": "Which database?", "options": ["Postgres", "SQLite"]});
    let (_, recalled) = server.call(agent, ASK, &database);
    assert_eq!(recalled["status"], "remembered");
    assert_eq!(recalled["answers"][0]["selected"], json!(["SQLite"]));

    enter_the_shop(owner);
    let keyed = ["What name?", "--agent=ci", "--key=release-1"];
    let again = owner.record(&owner.ask(&keyed));
    assert_eq!(again["id"], id_of(&export, "What name?"));
    assert_eq!(again["answer"], "Größe 尺寸 🙂\nsecond line");

    let pending = &id_of(&export, "Welche Größe?");
    let draft = format!("GET /v1/requests/{pending}/draft");
    let (_, draft) = server.call(person, &draft, &Value::Null);
    let drafts = entries(&export, "draft");
    let stored = drafts.iter().find(|draft| draft["id"] == **pending);
    assert_keeps(&draft["draft"], &stored.unwrap()["answer"], "draft");
    let answer = ["answer", pending, "groß", "Потому что"];
    server.client(agent).run(&answer).exits(1);
    server.client(person).run(&answer).succeeds();
    let result = server.client(agent).run(&["wait", pending]).succeeds();
    assert_eq!(result.stdout, "size: Groß\nwhy: Потому что\n");
    assert_eq!(owner.record(pending)["by"]["name"], person_name);
}

fn check_imports(new_user: fn() -> User) {
    for (folder, person_name) in [("v1", "Zoë"), ("0.1.0/sqlite", "owner")] {
        let owner = new_user();
        let export = fixture(folder).join("export.jsonl");
        owner.run(&["import", export.to_str().unwrap()]).succeeds();
        check_whole(&owner, folder, person_name);
    }
}

#[test]
fn the_first_inbox_opens_whole() {
    let owner = User::new();
    let database = fs::read(fixture("v1/inbox.db")).unwrap();
    write(&owner.state().join("inbox.db"), database);
    check_whole(&owner, "v1", "Zoë");
}

#[test]
fn a_released_home_opens_whole() {
    check_whole(&with_released_home(), "0.1.0/sqlite", "owner");
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn a_released_postgres_dump_opens_whole() {
    let owner = on_postgres();
    let (_, url) = &owner.variables[0];
    let mut restore = Command::new("psql");
    restore.args([url, "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file"]);
    let restore = Running::start(restore.arg(fixture("0.1.0/postgres/dump.sql")));
    restore.finish().succeeds();
    check_whole(&owner, "0.1.0/postgres", "owner");
}

#[test]
fn each_export_imports_whole() {
    check_imports(User::new);
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn each_export_imports_into_postgres() {
    check_imports(on_postgres);
}
