//! `eval`

use scripted_model::{Api, ScriptedModel, Turn};
use serde_json::json;

use crate::harness::{Output, User};

const TASKS: &str = r#"{"task": "Add caching", "should_ask": true}
{"task": "Add a licence", "should_ask": false, "kind": "extra fields are fine"}

{"task": "Set PORT to 80 on line 3", "should_ask": false}
{"task": "Add search", "should_ask": true}
{"task": "Improve things", "should_ask": true}
"#;

/// Wrong about the licence and the search.
fn judge() -> ScriptedModel {
    ScriptedModel::with(|request| {
        let task = request.judged_task().unwrap();
        match task.contains("search") || task.contains("PORT") {
            true => Turn::text("exact"),
            false => Turn::text("feature"),
        }
    })
}

fn eval(model: &ScriptedModel, tasks: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    let (user, url) = (User::new(), model.base_url(Api::OpenAiChat));
    std::fs::write(user.home().join("tasks.jsonl"), tasks).unwrap();
    user.run(
        &[
            &[
                "eval",
                "../tasks.jsonl",
                "--model",
                "openai/x",
                "--base-url",
                &url,
            ],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn the_report_gives_both_errors_the_baselines_and_the_mistakes() {
    let expected = "\
Tasks: 5. Model: openai/x.

            missed asks       needless asks     balanced accuracy
the check   1/3 (33%)         1/2 (50%)         58.3%
always ask  0/3 (0%)          2/2 (100%)        50.0%
never ask   3/3 (100%)        0/2 (0%)          50.0%

Missed asks:
  Add search

Needless asks:
  Add a licence
";
    assert_eq!(eval(&judge(), TASKS, &[]).succeeds().stdout, expected);
}

#[test]
fn json_gives_each_task_and_the_totals_from_a_file_as_windows_saves_it() {
    let saved = format!("\u{feff}{}", TASKS.replace('\n', "\r\n"));
    let report = eval(&judge(), saved, &["--json"]).succeeds().json();
    let tasks = report["tasks"].as_array().unwrap();
    let asked: Vec<_> = tasks.iter().map(|task| task["asked"].clone()).collect();
    assert_eq!(asked, [true, true, false, false, true]);
    assert_eq!(
        (&tasks[1]["task"], &tasks[1]["should_ask"]),
        (&json!("Add a licence"), &json!(false))
    );
    assert_eq!(
        (
            &report["totals"]["missed"],
            &report["baselines"]["never_ask"]["missed"]
        ),
        (&json!(1), &json!(3))
    );
    let never = eval(&judge(), TASKS, &["--json", "--ask", "never"])
        .succeeds()
        .json();
    assert_eq!(never["totals"], never["baselines"]["never_ask"]);
}

#[test]
fn a_model_that_fails_or_gives_no_judgement_is_not_scored_in_silence() {
    let broken = ScriptedModel::with(|_| Turn::error(404, "no such model"));
    assert_eq!(
        eval(&broken, TASKS, &[])
            .exits(1)
            .says("no such model")
            .stdout,
        ""
    );
    let mute = ScriptedModel::with(|_| Turn::text("Hello!"));
    eval(&mute, TASKS, &[])
        .succeeds()
        .says("no judgement on 5 of 5 tasks");
}

#[test]
fn a_bad_line_is_named_before_the_model_is_called() {
    let model = judge();
    for (line, message) in [
        (r#"{"task": "x"}"#, "missing field `should_ask`"),
        (
            r#"{"task": "x", "should_ask": "yes"}"#,
            "expected a boolean",
        ),
        (r#"{"task": " ", "should_ask": true}"#, "the task is empty"),
        ("Add caching", "expected value"),
    ] {
        eval(&model, format!("{TASKS}{line}"), &[])
            .exits(2)
            .says("line 7")
            .says(message);
    }
    eval(&model, "\n", &[]).exits(2).says("holds no tasks");
    assert!(model.requests().is_empty());
}
