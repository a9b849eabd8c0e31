//! `setup --inbox`, `mcp` and `hook` on an agent's machine, whose inbox is a `handraise serve`.

use std::time::Duration;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use super::hook;
use crate::clients::{Mcp, Served};
use crate::harness::{Running, User, eventually};

/// The agent's machine knows the server from its config alone, as under a host that strips
/// variables.
struct Team {
    owner: User,
    agent: User,
    url: String,
    server: Served,
}

impl Team {
    fn new(role: &str) -> Self {
        let (owner, mut agent) = (User::new(), User::new());
        agent.variables = vec![("HANDRAISE_TOKEN".into(), owner.token(role, role))];
        let server = Served::restartable(&owner);
        let url = server.url.clone();
        agent
            .run(&["setup", "claude-code", "--inbox", &url])
            .succeeds();
        agent.variables = vec![("CLAUDE_CODE_SESSION_ID".into(), hook::SESSION.into())];
        Self {
            owner,
            agent,
            url,
            server,
        }
    }

    /// The hook beside an open dialog, and its request.
    fn dialog(&self) -> (Running, String) {
        let running = hook::start(&self.agent, &hook::question());
        let id = self.owner.pending(1).remove(0);
        hook::await_dialog(&self.agent, &id);
        (running, id)
    }

    fn stop_server(&mut self) {
        self.server.running.child.kill().unwrap();
        self.server.running.child.wait().unwrap();
    }

    fn start_server(&mut self) {
        self.server = Served::at(&self.owner, &self.server.address().to_string());
    }

    /// The event after one of our tools gave this request's result.
    fn tool_gave(&self, id: &str) -> Value {
        let mut event = hook::event("PostToolUse");
        event["tool_name"] = "mcp__handraise__ask".into();
        event["tool_response"] = self.owner.record(id)["next"].take();
        event
    }

    fn collected(&self, id: &str) -> Value {
        eventually("the result is collected", || {
            Some(self.owner.record(id)).filter(|record| record["collected"] == true)
        })
    }
}

#[test]
fn only_a_person_token_gets_a_form() {
    for (role, has_form) in [("agent", false), ("person", true)] {
        let team = Team::new(role);
        let server = Mcp::with_dialog(&team.agent, &[]);
        let call = json!({"name": "ask", "arguments": {"question": "Why?"}, "_meta": {"progressToken": 1}});
        server.send(1, "tools/call", call);
        let id = team.owner.pending(1).remove(0);
        let page = format!("{}/#request={id}", team.url);
        eventually("progress names the page", || {
            server.running.stdout().contains(&page).then_some(())
        });
        team.owner.run(&["answer", &id, "Because"]).succeeds();

        assert_eq!(server.result(1)["structuredContent"]["answer"], "Because");
        assert_eq!(
            server.running.stdout().contains("elicitation/create"),
            has_form
        );
        assert_eq!(team.collected(&id)["asker"]["agent"], role);
        assert!(!team.agent.state().join("inbox.db").exists());
        let report = team.agent.run(&["doctor"]).stdout;
        assert!(report.contains(&format!("ok    inbox        {}", team.url)));
        assert_eq!(report.contains("with an agent token"), !has_form);
    }
}

#[test]
fn a_wrong_token_reaches_the_model_and_the_doctor() {
    let team = Team::new("agent");
    team.owner.run(&["token", "revoke", "agent"]).succeeds();
    let server = Mcp::with_dialog(&team.agent, &[]);
    server.ask(1);
    let result = server.result(1);
    assert_eq!(result["isError"], true);
    assert!(result["content"].to_string().contains("token"), "{result}");
    let report = team.agent.run(&["doctor"]).exits(1).stdout;
    assert!(report.contains("handraise setup --inbox URL"), "{report}");
    let failed = hook::start(&team.agent, &hook::question()).finish();
    assert_eq!(failed.exits(1).says("token").stdout, "");
    assert!(!team.agent.state().join("inbox.db").exists());
}

