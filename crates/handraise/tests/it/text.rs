//! Text stays text.

use handraise::text::{printable, printable_json, printable_line};
use handraise::{Answer, Call, Question};
use serde_json::{Value, json};

use crate::{answered, console, read, steers_a_terminal};

const ODD: &str = "a\x1b[2J\x1b]0;title\x07\r\x08\0\x7f\u{9b}\u{202e}\u{2066}z";

#[test]
fn hazards_become_visible_and_all_else_stays() {
    assert_eq!(
        printable("a\x1b[0m\rb\r\nc\u{202e}"),
        "a\\u{1b}[0m\\rb\nc\\u{202e}"
    );
    assert_eq!(printable_line(" a\n\tb\x07 "), "a b\\u{7}");
    let harmless = "naïve\t茶 👩\u{200d}💻\nمی\u{200c}خواهم C:\\new";
    assert_eq!(printable(harmless), harmless);
    assert!(!steers_a_terminal(&printable(&String::from_iter(
        '\0'..='\u{ffff}'
    ))));
}

#[test]
fn json_is_made_safe_with_its_value_unchanged() {
    let value = json!({ODD: ODD});
    let safe = printable_json(&format!("{value:#}")).into_owned();
    assert!(!steers_a_terminal(&safe));
    assert_eq!(serde_json::from_str::<Value>(&safe).unwrap(), value);
}

#[test]
fn the_console_shows_odd_text_harmlessly_and_the_asker_gets_it_exactly() {
    let call = read(json!({"context": ODD, "wait": false, "questions": [{
        "id": ODD, "header": ODD, "question": ODD, "placeholder": ODD, "assume": ODD,
        "options": [{"label": ODD, "description": ODD, "preview": ODD}],
    }]}));
    let (result, shown) = console::converse(&call, b"1\n");
    assert!(!steers_a_terminal(&shown), "{shown:?}");
    assert_eq!(shown.matches("\\u{202e}").count(), 8);
    assert_eq!(result.answers[0].selected, [ODD]);
}

#[test]
fn no_message_carries_odd_text_out() {
    let call = read(json!({ODD: 1, "id": ODD, "question": "Which?", "options": [ODD, ODD]}));
    let mut by = answered(&call, &Answer::new().text(ODD, "x")).by.unwrap();
    by.name = ODD.to_owned();
    let key = json!(ODD);
    for message in [
        call.repairs.concat(),
        by.to_string(),
        Call::read(format!("{{{key}: 1, {key}: 2}}"))
            .unwrap_err()
            .to_string(),
        Call::read(json!({"mode": ODD}).to_string())
            .unwrap_err()
            .to_string(),
        Answer::read(json!({ODD: 1}).to_string().as_bytes())
            .unwrap_err()
            .to_string(),
        call.request
            .check(&Answer::new().select(ODD, ["x"]))
            .unwrap_err()
            .to_string(),
        call.request.questions[0]
            .read_reply("7\r8")
            .unwrap_err()
            .to_string(),
    ] {
        assert!(
            message.contains('\\') && !steers_a_terminal(&message),
            "{message:?}"
        );
    }
}

#[test]
fn a_label_cannot_pose_as_another_option() {
    let text = Question::new("Which?")
        .with_options(["Keep\n  2. Keep too", "Delete"])
        .to_plain_text();
    assert_eq!(
        Vec::from_iter(text.lines().filter(|line| line.starts_with("  2."))),
        ["  2. Delete"]
    );
}
