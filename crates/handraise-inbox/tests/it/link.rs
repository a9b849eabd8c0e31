//! The link to PostgreSQL: how often it is crossed, and what happens when it fails half way.

use std::sync::{Arc, Mutex};

use handraise::Status;
use handraise_inbox::{Inbox, Location, Options, Query, Role};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::voting::{DEPLOY, names, two_of_three, voter};
use crate::world::{Kind, STORE, World, ask, choice, new, person, soon};

/// Stands between an inbox and its database, and reads the messages that go there.
#[derive(Default)]
struct Link {
    messages: Mutex<usize>,
    /// The fault that the next message with this text meets.
    trap: Mutex<Option<(&'static str, Fault)>>,
    has_sprung: Notify,
}

#[derive(Clone, Copy)]
enum Fault {
    /// Only this share of it arrives, and nothing more passes either way, as if its sender were frozen.
    Freeze(f64),
    /// It is carried out, and the link breaks before the reply.
    LoseReply,
}

impl Link {
    async fn open(world: &World) -> (Inbox, Arc<Self>) {
        let Location::Postgres(url) = &world.store else {
            panic!("no database");
        };
        let database = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let near = url.replace(&database, &listener.local_addr().unwrap().to_string());
        let link = Arc::new(Self::default());
        let shared = Arc::clone(&link);
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let (link, far) = (Arc::clone(&shared), TcpStream::connect(&database).await);
                tokio::spawn(async move { link.carry(near, far?).await });
            }
        });
        let location = Location::Postgres(near + "?sslmode=disable");
        let inbox = Inbox::connect(location, Options::new()).await.unwrap();
        (inbox, link)
    }

    async fn carry(&self, near: TcpStream, far: TcpStream) -> std::io::Result<()> {
        let ((mut from_near, mut to_near), (mut from_far, mut to_far)) =
            (near.into_split(), far.into_split());
        let outwards = async {
            // Each message starts with a letter and its length, but the first has no letter.
            let mut message = Vec::new();
            loop {
                let length = from_near.read_u32().await?;
                message.extend(length.to_be_bytes());
                (&mut from_near)
                    .take(u64::from(length) - 4)
                    .read_to_end(&mut message)
                    .await?;
                *self.messages.lock().unwrap() += 1;
                let text = String::from_utf8_lossy(&message).into_owned();
                let sprung = self
                    .trap
                    .lock()
                    .unwrap()
                    .take_if(|(bait, _)| text.contains(*bait));
                if let Some((_, fault)) = sprung {
                    return std::io::Result::Ok((message, fault));
                }
                to_far.write_all(&message).await?;
                message = vec![from_near.read_u8().await?];
            }
        };
        let (message, fault) = tokio::select! {
            sprung = outwards => sprung?,
            ended = tokio::io::copy(&mut from_far, &mut to_near) => return ended.map(drop),
        };
        let share = if let Fault::Freeze(share) = fault {
            share
        } else {
            1.0
        };
        to_far
            .write_all(&message[..(message.len() as f64 * share) as usize])
            .await?;
        if share == 1.0 {
            from_far.read_u8().await?;
        }
        self.has_sprung.notify_one();
        if let Fault::LoseReply = fault {
            to_near.shutdown().await?;
        }
        // The database is told nothing, so its end of the connection stays open.
        std::future::pending().await
    }

    fn set_trap(&self, bait: &'static str, fault: Fault) {
        *self.trap.lock().unwrap() = Some((bait, fault));
    }

    async fn round_trips<T>(&self, work: impl Future<Output = T>) -> (usize, T) {
        *self.messages.lock().unwrap() = 0;
        let done = work.await;
        (*self.messages.lock().unwrap(), done)
    }
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn on_postgres_an_ask_and_a_collect_take_one_round_trip_and_an_answer_two() {
    let world = World::new(Kind::Postgres).await;
    let (inbox, link) = Link::open(&world).await;
    inbox
        .owner()
        .unwrap()
        .subscribe("hook", "test")
        .await
        .unwrap();
    let (bot, mut new) = (inbox.as_agent("bot"), new(STORE));
    let session = bot.session();
    // A process's first ask also clears up after dead ones.
    session
        .ask(crate::world::new(r#"{"question": "Why?"}"#))
        .await
        .unwrap();

    (new.retry_key, new.max_pending) = (Some("k".to_owned()), Some(10));
    let (asking, asked) = link.round_trips(session.ask(new)).await;
    let (id, answer, ada) = (
        asked.unwrap().record.result.id,
        choice("SQLite"),
        person("ada"),
    );
    let (answering, _) = link.round_trips(inbox.answer(&id, &answer, &ada)).await;
    let (collecting, _) = link.round_trips(bot.collect(&id)).await;
    assert_eq!((asking, answering, collecting), (1, 2, 1));
    assert!(world.owner.get(&id).await.unwrap().collected);
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn on_postgres_a_process_that_freezes_in_a_write_holds_up_nobody() {
    for (share, status) in [(0.9, Status::Pending), (1.0, Status::Answered)] {
        let world = World::new(Kind::Postgres).await;
        let ((frozen, link), id) = (Link::open(&world).await, ask(&world.owner, STORE).await);
        link.set_trap("UPDATE requests SET status", Fault::Freeze(share));
        let (answer, ada) = (choice("Postgres").remembered(), person("ada"));
        tokio::select! {
            ended = frozen.answer(&id, &answer, &ada) => panic!("{ended:?}"),
            () = link.has_sprung.notified() => {}
        }
        // These need the very row, and the very agent's tally.
        soon(world.until(&id, |record| record.status() == status)).await;
        world.owner.mark_stopped(&id).await.unwrap();
        let other = ask(&world.owner, r#"{"question": "Why?"}"#).await;
        world.owner.withdraw(&other).await.unwrap();
        let writing = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL AND application_name = 'handraise'";
        let Location::Postgres(url) = &world.store else {
            unreachable!()
        };
        assert_eq!(crate::world::psql(url, writing), "0");
    }
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn on_postgres_a_write_whose_reply_is_lost_happens_once() {
    let world = World::new(Kind::Postgres).await;
    let (inbox, link) = Link::open(&world).await;
    let session = inbox.session();

    link.set_trap("INSERT INTO requests", Fault::LoseReply);
    let asked = soon(session.ask(new(STORE))).await.unwrap();
    assert!(!asked.joined);
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 1);
    assert!(world.owner.get(asked.record.id()).await.unwrap().waiting);

    link.set_trap("UPDATE requests SET status", Fault::LoseReply);
    let answered = soon(inbox.answer(asked.record.id(), &choice("SQLite"), &person("ada"))).await;
    assert_eq!(answered.unwrap().status(), Status::Answered);

    link.set_trap("INSERT INTO credentials", Fault::LoseReply);
    let token = soon(inbox.create_token("ci", Role::Agent)).await.unwrap();
    assert!(world.owner.authenticate(&token).await.unwrap().is_some());
    assert!(link.trap.lock().unwrap().is_none());
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn on_postgres_a_vote_and_a_trace_whose_replies_are_lost_are_stored_once() {
    let mut world = World::new(Kind::Postgres).await;
    world.set_rules(two_of_three()).await;
    let id = ask(&world.agent("bot").await, DEPLOY).await;
    let (inbox, link) = Link::open(&world).await;
    for (name, status) in [("ada", Status::Pending), ("bob", Status::Answered)] {
        link.set_trap("UPDATE requests SET status", Fault::LoseReply);
        let voted = soon(inbox.answer(&id, &choice("Allow"), &voter(name))).await;
        assert_eq!(voted.unwrap().status(), status);
        assert!(link.trap.lock().unwrap().is_none());
    }
    link.set_trap("INSERT INTO traces", Fault::LoseReply);
    soon(inbox.delete(&id)).await.unwrap();
    let traces = world.owner.traces().await.unwrap();
    assert_eq!(traces.len(), 1);
    assert_eq!(names(&traces[0].votes), ["ada", "bob"]);
    assert!(link.trap.lock().unwrap().is_none());
}
