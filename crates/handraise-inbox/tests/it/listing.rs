//! Lists, filters and ids.

use handraise::Answer;
use handraise_inbox::{Error, Order, Query};

use crate::world::{STORE, World, ask, new};

on_every_store!(
    pages_cover_each_request_once,
    every_filter_narrows,
    an_id_may_be_shortened
);

async fn pages_cover_each_request_once(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let mut ids = Vec::new();
    for _ in 0..7 {
        ids.push(ask(&bot, STORE).await);
    }
    for number in [4, 0, 2, 5] {
        bot.withdraw(&ids[number]).await.unwrap();
    }
    let mut newest = Query::all();
    newest.order = Order::Newest;
    for (mut query, expected) in [
        (Query::pending(), &[1, 3, 6][..]),
        (Query::settled(), &[5, 2, 0, 4]),
        (newest, &[6, 5, 4, 3, 2, 1, 0]),
    ] {
        assert_eq!(ada.count(&query).await.unwrap(), expected.len() as u64);
        let mut found = Vec::new();
        query.limit = 2;
        loop {
            let page = ada.list(&query).await.unwrap();
            assert!(matches!(page.requests.len(), 1 | 2));
            found.extend(
                page.requests
                    .iter()
                    .map(|record| ids.iter().position(|id| id == record.id()).unwrap()),
            );
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        assert_eq!(found, expected);
        query.cursor = Some("nonsense".to_owned());
        assert!(matches!(ada.list(&query).await, Err(Error::Invalid(_))));
    }
}

async fn every_filter_narrows(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let other = ask(&bot, STORE).await;
    world.choose(&other, "SQLite").await;
    bot.collect(&other).await.unwrap();
    let mut new = new(r#"{"question": "Größe of the 100% cache?"}"#);
    new.asker.project = "a&b=c d".to_owned();
    (new.asker.machine, new.asker.conversation) = (Some("ci-3".to_owned()), Some("c1".to_owned()));
    let id = world
        .agent("wanted")
        .await
        .ask(new)
        .await
        .unwrap()
        .record
        .result
        .id;
    world
        .answer(&id, &Answer::new().text("q1", "Enormous"))
        .await;

    let filters: [fn(&mut Query); 8] = [
        |query| query.agent = Some("wanted".to_owned()),
        |query| query.project = Some("a&b=c d".to_owned()),
        |query| query.machine = Some("ci-3".to_owned()),
        |query| query.conversation = Some("c1".to_owned()),
        |query| query.search = Some("enormous GRÖßE".to_owned()),
        |query| query.search = Some("%".to_owned()),
        |query| query.search = Some("ada cache".to_owned()),
        |query| query.uncollected = true,
    ];
    for filter in filters {
        let mut query = Query::all();
        filter(&mut query);
        let found = ada.list_all(&query).await.unwrap();
        assert_eq!(
            found.iter().map(|record| record.id()).collect::<Vec<_>>(),
            [&id],
            "{query:?}"
        );
    }
}

async fn an_id_may_be_shortened(world: World) {
    let bot = world.agent("bot").await;
    let mut ids: Vec<String> = Vec::new();
    let shared = loop {
        let id = ask(&bot, STORE).await;
        if ids.iter().any(|earlier| earlier[..1] == id[..1]) {
            break id;
        }
        ids.push(id);
    };
    assert_eq!(
        bot.resolve(&shared[..7].to_uppercase()).await.unwrap(),
        shared
    );
    let ambiguous = bot.resolve(&shared[..1]).await;
    assert!(
        matches!(&ambiguous, Err(Error::AmbiguousId { ids, .. }) if ids.len() == 2),
        "{ambiguous:?}"
    );
    for prefix in ["", "%", "zzzzzzzzz"] {
        assert!(matches!(
            bot.resolve(prefix).await,
            Err(Error::NotFound { .. })
        ));
    }
}
