//! Of a damaged inbox, all that can be read is rescued, and the rest is named.

use std::fs;

use super::{database, export_of};
use crate::harness::User;

fn filled(count: usize) -> (User, Vec<String>) {
    let (user, (export, ids)) = (User::new(), export_of(count, "x"));
    user.run_with_input(&["import"], export).succeeds();
    (user, ids)
}

/// How many requests an inbox has after it has imported this.
fn requests_in(export: &str) -> usize {
    let user = User::new();
    user.run_with_input(&["import"], export).succeeds();
    let listed = user.run(&["list", "--all", "--json"]).succeeds().json();
    listed.as_array().unwrap().len()
}

#[test]
fn a_damaged_row_is_named_and_takes_no_other_with_it() {
    for damage in [
        "request = '{'",
        "result = x'ff00'",
        "agent = CAST(x'ff' AS TEXT)",
        "asked_at = 'soon'",
        "sent = '', expires_at = 1",
        "result = replace(result, id, 'another0'), expires_at = 1",
        "expires_at = 'soon'",
    ] {
        let (user, ids) = filled(320);
        let id = &ids[150];
        user.run(&["export", "backup"]).succeeds();
        let change = format!("UPDATE requests SET {damage} WHERE id = '{id}'");
        database(&user).execute_batch(&change).unwrap();

        let table = user.run(&["list"]).exits(1).says(id).stdout;
        assert_eq!(table.lines().count(), 1 + 319, "{damage}");
        let records = user.run(&["list", "--json"]).exits(1).says(id).json();
        assert_eq!(records.as_array().unwrap().len(), 319);
        user.record(&ids[0]);
        user.run(&["show", id]).exits(1).says("handraise delete");
        assert!(user.run(&["doctor"]).exits(1).stdout.contains(id));
        assert_eq!(
            requests_in(&user.run(&["export"]).exits(1).says(id).stdout),
            319
        );
        user.run(&["export", "backup"])
            .exits(1)
            .says("name another file");

        user.run(&["delete", id]).succeeds();
        user.run(&["import", "backup"]).succeeds();
        assert_eq!(user.record(id)["status"], "pending");
        user.run(&["doctor"]).succeeds();
    }
}

#[test]
fn a_deadline_on_a_row_that_has_lost_its_id_holds_up_no_other() {
    let (user, ids) = filled(2);
    let change = "UPDATE requests SET id = x'ff', expires_at = 1 WHERE id = ?1";
    database(&user).execute(change, [&ids[0]]).unwrap();
    user.run(&["answer", &ids[1], "because"]).succeeds();
    assert_eq!(requests_in(&user.run(&["export"]).exits(1).stdout), 1);
}

#[test]
fn a_broken_page_costs_only_the_requests_on_it() {
    let (user, ids) = filled(320);
    let file = user.state().join("inbox.db");
    let mut bytes = fs::read(&file).unwrap();
    let own = format!(r#""id":"{}""#, ids[150]);
    let has_row = |page: &&mut [u8]| page.windows(own.len()).any(|it| it == own.as_bytes());
    bytes.chunks_mut(4096).find(has_row).unwrap().fill(0);
    fs::write(&file, bytes).unwrap();

    let report = user.run(&["doctor"]).exits(1).stdout;
    assert!(
        report.contains("inbox.db is damaged") && report.contains(&ids[150]),
        "{report}"
    );
    let export = user.run(&["export"]).exits(1).says(&ids[150]);
    let named = ids.iter().filter(|id| export.stderr.contains(*id)).count();
    assert!(named < 10, "{}", export.stderr);
    assert_eq!(requests_in(&export.stdout), 320 - named);
}

#[test]
fn a_file_that_was_cut_short_is_rescued_as_far_as_it_goes() {
    let (user, ids) = filled(320);
    let file = user.state().join("inbox.db");
    let bytes = fs::read(&file).unwrap();
    let cut = &bytes[..bytes.len() - 4096];
    fs::write(&file, cut).unwrap();

    let export = user.run(&["export"]).exits(1);
    let named = ids.iter().filter(|id| export.stderr.contains(*id)).count();
    assert!((1..10).contains(&named), "{}", export.stderr);
    assert_eq!(requests_in(&export.stdout), 320 - named);
    assert!(fs::read(&file).unwrap() == cut);
}

#[test]
fn a_file_with_no_header_points_to_the_backup() {
    let (user, _) = filled(1);
    let file = user.state().join("inbox.db");
    let mut bytes = fs::read(&file).unwrap();
    bytes[..100].fill(0);
    fs::write(&file, bytes).unwrap();
    let refusal = user.run(&["export"]).exits(1).says("import a backup");
    assert!(!refusal.stderr.contains("handraise export"));
}

#[test]
fn a_backup_still_fits_after_a_call_has_joined_and_gone_ahead() {
    let user = User::new();
    user.run(&["ask", "Why?", "--timeout", "0s"]);
    let backup = user.run(&["export"]).succeeds().stdout;
    assert_eq!([user.ask(&["Why?"])], *user.pending(1));
    let report = user.run_with_input(&["import"], backup).succeeds().stdout;
    assert_eq!(report, "Imported 0 requests; 1 was here already.\n");
}

/// Two exports of a request that would default to Yes: before and after a person said No in time.
/// Its deadline has passed since.
fn before_and_after_a_no() -> (String, [String; 2]) {
    let user = User::new();
    user.configure("[deadline]\nafter = '1h'\nthen = 'recommended'");
    let id = user.ask(&["Drop?", "-o", "Yes", "-o", "No", "--recommend", "Yes"]);
    let deadline = user.record(&id)["expiresAt"].to_string();
    let export = || {
        let text = user.run(&["export"]).succeeds().stdout;
        text.replace(&deadline, r#""2020-01-01T00:00:00Z""#)
    };
    let before = export();
    user.run(&["answer", &id, "No"]).succeeds();
    let after = export();
    (id, [before, after])
}

#[test]
fn an_import_names_what_will_default_and_a_later_export_brings_the_answer() {
    let (user, (id, [before, after])) = (User::new(), before_and_after_a_no());
    let imported = user.run_with_input(&["import"], before).succeeds();
    imported.says(&format!("handraise delete {id}"));
    user.run_with_input(&["import"], after).succeeds();
    assert_eq!(user.run(&["wait", &id]).succeeds().stdout, "No\n");
}

#[test]
fn an_import_names_what_is_settled_another_way() {
    let (user, (id, [before, after])) = (User::new(), before_and_after_a_no());
    user.run_with_input(&["import"], before).succeeds();
    user.run(&["wait", &id]).exits(6);
    let imported = user.run_with_input(&["import"], after).succeeds();
    imported.says(&format!("request {id} stays defaulted"));
}
