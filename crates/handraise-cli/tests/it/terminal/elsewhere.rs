//! A terminal that is open while the same person, or the asker, acts elsewhere.

use handraise::Answer;
use serde_json::json;

use super::window::Window;
use super::{WHICH, in_inbox, write_call};
use crate::harness::{User, eventually};

#[test]
fn neither_the_form_nor_plain_mode_erases_a_draft_from_the_phone() {
    for is_plain in [false, true] {
        let user = User::new();
        let question = json!({"question": "Which?", "options": ["Postgres", "SQLite"]});
        write_call(
            &user,
            &json!({"questions": [question, {"question": "Why?"}]}),
        );
        let flag = if is_plain { "--plain" } else { "" };
        let window = Window::open(&user, &format!("handraise ask --file call.json {flag}"));
        window.shows("SQLite");
        let (id, typed) = (
            &user.pending(1)[0],
            Answer::new().text("q2", "from the phone"),
        );
        in_inbox(&user, async |inbox| {
            inbox.save_draft(id, "owner", &typed).await
        });
        match is_plain {
            true => window.shows("\n> ").reply("2"),
            false => window
                .shows("Enter choose")
                .press("2")
                .shows("from the phone"),
        };
        let stored = eventually("the choice is stored", || {
            let draft = in_inbox(&user, async |inbox| inbox.draft(id, "owner").await)?;
            draft.get("q1").is_some().then_some(draft)
        });
        let both = Answer::new()
            .select("q1", ["SQLite"])
            .text("q2", "from the phone");
        assert_eq!(stored, both);
    }
}

#[test]
fn an_asker_that_assumed_and_then_waits_is_shown_as_waiting() {
    let user = User::new();
    let id = user.ask(&[&WHICH[..], &["--assume", "SQLite"]].concat());
    let window = Window::open(&user, "handraise");
    window.shows("working ahead");
    let _waiter = user.start(&["wait", &id]);
    window.hides("working ahead").shows("waiting");
}
