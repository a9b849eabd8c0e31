//! Faults give a clear error or are ridden out, and nothing is lost.

mod clock;
// It tells a kill from a failure by the signal, which Windows lacks.
#[cfg(unix)]
mod crash;
#[cfg(target_os = "linux")]
mod floods;
#[cfg(unix)]
mod frozen;
#[cfg(unix)]
mod manual;
mod readers;
// Windows lets no open file be moved or deleted.
#[cfg(unix)]
mod replaced;
mod rescue;
mod storage;

use serde_json::{Value, json};

use crate::harness::User;

fn database(user: &User) -> rusqlite::Connection {
    rusqlite::Connection::open(user.state().join("inbox.db")).unwrap()
}

/// An export of this many variations on one pending request, and their ids.
fn export_of(count: usize, context: &str) -> (String, Vec<String>) {
    let source = User::new();
    let id = source.ask(&["Why?", "--context", "CONTEXT"]);
    let export = source.run(&["export"]).succeeds().stdout;
    let lines = Vec::from_iter(export.lines());
    let ids = Vec::from_iter((0..count).map(|number| format!("r{number:07}")));
    let entries = ids
        .iter()
        .map(|own| lines[1].replace(&id, own).replace("CONTEXT", context) + "\n");
    let end = json!({"end": {"entries": count}});
    (
        format!("{}\n{}{end}\n", lines[0], String::from_iter(entries)),
        ids,
    )
}

/// The id of the one pending request, once its asker waits for it.
#[cfg(unix)]
fn awaited(user: &User) -> String {
    let id = user.pending(1).remove(0);
    crate::harness::eventually("its asker waits", || {
        (user.record(&id)["waiting"] == true).then_some(())
    });
    id
}

fn own_words(text: &str) -> Value {
    json!({"answers": [{"id": "q1", "text": text}]})
}
