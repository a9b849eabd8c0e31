//! Which rule a call gets, and who may then vote.

use handraise::Call;
use handraise_inbox::{Asker, Error, Glob, Rules, Ruling};
use jiff::Timestamp;
use serde_json::{Value, json};

fn stamp(agent: &str, project: &str, call: Value) -> Result<Option<Ruling>, Error> {
    let rules: Rules = serde_json::from_value(json!([
        {"name": "production", "project": "acme/*", "people": ["ada", "bob", "cy"], "quorum": 2},
        {"name": "bots", "agent": "ci", "people": ["ada"], "escalate": {"after": "1m", "people": ["dana"]}},
    ]))
    .unwrap();
    let mut asker = Asker::new(agent);
    project.clone_into(&mut asker.project);
    let request = Call::from_value(call).unwrap().request;
    rules.stamp(&asker, &request, Timestamp::UNIX_EPOCH)
}

fn deploy(further: Value) -> Value {
    let mut call = json!({"kind": "approval", "question": "Deploy?"});
    (call.as_object_mut().unwrap()).extend(further.as_object().unwrap().clone());
    call
}

#[test]
fn the_first_rule_that_matches_applies_without_those_who_want_it() {
    let production =
        |people: &[&str], quorum| json!({"name": "production", "people": people, "quorum": quorum});
    for (agent, project, call, expected) in [
        (
            "ci",
            "acme/a/b",
            deploy(json!({})),
            production(&["ada", "bob", "cy"], 2),
        ),
        (
            "cy",
            "acme/a",
            deploy(json!({})),
            production(&["ada", "bob"], 2),
        ),
        (
            "ci",
            "acme/a",
            deploy(json!({"requested_by": " @Bob"})),
            production(&["ada", "cy"], 2),
        ),
        (
            "ci",
            "acme/a",
            deploy(json!({"requestedBy": "C. Young <cy@bob.example>"})),
            production(&["ada", "bob"], 2),
        ),
        (
            "ci",
            "acme/a",
            json!({"question": "Why?"}),
            production(&["ada", "bob", "cy"], 1),
        ),
        ("codex", "Acme/a", deploy(json!({})), Value::Null),
        (
            "ci",
            "",
            deploy(json!({"rule": "bots", "requestedBy": "ada"})),
            json!({"name": "bots", "people": [], "quorum": 1,
                "escalation": {"at": "1970-01-01T00:01:00Z", "people": ["dana"]}}),
        ),
    ] {
        assert_eq!(json!(stamp(agent, project, call).unwrap()), expected);
    }
}

#[test]
fn a_call_that_demands_another_rule_or_could_never_pass_is_refused() {
    for (agent, project, further, expected) in [
        (
            "ci",
            "acme/a",
            json!({"rule": "bots"}),
            "but the rule \"production\" applies",
        ),
        (
            "codex",
            "other",
            json!({"rule": "production"}),
            "but no rule applies",
        ),
        ("ada", "acme/a", json!({"requestedBy": "bob"}), "1 can vote"),
        (
            "ci",
            "acme/a",
            json!({"options": ["Ship", "Hold"]}),
            "no option grants",
        ),
    ] {
        let refusal = stamp(agent, project, deploy(further)).unwrap_err();
        assert!(refusal.to_string().contains(expected), "{refusal}");
    }
}

#[test]
fn a_glob_is_matched_against_the_whole_name() {
    let glob: Glob = "*/acme/sh?p".parse().unwrap();
    assert!(glob.matches("example.com/acme/shöp"));
    assert!(!glob.matches("example.com/acme/shop2") && !glob.matches("acme/shop"));
}
