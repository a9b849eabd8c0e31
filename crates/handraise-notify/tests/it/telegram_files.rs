//! Photos and files on Telegram, in both directions.

use handraise::limits::FILE_BYTES;
use handraise::{Answer, Status};
use serde_json::{Value, json};

use crate::fakes::{ANA, STRANGER, Telegram, png};
use crate::scene::Scene;
use crate::world::{World, file, which_database};

impl Scene {
    /// Ana replies to the question with these fields, and gets the bot's response.
    #[track_caller]
    fn upload(&self, fields: Value) -> String {
        let question = self.telegram.with_button("Send");
        (self.telegram).response_to(self.telegram.send(ANA, Some(&question), fields))
    }

    /// What the answer's files hold, after the start of a JPEG.
    fn contents(&self) -> Vec<String> {
        let read = |file: &handraise::Attachment| {
            let stored = self.world.inbox.attachment(&self.id, &file.id);
            let stored = self.world.on(stored).unwrap();
            let text = String::from_utf8_lossy(stored.bytes().unwrap());
            text.trim_start_matches('\u{fffd}').to_owned()
        };
        self.answer().attachments.iter().map(read).collect()
    }
}

fn with(mut fields: Value, name: &str, value: &str) -> Value {
    fields[name] = value.into();
    fields
}

/// Each message's kind, and its first line.
fn outline(telegram: &Telegram) -> Vec<String> {
    let chat = telegram.chat();
    let lines = chat.messages.iter().map(|message| {
        let kind = message.file.as_ref().map_or("text", |file| file.kind);
        format!("{kind}: {}", message.text.lines().next().unwrap())
    });
    lines.collect()
}

#[test]
fn files_come_once_before_their_question_and_say_whose_they_are() {
    let (world, telegram) = (World::new(), Telegram::start());
    let (dark, shared) = (file("dark.png", png(800, 600)), file("both.png", png(9, 9)));
    let id = world.ask(
        &json!({"attachments": [file("a \"b\"\r\n.txt", "spec")], "questions": [
            {"question": "Ready?", "options": ["Yes", "No"]},
            {"question": "Which?", "options": [
                {"label": "Dark", "attachments": [dark, shared]},
                {"label": "Light", "attachments": [shared]},
            ]},
        ]}),
    );
    world.send_due(&telegram.table());
    world.send_due(&telegram.table());
    world.answer(&id, "Yes");
    world.send_due(&telegram.table());
    assert_eq!(
        outline(&telegram),
        [
            "document: codex has 2 questions · shop",
            "text: ✋ codex has 2 questions · shop",
            "photo: [2 of 2] Option 1. Dark",
            "photo: [2 of 2] Option 1. Dark",
            "text: [2 of 2] Which?",
        ]
    );
    assert_eq!(
        telegram.showing("Option 2").text,
        "[2 of 2] Option 1. Dark\n[2 of 2] Option 2. Light\nboth.png (image/png, 24 bytes)"
    );
    let photo = telegram.chat().messages[2].file.clone().unwrap();
    assert_eq!((&*photo.name, photo.bytes), ("dark.png", png(800, 600)));
    assert!(!world.is_needed(&telegram.table()));
}

#[test]
fn a_refused_photo_goes_as_a_document_and_a_refused_document_as_its_name() {
    let (world, telegram) = (World::new(), Telegram::start());
    let mut largest = png(100, 100);
    largest.resize(FILE_BYTES, 0);
    let files = [
        file("huge.png", png(6000, 4001)),
        file("strip.png", png(10, 201)),
        file(&"語".repeat(250), largest),
        file("lost.txt", "text"),
    ];
    let refusal = json!({"ok": false, "error_code": 502, "description": "Bad Gateway"});
    world.ask(&json!({"question": "Fine?", "attachments": files[3..]}));
    telegram.chat().faults = vec![("sendDocument", refusal)];
    world.send_due(&telegram.table());
    let note = telegram.showing("could not be sent").text;
    assert!(
        note.contains("lost.txt") && note.contains("Bad Gateway"),
        "{note}"
    );
    telegram.with_button("Send");

    telegram.chat().messages.clear();
    world.ask(&json!({"question": "Fine?", "attachments": files[..3]}));
    world.send_due(&telegram.table());
    let outline = outline(&telegram);
    let kinds: Vec<_> = outline.iter().flat_map(|it| it.split(':').next()).collect();
    assert_eq!(kinds, ["document", "document", "photo", "text"]);
}

#[test]
fn a_flood_limit_puts_a_file_off_and_repeats_none() {
    let (world, telegram) = (World::new(), Telegram::start());
    let files = [file("a.png", png(9, 9)), file("b.txt", "b")];
    world.ask(&json!({"question": "Fine?", "attachments": files}));
    let flood = json!({"ok": false, "error_code": 429, "parameters": {"retry_after": 100}});
    telegram.chat().faults = vec![("sendDocument", flood)];
    world.send_due(&telegram.table());
    assert_eq!(outline(&telegram).len(), 1);
    world.pass(100);
    world.send_due(&telegram.table());
    assert_eq!(outline(&telegram).len(), 3);
    assert!(outline(&telegram)[1].starts_with("document"));
}

