//! Questions: the pause, rounds, subagents and working ahead.

use handraise::{Answer, Response};
use handraise_agent::{Error, Run};
use scripted_model::{Ending, Role, Turn};
use serde_json::json;

use crate::world::*;

fn ahead() -> Turn {
    let call = json!({"question": "Which store?", "options": ["Redis", "Memory"], "wait": false, "assume": "Memory"});
    Turn::call("askUser", call)
}

#[tokio::test]
async fn calls_beside_a_question_change_nothing_but_may_read() {
    let valid = json!({"question": "Which store?", "options": ["Redis", "Memory"]});
    for question in [valid, json!({"options": 3})] {
        let turn = write("before.txt", "x")
            .and_call("task", json!({"prompt": "Build it"}))
            .and_call("askUser", question)
            .and_call("bash", json!({"command": "touch after.txt"}))
            .and_call("read", json!({"path": "README.md"}));
        let mut world = World::new([turn, done()]);
        world.settings.approval = handraise_agent::Approval::Background;
        world.person([choose("Redis")]);
        world.run(EXACT_TASK).await.unwrap();
        assert_eq!(
            (world.file("before.txt"), world.file("after.txt")),
            (None, None)
        );
        let results = world.results();
        for held in [0, 1, 3] {
            assert_has(&results[held], "before you had the user's answer");
        }
        assert_has(&results[4], "A shop.");
    }
}

#[tokio::test]
async fn answers_of_several_rounds_outlast_old_tool_results() {
    let asks = [
        ask("Which store?", &["Redis", "Memory"]),
        read("README.md"),
        ask("For how long?", &[]),
    ];
    let reads = std::iter::repeat_n(read("big.txt"), 6);
    let world = World::new(asks.into_iter().chain(reads).chain([done()]));
    world.put("big.txt", format!("{}\n", "x".repeat(200)).repeat(400));
    let first = Answer::new()
        .select("q1", ["Redis"])
        .note_on("q1", "the managed one");
    world.person([first.into(), Answer::new().text("q1", "an hour").into()]);
    world.run(OPEN_TASK).await.unwrap();
    let results = world.results();
    assert_has(&results[0], "Answer: Redis\nNote: the managed one");
    assert_has(&results[2], "Answer: an hour");
    assert_has(&results[3], "dropped");
    assert_has(&results[8], "xxx");
}

#[tokio::test]
async fn the_same_thing_is_never_asked_twice() {
    let both = json!({"questions": [
        {"question": "Which store?", "options": ["Redis", "Disk"]},
        {"question": "Use C++?", "options": ["Yes", "No"]},
    ]});
    let about = |file: &str| {
        Turn::call(
            "askUser",
            json!({"question": "Delete it?", "options": ["Yes", "No"], "context": file}),
        )
    };
    let world = World::new([
        ask("Which store?", &["Redis", "Memory"]),
        ask("which  store", &["Memory", "Redis"]),
        Turn::call("askUser", both),
        ask("Use C#?", &["Yes", "No"]),
        about("a.txt"),
        about("b.txt"),
        about("b.txt"),
        done(),
    ]);
    let second = Answer::new().select("q2", ["Yes"]).into();
    world.person([
        choose("Redis"),
        second,
        choose("No"),
        choose("Yes"),
        Response::declined("later"),
    ]);
    world.run(OPEN_TASK).await.unwrap();
    assert_eq!(
        world.questions(),
        [
            "Which store?",
            "Use C++?",
            "Use C#?",
            "Delete it?",
            "Delete it?"
        ]
    );
    let results = world.results();
    assert_has(&results[1], "Answer: Redis");
    assert_has(&results[2], "Answer: Redis");
    assert_has(&results[2], "Question: Use C++?\nAnswer: Yes");
    assert_has(&results[6], "declined");
}

#[tokio::test]
async fn questions_per_run_are_bounded() {
    let mut world = World::new([ask("One?", &["A", "B"]), ask("Two?", &["A", "B"]), done()]);
    world.settings.max_questions = 1;
    world.person([choose("A"), choose("B")]);
    world.run(OPEN_TASK).await.unwrap();
    assert_eq!(world.questions(), ["One?"]);
    assert_has(&world.results()[1], "state your assumption");
}

#[tokio::test]
async fn a_subagent_asks_under_its_name_and_its_parent_hears_the_answer() {
    for api in APIS {
        let task = Turn::call(
            "task",
            json!({"prompt": "Build the cache", "name": "Cache Builder"}),
        );
        let world = World::on(
            api,
            [
                task.and_call("write", json!({"path": "blind.txt", "content": "x"})),
                ask("Which store?", &["Redis", "Memory"]),
                write("store.txt", "Redis"),
                Turn::text("Built."),
                done(),
            ],
        );
        world.person([choose("Redis")]);
        world.run(OPEN_TASK).await.unwrap();
        assert_eq!(
            world.asks()[0].agent.as_deref(),
            Some("handraise/cache-builder")
        );
        let subagent = &world.requests()[1];
        assert_eq!(subagent.text_of(Role::User), "Build the cache");
        assert!(!subagent.tool_names().contains(&"task"));
        assert_has(&world.results()[0], "Built.");
        assert_has(&world.results()[0], "Answer: Redis");
        assert_eq!(
            (world.file("store.txt").as_deref(), world.file("blind.txt")),
            (Some("Redis"), None)
        );
    }
}

#[tokio::test]
async fn an_explorer_changes_nothing() {
    let task = Turn::call("task", json!({"prompt": "Look", "type": "explorer"}));
    let mut world = World::new([
        task,
        write("a.txt", "x"),
        bash("touch b.txt"),
        bash("ls"),
        done(),
        done(),
    ]);
    world.settings.approval = handraise_agent::Approval::Background;
    world.run(EXACT_TASK).await.unwrap();
    assert_eq!((world.file("a.txt"), world.file("b.txt")), (None, None));
    assert_has(world.requests()[4].tool_results()[2], "README.md");
}

