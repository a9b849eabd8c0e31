//! What a run does with the verdict of the ambiguity check.

use handraise::{Answer, Response};
use handraise_agent::{AskLevel, Error, Event};
use scripted_model::{Api, LEFT_OPEN, Role, Turn};
use serde_json::json;

use crate::world::*;

fn drafted() -> Turn {
    let question = json!({"question": "Which store?", "option1": "Redis", "option2": "Memory", "option3": "redis"});
    Turn::text(question.to_string())
}

#[tokio::test]
async fn a_change_on_an_open_task_is_blocked_until_the_model_has_asked() {
    let world = World::new([
        write("early.txt", "x").and_call("bash", json!({"command": "touch early"})),
        read("README.md"),
        ask("Which store?", &["Redis", "Memory"]),
        write("late.txt", "x"),
        done(),
    ]);
    world.person([choose("Redis")]);
    world.run(OPEN_TASK).await.unwrap();
    assert_has(&world.results()[0], "Call askUser now");
    assert_has(&world.results()[1], "Call askUser now");
    assert_eq!(world.questions(), ["Which store?"]);
    assert_eq!(
        (world.file("early.txt"), world.path("late.txt").exists()),
        (None, true)
    );
}

#[tokio::test]
async fn the_harness_asks_for_a_model_that_will_not() {
    let searches = vec![read("src/config.ts"); 3];
    let insists = vec![write("early.txt", "x"); 2];
    for api in APIS {
        for before in [
            insists.clone(),
            searches.clone(),
            vec![Turn::text("Use a cache.")],
            vec![Turn::empty()],
        ] {
            let at = before.len();
            let mut world = World::on(
                api,
                before
                    .into_iter()
                    .chain([drafted(), write("late.txt", "x"), done()]),
            );
            world.settings.max_searches = 2;
            world.person([choose("Memory")]);
            world.run(OPEN_TASK).await.unwrap();

            let requests = world.requests();
            assert!(requests[at].tools.is_empty() && requests[at].contains("Redis is installed"));
            let schema = match api {
                Api::Anthropic => "/output_config/format/schema",
                Api::Gemini => "/generationConfig/responseJsonSchema",
                _ => "/response_format/json_schema/schema",
            };
            assert_eq!(
                requests[at].body.pointer(schema).unwrap()["properties"]["option1"]["type"],
                "string"
            );
            let [ask] = &world.asks()[..] else {
                panic!("{:?}", world.questions())
            };
            let labels: Vec<_> = ask.request().questions[0]
                .options
                .iter()
                .map(|option| &option.label)
                .collect();
            assert_eq!(labels, ["Redis", "Memory"]);
            assert_has(ask.request().context.as_ref().unwrap(), "`src/cache.ts`");
            assert!(requests[at + 1].contains("Answer: Memory"));
            assert_eq!(
                (world.file("early.txt"), world.path("late.txt").exists()),
                (None, true)
            );
        }
    }
}

#[tokio::test]
async fn a_draft_that_is_refused_wrapped_or_useless_still_ends_in_a_question() {
    let wrapped = Turn::text(
        "Sure:\n```json\n{\"question\": \"Which store?\", \"options\": [\"A\", \"B\"]}\n```",
    );
    for (drafts, question) in [
        (
            vec![Turn::error(400, "no schemas here"), wrapped],
            "Which store?",
        ),
        (vec![ask("Which store?", &["A", "B"])], "Which store?"),
        (
            vec![Turn::text("I would use Redis.")],
            "How do you want it done?",
        ),
    ] {
        let world = World::new([done()].into_iter().chain(drafts).chain([done()]));
        world.person([Answer::new().text("q1", "a map").into()]);
        world.run(OPEN_TASK).await.unwrap();
        assert_has(&world.questions()[0], question);
    }
}

#[tokio::test]
async fn a_model_that_only_sends_empty_replies_is_an_error_on_an_open_task_too() {
    let world = World::new(vec![Turn::empty(); 3]).judging(Turn::empty());
    assert!(matches!(world.run(OPEN_TASK).await, Err(Error::EmptyReply)));
}

#[tokio::test]
async fn a_declined_question_is_not_put_again() {
    let world = World::new([done(), drafted(), write("a.txt", "x"), done()]);
    world.person([Response::declined("you choose")]);
    world.run(OPEN_TASK).await.unwrap();
    assert!(world.asks().len() == 1 && world.last_request().contains("you choose"));
    assert!(world.path("a.txt").exists());
}

