//! An approval keeps its action and its verdict in every store.

use std::time::Duration;

use handraise::{Answer, Status};
use handraise_inbox::{Deadlines, Error, OnDeadline, Query};
use serde_json::json;

use crate::world::{World, ask, choice, new, person};

on_every_store!(
    the_asker_gets_just_the_edit_that_was_approved,
    a_draft_of_edits_alone_is_kept,
    a_key_holds_for_one_action,
    a_search_finds_an_action_and_a_verdict,
    neither_memory_nor_a_deadline_grants,
);

fn refund(cents: u64) -> String {
    let input = json!({"order": "A1", "cents": cents, "rate": 0.1 + 0.2});
    json!({"action": {"tool": "refund", "input": input, "editable": true}, "recommended": 0})
        .to_string()
}

fn with_cents(cents: &str) -> Answer {
    let mut answer = choice("Allow");
    answer.edits.insert("cents".into(), cents.into());
    answer
}

async fn the_asker_gets_just_the_edit_that_was_approved(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let id = ask(&bot, &refund(990_000)).await;
    let refused = ada.answer(&id, &with_cents("all"), &person("ada")).await;
    assert!(refused.unwrap_err().to_string().contains("`input.cents`"));
    assert_eq!(bot.get(&id).await.unwrap().status(), Status::Pending);

    // Sending the same again is no conflict, but another edit is.
    for _ in 0..2 {
        world.answer(&id, &with_cents("18446744073709551615")).await;
    }
    let other = ada.answer(&id, &with_cents("1"), &person("ada")).await;
    assert!(matches!(other, Err(Error::Settled(_))));
    let result = bot.session().wait(&id, None).await.unwrap().result;
    let input = json!({"order": "A1", "cents": u64::MAX, "rate": 0.1 + 0.2});
    assert!(result.is_approved());
    assert_eq!(
        json!(result.action()),
        json!({"tool": "refund", "input": input, "edited": true})
    );
}

async fn a_draft_of_edits_alone_is_kept(world: World) {
    let (id, ada) = (
        ask(&world.agent("bot").await, &refund(5)).await,
        world.person("ada").await,
    );
    let mut typed = with_cents("4.");
    typed.answers.clear();
    for draft in [typed, Answer::new().with_input(json!({"cents": 4}))] {
        ada.save_draft(&id, "ada", &draft).await.unwrap();
        assert_eq!(ada.draft(&id, "ada").await.unwrap(), Some(draft));
    }
}

async fn a_key_holds_for_one_action(world: World) {
    let bot = world.agent("bot").await;
    let keyed = async |input: &str| {
        let mut new = new(&format!(
            r#"{{"action": {{"tool": "refund", "input": {input}}}}}"#
        ));
        new.key = Some("call-1".into());
        bot.ask(new).await
    };
    let first = keyed(r#"{"order": "A1", "cents": 5}"#).await.unwrap();
    world.choose(first.record.id(), "Allow").await;
    assert!(
        keyed(r#"{"cents": 5, "order": "A1"}"#)
            .await
            .unwrap()
            .record
            .result
            .is_approved()
    );
    let dearer = keyed(r#"{"order": "A1", "cents": 990000}"#).await;
    assert!(matches!(dearer, Err(Error::KeyReused { .. })));
}

async fn a_search_finds_an_action_and_a_verdict(world: World) {
    let bot = world.agent("bot").await;
    let (small, large) = (
        ask(&bot, &refund(500)).await,
        ask(&bot, &refund(990_000)).await,
    );
    world.choose(&small, "Deny").await;
    for (words, id) in [("refund cents=990000", large), ("denied", small)] {
        let mut query = Query::all();
        query.search = Some(words.into());
        let found = bot.list(&query).await.unwrap().requests;
        assert_eq!(found.iter().map(|it| it.id()).collect::<Vec<_>>(), [id]);
    }
}

async fn neither_memory_nor_a_deadline_grants(mut world: World) {
    let deadlines = Deadlines::new(Duration::from_secs(60), OnDeadline::Recommended);
    world.set_deadlines(deadlines).await;
    let bot = world.agent("bot").await;
    let first = ask(&bot, &refund(500)).await;
    world.answer(&first, &choice("Allow").remembered()).await;
    let again = ask(&bot, &refund(500)).await;
    assert_eq!(bot.get(&again).await.unwrap().result.approved(), None);
    world.skip(61);
    let result = bot.get(&again).await.unwrap().result;
    assert_eq!(
        (result.status, result.approved()),
        (Status::Expired, Some(false))
    );
}
