//! Asking twice: a retry is one question, yet no answer is spent twice.

use handraise::Status;
use handraise_inbox::{Error, Inbox, Join, NewRequest, Presence, Query};
use tokio::task::JoinSet;

use crate::world::{Kind, STORE, World, ask, new, person};

on_every_store!(
    a_retry_joins_once_its_asker_has_left,
    any_difference_makes_a_new_question,
    an_answer_is_there_for_ten_minutes_and_one_asker,
    only_a_persons_word_is_joined,
    an_approval_joins_only_by_key,
    a_key_holds_at_any_age,
    racing_retries_never_share,
    over_http_a_stranger_joins_only_within_a_conversation,
    a_call_that_joins_keeps_its_expiry,
    a_call_that_joins_without_waiting_has_gone_ahead,
);

async fn id_of(inbox: &Inbox, new: NewRequest) -> String {
    inbox.ask(new).await.unwrap().record.result.id
}

fn keyed(call: &str, key: &str) -> NewRequest {
    let mut new = new(call);
    new.key = Some(key.to_owned());
    new
}

async fn a_retry_joins_once_its_asker_has_left(world: World) {
    let first = world.agent("bot").await.session();
    let id = first.ask(new(STORE)).await.unwrap().record.result.id;
    let again = first.ask(new(STORE)).await.unwrap();
    assert_eq!((again.joined, again.record.id()), (true, &*id));

    let second = world.agent("bot").await.session();
    assert!(!second.ask(new(STORE)).await.unwrap().joined);
    first.close().await;
    assert_eq!(id_of(&world.agent("bot").await, new(STORE)).await, id);
}

async fn any_difference_makes_a_new_question(world: World) {
    let bot = world.agent("bot").await;
    let id = ask(&bot, STORE).await;
    let changes: [fn(&mut NewRequest); 9] = [
        |new| new.asker.project += "2",
        |new| new.asker.folder = Some("/src".to_owned()),
        |new| new.asker.conversation = Some("c".to_owned()),
        |new| new.call.request.context = Some("more".to_owned()),
        |new| new.call.request.questions[0].options[1].label += "QL",
        |new| new.join = Join::Never,
        |new| new.join = Join::Own,
        |new| new.asker.machine = Some("ci-3".to_owned()),
        |new| new.asker.branch = Some("fix".to_owned()),
    ];
    for (number, change) in changes.iter().enumerate() {
        let mut new = new(STORE);
        change(&mut new);
        assert!(!bot.ask(new).await.unwrap().joined, "change {number}");
    }
    assert!(
        !world
            .agent("other")
            .await
            .ask(new(STORE))
            .await
            .unwrap()
            .joined
    );
    assert_eq!(id_of(&bot, new(STORE)).await, id);
}

async fn an_answer_is_there_for_ten_minutes_and_one_asker(world: World) {
    let bot = world.agent("bot").await;
    let id = ask(&bot, STORE).await;
    world.choose(&id, "SQLite").await;
    world.skip(9 * 60);
    assert_eq!(id_of(&bot, new(STORE)).await, id);
    bot.collect(&id).await.unwrap();

    let next = id_of(&bot, new(STORE)).await;
    assert_ne!(next, id);
    world.choose(&next, "SQLite").await;
    world.skip(10 * 60 + 1);
    assert_eq!(
        bot.ask(new(STORE)).await.unwrap().record.status(),
        Status::Pending
    );
}

async fn only_a_persons_word_is_joined(world: World) {
    let bot = world.agent("bot").await;
    let withdrawn = ask(&bot, STORE).await;
    bot.withdraw(&withdrawn).await.unwrap();
    let declined = id_of(&bot, new(STORE)).await;
    assert_ne!(declined, withdrawn);
    world
        .person("ada")
        .await
        .decline(&declined, None, &person("ada"))
        .await
        .unwrap();
    assert_eq!(id_of(&bot, new(STORE)).await, declined);
}

