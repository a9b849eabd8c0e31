//! What only the remote client has: a network that fails.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use handraise::{Answer, Status};
use handraise_inbox::{Asked, Error, Inbox, Location, Options, Query, Role, Session};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::world::{Kind, STORE, World, ask, choice, new, person, soon};

/// Stands between a client and the server.
#[derive(Clone)]
struct Wire {
    address: SocketAddr,
    /// The next reply to a POST is lost, after the server has acted.
    lose_a_reply: Arc<AtomicBool>,
    /// The wire goes down as it loses that reply.
    stays_down: Arc<AtomicBool>,
    /// That reply comes after all, once the wire is up again.
    only_delays: Arc<AtomicBool>,
    is_up: watch::Sender<bool>,
    /// The server seems to be of the first release.
    seems_old: Arc<AtomicBool>,
}

impl Wire {
    async fn to(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let wire = Self {
            address: listener.local_addr().unwrap(),
            lose_a_reply: Arc::default(),
            stays_down: Arc::default(),
            only_delays: Arc::default(),
            is_up: watch::Sender::new(true),
            seems_old: Arc::default(),
        };
        let (server, shared) = (world.server.unwrap(), wire.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (wire, mut is_up) = (shared.clone(), shared.is_up.subscribe());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        _ = is_up.wait_for(|is_up| !is_up) => {}
                        _ = carry(client, server, &wire) => {}
                    }
                });
            }
        });
        wire
    }

    /// Runs `meanwhile` after the server has acted on the ask, while its asker is cut off and has no reply.
    async fn interrupt<T>(
        &self,
        world: &World,
        ask: impl Future<Output = Result<Asked, Error>>,
        meanwhile: impl AsyncFnOnce(&str) -> T,
    ) -> (String, T) {
        self.stays_down.store(true, Ordering::SeqCst);
        self.lose_a_reply.store(true, Ordering::SeqCst);
        let outage = async {
            let mut is_up = self.is_up.subscribe();
            is_up.wait_for(|is_up| !is_up).await.unwrap();
            let stored = world.owner.list_all(&Query::all()).await.unwrap().remove(0);
            world.until(stored.id(), |record| !record.waiting).await;
            let done = meanwhile(stored.id()).await;
            self.is_up.send_replace(true);
            done
        };
        let (asked, done) = soon(async { tokio::join!(ask, outage) }).await;
        (asked.unwrap().record.result.id, done)
    }
}

async fn deliver_late(reply: Vec<u8>, mut client: TcpStream, mut server: TcpStream, wire: Wire) {
    let mut is_up = wire.is_up.subscribe();
    is_up.wait_for(|&is_up| is_up).await.unwrap();
    client.write_all(&reply).await.unwrap();
    let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
}

async fn carry(mut client: TcpStream, server: SocketAddr, wire: &Wire) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    let (mut up, mut down, mut is_doomed) = ([0; 4096], [0; 4096], false);
    loop {
        tokio::select! {
            read = client.read(&mut up) => match &up[..read?] {
                [] => return Ok(()),
                bytes => {
                    is_doomed |= bytes.starts_with(b"POST") && wire.lose_a_reply.swap(false, Ordering::SeqCst);
                    match wire.seems_old.load(Ordering::SeqCst) {
                        // A server refuses any parameter that it does not know, by its name.
                        true => server.write_all(String::from_utf8_lossy(bytes).replace("needs=", "NEEDS=").replace("PATCH ", "TRACE ").replace("/traces", "/none").as_bytes()).await?,
                        false => server.write_all(bytes).await?,
                    }
                }
            },
            read = server.read(&mut down) => match &down[..read?] {
                [] => return Ok(()),
                bytes if is_doomed => {
                    wire.is_up.send_replace(!wire.stays_down.load(Ordering::SeqCst));
                    if wire.only_delays.load(Ordering::SeqCst) {
                        tokio::spawn(deliver_late(bytes.to_vec(), client, server, wire.clone()));
                    }
                    return Ok(());
                }
                bytes if wire.seems_old.load(Ordering::SeqCst) => {
                    let text = String::from_utf8_lossy(bytes).replace("handraise-tickets", "other").replace("NEEDS", "needs");
                    client.write_all(text.as_bytes()).await?;
                }
                bytes => client.write_all(bytes).await?,
            },
        }
    }
}

