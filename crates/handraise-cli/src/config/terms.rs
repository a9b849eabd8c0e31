//! The deadlines and the rules that hold at this moment. A host's MCP server or a `serve` may be
//! weeks older than `config.toml`.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use handraise_inbox::{Deadlines, Rules};

use super::Config;

/// Reads the file anew for each call. A deadline can decide for the person, so it counts only while
/// the file says so. A rule is the reverse: it stays while the file is broken, and also while the
/// file is empty or missing, as it is while an editor saves it.
pub(crate) fn follow(path: PathBuf, first: Rules) -> impl Fn() -> (Deadlines, Rules) + Send + Sync {
    let last = Mutex::new(first);
    move || {
        let config = Config::load_unless_blank(&path).unwrap_or_else(|error| {
            tracing::warn!("this request gets no deadline, and any earlier rules stay: {error:#}");
            None
        });
        let mut rules = last.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(config) = config else {
            return (Deadlines::default(), rules.clone());
        };
        *rules = config.rule;
        (config.deadline, rules.clone())
    }
}
