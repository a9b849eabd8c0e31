//! Plain mode, as a screen reader and a script meet it.

use serde_json::json;

use super::window::{CTRL_C, Window};
use super::{ASK, WHICH, out, result, write_call};
use crate::harness::User;

#[test]
fn a_dumb_terminal_gets_numbered_lines_and_no_escape_code() {
    let user = User::new();
    let window = Window::open(&user, &format!("export TERM=dumb; {ASK} >out"));
    window
        .shows("2. SQLite")
        .reply("7")
        .shows("option 7 does not exist");
    window.reply("2").exits(0);
    assert_eq!(out(&user), "SQLite\n");
    assert!(!window.transcript().contains('\x1b'));
}

#[test]
fn the_config_makes_a_piped_call_plain_too() {
    let user = User::new();
    user.configure("[terminal]\nplain = true\n");
    let question = json!({"question": "Which?", "options": ["A", "B"], "recommended": 1});
    write_call(
        &user,
        &json!({"questions": [question, {"question": "Why?"}]}),
    );
    let window = Window::open(&user, "handraise ask --file - --json <call.json >out");
    window
        .reply("/recommended")
        .shows("Answer: B")
        .shows("Skipped");
    window.reply("/send").exits(0);
    assert_eq!(result(&user)["answers"][0]["selected"], json!(["B"]));
    assert!(!window.transcript().contains('\x1b'));
}

#[test]
fn ctrl_c_withdraws_and_the_end_of_input_does_not() {
    for (key, code, status) in [(CTRL_C, 5, "withdrawn"), ("\x04", 3, "pending")] {
        let user = User::new();
        let window = Window::open(&user, &format!("{ASK} --plain"));
        let id = &user.pending(1)[0];
        window.shows("\n> ").press(key).exits(code);
        assert_eq!(user.record(id)["status"], status);
    }
}

#[test]
fn the_inbox_announces_answers_and_reads_the_history() {
    let user = User::new();
    let window = Window::open(&user, "export TERM=dumb; handraise");
    window.shows("No request is pending");
    let asker = user.start(&[&["ask", "--agent", "ant"], &WHICH[..]].concat());
    window.shows("New: 1. ant in project: Which database? (waiting");
    window.reply("1").shows("2. SQLite").reply("sqlite");
    assert_eq!(asker.finish().succeeds().stdout, "SQLite\n");
    window
        .shows("via terminal: SQLite")
        .reply("history database");
    window.shows("(Answered by owner via terminal, collected");
    window.reply("quit").exits(0);
    assert!(!window.transcript().contains('\x1b'));
}

#[test]
fn the_demo_runs_from_a_script() {
    let output = User::new().run_with_input(&["demo", "--plain"], "1\n2\nquit\n");
    let said = output.succeeds().stdout;
    for part in [
        "are samples",
        "What sample-coder gets",
        "\"selected\":[\"SQLite\"]",
    ] {
        assert!(said.contains(part), "no {part:?} in {said}");
    }
}

#[test]
fn a_mistyped_command_is_not_sent_as_the_answer() {
    for (reply, sent) in [("\"/tmp\"", "/tmp\n"), ("/usr/bin", "/usr/bin\n")] {
        let user = User::new();
        let window = Window::open(&user, &format!("{ASK} --plain >out"));
        for slip in ["/declin not now", "/help me", "/?"] {
            window.reply(slip).shows(&format!("{slip} is no command"));
        }
        window.reply("/note later").shows("Noted");
        window.reply(reply).exits(0);
        assert_eq!(out(&user), sent);
    }
    let script = User::new().run_with_input(&["ask", "Where?", "--plain"], "/tmp\n");
    assert_eq!(script.succeeds().stdout, "/tmp\n");
}

#[test]
fn a_skip_is_stored_and_no_recommendation_overrules_it() {
    let user = User::new();
    let question = |text| json!({"question": text, "options": ["A", "B"], "recommended": 1});
    write_call(
        &user,
        &json!({"questions": [question("First?"), question("Second?")]}),
    );
    let id = user.ask(&["--file", "call.json"]);
    let answer = ["answer", &id, "--plain"];
    user.run_with_input(&answer, "-\n");
    let resumed = user.run_with_input(&answer, "/recommended\n/send\n");
    assert!(!resumed.succeeds().stderr.contains("Question 1 of 2"));
    let answers = &user.record(&id)["answers"];
    assert_eq!(answers[0]["skipped"], true);
    assert_eq!(answers[1]["selected"], json!(["B"]));
}

