//! Many processes at one rule at the same moment. No lock stands between them on PostgreSQL.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use handraise::{Answer, Status};
use handraise_inbox::{Change, Error, Inbox, Options, Query};
use jiff::Timestamp;
use serde_json::json;
use tokio::task::JoinSet;

use crate::voting::{DEPLOY, names, voter};
use crate::world::{STORE, World, ask, choice, new, person};

on_every_store!(
    one_key_makes_one_request,
    a_request_settles_once_and_is_counted_right,
    a_deadline_and_an_answer_do_not_both_win,
    an_answer_that_wins_is_dated_before_its_deadline,
    one_answer_is_remembered,
    no_vote_is_lost_or_counted_twice,
    a_trace_has_every_vote_that_was_acknowledged,
    a_follower_misses_no_change,
    one_rival_gets_a_claim_until_it_is_frozen,
);

const RACERS: usize = 8;

/// Runs `work` in as many processes at once.
async fn race<T, F>(open: impl AsyncFn() -> Inbox, work: impl Fn(Inbox, usize) -> F) -> Vec<T>
where
    T: Send + 'static,
    F: Future<Output = T> + Send + 'static,
{
    let mut racers = Vec::new();
    for number in 0..RACERS {
        racers.push(work(open().await, number));
    }
    JoinSet::from_iter(racers).join_all().await
}

async fn one_key_makes_one_request(world: World) {
    let ask_all = async |inbox: Inbox, _| {
        let mut created = 0;
        for key in 0..10 {
            let mut new = new(STORE);
            new.key = Some(key.to_string());
            created += u32::from(!inbox.session().ask(new).await.unwrap().joined);
        }
        created
    };
    let created = race(async || world.agent("bot").await, ask_all).await;
    assert_eq!(created.iter().sum::<u32>(), 10);
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 10);
}

async fn a_request_settles_once_and_is_counted_right(world: World) {
    let (bot, mut ids) = (world.agent("bot").await, Vec::new());
    for _ in 0..12 {
        ids.push(ask(&bot, STORE).await);
    }
    let answer_ten = |inbox: Inbox, number: usize| {
        let ids = ids[..10].to_vec();
        async move {
            let mut won = Vec::new();
            for id in ids {
                let answer = handraise::Answer::new().text("q1", number.to_string());
                match inbox.answer(&id, &answer, &person("ada")).await {
                    Ok(record) => won.push(record.result),
                    Err(error) => assert!(matches!(error, Error::Settled(_)), "{error}"),
                }
            }
            won
        }
    };
    let won = race(async || world.person("ada").await, answer_ten)
        .await
        .concat();
    assert_eq!(won.len(), 10);
    for result in won {
        assert_eq!(world.owner.get(&result.id).await.unwrap().result, result);
    }
    assert_eq!(bot.count(&Query::pending()).await.unwrap(), 2);
    world.owner.delete(&ids[11]).await.unwrap();
    assert_eq!(world.owner.count(&Query::pending()).await.unwrap(), 1);
}

async fn a_deadline_and_an_answer_do_not_both_win(world: World) {
    let mut new = new(STORE);
    new.expire_after = Some(Duration::from_secs(600));
    let id = world.owner.ask(new).await.unwrap().record.result.id;
    // One process's clock has passed the deadline, and the other's has not.
    let early = Inbox::connect(world.store.clone(), Options::new())
        .await
        .unwrap();
    world.skip(601);
    let (answer, ada) = (choice("SQLite"), person("ada"));
    let (answered, read) = tokio::join!(early.answer(&id, &answer, &ada), world.owner.get(&id));
    let expected = answered.map_or(Status::Expired, |_| Status::Answered);
    assert_eq!(read.unwrap().status(), expected);
    assert_eq!(early.get(&id).await.unwrap().status(), expected);
}

