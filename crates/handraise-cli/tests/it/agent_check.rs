//! `check`

use std::fs;

use scripted_model::{Api, LEFT_OPEN, ScriptedModel, Turn, finds_open};

use crate::harness::User;

pub(crate) const OPEN: &str = "Add notices";
pub(crate) const SPECIFIC: &str = "Add a licence";

pub(crate) fn judge() -> ScriptedModel {
    ScriptedModel::with(|request| finds_open(OPEN)(request.judged_task().unwrap()))
}

/// A user whose config has the address of `model` under `[agent]`, and then these `lines`.
pub(crate) fn user_of(model: &ScriptedModel, lines: &str) -> User {
    let (user, url) = (User::new(), model.base_url(Api::OpenAiChat));
    user.configure(format!("[agent]\nbase_url = {url:?}\n{lines}"));
    user
}

const MODEL: &str = "model = 'openai/x'";

#[test]
fn either_verdict_is_a_success_unless_a_script_wants_an_exit_code() {
    let model = judge();
    let user = user_of(&model, MODEL);
    let open = user.run(&["check", OPEN]).succeeds();
    assert_eq!(open.stdout, format!("Ask first. Left open: {LEFT_OPEN}\n"));
    let specific = user.run(&["check", SPECIFIC, "--exit-code"]).succeeds();
    assert_eq!(specific.stdout, "Go ahead. The task needs no question.\n");
    let flags = ["check", OPEN, "--exit-code", "--json"];
    let verdict = user.run(&flags).exits(3).json();
    assert_eq!(verdict["ask"], true);
    assert_eq!(verdict["open"], LEFT_OPEN);
    let never = user.run(&[&flags[..], &["--ask", "never"]].concat());
    let never = never.succeeds().json();
    assert!(never["ask"] == false && never.get("open").is_none());
    let list = user.run(&["check", "- Add a licence\n- Run it", "--json"]);
    assert_eq!(list.succeeds().json()["ask"], false);
    assert!(!user.state().join("inbox.db").exists());
}

#[test]
fn a_task_on_standard_input_gets_the_verdict_that_eval_gives() {
    let model = judge();
    let user = user_of(&model, MODEL);
    fs::write(user.project().join("AGENTS.md"), "Paint all zebras.").unwrap();
    let line = format!(r#"{{"task": "{OPEN}", "should_ask": true}}"#);
    fs::write(user.home().join("tasks.jsonl"), line).unwrap();
    let scored = user.run(&["eval", "../tasks.jsonl", "--json"]).succeeds();
    let checked = user.run_with_input(&["check", "-", "--json"], format!("{OPEN}\r\n"));
    assert_eq!(
        checked.succeeds().json(),
        scored.json()["tasks"][0]["verdict"]
    );

    fs::create_dir(user.home().join("other")).unwrap();
    user.run(&["check", OPEN, "--dir", "../other"]).succeeds();
    let requests = model.requests();
    let knew = requests.iter().map(|it| it.contains("Paint all zebras."));
    assert_eq!(Vec::from_iter(knew), [true, true, false]);
}

#[test]
fn the_model_is_the_flags_then_the_agents_then_the_hosts() {
    let hosts = "[hosts]\ncheck = 'openai/hosts'";
    let both = &*format!("model = 'openai/agent'\n{hosts}");
    for (lines, flags, name) in [
        (both, &["--model", "openai/flag"][..], "flag"),
        (both, &[], "agent"),
        (hosts, &[], "hosts"),
    ] {
        let model = judge();
        let arguments = [&["check", OPEN], flags].concat();
        user_of(&model, lines).run(&arguments).succeeds();
        assert_eq!(model.requests()[0].body["model"], name);
    }
}

#[test]
fn a_model_that_fails_or_gives_no_judgement_is_named() {
    let broken = ScriptedModel::with(|_| Turn::error(404, "no such model"));
    let failed = user_of(&broken, MODEL).run(&["check", OPEN, "--exit-code"]);
    assert_eq!(failed.exits(1).says("no such model").stdout, "");
    let mute = ScriptedModel::with(|_| Turn::text("Hello!"));
    let unjudged = user_of(&mute, MODEL).run(&["check", OPEN, "--json"]);
    let verdict = unjudged.succeeds().says("gave no judgement").json();
    assert!(verdict["judgeFailure"].is_string(), "{verdict}");
}

#[test]
fn bad_input_is_refused_before_the_model_is_called() {
    let model = judge();
    let user = user_of(&model, MODEL);
    let refuses = |arguments: &[&str], input: &[u8], why| {
        let arguments = [&["check"], arguments].concat();
        user.run_with_input(&arguments, input).exits(2).says(why);
    };
    refuses(&[" "], b"", "the task is empty");
    refuses(&["-"], b"\n", "the task is empty");
    refuses(&["-"], b"caf\xe9", "standard input is not UTF-8");
    refuses(&["-"], &vec![b'a'; 17 << 20], "larger than 16 MiB");
    refuses(&[OPEN, "--dir", "nowhere"], b"", "cannot work in nowhere");
    refuses(&[OPEN, "--model", "gemini/x"], b"", "set GEMINI_API_KEY");
    let unchosen = user_of(&model, "").run(&["check", OPEN]);
    unchosen.exits(2).says("no model is chosen");
    assert!(model.requests().is_empty());
}
