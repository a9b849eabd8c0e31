//! Typed replies on Telegram: they do all that buttons do, and lose nothing to the app's markup.

use handraise::{Answer, Status};
use serde_json::{Value, json};

use crate::fakes::{ANA, Telegram};
use crate::scene::Scene;
use crate::world::{World, which_database};

#[test]
fn replies_outlast_a_sleeping_machine_and_taps_do_not() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = world.ask(&json!({"questions": [
        {"question": "Which database?", "options": ["Postgres", "SQLite"]},
        {"question": "Which port?", "options": ["Default", "Random"]},
        {"question": "Commit message?", "input": {"initial": "Add a database"}},
    ]}));
    world.send_due(&telegram.table());
    let [first, second, last] = &telegram.chat().messages.clone()[..] else {
        panic!("each question has a message");
    };
    telegram.write(ANA, Some(first), "SQLite");
    telegram.press(ANA, second, "Random");
    telegram.write(ANA, Some(last), "/accept");
    let early = telegram.write(ANA, Some(last), "/send");
    telegram.write(ANA, Some(first), "/send@some_bot");
    telegram.pass(151);

    let _notifier = world.run(&telegram.table());
    assert_eq!(
        telegram.response_to(early),
        "Some questions have no answer. Send again to skip them."
    );
    let mut answer = Answer::new().select("q1", ["SQLite"]);
    answer.entry("q2");
    let answer = answer.text("q3", "Add a database");
    assert_eq!(world.settled(&id).result.to_answer(), answer);
}

#[test]
fn commands_remember_and_remove_files_and_send_only_in_a_reply() {
    let scene = Scene::new(&which_database());
    let (telegram, question) = (&scene.telegram, scene.telegram.with_button("Send"));
    let reply = |text| telegram.say(ANA, Some(&question), text);
    assert!(reply("/send").starts_with("Nothing to send yet"));
    assert_eq!(reply("/accept"), "No text is on offer here.");
    telegram.send(ANA, Some(&question), telegram.photo("the wrong one"));
    assert!(reply("2").starts_with("Kept."));
    reply("/detach");
    assert_eq!(reply("/remember no"), "Your answer will not be remembered.");
    reply("/remember");
    assert!(telegram.say(ANA, None, "/send").contains("as a reply"));
    assert!(reply("/help").contains("drops a tap"));
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(reply("/send"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
    assert!(scene.world.get(&scene.id).remember);
}

fn entity(kind: &str, offset: usize, length: usize) -> Value {
    json!({"type": kind, "offset": offset, "length": length})
}

fn with(mut entity: Value, field: &str, value: &str) -> Value {
    entity[field] = value.into();
    entity
}

/// What comes of one reply, as the Bot API reports it, to each call.
fn check(cases: Vec<(Value, &str, Value, Answer)>) {
    std::thread::scope(|scope| {
        for (call, text, entities, answer) in cases {
            scope.spawn(move || {
                let scene = Scene::new(&call);
                let question = scene.telegram.with_button("Send");
                let message = json!({"text": text, "entities": entities});
                scene.telegram.send(ANA, Some(&question), message);
                assert_eq!(scene.answer(), answer);
            });
        }
    });
}

#[test]
fn own_words_get_back_what_the_app_took_out() {
    let link = with(entity("text_link", 10, 9), "url", "https://example.com/a");
    let block = with(entity("pre", 5, 4), "language", "sh");
    let cases = [
        (
            "🙂 follow this spec",
            json!([entity("bold", 15, 4), link]),
            "🙂 follow [this **spec**](https://example.com/a)",
        ),
        ("init", json!([entity("italic", 0, 4)]), "__init__"),
        (
            "ab, not c",
            json!([
                entity("code", 0, 1),
                entity("bold", 1, 1),
                entity("strikethrough", 8, 1)
            ]),
            "`a`**b**, not ~~c~~",
        ),
        ("Run:\nls *", json!([block]), "Run:\n```sh\nls *\n```"),
        (
            "a\nb\nno",
            json!([entity("blockquote", 0, 4)]),
            "> a\n> b\nno",
        ),
        ("__all__", json!([entity("code", 0, 7)]), "__all__"),
        (
            "🙂 at a.io",
            json!([
                entity("bold", 1, 2),
                entity("bold", 3, 99),
                entity("url", 6, 4)
            ]),
            "🙂 at a.io",
        ),
    ];
    let case = |(text, entities, words)| {
        let answer = Answer::new().text("q1", words);
        (json!({"question": "How?"}), text, entities, answer)
    };
    check(cases.map(case).into());
}

#[test]
fn a_choice_or_a_value_is_the_same_in_bold_but_not_struck_out() {
    let approval = json!({"action": {"tool": "Bash", "input": {"command": "make"}}});
    let method = json!({"question": "Which?", "options": ["init", "__init__"]});
    let count = json!({"questions": [{"question": "How many?", "input": {"type": "integer"}}]});
    let chosen = |label| Answer::new().select("q1", [label]);
    let whole = |call: &Value, kind, text: &'static str, answer| {
        (
            call.clone(),
            text,
            json!([entity(kind, 0, text.len())]),
            answer,
        )
    };
    check(vec![
        whole(&approval, "bold", "yes", chosen("Allow")),
        whole(
            &approval,
            "strikethrough",
            "yes",
            Answer::new().text("q1", "~~yes~~"),
        ),
        whole(&which_database(), "italic", "SQLite", chosen("SQLite")),
        whole(&method, "italic", "init", chosen("__init__")),
        whole(&count, "bold", "12", Answer::new().text("q1", "12")),
        whole(&count, "bold", "/decline", Answer::new()),
    ]);
}

#[test]
fn a_caption_keeps_its_link() {
    let scene = Scene::new(&json!({"question": "How?"}));
    let (telegram, question) = (&scene.telegram, scene.telegram.with_button("Send"));
    let mut photo = with(telegram.photo("a sketch"), "caption", "so");
    photo["caption_entities"] = json!([with(entity("text_link", 0, 2), "url", "https://a.io/")]);
    telegram.send(ANA, Some(&question), photo);
    telegram.showing("Own words: [so](https://a.io/)");
}
