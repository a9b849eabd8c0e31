//! Telegram when processes die and the API refuses.

use handraise::{Answer, Status};
use serde_json::{Value, json};

use crate::fakes::{ANA, Telegram, eventually};
use crate::world::{World, which_database};

fn refusal(code: u16, description: &str, parameters: Value) -> Value {
    json!({"ok": false, "error_code": code, "description": description, "parameters": parameters})
}

fn calls(telegram: &Telegram, method: &str) -> usize {
    telegram
        .chat()
        .calls
        .iter()
        .filter(|call| *call == method)
        .count()
}

#[test]
fn one_notifier_polls_and_another_takes_over() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&which_database());
    let first = world.run(&telegram.table());
    let message = telegram.showing("Which database?");
    let _others = [world.run(&telegram.table()), world.run(&telegram.table())];
    telegram.tap(ANA, &message, "SQLite");
    let polls = calls(&telegram, "getUpdates");
    eventually("two more polls", || {
        (calls(&telegram, "getUpdates") >= polls + 2).then_some(())
    });
    assert_eq!(telegram.chat().conflicts, 0);
    drop(first);
    telegram.tap(ANA, &message, "Send");
    assert_eq!(
        world.settled(&id).result.to_answer(),
        Answer::new().select("q1", ["SQLite"])
    );
    telegram.showing("Answered");
    assert_eq!(telegram.chat().messages.len(), 1);
}

#[test]
fn an_update_is_acknowledged_after_its_answer_is_stored() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&which_database());
    world.send_due(&telegram.table());
    telegram.write(ANA, Some(&telegram.showing("Which database?")), "SQLite");
    // The bot's response comes between storing and acknowledging, so this stops it there.
    telegram.chat().stalled = Some("sendMessage");
    let notifier = world.run_until_idle(&telegram.table());
    assert_eq!(world.settled(&id).status(), Status::Answered);
    assert_eq!(telegram.chat().updates.len(), 1);
    telegram.chat().stalled = None;
    notifier.await_end();
    assert!(telegram.chat().updates.is_empty());
    assert!(telegram.showing("Answered").labels().is_empty());
    assert!(!world.is_needed(&telegram.table()));
}

#[test]
fn updates_that_come_again_change_nothing() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&which_database());
    world.send_due(&telegram.table());
    let message = telegram.showing("Which database?");
    telegram.press(ANA, &message, "Send");
    telegram.press(ANA, &message, "SQLite");
    let batch = telegram.chat().updates.clone();
    let first = world.run(&telegram.table());
    telegram.await_acknowledgement();
    drop(first);
    // As after a crash before the acknowledgement. The early Send must not send the later choice.
    let _second = world.run(&telegram.table());
    let polls = calls(&telegram, "getUpdates");
    eventually("a new poll", || {
        (calls(&telegram, "getUpdates") > polls).then_some(())
    });
    telegram.chat().updates = batch;
    eventually("the repeats", || {
        (calls(&telegram, "answerCallbackQuery") == 4).then_some(())
    });
    assert_eq!(world.get(&id).status(), Status::Pending);
    assert_eq!(telegram.tap(ANA, &message, "Send"), "✅ Sent.");
}

#[test]
fn ids_that_start_anew_and_unreadable_updates_block_nothing() {
    let (world, telegram) = (World::new(), Telegram::start());
    world.ask(&which_database());
    let _notifier = world.run(&telegram.table());
    let message = telegram.showing("Which database?");
    telegram.tap(ANA, &message, "SQLite");
    telegram.await_acknowledgement();
    let polls = calls(&telegram, "getUpdates");
    eventually("a quiet poll", || {
        (calls(&telegram, "getUpdates") > polls).then_some(())
    });
    telegram
        .chat()
        .updates
        .push_back(json!({"update_id": 6, "message": {"chat": "odd"}}));
    telegram.chat().next_update = 7;
    assert_eq!(telegram.tap(ANA, &message, "Send"), "✅ Sent.");
}

