//! Anonymous administrators, and forums.

use handraise::Status;
use serde_json::json;

use crate::fakes::{ANA, ANONYMOUS, BEN, Telegram, png};
use crate::scene::Scene;
use crate::world::{World, file, read_settings, which_database};

fn forum() -> Telegram {
    let telegram = Telegram::in_chat(-100);
    telegram.chat().topics = vec![77];
    telegram
}

#[test]
fn an_anonymous_administrator_is_told_why_and_never_answers() {
    let (world, telegram) = (World::new(), Telegram::in_chat(-100));
    let id = world.ask(&which_database());
    let table = (telegram.table()).replace(&BEN.to_string(), &ANONYMOUS.to_string());
    let _notifier = world.run(&format!("{table}[people.all]\ntelegram = {ANONYMOUS}"));
    let question = telegram.showing("Which database?");
    telegram.write(ANONYMOUS, None, "lunch?");
    let response = telegram.say(ANONYMOUS, Some(&question), "SQLite");
    assert!(response.contains("hides who you are"), "{response}");
    assert_eq!(world.get(&id).status(), Status::Pending);
    assert_eq!(telegram.chat().messages.len(), 2);
}

#[test]
fn a_test_suggests_people_and_their_topic_but_never_the_shared_id() {
    let (world, telegram) = (World::new(), forum());
    let table = (telegram.table()).replace(&format!("{ANA}, {BEN}"), &ANONYMOUS.to_string());
    telegram.write(ANONYMOUS, None, "/start");
    assert!(
        world
            .test(&table)
            .unwrap_err()
            .contains("under your own name")
    );
    telegram.write(ANA, None, "/start");
    assert_eq!(
        world.test(&table).unwrap_err(),
        "`users` is empty: of those who wrote to the bot, \
         @ana is `users = [1001]` in `chat = -100`, `topic = 77`"
    );
}

#[test]
fn files_questions_and_responses_stay_in_the_topic() {
    let call = json!({"question": "Like it?", "attachments": [file("a.png", png(9, 9))]});
    let scene = Scene::with(forum(), "topic = 77", &call);
    let telegram = &scene.telegram;
    telegram.with_button("Send");
    telegram.write(BEN, None, "this is no reply, though Telegram reports one");
    assert_eq!(scene.reply("Like it?", "Very much"), "✅ Sent.");
    let chat = telegram.chat();
    let topics = chat.messages.iter().map(|it| chat.topic_of.get(&it.id));
    assert_eq!(topics.collect::<Vec<_>>(), [Some(&77); 3]);
}

#[test]
fn general_is_no_topic_and_a_wrong_one_is_named() {
    let (world, telegram) = (World::new(), forum());
    let table = |topic: &str| format!("{}topic = {topic}", telegram.table());
    assert!(
        world
            .test(&table("5"))
            .unwrap_err()
            .ends_with("check `topic`")
    );
    world.test(&table("1")).unwrap();
    assert!(telegram.chat().topic_of.is_empty());
    let error = read_settings(&table("'Agents'")).unwrap_err().to_string();
    assert!(error.contains("a topic's id"), "{error}");
}
