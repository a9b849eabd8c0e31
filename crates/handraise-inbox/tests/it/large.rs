//! Lists of requests that are each as large as may be.

use std::time::Duration;

use handraise::Answer;
use handraise_inbox::{Query, Summary};
use serde_json::json;

use crate::world::{Kind, STORE, World, ask, new, psql};

on_every_store!(
    a_summary_is_the_same_however_it_is_read,
    a_page_of_large_records_is_short_and_none_is_left_out,
);

fn large(number: usize) -> String {
    json!({"question": format!("Number {number}?"), "context": "x".repeat(900_000)}).to_string()
}

fn change_store(world: &World, statement: &str) {
    match &world.store {
        handraise_inbox::Location::Folder(folder) => {
            let database = rusqlite::Connection::open(folder.join("inbox.db")).unwrap();
            database.execute_batch(statement).unwrap();
        }
        handraise_inbox::Location::Postgres(url) => {
            psql(url, &format!("SET search_path = handraise; {statement}"));
        }
        other => panic!("{other:?} is no store"),
    }
}

async fn a_summary_is_the_same_however_it_is_read(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let long_answer = Answer::new().text("q1", "y".repeat(100_000));
    world.answer(&ask(&bot, STORE).await, &long_answer).await;
    // These change a summary, and none of them writes the request's texts again.
    let remembered = ask(&bot, &large(1)).await;
    world.answer(&remembered, &long_answer).await;
    world
        .answer(&remembered, &long_answer.clone().remembered())
        .await;
    bot.collect(&remembered).await.unwrap();
    ask(&bot, &large(2)).await;
    let mut ahead = new(&large(2));
    ahead.call.request.wait = false;
    assert!(bot.ask(ahead).await.unwrap().joined);
    let mut brief = new(&large(3));
    brief.expire_after = Some(Duration::from_secs(50));
    let held = bot.ask(brief).await.unwrap().record;
    let typed = Answer::new().text("q1", "y");
    ada.save_draft(held.id(), "ada", &typed).await.unwrap();

    let records = ada.list_all(&Query::all()).await.unwrap();
    let expected = Vec::from_iter(records.iter().map(Summary::of));
    let summaries = async || ada.summaries(&Query::all()).await.unwrap().requests;
    assert_eq!((expected.len(), summaries().await), (4, expected.clone()));

    // The texts are not read: with nothing but spaces in them, the list is as it was.
    let spaces = match world.kind {
        Kind::Postgres => "repeat(' ', 10000)",
        _ => "printf('%10000s', '')",
    };
    change_store(
        &world,
        "CREATE TABLE kept AS SELECT id, request FROM requests",
    );
    change_store(&world, &format!("UPDATE requests SET request = {spaces}"));
    assert_eq!(summaries().await, expected);

    let restore =
        "UPDATE requests SET request = (SELECT request FROM kept WHERE kept.id = requests.id)";
    change_store(&world, restore);
    change_store(&world, "UPDATE briefs SET brief = '{}'");
    assert_eq!(summaries().await, expected);

    // The first release stored no briefs.
    change_store(&world, "DELETE FROM briefs");
    assert_eq!(summaries().await, expected);
}

async fn a_page_of_large_records_is_short_and_none_is_left_out(world: World) {
    let (bot, mut ids) = (world.agent("bot").await, Vec::new());
    for number in 0..7 {
        ids.extend([ask(&bot, &large(number)).await, ask(&bot, STORE).await]);
    }
    let page = bot.list(&Query::pending()).await.unwrap();
    assert!(page.requests.len() < ids.len() && page.next_cursor.is_some());
    let all = bot.list_all(&Query::pending()).await.unwrap();
    assert_eq!(Vec::from_iter(all.iter().map(|it| it.id())), ids);
}
