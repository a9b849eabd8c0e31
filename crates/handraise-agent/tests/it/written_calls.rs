//! A model that writes its tool call as plain text.

use handraise_agent::{Error, Run};
use scripted_model::Turn;
use serde_json::json;

use crate::world::*;

const REMINDER: &str = "You wrote a call of write as text";

fn written() -> Turn {
    Turn::text(r#"{"name": "write", "arguments": {"path": "text.txt", "content": "x"}}"#)
}

#[tokio::test]
async fn it_is_reminded_twice_for_each_call_and_the_text_is_never_run() {
    let attempt = |path| [written(), written(), write(path, "x")];
    let turns = attempt("a.txt").into_iter().chain(attempt("b.txt"));
    let world = World::new(turns.chain([done()]));
    assert_eq!(world.run(EXACT_TASK).await.unwrap().text, "Done.");
    assert!(world.requests()[1].contains(REMINDER));
    assert_eq!(
        ["a.txt", "b.txt", "text.txt"].map(|name| world.path(name).exists()),
        [true, true, false]
    );
}

#[tokio::test]
async fn the_third_time_stops_the_run_which_can_go_on() {
    let task = Turn::call("task", json!({"prompt": "Build it"}));
    for opening in [vec![], vec![task]] {
        let steps = opening.len() + 3;
        let rest = [write("a.txt", "x"), done(), done()];
        let world = World::new(opening.into_iter().chain(vec![written(); 4]).chain(rest));
        let mut run = Run::new(EXACT_TASK);
        let stopped = world.agent().run(&mut run).await;
        assert!(
            matches!(&stopped, Err(Error::WrittenCall(tool)) if tool == "write"),
            "{stopped:?}"
        );
        assert!(world.requests().len() == steps && !run.is_over());

        world.agent().run(&mut run).await.unwrap();
        assert!(world.path("a.txt").exists());
    }
}

#[tokio::test]
async fn last_words_that_hold_json_end_the_run() {
    let words = "It is now:\n```json\n{\"name\": \"write\", \"port\": 8080}\n```";
    let world = World::new([Turn::text(words)]);
    assert_eq!(world.run(EXACT_TASK).await.unwrap().text, words);
}
