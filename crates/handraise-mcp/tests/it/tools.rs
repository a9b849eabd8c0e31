use std::sync::atomic::{AtomicBool, Ordering};

use handraise::Dialect;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::harness::{Desk, Host, LEGACY, MODERN, ahead, database, hasty, id, next, patient, text};

#[tokio::test]
async fn only_a_host_that_distrusts_results_is_told_whose_they_are() {
    let desk = Desk::new().await;
    for (name, is_told) in [("gemini-cli-mcp-client", true), ("opencode", false)] {
        let host = Host::start(patient(), desk.workplace(), LEGACY, name, json!({})).await;
        let instructions = host.hello["instructions"].as_str().unwrap();
        assert_eq!(instructions.contains("are the user's own"), is_told);
    }
}

#[tokio::test]
async fn every_revision_asks_and_gets_its_answer() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, MODERN] {
        let desk = Desk::new().await;
        let mut host = desk.host(patient(), revision).await;
        if revision != MODERN {
            assert_eq!(host.hello["protocolVersion"], revision);
        }
        let instructions = host.hello["instructions"].as_str().unwrap();
        assert!(instructions.starts_with("# Handling Ambiguity"));

        let call = host.begin_call("ask", database()).await;
        let id = desk.pending().await;
        desk.choose(&id, "SQLite").await;
        let result = host.result(call).await;
        assert_eq!(result["status"], "answered");
        assert_eq!(result["answers"][0]["selected"], json!(["SQLite"]));
        desk.collected(&id).await;
    }
}

#[tokio::test]
async fn the_tool_list_is_small_and_plain_in_every_dialect() {
    let desk = Desk::new().await;
    for &dialect in Dialect::ALL {
        let mut host = desk.host(patient().dialect(dialect), MODERN).await;
        let response = host.request("tools/list", json!({})).await;
        let line = response.to_string();
        assert!(line.len() < 4000, "{dialect}: {} bytes", line.len());
        assert!(
            ["anyOf", "oneOf", "$ref", "\"rule\"", "requestedBy"]
                .iter()
                .all(|word| !line.contains(word))
        );
        let tools = response["result"]["tools"].as_array().unwrap();
        let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
        assert_eq!(names, [dialect.tool_name(), "wait", "withdraw"]);
        for tool in tools {
            assert_eq!(tool["_meta"]["anthropic/alwaysLoad"], true);
            assert_eq!(tool["annotations"]["openWorldHint"], false);
        }
    }
}

#[tokio::test]
async fn a_broken_inbox_fails_calls_alone_and_is_tried_again() {
    static BROKEN: AtomicBool = AtomicBool::new(true);
    let desk = Desk::new().await;
    let workplace = desk.workplace();
    let open = move || {
        std::future::ready(match BROKEN.load(Ordering::SeqCst) {
            true => Err("the disk is full".into()),
            false => Ok(workplace.clone()),
        })
    };
    let mut host = Host::spawn(|input, output| hasty().serve(input, output, open));
    host.greet(LEGACY, "tester", json!({})).await;
    assert!(host.request("tools/list", json!({})).await["result"]["tools"].is_array());

    let failed = host.raw_call("ask", database()).await;
    assert_eq!(failed["isError"], true);
    assert!(
        text(&failed).contains("the disk is full. Do not guess."),
        "{failed}"
    );
    BROKEN.store(false, Ordering::SeqCst);
    assert_eq!(host.call("ask", database()).await["status"], "pending");
}

#[tokio::test]
async fn a_refusal_names_the_field_and_shows_a_valid_call() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    for (tool, arguments, says) in [
        (
            "ask",
            json!({"questions": [{"question": "A?"}, {"options": ["x", "y"]}]}),
            "questions[1].question",
        ),
        ("ask", json!({}), "A valid call: {"),
        ("ask", json!({"question": "x".repeat(1 << 21)}), "1 MiB"),
        ("wait", json!({}), "`id` is missing"),
        ("wait", json!({"id": "zzzzzzzz"}), "zzzzzzzz"),
        ("withdraw", json!({"id": ["a"]}), "`id` is missing"),
        ("withdraw", json!({"id": 1_234_567}), "01234567"),
    ] {
        let result = host.raw_call(tool, arguments).await;
        assert_eq!(result["isError"], true, "{says}: {result}");
        assert!(text(&result).contains(says), "{result}");
    }
    // These break the protocol, so they are the host's faults and not the model's.
    for params in [
        json!({"name": "answer"}),
        json!({"name": "ask", "arguments": "Why?"}),
    ] {
        assert_eq!(
            host.request("tools/call", params).await["error"]["code"],
            -32602
        );
    }
    assert!(desk.all().await.is_empty());
}

