//! The loop, on each provider's wire format.

use std::sync::Mutex;

use handraise_agent::{Error, Event, Model};
use scripted_model::{Api, Ending, Service, Turn};
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn it_asks_takes_the_answer_and_edits() {
    for api in APIS {
        let edit = json!({"path": "src/cache.ts", "old": "unused", "new": "used"});
        let question = ask("Which store?", &["Redis", "Memory"]).usage(100, 10);
        let world = World::on(
            api,
            [question, Turn::call("edit", edit), done().usage(200, 5)],
        );
        world.person([choose("Redis")]);
        let outcome = world.run(OPEN_TASK).await.unwrap();

        assert_eq!(outcome.text, "Done.");
        assert_eq!(
            (outcome.usage.input, outcome.usage.output),
            (300, 15),
            "{api:?}"
        );
        assert_has(world.file("src/cache.ts").unwrap(), "and used");
        let requests = world.requests();
        assert!(requests.iter().all(|request| request.stream));
        assert_eq!(
            requests[0].tool_names(),
            ["read", "grep", "bash", "write", "edit", "task", "askUser"]
        );
        assert_has(requests[0].system(), "# Handling Ambiguity");
        assert_eq!(requests[0].system(), requests[2].system());
        assert_has(requests[1].tool_results()[0], "Answer: Redis");
        let pieces = world
            .events()
            .into_iter()
            .filter(|event| matches!(event, Event::Text { .. }));
        assert_eq!(pieces.count(), 2, "{api:?}");
    }
}

#[tokio::test]
async fn each_provider_gets_its_route_its_key_and_its_pairing_of_calls_and_results() {
    for (api, path, header) in [
        (Api::OpenAiChat, "/v1/chat/completions", "authorization"),
        (Api::Anthropic, "/v1/messages", "x-api-key"),
        (
            Api::Gemini,
            "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
            "x-goog-api-key",
        ),
    ] {
        let both = read("README.md").and_call("grep", json!({"pattern": "PORT"}));
        let world = World::on(api, [both.reasoning("Look first."), done()]);
        world.run(EXACT_TASK).await.unwrap();
        let [first, request] = &world.requests()[..] else {
            panic!("{api:?}")
        };
        assert_eq!(request.path, path);
        assert_has(&request.headers[header], KEY);
        let results = request.messages.iter().flat_map(|message| &message.results);
        let ids: Vec<_> = results.map(|result| result.id.as_str()).collect();
        let (body, given_ids) = (
            &request.body,
            [0, 1].map(|at| format!("call_{}_{at}", first.index)),
        );
        match api {
            Api::Gemini => {
                assert_eq!(ids, ["read", "grep"]);
                // Both results in one turn, and the signature on the call that it came with.
                assert_eq!(body["contents"][2]["parts"].as_array().unwrap().len(), 2);
                let parts = body["contents"][1]["parts"].as_array().unwrap();
                let call = parts
                    .iter()
                    .find(|part| part.get("functionCall").is_some())
                    .unwrap();
                assert_eq!(call["thoughtSignature"], first.signature(), "{parts:#?}");
            }
            Api::Anthropic => {
                assert_eq!(ids, given_ids);
                let thinking = json!({"type": "thinking", "thinking": "Look first.", "signature": first.signature()});
                assert_eq!(body["messages"][1]["content"][0], thinking);
                assert!(body["max_tokens"].is_u64());
            }
            _ => {
                assert_eq!(ids, given_ids);
                assert_eq!(body["stream_options"]["include_usage"], true);
            }
        }
    }
}

