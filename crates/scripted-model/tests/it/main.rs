//! The script and the record. That real clients accept the replies is shown by the agent's tests
//! and by the suite of real hosts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use scripted_model::{Ending, ScriptedModel, Turn};
use serde_json::{Value, json};

fn post(model: &ScriptedModel, path: &str, body: &Value) -> String {
    let mut socket = TcpStream::connect(model.url().trim_start_matches("http://")).unwrap();
    let body = body.to_string();
    let length = body.len();
    write!(socket, "POST {path} HTTP/1.1\r\nHost: model\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn every_api_is_read_into_one_shape() {
    let chat = json!({
        "tools": [{"type": "function", "function": {"name": "ask"}}],
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "tool", "content": "SQLite"}],
    });
    let calls = [
        ("/v1/chat/completions", chat.clone()),
        ("/api/chat", chat),
        (
            "/v1/responses",
            json!({
                "instructions": "Be brief.",
                "tools": [{"type": "namespace", "name": "mcp", "tools": [{"name": "ask"}]}],
                "input": [{"type": "function_call_output", "call_id": "a", "output": "SQLite"}],
            }),
        ),
        (
            "/v1/messages",
            json!({
                "system": [{"type": "text", "text": "Be brief."}],
                "tools": [{"name": "ask"}],
                "messages": [{"role": "user", "content": [{"type": "tool_result", "content": "SQLite"}]}],
            }),
        ),
        (
            "/v1beta/models/m:generateContent",
            json!({
                "systemInstruction": {"parts": [{"text": "Be brief."}]},
                "tools": [{"functionDeclarations": [{"name": "ask"}]}],
                "contents": [{"parts": [{"functionResponse": {"response": {"output": "SQLite"}}}]}],
            }),
        ),
    ];
    let model = ScriptedModel::with(|_| Turn::call("ask", json!({"question": "é?"})));
    for (path, body) in &calls {
        let reply = post(&model, path, body);
        assert!(reply.contains(r#""name":"ask""#), "{path}: {reply}");
        let request = model.requests().pop().unwrap();
        assert_eq!(request.system(), "Be brief.", "{path}");
        assert_eq!(request.tool_names(), ["ask"], "{path}");
        assert_eq!(request.tool_results(), ["SQLite"], "{path}");
    }
}

#[test]
fn turns_are_played_in_order_until_the_script_ends() {
    let model = ScriptedModel::start([
        Turn::error(429, "slow down").retry_after(7),
        Turn::text("abcd").ending(Ending::Disconnect),
        Turn::text("abcd").ending(Ending::Length),
    ]);
    let next = || post(&model, "/v1/chat/completions", &json!({"stream": true}));

    let limited = next();
    assert!(limited.starts_with("HTTP/1.1 429") && limited.contains("retry-after: 7"));
    let broken = next();
    assert!(broken.contains(r#""content":"cd""#) && !broken.contains("[DONE]"));
    let cut = next();
    assert!(cut.contains(r#""finish_reason":"length""#) && cut.contains("[DONE]"));
    assert!(next().contains("the script has no more turns"));
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn probabilities_are_given_only_to_a_request_that_asks_for_them() {
    let chances = [("maybe", 0.1), ("yes", 0.4), ("no", 0.5)];
    let model = ScriptedModel::with(move |_| Turn::text("So: yes").wavering(chances));
    let reply = |body| post(&model, "/v1/chat/completions", &body);
    let logprobs = |body| {
        let reply = reply(body);
        let object = &reply[reply.find('{').unwrap()..=reply.rfind('}').unwrap()];
        serde_json::from_str::<Value>(object).unwrap()["choices"][0]["logprobs"].take()
    };
    assert_eq!(logprobs(json!({})), Value::Null);
    let content = &logprobs(json!({"logprobs": true, "top_logprobs": 2}))["content"];
    let tokens = |list: &Value| -> Value {
        let entries = list.as_array().unwrap().iter();
        entries.map(|entry| entry["token"].clone()).collect()
    };
    assert_eq!(tokens(content), json!(["So", ":", " yes"]));
    assert_eq!(tokens(&content[2]["top_logprobs"]), json!([" no", " yes"]));
    let certain = json!([{"token": "So", "logprob": 0.0, "bytes": b"So"}]);
    assert_eq!(content[0]["top_logprobs"], certain);
    assert!((content[2]["logprob"].as_f64().unwrap().exp() - 0.4).abs() < 1e-9);
    for refused in [
        json!({"top_logprobs": 2}),
        json!({"logprobs": true, "top_logprobs": 21}),
    ] {
        assert!(reply(refused).starts_with("HTTP/1.1 400"));
    }
}

#[test]
fn an_argument_starts_no_server() {
    for (argument, opening, code) in [("--help", "Usage:", 0), ("--port", "", 2)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scripted-model"));
        let command = command.arg(argument).stderr(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut first = String::new();
        stdout.read_line(&mut first).unwrap();
        if first.starts_with("listening") {
            child.kill().unwrap();
        }
        assert_eq!(child.wait().unwrap().code(), Some(code), "{first}");
        assert!(first.starts_with(opening), "{first}");
    }
}

#[test]
fn a_picture_is_held_to_the_rules_of_its_api() {
    const GIF: &str = "R0lGODlh";
    let url = json!({"url": format!("data:image/gif;base64,{GIF}")});
    let chat = |role| json!({"messages": [{"role": role, "content": [{"type": "image_url", "image_url": url}]}]});
    let anthropic = |kind: &str, data: &str| {
        let image = json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}});
        json!({"messages": [{"role": "user", "content": [{"type": "tool_result", "content": [image]}]}]})
    };
    let gemini =
        json!({"contents": [{"parts": [{"inlineData": {"mimeType": "image/gif", "data": GIF}}]}]});
    let large = GIF.repeat(700_000);
    let model =
        ScriptedModel::with(|request| Turn::text(format!("{} seen", request.pictures.len())));
    for (path, body, reply) in [
        ("/chat/completions", chat("user"), "1 seen"),
        ("/chat/completions", chat("tool"), "role 'user'"),
        ("/messages", anthropic("image/gif", GIF), "1 seen"),
        ("/messages", anthropic("image/png", GIF), "is no image/png"),
        ("/messages", anthropic("image/gif", "%"), "base64"),
        ("/messages", anthropic("image/gif", &large), "5 MB"),
        ("/m:generateContent", gemini, "not supported"),
    ] {
        assert!(post(&model, path, &body).contains(reply), "{path}: {reply}");
    }
}
