//! `hook claude-code`, fed the events that Claude Code 2.1 sends.

use std::fs;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::Stdio;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Output, Running, User, eventually};

pub(super) const SESSION: &str = "607b839c";

fn input() -> Value {
    json!({"questions": [{"question": "Which database?", "header": "Database", "multiSelect": false,
        "options": [{"label": "Postgres (Recommended)", "description": "A server"}, {"label": "SQLite", "description": "One file"}]}]})
}

pub(super) fn event(name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": SESSION, "tool_name": "Read"})
}

pub(super) fn question() -> Value {
    let mut event = event("PermissionRequest");
    (event["tool_name"], event["tool_input"]) = ("AskUserQuestion".into(), input());
    event
}

/// The event after Claude got `response`.
pub(super) fn got(response: Value) -> Value {
    let mut event = question();
    (event["hook_event_name"], event["tool_response"]) = ("PostToolUse".into(), response);
    event
}

pub(super) fn chose(value: &str) -> Value {
    got(json!({"answers": {"Which database?": value}}))
}

pub(super) fn start(user: &User, event: &Value) -> Running {
    let mut hook = Running::start(user.command(&["hook", "claude-code"]).stdin(Stdio::piped()));
    write!(hook.child.stdin.take().unwrap(), "{event}").unwrap();
    hook
}

pub(super) fn run(user: &User, event: &Value) -> Output {
    start(user, event).finish().succeeds()
}

fn state_file(user: &User) -> PathBuf {
    user.state()
        .join(format!("hooks/claude-code.{SESSION}.json"))
}

fn await_state(user: &User, what: &str, holds: impl Fn(&Value) -> bool) {
    eventually(what, || {
        let state = serde_json::from_slice(&fs::read(state_file(user)).ok()?).unwrap();
        holds(&state).then_some(())
    });
}

pub(super) fn await_dialog(user: &User, id: &str) {
    await_state(user, "the dialog is noted", |state| {
        state["dialogs"]
            .as_array()
            .unwrap()
            .iter()
            .any(|dialog| dialog["id"] == id)
    });
}

fn await_hold(user: &User, process: u32, id: &str) {
    await_state(user, "the turn is held", |state| {
        state["held_by"] == process && state["requests"][id]["pending"] == true
    });
}

/// The `Stop` hook, once it waits for the request.
pub(super) fn held_stop(user: &User, id: &str) -> Running {
    let hook = start(user, &event("Stop"));
    await_hold(user, hook.child.id(), id);
    hook
}

/// The hook beside an open dialog, and its request.
fn dialog(user: &User) -> (Running, String) {
    let hook = start(user, &question());
    let id = user.pending(1).remove(0);
    await_dialog(user, &id);
    (hook, id)
}

pub(super) fn decision(hook: Running) -> Value {
    hook.finish().succeeds().json()["hookSpecificOutput"]["decision"].take()
}

pub(super) fn ask(user: &User, question: &str) -> String {
    user.ask(&[question, "--conversation", SESSION])
}

#[test]
fn an_inbox_answer_is_collected_only_when_claude_has_it() {
    let user = User::new();
    let (hook, id) = dialog(&user);
    user.run(&["answer", &id, "1", "--note", "for now"])
        .succeeds();
    let decision = decision(hook);
    assert_eq!(decision["behavior"], "allow");
    assert_eq!(decision["updatedInput"]["questions"], input()["questions"]);
    assert_eq!(
        decision["updatedInput"]["answers"],
        json!({"Which database?": "Postgres (Recommended) (note: for now)"})
    );
    assert_eq!(user.record(&id)["collected"], false);
    assert_eq!(run(&user, &event("PostToolUse")).stdout, "");

    assert_eq!(
        run(&user, &got(decision["updatedInput"].clone())).stdout,
        ""
    );
    let record = user.record(&id);
    assert_eq!(
        (&record["collected"], &record["supersededBy"]),
        (&json!(true), &Value::Null)
    );
    assert_eq!(record["asker"]["agent"], "claude-code");
}

#[test]
fn the_native_dialog_settles_the_request_and_ends_the_hook() {
    for (response, selected, text) in [
        (
            json!({"answers": {"Which database?": "Postgres (Recommended)"}}),
            json!(["Postgres"]),
            Value::Null,
        ),
        (
            json!({"answers": {"Which database?": "SQLite, later"}}),
            json!([]),
            json!("SQLite, later"),
        ),
        (
            json!({"answers": {}, "response": "Neither"}),
            json!([]),
            json!("Neither"),
        ),
    ] {
        let user = User::new();
        let (hook, id) = dialog(&user);
        run(&user, &got(response));
        assert_eq!(hook.finish().succeeds().stdout, "");
        let record = user.record(&id);
        assert_eq!(
            (
                &record["answers"][0]["selected"],
                &record["answers"][0]["text"]
            ),
            (&selected, &text)
        );
        assert_eq!(
            (&record["by"]["via"], &record["collected"]),
            (&json!("host"), &json!(true))
        );
    }
}

