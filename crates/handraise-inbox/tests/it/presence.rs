//! Who is there: askers, surfaces and claims.

use std::time::Duration;

use handraise_inbox::{Presence, Surface};

use crate::world::{STORE, World, ask, new};

on_every_store!(
    an_asker_waits_leaves_and_is_gone,
    an_asker_that_works_ahead_or_has_stopped,
    an_asker_that_assumed_is_still_there_between_two_waits,
    a_surface_lasts_as_long_as_its_guard,
    a_claim_has_one_holder,
);

async fn an_asker_waits_leaves_and_is_gone(world: World) {
    let (session, ada) = (
        world.agent("bot").await.session(),
        world.person("ada").await,
    );
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    let state = async || {
        ada.get(id)
            .await
            .map(|record| (record.waiting, record.presence))
            .unwrap()
    };
    assert_eq!(state().await, (true, Presence::Waiting));
    drop(session);
    world.until(id, |record| !record.waiting).await;
    assert_eq!(state().await, (false, Presence::Recent));
    world.skip(61);
    assert_eq!(state().await, (false, Presence::Gone));
}

async fn an_asker_that_works_ahead_or_has_stopped(world: World) {
    let bot = world.agent("bot").await;
    let id = &ask(&bot, r#"{"question": "Tabs?", "wait": false}"#).await;
    assert_eq!(bot.get(id).await.unwrap().presence, Presence::Ahead);
    bot.mark_stopped(id).await.unwrap();
    assert_eq!(bot.get(id).await.unwrap().presence, Presence::Stopped);
    let session = bot.session();
    tokio::select! {
        ended = session.wait(id, None) => panic!("{ended:?}"),
        _ = world.until(id, |record| record.presence == Presence::Waiting) => {}
    }
}

async fn an_asker_that_assumed_is_still_there_between_two_waits(world: World) {
    let bot = world.agent("bot").await;
    let id = &ask(
        &bot,
        r#"{"question": "Tabs?", "wait": false, "assume": "No"}"#,
    )
    .await;
    let session = bot.session();
    session.attend(id, true).await.unwrap();
    assert_eq!(bot.get(id).await.unwrap().presence, Presence::Waiting);
    session.close().await;
    assert_eq!(bot.get(id).await.unwrap().presence, Presence::Recent);
    world.skip(61);
    assert_eq!(bot.get(id).await.unwrap().presence, Presence::Ahead);
}

async fn a_surface_lasts_as_long_as_its_guard(world: World) {
    let (bot, ada, ben) = (
        world.agent("bot").await,
        world.person("ada").await,
        world.person("ben").await,
    );
    for surface in [Surface::Inbox, Surface::Form(ask(&bot, STORE).await)] {
        let guard = ada.show(surface.clone()).await.unwrap();
        assert_eq!(ben.surfaces().await.unwrap(), [surface]);
        assert_eq!(bot.surfaces().await.unwrap(), []);
        guard.release().await;
        while !ben.surfaces().await.unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

async fn a_claim_has_one_holder(world: World) {
    let other = handraise_inbox::Inbox::connect(world.store.clone(), Default::default())
        .await
        .unwrap();
    let claim = world
        .owner
        .owner()
        .unwrap()
        .claim("notices")
        .await
        .unwrap()
        .unwrap();
    assert!(
        other
            .owner()
            .unwrap()
            .claim("notices")
            .await
            .unwrap()
            .is_none()
    );
    assert!(claim.is_held().await);
    claim.release().await;
    assert!(
        other
            .owner()
            .unwrap()
            .claim("notices")
            .await
            .unwrap()
            .is_some()
    );
}
