//! Remembered answers, and what pruning leaves.

use std::time::Duration;

use handraise::{Answer, Decider, Status};
use handraise_inbox::{Inbox, Join, Query};
use serde_json::json;

use crate::world::{STORE, World, ask, choice, new};

on_every_store!(
    the_same_call_is_answered_from_memory,
    nothing_looser_matches,
    a_forgotten_answer_is_asked_again,
    case_and_spacing_count_in_what_may_be_code,
    calls_that_only_look_alike_are_remembered_apart,
    a_later_answer_replaces_those_that_nobody_would_get,
    a_reuse_leads_to_its_original,
    a_reuse_that_overturns_an_assumption_says_so,
    pruning_keeps_what_is_still_needed,
);

async fn remembering(world: &World, call: &str, label: &str) -> (Inbox, String) {
    let bot = world.agent("bot").await;
    let id = ask(&bot, call).await;
    world.answer(&id, &choice(label).remembered()).await;
    bot.collect(&id).await.unwrap();
    (bot, id)
}

async fn the_same_call_is_answered_from_memory(world: World) {
    let (bot, _) = remembering(&world, STORE, "Postgres").await;
    let respelled = r#"{"question": "which  STORE?", "options": ["postgres", "SQLite"]}"#;
    let result = bot.ask(new(respelled)).await.unwrap().record.result;
    assert_eq!(
        (result.status, result.to_answer()),
        (Status::Remembered, choice("postgres"))
    );
    let by = result.by.unwrap();
    assert_eq!(
        (by.kind, &*by.name, by.at.is_some()),
        (Decider::Memory, "ada", true)
    );
    assert_eq!(bot.count(&Query::settled()).await.unwrap(), 2);
}

