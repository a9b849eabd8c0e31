//! Keys do what the person means.

use std::time::Duration;

use handraise::Answer;
use handraise_inbox::OnDeadline;
use serde_json::{Value, json};

use super::stage::{Stage, database, now, pending};
use crate::ui::input::Key;
use crate::view::{Effect, Update};

fn one_of(options: &[&str]) -> Value {
    json!({"question": "Which?", "options": options})
}

fn any_of(options: &[&str]) -> Value {
    json!({"question": "Which?", "options": options, "multiSelect": true})
}

fn chose(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

fn wrote(text: &str) -> Answer {
    Answer::new().text("q1", text)
}

#[test]
fn yes_and_no_are_chosen_by_their_letters_and_their_words() {
    for [yes, no] in [["Yes", "No"], ["Yes, deploy", "No, wait"], ["Oui", "Non"]] {
        for keys in ["n\r\r\r", "N\r", "no\r", "NO\r", "ｎ\r"] {
            Stage::form(one_of(&[yes, no]))
                .keys(keys)
                .has_sent(chose(no));
        }
        for keys in ["y\r", "yes\r", "Yes\r"] {
            Stage::form(one_of(&[no, yes]))
                .keys(keys)
                .has_sent(chose(yes));
        }
    }
    Stage::form(one_of(&["Yes", "No"]))
        .shows("y yes  n no")
        .shows("+ note")
        .keys("n+too early\r\r")
        .has_sent(chose("No").note_on("q1", "too early"));
    let both = json!({"questions": [one_of(&["Yes", "No"]), {"question": "Tag?", "options": ["Yes", "No"]}]});
    Stage::form(both)
        .keys("yes\rno\r\r")
        .has_sent(chose("Yes").select("q2", ["No"]));
}

#[test]
fn yes_and_no_are_typed_in_the_language_of_the_labels() {
    for labels in [["Ja", "Nein"], ["Oui", "Non"], ["Да", "Нет"], ["是", "否"]] {
        for label in labels {
            Stage::form(one_of(&labels))
                .keys(&label.to_lowercase())
                .keys("\r")
                .has_sent(chose(label));
        }
    }
}

#[test]
fn a_second_y_or_n_chooses_again() {
    for (keys, meant) in [("yn", "No"), ("nn", "No"), ("ny", "Yes"), ("yno", "No")] {
        Stage::form(one_of(&["Yes", "No"]))
            .keys(keys)
            .keys("\r")
            .has_sent(chose(meant));
    }
    Stage::form(one_of(&["Yes", "No"]))
        .keys("y")
        .rest()
        .keys("n\r")
        .has_sent(chose("No"));
}

#[test]
fn n_adds_a_note_to_what_another_key_chose() {
    for (key, meant) in [("1", "Yes"), ("\r", "Yes"), ("y1", "Yes"), ("2", "No")] {
        Stage::form(one_of(&["Yes", "No"]))
            .keys(key)
            .shows("n note")
            .keys("nonly staging\r\r")
            .has_sent(chose(meant).note_on("q1", "only staging"));
    }
    Stage::form(one_of(&["Deploy", "Cancel"]))
        .keys("jnlater\r\r\r")
        .has_sent(chose("Cancel").note_on("q1", "later"));
}

#[test]
fn a_no_that_opened_a_note_takes_yes_back() {
    for keys in ["n", "N", "no", "not today", "nonly staging\rn"] {
        Stage::form(one_of(&["Yes", "No"]))
            .keys("1")
            .keys(keys)
            .keys("\r")
            .shows("nothing is chosen now")
            .keys("\r\r\r")
            .has_sent_nothing();
    }
    Stage::form(one_of(&["Yes", "No"]))
        .keys("2no\r\r")
        .has_sent(chose("No"));
}

#[test]
fn more_than_yes_or_no_is_own_words_from_its_first_letter() {
    for words in ["not today", "yes, but later", "No idea", "yesterday"] {
        let mut call = one_of(&["Yes", "No"]);
        Stage::form(call.clone())
            .keys(words)
            .keys("\r\r")
            .has_sent(wrote(words));
        call["allowText"] = false.into();
        Stage::form(call)
            .keys(words)
            .keys("\r\r\r")
            .has_sent_nothing();
    }
}

#[test]
fn enter_takes_no_highlight_after_a_key_that_chose_nothing() {
    for (options, keys) in [
        (&["Deploy", "Cancel"][..], "n"),
        (&["Deploy", "Cancel"], "9"),
        (&["Deploy", "Cancel"], "二"),
        (&["Deploy", "Cancel"], "e"),
        (&["Yes, deploy", "Cancel"], "n"),
        (&["No", "Yes, now", "Yes, later"], "y"),
        (&["Ja", "Nein"], "j"),
        (&["Nein", "Ja"], "jj"),
        (&["Yes", "No"], "why"),
        (&["Yes, deploy", "Cancel"], "yn"),
        (
            &["Yes, with a backup", "No backup, just delete", "Cancel"],
            "n",
        ),
        (&["No. 5", "Coco"], "no"),
        (&["Deploy", "Cancel"], "jkn"),
        (&["Deploy", "Cancel"], "jkno"),
        (&["Deploy", "Cancel"], "jkN"),
        (&["Deploy", "Cancel"], "jk+"),
        (&["Deploy", "Cancel"], "jkn\x1b"),
    ] {
        let mut stage = Stage::form(one_of(options));
        stage.keys(keys).keys("\r\r\r\r").has_sent_nothing();
        stage
            .hides("Enter choose")
            .rest()
            .keys("1\r")
            .has_sent(chose(options[0]));
    }
}

#[test]
fn a_no_that_became_a_note_sends_no_option() {
    Stage::form(one_of(&["Deploy", "Cancel"]))
        .keys("no\r\r\r")
        .has_sent_nothing();
}

#[test]
fn an_input_methods_digits_choose_and_stay_as_typed_in_words() {
    for digit in ["２", "٢"] {
        Stage::form(database())
            .keys(digit)
            .keys("\r")
            .has_sent(chose("SQLite"));
        Stage::board(&[pending("a", "codex", database())])
            .keys(digit)
            .keys("\r")
            .has_sent(chose("SQLite"));
    }
    Stage::form(database())
        .keys("jj２台\r\r")
        .has_sent(wrote("２台"));
}

#[test]
fn keys_match_what_is_shown() {
    let thirty: Vec<_> = (1..=30).map(|number| format!("Region {number}")).collect();
    let thirty: Vec<_> = thirty.iter().map(String::as_str).collect();
    for (options, keys, meant) in [
        (&["4", "8", "2", "1"][..], "2\r", "2"),
        (&["4", "8", "2", "1"], "２\r", "2"),
        (&["４", "８", "２"], "2\r", "２"),
        (&thirty, "12\r", "Region 12"),
        (&thirty, "１２\r", "Region 12"),
        (&["Bar", "Cafe\u{301}"], "/café\r\r", "Cafe\u{301}"),
    ] {
        Stage::form(one_of(options))
            .keys(keys)
            .has_sent(chose(meant));
    }
}

#[test]
fn a_catch_all_leads_to_own_words() {
    let options = ["Redis", "NATS", "Other (please specify)"];
    for keys in ["3", "jj\r", "jj ", "13", "/oth\r"] {
        Stage::form(one_of(&options))
            .keys(keys)
            .keys("\r\r\r")
            .has_sent_nothing()
            .shows("needs your own words")
            .keys("Pulsar\r\r")
            .has_sent(wrote("Pulsar"));
    }
    Stage::form(any_of(&options))
        .keys("13Pulsar\r\r")
        .has_sent(chose("Redis").text("q1", "Pulsar"));
}

#[test]
fn a_catch_all_that_came_with_a_draft_is_not_sent_bare() {
    let (id, draft) = ("a".to_owned(), Some(chose("Other")));
    Stage::form(one_of(&["Redis", "Other"]))
        .update(Update::Draft { id, draft })
        .keys("\r\r")
        .has_sent_nothing()
        .keys("Pulsar\r\r")
        .has_sent(wrote("Pulsar"));
}

#[test]
fn one_key_ticks_all_or_none() {
    let call = any_of(&["Lint", "Test", "None of these", "Other"]);
    Stage::form(call.clone())
        .keys("3")
        .key(Key::Ctrl('a'))
        .keys("\r")
        .has_sent(Answer::new().select("q1", ["Lint", "Test"]));
    Stage::form(call)
        .key(Key::Ctrl('a'))
        .shows("[x]")
        .key(Key::Ctrl('a'))
        .hides("[x]");
}

#[test]
fn no_typed_word_ticks_all() {
    for word in ["wait", "all", "a", "*"] {
        Stage::form(any_of(&["Lint", "Test", "Drop DB"]))
            .keys("1")
            .keys(word)
            .rest()
            .keys("\r\r")
            .has_sent(chose("Lint"));
    }
}

#[test]
fn no_filter_hides_a_recommendation_that_is_filled_in() {
    Stage::form(database())
        .keys("/postg")
        .hides("SQLite")
        .keys("r")
        .hides("(•)")
        .keys("\x1br")
        .shows("(•) SQLite");
}

#[test]
fn any_typing_holds_the_deadline_off() {
    let mut record = pending("a", "codex", database());
    record.expires_at = Some(now() + Duration::from_secs(15));
    for (opening, key) in [
        ("", "d"),
        ("d", " "),
        ("dno", "t"),
        ("n", " "),
        ("/", "p"),
        ("", "j"),
    ] {
        let mut stage = Stage::form_of(record.clone());
        stage.tick(now()).keys(opening).effects.clear();
        let effects = &stage.keys(key).effects;
        assert!(
            matches!(effects[..], [Effect::SaveDraft(..)]),
            "{opening}{key}: {effects:?}"
        );
    }
}

#[test]
fn the_form_says_what_the_deadline_will_do() {
    let mut record = pending("a", "codex", database());
    Stage::form_of(record.clone()).hides("deadline");
    record.expires_at = Some(now() + Duration::from_secs(15));
    for (then, said) in [
        (
            OnDeadline::Recommended,
            "the agent gets what is recommended",
        ),
        (OnDeadline::Expire, "it expires with no answer"),
    ] {
        record.on_deadline = Some(then);
        Stage::form_of(record.clone())
            .shows(said)
            .keys("dno\r")
            .shows(said);
    }
}
