//! `ask` and `wait`.

use std::io::Write as _;
use std::process::Stdio;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::{Running, User, eventually};

const DATABASE: &[&str] = &["Which database?", "-o", "Postgres", "-o", "SQLite"];

fn ask<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["ask"], DATABASE, flags].concat()
}

#[test]
fn the_trip_example_is_answered_from_another_process() {
    let user = User::new();
    let trip = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trip.json");
    let asker = user.start(&["ask", "--file", trip, "--json"]);
    let id = &user.pending(1)[0];
    assert_eq!(user.record(id)["waiting"], true);
    user.run(&["answer", id, "1,2", "3", "A moderate budget"])
        .succeeds();

    let result = asker
        .finish()
        .succeeds()
        .says(&format!("handraise answer {id}"))
        .json();
    let record = user.record(id);
    let label = |question: usize, option: usize| {
        &record["request"]["questions"][question]["options"][option]["label"]
    };
    assert_eq!(
        result["answers"][0]["selected"],
        json!([label(0, 0), label(0, 1)])
    );
    assert_eq!(result["answers"][1]["selected"], json!([label(1, 2)]));
    assert_eq!(result["answers"][2]["text"], "A moderate budget");
    assert_eq!(
        result["by"],
        json!({"kind": "person", "name": "owner", "via": "cli"})
    );
    assert_eq!(
        (&record["collected"], &record["waiting"]),
        (&json!(true), &json!(false))
    );
}

#[test]
fn standard_output_holds_only_the_values() {
    let user = User::new();
    let several = r#"{"questions":[{"id":"a","question":"A?","options":["x","y"],"multiSelect":true},{"id":"b","question":"B?"},{"id":"c","question":"C?"}]}"#;
    std::fs::write(user.project().join("call.json"), several).unwrap();
    for (args, input, stdout) in [
        (ask(&["--plain"]), "2\n", "SQLite\n"),
        (ask(&["--plain"]), "\n7\nneither\n", "neither\n"),
        (ask(&["--plain", "--multi"]), "2,1\n", "Postgres\nSQLite\n"),
        (
            ask(&["--plain", "--dialect", "gemini"]),
            "1\n",
            "{\"answers\":{\"0\":\"Postgres\"}}\n",
        ),
        (
            vec!["ask", "--plain", "--file", "call.json"],
            "1,2\n-\none \\\nb: two\n",
            "a: x, y\nc: one\n  b: two\n",
        ),
    ] {
        assert_eq!(
            user.run_with_input(&args, input).succeeds().stdout,
            stdout,
            "{args:?}"
        );
    }
}

