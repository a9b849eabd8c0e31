//! A clock that jumps. The binary runs on the true time, and a library beside it on the wrong one.

use std::time::Duration;

use handraise::{Answer, Via};
use handraise_inbox::Person;
use jiff::Timestamp;
use serde_json::json;

use crate::attention::{Past, fakes::Receiver, which_database};
use crate::harness::User;

const YEAR: Duration = Duration::from_secs(365 * 86_400);

fn a_year_ahead(user: &User) -> Past {
    Past::with_clock(user, || Timestamp::now() + YEAR)
}

#[test]
fn a_jump_ahead_ends_only_what_has_a_deadline_and_that_for_good() {
    let user = User::new();
    user.configure("[deadline.agents.nightly]\nafter = '30d'\nthen = 'recommended'");
    let ask = ["Go?", "-o", "Yes", "-o", "No", "--recommend", "Yes"];
    let (patient, timed) = (
        user.ask(&ask),
        user.ask(&[&ask[..], &["--agent", "nightly"]].concat()),
    );
    let ahead = a_year_ahead(&user);
    ahead.on(ahead.inbox.get(&patient));

    let result = user.run(&["wait", &timed, "--json"]).exits(6).json();
    assert_eq!(result["by"]["kind"], "policy");
    user.run(&["answer", &timed, "No"])
        .exits(1)
        .says("defaulted");
    user.run(&["answer", &patient, "No"]).succeeds();
}

#[test]
fn after_a_jump_back_a_request_is_announced_shown_and_answered() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(receiver.webhook() + "after = '2m'\n[deadline]\nafter = '1h'");
    let id = a_year_ahead(&user).ask(&which_database());
    user.run(&["notify", "run"]).succeeds();
    assert_eq!(receiver.ids(), [&*id]);
    let waiter = user.start(&["wait", &id]);
    assert!(user.run(&["list"]).succeeds().stdout.contains(&id));
    user.run(&["show", &id]).succeeds();
    user.run(&["answer", &id, "SQLite"]).succeeds();
    assert_eq!(waiter.finish().succeeds().stdout, "SQLite\n");
    assert!(user.run(&["log"]).succeeds().stdout.contains("SQLite"));
}

#[test]
fn an_answer_from_another_time_wakes_its_waiter_and_goes_to_no_later_call() {
    for clock in [a_year_ahead, |user: &User| Past::ago(user, YEAR)] {
        let user = User::new();
        let (other, person) = (clock(&user), Person::new("owner", Via::Terminal));
        let answer = |id: &str| {
            other.on(other
                .inbox
                .answer(id, &Answer::new().text("q1", "yes"), &person))
        };
        let waiter = user.start(&["ask", "Waited for?"]);
        answer(&user.pending(1)[0]);
        assert_eq!(waiter.finish().succeeds().stdout, "yes\n");

        // Nobody can tell whether this "yes" is ten minutes old.
        let left = other.ask(&json!({"question": "Left?"}));
        answer(&left);
        user.run(&["ask", "Left?", "--timeout", "0s"]).exits(3);
        assert_eq!(user.run(&["wait", &left]).succeeds().stdout, "yes\n");
    }
}
