//! Seeded properties. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.

use handraise::{Answer, Call, Dialect, Dialogue, InputKind, Question, Reply, Request, Step};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{answered, cases, steers_a_terminal};

/// Pieces that mean something to the reader or to a typed reply.
const PIECES: &[&str] = &[
    "a",
    "B",
    "Yes",
    "1",
    "2",
    "0",
    "３",
    "1. ",
    "2. ",
    "a) ",
    "b) ",
    "q1",
    "q2",
    " (2)",
    " (Recommended)",
    " ",
    ",",
    ", ",
    ".",
    "-",
    "\n",
    "\r",
    "\"",
    "'",
    "“",
    "”",
    "\\",
    "\\u",
    "\\ud83d",
    "{",
    "}",
    "[",
    "]",
    ":",
    "//",
    "/*",
    "```",
    "é",
    "İ",
    "🚀",
    "\u{200b}",
    "\u{feff}",
    "\u{202e}",
    "\x1b",
    "true",
    "None",
    "yesno",
    "approval",
    "number",
    "date",
    "simple",
    "/back",
    "/also ",
    "/note ",
    "\\n",
    "（推荐）",
    " - recommended",
];
/// Pieces that can add fields to a call, and so get one refused.
const MARKUP: &[&str] = &[
    "</question>",
    "</label>",
    "<parameter name=\"options\">",
    "<suggest>",
];
const KEYS: &[&str] = &[
    "questions",
    "question",
    "options",
    "label",
    "description",
    "id",
    "header",
    "title",
    "value",
    "item",
    "multi",
    "recommended",
    "allowText",
    "assume",
    "wait",
    "kind",
    "type",
    "mode",
    "context",
    "min",
    "max",
    "input",
    "initial",
    "secret",
    "required",
    "attachments",
    "path",
    "data",
    "arguments",
    "annotations",
    "requestedSchema",
    "properties",
    "enum",
    "$text",
];

fn config() -> ProptestConfig {
    let default = ProptestConfig::default();
    ProptestConfig {
        cases: default.cases.max(1500),
        rng_seed: match default.rng_seed {
            RngSeed::Random => RngSeed::Fixed(0x4a4d),
            chosen => chosen,
        },
        failure_persistence: None,
        ..default
    }
}

fn text() -> impl Strategy<Value = String> {
    // The first pieces are drawn most, so that labels collide and replies choose.
    vec(
        prop_oneof![3 => select(&PIECES[..20]), 1 => select(PIECES)],
        0..4,
    )
    .prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![4 => text().prop_map(Value::from), 1 => (-1..4).prop_map(Value::from), 1 => any::<Option<bool>>().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((select(KEYS), inner.clone()), 0..4).prop_map(Value::from_iter),
            inner.prop_map(|value| value.to_string().into()),
        ]
    })
}

/// A call of about the right shape, with odd text and a few stray fields.
fn call() -> impl Strategy<Value = Value> {
    let with_strays = |(mut object, strays): (Value, Vec<(&str, Value)>)| {
        for (key, value) in strays {
            object[key] = value;
        }
        object
    };
    let strays = || vec((select(KEYS), value()), 0..2);
    let option = prop_oneof![
        text().prop_map(Value::from),
        (text(), text()).prop_map(
            |(label, description)| json!({"label": format!("x{label}"), "description": description})
        ),
    ];
    let question = (text(), text(), vec(option, 0..5), any::<bool>(), text()).prop_map(|(id, text, options, multi, assume)| {
        json!({"id": id, "question": format!("{text}?"), "options": options, "multi": multi, "assume": assume})
    });
    let questions = vec((question, strays()).prop_map(with_strays), 1..4);
    let call = (questions, any::<bool>())
        .prop_map(|(questions, wait)| json!({"questions": questions, "wait": wait}));
    (call, strays()).prop_map(with_strays)
}

/// A case with a few pieces put in, in place of up to three characters each.
fn damaged_case() -> impl Strategy<Value = String> {
    (
        select(cases::call_texts()),
        vec(
            (any::<Index>(), 0..4usize, select([PIECES, MARKUP].concat())),
            0..3,
        ),
    )
        .prop_map(|(text, edits)| {
            let mut chars: Vec<_> = text.chars().collect();
            for (at, removed, piece) in edits {
                let at = at.index(chars.len());
                chars.splice(at..chars.len().min(at + removed), piece.chars());
            }
            String::from_iter(chars)
        })
}

