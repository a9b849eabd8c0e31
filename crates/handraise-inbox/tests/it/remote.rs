//! What only the remote client has: a network that fails.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use handraise::Status;
use handraise_inbox::{Asked, Error, Inbox, Location, Options, Query, Role};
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
                    server.write_all(bytes).await?;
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
                bytes => client.write_all(bytes).await?,
            },
        }
    }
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

#[tokio::test]
async fn an_asker_that_is_cut_off_keeps_its_request() {
    let world = World::new(Kind::Remote).await;
    let wire = Wire::to(&world).await;
    let far = world.through(wire.address, "bot", Role::Agent).await;
    let (asker, waiter) = (far.session(), far.session());
    let asked = asker.ask(new(STORE)).await.unwrap().record.result.id;
    let waited_for = ask(&far, STORE).await;
    waiter.attend(&waited_for, true).await.unwrap();
    wire.is_up.send_replace(false);
    for id in [&asked, &waited_for] {
        soon(world.until(id, |record| !record.waiting)).await;
    }
    world.choose(&asked, "Postgres").await;

    let near = world.agent("bot").await;
    let twin = near.session();
    let own = twin.ask(new(STORE)).await.unwrap();
    assert!(!own.joined, "{own:?}");
    let again = twin.ask(new(STORE)).await.unwrap();
    assert_eq!(again.record.id(), own.record.id());

    asker.close().await;
    assert_eq!(near.ask(new(STORE)).await.unwrap().record.id(), asked);
}

#[tokio::test]
async fn twins_get_a_request_each_though_a_reply_is_late_or_lost() {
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
            (first.to_owned(), own)
        };
        let (asked, (first, own)) = wire.interrupt(&world, asker.ask(call), twin_asks).await;
        assert_ne!(asked, own, "case {case}");
        assert!([asked, own].contains(&first), "case {case}");
        assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 2);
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
async fn locks_do_not_pile_up_when_others_collect() {
    let world = World::new(Kind::Remote).await;
    let session = world.agent("bot").await.session();
    let pending = session.ask(new(STORE)).await.unwrap().record.result.id;
    for number in 0..40 {
        let call = new(&format!(r#"{{"question": "Keep file {number}?"}}"#));
        let id = &session.ask(call).await.unwrap().record.result.id;
        world.owner.withdraw(id).await.unwrap();
        world.owner.collect(id).await.unwrap();
    }
    let locks: Vec<_> = (world.lock_folder().read_dir().unwrap())
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(locks.len() < 20, "{locks:?}");
    assert!(locks.iter().any(|name| name.ends_with(&pending)));
}

#[tokio::test]
async fn a_lock_lasts_until_its_result_is_collected() {
    let world = World::new(Kind::Remote).await;
    let bot = world.agent("bot").await;
    let (session, locks) = (bot.session(), || world.lock_folder().read_dir().unwrap());
    let id = &session.ask(new(STORE)).await.unwrap().record.result.id;
    bot.collect(id).await.unwrap();
    assert_eq!(locks().count(), 1, "it is still pending");
    world.choose(id, "SQLite").await;
    bot.collect(id).await.unwrap();
    assert_eq!(locks().count(), 0);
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
