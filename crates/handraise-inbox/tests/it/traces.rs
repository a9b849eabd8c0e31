//! What is left of approvals under a rule, after a removal and in an export.

use std::time::Duration;

use handraise::Status;
use handraise_inbox::{Inbox, Query, Role};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::transfer::{export, import};
use crate::voting::{DEPLOY, is_invalid, names, noted};
use crate::world::{Kind, STORE, World, ask, new};

on_every_store!(
    a_removed_approval_leaves_who_decided_and_no_text,
    a_token_sees_the_traces_of_what_it_could_see,
    rules_votes_and_traces_move_with_an_export,
    an_import_brings_votes_along_and_takes_none_back,
    an_import_claims_no_more_than_its_votes_bear_out,
);

async fn a_removed_approval_leaves_who_decided_and_no_text(mut world: World) {
    let call = DEPLOY.replacen('{', r#"{"requestedBy": "cy", "#, 1);
    let (bot, approved) = world.ruled(&call).await;
    let answer = noted("Allow", "hush");
    world.vote(&approved, "ada", &answer).await.unwrap();
    let record = world.allow(&approved, "bob").await;
    bot.collect(&approved).await.unwrap();
    let (pending, other) = (ask(&bot, DEPLOY).await, world.agent("other").await);
    world.allow(&pending, "cy").await;
    // Neither a question nor an approval under no rule leaves one.
    bot.withdraw(&ask(&bot, STORE).await).await.unwrap();
    other.withdraw(&ask(&other, DEPLOY).await).await.unwrap();

    assert_eq!(world.owner.prune(Duration::ZERO).await.unwrap(), 3);
    world.owner.delete(&pending).await.unwrap();
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 0);
    let traces = world.person("eve").await.traces().await.unwrap();
    let [first, second] = &traces[..] else {
        panic!("{traces:?}");
    };
    assert_eq!((&first.id, first.approved), (&approved, Some(true)));
    assert_eq!(Some(&first.rule), record.rule.as_ref());
    assert_eq!(first.requested_by.as_deref(), Some("cy"));
    assert_eq!(first.settled_at, record.settled_at);
    assert_eq!(names(&first.votes), ["ada", "bob"]);
    let digest = Sha256::digest(serde_json::to_string(&record.request).unwrap());
    assert_eq!(first.digest, hex::encode(digest));
    assert_eq!((second.status, second.approved), (Status::Pending, None));
    assert_eq!(names(&second.votes), ["cy"]);
    let everything = export(&world.owner).await;
    for text in ["hush", "mars", "deploy", "Allow"] {
        assert!(!everything.contains(text), "{everything}");
    }
}

async fn a_token_sees_the_traces_of_what_it_could_see(mut world: World) {
    let (bot, in_shop) = world.ruled(DEPLOY).await;
    let mut elsewhere = new(DEPLOY);
    "bank".clone_into(&mut elsewhere.asker.project);
    let in_bank = bot.ask(elsewhere).await.unwrap().record.result.id;
    for id in [&in_shop, &in_bank] {
        world.owner.delete(id).await.unwrap();
    }
    let glob = Some("sh*".parse().unwrap());
    let token = world.owner.create_token_for("eve", Role::Person, glob);
    let eve = world.holder(&token.await.unwrap()).await;
    let ids = async |inbox: Inbox| {
        let traces = inbox.traces().await.unwrap();
        Vec::from_iter(traces.into_iter().map(|trace| trace.id))
    };
    assert_eq!(ids(eve).await, [&*in_shop]);
    assert_eq!(ids(bot).await, [in_shop, in_bank]);
    assert!(ids(world.agent("other").await).await.is_empty());
}