#[test]
fn a_native_win_withdraws_under_an_agent_token_and_answers_under_a_persons() {
    for (role, status) in [("agent", "withdrawn"), ("person", "answered")] {
        let team = Team::new(role);
        let (running, id) = team.dialog();
        assert_eq!(hook::run(&team.agent, &hook::chose("SQLite")).stdout, "");
        assert_eq!(running.finish().succeeds().stdout, "");
        assert_eq!(team.collected(&id)["status"], status);
    }
}

#[test]
fn an_answer_on_the_server_reaches_the_hook_or_is_reported_lost() {
    let team = Team::new("agent");
    let (running, id) = team.dialog();
    team.owner.run(&["answer", &id, "SQLite"]).succeeds();
    let input = hook::decision(running)["updatedInput"].take();
    assert_eq!(input["answers"], json!({"Which database?": "SQLite"}));
    assert_eq!(hook::run(&team.agent, &hook::got(input)).stdout, "");
    team.collected(&id);

    let (running, id) = team.dialog();
    team.owner.run(&["answer", &id, "SQLite"]).succeeds();
    running.finish();
    let told = hook::run(&team.agent, &hook::chose("Postgres (Recommended)"));
    assert!(told.stdout.contains("Claude did not get that"), "{told:?}");
}

#[test]
fn an_overturned_assumption_wakes_the_stop_hook_and_rides_on_the_next_result() {
    let team = Team::new("agent");
    let server = Mcp::with_dialog(&team.agent, &[]);
    let ahead = |question: &str| {
        let questions = json!([{"question": question, "assume": "Postgres"}]);
        json!({"name": "ask", "arguments": {"wait": false, "questions": questions}})
    };
    server.send(1, "tools/call", ahead("Which database?"));
    server.result(1);
    let id = team.owner.pending(1).remove(0);

    let stop = hook::held_stop(&team.agent, &id);
    team.owner.run(&["answer", &id, "SQLite"]).succeeds();
    assert!(stop.finish().succeeds().stdout.contains(&id));

    server.send(2, "tools/call", ahead("And for the tests?"));
    let update = server.result(2)["structuredContent"]["updates"][0].take();
    assert_eq!(update["id"], id);
    assert_eq!(update["answers"][0]["assumption"], "overturned");
    team.collected(&id);
}

#[cfg(unix)]
#[test]
fn a_server_that_is_down_is_not_tried_after_every_tool_call() {
    let team = Team::new("agent");
    team.server.running.signal(Signal::STOP);
    let after_a_tool = || hook::run(&team.agent, &hook::event("PostToolUse"));
    assert_eq!(after_a_tool().says("inbox").stdout, "");
    assert_eq!(after_a_tool().stderr, "");

    team.server.running.signal(Signal::CONT);
    hook::run(&team.agent, &hook::event("Stop"));
    let id = hook::ask(&team.agent, "Why?");
    team.owner.run(&["answer", &id, "Because"]).succeeds();
    assert!(after_a_tool().stdout.contains(&id));
}

#[test]
fn the_stop_hook_outlasts_an_outage_for_a_pending_request() {
    let mut team = Team::new("agent");
    let id = hook::ask(&team.agent, "Why?");
    hook::run(&team.agent, &team.tool_gave(&id));
    team.stop_server();

    // A message releases it even during its first look at the inbox.
    let silent = std::net::TcpListener::bind(team.server.address()).unwrap();
    let stop = hook::start(&team.agent, &hook::event("Stop"));
    let first_look = silent.accept().unwrap();
    drop(silent);
    hook::run(&team.agent, &hook::event("UserPromptSubmit"));
    drop(first_look);
    assert_eq!(stop.finish().succeeds().stdout, "");

    let stop = hook::held_stop(&team.agent, &id);
    team.owner.run(&["answer", &id, "Because"]).succeeds();
    team.start_server();
    let woken = stop.finish().succeeds();
    assert!(woken.json()["decision"] == "block" && woken.stdout.contains(&id));
}

