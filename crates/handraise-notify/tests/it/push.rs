//! Who gets which pushes, and what a failing service leads to. The `notices` suite reads their content.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use handraise_inbox::{PushSubscription, Role};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey};
use serde_json::json;

use crate::fakes::{Receiver, eventually};
use crate::world::{World, new_request, read_settings, which_database};

const PUSH: &str = "[notify.push]\nhosts = ['127.0.0.1:*']\n";
const MONTH: Duration = Duration::from_hours(30 * 24);

fn world() -> World {
    let mut world = World::new();
    world.machine.serves = true;
    world
}

fn subscription(endpoint: &str) -> PushSubscription {
    let key = EphemeralPrivateKey::generate(&ECDH_P256, &ring::rand::SystemRandom::new());
    let keys = json!({
        "p256dh": BASE64_URL_SAFE_NO_PAD.encode(key.unwrap().compute_public_key().unwrap()),
        "auth": BASE64_URL_SAFE_NO_PAD.encode([7; 16]),
    });
    serde_json::from_value(json!({"endpoint": endpoint, "keys": keys, "canRetract": true})).unwrap()
}

/// Subscribes a browser that a token has signed in, and gives its push service.
fn device(world: &World, name: &str, project: Option<&str>) -> Receiver {
    let (inbox, service) = (&world.inbox, Receiver::start());
    world.pass(1);
    world.on(async {
        let project = project.map(|glob| glob.parse().unwrap());
        let token = inbox.create_token_for(name, Role::Person, project).await;
        let holder = inbox.authenticate(&token.unwrap()).await.unwrap().unwrap();
        let link = inbox
            .as_holder_of(&holder)
            .create_sign_in(name, MONTH)
            .await;
        let cookie = inbox.redeem_sign_in(&link.unwrap(), MONTH).await.unwrap();
        let subscription = subscription(&format!("{}/s3cret", service.url()));
        inbox
            .add_device(&cookie.unwrap(), &subscription)
            .await
            .unwrap();
    });
    service
}

fn counts<const N: usize>(services: [&Receiver; N]) -> [usize; N] {
    services.map(|service| service.posts().len())
}

#[test]
fn only_a_server_pushes_and_only_while_that_is_on() {
    let mut world = World::new();
    let ada = device(&world, "ada", None);
    world.ask(&which_database());
    world.send_due(PUSH);
    world.machine.serves = true;
    world.send_due("[notify]\npush = false");
    // The host was allowed when it subscribed, and is not in this config.
    world.send_due("");
    assert_eq!(counts([&ada]), [0]);
    world.send_due(PUSH);
    world.send_due(PUSH);
    assert_eq!(counts([&ada]), [1]);
}

#[test]
fn a_device_gets_what_it_may_see_and_a_digest_counts_only_that() {
    let world = world();
    let all = device(&world, "ada", None);
    let blog = device(&world, "bob", Some("*/blog"));
    let other = device(&world, "cy", Some("*/other"));
    for _ in 0..30 {
        world.ask(&which_database());
    }
    for _ in 0..2 {
        let mut new = new_request(&which_database());
        new.asker.project = "example.com/acme/blog".to_owned();
        world.submit(new);
    }
    world.send_due(PUSH);
    assert_eq!(counts([&all, &blog, &other]), [1, 2, 0]);
}

#[test]
fn a_rule_sends_to_its_people_and_later_to_those_of_its_escalation() {
    let mut world = World::with_rules(
        "[[rule]]\nname = 'db'\npeople = ['ada']\nescalate = { after = '15m', people = ['dana'] }",
    );
    world.machine.serves = true;
    let [ada, bob, dana] = ["ada", "bob", "dana"].map(|name| device(&world, name, None));
    world.ask(&which_database());
    world.pass(899);
    world.send_due(PUSH);
    assert_eq!(counts([&ada, &bob, &dana]), [1, 0, 0]);
    world.pass(1);
    world.send_due(PUSH);
    assert_eq!(counts([&ada, &bob, &dana]), [1, 0, 1]);
}

#[test]
fn the_table_delays_and_filters() {
    let (world, config) = (world(), format!("{PUSH}after = '2m'\n"));
    let ada = device(&world, "ada", None);
    world.ask(&which_database());
    world.send_due(&config);
    world.pass(120);
    world.send_due(&format!("{config}kind = 'approval'"));
    assert_eq!(counts([&ada]), [0]);
    world.send_due(&config);
    assert_eq!(counts([&ada]), [1]);
}

