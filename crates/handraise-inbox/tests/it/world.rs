//! A throwaway inbox of any kind, with a clock that tests move.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use handraise::{Answer, Call, Via};
use handraise_inbox::{
    Asker, Deadlines, Inbox, Join, Location, NewRequest, Options, Person, Record, Role,
};
use handraise_web::{App, Server};
use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

/// Makes three tests of each `async fn(World)`.
macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {
        on_every_store!(@ sqlite, Sqlite, cfg(test), $($test)*);
        on_every_store!(@ remote, Remote, cfg(test), $($test)*);
        on_every_store!(@ postgres, Postgres, ignore = "run by scripts/test-full postgres", $($test)*);
    };
    (@ $module:ident, $kind:ident, $attribute:meta, $($test:ident)*) => {
        mod $module {
            $(
                #[tokio::test]
                #[$attribute]
                async fn $test() {
                    let world = crate::world::World::new(crate::world::Kind::$kind).await;
                    crate::world::soon(super::$test(world)).await;
                }
            )*
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Sqlite,
    Postgres,
    Remote,
}

pub(crate) struct World {
    pub(crate) kind: Kind,
    pub(crate) store: Location,
    /// Straight on the store, with every right.
    pub(crate) owner: Inbox,
    pub(crate) server: Option<SocketAddr>,
    options: Options,
    skipped_seconds: Arc<AtomicI64>,
    tokens: tokio::sync::Mutex<std::collections::HashMap<String, String>>,
    folder: TempDir,
}

pub(crate) const STORE: &str =
    r#"{"question": "Which store?", "options": ["SQLite", "Postgres"], "recommended": 0}"#;

impl World {
    pub(crate) async fn new(kind: Kind) -> Self {
        let folder = TempDir::new().unwrap();
        let store = match kind {
            Kind::Postgres => Location::Postgres(new_database("")),
            _ => Location::Folder(folder.path().to_owned()),
        };
        let skipped_seconds = Arc::<AtomicI64>::default();
        let skipped = Arc::clone(&skipped_seconds);
        let options = Options::new().clock(move || {
            Timestamp::now() + SignedDuration::from_secs(skipped.load(Ordering::SeqCst))
        });
        let mut world = Self {
            kind,
            owner: Inbox::connect(store.clone(), options.clone())
                .await
                .unwrap(),
            store,
            server: None,
            options,
            skipped_seconds,
            tokens: Default::default(),
            folder,
        };
        world.serve().await;
        world
    }

    /// For inboxes that are opened from now on.
    pub(crate) async fn set_deadlines(&mut self, deadlines: Deadlines) {
        self.options = self.options.clone().deadlines(deadlines);
        self.serve().await;
    }

    /// For inboxes that are opened from now on. They are the `[[rule]]` tables, as JSON.
    pub(crate) async fn set_rules(&mut self, rules: serde_json::Value) {
        self.options = (self.options.clone()).rules(serde_json::from_value(rules).unwrap());
        self.serve().await;
    }

    async fn serve(&mut self) {
        if self.kind == Kind::Remote {
            let server = Server::bind("127.0.0.1:0".parse().unwrap()).unwrap();
            self.server = Some(server.address());
            let app = App::new(self.open_store().await, handraise_web::Options::new());
            tokio::spawn(server.serve(app, std::future::pending()));
        }
    }

    async fn open_store(&self) -> Inbox {
        Inbox::connect(self.store.clone(), self.options.clone())
            .await
            .unwrap()
    }

    /// As another process of this agent would open it.
    pub(crate) async fn agent(&self, name: &str) -> Inbox {
        match self.server {
            Some(server) => self.through(server, name, Role::Agent).await,
            None => self.open_store().await.as_agent(name),
        }
    }

    /// As another process of this person would open it.
    pub(crate) async fn person(&self, name: &str) -> Inbox {
        match self.server {
            Some(server) => self.through(server, name, Role::Person).await,
            None => self.open_store().await,
        }
    }

    pub(crate) async fn through(&self, address: SocketAddr, name: &str, role: Role) -> Inbox {
        let mut tokens = self.tokens.lock().await;
        if !tokens.contains_key(name) {
            let token = self.owner.create_token(name, role).await.unwrap();
            tokens.insert(name.to_owned(), token);
        }
        client(address, &tokens[name]).await
    }

    /// With the rights of this token or cookie, and through the server if there is one.
    pub(crate) async fn holder(&self, secret: &str) -> Inbox {
        if let Some(server) = self.server {
            return client(server, secret).await;
        }
        let credential = self.owner.authenticate(secret).await.unwrap().unwrap();
        self.owner.as_holder_of(&credential)
    }

    /// A way past the inbox, straight into its SQLite file.
    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.folder.path().join("inbox.db")).unwrap()
    }

    pub(crate) fn skip(&self, seconds: i64) {
        self.skipped_seconds.fetch_add(seconds, Ordering::SeqCst);
    }

    /// Answers the first question as Ada.
    pub(crate) async fn choose(&self, id: &str, label: &str) -> Record {
        self.answer(id, &choice(label)).await
    }

    pub(crate) async fn answer(&self, id: &str, answer: &Answer) -> Record {
        let inbox = self.person("ada").await;
        inbox.answer(id, answer, &person("ada")).await.unwrap()
    }

    /// The record, once `check` holds for it.
    pub(crate) async fn until(&self, id: &str, check: impl Fn(&Record) -> bool) -> Record {
        loop {
            let record = self.owner.get(id).await.unwrap();
            if check(&record) {
                return record;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

async fn client(server: SocketAddr, token: &str) -> Inbox {
    let (url, token) = (format!("http://{server}"), token.to_owned());
    Inbox::connect(Location::Server { url, token }, Options::new())
        .await
        .unwrap()
}

/// The limit is for a fault, not for a slow machine.
pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(240), Box::pin(work))
        .await
        .expect("it hangs")
}

pub(crate) fn new(call: &str) -> NewRequest {
    let mut asker = Asker::new("bot");
    (asker.project, asker.conversation) = ("shop".to_owned(), Some("chat".to_owned()));
    NewRequest::new(Call::read(call).unwrap(), asker)
}

/// Asks and leaves, never joining, and gives the id.
pub(crate) async fn ask(inbox: &Inbox, call: &str) -> String {
    let mut new = new(call);
    new.join = Join::Never;
    inbox.ask(new).await.unwrap().record.result.id
}

pub(crate) fn choice(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

pub(crate) fn person(name: &str) -> Person {
    Person::new(name, Via::Terminal)
}

pub(crate) fn variable(name: &str) -> String {
    std::env::var(name).expect("this test runs under scripts/with-postgres")
}

pub(crate) fn psql(url: &str, sql: &str) -> String {
    let output = Command::new("psql")
        .args([url, "-XAtc", sql])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub(crate) fn new_database(settings: &str) -> String {
    let (cluster, name) = (
        variable("TEST_POSTGRES_URL"),
        format!("test_{}", handraise::new_id()),
    );
    psql(
        &format!("{cluster}/postgres"),
        &format!("CREATE DATABASE {name} {settings}"),
    );
    format!("{cluster}/{name}")
}
