//! What hooks do with the files and the secrets of an answer.

use std::fs;

use serde_json::{Value, json};

use super::stops::{approvals, away, claudes, hook, replies_nothing, stopped};
use crate::clients::Mcp;
use crate::harness::User;

const SECRET: &str = "sk-a-made-up-key";

/// For each way in which a host's own question tool reaches a hook, a case that asks this question.
fn asking(question: Value) -> [Value; 5] {
    let input = json!({"questions": [question]});
    let by_hook = |host, name, tool| {
        let event = json!({"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": input});
        json!({"host": host, "event": event})
    };
    [
        by_hook("claude-code", "PermissionRequest", "AskUserQuestion"),
        json!({"host": "codex", "event": {"thread": {"id": "s"}, "method": "item/tool/requestUserInput", "params": input}}),
        by_hook("codex", "PreToolUse", "request_user_input"),
        by_hook("gemini", "BeforeTool", "ask_user"),
        json!({"host": "opencode", "event": {"type": "question.asked", "session": "s", "id": "q", "questions": [question]}}),
    ]
}

fn for_a_name() -> [Value; 5] {
    asking(json!({"id": "name", "question": "Which name?"}))
}

fn for_a_key() -> [Value; 5] {
    asking(json!({"id": "key", "question": "Which key?", "isSecret": true}))
}

fn answer_with_file(user: &User, id: &str, reply: &str) {
    let file = user.project().join("shot.txt");
    fs::write(&file, "what I see").unwrap();
    user.run(&["answer", id, reply, "--attach", file.to_str().unwrap()])
        .succeeds();
}

#[track_caller]
fn assert_names_the_file(user: &User, id: &str, output: &str) {
    let mut saved = fs::read_dir(user.state().join("files").join(id)).unwrap();
    let saved = saved.next().unwrap().unwrap();
    assert_eq!(fs::read_to_string(saved.path()).unwrap(), "what I see");
    assert!(
        output.contains(saved.file_name().to_str().unwrap()),
        "{output}"
    );
}

fn give_key(user: &User, id: &str) {
    let answer = json!({"answers": [{"id": "key", "text": SECRET}]}).to_string();
    user.run_with_input(&["answer", id, "--file", "-"], answer)
        .succeeds();
}

#[test]
fn a_file_that_is_attached_to_any_stop_is_named_to_the_model() {
    let turns = [
        json!({"host": "claude-code", "event": claudes("Stop")}),
        json!({"host": "codex", "event": claudes("Stop")}),
        json!({"host": "codex", "event": {"thread": {"id": "s"}, "turn": {"status": "completed", "items": []}}}),
        json!({"host": "gemini", "event": claudes("AfterAgent")}),
        json!({"host": "opencode", "event": {"type": "session.idle", "session": "s"}}),
    ];
    let answered = for_a_name()
        .into_iter()
        .chain(turns)
        .map(|case| (case, "Like this"));
    for (case, reply) in answered.chain(approvals().map(|case| (case, "Deny"))) {
        let user = away();
        let (waiting, id) = stopped(&user, &case);
        answer_with_file(&user, &id, reply);
        assert_names_the_file(&user, &id, &waiting.finish().succeeds().stdout);
    }
}

#[test]
fn a_file_beside_an_allow_is_named_before_the_turn_ends() {
    let user = away();
    let (waiting, id) = stopped(&user, &approvals().next().unwrap());
    answer_with_file(&user, &id, "Allow");
    waiting.finish().succeeds();
    let told = hook(&user, "claude-code", &claudes("Stop")).finish();
    assert_names_the_file(&user, &id, &told.stdout);
}

#[test]
fn an_answer_with_a_file_that_claude_reports_back_counts_as_delivered() {
    let (user, [case, ..]) = (away(), for_a_name());
    let (waiting, id) = stopped(&user, &case);
    answer_with_file(&user, &id, "Like this");
    let mut reply = waiting.finish().json();
    let mut report = case["event"].clone();
    report["hook_event_name"] = "PostToolUse".into();
    report["tool_response"] = reply["hookSpecificOutput"]["decision"]["updatedInput"].take();
    replies_nothing(&user, "claude-code", &report);
    let record = user.record(&id);
    assert_eq!(
        (&record["collected"], &record["supersededBy"]),
        (&json!(true), &Value::Null)
    );
}

#[test]
fn a_file_that_cannot_be_saved_sends_the_model_to_wait() {
    let user = away();
    fs::write(user.state().join("files"), "").unwrap();
    for case in for_a_name() {
        let (waiting, id) = stopped(&user, &case);
        answer_with_file(&user, &id, "Like this");
        let told = waiting.finish().succeeds().stdout;
        assert!(
            told.contains(&format!("`wait` tool with the id {id}")),
            "{told}"
        );
    }
}

#[test]
fn a_path_in_an_event_is_never_read() {
    let user = away();
    let file = user.project().join("plan.txt");
    fs::write(&file, "a plan").unwrap();
    let options = json!([{"label": "This", "attachments": [file]}, {"label": "None"}]);
    for case in asking(json!({"question": "Which plan?", "options": options})) {
        let output = hook(&user, case["host"].as_str().unwrap(), &case["event"]).finish();
        assert_eq!(output.exits(1).says("no path is read here").stdout, "");
    }
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}

#[test]
fn codex_gets_the_value_of_its_own_secret_question() {
    let (user, [_, case, ..]) = (away(), for_a_key());
    let (waiting, id) = stopped(&user, &case);
    give_key(&user, &id);
    let output = waiting.finish().succeeds();
    assert_eq!(output.stderr, "");
    let wanted = json!({"key": {"answers": [format!("user_note: {SECRET}")]}});
    assert_eq!(output.json()["result"]["answers"], wanted);
    let record = user.record(&id);
    assert!(record["collected"] == true && !record.to_string().contains(SECRET));
}

#[test]
fn any_other_hook_leaves_a_secret_for_wait() {
    let [_, _, cases @ ..] = for_a_key();
    for case in cases {
        let user = away();
        let (waiting, id) = stopped(&user, &case);
        give_key(&user, &id);
        let told = waiting.finish().succeeds().stdout;
        assert!(told.contains(&format!("`wait` tool with the id {id}")) && !told.contains(SECRET));

        let server = Mcp::spawn(&mut user.command(&["mcp"]));
        let client = json!({"name": case["host"], "version": "1"});
        server.send(
            0,
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        server.result(0);
        server.send(
            1,
            "tools/call",
            json!({"name": "wait", "arguments": {"id": id}}),
        );
        let file = server.result(1)["structuredContent"]["answers"][0]["file"].take();
        assert_eq!(fs::read_to_string(file.as_str().unwrap()).unwrap(), SECRET);
    }
}

#[test]
fn a_secret_question_is_left_to_a_dialog_that_would_report_its_answer() {
    let (user, [case, ..]) = (away(), for_a_key());
    replies_nothing(&user, "claude-code", &case["event"]);
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}
