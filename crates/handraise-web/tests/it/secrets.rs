//! A secret goes to the token that asked, once.

use handraise_web::link::SIGN_IN_TIME;
use serde_json::{Value, json};

use crate::harness::{Client, Site};

const SECRET: &str = "sk-swordfish";

fn call() -> Value {
    json!({"question": "API key?", "secret": true})
}

async fn answer(person: &Client, id: &str) {
    let answer = json!({"answers": [{"id": "q1", "text": SECRET}]});
    assert!(
        !person
            .act(id, "answer", answer)
            .await
            .is(200)
            .text
            .contains(SECRET)
    );
}

async fn browser(site: &Site, name: &str) -> Client {
    let secret = site.inbox.create_sign_in(name, SIGN_IN_TIME).await.unwrap();
    let reply = site
        .stranger()
        .post("/sign-in", json!({"secret": secret}))
        .await;
    let cookie = reply.header("set-cookie").split(';').next().unwrap();
    site.stranger()
        .with("cookie", cookie)
        .with("origin", &site.url)
}

#[tokio::test]
async fn no_other_read_gets_it_or_wipes_it() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    for (name, asker) in [
        ("ci", site.agent("ci").await),
        ("ben", site.person("ben").await),
    ] {
        let asker = asker.with("idempotency-key", "k");
        let id = asker.post("/v1/requests", call()).await.is(201).id();
        answer(&ada, &id).await;
        let (page, route) = (browser(&site, name).await, format!("/v1/requests/{id}"));
        for (client, end) in [
            (&ada, "/result"),
            (&page, "/result"),
            (&asker, ""),
            (&ada, "/view"),
        ] {
            let reply = client.get(&format!("{route}{end}")).await.is(200);
            assert!(!reply.text.contains(SECRET), "{end}");
        }
        for client in [&ada, &page] {
            client.act(&id, "collect", json!({})).await.is(204);
        }

        for reply in [
            asker.get(&format!("{route}/result?collect=false")).await,
            asker.post("/v1/requests?collect=false", call()).await,
            asker.post("/v1/requests", call()).await,
        ] {
            assert_eq!(reply.json["answers"][0]["text"], SECRET);
            assert_eq!(reply.header("cache-control"), "no-store");
        }
        let again = asker.get(&format!("{route}/result")).await.is(200);
        assert!(!again.text.contains(SECRET) && again.text.contains("cannot be fetched again"));
    }
}

#[tokio::test]
async fn a_long_poll_gets_it_too() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let id = agent.post("/v1/requests", call()).await.is(201).id();
    let route = format!("/v1/requests/{id}/result?wait=600");
    let (reply, ()) = tokio::join!(agent.get(&route), async {
        site.until_waiting(&id, true).await;
        answer(&ada, &id).await;
    });
    assert_eq!(reply.json["answers"][0]["text"], SECRET);
    assert!(!agent.get(&route).await.text.contains(SECRET));
}

#[tokio::test]
async fn a_dialect_is_refused_and_the_secret_is_kept() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let refused = agent.post("/v1/requests?dialect=codex", call()).await;
    assert!(refused.is(400).text.contains("no safe way"));
    assert_eq!(ada.get("/v1/count").await.is(200).json["count"], 0);

    let id = agent.post("/v1/requests", call()).await.is(201).id();
    answer(&ada, &id).await;
    let route = format!("/v1/requests/{id}/result");
    agent.get(&format!("{route}?dialect=codex")).await.is(400);
    assert_eq!(agent.get(&route).await.json["answers"][0]["text"], SECRET);
}
