//! The shared cases of answering, on the form.

#[path = "../../../handraise/tests/cases/answering.rs"]
mod table;

use self::table::{Act, Case, cases};
use super::stage::Stage;
use crate::form::Solo;
use crate::ui::input::Key;
use crate::view::{Update, Verdict};

#[test]
fn the_form_passes_the_shared_cases() {
    for case in cases("terminal") {
        let mut stage = Stage::form(case.call.clone());
        for act in &case.acts {
            play(&mut stage, &case, act);
        }
        open(&mut stage, &case, None).keys("\r");
        case.expect(stage.sent().pop().map(|(_, verdict)| match verdict {
            Verdict::Answer(answer) => answer,
            Verdict::Decline(_) => panic!("{} was declined", case.name),
        }));
    }
}

fn play(stage: &mut Stage<Solo>, case: &Case, act: &Act) {
    match act {
        Act::Resume(stored) => stage.update(Update::Draft {
            id: "a".to_owned(),
            draft: Some(stored.clone()),
        }),
        Act::Choose(at, options) => {
            let digits: String = options.iter().map(|it| (it + 1).to_string()).collect();
            open(stage, case, Some(*at)).keys(&digits)
        }
        Act::Write(at, words) => {
            let editor = open(stage, case, Some(*at)).keys("e");
            editor
                .key(Key::End)
                .key(Key::Ctrl('u'))
                .keys(words)
                .keys("\x1b")
        }
        Act::Note(at, note) => open(stage, case, Some(*at)).keys(&format!("n{note}\r")),
        Act::NoteOnWhole(note) => open(stage, case, None).keys(&format!("N{note}\r")),
        Act::Skip(at) => open(stage, case, Some(*at)).keys("s"),
        Act::Recommend => open(stage, case, None).keys("r"),
        Act::Remember => open(stage, case, None).keys("R"),
    };
}

/// Opens a question's tab, or the review, and leaves the editor that a text question starts with.
fn open<'a>(stage: &'a mut Stage<Solo>, case: &Case, at: Option<usize>) -> &'a mut Stage<Solo> {
    let title = at.map_or("Review".to_owned(), |at| format!("Question {}", at + 1));
    if case.request.questions.len() > 1 {
        while !stage.screen().contains(&format!("{title}]")) {
            stage.keys("\t");
        }
    }
    if stage.screen().contains("── Your words") {
        stage.keys("\x1b");
    }
    stage.rest()
}
