//! Requests under a rule: who may vote over HTTP, and what a front end is told of it.

use handraise_web::link::SIGN_IN_TIME;
use serde_json::{Value, json};

use crate::browsers::{browser, link};
use crate::harness::{Client, Site};

async fn site() -> Site {
    Site::ruled(json!([{
        "name": "production", "people": ["ada", "bob", "cy"], "quorum": 2,
        "escalate": {"after": "15m", "people": ["dana"]},
    }]))
    .await
}

async fn deploy(site: &Site) -> String {
    let call = json!({"action": {"tool": "deploy", "input": {}}, "rule": "production", "requestedBy": "cy"});
    let ci = site.agent("ci").await;
    let reply = ci.post("/v1/requests?needs=rules", call).await;
    reply.is(201).id()
}

fn allow() -> Value {
    json!({"answers": [{"id": "q1", "selected": ["Allow"]}]})
}

async fn view(client: &Client, id: &str) -> Value {
    client.get(&format!("/v1/requests/{id}/view")).await.json
}

#[tokio::test]
async fn one_person_has_one_vote_by_token_and_browser() {
    let site = site().await;
    let (id, ada) = (&deploy(&site).await, site.person("ada").await);
    let (page, _) = browser(&site, &link(&ada).await).await;
    assert_eq!(view(&page, id).await["refusal"], Value::Null);
    for (client, route) in [(&page, "answer"), (&ada, "answer?via=slack")] {
        let result = client.act(id, route, allow()).await.is(200).json;
        assert_eq!(result["status"], "pending");
        assert_eq!(result["votes"].as_array().unwrap().len(), 1);
    }
    let shown = view(&page, id).await;
    let says = |field: &str, words| shown[field].as_str().unwrap().contains(words);
    assert!(says("tally", "ada allowed via web"), "{shown}");
    assert!(says("refusal", "ada has voted already"), "{shown}");
    let row = &ada.get("/v1/summaries").await.json["requests"][0];
    assert_eq!(row["tally"], "1 of 2 votes, for bob");

    let bob = site.person("bob").await;
    let result = bob.act(id, "answer", allow()).await.is(200).json;
    assert_eq!(result["approved"], true);
    assert_eq!(view(&page, id).await["refusal"], Value::Null);
}

#[tokio::test]
async fn anyone_else_is_refused_with_the_cause_that_the_view_gave() {
    let site = site().await;
    let id = &deploy(&site).await;
    let owners_link = site.inbox.create_sign_in("ada", SIGN_IN_TIME).await;
    let (unproven, _) = browser(&site, &owners_link.unwrap()).await;
    assert_eq!(unproven.get("/v1/me").await.json["vouched"], false);
    let eve = site.person("eve").await;
    for (client, cause) in [
        (&unproven, "nothing proves who you are"),
        (&eve, "eve is not one of its people"),
        (&site.person("cy").await, "cy asked for this"),
        (&site.person("dana").await, "only once it is escalated"),
    ] {
        let refusal = view(client, id).await["refusal"].clone();
        assert!(refusal.as_str().unwrap().contains(cause), "{refusal}");
        for (route, body) in [("answer?via=slack", allow()), ("decline", json!({}))] {
            let reply = client.act(id, route, body).await.refuses(403, "forbidden");
            assert!(reply.text.contains(cause), "{reply:?}");
        }
    }
    let posing = eve.with("handraise-person", "ada");
    posing.act(id, "answer", allow()).await.is(401);
    eve.act(id, "answer?name=ada", allow()).await.is(400);
    let namesake = site.agent("bob").await;
    namesake.act(id, "answer", allow()).await.is(403);
    assert_eq!(site.inbox.get(id).await.unwrap().result.votes, []);
}

#[tokio::test]
async fn every_list_can_be_narrowed_to_what_awaits_a_person() {
    let site = site().await;
    let (id, ada) = (&deploy(&site).await, site.person("ada").await);
    ada.act(id, "answer", allow()).await.is(200);
    for (seconds, person, count) in [
        (0, "ada", 0),
        (0, "bob", 1),
        (0, "dana", 0),
        (901, "dana", 1),
    ] {
        site.pass_time(seconds);
        let get = async |route| ada.get(&format!("/v1/{route}?person={person}")).await;
        assert_eq!(get("requests").await.ids().len(), count, "{person}");
        assert_eq!(get("summaries").await.ids().len(), count, "{person}");
        assert_eq!(get("count").await.json["count"], count, "{person}");
        let agents = &get("facets").await.json["agent"];
        assert_eq!(agents.as_array().unwrap().len(), count, "{person}");
    }
}
