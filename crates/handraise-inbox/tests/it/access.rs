//! Each principal's rights, and the secrets that give rights.

use std::time::Duration;

use handraise::Via;
use handraise_inbox::{Change, Error, Inbox, Query, Role, Surface};

use crate::world::{STORE, World, ask, choice, person};

on_every_store!(
    an_agent_cannot_answer,
    an_agent_sees_only_its_own,
    secrets_end_when_they_should,
    each_principal_has_just_its_rights,
    a_credential_acts_under_its_own_name,
);

async fn an_agent_cannot_answer(world: World) {
    let (bot, ada) = (world.agent("bot").await, &person("ada"));
    let (id, answer) = (&ask(&bot, STORE).await, &choice("SQLite"));
    assert!(!bot.can_answer());
    for refused in [
        bot.answer(id, answer, ada).await.err(),
        bot.decline(id, None, ada).await.err(),
        bot.supersede(id, answer, ada).await.err(),
        bot.save_draft(id, "ada", answer).await.err(),
        bot.draft(id, "ada").await.err(),
        bot.remembered().await.err(),
        bot.show(Surface::Inbox).await.err(),
        bot.create_token("ada", Role::Person).await.err(),
        bot.create_sign_in("ada", Duration::from_secs(60))
            .await
            .err(),
        bot.export(std::io::sink()).await.err(),
        bot.import(std::io::empty()).await.err(),
        bot.prune(Duration::ZERO).await.err(),
        bot.owner().err(),
    ] {
        assert!(matches!(refused, Some(Error::Forbidden(_))), "{refused:?}");
    }
}

async fn an_agent_sees_only_its_own(world: World) {
    let (bot, spy) = (world.agent("bot").await, world.agent("spy").await);
    let mut changes = spy.changes().await.unwrap();
    let id = &ask(&bot, STORE).await;
    for hidden in [
        spy.get(id).await.err(),
        spy.resolve(id).await.err(),
        spy.session().wait(id, None).await.err(),
        spy.session().attend(id, true).await.err(),
        spy.withdraw(id).await.err(),
        spy.collect(id).await.err(),
        spy.mark_stopped(id).await.err(),
        spy.as_agent("bot").get(id).await.err(),
    ] {
        assert!(matches!(hidden, Some(Error::NotFound { .. })), "{hidden:?}");
    }
    let mut query = Query::all();
    assert_eq!(spy.count(&query).await.unwrap(), 0);
    query.agent = Some("bot".to_owned());
    assert_eq!(spy.list_all(&query).await.unwrap(), []);

    let own = ask(&spy, STORE).await;
    assert_eq!(spy.get(&own).await.unwrap().asker.agent, "spy");
    loop {
        if let Change::Request(heard) = changes.next().await {
            return assert_eq!(heard, own);
        }
    }
}

async fn secrets_end_when_they_should(world: World) {
    let (owner, hour) = (&world.owner, Duration::from_secs(3600));
    let token = owner.create_token("ci", Role::Agent).await.unwrap();
    assert_eq!(
        owner.authenticate(&token).await.unwrap().unwrap().role,
        Role::Agent
    );
    assert!(matches!(
        owner.create_token("ci", Role::Person).await,
        Err(Error::Invalid(_))
    ));
    owner.revoke("ci").await.unwrap();
    assert_eq!(owner.authenticate(&token).await.unwrap(), None);

    let ada = world.person("ada").await;
    let (link, stale) = (
        ada.create_sign_in("ada", hour).await.unwrap(),
        ada.create_sign_in("ada", hour).await.unwrap(),
    );
    assert_eq!(owner.authenticate(&link).await.unwrap(), None);
    let cookie = owner.redeem_sign_in(&link, hour).await.unwrap().unwrap();
    assert_eq!(owner.redeem_sign_in(&link, hour).await.unwrap(), None);
    assert_eq!(
        owner.authenticate(&cookie).await.unwrap().unwrap().name,
        "ada"
    );
    world.skip(3601);
    assert_eq!(owner.authenticate(&cookie).await.unwrap(), None);
    assert_eq!(owner.redeem_sign_in(&stale, hour).await.unwrap(), None);
}

const HOUR: Duration = Duration::from_secs(3600);

/// What a server hands to its routes for this secret.
async fn holder_of(world: &World, secret: &str) -> Inbox {
    let credential = world.owner.authenticate(secret).await.unwrap().unwrap();
    world.owner.as_holder_of(&credential)
}

async fn token_holder(world: &World, name: &str, role: Role) -> Inbox {
    holder_of(world, &world.owner.create_token(name, role).await.unwrap()).await
}

async fn browser(world: &World, name: &str) -> Inbox {
    let link = world.owner.create_sign_in(name, HOUR).await.unwrap();
    let cookie = world.owner.redeem_sign_in(&link, HOUR).await.unwrap();
    holder_of(world, &cookie.unwrap()).await
}

/// The actions that `inbox` is not refused.
async fn rights_of(world: &World, inbox: &Inbox) -> String {
    let (own, foreign) = (ask(inbox, STORE).await, ask(&world.owner, STORE).await);
    let (to_answer, answer, ada) = (ask(inbox, STORE).await, choice("SQLite"), person("ada"));
    let tried = [
        ("withdraw-own", inbox.withdraw(&own).await.err()),
        ("read-any", inbox.get(&foreign).await.err()),
        (
            "answer",
            inbox.answer(&to_answer, &answer, &ada).await.err(),
        ),
        ("sign-in", inbox.create_sign_in("ada", HOUR).await.err()),
        ("withdraw-any", inbox.withdraw(&foreign).await.err()),
        ("administer", inbox.credentials().await.err()),
    ];
    let allowed = tried.into_iter().filter_map(|(action, error)| match error {
        None => Some(action),
        Some(Error::Forbidden(_) | Error::NotFound { .. }) => None,
        Some(error) => panic!("{action}: {error}"),
    });
    allowed.collect::<Vec<_>>().join(" ")
}

async fn each_principal_has_just_its_rights(world: World) {
    let agent = token_holder(&world, "ci", Role::Agent).await;
    let person = token_holder(&world, "ben", Role::Person).await;
    let credentials = world.owner.credentials().await.unwrap();
    let bens = credentials.iter().find(|each| each.name == "ben").unwrap();
    let browser = browser(&world, "ben").await;
    for (inbox, rights) in [
        (
            world.owner.clone(),
            "withdraw-own read-any answer sign-in withdraw-any administer",
        ),
        (person.clone(), "withdraw-own read-any answer sign-in"),
        (browser.clone(), "withdraw-own read-any answer"),
        (browser.as_holder_of(bens), "withdraw-own read-any answer"),
        (agent.clone(), "withdraw-own"),
        (agent.as_holder_of(bens), "withdraw-own"),
        (person.as_agent("ben"), "withdraw-own"),
        (world.agent("far").await, "withdraw-own"),
    ] {
        assert_eq!(rights_of(&world, &inbox).await, rights, "{inbox:?}");
    }
}

async fn a_credential_acts_under_its_own_name(world: World) {
    for (inbox, via) in [
        (
            token_holder(&world, "ben", Role::Person).await,
            Via::Terminal,
        ),
        (browser(&world, "ben").await, Via::Web),
    ] {
        let id = &ask(&inbox, STORE).await;
        let record = inbox
            .answer(id, &choice("SQLite"), &person("ada"))
            .await
            .unwrap();
        let by = record.result.by.unwrap();
        assert_eq!(
            (&*record.asker.agent, &*by.name, by.via),
            ("ben", "ben", Some(via))
        );
    }
}
