//! One person's draft, changed on several devices.

use std::time::Duration;

use handraise::{Answer, Status, limits};
use handraise_inbox::{Error, SaveId};
use tokio::task::JoinSet;

use crate::world::{STORE, World, ask, choice, new};

on_every_store!(
    two_devices_keep_each_others_work,
    devices_that_save_at_once_lose_nothing,
    no_change_still_holds_the_deadline_off,
    what_cannot_be_stored_is_refused,
    a_save_with_an_id_is_applied_once,
);

async fn two_devices_keep_each_others_work(world: World) {
    let id = &ask(&world.agent("bot").await, STORE).await;
    let (ada, ben) = (world.person("ada").await, world.person("ben").await);
    let merge = async |seen, draft| ada.merge_draft(id, "ada", seen, draft).await.unwrap();
    let (empty, clicked) = (Answer::new(), choice("SQLite"));
    let (typed, both) = (
        empty.clone().with_note("hm"),
        clicked.clone().with_note("hm"),
    );

    assert_eq!(merge(&empty, &typed).await, Some(typed.clone()));
    for _ in 0..2 {
        assert_eq!(merge(&empty, &clicked).await, Some(both.clone()));
    }
    assert_eq!(ada.draft(id, "ada").await.unwrap(), Some(both.clone()));
    assert_eq!(ben.draft(id, "ben").await.unwrap(), None);
    assert_eq!(merge(&typed, &empty).await, Some(clicked.clone()));
    assert_eq!(merge(&clicked, &empty).await, None);
    assert_eq!(ada.draft(id, "ada").await.unwrap(), None);
}

async fn devices_that_save_at_once_lose_nothing(world: World) {
    let (id, mut devices) = (ask(&world.agent("bot").await, STORE).await, Vec::new());
    for device in 0..6 {
        let (ada, id) = (world.person("ada").await, id.clone());
        devices.push(async move {
            for line in 0..5 {
                let typed = Answer::new().with_note(format!("<{device} {line}>"));
                (ada.merge_draft(&id, "ada", &Answer::new(), &typed).await).unwrap();
            }
        });
    }
    JoinSet::from_iter(devices).join_all().await;
    let draft = world.owner.draft(&id, "ada").await.unwrap().unwrap();
    assert_eq!(draft.note.unwrap().lines().count(), 30);
}

async fn no_change_still_holds_the_deadline_off(world: World) {
    let mut new = new(STORE);
    new.expire_after = Some(Duration::from_secs(30));
    let id = &world
        .agent("bot")
        .await
        .ask(new)
        .await
        .unwrap()
        .record
        .result
        .id;
    let (ada, empty) = (world.person("ada").await, Answer::new());
    assert_eq!(
        ada.merge_draft(id, "ada", &empty, &empty).await.unwrap(),
        None
    );
    world.skip(40);
    assert_eq!(ada.get(id).await.unwrap().status(), Status::Pending);
    world.skip(21);
    assert_eq!(ada.get(id).await.unwrap().status(), Status::Expired);
}

async fn what_cannot_be_stored_is_refused(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let (id, empty) = (&ask(&bot, STORE).await, &Answer::new());
    let large = |letter: &str| Answer::new().with_note(letter.repeat(limits::ANSWER_BYTES / 2 + 1));
    let missing = ada.merge_draft("zzzzzzzz", "ada", empty, empty).await;
    assert!(matches!(missing, Err(Error::NotFound { .. })));
    let by_an_agent = bot.merge_draft(id, "ada", empty, empty).await;
    assert!(matches!(by_an_agent, Err(Error::Forbidden(_))));

    ada.merge_draft(id, "ada", empty, &large("a"))
        .await
        .unwrap();
    let joined = ada.merge_draft(id, "ada", empty, &large("b")).await;
    assert!(joined.unwrap_err().to_string().contains("1 MiB"));
    assert!(ada.draft(id, "ada").await.unwrap() == Some(large("a")));
}

async fn a_save_with_an_id_is_applied_once(world: World) {
    let id = &ask(&world.agent("bot").await, STORE).await;
    let (inbox, empty, clicked) = (&world.owner, Answer::new(), choice("SQLite"));
    let save = || SaveId {
        writer: "phone".into(),
        number: 1,
    };
    let click = async || (inbox.merge_draft_once(id, "ada", &empty, &clicked, save())).await;
    assert_eq!(click().await.unwrap(), Some(clicked.clone()));
    inbox.save_draft(id, "ada", &empty).await.unwrap();
    assert_eq!(click().await.unwrap(), None);
}
