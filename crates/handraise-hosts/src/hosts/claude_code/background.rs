//! The tasks that Claude leaves running in the background when it ends a turn.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hook::Fields;

const QUEUE_ENTRY: &str = r#""type":"queue-operation","operation":""#;
/// A transcript can have many megabytes, and what is queued during a wait stands at its end.
const TAIL_BYTES: u64 = 64 << 10;

/// Whether one is sure to end and make Claude go on, as a subagent is. A command may be a server
/// that runs for ever, so a turn that leaves only commands waits for a person.
pub(super) fn will_report(sent: &Fields) -> bool {
    running(sent).any(|task| task["type"] != "shell")
}

/// No hook hears of a task's end while `Stop` waits. It shows only in the transcript, which is no
/// documented interface. Without that, Claude goes on once the person has dealt with the turn.
pub(super) fn has_ended(sent: &Fields) -> bool {
    let is_queued = |tail: String| {
        (tail.rsplit_once(QUEUE_ENTRY)).is_some_and(|(_, last)| last.starts_with("enqueue"))
    };
    running(sent).next().is_some()
        && tail(&sent.get::<PathBuf>("transcript_path")).is_ok_and(is_queued)
}

fn running(sent: &Fields) -> impl Iterator<Item = Value> {
    let tasks: Vec<Value> = sent.get("background_tasks");
    tasks.into_iter().filter(|task| task["status"] == "running")
}

fn tail(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
