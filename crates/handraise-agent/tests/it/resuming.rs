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
            assert_eq!(world.judgements().len(), 1, "a resumed run judged again");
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

#[tokio::test]
async fn a_run_whose_judge_could_not_be_reached_is_judged_when_it_goes_on() {
    let mut world = World::new([ask("Which store?", &["Redis", "Memory"]), done()])
        .judging(Turn::error(401, "expired key"));
    let runs = Runs::new(world.outside("runs"));
    let stopped = world
        .agent()
        .run(&mut runs.create(OPEN_TASK).unwrap())
        .await;
    assert_has(stopped.unwrap_err(), "expired key");
    assert!(world.requests().is_empty());

    world = world.judging(Turn::text("feature: how long to keep it"));
    world.person([choose("Redis")]);
    let mut run = runs.last_in(&world.path("")).unwrap();
    world.agent().run(&mut run).await.unwrap();
    assert!(world.requests()[0].contains("how long to keep it"));
}

/// Release 0.1.0 stored no verdict until the first change, and its verdicts name nothing as open.
#[tokio::test]
async fn a_run_in_format_1_keeps_its_verdict_or_gets_one_before_its_first_change() {
    let stored = |ask: bool| {
        let usage = json!({"input": 0, "output": 0});
        json!({"ask": ask, "evidence": 0.5, "judgement": null, "reasons": [], "usage": usage})
    };
    for (verdict, judgements, is_held) in [
        (json!(null), 1, true),
        (stored(true), 0, true),
        (stored(false), 0, false),
    ] {
        let question = ask("Which store?", &["Redis", "Memory"]);
        let world = World::new([write("a.txt", "x"), question, done()]);
        let run = json!({
            "format": 1,
            "setup": {"folder": world.path(""), "model": "openai/small", "baseUrl": null, "settings": world.settings},
            "state": {
                "task": OPEN_TASK,
                "main": {"role": "main", "messages": [{"role": "user", "text": OPEN_TASK}]},
                "survey": {"files": [], "text": "Files: README.md"},
                "verdict": verdict,
            },
        });
        world.put("../runs/old.json", run.to_string());
        world.person([choose("Redis")]);
        let mut run = Runs::new(world.outside("runs")).open("old").unwrap();
        world.agent().run(&mut run).await.unwrap();
        assert_eq!(
            (world.judgements().len(), world.file("a.txt").is_none()),
            (judgements, is_held),
            "{verdict}"
        );
    }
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
