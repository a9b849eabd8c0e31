//! A request settles once, and its waiter gets exactly that.

use std::time::Duration;

use handraise::{Answer, AskTool, Decider, Status, Via};
use handraise_inbox::{Change, Error, Person, Presence, Query};
use tokio::task::JoinSet;

use crate::world::{STORE, World, ask, choice, new, person};

on_every_store!(
    a_waiter_wakes_with_the_answer,
    only_collecting_collects,
    a_bad_answer_leaves_it_pending,
    the_first_answer_wins,
    of_many_racers_one_wins,
    declining_and_withdrawing_settle,
    many_waiters_get_their_own_answers,
    a_draft_is_one_persons,
    a_lost_race_is_recorded,
    surfaces_hear_of_changes,
    an_inbox_is_a_handler,
    a_future_that_is_left_unpolled_holds_nobody_up,
);

async fn a_waiter_wakes_with_the_answer(world: World) {
    let session = world.agent("bot").await.session();
    let asked = session.ask(new(STORE)).await.unwrap();
    let id = asked.record.id();
    assert_eq!(
        (asked.joined, asked.record.status(), &asked.record.result.by),
        (false, Status::Pending, &None)
    );
    let timed_out = session
        .wait(id, Some(Duration::from_millis(20)))
        .await
        .unwrap();
    assert_eq!(
        (timed_out.status(), timed_out.presence),
        (Status::Pending, Presence::Waiting)
    );

    let answer = choice("Postgres")
        .text("q1", "version 17")
        .note_on("q1", "for now")
        .with_note("thanks");
    let (waited, answered) = tokio::join!(session.wait(id, None), world.answer(id, &answer));
    let result = waited.unwrap().result;
    assert_eq!((&result, result.to_answer()), (&answered.result, answer));
    let by = result.by.unwrap();
    assert_eq!(
        (by.kind, &*by.name, by.via),
        (Decider::Person, "ada", Some(Via::Terminal))
    );
}

async fn only_collecting_collects(world: World) {
    let bot = world.agent("bot").await;
    let id = &ask(&bot, STORE).await;
    bot.collect(id).await.unwrap();
    world.choose(id, "SQLite").await;
    bot.session().wait(id, None).await.unwrap();
    bot.list(&Query::all()).await.unwrap();
    assert!(!bot.get(id).await.unwrap().collected);
    bot.collect(id).await.unwrap();
    let again = bot.session().wait(id, None).await.unwrap();
    assert_eq!((again.collected, again.status()), (true, Status::Answered));
}

async fn a_bad_answer_leaves_it_pending(world: World) {
    let call =
        r#"{"questions": [{"question": "Which?", "options": ["A", "B"], "allowText": false}]}"#;
    let (id, ada) = (
        &ask(&world.agent("bot").await, call).await,
        world.person("ada").await,
    );
    for answer in [
        Answer::new(),
        Answer::new().with_note("only a note"),
        Answer::new().select("q2", ["A"]),
        choice("C"),
        Answer::new().select("q1", ["A", "B"]),
        Answer::new().text("q1", "own words"),
        choice("A").with_note("x".repeat(1 << 20)),
    ] {
        let refused = ada.answer(id, &answer, &person("ada")).await;
        assert!(matches!(refused, Err(Error::Answer(_))), "{refused:?}");
    }
    assert_eq!(ada.get(id).await.unwrap().status(), Status::Pending);
    for id in ["zzzzzzzz", "", "..", "a/b"] {
        let missing = ada.answer(id, &choice("A"), &person("ada")).await;
        assert!(
            matches!(missing, Err(Error::NotFound { .. })),
            "{missing:?}"
        );
    }
}

async fn the_first_answer_wins(world: World) {
    let (bot, ada, ben) = (
        world.agent("bot").await,
        world.person("ada").await,
        world.person("ben").await,
    );
    let id = &ask(&bot, STORE).await;
    let first = world.choose(id, "SQLite").await;
    assert_eq!(world.choose(id, "SQLite").await, first);
    for late in [
        ben.answer(id, &choice("SQLite"), &person("ben")).await,
        ada.answer(id, &choice("Postgres"), &person("ada")).await,
        ada.decline(id, None, &person("ada")).await,
        bot.withdraw(id).await,
    ] {
        let message = late.unwrap_err().to_string();
        assert_eq!(
            message,
            format!("request {id} was already answered by ada via terminal: SQLite")
        );
    }
    assert_eq!(bot.get(id).await.unwrap(), first);
}

async fn of_many_racers_one_wins(world: World) {
    let id = ask(&world.agent("bot").await, STORE).await;
    let mut inboxes = Vec::new();
    for number in 0..8 {
        let name = format!("person-{number}");
        inboxes.push((world.person(&name).await, name, id.clone()));
    }
    let race = inboxes.into_iter().map(|(inbox, name, id)| async move {
        inbox
            .answer(&id, &Answer::new().text("q1", &name), &person(&name))
            .await
    });
    let outcomes = JoinSet::from_iter(race).join_all().await;
    let stored = world.owner.get(&id).await.unwrap();
    assert_eq!(outcomes.iter().flatten().collect::<Vec<_>>(), [&stored]);
    for lost in outcomes.into_iter().filter_map(Result::err) {
        assert!(
            matches!(&lost, Error::Settled(winner) if **winner == stored),
            "{lost:?}"
        );
    }
}

