//! The rules that hold at this moment, for a process that may be weeks older than `config.toml`.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use handraise_inbox::Rules;

use super::Config;

/// Reads the rules anew for each request. A broken file must not lift a rule, and neither must one
/// that is empty or missing, as it is while an editor saves it. The last rules then stay.
pub(crate) fn follow(path: PathBuf, first: Rules) -> impl Fn() -> Rules + Send + Sync {
    let last = Mutex::new(first);
    move || {
        let bytes = Config::read(&path).ok().filter(|bytes| !bytes.is_empty());
        let config = bytes.map(|bytes| Config::parse(&path, &bytes));
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        match config {
            Some(Ok(config)) => *last = config.rule,
            Some(Err(error)) => tracing::warn!("keeping the earlier rules: {error:#}"),
            None => {}
        }
        last.clone()
    }
}