#[test]
fn a_paste_that_ends_like_the_drop_command_is_neither_sent_nor_lost() {
    let user = User::new();
    let window = Window::open(&user, "handraise ask Name? --plain >out");
    window.shows("\n> ").press("x\ry").shows("Pasted 2 lines");
    window.reply(" db/drop").shows("That ends in /drop.");
    user.pending(1);
    window.reply("").exits(0);
    assert_eq!(out(&user), "x\ny db/drop\n");
}

#[test]
fn a_paste_of_any_size_is_one_reply_and_sends_nothing() {
    for (drop, paste, typed, sent) in [
        ("/drop", "1\r2\r", "b", "1\n2\nb\n"),
        ("/drop ", "a\r日本", "語", "a\n日本語\n"),
    ] {
        let user = User::new();
        let window = Window::open(&user, "handraise ask Name? --plain >out");
        window.shows("\n> ").press("x\ry").shows("Pasted 2 lines");
        window.reply(drop).shows("The paste is left out.");
        window.press(paste).until("took the paste", |window| {
            window.text().matches("Pasted 2 lines").count() == 2
        });
        user.pending(1);
        window.reply(typed).exits(0);
        assert_eq!(out(&user), sent);
    }
}

#[test]
fn the_end_of_input_just_after_a_reply_is_no_paste() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} --plain >out"));
    window.shows("\n> ").press("/note soon\r\x04").exits(3);
    window.shows("Noted.").hides("Pasted");
}

#[test]
fn input_that_is_not_text_sends_nothing_and_leaves_no_draft() {
    let user = User::new();
    let question = |text| json!({"question": text, "options": ["A", "Café"]});
    write_call(
        &user,
        &json!({"questions": [question("First?"), question("Second?")]}),
    );
    let id = user.ask(&["--file", "call.json"]);
    let answer = ["answer", &id, "--plain"];
    for (input, cause) in [
        (&b"\xff\xfe2\0\r\0\n\x002\0\r\0\n\0"[..], "is UTF-16"),
        (b"2\0\n\x002\0\n\0", "control codes"),
        (b"2\r2\r", "CR alone"),
        (b"2\nCaf\xe9\n1\n", "not valid UTF-8"),
    ] {
        user.run_with_input(&answer, input).exits(3).says(cause);
    }
    let listed = user.run_with_input(&["inbox", "--plain"], b"1\n\xe9\n1\n2\n2\n");
    assert!(listed.stdout.contains("not valid UTF-8"));
    user.run_with_input(&answer, "\u{feff}1\r\nCafé\r\n")
        .succeeds();
    let answers = &user.record(&id)["answers"];
    assert_eq!(answers[0]["selected"], json!(["A"]));
    assert_eq!(answers[1]["selected"], json!(["Café"]));
}

#[test]
fn a_catch_all_is_sent_bare_only_as_json() {
    let user = User::new();
    let call = json!({"question": "Which?", "options": ["Redis", "Other"], "recommended": 1});
    write_call(&user, &call);
    let id = user.ask(&["--file", "call.json"]);
    user.run(&["answer", &id, "2"])
        .exits(2)
        .says("needs your own words");
    for input in ["2\n", "/recommended\n/send\n"] {
        user.run_with_input(&["answer", &id, "--plain"], input)
            .exits(3)
            .says("needs your own words");
    }
    let bare = json!({"answers": [{"id": "q1", "selected": ["Other"]}]});
    user.run_with_input(&["answer", &id, "--file", "-"], bare.to_string())
        .succeeds();
}

#[test]
fn it_says_what_the_deadline_will_do_and_any_line_holds_that_off() {
    let user = User::new();
    user.configure("[deadline]\nafter = '40s'\nthen = 'recommended'\n");
    write_call(
        &user,
        &json!({"question": "Which?", "options": ["A", "B"], "recommended": 1}),
    );
    let id = user.ask(&["--file", "call.json"]);
    let deadline = || {
        let written = user.record(&id)["expiresAt"].take();
        serde_json::from_value::<jiff::Timestamp>(written).unwrap()
    };
    let first = deadline();
    user.run_with_input(&["answer", &id, "--plain"], "/help\n")
        .exits(3)
        .says("the agent gets what is recommended");
    assert!(deadline() > first);
}
