//! A secret is never taken in a chat, and never shown there.

use handraise::{Answer, MASK, Status, Via};
use handraise_inbox::Person;
use serde_json::{Value, json};

use crate::fakes::{ANA, Telegram};
use crate::scene::Scene;

const SECRET: &str = "sk-not-for-chats";

fn which_key() -> Value {
    json!({"questions": [
        {"question": "API key?", "secret": true, "options": ["Use the one in .env", "None"]},
        {"question": "Region?"},
    ]})
}

#[test]
fn a_secret_that_is_written_anyway_is_deleted_and_stored_nowhere() {
    let scene = Scene::new(&which_key());
    let telegram = &scene.telegram;
    let (key, region) = (telegram.showing("API key?"), telegram.showing("Region?"));
    let pointer = format!(
        "write nothing here. Answer with: handraise answer {}",
        scene.id
    );
    assert!(key.text.ends_with(&pointer), "{}", key.text);
    let help = telegram.write(ANA, Some(&key), "/help");
    telegram.response_to(help);
    assert!(
        telegram
            .correct(ANA, help, &key, SECRET)
            .contains("was deleted")
    );
    let in_album = |name| {
        let mut document = telegram.document(name, SECRET);
        document["media_group_id"] = "7".into();
        telegram.send(ANA, Some(&key), document)
    };
    let written = [
        help,
        telegram.write(ANA, Some(&key), SECRET),
        telegram.write(ANA, Some(&key), &format!("/note {SECRET}")),
        telegram.write(ANA, Some(&region), SECRET),
        telegram.write(ANA, None, SECRET),
        in_album("key.pem"),
        in_album("other.pem"),
    ];
    telegram.await_acknowledgement();
    assert_eq!(telegram.chat().deleted, written);
    assert!(!telegram.chat().calls.contains(&"getFile".to_owned()));
    assert!(!format!("{:?}", telegram.chat().messages).contains(SECRET));
    assert!(scene.world.has_stored("API key?") && !scene.world.has_stored(SECRET));
    assert!(scene.tap("Send").contains("on the page or in a terminal"));
    assert_eq!(scene.reply("API key?", "/decline not now"), "Declined.");
    assert_eq!(scene.status(), Status::Declined);
}

#[test]
fn where_the_bot_cannot_delete_it_says_so_and_quotes_nothing() {
    let scene = Scene::with(Telegram::in_chat(-100), "", &which_key());
    let telegram = &scene.telegram;
    telegram.write(ANA, None, "lunch, anyone?");
    telegram.write(ANA, Some(&telegram.showing("API key?")), SECRET);
    assert_eq!(
        telegram.showing("Delete your message yourself").reply_to,
        None
    );
    let calls = telegram.chat().calls.clone();
    assert_eq!(calls.iter().filter(|it| *it == "deleteMessage").count(), 1);
}

#[test]
fn an_option_can_still_be_tapped() {
    let scene = Scene::new(&which_key());
    scene.tap("Use the one in .env");
    scene.tap("Send");
    scene.tap("and send");
    assert_eq!(scene.answer().answers[0].selected, ["Use the one in .env"]);
}

#[test]
fn a_secret_that_was_given_elsewhere_shows_as_a_mask() {
    let scene = Scene::new(&which_key());
    scene.telegram.with_button("Send");
    let (answer, owner) = (
        Answer::new().text("q1", SECRET),
        Person::new("ana", Via::Web),
    );
    (scene
        .world
        .on(scene.world.inbox.answer(&scene.id, &answer, &owner)))
    .unwrap();
    scene.telegram.showing(&format!("Answer: {MASK}"));
    assert!(!format!("{:?}", scene.telegram.chat().messages).contains(SECRET));
}
