//! A full disk, a read-only home and a damaged database, under processes that must go on.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt as _, chown};
#[cfg(unix)]
use std::os::unix::process::CommandExt as _;
#[cfg(unix)]
use std::process::Command;

use serde_json::{Value, json};

#[cfg(unix)]
use crate::clients::Served;
use crate::clients::{Mcp, SERVE};
use crate::harness::User;
#[cfg(unix)]
use crate::harness::{BINARY, Running};

#[track_caller]
fn assert_tool_error(reply: &Value, cause: &str) {
    assert_eq!(reply["isError"], true, "{reply}");
    assert!(reply["content"].to_string().contains(cause), "{reply}");
}

/// A limit on the size of files stands in for the disk. Only Linux can change a running process's.
#[cfg(target_os = "linux")]
mod full_disk {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    use super::super::own_words;
    use super::*;
    use crate::clients::response;

    /// Past the limit a write then fails, where it would otherwise kill.
    fn on_a_small_disk(user: &User, args: &[&str]) -> Command {
        let mut command = user.program("sh");
        command
            .args(["-c", "trap '' XFSZ; exec \"$@\"", "sh", BINARY])
            .args(args);
        command
    }

    fn set_full(running: &Running, is_full: bool) {
        let Rlimit { current, maximum } = getrlimit(Resource::Fsize);
        // Its output goes to files too, and fits. The database's log is longer already.
        let current = if is_full { Some(16_384) } else { current };
        let process = Some(Pid::from_child(&running.child));
        prlimit(process, Resource::Fsize, Rlimit { current, maximum }).unwrap();
    }

    #[test]
    fn a_server_refuses_what_it_cannot_store_and_its_waiters_stay() {
        let user = User::new();
        let token = user.token("person", "person");
        let server = Served::start(&mut on_a_small_disk(&user, &SERVE));
        let question = json!({"question": "Why?"});
        let waiter = server.send(&token, "POST /v1/requests?wait=600", &question);
        let id = user.pending(1).remove(0);
        crate::harness::eventually("it waits", || {
            let metrics = server.send(&token, "GET /metrics", &Value::Null);
            let metrics = std::io::read_to_string(metrics).unwrap();
            metrics.contains("long_polls 1").then_some(())
        });
        let answer = format!("POST /v1/requests/{id}/answer");

        set_full(&server.running, true);
        assert_eq!(server.call(&token, "POST /v1/requests", &question).0, 503);
        assert_eq!(server.call(&token, &answer, &own_words("lost")).0, 503);
        assert!(server.running.stderr().contains("disk full"));
        assert_eq!(server.call("", "GET /healthz", &Value::Null).0, 503);
        let (status, record) = server.call(&token, &format!("GET /v1/requests/{id}"), &Value::Null);
        assert_eq!((status, &record["status"]), (200, &json!("pending")));

        set_full(&server.running, false);
        assert_eq!(server.call(&token, &answer, &own_words("kept")).0, 200);
        assert_eq!(response(waiter).1["answer"], "kept");
        user.pending(0);
    }

    #[test]
    fn with_no_room_at_all_the_inbox_is_still_read_and_doctor_fails() {
        for has_log in [false, true] {
            let user = User::new();
            let id = with_a_request(&user, has_log);
            let run = |args: &[&str]| {
                let script = "trap '' XFSZ; ulimit -f 0; exec \"$@\"";
                let mut command = user.program("sh");
                let output = command
                    .args(["-c", script, "sh", BINARY])
                    .args(args)
                    .output();
                let output = output.unwrap();
                (
                    output.status.code(),
                    String::from_utf8(output.stdout).unwrap(),
                )
            };
            for args in [&["export"][..], &["list"], &["show", &id]] {
                let (code, output) = run(args);
                assert!(
                    code == Some(0) && output.contains(&id),
                    "{args:?}: {output}"
                );
            }
            let (code, report) = run(&["doctor"]);
            assert!(code == Some(1) && report.contains("disk full"), "{report}");
        }
    }