#[tokio::test]
async fn drafts_are_merged_and_originals_found_on_a_server_of_the_first_release() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    wire.seems_old.store(true, Ordering::SeqCst);
    let ada = world.through(wire.address, "ada", Role::Person).await;
    assert_eq!(ada.traces().await.unwrap(), []);
    let (id, empty) = (&ask(&ada, STORE).await, Answer::new());
    let typed = Answer::new().with_note("hm");
    ada.save_draft(id, "ada", &typed).await.unwrap();
    let merged = ada
        .merge_draft(id, "ada", &empty, &choice("SQLite"))
        .await
        .unwrap();
    assert_eq!(merged, Some(choice("SQLite").with_note("hm")));
    assert_eq!(ada.draft(id, "ada").await.unwrap(), merged);

    let first = world.answer(id, &choice("SQLite").remembered()).await;
    let reuse = ada.get(&ask(&ada, STORE).await).await.unwrap();
    assert_eq!(
        ada.original(&reuse).await.unwrap().unwrap().id(),
        first.id()
    );
}

#[tokio::test]
async fn a_retry_never_asks_or_answers_twice() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let ada = world.through(wire.address, "ada", Role::Person).await;
    let lose_next = || assert!(!wire.lose_a_reply.swap(true, Ordering::SeqCst));

    lose_next();
    let id = &ask(&ada, r#"{"kind": "approval", "question": "Deploy?"}"#).await;
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 1);
    lose_next();
    let answered = ada.answer(id, &choice("Allow"), &person("ada")).await;
    assert_eq!(answered.unwrap().status(), Status::Answered);

    let ids = [ask(&ada, STORE).await, ask(&ada, STORE).await];
    lose_next();
    ada.decline(&ids[0], Some("no"), &person("ada"))
        .await
        .unwrap();
    lose_next();
    ada.withdraw(&ids[1]).await.unwrap();
    lose_next();
}

#[tokio::test]
async fn a_waiter_rides_out_an_outage() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let session = world
        .through(wire.address, "bot", Role::Agent)
        .await
        .session();
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    let outages = async {
        for is_up in [false, true, false] {
            wire.is_up.send_replace(is_up);
            world.until(id, |record| record.waiting == is_up).await;
        }
        world.choose(id, "Postgres").await;
        wire.is_up.send_replace(true);
    };
    let (waited, ()) = soon(async { tokio::join!(session.wait(id, None), outages) }).await;
    assert_eq!(waited.unwrap().result.to_answer(), choice("Postgres"));
}

