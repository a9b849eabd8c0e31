//! Hosts' stops, fed to `hook` as events. The suite `hosts` has the hosts send them.

use std::fs;
#[cfg(unix)]
use std::os::unix::net::UnixListener;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Running, User, eventually};

/// Each line has an event that asks for permission, and what its host must be told of each answer.
const APPROVALS: &str = include_str!("approvals.jsonl");

pub(super) fn approvals() -> impl Iterator<Item = Value> {
    APPROVALS
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

pub(super) fn hook(user: &User, host: &str, event: &Value) -> Running {
    Running::with_input(&mut user.command(&["hook", host]), event.to_string())
}

pub(super) fn replies_nothing(user: &User, host: &str, event: &Value) {
    assert_eq!(
        hook(user, host, event).finish().succeeds().stdout,
        "",
        "{event}"
    );
}

/// The hook of a case once it waits, and its request.
pub(super) fn stopped(user: &User, case: &Value) -> (Running, String) {
    let host = case["host"].as_str().unwrap();
    let hook = hook(user, host, &case["event"]);
    let id = user.pending(1).remove(0);
    let state = user.state().join(format!("hooks/{host}.s.json"));
    eventually("the stop is noted", || {
        fs::read_to_string(&state).ok()?.contains(&id).then_some(())
    });
    (hook, id)
}

pub(super) fn away() -> User {
    let user = User::new();
    user.run(&["away"]).succeeds();
    user
}

fn at_the_desk() -> User {
    let mut user = User::new();
    for (name, value) in [("CLAUDE_CODE_SESSION_ATTENDED", "1"), ("CLAUDE_PID", "7")] {
        user.variables.push((name.into(), value.into()));
    }
    user
}

fn claudes_command() -> Value {
    approvals().next().unwrap()
}

pub(super) fn claudes(name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "s"})
}

/// The event after Claude got this `response` from its command.
fn batch(response: &str) -> Value {
    let mut call = claudes_command()["event"].take();
    call["tool_response"] = response.into();
    let mut event = claudes("PostToolBatch");
    event["tool_calls"] = json!([call]);
    event
}

#[test]
fn only_a_chosen_allow_lets_an_action_run() {
    let user = away();
    for case in approvals() {
        for (reply, wanted) in [
            (&["answer", "Allow"][..], "allow"),
            (&["answer", "3"], "always"),
            (&["answer", "Deny", "--note", "use a zebra"], "deny"),
            (&["answer", "Allow it, but use a zebra"], "deny"),
            (&["decline", "--reason", "use a zebra"], "deny"),
        ] {
            if case[wanted].is_null() {
                continue;
            }
            let (hook, id) = stopped(&user, &case);
            let shown = user.run(&["show", &id]).stdout;
            let lines = case["shows"].as_str().unwrap().lines();
            assert!(
                lines.map(str::trim).all(|line| shown.contains(line)),
                "{shown}"
            );
            let always = user.record(&id)["request"]["questions"][0]["options"][2].clone();
            assert_eq!(always["description"], case["scope"]);

            user.run(&[&reply[..1], &[&id], &reply[1..]].concat())
                .succeeds();
            let output = hook.finish().succeeds();
            assert_eq!(output.stdout.contains("use a zebra"), wanted == "deny");
            let mut told = output
                .json()
                .pointer(case["at"].as_str().unwrap())
                .unwrap()
                .clone();
            told.as_object_mut().unwrap().remove("message");
            assert_eq!(told, case[wanted], "{}", case["event"]);
            assert_eq!(user.record(&id)["collected"], true);
        }
    }
}

#[test]
fn what_no_person_decided_is_left_to_the_host() {
    let user = away();
    for case in approvals() {
        let (hook, id) = stopped(&user, &case);
        user.run(&["withdraw", &id]).succeeds();
        assert_eq!(hook.finish().succeeds().stdout, "");
    }
    for config in [
        "[deadline]\nafter = \"1s\"\nthen = \"recommended\"",
        "[hosts]\napprovals = false",
    ] {
        user.configure(config);
        let start = |case: Value| hook(&user, case["host"].as_str().unwrap(), &case["event"]);
        for hook in Vec::from_iter(approvals().map(start)) {
            assert_eq!(hook.finish().succeeds().stdout, "");
        }
    }
    let filed = user.run(&["list", "--all", "--json"]).json();
    assert_eq!(filed.as_array().unwrap().len(), 2 * approvals().count());
}

