//! The ambiguity check alone: what the model is sent, and what is made of its reply.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use handraise_agent::{AskLevel, Check};
use scripted_model::{Api, Ending, Request, Service, Turn};
use serde_json::Value;

use crate::world::*;

const LEVELS: [AskLevel; 3] = [AskLevel::Rarely, AskLevel::Balanced, AskLevel::Eager];

/// A reply in the form that the prompt asks for. Its request gives no evidence either way.
fn sorted_as(kind: &str) -> Turn {
    Turn::text(format!(
        "Request: Set up a feature for all of the users\nKind: {kind}"
    ))
}

/// The request that puts `task` to the model.
async fn sent(world: &World, task: &str) -> Request {
    world.check().await.assess(task).await.unwrap();
    world.judgements().pop().unwrap()
}

/// Whether the check asks at each of `LEVELS`.
async fn asks_by_level(world: &World, task: &str) -> Vec<bool> {
    let mut asks = Vec::new();
    for level in LEVELS {
        let check = world.check().await.level(level);
        asks.push(check.assess(task).await.unwrap().ask);
    }
    asks
}

/// Each task of a file in `evals`, and whether it should be asked about.
fn labels(file: &Path) -> HashMap<String, bool> {
    let label = |line: &str| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let task = entry["task"].as_str().unwrap().trim().to_owned();
        (task, entry["should_ask"].as_bool().unwrap())
    };
    let text = fs::read_to_string(file).unwrap();
    text.lines().map(label).collect()
}

/// A failure gives only counts, since whoever tunes the prompt must not see the held-out tasks.
#[tokio::test]
async fn with_a_model_that_judges_rightly_the_check_is_right_on_every_task_of_the_evals() {
    let evals = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../evals");
    let entries = fs::read_dir(&evals).unwrap();
    let mut names = Vec::from_iter(entries.flat_map(|it| it.unwrap().file_name().into_string()));
    names.retain(|name| name.ends_with(".jsonl"));
    assert!(!names.is_empty());
    for name in names {
        let tasks = labels(&evals.join(&name));
        let project = match name.starts_with("python-") {
            true => "python-project",
            false => "sample-project",
        };
        for level in LEVELS {
            let (mut world, known) = (World::new([]), tasks.clone());
            world.server = world.server.judging(move |sent| {
                let task = sent.split("\n(The project has ").next().unwrap();
                match known.get(task) {
                    Some(true) => sorted_as("feature: which way"),
                    Some(false) => sorted_as("exact"),
                    None => Turn::error(404, "this task was changed on its way"),
                }
            });
            let check = Check::new(evals.join(project), world.model()).await;
            let (check, mut wrong) = (check.unwrap().level(level), 0);
            for (task, should_ask) in &tasks {
                wrong += usize::from(check.assess(task).await.unwrap().ask != *should_ask);
            }
            let requests = world.all_requests().len();
            assert_eq!((wrong, requests), (0, tasks.len()), "{name} at {level:?}");
        }
    }
}

#[tokio::test]
async fn no_detail_of_a_task_overrules_the_model() {
    let undecided = "Add OAuth 2.0 or SAML 2.0 login, I am not sure which";
    for api in APIS {
        for (task, kind, open) in [
            (undecided, "feature: OAuth or SAML", Some("OAuth or SAML")),
            (
                "Can load_all be \"nicer\" in 2.1?",
                "vague: how",
                Some("how"),
            ),
            ("Run the tests", "exact", None),
        ] {
            let reply = Turn::text(format!("Request: {task}\nKind: {kind}"));
            let world = World::on(api, []).judging(reply);
            let check = world.check().await.level(AskLevel::Rarely);
            let verdict = check.assess(task).await.unwrap();
            assert_eq!(
                (verdict.ask, verdict.open.as_deref()),
                (open.is_some(), open)
            );
            let [request] = &world.all_requests()[..] else {
                panic!("{api:?}: {task}")
            };
            assert!(request.judged_task().unwrap().starts_with(task) && request.tools.is_empty());
        }
    }
}

#[tokio::test]
async fn the_model_is_told_the_facts_of_the_project_and_nothing_private() {
    for api in APIS {
        let world = World::on(api, []);
        world.put(
            "package.json",
            "{\n  \"dependencies\": {\"ioredis\": \"5\", \"@a/b\": \"https://me:hunter2@git.example/b@1\"}\n}",
        );
        world.put("AGENTS.md", "Licences are always MIT.");
        world.put("lib/cart.js", "function loadCart() {}");
        for name in [".env", "secrets.json", "deploy.pem"] {
            world.put(name, "PAY_TOKEN=hunter2");
        }
        let task = "Move loadCart and saveCart from cart.js to lib/basket.js, with PAY_TOKEN";
        let request = sent(&world, task).await;
        for fact in [
            "src/cache.ts",
            "lib/cart.js",
            "ioredis",
            "@a/b",
            "https://git.example/b@1",
            "always MIT",
        ] {
            assert_has(request.system(), fact);
        }
        let names = "The project has loadCart, cart.js. \
            The project has no saveCart, lib/basket.js, PAY_TOKEN.";
        assert_eq!(request.judged_task().unwrap(), format!("{task}\n({names})"));

        let naming = sent(&world, "Read .env, secrets.json and deploy.pem").await;
        assert_eq!(naming.system(), request.system());
        assert!(!naming.body.to_string().contains("hunter2"));
    }
}

