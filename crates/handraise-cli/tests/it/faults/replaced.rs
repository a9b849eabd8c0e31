//! The database file is moved, deleted or copied, with processes running or just after them.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::awaited;
use crate::clients::{Served, response};
use crate::harness::{User, eventually};

#[test]
fn after_the_home_is_deleted_nothing_is_acknowledged_into_the_old_file() {
    let user = User::new();
    let (old_token, server) = (user.token("agent", "old"), Served::by(&user));
    let waiter = user.start(&["ask", "Before?"]);
    awaited(&user);
    fs::remove_dir_all(user.state()).unwrap();

    assert_eq!(server.call("", "GET /healthz", &Value::Null).0, 503);
    let token = user.token("agent", "ci");
    let question = json!({"question": "After?"});
    assert_eq!(
        server.call(&old_token, "POST /v1/requests", &question).0,
        401
    );
    waiter.finish().exits(2).says("the inbox was replaced");
    check_shares_the_inbox(&user, &server, &token);
}

#[test]
fn a_server_that_is_left_running_goes_on_with_the_restored_inbox() {
    let user = User::new();
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    user.run(&["export", "backup"]).succeeds();
    let later_token = user.token("agent", "later");
    for name in ["inbox.db", "inbox.db-wal", "inbox.db-shm"] {
        fs::rename(user.state().join(name), user.home().join(name)).unwrap();
    }
    user.run(&["import", "backup"]).succeeds();
    assert_eq!(server.call(&later_token, "GET /v1/me", &Value::Null).0, 401);
    check_shares_the_inbox(&user, &server, &token);
}

#[test]
fn a_server_whose_log_is_deleted_stores_nothing_more_in_it() {
    for names in [&["inbox.db-wal", "inbox.db-shm"][..], &["inbox.db-shm"]] {
        let user = User::new();
        let (token, server) = (user.token("agent", "ci"), Served::by(&user));
        server.call(&token, "GET /v1/me", &Value::Null);
        // The server is idle, but must not look in between the two.
        server.running.signal(Signal::STOP);
        for name in names {
            fs::remove_file(user.state().join(name)).unwrap();
        }
        server.running.signal(Signal::CONT);
        assert_eq!(server.call(&token, "GET /v1/me", &Value::Null).0, 200);
        check_shares_the_inbox(&user, &server, &token);
        server.running.signal(Signal::TERM);
        server.running.finish().succeeds();
        assert_eq!(
            user.run(&["list", "--all", "--json"]).json()[0]["answer"],
            "because"
        );
        user.run(&["doctor"]).succeeds();
    }
}

/// What the server stores is seen outside it, and it hears of an answer and a revocation from there.
fn check_shares_the_inbox(user: &User, server: &Served, token: &str) {
    let asked = server.send(
        token,
        "POST /v1/requests?wait=600",
        &json!({"question": "After?"}),
    );
    user.run(&["answer", &awaited(user), "because"]).succeeds();
    assert_eq!(response(asked).1["answer"], "because");
    user.run(&["token", "revoke", "ci"]).succeeds();
    assert_eq!(server.call(token, "GET /v1/me", &Value::Null).0, 401);
}

#[test]
fn with_nobody_to_restore_the_file_a_waiter_does_not_wait_for_ever() {
    let user = User::new();
    let waiter = user.start(&["ask", "Why?"]);
    awaited(&user);
    fs::remove_dir_all(user.state()).unwrap();
    waiter.finish().exits(2).says("was moved or deleted");
}

#[test]
fn a_file_that_is_moved_without_its_log_is_missed_until_it_is_back() {
    let user = User::new();
    let waiter = user.start(&["ask", "Why?"]);
    let id = awaited(&user);
    let (file, aside) = (user.state().join("inbox.db"), user.home().join("aside"));
    fs::rename(&file, &aside).unwrap();
    user.run(&["list"]).exits(1).says("put inbox.db back");
    fs::rename(&aside, &file).unwrap();
    user.run(&["answer", &id, "because"]).succeeds();
    assert_eq!(waiter.finish().succeeds().stdout, "because\n");
}

#[test]
fn once_the_server_has_stopped_the_file_alone_holds_everything() {
    let (user, copy) = (User::new(), User::new());
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    for _ in 0..5 {
        server.call(&token, "POST /v1/requests", &json!({"question": "Why?"}));
    }
    let _held = server.send(
        &token,
        "POST /v1/requests?wait=600",
        &json!({"question": "And?"}),
    );
    eventually("a long poll is open", || {
        let metrics = std::io::read_to_string(server.send(&token, "GET /metrics", &Value::Null));
        metrics.unwrap().contains("long_polls 1").then_some(())
    });
    server.running.signal(Signal::TERM);
    server.running.finish().succeeds();

    assert!(!user.state().join("inbox.db-wal").exists());
    fs::create_dir(copy.state()).unwrap();
    fs::copy(user.state().join("inbox.db"), copy.state().join("inbox.db")).unwrap();
    let listed = copy.run(&["list", "--json"]).succeeds().json();
    assert_eq!(listed.as_array().unwrap().len(), 6);
}
