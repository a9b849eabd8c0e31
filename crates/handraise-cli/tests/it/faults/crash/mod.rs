//! Askers, answerers and a server work on one inbox while they are frozen, killed and cut off at
//! random. Then all that they were told is checked against what the inbox holds.
//!
//! They use the command line, directly and through the server, and MCP. All ask the same question,
//! and the answerers race for the oldest requests. About once a second the link to PostgreSQL is
//! cut, or on SQLite the link to the server. Now and then every process is killed at once, and
//! PostgreSQL then crashes too.
//!
//! The test passes only if all of this holds:
//!
//! - Every acknowledged request exists, and every asker got a result.
//! - Every acknowledged answer is stored whole, so none was replaced by a second.
//! - No answer that was refused as too late is stored, and every stored one was sent to that
//!   request.
//! - Each asker's result is the stored result of its own request.
//! - A retry with a key never asks again. Nor does one without a key, directly on SQLite.
//!
//! A run makes 100 kills, unless `CRASH_KILLS` says otherwise. `CRASH_SEED` fixes each actor's
//! choices but not their timing, so two runs differ. A kill is not a power cut, which is not
//! tested.

mod actors;
mod history;
mod killer;

use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::thread;

use fastrand::Rng;
use serde_json::Value;

use self::actors::{Database, Stage};
use self::killer::Killer;
use crate::harness::User;
use crate::relay::Relay;

const ASKERS: usize = 4;
const ANSWERERS: usize = 3;
/// `crash`, hashed once. With the usual 4,096 rounds, most kills would hit a debug build signing in.
const QUICK_PASSWORD: &str = "SCRAM-SHA-256$1:Y3Jhc2g=$NneQAIzKY6DOWKhLkogwKCuQ23DkZe//ze2GEHDIUw0=:Fkg3bGk/CrLA8tYehAfq86aazYmqHc9kCojs7PNVPrc=";

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().expect(variable))
}

#[test]
fn on_sqlite_nothing_acknowledged_is_lost_doubled_or_misdelivered() {
    let user = crash_and_check(User::new(), || {});
    let database = rusqlite::Connection::open(user.state().join("inbox.db")).unwrap();
    let check = database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
    assert_eq!(check.unwrap(), "ok");
}

#[test]
#[ignore = "needs scripts/with-postgres"]
fn on_postgres_nothing_acknowledged_is_lost_doubled_or_misdelivered() {
    fn run(command: &mut Command) {
        assert!(command.status().unwrap().success(), "{command:?}");
    }
    let cluster = std::env::var("TEST_POSTGRES_URL").unwrap();
    let (name, psql) = (format!("crash_{}", std::process::id()), |sql: String| {
        run(Command::new("psql").args([&format!("{cluster}/postgres"), "-qc", &sql]));
    });
    psql(format!(
        "CREATE ROLE {name} LOGIN PASSWORD '{QUICK_PASSWORD}'"
    ));
    psql(format!("CREATE DATABASE {name} OWNER {name}"));
    let (_, address) = cluster.split_once('@').unwrap();
    let url = format!("postgres://{name}:crash@{address}/{name}");
    let mut user = User::new();
    user.variables = vec![("HANDRAISE_INBOX".into(), url)];
    crash_and_check(user, || {
        let control = std::env::var("TEST_POSTGRES_CONTROL").unwrap();
        for order in ["crash", "start"] {
            run(Command::new(&control).arg(order));
        }
    });
}

/// `in_blackout` runs whenever all processes have been killed at once.
fn crash_and_check(user: User, in_blackout: fn()) -> User {
    let seed = number("CRASH_SEED", 1);
    let stage = Stage {
        agent_token: user.token("agent", "agent"),
        person_token: user.token("person", "person"),
        database: user.variables.first().map(|(_, url)| Database::at(url)),
        cuts: AtomicU64::new(0),
        user,
        relay: Relay::start(),
        killer: Killer::new(number("CRASH_KILLS", 100), in_blackout),
        history: Mutex::default(),
    };
    let mut rng = Rng::with_seed(seed);
    thread::scope(|scope| {
        let stage = &stage;
        let mut spawn = |act: fn(&Stage, Rng)| {
            let rng = rng.fork();
            scope.spawn(move || stage.killer.stopping_all_on_panic(|| act(stage, rng)))
        };
        let askers = [(); ASKERS].map(|()| spawn(Stage::ask));
        for _ in 0..ANSWERERS {
            spawn(Stage::answer);
        }
        spawn(Stage::serve);
        spawn(Stage::cut_links);
        // Each asker sees its last question through, so the others must outlast them.
        let outcomes = askers.map(|asker| asker.join());
        stage.killer.stop();
        assert!(outcomes.iter().all(Result::is_ok), "an asker failed");
    });

    let Stage {
        user,
        killer,
        history,
        cuts,
        ..
    } = stage;
    let history = history.into_inner().unwrap();
    let records = user.run(&["list", "--all", "--json"]).succeeds().json();
    let records: Vec<Value> = serde_json::from_value(records).unwrap();
    let cuts = cuts.into_inner();
    println!(
        "seed {seed}: {killer}, {cuts} cuts; {}",
        history.summary(&records)
    );
    assert!(cuts > 0 && killer.freezes.into_inner() > 0);
    assert_eq!(history.violations(&records), [""; 0]);
    user
}
