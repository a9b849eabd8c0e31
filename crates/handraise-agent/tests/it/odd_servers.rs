//! Servers that are only nearly compatible with OpenAI's API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use handraise_agent::{Error, Message, Model, Reply};
use serde_json::{Value, json};

use crate::world::assert_has;

const DONE: &str = "data: [DONE]\n\n";

/// A model whose server sends these bodies in turn, and whether each request was for a stream.
fn serve(bodies: Vec<String>) -> (Model, Receiver<bool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let (sender, streamed) = channel();
    std::thread::spawn(move || {
        for body in bodies {
            let mut socket = BufReader::new(listener.accept().unwrap().0);
            let head = socket.by_ref().lines().map(Result::unwrap);
            let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
            let length = head
                .iter()
                .find_map(|line| line.strip_prefix("content-length: "));
            let mut request = vec![0; length.unwrap().parse().unwrap()];
            socket.read_exact(&mut request).unwrap();
            let request: Value = serde_json::from_slice(&request).unwrap();
            let _ = sender.send(request["stream"] == true);
            let kind = match body.chars().next() {
                Some('{') => "application/json",
                Some('<') => "text/html",
                _ => "text/event-stream",
            };
            let response = format!(
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: {kind}\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
            socket.get_mut().write_all(response.as_bytes()).unwrap();
        }
    });
    let model = Model::new("openai/x".parse().unwrap(), Some(&url), None).unwrap();
    (model, streamed)
}

async fn reply(model: &Model) -> Result<Reply, Error> {
    model.reply("", &[Message::user("Go")], &[], &drop).await
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": "bash", "arguments": arguments}})
}

fn at(index: u32, mut call: Value) -> Value {
    call["index"] = index.into();
    call
}

fn chunk(calls: &[Value]) -> String {
    let delta = json!({"content": "I will.", "tool_calls": calls});
    let chunk = json!({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]});
    format!("data: {chunk}\n\n")
}

#[tokio::test]
async fn a_call_is_made_once_whatever_its_index() {
    let (one, two) = (r#"{"n":1}"#, r#"{"n":2}"#);
    let rest = json!({"function": {"arguments": one}});
    for (pieces, expected) in [
        (vec![at(1, call("a", one))], vec![one]),
        (vec![at(2, call("a", "")), at(2, rest)], vec![one]),
        (
            vec![at(0, call("a", one)), at(2, call("b", two))],
            vec![one, two],
        ),
        (
            vec![at(0, call("a", one)), at(1, call("b", one))],
            vec![one, one],
        ),
        (
            vec![at(0, call("", one)), at(1, call("", two))],
            vec![one, two],
        ),
    ] {
        let (model, _) = serve(vec![chunk(&pieces) + DONE]);
        let calls = reply(&model).await.unwrap().calls;
        let arguments: Vec<_> = calls.iter().map(|call| call.raw_arguments()).collect();
        assert_eq!(arguments, expected, "{pieces:?}");
    }
}

#[tokio::test]
async fn a_server_that_streams_badly_is_asked_for_whole_replies_from_then_on() {
    let ls = call("a", r#"{"command":"ls"}"#);
    let message = json!({"content": "I will.", "tool_calls": [ls]});
    let whole =
        json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}).to_string();
    let without_index = chunk(std::slice::from_ref(&ls)) + DONE;
    let without_end = chunk(&[at(0, ls)]);
    for first in [without_index, without_end, whole.clone()] {
        let (model, streamed) = serve(vec![first.clone(), whole.clone(), whole.clone()]);
        for _ in 0..2 {
            let reply = reply(&model).await.expect(&first);
            assert_eq!((reply.text.as_str(), reply.calls.len()), ("I will.", 1));
            assert_eq!(reply.calls[0].arguments, json!({"command": "ls"}));
        }
        assert_eq!(Vec::from_iter(streamed.try_iter()), [true, false, false]);
    }
}

#[tokio::test]
async fn a_web_page_in_place_of_a_reply_points_to_the_base_url() {
    let (model, _) = serve(vec!["<html>Sign in</html>".to_owned(); 2]);
    let error = reply(&model).await.unwrap_err();
    assert_has(&error, "check the base URL");
    assert_has(&error, "Sign in");
}
