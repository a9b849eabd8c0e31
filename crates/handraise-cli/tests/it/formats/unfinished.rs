//! Work that was half done when the binary was replaced goes on.

use std::fs;

use scripted_model::{Api, ScriptedModel, Turn};
use serde_json::{Value, json};

use super::{enter_the_shop, id_of, json_lines, read, read_json, with_released_home};
use crate::attention::fakes::{ANA, Telegram};
use crate::clients::Served;
use crate::harness::{Running, User, eventually};

fn request(question: &str) -> String {
    id_of(&read("0.1.0/sqlite/export.jsonl"), question)
}

fn all_requests(user: &User) -> Vec<Value> {
    serde_json::from_value(user.run(&["list", "--all", "--json"]).json()).unwrap()
}

#[test]
fn a_paused_run_waits_on_its_own_request_and_repeats_nothing() {
    let (user, approval) = (with_released_home(), request("Run `touch made`?"));
    enter_the_shop(&user);
    let model = ScriptedModel::start([
        Turn::call("bash", json!({"command": "echo x >> log"})),
        Turn::text("Done."),
    ]);
    let count = all_requests(&user).len();
    let resumed = user.start(&["resume", "--base-url", &model.base_url(Api::OpenAiChat)]);
    eventually("it waits", || resumed.stderr().find("Waiting"));
    assert_eq!(user.record(&approval)["waiting"], true);
    assert!(!user.project().join("made").exists());

    user.run(&["answer", &approval, "Allow once"]).succeeds();
    assert_eq!(resumed.finish().succeeds().stdout, "Done.\n");
    assert_eq!(all_requests(&user).len(), count);
    assert!(user.project().join("made").exists());
    assert!(model.requests()[0].contains("Answer: Redis"));
    // The command that was allowed for the run has run once more, since the model sent it again.
    let log = fs::read_to_string(user.project().join("log"));
    assert_eq!(log.unwrap(), "x\n");
}

#[test]
fn a_repeated_call_joins_its_pending_request() {
    let (user, id) = (with_released_home(), request("Welche Größe?"));
    let tokens = read_json("0.1.0/sqlite/tokens.json");
    let ask = "POST /v1/requests?project=example.com/shop&conversation=run-18\
               &machine=build-1&folder=/srv/shop&branch=main";
    let call = &user.record(&id)["call"];
    let (status, result) = Served::by(&user).call(tokens["agent"].as_str().unwrap(), ask, call);
    assert_eq!((status, &result["id"]), (200, &json!(id)));
}

#[test]
fn a_claude_code_turn_is_held_until_its_request_is_answered() {
    let (user, id) = (with_released_home(), request("Which font?"));
    let stop = json!({"hook_event_name": "Stop", "session_id": "session-1"});
    let hook = Running::with_input(
        &mut user.command(&["hook", "claude-code"]),
        stop.to_string(),
    );
    eventually("the hook waits", || {
        (user.record(&id)["waiting"] == true).then_some(())
    });
    user.run(&["answer", &id, "Serif"]).succeeds();
    let decision = hook.finish().succeeds().json();
    assert_eq!(decision["decision"], "block");
    assert!(decision["reason"].as_str().unwrap().contains(&id));
}

#[test]
fn a_notice_that_was_sent_is_not_sent_again() {
    let (user, announced) = (with_released_home(), request("Which colour?"));
    let mut owed = user.pending(4);
    owed.retain(|id| *id != announced);
    user.configure("[notify.command]\nrun = ['sh', '-c', 'cat >> seen']");
    user.run(&["notify", "run"]).succeeds();
    let seen = json_lines(&fs::read_to_string(user.state().join("seen")).unwrap());
    let ids = seen.iter().map(|record| record["id"].as_str().unwrap());
    assert_eq!(ids.collect::<Vec<_>>(), owed);
}

#[test]
fn a_choice_on_telegram_is_kept_and_its_buttons_still_work() {
    let (user, id) = (with_released_home(), request("Which colour?"));
    for other in user.pending(4).iter().filter(|other| **other != id) {
        user.run(&["decline", other]).succeeds();
    }
    let telegram = Telegram::start();
    let message = telegram.sent_earlier(&read_json("0.1.0/sqlite/telegram-message.json"));
    user.configure(telegram.table());
    let notifier = user.start(&["notify", "run"]);
    telegram.tap(ANA, &message, "Send");
    notifier.finish().succeeds();
    assert_eq!(user.record(&id)["answers"][0]["selected"], json!(["Green"]));
    let messages = telegram.chat().messages.clone();
    assert_eq!((messages.len(), messages[0].labels()), (1, vec![]));
}

#[test]
fn a_stored_approval_gains_its_verdict() {
    // No fixture holds an Allow or a Deny, so the released grant is given those labels.
    for (label, approved, next) in [("Allow", true, "Go on"), ("Deny", false, "Do not go ahead")] {
        let (user, id) = (with_released_home(), request("Run `echo x >> log`?"));
        let database = rusqlite::Connection::open(user.state().join("inbox.db")).unwrap();
        let relabel = "UPDATE requests SET request = replace(request, ?1, 'Allow'),
            result = replace(result, ?1, ?2) WHERE id = ?3";
        database
            .execute(relabel, ["Allow for this run", label, &id])
            .unwrap();
        let result = user.run(&["wait", &id, "--json"]).succeeds().json();
        assert_eq!(result["approved"], approved);
        assert!(result["next"].as_str().unwrap().contains(next), "{result}");
    }
}