/// Waits as the asker of `id` while Ada answers whatever is pending, and gives the id that it got.
async fn answered_for(world: &World, session: &Session, id: &str) -> String {
    let answer_everything = async {
        loop {
            for record in world.owner.list_all(&Query::pending()).await.unwrap() {
                world.choose(record.id(), "SQLite").await;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let record = tokio::select! {
        record = soon(session.wait(id, None)) => record.unwrap(),
        never = answer_everything => never,
    };
    assert_eq!(record.status(), Status::Answered);
    record.result.id
}

/// A session of `bot` that asks over `wire`, and its request, with the wire then cut.
async fn cut_off(world: &World, wire: &Wire) -> (Session, String) {
    let far = world.through(wire.address, "bot", Role::Agent).await;
    let asker = far.session();
    let id = asker.ask(new(STORE)).await.unwrap().record.result.id;
    cut(world, wire, &id).await;
    (asker, id)
}

async fn cut(world: &World, wire: &Wire, id: &str) {
    wire.is_up.send_replace(false);
    soon(world.until(id, |record| !record.waiting)).await;
}

#[tokio::test]
async fn a_withdrawal_neither_ends_nor_takes_what_a_twin_has_taken_over() {
    for is_answered in [false, true] {
        let world = World::new(Kind::Remote).await;
        let wire = Wire::to(&world).await;
        let (asker, id) = cut_off(&world, &wire).await;
        let twin = world.agent("bot").await.session();
        assert_eq!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
        if is_answered {
            world.choose(&id, "Postgres").await;
        }
        wire.is_up.send_replace(true);
        let withdrawn = asker.withdraw(&id).await.unwrap();
        assert_eq!(withdrawn.status(), Status::Withdrawn);
        assert_eq!(answered_for(&world, &twin, &id).await, id);
    }
}

#[tokio::test]
async fn a_withdrawal_that_comes_too_late_gives_the_askers_own_answer() {
    let world = World::new(Kind::Remote).await;
    let asker = world.agent("bot").await.session();
    let id = asker.ask(new(STORE)).await.unwrap().record.result.id;
    world.choose(&id, "Postgres").await;
    let late = asker.withdraw(&id).await;
    assert!(matches!(late, Err(Error::Settled(first)) if first.id() == id));
}

#[tokio::test]
async fn no_request_is_taken_over_on_a_server_that_knows_no_tickets() {
    let world = World::new(Kind::Remote).await;
    let (wire, other_wire) = (Wire::to(&world).await, Wire::to(&world).await);
    let (_asker, id) = cut_off(&world, &wire).await;
    other_wire.seems_old.store(true, Ordering::SeqCst);
    let twin = world.through(other_wire.address, "bot", Role::Agent).await;
    assert_ne!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
}

#[tokio::test]
async fn an_asker_whose_request_was_taken_over_asks_again() {
    for case in 0..4 {
        let [is_answered, twin_is_local] = [1, 2].map(|bit| case & bit != 0);
        let world = World::new(Kind::Remote).await;
        let wire = Wire::to(&world).await;
        let (asker, id) = cut_off(&world, &wire).await;
        if is_answered {
            world.choose(&id, "Postgres").await;
        }
        let twin = match twin_is_local {
            true => world.owner.session(),
            false => world.agent("bot").await.session(),
        };
        assert_eq!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
        if !is_answered {
            assert_eq!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
        }

        wire.is_up.send_replace(true);
        let own = answered_for(&world, &asker, &id).await;
        assert_ne!(own, id, "case {case}");
        assert_eq!(answered_for(&world, &twin, &id).await, id, "case {case}");
        let read_by_id = world.owner.get(&id).await.unwrap();
        assert_eq!(asker.confirm(read_by_id).await.unwrap().id(), own);
        assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 2);
    }
}

#[tokio::test]
async fn an_asker_does_not_take_back_the_request_of_a_twin_that_left() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let (asker, id) = cut_off(&world, &wire).await;
    // A twin that went ahead, or whose wait timed out, comes back for the answer by its id.
    let twin = world.agent("bot").await.session();
    assert_eq!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
    twin.close().await;
    world.choose(&id, "Postgres").await;

    wire.is_up.send_replace(true);
    assert_ne!(answered_for(&world, &asker, &id).await, id);
}

#[tokio::test]
async fn a_twin_that_withdraws_or_expires_ends_only_its_own_question() {
    for ending in [Status::Withdrawn, Status::Expired] {
        let world = World::new(Kind::Remote).await;
        let wire = Wire::to(&world).await;
        let (asker, id) = cut_off(&world, &wire).await;
        let twin = world.agent("bot").await.session();
        let mut call = new(STORE);
        call.expire_after = Some(Duration::from_secs(60));
        assert_eq!(twin.ask(call).await.unwrap().record.id(), id);
        match ending {
            Status::Withdrawn => drop(twin.withdraw(&id).await.unwrap()),
            _ => world.skip(61),
        }
        let ended = soon(twin.wait(&id, None)).await.unwrap();
        assert_eq!((ended.id(), ended.status()), (id.as_str(), ending));

        wire.is_up.send_replace(true);
        assert_ne!(answered_for(&world, &asker, &id).await, id, "{ending:?}");
    }
}

#[tokio::test]
async fn an_answer_that_was_given_out_goes_to_no_other_asker() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let (first, id) = cut_off(&world, &wire).await;
    let second = world.agent("bot").await.session();
    assert_eq!(second.ask(new(STORE)).await.unwrap().record.id(), id);
    assert_eq!(answered_for(&world, &second, &id).await, id);
    // It has the answer, and is gone before it can say so.
    second.close().await;

    wire.is_up.send_replace(true);
    assert_ne!(answered_for(&world, &first, &id).await, id);
    let third = world.agent("bot").await.ask(new(STORE)).await.unwrap();
    assert!(!third.joined, "{third:?}");
}

#[tokio::test]
async fn twins_get_an_answer_each_though_a_reply_is_late_or_lost() {
    for case in 0..8 {
        let [is_late, has_key, finds_an_orphan] = [1, 2, 4].map(|bit| case & bit != 0);
        let world = World::new(Kind::Remote).await;
        let wire = Wire::to(&world).await;
        wire.only_delays.store(is_late, Ordering::SeqCst);
        let far = world.through(wire.address, "bot", Role::Agent).await;
        let (asker, twin) = (far.session(), world.agent("bot").await.session());
        let mut call = new(STORE);
        call.key = has_key.then(|| "deploy 7".to_owned());
        if finds_an_orphan {
            far.ask(call.clone()).await.unwrap();
        }
        let twin_asks = async |first: &str| {
            let own = twin.ask(new(STORE)).await.unwrap().record.result.id;
            (first.to_owned(), answered_for(&world, &twin, &own).await)
        };
        let (asked, (first, own)) = wire.interrupt(&world, asker.ask(call), twin_asks).await;
        assert_ne!(asked, own, "case {case}");
        assert_eq!(answered_for(&world, &asker, &asked).await, asked);
        assert!([asked, own].contains(&first), "case {case}");
        assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 2);
    }
}

