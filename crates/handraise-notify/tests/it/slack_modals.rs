//! Answering in Slack's modals.

use handraise::{Answer, Status};
use serde_json::{Value, json};

use crate::fakes::slack::{ANA, Modal};
use crate::slack_scene::Scene;
use crate::table::{Act, Case, cases};
use crate::world::which_database;

/// The cases run side by side, since Slack takes only one message a second in each channel.
#[test]
fn the_modal_passes_the_shared_cases() {
    std::thread::scope(|scope| {
        for case in cases("chat") {
            scope.spawn(move || case.expect(play(&case)));
        }
    });
}

fn play(case: &Case) -> Option<Answer> {
    let scene = Scene::new(&case.call);
    let questions = &case.request.questions;
    let words = |at: usize| match questions[at].options.is_empty() {
        true => "Your answer",
        false => "Own words",
    };
    let within = |form: Modal, at: usize| form.after(&questions[at].question);
    let form = (case.acts.iter()).fold(scene.form(), |form, act| match act {
        Act::Choose(at, options) => {
            let labels = options.iter().map(|it| &*questions[*at].options[*it].label);
            within(form, *at).choose("Choose", &Vec::from_iter(labels))
        }
        Act::Write(at, text) => within(form, *at).fill(words(*at), text),
        Act::Note(at, note) => within(form, *at).fill("Note", note),
        Act::NoteOnWhole(note) => form.fill("Note on the whole", note),
        Act::Skip(at) => within(form, *at).choose("Choose", &[]).fill(words(*at), ""),
        Act::Remember => form.choose("Remember", &["Give this answer"]),
        Act::Resume(_) | Act::Recommend => unreachable!(),
    });
    if !scene.slack.submit(&form).is_empty() {
        return None;
    }
    if scene.status() == Status::Pending {
        scene.submit(&scene.slack.modal_showing(ANA, "⚠"));
    }
    let mut answer = scene.answer();
    answer.remember = scene.world.get(&scene.id).remember;
    Some(answer)
}

#[test]
fn bad_input_comes_back_under_its_field_and_nothing_typed_is_lost() {
    let scene = Scene::new(&json!({"questions": [
        {"id": "n", "question": "How many?", "input": {"type": "integer", "max": 10}},
        {"id": "db", "question": "Which one?", "options": ["Postgres", "Other"]},
        {"id": "why", "question": "Why?", "required": true},
    ]}));
    let form = (scene.form().fill("Your answer", "eleven")).choose("Choose one", &["Other"]);
    let mut errors = scene
        .slack
        .submit(&form.fill("Note on the whole", "a <b> & c"));
    errors.sort();
    assert!(
        errors[0].contains("\"eleven\" is not a number"),
        "{errors:?}"
    );
    let rest = [
        "This question is required.",
        "Your choice needs your own words.",
    ];
    assert_eq!(errors[1..], rest);

    // The person closes the modal, and comes back later.
    let form = scene
        .form()
        .fill("Your answer", "9")
        .fill("Own words", "DuckDB");
    scene.submit(&form.after("Why?").fill("Your answer", "small"));
    let answer = Answer::new().text("n", "9").select("db", ["Other"]);
    let answer = answer.text("db", "DuckDB").text("why", "small");
    assert_eq!(scene.answer(), answer.with_note("a <b> & c"));
}

#[test]
fn allow_beside_own_words_is_shown_taken_back_before_anything_is_sent() {
    let call = json!({"kind": "approval", "question": "Deploy?", "options": ["Allow", "Deny"]});
    let scene = Scene::new(&call);
    scene.tap("Allow");
    scene.submit(&scene.form().fill("Own words", "looks good"));
    let form = scene.slack.modal_showing(ANA, "your choice was taken back");
    assert_eq!(scene.status(), Status::Pending);
    let form = form.fill("Own words", "").fill("Note", "looks good");
    scene.submit(&form.choose("Choose one", &["Allow"]));
    assert!(scene.world.settled(&scene.id).result.is_approved());
}

#[test]
fn many_questions_go_on_pages_and_a_skip_is_confirmed() {
    let options = |count| Vec::from_iter((0..count).map(|it| format!("pick {it}")));
    let mut questions = Vec::from_iter((1..=6).map(|it| json!({"question": format!("Q{it}?")})));
    questions[0]["options"] = options(11).into();
    questions[1]["options"] = options(200).into();
    questions[1]["multiSelect"] = Value::Bool(true);
    let scene = Scene::new(&json!({"questions": questions}));
    let form = scene.form().choose("Choose one", &["pick 10"]);
    scene.submit(&form.choose("Choose any", &["pick 0", "pick 199"]));
    let form = scene.slack.modal_showing(ANA, "[6 of 6]");
    scene.submit(&form.fill("Your answer", "last"));
    let form = scene
        .slack
        .modal_showing(ANA, "Some questions have no answer");
    assert_eq!(form.view["submit"]["text"], "Skip 3 and send");
    assert_eq!(scene.status(), Status::Pending);
    scene.submit(&form);
    let result = scene.world.settled(&scene.id).result;
    let shown = Vec::from_iter(
        result
            .answers
            .iter()
            .filter(|it| !it.skipped)
            .map(|it| it.shown()),
    );
    assert_eq!(shown, ["pick 10", "pick 0, pick 199", "last"]);
}

#[test]
fn the_askers_text_is_in_the_box_unless_it_is_too_long_for_one() {
    let editing = |initial: &str| json!({"questions": [{"question": "Title?", "input": {"initial": initial}}]});
    let scene = Scene::new(&editing("Fix it"));
    scene.submit(&scene.form());
    assert_eq!(scene.answer(), Answer::new().text("q1", "Fix it"));

    let long = "word ".repeat(700) + "end";
    let scene = Scene::new(&editing(&long));
    scene.tap("Use the text as it is");
    let form = scene.form();
    assert_eq!(form.inputs(), ["Note", "Remember"]);
    scene.submit(&form);
    assert_eq!(scene.answer(), Answer::new().text("q1", long));
}

#[test]
fn decline_asks_first_and_takes_a_reason() {
    let scene = Scene::new(&which_database());
    let modal = scene.slack.open(ANA, &scene.message(), "Decline");
    assert_eq!(scene.status(), Status::Pending);
    scene.submit(&modal.fill("Reason", "ask Ben"));
    let result = scene.world.settled(&scene.id).result;
    assert_eq!(result.status, Status::Declined);
    assert_eq!(result.note.as_deref(), Some("ask Ben"));
}

#[test]
fn a_modal_that_comes_too_late_stays_open_and_says_who_decided() {
    let scene = Scene::new(&which_database());
    let form = scene.form().fill("Own words", "DuckDB");
    scene.world.answer(&scene.id, "SQLite");
    assert!(scene.slack.submit(&form)[0].contains("Answered by owner"));
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
}
