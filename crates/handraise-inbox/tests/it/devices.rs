//! Browsers that take Web Push, and the key that signs for them.

use std::time::Duration;

use handraise_inbox::{Error, Inbox, PushSubscription, Role};
use serde_json::json;

use crate::transfer::export;
use crate::world::World;

on_every_store!(
    a_device_ends_with_its_cookie,
    a_browser_is_one_device_and_a_person_has_ten,
    only_the_owner_has_devices_and_no_export_does,
);

const HOUR: Duration = Duration::from_hours(1);

fn subscription(place: &str) -> PushSubscription {
    let keys = json!({"p256dh": "public", "auth": "a-private-word"});
    let endpoint = format!("https://push.example/{place}");
    serde_json::from_value(json!({"endpoint": endpoint, "keys": keys})).unwrap()
}

/// Signs a browser in, subscribes it, and gives its cookie.
async fn subscribe(inbox: &Inbox, name: &str, place: &str, life: Duration) -> String {
    let link = inbox.create_sign_in(name, HOUR).await.unwrap();
    let cookie = inbox.redeem_sign_in(&link, life).await.unwrap().unwrap();
    let subscription = subscription(place);
    inbox.add_device(&cookie, &subscription).await.unwrap();
    cookie
}

async fn names(inbox: &Inbox) -> Vec<String> {
    let devices = inbox.devices().await.unwrap();
    devices.into_iter().map(|device| device.name).collect()
}

async fn a_device_ends_with_its_cookie(world: World) {
    let inbox = &world.owner;
    let ada = subscribe(inbox, "ada", "a", HOUR * 2).await;
    subscribe(inbox, "bob", "b", HOUR * 2).await;
    subscribe(inbox, "cy", "c", HOUR).await;
    let dana = subscribe(inbox, "dana", "d", HOUR * 2).await;
    assert_eq!(names(inbox).await, ["ada", "bob", "cy", "dana"]);

    inbox.sign_out(&ada).await.unwrap();
    inbox.revoke("bob").await.unwrap();
    world.skip(3601);
    assert_eq!(names(inbox).await, ["dana"]);
    assert_eq!(inbox.device(&ada).await.unwrap(), None);

    let endpoint = subscription("d").endpoint;
    inbox.remove_device(&endpoint).await.unwrap();
    assert_eq!(inbox.device(&dana).await.unwrap(), None);
    assert!(inbox.authenticate(&dana).await.unwrap().is_some());
}

async fn a_browser_is_one_device_and_a_person_has_ten(world: World) {
    let inbox = &world.owner;
    subscribe(inbox, "ada", "shared", HOUR).await;
    let bob = subscribe(inbox, "bob", "shared", HOUR).await;
    inbox.add_device(&bob, &subscription("new")).await.unwrap();
    assert_eq!(names(inbox).await, ["bob"]);

    for place in 0..11 {
        world.skip(1);
        subscribe(inbox, "cy", &place.to_string(), HOUR).await;
    }
    let devices = inbox.devices().await.unwrap();
    assert_eq!(devices.len(), 11);
    assert_eq!(devices[0].subscription, subscription("new"));
    assert_eq!(devices[1].subscription, subscription("1"));
}

async fn only_the_owner_has_devices_and_no_export_does(world: World) {
    let inbox = &world.owner;
    let token = inbox.create_token("ada", Role::Person).await.unwrap();
    let ada = inbox.as_holder_of(&inbox.authenticate(&token).await.unwrap().unwrap());
    for refused in [
        ada.devices().await.err(),
        ada.push_key("mine").await.err(),
        inbox.add_device(&token, &subscription("b")).await.err(),
    ] {
        assert!(matches!(refused, Some(Error::Forbidden(_))), "{refused:?}");
    }

    subscribe(inbox, "ada", "a", HOUR).await;
    assert_eq!(inbox.push_key("first-key").await.unwrap(), "first-key");
    assert_eq!(inbox.push_key("second-key").await.unwrap(), "first-key");
    let (exported, logged) = (export(inbox).await, format!("{:?}", inbox.devices().await));
    for secret in ["first-key", "push.example", "a-private-word"] {
        assert!(!exported.contains(secret) && !logged.contains(secret));
    }
}
