//! A setting that has no effect is said, and stops nothing.

use serde_json::json;

use crate::clients::Served;
use crate::harness::User;

#[track_caller]
fn check_is_said(user: &User, words: &str) {
    let listed = user.run(&["list", "--json"]).succeeds().says(words);
    assert_eq!(listed.json(), json!([]));
    let doctor = user.run(&["doctor"]).succeeds();
    assert!(doctor.stdout.contains(words), "{doctor:#?}");
    assert_eq!(doctor.stderr, "");

    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Go"});
    let hook = user.run_with_input(&["hook", "claude-code"], event.to_string());
    assert_eq!([hook.stdout, hook.stderr], ["", ""]);
}

#[test]
fn a_deadline_with_no_time_is_said() {
    let user = User::new();
    for then in ["recommended", "expire"] {
        user.configure(format!("[deadline]\nthen = '{then}'"));
        check_is_said(&user, "has `then` but no `after`");
    }
    for after in ["1h", "never"] {
        user.configure(format!("[deadline]\nthen = 'expire'\nafter = '{after}'"));
        assert_eq!(user.run(&["list", "--json"]).succeeds().stderr, "");
    }
}

#[test]
fn a_token_with_no_inbox_is_said() {
    let mut user = User::new();
    user.configure("token = 's3cret'");
    check_is_said(&user, "has `token` but no `inbox`");
    user.configure("");
    (user.variables).push(("HANDRAISE_TOKEN".to_owned(), "s3cret".to_owned()));
    check_is_said(&user, "HANDRAISE_TOKEN is not used");
}

#[test]
fn a_rule_is_said_only_in_a_config_that_is_not_the_servers() {
    const RULE: &str = "[[rule]]\nname = 'production'\npeople = ['ada']";
    let (mut owner, laptop) = (User::new(), User::new());
    let (server, token) = (Served::by(&owner), owner.token("agent", "ci"));
    laptop.configure(format!(
        "inbox = '{}'\ntoken = '{token}'\n{RULE}",
        server.url
    ));
    check_is_said(&laptop, "[[rule]] in config.toml is not used");

    owner.configure(RULE);
    let variables = [
        ("HANDRAISE_INBOX", server.url.clone()),
        ("HANDRAISE_TOKEN", token),
    ];
    (owner.variables).extend(variables.map(|(name, value)| (name.to_owned(), value)));
    assert_eq!(owner.run(&["list", "--json"]).succeeds().stderr, "");
}
