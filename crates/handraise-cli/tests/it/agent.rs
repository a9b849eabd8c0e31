//! `run` and `resume`.

use std::fs;

#[cfg(unix)]
use rustix::process::Signal;
use scripted_model::{Api, ScriptedModel, Turn, finds_open};
use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::{BINARY, User, eventually};

const OPEN_TASK: &str = "Improve things somehow";
const EXACT_TASK: &str = "Set PORT to 8080 on line 1 of config.ts";

/// A user whose config names a scripted model.
fn user_with(api: Api, turns: impl IntoIterator<Item = Turn>) -> (User, ScriptedModel) {
    let mut user = User::new();
    let model = ScriptedModel::start(turns).judging(finds_open(OPEN_TASK));
    let (id, variable) = match api {
        Api::Anthropic => ("anthropic/claude-sonnet-4-6", "ANTHROPIC_API_KEY"),
        Api::Gemini => ("gemini/gemini-2.5-pro", "GEMINI_API_KEY"),
        _ => ("openai/gpt-4.1", "OPENAI_API_KEY"),
    };
    user.variables
        .push((variable.into(), "dummy-provider-key".into()));
    user.configure(format!(
        "[agent]\nmodel = {id:?}\nbase_url = {:?}\nretries = 0\n",
        model.base_url(api)
    ));
    (user, model)
}

fn user(turns: impl IntoIterator<Item = Turn>) -> (User, ScriptedModel) {
    user_with(Api::OpenAiChat, turns)
}

fn ask() -> Turn {
    Turn::call(
        "askUser",
        json!({"question": "Which store?", "options": ["Redis", "Memory"]}),
    )
}

fn ahead() -> Turn {
    let call = json!({"question": "Which store?", "options": ["Redis", "Memory"], "wait": false, "assume": "Memory"});
    Turn::call("askUser", call)
}

fn write(content: &str) -> Turn {
    Turn::call("write", json!({"path": "store.txt", "content": content}))
}

fn bash(command: &str) -> Turn {
    Turn::call("bash", json!({"command": command}))
}

fn file(user: &User, name: &str) -> Option<String> {
    fs::read_to_string(user.project().join(name)).ok()
}

fn request_count(user: &User) -> usize {
    user.run(&["list", "--all", "--json"])
        .json()
        .as_array()
        .unwrap()
        .len()
}

