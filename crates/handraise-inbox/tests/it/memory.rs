//! Remembered answers, and what pruning leaves.

use std::time::Duration;

use handraise::{Decider, Status};
use handraise_inbox::{Inbox, Query};

use crate::world::{STORE, World, ask, choice, new};

on_every_store!(
    the_same_call_is_answered_from_memory,
    nothing_looser_matches,
    a_forgotten_answer_is_asked_again,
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
