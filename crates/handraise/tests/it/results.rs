//! The result's shape, its statuses and its `next`.

use handraise::{Answer, AskResult, By, Dialect, Status, Via};
use serde_json::{Value, json};

use crate::{answered, every_outcome, read, trip};

#[test]
fn an_answered_result_has_the_documented_shape() {
    let call = read(
        json!({"questions": [{"id": "db", "question": "Which?", "options": ["Postgres", "SQLite"]}]}),
    );
    let result = answered(
        &call,
        &Answer::new()
            .select("db", ["SQLite"])
            .note_on("db", "for now"),
    );
    assert_eq!(
        json!(result),
        json!({
            "id": "k3f9x2ab", "status": "answered",
            "answers": [{"id": "db", "question": "Which?", "selected": ["SQLite"], "text": null, "note": "for now", "skipped": false}],
            "note": null, "by": {"kind": "person", "name": "owner", "via": "terminal"}, "repairs": [],
            "next": "Request k3f9x2ab was answered by a person. Go on with exactly these answers, and heed the notes.",
        })
    );
}

#[test]
fn a_simple_call_also_gets_its_text_and_its_repairs() {
    let result = answered(
        &read(json!({"question": "Name?", "timeout": 5})),
        &Answer::new().text("q1", "atlas"),
    );
    assert_eq!(result.answer.as_deref(), Some("atlas"));
    assert!(matches!(&result.repairs[..], [only] if only.contains("`timeout`")));
}

#[test]
fn each_status_says_who_decided() {
    let call = trip();
    let deciders = [
        None,
        Some("person"),
        Some("memory"),
        Some("policy"),
        Some("person"),
        Some("agent"),
        Some("policy"),
    ];
    let outcomes = every_outcome(&call, &Answer::new().select("season", ["Fall"]));
    let mut sentences = Vec::new();
    for ((outcome, decider), &status) in outcomes.into_iter().zip(deciders).zip(Status::ALL) {
        let result = AskResult::new("k3f9x2ab", &call, outcome);
        let shown = json!(result);
        assert_eq!(shown["status"].as_str().unwrap().parse(), Ok(status));
        assert_eq!(shown["by"]["kind"].as_str(), decider);
        assert_eq!(
            result.person_chose("season", "Fall"),
            status == Status::Answered
        );
        let has_values = matches!(
            status,
            Status::Answered | Status::Remembered | Status::Defaulted
        );
        assert_eq!(result.answers.len(), if has_values { 3 } else { 0 });
        assert_eq!(serde_json::from_value::<AskResult>(shown).unwrap(), result);
        sentences.push(result.next);
    }
    insta::assert_snapshot!(sentences.join("\n"));
}

#[test]
fn an_assumption_holds_only_for_just_that_value() {
    let call = read(json!({"wait": false, "questions": [
        {"id": "a", "question": "Which?", "options": ["x", "y", "z"], "multiSelect": true, "assume": "y, x"},
        {"id": "b", "question": "Name?"},
    ]}));
    let same = || Answer::new().select("a", ["x", "y"]);
    for (answer, want) in [
        (same(), json!("held")),
        (same().note_on("b", "elsewhere"), json!("held")),
        (same().note_on("a", "but"), json!("overturned")),
        (same().with_note("but"), json!("overturned")),
        (same().text("a", "and more"), json!("overturned")),
        (Answer::new().select("a", ["x"]), json!("overturned")),
        (Answer::new().text("b", "atlas"), Value::Null),
    ] {
        let result = answered(&call, &answer);
        assert_eq!(
            json!(result)["answers"][0]["assumption"],
            want,
            "{answer:?}"
        );
        assert_eq!(result.next.contains("overturned"), want == "overturned");
    }
}

#[test]
fn own_words_grant_no_approval_in_any_dialect() {
    let call = read(json!({"kind": "approval", "question": "Delete?"}));
    let result = answered(&call, &Answer::new().text("q1", "Allow"));
    assert!(!result.person_chose("q1", "Allow"));
    for dialect in Dialect::ALL {
        assert!(
            dialect
                .render(&call, &result)
                .contains("own words grant no approval"),
            "{dialect}"
        );
    }
    let granted = answered(&call, &Answer::new().select("q1", ["Allow"]));
    assert_eq!(Dialect::Vercel.render(&call, &granted), "Allow");
}

#[test]
fn next_tells_own_words_from_a_grant() {
    let call =
        crate::read(serde_json::json!({"kind": "approval", "questions": ["Drop a?", "Drop b?"]}));
    let answer = handraise::Answer::new()
        .select("q1", ["Allow"])
        .text("q2", "Allow");
    let next = crate::answered(&call, &answer).next;
    assert!(
        next.ends_with(r#""Drop a?" = Allow; "Drop b?" = no option, only own words: "Allow""#),
        "{next}"
    );
}

#[test]
fn a_way_in_that_is_not_known_is_kept_as_it_is() {
    for (name, via) in [
        ("web", Via::Web),
        ("other", Via::Other),
        ("Pager\x1b", Via::Other),
    ] {
        let written = json!({"kind": "person", "name": "owner", "via": name});
        let by: By = serde_json::from_value(written.clone()).unwrap();
        assert_eq!((by.via, by.via_name()), (Some(via), Some(name)));
        assert_eq!(json!(by), written);
        assert!(!crate::steers_a_terminal(&by.to_string()));
    }
}

#[test]
fn every_outcome_has_its_words() {
    let (call, answer) = (
        trip(),
        Answer::new()
            .select("season", ["Fall"])
            .text("budget", "Low"),
    );
    let words = every_outcome(&call, &answer).map(|outcome| {
        let result = AskResult::new("k3f9x2ab", &call, outcome);
        format!("{}|{}", result.headline(), result.summary())
    });
    assert_eq!(
        words,
        [
            "Pending|",
            "Answered by owner via web|Fall; Low",
            "Reused the remembered answer of owner via web|Fall; Low",
            "The deadline took the recommended options|Fall; Low",
            "Declined by owner via web|not now",
            "Withdrawn by cli|",
            "Expired at its deadline|",
        ]
    );
}