#[test]
fn a_run_pauses_until_another_process_answers() {
    for api in [Api::OpenAiChat, Api::Anthropic, Api::Gemini] {
        let (user, model) = user_with(
            api,
            [
                write("a guess"),
                ask(),
                write("Redis"),
                Turn::text("Done.").usage(12, 3),
            ],
        );
        let running = user.start(&["run", ".", OPEN_TASK]);
        let id = user.pending(1).remove(0);
        assert_eq!(
            (file(&user, "store.txt"), model.requests().len()),
            (None, 2)
        );
        assert_eq!(user.record(&id)["asker"]["agent"], "handraise");

        user.run(&["answer", &id, "Redis"]).succeeds();
        let output = running
            .finish()
            .succeeds()
            .says("> write store.txt")
            .says("[tokens: 12 in, 3 out]");
        assert_eq!(
            output.says(&format!("handraise answer {id}")).stdout,
            "Done.\n"
        );
        assert!(model.requests()[2].contains("Answer: Redis"));
        assert_eq!(file(&user, "store.txt").unwrap(), "Redis");
        assert_eq!(user.record(&id)["collected"], true);
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_is_killed_while_it_waits_resumes_without_asking_or_acting_again() {
    for (api, signal) in [
        (Api::OpenAiChat, Signal::KILL),
        (Api::Anthropic, Signal::INT),
        (Api::Gemini, Signal::TERM),
    ] {
        let (user, model) = user_with(
            api,
            [
                bash("echo x >> log"),
                ask(),
                write("Redis"),
                Turn::text("Done."),
            ],
        );
        let running = user.start(&["run", ".", EXACT_TASK, "--approval", "background"]);
        let id = user.pending(1).remove(0);
        user.run(&["resume"])
            .exits(1)
            .says("still going in another process");
        running.signal(signal);
        assert_ne!(running.finish().code, Some(0));

        user.run(&["answer", &id, "Redis"]).succeeds();
        user.run(&["resume"]).succeeds();
        assert_eq!(
            (file(&user, "log").unwrap().as_str(), request_count(&user)),
            ("x\n", 1)
        );
        assert!(model.requests()[2].contains("Answer: Redis"));
        user.run(&["resume"]).succeeds().says("already finished");
        assert_eq!(model.requests().len(), 4);
    }
}

/// That run had an answer on the store, and leave to append to `log` for good. It appended, and
/// was killed while the next command of the same reply waited for approval.
#[test]
fn a_run_that_the_first_release_paused_resumes_without_asking_or_acting_again() {
    let fixture = |text| serde_json::from_str::<Value>(text).unwrap();
    let mut run = fixture(include_str!("../fixtures/v1/paused-run.json"));
    let pending = fixture(include_str!("../fixtures/v1/paused-run-request.json"));
    let (user, model) = user([ask(), bash("echo x >> log"), Turn::text("Done.")]);
    run["setup"]["folder"] = json!(user.project());
    let field = |name: &str| pending[name].as_str().unwrap();
    let runs = user.state().join("runs");
    fs::create_dir(&runs).unwrap();
    fs::write(runs.join(format!("{}.json", field("run"))), run.to_string()).unwrap();
    let call = user.home().join("call.json");
    fs::write(&call, pending["call"].to_string()).unwrap();
    let call = call.to_str().unwrap();
    let id = user.ask(&[
        "--file",
        call,
        "--agent",
        "handraise",
        "--key",
        field("key"),
    ]);
    user.run(&["answer", &id, "Allow once"]).succeeds();

    let resumed = user.start(&["resume", "--base-url", &model.base_url(Api::OpenAiChat)]);
    eventually("it ends", || {
        let said = resumed.stderr();
        assert!(!said.contains("Waiting"), "it asks again: {said}");
        (said.contains("Finished") || said.contains("error:")).then_some(())
    });
    resumed.finish().succeeds();
    assert_eq!(request_count(&user), 1);
    // Only the command that the model sent after resuming has written here.
    assert_eq!(file(&user, "log").unwrap(), "x\n");
    assert!(file(&user, "made").is_some());
    let requests = model.requests();
    assert!(requests[0].contains("A shop.") && requests[0].contains("Answer: Redis"));
    assert_eq!(requests[0].tool_results().len(), 3);
    assert!(requests[1].contains("You already asked this") && model.judgements().is_empty());
}

#[test]
fn a_subagents_question_and_approval_reach_the_inbox_under_its_name() {
    let task = Turn::call("task", json!({"prompt": "Build it", "name": "builder"}));
    let (user, model) = user([
        task,
        ask(),
        bash("touch made"),
        Turn::text("Built."),
        Turn::text("Done."),
    ]);
    let running = user.start(&["run", ".", OPEN_TASK]);
    let id = user.pending(1).remove(0);
    assert_eq!(user.record(&id)["asker"]["agent"], "handraise/builder");
    user.run(&["answer", &id, "Redis"]).succeeds();

    let id = user.pending(1).remove(0);
    assert_eq!(user.record(&id)["request"]["kind"], "approval");
    user.run(&["answer", &id, "Deny", "--note", "use make"])
        .succeeds();
    running.finish().succeeds();
    assert!(file(&user, "made").is_none() && model.requests()[3].contains("use make"));
}

#[test]
fn the_agent_cannot_answer_its_own_request_or_says_that_it_could() {
    let user = User::new();
    let id = user.ask(&["Go on?", "-o", "Yes", "-o", "No"]);
    let answer = bash(&format!("'{BINARY}' answer {id} Yes"));
    let model = ScriptedModel::start([answer, Turn::text("Done.")]).judging(finds_open(OPEN_TASK));
    let url = model.base_url(Api::OpenAiChat);
    let args = [
        "run",
        ".",
        EXACT_TASK,
        "--model",
        "ollama/x",
        "--base-url",
        &url,
        "--approval",
        "background",
    ];
    let is_enforced = !user
        .run(&args)
        .succeeds()
        .stderr
        .contains("cannot be kept away from the inbox");
    assert_eq!(user.record(&id)["status"] == "pending", is_enforced);
    assert_eq!(model.requests()[1].contains("[exit code 1]"), is_enforced);
}

#[test]
fn an_open_assumption_is_named_at_the_end_and_resume_takes_in_its_answer() {
    let done = || Turn::text("Done.");
    let (user, model) = user([ahead(), write("Memory"), done(), write("Redis"), done()]);
    let output = user
        .run(&["run", ".", EXACT_TASK])
        .succeeds()
        .says("Open assumption: \"Memory\"");
    assert_eq!(
        output.stderr.matches("Going ahead").count(),
        1,
        "{output:#?}"
    );
    assert_eq!(file(&user, "store.txt").unwrap(), "Memory");

    let resumed = user.start(&["resume"]);
    eventually("it waits", || {
        resumed.stderr().contains("Waiting").then_some(())
    });
    user.run(&["answer", &user.pending(1)[0], "Redis"])
        .succeeds();
    assert!(
        !resumed
            .finish()
            .succeeds()
            .stderr
            .contains("Open assumption")
    );
    assert!(model.requests()[3].contains("overturned"));
    assert_eq!(
        (
            file(&user, "store.txt").unwrap().as_str(),
            request_count(&user)
        ),
        ("Redis", 1)
    );
}

#[test]
fn an_answer_that_comes_while_the_run_works_ahead_is_taken_in_at_the_next_step() {
    let (user, model) = user([
        ahead(),
        bash("until [ -e answered ]; do sleep 0.02; done"),
        write("Redis"),
        Turn::text("Done."),
    ]);
    let running = user.start(&["run", ".", EXACT_TASK, "--approval", "background"]);
    let id = user.pending(1).remove(0);
    eventually("it goes on", || {
        running.stderr().contains("> bash").then_some(())
    });
    user.run(&["answer", &id, "Redis"]).succeeds();
    fs::write(user.project().join("answered"), "").unwrap();

    let output = running.finish().succeeds();
    assert!(!output.stderr.contains("Open assumption"), "{output:#?}");
    let told = |request: usize| model.requests()[request].contains("overturned");
    assert_eq!((told(1), told(2)), (false, true));
    let record = user.record(&id);
    assert_eq!(record["answers"][0]["assumption"], "overturned");
    assert_eq!(record["collected"], true);
}

#[test]
fn a_run_asks_works_ahead_and_resumes_on_a_server() {
    let owner = User::new();
    let server = Served::by(&owner);
    let (url, token) = (&server.url, owner.token("agent", "ci"));
    let (mut user, model) = user([
        ahead(),
        Turn::call("task", json!({"prompt": "Build it", "name": "builder"})),
        bash("export -p >> log"),
        Turn::text("Built."),
        Turn::text("Done."),
    ]);
    user.variables.extend(server.variables(&token));

    let running = user.start(&["run", ".", EXACT_TASK]);
    let [assumed, approval] = <[_; 2]>::try_from(owner.pending(2)).unwrap();
    eventually("it says where to answer", || {
        let waits = format!("request {approval}. A person can answer it at {url}");
        running.stderr().contains(&waits).then_some(())
    });
    let record = owner.record(&approval);
    assert_eq!(record["asker"]["agent"], "ci");
    assert_eq!(record["request"]["kind"], "approval");
    let shown = record["request"]["context"].as_str().unwrap();
    assert!(shown.contains("`handraise/builder`") && shown.contains("export -p >> log"));
    drop(running);

    owner.run(&["answer", &assumed, "Redis"]).succeeds();
    owner.run(&["answer", &approval, "Allow once"]).succeeds();
    user.run(&["resume"]).succeeds();
    let log = file(&user, "log").unwrap();
    assert!(log.matches(" HOME=").count() == 1 && !log.contains(&token));
    assert!(model.requests()[4].contains("overturned"));
    assert_eq!(request_count(&owner), 2);
}

#[cfg(unix)]
#[test]
fn on_a_terminal_the_question_is_answered_in_place() {
    use std::io::{Read as _, Write as _};
    use std::sync::{Arc, Mutex};

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    let (user, model) = user([ask(), Turn::text("Done.")]);
    let pty = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::new(BINARY);
    command.args(["run", ".", OPEN_TASK]);
    command.cwd(user.project());
    command.env_clear();
    for (name, value) in user.program(BINARY).get_envs() {
        command.env(name, value.unwrap());
    }
    // The plain form, which any terminal can show.
    command.env("TERM", "dumb");
    let mut child = pty.slave.spawn_command(command).unwrap();
    let (mut reader, screen) = (
        pty.master.try_clone_reader().unwrap(),
        Arc::new(Mutex::new(Vec::new())),
    );
    let written = screen.clone();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            written.lock().unwrap().extend_from_slice(&buffer[..count]);
        }
    });
    let id = user.pending(1).remove(0);
    eventually("it prompts", || {
        screen.lock().unwrap().ends_with(b"> ").then_some(())
    });
    let mut keys = pty.master.take_writer().unwrap();
    keys.write_all(b"2\n").unwrap();
    assert!(eventually("it ends", || child.try_wait().unwrap()).success());
    assert_eq!(user.record(&id)["by"]["via"], "terminal");
    assert!(model.requests()[1].contains("Answer: Memory"));
}