#[test]
fn an_action_that_cannot_be_read_is_never_filed() {
    let user = away();
    for case in approvals() {
        let (host, mut event) = (case["host"].as_str().unwrap(), case["event"].to_string());
        for key in ["tool_input", "params", "metadata"] {
            event = event.replace(key, "renamed");
        }
        let failed = user.run_with_input(&["hook", host], event).exits(1);
        assert_eq!(failed.says("protocol is not as expected").stdout, "");
        let report = user.run(&["doctor"]).exits(1).stdout;
        let is_about_it = |line: &str| line.contains(host) && line.contains("protocol may have");
        assert!(report.lines().any(is_about_it), "{report}");
    }
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}

#[cfg(unix)]
#[test]
fn a_server_of_codex_that_speaks_otherwise_is_reported_and_its_hooks_take_over() {
    let user = away();
    let folder = user.home().join(".codex/app-server-control");
    fs::create_dir_all(&folder).unwrap();
    let server = UnixListener::bind(folder.join("app-server-control.sock")).unwrap();
    std::thread::spawn(move || server.incoming().for_each(drop));

    let case = approvals().find(|case| case["host"] == "codex").unwrap();
    let (_hook, _) = stopped(&user, &case);
    eventually("doctor tells of it", || {
        (user.run(&["doctor"]).stdout.contains("takes no WebSocket")).then_some(())
    });
}

#[test]
fn a_stop_says_where_the_person_was() {
    let user = at_the_desk();
    for place in ["desk", "away"] {
        let (_hook, id) = stopped(&user, &claudes_command());
        assert_eq!(user.record(&id)["request"]["hostStop"], place);
        user.run(&["away"]).succeeds();
        user.run(&["withdraw", &id]).succeeds();
    }
}

