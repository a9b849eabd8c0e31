//! Votes in a Telegram group.

use handraise::{Answer, Status, Via};
use handraise_inbox::Person;
use serde_json::{Value, json};

use crate::fakes::{ANA, BEN, STRANGER, Telegram};
use crate::scene::Scene;
use crate::world::{World, which_database};

const RULE: &str = r#"
[[rule]]
name = "production"
kind = "approval"
people = ["ana", "ben", "cy", "eve"]
quorum = 2
escalate = { after = "15m", people = ["dana", "flo"] }

[[rule]]
name = "design"
people = ["ana"]
"#;
const DANA: i64 = 1004;

fn deploy() -> Value {
    json!({"action": {"tool": "Bash", "input": {"command": "deploy"}}, "requestedBy": "eve"})
}

/// Only `[people]` says who can answer in this group.
fn config(telegram: &Telegram) -> String {
    let table = telegram.table().replace(&format!("{ANA}, {BEN}"), "");
    format!("{table}[people]\nana.telegram = {ANA}\nben.telegram = {BEN}\ndana.telegram = {DANA}")
}

fn start(call: &Value) -> (World, Telegram, String) {
    let world = World::with_rules(RULE);
    let id = world.ask(call);
    (world, Telegram::in_chat(-100), id)
}

fn votes(world: &World, id: &str) -> Vec<String> {
    let votes = world.get(id).result.votes;
    votes.iter().map(ToString::to_string).collect()
}

fn allow_on_the_page(world: &World, id: &str, name: &str) {
    let (allow, person) = (
        Answer::new().select("q1", ["Allow"]),
        Person::new(name, Via::Web),
    );
    (world.on(world.inbox.answer(id, &allow, &person.vouched()))).unwrap();
}

#[test]
fn two_people_vote_in_turn_and_neither_sends_the_others_choice() {
    let (world, telegram, id) = start(&deploy());
    let _notifier = world.run(&config(&telegram));
    let fresh = telegram.showing("Waiting for 2 of ana, ben and cy.");
    assert!(fresh.text.contains("\nRequested by eve\n"));
    telegram.tap(ANA, &fresh, "Allow");
    let anas = telegram.with_button("◉ 1. Allow");
    let said = telegram.tap(ANA, &anas, "Send");
    assert!(said.starts_with("🗳 Your vote is in."), "{said}");
    let after = telegram.showing("Votes: ana allowed via telegram. Waiting for ben or cy.");
    assert_eq!(after.labels(), fresh.labels());
    assert!(!after.text.contains("Chosen"));

    // Ben's phone still shows the buttons as Ana left them.
    assert!(
        telegram
            .tap(ANA, &anas, "Send")
            .contains("ana has voted already")
    );
    telegram.tap(BEN, &anas, "Send");
    assert!(
        telegram
            .tap(BEN, &anas, "Send")
            .starts_with("Nothing to send yet")
    );
    telegram.tap(BEN, &after, "Allow");
    assert_eq!(votes(&world, &id), ["ana allowed via telegram"]);
    assert_eq!(telegram.tap(BEN, &after, "Send"), "✅ Sent.");
    assert_eq!(world.get(&id).result.approved(), Some(true));
    let end = telegram.showing("🗳 Votes: ana allowed via telegram, ben allowed via telegram\n✅");
    assert!(end.labels().is_empty());
}

#[test]
fn a_vote_elsewhere_shows_here_and_takes_its_voters_choice_away() {
    let (world, telegram, id) = start(&deploy());
    let _notifier = world.run(&config(&telegram));
    telegram.tap(ANA, &telegram.with_button("Allow"), "Allow");
    let stale = telegram.showing("Not sent yet, by: ana");
    allow_on_the_page(&world, &id, "ana");
    let question = telegram.showing("Votes: ana allowed via web.");
    assert!(!question.text.contains("Not sent yet"));
    telegram.tap(BEN, &stale, "Allow");
    telegram.showing("Not sent yet, by: ben\nChosen: Allow");
    telegram.say(BEN, Some(&question), "not today");
    assert_eq!(telegram.tap(BEN, &question, "Send"), "⛔ Denied.");
    telegram.showing("Votes: ana allowed via web, ben did not allow via telegram\n⛔");
}

#[test]
fn a_vote_that_comes_again_after_a_crash_counts_once() {
    let (world, telegram, id) = start(&deploy());
    world.send_due(&config(&telegram));
    let reply = telegram.write(ANA, Some(&telegram.with_button("Send")), "yes");
    let batch = telegram.chat().updates.clone();
    let first = world.run(&config(&telegram));
    assert!(telegram.response_to(reply).contains("Your vote is in"));
    telegram.await_acknowledgement();
    drop(first);
    telegram.chat().updates = batch;
    let _second = world.run(&config(&telegram));
    telegram.await_acknowledgement();
    assert_eq!(votes(&world, &id), ["ana allowed via telegram"]);
    assert_eq!(world.get(&id).status(), Status::Pending);
    assert_eq!(telegram.chat().messages.len(), 2);
}

#[test]
fn an_account_that_is_not_mapped_learns_what_to_add_and_changes_no_form() {
    let (world, telegram, id) = start(&deploy());
    let scene = Scene::of(world, telegram, "", id);
    let (telegram, question) = (&scene.telegram, scene.telegram.with_button("Send"));
    let advice = |user| format!("needs `telegram = {user}` under [people.YOUR_NAME].");
    assert!(scene.reply("deploy", "no").ends_with(&advice(ANA)));
    for user in [ANA, STRANGER] {
        assert!(
            telegram
                .tap(user, &question, "Allow")
                .ends_with(&advice(user))
        );
    }
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(telegram.with_button("Send"), question);
}

#[test]
fn an_escalation_mentions_its_people_once_and_lets_them_vote() {
    let (world, telegram, id) = start(&deploy());
    let notifier = world.run(&config(&telegram));
    let question = telegram.showing("dana and flo may vote too");
    assert!(
        telegram
            .tap(DANA, &question, "Allow")
            .contains("only once it is escalated")
    );
    world.pass(15 * 60);
    let call = telegram.showing("⏫ dana, flo: ");
    assert_eq!(call.mentions, [("dana".to_owned(), DANA)]);
    assert_eq!(call.reply_to, Some(question.id));
    telegram.showing("Waiting for 2 of ana, ben, cy, dana and flo.");
    telegram.tap(DANA, &question, "Allow");
    telegram.tap(DANA, &question, "Send");
    drop(notifier);
    allow_on_the_page(&world, &id, "cy");
    let _notifier = world.run(&config(&telegram));
    telegram.showing("Votes: dana allowed via telegram, cy allowed via web\n✅");
    assert_eq!(telegram.chat().messages.len(), 2);
}

#[test]
fn a_ruled_question_is_one_persons_to_answer_and_is_never_remembered() {
    let (world, telegram, id) = start(&which_database());
    let _notifier = world.run(&config(&telegram));
    let question = telegram.showing("Waiting for ana.");
    assert_eq!(question.labels()[2..], ["Send", "Decline"]);
    assert!(
        telegram
            .tap(BEN, &question, "Decline")
            .contains("ben is not one of its people")
    );
    assert!(
        telegram
            .say(ANA, Some(&question), "/remember")
            .contains("cannot be remembered")
    );
    assert_eq!(telegram.say(ANA, Some(&question), "2"), "✅ Sent.");
    assert_eq!(world.get(&id).result.by.unwrap().name, "ana");
}