async fn an_answer_that_wins_is_dated_before_its_deadline(world: World) {
    const ROUNDS: u64 = 30;
    // A second passes at each look at the clock, so the deadlines fall between any two steps.
    let (start, looks) = (Timestamp::now(), AtomicU64::new(0));
    let clock = move || start + Duration::from_secs(looks.fetch_add(1, Ordering::SeqCst));
    let inbox = Inbox::connect(world.store.clone(), Options::new().clock(clock));
    let (inbox, mut wins) = (inbox.await.unwrap(), 0);
    for seconds in 1..=ROUNDS {
        let mut new = new(&format!(r#"{{"question": "Store {seconds}?"}}"#));
        new.expire_after = Some(Duration::from_secs(seconds));
        let id = inbox.ask(new).await.unwrap().record.result.id;
        let answer = Answer::new().text("q1", "Either");
        match inbox.answer(&id, &answer, &person("ada")).await {
            Ok(record) => {
                assert!(record.settled_at < record.expires_at, "{record:?}");
                wins += 1;
            }
            Err(Error::Settled(record)) => assert_eq!(record.status(), Status::Expired),
            Err(error) => panic!("{error}"),
        }
    }
    assert!((1..ROUNDS).contains(&wins), "one side always wins");
}

async fn one_answer_is_remembered(world: World) {
    let (bot, mut ids) = (world.agent("bot").await, Vec::new());
    for _ in 0..RACERS {
        ids.push(ask(&bot, STORE).await);
    }
    let remember = |inbox: Inbox, number: usize| {
        let (id, answer) = (ids[number].clone(), choice("SQLite").remembered());
        async move { inbox.answer(&id, &answer, &person("ada")).await.unwrap() }
    };
    race(async || world.person("ada").await, remember).await;
    assert_eq!(world.owner.remembered().await.unwrap().len(), 1);
}

async fn no_vote_is_lost_or_counted_twice(mut world: World) {
    const PEOPLE: [&str; 4] = ["ada", "bob", "cy", "dana"];
    let rule = json!({"name": "all", "people": PEOPLE, "quorum": 3});
    world.set_rules(json!([rule])).await;
    let (bot, mut ids) = (world.agent("bot").await, Vec::new());
    for _ in 0..10 {
        ids.push(ask(&bot, DEPLOY).await);
    }
    // Each person votes from two processes at once.
    let name_of = |number: usize| PEOPLE[number % PEOPLE.len()];
    let opened = AtomicU64::new(0);
    let open = async || {
        let number = opened.fetch_add(1, Ordering::SeqCst);
        world.person(name_of(number as usize)).await
    };
    let allow_all = |inbox: Inbox, number: usize| {
        let (ids, name) = (ids.clone(), name_of(number));
        async move {
            let mut counted = Vec::new();
            for id in ids {
                match inbox.answer(&id, &choice("Allow"), &voter(name)).await {
                    Ok(_) => counted.push((id, name)),
                    Err(error) => assert!(matches!(error, Error::Settled(_)), "{error}"),
                }
            }
            counted
        }
    };
    let counted = race(open, allow_all).await.concat();
    for id in ids {
        let result = bot.get(&id).await.unwrap().result;
        let told = counted.iter().filter(|it| it.0 == id).map(|it| it.1);
        let mut told = Vec::from_iter(told);
        let mut stored = names(&result.votes).repeat(2);
        told.sort_unstable();
        stored.sort_unstable();
        assert!(
            result.is_approved() && result.votes.len() == 3,
            "{result:?}"
        );
        assert_eq!(told, stored);
    }
    assert_eq!(bot.count(&Query::pending()).await.unwrap(), 0);
}

async fn a_trace_has_every_vote_that_was_acknowledged(mut world: World) {
    let rule = json!({"name": "both", "people": ["ada", "bob"], "quorum": 2});
    world.set_rules(json!([rule])).await;
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let (allow, person, other) = (choice("Allow"), voter("ada"), world.owner.clone());
    for round in 0..20 {
        let id = ask(&bot, DEPLOY).await;
        let (voted, ..) = tokio::join!(
            ada.answer(&id, &allow, &person),
            world.owner.delete(&id),
            other.delete(&id)
        );
        let traces = world.owner.traces().await.unwrap();
        assert_eq!((traces.len(), &traces[round].id), (round + 1, &id));
        match voted {
            Ok(record) => assert_eq!(names(&traces[round].votes), names(&record.result.votes)),
            Err(error) => assert!(matches!(error, Error::NotFound { .. }), "{error}"),
        }
    }
}

async fn a_follower_misses_no_change(world: World) {
    let mut changes = world.owner.changes().await.unwrap();
    let ask_many = async |inbox: Inbox, _| {
        let mut ids = Vec::new();
        for _ in 0..25 {
            ids.push(ask(&inbox, STORE).await);
        }
        ids
    };
    let asked = race(async || world.agent("bot").await, ask_many).await;
    let mut unheard: HashSet<_> = asked.into_iter().flatten().collect();
    while !unheard.is_empty() {
        match changes.next().await {
            Change::Request(id) => drop(unheard.remove(&id)),
            other => panic!("{other:?}"),
        }
    }
}

async fn one_rival_gets_a_claim_until_it_is_frozen(world: World) {
    let open = async || {
        Inbox::connect(world.store.clone(), Options::new())
            .await
            .unwrap()
    };
    let claim = async |inbox: Inbox, _| inbox.owner().unwrap().claim("job").await.unwrap();
    let held = Vec::from_iter(race(open, claim).await.into_iter().flatten());
    assert_eq!(held.len(), 1);

    // By this later clock, the holder has not renewed its claim for a minute.
    world.skip(60);
    let taken = world.owner.owner().unwrap().claim("job").await.unwrap();
    assert!(taken.is_some() && !held[0].is_held().await);
}
