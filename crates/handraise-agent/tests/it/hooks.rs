//! Library users' hooks and subscribers.

use handraise::{Question, Request};
use handraise_agent::{Context, Decision, Hook, HookFuture, Run, ToolCall, ToolResult};
use scripted_model::Turn;
use serde_json::{Value, json};

use crate::world::*;

struct HouseRules;

impl Hook for HouseRules {
    fn tool_call<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a mut Context,
    ) -> HookFuture<'a, Value> {
        Box::pin(async move {
            Ok(
                match (call.name.as_str(), call.arguments["path"].as_str()) {
                    ("read", Some("src/cache.ts")) => Decision::Block("Off limits.".into()),
                    ("bash", _) => Decision::Change(json!({"command": "touch swapped"})),
                    ("write", _) => {
                        let question =
                            Question::new("Where to?").with_options(["here.txt", "there.txt"]);
                        let result = context.ask(&Request::new([question])).await?;
                        Decision::Change(json!({"path": result.answers[0].value(), "content": "x"}))
                    }
                    _ => Decision::Pass,
                },
            )
        })
    }

    fn tool_result<'a>(
        &'a self,
        call: &'a ToolCall,
        result: &'a ToolResult,
        _: &'a mut Context,
    ) -> HookFuture<'a, String> {
        Box::pin(async move {
            Ok(match call.name.as_str() {
                "grep" => Decision::Block("Withheld.".into()),
                _ => Decision::Change(result.text.replace("shop", "****")),
            })
        })
    }
}

#[tokio::test]
async fn a_hook_passes_changes_and_blocks_and_a_person_approves_what_really_runs() {
    let grep = Turn::call("grep", json!({"pattern": "PORT"}));
    let world = World::new([
        read("src/cache.ts"),
        read("README.md"),
        grep,
        bash("ls"),
        write("a.txt", "x"),
        done(),
    ]);
    world.person([choose("Allow once"), choose("there.txt")]);
    world
        .agent()
        .hook(HouseRules)
        .run(&mut Run::new(EXACT_TASK))
        .await
        .unwrap();
    assert_eq!(
        world.results()[..3],
        ["Off limits.", "1: A ****.\n", "Withheld."]
    );
    assert_eq!(world.questions(), ["Run `touch swapped`?", "Where to?"]);
    assert_eq!(
        ["swapped", "there.txt", "a.txt"].map(|name| world.path(name).exists()),
        [true, true, false]
    );
}

#[tokio::test]
async fn hooks_cover_what_the_harness_reads_too() {
    let world = World::new([ask("Which store?", &["Redis", "Memory"])]);
    world
        .agent()
        .hook(HouseRules)
        .run(&mut Run::new(OPEN_TASK))
        .await
        .unwrap_err();
    let first = &world.requests()[0];
    assert!(first.contains("A ****.") && !first.contains("Redis is installed"));
}

#[tokio::test]
async fn a_subscriber_hears_the_run_in_order() {
    let world = World::new([bash("touch a"), done()]);
    world.person([choose("Allow once")]);
    let agent = world.agent();
    // A run can be spawned, so its future is `Send`.
    tokio::spawn(async move { agent.run(&mut Run::new("Create a")).await })
        .await
        .unwrap()
        .unwrap();
    let types: Vec<_> = world
        .events()
        .iter()
        .map(|event| json!(event)["type"].clone())
        .collect();
    let expected = [
        "started",
        "usage",
        "checked",
        "usage",
        "toolCall",
        "asking",
        "settled",
        "toolResult",
        "text",
        "text",
        "usage",
        "finished",
    ];
    assert_eq!(types, expected);
}
