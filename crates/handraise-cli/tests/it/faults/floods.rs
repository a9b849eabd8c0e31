//! More, and larger, than anyone should ask. Linux tells a process's peak memory.

use std::fs;
use std::io::Read as _;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{database, export_of};
use crate::clients::Served;
use crate::crowds::{check_own_answers, own_answer, start_askers};
use crate::harness::{BINARY, Running, User, eventually};
use crate::teams::on_postgres;

fn peak_mebibytes(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    rest.split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        >> 10
}

/// 40 requests, each of which is stored as 2 MB.
fn with_large_requests() -> User {
    let (user, (export, _)) = (User::new(), export_of(40, &"x".repeat(1_000_000)));
    user.run_with_input(&["import"], export).succeeds();
    user
}

#[test]
fn a_page_of_summaries_does_not_load_the_calls() {
    let user = with_large_requests();
    let (token, server) = (user.token("person", "ada"), Served::by(&user));
    server.call(&token, "GET /v1/summaries?status=settled", &Value::Null);
    let before = peak_mebibytes(server.running.child.id());
    let (_, page) = server.call(&token, "GET /v1/summaries", &Value::Null);
    assert_eq!(page["requests"].as_array().unwrap().len(), 40);
    let growth = peak_mebibytes(server.running.child.id()) - before;
    assert!(growth < 20, "{growth} MiB");
}

#[test]
fn list_prints_each_page_before_it_reads_the_next() {
    let (user, (export, ids)) = (User::new(), export_of(2500, "x"));
    user.run_with_input(&["import"], export).succeeds();
    for (flag, doomed) in [("--json", &ids[2499]), ("--all", &ids[2498])] {
        let mut list = user.command(&["list", flag]);
        let mut list = list.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = list.stdout.take().unwrap();
        // It cannot get past its second page while nobody reads, since a pipe holds less than that.
        output.read_exact(&mut [0]).unwrap();
        user.run(&["delete", doomed]).succeeds();
        let rest = std::io::read_to_string(output).unwrap();
        assert!(list.wait().unwrap().success());
        assert!(
            rest.contains(&ids[2497]) && !rest.contains(doomed),
            "{flag}"
        );
    }
    let listed = user
        .run(&["list", "--json", "--limit", "1500"])
        .succeeds()
        .json();
    assert_eq!(listed.as_array().unwrap().len(), 1500);
}

#[test]
fn what_is_removed_leaves_no_trace_in_the_files_even_under_a_server() {
    let user = with_large_requests();
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    let ask = |text: &str| {
        let (_, asked) = server.call(&token, "POST /v1/requests", &json!({"question": text}));
        asked["id"].as_str().unwrap().to_owned()
    };
    let (secret, kept) = (ask("Is hunter2 the password?"), ask("Is this kept?"));
    user.run(&["answer", &secret, "it is swordfish"]).succeeds();
    let stored = || {
        let files = ["inbox.db", "inbox.db-wal"].map(|name| fs::read(user.state().join(name)));
        String::from_utf8_lossy(&files.map(Result::unwrap).concat()).into_owned()
    };
    assert!(stored().contains("swordfish"));

    user.run(&["delete", &secret]).succeeds();
    assert!(!stored().contains("hunter2") && !stored().contains("swordfish"));
    let flood = ["prune", "--older-than", "0s", "--agent", "cli", "--all"];
    assert_eq!(user.run(&flood).succeeds().stdout, "Removed 40 requests.\n");
    assert!(stored().len() < 1 << 20, "{}", stored().len());
    assert_eq!(user.pending(1), [kept]);
}

#[test]
fn text_that_a_reader_still_needs_is_wiped_by_the_next_prune() {
    let user = User::new();
    let id = user.ask(&["Is hunter2 the password?"]);
    let reader = database(&user);
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM requests")
        .unwrap();
    user.run(&["delete", &id])
        .succeeds()
        .says("may still be in the inbox's files");
    reader.execute_batch("COMMIT").unwrap();
    assert_eq!(
        user.run(&["prune", "--older-than", "90d"])
            .succeeds()
            .stderr,
        ""
    );
    // Closing a file would end the locks of this process's connection to it.
    let mut search = user.program("grep");
    let found = search
        .args(["-r", "hunter2"])
        .arg(user.state())
        .output()
        .unwrap();
    assert_eq!(found.status.code(), Some(1), "{found:?}");
}

#[test]
fn an_import_that_is_no_export_is_refused_at_its_first_line() {
    let refused = User::new().run(&["import", "/dev/zero"]);
    refused.exits(2).says("line 1: this is not the start");
    let user = User::new();
    let mut blank = user.program("sh");
    blank.args(["-c", "yes '' | \"$0\" import", BINARY]);
    Running::start(&mut blank)
        .finish()
        .exits(2)
        .says("this is not the start");
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn on_postgres_a_waiting_asker_holds_one_connection() {
    const ASKERS: usize = 30;
    let user = on_postgres();
    let askers = start_askers(&[&user], ASKERS);
    user.pending(ASKERS);
    let count = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'handraise'";
    let connections = || {
        let counted = user
            .program("psql")
            .args([&user.variables[0].1, "-XAtc", count])
            .output();
        let counted = String::from_utf8(counted.unwrap().stdout).unwrap();
        counted.trim().parse::<usize>().unwrap()
    };
    eventually("each holds one", || (connections() == ASKERS).then_some(()));
    for record in user.run(&["list", "--json"]).json().as_array().unwrap() {
        user.run(&own_answer(record).each_ref().map(String::as_str))
            .succeeds();
    }
    check_own_answers(askers);
}
