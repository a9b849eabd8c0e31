//! The owner can remove anything.

use std::time::Duration;

use handraise_inbox::{Error, Query, Removal};

use crate::world::{STORE, World, ask, choice, new};

on_every_store!(
    everything_of_one_agent_goes_when_that_is_asked_for,
    the_waiter_of_a_deleted_request_is_told,
);

async fn everything_of_one_agent_goes_when_that_is_asked_for(world: World) {
    let (flood, other) = (world.agent("flood").await, world.agent("other").await);
    let (pending, kept) = (ask(&flood, STORE).await, ask(&other, STORE).await);
    world.choose(&ask(&flood, STORE).await, "SQLite").await;
    (world.answer(&ask(&flood, STORE).await, &choice("SQLite").remembered())).await;
    let owner = world.owner.owner().unwrap();
    for id in [&pending, &kept] {
        owner.set_memo(id, "note", Some("")).await.unwrap();
    }

    let mut removal = Removal::older_than(Duration::ZERO);
    removal.agent = Some("flood".to_owned());
    assert_eq!(world.owner.remove(removal.clone()).await.unwrap(), 0);
    removal.everything = true;
    let refusal = flood.remove(removal.clone()).await;
    assert!(matches!(refusal, Err(Error::Forbidden(_))), "{refusal:?}");
    assert!(matches!(
        flood.delete(&pending).await,
        Err(Error::Forbidden(_))
    ));
    assert_eq!(world.owner.remove(removal).await.unwrap(), 3);

    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 1);
    assert_eq!(owner.memos("note").await.unwrap(), [(kept, String::new())]);
}

async fn the_waiter_of_a_deleted_request_is_told(world: World) {
    let session = world.agent("bot").await.session();
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    let delete = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        world.owner.delete(id).await.unwrap();
    };
    let (waited, ()) = tokio::join!(session.wait(id, None), delete);
    assert!(matches!(waited, Err(Error::NotFound { .. })), "{waited:?}");
}