#[tokio::test]
async fn malformed_calls_come_back_as_errors_that_say_how_to_mend_them() {
    for api in APIS {
        let turns = [
            Turn::empty().and_raw_call("write", r#"{"path": "a.txt", "content": "cut o"#),
            Turn::call("write", json!({"path": "a.txt"})),
            Turn::call("launch", json!({})),
            Turn::call("askUser", json!({"options": ["A", "B"]})),
            Turn::call("task", json!({})),
            done(),
        ];
        let world = World::on(api, turns);
        world
            .run(EXACT_TASK)
            .await
            .unwrap_or_else(|error| panic!("{api:?}: {error}"));
        let results = world.results();
        assert_has(&results[0], "Bad arguments for write");
        assert_has(&results[1], "missing field `content`");
        assert_has(&results[2], "Use one of: read, grep");
        assert_has(&results[3], "Nobody was asked");
        assert_has(&results[4], "`prompt`");
        assert_eq!((world.file("a.txt"), world.asks().len()), (None, 0));
        let history = world.last_request().messages;
        assert!(
            history
                .iter()
                .flat_map(|message| &message.calls)
                .all(|call| call.value().is_object())
        );
    }
}

#[tokio::test]
async fn a_429_and_a_500_are_tried_again_and_retry_after_sets_the_pause() {
    for api in APIS {
        let turns = [
            Turn::error(429, "slow down").retry_after("0.05"),
            Turn::error(500, "oops"),
            done(),
        ];
        let world = World::on(api, turns);
        world.run(EXACT_TASK).await.unwrap();
        let retries = world.events().into_iter().filter_map(|event| match event {
            Event::Retry {
                seconds, reason, ..
            } => Some((seconds, reason)),
            _ => None,
        });
        let retries: Vec<_> = retries.collect();
        assert_eq!(retries[0], (0.05, "HTTP 429: slow down".to_owned()));
        assert!(
            retries[1].0 <= 0.002 && retries[1].1 == "HTTP 500: oops",
            "{retries:?}"
        );
        let requests = world.requests();
        assert_eq!(requests[0].body, requests[2].body);
    }
}

#[tokio::test]
async fn a_reply_that_cannot_be_used_ends_the_run_with_its_cause_and_changes_nothing() {
    for api in APIS {
        let cut = |ending| write("a.txt", "x").ending(ending);
        for (turn, requests, message) in [
            (Turn::error(500, "down"), 3, "HTTP 500: down (attempts: 3)"),
            (Turn::error(401, "bad key"), 1, "_API_KEY"),
            (
                Turn::error(429, "quota").retry_after(86_400),
                1,
                "a pause of 86400 s",
            ),
            (Turn::empty(), 1, "empty"),
            (cut(Ending::Length), 1, "cut off"),
            (cut(Ending::Disconnect), 3, "cut off"),
            (
                Turn::text("I will now write the file.").ending(Ending::Failed),
                3,
                "(attempts: 3)",
            ),
        ] {
            let world = World::on(api, vec![turn; 5]);
            assert_has(world.run(EXACT_TASK).await.unwrap_err(), message);
            assert_eq!(
                (world.requests().len(), world.file("a.txt")),
                (requests, None),
                "{api:?} {message}"
            );
        }
    }
}

#[tokio::test]
async fn a_reply_that_fails_under_way_is_tried_again() {
    let turns = || {
        let failed = |text| Turn::text(text).ending(Ending::Failed);
        [
            failed("I will now write the file."),
            failed(""),
            write("a.txt", "x"),
            done(),
        ]
    };
    // Google's stream has calls that cannot be read, so the first of them is requested twice.
    let mut twice = turns().to_vec();
    twice.insert(2, write("a.txt", "x"));
    let mut google = World::new(twice);
    google.choose_service("openai/gemini-3-pro", Service::Google);
    for world in APIS
        .map(|api| World::on(api, turns()))
        .into_iter()
        .chain([google])
    {
        assert_eq!(world.run(EXACT_TASK).await.unwrap().text, "Done.");
        assert_eq!(world.file("a.txt").unwrap(), "x");
    }
}

#[tokio::test]
async fn a_model_that_says_nothing_after_a_result_is_told_to_go_on() {
    for api in APIS {
        let world = World::on(api, [write("a.txt", "x"), Turn::empty(), done()]);
        assert_eq!(world.run(EXACT_TASK).await.unwrap().text, "Done.");
        let told = world.last_request().messages.pop().unwrap();
        assert_has(told.text, "Your reply was empty");

        let world = World::on(api, [read(".")].into_iter().chain(vec![Turn::empty(); 9]));
        assert!(matches!(
            world.run(EXACT_TASK).await,
            Err(Error::EmptyReply)
        ));
        assert_eq!(world.requests().len(), 4);
    }
}

/// Has the check judge a task, and then runs another.
async fn judge_and_run(world: &World) {
    let verdict = world.check().await.assess(OPEN_TASK).await.unwrap();
    assert!(verdict.judgement.is_some(), "{verdict:?}");
    world.run(EXACT_TASK).await.unwrap();
}

#[tokio::test]
async fn a_name_is_sent_as_it_was_written() {
    for (provider, api) in ["openai", "anthropic", "gemini"].into_iter().zip(APIS) {
        for name in ["qwen3-max", "mistral-medium", "r1-zero", "big-high"] {
            let mut world = World::new([done()]);
            world.choose_model(&format!("{provider}/{name}"), api);
            judge_and_run(&world).await;
            for request in world.all_requests() {
                assert_eq!(request.model(), name);
                let efforts = [
                    "/reasoning_effort",
                    "/thinking",
                    "/output_config",
                    "/generationConfig/thinkingConfig",
                ];
                assert_eq!(efforts.iter().find_map(|at| request.body.pointer(at)), None);
            }
        }
    }
}

#[tokio::test]
async fn the_cache_of_a_recent_gpt_model_is_left_on() {
    let mut world = World::new([done()]);
    world.choose_model("openai/gpt-5.6", Api::OpenAiChat);
    judge_and_run(&world).await;
    for request in world.all_requests() {
        assert!(
            !request.body.to_string().contains("prompt_cache"),
            "{}",
            request.body
        );
    }
}

#[tokio::test]
async fn only_a_model_that_runs_on_this_machine_gets_the_defaults_for_a_small_one() {
    for (id, is_small) in [
        ("openai/qwen3", true),
        ("openai/gpt-oss-20b", true),
        ("ollama/claude-distilled", true),
        ("openai/gpt-5", false),
        ("openai/vertex/gemini-2.5-pro", false),
    ] {
        let mut world = World::new([ask("Which store?", &["Redis", "Memory"]), done()]);
        world.choose_model(id, Api::OpenAiChat);
        world.person([choose("Redis")]);
        world.run(OPEN_TASK).await.unwrap();
        let body = &world.requests()[0].body;
        let defaults =
            ["temperature", "max_tokens", "max_completion_tokens"].map(|name| body[name].as_f64());
        let expected = if is_small {
            [Some(0.0), Some(1024.0), None]
        } else {
            [None; 3]
        };
        assert_eq!(defaults, expected, "{id}");
    }
}

#[tokio::test]
async fn a_gateway_that_refuses_our_temperature_and_token_limit_is_asked_without_them() {
    let mut world = World::new([read("."), done()]);
    world.choose_service("openai/smart", Service::Gateway);
    judge_and_run(&world).await;
    let requests = world.requests();
    let refused = requests
        .iter()
        .filter(|it| it.body.get("temperature").is_some());
    assert!(refused.count() <= 1, "{requests:#?}");

    // A temperature that the person chose is not ours to give up.
    let chosen = world.model().temperature(0.2);
    let error = chosen.reply("", &[], &[], &drop).await.unwrap_err();
    assert_has(error, "temperature");
}

/// The kind that the check gets from the judge of this world.
async fn kind_in(world: &World) -> Option<String> {
    world.check().await.assess(OPEN_TASK).await.unwrap().kind
}

const JUDGED: &str = "Request: Add caching\nKind: feature: which store";

#[tokio::test]
async fn a_judgement_that_runs_on_to_the_limit_counts_unless_it_is_only_reasoning() {
    for api in APIS {
        for (opening, kind) in [("", Some("feature")), ("<think>\n", None)] {
            let endless = format!("{opening}{JUDGED}{}", "\nLet me explain.".repeat(20));
            let world = World::on(api, []).judging(Turn::text(endless).ending(Ending::Length));
            assert_eq!(kind_in(&world).await.as_deref(), kind, "{api:?}");
            if kind.is_some() {
                assert_eq!(world.judgements().len(), 1, "{api:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_judge_that_cannot_give_probabilities_is_asked_without_them() {
    let thinking = |text| Turn::text(text).reasoning("Hm.").ending(Ending::Length);
    for first in [
        thinking(""),
        thinking("Request: Add"),
        Turn::error(400, "an option is not supported"),
        Turn::error(500, "logprobs is not supported for this model"),
    ] {
        let mut world = World::new([]);
        let first = Mutex::new(Some(first));
        let next = move |_: &str| first.lock().unwrap().take().unwrap_or(Turn::text(JUDGED));
        world.server = world.server.judging(next);
        assert_eq!(kind_in(&world).await.as_deref(), Some("feature"));
        assert_eq!(world.judgements().len(), 2);
    }
}

#[tokio::test]
async fn the_step_budget_counts_a_subagent_too() {
    let mut world = World::new([
        Turn::call("task", json!({"prompt": "Look"})),
        read("."),
        read("."),
        done(),
    ]);
    world.settings.max_steps = 3;
    assert!(matches!(
        world.run(EXACT_TASK).await,
        Err(Error::StepBudget(3))
    ));
    assert_eq!(world.requests().len(), 3);
}

#[test]
fn a_missing_key_names_its_variable_unless_the_server_needs_none() {
    let model = |id: &str, url| Model::new(id.parse().unwrap(), url, Some(" ".into()));
    for (id, variable) in [
        ("openai/x", "OPENAI_API_KEY"),
        ("anthropic/x", "ANTHROPIC_API_KEY"),
        ("gemini/x", "GEMINI_API_KEY"),
    ] {
        assert_has(model(id, None).err().unwrap(), variable);
    }
    assert!(
        model("ollama/x", None).is_ok() && model("openai/x", Some("http://127.0.0.1/v1")).is_ok()
    );
}
