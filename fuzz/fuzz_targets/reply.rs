//! Reads any text as a typed reply, which must fit its question or be asked for again. Each option
//! but an "Other" must be chosen by its label and by its key.
//!
//! The input is lines: flags (`m` for several choices, `o` for options only), the reply, then labels.

#![no_main]

use handraise::{Answer, Call, Dialogue, Question, Reply, Request, Step};
use handraise_fuzz::assert_printable;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.split('\n');
    let (Some(flags), Some(typed)) = (lines.next(), lines.next()) else {
        return;
    };
    let mut question = Question::new("Which?").with_options(lines);
    (question.multi_select, question.allow_text) = (flags.contains('m'), !flags.contains('o'));
    let Ok(Call { request, .. }) = Call::from_request(&Request::new([question])) else {
        return;
    };
    let question = &request.questions[0];

    match question.read_reply(typed) {
        Ok(Reply::Skip) => {}
        Ok(reply) => {
            let mut answer = Answer::new();
            answer.set_reply(&question.id, reply);
            assert_eq!(request.check(&answer).unwrap().as_answer(), &answer);
        }
        Err(error) => assert_printable(&error.to_string()),
    }
    for (index, option) in question.options.iter().enumerate() {
        if question.other() == Some(index) {
            assert!(question.read_reply(&option.label).is_err());
            continue;
        }
        let chosen = Ok(Reply::Selected(vec![option.label.clone()]));
        assert_eq!(question.read_reply(&option.label), chosen);
        assert_eq!(question.read_reply(&question.option_key(index)), chosen);
    }
    let mut dialogue = Dialogue::new(request.clone());
    for line in typed.split('\r') {
        match dialogue.feed(line) {
            Step::Answered(answer) => drop(request.check(&answer).unwrap()),
            Step::Stayed(message) => assert_printable(&message),
            _ => {}
        }
    }
});
