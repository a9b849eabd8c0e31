//! Answering on Telegram, as a person does.

use std::time::Duration;

use handraise::{Answer, Status};
use serde_json::json;

use crate::fakes::{ANA, BEN, STRANGER, Telegram};
use crate::scene::Scene;
use crate::table::{Act, Case, cases};
use crate::world::{World, new_request, which_database};

/// The cases run side by side, since Telegram takes only one message a second in each chat.
#[test]
fn the_chat_passes_the_shared_cases() {
    std::thread::scope(|scope| {
        for case in cases("chat") {
            scope.spawn(move || case.expect(play(&case)));
        }
    });
}

fn play(case: &Case) -> Option<Answer> {
    let scene = Scene::new(&case.call);
    // By the time of the last message, the bot has noted all that a reply can be about.
    scene.telegram.with_button("Send");
    let questions = &case.request.questions;
    let reply = |at: usize, text: &str| _ = scene.reply(&questions[at].question, text);
    for act in &case.acts {
        match act {
            Act::Choose(at, options) => {
                for option in options {
                    scene.tap(&questions[*at].options[*option].label);
                }
            }
            Act::Write(at, words) => reply(*at, words),
            Act::Note(at, note) => reply(*at, &format!("/note {note}")),
            Act::NoteOnWhole(note) => reply(0, &format!("/note-all {note}")),
            Act::Skip(at) => reply(*at, "-"),
            Act::Remember => _ = scene.tap("Remember"),
            Act::Resume(_) | Act::Recommend => unreachable!(),
        }
    }
    if scene.tap("Send") == "Some questions have no answer." {
        scene.tap("and send");
    }
    let record = scene.world.get(&scene.id);
    let mut answer = record.result.to_answer();
    answer.remember = record.remember;
    record.status().is_settled().then_some(answer)
}

#[test]
fn a_tap_chooses_and_send_sends() {
    let scene = Scene::new(&json!({"context": "It is *small*.", "questions": [{
        "header": "Database", "question": "Which one?", "recommended": 1,
        "options": [{"label": "Postgres", "description": "A server", "preview": "psql"}, {"label": "SQLite"}],
    }]}));
    let message = scene.telegram.showing("Which one?");
    let body = format!(
        "✋ codex has a question · shop\n{}\n\nIt is *small*.\n\nDatabase: Which one?\n  \
         1. Postgres - A server\n     | psql\n  2. SQLite (recommended)\n\n",
        scene.id
    );
    assert_eq!(
        message.text,
        body.clone()
            + "Choose one, or reply in your own words. \
                        If a button only spins, reply instead. For notes: /help"
    );
    assert_eq!(
        message.labels(),
        [
            "○ 1. Postgres",
            "○ 2. SQLite",
            "Send",
            "☐ Remember",
            "Decline"
        ]
    );

    assert!(scene.tap("Send").starts_with("Nothing to send yet"));
    scene.tap("Postgres");
    scene.tap("SQLite");
    scene.telegram.showing("◉ 2. SQLite");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
    let record = scene.world.get(&scene.id);
    assert_eq!(
        json!(record.result.by),
        json!({"kind": "person", "name": "@ana", "via": "telegram"})
    );
    assert!(!record.remember);
    let message = scene.telegram.showing("Answered");
    assert_eq!(
        message.text,
        body + "✅ Answered by @ana via telegram\nAnswer: SQLite"
    );
    assert!(message.labels().is_empty());
}

#[test]
fn one_tap_sends_a_choice_but_never_an_approval() {
    let scene = Scene::with(Telegram::start(), "one_tap = true", &which_database());
    assert_eq!(scene.tap("SQLite"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));

    let id = (scene.world)
        .ask(&json!({"kind": "approval", "question": "Delete it?", "options": ["Allow", "Deny"]}));
    scene.tap("Allow");
    assert_eq!(
        scene.telegram.showing("◉ 1. Allow").labels()[2..],
        ["Send", "Decline"]
    );
    assert_eq!(scene.world.get(&id).status(), Status::Pending);
}

