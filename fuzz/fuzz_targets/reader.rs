//! Reads any bytes as a call. They must be refused in printable words, or give a request that reads
//! back unchanged and can be answered in every dialect.

#![no_main]

use handraise::{Answer, AnswerError, AskResult, Call, Dialect, Outcome, Via};
use handraise_fuzz::assert_printable;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match Call::read(input) {
        Ok(call) => check(&call),
        Err(refusal) => assert_printable(&refusal.to_string()),
    }
    // One dialect an input keeps a run quick, and mutation reaches them all.
    let dialect = Dialect::ALL[input.len() % Dialect::ALL.len()];
    match Call::read_strict(input, dialect) {
        Ok(call) => assert_eq!(call.repairs, [""; 0]),
        Err(refusal) => assert_printable(&refusal.to_string()),
    }
});

fn check(call: &Call) {
    call.repairs
        .iter()
        .for_each(|repair| assert_printable(repair));
    let again = Call::from_request(&call.request).unwrap();
    assert_eq!((&again.request, again.repairs), (&call.request, vec![]));

    let choose = |answer: Answer, question: &handraise::Question| match question.options.last() {
        Some(option) => answer.select(&question.id, [&option.label]),
        None => answer.text(&question.id, "words"),
    };
    let answer = call.request.questions.iter().fold(Answer::new(), choose);
    let answer = match call.request.check(&answer) {
        // The words cannot fit every type and bound, so the refusal is checked instead.
        Err(error @ AnswerError::BadInput { .. }) => return assert_printable(&error.to_string()),
        checked => checked.unwrap(),
    };
    let outcome = Outcome::Answered {
        answer,
        name: "owner".to_owned(),
        via: Via::Cli,
    };
    let result = AskResult::new("k3f9x2ab", call, outcome);
    assert!(result.answers.iter().all(|entry| !entry.skipped));
    for dialect in Dialect::ALL {
        assert_ne!(dialect.render(call, &result), "");
    }
}
