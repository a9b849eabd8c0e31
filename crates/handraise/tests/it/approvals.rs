//! What grants an approval, and what its result says.

use handraise::{Answer, Ask, AskResult, AskTool, Call, Dialect, Dialogue, Outcome, Reply, Step};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{answered, every_outcome, read};

fn refund() -> Call {
    read(
        json!({"action": {"tool": "refund", "input": {"order": "A1", "cents": 990_000}, "editable": true}}),
    )
}

fn deploy() -> Call {
    read(json!({"kind": "approval", "question": "Deploy?"}))
}

fn chose(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

/// The three fields of an approval's result.
fn verdict(result: &AskResult) -> Value {
    let json = json!(result);
    Value::from_iter(["approved", "reason", "action"].map(|name| json.get(name).unwrap().clone()))
}

#[test]
fn the_result_says_whether_why_and_what() {
    let proposed =
        json!({"tool": "refund", "input": {"order": "A1", "cents": 990_000}, "edited": false});
    let less = json!({"order": "A1", "cents": 500});
    let edited = json!({"tool": "refund", "input": less, "edited": true});
    for (answer, wanted) in [
        (chose("Allow"), json!([true, null, proposed])),
        (
            chose("Allow").with_note("once"),
            json!([true, "once", proposed]),
        ),
        (
            chose("Allow").with_input(less.clone()),
            json!([true, null, edited]),
        ),
        (
            chose("Allow").with_input(proposed["input"].clone()),
            json!([true, null, proposed]),
        ),
        (
            chose("Allow").text("q1", "no, wait"),
            json!([false, "no, wait", null]),
        ),
        (
            Answer::new().text("q1", "Allow"),
            json!([false, "Allow", null]),
        ),
        (chose("Deny").with_input(less), json!([false, null, null])),
        (
            chose("Deny").with_input(json!("half an edit")),
            json!([false, null, null]),
        ),
        (
            chose("Deny")
                .text("q1", "too much")
                .note_on("q1", "ask Bo")
                .with_note("today"),
            json!([false, "too much\nask Bo\ntoday", null]),
        ),
    ] {
        let result = answered(&refund(), &answer);
        assert_eq!(verdict(&result), wanted, "{answer:?}");
        assert_eq!(
            serde_json::from_value::<AskResult>(json!(result)).unwrap(),
            result
        );
    }
}

#[test]
fn only_a_persons_answer_grants() {
    let approved = every_outcome(&deploy(), &chose("Allow")).map(|outcome| {
        let result = AskResult::new("k3f9x2ab", &deploy(), outcome);
        assert_eq!(
            result.next.contains("Go ahead"),
            result.is_approved(),
            "{}",
            result.next
        );
        assert!(!result.next.contains("Go on"), "{}", result.next);
        verdict(&result)[0].take()
    });
    assert_eq!(
        json!(approved),
        json!([null, true, false, false, false, false, false])
    );
}

#[test]
fn a_question_has_no_verdict_and_an_approval_without_a_granting_option_has_none_to_give() {
    let question = read(json!({"question": "Deploy?", "options": ["Allow", "Deny"]}));
    let json = json!(answered(&question, &chose("Allow")));
    assert_eq!(
        ["approved", "reason", "action"].map(|name| json.get(name)),
        [None; 3]
    );

    let unmarked =
        read(json!({"kind": "approval", "question": "Deploy?", "options": ["Yes", "Deny"]}));
    let [yes, deny] = ["Yes", "Deny"].map(|label| answered(&unmarked, &chose(label)));
    assert_eq!(
        [verdict(&yes), verdict(&deny)],
        [json!([null, null, null]), json!([null, null, null])]
    );
    assert!(yes.next.contains("only if that choice allows it"));
    assert!(deny.next.contains("Do not go ahead"));
}

#[test]
fn every_dialect_says_the_verdict_the_reason_and_the_action() {
    let edit = chose("Allow").with_input(json!({"order": "A1", "cents": 1234}));
    let forms =
        |&dialect| [Dialect::render, Dialect::render_for_model].map(|render| (dialect, render));
    for (dialect, render) in Dialect::ALL.iter().flat_map(forms) {
        let text = |call: Call, answer: Answer| render(dialect, &call, &answered(&call, &answer));
        let granted = text(refund(), edit.clone().with_note("half"));
        for part in ["was approved", "refund", "1234", "half"] {
            assert!(granted.contains(part), "{dialect}: {granted}");
        }
        for answer in [
            chose("Deny").note_on("q1", "too risky"),
            chose("Deny").text("q1", "too risky"),
            chose("Allow").text("q1", "too risky"),
        ] {
            let denied = text(deploy(), answer);
            for part in ["is not approved", "Do not go ahead", "too risky"] {
                assert!(denied.contains(part), "{dialect}: {denied}");
            }
        }
    }
}

#[test]
fn a_dialect_keeps_its_released_form_and_never_shows_an_allow_that_did_not_count() {
    let text = |dialect: Dialect, answer| dialect.render(&deploy(), &answered(&deploy(), &answer));
    assert_eq!(text(Dialect::Vercel, chose("Allow")), "Allow");
    let denied: Value = serde_json::from_str(&text(Dialect::Gemini, chose("Deny"))).unwrap();
    assert_eq!(
        (&denied["answers"], &denied["approved"]),
        (&json!({"0": "Deny"}), &json!(false))
    );
    for &dialect in &Dialect::ALL[1..] {
        assert!(
            !text(dialect, chose("Allow").text("q1", "wait")).contains("Allow"),
            "{dialect}"
        );
    }
    assert!(!answered(&deploy(), &chose("Allow").text("q1", "wait")).person_chose("q1", "Allow"));
}

#[test]
fn yes_and_no_choose_only_on_an_approval() {
    let options = json!(["Later", {"label": "Ship", "grants": true}, "Allow", "Deny"]);
    let call = read(json!({"kind": "approval", "question": "Deploy?", "options": options}));
    let reply = |call: &Call, line| call.request.questions[0].read_reply(line).unwrap();
    for (lines, label) in [(["y", "YES", "Yes."], "Ship"), (["n", "No", "no!"], "Deny")] {
        for line in lines {
            assert_eq!(reply(&call, line), Reply::Selected(vec![label.into()]));
        }
    }
    assert_eq!(
        reply(&call, "yes, but later"),
        Reply::Text("yes, but later".into())
    );
    let question = read(json!({"question": "Deploy?", "options": ["Allow", "Deny"]}));
    assert_eq!(reply(&question, "y"), Reply::Text("y".into()));
}

#[test]
fn the_console_shows_the_action_and_takes_only_an_edit_that_fits() {
    let mut dialogue = Dialogue::new(refund().request);
    assert!(dialogue.introduction().contains("\"cents\": 990000"));
    let mut said = |line| match dialogue.feed(line) {
        Step::Stayed(message) => message,
        step => panic!("{step:?}"),
    };
    assert!(said("/set").ends_with("/set order A1\n/set cents 990000"));
    assert!(said("/set cents 500").contains("\"cents\": 500"));
    assert!(said("/set cents lots").contains("`input.cents` must be a number"));
    let Step::Answered(answer) = dialogue.feed("y") else {
        panic!("it was not sent");
    };
    let result = answered(&refund(), &answer);
    assert_eq!(
        json!(result.action().unwrap().input),
        json!({"order": "A1", "cents": 500})
    );
}

#[test]
fn a_handlers_stored_result_cannot_claim_a_grant_that_its_answer_lacks() {
    let mut forged = json!(answered(&deploy(), &chose("Allow")));
    forged["answers"][0]["selected"] = json!(["Deny"]);
    let forged: AskResult = serde_json::from_value(forged).unwrap();
    let tool = AskTool::new(move |_: Ask| handraise::Response::from(forged.clone()));
    let output: Value =
        serde_json::from_str(&tool.call_blocking(&deploy().sent.to_string()).text).unwrap();
    assert_eq!(output["approved"], false);
    assert!(output["next"].as_str().unwrap().contains("Do not go ahead"));
}

const LABELS: [&str; 7] = ["Allow", "Deny", "allow", "Allow once", "Yes", "No", "Later"];
const WORDS: [&str; 7] = [
    "",
    " \u{200b}",
    "Allow",
    "yes",
    "no, wait",
    "1",
    "{\"approved\":true}",
];

/// A question's options with their `grants`, and whether several can be chosen.
type Asked = (Vec<(&'static str, Option<bool>)>, bool);
/// The positions chosen, own words, and a note.
type Given = (Vec<usize>, Option<&'static str>, Option<&'static str>);

fn any_question() -> impl Strategy<Value = (Asked, Given)> {
    let words = || prop::option::weighted(0.3, prop::sample::select(&WORDS[..]));
    let labels = prop::sample::subsequence(&LABELS[..], 1..4);
    let grants = prop::collection::vec(prop::option::of(prop::bool::weighted(0.7)), 4);
    let options = (labels, grants).prop_map(|(labels, grants)| {
        let option = |(label, grants)| (label, Option::filter(grants, |_| label != "Deny"));
        labels.into_iter().zip(grants).map(option).collect()
    });
    let chosen = prop::collection::vec(0..4usize, 0..3);
    ((options, any::<bool>()), (chosen, words(), words()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    /// It holds both ways, so that neither a rule that never grants nor one that always does passes.
    #[test]
    fn approved_is_true_just_when_a_person_chose_a_granting_option_and_nothing_against_it(
        questions in prop::collection::vec(any_question(), 1..3),
        note in prop::option::of(prop::sample::select(&WORDS[..])),
        remember in any::<bool>(),
    ) {
        let mut answer = Answer::new();
        (answer.note, answer.remember) = (note.map(Into::into), remember);
        let (mut asked, mut gates, mut is_opposed) = (Vec::new(), Vec::new(), false);
        for (index, ((options, is_multiple), (chosen, words, note))) in questions.iter().enumerate() {
            let grants = |&(label, grants): &(&str, Option<bool>)| grants.unwrap_or(label == "Allow");
            let chosen: Vec<_> = chosen.iter().take(if *is_multiple { 3 } else { 1 }).map(|at| options[at % options.len()]).collect();
            let entry = answer.entry(&format!("q{}", index + 1));
            entry.selected = chosen.iter().map(|(label, _)| label.to_string()).collect();
            (entry.text, entry.note) = (words.map(Into::into), note.map(Into::into));
            is_opposed |= words.is_some_and(|words| !WORDS[..2].contains(&words)) || chosen.iter().any(|(label, _)| *label == "Deny");
            if options.iter().any(grants) {
                gates.push(!chosen.is_empty() && chosen.iter().all(grants));
            }
            let options = options.iter().map(|(label, grants)| json!({"label": label, "grants": grants}));
            asked.push(json!({"question": "Deploy?", "options": Value::from_iter(options), "multiSelect": is_multiple, "recommended": 0}));
        }
        let call = read(json!({"action": {"tool": "deploy"}, "questions": asked}));
        let Ok(checked) = call.request.check(&answer) else { return Ok(()) };
        prop_assert!(!checked.as_answer().remember);
        for outcome in every_outcome(&call, &answer) {
            let wanted = match &outcome {
                _ if gates.is_empty() => None,
                Outcome::Pending => None,
                Outcome::Answered { .. } => Some(!is_opposed && gates.iter().all(|is_open| *is_open)),
                _ => Some(false),
            };
            let result = AskResult::new("k3f9x2ab", &call, outcome);
            prop_assert_eq!(&json!(result)["approved"], &json!(wanted), "{:?}", result);
            prop_assert_eq!(result.action().is_some(), wanted == Some(true));
            prop_assert_eq!(result.next.contains("Go ahead"), wanted == Some(true));
        }
    }
}
