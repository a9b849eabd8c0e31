//! One agent asks a great deal, and another asks once.

use serde_json::json;

use crate::fakes::{ANA, Receiver, Telegram, eventually};
use crate::world::{World, new_request, which_database};

fn ntfy(receiver: &Receiver) -> String {
    format!("[notify.ntfy]\nurl = '{}/topic'\n", receiver.url())
}

fn flood(world: &World, count: usize) -> Vec<String> {
    let ask = |number| {
        world.ask(&json!({"question": format!("Step {number}?"), "options": ["Yes", "No"]}))
    };
    (0..count).map(ask).collect()
}

fn another_asks(world: &World) -> String {
    let mut new = new_request(&which_database());
    new.asker.agent = "gemini".to_owned();
    world.submit(new)
}

fn titles(receiver: &Receiver) -> Vec<String> {
    let posts = receiver.posts().into_iter();
    let titles = posts.map(|post| post.json()["title"].as_str().unwrap().to_owned());
    titles.map(|title| title.replace(" · shop", "")).collect()
}

#[test]
fn a_burst_becomes_a_digest_and_approvals_and_other_agents_keep_their_notices() {
    let (world, receiver) = (World::new(), Receiver::start());
    flood(&world, 40);
    world.ask(&json!({"action": {"tool": "Bash", "input": {"command": "make"}}}));
    another_asks(&world);
    world.send_due(&ntfy(&receiver));
    world.pass(3600);
    world.send_due(&ntfy(&receiver));
    let mut titles = titles(&receiver);
    titles.sort();
    let digest = "codex has 40 requests waiting";
    assert_eq!(
        titles,
        [digest, "codex needs approval", "gemini has a question"]
    );
    assert!(!world.is_needed(&ntfy(&receiver)));
}

#[test]
fn a_small_group_gets_a_notice_each() {
    let (world, receiver) = (World::new(), Receiver::start());
    flood(&world, 10);
    world.send_due(&ntfy(&receiver));
    assert_eq!(titles(&receiver), ["codex has a question"; 10]);
}

#[test]
fn a_burst_is_known_though_each_request_has_a_notifier_of_its_own() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = ntfy(&receiver) + "text = false";
    for _ in 0..22 {
        flood(&world, 1);
        world.send_due(&config);
    }
    assert_eq!(receiver.posts().len(), 10);
    assert!(world.is_needed(&config));
    world.pass(60);
    world.send_due(&config);
    assert_eq!(titles(&receiver)[10..], ["codex has 12 requests waiting"]);
    let digest = receiver.posts()[10].json();
    assert_eq!(
        digest["message"],
        "They wait at your computer. To answer from this phone, set that up there once: handraise setup phone"
    );

    // What is left over after a burst waits for the minute to end, and is not dropped.
    flood(&world, 1);
    world.send_due(&config);
    assert_eq!(receiver.posts().len(), 11);
    world.pass(60);
    world.send_due(&config);
    assert_eq!(titles(&receiver)[11..], ["codex has a question"]);
}

#[test]
fn a_digest_that_fails_or_is_broken_off_is_sent_again() {
    let (world, receiver) = (World::new(), Receiver::start());
    flood(&world, 12);
    receiver.fail(500, &[]);
    world.send_due(&ntfy(&receiver));
    assert_eq!(receiver.posts().len(), 1);
    world.pass(1);
    receiver.stall();
    let crashing = world.run(&ntfy(&receiver));
    receiver.await_posts(2);
    drop(crashing);
    eventually("the claim to end", || {
        world.is_needed(&ntfy(&receiver)).then_some(())
    });
    receiver.mend();
    world.send_due(&ntfy(&receiver));
    assert_eq!(titles(&receiver), ["codex has 12 requests waiting"; 3]);
    assert!(!world.is_needed(&ntfy(&receiver)));
}

#[test]
fn a_webhook_gets_every_event_and_agents_take_turns() {
    for event in ["request.pending", "request.settled"] {
        let (world, receiver) = (World::new(), Receiver::start());
        let config = receiver.webhook() + &format!("events = ['{event}']");
        let mut asked = flood(&world, 30);
        world.pass(1);
        asked.push(another_asks(&world));
        if event == "request.settled" {
            world.send_due(&config);
            asked[..30].iter().for_each(|id| world.answer(id, "Yes"));
            world.answer(&asked[30], "SQLite");
        }
        world.send_due(&config);
        let mut posted = receiver.ids();
        assert!(posted[..2].contains(&asked[30]), "{event}");
        posted.sort();
        asked.sort();
        assert_eq!(posted, asked);
    }
}

#[test]
fn the_requests_of_a_digest_can_be_answered_in_the_chat() {
    let (world, telegram) = (World::new(), Telegram::start());
    let first = world.ask(&which_database());
    world.pass(1);
    flood(&world, 11);
    world.send_due(&telegram.table());
    assert!(telegram.showing("12 requests").text.contains("/more"));
    assert_eq!(telegram.chat().messages.len(), 1);

    let _notifier = world.run_until_idle(&telegram.table());
    telegram.write(ANA, None, "/more");
    let form = telegram.with_button("Postgres");
    assert_eq!(telegram.say(ANA, Some(&form), "SQLite"), "✅ Sent.");
    world.settled(&first);
    let steps = || {
        let chat = telegram.chat();
        let steps = chat.messages.iter().filter(|it| it.text.contains("Step"));
        steps.count()
    };
    eventually("five forms", || (steps() == 4).then_some(()));
}
