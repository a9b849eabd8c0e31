//! Hosts' stops: the quiet period, their words, and away in a chat.

use handraise::Status;
use serde_json::{Value, json};

use crate::fakes::{ANA, Receiver, STRANGER, Telegram};
use crate::world::World;

pub(crate) fn push(stop: &str) -> Value {
    let always =
        json!({"label": "Always allow", "description": "Bash(git push *)", "grants": true});
    json!({"hostStop": stop, "action": {"tool": "Bash", "input": {"command": "git push"}},
        "options": ["Allow", "Deny", always]})
}

fn turn() -> Value {
    json!({"kind": "turn", "hostStop": "away", "context": "Tests pass.", "question": "What next?"})
}

fn chat_at(world: &World) -> Telegram {
    let telegram = Telegram::start();
    telegram.chat().date = world.inbox.now().as_second();
    telegram
}

#[test]
fn a_stop_at_the_desk_is_announced_only_if_it_outlasts_the_quiet_period_and_the_delay() {
    for (after, wait) in [("0s", 20), ("5s", 20), ("1m", 60)] {
        let (world, receiver) = (World::new(), Receiver::start());
        let config = format!("{}after = '{after}'", receiver.webhook());
        let (answered, open) = (world.ask(&push("desk")), world.ask(&push("desk")));
        world.pass(wait - 1);
        world.send_due(&config);
        assert_eq!(receiver.ids(), [""; 0]);
        world.answer(&answered, "Allow");
        world.pass(1);
        world.send_due(&config);
        assert_eq!(receiver.ids(), [open]);
    }
}

#[test]
fn a_notice_holds_the_start_of_a_last_message_or_a_plan() {
    let plan = json!({"kind": "approval", "hostStop": "away", "context": "# Add a cache", "question": "Approve this plan?"});
    for (call, title, start) in [
        (turn(), "codex has ended its turn · shop", "Tests pass.\n"),
        (plan, "codex needs approval · shop", "Add a cache\nApprove"),
    ] {
        let (world, receiver) = (World::new(), Receiver::start());
        world.ask(&call);
        world.send_due(&receiver.webhook());
        let notice = &receiver.posts()[0].json()["data"];
        assert_eq!(notice["title"], title);
        assert!(notice["summary"].as_str().unwrap().starts_with(start));
    }
}

#[test]
fn a_chat_lets_a_turn_rest() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&turn());
    let _notifier = world.run(&telegram.table());
    let message = telegram.showing("A reply makes the agent go on");
    assert_eq!(message.labels(), ["Send", "Let it rest"]);
    telegram.tap(ANA, &message, "Let it rest");
    telegram.tap(ANA, &telegram.with_button("Yes, let it rest"), "Yes");
    assert_eq!(world.settled(&id).status(), Status::Declined);
}

#[test]
fn a_chat_shows_the_scope_of_always_and_takes_a_reason_to_deny() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&push("away"));
    let _notifier = world.run(&telegram.table());
    let message = telegram.with_button("Always allow");
    assert!(message.text.contains("Bash(git push *)"));
    telegram.say(ANA, Some(&message), "not on main");
    let result = world.settled(&id).result;
    assert!(result.is_denied() && result.summary().contains("not on main"));
}

#[test]
fn a_chat_listens_until_the_person_is_back() {
    let world = World::new();
    let telegram = chat_at(&world);
    world.on(world.inbox.set_away(true)).unwrap();
    assert!(world.is_needed(&telegram.table()));
    assert!(!world.is_needed(&(telegram.table() + "text = false")));
    let notifier = world.run_until_idle(&telegram.table());
    assert!(telegram.say(ANA, None, "/back").contains("You are back"));
    notifier.await_end();
    assert_eq!(world.inbox.is_away(), Some(false));
    assert!(telegram.chat().updates.is_empty());
}

#[test]
fn only_a_fresh_command_of_one_who_may_answer_switches() {
    let world = World::new();
    let telegram = chat_at(&world);
    let id = world.ask(&turn());
    let _notifier = world.run(&telegram.table());
    let message = telegram.showing("Tests pass.");
    telegram.write(STRANGER, None, "/away");
    telegram.await_acknowledgement();
    world.pass(3600);
    assert!(telegram.say(ANA, None, "/away").contains("1h ago"));
    assert_eq!(world.inbox.is_away(), Some(false));

    telegram.chat().date += 3600;
    telegram.say(ANA, Some(&message), "/away@bot");
    assert_eq!(world.inbox.is_away(), Some(true));
    assert_eq!(world.get(&id).status(), Status::Pending);
}