async fn rules_votes_and_traces_move_with_an_export(mut world: World) {
    let (bot, pending) = world.ruled(DEPLOY).await;
    let [approved, removed] = [ask(&bot, DEPLOY).await, ask(&bot, DEPLOY).await];
    for id in [&pending, &approved, &removed] {
        world.vote(id, "ada", &noted("Allow", "ok")).await.unwrap();
    }
    world.skip(900);
    for id in [&approved, &removed] {
        world.allow(id, "dana").await;
    }
    world.owner.delete(&removed).await.unwrap();

    let (text, copy) = (export(&world.owner).await, World::new(world.kind).await);
    for added in [2, 0] {
        assert_eq!(import(&copy.owner, &text).await.unwrap().added, added);
        assert_eq!(export(&copy.owner).await, text);
    }
    assert_eq!(copy.owner.traces().await.unwrap().len(), 1);
    for (name, count) in [("ada", 0), ("bob", 1)] {
        let mut query = Query::all();
        query.person = Some(name.to_owned());
        assert_eq!(copy.owner.count(&query).await.unwrap(), count);
    }
    assert!(copy.allow(&pending, "bob").await.result.is_approved());
}

async fn an_import_brings_votes_along_and_takes_none_back(mut world: World) {
    let (_, id) = world.ruled(DEPLOY).await;
    let asked = export(&world.owner).await;
    world.allow(&id, "ada").await;
    let voted = export(&world.owner).await;
    world.allow(&id, "bob").await;
    let settled = export(&world.owner).await;

    let follower = World::new(world.kind).await;
    for (text, votes) in [
        (&asked, 0),
        (&voted, 1),
        (&asked, 1),
        (&settled, 2),
        (&voted, 2),
    ] {
        assert_eq!(import(&follower.owner, text).await.unwrap().differing, 0);
        let result = follower.owner.get(&id).await.unwrap().result;
        assert_eq!(
            (result.votes.len(), result.is_approved()),
            (votes, votes == 2)
        );
    }
    let rival = World::new(Kind::Sqlite).await;
    import(&rival.owner, &asked).await.unwrap();
    let own = rival.allow(&id, "cy").await.result;
    for text in [&voted, &settled] {
        assert_eq!(import(&rival.owner, text).await.unwrap().differing, 1);
        assert_eq!(rival.owner.get(&id).await.unwrap().result, own);
    }
}

async fn an_import_claims_no_more_than_its_votes_bear_out(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    let target = World::new(world.kind).await;
    (import(&target.owner, &export(&world.owner).await).await).unwrap();
    let removed = ask(&bot, DEPLOY).await;
    for id in [&id, &removed] {
        world.allow(id, "ada").await;
        world.allow(id, "bob").await;
    }
    world.owner.delete(&removed).await.unwrap();
    let text = export(&world.owner).await;
    let forged = |place: &str, forge: fn(&mut Value)| {
        let lines = text.lines().map(|line| {
            let mut line: Value = serde_json::from_str(line).unwrap();
            line.pointer_mut(place).map(forge);
            format!("{line}\n")
        });
        String::from_iter(lines)
    };
    let forgeries: [fn(&mut Value); 6] = [
        |it| it["votes"] = json!([it["votes"][1]]),
        |it| it["votes"][0]["name"] = json!("bob"),
        |it| it["votes"][0]["name"] = json!("eve"),
        |it| it["votes"][0]["name"] = json!("dana"),
        |it| it["votes"][0]["approved"] = json!(false),
        |it| (it["votes"], it["rule"]["quorum"]) = (json!([]), json!(0)),
    ];
    for forge in forgeries {
        for (place, cause) in [("/request/record", "its rule"), ("/trace", "its votes")] {
            is_invalid(import(&target.owner, &forged(place, forge)).await, cause);
        }
    }
    // Nor may a file settle a request here under a rule of its own.
    let unruled = forged("/request/record", |it| {
        (it["votes"], it["rule"]) = (json!([]), Value::Null);
    });
    is_invalid(import(&target.owner, &unruled).await, "another request");
    assert_eq!(
        target.owner.get(&id).await.unwrap().status(),
        Status::Pending
    );
    assert_eq!(target.owner.traces().await.unwrap(), []);
}
