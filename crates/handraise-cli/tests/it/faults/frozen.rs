//! Processes that are suspended at a bad moment.

use std::io::Write as _;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use super::{database, export_of};
use crate::attention::fakes::Receiver;
use crate::clients::Served;
use crate::harness::{Running, User, eventually};

#[test]
fn a_held_lock_is_reported_by_doctor_and_the_health_check() {
    let user = User::new();
    let server = Served::by(&user);
    // A process that is suspended in a write holds just this.
    let frozen = database(&user);
    frozen.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(server.call("", "GET /healthz", &Value::Null).0, 503);
    let report = user.run(&["doctor"]).exits(1).stdout;
    assert!(report.contains("the one that is suspended"), "{report}");

    drop(frozen);
    assert_eq!(server.call("", "GET /healthz", &Value::Null).0, 200);
    user.run(&["doctor"]).succeeds();
}

#[test]
fn an_import_holds_no_lock_while_it_reads_or_between_its_batches_and_can_be_run_again() {
    let (user, (export, ids)) = (User::new(), export_of(3000, "x"));
    let mut importer = Running::start(user.command(&["import", "-"]).stdin(Stdio::piped()));
    let mut input = importer.child.stdin.take().unwrap();
    let (start, end) = export.split_at(export.len() - 100);
    input.write_all(start.as_bytes()).unwrap();
    user.run(&["withdraw", &user.ask(&["Meanwhile?"])])
        .succeeds();

    let watcher = database(&user);
    let count = || -> usize {
        let pending = "SELECT count(*) FROM requests WHERE status = 'pending'";
        watcher
            .query_row(pending, [], |row| row.get::<_, u32>(0))
            .unwrap() as usize
    };
    input.write_all(end.as_bytes()).unwrap();
    drop(input);
    while count() == 0 {
        assert_eq!(
            importer
                .child
                .try_wait()
                .unwrap()
                .filter(|it| !it.success()),
            None
        );
    }
    drop(importer);
    assert!(count() < ids.len(), "it went in as one transaction");
    user.run_with_input(&["import"], &export).succeeds();
    assert_eq!(count(), ids.len());
}

#[test]
fn a_suspended_notifier_is_reported_and_replaced() {
    let (user, webhook) = (User::new(), Receiver::start());
    user.configure(webhook.webhook());
    // A server is a notifier too, and this one is the test's own child.
    let frozen = Served::by(&user).running;
    let first = user.ask(&["First?"]);
    webhook.await_posts(1);
    let (store, noted) = (
        database(&user),
        "SELECT count(*) FROM memos WHERE request_id = ?1",
    );
    eventually(
        "it is frozen with the channel, and outside any write",
        || {
            frozen.signal(Signal::STOP);
            store
                .busy_timeout(std::time::Duration::from_millis(100))
                .unwrap();
            let is_free = store.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_ok();
            let is_noted = store
                .query_row(noted, [&first], |row| row.get(0))
                .unwrap_or(false);
            let claims = "SELECT count(*) FROM holders WHERE kind = 'claim' AND process IN (SELECT process FROM holders WHERE kind = 'surface')";
            let has_claim = store
                .query_row(claims, [], |row| row.get(0))
                .unwrap_or(false);
            (is_free && is_noted && has_claim)
                .then_some(())
                .or_else(|| {
                    frozen.signal(Signal::CONT);
                    None
                })
        },
    );

    let second = user.ask(&["Second?"]);
    // A `doctor` that is slow enough starts another notifier itself.
    eventually("doctor says so", || {
        let report = user.run(&["doctor"]).stdout;
        (report.contains("handraise notify run") || webhook.posts().len() > 1).then_some(())
    });
    let _waiter = user.start(&["wait", &second]);
    assert_eq!(webhook.await_posts(2)[1].json()["data"]["id"], second);
}
