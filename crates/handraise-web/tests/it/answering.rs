use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Site, choice, database};

#[tokio::test]
async fn an_answer_that_does_not_fit_leaves_the_request_pending() {
    let site = Site::new().await;
    let (id, ada) = (site.agent("ci").await.ask().await, site.person("ada").await);
    for answer in [
        json!({"answers": []}),
        json!({"answers": [{"id": "db", "note": "hm"}]}),
        json!({"answers": [{"id": "other", "text": "yes"}]}),
        json!({"answers": [{"id": "db", "selected": ["Postgres", "SQLite"]}]}),
        choice("Oracle"),
        json!(7),
    ] {
        ada.act(&id, "answer", answer)
            .await
            .refuses(400, "bad_answer");
    }
    ada.act(&id, "decline", json!({"why": "no"}))
        .await
        .refuses(400, "invalid");
    assert_eq!(site.record(&id).await["status"], "pending");
}

#[tokio::test]
async fn of_two_answers_at_once_one_wins_and_can_be_sent_again() {
    let site = Site::new().await;
    let id = site.agent("ci").await.ask().await;
    let people = [site.person("ada").await, site.person("bob").await];
    let answer = |who: usize| people[who].act(&id, "answer", choice("SQLite"));
    let replies: [_; 2] = tokio::join!(answer(0), answer(1)).into();
    let winner = usize::from(replies[1].status == 200);
    let loser = &replies[1 - winner];
    assert_eq!((replies[winner].status, loser.status), (200, 409));
    assert_eq!(loser.json["record"]["by"]["name"], ["ada", "bob"][winner]);
    assert_eq!(answer(winner).await.json, replies[winner].json);
}

#[tokio::test]
async fn a_decline_may_have_a_reason_and_a_way_in() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    ada.act(&agent.ask().await, "decline", Value::Null)
        .await
        .is(200);
    let path = format!("/v1/requests/{}/decline", agent.ask().await);
    assert_eq!(
        ada.send(Method::POST, &path, "").await.json["status"],
        "declined"
    );
    let reason = json!({"reason": "Tomorrow"});
    let result = ada
        .act(&agent.ask().await, "decline?via=terminal", reason)
        .await
        .json;
    assert_eq!(
        [&result["note"], &result["by"]["via"]],
        ["Tomorrow", "terminal"]
    );
}

#[tokio::test]
async fn a_draft_is_one_persons_and_holds_the_deadline_off() {
    let site = Site::new().await;
    let (ada, bob) = (site.person("ada").await, site.person("bob").await);
    let id = bob
        .post("/v1/requests?expireAfter=1h", database())
        .await
        .id();
    let (draft, view) = (
        format!("/v1/requests/{id}/draft"),
        format!("/v1/requests/{id}/view"),
    );
    let before = site.inbox.get(&id).await.unwrap().expires_at;
    site.pass_time(3560);
    ada.send(Method::PUT, &draft, choice("SQLite").to_string())
        .await
        .is(204);
    assert!(site.inbox.get(&id).await.unwrap().expires_at > before);
    for path in [&draft, &view] {
        assert_eq!(
            ada.get(path).await.json["draft"]["answers"][0]["selected"][0],
            "SQLite"
        );
        assert_eq!(bob.get(path).await.is(200).json["draft"], Value::Null);
    }
    ada.send(Method::PUT, &draft, "{}").await.is(204);
    assert_eq!(ada.get(&draft).await.is(200).json["draft"], Value::Null);
}

#[tokio::test]
async fn a_change_to_a_draft_is_merged_into_what_is_stored() {
    let site = Site::new().await;
    let (id, ada) = (site.agent("ci").await.ask().await, site.person("ada").await);
    let path = format!("/v1/requests/{id}/draft");
    let patch = async |body: Value| ada.send(Method::PATCH, &path, body.to_string()).await;
    patch(json!({"seen": {}, "draft": {"note": "hm"}}))
        .await
        .is(200);
    let both = patch(json!({"seen": {}, "draft": choice("SQLite")}))
        .await
        .json["draft"]
        .take();
    assert_eq!(
        [&both["note"], &both["answers"][0]["selected"][0]],
        ["hm", "SQLite"]
    );
    for unreadable in [json!({"draft": {}}), choice("SQLite"), json!([{}, {}])] {
        patch(unreadable).await.refuses(400, "invalid");
    }
    let emptied = patch(json!({"seen": both, "draft": {}})).await;
    assert_eq!(emptied.is(200).json, json!({"draft": null}));
}

#[tokio::test]
async fn a_save_that_has_arrived_is_not_applied_again() {
    let site = Site::new().await;
    let (id, ada) = (site.agent("ci").await.ask().await, site.person("ada").await);
    let path = format!("/v1/requests/{id}/draft");
    for (writer, number, [seen, draft], stored) in [
        ("phone", 1, [None, Some("old")], Some("old")),
        ("desk", 1, [Some("old"), None], None),
        ("phone", 1, [None, Some("old")], None),
        ("phone", 3, [None, Some("new")], Some("new")),
        ("phone", 2, [None, Some("late")], Some("new")),
    ] {
        let save = json!({"writer": writer, "number": number});
        let body = json!({"seen": {"note": seen}, "draft": {"note": draft}, "save": save});
        let reply = ada.send(Method::PATCH, &path, body.to_string()).await;
        assert_eq!(reply.is(200).json["draft"]["note"], json!(stored), "{body}");
    }
}

