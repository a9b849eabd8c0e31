//! The check of hosts' prompts, fed to `hook` as events. The suite `hosts` has the hosts send them.

use std::fs;
use std::net::TcpListener;

use scripted_model::{LEFT_OPEN, ScriptedModel, Turn};
use serde_json::{Value, json};

use super::hook::{SESSION, ask, held_stop};
use super::stops::{hook, replies_nothing};
use crate::agent_check::{OPEN, SPECIFIC, judge, user_of};
use crate::clients::free_address;
use crate::harness::{Output, User};

const HOSTS: [&str; 3] = ["claude-code", "codex", "gemini"];
/// The limit is the longest, so that a slow machine does not fail a test.
const CHECK: &str = "[hosts]\ncheck = 'openai/x'\ncheck_timeout = '45s'";
const BRIEF_CHECK: &str = "[hosts]\ncheck = 'openai/x'\ncheck_timeout = '1s'";
const ADVICE: &str = "leave an important choice open";

fn prompt(host: &str, text: &str) -> Value {
    let name = match host {
        "gemini" => "BeforeAgent",
        _ => "UserPromptSubmit",
    };
    json!({"hook_event_name": name, "session_id": SESSION, "prompt": text})
}

fn submit(user: &User, host: &str, text: &str) -> Output {
    hook(user, host, &prompt(host, text)).finish().succeeds()
}

/// What the model is told. The reply may hold nothing else, since Codex refuses unknown fields.
#[track_caller]
fn told(output: &Output, host: &str) -> String {
    let reply = output.json();
    let text = &reply["hookSpecificOutput"]["additionalContext"];
    let name = &prompt(host, "")["hook_event_name"];
    let expected = json!({"hookEventName": name, "additionalContext": text});
    assert_eq!(reply, json!({"hookSpecificOutput": expected}));
    text.as_str().unwrap().to_owned()
}

/// An answered request of the conversation, which its model has yet to collect.
fn settled_request(user: &User) -> String {
    let id = ask(user, "Which colour?");
    user.run(&["answer", &id, "red"]).succeeds();
    id
}

#[test]
fn each_host_is_told_to_ask_on_an_open_task_and_nothing_on_a_specific_one() {
    let model = judge();
    let user = user_of(&model, CHECK);
    for host in HOSTS {
        let open = submit(&user, host, OPEN);
        let advice = format!("{ADVICE}: {LEFT_OPEN:?}");
        assert!(told(&open, host).contains(&advice), "{open:?}");
        let specific = submit(&user, host, SPECIFIC);
        assert_eq!((&*specific.stdout, &*specific.stderr), ("", ""));
    }
    assert_eq!(model.requests().len(), 6);
}

#[test]
fn no_prompt_is_sent_without_the_setting_or_at_the_level_never() {
    let model = judge();
    for lines in ["model = 'openai/x'", &format!("ask = 'never'\n{CHECK}")] {
        let output = submit(&user_of(&model, lines), "codex", OPEN);
        assert_eq!((&*output.stdout, &*output.stderr), ("", ""));
    }
    assert!(model.requests().is_empty());
}

#[test]
fn what_is_no_task_of_a_person_is_not_checked() {
    let model = judge();
    let user = user_of(&model, CHECK);
    settled_request(&user);
    let ended = json!({"hook_event_name": "AfterAgent", "session_id": SESSION});
    let go_on = hook(&user, "gemini", &ended).finish().succeeds().json();
    submit(&user, "gemini", go_on["reason"].as_str().unwrap());
    for (host, text) in [
        ("claude-code", " \n"),
        ("claude-code", "/review:all Add notices"),
        ("claude-code", "<task-notification>\nx</task-notification>"),
        ("codex", "Implement the plan."),
    ] {
        assert!(!submit(&user, host, text).stdout.contains(ADVICE));
    }
    let mut delegated = prompt("codex", OPEN);
    delegated["agent_id"] = "a".into();
    replies_nothing(&user, "codex", &delegated);
    assert!(model.requests().is_empty());

    for text in ["/srv/shop: Add notices", "<Bell> is mute. Add notices"] {
        submit(&user, "claude-code", text);
        assert!(model.requests().pop().unwrap().contains(text));
    }
}

