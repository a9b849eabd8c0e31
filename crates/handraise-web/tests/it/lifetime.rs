//! How open responses end, and what the metrics say of them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use axum::routing::get;
use axum::{Extension, Router};
use futures_util::{StreamExt as _, stream};
use handraise_inbox::Inbox;
use handraise_web::Options;
use tokio::sync::Barrier;

use crate::harness::{Site, choice};

#[tokio::test]
async fn revoking_ends_that_tokens_polls_and_streams_and_no_others() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let id = agent.ask().await;
    let poll = site.poll(&agent, &id).await;
    let streams = [
        agent.stream("/v1/events").await,
        agent.stream("/v1/presence?session=s").await,
    ];
    let mut others = ada.stream("/v1/events").await;

    site.inbox.revoke("ci").await.unwrap();
    // An answer right after must not slip out before the revocation is noticed.
    ada.act(&id, "answer", choice("SQLite")).await.is(200);
    poll.await.unwrap().refuses(401, "unauthorized");
    for stream in streams {
        stream.ends().await;
    }
    agent.get("/v1/me").await.is(401);
    assert_eq!(site.record(&id).await["collected"], false);
    let later = ada.ask().await;
    while others.changed().await.unwrap() != later {}
}

/// As `/mcp` holds a call. A cookie expires with no event, so only a new check can notice in time.
#[tokio::test]
async fn an_added_route_sends_nothing_that_it_made_after_its_credential_ended() {
    let gate = Arc::new(Barrier::new(3));
    let held = Arc::clone(&gate);
    let answer = move || {
        let gate = Arc::clone(&held);
        async move {
            gate.wait().await;
            gate.wait().await;
            r#"{"id":"the answer"}"#
        }
    };
    let whole = answer.clone();
    let streamed = move || {
        let last = stream::once(answer()).map(|data| Event::default().event("request").data(data));
        let events = stream::iter([Event::default().comment("connected")]).chain(last);
        std::future::ready(Sse::new(events.map(Ok::<_, Infallible>)))
    };
    let routes = Router::new().route("/whole", get(whole));
    let site = Site::with_routes(Options::new(), routes.route("/streamed", get(streamed))).await;
    let life = Duration::from_secs(1000);
    let link = site.inbox.create_sign_in("ada", life).await.unwrap();
    let cookie = site.inbox.redeem_sign_in(&link, life).await.unwrap();
    let ada = (site.stranger()).with("authorization", &format!("Bearer {}", cookie.unwrap()));

    for (seconds, status, event) in [(0, 200, Some("the answer")), (2000, 401, None)] {
        let mut stream = ada.stream("/streamed").await;
        let (whole, ()) = tokio::join!(ada.get("/whole"), async {
            gate.wait().await;
            site.pass_time(seconds);
            gate.wait().await;
        });
        whole.is(status);
        assert_eq!(stream.changed().await.as_deref(), event);
    }
}

#[tokio::test]
async fn stopping_returns_pending_and_ends_streams_cleanly() {
    let mut site = Site::new().await;
    let agent = site.agent("ci").await;
    let id = agent.ask().await;
    let poll = site.poll(&agent, &id).await;
    let streams = [
        agent.stream("/v1/events").await,
        agent.stream("/v1/presence?session=s").await,
    ];
    site.stop().await;
    assert_eq!(poll.await.unwrap().is(200).json["status"], "pending");
    for stream in streams {
        stream.ends().await;
    }
}

#[tokio::test]
async fn metrics_count_requests_polls_streams_and_responses() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let id = agent.ask().await;
    let _open = (
        site.poll(&agent, &id).await,
        agent.stream("/v1/events").await,
    );
    agent.get("/v1/requests/nothing").await.is(404);
    site.pass_time(10_000);
    let metrics = agent.get("/metrics").await.is(200).text;
    for line in [
        "\nhandraise_requests{status=\"pending\"} 1\n",
        "\nhandraise_oldest_pending_seconds 10",
        "\nhandraise_long_polls 1\n",
        "\nhandraise_event_streams 1\n",
        "\nhandraise_http_responses_total{route=\"/v1/requests/{id}\",status=\"404\"} 1\n",
    ] {
        assert!(metrics.contains(line), "{line} in {metrics}");
    }
}

#[tokio::test]
async fn an_added_route_gets_the_whole_inbox_for_a_person_and_not_for_an_agent() {
    let prune = async |Extension(inbox): Extension<Inbox>| {
        inbox.prune(Duration::ZERO).await.is_ok().to_string()
    };
    let site = Site::with_routes(Options::new(), Router::new().route("/prune", get(prune))).await;
    assert_eq!(site.person("ada").await.get("/prune").await.text, "true");
    assert_eq!(site.agent("ci").await.get("/prune").await.text, "false");
}