#[test]
fn several_options_own_words_notes_and_remember_go_together() {
    let scene = Scene::new(&json!({"questions": [
        {"question": "Which checks?", "multiSelect": true, "options": ["Lint", "Types, strict", "Tests"]},
    ]}));
    for label in ["Tests", "Lint", "Types", "☑ 1. Lint", "Remember"] {
        scene.tap(label);
    }
    assert!(
        scene
            .reply("Which checks?", "and fuzzing")
            .contains("Press Send")
    );
    assert!(
        scene
            .reply("Which checks?", "/note nightly")
            .starts_with("Noted")
    );
    scene.reply("Which checks?", "/note-all@some_bot thanks");
    scene.tap("Send");
    let answer = Answer::new()
        .select("q1", ["Types, strict", "Tests"])
        .text("q1", "and fuzzing");
    assert_eq!(
        scene.answer(),
        answer.note_on("q1", "nightly").with_note("thanks")
    );
    assert!(scene.world.get(&scene.id).remember);
}

#[test]
fn a_reply_to_the_only_question_is_the_answer() {
    for (typed, answer) in [
        ("2", Answer::new().select("q1", ["SQLite"])),
        (
            "2 replicas\nof each",
            Answer::new().text("q1", "2 replicas\nof each"),
        ),
        ("/usr/bin/db", Answer::new().text("q1", "/usr/bin/db")),
    ] {
        let scene = Scene::new(&which_database());
        assert_eq!(scene.reply("Which database?", typed), "✅ Sent.");
        assert_eq!(scene.answer(), answer);
    }
}

#[test]
fn slips_and_stray_words_answer_nothing() {
    let scene = Scene::new(
        &json!({"questions": [{"question": "Go?", "options": ["Yes", "No"], "allowText": false}]}),
    );
    assert!(scene.reply("Go?", "7").contains("option 7 does not exist"));
    assert!(
        scene
            .reply("Go?", "perhaps")
            .contains("takes only its options")
    );
    assert!(
        scene
            .telegram
            .say(ANA, None, "Yes")
            .starts_with("Nothing was sent.")
    );
    assert_eq!(scene.status(), Status::Pending);
}

#[test]
fn a_reply_that_telegram_broke_in_two_arrives_whole() {
    let scene = Scene::new(&json!({"question": "What is the plan?"}));
    let start = "a".repeat(4096);
    scene.reply("the plan?", &start);
    scene.reply("the plan?", "and the end");
    assert_eq!(scene.status(), Status::Pending);
    scene.tap("Send");
    assert_eq!(
        scene.answer(),
        Answer::new().text("q1", start + "\nand the end")
    );
}

#[test]
fn the_rest_of_a_long_note_is_never_the_answer() {
    let start = "a".repeat(4000);
    let note = format!("{start}\nPostgres");
    let chosen = || Answer::new().select("q1", ["SQLite"]);
    for (command, answer) in [
        ("/note", chosen().note_on("q1", &note)),
        ("/Note_all", chosen().with_note(&note)),
    ] {
        let scene = Scene::new(&which_database());
        scene.reply("Which database?", &format!("{command} {start}"));
        scene.reply("Which database?", "Postgres");
        assert_eq!(scene.status(), Status::Pending);
        scene.reply("Which database?", "SQLite");
        assert_eq!(scene.answer(), answer);
    }
}

#[test]
fn a_dash_clears_a_long_reply() {
    let scene = Scene::new(&json!({"question": "What is the plan?"}));
    scene.reply("the plan?", &"a".repeat(3000));
    scene.reply("the plan?", "-");
    assert!(scene.tap("Send").starts_with("Nothing to send yet"));
}

#[test]
fn a_mistyped_command_waits_for_send() {
    let scene = Scene::new(&json!({"question": "Which folder?"}));
    for typed in ["/declin not now", "/tmp"] {
        scene.reply("Which folder?", "-");
        let response = scene.reply("Which folder?", typed);
        assert!(response.starts_with("That is no command"), "{response}");
        assert_eq!(scene.status(), Status::Pending);
    }
    scene.tap("Send");
    assert_eq!(scene.answer(), Answer::new().text("q1", "/tmp"));
}

#[test]
fn an_edited_reply_is_not_passed_over_in_silence() {
    let scene = Scene::new(&which_database());
    let (telegram, message) = (&scene.telegram, scene.telegram.showing("Which database?"));
    let slip = telegram.write(ANA, Some(&message), "7");
    let refusal = telegram.showing("Not taken");
    let response = telegram.correct(ANA, slip, &message, "2");
    assert!(response.starts_with("Editing a reply"), "{response}");
    let response = telegram.say(ANA, Some(&refusal), "2");
    assert!(
        response.ends_with("the message that asks it."),
        "{response}"
    );
    assert_eq!(scene.status(), Status::Pending);
}

