//! Deadlines, which pass while no process runs.

use std::time::Duration;

use handraise::Answer;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{DAY, MINUTE, Past, WHICH, which_database};
use crate::clients::{Mcp, Served};
use crate::harness::User;

fn with_a_deadline() -> User {
    let user = User::new();
    user.configure("[deadline]\nafter = '10m'\nthen = 'recommended'\n");
    user
}

fn time(record: &Value, field: &str) -> Timestamp {
    record[field].as_str().unwrap().parse().unwrap()
}

#[test]
fn by_default_a_request_waits_for_ever() {
    let user = User::new();
    let mut call = which_database();
    call["timeout"] = 1.into();
    let id = Past::ago(&user, DAY * 365).ask(&call);
    assert_eq!(user.record(&id)["expiresAt"], Value::Null);
    user.run(&["answer", &id, "Postgres"]).succeeds();
}

#[test]
fn a_deadline_takes_the_recommendation_and_says_that_no_person_did() {
    let user = with_a_deadline();
    let id = Past::ago(&user, DAY).ask(&which_database());
    let output = user.run(&["wait", &id]).exits(6).says("by its deadline");
    assert_eq!(output.stdout, "SQLite\n");
    let record = user.record(&id);
    assert_eq!(
        (&record["status"], &record["by"]["kind"]),
        (&json!("defaulted"), &json!("policy"))
    );
    assert_eq!(
        time(&record, "settledAt"),
        time(&record, "askedAt") + MINUTE * 10
    );
    user.run(&["answer", &id, "Postgres"])
        .exits(1)
        .says("already defaulted");
}

#[test]
fn an_approval_or_a_question_with_no_recommendation_expires() {
    let user = with_a_deadline();
    let mut approval = which_database();
    approval["kind"] = "approval".into();
    for call in [
        approval,
        json!({"questions": [which_database(), {"question": "What name?"}]}),
    ] {
        let id = Past::ago(&user, DAY).ask(&call);
        let result = user.run(&["wait", &id, "--json"]).exits(5).json();
        assert_eq!(
            (&result["status"], &result["answers"]),
            (&json!("expired"), &json!([]))
        );
    }
}

#[test]
fn a_projects_rule_wins_over_an_agents_and_that_over_the_overall_one() {
    let user = User::new();
    let rules = "[deadline]\nafter = '3h'\n[deadline.agents.nightly]\nafter = '2h'\n";
    let allowed = |agent| {
        let record =
            user.record(&user.ask(&["Go?", "--agent", agent, "--key", &handraise::new_id()]));
        time(&record, "expiresAt")
            .duration_since(time(&record, "askedAt"))
            .as_hours()
    };
    user.configure(rules);
    assert_eq!((allowed("codex"), allowed("nightly")), (3, 2));
    user.configure(format!(
        "{rules}[deadline.projects.'{}']\nafter = '5h'",
        user.project().display()
    ));
    assert_eq!(allowed("nightly"), 5);
}

#[test]
fn an_asker_can_only_make_a_request_expire() {
    let user = with_a_deadline();
    let ask = [
        &[
            "ask",
            "--json",
            "--recommend",
            "SQLite",
            "--expire-after",
            "1ms",
        ],
        &WHICH[..],
    ]
    .concat();
    assert_eq!(user.run(&ask).exits(5).json()["status"], "expired");
}

#[test]
fn typing_holds_a_deadline_off_for_a_minute() {
    let user = with_a_deadline();
    let id = Past::at(&user, "2026-01-05T09:00:00Z").ask(&which_database());
    let typing = Past::at(&user, "2026-01-05T09:09:50Z");
    typing.on(typing
        .inbox
        .save_draft(&id, "owner", &Answer::new().text("q1", "Rath")));
    let record = user.record(&id);
    assert_eq!(record["settledAt"], "2026-01-05T09:10:50Z");
    assert_eq!(record["answers"][0]["text"], Value::Null);
}

#[test]
fn of_an_answer_and_its_deadline_one_wins_and_everyone_is_told_which() {
    let user = with_a_deadline();
    // Each round moves the deadline towards the moment at which `answer` reaches the store.
    let (mut left, mut wins) = (Duration::ZERO, [0, 0]);
    while wins[0] < 8 || wins[1] < 8 {
        let id = Past::ago(&user, MINUTE * 10 - left).ask(&which_database());
        let (answer, waiter) = (
            user.start(&["answer", &id, "Postgres"]),
            user.start(&["wait", &id]),
        );
        let (answer, waiter, record) = (answer.finish(), waiter.finish(), user.record(&id));
        let is_in_time = answer.code == Some(0);
        if is_in_time {
            assert_eq!(waiter.succeeds().stdout, "Postgres\n");
            assert_eq!(record["by"]["kind"], "person");
            assert!(time(&record, "settledAt") < time(&record, "expiresAt"));
            left = left * 3 / 4;
        } else {
            answer.exits(1).says("already defaulted");
            assert_eq!(waiter.exits(6).stdout, "SQLite\n");
            assert_eq!(record["by"]["kind"], "policy");
            left = left * 3 / 2 + Duration::from_millis(2);
        }
        wins[usize::from(is_in_time)] += 1;
        assert!(wins[0] + wins[1] < 200, "one side always wins: {wins:?}");
    }
}

#[test]
fn a_deadline_that_is_taken_out_of_the_config_ends_under_running_processes() {
    let user = with_a_deadline();
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    let mut mcp = Mcp::start(&mut user.command(&["mcp", "--timeout", "0s"]));
    let mut have_deadlines = |question: &str| {
        let call = json!({"question": question, "options": ["Yes", "No"], "recommended": 0});
        let by_mcp = mcp.call("ask", call.clone())["structuredContent"].take();
        [by_mcp, server.call(&token, "POST /v1/requests", &call).1]
            .map(|asked| user.record(asked["id"].as_str().unwrap())["expiresAt"].is_string())
    };
    assert_eq!(have_deadlines("Add a column?"), [true; 2]);
    user.configure("");
    assert_eq!(have_deadlines("Drop table?"), [false; 2]);
    user.configure("[deadline]\nafter = '1h'\n");
    assert_eq!(have_deadlines("Add an index?"), [true; 2]);
}
