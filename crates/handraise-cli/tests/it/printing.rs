//! The commands that only print what the binary holds.

use crate::harness::User;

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
