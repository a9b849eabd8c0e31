//! What the program tells a newcomer.

use super::out;
use super::window::Window;
use crate::harness::User;

#[test]
fn each_way_to_the_help_groups_the_commands() {
    let user = User::new();
    let help = |args: &[&str]| user.run(args).succeeds().stdout;
    let (short, long) = (help(&["-h"]), help(&["--help"]));
    assert_eq!((&help(&[]), &help(&["help"])), (&short, &long));
    for text in [&short, &long] {
        assert!(text.contains("Start with `handraise demo`"), "{text}");
        assert!(text.contains("\nAsk:\n  ask          Ask a question"));
        assert!(!text.contains("Commands:") && !text.contains('\x1b'));
    }
    assert!(long.contains("HANDRAISE_HOME") && !short.contains("HANDRAISE_HOME"));

    assert_eq!(help(&["help", "ask"]), help(&["ask", "--help"]));
    assert!(help(&["token", "-h"]).contains("Commands:\n  create"));
    assert!(help(&["--version"]).starts_with("handraise "));
    user.run(&["aprove"]).exits(2).says("'approve'");
    assert!(!user.state().exists());
}

#[test]
fn a_new_token_comes_with_its_next_step_only_on_a_terminal() {
    let user = User::new();
    user.configure("[server]\npublic_url = 'https://ask.example.com'");
    for (role, step) in [
        ("agent", "HANDRAISE_INBOX to https://ask.example.com"),
        ("person", "opens https://ask.example.com and pastes it"),
    ] {
        let line = format!("handraise token create --role {role} --name {role} >out");
        let window = Window::open(&user, &line);
        window.exits(0);
        assert!(window.transcript().contains(step), "{}", window.text());
        let token = out(&user);
        assert!(token.starts_with("hr_") && token.split_whitespace().count() == 1);
    }
    let piped = user.run(&["token", "create", "--role", "agent", "--name", "ci"]);
    assert_eq!(piped.succeeds().stderr, "");
}