#[tokio::test]
async fn a_file_is_found_by_its_full_path_and_after_a_long_log() {
    let world = World::new([]);
    let path = world.path("src/cache.ts").canonicalize().unwrap();
    let log = String::from_iter((0..50).map(|number| format!("at frame_{number}\n")));
    let request = sent(&world, &format!("{log}Mend {}", path.display())).await;
    let fact = format!("The project has {}.", path.display());
    assert_has(request.judged_task().unwrap(), &fact);
}

#[tokio::test]
async fn a_short_request_about_a_file_does_not_outweigh_a_model_that_is_fairly_sure() {
    let reply = Turn::text("Request: Delete src/cache.ts\nKind: remove");
    let world = World::new([]).judging(reply.wavering([("remove", 0.85), ("vague", 0.15)]));
    let asks = asks_by_level(&world, "Delete src/cache.ts").await;
    assert_eq!(asks[..2], [false, false]);
}

#[tokio::test]
async fn an_empty_folder_adds_no_facts() {
    let (world, task) = (World::new([]), "Guard loadCart in lib/cart.js");
    let with_files = sent(&world, task).await.system();
    fs::remove_dir_all(world.path("")).unwrap();
    fs::create_dir(world.path("")).unwrap();
    let request = sent(&world, task).await;
    assert_eq!(request.judged_task(), Some(task));
    let facts = with_files.strip_prefix(&request.system()).unwrap();
    assert!(
        facts
            .trim()
            .starts_with("The last task is about the project")
    );
}

#[tokio::test]
async fn a_short_task_on_a_large_project_fits_the_default_context_of_ollama() {
    let mut world = World::new([]);
    world.choose_service("ollama/qwen3", Service::Ollama);
    for name in ["AGENTS.md", "package.json"] {
        world.put(name, "many words ".repeat(5000));
    }
    for number in 0..100 {
        world.put(&format!("src/{}{number}.ts", "long".repeat(20)), "");
    }
    let request = sent(&world, OPEN_TASK).await;
    let all = request.body["messages"].as_array().unwrap();
    assert_eq!(request.messages.len(), all.len());
}

#[tokio::test]
async fn a_long_task_loses_its_middle_before_ollama_would_drop_the_examples() {
    let mut world = World::new([]);
    world.choose_service("ollama/qwen3", Service::Ollama);
    for words in [" many words", " 12:07 (a, b)", "很多字"] {
        let (log, prose) = (words.repeat(1200), " many words".repeat(9000));
        let task = format!("Here is the log:{log}{prose}{log} Make it stop.");
        let request = sent(&world, &task).await;
        let all = request.body["messages"].as_array().unwrap();
        assert_eq!(request.messages.len(), all.len(), "{words}");
        let cut = request.judged_task().unwrap();
        assert!(cut.starts_with("Here is the log:") && cut.ends_with("Make it stop."));
    }
}

#[tokio::test]
async fn facts_that_windows_saved_as_utf_16_are_read() {
    let world = World::new([]);
    for (name, text) in [
        ("AGENTS.md", "Always MIT."),
        ("requirements.txt", "flask==3.1"),
    ] {
        let units = format!("\u{feff}{text}\r\n");
        world.put(
            name,
            Vec::from_iter(units.encode_utf16().flat_map(u16::to_le_bytes)),
        );
        assert_has(sent(&world, OPEN_TASK).await.system(), text);
    }
}

#[tokio::test]
async fn a_long_task_is_sent_whole_and_a_longer_one_keeps_its_start_and_end() {
    let (start, end) = ("Here is the log:", "Make it stop.");
    let task_of = |chars: usize| format!("{start}{} {end}", " the café is shut".repeat(chars / 17));
    for (model, api, chars) in [
        ("ollama/qwen3", Api::OpenAiChat, 15_000),
        ("openai/gpt-4.1", Api::OpenAiChat, 90_000),
        ("anthropic/claude-sonnet-4-6", Api::Anthropic, 90_000),
        ("gemini/gemini-2.5-pro", Api::Gemini, 90_000),
    ] {
        let mut world = World::new([]);
        world.choose_model(model, api);
        let task = task_of(chars);
        let is_whole = sent(&world, &task).await.judged_task() == Some(&task);
        assert!(is_whole, "{model}");

        let request = sent(&world, &task_of(2 * chars)).await;
        let cut = request.judged_task().unwrap();
        let has_ends = cut.starts_with(start) && cut.ends_with(end);
        assert!(has_ends && cut.contains("[…]"), "{model}");
        assert!((chars..2 * chars).contains(&cut.chars().count()), "{model}");
    }
}

