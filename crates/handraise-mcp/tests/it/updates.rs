use handraise::Dialect;
use serde_json::{Value, json};

use crate::harness::{Desk, LEGACY, MODERN, ahead, database, hasty, id, next};

#[tokio::test]
async fn an_overturned_assumption_rides_once_on_the_next_result() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let mut stranger = desk.host(hasty(), LEGACY).await;
    let first = host.call("ask", ahead("First?")).await;
    assert!(
        host.call("ask", ahead("Second?"))
            .await
            .get("updates")
            .is_none()
    );
    desk.choose(id(&first), "SQLite").await;
    assert!(
        stranger
            .call("ask", database())
            .await
            .get("updates")
            .is_none()
    );

    let result = host.call("ask", database()).await;
    let [update] = &result["updates"].as_array().unwrap()[..] else {
        panic!("{result}")
    };
    assert_eq!(update["id"], first["id"]);
    assert_eq!(update["answers"][0]["assumption"], "overturned");
    assert!(host.call("ask", database()).await.get("updates").is_none());
    desk.collected(id(&first)).await;
}

#[tokio::test]
async fn updates_follow_the_conversation_across_connections() {
    let desk = Desk::new().await;
    let mut before = desk.host(hasty(), MODERN).await;
    before.meta["threadId"] = "one".into();
    let asked = before.call("ask", ahead("First?")).await;
    let waited = before.call("ask", database()).await;
    desk.choose(id(&asked), "Postgres").await;
    desk.choose(id(&waited), "Postgres").await;
    before.meta["threadId"] = "two".into();
    assert!(
        before
            .call("ask", ahead("Other?"))
            .await
            .get("updates")
            .is_none()
    );

    let mut after = desk.host(hasty(), MODERN).await;
    after.meta["threadId"] = "one".into();
    let updates = after.call("ask", ahead("Next?")).await["updates"].take();
    assert_eq!(updates.as_array().unwrap().len(), 1);
    assert_eq!(updates[0]["id"], asked["id"]);
    assert_eq!(updates[0]["answers"][0]["assumption"], "held");
}

#[tokio::test]
async fn in_a_dialect_updates_are_a_second_text() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty().dialect(Dialect::Cline), LEGACY).await;
    host.raw_call("ask_question", ahead("First?")).await;
    let id = desk.pending().await;
    desk.choose(&id, "SQLite").await;
    let result = host.raw_call("ask_question", database()).await;
    let second: Value =
        serde_json::from_str(result["content"][1]["text"].as_str().unwrap()).unwrap();
    assert_eq!(second["updates"][0]["id"], json!(id));
}

#[tokio::test]
async fn a_call_that_goes_ahead_does_so_when_it_joins_one_that_waited() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let waited = host.call("ask", database()).await;
    let mut call = database();
    call["wait"] = false.into();
    let joined = host.call("ask", call).await;
    assert_eq!(joined["id"], waited["id"]);
    assert!(next(&joined).contains("Go on with work"), "{joined}");

    desk.choose(id(&waited), "SQLite").await;
    let later = host.call("ask", ahead("Next?")).await;
    assert_eq!(later["updates"][0]["id"], waited["id"]);
}
