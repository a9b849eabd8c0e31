//! The person's own editor, and what ends a form while it is open.

use std::fs;

use rustix::process::Signal;

use super::window::Window;
use super::{out, stored_words};
use crate::harness::User;

const CTRL_G: &str = "\x07";

/// A user whose editor is this shell script.
fn with_editor(script: &str) -> User {
    let mut user = User::new();
    fs::write(user.project().join("edit"), script).unwrap();
    user.variables.push(("EDITOR".into(), "sh edit".into()));
    user
}

#[test]
fn the_persons_own_editor_writes_the_words() {
    let user = with_editor(r#"test -t 0 && test -t 1 && echo "and more" >>"$1""#);
    let window = Window::open(&user, "handraise ask 'What name?' >out");
    window.shows("Ctrl-G").press("a start").shows("a start");
    window.press(CTRL_G).shows("and more").enter();
    window.shows("Enter send").enter().exits(0);
    assert_eq!(out(&user), "a start\nand more\n");
}

#[test]
fn what_is_saved_after_an_answer_from_elsewhere_is_kept() {
    let user = with_editor(r#"echo editing; read -r words; echo "$words" >"$1""#);
    let window = Window::open(&user, "handraise ask Name? >out");
    window.shows("Ctrl-G").press(CTRL_G).shows("editing");
    let id = &user.pending(1)[0];
    user.run(&["answer", id, "theirs"]).succeeds();
    window.press("mine").enter().exits(0);
    window.shows("Your draft was not sent:");
    assert_eq!(stored_words(&user, id).unwrap(), "mine");
    assert_eq!(out(&user), "theirs\n");
}

#[test]
fn a_timeout_waits_for_the_editor() {
    // On a slow machine the time may be up before the editor opens.
    for seconds in [3, 12, 48] {
        let script = format!(r#"echo editing; sleep {seconds}; echo late >"$1""#);
        let user = with_editor(&script);
        let window = Window::open(&user, &format!("handraise ask Name? --timeout {seconds}s"));
        let shows_in_time = |text: &str| {
            let says = |text: &str| window.transcript().contains(text);
            window.until("went on", |_| says(text) || says("[exit"));
            says(text)
        };
        if shows_in_time("Ctrl-G") {
            window.press(CTRL_G);
            if shows_in_time("editing") {
                window.exits(3);
                assert_eq!(stored_words(&user, &user.pending(1)[0]).unwrap(), "late");
                return;
            }
        }
    }
    panic!("the editor never opened");
}

#[test]
fn a_deadly_signal_ends_the_editor_and_keeps_its_text() {
    let user = with_editor(
        r#"printf %s "$1" >file; echo $$ >pid; echo saved >"$1"; stty raw; echo editing; exec sleep 600"#,
    );
    let window = Window::open(&user, "handraise ask Name?");
    window.shows("Ctrl-G").press(CTRL_G).shows("editing");
    window.signal(Signal::TERM).exits(143);
    let read = |name| fs::read_to_string(user.project().join(name)).unwrap();
    let editor = rustix::process::Pid::from_raw(read("pid").trim().parse().unwrap()).unwrap();
    assert!(rustix::process::test_kill_process(editor).is_err());
    assert_eq!(stored_words(&user, &user.pending(1)[0]).unwrap(), "saved");
    assert!(window.transcript().contains(&read("file")));
    fs::remove_file(read("file")).unwrap();
}
