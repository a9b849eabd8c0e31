//! What a host's own dialog and its "always" can do under a rule.

use serde_json::{Value, json};

use super::{hook, stops};
use crate::clients::Mcp;
use crate::harness::eventually;
use crate::voting::{RULES, Team, propose};

#[test]
fn a_stop_waits_for_the_quorum_and_always_allows_only_once() {
    let team = Team::with(RULES);
    let voters = [team.person("ada"), team.person("bob")];
    team.owner.run(&["away"]).succeeds();
    for case in stops::approvals().filter(|case| !case["always"].is_null()) {
        let (mut hook, id) = stops::stopped(&team.owner, &case);
        for voter in &voters {
            assert_eq!(hook.child.try_wait().unwrap(), None);
            voter.run(&["answer", &id, "3"]).succeeds();
        }
        let told = hook.finish().succeeds().json();
        assert_eq!(
            told.pointer(case["at"].as_str().unwrap()),
            Some(&case["allow"])
        );
    }
    assert!(
        team.owner
            .run(&["log", "--all"])
            .stdout
            .contains("bob allowed")
    );
}

#[test]
fn an_answer_in_the_hosts_own_dialog_is_no_vote() {
    let team = Team::with(&format!("name = 'ada'\n{RULES}"));
    let running = hook::start(&team.owner, &hook::question());
    let id = team.owner.pending(1).remove(0);
    hook::await_dialog(&team.owner, &id);
    assert_eq!(hook::run(&team.owner, &hook::chose("SQLite")).stdout, "");
    assert_eq!(running.finish().succeeds().stdout, "");
    assert_eq!(team.owner.record(&id)["status"], "withdrawn");
}

#[test]
fn mcp_shows_no_dialog_to_one_who_has_no_vote_and_says_why() {
    let team = Team::with(RULES);
    let (ada, bob, cy) = (team.person("ada"), team.person("bob"), team.person("cy"));
    let server = Mcp::with_dialog(&ada, &[]);
    let approval = json!({"kind": "approval", "question": "Deploy?"});
    let call = json!({"name": "ask", "arguments": approval, "_meta": {"progressToken": 1}});
    server.send(1, "tools/call", call);
    eventually("progress gives the cause", || {
        (server.running.stdout().contains("ada asked for this")).then_some(())
    });
    let id = &bob.pending(1)[0];
    for voter in [&bob, &cy] {
        voter.run(&["answer", id, "y"]).succeeds();
    }
    assert_eq!(server.result(1)["structuredContent"]["approved"], true);
    assert!(!server.running.stdout().contains("elicitation/create"));
}

#[test]
fn a_call_that_a_rule_refuses_is_not_to_be_repeated_or_put_to_the_user() {
    let team = Team::with(RULES);
    let mut server = Mcp::with_dialog(&team.agent("ci"), &[]);
    let call = json!({"kind": "approval", "question": "Deploy?", "rule": "staging"});
    let result = server.call("ask", call);
    let told = result["content"][0]["text"].as_str().unwrap();
    assert_eq!(result["isError"], true);
    assert!(
        told.contains("refused: the call demands") && !told.contains("once more"),
        "{told}"
    );
}

#[test]
fn a_vote_in_an_mcp_dialog_leaves_the_model_waiting_for_the_rest() {
    let team = Team::with(RULES);
    let (id, ada) = (propose(&team.agent("ci"), &["Deploy?"]), team.person("ada"));
    let mut server = Mcp::with_dialog(&ada, &["--timeout", "200ms"]);
    server.call("wait", json!({"id": id}));
    // A reply that comes sooner is taken for a program's.
    let dialog = server.dialog();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    server.respond(
        dialog,
        json!({"action": "accept", "content": {"q1": "Allow"}}),
    );
    eventually("the vote is in", || {
        ada.record(&id)["votes"].get(0).map(drop)
    });

    let result = server.call("wait", json!({"id": id}))["structuredContent"].take();
    assert_eq!(
        (&result["approved"], &result["votes"][0]["via"]),
        (&Value::Null, &json!("host"))
    );
    let next = result["next"].as_str().unwrap();
    assert!(
        next.contains("Waiting for bob or cy.") && !next.contains("nobody has"),
        "{next}"
    );
}
