//! Follows the manual's steps for backups and rescues: each block of commands is run as it stands.

use std::path::Path;

use handraise_web::Limits;
use serde_json::json;

use super::{awaited, database};
use crate::clients::Served;
use crate::harness::{BINARY, Output, Running, User};
use crate::teams::on_postgres;

const MANUAL: &str = concat!(
    include_str!("../../../../../docs/guides/look-after-a-server.md"),
    include_str!("../../../../../docs/reference/postgresql.md"),
    include_str!("../../../../../docs/reference/config.md"),
);

/// Runs the block with this number under a heading, and stops at the first command that fails.
#[track_caller]
fn follow(user: &User, heading: &str, number: usize) -> Output {
    let (_, section) = MANUAL.split_once(&format!("# {heading}\n")).unwrap();
    let block = section.split("```sh\n").nth(number).unwrap();
    let (commands, _) = block.split_once("```").unwrap();
    let programs = Path::new(BINARY).parent().unwrap().display();
    let mut shell = user.program("sh");
    shell
        .args(["-ec", commands])
        .env("HANDRAISE_HOME", user.state());
    shell.env(
        "PATH",
        format!("{programs}:{}", std::env::var("PATH").unwrap()),
    );
    Running::start(&mut shell).finish().succeeds()
}

#[test]
fn a_backup_is_restored_and_a_remote_agent_goes_on_waiting() {
    let user = User::new();
    let (token, server) = (user.token("agent", "ci"), Served::restartable(&user));
    let agent = server.client(&token);
    let waiter = agent.start(&["ask", "Before?"]);
    let id = awaited(&user);
    follow(&user, "Back up", 1);
    user.ask(&["After?"]);

    let address = server.kill();
    follow(&user, "Restore a backup", 1);
    user.ask(&["Once more?"]);
    follow(&user, "Restore a backup", 1);
    assert_eq!(user.pending(1), [&*id]);
    let _server = Served::at(&user, &address);
    assert_eq!(awaited(&user), id);
    user.run(&["answer", &id, "because"]).succeeds();
    assert_eq!(waiter.finish().succeeds().stdout, "because\n");
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn a_postgres_dump_is_restored() {
    let user = on_postgres();
    let kept = user.ask(&["Before?"]);
    follow(&user, "Restore on PostgreSQL", 1);
    user.ask(&["After?"]);
    let report = follow(&user, "Restore on PostgreSQL", 2).stdout;
    assert!(report.contains("1 pending"), "{report}");

    let waiter = user.start(&["wait", &kept]);
    user.run(&["answer", &awaited(&user), "because"]).succeeds();
    assert_eq!(waiter.finish().succeeds().stdout, "because\n");
}

#[test]
fn a_damaged_inbox_is_rescued() {
    let user = User::new();
    let damaged = user.ask(&["First?"]);
    follow(&user, "Back up", 1);
    let newer = user.ask(&["Second?"]);
    let damage = "UPDATE requests SET request = '' WHERE id = ?1";
    database(&user).execute(damage, [&damaged]).unwrap();

    follow(&user, "Rescue a damaged inbox", 1).says(&damaged);
    assert_eq!(user.pending(2), [damaged, newer]);
    user.run(&["doctor"]).succeeds();
}

#[test]
fn a_flood_meets_the_limits_and_is_cleared_up() {
    let user = User::new();
    user.configure("[server]\nmax_requests_per_hour = 3\nmax_bytes_per_hour = 10000\n");
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    let ask = |context: &str| {
        let call = json!({"question": "Why?", "context": context});
        server.call(&token, "POST /v1/requests", &call).0
    };
    let statuses = ["small", &"x".repeat(9900), "small", "small", "small"].map(ask);
    assert_eq!(statuses, [201, 429, 201, 201, 429]);
    let kept = user.ask(&["Mine?"]);

    follow(&user, "Clear up after a flood", 1);
    assert_eq!((user.pending(1), ask("small")), (vec![kept], 401));
}

#[test]
fn the_limits_are_as_it_says() {
    let limits = Limits::default();
    for (key, default) in [
        ("max_pending_per_token", limits.pending_per_token),
        ("max_requests_per_hour", limits.requests_per_hour),
        ("max_bytes_per_hour", limits.bytes_per_hour),
        ("max_body_bytes", limits.body_bytes as u64),
        ("max_connections", limits.connections as u64),
        ("max_failed_sign_ins", limits.failed_sign_ins.into()),
    ] {
        assert!(
            MANUAL.contains(&format!("| `{key}` | `{default}` |")),
            "{key}"
        );
    }
}