/// Whatever is read is well formed, can be answered in every dialect, and reads back unchanged.
fn check_reading(input: &[u8]) {
    let call = match Call::read(input) {
        Ok(call) => call,
        Err(refusal) => return assert!(!steers_a_terminal(&refusal.to_string())),
    };
    let again = Call::from_request(&call.request).unwrap();
    assert_eq!((&again.request, again.repairs), (&call.request, vec![]));
    assert!(!steers_a_terminal(&call.repairs.concat()));

    let mut answer = Answer::new();
    for question in &call.request.questions {
        assert_eq!(
            question.recommendation().is_some(),
            question.recommended.is_some()
        );
        for (index, option) in question.options.iter().enumerate() {
            assert_eq!(question.position(&option.label), Some(index));
        }
        answer = match question.options.last() {
            Some(option) => answer.select(&question.id, [&option.label]),
            None => answer.text(&question.id, words_for(question)),
        };
    }
    let result = answered(&call, &answer);
    for &dialect in Dialect::ALL {
        assert!(!dialect.render(&call, &result).is_empty());
        if let Ok(strict) = Call::read_strict(input, dialect) {
            assert!(strict.repairs.is_empty());
        }
    }
}

/// Own words that lie on a bound of the question's input, if it has one.
fn words_for(question: &Question) -> String {
    let input = question.input.clone().unwrap_or_default();
    match (input.kind, input.min.or(input.max)) {
        (InputKind::Text, Some(length)) => "a".repeat(length.as_u64().unwrap().max(1) as usize),
        (_, Some(Value::String(date))) => date,
        (_, Some(number)) => number.to_string(),
        (InputKind::Date, None) => "2027-03-01".to_owned(),
        (_, None) => "7".to_owned(),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_bytes_are_read_or_refused(bytes in vec(any::<u8>(), 0..40), pieces in vec(select(PIECES), 0..20)) {
        check_reading(&bytes);
        check_reading(pieces.concat().as_bytes());
    }

    #[test]
    fn any_json_is_read_or_refused(value in value()) {
        check_reading(value.to_string().as_bytes());
    }

    #[test]
    fn a_damaged_call_is_read_or_refused(text in damaged_case()) {
        check_reading(text.as_bytes());
    }

    #[test]
    fn reading_its_own_output_changes_nothing(call in call()) {
        check_reading(call.to_string().as_bytes());
    }

    #[test]
    fn mending_leaves_valid_json_as_it_is(extra in value(), text in text()) {
        let sent = json!({"question": format!("{text}?"), "extra": extra});
        prop_assert_eq!(&Call::read(sent.to_string()).unwrap().sent, &sent);
        prop_assert_eq!(&Call::read(format!("{sent:#}")).unwrap().sent, &sent);
    }

    #[test]
    fn a_typed_reply_fits_its_question_or_is_asked_again(
        labels in vec(text(), 0..5), multi in any::<bool>(), allow_text in any::<bool>(), line in vec(text(), 0..3),
    ) {
        let mut question = Question::new("Which?").with_options(labels);
        question.multi_select = multi;
        let mut request = Call::from_request(&Request::new([question])).unwrap().request;
        request.questions[0].allow_text = allow_text;
        let question = &request.questions[0];
        match question.read_reply(&line.concat()) {
            Ok(Reply::Skip) => {}
            Ok(reply) => {
                let mut answer = Answer::new();
                answer.set_reply("q1", reply);
                let checked = request.check(&answer).unwrap();
                prop_assert_eq!(checked.as_answer(), &answer);
            }
            Err(error) => prop_assert!(!steers_a_terminal(&error.to_string())),
        }
        for option in &question.options {
            prop_assert_eq!(question.read_reply(&option.label), Ok(Reply::Selected(vec![option.label.clone()])));
        }
    }

    #[test]
    fn a_dialogue_sends_only_what_fits(lines in vec(text(), 0..12)) {
        let request = crate::trip().request;
        let mut dialogue = Dialogue::new(request.clone());
        for line in lines {
            match dialogue.feed(&line) {
                Step::Answered(answer) => prop_assert!(request.check(&answer).is_ok()),
                Step::Stayed(message) => prop_assert!(!steers_a_terminal(&message)),
                _ => {}
            }
        }
    }
}

#[test]
fn every_option_is_chosen_by_the_key_that_is_shown() {
    for unit in ["GB", " GB"] {
        let question =
            Question::new("Size?").with_options((0..200).map(|size| format!("{size}{unit}")));
        for (index, option) in question.options.iter().enumerate() {
            let reply = question.read_reply(&question.option_key(index));
            assert_eq!(reply, Ok(Reply::Selected(vec![option.label.clone()])));
        }
    }
}
