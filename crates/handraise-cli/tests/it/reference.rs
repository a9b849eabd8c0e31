//! What the binary says of itself, and that the docs say the same.

use std::fmt::Write as _;

use crate::harness::User;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");

fn describe(user: &User, command: &[&str], page: &mut String) {
    let help = user.run(&[command, &["--help"]].concat()).succeeds().stdout;
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    let name = [&["handraise"], command].concat().join(" ");
    write!(page, "\n## {name}\n\n```text\n{}\n```\n", lines.join("\n")).unwrap();
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
        if !["", "help"].contains(&name) {
            describe(user, &[command, &[name]].concat(), page);
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut page = "# Commands\n\nThis page is generated from `--help`, by `UPDATE_DOCS=1 cargo test -p handraise-cli reference`.\n".to_owned();
    describe(&User::new(), &[], &mut page);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page,
        "docs/commands.md is stale: run this test with UPDATE_DOCS=1"
    );
}

#[test]
fn schema_prompt_and_completions_need_no_inbox() {
    let user = User::new();
    assert_eq!(user.run(&["schema"]).succeeds().json()["name"], "ask");
    let tool = user
        .run(&["schema", "--dialect", "vercel", "--provider", "anthropic"])
        .succeeds()
        .json();
    assert_eq!(
        (&tool["name"], &tool["input_schema"]["type"]),
        (&"askUser".into(), &"object".into())
    );
    let prompt = user
        .run(&["prompt", "--dialect", "spring"])
        .succeeds()
        .stdout;
    assert!(
        prompt.starts_with("# Handling Ambiguity") && prompt.contains("AskUserQuestionTool"),
        "{prompt}"
    );
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            user.run(&["completions", shell])
                .succeeds()
                .stdout
                .contains("expire-after")
        );
    }
    assert!(!user.state().exists());
}
