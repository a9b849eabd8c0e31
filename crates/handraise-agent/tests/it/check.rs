//! The ambiguity check, in a run and alone.

use handraise::{Answer, Response};
use handraise_agent::{AskLevel, Check, Error, Event};
use scripted_model::{Api, Role, Turn};
use serde_json::json;

use crate::world::*;

fn drafted() -> Turn {
    let question = json!({"question": "Which store?", "option1": "Redis", "option2": "Memory", "option3": "redis"});
    Turn::text(question.to_string())
}

#[tokio::test]
async fn a_change_on_an_open_task_is_blocked_until_the_model_has_asked() {
    let world = World::new([
        write("early.txt", "x").and_call("bash", json!({"command": "touch early"})),
        read("README.md"),
        ask("Which store?", &["Redis", "Memory"]),
        write("late.txt", "x"),
        done(),
    ]);
    world.person([choose("Redis")]);
    world.run(OPEN_TASK).await.unwrap();
    assert_has(&world.results()[0], "Call askUser now");
    assert_has(&world.results()[1], "Call askUser now");
    assert_eq!(world.questions(), ["Which store?"]);
    assert_eq!(
        (world.file("early.txt"), world.path("late.txt").exists()),
        (None, true)
    );
}

#[tokio::test]
async fn the_harness_asks_for_a_model_that_will_not() {
    let searches = vec![read("src/config.ts"); 3];
    let insists = vec![write("early.txt", "x"); 2];
    for api in APIS {
        for before in [
            insists.clone(),
            searches.clone(),
            vec![Turn::text("Use a cache.")],
            vec![Turn::empty()],
        ] {
            let at = before.len();
            let mut world = World::on(
                api,
                before
                    .into_iter()
                    .chain([drafted(), write("late.txt", "x"), done()]),
            );
            world.settings.max_searches = 2;
            world.person([choose("Memory")]);
            world.run(OPEN_TASK).await.unwrap();

            let requests = world.requests();
            assert!(requests[at].tools.is_empty() && requests[at].contains("Redis is installed"));
            let schema = match api {
                Api::Anthropic => "/output_config/format/schema",
                Api::Gemini => "/generationConfig/responseJsonSchema",
                _ => "/response_format/json_schema/schema",
            };
            assert_eq!(
                requests[at].body.pointer(schema).unwrap()["properties"]["option1"]["type"],
                "string"
            );
            let [ask] = &world.asks()[..] else {
                panic!("{:?}", world.questions())
            };
            let labels: Vec<_> = ask.request().questions[0]
                .options
                .iter()
                .map(|option| &option.label)
                .collect();
            assert_eq!(labels, ["Redis", "Memory"]);
            assert_has(ask.request().context.as_ref().unwrap(), "`src/cache.ts`");
            assert!(requests[at + 1].contains("Answer: Memory"));
            assert_eq!(
                (world.file("early.txt"), world.path("late.txt").exists()),
                (None, true)
            );
        }
    }
}

#[tokio::test]
async fn a_draft_that_is_refused_wrapped_or_useless_still_ends_in_a_question() {
    let wrapped = Turn::text(
        "Sure:\n```json\n{\"question\": \"Which store?\", \"options\": [\"A\", \"B\"]}\n```",
    );
    for (drafts, question) in [
        (
            vec![Turn::error(400, "no schemas here"), wrapped],
            "Which store?",
        ),
        (vec![ask("Which store?", &["A", "B"])], "Which store?"),
        (
            vec![Turn::text("I would use Redis.")],
            "How do you want it done?",
        ),
    ] {
        let world = World::new([done()].into_iter().chain(drafts).chain([done()]));
        world.person([Answer::new().text("q1", "a map").into()]);
        world.run(OPEN_TASK).await.unwrap();
        assert_has(&world.questions()[0], question);
    }
}

#[tokio::test]
async fn a_model_that_only_sends_empty_replies_is_an_error_on_an_open_task_too() {
    let world = World::new(vec![Turn::empty(); 3]);
    *world.judgement.lock().unwrap() = Turn::empty();
    assert!(matches!(world.run(OPEN_TASK).await, Err(Error::EmptyReply)));
}

#[tokio::test]
async fn a_declined_question_is_not_put_again() {
    let world = World::new([done(), drafted(), write("a.txt", "x"), done()]);
    world.person([Response::declined("you choose")]);
    world.run(OPEN_TASK).await.unwrap();
    assert!(world.asks().len() == 1 && world.last_request().contains("you choose"));
    assert!(world.path("a.txt").exists());
}

#[tokio::test]
async fn a_plainly_specific_task_costs_no_question_and_no_judgement() {
    for task in [EXACT_TASK, "What does the cache do?"] {
        let world = World::new([write("a.txt", "x"), done()]);
        world.run(task).await.unwrap();
        assert!(world.asks().is_empty() && world.path("a.txt").exists());
        assert_eq!(world.server.requests().len(), 2);
        assert_eq!(world.requests()[0].text_of(Role::User), task);
    }
}

