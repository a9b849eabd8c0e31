//! A draft that was changed in two places.

use handraise::Answer;
use serde_json::{Value, json};

/// Also checks that the same change does nothing more the second time.
#[track_caller]
fn check([seen, stored, sent, expected]: [Value; 4]) {
    let [seen, stored, sent, expected] =
        [seen, stored, sent, expected].map(|it| serde_json::from_value::<Answer>(it).unwrap());
    assert_eq!(stored.merged(&seen, &sent), expected);
    assert_eq!(expected.merged(&seen, &sent), expected, "the second time");
}

fn first_question(mut part: Value) -> Value {
    if part == json!({}) {
        return part;
    }
    part["id"] = "q1".into();
    json!({"answers": [part]})
}

#[test]
fn no_words_are_lost() {
    for texts in [
        // Each row has what was seen, what is stored, what is sent, and the outcome.
        ["old", "theirs", "old", "theirs"],
        ["old", "", "old", ""],
        ["old words", "old words", "old", "old"],
        ["old", "old", "", ""],
        ["", "use Redis now", "use Redis", "use Redis now"],
        ["", "use Redis", "use Redis now", "use Redis now"],
        ["", "theirs", "mine", "theirs\nmine"],
        ["mine", "theirs\nmine", "mine too", "theirs\nmine too"],
        ["Redis", "Redis, I think", "Valkey", "Valkey, I think"],
        ["a", "a banana", "an", "an banana"],
        ["a", "banana", "ax", "banana\nax"],
        ["größe", "größe 🙂", "尺寸", "尺寸 🙂"],
        ["old", "old and new", "", "old and new"],
        ["old", "", "older", "older"],
        ["in production", "theirs\nin production", "in", "theirs\nin"],
        ["", "say no more", "no", "say no more\nno"],
    ] {
        let texts = texts.map(|text| Some(text).filter(|text| !text.is_empty()));
        check(texts.map(|text| json!({"note": text})));
        for field in ["text", "note"] {
            check(
                texts.map(|text| first_question(text.map_or(json!({}), |it| json!({field: it})))),
            );
        }
    }
}

#[test]
fn a_choice_and_a_skip_are_the_senders_only_where_it_changed_them() {
    let chose = |label| json!({"selected": [label]});
    let aside = |words| json!({"skippedText": words});
    let wrote = |words| json!({"text": words});
    let nothing = || json!({});
    for parts in [
        [chose("A"), chose("B"), chose("A"), chose("B")],
        [chose("A"), chose("B"), chose("C"), chose("C")],
        [chose("A"), chose("B"), nothing(), nothing()],
        [
            nothing(),
            wrote("hm"),
            chose("A"),
            json!({"selected": ["A"], "text": "hm"}),
        ],
        [nothing(), chose("A"), aside(""), aside("")],
        [nothing(), wrote("hm"), aside(""), aside("hm")],
        [nothing(), aside(""), chose("A"), chose("A")],
        [nothing(), aside("old"), wrote("new"), wrote("old\nnew")],
        [wrote("hm"), aside("hm"), wrote("hm"), aside("hm")],
        [wrote("hm"), aside("hm, no"), nothing(), aside("hm, no")],
    ] {
        check(parts.map(first_question));
    }
}

#[test]
fn each_field_is_merged_alone_and_edits_are_never_joined() {
    check([
        json!({"edits": {"path": "a", "mode": "r", "size": "1"}}),
        json!({"answers": [{"id": "q2", "text": "why"}], "remember": true,
               "edits": {"path": "b", "mode": "w", "size": "1", "user": "x"}}),
        json!({"answers": [{"id": "q1", "selected": ["A"]}], "edits": {"path": "c", "mode": "r"}}),
        json!({"answers": [{"id": "q1", "selected": ["A"]}, {"id": "q2", "text": "why"}],
               "remember": true, "edits": {"path": "c", "mode": "w", "user": "x"}}),
    ]);
}
