//! Pictures and files, in calls and in results.

use std::fs;

use handraise::limits::{FILE_BYTES, WIRE_BYTES};
use handraise::{Attachment, Dialect};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt as _;

use crate::harness::{Desk, Host, LEGACY, MODERN, ahead, database, hasty, id, next, picture, text};
use crate::http::{Client, result};

fn showing(file: Value) -> Value {
    json!({"question": "Like this?", "attachments": [file]})
}

fn log() -> Attachment {
    Attachment::new("build.log", None, *b"it broke").unwrap()
}

/// The `data` of each block of image content.
fn images(result: &Value) -> Vec<Option<String>> {
    let blocks = result["content"].as_array().unwrap().iter();
    let images = blocks.filter(|block| block["type"] == "image");
    images
        .map(|block| block["data"].as_str().map(str::to_owned))
        .collect()
}

/// What a host of this name gets of an answer with these files.
async fn answered_with(desk: &Desk, name: &str, files: &[Attachment]) -> Value {
    let server = desk.local(hasty());
    let mut host = Host::start(server, desk.workplace(), MODERN, name, json!({})).await;
    let asked = host.call("ask", database()).await;
    desk.choose_with(id(&asked), "SQLite", files.to_vec()).await;
    host.raw_call("wait", json!({"id": id(&asked)})).await
}

#[tokio::test]
async fn a_path_is_read_only_in_the_project_or_the_temporary_folder() {
    let desk = Desk::new().await;
    let mut host = desk.host(desk.local(hasty()), LEGACY).await;
    for name in [
        "project/a.txt",
        "temp/b.txt",
        "temp/home/config.toml",
        "private.txt",
    ] {
        fs::write(desk.path(name), name).unwrap();
    }
    for path in [
        json!("../private.txt"),
        json!(desk.path("temp/home/config.toml")),
    ] {
        let refused = host.raw_call("ask", showing(path)).await;
        assert!(
            text(&refused).contains("no such file within reach"),
            "{refused}"
        );
    }
    assert!(desk.all().await.is_empty());

    let options = json!([{"label": "A", "description": "", "attachments": [desk.path("temp/b.txt")]}, {"label": "B"}]);
    let call = json!({"attachments": ["a.txt"], "questions": [{"question": "Which?", "options": options}]});
    let record = desk.get(id(&host.call("ask", call).await)).await;
    let mut stored = Vec::new();
    for file in record.request.files() {
        let file = desk.inbox.attachment(record.id(), &file.id).await.unwrap();
        stored.push(file.bytes().unwrap().to_vec());
    }
    assert_eq!(stored, [&b"project/a.txt"[..], b"temp/b.txt"]);
}

#[tokio::test]
async fn a_call_that_follows_the_schema_needs_no_repair() {
    let desk = Desk::new().await;
    let mut host = desk.host(desk.local(hasty()), LEGACY).await;
    fs::write(desk.path("project/a.txt"), "a").unwrap();
    let call = json!({"attachments": ["a.txt"], "questions": [
        {"question": "Which key?", "secret": true, "required": true},
        {"question": "How many?", "input": {"type": "integer", "min": "1", "max": "10", "initial": "3"}},
        {"question": "When?", "input": {"type": "date", "min": "2027-03-01"}}]});
    assert_eq!(host.call("ask", call).await["repairs"], json!([]));
}

#[tokio::test]
async fn over_http_no_path_is_read() {
    let desk = Desk::new().await;
    let client = Client::new(&desk, desk.local(hasty()), "ci", MODERN).await;
    fs::write(desk.path("project/a.txt"), "a").unwrap();
    let refused = client.raw_call("ask", showing(json!("a.txt"))).await;
    assert!(
        text(&refused).contains("no path is read here: send `data`"),
        "{refused}"
    );
    assert!(desk.all().await.is_empty());
}

#[tokio::test]
async fn base64_is_taken_up_to_the_limit_on_either_transport() {
    let desk = Desk::new().await;
    let mut host = desk.host(desk.local(hasty()), LEGACY).await;
    let client = Client::new(&desk, hasty(), "ci", LEGACY).await;
    let file = |name, digits| json!({"name": name, "data": "A".repeat(digits)});
    let most = FILE_BYTES / 3 * 4;
    let call = json!({"question": "Like this?", "attachments": [file("a", most), file("b", most)]});
    assert_eq!(host.call("ask", call.clone()).await["status"], "pending");
    assert_eq!(client.call("ask", call).await["status"], "pending");

    let call = showing(file("a", most + 4));
    for refused in [
        host.raw_call("ask", call.clone()).await,
        client.raw_call("ask", call).await,
    ] {
        assert!(text(&refused).contains("limit of 10 MiB"), "{refused}");
    }
    assert_eq!(desk.all().await.len(), 2);
}