#[test]
fn a_dialog_that_nobody_answered_is_no_answer() {
    for response in [
        json!({"answers": {"Which database?": "SQLite"}, "afkTimeoutMs": 60_000}),
        json!({"answers": {"Which database?": "[No preference]"}}),
        json!({"answers": {"Which database?": "Closed"}, "annotations": {"Which database?": {"unanswered": "dismissed"}}}),
        json!("an unknown shape"),
    ] {
        let user = User::new();
        let (_hook, id) = dialog(&user);
        run(&user, &got(response.clone()));
        assert_eq!(user.record(&id)["status"], "withdrawn", "{response}");
    }
}

#[test]
fn an_inbox_reply_that_lost_the_race_is_reported() {
    for reply in [&["answer", "SQLite"][..], &["decline"]] {
        let user = User::new();
        let (hook, id) = dialog(&user);
        user.run(&[&reply[..1], &[&id], &reply[1..]].concat())
            .succeeds();
        hook.finish();
        let told = run(&user, &chose("Postgres (Recommended)")).json();
        assert!(
            told["systemMessage"]
                .as_str()
                .unwrap()
                .contains("Claude did not get that")
        );
        assert_eq!(
            user.record(&id)["supersededBy"]["answers"][0]["selected"],
            json!(["Postgres"])
        );
    }
}

#[test]
fn any_other_status_is_a_deny_with_next() {
    let user = User::new();
    for settle in ["decline", "withdraw"] {
        let (hook, id) = dialog(&user);
        user.run(&[settle, &id]).succeeds();
        assert_eq!(
            decision(hook),
            json!({"behavior": "deny", "message": user.record(&id)["next"]})
        );
        assert_eq!(user.record(&id)["collected"], true);
    }
    let (hook, id) = dialog(&user);
    user.run(&["answer", &id, "SQLite", "--remember"])
        .succeeds();
    hook.finish();
    let remembered = decision(start(&user, &question()));
    assert_eq!(remembered["behavior"], "deny");
    assert!(
        remembered["message"]
            .as_str()
            .unwrap()
            .contains("is remembered")
    );
}

#[cfg(unix)]
#[test]
fn escape_withdraws() {
    let user = User::new();
    let (hook, id) = dialog(&user);
    hook.signal(Signal::TERM);
    assert_eq!(hook.finish().stdout, "");
    assert_eq!(user.record(&id)["status"], "withdrawn");
}

#[test]
fn a_killed_hook_is_cleared_up_at_the_stop() {
    let user = User::new();
    let (hook, id) = dialog(&user);
    drop(hook);
    let _again = start(&user, &question());
    user.pending(2)
        .iter()
        .for_each(|id| await_dialog(&user, id));
    assert_eq!(run(&user, &event("Stop")).stdout, "");
    assert_eq!(user.record(&id)["status"], "withdrawn");
}

#[test]
fn a_hook_does_not_outlive_its_host() {
    let user = User::new();
    let id = ask(&user, "Why?");
    let mut command = user.command(&["hook", "claude-code"]);
    let mut hook = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    write!(hook.stdin.take().unwrap(), "{}", event("Stop")).unwrap();
    await_hold(&user, hook.id(), &id);
    drop(hook.stdout.take());
    eventually("the hook ends", || hook.try_wait().unwrap());
    let record = user.record(&id);
    assert_eq!(
        (&record["status"], &record["presence"]),
        (&json!("pending"), &json!("stopped"))
    );
}

#[test]
fn a_failure_never_blocks_and_decides_nothing() {
    let user = User::new();
    let mut refused = question();
    refused["tool_input"] = json!({"questions": []});
    for input in [String::new(), "{".into(), "{}".into(), refused.to_string()] {
        assert_eq!(
            user.run_with_input(&["hook", "claude-code"], input)
                .exits(1)
                .stdout,
            ""
        );
    }
    for name in ["PermissionRequest", "PreToolUse", "SomethingNew"] {
        assert_eq!(run(&user, &event(name)).stdout, "");
    }
    user.configure("not toml");
    for event in [question(), event("Stop")] {
        assert_eq!(
            start(&user, &event)
                .finish()
                .exits(1)
                .says("config.toml")
                .stdout,
            ""
        );
    }
    assert_eq!(run(&user, &event("PostToolUse")).stdout, "");
}

