//! What an agent's token, or one for some projects, cannot do. The routes come from the spec, so a new
//! one is covered at once.

use handraise_inbox::{Role, Surface};
use reqwest::Method;
use serde_json::json;

use crate::browsers::{browser, link};
use crate::harness::{Client, Reply, Site, choice, database};
use crate::spec::Operation;

/// A well-formed use of the route, so that only the caller's rights can be the cause of a refusal.
async fn try_route(client: &Client, operation: &Operation, id: &str) -> Reply {
    let (query, body) = match operation.path.rsplit('/').next().unwrap() {
        "draft" if operation.method == Method::PATCH => {
            let change = json!({"seen": {}, "draft": choice("SQLite")});
            (String::new(), change.to_string())
        }
        "answer" | "supersede" | "draft" => (String::new(), choice("SQLite").to_string()),
        "attend" | "presence" => ("?session=s".to_owned(), String::new()),
        "attachments" => ("?name=a.txt".to_owned(), "text".to_owned()),
        "ids" => (format!("?prefix={}", &id[..4]), String::new()),
        "requests" => (String::new(), database().to_string()),
        _ => Default::default(),
    };
    let path = operation.path.replace("{id}", id) + &query;
    client.send(operation.method.clone(), &path, body).await
}

#[tokio::test]
async fn only_health_and_signing_in_and_out_need_no_token() {
    let site = Site::new().await;
    let id = site.agent("ci").await.ask().await;
    let (guarded, open): (Vec<_>, Vec<_>) = site
        .spec
        .operations()
        .into_iter()
        .partition(|each| each.needs_token);
    let mut open: Vec<_> = open.iter().map(|each| &each.path).collect();
    open.sort();
    assert_eq!(open, ["/healthz", "/sign-in", "/sign-out"]);

    let link = site
        .inbox
        .create_sign_in("ada", handraise_web::link::SIGN_IN_TIME)
        .await
        .unwrap();
    let with = |value: &str| site.stranger().with("authorization", value);
    for client in [
        site.stranger(),
        with("Bearer wrong"),
        with("Bearer"),
        with(&format!("Bearer {link}")),
    ] {
        for operation in &guarded {
            let reply = try_route(&client, operation, &id)
                .await
                .refuses(401, "unauthorized");
            assert_eq!(reply.header("www-authenticate"), "Bearer");
        }
    }
}

#[tokio::test]
async fn an_agent_cannot_answer_its_own_request() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let mut forbidden = Vec::new();
    for operation in site.spec.operations() {
        let id = agent.ask().await;
        if try_route(&agent, &operation, &id).await.status == 403 {
            forbidden.push(format!("{} {}", operation.method, operation.path));
        }
        let status = if operation.path.ends_with("/withdraw") {
            "withdrawn"
        } else {
            "pending"
        };
        assert_eq!(
            site.record(&id).await["status"],
            status,
            "{}",
            operation.path
        );
    }
    forbidden.sort();
    assert_eq!(
        forbidden,
        [
            "DELETE /v1/push",
            "DELETE /v1/remembered/{id}",
            "GET /v1/away",
            "GET /v1/push",
            "GET /v1/remembered",
            "GET /v1/requests/{id}/draft",
            "PATCH /v1/requests/{id}/draft",
            "POST /v1/requests/{id}/answer",
            "POST /v1/requests/{id}/attachments",
            "POST /v1/requests/{id}/decline",
            "POST /v1/requests/{id}/supersede",
            "POST /v1/sign-in-links",
            "PUT /v1/away",
            "PUT /v1/push",
            "PUT /v1/requests/{id}/draft",
        ]
    );
}

#[tokio::test]
async fn another_agents_request_is_like_one_that_does_not_exist() {
    let site = Site::new().await;
    let (owner, other) = (site.agent("owner").await, site.agent("other").await);
    no_route_reaches(&site, &owner, &other).await;
}

#[tokio::test]
async fn another_projects_request_is_like_one_that_does_not_exist() {
    for (role, is_browser) in [
        (Role::Agent, false),
        (Role::Person, false),
        (Role::Person, true),
    ] {
        let site = Site::new().await;
        let mut limited = site.holder("other", role, Some("acme/*")).await;
        if is_browser {
            (limited, _) = browser(&site, &link(&limited).await).await;
        }
        no_route_reaches(&site, &site.agent("owner").await, &limited).await;
    }
}

/// Has `owner` ask, and checks that `other` can neither learn of that nor change it.
async fn no_route_reaches(site: &Site, owner: &Client, other: &Client) {
    let ada = site.person("ada").await;
    let ask = async || {
        owner
            .post("/v1/requests?project=rival", database())
            .await
            .id()
    };
    let (pending, answered) = (ask().await, ask().await);
    let _form = ada.stream(&format!("/v1/presence?form={pending}")).await;
    let answer = json!({"answers": [{"id": "db", "text": "a private word"}], "remember": true});
    ada.act(&answered, "answer", answer).await.is(200);
    for id in [&pending, &answered] {
        let before = site.record(id).await;
        for operation in site
            .spec
            .operations()
            .into_iter()
            .filter(|it| it.needs_token)
        {
            let reply = try_route(other, &operation, id).await;
            if operation.path.contains("{id}") {
                let absent = try_route(other, &operation, "zzzzzzzz").await;
                assert!([403, 404].contains(&reply.status), "{reply:?}");
                assert_eq!(reply.text.replace(id, "zzzzzzzz"), absent.text);
            } else {
                for secret in [id, "a private word", "\"owner\"", "rival"] {
                    assert!(
                        !reply.text.contains(secret),
                        "{}: {reply:?}",
                        operation.path
                    );
                }
            }
        }
        assert_eq!(site.record(id).await, before);
    }
}

