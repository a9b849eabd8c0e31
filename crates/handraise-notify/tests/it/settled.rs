//! The webhook's `request.settled` event.

use std::time::Duration;

use handraise::{Answer, Via};
use handraise_inbox::Person;
use serde_json::{Value, json};

use crate::fakes::{Receiver, eventually};
use crate::world::{World, new_request, read_settings, which_database};

const SETTLED: &str = "events = ['request.settled']\n";
const BOTH: &str = "events = ['request.settled', 'request.pending']\n";

fn subscribe(world: &World, config: &str) {
    let settings = read_settings(config).unwrap();
    (world.on(settings.subscribe(&world.inbox, &world.machine))).unwrap();
}

/// An inbox whose webhook has these further settings, and the whole config.
fn subscribed(settings: &str) -> (World, Receiver, String) {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + settings;
    subscribe(&world, &config);
    (world, receiver, config)
}

fn answered(world: &World) -> String {
    let id = world.ask(&which_database());
    world.answer(&id, "SQLite");
    id
}

fn answered_in_a_run(world: &World) -> String {
    let mut new = new_request(&which_database());
    new.asker.conversation = Some("run-7".to_owned());
    let id = world.submit(new);
    world.pass(30);
    world.answer(&id, "SQLite");
    id
}

fn types(receiver: &Receiver) -> Vec<Value> {
    let posts = receiver.posts().into_iter();
    posts.map(|post| post.json()["type"].take()).collect()
}

#[test]
fn the_event_holds_the_record_and_collects_nothing() {
    let (world, receiver, config) = subscribed(SETTLED);
    let id = answered_in_a_run(&world);
    world.send_due(&config);
    let mut data = json!(world.get(&id));
    assert_eq!(data["asker"]["conversation"], "run-7");
    assert_eq!(data["collected"], false);
    data["url"] = Value::Null;
    let event =
        json!({"type": "request.settled", "timestamp": "2030-01-01T09:00:30Z", "data": data});
    let posts: Vec<_> = receiver.posts().iter().map(|post| post.json()).collect();
    assert_eq!(posts, [event]);
}

#[test]
fn without_text_only_names_and_times_are_sent() {
    let (world, receiver, config) = subscribed(&format!("{SETTLED}text = false"));
    let id = answered_in_a_run(&world);
    world.send_due(&config);
    let data = json!({
        "id": id, "status": "answered", "asker": world.get(&id).asker,
        "askedAt": "2030-01-01T09:00:00Z", "settledAt": "2030-01-01T09:00:30Z",
        "expiresAt": null, "url": null,
    });
    assert_eq!(receiver.posts()[0].json()["data"], data);
}

#[test]
fn each_way_of_settling_is_reported_once_whatever_the_delay() {
    let (world, receiver, config) = subscribed(&format!("{SETTLED}after = '1h'"));
    let (inbox, person) = (&world.inbox, Person::new("ada", Via::Terminal));
    let [answered, declined, withdrawn] = [(); 3].map(|()| world.ask(&which_database()));
    let mut answer = Answer::new().select("q1", ["SQLite"]);
    answer.remember = true;
    let mut expiring = new_request(&which_database());
    expiring.expire_after = Some(Duration::from_secs(5));
    let expired = world.submit(expiring);
    world.on(inbox.answer(&answered, &answer, &person)).unwrap();
    world.on(inbox.decline(&declined, None, &person)).unwrap();
    world.on(inbox.withdraw(&withdrawn)).unwrap();
    let remembered = world.ask(&which_database());
    world.pass(5);
    world.send_due(&config);

    // These change a settled request again, but do not settle it again.
    world.on(inbox.answer(&answered, &answer, &person)).unwrap();
    world.on(inbox.collect(&answered)).unwrap();
    world.on(inbox.forget(&answered)).unwrap();
    assert!(!world.is_needed(&config));
    world.send_due(&config);

    let posts = receiver.posts();
    assert_eq!(posts.len(), 5);
    for (id, status) in [
        (answered, "answered"),
        (declined, "declined"),
        (withdrawn, "withdrawn"),
        (expired, "expired"),
        (remembered, "remembered"),
    ] {
        let mut records = posts.iter().map(|post| post.json()["data"].take());
        let record = records.find(|record| record["id"] == id).expect(status);
        assert_eq!(record["status"], status);
    }
}

#[test]
fn a_webhook_gets_just_the_events_that_it_lists() {
    for (events, expected) in [
        ("", &["request.pending"][..]),
        ("events = ['request.pending']", &["request.pending"]),
        (SETTLED, &["request.settled"]),
        (BOTH, &["request.pending", "request.settled"]),
    ] {
        let (world, receiver, config) = subscribed(events);
        let id = world.ask(&which_database());
        world.send_due(&config);
        world.answer(&id, "SQLite");
        world.send_due(&config);
        assert_eq!(types(&receiver), expected, "{events}");
        if let [first, second] = &receiver.posts()[..] {
            assert_ne!(first.header("webhook-id"), second.header("webhook-id"));
        }
    }
}

#[test]
fn turning_it_on_repeats_nothing_and_covers_what_is_pending() {
    let (world, receiver) = (World::new(), Receiver::start());
    let (old, open) = (answered(&world), world.ask(&which_database()));
    world.send_due(&receiver.webhook());
    // A notifier subscribes by itself.
    let config = receiver.webhook() + BOTH;
    world.send_due(&config);
    world.on(world.inbox.collect(&old)).unwrap();
    world.answer(&open, "SQLite");
    world.send_due(&config);
    assert_eq!(types(&receiver), ["request.pending", "request.settled"]);
    assert_eq!(receiver.ids(), [&*open, &*open]);
}

