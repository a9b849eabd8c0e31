//! Deadlines hold with no process running, and never pass for a person.

use std::time::Duration;

use handraise::{Answer, Decider, Status};
use handraise_inbox::{Deadlines, Error, Join, OnDeadline, Query};

use crate::world::{STORE, World, ask, choice, new, person};

on_every_store!(
    there_is_none_by_default,
    only_a_fully_recommended_question_is_defaulted,
    an_askers_own_expiry_only_expires,
    a_late_answer_loses_to_it,
    typing_holds_it_off,
    it_wakes_a_waiter,
    a_record_says_what_it_will_do,
);

async fn with_ten_minutes(mut world: World) -> World {
    world
        .set_deadlines(Deadlines::new(
            Duration::from_secs(600),
            OnDeadline::Recommended,
        ))
        .await;
    world
}

async fn there_is_none_by_default(world: World) {
    let id = ask(&world.agent("bot").await, STORE).await;
    world.skip(10 * 365 * 86_400);
    let record = world.owner.get(&id).await.unwrap();
    assert_eq!(
        (record.status(), record.expires_at),
        (Status::Pending, None)
    );
}

async fn only_a_fully_recommended_question_is_defaulted(world: World) {
    let world = with_ten_minutes(world).await;
    let bot = world.agent("bot").await;
    let id = ask(&bot, STORE).await;
    let expiring = [
        ask(&bot, r#"{"questions": [{"question": "A?", "options": ["x", "y"], "recommended": 0}, {"question": "B?"}]}"#).await,
        ask(&bot, r#"{"kind": "approval", "question": "Go?", "options": ["Allow", "Deny"], "recommended": 0}"#).await,
    ];
    world.skip(86_400);
    assert_eq!(bot.count(&Query::pending()).await.unwrap(), 0);
    let record = bot.get(&id).await.unwrap();
    assert_eq!(
        (record.status(), record.settled_at),
        (Status::Defaulted, record.expires_at)
    );
    assert_eq!(
        (record.result.to_answer(), record.result.by.unwrap().kind),
        (choice("SQLite"), Decider::Policy)
    );
    for id in expiring {
        let result = bot.get(&id).await.unwrap().result;
        assert_eq!((result.status, result.answers.len()), (Status::Expired, 0));
    }
}

async fn an_askers_own_expiry_only_expires(world: World) {
    let world = with_ten_minutes(world).await;
    let (bot, mut new) = (world.agent("bot").await, new(STORE));
    new.expire_after = Some(Duration::from_secs(300));
    let id = bot.ask(new).await.unwrap().record.result.id;
    world.skip(3600);
    assert_eq!(bot.get(&id).await.unwrap().status(), Status::Expired);
}

async fn a_late_answer_loses_to_it(world: World) {
    let world = with_ten_minutes(world).await;
    let (id, ada) = (
        ask(&world.agent("bot").await, STORE).await,
        world.person("ada").await,
    );
    world.skip(601);
    let late = ada.answer(&id, &choice("Postgres"), &person("ada")).await;
    assert!(
        matches!(&late, Err(Error::Settled(record)) if record.status() == Status::Defaulted),
        "{late:?}"
    );
}

async fn typing_holds_it_off(world: World) {
    let world = with_ten_minutes(world).await;
    let (id, ada) = (
        &ask(&world.agent("bot").await, STORE).await,
        world.person("ada").await,
    );
    let stamped = ada.get(id).await.unwrap().expires_at.unwrap();
    world.skip(550);
    ada.save_draft(id, "ada", &Answer::new().text("q1", "Nei"))
        .await
        .unwrap();
    assert!(ada.get(id).await.unwrap().expires_at.unwrap() >= stamped + Duration::from_secs(10));
    world.skip(61);
    assert_eq!(
        ada.get(id).await.unwrap().result.to_answer(),
        choice("SQLite")
    );
    assert!(ada.draft(id, "ada").await.unwrap().is_some());
}

async fn it_wakes_a_waiter(world: World) {
    let (session, mut new) = (world.agent("bot").await.session(), new(STORE));
    new.expire_after = Some(Duration::from_millis(200));
    let id = session.ask(new).await.unwrap().record.result.id;
    assert_eq!(
        session.wait(&id, None).await.unwrap().status(),
        Status::Expired
    );
}

async fn a_record_says_what_it_will_do(world: World) {
    let without = ask(&world.agent("bot").await, STORE).await;
    let world = with_ten_minutes(world).await;
    let bot = world.agent("bot").await;
    let foreseen = async |id| bot.get(id).await.unwrap().on_deadline;
    assert_eq!(foreseen(&without).await, None);

    let (mut expiring, mut ids) = (new(STORE), Vec::new());
    expiring.expire_after = Some(Duration::from_secs(300));
    for (mut new, expected) in [
        (new(STORE), OnDeadline::Recommended),
        (expiring, OnDeadline::Expire),
        (new(r#"{"question": "Why?"}"#), OnDeadline::Expire),
        (
            new(&STORE.replacen('{', r#"{"kind": "approval", "#, 1)),
            OnDeadline::Expire,
        ),
    ] {
        new.join = Join::Never;
        let record = bot.ask(new).await.unwrap().record;
        assert_eq!(record.on_deadline, Some(expected));
        assert_eq!(
            bot.get(record.id()).await.unwrap().on_deadline,
            Some(expected)
        );
        ids.push(record.result.id);
    }
    let export = tempfile::NamedTempFile::new().unwrap();
    world.owner.export(export.reopen().unwrap()).await.unwrap();
    assert!(
        !std::fs::read_to_string(export)
            .unwrap()
            .contains("onDeadline")
    );

    assert_eq!(world.choose(&ids[0], "SQLite").await.on_deadline, None);
    assert_eq!(foreseen(&ids[0]).await, None);
}
