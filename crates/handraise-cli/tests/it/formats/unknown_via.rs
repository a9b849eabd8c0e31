//! A later release may store a `via` that this one does not know. It passes through as it is.

use serde_json::{Value, json};

use super::{
    assert_keeps, enter_the_shop, id_of, json_lines, read, read_json, records, with_released_home,
};
use crate::clients::Served;
use crate::harness::User;

const VIA: &str = "smoke-signal";

/// The `via` of most answers in the fixtures, and that of the one that superseded another.
const KNOWN: [&str; 2] = [r#""via":"api""#, r#""via":"host""#];

fn field(via: &str) -> String {
    format!(r#""via":{}"#, json!(via))
}

fn export_with(via: &str) -> String {
    let replace = |export: String, known| export.replace(known, &field(via));
    let export = read("0.1.0/sqlite/export.jsonl");
    KNOWN.into_iter().fold(export, replace)
}

fn imported(via: &str) -> User {
    let user = User::new();
    user.run_with_input(&["import", "-"], export_with(via))
        .succeeds();
    user
}

fn stored() -> User {
    let user = with_released_home();
    let database = rusqlite::Connection::open(user.state().join("inbox.db")).unwrap();
    let update = "UPDATE requests
        SET result = replace(result, ?1, ?2), superseded = replace(superseded, ?1, ?2)";
    for known in KNOWN {
        database.execute(update, [known, &field(VIA)]).unwrap();
    }
    user
}

fn check_reading(reader: &User) {
    let export = export_with(VIA);
    let records = records(&export);
    let print = |args: &[&str]| reader.run(args).succeeds();
    let listed = print(&["list", "--all", "--json"]).json();
    assert_keeps(&listed, &json!(records), "listed");
    let table = print(&["list", "--all"]).stdout;
    assert_eq!(table.lines().count(), 1 + records.len());

    let said = format!("owner via {VIA}");
    let log = json_lines(&print(&["log", "--all", "--json"]).stdout);
    let markdown = print(&["log", "--all"]).stdout;
    for question in ["Which checks?", "Deploy?"] {
        let id = &id_of(&export, question);
        assert_eq!(reader.record(id)["by"]["via"], VIA);
        let shown = print(&["show", id]).stdout;
        assert!(shown.contains(&said), "{shown}");

        let logged = log.iter().find(|line| line["id"] == **id).unwrap();
        assert_eq!(logged["by"]["via"], VIA);
        let byline = markdown.lines().find(|line| line.contains(id)).unwrap();
        assert!(byline.contains(&said), "{byline}");
    }
    assert!(print(&["remembered"]).stdout.contains(&said));
}

fn check_exporting(owner: &User) {
    let exported = records(&owner.run(&["export"]).succeeds().stdout);
    let expected = records(&export_with(VIA));
    assert_keeps(&json!(exported), &json!(expected), "exported");
}

fn check_recalling(asker: &User) {
    enter_the_shop(asker);
    let ask = ["ask", "--json", "Which database?", "-oPostgres", "-oSQLite"];
    let result = asker.run(&ask).json();
    let expected = json!({"status": "remembered", "by": {"kind": "memory", "via": VIA}});
    assert_keeps(&result, &expected, "recalled");
}

#[test]
fn an_imported_or_stored_row_is_listed_logged_exported_and_recalled() {
    for owner in [imported(VIA), stored()] {
        check_reading(&owner);
        check_exporting(&owner);
        check_recalling(&owner);
    }
}

#[test]
fn a_server_and_its_client_pass_it_on() {
    let owner = stored();
    let server = Served::by(&owner);
    let tokens = read_json("0.1.0/sqlite/tokens.json");
    let [person, agent] = ["person", "agent"].map(|role| tokens[role].as_str().unwrap());
    check_reading(&server.client(person));

    let id = id_of(&export_with(VIA), "What name?");
    let (_, result) = server.call(
        agent,
        &format!("GET /v1/requests/{id}/result"),
        &Value::Null,
    );
    assert_eq!(result["by"]["via"], VIA);
    check_recalling(&server.client(agent));
}

#[test]
fn it_stays_text() {
    let via = "\u{1b}[2J<b>\n# x";
    let (owner, id) = (imported(via), id_of(&export_with(via), "Which checks?"));
    assert_eq!(owner.record(&id)["by"]["via"], via);
    for args in [&["show", &id][..], &["remembered"], &["log", "--all"]] {
        let printed = owner.run(args).succeeds().stdout;
        assert!(printed.contains("2J"), "{printed}");
        assert!(
            !printed.contains('\u{1b}') && !printed.contains("\n# x"),
            "{printed}"
        );
    }
    let log = owner.run(&["log", "--all"]).stdout;
    let is_html = |event| matches!(event, pulldown_cmark::Event::InlineHtml(_));
    assert!(!pulldown_cmark::Parser::new(&log).any(is_html), "{log}");
}
