//! Naming, opening, attaching and removing files.

use handraise::{Answer, Attachment, Choice, Question, Via};
use handraise_inbox::Record;

use super::screens::check;
use super::stage::{Stage, answered, asking};
use crate::ui::input::{Input, Key};
use crate::view::{Effect, SavedFile, Update, View};

pub(super) fn picture(name: &str) -> Attachment {
    let file = Attachment::new(name, None, &b"\x89PNG\r\n\x1a\n"[..]);
    file.unwrap().without_bytes()
}

fn mock_ups() -> Record {
    let mut question = Question::new("Which layout?");
    question.options = vec![
        Choice::new("Wide").with_attachment(picture("wide.png")),
        Choice::new("Tall").with_attachment(picture("tall\x1b[2J\n.png")),
    ];
    let mut record = asking([question]);
    record.request.attachments.push(picture("today.png"));
    record
}

impl<V: View> Stage<V> {
    /// Plays the inbox, which has taken these files.
    fn uploads(&mut self, names: &[&str]) -> &mut Self {
        let files = Ok(names.iter().map(|name| picture(name)).collect());
        self.update(Update::Attached {
            id: "a".to_owned(),
            files,
        })
    }

    fn opened(&self) -> Vec<&str> {
        let Some(Effect::Open(_, files)) = self.effects.last() else {
            panic!("nothing was opened");
        };
        files.iter().map(|file| &file.name[..4]).collect()
    }
}

#[test]
fn screens() {
    let mut stage = Stage::form_of(mock_ups());
    stage.keys("o").update(Update::Opened {
        id: "a".to_owned(),
        saved: vec![SavedFile {
            id: picture("wide.png").id,
            path: "/home/ada/.handraise/files/k3f9x2ab/5d41402a-wide.png".into(),
        }],
        outcome: Ok("Opened."),
    });
    check("files", stage.keys("1@shot.png\r").uploads(&["shot.png"]));
    check("attaching", Stage::form_of(mock_ups()).keys("@"));
}

#[test]
fn o_opens_the_files_that_are_named() {
    let record = mock_ups();
    let mut stage = Stage::board(std::slice::from_ref(&record));
    assert_eq!(stage.keys("\ro").opened(), ["toda", "wide", "tall"]);
    stage
        .keys("v")
        .shows("File: today.png")
        .shows("File: wide.png");
    let answer = Answer::new().with_attachment(picture("shot.png"));
    stage
        .change(&answered(&record, &answer, "ada", Via::Web))
        .rest();
    stage.shows("Attached: shot.png (image/png, 8 bytes)");
    assert_eq!(stage.keys("o").opened(), ["toda", "wide", "tall", "shot"]);
}

#[test]
fn a_path_that_fails_stays_to_be_mended() {
    let mut stage = Stage::form_of(mock_ups());
    stage
        .keys("2@")
        .input(Input::Paste("'my shot.pn'\r".to_owned()))
        .keys("\r");
    assert!(
        matches!(stage.effects.last(), Some(Effect::Attach { paths, .. }) if paths == "'my shot.pn' ")
    );
    let files = Err("It is not there.".to_owned());
    stage.update(Update::Attached {
        id: "a".to_owned(),
        files,
    });
    stage
        .shows("It is not there.")
        .shows("'my shot.pn'")
        .shows("(•) Tall");
}

#[test]
fn nothing_is_sent_while_a_file_is_on_its_way() {
    let mut stage = Stage::form_of(mock_ups());
    stage
        .keys("1@shot.png\r\x1b\r")
        .shows("still on its way")
        .has_sent_nothing();
    let answer = Answer::new()
        .select("q1", ["Wide"])
        .with_attachment(picture("shot.png"));
    assert_eq!(
        stage.uploads(&["shot.png"]).stored_draft(),
        Some(answer.clone())
    );
    stage.keys("\r").has_sent(answer);
}

#[test]
fn x_removes_a_file_only_with_enter() {
    let mut stage = Stage::form_of(mock_ups());
    stage
        .uploads(&["one.png", "two.png"])
        .keys("x")
        .shows("Remove: two.png");
    stage
        .keys("yx")
        .key(Key::Up)
        .shows("Remove: one.png")
        .keys("\r");
    assert_eq!(
        stage.stored_draft().unwrap().attachments,
        [picture("two.png")]
    );
}

#[test]
fn files_can_be_the_whole_answer() {
    let alone = Answer::new().with_attachment(picture("shot.png"));
    let mut stage = Stage::form_of(asking([Question::new("What do you see?")]));
    stage
        .keys("\x1b@shot.png\r")
        .uploads(&["shot.png"])
        .shows("Ready to send: 1 file");
    stage.keys("\r").has_sent(alone.clone());
    let mut stage = Stage::form_of(mock_ups());
    stage
        .uploads(&["shot.png"])
        .shows("Enter choose")
        .keys("s\r")
        .has_sent(alone);
}
