//! The form that `ask` and `answer` show under the prompt.

use jiff::Timestamp;
use serde_json::json;

use super::window::{ESC, PAGE_DOWN, Window};
use super::{ASK, WHICH, out, result, wait_until_stored, write_call};
use crate::harness::User;

#[test]
fn a_command_substitution_gets_the_label_alone_and_the_scrollback_stays() {
    let user = User::new();
    let line = format!(r#"echo earlier; db=$({ASK}) && printf %s "$db" >out"#);
    let window = Window::open(&user, &line);
    window.shows("Enter choose").press("2");
    window.shows("Ready to send: SQLite").enter().exits(0);
    assert_eq!(out(&user), "SQLite");
    let left = "earlier\n? Which database?\nAnswered by owner via terminal: SQLite\n[exit 0]";
    window.until("left a trace", |window| {
        let text = window.text();
        let lines: Vec<_> = text.lines().map(str::trim_end).collect();
        lines.join("\n").starts_with(left)
    });
}

#[test]
fn a_piped_call_is_answered_from_the_keyboard_with_notes_and_skips() {
    let user = User::new();
    let question = |id, header| json!({"id": id, "header": header, "question": format!("{header}?"), "options": ["A, or so", "B"]});
    let questions = [
        question("a", "One"),
        question("b", "Two"),
        question("c", "Three"),
    ];
    write_call(&user, &json!({ "questions": questions }));
    let window = Window::open(&user, "cat call.json | handraise ask --file - --json >out");
    window
        .shows("Enter choose")
        .press("nfor now")
        .shows("for now");
    window
        .enter()
        .shows("Note: for now")
        .press("1")
        .shows("Two?");
    window
        .press("s")
        .shows("Three?")
        .press("s")
        .shows("2 skipped");
    window.press("nbe quick").shows("be quick").enter();
    window.shows("Enter send").enter().exits(0);
    let result = result(&user);
    let answers = &result["answers"];
    assert_eq!(answers[0]["selected"], json!(["A, or so"]));
    assert_eq!(answers[0]["note"], "for now");
    assert_eq!([&answers[1]["skipped"], &answers[2]["skipped"]], [true; 2]);
    assert_eq!(result["note"], "be quick");
    assert_eq!(result["by"]["via"], "terminal");
}

#[test]
fn a_resize_lays_it_out_again_and_keeps_what_was_typed() {
    let user = User::new();
    let call =
        json!({"context": "The plans", "question": "長".repeat(150) + "🙂", "options": ["A", "B"]});
    write_call(&user, &call);
    let window = Window::open(&user, "handraise ask --file call.json >out");
    window.shows("Enter choose").press("e2 replicas");
    window
        .shows("2 replicas")
        .resize(160, 50)
        .shows("│ The plans")
        // The rest of this frame must not land on a screen that has been resized again.
        .shows("Ctrl-J new line");
    window
        .resize(20, 40)
        .until("wrapped all of it once", |window| {
            let text = window.text();
            text.matches('長').count() == 150 && text.contains("2 replicas") && !text.contains('│')
        });
    window.resize(2, 2).resize(80, 24).shows("Ctrl-J new line");
    window.enter().shows("Enter send").enter().exits(0);
    assert_eq!(out(&user), "2 replicas\n");
}

#[test]
fn a_paste_of_300_lines_arrives_whole_and_sends_nothing() {
    let user = User::new();
    let lines = (1..=300).map(|number| match number % 3 {
        2 => String::new(),
        _ => format!("line\t{number}"),
    });
    let lines: Vec<_> = lines.collect();
    let window = Window::open(&user, &format!("{ASK} --json >out"));
    window.shows("Enter choose");
    window.press(&format!("\x1b[200~{}\x1b[201~", lines.join("\r")));
    window.shows("300");
    wait_until_stored(&user, &user.pending(1)[0], &lines.join("\n"));
    window.enter().shows("Enter send").enter().exits(0);
    let answer = &result(&user)["answers"][0];
    assert_eq!(answer["text"], lines.join("\n"));
    assert_eq!(answer["selected"], json!([]));
}

#[test]
fn the_last_line_of_a_long_preview_is_reached_by_keyboard() {
    let user = User::new();
    let preview: String = (1..=200).map(|line| format!("row {line}\n")).collect();
    let options = json!([{"label": "A", "preview": format!("```\n{preview}```")}, {"label": "B"}]);
    write_call(&user, &json!({"question": "Which?", "options": options}));
    let window = Window::open(&user, "handraise ask --file call.json");
    window.shows("Enter choose").press(&PAGE_DOWN.repeat(30));
    window.shows("row 200").shows("Which?");
}

#[test]
fn a_click_chooses_the_option_under_it_and_sends_nothing() {
    let user = User::new();
    let window = Window::open(&user, &format!("seq 40; {ASK} >out"));
    window.shows("Enter choose").click("SQLite");
    window.shows("Ready to send: SQLite");
    user.pending(1);
    window.click("Enter send").exits(0);
    assert_eq!(out(&user), "SQLite\n");
}

#[test]
fn a_draft_is_back_after_esc_and_quitting() {
    let user = User::new();
    let (id, words) = (user.ask(&WHICH), "word ".repeat(99) + "final");
    let window = Window::open(&user, &format!("handraise answer {id}"));
    window.shows("Enter choose").press("e").press(&words);
    window.shows("final").press(ESC).shows("Enter send");
    window.press("q").exits(3);

    let window = Window::open(&user, &format!("handraise answer {id}"));
    window.shows("Your draft is back").shows("Enter send");
    window.enter().exits(0);
    assert_eq!(user.record(&id)["answers"][0]["text"], words);
}

#[test]
fn the_loser_of_a_race_is_told_and_keeps_the_text() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} >out"));
    window
        .shows("Enter choose")
        .press("eneither")
        .shows("neither");
    let id = &user.pending(1)[0];
    user.run(&["answer", id, "Postgres"]).succeeds();
    window.exits(0).shows("Answered by owner via cli: Postgres");
    window.shows("Your draft was not sent:").shows("neither");
    assert_eq!(out(&user), "Postgres\n");
}