async fn an_approval_joins_only_by_key(world: World) {
    let (bot, deploy) = (
        world.agent("bot").await,
        r#"{"kind": "approval", "question": "Deploy?"}"#,
    );
    assert_ne!(
        id_of(&bot, new(deploy)).await,
        id_of(&bot, new(deploy)).await
    );
    assert_eq!(
        id_of(&bot, keyed(deploy, "k")).await,
        id_of(&bot, keyed(deploy, "k")).await
    );
}

#[tokio::test]
async fn a_key_finds_a_request_of_which_an_earlier_release_ignored_a_field() {
    let world = World::new(Kind::Sqlite).await;
    let bot = world.agent("bot").await;
    let call = r#"{"question": "How many?", "type": "number", "required": true}"#;
    let mut as_it_was_read = keyed(call, "k");
    let question = &mut as_it_was_read.call.request.questions[0];
    (question.input, question.required) = (None, false);
    let id = id_of(&bot, as_it_was_read).await;
    assert_eq!(id_of(&bot, keyed(call, "k")).await, id);
}

async fn a_key_holds_at_any_age(world: World) {
    let bot = world.agent("bot").await;
    for key in ["k", " spaced\tключ\n"] {
        let id = id_of(&bot, keyed(STORE, key)).await;
        world.choose(&id, "SQLite").await;
        bot.collect(&id).await.unwrap();
        world.skip(365 * 86_400);
        assert_eq!(id_of(&bot, keyed(STORE, key)).await, id);

        let refused = bot.ask(keyed(r#"{"question": "Else?"}"#, key)).await;
        assert!(
            matches!(&refused, Err(Error::KeyReused { key: given, id: owner, .. }) if given == key && *owner == id),
            "{refused:?}"
        );
        let mut elsewhere = keyed(STORE, key);
        elsewhere.asker.project += "2";
        assert_ne!(id_of(&bot, elsewhere).await, id);
        assert_ne!(
            id_of(&world.agent("other").await, keyed(STORE, key)).await,
            id
        );
    }
}

async fn racing_retries_never_share(world: World) {
    ask(&world.agent("bot").await, STORE).await;
    let mut sessions = Vec::new();
    for _ in 0..6 {
        sessions.push(world.agent("bot").await.session());
    }
    let race = sessions
        .iter()
        .cloned()
        .map(|session| async move { session.ask(new(STORE)).await.unwrap() });
    let asked = JoinSet::from_iter(race).join_all().await;
    assert_eq!(asked.iter().filter(|asked| asked.joined).count(), 1);
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 6);
}

async fn over_http_a_stranger_joins_only_within_a_conversation(world: World) {
    let (bot, mut new) = (world.agent("bot").await, new(STORE));
    new.asker.conversation = None;
    let first = bot.session();
    first.ask(new.clone()).await.unwrap();
    assert!(first.ask(new.clone()).await.unwrap().joined);
    first.close().await;
    let stranger = bot.session().ask(new).await.unwrap();
    assert_eq!(stranger.joined, world.kind != Kind::Remote);
}

async fn a_call_that_joins_keeps_its_expiry(world: World) {
    let (bot, mut new) = (world.agent("bot").await, new(STORE));
    let id = ask(&bot, STORE).await;
    new.expire_after = Some(std::time::Duration::from_secs(300));
    assert_eq!(id_of(&bot, new).await, id);
    world.skip(301);
    assert_eq!(bot.get(&id).await.unwrap().status(), Status::Expired);
}

async fn a_call_that_joins_without_waiting_has_gone_ahead(world: World) {
    let (bot, mut new) = (world.agent("bot").await, new(STORE));
    let id = ask(&bot, STORE).await;
    new.call.request.wait = false;
    let joined = bot.ask(new).await.unwrap().record;
    let stored = bot.get(&id).await.unwrap();
    assert_eq!(stored.result, joined.result);
    assert!(!stored.request.wait && stored.presence == Presence::Ahead);
}