#[test]
fn the_time_left_loses_no_hour_to_rounding() {
    for (seconds, left) in [(47, "45s"), (7200, "1h 59m"), (172_800, "1d 23h")] {
        let (world, telegram) = (World::new(), Telegram::start());
        let mut new = new_request(&which_database());
        new.expire_after = Some(Duration::from_secs(seconds));
        world.submit(new);
        world.pass(2);
        world.send_due(&telegram.table());
        let text = telegram.showing("Deadline").text;
        assert!(text.contains(&format!("Deadline: {left} after")), "{text}");
    }
}

#[test]
fn several_questions_are_sent_together_and_a_skip_is_confirmed() {
    let scene = Scene::new(&json!({"questions": [
        {"id": "db", "question": "Which database?", "options": ["Postgres", "SQLite"]},
        {"id": "name", "question": "What name?"},
        {"id": "port", "question": "Which port?", "options": ["80", "8080"]},
    ]}));
    scene.tap("SQLite");
    // A message without buttons is known to the bot only once it is noted, which the next one proves.
    let last = scene.telegram.with_button("Send");
    assert!(
        scene
            .reply("[2 of 3] What name?", "shop")
            .starts_with("Kept.")
    );
    assert_eq!(
        scene.telegram.tap(ANA, &last, "Send"),
        "Some questions have no answer."
    );
    scene.telegram.tap(ANA, &last, "Send");
    assert_eq!(scene.status(), Status::Pending);
    scene.tap("Skip 1 and send");
    let mut answer = Answer::new().select("db", ["SQLite"]).text("name", "shop");
    answer.entry("port");
    assert_eq!(scene.answer(), answer);
    assert!(
        scene
            .telegram
            .showing("Skipped.")
            .text
            .starts_with("[3 of 3]")
    );
}

#[test]
fn declining_takes_a_second_act_or_a_command() {
    let scene = Scene::new(&which_database());
    scene.tap("Decline");
    let confirmation = scene.telegram.with_button("Yes, decline");
    scene.tap("Back");
    scene.telegram.tap(ANA, &confirmation, "Yes, decline");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.tap("Yes, decline"), "Declined.");
    assert_eq!(scene.status(), Status::Declined);

    let id = scene.world.ask(&json!({"question": "What name?"}));
    scene.reply("What name?", "/decline ask the team");
    assert_eq!(
        scene.world.settled(&id).result.note.as_deref(),
        Some("ask the team")
    );
    scene
        .telegram
        .showing("🚫 Declined by @ana via telegram\nReason: ask the team");
}

#[test]
fn only_listed_people_answer_and_each_sends_their_own_choices() {
    let scene = Scene::with(Telegram::in_chat(-100), "", &which_database());
    let (telegram, message) = (&scene.telegram, scene.telegram.showing("Which database?"));
    scene.tap("Postgres");
    telegram.showing("Not sent yet, by: @ana\nChosen: Postgres");
    telegram.write(STRANGER, Some(&message), "1");
    telegram.write(BEN, None, "lunch?");
    assert_eq!(
        telegram.tap(STRANGER, &message, "Send"),
        "You are not one of those who can answer."
    );
    assert!(
        telegram
            .tap(BEN, &message, "Send")
            .starts_with("Those were another person's")
    );
    assert_eq!(scene.status(), Status::Pending);
    telegram.tap(BEN, &message, "SQLite");
    telegram.tap(BEN, &message, "Send");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
    assert_eq!(
        scene.world.get(&scene.id).result.by.unwrap().name,
        "Ben (1002)"
    );
    assert_eq!(telegram.chat().messages.len(), 1);
}

#[test]
fn long_text_is_split_and_never_cut() {
    let context = format!(
        "{}{}{}",
        "😀".repeat(2500),
        "\n".repeat(10),
        "word ".repeat(700)
    );
    let preview: String = (0..200)
        .map(|line| format!("preview line {line}\n"))
        .collect();
    let scene = Scene::new(&json!({"context": context, "questions": [
        {"question": "Which plan?", "options": [{"label": "長".repeat(300), "preview": preview}, {"label": "Short"}]},
    ]}));
    scene.telegram.with_button("Send");
    let messages = scene.telegram.chat().messages.clone();
    let pieces = messages
        .iter()
        .map(|message| message.text.trim_start_matches("…\n"));
    let squeeze = |text: &str| text.replace([' ', '\n', '|'], "");
    let all = squeeze(&pieces.collect::<String>());
    for text in [&context, &preview, &"長".repeat(300)] {
        assert!(all.contains(&squeeze(text)));
    }
    // A reply to any piece is a reply to the question, and the longest footer still fits.
    for command in ["/note", "/note-all", ""] {
        scene.telegram.say(
            ANA,
            Some(&messages[1]),
            &format!("{command} {}", "x".repeat(4000)),
        );
    }
    scene.tap("長");
    scene.telegram.showing("Chosen: 長");
}

