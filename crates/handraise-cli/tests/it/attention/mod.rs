//! Notices, deadlines, remembered answers, working ahead and the log.

mod askers;
mod away;
mod channels;
mod config;
mod deadlines;
#[cfg(target_os = "linux")]
mod desktop;
#[path = "../../../../handraise-notify/tests/it/fakes/mod.rs"]
pub(crate) mod fakes;
mod log;
mod memory;
#[cfg(target_os = "linux")]
pub(crate) mod session_bus;
mod settled;

use std::time::Duration;

use handraise::Call;
use handraise_inbox::{Asker, Deadlines, Inbox, Join, Location, NewRequest, Options};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::harness::User;

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(86_400);
const WHICH: [&str; 5] = ["Which database?", "-o", "Postgres", "-o", "SQLite"];

pub(crate) fn which_database() -> Value {
    json!({"question": "Which database?", "options": ["Postgres", "SQLite"], "recommended": 1})
}

fn this_machine() -> String {
    #[cfg(windows)]
    return std::env::var("COMPUTERNAME").unwrap();
    #[cfg(unix)]
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// The user's inbox at an earlier time, with the deadlines of their config and with no notifier.
/// This is how these tests pass time.
pub(crate) struct Past {
    pub(crate) inbox: Inbox,
    asker: Asker,
    runtime: Runtime,
}

impl Past {
    pub(crate) fn ago(user: &User, ago: Duration) -> Self {
        Self::with_clock(user, move || Timestamp::now() - ago)
    }

    fn at(user: &User, time: &str) -> Self {
        let time: Timestamp = time.parse().unwrap();
        Self::with_clock(user, move || time)
    }

    pub(crate) fn with_clock(
        user: &User,
        clock: impl Fn() -> Timestamp + Send + Sync + 'static,
    ) -> Self {
        #[derive(serde::Deserialize)]
        struct Config {
            #[serde(default)]
            deadline: Deadlines,
        }
        let config = std::fs::read_to_string(user.state().join("config.toml")).unwrap_or_default();
        let config: Config = toml::from_str(&config).unwrap();
        let options = Options::new().clock(clock).deadlines(config.deadline);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let inbox = runtime.block_on(Inbox::connect(Location::Folder(user.state()), options));
        let mut asker = Asker::new("cli");
        asker.project = user.project().display().to_string();
        asker.folder = Some(asker.project.clone());
        asker.machine = Some(this_machine());
        Self {
            inbox: inbox.unwrap(),
            asker,
            runtime,
        }
    }

    pub(crate) fn on<T>(
        &self,
        operation: impl Future<Output = Result<T, handraise_inbox::Error>>,
    ) -> T {
        self.runtime.block_on(operation).unwrap()
    }

    pub(crate) fn ask(&self, call: &Value) -> String {
        let mut new = NewRequest::new(Call::from_value(call.clone()).unwrap(), self.asker.clone());
        new.join = Join::Never;
        self.on(self.inbox.ask(new)).record.id().to_owned()
    }
}