#[tokio::test]
async fn the_first_look_covers_related_files_and_leaves_private_ones() {
    let world = World::new([ask("Which store?", &["Redis", "Memory"])]);
    for name in [
        ".env",
        "cache.secrets.json",
        "cache.pem",
        "ignored/cache.ts",
    ] {
        world.put(name, "cache=private");
    }
    world.put(".gitignore", "ignored/");
    world.run(OPEN_TASK).await.unwrap_err();
    let first = &world.requests()[0];
    assert!(first.contains("A shop.") && first.contains("Redis is installed"));
    assert!(!first.contains("private") && !first.contains("PORT"));
}

#[tokio::test]
async fn with_never_the_model_is_held_to_stating_its_assumptions() {
    for (last_words, is_warned) in [("Assumptions: a map.", false), ("Done.", true)] {
        let mut world = World::new([
            ask("Which?", &["A", "B"]),
            write("a.txt", "x"),
            Turn::text(last_words),
        ]);
        world.settings.ask = AskLevel::Never;
        world.run(OPEN_TASK).await.unwrap();
        let request = world.last_request();
        assert!(world.asks().is_empty() && !request.tool_names().contains(&"askUser"));
        assert_has(request.system(), "# Handling Ambiguity\n\nYou cannot ask");
        assert_has(&world.results()[1], "\"Assumptions\"");
        assert_eq!(
            world
                .events()
                .iter()
                .any(|event| matches!(event, Event::Warning { .. })),
            is_warned
        );
    }
}

#[tokio::test]
async fn the_model_settles_what_the_evidence_leaves_in_doubt_and_the_level_moves_the_line() {
    let world = World::new([]);
    world.put("AGENTS.md", "Licences are always MIT.");
    let check = Check::new(world.path(""), world.model()).await.unwrap();
    let asks = async |task, reply: Turn, level| {
        *world.judgement.lock().unwrap() = reply;
        check.clone().level(level).assess(task).await.unwrap().ask
    };
    let task = "Add notices";
    assert!(asks(task, Turn::text("feature"), AskLevel::Balanced).await);
    assert_has(world.server.requests()[0].system(), "always MIT");
    assert!(!asks(task, Turn::text("exact"), AskLevel::Balanced).await);
    assert!(asks(task, Turn::text("exact"), AskLevel::Eager).await);
    assert!(asks(task, Turn::error(400, "no"), AskLevel::Balanced).await);
    assert!(!asks(task, Turn::error(400, "no"), AskLevel::Rarely).await);
    assert!(!asks("Improve things", Turn::text("improve"), AskLevel::Never).await);
}

#[tokio::test]
async fn no_single_word_overrules_the_model() {
    let world = World::new([]);
    let check = Check::new(world.path(""), world.model()).await.unwrap();
    for (task, kind, asks) in [
        ("Make hours a property on Shift", "exact", false),
        ("Create a git branch called cleanup", "exact", false),
        ("Show recommendations to customers", "feature", true),
        ("Why is it slow? Make it faster.", "improve", true),
        ("Replace the storage layer", "feature", true),
    ] {
        *world.judgement.lock().unwrap() = Turn::text(kind);
        assert_eq!(check.assess(task).await.unwrap().ask, asks, "{task}");
    }
}

#[tokio::test]
async fn the_repository_counts_as_evidence() {
    let world = World::new([]);
    let reasons = async || {
        let check = Check::new(world.path(""), world.model()).await.unwrap();
        check
            .assess("Guard loadCart in lib/cart.js")
            .await
            .unwrap()
            .reasons
    };
    assert!(
        !reasons()
            .await
            .iter()
            .any(|reason| reason.contains("of the project"))
    );
    world.put("lib/cart.js", "function loadCart() {}");
    assert_eq!(
        reasons().await,
        [
            "names a symbol of the project",
            "names a file of the project"
        ]
    );
}

/// A floor under the rules, with no model: they were written against these tasks.
#[tokio::test]
async fn evidence_alone_sorts_nine_in_ten_of_the_tuning_tasks() {
    let evals = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../evals");
    let world = World::new([]);
    *world.judgement.lock().unwrap() = Turn::text("no idea");
    let check = Check::new(evals.join("sample-project"), world.model())
        .await
        .unwrap();
    let tasks = std::fs::read_to_string(evals.join("tuning.jsonl")).unwrap();
    let mut wrong = Vec::new();
    for line in tasks.lines() {
        let task: serde_json::Value = serde_json::from_str(line).unwrap();
        if task["should_ask"]
            != check
                .assess(task["task"].as_str().unwrap())
                .await
                .unwrap()
                .ask
        {
            wrong.push(line);
        }
    }
    assert!(wrong.len() * 10 < tasks.lines().count(), "{wrong:#?}");
}
