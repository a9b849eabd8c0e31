//! What only PostgreSQL has. These run from `scripts/test-full postgres`.

use handraise_inbox::{Change, Error, Inbox, Location, Options};
use tokio::task::JoinSet;

use crate::world::{STORE, ask, new, new_database, psql, soon, variable};

async fn connect(url: String) -> Result<Inbox, Error> {
    Inbox::connect(Location::Postgres(url), Options::new()).await
}

/// A session that stays open, and so can hold a transaction while the inbox works.
async fn bare_client(url: &str) -> tokio_postgres::Client {
    let (client, connection) = (tokio_postgres::connect(url, tokio_postgres::NoTls).await).unwrap();
    tokio::spawn(connection);
    client
}

async fn refusal(url: String) -> String {
    let message = connect(url).await.unwrap_err().to_string();
    assert!(!message.contains("throwaway"), "{message}");
    message
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn servers_can_start_together() {
    let url = new_database("");
    let starts = (0..12)
        .map(|_| url.clone())
        .map(|url| async { ask(&connect(url).await.unwrap(), STORE).await });
    JoinSet::from_iter(starts).join_all().await;
    assert_eq!(psql(&url, "SELECT count(*) FROM handraise.requests"), "12");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn sslmode_means_what_it_does_in_libpq() {
    let (by_address, root) = (new_database(""), variable("TEST_POSTGRES_CA"));
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let accepted = [
        (&by_address, "sslmode=disable".to_owned(), "f"),
        (&by_address, String::new(), "t"),
        (
            &by_address,
            format!("sslmode=verify-ca&sslrootcert={root}"),
            "t",
        ),
        (
            &by_name,
            format!("sslmode=verify-full&sslrootcert={root}"),
            "t",
        ),
    ];
    for (number, (url, settings, is_encrypted)) in accepted.into_iter().enumerate() {
        let _open = connect(format!("{url}?application_name=tls{number}&{settings}"))
            .await
            .unwrap();
        let sql = format!(
            "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'tls{number}'"
        );
        assert_eq!(psql(&by_address, &sql), is_encrypted, "{settings}");
    }
    for (url, cause) in [
        (
            format!("{by_address}?sslmode=verify-full&sslrootcert={root}"),
            "not valid for name",
        ),
        (format!("{by_name}?sslmode=verify-full"), "certificate"),
        (
            format!("{by_name}?sslmode=verify-full&sslrootcert=missing.crt"),
            "missing.crt",
        ),
        (format!("{by_name}?sslmode=on"), "no sslmode"),
    ] {
        let message = refusal(url).await;
        assert!(message.contains(cause), "{message}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_is_not_fit_is_refused() {
    let newer = new_database("");
    connect(newer.clone()).await.unwrap();
    psql(&newer, "UPDATE handraise.format SET version = 99");
    for (url, cause) in [
        (newer.clone(), "upgrade handraise"),
        (
            newer.replace("throwaway", "throwaway2"),
            "password authentication failed",
        ),
        (format!("{newer}x"), "does not exist"),
        (new_database("ENCODING LATIN1 TEMPLATE template0"), "LATIN1"),
    ] {
        let message = refusal(url).await;
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(psql(&newer, "SELECT version FROM handraise.format"), "99");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn waiters_share_one_connection_once_the_rush_is_over() {
    let url = new_database("");
    let (inbox, mut waiters) = (connect(url.clone()).await.unwrap(), JoinSet::new());
    for _ in 0..50 {
        let session = inbox.session();
        let id = session.ask(new(STORE)).await.unwrap().record.result.id;
        waiters.spawn(async move { session.wait(&id, None).await });
    }
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    let count = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'handraise'";
    assert!(psql(&url, count).parse::<u32>().unwrap() <= 8);
    let is_down_to_one = async {
        while psql(&url, count) != "1" {
            tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        }
    };
    soon(is_down_to_one).await;
    assert!(waiters.try_join_next().is_none());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_change_that_commits_after_later_ones_is_heard() {
    let url = new_database("");
    let inbox = connect(url.clone()).await.unwrap();
    let slow = ask(&inbox, STORE).await;
    let mut changes = inbox.changes().await.unwrap();
    let writer = bare_client(&url).await;
    let touch =
        format!("UPDATE handraise.requests SET revision = txid_current() WHERE id = '{slow}'");
    writer
        .batch_execute(&format!("BEGIN; {touch}"))
        .await
        .unwrap();

    for _ in 0..3 {
        let later = ask(&inbox, STORE).await;
        assert_eq!(soon(changes.next()).await, Change::Request(later));
    }
    writer.batch_execute("COMMIT").await.unwrap();
    assert_eq!(soon(changes.next()).await, Change::Request(slow));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_first_release_is_refused_even_if_it_is_still_running() {
    let url = new_database("");
    connect(url.clone()).await.unwrap();
    // As it starts, that release refuses any version above its own.
    assert_eq!(psql(&url, "SELECT version > 1 FROM handraise.format"), "t");
    let released = bare_client(&url).await;
    released
        .batch_execute("SET search_path = handraise")
        .await
        .unwrap();
    // It changes no request, revokes no token and follows no change without one of these.
    for statement in [
        "UPDATE counters SET revision = revision + 1",
        "UPDATE counters SET credentials = credentials + 1",
        "SELECT revision, credentials, prunes FROM counters",
    ] {
        let refusal = released.execute(statement, &[]).await.unwrap_err();
        let message = refusal.as_db_error().unwrap().message();
        assert!(message.contains("upgrade handraise"), "{message}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_full_database_points_to_a_server() {
    let (url, role) = (new_database(""), format!("role_{}", handraise::new_id()));
    psql(
        &url,
        &format!("CREATE ROLE {role} LOGIN PASSWORD 'throwaway' CONNECTION LIMIT 0"),
    );
    let message = refusal(url.replace("tester", &role)).await;
    assert!(message.contains("run `handraise serve`"), "{message}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_that_meets_an_operators_lock_gives_way_and_is_sent_again() {
    let url = new_database("");
    let inbox = connect(url.clone()).await.unwrap();
    let locked = ask(&inbox, STORE).await;
    let operator = bare_client(&url).await;
    let lock = "BEGIN; SELECT 1 FROM handraise.requests FOR UPDATE";
    operator.batch_execute(lock).await.unwrap();
    let meanwhile = async {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        ask(&inbox, STORE).await;
        operator.batch_execute("COMMIT").await.unwrap();
    };
    let (withdrawn, ()) = soon(async { tokio::join!(inbox.withdraw(&locked), meanwhile) }).await;
    assert!(withdrawn.unwrap().status().is_settled());
}