#[test]
fn without_text_no_file_is_sent() {
    let (world, telegram) = (World::new(), Telegram::start());
    world.ask(&json!({"question": "Fine?", "attachments": [file("a.png", png(9, 9))]}));
    world.send_due(&(telegram.table() + "text = false"));
    assert_eq!(outline(&telegram), ["text: ✋ codex has a question · shop"]);
}

#[test]
fn files_are_listed_can_be_removed_and_wait_for_send() {
    let scene = Scene::new(&which_database());
    let photo = with(scene.telegram.photo("full size"), "caption", "like this");
    assert_eq!(
        scene.upload(photo),
        "Your answer has 1 file.\nKept. Press Send when you are done."
    );
    scene.upload(scene.telegram.document("wrong.txt", "oops"));
    scene.upload(scene.telegram.document("../trace.log", "panic"));
    let form = scene.telegram.showing("Attached: 3 files");
    // The second tap is on a button that should have gone by then.
    scene.telegram.tap(ANA, &form, "✕ wrong.txt");
    scene.telegram.tap(ANA, &form, "✕ wrong.txt");
    scene.telegram.showing("Attached: 2 files");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.contents(), ["full size", "panic"]);
    let answer = scene.answer();
    assert_eq!(answer.answers[0].text.as_deref(), Some("like this"));
    assert_eq!(answer.attachments[0].media_type, "image/jpeg");
    let settled = scene.telegram.showing("Answered").text;
    assert!(
        settled.ends_with("With 2 files: photo-2.jpg, ../trace.log"),
        "{settled}"
    );
}

#[test]
fn a_photo_alone_answers_an_open_question() {
    let scene = Scene::new(&json!({"question": "What do you see?"}));
    scene.upload(scene.telegram.photo("screen"));
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.contents(), ["screen"]);
}

#[test]
fn neither_a_caption_nor_a_tap_sends_a_part_of_an_album() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&which_database());
    world.send_due(&telegram.table());
    let question = telegram.showing("Which database?");
    let part = |content| with(telegram.photo(content), "media_group_id", "7");
    telegram.send(ANA, Some(&question), with(part("one"), "caption", "SQLite"));
    telegram.press(ANA, &question, "Send");
    telegram.send(ANA, Some(&question), part("two"));
    telegram.send(ANA, None, part("three"));
    let after_the_tap = telegram.chat().updates.split_off(2);
    telegram.chat().late = after_the_tap;
    let scene = Scene::of(world, telegram, "", id);
    assert_eq!(scene.contents(), ["one", "two", "three"]);
    assert_eq!(scene.answer().answers[0].selected, ["SQLite"]);
}

#[test]
fn what_cannot_be_taken_is_named_with_the_cause_and_holds_send_back_once() {
    let scene = Scene::new(&which_database());
    let telegram = &scene.telegram;
    let large = telegram.document("dump.sql", vec![0; FILE_BYTES + 1]);
    let mut of_unknown_size = large.clone();
    of_unknown_size["document"]["file_size"].take();
    for document in [large, of_unknown_size] {
        assert_eq!(
            scene.upload(document),
            "Not attached (dump.sql): it is larger than the 10 MiB that a file may have."
        );
    }
    assert_eq!(
        scene.upload(json!({"voice": {"file_id": "v", "duration": 2}})),
        "Not attached (voice): only text, photos and files are taken, so send it as a file."
    );
    let moved = json!({"ok": true, "result": {"file_id": "x", "file_path": "files/gone"}});
    telegram.chat().faults = vec![("getFile", moved)];
    assert_eq!(
        scene.upload(with(telegram.document("a.txt", "a"), "caption", "SQLite")),
        "Not attached (a.txt): Telegram said 404 Not Found to its download, so send it again.\n\
         Kept. Press Send when you are done."
    );
    assert!(
        scene
            .tap("Send")
            .starts_with("Not sent yet, since a file was left out")
    );
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
}

#[test]
fn the_file_past_the_limit_is_refused_and_a_full_form_still_fits() {
    let scene = Scene::new(&json!({"question": "Logs?", "context": "word ".repeat(580)}));
    let (telegram, question) = (&scene.telegram, scene.telegram.with_button("Send"));
    for number in 0..21 {
        let document = telegram.document(&format!("{number}{}.log", "語".repeat(80)), "line");
        telegram.send(ANA, Some(&question), with(document, "media_group_id", "7"));
    }
    telegram.showing("more files than the limit of 20");
    telegram.showing("Attached: 20 files");
    assert!(scene.tap("Send").starts_with("Not sent yet"));
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.contents().len(), 20);
    telegram.showing("With 20 files");
}

#[test]
fn a_strangers_file_and_one_that_is_no_reply_are_not_fetched() {
    let scene = Scene::new(&which_database());
    let (telegram, question) = (&scene.telegram, scene.telegram.with_button("Send"));
    telegram.send(STRANGER, Some(&question), telegram.photo("a"));
    let aside = telegram.send(ANA, None, telegram.photo("b"));
    assert!(telegram.response_to(aside).starts_with("Nothing was sent."));
    assert!(!telegram.chat().calls.contains(&"getFile".to_owned()));
}
