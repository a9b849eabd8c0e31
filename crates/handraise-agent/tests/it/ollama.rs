//! Ollama's short context, which would lose the task without a word.

use handraise_agent::{Error, Run};
use scripted_model::{Api, Service, Turn};

use crate::world::*;

const HINT: &str = "OLLAMA_CONTEXT_LENGTH";

fn world_on(service: Service, turns: impl IntoIterator<Item = Turn>) -> World {
    let mut world = World::new(turns);
    world.choose_service("ollama/qwen3", service);
    let lines = (1..=500)
        .map(|number| format!("export const größe{number} = measure(\"a shelf of the shop\");\n"));
    world.put("long.ts", String::from_iter(lines));
    world
}

fn hints(world: &World) -> Vec<String> {
    let mut warnings = world.warnings();
    warnings.retain(|warning| warning.contains(HINT));
    warnings
}

#[tokio::test]
async fn results_and_reasoning_give_way_to_the_task_and_the_answer() {
    let long = || read("long.ts").reasoning("Let me think. ".repeat(200));
    let both = long().and_call("read", serde_json::json!({"path": "long.ts"}));
    let question = ask("Which store?", &["Redis", "Memory"]);
    let world = world_on(Service::Ollama, [question, long(), both, long(), done()]);
    world.person([choose("Redis")]);
    world.run(EXACT_TASK).await.unwrap();
    for request in &world.requests()[1..] {
        assert!(request.contains(EXACT_TASK) && request.contains("Answer: Redis"));
    }
    let results = world.results();
    assert_has(&results[1], "dropped to save space");
    for part in ["größe1 ", "A part was cut", "größe500 "] {
        assert_has(&results[4], part);
    }
    let [hint] = &hints(&world)[..] else {
        panic!("{:?}", world.warnings())
    };
    assert_has(hint, "4096 tokens");
}

#[tokio::test]
async fn the_first_look_at_the_project_gives_way_to_an_open_task() {
    let question = ask("Which store?", &["Redis", "Memory"]);
    let world = world_on(Service::Ollama, [question, done()]);
    for path in [
        "README.md",
        "package.json",
        "src/cache.ts",
        "src/caching.ts",
    ] {
        world.put(path, "caching = [1024, 2048, 4096];\n".repeat(40));
    }
    world.person([choose("Redis")]);
    world.run(OPEN_TASK).await.unwrap();
    for request in world.requests() {
        assert!(request.contains(OPEN_TASK) && request.contains("dropped to save space"));
    }
    assert_eq!(hints(&world).len(), 1);
}

#[tokio::test]
async fn a_run_that_cannot_keep_its_task_stops_and_goes_on_with_a_longer_context() {
    let turns = [write("a.txt", &"word ".repeat(4000)), done()];
    let (mut world, mut run) = (world_on(Service::Ollama, turns), Run::new(EXACT_TASK));
    let error = world.agent().run(&mut run).await.unwrap_err();
    assert!(matches!(error, Error::ContextTooShort(4096)), "{error}");
    assert_has(error, HINT);
    assert_eq!(world.requests().len(), 1);

    // This address has nothing but Chat Completions.
    world.choose_model("ollama/qwen3", Api::OpenAiChat);
    world.agent().run(&mut run).await.unwrap();
    assert!(world.last_request().contains(EXACT_TASK) && hints(&world).is_empty());
}

#[tokio::test]
async fn where_the_length_is_not_told_a_loss_is_noticed() {
    let world = world_on(
        Service::OllamaBehindProxy,
        [read("long.ts"), read("long.ts"), done()],
    );
    world.run(EXACT_TASK).await.unwrap();
    assert!(!world.last_request().contains(EXACT_TASK));
    let [hint] = &hints(&world)[..] else {
        panic!("{:?}", world.warnings())
    };
    assert_has(hint, "may have lost the task");
}

#[tokio::test]
async fn a_conversation_that_fits_raises_no_alarm() {
    for service in [Service::Ollama, Service::OllamaBehindProxy] {
        let world = world_on(service, [read("README.md"), write("a.txt", "x"), done()]);
        world.run(EXACT_TASK).await.unwrap();
        assert_eq!(hints(&world), [""; 0]);
    }
}
