//! Nothing takes a call round the rule that applies to it.

use std::time::Duration;

use handraise::Status;
use handraise_inbox::{Asked, Deadlines, Error, OnDeadline, Query};
use serde_json::{Value, json};

use crate::voting::{DEPLOY, is_forbidden, is_invalid, two_of_three, voter};
use crate::world::{STORE, World, ask, choice, new};

on_every_store!(
    a_call_that_cannot_pass_is_not_stored,
    an_action_that_needs_several_votes_cannot_be_edited,
    one_voter_may_edit_an_action,
    no_answer_is_recalled_or_remembered,
    a_deadline_takes_no_recommendation,
    a_call_joins_no_looser_request,
    a_key_finds_no_looser_request,
    a_key_outlives_its_rule,
    a_retry_is_the_same_call,
    a_retry_key_that_is_used_again_finds_no_looser_request,
    no_answer_supersedes_a_result,
);

const EDITABLE: &str = r#"{"action": {"tool": "refund", "input": {"cents": 5}, "editable": true}}"#;

fn rule(people: &[&str], quorum: usize) -> Value {
    json!([{"name": "production", "people": people, "quorum": quorum}])
}

async fn keyed(world: &World, key: &str, call: &str) -> Result<Asked, Error> {
    let mut new = new(call);
    new.key = Some(key.to_owned());
    world.agent("bot").await.ask(new).await
}

async fn a_call_that_cannot_pass_is_not_stored(mut world: World) {
    world.set_rules(rule(&["ada", "bob"], 2)).await;
    let bot = world.agent("bot").await;
    for (field, value, cause) in [
        ("rule", "other", "demands"),
        ("requestedBy", "ada", "never"),
        ("requestedBy", &"x".repeat(513), "longer than"),
    ] {
        let call = json!({"action": {"tool": "deploy"}, field: value}).to_string();
        is_invalid(bot.ask(new(&call)).await, cause);
        is_invalid(keyed(&world, "k", &call).await, cause);
    }
    assert_eq!(bot.count(&Query::all()).await.unwrap(), 0);
}

async fn an_action_that_needs_several_votes_cannot_be_edited(mut world: World) {
    world.set_rules(two_of_three()).await;
    // A call with files cannot be read again from what was stored of it.
    let mut call: Value = serde_json::from_str(EDITABLE).unwrap();
    call["attachments"] = json!([{"name": "why.txt", "data": "aGk="}]);
    let call = call.to_string();
    let record = keyed(&world, "k", &call).await.unwrap().record;
    assert!(!record.request.action.as_ref().unwrap().editable);
    assert!(record.result.repairs.concat().contains("`action.editable`"));

    let edit = choice("Allow").with_input(json!({"cents": 6}));
    let refusal = world.vote(record.id(), "ada", &edit).await;
    assert!(matches!(refusal, Err(Error::Answer(_))), "{refusal:?}");
    for rules in [two_of_three(), json!([])] {
        world.set_rules(rules).await;
        let again = keyed(&world, "k", &call).await.unwrap();
        assert_eq!(again.record.id(), record.id());
    }
}

async fn one_voter_may_edit_an_action(mut world: World) {
    world.set_rules(rule(&["ada", "bob"], 1)).await;
    let id = ask(&world.agent("bot").await, EDITABLE).await;
    let edit = |cents| choice("Allow").with_input(json!({"cents": cents}));
    let result = world.vote(&id, "ada", &edit(6)).await.unwrap().result;
    assert!(result.action().unwrap().edited && result.votes.len() == 1);
    let other = world.vote(&id, "ada", &edit(7)).await;
    assert!(matches!(other, Err(Error::Settled(_))), "{other:?}");
}

async fn no_answer_is_recalled_or_remembered(mut world: World) {
    let earlier = ask(&world.agent("bot").await, STORE).await;
    world.answer(&earlier, &choice("SQLite").remembered()).await;
    let (bot, id) = world.ruled(STORE).await;
    assert_eq!(bot.get(&id).await.unwrap().status(), Status::Pending);

    let answer = choice("Postgres").remembered();
    is_forbidden(world.vote(&id, "eve", &answer).await, "not one of");
    // Any one of the people answers a question. The second time is how a `--remember` is added.
    for _ in 0..2 {
        let record = world.vote(&id, "bob", &answer).await.unwrap();
        assert_eq!(record.status(), Status::Answered);
        assert!(!record.remember && record.result.votes.is_empty());
    }
    let remembered = world.owner.remembered().await.unwrap();
    assert_eq!(
        Vec::from_iter(remembered.iter().map(|it| it.id())),
        [earlier]
    );
}

