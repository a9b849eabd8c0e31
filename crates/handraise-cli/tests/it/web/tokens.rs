use std::fs;

use serde_json::json;

use super::mcp::call;
use super::{send, serve, sign_in, status_of, until_waiting};
use crate::harness::User;

#[test]
fn a_token_is_printed_once_and_stored_only_as_a_hash() {
    let user = User::new();
    let secret = user.token("agent", "build-farm");
    assert!(!secret.contains(char::is_whitespace), "{secret}");
    user.run(&[
        "token",
        "create",
        "--role",
        "person",
        "--name",
        "build-farm",
    ])
    .exits(2)
    .says("exists already");
    let list = user.run(&["token", "list"]).succeeds().stdout;
    assert!(
        list.contains("build-farm  agent") && !list.contains(&secret),
        "{list}"
    );
    assert_eq!(
        user.run(&["token", "list", "--json"]).json()[0]["role"],
        "agent"
    );

    let files = fs::read_dir(user.state()).unwrap();
    let bytes: Vec<u8> = files
        .filter_map(|file| fs::read(file.unwrap().path()).ok())
        .flatten()
        .collect();
    let stored = String::from_utf8_lossy(&bytes);
    assert!(stored.contains("build-farm") && !stored.contains(&secret[8..]));
    user.run(&["token", "revoke", "nobody"])
        .exits(2)
        .says("no token named");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_for_some_projects_is_listed_so_and_cannot_ask_elsewhere_over_mcp() {
    let user = User::new();
    let create = [
        "token",
        "create",
        "--role=person",
        "--name=ada",
        "--project",
    ];
    let create = |glob| user.run(&[&create[..], &[glob]].concat());
    create("acme/{a,b}").exits(2).says("has only * and ?");
    let token = create("acme/*").succeeds().stdout;
    let list = user.run(&["token", "list"]).succeeds().stdout;
    assert!(list.trim_end().ends_with("Z  acme/*"), "{list}");

    let server = serve(&user, &[]);
    let ask = json!({"question": "Ship?", "wait": false});
    let reply = send(call(&server, token.trim(), "ask", ask)).await;
    let reply = reply.text().await.unwrap();
    assert!(reply.contains("only for the projects acme/*"), "{reply}");
    assert_eq!(user.run(&["list", "--json"]).json(), json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn revoking_reaches_the_open_responses_of_a_running_server() {
    let user = User::new();
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let id = server.ask(&agent).await;
    let events = send(server.get(&agent, "/v1/events")).await;
    let poll = tokio::spawn(status_of(
        server.get(&agent, &format!("/v1/requests/{id}/result?wait=600")),
    ));
    until_waiting(&user, &id);
    user.run(&["token", "revoke", "ci"]).succeeds();
    assert_eq!(poll.await.unwrap(), 401);
    events.text().await.unwrap();
    assert_eq!(user.record(&id)["status"], "pending");

    let link = server.link();
    user.run(&["token", "revoke", "owner"]).succeeds();
    assert_eq!(sign_in(&server.url, &link).await.status(), 401);
}
