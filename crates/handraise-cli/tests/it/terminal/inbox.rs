//! The live inbox and the demo.

use std::fs;

use handraise::{Answer, Via};
use handraise_inbox::Person;
use serde_json::json;

use super::window::{ESC, Window};
use super::{WHICH, in_inbox, write_call};
use crate::harness::{Running, User};

fn start_asking(user: &User, agent: &str) -> Running {
    let question = format!("What now, asks {agent}?");
    user.start(&[
        "ask", &question, "-o", "Go", "-o", "Stop", "-o", "Undo", "--agent", agent,
    ])
}

#[test]
fn three_agents_arrive_live_and_each_gets_its_own_answer() {
    let user = User::new();
    let window = Window::open(&user, "handraise");
    window.shows("No agent is waiting").shows("handraise setup");
    let mut count = 0;
    let agents = ["ant", "bee", "cat"].map(|agent| {
        let asker = start_asking(&user, agent);
        count += 1;
        window.shows(&format!("Pending {count}"));
        asker
    });
    window.until("rang and counted", |window| {
        let heard = window.heard();
        heard.bells == 3 && heard.title == "(3) handraise"
    });
    window.shows("❯ ant").shows("Enter open");
    for (key, left) in [("3", 2), ("2", 1), ("1", 0)] {
        window.press(key).shows("Enter send").enter();
        window.shows(&format!("Pending {left}"));
        window.shows(if left > 0 { "Enter choose" } else { "q quit" });
    }
    let answers = agents.map(|asker| asker.finish().succeeds().stdout);
    assert_eq!(answers, ["Undo\n", "Stop\n", "Go\n"]);
    window.press("\t").shows("answered by owner · collected");
    window.press("/bee").hides("asks cat").shows("→ Stop");
    window.enter().shows("q quit").press("q").exits(0);
    assert_eq!(window.heard().title, "");
}

#[test]
fn an_arrival_and_a_resize_leave_the_typing_alone() {
    let user = User::new();
    let id = user.ask(&["What name?"]);
    let window = Window::open(&user, "handraise inbox");
    window
        .shows("Enter open")
        .enter()
        .shows("Enter done")
        .press("half");
    let other = user.ask(&WHICH);
    window
        .shows("Pending 2")
        .resize(160, 50)
        .shows("Which database?");
    window.press(" and half").shows("half and half");
    window
        .resize(40, 12)
        .hides("Which database?")
        .shows("half and half");
    window
        .enter()
        .shows("Enter send")
        .enter()
        .shows("Pending 1");
    assert_eq!(user.record(&id)["answers"][0]["text"], "half and half");
    assert_eq!(user.record(&other)["status"], "pending");
}

#[test]
fn an_answer_shows_as_saved_then_as_collected() {
    let user = User::new();
    let id = user.ask(&WHICH);
    let window = Window::open(&user, "handraise");
    window
        .shows("Enter open")
        .press("1")
        .shows("Enter send")
        .enter();
    window.shows("saved, not collected yet");
    user.run(&["wait", &id]).succeeds();
    window.shows("· collected");
}

#[test]
fn it_shows_what_an_agent_assumed_and_whether_that_held() {
    let user = User::new();
    let question =
        json!({"question": "Indent?", "options": ["Tabs", "Spaces"], "assume": "Spaces"});
    write_call(&user, &json!({"wait": false, "questions": [question]}));
    user.ask(&["--file", "call.json"]);
    let window = Window::open(&user, "handraise");
    window
        .shows("working ahead")
        .shows("the agent assumes: Spaces");
    window
        .shows("Enter open")
        .press("1")
        .shows("Enter send")
        .enter();
    window.shows("Pending 0").shows("Tab history").press("\t");
    window.shows("The agent had assumed Spaces: overturned");
}

#[test]
fn a_stopped_agent_gets_a_line_to_paste_and_a_lost_race_is_told() {
    let user = User::new();
    let id = user.ask(&WHICH);
    in_inbox(&user, async |inbox| inbox.mark_stopped(&id).await);
    let window = Window::open(&user, "handraise");
    window.shows("stopped").shows("Enter open").press("1");
    window.shows("Enter send").enter();
    window.shows(&format!("wait tool with id {id}"));

    let answer = Answer::new().select("q1", ["SQLite"]);
    let person = Person::new("owner", Via::Host);
    in_inbox(&user, async |inbox| {
        inbox.supersede(&id, &answer, &person).await
    });
    window
        .shows("This answer lost the race")
        .shows("\"SQLite\"");
}

#[test]
fn flags_narrow_it_to_an_agent_a_project_or_a_machine() {
    let user = User::new();
    let id = user.ask(&["From here?", "--agent", "ant"]);
    let elsewhere = user.home().join("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    let mut ask = user.command(&["ask", "--no-wait", "From afar?", "--agent", "bee"]);
    Running::start(ask.current_dir(elsewhere))
        .finish()
        .succeeds();
    let machine = format!("--machine {}", user.record(&id)["asker"]["machine"]);
    for (flags, shown, count) in [
        ("--agent bee", "From afar?", 1),
        ("--project .", "From here?", 1),
        (&machine, "From afar?", 2),
        ("--machine another", "Nothing matches", 0),
    ] {
        let window = Window::open(&user, &format!("handraise inbox {flags}"));
        window.shows(&format!("[Pending {count}]")).shows(shown);
        window.shows("Esc show all").press(ESC).shows("[Pending 2]");
    }
}

#[test]
fn the_demo_shows_what_each_agent_gets_and_leaves_nothing_behind() {
    let user = User::new();
    let window = Window::open(&user, "mkdir tmp; export TMPDIR=$PWD/tmp; handraise demo");
    window.shows("Demo: these are samples").shows("Enter open");
    window.press("2").shows("Enter send").enter();
    window.shows("What sample-coder gets").shows("\"SQLite\"");
    window.shows("Enter next").enter().shows("r recommended");
    window.press("r").shows("Enter send").enter();
    window
        .shows("What sample-releaser gets")
        .shows("Enter next");
    window.press("q").exits(0).shows("handraise setup");
    assert!(!user.state().exists());
    assert_eq!(fs::read_dir(user.project().join("tmp")).unwrap().count(), 0);
}

#[test]
fn with_no_terminal_it_says_what_to_use() {
    let user = User::new();
    user.run(&["inbox"]).exits(2).says("--plain");
    assert!(user.run(&[]).succeeds().stdout.contains("Usage:"));
}