async fn declining_and_withdrawing_settle(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let id = &ask(&bot, STORE).await;
    ada.decline(id, Some("not now"), &person("ada"))
        .await
        .unwrap();
    let declined = bot.settled(id).await.unwrap().result;
    assert_eq!(
        (
            declined.status,
            declined.note.as_deref(),
            declined.answers.len()
        ),
        (Status::Declined, Some("not now"), 0)
    );

    let id = &ask(&bot, STORE).await;
    let withdrawn = bot.withdraw(id).await.unwrap();
    assert_eq!(bot.withdraw(id).await.unwrap(), withdrawn);
    assert_eq!(
        (withdrawn.status(), withdrawn.result.by.unwrap().kind),
        (Status::Withdrawn, Decider::Agent)
    );
}

async fn many_waiters_get_their_own_answers(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let (mut waiters, mut ids) = (JoinSet::new(), Vec::new());
    for _ in 0..30 {
        let session = bot.session();
        let id = session.ask(new(STORE)).await.unwrap().record.result.id;
        ids.push(id.clone());
        waiters.spawn(async move { (session.wait(&id, None).await.unwrap(), id) });
    }
    for id in ids.iter().rev() {
        ada.answer(id, &Answer::new().text("q1", id), &person("ada"))
            .await
            .unwrap();
    }
    for (record, id) in waiters.join_all().await {
        assert_eq!(record.result.answers[0].text, Some(id));
    }
}

async fn a_draft_is_one_persons(world: World) {
    let (ada, ben) = (world.person("ada").await, world.person("ben").await);
    let id = &ask(&world.agent("bot").await, STORE).await;
    let half = Answer::new().text("q1", "half a thou");
    ben.save_draft(id, "ben", &half).await.unwrap();
    assert_eq!(ada.draft(id, "ada").await.unwrap(), None);
    ada.save_draft(id, "ada", &choice("SQLite")).await.unwrap();
    assert_eq!(ada.get(id).await.unwrap().status(), Status::Pending);

    world.choose(id, "SQLite").await;
    assert_eq!(ada.draft(id, "ada").await.unwrap(), None);
    assert_eq!(
        world.person("ben").await.draft(id, "ben").await.unwrap(),
        Some(half)
    );
    ben.save_draft(id, "ben", &Answer::new()).await.unwrap();
    assert_eq!(ben.draft(id, "ben").await.unwrap(), None);
}

async fn a_lost_race_is_recorded(world: World) {
    let (ada, at_host) = (world.person("ada").await, Person::new("ada", Via::Host));
    let id = &ask(&world.agent("bot").await, STORE).await;
    let early = ada.supersede(id, &choice("Postgres"), &at_host).await;
    assert!(matches!(early, Err(Error::Invalid(_))), "{early:?}");
    let first = world.choose(id, "SQLite").await;
    let record = ada
        .supersede(id, &choice("Postgres"), &at_host)
        .await
        .unwrap();
    assert_eq!((&record.result, record.collected), (&first.result, true));
    assert_eq!(
        record.superseded_by.unwrap().to_answer(),
        choice("Postgres")
    );
}

async fn surfaces_hear_of_changes(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let mut changes = ada.changes().await.unwrap();
    let id = ask(&bot, STORE).await;
    while changes.next().await != Change::Request(id.clone()) {}
    bot.withdraw(&id).await.unwrap();
    while changes.next().await != Change::Request(id.clone()) {}
}

async fn an_inbox_is_a_handler(world: World) {
    let tool: AskTool = AskTool::new(world.agent("bot").await);
    let answer = async {
        let mut changes = world.owner.changes().await.unwrap();
        loop {
            match world
                .owner
                .list(&Query::pending())
                .await
                .unwrap()
                .requests
                .pop()
            {
                Some(record) => break world.choose(record.id(), "Postgres").await,
                None => drop(changes.next().await),
            }
        }
    };
    // The tool has no `wait` beside it, so it waits whatever the call says.
    let call = STORE.replacen('{', r#"{"wait": false, "#, 1);
    let (output, record) = tokio::join!(tool.call(&call), answer);
    let output = format!("{output:?}");
    assert!(
        output.contains("Postgres") && output.contains(record.id()),
        "{output}"
    );
    assert!(world.owner.get(record.id()).await.unwrap().collected);
}

async fn a_future_that_is_left_unpolled_holds_nobody_up(world: World) {
    let bot = world.agent("bot").await;
    let id = &ask(&bot, STORE).await;
    let mut forgotten: Vec<_> = (0..20).map(|_| Box::pin(bot.get(id))).collect();
    for future in &mut forgotten {
        let _ = future
            .as_mut()
            .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
    }
    assert_eq!(bot.get(id).await.unwrap().id(), id);
}
