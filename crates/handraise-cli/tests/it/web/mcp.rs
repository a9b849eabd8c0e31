//! `/mcp`, behind the server's checks.

use reqwest::{RequestBuilder, Response};
#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{json_of, question, send, serve, status_of, until_waiting};
use crate::clients::Served;
use crate::harness::User;

fn rpc(server: &Served, token: &str, method: &str, params: Value) -> RequestBuilder {
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    (server.post(token, "/mcp?project=shop&conversation=c1", &message))
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2025-11-25")
}

pub(super) fn call(server: &Served, token: &str, tool: &str, arguments: Value) -> RequestBuilder {
    let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}});
    rpc(server, token, "tools/call", params)
}

async fn result_of(response: Response) -> Value {
    let text = response.text().await.unwrap();
    let last = text
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("data:"));
    serde_json::from_str::<Value>(last.expect(&text)).unwrap()["result"].take()
}

#[tokio::test]
async fn it_needs_a_token_and_our_host_and_origin() {
    let user = User::new();
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let ask = |token| call(&server, token, "ask", question());
    assert_eq!(status_of(ask("wrong")).await, 401);
    assert_eq!(
        status_of(ask(&agent).header("host", "other.example")).await,
        403
    );
    assert_eq!(
        status_of(ask(&agent).header("origin", "https://other.example")).await,
        403
    );
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}

#[tokio::test]
async fn no_tool_answers_or_shows_another_agents_request() {
    let user = User::new();
    let server = serve(&user, &[]);
    let (owner, other) = (user.token("agent", "first"), user.token("agent", "second"));
    let run = async |token, tool, arguments| {
        result_of(send(call(&server, token, tool, arguments)).await).await
    };
    let tools = result_of(send(rpc(&server, &other, "tools/list", json!({}))).await).await;
    let names: Vec<_> = tools["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| &tool["name"])
        .collect();
    assert_eq!(names, ["ask", "wait", "withdraw"]);

    let ahead = |text| json!({"question": text, "wait": false});
    let mut ids = Vec::new();
    for text in ["Why?", "When?"] {
        let asked = run(&owner, "ask", ahead(text)).await;
        ids.push(
            asked["structuredContent"]["id"]
                .as_str()
                .unwrap()
                .to_owned(),
        );
    }
    user.run(&["answer", &ids[0], "a private word", "--remember"])
        .succeeds();
    for id in &ids {
        for tool in ["wait", "withdraw"] {
            let refusal = run(&other, tool, json!({"id": id})).await;
            assert_eq!(refusal["isError"], true, "{refusal}");
            let absent = run(&other, tool, json!({"id": "zzzzzzzz"})).await;
            assert_eq!(
                refusal.to_string().replace(id, "zzzzzzzz"),
                absent.to_string()
            );
        }
    }
    // The same project, conversation and words: no join, no remembered answer and no update.
    let same = run(&other, "ask", ahead("Why?")).await;
    assert_eq!(same["structuredContent"]["status"], "pending");
    assert!(!same.to_string().contains(&ids[0]), "{same}");
    assert_eq!(user.record(&ids[0])["collected"], false);
    assert_eq!(user.record(&ids[1])["status"], "pending");
    let own = run(&owner, "wait", json!({"id": ids[0]})).await;
    assert_eq!(own["structuredContent"]["answer"], "a private word");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_held_call_gets_no_answer_once_its_token_is_revoked() {
    let user = User::new();
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let held = call(&server, &agent, "ask", question());
    let held = tokio::spawn(async { send(held).await.text().await.unwrap() });
    let id = user.pending(1).remove(0);
    until_waiting(&user, &id);
    user.run(&["token", "revoke", "ci"]).succeeds();
    let text = held.await.unwrap();
    assert!(!text.contains("\"result\""), "{text}");
    assert_eq!(user.record(&id)["status"], "pending");
    let refusal = json_of(call(&server, &agent, "wait", json!({"id": id}))).await;
    assert_eq!(refusal["code"], "unauthorized");
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_held_call_returns_pending_when_the_server_stops() {
    let user = User::new();
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let held = call(&server, &agent, "ask", question());
    let held = tokio::spawn(async { result_of(send(held).await).await });
    until_waiting(&user, &user.pending(1)[0]);
    server.running.signal(Signal::TERM);
    assert_eq!(
        held.await.unwrap()["structuredContent"]["status"],
        "pending"
    );
    server.running.finish().succeeds();
}

#[tokio::test]
async fn calls_that_wait_with_large_files_leave_room_for_more() {
    let user = User::new();
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let file = |name| json!({"name": name, "data": "A".repeat(10 << 20)});
    let mut held = Vec::new();
    // Together they are more than the server takes in at once.
    for count in 1..=3 {
        let files = ["a", "b", "c"].map(file);
        let arguments = json!({"question": format!("Like {count}?"), "attachments": files});
        held.push(send(call(&server, &agent, "ask", arguments)).await);
        user.pending(count);
    }
    assert!(held.iter().all(|response| response.status() == 200));
    let waiting = user.run(&["list", "--json"]).json();
    assert!((0..3).all(|at| waiting[at]["request"]["attachments"][2]["name"] == "c"));
}