async fn nothing_looser_matches(world: World) {
    let (bot, _) = remembering(&world, STORE, "Postgres").await;
    let mut elsewhere = new(STORE);
    elsewhere.asker.project += "2";
    for new in [
        elsewhere,
        new(&STORE.replace("store?", "stores?")),
        new(&STORE.replace("\"SQLite\"", r#""SQLite", "Redis""#)),
        new(&STORE.replace(
            "\"SQLite\"",
            r#"{"label": "SQLite", "description": "One file"}"#,
        )),
        new(&STORE.replacen('{', r#"{"context": "In production", "#, 1)),
        new(&STORE.replacen('{', r#"{"kind": "approval", "#, 1)),
    ] {
        let record = bot.ask(new).await.unwrap().record;
        assert_eq!(record.status(), Status::Pending, "{}", record.call);
    }
    let of_another = world.agent("other").await.ask(new(STORE)).await.unwrap();
    assert_eq!(of_another.record.status(), Status::Pending);
}

async fn a_forgotten_answer_is_asked_again(world: World) {
    let ((bot, id), ada) = (
        remembering(&world, STORE, "Postgres").await,
        world.person("ada").await,
    );
    assert_eq!(
        ada.remembered().await.unwrap(),
        [ada.get(&id).await.unwrap()]
    );
    let of_another = ask(&world.agent("other").await, STORE).await;
    world
        .answer(&of_another, &choice("SQLite").remembered())
        .await;
    ada.forget(&id).await.unwrap();
    assert_eq!(ada.remembered().await.unwrap(), []);
    assert!(
        ada.forget(&id)
            .await
            .unwrap_err()
            .to_string()
            .contains("no remembered answer")
    );
    assert_eq!(
        bot.ask(new(STORE)).await.unwrap().record.status(),
        Status::Pending
    );
    assert!(
        world
            .answer(&id, &choice("Postgres").remembered())
            .await
            .remember
    );
}

async fn case_and_spacing_count_in_what_may_be_code(world: World) {
    let bot = world.agent("bot").await;
    let mut number = 0;
    let mut is_reused = async |place: &str, first: &str, second: &str| {
        number += 1;
        let call = |text: &str| {
            let mut call = json!({"context": "A shop", "questions": [{"header": format!("{number}"),
                "question": "Which?", "options": [{"label": "A", "description": "B", "preview": "C"}, "D"]}]});
            *call.pointer_mut(place).unwrap() = text.into();
            call.to_string()
        };
        let answer = Answer::new().text("q1", "Yes").remembered();
        world.answer(&ask(&bot, &call(first)).await, &answer).await;
        let again = bot.get(&ask(&bot, &call(second)).await).await.unwrap();
        again.status() == Status::Remembered
    };
    for place in ["/context", "/questions/0/options/0/preview"] {
        assert!(is_reused(place, "if x:\n  go()", "if x:\n  go()").await);
        assert!(!is_reused(place, "if x:\n  a\n  b", "if x:\n  a\nb").await);
        assert!(!is_reused(place, "Users", "users").await);
    }
    for place in ["question", "options/0/label", "options/0/description"] {
        let place = &format!("/questions/0/{place}");
        assert!(is_reused(place, "Keep `fooBar` now?", "Keep  `fooBar`  now?").await);
        for (first, second) in [
            ("Keep `fooBar`?", "Keep `foobar`?"),
            ("Keep `a Config b`?", "Keep `a config b`?"),
            ("Split at \"a  b\"?", "Split at \"a b\"?"),
            ("Keep fooBar?", "Keep foobar?"),
            ("Keep MAX_SIZE?", "Keep max_size?"),
            ("Delete README.md?", "Delete readme.md?"),
            ("Delete src/Build?", "Delete src/build?"),
            ("Run git branch -D?", "Run git branch -d?"),
            ("Rename Foo to foo?", "Rename foo to Foo?"),
            ("Drop table Users?", "Drop table users?"),
            ("Drop table Users?", "drop table users?"),
            ("Makefile", "makefile"),
            ("Unset PATH?", "Unset path?"),
            ("Which PATH?", "Which path?"),
            ("Which fooBar?", "which foobar?"),
            ("Limit to 10 MB?", "Limit to 10 Mb?"),
        ] {
            assert!(!is_reused(place, first, second).await, "{place}: {first}");
        }
    }
}

async fn calls_that_only_look_alike_are_remembered_apart(world: World) {
    let calls = ["fooBar", "foobar"].map(|name| STORE.replace("store", name));
    let (bot, first) = remembering(&world, &calls[0], "SQLite").await;
    let (_, second) = remembering(&world, &calls[1], "Postgres").await;
    let answer_to = async |call| {
        bot.get(&ask(&bot, call).await)
            .await
            .unwrap()
            .result
            .to_answer()
    };
    assert_eq!(answer_to(&calls[0]).await, choice("SQLite"));
    assert_eq!(answer_to(&calls[1]).await, choice("Postgres"));

    world.person("ada").await.forget(&second).await.unwrap();
    assert!(bot.get(&first).await.unwrap().remember);
    assert_eq!(answer_to(&calls[1]).await, Answer::new());
}

async fn a_later_answer_replaces_those_that_nobody_would_get(world: World) {
    let mut ids = vec![ask(&world.agent("bot").await, STORE).await];
    for agent in ["claude-code", "codex"] {
        let mut new = new(STORE);
        (new.asker.agent, new.join) = (agent.to_owned(), Join::Never);
        ids.push(world.owner.ask(new).await.unwrap().record.result.id);
    }
    for id in &ids {
        world.answer(id, &choice("SQLite").remembered()).await;
    }
    let remembered = world.owner.remembered().await.unwrap();
    let remembered = Vec::from_iter(remembered.iter().map(|record| record.id()));
    assert_eq!(remembered, [&ids[0], &ids[2]]);
}

async fn a_reuse_leads_to_its_original(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let (first, second) = (ask(&bot, STORE).await, ask(&bot, STORE).await);
    world.answer(&first, &choice("SQLite").remembered()).await;
    let reuse = bot.get(&ask(&bot, STORE).await).await.unwrap();
    let original = async |inbox: &Inbox, record| {
        let original = inbox.original(record).await.unwrap();
        original.map(|it| (it.result.id, it.remember))
    };
    assert_eq!(original(&bot, &reuse).await, Some((first.clone(), true)));
    assert_eq!(original(&ada.as_agent("other"), &reuse).await, None);

    let later = world.answer(&second, &choice("SQLite").remembered()).await;
    assert_eq!(original(&ada, &reuse).await, Some((first.clone(), false)));
    assert_eq!(original(&ada, &later).await, None);

    bot.collect(&first).await.unwrap();
    world.skip(10);
    assert_eq!(world.owner.prune(Duration::ZERO).await.unwrap(), 1);
    assert_eq!(original(&ada, &reuse).await, None);
}

async fn a_reuse_that_overturns_an_assumption_says_so(world: World) {
    let (bot, _) = remembering(&world, STORE, "Postgres").await;
    for (assumed, must_redo) in [("SQLite", true), ("Postgres", false)] {
        let start = format!(r#"{{"wait": false, "assume": "{assumed}", "#);
        let result = bot
            .ask(new(&STORE.replacen('{', &start, 1)))
            .await
            .unwrap()
            .record
            .result;
        assert_eq!(result.status, Status::Remembered);
        assert_eq!(
            result.next.contains("redo the work"),
            must_redo,
            "{}",
            result.next
        );
    }
}

async fn pruning_keeps_what_is_still_needed(world: World) {
    let (bot, remembered) = remembering(
        &world,
        r#"{"question": "Tabs?", "options": ["Yes", "No"]}"#,
        "No",
    )
    .await;
    let [pending, uncollected, old, recent] = [
        ask(&bot, STORE).await,
        ask(&bot, STORE).await,
        ask(&bot, STORE).await,
        ask(&bot, STORE).await,
    ];
    for id in [&uncollected, &old] {
        world.choose(id, "SQLite").await;
    }
    world.skip(7200);
    world.choose(&recent, "SQLite").await;
    for id in [&old, &recent] {
        bot.collect(id).await.unwrap();
    }
    assert_eq!(
        world.owner.prune(Duration::from_secs(3600)).await.unwrap(),
        1
    );
    let left = bot.list_all(&Query::all()).await.unwrap();
    assert_eq!(
        left.iter().map(|record| record.id()).collect::<Vec<_>>(),
        [remembered, pending, uncollected, recent]
    );
}