#[test]
fn two_hundred_options_come_in_pages() {
    let options: Vec<_> = (1..=200).map(|number| format!("Region {number}")).collect();
    let scene = Scene::new(&json!({"question": "Where?", "options": options}));
    for page in 1..10 {
        let message = scene
            .telegram
            .with_button(&format!(". Region {}", page * 20));
        scene.telegram.tap(ANA, &message, "More options");
    }
    scene.tap("Region 200");
    scene.tap("Send");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["Region 200"]));
}

#[test]
fn the_message_follows_a_request_that_is_settled_elsewhere() {
    let scene = Scene::new(&which_database());
    let stale = scene.telegram.showing("Which database?");
    scene.world.answer(&scene.id, "Postgres");
    let message = scene
        .telegram
        .showing("✅ Answered by owner via terminal\nAnswer: Postgres");
    assert!(message.labels().is_empty());
    let too_late =
        "This is settled already, so nothing was sent. ✅ Answered by owner via terminal";
    assert_eq!(scene.telegram.tap(ANA, &stale, "SQLite"), too_late);
    assert!(
        scene
            .telegram
            .say(ANA, Some(&message), "SQLite")
            .contains("nothing was sent")
    );

    let id = scene.world.ask(&json!({"question": "What name?"}));
    scene.telegram.showing("What name?");
    scene.world.on(scene.world.inbox.withdraw(&id)).unwrap();
    scene.telegram.showing("↩ Withdrawn by codex");
}

#[test]
fn a_tap_holds_the_deadline_off_and_is_never_an_answer() {
    let (world, telegram) = (World::new(), Telegram::start());
    let mut new = new_request(&which_database());
    new.expire_after = Some(Duration::from_secs(600));
    let id = world.submit(new);
    let _notifier = world.run(&telegram.table());
    let message = telegram.showing("Deadline: 10m after this was sent");
    world.pass(590);
    telegram.tap(ANA, &message, "SQLite");
    world.pass(59);
    assert_eq!(world.get(&id).status(), Status::Pending);
    world.pass(2);
    assert!(telegram.tap(ANA, &message, "Send").contains("Expired"));
    assert_eq!(world.get(&id).result.answers, []);
    telegram.showing("⌛ Expired");
}

#[test]
fn an_action_is_shown_whole_as_code_across_messages() {
    let content: String = (0..400).map(|line| format!("🙂 line {line}\n")).collect();
    let input = json!({"path": "notes.md", "content": content});
    let call = json!({"context": "Für 🙂", "action": {"tool": "Write", "input": input}});
    let scene = Scene::new(&call);
    scene.telegram.with_button("Allow");
    let messages = scene.telegram.chat().messages.clone();
    let (pieces, languages): (Vec<_>, Vec<_>) = messages.into_iter().flat_map(|it| it.code).unzip();
    let action = scene.world.get(&scene.id).request.action.unwrap();
    assert_eq!(
        (pieces.concat(), languages),
        (action.to_plain_text(), vec!["diff".to_owned(); 2])
    );
    assert_eq!(
        scene.reply("Make this change?", "not that file"),
        "⛔ Denied."
    );
    assert_eq!(
        scene.world.settled(&scene.id).result.reason(),
        Some("not that file")
    );
}

#[test]
fn a_catch_all_waits_for_own_words() {
    let call = json!({"question": "Which queue?", "options": ["Redis", "Other"]});
    let scene = Scene::with(Telegram::start(), "one_tap = true\n", &call);
    assert!(scene.tap("2. Other").contains("your own words"));
    assert!(scene.tap("Send").contains("needs your own words"));
    assert_eq!(scene.status(), Status::Pending);
    scene.reply("needs your own words: reply", "Pulsar");
    let wanted = Answer::new().select("q1", ["Other"]).text("q1", "Pulsar");
    assert_eq!(scene.answer(), wanted);
}
