use std::time::Duration;

use handraise::{Answer, Via};
use handraise_inbox::{Inbox, Person};
use reqwest::Method;
use serde_json::json;

use crate::harness::{Site, choice, database};

#[tokio::test]
async fn a_long_poll_ends_with_the_answer_and_collects_it() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let path = "/v1/requests?project=shop&conversation=c1&machine=m1&folder=/src&branch=main";
    let asked = agent.post(path, database()).await.is(201);
    assert_eq!(asked.json["status"], "pending");
    let id = asked.id();
    let poll = site.poll(&agent, &id).await;
    ada.act(&id, "answer", choice("SQLite")).await.is(200);

    let result = poll.await.unwrap().is(200).json;
    assert_eq!(result["answers"][0]["selected"], json!(["SQLite"]));
    assert_eq!(
        result["by"],
        json!({"kind": "person", "name": "ada", "via": "api"})
    );
    let record = agent.get(&format!("/v1/requests/{id}")).await.json;
    assert_eq!(record["collected"], true);
    assert_eq!(
        record["asker"],
        json!({"agent": "ci", "project": "shop", "conversation": "c1",
        "machine": "m1", "folder": "/src", "branch": "main"})
    );
}

#[tokio::test]
async fn reading_does_not_collect_and_a_result_can_be_fetched_again() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let id = agent.ask().await;
    ada.act(&id, "answer", choice("SQLite")).await.is(200);
    agent.get(&format!("/v1/requests/{id}")).await.is(200);
    assert_eq!(
        agent.get("/v1/requests?uncollected=true").await.ids(),
        [&id]
    );
    for _ in 0..2 {
        let result = agent
            .get(&format!("/v1/requests/{id}/result?dialect=gemini"))
            .await;
        assert_eq!(result.json["dialect"], r#"{"answers":{"0":"SQLite"}}"#);
        assert_eq!(site.record(&id).await["collected"], true);
    }
}

#[tokio::test]
async fn the_end_of_a_wait_or_of_its_connection_leaves_the_request_pending() {
    let site = Site::limited(|limits| limits.longest_wait = Duration::from_millis(20)).await;
    let agent = site.agent("ci").await;
    let asked = agent.post("/v1/requests?wait=1e9", database()).await;
    assert_eq!(asked.json["status"], "pending");

    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let id = agent.ask().await;
    site.poll(&agent, &id).await.abort();
    site.until_waiting(&id, false).await;
    site.pass_time(86_400);
    assert_eq!(site.record(&id).await["status"], "pending");
}

#[tokio::test]
async fn another_handle_on_the_inbox_wakes_polls_and_streams() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let id = agent.ask().await;
    let poll = site.poll(&agent, &id).await;
    let mut events = agent.stream("/v1/events").await;
    let other = Inbox::open(site.folder.path()).await.unwrap();
    let answer = Answer::read(choice("Postgres").to_string().as_bytes()).unwrap();
    other
        .answer(&id, &answer, &Person::new("ada", Via::Cli))
        .await
        .unwrap();
    assert_eq!(events.changed().await.unwrap(), id);
    assert_eq!(poll.await.unwrap().json["by"]["via"], "cli");
}

#[tokio::test]
async fn a_repeat_that_names_taken_requests_joins_nothing() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let ask = async |query: &str| {
        let path = format!("/v1/requests?conversation=c&{query}");
        agent.post(&path, database()).await
    };
    let first = ask("retryKey=k").await.is(201);
    let second = ask("taken=k").await.is(201);
    let third = ask(&format!("taken=k,{}", second.id())).await.is(201);
    let taken = format!("taken={},{}", first.id(), second.id());
    let fourth = ask(&taken).await.is(201);
    assert_ne!(fourth.id(), third.id());
    let resent = ask(&format!("retryKey=k&taken={}", second.id())).await;
    assert_eq!(resent.is(200).id(), first.id());
    assert_eq!(ask("taken=").await.is(200).id(), first.id());
}

#[tokio::test]
async fn a_repeat_joins_only_when_it_says_so() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    for (query, joins) in [
        ("project=a", false),
        ("project=b&conversation=c", true),
        ("project=c&conversation=c&join=false", false),
        ("project=d&join=true", true),
        ("project=e&retryKey=k", true),
    ] {
        let path = format!("/v1/requests?{query}");
        let first = agent.post(&path, database()).await.is(201);
        let second = agent.post(&path, database()).await;
        let expected = (if joins { 200 } else { 201 }, joins);
        assert_eq!(
            (second.status, second.id() == first.id()),
            expected,
            "{query}"
        );
    }
}