#[test]
fn json_is_one_event_a_line_up_to_a_failure() {
    let (user, _model) = user([write("x"), Turn::error(500, "down"), Turn::text("\u{9b}2J")]);
    let events = |stdout: String| -> Vec<Value> {
        assert!(!stdout.contains('\u{9b}'));
        stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let failed = events(
        user.run(&["run", ".", EXACT_TASK, "--json"])
            .exits(1)
            .says("HTTP 500: down")
            .stdout,
    );
    let types: Vec<_> = failed.iter().map(|event| event["type"].clone()).collect();
    assert_eq!(
        types,
        [
            "started",
            "usage",
            "checked",
            "usage",
            "toolCall",
            "toolResult",
            "stopped"
        ]
    );
    let resumed = events(
        user.run(&["resume", failed[0]["run"].as_str().unwrap(), "--json"])
            .succeeds()
            .stdout,
    );
    assert_eq!(resumed.last().unwrap()["text"], "\u{9b}2J");
}

#[test]
fn a_models_words_cannot_steer_the_terminal() {
    let (user, _model) = user([
        Turn::call("read", json!({"path": "\u{1b}[2J"})),
        Turn::text("a\u{1b}]0;title\u{7}"),
    ]);
    let output = user.run(&["run", ".", EXACT_TASK]).succeeds();
    assert!(!(output.stdout + &output.stderr).contains(['\u{1b}', '\u{7}']));
}

#[test]
fn an_empty_reply_and_a_spent_budget_fail_and_point_to_resume() {
    let (user, _model) = user([Turn::empty(), bash("ls"), Turn::text("Done.")]);
    user.run(&["run", ".", EXACT_TASK])
        .exits(1)
        .says("reply was empty")
        .says("handraise resume");
    user.run(&["resume", "--max-steps", "1"])
        .exits(1)
        .says("step budget of 1");
    user.run(&["resume"]).succeeds();
}

#[test]
fn a_model_that_keeps_writing_its_call_as_text_fails_the_run() {
    let written = Turn::text(r#"<tool_call>{"name": "read", "arguments": {"path": "a"}}"#);
    let (user, _model) = user(vec![written; 3]);
    user.run(&["run", ".", EXACT_TASK])
        .exits(1)
        .says("is told to make a real one")
        .says("keeps writing its `read` call as plain text")
        .says("handraise resume");
}

#[test]
fn bad_input_is_named_before_the_model_is_called() {
    let (user, model) = user([]);
    for (args, message) in [
        (&["run", "missing", "x"][..], "cannot work in missing"),
        (&["run", "..", "x"], "could approve itself"),
        (&["run", ".", " "], "the task is empty"),
        (&["run", ".", "x", "--model", "gpt"], "PROVIDER/NAME"),
        (
            &["run", ".", "x", "--model", "anthropic/x"],
            "set ANTHROPIC_API_KEY",
        ),
        (
            &["run", ".", "x", "--base-url", "localhost"],
            "not a base URL",
        ),
        (&["run", ".", "x", "--ask", "often"], "`balanced`"),
        (
            &["run", ".", "x", "--allow", "a; b"],
            "cannot be an allowed command",
        ),
        (&["resume"], "there is no run in"),
        (&["resume", "zz"], "there is no run \"zz\""),
    ] {
        user.run(args).exits(2).says(message);
    }
    assert!(model.requests().is_empty() && model.judgements().is_empty());
    assert_eq!(fs::read_dir(user.state().join("runs")).unwrap().count(), 0);
    user.configure("");
    user.run(&["run", ".", "x"])
        .exits(2)
        .says("no model is chosen");
    user.configure("[agent]\nmax_step = 3\n");
    user.run(&["run", ".", "x"])
        .exits(2)
        .says("line 2")
        .says("`max_steps`");
}

#[test]
fn a_rule_decides_on_each_command_even_after_an_allow_for_the_run() {
    let append = || bash("echo x >> store.txt");
    let (user, _model) = user([append(), append(), Turn::text("Done.")]);
    let config = fs::read_to_string(user.state().join("config.toml")).unwrap();
    user.configure(config + crate::voting::RULES);
    let server = Served::by(&user);
    let [ada, bob] = ["ada", "bob"].map(|name| server.client(&user.token("person", name)));
    let running = user.start(&["run", ".", EXACT_TASK]);
    let id = &user.pending(1)[0];
    user.run(&["answer", id, "Allow once"]).exits(1);
    for voter in [&ada, &bob] {
        assert_eq!(file(&user, "store.txt"), None);
        voter.run(&["answer", id, "Allow for this run"]).succeeds();
    }
    ada.run(&["answer", &user.pending(1)[0], "Deny"]).succeeds();
    running.finish().succeeds();
    assert_eq!(file(&user, "store.txt").unwrap(), "x\n");
}
