//! An inbox with a clock that the test moves.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use handraise::{Answer, Call, Via};
use handraise_inbox::{Asker, Inbox, Join, Location, NewRequest, Options, Person, Record, Rules};
use handraise_notify::{Machine, Notifier, People, Settings};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::fakes::eventually;

pub(crate) struct World {
    pub(crate) inbox: Inbox,
    pub(crate) machine: Machine,
    now: Arc<Mutex<Timestamp>>,
    runtime: Runtime,
    folder: tempfile::TempDir,
}

/// A notifier at work. Dropping it is a crash.
pub(crate) struct Running(tokio::task::JoinHandle<()>);

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Config {
    notify: Settings,
    people: People,
    rule: Rules,
}

pub(crate) fn read_settings(config: &str) -> Result<Settings, toml::de::Error> {
    let mut config: Config = toml::from_str(config)?;
    config.notify.set_people(config.people);
    Ok(config.notify)
}

pub(crate) fn which_database() -> Value {
    json!({"question": "Which database?", "options": ["Postgres", "SQLite"]})
}

/// A file as a call holds it.
pub(crate) fn file(name: &str, bytes: impl AsRef<[u8]>) -> Value {
    json!({"name": name, "data": BASE64_STANDARD.encode(bytes)})
}

pub(crate) fn new_request(call: &Value) -> NewRequest {
    let mut asker = Asker::new("codex");
    asker.project = "example.com/acme/shop".to_owned();
    let mut new = NewRequest::new(Call::from_value(call.clone()).unwrap(), asker);
    new.join = Join::Never;
    new
}

impl World {
    pub(crate) fn new() -> Self {
        Self::with_rules("")
    }

    /// A world whose requests are put under these `[[rule]]` tables.
    pub(crate) fn with_rules(config: &str) -> Self {
        let rules = toml::from_str::<Config>(config).unwrap().rule;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let now = Arc::new(Mutex::new("2030-01-01T09:00:00Z".parse().unwrap()));
        Self {
            inbox: runtime.block_on(connect(folder.path(), &now, rules)),
            machine: Machine::new(folder.path()),
            now,
            runtime,
            folder,
        }
    }

    pub(crate) fn on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    pub(crate) fn pass(&self, seconds: u64) {
        *self.now.lock().unwrap() += Duration::from_secs(seconds);
    }

    pub(crate) fn set_clock_back(&self, seconds: u64) {
        *self.now.lock().unwrap() -= Duration::from_secs(seconds);
    }

    pub(crate) fn ask(&self, call: &Value) -> String {
        self.submit(new_request(call))
    }

    pub(crate) fn submit(&self, new: NewRequest) -> String {
        self.on(self.inbox.ask(new)).unwrap().record.id().to_owned()
    }

    pub(crate) fn answer(&self, id: &str, label: &str) {
        let person = Person::new("owner", Via::Terminal);
        let answer = Answer::new().select("q1", [label]);
        self.on(self.inbox.answer(id, &answer, &person)).unwrap();
    }

    /// Whether any file of the inbox holds this text.
    pub(crate) fn has_stored(&self, text: &str) -> bool {
        let files = std::fs::read_dir(self.folder.path().join("inbox")).unwrap();
        let mut contents = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
        contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    pub(crate) fn get(&self, id: &str) -> Record {
        self.on(self.inbox.get(id)).unwrap()
    }

    #[track_caller]
    pub(crate) fn settled(&self, id: &str) -> Record {
        eventually("the request to settle", || {
            Some(self.get(id)).filter(|record| record.status().is_settled())
        })
    }

    /// A notifier on a connection of its own, as another process would have.
    pub(crate) fn notifier(&self, config: &str) -> Notifier {
        let channels = read_settings(config).unwrap().channels(&self.machine);
        let inbox = connect(self.folder.path(), &self.now, Rules::default());
        Notifier::new(self.on(inbox), channels)
    }

    pub(crate) fn send_due(&self, config: &str) {
        self.on(self.notifier(config).send_due()).unwrap();
    }

    pub(crate) fn is_needed(&self, config: &str) -> bool {
        self.on(self.notifier(config).is_needed()).unwrap()
    }

    pub(crate) fn run(&self, config: &str) -> Running {
        let notifier = self.notifier(config);
        Running(self.runtime.spawn(async move { notifier.run().await }))
    }

    pub(crate) fn run_until_idle(&self, config: &str) -> Running {
        let notifier = self.notifier(config);
        Running(
            self.runtime
                .spawn(async move { notifier.run_until_idle().await.unwrap() }),
        )
    }

    /// What the one channel of `config` makes of a test.
    pub(crate) fn test(&self, config: &str) -> Result<(), String> {
        let channels = read_settings(config).unwrap().channels(&self.machine);
        let tested = self.on(channels[0].test(&self.inbox));
        tested.map_err(|failure| failure.to_string())
    }
}

async fn connect(folder: &std::path::Path, now: &Arc<Mutex<Timestamp>>, rules: Rules) -> Inbox {
    let now = now.clone();
    let options = Options::new()
        .rules(rules)
        .clock(move || *now.lock().unwrap());
    Inbox::connect(Location::Folder(folder.join("inbox")), options)
        .await
        .unwrap()
}

impl Running {
    #[track_caller]
    pub(crate) fn await_end(mut self) {
        eventually("the notifier to end", || self.0.is_finished().then_some(()));
        futures_util::FutureExt::now_or_never(&mut self.0)
            .unwrap()
            .unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.abort();
    }
}