#[tokio::test]
async fn with_no_judgement_the_evidence_decides_and_the_verdict_says_why() {
    for api in APIS {
        for (reply, why) in [
            (
                Turn::text("I have no idea"),
                "it replied \"I have no idea\"",
            ),
            (Turn::error(400, "not today"), "not today"),
            (Turn::empty(), "empty"),
            (Turn::empty().ending(Ending::Length), "cut off"),
        ] {
            let world = World::on(api, []).judging(reply);
            world.put("lib/cart.js", "function loadCart() {}");
            let check = world.check().await;
            for (task, asks, reason) in [
                ("Make it nicer for all of our users", true, None),
                ("Add caching", true, Some("is only a few words")),
                ("添加缓存", true, Some("is only a few words")),
                (
                    "Refactor src/cache.ts for the better",
                    true,
                    Some("names only a file"),
                ),
                (
                    "Inline loadCar",
                    false,
                    Some("names something that the project lacks"),
                ),
                (
                    "Create src/cart.ts",
                    false,
                    Some("names something that the project lacks"),
                ),
                (
                    "Inline loadCart",
                    false,
                    Some("names a symbol of the project"),
                ),
                ("Use port 8080", false, Some("gives a value")),
                ("What does the cache do?", false, Some("is a question")),
            ] {
                let verdict = check.assess(task).await.unwrap();
                assert_eq!(
                    (verdict.ask, verdict.evidence > 0.0),
                    (asks, asks),
                    "{task}"
                );
                let reasons = ["was not judged"].into_iter().chain(reason);
                assert_eq!(verdict.reasons, Vec::from_iter(reasons));
                assert_eq!((verdict.judgement, verdict.open), (None, None));
                assert_has(verdict.judge_failure.unwrap(), why);
            }
        }
    }
}

#[tokio::test]
async fn a_doubt_is_tipped_by_the_details_of_the_request_and_not_by_those_around_it() {
    let task = "Since 2.1 (SHOP-7) load_all is slow. Give pages a limit of 50.";
    for (request, asks) in [("Limit pages to 50", false), ("Limit pages", true)] {
        let reply = Turn::text(format!("Request: {request}\nKind: feature"));
        let world = World::new([]).judging(reply.wavering([("feature", 0.6), ("exact", 0.4)]));
        assert_eq!(world.check().await.assess(task).await.unwrap().ask, asks);
    }
}

#[tokio::test]
async fn a_long_task_is_followed_by_a_reminder_and_a_doubt_about_it_leans_to_asking() {
    for (lines, is_long) in [(2, false), (20, true)] {
        let reply = sorted_as("fix").wavering([("vague", 0.4), ("fix", 0.6)]);
        let world = World::new([]).judging(reply);
        let task = format!("It fails:{}", "\n  at the same place".repeat(lines));
        let verdict = world.check().await.assess(&task).await.unwrap();
        let request = world.judgements().pop().unwrap();
        assert_eq!(request.judged_task(), Some(&*task));
        assert_eq!(request.contains("Do not solve it."), is_long);
        assert_eq!(verdict.ask, is_long);
    }
}

#[tokio::test]
async fn the_level_moves_the_line_for_the_evidence() {
    let world = World::new([]).judging(Turn::error(400, "not today"));
    assert_eq!(asks_by_level(&world, OPEN_TASK).await, [false, true, true]);
    assert_eq!(
        asks_by_level(&world, "Use port 80").await,
        [false, false, true]
    );
    assert_eq!(asks_by_level(&world, "Set MAX_AGE to 80").await, [false; 3]);
}

#[tokio::test]
async fn the_level_moves_the_line_where_there_are_probabilities() {
    for (kind, open, asks) in [
        ("feature", 0.9, [true, true, true]),
        ("feature", 0.7, [false, true, true]),
        // No open kind is the likeliest, but together they are likelier than the one that is.
        ("exact", 0.6, [false, true, true]),
        ("exact", 0.35, [false, false, true]),
        ("exact", 0.1, [false, false, false]),
    ] {
        let chances = [
            ("feature", open * 0.6),
            ("vague", open * 0.4),
            ("exact", 1.0 - open),
        ];
        let world = World::new([]).judging(sorted_as(kind).wavering(chances));
        assert_eq!(asks_by_level(&world, OPEN_TASK).await, asks, "{open}");
        let never = world.check().await.level(AskLevel::Never);
        assert!(!never.assess(OPEN_TASK).await.unwrap().ask);
    }
}

#[tokio::test]
async fn without_probabilities_the_model_is_told_the_level_and_its_word_counts() {
    for api in [Api::Anthropic, Api::Gemini] {
        for (kind, asks) in [("feature", true), ("exact", false)] {
            let reply = sorted_as(kind).wavering([("feature", 0.5), ("exact", 0.5)]);
            let world = World::on(api, []).judging(reply);
            assert_eq!(asks_by_level(&world, OPEN_TASK).await, [asks; 3]);
            let leanings = world.judgements().into_iter().map(|request| {
                ["wants few questions", "wants to be asked"].map(|words| request.contains(words))
            });
            let expected = [[true, false], [false, false], [false, true]];
            assert_eq!(Vec::from_iter(leanings), expected);
        }
    }
}
