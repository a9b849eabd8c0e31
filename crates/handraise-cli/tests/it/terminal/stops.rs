//! Away and the quiet period, in the live inbox and in the plain one.

use std::time::Duration;

use serde_json::json;

use super::window::Window;
use crate::attention::Past;
use crate::harness::User;

#[test]
fn both_inboxes_switch_away_and_follow_each_other() {
    let user = User::new();
    let live = Window::open(&user, "handraise");
    let plain = Window::open(&user, "handraise inbox --plain");
    plain.shows("No request is pending");
    live.shows("Z away").press("Z").shows(" Away ");
    plain.shows("You are away").reply("back");
    live.hides(" Away ");
    user.run(&["away"]).succeeds();
    live.shows(" Away ").shows("Z back");
}

#[test]
fn both_inboxes_ring_when_the_quiet_period_is_over() {
    for line in ["handraise", "handraise inbox --plain"] {
        let user = User::new();
        let window = Window::open(&user, line);
        window.shows("handraise setup");
        let stop = |question| json!({"hostStop": "desk", "question": question});
        // However slow the machine, this one stays quiet.
        let later = || jiff::Timestamp::now() + Duration::from_secs(3600);
        Past::with_clock(&user, later).ask(&stop("Just now?"));
        assert_eq!(window.shows("Just now?").heard().bells, 0);
        Past::ago(&user, Duration::from_secs(19)).ask(&stop("A while ago?"));
        window.until("rang", |window| window.heard().bells == 1);
    }
}
