//! PgBouncer between an inbox and its database.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use handraise::Status;
use handraise_inbox::{Inbox, Location, Options};
use tempfile::TempDir;

use crate::world::{STORE, choice, new, new_database, person, psql, soon};

struct Pooler {
    child: Child,
    url: String,
    _folder: TempDir,
}

impl Pooler {
    async fn start(database: &str, settings: &str) -> Self {
        let (address, folder) = (
            database.split(['@', '/']).nth(3).unwrap(),
            TempDir::new().unwrap(),
        );
        let free = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let (users, config) = (folder.path().join("users"), folder.path().join("config"));
        std::fs::write(&users, r#""tester" "throwaway""#).unwrap();
        let text = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {}\n{settings}\n",
            address.split_once(':').unwrap().1,
            free.port(),
            users.display()
        );
        std::fs::write(&config, text).unwrap();
        let mut command = Command::new("pgbouncer");
        // It refuses to go on as root.
        if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
            command.args(["--user", "nobody"]);
        }
        let pooler = Self {
            child: command.arg(config).stderr(Stdio::null()).spawn().unwrap(),
            url: database.replace(address, &free.to_string()),
            _folder: folder,
        };
        while tokio::net::TcpStream::connect(free).await.is_err() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        pooler
    }

    async fn open(&self) -> Result<Inbox, handraise_inbox::Error> {
        Inbox::connect(Location::Postgres(self.url.clone()), Options::new()).await
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn a_postgres_pooler_that_keeps_no_sessions_is_refused_at_once() {
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 5",
        "pool_mode = transaction\ndefault_pool_size = 1",
        "pool_mode = statement",
    ] {
        let database = new_database("");
        let pooler = soon(Pooler::start(&database, settings)).await;
        // The first finds the pool empty, and the later ones find the sessions that it left.
        for _ in 0..4 {
            let refusal = pooler.open().await.unwrap_err().to_string();
            assert!(
                refusal.contains("pool_mode = session"),
                "{settings}: {refusal}"
            );
        }
        let schemas = "SELECT count(*) FROM pg_namespace WHERE nspname = 'handraise'";
        assert_eq!(psql(&database, schemas), "0");
    }
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn a_postgres_pooler_in_session_mode_works_to_its_last_session() {
    let settings = "pool_mode = session\ndefault_pool_size = 2";
    let pooler = soon(Pooler::start(&new_database(""), settings)).await;
    let (bot, ada) = (pooler.open().await.unwrap(), pooler.open().await.unwrap());
    let session = bot.session();
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    assert!(ada.get(id).await.unwrap().waiting);
    let (answer, person) = (choice("SQLite"), person("ada"));
    let both = async { tokio::join!(session.wait(id, None), ada.answer(id, &answer, &person)) };
    assert_eq!(soon(both).await.0.unwrap().status(), Status::Answered);
}