async fn a_deadline_takes_no_recommendation(mut world: World) {
    let deadlines = Deadlines::new(Duration::from_secs(600), OnDeadline::Recommended);
    world.set_deadlines(deadlines).await;
    let (bot, id) = world.ruled(STORE).await;
    let foreseen = bot.get(&id).await.unwrap().on_deadline;
    assert_eq!(foreseen, Some(OnDeadline::Expire));
    world.skip(601);
    assert_eq!(bot.get(&id).await.unwrap().status(), Status::Expired);
}

async fn a_call_joins_no_looser_request(mut world: World) {
    let join = async |world: &World| world.agent("bot").await.ask(new(STORE)).await.unwrap();
    let unruled = join(&world).await.record;
    world.choose(unruled.id(), "SQLite").await;
    for people in [&["ada", "bob"][..], &["ada"]] {
        world.set_rules(rule(people, 1)).await;
        let (first, second) = (join(&world).await, join(&world).await);
        assert!(!first.joined && second.joined);
        assert_eq!(second.record.rule.unwrap().people, people);
    }
}

async fn a_key_finds_no_looser_request(mut world: World) {
    let unruled = keyed(&world, "before", DEPLOY).await.unwrap().record;
    world.choose(unruled.id(), "Allow").await;
    world.set_rules(two_of_three()).await;
    is_invalid(keyed(&world, "before", DEPLOY).await, "use a new key");

    keyed(&world, "k", DEPLOY).await.unwrap();
    let for_ada = DEPLOY.replacen('{', r#"{"requestedBy": "ada", "#, 1);
    is_invalid(keyed(&world, "k", &for_ada).await, "use a new key");
    let mut only_later = rule(&["ada", "bob"], 2);
    only_later[0]["escalate"] = json!({"after": "1h", "people": ["cy", "dana"]});
    for stricter in [
        rule(&["ada", "bob", "cy", "dana"], 3),
        rule(&["ada", "bob", "dana"], 2),
        rule(&["ada", "bob", "cy"], 2),
        only_later,
    ] {
        world.set_rules(stricter).await;
        is_invalid(keyed(&world, "k", DEPLOY).await, "use a new key");
    }
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 2);
}

async fn a_key_outlives_its_rule(mut world: World) {
    let call = DEPLOY.replacen('{', r#"{"rule": "production", "#, 1);
    world.set_rules(rule(&["ada", "bob"], 2)).await;
    let first = keyed(&world, "k", &call).await.unwrap().record;
    for rules in [
        rule(&["ada", "bob", "cy"], 2),
        rule(&["bob", "ada"], 1),
        json!([]),
    ] {
        world.set_rules(rules).await;
        let again = keyed(&world, "k", &call).await.unwrap().record;
        assert_eq!((again.id(), &again.rule), (first.id(), &first.rule));
    }
    // A request under no rule meets no demand.
    keyed(&world, "unruled", DEPLOY).await.unwrap();
    is_invalid(keyed(&world, "unruled", &call).await, "demands");
}

async fn a_retry_is_the_same_call(mut world: World) {
    let mut new = new(&DEPLOY.replacen('{', r#"{"requestedBy": "ada", "#, 1));
    new.retry_key = Some("r".to_owned());
    let first = world.agent("bot").await.ask(new.clone()).await.unwrap();
    for rules in [two_of_three(), rule(&["ada", "bob"], 2)] {
        world.set_rules(rules).await;
        let again = world.agent("bot").await.ask(new.clone()).await.unwrap();
        assert_eq!(again.record.id(), first.record.id());
    }
}

async fn a_retry_key_that_is_used_again_finds_no_looser_request(mut world: World) {
    let retried = async |world: &World, key: &str, further: &str| {
        let mut new = new(&DEPLOY.replacen('{', &format!("{{{further}"), 1));
        new.retry_key = Some(key.to_owned());
        world.agent("bot").await.ask(new).await
    };
    let unruled = retried(&world, "before", "").await.unwrap().record;
    world.choose(unruled.id(), "Allow").await;
    world.set_rules(two_of_three()).await;
    let demanding = retried(&world, "before", r#""rule": "production","#).await;
    is_invalid(demanding, "use a new key");
    world.owner.collect(unruled.id()).await.unwrap();
    is_invalid(retried(&world, "before", "").await, "use a new key");

    let ruled = retried(&world, "r", "").await.unwrap().record;
    world.allow(ruled.id(), "ada").await;
    let her_own = retried(&world, "r", r#""requestedBy": "ada","#).await;
    is_invalid(her_own, "use a new key");
}

async fn no_answer_supersedes_a_result(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    world.vote(&id, "bob", &choice("Deny")).await.unwrap();
    let (ada, allow) = (world.person("ada").await, choice("Allow"));
    is_forbidden(ada.supersede(&id, &allow, &voter("ada")).await, "rule");
    let record = bot.get(&id).await.unwrap();
    assert!(record.superseded_by.is_none() && !record.collected);
}