#[test]
fn stop_waits_for_its_own_conversation_and_blocks_once() {
    let user = User::new();
    user.ask(&["Another's?", "--conversation", "other"]);
    assert_eq!(run(&user, &event("Stop")).stdout, "");

    let (withdrawn, id) = (ask(&user, "Moot?"), ask(&user, "Why?"));
    let hook = held_stop(&user, &id);
    user.run(&["withdraw", &withdrawn]).succeeds();
    user.run(&["answer", &id, "a secret word"]).succeeds();
    let output = hook.finish().succeeds();
    assert_eq!(output.json()["decision"], "block");
    assert!(
        output.stdout.contains(&id)
            && !output.stdout.contains(&withdrawn)
            && !output.stdout.contains("secret")
    );
    assert_eq!(user.record(&id)["collected"], false);
    assert_eq!(run(&user, &event("Stop")).stdout, "");

    for id in [&id, &withdrawn] {
        user.run(&["wait", id]);
    }
    run(&user, &event("Stop"));
    assert!(!state_file(&user).exists());
}

#[cfg(unix)]
#[test]
fn the_person_can_end_a_held_stop_and_the_question_stays() {
    let user = User::new();
    let id = ask(&user, "Why?");
    let hook = held_stop(&user, &id);
    run(&user, &event("UserPromptSubmit"));
    assert_eq!(hook.finish().succeeds().stdout, "");

    let hook = held_stop(&user, &id);
    hook.signal(Signal::TERM);
    assert_eq!(hook.finish().stdout, "");
    assert_eq!(user.pending(1), [id.as_str()]);
    assert_eq!(user.record(&id)["presence"], "stopped");
}

#[test]
fn a_later_stop_takes_the_waiting_over() {
    let user = User::new();
    let id = ask(&user, "Why?");
    let earlier = held_stop(&user, &id);
    let later = start(&user, &event("Stop"));
    assert_eq!(earlier.finish().succeeds().stdout, "");
    user.run(&["answer", &id, "Because"]).succeeds();
    assert_eq!(later.finish().succeeds().json()["decision"], "block");
}

