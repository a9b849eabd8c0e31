//! Away, and the search for hosts' stops.

use handraise_inbox::{Change, Error, Query};

use crate::world::{Kind, World, ask};

on_every_store!(
    only_a_person_on_a_folders_inbox_switches_away,
    a_turn_is_found_by_its_last_message,
);

async fn only_a_person_on_a_folders_inbox_switches_away(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    assert!(matches!(bot.set_away(true).await, Err(Error::Forbidden(_))));
    assert_eq!(bot.is_away(), None);
    if world.kind != Kind::Sqlite {
        assert!(matches!(ada.set_away(true).await, Err(Error::Invalid(_))));
        return assert_eq!(ada.is_away(), None);
    }
    let mut changes = world.owner.changes().await.unwrap();
    for is_away in [true, false] {
        assert_eq!(world.owner.is_away(), Some(!is_away));
        ada.set_away(is_away).await.unwrap();
        assert_eq!(changes.next().await, Change::Unknown);
    }
}

async fn a_turn_is_found_by_its_last_message(world: World) {
    let turn = r#"{"kind": "turn", "context": "The cache works.", "question": "What next?"}"#;
    ask(&world.agent("bot").await, turn).await;
    let mut query = Query::pending();
    query.search = Some("cache".to_owned());
    assert_eq!(world.person("ada").await.count(&query).await.unwrap(), 1);
}