#[tokio::test]
async fn a_client_that_has_no_ticket_keeps_its_request() {
    let world = World::new(Kind::Remote).await;
    let bot = world.agent("bot").await;
    for finds_an_orphan in [false, true] {
        if finds_an_orphan {
            ask(&bot, STORE).await;
        }
        // This is what a server makes of the call of an older client, which is then cut off.
        let mut older = new(STORE);
        older.retry_key = Some(handraise::new_id());
        let kept = world.owner.ask(older).await.unwrap().record.result.id;
        let twin = bot.ask(new(STORE)).await.unwrap();
        assert!(!twin.joined, "{twin:?}");
        for id in [&kept, twin.record.id()] {
            bot.withdraw(id).await.unwrap();
        }
    }
}

#[tokio::test]
async fn one_who_waits_by_id_is_no_twin() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let far = world.through(wire.address, "bot", Role::Agent).await;
    let (asker, waiter) = (far.session(), world.agent("bot").await.session());
    let attend = async |id: &str| waiter.attend(id, true).await.map(|()| id.to_owned());
    let (asked, attended) = wire.interrupt(&world, asker.ask(new(STORE)), attend).await;
    assert_eq!(asked, attended.unwrap());
}

#[tokio::test]
async fn an_asker_gets_its_answer_though_another_collected_it() {
    let world = World::new(Kind::Remote).await;
    let session = world.agent("bot").await.session();
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    world.choose(id, "SQLite").await;
    world.owner.collect(id).await.unwrap();
    assert_eq!(session.wait(id, None).await.unwrap().id(), id);
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 1);
}

#[tokio::test]
async fn collecting_a_pending_request_does_not_end_the_guard_against_twins() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let far = world.through(wire.address, "bot", Role::Agent).await;
    let asker = far.session();
    let id = &asker.ask(new(STORE)).await.unwrap().record.result.id;
    far.collect(id).await.unwrap();
    cut(&world, &wire, id).await;
    let twin = world.agent("bot").await.session();
    assert_eq!(twin.ask(new(STORE)).await.unwrap().record.id(), id);
    wire.is_up.send_replace(true);
    assert_ne!(&answered_for(&world, &asker, id).await, id);
}

#[tokio::test]
async fn a_revoked_token_ends_a_wait() {
    let world = World::new(Kind::Remote).await;
    let session = world.agent("bot").await.session();
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    let (waited, revoked) =
        soon(async { tokio::join!(session.wait(id, None), world.owner.revoke("bot")) }).await;
    assert!(
        matches!((&waited, revoked), (Err(Error::Forbidden(_)), Ok(()))),
        "{waited:?}"
    );
}

#[tokio::test]
async fn a_wrong_address_or_token_names_its_cause() {
    let world = World::new(Kind::Remote).await;
    let (server, wire) = (world.server.unwrap(), Wire::to(&world).await);
    wire.is_up.send_replace(false);
    for (url, token, cause) in [
        (format!("http://{server}"), "hr_wrong", "token"),
        (format!("http://{server}"), "hr_wrong\n", "characters"),
        (
            format!("https://{server}"),
            "hr_wrong",
            "does not speak TLS",
        ),
        (
            format!("http://{server}/elsewhere"),
            "hr_wrong",
            "check its URL",
        ),
        (
            format!("http://me:hr_wrong@{server}"),
            "hr_wrong",
            "no user or password",
        ),
        (
            format!("http://{}", wire.address),
            "hr_wrong",
            "cannot be reached",
        ),
    ] {
        let location = Location::Server {
            url,
            token: token.to_owned(),
        };
        let message = Inbox::connect(location, Options::new())
            .await
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(cause) && !message.contains("hr_wrong"),
            "{message}"
        );
    }
}

#[tokio::test]
async fn a_server_that_would_drop_part_of_a_call_stores_no_such_request() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    wire.seems_old.store(true, Ordering::SeqCst);
    let bot = world.through(wire.address, "bot", Role::Agent).await;
    for call in [
        r#"{"action": {"tool": "deploy"}}"#,
        r#"{"question": "Key?", "secret": true}"#,
        r#"{"question": "Name?", "required": true}"#,
        r#"{"question": "When?", "input": {"type": "date"}}"#,
        r#"{"question": "Good?", "attachments": [{"name": "a", "data": "AA=="}]}"#,
        r#"{"question": "Deploy?", "rule": "production"}"#,
        r#"{"question": "Deploy?", "requestedBy": "ada"}"#,
    ] {
        let error = bot.ask(new(call)).await.unwrap_err();
        assert!(error.to_string().contains("too old"), "{error}");
    }
    ask(&bot, r#"{"kind": "approval", "question": "Deploy?"}"#).await;
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 1);
}
