//! Remembered answers, and working ahead on an assumption.

use serde_json::{Value, json};

use super::{Past, WHICH};
use crate::harness::{Running, User};

fn ask(user: &User, call: &Value) -> Value {
    let ask = ["ask", "--no-wait", "--json", "--file", "-"];
    user.run_with_input(&ask, call.to_string())
        .succeeds()
        .json()
}

fn remember(user: &User, call: &Value, reply: &str) -> String {
    let id = ask(user, call)["id"].as_str().unwrap().to_owned();
    user.run(&["answer", &id, reply, "--remember"]).succeeds();
    user.run(&["wait", &id]).succeeds();
    id
}

fn call() -> Value {
    json!({"context": "A small shop", "questions": [{"question": "Which database?", "options": [
        {"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "One file"},
    ]}]})
}

#[test]
fn the_same_call_returns_at_once_with_who_said_so_and_when() {
    let user = User::new();
    let past = Past::at(&user, "2026-01-05T09:00:00Z");
    let id = past.ask(&json!({"question": "Which database?", "options": ["Postgres", "SQLite"]}));
    let answer = handraise::Answer::new()
        .select("q1", ["SQLite"])
        .with_note("for now")
        .remembered();
    past.on(past.inbox.answer(
        &id,
        &answer,
        &handraise_inbox::Person::new("ana", handraise::Via::Web),
    ));
    user.configure("[notify.command]\nrun = ['true']");

    let result = user
        .run(&[&["ask", "--json"], &WHICH[..]].concat())
        .succeeds()
        .json();
    assert_eq!(
        (&result["status"], &result["answers"][0]["selected"]),
        (&json!("remembered"), &json!(["SQLite"]))
    );
    assert_eq!(
        result["by"],
        json!({"kind": "memory", "name": "ana", "via": "web", "at": "2026-01-05T09:00:00Z"})
    );
    assert!(
        !user.state().join("notify.log").exists(),
        "nobody is disturbed"
    );
    assert!(user.run(&["list", "--all"]).stdout.contains("remembered"));
    assert_eq!(
        user.run(&["remembered"]).succeeds().stdout,
        format!(
            "{id}  {}  ana via web, 2026-01-05\n  Which database?\n    SQLite\n  Note: for now\n",
            user.project().display()
        )
    );
}

#[test]
fn only_case_spacing_and_the_order_of_options_may_differ() {
    let user = User::new();
    remember(&user, &call(), "SQLite");
    let status_with = |pointer: &str, value: Value| {
        let mut call = call();
        *call.pointer_mut(pointer).unwrap() = value;
        ask(&user, &call)["status"].clone()
    };
    let options = call()["questions"][0]["options"].clone();
    assert_eq!(
        status_with("/questions/0/question", json!("which  DATABASE?")),
        "remembered"
    );
    assert_eq!(
        status_with("/questions/0/options", json!([options[1], options[0]])),
        "remembered"
    );
    for (pointer, value) in [
        ("/context", json!("A large shop")),
        ("/questions/0/question", json!("Which database now?")),
        ("/questions/0/options/1/description", json!("In memory")),
        (
            "/questions/0/options",
            json!([options[0], options[1], {"label": "MySQL"}]),
        ),
        (
            "/questions",
            json!([call()["questions"][0], {"question": "What name?"}]),
        ),
    ] {
        assert_eq!(status_with(pointer, value), "pending", "{pointer}");
    }
}

#[test]
fn other_projects_and_approvals_are_asked_afresh() {
    let user = User::new();
    let id = user.ask(&WHICH);
    user.run(&["answer", &id, "SQLite", "--remember"])
        .succeeds();
    let ask_there = [&["ask", "--no-wait", "--json"], &WHICH[..]].concat();
    let there = Running::start(user.command(&ask_there).current_dir(user.home())).finish();
    assert_eq!(there.json()["status"], "pending");

    let approval =
        json!({"kind": "approval", "question": "Delete it?", "options": ["Allow", "Deny"]});
    let id = ask(&user, &approval)["id"].as_str().unwrap().to_owned();
    user.run(&["answer", &id, "Allow", "--remember"]);
    assert_eq!(ask(&user, &approval)["status"], "pending");
    assert_eq!(
        user.run(&["remembered", "--json"])
            .json()
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn forgetting_takes_the_answers_id_or_that_of_a_reuse() {
    let user = User::new();
    let kept = remember(&user, &json!({"question": "What name?"}), "shop");
    for by_reuse in [false, true] {
        let id = remember(&user, &call(), "SQLite");
        let reuse = ask(&user, &call())["id"].as_str().unwrap().to_owned();
        let named = if by_reuse { &reuse } else { &id[..6] };
        let said = user.run(&["forget", named]).succeeds().stdout;
        assert_eq!(said, format!("Forgot the answer to request {id}.\n"));
        user.run(&["forget", named])
            .exits(2)
            .says("holds no remembered answer");
        assert_eq!(user.record(&id)["status"], "answered");
        assert_eq!(ask(&user, &call())["status"], "pending");
    }
    let left = user.run(&["remembered", "--json"]).json();
    assert_eq!(
        (left.as_array().unwrap().len(), &left[0]["id"]),
        (1, &json!(kept))
    );
    assert_eq!(
        user.run(&["remembered", "--json", "--project", "other"])
            .json(),
        json!([])
    );
    user.run(&["forget", "zzzzzzzz"]).exits(2);
}

#[test]
fn an_assumption_is_shown_and_then_held_or_overturned() {
    let user = User::new();
    for (reply, verdict) in [
        (&["Low"][..], "held"),
        (&["High"], "overturned"),
        (&["Low", "--note", "but make it a setting"], "overturned"),
    ] {
        let ask = [
            "ask",
            "Which port?",
            "-o",
            "Low",
            "-o",
            "High",
            "--assume",
            "Low",
        ];
        let asked = user.run(&ask).succeeds();
        let id = asked.stdout.trim();
        assert!(asked.stderr.contains(&format!("handraise answer {id}")));
        assert!(user.run(&["show", id]).stdout.contains("assumes: Low"));
        user.run(&[&["answer", id], reply].concat()).succeeds();
        let result = user.run(&["wait", id, "--json"]).succeeds().json();
        assert_eq!(result["answers"][0]["assumption"], verdict);
        let told = user.run(&["wait", id]).succeeds().stderr;
        assert_eq!(told.contains("overturned"), verdict == "overturned");
    }
    let ask = ["Which limit?", "--assume", "10"];
    let id = user.ask(&ask);
    user.run(&["answer", &id, "20", "--remember"]).succeeds();
    user.run(&["wait", &id]).succeeds();
    user.run(&[&["ask"], &ask[..]].concat())
        .succeeds()
        .says("It was remembered");
}
