//! A secret is on no screen and in no effect but the one that sends it.

use handraise::{Answer, MASK, Question, Via};

use super::screens::check;
use super::stage::{Stage, answered, asking};
use crate::ui::input::{Input, Key};
use crate::view::{Effect, Update, View};

const KEY: &str = " zq 'zq' 鍵-zq ";

fn key() -> Question {
    Question::new("What is the API key?").secret()
}

#[track_caller]
fn keeps_it<V: View>(stage: &mut Stage<V>) -> &mut Stage<V> {
    let unsent = (stage.effects.iter()).filter(|effect| !matches!(effect, Effect::Send(..)));
    let effects = format!("{:?}", Vec::from_iter(unsent));
    assert!(!effects.contains("zq"), "{effects}");
    stage.hides("zq")
}

#[test]
fn it_is_masked_from_the_first_key_to_the_history() {
    let record = asking([key(), Question::new("Why?")]);
    let mut stage = Stage::board(std::slice::from_ref(&record));
    stage.keys("\r").rest().keys(KEY).key(Key::Ctrl('g'));
    keeps_it(&mut stage).shows("an editor would put it in a file");
    keeps_it(stage.keys("\x1b")).shows(MASK);
    keeps_it(stage.keys("\t\t")).shows(&format!("→ {MASK}"));
    stage.keys("\r").has_sent(Answer::new().text("q1", KEY));
    let mut settled = stage.accept(&record);
    settled.result.take_secrets(&record.request);
    let mut history = Stage::board(&[]);
    history.keys("\t").find(&[settled], None).keys("\r");
    history.shows(&format!("→ {MASK}"));
}

#[test]
fn beside_options_typing_still_goes_to_the_masked_field() {
    let asked = || Stage::form_of(asking([key().with_options(["Old", "None"])]));
    for secret in ["n-zq", "sk-zq", "1-zq", "k-zq"] {
        let mut stage = asked();
        keeps_it(stage.keys(secret).keys("\r"));
        stage.keys("\r").has_sent(Answer::new().text("q1", secret));
    }
    let mut stage = asked();
    stage
        .key(Key::Up)
        .keys("\r\r")
        .has_sent(Answer::new().select("q1", ["None"]));
}

#[test]
fn screens() {
    check("secret", Stage::form_of(asking([key()])).keys(KEY));
}

#[test]
fn a_pasted_line_loses_its_end_and_a_key_file_keeps_it() {
    for (pasted, sent) in [("zq\r", "zq"), ("zq\rzq\r", "zq\nzq\n")] {
        let mut stage = Stage::form_of(asking([key().with_options(["Use the old one"])]));
        keeps_it(stage.input(Input::Paste(pasted.to_owned())));
        keeps_it(stage.keys("\r")).shows("Ready to send: your secret");
        stage.keys("\r").has_sent(Answer::new().text("q1", sent));
    }
}

#[test]
fn it_outlives_a_draft_from_elsewhere_and_a_look_at_another_request() {
    let records = [asking([key()]), super::screens::requests().remove(1)];
    let mut stage = Stage::board(&records);
    stage
        .keys("\r")
        .rest()
        .keys(KEY)
        .keys("\x1b\x1bjk\r")
        .rest();
    let draft = Some(Answer::new().with_note("from the phone"));
    stage.update(Update::Draft {
        id: "a".to_owned(),
        draft,
    });
    keeps_it(stage.keys("\r")).has_sent(Answer::new().text("q1", KEY).with_note("from the phone"));
}

#[test]
fn after_a_lost_race_it_is_neither_shown_nor_copied() {
    let record = asking([Question::new("Which account?"), key()]);
    let winner = answered(&record, &Answer::new().text("q1", "test"), "ada", Via::Web);
    let mut stage = Stage::board(std::slice::from_ref(&record));
    stage
        .keys("\r")
        .rest()
        .keys("live\r")
        .keys(KEY)
        .change(&winner);
    keeps_it(stage.keys("zq")).shows("Your secret is not kept");
    keeps_it(stage.keys("\x1bc")).shows("→ live");
    assert!(matches!(stage.effects.last(), Some(Effect::Copy { text }) if text == "live"));

    let mut solo = Stage::form_of(record);
    solo.keys("live\r").keys(KEY).change(&winner);
    assert!(
        solo.view
            .trace()
            .ends_with("Your draft was not sent:\nlive\n")
    );
}
