//! Searches, the filter by presence, and the values that a list can be narrowed by.

use handraise::Status;
use handraise_inbox::{FacetValue, Facets, Inbox, Join, Presence, Query, StatusFilter};
use serde_json::json;

use crate::world::{STORE, World, ask, new, person};

on_every_store!(
    contexts_options_and_phrases_are_found,
    a_search_looks_only_so_far,
    the_filter_by_presence_agrees_with_the_records,
    each_facet_is_counted_without_its_own_condition,
    facets_are_bounded_and_keep_the_chosen_value,
);

async fn finds(inbox: &Inbox, id: &str, search: &str) -> bool {
    let mut query = Query::all();
    query.search = Some(search.to_owned());
    let is_found = inbox.count(&query).await.unwrap() == 1;
    assert_eq!(inbox.get(id).await.unwrap().is_found_by(search), is_found);
    is_found
}

async fn contexts_options_and_phrases_are_found(world: World) {
    let call = json!({"context": "The users' Größe is\n  blue green, 100%", "question": "Which store?",
        "options": [{"label": "Valkey", "description": "Doesn't fork"}, "Postgres"]});
    let bot = world.agent("bot").await;
    let id = &ask(&bot, &call.to_string()).await;
    let check = async || {
        for search in [
            "GRÖßE valkey fork",
            "green blue",
            r#""is blue  green" store"#,
            "“blue green” „which store“",
            "'doesn't fork' ‘blue green’",
            r#""the users' größe""#,
            r#""valkey"#,
            r#"fork" " doesn't"#,
            r#""""#,
        ] {
            assert!(finds(&bot, id, search).await, "{search}");
        }
        for search in [
            "redis",
            r#""green blue""#,
            "“store which”",
            "'fork doesn't'",
            r#""valkey postgres""#,
            r#""is%green""#,
        ] {
            assert!(!finds(&bot, id, search).await, "{search}");
        }
    };
    check().await;
    world.choose(id, "Postgres").await;
    check().await;
}

async fn a_search_looks_only_so_far(world: World) {
    let long = |early, late| format!("{} {early} {} {late}", "é".repeat(19_000), "é".repeat(1000));
    let call = json!({"context": long("alpha", "beta"), "question": "Which?",
        "options": [{"label": "One", "description": long("gamma", "delta")}, "Omega"]});
    let bot = world.agent("bot").await;
    let id = &ask(&bot, &call.to_string()).await;
    assert!(finds(&bot, id, "alpha gamma omega").await);
    assert!(!finds(&bot, id, "beta").await && !finds(&bot, id, "delta").await);
}

fn in_words(values: &[FacetValue]) -> String {
    let words = values.iter().map(|it| format!("{} {}", it.value, it.count));
    Vec::from_iter(words).join(", ")
}

async fn the_filter_by_presence_agrees_with_the_records(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let ahead = r#"{"question": "Tabs?", "wait": false}"#;
    let ask_and_wait = async |call| {
        let (session, mut new) = (bot.session(), new(call));
        new.join = Join::Never;
        let id = session.ask(new).await.unwrap().record.result.id;
        session.attend(&id, true).await.unwrap();
        session
    };
    for call in [STORE, ahead] {
        ask_and_wait(call).await.close().await;
    }
    world.skip(61);
    let mut sessions = Vec::new();
    for call in [STORE, ahead] {
        ask_and_wait(call).await.close().await;
        sessions.push(ask_and_wait(call).await);
        bot.mark_stopped(&ask(&bot, call).await).await.unwrap();
        bot.withdraw(&ask(&bot, call).await).await.unwrap();
    }
    ask(&bot, ahead).await;

    let pending = ada.list_all(&Query::pending()).await.unwrap();
    for presences in [
        &[Presence::Waiting, Presence::Recent][..],
        &[Presence::Stopped],
        &[Presence::Ahead],
        &[Presence::Gone],
    ] {
        let fitting = pending.iter().filter(|it| presences.contains(&it.presence));
        let expected = Vec::from_iter(fitting.map(|it| it.id().to_owned()));
        let (mut query, mut found) = (Query::all(), Vec::new());
        (query.presence, query.limit) = (Some(presences[0]), 1);
        loop {
            let page = ada.summaries(&query).await.unwrap();
            assert_eq!(page.requests.len(), 1);
            found.extend(page.requests.into_iter().map(|it| it.id));
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        assert_eq!(found, expected, "{presences:?}");
        let facets = ada.facets(&query).await.unwrap();
        assert_eq!(
            in_words(&facets.presence),
            "ahead 2, gone 1, stopped 2, waiting 4"
        );
        query.status = StatusFilter::Is(Status::Pending);
        assert_eq!(ada.count(&query).await.unwrap(), expected.len() as u64);
    }
}

async fn each_facet_is_counted_without_its_own_condition(world: World) {
    let (ada, mut ids) = (world.person("ada").await, Vec::new());
    for (agent, project, machine) in [
        ("bee", "shop", Some("ci")),
        ("ant", "shop", None),
        ("ant", "blog", Some("ci")),
        ("ant", "", None),
        ("ant", "shop", None),
        ("bee", "shop", None),
    ] {
        let mut new = new(STORE);
        (new.asker.project, new.join) = (project.to_owned(), Join::Never);
        new.asker.machine = machine.map(str::to_owned);
        ids.push(
            world
                .agent(agent)
                .await
                .ask(new)
                .await
                .unwrap()
                .record
                .result
                .id,
        );
    }
    world.choose(&ids[4], "SQLite").await;
    ada.decline(&ids[5], None, &person("ada")).await.unwrap();
    world.skip(61);
    let count = async |inbox: &Inbox, mut query: Query, change: fn(&mut Query)| {
        change(&mut query);
        query.limit = 1;
        let it = inbox.facets(&query).await.unwrap();
        [it.agent, it.project, it.machine, it.presence, it.status].map(|it| in_words(&it))
    };

    assert_eq!(
        count(&ada, Query::pending(), |it| it.agent =
            Some("bee".to_owned()))
        .await,
        ["ant 3, bee 1", "shop 1", "ci 1", "gone 1", "pending 1"]
    );
    assert_eq!(
        count(&ada, Query::settled(), |it| it.status =
            StatusFilter::Is(Status::Declined))
        .await,
        ["bee 1", "shop 1", "", "", "answered 1, declined 1"]
    );
    assert_eq!(
        count(&ada, Query::all(), |it| it.search = Some("blog".to_owned())).await,
        ["ant 1", "blog 1", "ci 1", "", "pending 1"]
    );
    for bee in [world.agent("bee").await, ada.as_agent("bee")] {
        assert_eq!(
            count(&bee, Query::all(), |_| ()).await,
            ["bee 2", "shop 2", "ci 1", "", "declined 1, pending 1"]
        );
        let of_another = count(&bee, Query::all(), |it| it.agent = Some("ant".to_owned()));
        assert_eq!(of_another.await, [""; 5]);
    }
}

async fn facets_are_bounded_and_keep_the_chosen_value(world: World) {
    for number in (0..Facets::MOST + 2).chain([Facets::MOST]) {
        let mut new = new(STORE);
        (new.asker.project, new.join) = (format!("{number:03}"), Join::Never);
        world.owner.ask(new).await.unwrap();
    }
    let mut query = Query::pending();
    query.project = Some("301".to_owned());
    let projects = world
        .person("ada")
        .await
        .facets(&query)
        .await
        .unwrap()
        .project;
    assert_eq!(projects.len(), Facets::MOST);
    assert_eq!(
        in_words(&projects[Facets::MOST - 3..]),
        "297 1, 300 2, 301 1"
    );
}
