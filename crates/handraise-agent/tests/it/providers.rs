//! The loop, on each provider's wire format.

use handraise_agent::{Error, Event, Model};
use scripted_model::{Api, Ending, Turn};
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
        let request = world.last_request();
        assert_eq!(request.path, path);
        assert_has(&request.headers[header], KEY);
        let results = request.messages.iter().flat_map(|message| &message.results);
        let ids: Vec<_> = results.map(|result| result.id.as_str()).collect();
        let body = &request.body;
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
                assert_eq!(call["thoughtSignature"], Turn::SIGNATURE, "{parts:#?}");
            }
            Api::Anthropic => {
                assert_eq!(ids, ["call_0_0", "call_0_1"]);
                let thinking = json!({"type": "thinking", "thinking": "Look first.", "signature": Turn::SIGNATURE});
                assert_eq!(body["messages"][1]["content"][0], thinking);
                assert!(body["max_tokens"].is_u64());
            }
            _ => {
                assert_eq!(ids, ["call_0_0", "call_0_1"]);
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