#[test]
fn during_a_turn_a_result_is_named_once_and_never_to_a_subagent() {
    let user = User::new();
    // The server of a cleared session still asks under the old one.
    let id = user.ask(&["Why?", "--conversation", "before-clear"]);
    let mut asked = event("PostToolUse");
    asked["tool_name"] = "mcp__handraise__ask".into();
    asked["tool_response"] =
        json!({"id": id, "status": "pending", "next": user.record(&id)["next"]})
            .to_string()
            .into();
    run(&user, &asked);
    assert_eq!(run(&user, &event("PostToolUse")).stdout, "");

    user.run(&["answer", &id, "Because"]).succeeds();
    let mut subagent = event("PostToolUse");
    subagent["agent_id"] = "a1".into();
    assert_eq!(run(&user, &subagent).stdout, "");
    let told = run(&user, &event("PostToolUse")).json();
    assert!(
        told["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap()
            .contains(&id)
    );
    assert_eq!(run(&user, &event("PostToolUse")).stdout, "");
    assert_eq!(run(&user, &event("Stop")).json()["decision"], "block");
}

#[test]
fn an_update_that_a_subagent_took_is_named_to_the_conversation() {
    let user = User::new();
    for in_blocks in [false, true] {
        let id = ask(&user, "Why?");
        user.run(&["answer", &id, "Because"]).succeeds();
        let result = user.run(&["wait", &id, "--json"]).succeeds().json();
        let text = json!({"updates": [result]}).to_string();
        let mut ours = event("PostToolUse");
        ours["tool_name"] = "mcp__handraise__wait".into();
        ours["tool_response"] = match in_blocks {
            true => json!([{"type": "text", "text": "Yes"}, {"type": "text", "text": text}]),
            false => json!(text),
        };
        run(&user, &ours);
        assert_eq!(run(&user, &event("PostToolUse")).stdout, "");

        let mut subagents = ours.clone();
        subagents["agent_id"] = "a1".into();
        run(&user, &subagents);
        assert!(run(&user, &event("PostToolUse")).stdout.contains(&id));

        ours["tool_input"] = json!({"id": id});
        run(&user, &ours);
        assert_eq!(run(&user, &event("Stop")).stdout, "");
    }
}

#[test]
fn no_output_of_another_tool_fails_the_hook() {
    let user = User::new();
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for output in [r#""cut \ud83d""#, deep.as_str()] {
        let id = ask(&user, "Why?");
        user.run(&["answer", &id, "Because"]).succeeds();
        let mut event = event("PostToolUse");
        (event["tool_input"], event["tool_response"]) = ("@".into(), "@".into());
        let event = event.to_string().replace(r#""@""#, output);
        let told = user.run_with_input(&["hook", "claude-code"], event);
        assert!(told.succeeds().stdout.contains(&id));
        user.run(&["wait", &id]).succeeds();
    }
}

/// The event after one of our tools was given `input`.
pub(super) fn our_tool(input: Value, response: Value) -> Value {
    let mut event = event("PostToolUse");
    event["tool_name"] = "mcp__handraise__ask".into();
    (event["tool_input"], event["tool_response"]) = (input, response);
    event
}

#[test]
fn a_request_is_followed_by_its_id_whatever_the_words_of_its_result() {
    let user = User::new();
    for (form, is_followed) in [
        ("native", true),
        ("ask", true),
        ("wait", true),
        ("mention", false),
    ] {
        let id = user.ask(&["Why?", "--conversation", "before-clear"]);
        let text = json!([{"type": "text", "text": format!("Noch offen: {id}")}]);
        run(
            &user,
            &match form {
                "native" => our_tool(json!({}), json!({"id": id, "status": "pending"})),
                "ask" => our_tool(user.record(&id)["call"].take(), text),
                "wait" => our_tool(json!({"id": id}), text),
                // A person's answer to another question speaks of this request.
                _ => our_tool(json!({"question": "How?"}), user.record(&id)["next"].take()),
            },
        );
        user.run(&["answer", &id, "Because"]).succeeds();
        let told = run(&user, &event("PostToolUse")).stdout;
        assert_eq!(told.contains(&id), is_followed, "{form}");
        user.run(&["wait", &id]).succeeds();
    }
}

#[test]
fn hooks_that_run_at_once_lose_nothing_and_name_a_result_once() {
    let user = User::new();
    let at_once = |events: Vec<Value>| {
        let hooks: Vec<_> = events.iter().map(|event| start(&user, event)).collect();
        let outputs = hooks
            .into_iter()
            .map(|hook| hook.finish().succeeds().stdout);
        outputs.collect::<String>()
    };
    let ids = ["1?", "2?", "3?", "4?", "5?", "6?"].map(|question| user.ask(&[question]));
    let pending = |id| our_tool(json!({}), json!({"id": id, "status": "pending"}));
    at_once(ids.iter().map(pending).collect());
    for id in &ids {
        user.run(&["answer", id, "Yes"]).succeeds();
    }
    let told = at_once(vec![event("PostToolUse"); 6]);
    assert_eq!(told.lines().count(), 1, "{told}");
    assert!(ids.iter().all(|id| told.contains(id)), "{told}");
}

#[test]
fn a_hook_with_nothing_to_do_leaves_nothing_behind() {
    let user = User::new();
    for name in ["UserPromptSubmit", "PostToolUse", "Stop"] {
        assert_eq!(run(&user, &event(name)).stdout, "");
    }
    assert!(!user.state().join("hooks").exists());
}

#[test]
fn a_conversation_goes_on_from_the_files_of_the_first_release() {
    let user = User::new();
    let (hook, answered) = dialog(&user);
    drop(hook);
    fs::remove_file(state_file(&user)).unwrap();
    let own = user.ask(&["Why?", "--conversation", "before-clear"]);
    user.run(&["answer", &own, "Because"]).succeeds();

    let folder = user.state().join("claude-code").join(SESSION);
    fs::create_dir_all(&folder).unwrap();
    for (id, fact, content) in [
        (&answered, "dialog", input()["questions"].to_string()),
        (&answered, "closed", String::new()),
        (
            &answered,
            "reply",
            chose("SQLite")["tool_response"].to_string(),
        ),
        (&own, "own", String::new()),
        (&own, "holding", "1".to_owned()),
    ] {
        fs::write(folder.join(format!("{id}.{fact}")), content).unwrap();
    }
    assert!(run(&user, &event("UserPromptSubmit")).stdout.contains(&own));
    assert_eq!(
        user.record(&answered)["answers"][0]["selected"],
        json!(["SQLite"])
    );
    assert!(!folder.exists());
}