#[tokio::test]
async fn json_that_only_the_host_can_parse_gets_a_reply() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (value, is_error, says) in [
        (r#""cut \ud83d""#, false, "half of a surrogate pair"),
        (deep.as_str(), true, "32 levels"),
        ("1e999", true, "number out of range"),
    ] {
        let params =
            format!(r#"{{"name":"ask","arguments":{{"question":"Why?","context":{value}}}}}"#);
        let id = 100 + value.len() as u64;
        let line =
            format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":{id}}}"#)
                + "\n";
        host.input.write_all(line.as_bytes()).await.unwrap();
        let result = host.response(id).await["result"].take();
        assert_eq!(result["isError"] == true, is_error, "{result}");
        assert!(text(&result).contains(says), "{result}");
    }
    let asked = desk.get(&desk.pending().await).await;
    assert_eq!(asked.request.context.as_deref(), Some("cut \u{fffd}"));
}

#[tokio::test]
async fn half_an_emoji_beside_the_arguments_drops_no_call() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let params = r#"{"name":"ask","arguments":{"question":"Why?"},"_meta":{"title":"\ud83d"}}"#;
    let line = format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":99}}"#);
    host.input
        .write_all((line + "\n").as_bytes())
        .await
        .unwrap();
    let result = host.response(99).await["result"].take();
    assert_eq!(result["structuredContent"]["status"], "pending");
}

#[tokio::test]
async fn near_misses_are_taken() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let asked = host
        .call("ask", json!({"question": "Why?", "timeout": 0}))
        .await;
    assert_eq!(asked["status"], "pending");
    assert!(asked["repairs"][0].as_str().unwrap().contains("timeout"));
    let sloppy = json!({"request_id": format!(" {} ", id(&asked).to_uppercase())});
    assert_eq!(host.call("wait", sloppy).await["id"], asked["id"]);
}

#[tokio::test]
async fn withdrawing_too_late_gives_the_answer() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), LEGACY).await;
    let first = host.call("ask", database()).await;
    let withdrawn = host.call("withdraw", json!({"id": id(&first)})).await;
    assert_eq!(withdrawn["status"], "withdrawn");

    let second = host.call("ask", database()).await;
    desk.choose(id(&second), "SQLite").await;
    let late = host.call("withdraw", json!({"id": id(&second)})).await;
    assert_eq!(late["answers"][0]["selected"], json!(["SQLite"]));
}

#[tokio::test]
async fn a_dialect_gives_its_own_text_and_nothing_structured() {
    for (dialect, own) in [
        (
            Dialect::Codex,
            r#"{"answers":{"db":{"answers":["SQLite"]}}}"#,
        ),
        (
            Dialect::Opencode,
            r#"User has answered your questions: "Which database?"="SQLite". You can now continue with the user's answers in mind."#,
        ),
    ] {
        let desk = Desk::new().await;
        let mut host = desk.host(hasty().dialect(dialect), LEGACY).await;
        let pending = host.raw_call(dialect.tool_name(), database()).await;
        let id = desk.pending().await;
        assert!(text(&pending).starts_with(&format!("Request {id} is pending")));

        desk.choose(&id, "SQLite").await;
        let answered = host.raw_call("wait", json!({"id": id})).await;
        assert_eq!(text(&answered), own);
        assert!(answered.get("structuredContent").is_none());
    }
}

#[tokio::test]
async fn the_asker_is_named_from_the_client_and_its_conversation() {
    for (client, thread, agent, conversation) in [
        ("claude-code", None, "claude-code", Some("session-1")),
        (
            "codex-mcp-client",
            Some("thread-1"),
            "codex",
            Some("thread-1"),
        ),
        ("gemini-cli-mcp-client", None, "gemini", None),
        (" ", None, "mcp", None),
    ] {
        let desk = Desk::new().await;
        let workplace = desk.workplace().conversation("claude-code", "session-1");
        let mut host = Host::start(hasty(), workplace, MODERN, client, json!({})).await;
        host.meta["threadId"] = json!(thread);
        let result = host.call("ask", ahead("Which?")).await;
        assert!(next(&result).contains("Go on with your assumption"));
        let asker = desk.get(id(&result)).await.asker;
        assert_eq!(
            (&*asker.agent, asker.conversation.as_deref()),
            (agent, conversation)
        );
        assert_eq!(asker.project, "shop");
    }
}