#[tokio::test]
async fn with_no_answer_the_run_stops_before_the_model_is_called_again() {
    let world = World::new([
        ask("Which store?", &["Redis", "Memory"]),
        write("a.txt", "x"),
        done(),
    ]);
    assert!(matches!(
        world.run(OPEN_TASK).await,
        Err(Error::Unanswered(_))
    ));
    assert_eq!((world.requests().len(), world.file("a.txt")), (1, None));
}

#[tokio::test]
async fn an_overturned_assumption_is_taken_in_at_the_next_step() {
    let world = World::new([
        ahead(),
        write("store.txt", "Memory"),
        write("store.txt", "Redis"),
        done(),
    ]);
    world.person([nobody(), nobody(), choose("Redis")]);
    let outcome = world.run(EXACT_TASK).await.unwrap();
    let (requests, asks) = (world.requests(), world.asks());
    assert_has(requests[1].tool_results()[0], "You assumed: Memory");
    assert!(!requests[1].contains("overturned") && requests[2].contains("overturned"));
    assert!(requests[2].contains("Answer: Redis"));
    assert!(asks.len() == 3 && asks.iter().all(|ask| !ask.wait && ask.key == asks[0].key));
    assert_eq!(outcome.open_assumptions, []);
}

#[tokio::test]
async fn an_answer_during_the_last_step_is_acted_on_only_if_it_differs() {
    for (answer, last_words) in [("Memory", "Done."), ("Redis", "Redone.")] {
        let world = World::new([ahead(), done(), Turn::text("Redone.")]);
        world.person([nobody(), nobody(), choose(answer)]);
        let outcome = world.run(EXACT_TASK).await.unwrap();
        assert_eq!(
            (outcome.text.as_str(), outcome.open_assumptions.len()),
            (last_words, 0)
        );
    }
}

#[tokio::test]
async fn an_open_assumption_is_reported_and_a_later_run_waits_for_it() {
    let world = World::new([ahead(), done(), write("store.txt", "Redis"), done()]);
    let mut run = Run::new(EXACT_TASK);
    let open = world.agent().run(&mut run).await.unwrap().open_assumptions;
    assert_eq!(
        (open[0].question.as_str(), open[0].assumed.as_str()),
        ("Which store?", "Memory")
    );
    assert!(!run.is_over());

    world.person([choose("Redis")]);
    world.agent().run(&mut run).await.unwrap();
    assert!(world.asks().last().unwrap().wait && run.is_over());
    assert_eq!(world.file("store.txt").unwrap(), "Redis");
}

#[tokio::test]
async fn an_open_task_is_not_freed_by_an_assumption() {
    let change = || write("a.txt", "x");
    let beside = ahead().and_call("write", json!({"path": "a.txt", "content": "x"}));
    for opening in [vec![ahead()], vec![beside], vec![change(), ahead()]] {
        let world = World::new(opening.into_iter().chain([change(), done()]));
        let stopped = world.run(OPEN_TASK).await;
        assert!(matches!(stopped, Err(Error::Unanswered(_))), "{stopped:?}");
        let ask = &world.asks()[0];
        assert!(ask.wait && ask.request().questions[0].assume.is_none());
        assert_eq!(world.file("a.txt"), None);
    }
}

#[tokio::test]
async fn after_one_answer_an_open_task_may_go_ahead_on_the_next_choice() {
    let first = ask("What should be cached?", &["Pages", "Queries"]);
    let world = World::new([first, ahead(), write("a.txt", "x"), done()]);
    world.person([choose("Pages")]);
    let outcome = world.run(OPEN_TASK).await.unwrap();
    assert!(outcome.open_assumptions.len() == 1 && world.path("a.txt").exists());
}

#[tokio::test]
async fn asking_again_what_was_assumed_waits_for_the_same_request() {
    let world = World::new([ahead(), ask("Which store?", &["Redis", "Memory"]), done()]);
    world.person([nobody(), nobody(), choose("Redis")]);
    world.run(EXACT_TASK).await.unwrap();
    assert_has(&world.results()[1], "Answer: Redis");
    let asks = world.asks();
    assert!(asks.len() == 3 && asks[2].wait && asks[2].key == asks[0].key);
}

#[tokio::test]
async fn a_local_model_that_runs_on_before_the_question_is_stopped_and_asked_for() {
    let drafted = r#"{"question": "Which store?", "option1": "Redis", "option2": "Memory"}"#;
    let endless = write("a.txt", "x").ending(Ending::Length);
    let world = World::new([endless, Turn::text(drafted), done()]);
    world.person([choose("Redis")]);
    world.run(OPEN_TASK).await.unwrap();
    assert_eq!(world.questions(), ["Which store?"]);
    assert_eq!(world.file("a.txt"), None);
    assert_eq!(world.requests()[0].body["max_tokens"], 1024);
    assert_eq!(world.last_request().body.get("max_tokens"), None);
}

#[tokio::test]
async fn a_question_sent_to_task_brings_the_real_one_at_once() {
    let drafted = r#"{"question": "Which store?", "option1": "Redis", "option2": "Memory"}"#;
    let astray = Turn::call("task", json!({"question": "What do you recommend?"}));
    let world = World::new([astray, Turn::text(drafted), done()]);
    world.person([choose("Redis")]);
    world.run(OPEN_TASK).await.unwrap();
    assert_eq!(world.questions(), ["Which store?"]);
    assert_eq!(world.requests().len(), 3);
}
