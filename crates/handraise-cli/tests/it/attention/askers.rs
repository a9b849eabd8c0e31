//! However a question is asked, it is announced, and once.

use std::io::Write as _;
use std::process::Stdio;

use scripted_model::{Api, ScriptedModel, Turn};
use serde_json::json;

use super::fakes::{ANA, Receiver, Telegram};
use super::{WHICH, which_database};
use crate::clients::{Mcp, Served};
use crate::harness::{Running, User, eventually};

/// Checks that what is pending has been announced, and nothing twice.
#[track_caller]
fn assert_announced_once(user: &User, receiver: &Receiver, count: usize) {
    receiver.await_posts(count);
    // A channel goes oldest first, so any repeat would come before this one.
    let last = user.ask(&["Last?"]);
    eventually("the last is announced", || {
        receiver.ids().contains(&last).then_some(())
    });
    assert_eq!(receiver.ids(), user.pending(count + 1));
}

fn with_a_webhook() -> (User, Receiver) {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(receiver.webhook());
    (user, receiver)
}

#[test]
fn over_mcp_with_a_retry() {
    let (user, receiver) = with_a_webhook();
    let mut mcp = Mcp::start(&mut user.command(&["mcp", "--timeout", "0s"]));
    for _ in 0..2 {
        let result = mcp.call("ask", which_database());
        assert_eq!(result["structuredContent"]["status"], "pending");
    }
    assert_announced_once(&user, &receiver, 1);
}

#[test]
fn through_the_hook() {
    let (user, receiver) = with_a_webhook();
    let event = json!({"hook_event_name": "PermissionRequest", "session_id": "s1",
        "tool_name": "AskUserQuestion", "tool_input": {"questions": [which_database()]}});
    let mut hook = Running::start(user.command(&["hook", "claude-code"]).stdin(Stdio::piped()));
    write!(hook.child.stdin.take().unwrap(), "{event}").unwrap();
    assert_announced_once(&user, &receiver, 1);
}

#[test]
fn by_the_agent() {
    let (user, receiver) = with_a_webhook();
    let question = json!({"question": "Which database?", "options": ["Postgres", "SQLite"]});
    let model =
        ScriptedModel::start([Turn::call("askUser", question)]).judging(|_| Turn::text("exact"));
    let url = model.base_url(Api::Ollama);
    let task = "Create notes.txt with the word hello in it";
    let _run = user.start(&[
        "run",
        ".",
        task,
        "--model",
        "ollama/any",
        "--base-url",
        &url,
    ]);
    assert_announced_once(&user, &receiver, 1);
}

#[test]
fn over_http_to_two_servers_on_one_inbox() {
    let (user, receiver) = with_a_webhook();
    let token = user.token("agent", "agent");
    let servers = [(); 2].map(|()| Served::by(&user));
    for conversation in 0..6 {
        let request = format!("POST /v1/requests?conversation={conversation}");
        // The retry goes to the other server.
        for (turn, expected) in [201, 200].into_iter().enumerate() {
            let server = &servers[(conversation + turn) % 2];
            assert_eq!(server.call(&token, &request, &which_database()).0, expected);
        }
    }
    assert_announced_once(&user, &receiver, 6);
}

#[test]
fn on_a_servers_inbox_its_channels_announce_and_not_the_askers() {
    let ((owner, heard), (mut guest, unused)) = (with_a_webhook(), with_a_webhook());
    let server = Served::by(&owner);
    guest.variables = server.variables(&owner.token("agent", "agent"));
    guest.ask(&WHICH);
    assert_announced_once(&owner, &heard, 1);
    assert!(unused.posts().is_empty() && !guest.state().join("notify.log").exists());
    guest
        .run(&["notify", "test"])
        .exits(2)
        .says("run this there");
}

#[test]
fn an_agent_works_ahead_over_mcp_and_hears_that_telegram_overturned_it() {
    let (user, telegram) = (User::new(), Telegram::start());
    let mut mcp = Mcp::start(&mut user.command(&["mcp"]));
    let mut assume = |question: &str| {
        let question = json!({"question": question, "options": ["Low", "High"], "assume": "Low"});
        mcp.call("ask", json!({"wait": false, "questions": [question]}))["structuredContent"].take()
    };
    // The server is older than the channel.
    user.configure(telegram.table());
    let first = assume("Which port?");
    let message = telegram.showing("Meanwhile the agent assumes: Low");
    assert_eq!(telegram.say(ANA, Some(&message), "High"), "✅ Sent.");
    let update = &assume("Which limit?")["updates"][0];
    assert_eq!(update["id"], first["id"]);
    assert_eq!(update["answers"][0]["assumption"], "overturned");
}