#[test]
fn sending_goes_on_where_a_failure_stopped_it() {
    let (world, telegram) = (World::new(), Telegram::start());
    world.ask(&json!({"questions": [{"question": "First?"}, {"question": "Second?"}]}));
    let flood = |seconds| refusal(429, "Too Many Requests", json!({"retry_after": seconds}));
    let sent = json!({"ok": true, "result": {"message_id": 900, "chat": {"id": ANA}}});
    telegram.chat().faults = vec![
        ("sendMessage", flood(1)),
        ("sendMessage", sent),
        ("sendMessage", flood(100)),
    ];
    for (seconds, sends) in [(0, 3), (99, 3), (1, 4), (3600, 4)] {
        world.pass(seconds);
        world.send_due(&telegram.table());
        assert_eq!(calls(&telegram, "sendMessage"), sends);
    }
    assert!(
        telegram.chat().messages[0]
            .text
            .starts_with("[2 of 2] Second?")
    );
}

#[test]
fn a_failed_edit_is_tried_again_and_a_deleted_message_is_let_go() {
    let (world, telegram) = (World::new(), Telegram::start());
    let config = telegram.table();
    let (deleted, kept) = (
        world.ask(&json!({"question": "Go?", "options": ["Yes", "No"]})),
        world.ask(&which_database()),
    );
    world.send_due(&config);
    telegram
        .chat()
        .messages
        .retain(|message| !message.text.contains("Go?"));
    world.answer(&deleted, "Yes");
    world.send_due(&config);
    world.answer(&kept, "SQLite");
    telegram.chat().faults = vec![("editMessageText", refusal(502, "Bad Gateway", json!({})))];
    world.send_due(&config);
    assert!(!telegram.showing("Which database?").labels().is_empty());
    world.pass(1);
    world.send_due(&config);
    assert!(telegram.showing("Answered").labels().is_empty());
    assert_eq!(calls(&telegram, "editMessageText"), 3);
    assert!(!world.is_needed(&config));
}

#[test]
fn polling_outlives_errors() {
    let (world, telegram) = (World::new(), Telegram::start());
    telegram.chat().faults = vec![
        (
            "getUpdates",
            refusal(
                409,
                "Conflict: terminated by other getUpdates request",
                json!({}),
            ),
        ),
        ("getUpdates", json!("not an envelope")),
    ];
    world.ask(&which_database());
    let _notifier = world.run(&telegram.table());
    assert_eq!(
        telegram.say(ANA, Some(&telegram.showing("Which database?")), "1"),
        "✅ Sent."
    );
}

#[test]
fn a_test_says_what_to_mend() {
    let (world, telegram) = (World::new(), Telegram::start());
    let failure = |config: &str| {
        let failure = world.test(config).unwrap_err();
        assert!(!failure.contains("fake-Token"), "{failure}");
        failure
    };
    let table = telegram.table();
    assert_eq!(
        failure(&table.replace("tests", "other")),
        "Telegram said \"Unauthorized\": check `token`"
    );
    assert!(failure(&table.replace("[1001]", "[7]")).contains("press Start"));
    failure(&table.replace("http:", "https:"));

    let nobody = table.replace("[1001]", "[]");
    assert!(failure(&nobody).contains("send the bot /start"));
    telegram.write(ANA, None, "/start");
    assert!(failure(&nobody).ends_with("@ana is `users = [1001]`"));

    let moved = refusal(
        400,
        "Bad Request: group chat was upgraded",
        json!({"migrate_to_chat_id": -1009}),
    );
    telegram.chat().faults = vec![("sendMessage", moved)];
    assert!(failure(&table).ends_with("set `chat = -1009`"));

    world.test(&table).unwrap();
    telegram.chat().webhook = "https://example.com/bot".to_owned();
    assert!(failure(&table).contains("has a webhook"));
}
