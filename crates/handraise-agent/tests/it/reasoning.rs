//! Reasoning goes back to the service that made it, in its form, for as long as that takes it.

use handraise_agent::{Error, Runs};
use scripted_model::{Api, Request, Service, Turn};
use serde_json::{Value, json};

use crate::world::*;

/// A name, and its service if that is not its maker's own API.
type Served = (&'static str, Api, Option<Service>);

const ALL: [Served; 6] = [
    ("anthropic/claude-fable-5-1", Api::Anthropic, None),
    ("gemini/gemini-3-pro", Api::Gemini, None),
    (
        "openai/gemini-3-pro",
        Api::OpenAiChat,
        Some(Service::Google),
    ),
    (
        "openai/anthropic/claude-fable-5.1",
        Api::OpenAiChat,
        Some(Service::OpenRouter),
    ),
    (
        "openai/openai/gpt-oss-120b",
        Api::OpenAiChat,
        Some(Service::Groq),
    ),
    (
        "openai/deepseek-reasoner",
        Api::OpenAiChat,
        Some(Service::DeepSeek),
    ),
];

fn serve(world: &mut World, (id, api, service): Served) {
    match service {
        Some(service) => world.choose_service(id, service),
        None => world.choose_model(id, api),
    }
}

fn look(path: &str) -> Turn {
    read(path).reasoning("Look first.")
}

fn question() -> Turn {
    ask("Which store?", &["Redis", "Memory"]).reasoning("Ask.")
}

/// Google's stream has calls that cannot be read, so its first turn is played twice.
fn script((_, _, service): Served, turns: impl IntoIterator<Item = Turn>) -> Vec<Turn> {
    let mut turns = Vec::from_iter(turns);
    if service == Some(Service::Google) {
        turns.insert(0, turns[0].clone());
    }
    turns
}

fn has_reasoning(request: &Request) -> bool {
    let body = request.body.to_string();
    body.contains("Look first.") || body.contains(&request.signature())
}

async fn pause(world: &World) -> Runs {
    let runs = Runs::new(world.outside("runs"));
    let stopped = world
        .agent()
        .run(&mut runs.create(EXACT_TASK).unwrap())
        .await;
    assert!(matches!(stopped, Err(Error::Unanswered(_))), "{stopped:?}");
    runs
}

async fn resume(world: &World, runs: &Runs) {
    world.person([choose("Redis")]);
    let mut run = runs.last_in(&world.path("")).unwrap();
    let outcome = world.agent().run(&mut run).await;
    assert_eq!(outcome.unwrap().text, "Done.");
    assert!(world.last_request().contains("Answer: Redis"));
}

#[tokio::test]
async fn each_service_gets_back_what_it_sent_and_refuses_nothing() {
    for served in ALL {
        let turns = script(served, [look("."), look("src"), done()]);
        let mut world = World::new(turns.clone());
        serve(&mut world, served);
        world.run(EXACT_TASK).await.unwrap();
        assert_eq!(world.requests().len(), turns.len(), "{served:?}");
        assert!(has_reasoning(&world.last_request()), "{served:?}");
        if served.2 == Some(Service::OpenRouter) {
            let signature = world.requests()[0].signature();
            let whole = json!([{"type": "reasoning.text", "text": "Look first.", "signature": signature, "index": 0}]);
            assert_eq!(
                world.last_request().body["messages"][2]["reasoning_details"],
                whole
            );
        }
    }
}

#[tokio::test]
async fn a_long_run_goes_on_once_its_old_results_are_dropped() {
    for served in ALL {
        let turns = script(
            served,
            vec![look("long.txt"); 8].into_iter().chain([done()]),
        );
        let mut world = World::new(turns.clone());
        world.put("long.txt", format!("{}\n", "x".repeat(70)).repeat(500));
        serve(&mut world, served);
        world.run(EXACT_TASK).await.unwrap();
        assert_has(&world.results()[0], "dropped to save space");
        // Only Claude refuses its older reasoning, once, and it keeps what it thought since.
        let refusals = usize::from(served.0.contains("claude"));
        assert_eq!(world.requests().len(), turns.len() + refusals, "{served:?}");
        assert!(has_reasoning(&world.last_request()), "{served:?}");
    }
}

#[tokio::test]
async fn a_run_is_resumed_after_its_instructions_were_edited() {
    for is_edited in [false, true] {
        let mut world = World::new([look("."), question(), done()]);
        serve(&mut world, ALL[0]);
        let runs = pause(&world).await;
        if is_edited {
            world.put("AGENTS.md", "Use tabs.\n");
        }
        resume(&world, &runs).await;
        assert_eq!(has_reasoning(&world.last_request()), !is_edited);
    }
}

#[tokio::test]
async fn a_refusal_for_another_cause_costs_no_reasoning() {
    let too_long = |text| Turn::error(400, text);
    let mut world = World::new([look("."), too_long("first"), too_long("second"), done()]);
    world.choose_service("openai/deepseek-reasoner", Service::DeepSeek);
    let runs = Runs::new(world.outside("runs"));
    let mut run = runs.create(EXACT_TASK).unwrap();
    assert_has(world.agent().run(&mut run).await.unwrap_err(), "first");
    assert_has(world.agent().run(&mut run).await.unwrap_err(), "second");
    world.agent().run(&mut run).await.unwrap();
    assert!(has_reasoning(&world.last_request()));
}

#[tokio::test]
async fn a_run_is_resumed_on_another_model_with_nothing_of_the_first() {
    // DeepSeek takes no conversation with calls that it did not reason about.
    let pairs = ALL
        .into_iter()
        .flat_map(|from| ALL[..5].iter().map(move |to| (from, *to)));
    for (from, to) in pairs.filter(|(from, to)| from != to) {
        for format in [1, 2] {
            let turns = script(from, [look("."), look("src"), question(), done()]);
            let mut world = World::new(turns.clone());
            serve(&mut world, from);
            let runs = pause(&world).await;
            if format == 1 {
                let id = runs.last_in(&world.path("")).unwrap().id().to_owned();
                let path = world.outside(&format!("runs/{id}.json"));
                let mut stored: Value =
                    serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
                stored["format"] = 1.into();
                stored["state"]["main"]
                    .as_object_mut()
                    .unwrap()
                    .remove("model")
                    .unwrap();
                std::fs::write(path, stored.to_string()).unwrap();
            }
            serve(&mut world, to);
            resume(&world, &runs).await;
            assert_eq!(world.requests().len(), turns.len(), "{from:?} {to:?}");
            let sent = world.last_request();
            assert!(!has_reasoning(&sent), "{from:?} {to:?}");
            let said = sent.messages.iter();
            let calls = said
                .clone()
                .flat_map(|said| &said.calls)
                .map(|call| &call.id);
            assert!(calls.eq(said.flat_map(|said| &said.results).map(|result| &result.id)));
        }
    }
}
