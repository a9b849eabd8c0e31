//! Numbers, dates, required questions and text to edit.

use handraise::{Answer, Input, InputKind, Question};

use super::screens::check;
use super::stage::{Stage, asking};
use crate::ui::input::Key;

pub(super) fn replicas() -> Question {
    let input = Input::new(InputKind::Integer).with_min(1).with_max(10);
    Question::new("How many replicas?").with_input(input.with_initial("3"))
}

fn day() -> Question {
    Question::new("When?").with_input(Input::new(InputKind::Date))
}

#[test]
fn screens() {
    check(
        "typed_input",
        Stage::form_of(asking([replicas().required()])).keys("0\r"),
    );
    let record = asking([day(), replicas().required()]);
    check(
        "review_not_ready",
        Stage::form_of(record).keys("03/04/2027\t\t"),
    );
}

#[test]
fn a_value_that_does_not_fit_stays_open_to_be_mended() {
    let mut stage = Stage::form_of(asking([replicas()]));
    stage
        .keys("0\r\r\r")
        .shows("\"30\" is too large")
        .has_sent_nothing();
    stage
        .keys("\x1b")
        .shows("✗ \"30\" is too large")
        .shows("Enter write");
    stage.keys("\r").key(Key::Backspace).keys("\r\r");
    stage.has_sent(Answer::new().text("q1", "3"));
}

#[test]
fn a_date_is_read_back_before_it_is_sent() {
    let mut stage = Stage::form_of(asking([day()]));
    stage
        .keys("3 March 2027\r")
        .shows("Ready to send: 2027-03-03");
}

#[test]
fn an_offered_text_counts_only_once_it_is_confirmed_or_edited() {
    let mut stage = Stage::form_of(asking([replicas(), day()]));
    stage.key(Key::Left).keys("\x1b").shows("Offered: 3");
    stage.keys("\t\t").shows("Nothing is answered yet");
    assert_eq!(stage.stored_draft(), None);
    stage
        .keys("\t\r\r\r")
        .has_sent(Answer::new().text("q1", "3"));
}

#[test]
fn a_required_question_is_never_left_out() {
    let record = asking([day().required(), Question::new("Why?")]);
    let mut stage = Stage::form_of(record);
    stage
        .keys("\r")
        .shows("This question is required")
        .shows("When?");
    stage
        .keys("\x1bs")
        .shows("This question is required")
        .shows("When?");
    stage
        .rest()
        .keys("\tsoon\r\r")
        .shows("question 1 is required");
    stage.shows("Takes a date.").has_sent_nothing();
}

#[test]
fn a_digit_starts_the_number_and_never_picks_an_option() {
    let record = asking([replicas().with_options(["As now", "All"])]);
    let mut stage = Stage::form_of(record.clone());
    stage.shows("❯   ( ) As now").keys("2\r\r");
    stage.has_sent(Answer::new().text("q1", "2"));
    Stage::form_of(record)
        .keys("j\r\r")
        .has_sent(Answer::new().select("q1", ["All"]));
}