#[tokio::test]
async fn a_call_too_long_to_keep_is_refused_by_the_id_that_comes_after_it() {
    let desk = Desk::new().await;
    let mut host = desk.host(hasty(), MODERN).await;
    let arguments = json!({"question": r#"\"}]"#, "attachments": [{"data": "A".repeat(WIRE_BYTES + (1 << 20))}]});
    let params = json!({"name": "ask", "arguments": arguments, "_meta": host.meta});
    let line = json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": 99});
    host.input
        .write_all(format!("{line}\n").as_bytes())
        .await
        .unwrap();
    let refused = host.response(99).await["result"].take();
    assert!(
        text(&refused).contains("the call is too large"),
        "{refused}"
    );
    assert_eq!(host.call("ask", database()).await["status"], "pending");
}

#[tokio::test]
async fn a_picture_comes_as_an_image_and_every_file_has_a_path() {
    let (desk, files) = (Desk::new().await, [picture("shot.png", 40, 100), log()]);
    let result = answered_with(&desk, "tester", &files).await;
    assert_eq!(images(&result), [files[0].base64()]);
    let structured = &result["structuredContent"];
    for (named, file) in (0..).map(|at| &structured["attachments"][at]).zip(&files) {
        let path = named["path"].as_str().unwrap();
        assert_eq!(fs::read(path).ok().as_deref(), file.bytes());
        assert!(next(structured).contains(path));
    }
    desk.collected(id(structured)).await;
}

#[tokio::test]
async fn a_host_that_would_drop_a_picture_for_the_structured_form_gets_none() {
    for (file, is_structured) in [(picture("shot.png", 40, 100), false), (log(), true)] {
        let result = answered_with(&Desk::new().await, "codex-mcp-client", &[file]).await;
        assert_eq!(result["structuredContent"].is_object(), is_structured);
        assert!(text(&result).contains("SQLite"));
    }
}

#[tokio::test]
async fn a_picture_that_would_break_the_conversation_has_only_its_path() {
    let files = [
        picture("wide.png", 8001, 100),
        picture("heavy.png", 40, 4 << 20),
        picture("first.png", 40, 7 << 19),
        picture("second.png", 40, 7 << 19),
        picture("small.png", 8000, 100),
    ];
    for (name, shown) in [
        ("gemini-cli-mcp-client", &[2, 4][..]),
        ("codex-mcp-client", &[0, 1, 4]),
        ("claude-code", &[0, 1, 2, 4]),
        ("@cline/core", &[]),
    ] {
        let desk = Desk::new().await;
        let result = answered_with(&desk, name, &files).await;
        let wanted = Vec::from_iter(shown.iter().map(|&at| files[at].base64()));
        assert!(images(&result) == wanted, "{name}");
        assert!(text(&result).contains("-second.png"));
    }
}

#[tokio::test]
async fn an_update_brings_its_picture_in_any_dialect() {
    for dialect in [Dialect::Native, Dialect::Codex] {
        let (desk, shot) = (Desk::new().await, picture("shot.png", 40, 100));
        let mut host = desk
            .host(desk.local(hasty().dialect(dialect)), LEGACY)
            .await;
        host.raw_call(dialect.tool_name(), ahead("Which first?"))
            .await;
        desk.choose_with(&desk.pending().await, "SQLite", vec![shot.clone()])
            .await;
        let result = host.raw_call(dialect.tool_name(), database()).await;
        assert_eq!(images(&result), [shot.base64()]);
        assert!(result.to_string().contains("-shot.png"));
    }
}

#[tokio::test]
async fn over_http_a_file_is_a_resource_of_its_asker_alone() {
    let (desk, shot) = (Desk::new().await, picture("shot.png", 40, 100));
    let client = Client::new(&desk, desk.local(hasty()), "ci", LEGACY).await;
    let asked = client.call("ask", database()).await;
    desk.choose_with(id(&asked), "SQLite", vec![shot.clone(), log()])
        .await;
    let answered = client.raw_call("wait", json!({"id": id(&asked)})).await;
    assert_eq!(images(&answered), [shot.base64()]);
    assert!(!desk.path("temp/home/files").exists());

    let words = next(&answered["structuredContent"]).split(' ');
    let uris = Vec::from_iter(words.filter(|word| word.starts_with("handraise://")));
    let read = async |client: &Client, uri: &str| {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": uri}});
        result(client.send(&body).await).await["contents"][0].clone()
    };
    assert_eq!(read(&client, uris[0]).await["blob"], json!(shot.base64()));
    assert_eq!(read(&client, uris[1]).await["text"], "it broke");
    let other = Client::new(&desk, hasty(), "other", LEGACY).await;
    assert_eq!(read(&other, uris[1]).await, Value::Null);
}
