//! The routes of the remote client.

use reqwest::Method;
use serde_json::json;

use crate::harness::{Site, choice, database, eventually};

#[tokio::test]
async fn an_asker_is_there_until_it_leaves_or_its_stream_ends() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let _first = agent.stream("/v1/presence?session=first").await;
    let id = agent
        .post("/v1/requests?session=first", database())
        .await
        .id();
    assert_eq!(site.record(&id).await["waiting"], true);
    agent
        .send(Method::DELETE, "/v1/presence?session=first", "")
        .await
        .is(204);
    assert_eq!(site.record(&id).await["waiting"], false);

    let second = agent.stream("/v1/presence?session=second").await;
    agent
        .act(&id, "attend?session=second&awaits=true", json!({}))
        .await
        .is(204);
    assert_eq!(site.record(&id).await["presence"], "waiting");
    drop(second);
    site.until_waiting(&id, false).await;
    agent.act(&id, "stopped", json!({})).await.is(204);
    assert_eq!(site.record(&id).await["presence"], "stopped");
}

#[tokio::test]
async fn collecting_can_be_a_step_of_its_own() {
    let site = Site::new().await;
    let agent = site.agent("ci").await.with("idempotency-key", "k");
    let id = agent.ask().await;
    site.person("ada")
        .await
        .act(&id, "answer", choice("SQLite"))
        .await
        .is(200);
    let again = agent.post("/v1/requests?collect=false", database()).await;
    assert_eq!(again.json["status"], "answered");
    assert_eq!(site.record(&id).await["collected"], false);
    agent.act(&id, "collect", json!({})).await.is(204);
    assert_eq!(site.record(&id).await["collected"], true);
}

#[tokio::test]
async fn a_superseded_result_stands_beside_what_the_agent_got() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let id = ada.ask().await;
    ada.act(&id, "answer", choice("SQLite")).await.is(200);
    ada.act(&id, "supersede?via=host", choice("Postgres"))
        .await
        .is(204);
    let record = ada.get(&format!("/v1/requests/{id}")).await.json;
    assert_eq!(record["answers"][0]["selected"][0], "SQLite");
    assert_eq!(
        record["supersededBy"]["answers"][0]["selected"][0],
        "Postgres"
    );
}

#[tokio::test]
async fn a_persons_streams_are_surfaces_and_ids_are_completed() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let id = ada.ask().await;
    assert_eq!(
        ada.get(&format!("/v1/ids?prefix={}", &id[..2])).await.json["ids"],
        json!([id])
    );
    for (path, surfaces) in [
        ("/v1/events".to_owned(), json!(["inbox"])),
        ("/v1/events?watching=false".to_owned(), json!([])),
        ("/v1/presence?inbox=true".to_owned(), json!(["inbox"])),
        (format!("/v1/presence?form={id}"), json!([{"form": id}])),
    ] {
        let stream = ada.stream(&path).await;
        assert_eq!(
            ada.get("/v1/surfaces").await.json["surfaces"],
            surfaces,
            "{path}"
        );
        drop(stream);
        eventually("it is gone", async || {
            site.inbox.surfaces().await.unwrap().is_empty()
        })
        .await;
    }
}
