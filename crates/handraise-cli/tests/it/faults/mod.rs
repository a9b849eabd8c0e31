//! Faults give a clear error or are ridden out, and nothing is lost.

mod clock;
// It tells a kill from a failure by the signal, which Windows lacks.
#[cfg(unix)]
mod crash;
mod readers;
mod storage;

use serde_json::{Value, json};

fn own_words(text: &str) -> Value {
    json!({"answers": [{"id": "q1", "text": text}]})
}