#[tokio::test]
async fn a_writer_has_a_short_and_plain_name() {
    let site = Site::new().await;
    let (id, ada) = (site.agent("ci").await.ask().await, site.person("ada").await);
    let path = format!("/v1/requests/{id}/draft");
    let save_as = async |writer: &str| {
        let save = json!({"writer": writer, "number": 1});
        let body = json!({"seen": {}, "draft": {"note": "kept"}, "save": save});
        ada.send(Method::PATCH, &path, body.to_string()).await
    };
    for writer in ["", "two words", "téléphone", "a\0", &"a".repeat(65)] {
        save_as(writer).await.refuses(400, "invalid");
    }
    for writer in ["a", "Phone-2", &"a".repeat(64)] {
        assert_eq!(save_as(writer).await.is(200).json["draft"]["note"], "kept");
    }
}

#[tokio::test]
async fn a_view_takes_the_start_of_an_id_and_says_what_a_form_needs() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let view = async |id: &str| ada.get(&format!("/v1/requests/{id}/view")).await;
    let call = json!({"questions": [
        {"id": "db", "question": "Which?", "options": ["SQLite", "Postgres", "Other"]}, {"question": "Why?"}]});
    let id = ada
        .post("/v1/requests?expireAfter=1h", call.clone())
        .await
        .id();
    let shown = view(&id[..3]).await.is(200).json;
    assert_eq!(
        [&shown["record"]["id"], &shown["record"]["onDeadline"]],
        [&*id, "expire"]
    );
    assert_eq!(
        [&shown["others"], &shown["original"]],
        [&json!([2, null]), &Value::Null]
    );

    let mut answer = choice("SQLite");
    answer["remember"] = true.into();
    ada.act(&id, "answer", answer).await.is(200);
    let reuse = loop {
        let reuse = ada.post("/v1/requests", call.clone()).await.id();
        if view(&reuse[..1]).await.status != 200 {
            break reuse;
        }
    };
    assert_eq!(
        view(&reuse).await.json["original"],
        json!({"id": id, "remember": true})
    );
    let refusal = view(&reuse[..1]).await.refuses(400, "invalid");
    assert!(refusal.text.contains("start of several ids"), "{refusal:?}");
}

#[tokio::test]
async fn a_list_is_narrowed_by_presence_and_offers_its_facets() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    agent.ask().await;
    let ahead = ada
        .post("/v1/requests?noWait=true&project=shop", database())
        .await
        .id();
    assert_eq!(
        ada.get("/v1/summaries?presence=ahead").await.ids(),
        [&ahead]
    );
    ada.get("/v1/count?presence=asleep")
        .await
        .refuses(400, "invalid");
    site.pass_time(61);
    let one = |value| json!({"value": value, "count": 1});
    assert_eq!(
        ada.get("/v1/facets?presence=ahead").await.is(200).json,
        json!({"agent": [one("ada")], "project": [one("shop")], "machine": [],
               "presence": [one("ahead"), one("gone")], "status": [one("pending")]})
    );
}

#[tokio::test]
async fn a_remembered_answer_is_reused_until_it_is_forgotten() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let (id, mut answer) = (agent.ask().await, choice("SQLite"));
    answer["remember"] = true.into();
    ada.act(&id, "answer", answer).await.is(200);
    assert_eq!(ada.get("/v1/remembered").await.ids(), [&id]);
    let again = agent.post("/v1/requests", database()).await.json;
    assert_eq!(
        [&again["status"], &again["by"]["kind"]],
        ["remembered", "memory"]
    );
    ada.send(Method::DELETE, &format!("/v1/remembered/{id}"), "")
        .await
        .is(204);
    assert_eq!(
        agent.post("/v1/requests", database()).await.json["status"],
        "pending"
    );
}

#[tokio::test]
async fn a_view_renders_markdown_and_an_answer_judges_the_assumption() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let call = json!({"context": "**Two** <script>ways</script>", "wait": false, "questions": [
        {"id": "db", "header": "Database", "question": "Which?", "assume": "SQLite", "recommended": 1,
         "options": [{"label": "Postgres", "description": "A server", "preview": "`psql`"}, {"label": "SQLite"}]}]});
    let id = ada.post("/v1/requests", call).await.id();
    ada.act(&id, "answer", choice("Postgres")).await.is(200);
    let view = ada.get(&format!("/v1/requests/{id}/view")).await.json;
    let context = view["html"]["context"].as_str().unwrap();
    assert!(
        context.contains("<strong>Two</strong> &lt;script&gt;"),
        "{context}"
    );
    assert!(
        view["html"]["previews"][0][0]
            .as_str()
            .unwrap()
            .contains("<code>psql</code>")
    );
    assert_eq!(view["record"]["answers"][0]["assumption"], "overturned");
}

#[tokio::test]
async fn a_person_switches_away() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    for away in [true, false] {
        let switch = json!({"away": away});
        let body = switch.to_string();
        ada.send(Method::PUT, "/v1/away", body).await.is(204);
        assert_eq!(site.inbox.is_away(), Some(away));
        assert_eq!(ada.get("/v1/away").await.json, switch);
    }
    let empty = ada.send(Method::PUT, "/v1/away", "").await;
    empty.refuses(400, "invalid");
}
