//! What runs freely, what needs a person, and what a command can reach.

use std::fs;

use handraise::{Answer, Ask, AskResult, Kind, Outcome, Response, Via};
use handraise_agent::{Agent, Approval, Run};
use scripted_model::Turn;

use crate::world::*;

#[tokio::test]
async fn reading_needs_no_approval_and_anything_else_shows_its_exact_command() {
    for api in APIS {
        let line = "ls && echo '```' > made.txt";
        let world = World::on(
            api,
            [
                bash("grep -rn PORT src | wc -l"),
                write("a.txt", "x"),
                bash(line),
                done(),
            ],
        );
        world.person([choose("Allow once")]);
        world.run(EXACT_TASK).await.unwrap();
        let [ask] = &world.asks()[..] else {
            panic!("{:?}", world.questions())
        };
        assert_eq!(ask.request().kind, Kind::Approval);
        assert_eq!(ask.request().questions[0].recommended, None);
        assert_has(
            ask.request().context.as_ref().unwrap(),
            &format!("````\n{line}\n````"),
        );
        assert_eq!(world.results()[0].trim_start(), "1\n[exit code 0]");
        assert_eq!(world.file("made.txt").unwrap(), "```\n");
    }
}

#[tokio::test]
async fn once_is_once_and_for_the_run_covers_only_the_same_command() {
    let line = "echo x >> log";
    let world = World::new([
        bash(line),
        bash(line),
        bash(line),
        bash("echo x >> log; echo y >> log"),
        done(),
    ]);
    world.person([
        choose("Allow once"),
        choose("Allow for this run"),
        choose("Deny"),
    ]);
    world.run(EXACT_TASK).await.unwrap();
    let asks = world.asks();
    assert!(asks.len() == 3 && asks[0].key != asks[1].key);
    assert_eq!(world.file("log").unwrap(), "x\nx\nx\n");
}

#[tokio::test]
async fn only_a_chosen_allow_option_grants_and_the_persons_words_reach_the_model() {
    let denied = Answer::new()
        .select("q1", ["Deny"])
        .note_on("q1", "use the script");
    for (response, words) in [
        (Response::from(denied), "use the script"),
        (
            Answer::new().text("q1", "Allow once").into(),
            "The user wrote: Allow once",
        ),
        (Response::declined("not today"), "not today"),
    ] {
        let world = World::new([bash("touch made"), done()]);
        world.person([response]);
        world.run(EXACT_TASK).await.unwrap();
        assert_eq!(world.file("made"), None);
        assert_has(&world.results()[0], "Not run");
        assert_has(&world.results()[0], words);
    }
}

#[tokio::test]
async fn no_deadline_and_no_memory_grants() {
    for kind in ["defaulted", "remembered", "expired"] {
        let world = World::new([bash("touch made"), done()]);
        let store = move |ask: Ask| {
            let answer = ask
                .request()
                .check(&Answer::new().select("q1", ["Allow once"]))
                .unwrap();
            let outcome = match kind {
                "defaulted" => Outcome::Defaulted { answer },
                "remembered" => Outcome::Remembered {
                    answer,
                    name: "owner".into(),
                    via: Via::Cli,
                    at: String::new(),
                },
                _ => Outcome::Expired,
            };
            Response::from(AskResult::new(ask.id, &ask.call, outcome))
        };
        let agent = Agent::new(world.path(""), world.model(), store).unwrap();
        agent.run(&mut Run::new(EXACT_TASK)).await.unwrap();
        assert_eq!(world.file("made"), None);
        assert_has(&world.results()[0], kind);
    }
}

#[tokio::test]
async fn delegated_runs_its_list_and_background_runs_all() {
    for (approval, made) in [
        (Approval::Delegated, [true, false, false, false]),
        (Approval::Background, [true; 4]),
    ] {
        let turns = [
            bash("touch a"),
            bash("touch a; touch b"),
            bash("cp README.md c"),
            write(".git/config", ""),
            done(),
        ];
        let mut world = World::new(turns);
        (world.settings.approval, world.settings.allow) = (approval, vec!["touch".into()]);
        world.run(EXACT_TASK).await.unwrap();
        assert_eq!(
            ["a", "b", "c", ".git/config"].map(|name| world.path(name).exists()),
            made
        );
        assert!(world.asks().is_empty());
    }
}

#[tokio::test]
async fn an_allowed_command_must_be_plain_words() {
    let mut world = World::new([]);
    world.settings.allow = vec!["make && make test".into()];
    assert_has(
        world.run(EXACT_TASK).await.unwrap_err(),
        "cannot be an allowed command",
    );
}