#[tokio::test]
async fn a_specific_task_costs_one_judgement_and_no_survey_or_question() {
    // Without the model's word, the last of these would be taken as open.
    for task in [
        "Set PORT to 8080 in src/config.ts",
        "What does the cache do?",
        "Run the tests",
    ] {
        let world = World::new([write("a.txt", "x"), done().usage(20, 2)])
            .judging(Turn::text("exact").usage(300, 4));
        let usage = world.run(task).await.unwrap().usage;
        assert!(world.asks().is_empty() && world.path("a.txt").exists());
        assert_eq!((world.judgements().len(), world.requests().len()), (1, 2));
        assert_eq!(world.requests()[0].text_of(Role::User), task);
        assert_eq!((usage.input, usage.output), (320, 6));
    }
}

#[tokio::test]
async fn what_is_open_reaches_the_verdict_the_model_the_draft_and_the_person() {
    for api in APIS {
        let world = World::on(api, [done(), drafted(), done()]);
        world.person([choose("Redis")]);
        world.run(OPEN_TASK).await.unwrap();
        let named = world.events().into_iter().filter_map(|event| match event {
            Event::Checked(verdict) => verdict.open,
            _ => None,
        });
        assert_eq!(Vec::from_iter(named), [LEFT_OPEN]);
        let requests = world.requests();
        assert_has(requests[0].text_of(Role::User), LEFT_OPEN);
        assert!(requests[1].tools.is_empty());
        assert_has(&requests[1].messages.last().unwrap().text, LEFT_OPEN);
        let context = world.asks()[0].request().context.clone();
        assert_has(context.unwrap(), &format!("Left open: `{LEFT_OPEN}`"));
        assert_eq!(world.judgements().len(), 1);
    }
}

#[tokio::test]
async fn an_open_task_is_asked_about_though_nothing_is_named_as_open() {
    for reply in ["feature", "No idea."] {
        let world = World::new([done(), drafted(), done()]).judging(Turn::text(reply));
        world.person([choose("Redis")]);
        world.run(OPEN_TASK).await.unwrap();
        let opening = world.requests()[0].text_of(Role::User);
        assert!(opening.ends_with(OPEN_TASK), "{opening}");
        let context = world.asks()[0].request().context.clone().unwrap();
        assert!(!context.contains("Left open"), "{context}");
    }
}

#[tokio::test]
async fn the_first_look_covers_related_files_and_leaves_private_ones() {
    let world = World::new([ask("Which store?", &["Redis", "Memory"])]);
    for name in [
        ".env",
        "cache.secrets.json",
        "cache.pem",
        "README.credentials.md",
        "ignored/cache.ts",
    ] {
        world.put(name, "cache=private");
    }
    world.put(".gitignore", "ignored/");
    world.run(OPEN_TASK).await.unwrap_err();
    let first = &world.requests()[0];
    assert!(first.contains("A shop.") && first.contains("Redis is installed"));
    assert!(!first.contains("private") && !first.contains("PORT"));
}

#[tokio::test]
async fn the_first_look_follows_a_request_that_comes_after_a_log() {
    let world = World::new([ask("Which store?", &["Redis", "Memory"])]);
    let world = world.judging(Turn::text("feature"));
    let task = "npm warn deprecated\n".repeat(200) + OPEN_TASK;
    world.run(&task).await.unwrap_err();
    assert!(world.requests()[0].contains("Redis is installed"));
}

#[tokio::test]
async fn with_never_the_model_is_held_to_stating_its_assumptions() {
    for (last_words, is_warned) in [("Assumptions: a map.", false), ("Done.", true)] {
        let mut world = World::new([
            ask("Which?", &["A", "B"]),
            write("a.txt", "x"),
            Turn::text(last_words),
        ]);
        world.settings.ask = AskLevel::Never;
        world.run(OPEN_TASK).await.unwrap();
        let request = world.last_request();
        assert!(world.asks().is_empty() && !request.tool_names().contains(&"askUser"));
        assert_has(request.system(), "# Handling Ambiguity\n\nYou cannot ask");
        assert_has(&world.results()[1], "\"Assumptions\"");
        assert_eq!(
            world
                .events()
                .iter()
                .any(|event| matches!(event, Event::Warning { .. })),
            is_warned
        );
    }
}

#[tokio::test]
async fn with_never_a_task_is_judged_once_and_a_change_on_an_open_one_brings_a_reminder() {
    let changes = vec![write("a.txt", "x"), write("b.txt", "x")];
    for (task, turns, reminders) in [
        (OPEN_TASK, vec![read("README.md")], 0),
        (OPEN_TASK, changes.clone(), 1),
        (EXACT_TASK, changes, 0),
    ] {
        let mut world = World::new(turns.into_iter().chain([done()]));
        world.settings.ask = AskLevel::Never;
        world.run(task).await.unwrap();
        let told = world.results().concat().matches("\"Assumptions\"").count();
        assert_eq!((world.judgements().len(), told), (1, reminders));
    }
}
