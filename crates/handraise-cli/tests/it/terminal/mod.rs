//! The form, the inbox, plain mode and the demo, in a real pseudo-terminal.

mod editor;
mod elsewhere;
mod endings;
mod files;
mod form;
mod help;
mod inbox;
mod plain;
mod remote;
mod rules;
mod secrets;
mod stops;
mod typed_input;
pub(crate) mod window;

use std::fs;

use handraise::AskResult;
use handraise_inbox::{Error, Inbox};
use serde_json::Value;

use crate::harness::{User, eventually};

const WHICH: [&str; 5] = ["Which database?", "-o", "Postgres", "-o", "SQLite"];
const ASK: &str = "handraise ask 'Which database?' -o Postgres -o SQLite";

/// Leaves a call where a shell line finds it as `call.json`.
fn write_call(user: &User, call: &Value) {
    fs::write(user.project().join("call.json"), call.to_string()).unwrap();
}

/// Asks a call without waiting, and gives the id.
fn ask_call(user: &User, call: &Value) -> String {
    write_call(user, call);
    user.ask(&["--file", "call.json"])
}

/// The result as its asker gets it, with its secrets and the bytes of its files.
fn unpacked(user: &User, id: &str) -> AskResult {
    in_inbox(user, async |inbox| {
        let mut record = inbox.get(id).await?;
        inbox.unpack(&mut record).await?;
        Ok(record.result)
    })
}

/// What a shell line wrote with `>out`.
fn out(user: &User) -> String {
    fs::read_to_string(user.project().join("out")).unwrap()
}

fn result(user: &User) -> Value {
    serde_json::from_str(&out(user)).unwrap()
}

/// For what only a host does to an inbox, and what no command shows.
fn in_inbox<T>(user: &User, act: impl AsyncFnOnce(Inbox) -> Result<T, Error>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let act = async { act(Inbox::open(user.state()).await?).await };
    runtime.enable_all().build().unwrap().block_on(act).unwrap()
}

fn stored_words(user: &User, id: &str) -> Option<String> {
    let draft = in_inbox(user, async |inbox| inbox.draft(id, "owner").await)?;
    draft.get("q1")?.text.clone()
}

#[track_caller]
fn wait_until_stored(user: &User, id: &str, words: &str) {
    eventually("the draft is stored", || {
        stored_words(user, id).filter(|stored| stored == words)
    });
}