#[test]
fn a_failing_device_is_tried_again_alone_and_a_gone_one_is_dropped() {
    let world = world();
    let [well, failing, moved, gone, unknown] =
        ["a", "b", "c", "d", "e"].map(|name| device(&world, name, None));
    failing.fail(500, &[]);
    moved.fail(307, &[("location", well.url())]);
    gone.fail(410, &[]);
    unknown.fail(404, &[]);
    world.ask(&which_database());
    world.send_due(PUSH);
    world.pass(1);
    world.send_due(PUSH);
    assert_eq!(
        counts([&well, &failing, &moved, &gone, &unknown]),
        [1, 2, 2, 1, 1]
    );
    let left = world.on(world.inbox.devices()).unwrap();
    assert_eq!(
        Vec::from_iter(left.iter().map(|it| &it.name)),
        ["a", "b", "c"]
    );

    let failure = world.test(PUSH).unwrap_err();
    assert!(failure.starts_with("2 of 3 did not get it."), "{failure}");
    assert!(failure.contains("push (b at 127.0.0.1): the server said 500"));
    assert!(!failure.contains("s3cret"));
}

#[test]
fn a_service_that_asks_for_a_pause_gets_nothing_in_it() {
    for (headers, seconds) in [(&[("retry-after", "300")][..], 300), (&[], 60)] {
        let world = world();
        let ada = device(&world, "ada", None);
        ada.fail(429, headers);
        for _ in 0..3 {
            world.ask(&which_database());
        }
        world.send_due(PUSH);
        ada.mend();
        world.pass(seconds - 1);
        world.send_due(PUSH);
        assert_eq!(counts([&ada]), [1]);
        world.pass(2);
        world.send_due(PUSH);
        assert_eq!(counts([&ada]), [4]);
    }
}

#[test]
fn devices_come_and_go_while_it_runs_and_a_stalled_one_holds_nobody_up() {
    let world = world();
    let stalled = device(&world, "bob", None);
    stalled.stall();
    let _running = world.run(PUSH);
    let ids = [(); 8].map(|()| world.ask(&which_database()));
    stalled.await_posts(1);
    let ada = device(&world, "ada", None);
    let notices = ada.await_posts(8);
    assert!(stalled.posts().len() < 8);

    world.answer(&ids[0], "SQLite");
    let retraction = ada.await_posts(9).remove(8);
    assert_eq!(retraction.header("urgency"), "normal");
    let topics = notices.iter().map(|notice| notice.header("topic"));
    assert_eq!(
        topics
            .filter(|it| *it == retraction.header("topic"))
            .count(),
        1
    );
    assert_eq!(
        retraction.header("authorization"),
        notices[0].header("authorization")
    );

    world.on(world.inbox.revoke("ada")).unwrap();
    world.ask(&which_database());
    let cy = device(&world, "cy", None);
    eventually("the others to be told", || {
        (counts([&cy]) == [8]).then_some(())
    });
    assert_eq!(counts([&ada]), [9]);
}

#[test]
fn a_subscription_needs_a_known_service_and_usable_keys() {
    let settings = read_settings("[notify.push]\nhosts = ['push.example:8443']").unwrap();
    let refusal = |it: &PushSubscription| settings.check_push(it).err().map(|it| it.to_string());
    for endpoint in [
        "https://fcm.googleapis.com/fcm/send/a",
        "https://web.push.apple.com/a",
        "https://updates.push.services.mozilla.com/wpush/v2/a",
        "https://wns2-par02p.notify.windows.com/w/?token=a",
        "https://push.example:8443/a",
    ] {
        assert_eq!(refusal(&subscription(endpoint)), None, "{endpoint}");
    }
    for (endpoint, cause) in [
        ("http://push.example:8443/a", "https://"),
        ("https://me@push.example:8443/a", "no user name"),
        (
            &format!("https://push.example:8443/{}", "a".repeat(2048)),
            "2048 bytes",
        ),
        ("no URL", "https://"),
        (
            "https://push.example/a",
            "push.example is not a known push service",
        ),
        ("https://web.push.apple.com.example/a", "`hosts`"),
        ("https://other.example/.push.apple.com", "`hosts`"),
        ("http://127.0.0.1/a", "`hosts`"),
    ] {
        let refusal = refusal(&subscription(endpoint)).unwrap_or_default();
        assert!(refusal.contains(cause), "{endpoint}: {refusal}");
    }
    let [mut off_curve, mut short] = [(); 2].map(|()| subscription("https://push.example:8443/a"));
    off_curve.keys.p256dh = BASE64_URL_SAFE_NO_PAD.encode([4; 65]);
    short.keys.auth = "AAAA".to_owned();
    for unusable in [off_curve, short] {
        assert!(refusal(&unusable).unwrap().contains("keys cannot be used"));
    }

    for (line, cause) in [
        ("hosts = ['https://push.example/']", "each host alone"),
        ("contact = 'me@example.com'", "mailto:"),
    ] {
        let error = read_settings(&format!("[notify.push]\n{line}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
