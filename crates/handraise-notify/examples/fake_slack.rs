//! Serves the tests' fake Slack to the suites in other languages: `tests/slack-sdk` and `tests/browser`.
//!
//! Each line of input is a JSON array with a method of the fake and its arguments. Each line of
//! output is that method's result. A message is named by words that it shows.

#[path = "../tests/it/fakes/mod.rs"]
mod fakes;

use fakes::slack::{APP_TOKEN, BOT_TOKEN, Fault, Message, Modal, Slack};
use serde_json::{Value, json};

fn main() {
    let slack = Slack::in_channel();
    for line in std::io::stdin().lines() {
        let command: Value = serde_json::from_str(&line.unwrap()).unwrap();
        println!("{}", run(&slack, &command));
    }
}

fn run(slack: &Slack, command: &Value) -> Value {
    let word = |index: usize| command[index].as_str().unwrap();
    let number = |index: usize| command[index].as_u64().unwrap();
    match word(0) {
        "settings" => json!({
            "url": slack.url(), "app_token": APP_TOKEN, "bot_token": BOT_TOKEN,
            "table": slack.table(""),
        }),
        "calls" => json!(slack.state().calls),
        "lost" => json!(slack.state().lost),
        "opened" => json!(slack.state().opened),
        "take_breaches" => json!(slack.take_breaches()),
        "take_pings" => json!(slack.take_pings()),
        "showing" => describe(&slack.showing(word(1))),
        "whispered" => describe(&slack.whispered(word(1), word(2))),
        "open" => json!(slack.open(word(1), &slack.showing(word(2)), word(3)).text),
        "submit" => json!(slack.submit(&enter(slack.modal_showing(word(1), ""), &command[2]))),
        other => {
            match other {
                "await_acknowledgement" => slack.await_acknowledgement(),
                "await_connections" => slack.await_connections(number(1) as usize),
                "cut" => slack.cut(),
                "disconnect" => slack.disconnect(word(1)),
                "pass_three_seconds" => slack.pass_three_seconds(),
                "press" => drop(slack.press(word(1), &slack.showing(word(2)), word(3))),
                "rate_limit" => {
                    let fault = ("chat.postMessage", Fault::RateLimited(number(1)));
                    slack.state().faults.push(fault);
                }
                "reply" => {
                    let file = command[4].as_str().map(|it| ("notes.txt", it.as_bytes()));
                    let thread = slack.showing(word(2));
                    slack.share(word(1), Some(&thread), word(3), file.as_slice());
                }
                "revoke" => slack.state().scopes.retain(|scope| *scope != word(1)),
                _ => panic!("the fake has no {other}"),
            }
            Value::Null
        }
    }
}

/// Enters a text or a list of options under each label.
fn enter(modal: Modal, entries: &Value) -> Modal {
    let entries = entries.as_object().unwrap().iter();
    entries.fold(modal, |modal, (label, entry)| match entry.as_array() {
        Some(options) => modal.choose(
            label,
            &Vec::from_iter(options.iter().filter_map(Value::as_str)),
        ),
        None => modal.fill(label, entry.as_str().unwrap()),
    })
}

fn describe(message: &Message) -> Value {
    let files = message.files.iter();
    let files = files.map(|file| (&*file.name, String::from_utf8_lossy(&file.bytes)));
    json!({
        "ts": message.ts, "thread": message.thread, "text": message.text,
        "labels": message.labels(), "files": files.collect::<Value>(),
    })
}
