//! A secret reaches its asker, and no screen, output or draft.

use std::fs;

use handraise::{AskTool, ConsoleHandler, Tray};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::window::{CTRL_C, Window};
use super::{ask_call, in_inbox, out, unpacked, wait_until_stored};
use crate::harness::User;

const KEY: &str = "/decline \"zq-4242\" \\";

fn key() -> Value {
    json!({"questions": [{"question": "What is the API key?", "secret": true}]})
}

fn account_and_key() -> Value {
    json!({"questions": [{"question": "Which account?"}, key()["questions"][0], {"question": "Why?"}]})
}

fn secret(user: &User, id: &str) -> String {
    let mut entries = unpacked(user, id).answers.into_iter();
    entries.find(|entry| entry.secret).unwrap().text.unwrap()
}

#[test]
fn the_form_masks_it() {
    let user = User::new();
    let id = ask_call(&user, &key());
    let window = Window::open(&user, &format!("handraise answer {id} --json"));
    window
        .shows("Enter done")
        .press(KEY)
        .shows(&"•".repeat(KEY.len()));
    window
        .enter()
        .shows("Ready to send: your secret")
        .enter()
        .exits(0);
    assert!(!window.transcript().contains("4242"));
    assert_eq!(secret(&user, &id), KEY);
}

#[test]
fn plain_mode_echoes_all_but_it_and_drafts_none_of_it() {
    let user = User::new();
    let id = ask_call(&user, &account_and_key());
    let window = Window::open(&user, &format!("handraise answer {id} --plain"));
    window
        .reply("live")
        .shows("exactly as typed")
        .reply(KEY)
        .shows("Why?");
    window
        .reply("/note soon")
        .shows("> /note soon")
        .shows("Noted");
    window.reply("/review").shows("Answer: ••••••••");
    let draft = crate::harness::eventually("the note is stored", || {
        let draft = in_inbox(&user, async |inbox| inbox.draft(&id, "owner").await)?;
        draft.get("q3").is_some().then_some(draft)
    });
    assert_eq!(draft.get("q2"), None);
    window.reply("/send").exits(0);
    assert!(!window.transcript().contains("4242"));
    assert_eq!(secret(&user, &id), KEY);
}

#[test]
fn plain_mode_takes_a_pasted_key_file_whole() {
    let user = User::new();
    let id = ask_call(&user, &key());
    let window = Window::open(&user, &format!("handraise answer {id} --plain"));
    window
        .shows("\n> ")
        .press("4242 \\\r/close\r")
        .shows("Pasted 2 lines");
    window.reply("").exits(0);
    assert!(!window.transcript().contains("4242"));
    assert_eq!(secret(&user, &id), "4242 \\\n/close\n");
}

#[test]
fn plain_mode_brings_the_echo_back_however_it_ends() {
    for ending in ["Ctrl-C", "Ctrl-D", "SIGTERM", "elsewhere"] {
        let user = User::new();
        let id = ask_call(&user, &account_and_key());
        let window = Window::open(&user, &format!("handraise answer {id} --plain"));
        window.reply("live").until("hid the input", Window::is_raw);
        wait_until_stored(&user, &id, "live");
        match ending {
            "Ctrl-C" => window.press("4242").press(CTRL_C).exits(3),
            "Ctrl-D" => window.press("\x04").exits(3),
            "SIGTERM" => window.press("4242").signal(Signal::TERM).exits(143),
            _ => {
                window.reply("4242").shows("Why?");
                user.run(&["decline", &id]).succeeds();
                window.shows("Your draft was not sent:\nlive").exits(1)
            }
        };
        assert!(!window.transcript().contains("4242"), "{ending}");
    }
}

/// The test's own program stands in for an application that uses the library.
#[test]
fn the_console_handler_hides_it_and_brings_the_echo_back() {
    if std::env::var_os("AS_AN_APPLICATION").is_some() {
        let tool = AskTool::new(ConsoleHandler::new()).tray(Tray::new("tray"));
        let result = tool.call_blocking(&key().to_string()).result.unwrap();
        let given = fs::read_to_string(result.answers[0].file.as_ref().unwrap()).unwrap();
        let names = result.attachments.iter().map(|file| file.name.as_str());
        return fs::write("out", Vec::from_iter(names.chain([&*given])).join("|")).unwrap();
    }
    let user = User::new();
    let line = format!(
        "AS_AN_APPLICATION=1 '{}' the_console_handler_hides_it >/dev/null",
        std::env::current_exe().unwrap().display()
    );
    let window = Window::open(&user, &line);
    window.shows("\n> ").press("4242").press(CTRL_C).exits(130);

    fs::write(user.home().join("a b.gif"), "GIF89a").unwrap();
    let window = Window::open(&user, &line);
    window
        .shows("\n> ")
        .press("4242\r4242")
        .shows("that was several lines");
    window.reply("").shows("/help lists the commands");
    window
        .reply("/attach ~/a b.gif")
        .shows("Attached: a b.gif")
        .reply("");
    window.until("asked again", |it| {
        it.text().matches("exactly as typed").count() == 2
    });
    window.reply(KEY).exits(0);
    assert!(!window.transcript().contains("4242"));
    assert_eq!(out(&user), format!("a b.gif|{KEY}"));
}

#[test]
fn answer_reads_it_from_standard_input_and_never_prints_it() {
    let user = User::new();
    let id = ask_call(&user, &account_and_key());
    let answer = |args: &[&str], input: &str| {
        let output = user.run_with_input(&[&["answer", &id], args].concat(), input);
        assert!(!format!("{output:?}").contains("4242"), "{output:?}");
        output
    };
    let piped = ["live", "-", "--secret-file", "-", "--json"];
    answer(&piped, "\n").exits(2).says("holds no secret");
    answer(&piped[1..], KEY)
        .exits(2)
        .says("3 questions, but 2 replies");
    answer(&[&piped[..], &["--remember"]].concat(), KEY)
        .exits(2)
        .says("a secret is never remembered");
    let wrong_type = r#"{"answers": [{"id": "q2", "text": 4242}]}"#;
    answer(&["--file", "-"], wrong_type)
        .exits(2)
        .says("cannot be read");
    assert_eq!(
        answer(&piped, &format!("{KEY}\n")).succeeds().json()["answers"][1]["secret"],
        true
    );
    answer(&["test", KEY, "-"], "")
        .exits(1)
        .says("shell's history");
    assert!(
        user.run(&["show", &id])
            .succeeds()
            .stdout
            .contains("q2: ••••••••")
    );
    assert_eq!(secret(&user, &id), KEY);
}

#[test]
fn answer_reads_none_from_a_terminal_that_would_echo_it() {
    let user = User::new();
    let id = ask_call(&user, &key());
    let window = Window::open(&user, &format!("handraise answer {id} --secret-file -"));
    window.shows("a terminal would show the secret").exits(2);
}