#[test]
fn what_is_settled_while_it_is_off_is_not_replayed() {
    let (world, receiver, config) = subscribed(SETTLED);
    subscribe(&world, "");
    answered(&world);
    subscribe(&world, &config);
    let id = answered(&world);
    world.send_due(&config);
    assert_eq!(receiver.ids(), [id]);
}

#[test]
fn another_folder_or_machine_without_the_webhook_does_not_turn_it_off() {
    for name in [None, Some("runner".to_owned())] {
        let (mut world, receiver) = (World::new(), Receiver::start());
        let config = receiver.webhook() + SETTLED;
        world.machine.name.clone_from(&name);
        subscribe(&world, &config);
        if name.is_none() {
            world.machine.folder.push("elsewhere");
        }
        subscribe(&world, "");
        let id = answered(&world);
        world.send_due(&config);
        assert_eq!(receiver.ids(), [id]);
    }
}

#[test]
fn an_import_brings_what_is_owed_and_no_other_history() {
    let (old, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + SETTLED;
    answered(&old);
    subscribe(&old, &config);
    let owed = answered_in_a_run(&old);
    let file = tempfile::NamedTempFile::new().unwrap();
    old.on(old.inbox.export(file.reopen().unwrap())).unwrap();

    let new = World::new();
    subscribe(&new, &config);
    let export = std::io::BufReader::new(file.reopen().unwrap());
    assert_eq!(new.on(new.inbox.import(export)).unwrap().added, 2);
    new.send_due(&config);
    assert_eq!(receiver.ids(), [owed]);
}

#[test]
fn a_clock_that_is_set_back_loses_nothing() {
    let (world, receiver, config) = subscribed(SETTLED);
    world.set_clock_back(86_400);
    let id = answered(&world);
    world.send_due(&config);
    assert_eq!(receiver.ids(), [id]);
}

#[test]
fn each_new_notifier_goes_on_with_the_tries_under_one_id() {
    let (world, receiver, config) = subscribed(SETTLED);
    receiver.fail(500, &[]);
    let id = answered(&world);
    let tries_after = |seconds| {
        world.pass(seconds);
        world.send_due(&config);
        receiver.posts().len()
    };
    assert_eq!(tries_after(0), 1);
    for (tries, pause) in (1..).zip([1, 5, 15, 60, 300, 900, 3600]) {
        assert_eq!(tries_after(pause - 1), tries);
        assert_eq!(tries_after(1), tries + 1);
    }
    assert_eq!(tries_after(86_400), 8);
    assert!(!world.is_needed(&config));

    receiver.mend();
    for _ in 0..2 {
        world.send_due(&config.replace("sesame", "barley"));
    }
    let posts = receiver.posts();
    let ids: Vec<_> = posts.iter().map(|post| post.header("webhook-id")).collect();
    assert_eq!(ids, [&*format!("msg_{id}_settled"); 9]);
}

#[test]
fn a_crash_in_the_middle_of_a_post_repeats_it() {
    let (world, receiver, config) = subscribed(SETTLED);
    receiver.stall();
    let id = answered(&world);
    let first = world.run(&config);
    receiver.await_posts(1);
    drop(first);
    let _second = world.run(&config);
    receiver.await_posts(2);
    assert_eq!(receiver.ids(), [&*id, &*id]);
}

#[test]
fn a_notifier_stays_until_the_last_request_is_settled() {
    let (world, receiver, config) = subscribed(SETTLED);
    let (first, last) = (answered(&world), world.ask(&which_database()));
    let notifier = world.run_until_idle(&config);
    receiver.await_posts(1);
    eventually("the event to be marked as sent", || {
        let owner = world.inbox.owner().unwrap();
        let (name, _) = world.on(owner.subscriptions()).unwrap().pop_first()?;
        (world.on(owner.memos(&name)).unwrap().is_empty()).then_some(())
    });
    world.answer(&last, "SQLite");
    notifier.await_end();
    assert_eq!(receiver.ids(), [first, last]);
}

#[test]
fn it_reaches_no_person() {
    let webhook = "[notify.webhook]\nurl = 'https://example.com'\nsecret = 'hush'\n";
    for (events, expected) in [("", true), (BOTH, true), (SETTLED, false)] {
        let settings = read_settings(&format!("{webhook}{events}")).unwrap();
        assert_eq!(settings.has_channels(), expected, "{events}");
    }
}

#[test]
fn a_mistake_in_the_events_is_named_on_its_line() {
    let choices = r#"list "request.pending", "request.settled" or both"#;
    for (value, expected) in [
        (
            "['request.settled', 'request.answered']",
            format!(r#"there is no event "request.answered": {choices}"#),
        ),
        (
            "[]",
            format!("`events` is empty, so nothing would be sent: {choices}"),
        ),
        (
            "'request.settled'",
            r#"this is text, but must be a list such as ["request.settled"]"#.to_owned(),
        ),
    ] {
        let config = format!("[notify.webhook]\nevents = {value}\n");
        let error = read_settings(&config).unwrap_err();
        assert_eq!(error.message(), expected);
        let before = &config[..error.span().unwrap().start];
        assert_eq!(before.matches('\n').count(), 1, "{error}");
    }
}
