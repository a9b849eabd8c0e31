//! A model gets a secret as a file, or not at all.

use std::fs;

use handraise::{Answer, Call, Dialect};
use handraise_inbox::{Asker, NewRequest};
use serde_json::{Value, json};

use crate::harness::{Desk, LEGACY, MODERN, database, hasty, id, next, text};
use crate::http::Client;

const SECRET: &str = "sk-a-made-up-key";

fn key(wait: bool) -> Value {
    json!({"wait": wait, "questions": [{"id": "key", "question": "Which key?", "secret": true}]})
}

async fn give(desk: &Desk) -> String {
    let id = desk.pending().await;
    desk.answer(&id, Answer::new().text("key", SECRET)).await;
    id
}

async fn is_kept(desk: &Desk, id: &str) -> bool {
    let mut record = desk.get(id).await;
    desk.inbox.unpack(&mut record).await.unwrap();
    !record.collected && record.result.answers[0].text.as_deref() == Some(SECRET)
}

fn in_file(result: &Value) -> String {
    assert_eq!(result["answers"][0]["text"], Value::Null);
    fs::read_to_string(result["answers"][0]["file"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn a_model_gets_a_file_once_and_never_the_text() {
    for &dialect in Dialect::ALL {
        let desk = Desk::new().await;
        let mut host = desk
            .host(desk.local(hasty().dialect(dialect)), LEGACY)
            .await;
        host.raw_call(dialect.tool_name(), key(true)).await;
        let id = give(&desk).await;
        let first = host.raw_call("wait", json!({"id": id})).await.to_string();
        assert!(
            first.contains("secret-1") && !first.contains(SECRET),
            "{first}"
        );
        let file = desk.path(&format!("temp/home/secrets/{id}/secret-1"));
        assert_eq!(fs::read_to_string(file).unwrap(), SECRET);
        let again = host.raw_call("wait", json!({"id": id})).await;
        assert!(text(&again).contains("cannot be fetched again"), "{again}");
    }
}

#[tokio::test]
async fn a_secret_that_cannot_be_written_is_kept_for_the_next_call() {
    for wait in [true, false] {
        let desk = Desk::new().await;
        let mut host = desk.host(desk.local(hasty()), LEGACY).await;
        host.call("ask", key(wait)).await;
        let id = give(&desk).await;
        let obstacle = desk.path("temp/home/secrets");
        fs::write(&obstacle, "").unwrap();

        let failed = host.raw_call("wait", json!({"id": id})).await;
        assert_eq!(failed["isError"], true);
        assert!(text(&failed).contains("could not write") && text(&failed).contains("call `wait`"));
        assert_eq!(host.call("ask", database()).await["updates"], Value::Null);
        assert!(is_kept(&desk, &id).await);

        fs::remove_file(obstacle).unwrap();
        let result = match wait {
            true => host.call("wait", json!({"id": id})).await,
            false => host.call("ask", database()).await["updates"][0].take(),
        };
        assert_eq!(in_file(&result), SECRET);
        desk.collected(&id).await;
    }
}

#[tokio::test]
async fn over_http_a_secret_is_neither_asked_for_nor_given_nor_wiped() {
    let desk = Desk::new().await;
    let mut client = Client::new(&desk, desk.local(hasty()), "ci", MODERN).await;
    client.path = "/mcp?conversation=run";
    let refused = client.raw_call("ask", key(true)).await;
    assert!(
        text(&refused).starts_with("Nobody was asked, because a secret"),
        "{refused}"
    );
    assert!(desk.all().await.is_empty());

    // A program asks with the same token, in the same conversation.
    let mut asker = Asker::new("ci");
    asker.conversation = Some("run".into());
    let request = NewRequest::new(Call::from_value(key(false)).unwrap(), asker);
    desk.inbox.session().ask(request).await.unwrap();
    let id = give(&desk).await;
    for tool in ["wait", "withdraw"] {
        let result = client.raw_call(tool, json!({"id": id})).await;
        assert!(
            text(&result).contains("kept for the program that asked"),
            "{result}"
        );
    }
    assert_eq!(client.call("ask", database()).await["updates"], Value::Null);
    assert!(is_kept(&desk, &id).await);
}

#[tokio::test]
async fn another_askers_secret_is_left_for_it() {
    let desk = Desk::new().await;
    let request = NewRequest::new(Call::from_value(key(true)).unwrap(), Asker::new("deploy"));
    desk.inbox.session().ask(request).await.unwrap();
    let id = give(&desk).await;
    let mut host = desk.host(desk.local(hasty()), LEGACY).await;
    assert_eq!(
        host.raw_call("wait", json!({"id": id})).await["isError"],
        true
    );
    assert!(is_kept(&desk, &id).await);
}

#[tokio::test]
async fn while_it_waits_the_person_is_told_where_to_answer() {
    let desk = Desk::new().await;
    let mut host = desk.host(desk.local(hasty()), LEGACY).await;
    let pending = host.call("ask", key(true)).await;
    let command = format!("`handraise answer {}`", id(&pending));
    assert!(next(&pending).contains(&command));
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_starts_removes_old_secrets() {
    let desk = Desk::new().await;
    let [old, new] = ["aaaaaaaa", "bbbbbbbb"].map(|id| desk.path("temp/home/secrets").join(id));
    for folder in [&old, &new] {
        fs::create_dir_all(folder).unwrap();
    }
    fs::File::open(&old)
        .unwrap()
        .set_modified(std::time::SystemTime::UNIX_EPOCH)
        .unwrap();
    desk.host(desk.local(hasty()), LEGACY).await;
    assert_eq!((old.exists(), new.exists()), (false, true));
}
