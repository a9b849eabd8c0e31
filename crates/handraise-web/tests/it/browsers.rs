//! Sign-in links and cookies.

use serde_json::json;

use crate::harness::{Client, Reply, Site, choice};
use handraise_inbox::Role;

pub(crate) async fn link(person: &Client) -> String {
    let reply = person.post("/v1/sign-in-links", json!({})).await.is(201);
    reply.json["secret"].as_str().unwrap().to_owned()
}

async fn sign_in(client: &Client, secret: &str) -> Reply {
    client.post("/sign-in", json!({"secret": secret})).await
}

/// A browser that is signed in, and its cookie's secret.
pub(crate) async fn browser(site: &Site, secret: &str) -> (Client, String) {
    let reply = sign_in(&site.stranger(), secret).await.is(204);
    let (cookie, _) = reply.header("set-cookie").split_once(';').unwrap();
    let (_, secret) = cookie.split_once('=').unwrap();
    (
        site.stranger()
            .with("cookie", &format!("theme=dark; {cookie}")),
        secret.to_owned(),
    )
}

#[tokio::test]
async fn a_link_works_once_and_for_ten_minutes() {
    let site = Site::new().await;
    let (ada, stranger) = (site.person("ada").await, site.stranger());
    let (first, second) = (link(&ada).await, link(&ada).await);
    site.pass_time(400);
    let reply = sign_in(&stranger, &first).await.is(204);
    assert!(
        reply
            .header("set-cookie")
            .ends_with("; HttpOnly; SameSite=Strict")
    );
    sign_in(&stranger, &first)
        .await
        .refuses(401, "unauthorized");
    site.pass_time(201);
    sign_in(&stranger, &second)
        .await
        .refuses(401, "unauthorized");
}

#[tokio::test]
async fn a_cookie_answers_as_its_person_but_not_for_another_site() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let ((browser, _), id) = (browser(&site, &link(&ada).await).await, ada.ask().await);
    for from in ["same-site", "cross-site"] {
        browser
            .with("sec-fetch-site", from)
            .get("/v1/requests")
            .await
            .is(401);
    }
    let page = browser
        .with("sec-fetch-site", "same-origin")
        .with("origin", &site.url);
    let result = page.act(&id, "answer?via=cli", choice("SQLite")).await.json;
    assert_eq!(
        result["by"],
        json!({"kind": "person", "name": "ada", "via": "web"})
    );
}

#[tokio::test]
async fn a_cookie_runs_out_and_cannot_renew_itself() {
    let site = Site::new().await;
    let token = site.inbox.create_token("ada", Role::Person).await.unwrap();
    let (browser, secret) = browser(&site, &token).await;
    assert_eq!(
        browser.get("/v1/me").await.json,
        json!({"name": "ada", "role": "person", "vouched": true})
    );
    sign_in(&site.stranger(), &secret).await.is(401);
    for client in [
        &browser,
        &site
            .stranger()
            .with("authorization", &format!("Bearer {secret}")),
    ] {
        client
            .post("/v1/sign-in-links", json!({}))
            .await
            .refuses(403, "forbidden");
    }
    site.pass_time(30 * 86_400 + 1);
    browser.get("/v1/me").await.is(401);
}

#[tokio::test]
async fn an_agent_token_signs_no_browser_in() {
    let site = Site::new().await;
    let token = site.inbox.create_token("ci", Role::Agent).await.unwrap();
    assert!(
        !sign_in(&site.stranger(), &token)
            .await
            .is(401)
            .headers
            .contains_key("set-cookie")
    );
}

#[tokio::test]
async fn a_failed_sign_in_names_its_cause() {
    let site = Site::new().await;
    let agent = site.inbox.create_token("ci", Role::Agent).await.unwrap();
    let revoked = site.inbox.create_token("bob", Role::Person).await.unwrap();
    site.inbox.revoke("bob").await.unwrap();
    for (secret, cause) in [
        (&agent[..], "an agent's token"),
        (&revoked[..], "was revoked"),
        (&revoked[1..], "does not know it"),
    ] {
        let reply = sign_in(&site.stranger(), secret).await.is(401);
        assert!(reply.text.contains(cause), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_cookie_counts_beside_a_proxys_password_but_not_beside_a_token() {
    let site = Site::new().await;
    let (browser, _) = browser(&site, &link(&site.person("ada").await).await).await;
    for (authorization, status) in [("Basic YWRhOm9wZW4=", 200), ("Bearer wrong", 401)] {
        let client = browser.with("authorization", authorization);
        client.get("/v1/me").await.is(status);
    }
}

#[tokio::test]
async fn a_page_that_shows_another_name_than_its_cookies_is_refused() {
    let site = Site::new().await;
    let zoe = site.person("Zoë M").await;
    let ((browser, _), id) = (browser(&site, &link(&zoe).await).await, zoe.ask().await);
    for (shown, status) in [("bob", 401), ("Zo%C3%AB%20M", 200)] {
        assert_eq!(site.record(&id).await["status"], "pending");
        let page = browser.with("handraise-person", shown);
        page.act(&id, "answer", choice("SQLite")).await.is(status);
    }
}

#[tokio::test]
async fn signing_out_ends_that_browser_and_its_stream_alone() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let (phone, _) = browser(&site, &link(&ada).await).await;
    let (laptop, _) = browser(&site, &link(&ada).await).await;
    let events = phone.stream("/v1/events").await;
    let reply = phone.post("/sign-out", json!({})).await.is(204);
    assert!(reply.header("set-cookie").contains("Max-Age=0;"));
    events.ends().await;
    phone.get("/v1/me").await.is(401);
    laptop.get("/v1/me").await.is(200);
}

#[tokio::test]
async fn behind_an_https_proxy_the_cookie_is_secure() {
    let options = handraise_web::Options::new().public_url("https://ask.example".parse().unwrap());
    let site = Site::with(options).await;
    let proxied = site.stranger().with("origin", "https://ask.example");
    let reply = sign_in(&proxied, &link(&site.person("ada").await).await).await;
    assert!(reply.header("set-cookie").ends_with("; Secure"));
}

#[tokio::test]
async fn only_failed_sign_ins_count_towards_their_limit() {
    let site = Site::limited(|limits| limits.failed_sign_ins = 1).await;
    let (ada, stranger) = (site.person("ada").await, site.stranger());
    for _ in 0..2 {
        sign_in(&stranger, &link(&ada).await).await.is(204);
    }
    sign_in(&stranger, "wrong").await.is(401);
    let mut reply = sign_in(&stranger, "wrong").await;
    // The minute may have turned between the two.
    if reply.status == 401 {
        reply = sign_in(&stranger, "wrong").await;
    }
    assert!(
        reply
            .refuses(429, "too_many_sign_ins")
            .headers
            .contains_key("retry-after")
    );
    ada.get("/v1/me").await.is(200);
}