#[test]
fn back_leaves_a_stop_that_is_beside_its_dialog() {
    let user = at_the_desk();
    user.run(&["away"]).succeeds();
    let (beside, id) = stopped(&user, &claudes_command());
    let held = hook(&user, "claude-code", &approvals().nth(1).unwrap()["event"]);
    user.pending(2);
    user.run(&["back"]).succeeds();
    assert_eq!(held.finish().succeeds().stdout, "");
    user.run(&["answer", &id, "Allow"]).succeeds();
    assert!(beside.finish().stdout.contains(r#""allow""#));
}

#[test]
fn the_dialog_of_claude_code_wins_without_its_state_file_too() {
    let user = at_the_desk();
    let (waiting, id) = stopped(&user, &claudes_command());
    replies_nothing(&user, "claude-code", &batch("done"));
    assert_eq!(waiting.finish().succeeds().stdout, "");
    assert_eq!(user.record(&id)["status"], "withdrawn");
    assert!(!user.state().join("hooks/claude-code.s.json").exists());
}

#[test]
fn a_verdict_that_lost_to_the_dialog_is_reported() {
    let user = at_the_desk();
    let rejected = "The user doesn't want to proceed with this tool use.";
    for (reply, response, winner) in [("Deny", "done", "Allow"), ("Allow", rejected, "Deny")] {
        let (waiting, id) = stopped(&user, &claudes_command());
        user.run(&["answer", &id, reply]).succeeds();
        waiting.finish();
        let told = hook(&user, "claude-code", &batch(response)).finish();
        assert!(told.stdout.contains("this dialog was first"));
        assert_eq!(
            user.record(&id)["supersededBy"]["answers"][0]["selected"],
            json!([winner])
        );
    }
}

#[test]
fn a_tool_that_has_run_clears_its_request_before_its_batch_ends() {
    let user = at_the_desk();
    let mut case = claudes_command();
    let (_waiting, id) = stopped(&user, &case);
    case["event"]["hook_event_name"] = "PostToolUse".into();
    replies_nothing(&user, "claude-code", &case["event"]);
    assert_eq!(user.record(&id)["status"], "withdrawn");
}

#[test]
fn a_file_that_would_be_overwritten_shows_what_it_loses() {
    let user = at_the_desk();
    let file = user.project().join("kept");
    for (old, shown) in [
        (&b"precious\n"[..], "-precious"),
        (b"\xff", "Overwrite this file?"),
    ] {
        fs::write(&file, old).unwrap();
        let mut case = claudes_command();
        case["event"]["tool_name"] = "Write".into();
        case["event"]["tool_input"] = json!({"file_path": file, "content": ""});
        let (_waiting, id) = stopped(&user, &case);
        assert!(user.run(&["show", &id]).stdout.contains(shown));
        user.run(&["withdraw", &id]).succeeds();
    }
}

#[cfg(unix)]
#[test]
fn a_closed_terminal_does_not_kill_a_hook_that_waits() {
    let user = at_the_desk();
    let (waiting, id) = stopped(&user, &claudes_command());
    waiting.signal(Signal::HUP);
    user.run(&["answer", &id, "Allow"]).succeeds();
    assert!(waiting.finish().succeeds().stdout.contains(r#""allow""#));
}

#[test]
fn broken_text_from_a_model_is_no_change_of_protocol() {
    let user = at_the_desk();
    let event = claudes_command()["event"]
        .to_string()
        .replace("touch made", r"\ud83d");
    let failed = user
        .run_with_input(&["hook", "claude-code"], event)
        .exits(1);
    assert_eq!(failed.says("broken Unicode").stdout, "");
    assert!(!user.run(&["doctor"]).stdout.contains("protocol"));
}

#[test]
fn half_an_emoji_keeps_no_question_plan_or_turn_from_the_person() {
    let questions = json!([{"id": "q", "header": "Ship", "question": "Ship @?", "options": [{"label": "Yes"}, {"label": "No"}]}]);
    let tool = |event: &str, tool: &str, input: Value| json!({"hook_event_name": event, "session_id": "s", "tool_name": tool, "tool_input": input});
    let asking = |event, name| tool(event, name, json!({"questions": questions}));
    let turn =
        json!({"status": "completed", "items": [{"type": "agentMessage", "text": "Ship @?"}]});
    for (host, event) in [
        (
            "claude-code",
            asking("PermissionRequest", "AskUserQuestion"),
        ),
        (
            "claude-code",
            tool(
                "PermissionRequest",
                "ExitPlanMode",
                json!({"plan": "Ship @?"}),
            ),
        ),
        (
            "claude-code",
            json!({"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": "Ship @?"}),
        ),
        ("gemini", asking("BeforeTool", "ask_user")),
        ("codex", asking("PreToolUse", "request_user_input")),
        (
            "codex",
            json!({"thread": {"id": "s"}, "method": "item/tool/requestUserInput", "params": {"questions": questions}}),
        ),
        ("codex", json!({"thread": {"id": "s"}, "turn": turn})),
        (
            "opencode",
            json!({"type": "question.asked", "session": "s", "id": "q", "questions": questions}),
        ),
        (
            "opencode",
            json!({"type": "session.idle", "session": "s", "message": "Ship @?"}),
        ),
    ] {
        let user = away();
        let event = event
            .to_string()
            .replace('@', r"\ud83d \ud83d\ude80 \\ud83d");
        let _waiting = Running::with_input(&mut user.command(&["hook", host]), event.clone());
        let request = user.record(&user.pending(1)[0])["request"].to_string();
        assert!(
            request.contains("Ship \u{fffd} 🚀 \\\\ud83d?"),
            "{event}\n{request}"
        );
    }
}

#[test]
fn without_approvals_a_plan_of_codex_is_an_ended_turn() {
    let user = away();
    user.configure("[hosts]\napprovals = false");
    let turn = json!({"status": "completed", "items": [{"type": "plan", "text": "Paint it"}]});
    let case = json!({"host": "codex", "event": {"thread": {"id": "s"}, "turn": turn}});
    let (_waiting, id) = stopped(&user, &case);
    let request = user.record(&id)["request"].take();
    assert_eq!(
        (&request["kind"], &request["context"]),
        (&json!("turn"), &json!("Paint it"))
    );
}

#[test]
fn the_approval_of_a_subagent_outlasts_the_turn() {
    for host in ["claude-code", "codex"] {
        let user = away();
        let mut case = approvals().find(|case| case["host"] == host).unwrap();
        case["event"]["agent_id"] = "helper".into();
        let (_waiting, id) = stopped(&user, &case);
        let _turn = hook(&user, host, &claudes("Stop"));
        assert_eq!(user.pending(2)[0], id);
    }
}

#[test]
fn a_note_beside_an_allow_reaches_the_model_before_its_turn_ends() {
    let user = at_the_desk();
    let (waiting, id) = stopped(&user, &claudes_command());
    user.run(&["answer", &id, "Allow", "--note", "then stop"])
        .succeeds();
    waiting.finish();
    let told = hook(&user, "claude-code", &claudes("Stop")).finish().json();
    assert!(told["reason"].as_str().unwrap().contains("then stop"));
    replies_nothing(&user, "claude-code", &claudes("Stop"));
}

#[test]
fn a_conversation_has_one_row_for_its_turn() {
    let user = away();
    let mut case = json!({"host": "claude-code", "event": claudes("Stop")});
    let (killed, first) = stopped(&user, &case);
    drop(killed);
    case["event"]["last_assistant_message"] = "Again".into();
    let _second = hook(&user, "claude-code", &case["event"]);
    eventually("the row is replaced", || {
        (user.record(&first)["status"] == "withdrawn").then_some(())
    });
    assert_eq!(
        user.record(&user.pending(1)[0])["request"]["context"],
        "Again"
    );
    replies_nothing(&user, "claude-code", &claudes("UserPromptSubmit"));
    user.pending(0);
}

#[test]
fn a_reply_that_reached_nobody_is_named_when_the_conversation_goes_on() {
    let user = away();
    let (killed, id) = stopped(
        &user,
        &json!({"host": "claude-code", "event": claudes("Stop")}),
    );
    drop(killed);
    user.run(&["answer", &id, "Go on"]).succeeds();
    let told = hook(&user, "claude-code", &claudes("UserPromptSubmit")).finish();
    assert!(told.stdout.contains(&id));
}

#[test]
fn what_is_no_stop_of_a_person_is_not_filed() {
    let user = away();
    let mut busy = claudes("Stop");
    busy["background_tasks"] = json!([{"type": "subagent", "status": "running"}]);
    let cursors =
        json!({"hook_event_name": "stop", "conversation_id": "c", "cursor_version": "2.4"});
    let mut anothers = claudes("Stop");
    anothers["timestamp"] = "2026-01-01T00:00:00Z".into();
    for event in [busy, cursors, anothers] {
        replies_nothing(&user, "claude-code", &event);
    }
    let relayed =
        |method, params| json!({"thread": {"id": "s"}, "method": method, "params": params});
    for event in [
        relayed(
            "mcpServer/elicitation/request",
            json!({"serverName": "handraise"}),
        ),
        relayed("item/tool/call", json!({})),
        json!({"thread": {"id": "s"}, "turn": {"status": "interrupted", "items": []}}),
    ] {
        replies_nothing(&user, "codex", &event);
    }
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}

#[test]
fn an_agent_cannot_answer_its_own_hosts_approval() {
    let user = at_the_desk();
    let (_hook, id) = stopped(&user, &claudes_command());
    let inside = |variable: &str, arguments: &[&str], input: &str| {
        Running::with_input(user.command(arguments).env(variable, "1"), input).finish()
    };
    let refusal = "may not answer its own approval";
    inside("CLAUDECODE", &["answer", &id, "Allow"], "")
        .exits(1)
        .says(refusal);
    for arguments in [&["answer", &id, "--plain"][..], &["inbox", "--plain"]] {
        let output = inside("CLAUDECODE", arguments, "1\n1\n\n");
        assert!((output.stdout + &output.stderr).contains(refusal));
    }
    assert_eq!(user.record(&id)["status"], "pending");
    inside("OPENCODE", &["answer", &id, "Deny"], "").succeeds();

    let question = user.ask(&["Why?", "--agent", "claude-code"]);
    inside("CLAUDECODE", &["answer", &question, "Because"], "").succeeds();
}
