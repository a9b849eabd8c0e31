use handraise::Status;
use handraise_inbox::{Presence, Surface};
use serde_json::json;

use crate::harness::{
    Desk, Host, LEGACY, MODERN, PATIENCE, ahead, database, hasty, id, next, patient, until,
};

#[tokio::test]
async fn an_answer_outlasts_many_limits_and_is_asked_for_once() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let asked = host.call("ask", database()).await;
    let by_id = json!({"id": id(&asked)});
    for (tool, arguments) in [("wait", &by_id), ("ask", &database()), ("wait", &by_id)] {
        desk.pass(60);
        let result = host.call(tool, arguments.clone()).await;
        assert_eq!(
            (&result["id"], &result["status"]),
            (&asked["id"], &json!("pending"))
        );
        assert!(next(&result).contains("Do not guess and do not ask again: call `wait`"));
    }
    desk.choose(id(&asked), "SQLite").await;
    assert_eq!(host.call("wait", by_id.clone()).await["status"], "answered");
    assert_eq!(host.call("wait", by_id).await["status"], "answered");
    assert_eq!(desk.all().await.len(), 1);
    assert!(host.unread.is_empty(), "progress needs a token");
}

#[tokio::test]
async fn after_half_an_hour_the_model_is_told_to_end_its_turn() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), MODERN).await;
    let asked = host.call("ask", database()).await;
    let id = id(&asked);
    desk.pass(30 * 60 - 1);
    assert!(!next(&host.call("wait", json!({"id": id})).await).contains("end your turn"));
    assert_eq!(desk.get(id).await.presence, Presence::Waiting);

    desk.pass(1);
    let result = host.call("wait", json!({"id": id})).await;
    assert!(next(&result).contains("end your turn") && next(&result).contains(id));
    assert_eq!(desk.get(id).await.presence, Presence::Stopped);

    desk.pass(24 * 60 * 60);
    desk.choose(id, "SQLite").await;
    assert_eq!(
        host.call("wait", json!({"id": id})).await["status"],
        "answered"
    );
}

#[tokio::test]
async fn time_spent_working_ahead_is_no_waiting() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let asked = host.call("ask", ahead("Which?")).await;
    desk.pass(3600);
    let result = host.call("wait", json!({"id": id(&asked)})).await;
    assert!(
        next(&result).contains("call `wait` with this id until it is answered"),
        "{result}"
    );
}

#[tokio::test]
async fn progress_says_where_to_answer() {
    let desk = Desk::new().await;
    let page = Surface::Server("http://127.0.0.1:7777".into());
    let _serving = desk.inbox.show(page).await.unwrap();
    let mut host = desk.host(patient(), MODERN).await;
    host.meta["progressToken"] = "p".into();
    host.begin_call("ask", database()).await;
    let first = host.incoming("notifications/progress").await["params"].take();
    let id = desk.pending().await;
    assert_eq!(first["progressToken"], "p");
    assert_eq!(
        first["message"],
        format!(
            "Waiting for you to answer at http://127.0.0.1:7777/#request={id} or with `handraise answer {id}`"
        )
    );
    let second = host.incoming("notifications/progress").await["params"].take();
    assert!(second["progress"].as_f64() > first["progress"].as_f64());
}

#[tokio::test]
async fn twenty_calls_at_once_each_get_their_own_answer() {
    let desk = Desk::new().await;
    let mut host = desk.host(patient(), LEGACY).await;
    let mut calls = Vec::new();
    for number in 0..20 {
        let question = json!({"id": "db", "question": number.to_string(), "options": [format!("a{number}"), "b"]});
        calls.push(
            host.begin_call("ask", json!({"questions": [question]}))
                .await,
        );
    }
    let all = until("20 requests", async || {
        Some(desk.all().await).filter(|all| all.len() == 20)
    })
    .await;
    for record in all.iter().rev() {
        desk.choose(record.id(), &record.request.questions[0].options[0].label)
            .await;
    }
    for (number, call) in calls.into_iter().enumerate() {
        assert_eq!(
            host.result(call).await["answers"][0]["selected"][0],
            format!("a{number}")
        );
    }
}

#[tokio::test]
async fn a_cancelled_call_that_is_repeated_gets_the_answer_once() {
    let desk = Desk::new().await;
    let mut host = desk.host(patient(), LEGACY).await;
    let call = host.begin_call("ask", database()).await;
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": call}}))
        .await;
    host.sync().await;
    let id = desk.pending().await;
    desk.choose(&id, "SQLite").await;
    host.sync().await;
    assert!(!desk.get(&id).await.collected);

    assert_eq!(host.call("ask", database()).await["id"], id);
    host.begin_call("ask", database()).await;
    assert_ne!(desk.pending().await, id);
}

#[tokio::test]
async fn a_closed_pipe_ends_the_server_and_leaves_the_question() {
    let desk = Desk::new().await;
    let mut host = desk.host(patient(), LEGACY).await;
    host.begin_call("ask", database()).await;
    let id = desk.pending().await;
    let Host { input, serving, .. } = host;
    drop(input);
    tokio::time::timeout(PATIENCE, serving)
        .await
        .unwrap()
        .unwrap()
        .unwrap();
    until("the asker to leave", async || {
        (!desk.get(&id).await.waiting).then_some(())
    })
    .await;
    assert_eq!(desk.get(&id).await.status(), Status::Pending);

    desk.choose(&id, "SQLite").await;
    let mut restarted = desk.host(patient(), LEGACY).await;
    assert_eq!(restarted.call("ask", database()).await["id"], id);
}

#[tokio::test]
async fn an_answer_that_cannot_be_written_stays_uncollected() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let asked = host.call("ask", database()).await;
    // Larger than the pipe, so that the host can die while the result is being written.
    let answer = handraise::Answer::new().text("db", "x".repeat(1 << 18));
    let person = handraise_inbox::Person::new("owner", handraise::Via::Cli);
    desk.inbox
        .answer(id(&asked), &answer, &person)
        .await
        .unwrap();
    host.begin_call("wait", json!({"id": id(&asked)})).await;
    tokio::io::AsyncReadExt::read_u8(host.output.get_mut())
        .await
        .unwrap();

    let Host {
        input,
        output,
        serving,
        ..
    } = host;
    drop((output, input));
    tokio::time::timeout(PATIENCE, serving)
        .await
        .unwrap()
        .unwrap()
        .unwrap();
    assert!(!desk.get(id(&asked)).await.collected);
}

#[tokio::test]
async fn two_connections_never_share_a_question() {
    let desk = Desk::new().await;
    let mut one = desk.host(hasty(), LEGACY).await;
    let mut other = desk.host(hasty(), LEGACY).await;
    let first = one.call("ask", database()).await;
    assert_ne!(other.call("ask", database()).await["id"], first["id"]);
}