#[tokio::test]
async fn lists_counts_and_metrics_leave_other_agents_and_projects_out() {
    let site = Site::new().await;
    let (owner, other) = (site.agent("owner").await, site.agent("other").await);
    let inside = site.holder("ada", Role::Person, Some("?")).await;
    let outside = site.holder("bob", Role::Person, Some("P")).await;
    owner
        .post("/v1/requests?project=p&conversation=c", database())
        .await
        .is(201);
    for (client, count) in [(&owner, 1), (&other, 0), (&inside, 1), (&outside, 0)] {
        for query in [
            "",
            "agent=owner",
            "project=p",
            "conversation=c",
            "search=database",
        ] {
            assert_eq!(
                client
                    .get(&format!("/v1/requests?{query}"))
                    .await
                    .ids()
                    .len(),
                count
            );
            assert_eq!(
                client.get(&format!("/v1/count?{query}")).await.json["count"],
                count
            );
            assert_eq!(
                client.get(&format!("/v1/summaries?{query}")).await.json["pending"],
                count
            );
        }
        let line = format!("handraise_requests{{status=\"pending\"}} {count}\n");
        assert!(client.get("/metrics").await.text.contains(&line));
    }
}

#[tokio::test]
async fn events_name_only_the_agents_own_requests() {
    let site = Site::new().await;
    let (owner, other) = (site.agent("owner").await, site.agent("other").await);
    let ada = site.person("ada").await;
    let (mut all, mut own) = (
        ada.stream("/v1/events").await,
        other.stream("/v1/events").await,
    );
    let foreign = owner.ask().await;
    assert_eq!(all.changed().await.unwrap(), foreign);
    ada.act(&foreign, "answer", choice("SQLite")).await.is(200);
    let id = other.ask().await;
    assert_eq!(own.changed().await.unwrap(), id);
}

#[tokio::test]
async fn no_parameter_joins_another_agents_request_or_reuses_its_answer() {
    let site = Site::new().await;
    let (owner, other) = (site.agent("owner").await, site.agent("other").await);
    let ada = site.person("ada").await;
    for (query, key) in [
        ("project=a&conversation=c", ""),
        ("project=b&join=true&session=s", ""),
        ("project=c&retryKey=k&collect=false", ""),
        ("project=d", "k"),
    ] {
        let path = format!("/v1/requests?{query}");
        let id = owner
            .with("idempotency-key", key)
            .post(&path, database())
            .await
            .id();
        let mut answer = choice("SQLite");
        answer["remember"] = true.into();
        ada.act(&id, "answer", answer).await.is(200);
        let reply = other
            .with("idempotency-key", key)
            .post(&path, database())
            .await
            .is(201);
        assert_eq!(reply.json["status"], "pending", "{query}");
    }
    other
        .post("/v1/requests?agent=owner", database())
        .await
        .refuses(400, "invalid");
}

#[tokio::test]
async fn an_agent_can_neither_end_anothers_session_nor_pass_for_a_surface() {
    let site = Site::new().await;
    let (owner, other) = (site.agent("owner").await, site.agent("other").await);
    let _there = owner.stream("/v1/presence?session=s").await;
    let id = owner.post("/v1/requests?session=s", database()).await.id();
    other
        .send(Method::DELETE, "/v1/presence?session=s", "")
        .await
        .is(204);
    assert_eq!(site.record(&id).await["waiting"], true);

    for query in ["inbox=true".to_owned(), format!("form={id}")] {
        other
            .get(&format!("/v1/presence?{query}"))
            .await
            .refuses(403, "forbidden");
    }
    let _events = other.stream("/v1/events?watching=true").await;
    assert_eq!(site.inbox.surfaces().await.unwrap(), []);
    let _watching = site
        .person("ada")
        .await
        .stream(&format!("/v1/presence?form={id}"))
        .await;
    assert_eq!(other.get("/v1/surfaces").await.json["surfaces"], json!([]));
}

#[tokio::test]
async fn a_person_for_some_projects_acts_there_and_on_nothing_that_holds_for_all() {
    let site = Site::new().await;
    let (ci, ada) = (
        site.agent("ci").await,
        site.holder("ada", Role::Person, Some("acme/*")).await,
    );
    assert_eq!(ada.get("/v1/me").await.json["project"], "acme/*");
    let own = ci.post("/v1/requests?project=acme/shop", database()).await;
    ada.act(&own.id(), "answer", choice("SQLite")).await.is(200);
    let refusal = ada.post("/v1/requests", database()).await;
    assert_eq!(
        refusal.refuses(403, "forbidden").json["detail"],
        "this token is only for the projects acme/*, but the call names no project"
    );

    assert_eq!(ada.get("/v1/away").await.json, json!({"away": null}));
    let switch = ada.send(Method::PUT, "/v1/away", r#"{"away":true}"#);
    switch.await.refuses(403, "forbidden");
    assert_eq!(site.inbox.is_away(), Some(false));

    let foreign = format!("/v1/presence?form={}", ci.ask().await);
    ada.get(&foreign).await.refuses(404, "not_found");
    let _watching = ada.stream("/v1/events").await;
    assert!(!(site.inbox.surfaces().await.unwrap()).contains(&Surface::Inbox));
}
