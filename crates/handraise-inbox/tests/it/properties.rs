//! Seeded runs of random operations, against what must hold after any of them.

use std::collections::HashMap;
use std::time::Duration;

use handraise::{AskResult, Status};
use handraise_inbox::{Deadlines, Error, OnDeadline, Query};
use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::TestRunner;

use crate::world::{Kind, STORE, World, choice, new, person};

on_every_store!(no_sequence_settles_a_request_twice);

#[derive(Clone, Copy, Debug)]
enum Step {
    Ask {
        call: usize,
        key: Option<u8>,
        expires: bool,
    },
    Answer {
        label: &'static str,
        remember: bool,
    },
    Decline,
    Withdraw,
    Supersede,
    Draft,
    Collect,
    Forget,
    Leave,
    Skip(i64),
}

const CALLS: [&str; 3] = [
    STORE,
    r#"{"question": "And for tests?", "options": ["SQLite", "Postgres"]}"#,
    r#"{"kind": "approval", "question": "Drop one?", "options": ["SQLite", "Postgres"], "recommended": 0}"#,
];

/// Each step, with which of two parties takes it and how many requests back its target is.
fn steps() -> impl Strategy<Value = Vec<(Step, usize, usize)>> {
    let labels = prop::sample::select(&["SQLite", "Postgres", "no such label"][..]);
    let step = prop_oneof![
        5 => (0..CALLS.len(), prop::option::weighted(0.2, 0..3u8), any::<bool>())
            .prop_map(|(call, key, expires)| Step::Ask { call, key, expires }),
        4 => (labels, prop::bool::weighted(0.2)).prop_map(|(label, remember)| Step::Answer { label, remember }),
        8 => prop::sample::select(&[Step::Decline, Step::Withdraw, Step::Supersede, Step::Draft, Step::Collect, Step::Forget, Step::Leave][..]),
        2 => (-300..900i64).prop_map(Step::Skip),
    ];
    prop::collection::vec((step, 0..2usize, 0..3usize), 60)
}

async fn no_sequence_settles_a_request_twice(world: World) {
    let (mut runner, mut seen) = (TestRunner::deterministic(), Vec::new());
    for _ in 0..if world.kind == Kind::Sqlite { 30 } else { 6 } {
        let steps = steps().new_tree(&mut runner).unwrap().current();
        seen.extend(run(World::new(world.kind).await, &steps).await);
    }
    use Status::*;
    for status in [
        Answered, Declined, Withdrawn, Expired, Defaulted, Remembered,
    ] {
        assert!(seen.contains(&status), "no run reached {status}");
    }
}

async fn run(mut world: World, steps: &[(Step, usize, usize)]) -> Vec<Status> {
    world
        .set_deadlines(Deadlines::new(
            Duration::from_secs(600),
            OnDeadline::Recommended,
        ))
        .await;
    let names = ["ada", "ben"];
    let people = [world.person(names[0]).await, world.person(names[1]).await];
    let bot = world.agent("bot").await;
    let mut sessions = [bot.session(), bot.session()];
    let (mut ids, mut settled) = (
        vec!["nothing0".to_owned()],
        HashMap::<String, AskResult>::new(),
    );

    for (number, &(step, party, back)) in steps.iter().enumerate() {
        let id = &ids[ids.len().saturating_sub(back + 1)].clone();
        let (inbox, who) = (&people[party], &person(names[party]));
        let acknowledged = match step {
            Step::Ask { call, key, expires } => {
                let mut new = new(CALLS[call]);
                (new.key, new.expire_after) = (
                    key.map(|key| key.to_string()),
                    expires.then_some(Duration::from_secs(300)),
                );
                let asked = sessions[party].ask(new).await.map(|asked| asked.record);
                ids.extend(asked.iter().map(|record| record.id().to_owned()));
                asked.map(Some)
            }
            Step::Answer { label, remember } => {
                let mut answer = choice(label);
                answer.remember = remember;
                inbox.answer(id, &answer, who).await.map(Some)
            }
            Step::Decline => inbox.decline(id, None, who).await.map(Some),
            Step::Withdraw => bot.withdraw(id).await.map(Some),
            Step::Supersede => inbox
                .supersede(id, &choice("Postgres"), who)
                .await
                .map(Some),
            Step::Draft => inbox
                .save_draft(id, &who.name, &choice("Postgres"))
                .await
                .map(|()| None),
            Step::Collect => bot.collect(id).await.map(|()| None),
            Step::Forget => inbox.forget(id).await.map(|()| None),
            Step::Leave => {
                std::mem::replace(&mut sessions[party], bot.session())
                    .close()
                    .await;
                Ok(None)
            }
            Step::Skip(seconds) => {
                world.skip(seconds);
                Ok(None)
            }
        };
        let told = match acknowledged {
            Ok(record) => record,
            Err(Error::Settled(record)) => Some(*record),
            Err(error @ (Error::Store(_) | Error::Unavailable(_))) => panic!("{error}"),
            Err(_) => None,
        };
        let stored = world.owner.list_all(&Query::all()).await.unwrap();
        for record in told.iter().chain(&stored) {
            if record.status().is_settled() {
                settled
                    .entry(record.id().to_owned())
                    .or_insert_with(|| record.result.clone());
            }
            let first = settled.get(record.id());
            assert!(
                first.is_none_or(|first| *first == record.result),
                "{first:?} became {record:?} after {:?}",
                &steps[..=number]
            );
            let is_unasked = matches!(record.status(), Status::Defaulted | Status::Remembered);
            assert!(
                !(is_unasked && record.request.kind == handraise::Kind::Approval),
                "{record:?}"
            );
        }
    }
    settled.values().map(|result| result.status).collect()
}