    #[test]
    fn a_model_is_told_and_still_gets_an_answer_that_cannot_be_marked_collected() {
        let user = User::new();
        let mut mcp = Mcp::start(&mut on_a_small_disk(&user, &["mcp", "--timeout", "0s"]));
        let id = mcp.call("ask", json!({"question": "First?"}))["structuredContent"]["id"].take();
        let id = id.as_str().unwrap();
        user.run(&["answer", id, "because"]).succeeds();

        set_full(&mcp.running, true);
        let result = mcp.call("wait", json!({"id": id}));
        assert_eq!(result["structuredContent"]["answer"], "because");
        assert_tool_error(
            &mcp.call("ask", json!({"question": "Second?"})),
            "disk full",
        );
        user.pending(0);

        set_full(&mcp.running, false);
        let asked = mcp.call("ask", json!({"question": "Second?"}));
        assert_eq!(asked["structuredContent"]["id"], user.pending(1)[0]);
    }
}

/// No permission stops root, so under root the command runs as nobody.
#[cfg(unix)]
fn bound_by_permissions(user: &User, args: &[&str]) -> Command {
    const NOBODY: u32 = 65_534;
    if !rustix::process::geteuid().is_root() {
        return user.command(args);
    }
    // The build folder may be closed to others.
    let binary = user.home().join("handraise");
    if !binary.exists() && fs::hard_link(BINARY, &binary).is_err() {
        // Not in this process, whose other children would inherit the open file and keep it busy.
        assert!(
            user.program("cp")
                .arg(BINARY)
                .arg(&binary)
                .status()
                .unwrap()
                .success()
        );
    }
    chown(user.home(), Some(NOBODY), Some(NOBODY)).unwrap();
    let mut command = user.program(binary);
    command.args(args).uid(NOBODY).gid(NOBODY);
    command
}

#[cfg(unix)]
fn set_home_writable(user: &User, is_writable: bool) {
    let mode = if is_writable { 0o700 } else { 0o500 };
    fs::set_permissions(user.home(), fs::Permissions::from_mode(mode)).unwrap();
}

#[cfg(unix)]
#[test]
fn in_a_read_only_home_mcp_starts_says_why_it_cannot_ask_and_recovers() {
    let user = User::new();
    let mut command = bound_by_permissions(&user, &["mcp", "--timeout", "0s"]);
    set_home_writable(&user, false);
    let mut mcp = Mcp::start(&mut command);
    let refused = mcp.call("ask", json!({"question": "Why?"}));
    set_home_writable(&user, true);
    assert_tool_error(&refused, "cannot be written");
    let asked = mcp.call("ask", json!({"question": "Why?"}));
    assert_eq!(asked["structuredContent"]["status"], "pending");
}

/// Gives its id. With `has_log` it is only in the log, as after a crash, and the log has no index.
#[cfg(unix)]
fn with_a_request(user: &User, has_log: bool) -> String {
    let server = has_log.then(|| Served::by(user));
    let id = user.ask(&["Why?"]);
    if server.map(drop).is_some() {
        fs::remove_file(user.state().join("inbox.db-shm")).unwrap();
    }
    id
}

