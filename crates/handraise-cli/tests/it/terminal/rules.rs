//! Votes in the form and in the inbox, through a server with rules.

use super::window::Window;
use crate::voting::{RULES, Team, propose};

#[test]
fn one_votes_in_a_form_while_another_watches_the_inbox() {
    let team = Team::with(RULES);
    let (ci, ada, bob) = (team.agent("ci"), team.person("ada"), team.person("bob"));
    ci.ask(&["Which colour?"]);
    let id = propose(&ci, &["Deploy?"]);
    let inbox = Window::open(&ada, "handraise inbox --mine");
    inbox.shows("Pending 2").shows("for 2 of ada, bob and cy");

    // The older request is not for bob.
    let form = Window::open(&bob, "handraise answer");
    form.shows("Deploy?").shows("y allow");
    form.press("y").shows("your vote to approve it").enter();
    form.shows("Your vote is in").exits(0);
    assert_eq!(ada.record(&id)["status"], "pending");
    inbox.shows("1 of 2 votes, for ada or cy");
    Window::open(&bob, "handraise answer")
        .shows("no request is pending that you may answer")
        .exits(2);
}