#[test]
fn the_project_is_the_hosts_folder_unless_that_holds_the_home_folder() {
    let model = judge();
    let user = user_of(&model, CHECK);
    let other = user.home().join("other");
    fs::create_dir(&other).unwrap();
    for (folder, is_read) in [(other, true), (user.home(), false)] {
        fs::write(folder.join("AGENTS.md"), "Paint all zebras.").unwrap();
        let mut event = prompt("codex", OPEN);
        event["cwd"] = json!(folder);
        let output = hook(&user, "codex", &event).finish().succeeds();
        assert!(told(&output, "codex").contains(ADVICE));
        let request = model.requests().pop().unwrap();
        assert_eq!(request.contains("Paint all zebras."), is_read);
    }
}

#[test]
fn the_advice_shares_its_reply_with_a_reminder_and_needs_no_inbox() {
    let model = judge();
    let mut user = user_of(&model, CHECK);
    let id = settled_request(&user);
    let text = told(&submit(&user, "codex", OPEN), "codex");
    assert!(text.contains(&id) && text.contains(ADVICE), "{text}");

    let nowhere = ("HANDRAISE_INBOX".into(), "no inbox".into());
    user.variables.push(nowhere);
    let output = submit(&user, "codex", OPEN).says("HANDRAISE_INBOX");
    assert!(told(&output, "codex").contains(ADVICE));
}

#[test]
fn a_model_that_fails_is_tried_once_and_costs_no_reminder() {
    for (turn, why) in [
        (Turn::error(503, "overloaded"), "overloaded"),
        (Turn::text("Hello!"), "gave no judgement"),
    ] {
        let model = ScriptedModel::with(move |_| turn.clone());
        let user = user_of(&model, CHECK);
        let id = settled_request(&user);
        let text = told(&submit(&user, "gemini", OPEN).says(why), "gemini");
        assert!(text.contains(&id) && !text.contains(ADVICE), "{text}");
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn a_check_that_cannot_start_leaves_the_prompt_alone_and_doctor_says_why() {
    let dead = format!("[agent]\nbase_url = 'http://{}/v1'", free_address());
    for (config, why) in [
        (
            &*format!("{dead}\n{CHECK}"),
            "the request to openai/x failed",
        ),
        ("[hosts]\ncheck = 'anthropic/x'", "set ANTHROPIC_API_KEY"),
        ("[hosts]\ncheck = 'haiku'", "write PROVIDER/NAME"),
        ("[hosts]\ncheck_timeout = '2m'", "from 1s to 45s"),
        ("[hosts]\ncheck_timeout = '0s'", "from 1s to 45s"),
    ] {
        let user = User::new();
        user.configure(config);
        assert_eq!(submit(&user, "claude-code", OPEN).says(why).stdout, "");
        let report = user.run(&["doctor"]).exits(1).stdout;
        let names_it = |line: &str| line.starts_with("FIX") && line.contains(why);
        assert!(report.lines().any(names_it), "{report}");
    }
}

#[test]
fn doctor_tries_the_model_on_no_project_and_warns_of_a_check_that_never_runs() {
    let model = judge();
    let user = user_of(&model, CHECK);
    fs::write(user.project().join("AGENTS.md"), "Paint all zebras.").unwrap();
    let report = user.run(&["doctor"]).succeeds().stdout;
    assert!(report.contains("each goes to openai/x"), "{report}");
    assert!(!model.requests()[0].contains("Paint all zebras."));

    let user = user_of(&model, &format!("ask = 'never'\n{CHECK}"));
    let report = user.run(&["doctor"]).succeeds().stdout;
    assert!(report.contains("[hosts] in config.toml is not used"));
}

#[test]
fn a_silent_model_is_given_up_on_and_the_held_turn_is_let_go() {
    let (user, silent) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    user.configure(format!("[agent]\nbase_url = {url:?}\n{BRIEF_CHECK}"));
    let id = ask(&user, "Which colour?");
    let held = held_stop(&user, &id);
    let output = submit(&user, "claude-code", OPEN);
    assert_eq!(output.says("no verdict within 1s").stdout, "");
    assert_eq!(held.finish().succeeds().stdout, "");
}

/// A pipe that nobody writes to stands for a disk that never replies.
#[cfg(unix)]
#[test]
fn the_hook_ends_though_a_read_of_the_project_never_does() {
    let model = judge();
    let user = user_of(&model, BRIEF_CHECK);
    let made = user.program("mkfifo").arg(".ignore").status();
    assert!(made.unwrap().success());
    let output = submit(&user, "claude-code", OPEN);
    assert_eq!(output.says("no verdict within 1s").stdout, "");
    assert!(model.requests().is_empty());
}
