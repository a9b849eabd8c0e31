//! What happens with no settings, on a fake desktop. Elsewhere than Linux it could not be faked.

use std::fs;
use std::process::Stdio;

use handraise_inbox::Surface;

use super::session_bus::{self, Shown};
use super::{MINUTE, Past, WHICH, which_database};
use crate::harness::{Running, User, eventually};

/// Keeps the page's server from outliving its test for long.
const BRIEF_SERVER: &str = "[server]\nexit_when_idle = '10s'\n";

fn at_a_desktop() -> (User, Shown) {
    let mut user = User::new();
    let (bus, browser) = (user.home().join("bus"), user.home().join("browser"));
    fs::write(&browser, "echo \"$1\" >> \"$HOME/tabs\"\n").unwrap();
    user.variables = [
        ("DISPLAY", "no-such-display".to_owned()),
        (
            "DBUS_SESSION_BUS_ADDRESS",
            format!("unix:path={}", bus.display()),
        ),
        ("BROWSER", format!("sh {}", browser.display())),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into();
    (user, session_bus::listen(&bus))
}

fn tabs(user: &User) -> Vec<String> {
    let tabs = fs::read_to_string(user.home().join("tabs")).unwrap_or_default();
    tabs.lines().map(str::to_owned).collect()
}

/// Does what is owed, to the end. A server is what a page would need first.
fn assert_no_page_opens(user: &User) {
    user.run(&["notify", "run"]).succeeds();
    assert!(!user.state().join("server.log").exists());
    assert_eq!(tabs(user), [""; 0]);
}

#[test]
fn a_question_raises_a_notification_and_opens_its_page_on_a_server_that_leaves() {
    let (user, shown) = at_a_desktop();
    user.configure(BRIEF_SERVER);
    let id = user.ask(&[
        "Keep <img src=x> & co?",
        "-o",
        "Yes",
        "-o",
        "No",
        "--agent",
        "codex",
    ]);
    let notification = eventually("it is shown", || shown.lock().unwrap().first().cloned());
    let body =
        format!("Keep &lt;img src=x&gt; &amp; co?\nYes · No\nAnswer with: handraise answer {id}");
    assert_eq!(
        notification,
        ("codex has a question · project".to_owned(), body)
    );

    let link = eventually("a tab opens", || tabs(&user).pop());
    assert!(
        link.starts_with("http://127.0.0.1:") && link.contains(&id),
        "{link}"
    );
    let now = Past::ago(&user, std::time::Duration::ZERO);
    eventually("the server leaves", || {
        now.on(now.inbox.surfaces()).is_empty().then_some(())
    });
    assert_eq!((shown.lock().unwrap().len(), tabs(&user).len()), (1, 1));
}

#[test]
fn no_page_opens_while_an_inbox_is_watching() {
    let (user, shown) = at_a_desktop();
    let past = Past::ago(&user, MINUTE);
    let _inbox = past.on(past.inbox.show(Surface::Inbox));
    past.ask(&which_database());
    assert_no_page_opens(&user);
    assert_eq!(shown.lock().unwrap().len(), 1);
}

#[test]
fn no_page_opens_on_what_the_askers_console_shows() {
    let (mut user, _) = at_a_desktop();
    let id = Past::ago(&user, MINUTE).ask(&which_database());
    // With no display it starts no notifier, which a slow machine could let in before the console.
    let desktop = std::mem::take(&mut user.variables);
    let ask = [&["ask", "--plain", "--recommend", "SQLite"], &WHICH[..]].concat();
    let console = Running::start(user.command(&ask).stdin(Stdio::piped()));
    eventually("it asks", || {
        console.stderr().contains("2. SQLite").then_some(())
    });
    assert_eq!(user.pending(1), [id]);
    user.variables = desktop;
    assert_no_page_opens(&user);
}

#[test]
fn settings_turn_both_off() {
    let (user, shown) = at_a_desktop();
    user.configure("[notify]\ndesktop = false\nopen_page = false\n");
    Past::ago(&user, MINUTE).ask(&which_database());
    assert_no_page_opens(&user);
    assert!(shown.lock().unwrap().is_empty());
}

#[test]
fn with_no_display_the_asker_says_where_to_answer_and_starts_nothing() {
    let user = User::new();
    let asker = user.start(&[&["ask"], &WHICH[..]].concat());
    let id = user.pending(1).remove(0);
    let advice = format!("handraise answer {id}");
    eventually("it says so", || {
        asker.stderr().contains(&advice).then_some(())
    });
    // It is made before a notifier is started.
    assert!(!user.state().join("notify.log").exists());
}

#[test]
fn a_test_reports_a_desktop_with_no_notification_service() {
    let (user, shown) = at_a_desktop();
    assert_eq!(
        user.run(&["notify", "test", "desktop"]).succeeds().stdout,
        "desktop: sent\n"
    );
    assert!(shown.lock().unwrap()[0].1.contains("This is a test"));
    fs::remove_file(user.home().join("bus")).unwrap();
    let report = user.run(&["notify", "test", "desktop"]).exits(1).stdout;
    assert!(
        report.starts_with("desktop: failed: no notification service"),
        "{report}"
    );
}
