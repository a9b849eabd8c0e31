//! `away` and `back`.

use handraise_inbox::Away;
use jiff::Timestamp;

use super::fakes::{ANA, Telegram};
use crate::harness::User;

fn is_away(user: &User) -> bool {
    Away::of(user.state()).is_on()
}

#[test]
fn away_says_what_happens_and_that_nothing_reaches_a_phone() {
    let user = User::new();
    let away = user.run(&["away"]).succeeds().says("handraise setup phone");
    assert!(away.stdout.contains("headless runs too"));
    let list = user.run(&["list", "--json"]).says("You are away");
    assert_eq!(list.stdout, "[]\n");
    let back = user.run(&["back"]).succeeds();
    assert!(back.stdout.contains("own dialogs"));
    assert_eq!(user.run(&["list", "--json"]).stderr, "");
}

#[test]
fn the_switch_needs_no_sound_config_and_no_inbox() {
    // The server is never called, so it need not exist.
    let remote = "inbox = 'http://127.0.0.1:1'\ntoken = 'x'";
    for (config, is_silent) in [("[notify", false), (remote, true), ("", false)] {
        let user = User::new();
        user.configure(config);
        std::fs::write(user.state().join("inbox.db"), "this is no database").unwrap();
        for command in ["away", "back"] {
            let output = user.run(&[command]).succeeds();
            assert_eq!(output.stderr.is_empty(), is_silent, "{output:?}");
            assert_eq!(is_away(&user), command == "away");
        }
    }
}

#[test]
fn away_starts_a_notifier_that_hears_back_in_the_chat() {
    let (user, telegram) = (User::new(), Telegram::start());
    user.configure(telegram.table());
    assert_eq!(user.run(&["away"]).succeeds().stderr, "");
    telegram.chat().date = Timestamp::now().as_second();
    assert!(telegram.say(ANA, None, "/back").contains("You are back"));
    assert!(!is_away(&user));
    telegram.await_acknowledgement();
}