#[cfg(unix)]
#[test]
fn a_read_only_inbox_is_read_and_says_why_it_takes_no_answer() {
    for has_log in [false, true] {
        let user = User::new();
        let id = with_a_request(&user, has_log);
        if !has_log {
            // Its deadline has passed, and cannot be applied.
            user.ask(&["Too late?", "--expire-after", "1h"]);
            let pass = "UPDATE requests SET expires_at = 1 WHERE expires_at IS NOT NULL";
            super::database(&user).execute_batch(pass).unwrap();
        }
        let chmod = |mode| {
            let mut chmod = user.program("chmod");
            assert!(
                chmod
                    .args(["-R", mode])
                    .arg(user.state())
                    .status()
                    .unwrap()
                    .success()
            );
        };
        chmod("a+rX,a-w");
        let run = |args: &[&str]| Running::start(&mut bound_by_permissions(&user, args)).finish();
        for args in [&["export"][..], &["list"], &["show", &id]] {
            assert!(run(args).succeeds().stdout.contains(&id), "{args:?}");
        }
        run(&["answer", &id, "because"])
            .exits(1)
            .says("cannot be written");
        assert!(
            run(&["doctor"])
                .exits(1)
                .stdout
                .contains("cannot be written")
        );
        chmod("u+w");
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_inbox_of_the_first_release_is_exported() {
    let user = User::new();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/inbox.db");
    let file = user.state().join("inbox.db");
    fs::create_dir(user.state()).unwrap();
    fs::copy(released, &file).unwrap();
    let set_mode = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode));
    set_mode(file, 0o444).unwrap();
    set_mode(user.state(), 0o555).unwrap();
    let run = |args: &[&str]| Running::start(&mut bound_by_permissions(&user, args)).finish();
    run(&["list"])
        .exits(1)
        .says("`handraise export` still reads it");
    assert!(
        run(&["export"])
            .succeeds()
            .stdout
            .contains("Which database?")
    );
    set_mode(user.state(), 0o755).unwrap();
}

#[cfg(unix)]
#[test]
fn an_asker_with_a_read_only_home_can_use_a_server() {
    let (owner, mut guest) = (User::new(), User::new());
    let server = Served::by(&owner);
    guest.variables = server.variables(&owner.token("agent", "agent"));
    let mut command = bound_by_permissions(&guest, &["ask", "Why?"]);
    set_home_writable(&guest, false);
    let asker = Running::start(&mut command);
    owner
        .run(&["answer", &owner.pending(1)[0], "because"])
        .succeeds();
    let output = asker.finish();
    set_home_writable(&guest, true);
    assert_eq!(output.succeeds().stdout, "because\n");
}

/// The whole database, with its log folded in.
fn snapshot(user: &User) -> Vec<u8> {
    let file = user.state().join("inbox.db");
    let database = rusqlite::Connection::open(&file).unwrap();
    database
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    drop(database);
    fs::read(file).unwrap()
}

fn restore(user: &User, bytes: &[u8]) {
    fs::remove_dir_all(user.state()).unwrap();
    fs::create_dir(user.state()).unwrap();
    fs::write(user.state().join("inbox.db"), bytes).unwrap();
}

#[test]
fn whichever_page_is_wiped_a_result_is_right_or_the_damage_is_named() {
    const PAGE: usize = 4096;
    let user = User::new();
    let id = user.ask(&["Why?"]);
    user.run(&["answer", &id, "because"]).succeeds();
    let sound = snapshot(&user);
    let mut refusals = 0;
    for start in (0..sound.len()).step_by(PAGE) {
        let mut damaged = sound.clone();
        damaged[start..start + PAGE].fill(0);
        restore(&user, &damaged);
        let output = user.run(&["wait", &id]);
        if output.code == Some(0) {
            assert_eq!(output.stdout, "because\n");
        } else {
            assert_eq!(output.exits(1).says("is damaged").stdout, "");
            assert!(fs::read(user.state().join("inbox.db")).unwrap() == damaged);
            refusals += 1;
        }
    }
    assert!(refusals >= 3, "{refusals}");
}

#[test]
fn on_a_database_that_was_cut_short_no_server_starts_and_mcp_waits_for_the_backup() {
    let user = User::new();
    let id = user.ask(&["Why?"]);
    user.run(&["answer", &id, "because"]).succeeds();
    let sound = snapshot(&user);
    restore(&user, &sound[..sound.len() / 2]);
    assert_eq!(user.run(&SERVE).exits(1).says("is damaged").stdout, "");
    let mut mcp = Mcp::start(&mut user.command(&["mcp"]));
    assert_tool_error(&mcp.call("wait", json!({"id": id})), "is damaged");
    restore(&user, &sound);
    let result = mcp.call("wait", json!({"id": id}));
    assert_eq!(result["structuredContent"]["answer"], "because");
}
