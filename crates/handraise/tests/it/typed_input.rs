//! Numbers, dates, required questions and text to edit.

use handraise::{Answer, Draft, Field, Input, InputKind, Progress, Question};
use proptest::prelude::*;

use crate::{answered, call_of};

/// A case whose result starts with `!` is refused with a message that holds the rest.
fn check(input: &Input, cases: &[(&str, &str)]) {
    for (typed, wanted) in cases {
        match (input.read(typed), wanted.strip_prefix('!')) {
            (Ok(value), None) => assert_eq!(value, *wanted, "{typed:?}"),
            (Err(error), Some(cause)) if error.to_string().contains(cause) => {}
            (read, _) => panic!("{typed:?} gave {read:?}, and not {wanted:?}"),
        }
    }
}

#[test]
fn numbers_are_read_as_people_type_them() {
    let cases = [
        ("1,500.5", "1500.5"),
        ("1.500,5", "1500.5"),
        ("1 500", "1500"),
        ("1\u{202f}500,25", "1500.25"),
        ("1’500", "1500"),
        ("1_500_000", "1500000"),
        ("1,500,000", "1500000"),
        ("1.500.000", "1500000"),
        ("15,00,000", "1500000"),
        ("1,5", "1.5"),
        ("0,500", "0.5"),
        ("1234,567", "1234.567"),
        ("1.125", "1.125"),
        (".5", "0.5"),
        ("5.", "5"),
        (" +007\n", "7"),
        ("−3", "-3"),
        ("-0.0", "0"),
        ("１２．５", "12.5"),
        ("٤٢", "42"),
        ("1e3", "1000"),
        ("2.5E-3", "0.0025"),
        ("12345678901234567890.10", "12345678901234567890.1"),
        ("1,500", "!could be 1500 or 1.5"),
        ("-1,125", "!could be -1125 or -1.125"),
        ("1.000", "!could be 1000 or 1"),
    ];
    let number = Input::new(InputKind::Number);
    check(&number, &cases);
    for typed in [
        "lots",
        "5 kg",
        "1 5",
        "1,50,0",
        "1.2.3",
        "1,500 000",
        "--1",
        "-",
        ".",
        "NaN",
        "inf",
        "1e999",
        "10²",
        "3-5",
    ] {
        check(&number, &[(typed, "!is not a number")]);
    }
}

#[test]
fn dates_are_read_as_people_type_them() {
    let date = Input::new(InputKind::Date);
    for typed in [
        "2027-03-03",
        "2027/3/3",
        "20270303",
        "3 March 2027",
        "march 3rd, 2027",
        "03-MAR-2027",
        "Wed, the 3rd of Mar. 2027",
        "03/03/2027",
        "3.3.2027",
        "2027年3月3日",
        "２０２７－０３－０３",
    ] {
        check(&date, &[(typed, "2027-03-03")]);
    }
    let cases = [
        ("25/12/2027", "2027-12-25"),
        ("12/25/2027", "2027-12-25"),
        ("1 Sept 2027", "2027-09-01"),
        ("29 February 2028", "2028-02-29"),
        ("03/04/2027", "!could be 3 April 2027 or 4 March 2027"),
        ("29 February 2027", "!not a day in the calendar"),
        ("2027-13-01", "!not a day in the calendar"),
        ("Friday 3 March 2027", "!3 March 2027 is a Wednesday"),
        ("3 March", "!needs its year"),
        ("3/4/27", "!needs its year"),
        ("March 2027", "!is not a date"),
        ("soon", "!is not a date"),
        ("3 March 2027 or later", "!is not a date"),
    ];
    check(&date, &cases);
}

#[test]
fn bounds_include_their_ends_and_are_named() {
    let replicas = Input::new(InputKind::Integer).with_min(1).with_max(10.0);
    let cases = [
        ("1", "1"),
        ("10.0", "10"),
        ("2.5", "!is not whole"),
        ("0", "!too small"),
        (
            "11",
            "!\"11\" is too large: give a whole number from 1 to 10",
        ),
    ];
    check(&replicas, &cases);
    let large = Input::new(InputKind::Integer).with_max(9_007_199_254_740_992_u64);
    check(&large, &[("9007199254740993", "!too large")]);
    let day = Input::new(InputKind::Date).with_min("2027-03-01");
    check(
        &day,
        &[
            ("1 March 2027", "2027-03-01"),
            (
                "28 Feb 2027",
                "!too early: give a date on or after 2027-03-01",
            ),
        ],
    );
    let title = Input::new(InputKind::Text).with_max(3);
    check(
        &title,
        &[
            (" é ", " é "),
            ("four", "!too long: give text of at most 3 characters"),
        ],
    );
}

proptest! {
    /// A stored answer is checked again on import, and when it is remembered.
    #[test]
    fn what_was_read_reads_as_itself(typed in "[-+]?[0-9]{0,4}([ .,/e-][0-9]{1,4}){0,3}|\\PC{0,12}") {
        for input in InputKind::ALL.iter().copied().map(Input::new) {
            if let Ok(value) = input.read(&typed) {
                prop_assert_eq!(input.read(&value), Ok(value));
            }
        }
    }
}

#[test]
fn a_draft_keeps_what_was_typed_and_the_result_has_one_form() {
    let call = call_of([Question::new("How much?").with_input(Input::new(InputKind::Number))]);
    let mut draft = Draft::new(call.request.clone());
    draft.write(Field::Words(0), "1,500");
    assert!(draft.problem(0).is_some());
    assert_eq!(draft.finish().unwrap_err().question_id(), Some("q1"));
    assert_eq!(draft.to_stored(), Answer::new().text("q1", "1,500"));
    draft.write(Field::Words(0), "1,500.50");
    assert_eq!(
        answered(&call, &draft.finish().unwrap()).answers[0].value(),
        "1500.5"
    );
}

#[test]
fn a_required_question_cannot_be_skipped() {
    let call = call_of([Question::new("Name?"), Question::new("Age?").required()]);
    let mut draft = Draft::new(call.request);
    draft.write(Field::Words(0), "Ada");
    draft.skip(1);
    assert_eq!(draft.progress(1), Progress::Open);
    assert_eq!(draft.finish().unwrap_err().question_id(), Some("q2"));
}

#[test]
fn text_to_edit_is_never_sent_unseen() {
    let input = Input::new(InputKind::Text).with_initial("Fix the parser");
    let mut draft = Draft::new(call_of([Question::new("Title?").with_input(input)]).request);
    assert_eq!(draft.offered(0), Some("Fix the parser"));
    assert!(draft.finish().is_err());
    draft.write(Field::Words(0), "Fix the lexer");
    assert_eq!(draft.offered(0), None);
}
