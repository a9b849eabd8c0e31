//! However a screen ends, the terminal is left as it was found. `Window::exits` checks that.

use std::time::Duration;

use handraise::Via;
use handraise_inbox::Person;
use handraise_terminal::{Filter, Options, Terminal};
use rustix::process::Signal;

use super::window::{CTRL_C, Window};
use super::{ASK, WHICH, in_inbox, out, stored_words, wait_until_stored};
use crate::harness::User;

#[test]
fn ctrl_c_on_ask_withdraws() {
    let interruptions: [fn(&Window) -> &Window; 2] = [
        |window| window.press(CTRL_C),
        |window| window.signal(Signal::INT),
    ];
    for interrupt in interruptions {
        let user = User::new();
        let window = Window::open(&user, &format!("{ASK} >out"));
        window.shows("Enter choose").press("2").shows("Enter send");
        assert!(window.is_raw());
        let id = &user.pending(1)[0];
        interrupt(&window).exits(5).hides("Enter send");
        assert_eq!(user.record(id)["status"], "withdrawn");
        assert_eq!(out(&user), "");
    }
}

#[test]
fn ctrl_c_on_the_answering_side_settles_nothing() {
    let user = User::new();
    let id = user.ask(&WHICH);
    let window = Window::open(&user, &format!("handraise answer {id}"));
    window.shows("Enter choose").press(CTRL_C).exits(3);
    let window = Window::open(&user, "handraise");
    window.shows("Enter open").press("2").shows("Enter send");
    window.press(CTRL_C).exits(0);
    assert_eq!(user.record(&id)["status"], "pending");
}

#[test]
fn a_deadly_signal_stores_the_draft_and_leaves_the_question_pending() {
    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let user = User::new();
        let window = Window::open(&user, ASK);
        window
            .shows("Enter choose")
            .press("ehalf a")
            .shows("half a");
        window.signal(signal).exits(code);
        let id = &user.pending(1)[0];
        assert_eq!(stored_words(&user, id).unwrap(), "half a");

        let window = Window::open(&user, "handraise");
        window.shows("half a").shows("Enter open").enter();
        window.shows("Enter send").press("e thought");
        window.shows("half a thought").signal(signal).exits(code);
        assert_eq!(stored_words(&user, id).unwrap(), "half a thought");
        assert_eq!(user.record(id)["status"], "pending");
    }
}

#[test]
fn a_lost_connection_does_not_send_what_was_chosen() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} --recommend SQLite"));
    window.shows("Enter choose").press("r").shows("Enter send");
    let id = &user.pending(1)[0];
    drop(window);
    crate::harness::eventually("the asker is gone", || {
        (user.record(id)["waiting"] == false).then_some(())
    });
    assert_eq!(user.record(id)["status"], "pending");
}

#[test]
fn a_draft_outlives_a_crash() {
    let user = User::new();
    let window = Window::open(&user, ASK);
    window.shows("Enter choose").press("ehalf a thought");
    let id = &user.pending(1)[0];
    wait_until_stored(&user, id, "half a thought");
    window.signal(Signal::KILL).shows("[exit 137]");
    let window = Window::open(&user, &format!("handraise answer {id}"));
    window.shows("Your draft is back").shows("half a thought");
}

#[test]
fn a_timeout_ends_the_form_and_not_the_question() {
    let user = User::new();
    let window = Window::open(&user, &format!("{ASK} --timeout 1s"));
    window.exits(3).shows("is still pending").hides("Postgres");
    window.shows("? Which database?");
    user.pending(1);
}

#[test]
fn a_timeout_keeps_every_letter_that_was_shown() {
    let user = User::new();
    let window = Window::open(&user, "handraise ask Name? --timeout 3s");
    let has_ended = |window: &Window| window.text().contains("[exit 3]");
    window.until("took keys", |window| {
        window.text().contains("Enter done") || has_ended(window)
    });
    window.until("ended", |window| {
        std::thread::sleep(Duration::from_millis(40));
        has_ended(window.press("%"))
    });
    let transcript = window.transcript();
    let frames = &transcript[..transcript.rfind("\x1b[?2026l").unwrap_or(0)];
    let shown = frames.split(|c| c != '%').map(str::len).max().unwrap();
    let stored = stored_words(&user, &user.pending(1)[0]).unwrap_or_default();
    assert!(stored.len() >= shown, "{} of {shown}", stored.len());
}

/// No input makes the binary panic, so this test runs itself in a window as a program that does.
#[test]
fn a_panic_is_reported_on_a_sane_terminal() {
    const SCREEN: &str = "SCREEN_THAT_PANICS";
    if let Ok(screen) = std::env::var(SCREEN) {
        return show_and_panic(&screen);
    }
    let test = std::env::current_exe().unwrap();
    for (screen, hint) in [("form", "Enter choose"), ("inbox", "Enter open")] {
        let user = User::new();
        let line = format!(
            "{SCREEN}={screen} '{}' --nocapture a_panic_is_reported_on_a_sane_terminal",
            test.display()
        );
        let window = Window::open(&user, &line);
        assert!(window.shows(hint).is_raw());
        std::fs::write(user.project().join("now"), "").unwrap();
        window.exits(101).shows("\nthe planned fault").hides(hint);
    }
}

fn show_and_panic(screen: &str) {
    let user = User::new();
    let id = user.ask(&WHICH);
    let fault = async {
        while !std::fs::exists("now").unwrap() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("the planned fault");
    };
    in_inbox(&user, async |inbox| {
        let record = inbox.get(&id).await?;
        let person = Person::new("owner", Via::Terminal);
        let terminal = Terminal::new(inbox, person, Options::default());
        match screen {
            "form" => terminal.form(record, fault).await.unwrap(),
            _ => terminal.inbox(Filter::default(), fault).await.unwrap(),
        };
        Ok(())
    });
}