#[tokio::test]
async fn a_key_names_one_request_at_any_age() {
    let site = Site::new().await;
    let agent = site.agent("ci").await.with("idempotency-key", "k1");
    let id = agent.ask().await;
    site.pass_time(86_400);
    assert_eq!(
        agent.post("/v1/requests", database()).await.is(200).id(),
        id
    );
    let other = agent
        .post("/v1/requests", json!({"question": "Why?"}))
        .await;
    assert_eq!(other.refuses(422, "key_reused").id(), id);
}

#[tokio::test]
async fn a_call_that_does_not_wait_returns_at_once() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    for (query, call) in [
        ("", json!({"question": "Why?", "wait": false})),
        ("&noWait=true", json!({"question": "Why?"})),
    ] {
        let asked = agent
            .post(&format!("/v1/requests?wait=600{query}"), call)
            .await;
        assert_eq!(site.record(&asked.id()).await["presence"], "ahead");
    }
}

#[tokio::test]
async fn a_withdrawal_and_an_expiry_say_who_decided() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let id = agent.ask().await;
    ada.act(&id, "withdraw", json!({}))
        .await
        .refuses(403, "forbidden");
    let result = agent.act(&id, "withdraw", json!({})).await.json;
    assert_eq!(
        [&result["status"], &result["by"]["kind"]],
        ["withdrawn", "agent"]
    );

    let id = agent
        .post("/v1/requests?expireAfter=10m", database())
        .await
        .id();
    site.pass_time(601);
    let late = ada
        .act(&id, "answer", choice("SQLite"))
        .await
        .refuses(409, "settled");
    let record = &late.json["record"];
    assert_eq!(
        [&record["status"], &record["by"]["kind"]],
        ["expired", "policy"]
    );
}

#[tokio::test]
async fn bad_input_is_refused_by_name_and_stores_nothing() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let call = json!({"questions": [{"question": "Why?"}, {"options": ["a", "b"]}]});
    let refusal = agent
        .post("/v1/requests", call)
        .await
        .refuses(400, "bad_call");
    assert_eq!(refusal.json["field"], "questions[1].question");
    for body in [&b""[..], br#"{"question": "Wh"#, b"\xff\x00\xfe"] {
        agent
            .send(Method::POST, "/v1/requests", body)
            .await
            .refuses(400, "bad_call");
    }
    for (name, value) in [
        ("wait", "-1"),
        ("wait", "NaN"),
        ("wait", "soon"),
        ("dialect", "x"),
        ("wiat", "1"),
    ] {
        let reply = agent
            .post(&format!("/v1/requests?{name}={value}"), database())
            .await;
        let reply = reply.refuses(400, "invalid");
        assert!(reply.text.contains(name), "{}", reply.text);
    }
    for query in ["status=done", "limit=0", "cursor=x", "order=up"] {
        agent
            .get(&format!("/v1/requests?{query}"))
            .await
            .refuses(400, "invalid");
    }
    agent
        .get("/v1/requests/%ff")
        .await
        .refuses(404, "not_found");
    agent.get("/v2").await.refuses(404, "no_route");
    assert_eq!(agent.get("/v1/count").await.json["count"], 0);
}

#[tokio::test]
async fn lists_are_filtered_and_paged() {
    let site = Site::new().await;
    let (one, two) = (site.agent("one").await, site.agent("two").await);
    let ada = site.person("ada").await;
    let a = one.post("/v1/requests?project=shop", database()).await.id();
    let b = two.post("/v1/requests?machine=m1", database()).await.id();
    let c = two
        .post("/v1/requests", json!({"question": "Why now?"}))
        .await
        .id();
    ada.act(&a, "answer", choice("SQLite")).await.is(200);
    for route in ["requests", "summaries"] {
        for (query, ids) in [
            ("status=&limit=&cursor=", vec![&a, &b, &c]),
            ("status=pending&order=newest", vec![&c, &b]),
            ("status=settled", vec![&a]),
            ("agent=two", vec![&b, &c]),
            ("project=shop", vec![&a]),
            ("machine=m1", vec![&b]),
            ("search=why+now", vec![&c]),
        ] {
            assert_eq!(
                ada.get(&format!("/v1/{route}?{query}")).await.ids(),
                ids,
                "{query}"
            );
        }
        let first = ada.get(&format!("/v1/{route}?limit=2")).await;
        let cursor = first.json["nextCursor"].as_str().unwrap();
        let last = ada
            .get(&format!("/v1/{route}?limit=2&cursor={cursor}"))
            .await;
        assert_eq!([first.ids(), last.ids()].concat(), [&a, &b, &c]);
        assert!(last.json["nextCursor"].is_null());
    }
}