#[test]
fn a_result_that_is_pending_is_noted_during_an_outage() {
    let mut team = Team::new("agent");
    let id = hook::ask(&team.agent, "Why?");
    team.stop_server();
    let result = team.owner.record(&id).to_string().into();
    let noted = hook::run(&team.agent, &hook::our_tool(json!({}), result));
    assert_eq!(noted.stderr, "");

    let stop = hook::held_stop(&team.agent, &id);
    team.owner.run(&["answer", &id, "Because"]).succeeds();
    team.start_server();
    assert!(stop.finish().succeeds().stdout.contains(&id));
}

#[test]
fn an_outage_holds_up_no_conversation_whose_requests_are_settled() {
    let mut team = Team::new("agent");
    for is_in_a_dialect in [false, true] {
        let id = hook::ask(&team.agent, "Why?");
        hook::run(&team.agent, &team.tool_gave(&id));
        team.owner.run(&["answer", &id, "Because"]).succeeds();
        team.agent.run(&["wait", &id]).succeeds();
        let mut answered = team.tool_gave(&id);
        if is_in_a_dialect {
            answered["tool_response"] = "Because".into();
        }
        hook::run(&team.agent, &answered);

        team.stop_server();
        let stop = hook::start(&team.agent, &hook::event("Stop")).finish();
        assert_eq!(stop.exits(1).says("inbox").stdout, "");
        team.start_server();
    }
}

#[test]
fn a_native_answer_during_an_outage_is_stored_by_a_later_hook() {
    let mut team = Team::new("person");
    for later in ["PostToolUse", "Stop"] {
        let (running, id) = team.dialog();
        team.stop_server();
        let failed = hook::start(&team.agent, &hook::chose("SQLite")).finish();
        failed.exits(1).says("cannot be reached");
        team.start_server();

        assert_eq!(hook::run(&team.agent, &hook::event(later)).stdout, "");
        let record = team.collected(&id);
        assert_eq!(record["answers"][0]["selected"], json!(["SQLite"]));
        assert_eq!(record["by"]["via"], "host");
        assert_eq!(running.finish().succeeds().stdout, "");
    }
}

/// Stops the server while a dialog is open, and gives the reply of a person who has read it.
fn reply_during_an_outage(team: &mut Team) -> Value {
    team.stop_server();
    std::thread::sleep(Duration::from_millis(1100));
    json!({"action": "accept", "content": {"q1_text": "Because"}})
}

#[test]
fn a_reply_in_a_dialog_outlasts_an_outage_and_its_host() {
    let mut team = Team::new("person");
    let mut server = Mcp::with_dialog(&team.agent, &[]);
    server.ask(1);
    let (dialog, id) = (server.dialog(), team.owner.pending(1).remove(0));
    server.respond(dialog, reply_during_an_outage(&mut team));
    drop(server.running.child.stdin.take());
    eventually("storing it has failed", || {
        server.running.stderr().contains("is kept").then_some(())
    });
    team.start_server();
    server.running.finish().succeeds();
    assert_eq!(team.owner.record(&id)["answer"], "Because");
}

#[test]
fn a_reply_that_comes_with_a_call_outlasts_an_outage() {
    let mut team = Team::new("person");
    let config = std::fs::read_to_string(team.agent.state().join("config.toml")).unwrap();
    team.agent.configure(config + "[mcp]\ndialog = 'on'\n");
    let server = Mcp::spawn(&mut team.agent.command(&["mcp", "--timeout", "1s"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "tester", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut call = json!({"name": "ask", "arguments": {"question": "Why?"}, "_meta": meta});
    server.send(1, "tools/call", call.clone());
    call["requestState"] = server.result(1)["requestState"].take();
    let id = team.owner.pending(1).remove(0);
    call["inputResponses"] = json!({"answer": reply_during_an_outage(&mut team)});
    server.send(2, "tools/call", call);
    let told = server.result(2)["content"].to_string();
    assert!(told.contains(&id) && told.contains("is kept"), "{told}");
    team.start_server();
    assert_eq!(team.owner.run(&["wait", &id]).stdout, "Because\n");
}
