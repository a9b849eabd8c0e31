//! What only the store in a folder has.

use std::path::PathBuf;

use handraise_inbox::{Change, Error, Location};

use crate::voting::{DEPLOY, two_of_three};
use crate::world::{Kind, STORE, World, ask, new, soon};

fn file(world: &World, name: &str) -> PathBuf {
    match &world.store {
        Location::Folder(folder) => folder.join(name),
        other => panic!("{other:?} is no folder"),
    }
}

#[tokio::test]
async fn the_log_stays_short_while_a_process_keeps_the_inbox_open() {
    let world = World::new(Kind::Sqlite).await;
    // Each writes about ten pages of 4 KiB.
    for _ in 0..100 {
        ask(&world.owner, STORE).await;
    }
    let length = file(&world, "inbox.db-wal").metadata().unwrap().len();
    assert!(length < 1 << 20, "{length} bytes");
}

#[tokio::test]
async fn a_damaged_result_fails_its_own_waiter_alone() {
    let world = World::new(Kind::Sqlite).await;
    let bot = world.agent("bot").await;
    let session = bot.session();
    let ask = async |call| session.ask(new(call)).await.unwrap().record.result.id;
    let (damaged, whole) = (ask(r#"{"question": "Why?"}"#).await, ask(STORE).await);
    let settle_both = async {
        // Long enough for both waits to have started, so that they get the news and do not read it.
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        let mut changes = bot.changes().await.unwrap();
        let damage = format!(
            "BEGIN IMMEDIATE;
             UPDATE counters SET revision = revision + 1;
             UPDATE requests SET status = 'answered', result = '{{',
               revision = (SELECT revision FROM counters) WHERE id = '{damaged}';
             COMMIT"
        );
        let database = rusqlite::Connection::open(file(&world, "inbox.db")).unwrap();
        database.execute_batch(&damage).unwrap();
        let answered = world.choose(&whole, "SQLite").await;
        // The feed has got past the damage. One that fails at it says only `Unknown`.
        while changes.next().await != Change::Request(damaged.clone()) {}
        answered
    };
    let all = async {
        tokio::join!(
            session.wait(&damaged, None),
            session.wait(&whole, None),
            settle_both
        )
    };
    let (failed, waited, answered) = soon(all).await;
    assert!(
        matches!(&failed, Err(Error::Store(cause)) if cause.contains("damaged")),
        "{failed:?}"
    );
    assert_eq!(waited.unwrap().result, answered.result);
}

#[tokio::test]
async fn an_allow_that_a_release_without_rules_has_stored_grants_nothing() {
    let mut world = World::new(Kind::Sqlite).await;
    let unruled = ask(&world.owner, DEPLOY).await;
    world.choose(&unruled, "Allow").await;
    world.set_rules(two_of_three()).await;
    let id = ask(&world.agent("bot").await, DEPLOY).await;
    let settle = "UPDATE requests SET status = 'answered', settled_at = asked_at,
        result = (SELECT replace(result, ?2, ?1) FROM requests WHERE id = ?2) WHERE id = ?1";
    world.database().execute(settle, [&id, &unruled]).unwrap();
    let refusal = world.owner.get(&id).await.unwrap_err().to_string();
    assert!(refusal.contains("as its rule demands"), "{refusal}");
    world.owner.delete(&id).await.unwrap();
    assert_eq!(world.owner.traces().await.unwrap(), []);
}
