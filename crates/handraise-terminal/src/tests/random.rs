//! Random input at random sizes, while the inbox changes underneath.

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use handraise::{Outcome, Question};
use handraise_inbox::Record;
use proptest::prelude::*;
use proptest::sample::select;
use ratatui::layout::Position;
use serde_json::json;

use super::files::picture;
use super::screens::requests;
use super::stage::{Stage, asking, pending, settled};
use super::typed_input::replicas;
use crate::ui::input::{Input, Key};
use crate::view::{Effect, Update, Verdict, View};

#[derive(Clone, Debug)]
enum Step {
    Input(Input),
    Resize(u16, u16),
    Rest,
    Expire(usize),
    Fail(usize),
}

fn records() -> Vec<Record> {
    let mut records = requests();
    records.push(pending("f", "text", json!({"question": "Name?"})));
    records.push(pending(
        "g",
        "numbers",
        json!({"question": "How many?", "options": ["1", "2", "20"]}),
    ));
    let mut rich = asking([replicas(), Question::new("Key?").secret()]);
    rich.request.attachments.push(picture("shot.png"));
    rich.result.id = "h".to_owned();
    records.push(rich);
    records
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Key::*;
    let shifted = |code| Other(KeyEvent::new(code, KeyModifiers::SHIFT));
    let named = vec![
        Esc,
        Tab,
        BackTab,
        Backspace,
        NewLine,
        Up,
        Down,
        Left,
        Right,
        Home,
        End,
        PageUp,
        PageDown,
        shifted(KeyCode::Left),
        shifted(KeyCode::Up),
    ];
    let letters = |letters: &str| select(letters.chars().collect::<Vec<_>>());
    let key = prop_oneof![
        4 => Just(Enter),
        6 => select(named),
        10 => letters("11220 9jkhlenNdsrRv?/gGJKXapmycxo@漢🙂\u{301}").prop_map(Char),
        1 => letters("aekuwdgnpr7yv").prop_map(Ctrl),
    ];
    let position = || (0u16..130, 0u16..26).prop_map(Position::from);
    let step = prop_oneof![
        40 => key.prop_map(|key| Step::Input(Input::Key(key))),
        4 => position().prop_map(|position| Step::Input(Input::Click(position))),
        1 => (position(), -3isize..4).prop_map(|(position, rows)| Step::Input(Input::Wheel(position, rows))),
        2 => "[a1 \r\n\t\u{1b}\u{202e}漢🙂]{0,40}".prop_map(|text| Step::Input(Input::Paste(text))),
        2 => (0u16..170, 0u16..50).prop_map(|(width, height)| Step::Resize(width, height)),
        1 => (0u16..6, 0u16..6).prop_map(|(width, height)| Step::Resize(width, height)),
        4 => Just(Step::Rest),
        1 => (0usize..8).prop_map(Step::Expire),
        3 => (0usize..8).prop_map(Step::Fail),
    ];
    prop::collection::vec(step, 0..80)
}

/// Whatever settles a request must come from Enter, or a click on its hint, while the hints say so.
fn play(mut stage: Stage<impl View>, records: &[Record], steps: Vec<Step>) {
    for step in steps {
        let record = |index: usize| &records[index % records.len()];
        stage.effects.clear();
        let screen = stage.wait(Duration::from_millis(150)).screen();
        match step.clone() {
            Step::Input(input) => stage.view.input(input, stage.at),
            Step::Resize(width, height) => stage.size = (width, height),
            Step::Rest => _ = stage.rest(),
            Step::Expire(index) => _ = stage.change(&settled(record(index), Outcome::Expired)),
            Step::Fail(index) => {
                _ = stage.update(Update::NotSent {
                    id: record(index).id().to_owned(),
                    why: "down".to_owned(),
                })
            }
        }
        stage.effects.extend(stage.view.effects());
        for effect in &stage.effects {
            let promise = match effect {
                Effect::Send(id, Verdict::Answer(answer)) => {
                    let record = records.iter().find(|record| record.id() == id).unwrap();
                    record.request.check(answer).unwrap();
                    "Enter send"
                }
                Effect::Send(..) | Effect::DeclineGone(_) => "Enter decline",
                _ => continue,
            };
            let is_send_key = match step {
                Step::Input(Input::Click(at)) => {
                    usize::from(at.y) + 1 == screen.lines().count() && at.x < 18
                }
                _ => matches!(step, Step::Input(Input::Key(Key::Enter))),
            };
            assert!(is_send_key, "{step:?} led to {effect:?} on\n{screen}");
            let has_hints = stage.size.0 >= 20 && stage.size.1 > 0;
            assert!(
                !has_hints || screen.lines().last().unwrap().starts_with(promise),
                "{effect:?} on\n{screen}"
            );
        }
    }
    stage.screen();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn a_form_never_panics_and_sends_by_the_send_key_alone(index in 0usize..8, steps in steps()) {
        let record = records().remove(index);
        play(Stage::form_of(record.clone()), &[record], steps);
    }

    #[test]
    fn an_inbox_never_panics_and_sends_by_the_send_key_alone(steps in steps()) {
        let records = records();
        play(Stage::board(&records), &records, steps);
    }
}
