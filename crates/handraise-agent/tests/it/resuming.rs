//! Stored runs.

use std::time::Duration;

use handraise_agent::{Approval, Error, Runs};
use scripted_model::Turn;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn a_resumed_run_puts_the_same_request_and_repeats_no_change() {
    let question = || ask("Which store?", &["Redis", "Memory"]).reasoning("Hm.");
    let task = Turn::call("task", json!({"prompt": "Build it"}));
    let drafted =
        Turn::text(r#"{"question": "Which store?", "option1": "Redis", "option2": "Memory"}"#);
    let log = || bash("echo x | tee -a log");
    let approval = log().and_call("bash", json!({"command": "touch made"}));
    for api in APIS {
        for (task, turns, answer) in [
            (EXACT_TASK, vec![log(), question()], "Redis"),
            (
                EXACT_TASK,
                vec![log(), task.clone(), question(), done()],
                "Redis",
            ),
            (EXACT_TASK, vec![approval.clone()], "Allow once"),
            (OPEN_TASK, vec![done(), drafted.clone(), log()], "Redis"),
        ] {
            let steps = turns.len() + 1;
            let mut world = World::on(api, turns.into_iter().chain([done()]));
            world.settings.allow = vec!["tee".into()];
            let runs = Runs::new(world.outside("runs"));
            let stopped = world.agent().run(&mut runs.create(task).unwrap()).await;
            assert!(matches!(stopped, Err(Error::Unanswered(_))), "{stopped:?}");

            world.person([choose(answer)]);
            let mut run = runs.last_in(&world.path("")).unwrap();
            world.agent().run(&mut run).await.unwrap();
            let [before, after] = &world.asks()[..] else {
                panic!("{:?}", world.questions())
            };
            assert!(before.key.is_some());
            assert_eq!(
                (&before.key, &before.call, &before.agent),
                (&after.key, &after.call, &after.agent)
            );
            assert_eq!(
                (world.file("log").unwrap().as_str(), world.requests().len()),
                ("x\n", steps)
            );
            let stored =
                std::fs::read_to_string(world.outside(&format!("runs/{}.json", run.id()))).unwrap();
            assert!(run.is_over() && !stored.contains(KEY));
        }
    }
}

#[tokio::test]
async fn a_command_that_was_under_way_is_not_started_again() {
    let mut world = World::new([bash("echo x >> log; sleep 600"), done()]);
    world.settings.approval = Approval::Background;
    let runs = Runs::new(world.outside("runs"));
    let (agent, mut run) = (world.agent(), runs.create(EXACT_TASK).unwrap());
    let has_begun = async {
        while world.file("log").is_none_or(|log| log.is_empty()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        outcome = agent.run(&mut run) => panic!("{outcome:?}"),
        () = has_begun => {}
    }
    let id = run.id().to_owned();
    assert!(matches!(runs.open(&id), Err(Error::Busy(_))));
    drop(run);
    agent.run(&mut runs.open(&id[..5]).unwrap()).await.unwrap();
    assert_eq!(world.file("log").unwrap(), "x\n");
    assert_has(&world.results()[0], "It was not run again");
}

#[tokio::test]
async fn a_run_goes_on_after_a_failed_request() {
    let world = World::new([write("a.txt", "x"), Turn::error(401, "expired key"), done()]);
    let runs = Runs::new(world.outside("runs"));
    world
        .agent()
        .run(&mut runs.create(EXACT_TASK).unwrap())
        .await
        .unwrap_err();
    world
        .agent()
        .run(&mut runs.last_in(&world.path("")).unwrap())
        .await
        .unwrap();
    let requests = world.requests();
    assert_eq!(requests[1].body, requests[2].body);
}

#[test]
fn a_missing_or_damaged_run_is_named() {
    let world = World::new([]);
    let runs = Runs::new(world.path("runs"));
    assert_has(runs.open("../x").unwrap_err(), "there is no run");
    world.put("runs/abc.json", "{\"format\": 1, \"sta");
    world.put("runs/abd.json", "{\"format\": 99, \"state\": 7}");
    assert_has(runs.open("abc").unwrap_err(), "abc.json");
    assert_has(runs.open("abd").unwrap_err(), "a newer handraise");
    assert_has(runs.open("ab").unwrap_err(), "several runs");
    assert_has(
        runs.last_in(&world.path("")).unwrap_err(),
        "there is no run in",
    );
}