#[tokio::test]
async fn keys_and_tokens_do_not_reach_commands_or_the_model() {
    let mut world = World::new([bash("export -p"), read("notes.txt"), done()]);
    world.put("notes.txt", format!("key: {KEY}"));
    world.settings.approval = Approval::Background;
    let variables = [
        ("PATH", std::env::var("PATH").unwrap()),
        ("ANTHROPIC_API_KEY", "dummy-anthropic".into()),
        ("HANDRAISE_TOKEN", "dummy-token".into()),
        ("HANDRAISE_INBOX", "postgres://dummy-url".into()),
        ("COPY", format!("Bearer {KEY}")),
        ("KEPT", "plain".into()),
    ];
    let agent = world
        .agent()
        .environment(variables.map(|(name, value)| (name.into(), value.into())));
    agent.run(&mut Run::new(EXACT_TASK)).await.unwrap();
    let results = world.results();
    assert_has(&results[0], "KEPT=\"plain\"");
    for name in ["ANTHROPIC", "HANDRAISE", "COPY"] {
        assert!(!results[0].contains(name), "{}", results[0]);
    }
    assert_has(&results[1], "key: [withheld]");
}

#[tokio::test]
async fn commands_are_kept_from_the_inbox_or_the_run_says_that_they_are_not() {
    let turns: [Turn; 4] = [
        bash("cat ../inbox/data"),
        bash("echo yes > ../inbox/data"),
        bash("echo ok > $(mktemp) && touch made"),
        done(),
    ];
    let mut world = World::new(turns);
    world.settings.approval = Approval::Background;
    let data = world.outside("inbox/data");
    fs::create_dir(world.outside("inbox")).unwrap();
    fs::write(&data, "pending").unwrap();
    let agent = world.agent().protect(world.outside("inbox")).unwrap();
    agent.run(&mut Run::new(EXACT_TASK)).await.unwrap();

    let warns = |event: &handraise_agent::Event| matches!(event, handraise_agent::Event::Warning { text, .. } if text.contains("inbox"));
    let is_enforced = !world.events().iter().any(warns);
    assert_eq!(
        world.results()[0].contains("Permission denied"),
        is_enforced
    );
    assert_eq!(fs::read_to_string(&data).unwrap() == "pending", is_enforced);
    assert!(world.path("made").exists(), "{:?}", world.results());
}

#[test]
fn a_folder_that_holds_the_inbox_or_lies_in_it_is_refused() {
    let world = World::new([]);
    for inbox in [world.path(".handraise"), world.path(""), world.outside("")] {
        assert_has(
            world.agent().protect(inbox).err().unwrap(),
            "could approve itself",
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_read_only_command_never_runs_a_program_of_the_folder() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new([bash("ls"), done()]);
    world.put("ls", "#!/bin/sh\necho x > made\n");
    fs::set_permissions(world.path("ls"), fs::Permissions::from_mode(0o755)).unwrap();
    let agent = world.agent().environment([("PATH".into(), ".".into())]);
    agent.run(&mut Run::new(EXACT_TASK)).await.unwrap();
    assert_has(&world.results()[0], "README.md");
    assert_eq!(world.file("made"), None);
}

#[tokio::test]
async fn allow_beside_own_words_runs_nothing() {
    let world = World::new([bash("touch made"), done()]);
    let answer = Answer::new()
        .select("q1", ["Allow once"])
        .text("q1", "no, wait");
    world.person([answer.into()]);
    world.run(EXACT_TASK).await.unwrap();
    assert_eq!(world.file("made"), None);
    assert_has(&world.results()[0], "no, wait");
}

#[tokio::test]
async fn what_runs_and_stays_allowed_is_the_command_as_the_person_changed_it() {
    let world = World::new([bash("touch a"), bash("touch b"), bash("touch a"), done()]);
    let edit = Answer::new().select("q1", ["Allow for this run"]);
    let edit = edit.with_input(serde_json::json!({"command": "touch b"}));
    world.person([edit.into(), choose("Deny")]);
    world.run(EXACT_TASK).await.unwrap();
    assert_eq!(
        ["a", "b"].map(|name| world.path(name).exists()),
        [false, true]
    );
    assert_has(&world.results()[0], r#"It ran with: {"command":"touch b"}"#);
    let actions = world
        .asks()
        .into_iter()
        .map(|ask| ask.call.request.action.unwrap().gist());
    assert_eq!(actions.collect::<Vec<_>>(), ["bash: touch a"; 2]);
}