#[test]
fn own_words_are_not_printed_as_an_approval() {
    let user = User::new();
    let call = r#"{"kind":"approval","question":"Deploy?","options":["Allow","Deny"]}"#;
    let id = user
        .run_with_input(
            &["ask", "--file", "-"],
            call.replacen('{', r#"{"wait":false,"#, 1),
        )
        .succeeds()
        .stdout;
    user.run(&["answer", id.trim(), "1", "--remember"])
        .exits(2)
        .says("never remembered");
    user.run(&["answer", id.trim(), "\"Allow\""]).succeeds();
    assert_eq!(user.run(&["wait", id.trim()]).says("Allow").stdout, "");
}

#[test]
fn the_end_of_input_and_a_timeout_leave_it_pending() {
    let user = User::new();
    assert_eq!(
        user.run_with_input(&ask(&["--plain"]), "")
            .exits(3)
            .says("still pending")
            .stdout,
        ""
    );
    assert_eq!(
        user.run(&ask(&["--timeout", "10ms", "--json"]))
            .exits(3)
            .json()["by"],
        json!(null)
    );
    let id = &user.pending(1)[0];
    assert_eq!(
        user.run(&["wait", id, "--timeout", "0s"]).exits(3).stdout,
        ""
    );
}

#[test]
fn the_console_notices_an_answer_given_elsewhere() {
    let user = User::new();
    let mut asker = Running::start(
        user.command(&ask(&["--plain", "--header", "Store"]))
            .stdin(Stdio::piped()),
    );
    asker
        .child
        .stdin
        .as_ref()
        .unwrap()
        .write_all(b"9\n")
        .unwrap();
    eventually("it asks again", || {
        asker.stderr().contains("does not exist").then_some(())
    });
    let _still_open = asker.child.stdin.take();
    user.run(&["answer", &user.pending(1)[0], "sqlite"])
        .succeeds();
    assert_eq!(
        asker
            .finish()
            .succeeds()
            .says("Store: Which database?")
            .stdout,
        "SQLite\n"
    );
}

#[test]
fn each_status_has_its_exit_code() {
    let user = User::new();
    let id = user.ask(DATABASE);
    user.run(&["decline", &id, "--reason", "not now"])
        .succeeds();
    assert_eq!(user.run(&["wait", &id]).exits(4).says("not now").stdout, "");

    let id = user.ask(DATABASE);
    user.run(&["withdraw", &id[..5]]).succeeds();
    assert_eq!(
        user.run(&["wait", &id, "--json"]).exits(5).json()["by"]["kind"],
        "agent"
    );

    assert_eq!(
        user.run(&ask(&["--expire-after", "50ms", "--json"]))
            .exits(5)
            .json()["status"],
        "expired"
    );

    user.configure("[deadline]\nafter = \"50ms\"\nthen = \"recommended\"");
    assert_eq!(
        user.run(&ask(&["--recommend", "SQLite"]))
            .exits(6)
            .says("deadline")
            .stdout,
        "SQLite\n"
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_withdraws_and_any_other_death_does_not() {
    let user = User::new();
    for (signal, status) in [
        (Signal::INT, "withdrawn"),
        (Signal::TERM, "pending"),
        (Signal::KILL, "pending"),
    ] {
        let asker = user.start(&ask(&[]));
        eventually("it waits", || {
            asker.stderr().contains("Waiting").then_some(())
        });
        let id = &user.pending(1)[0];
        asker.signal(signal);
        assert_eq!(asker.finish().code == Some(5), signal == Signal::INT);
        let record = user.record(id);
        assert_eq!(
            (&record["status"], &record["waiting"]),
            (&json!(status), &json!(false))
        );
    }
}

#[test]
fn a_killed_asker_loses_nothing() {
    let user = User::new();
    for collect_by_asking_again in [false, true] {
        let asker = user.start(&ask(&[]));
        let id = &user.pending(1)[0];
        drop(asker);
        user.run(&["answer", id, "2"]).succeeds();
        assert_eq!(user.record(id)["collected"], false);
        let args = if collect_by_asking_again {
            ask(&[])
        } else {
            vec!["wait", id]
        };
        assert_eq!(user.run(&args).succeeds().stdout, "SQLite\n");
        assert_eq!(user.record(id)["collected"], true);
        assert_eq!(user.run(&["wait", id]).succeeds().stdout, "SQLite\n");
    }
}

#[test]
fn a_result_that_could_not_be_printed_stays_uncollected() {
    let user = User::new();
    let id = user.ask(DATABASE);
    user.run(&["answer", &id, "1"]).succeeds();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    // Another test's child can hold the pipe open between its fork and its exec.
    eventually("the pipe is closed", || (&writer).write_all(b".").err());
    user.command(&["wait", &id])
        .stdout(writer)
        .status()
        .unwrap();
    assert_eq!(user.record(&id)["collected"], false);
}

#[test]
fn two_live_askers_never_share_an_answer() {
    let user = User::new();
    let first = user.start(&ask(&[]));
    user.pending(1);
    let second = user.start(&ask(&[]));
    let ids = user.pending(2);
    user.run(&["answer", &ids[0], "1"]).succeeds();
    assert_eq!(first.finish().succeeds().stdout, "Postgres\n");
    user.run(&["answer", &ids[1], "2"]).succeeds();
    assert_eq!(second.finish().succeeds().stdout, "SQLite\n");
}

#[test]
fn a_key_gives_the_same_request_and_refuses_another() {
    let user = User::new();
    let id = user.ask(&["Name?", "--key", "k"]);
    user.run(&["answer", &id, "atlas"]).succeeds();
    for _ in 0..2 {
        assert_eq!(
            user.run(&["ask", "Name?", "--key", "k", "--json"])
                .succeeds()
                .json()["answer"],
            "atlas"
        );
    }
    user.run(&["ask", "Colour?", "--key", "k"])
        .exits(2)
        .says(&id);
    user.run(&["ask", "Colour?", "--key", ""])
        .exits(2)
        .says("the key is blank");
}

#[test]
fn no_wait_lets_a_call_assume() {
    let user = User::new();
    let call = r#"{"questions":[{"question":"Tabs?","options":["Yes","No"],"assume":"No"}]}"#;
    let result = user
        .run_with_input(&["ask", "--file", "-", "--no-wait", "--json"], call)
        .succeeds()
        .json();
    assert_eq!(result["repairs"], json!([]));
    let answered = user
        .run(&["answer", result["id"].as_str().unwrap(), "No", "--json"])
        .succeeds()
        .json();
    assert_eq!(answered["answers"][0]["assumption"], "held");
}

#[test]
fn the_asker_is_named_from_git_without_credentials() {
    let user = User::new();
    let asker = |user: &User| user.record(&user.ask(&["Where?"]))["asker"].clone();
    assert_eq!(asker(&user)["project"], user.project().to_str().unwrap());

    let git = user.home().join(".git");
    std::fs::create_dir(&git).unwrap();
    std::fs::write(git.join("HEAD"), "ref: refs/heads/fix/login\n").unwrap();
    assert_eq!(asker(&user)["project"], user.home().to_str().unwrap());

    let remotes = "[remote \"fork\"]\n\turl = git@example.com:me/app\n[remote \"origin\"]\n\turl = https://ci:s3cret@example.com/team/app.git\n";
    std::fs::write(git.join("config"), remotes).unwrap();
    let asker = asker(&user);
    assert_eq!(asker["project"], "example.com/team/app");
    assert_eq!(
        (&asker["branch"], &asker["agent"]),
        (&json!("fix/login"), &json!("cli"))
    );
}

#[test]
fn a_withdrawn_request_can_be_pruned() {
    let user = User::new();
    let id = user.ask(DATABASE);
    user.run(&["withdraw", &id]).succeeds();
    assert_eq!(user.record(&id)["collected"], false);

    let (server, id) = (Served::by(&user), user.ask(DATABASE));
    let withdraw = format!("POST /v1/requests/{id}/withdraw");
    let token = user.token("agent", "cli");
    assert_eq!(server.call(&token, &withdraw, &json!(null)).0, 200);

    user.run(&["prune", "--older-than", "0s"]).succeeds();
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}

#[test]
fn a_call_that_joins_is_told_what_suits_it() {
    let user = User::new();
    let (server, token) = (Served::by(&user), user.token("agent", "cli"));
    let next = |result: Value| result["next"].as_str().unwrap().to_owned();
    let on_the_command_line = |waits: bool| {
        let flag = if waits { "--timeout=0s" } else { "--no-wait" };
        next(user.run(&ask(&["--json", flag])).json())
    };
    let over_http = |waits: bool| {
        let call = json!({"question": "Why?", "wait": waits});
        next(
            server
                .call(&token, "POST /v1/requests?conversation=c", &call)
                .1,
        )
    };
    for ask in [&on_the_command_line as &dyn Fn(bool) -> String, &over_http] {
        assert!(ask(true).contains("Do not guess"));
        assert!(ask(false).contains("Go on with work"));
    }
    user.pending(2);
}

#[test]
fn a_waiting_call_is_not_told_to_go_on_as_the_one_that_it_joined_was() {
    let user = User::new();
    let pending = || user.run(&ask(&["--timeout", "0s", "--json"])).exits(3);
    let first = pending().json();
    assert_eq!(first["id"], user.ask(DATABASE));
    assert_eq!(pending().json(), first);
}

#[test]
fn a_dot_names_this_project_in_every_command() {
    let user = User::new();
    let id = user.ask(DATABASE);
    user.run(&["answer", &id, "1", "--remember"]).succeeds();
    for command in [&["list", "--all"][..], &["remembered"], &["log"]] {
        let found = |name| {
            let listed = user.run(&[command, &["--project", name]].concat());
            listed.succeeds().stdout.contains(&id)
        };
        assert!(found(".") && !found("other"), "{command:?}");
    }
}