#[test]
fn declining_gives_the_reason_and_no_value() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} >out"));
    window
        .shows("Enter choose")
        .press("dask Ops")
        .shows("ask Ops");
    window.enter().shows("Enter decline").enter().exits(4);
    window.shows("Reason: ask Ops");
    assert_eq!(out(&user), "");
}

#[test]
fn a_remembered_answer_is_reused_with_no_form() {
    let user = User::new();
    let window = Window::open(&user, ASK);
    window.shows("Enter choose").press("2R");
    window.shows("Remember for this project").enter().exits(0);
    let again = user.run(&[&["ask", "--json"], &WHICH[..]].concat()).json();
    assert_eq!(again["status"], "remembered");
    assert_eq!(again["answers"][0]["selected"], json!(["SQLite"]));
}

#[test]
fn typing_holds_a_deadline_off() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} --expire-after 59s"));
    window.shows("s left").shows("Enter choose");
    let id = &user.pending(1)[0];
    let deadline = || -> Timestamp {
        user.record(id)["expiresAt"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap()
    };
    let first = deadline();
    window.press("eone moment");
    wait_until_stored(&user, id, "one moment");
    assert!(deadline() > first);
}

#[test]
fn escape_codes_in_a_call_never_reach_the_terminal() {
    let user = User::new();
    let label = "a\r\x1b]0;title\x07\u{202e}b";
    write_call(
        &user,
        &json!({"context": label, "question": label, "options": [label, "B"]}),
    );
    let window = Window::open(&user, "handraise ask --file call.json --json >out");
    window.shows("Enter choose").press("1").shows("Enter send");
    window.enter().exits(0);
    let heard = window.heard();
    assert_eq!((heard.title.as_str(), heard.bells), ("", 0));
    assert!(!window.transcript().contains('\u{202e}'));
    assert_eq!(result(&user)["answers"][0]["selected"], json!([label]));
}

#[test]
fn no_color_is_honoured() {
    for (setting, has_color) in [("", true), ("export NO_COLOR=1;", false)] {
        let user = User::new();
        let window = Window::open(&user, &format!("{setting} {ASK} --recommend SQLite"));
        window.shows("Enter choose").press("1").shows("Enter send");
        let transcript = window.transcript();
        let is_used = |color| transcript.contains(&format!(";{color}m"));
        assert_eq!((30..38).any(is_used), has_color);
    }
}

#[test]
fn an_agent_that_shares_the_terminal_but_captures_its_output_gets_no_form() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} >out 2>&1"));
    let id = &user.pending(1)[0];
    user.run(&["answer", id, "SQLite"]).succeeds();
    assert!(!window.exits(0).transcript().contains("Which database?"));
    assert!(out(&user).ends_with("SQLite\n"));
}

#[test]
fn an_enter_that_is_held_down_chooses_and_sends_nothing() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} >out"));
    window.shows("Enter choose").enter().shows("(•) Postgres");
    // A keyboard pauses before it repeats.
    std::thread::sleep(std::time::Duration::from_millis(500));
    window.press("\r\r\r2").shows("(•) SQLite");
    window.enter().exits(0);
    assert_eq!(out(&user), "SQLite\n");
}
