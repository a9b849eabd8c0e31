//! A request whose messages were posted by a release that split its text otherwise.

use handraise::Answer;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::fakes::{ANA, Telegram};
use crate::scene::Scene;
use crate::world::World;

/// Leaves a request announced, with one old message for each of these questions.
fn upgraded(call: &Value, questions: &[usize]) -> Scene {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(call);
    world.send_due(&telegram.table());
    let mut old = std::mem::take(&mut telegram.chat().messages).remove(0);
    old.text = "old".to_owned();
    let messages = Vec::from_iter(questions.iter().map(|question| {
        old.id += 1000;
        telegram.chat().messages.push(old.clone());
        json!({"id": old.id, "question": question, "shows": "old"})
    }));
    let memo = json!({"sent_at": world.inbox.now(), "messages": messages}).to_string();
    let key = hex::encode(&Sha256::digest(json!(["4242", ANA, true]).to_string())[..6]);
    let name = format!("notify/telegram/{key}/messages");
    let owner = world.inbox.owner().unwrap();
    world.on(owner.set_memo(&id, &name, Some(&memo))).unwrap();
    Scene::of(world, telegram, "", id)
}

#[test]
fn text_that_now_needs_another_message_keeps_its_end_and_its_buttons() {
    let call = json!({"context": "word ".repeat(700), "question": "Which?", "options": ["A", "B"]});
    let scene = upgraded(&call, &[0]);
    scene.tap("2. B");
    scene.tap("Send");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["B"]));
}

#[test]
fn a_message_that_is_now_spare_never_shows_another_question() {
    let call = json!({"questions": [{"question": "First?"}, {"question": "Second?"}]});
    let scene = upgraded(&call, &[0, 0, 1]);
    scene.reply("Second?", "two");
    scene.reply("First?", "one");
    assert_eq!(scene.telegram.chat().messages[1].text, "…");
    scene.tap("Send");
    let answer = Answer::new().text("q1", "one").text("q2", "two");
    assert_eq!(scene.answer(), answer);
}
