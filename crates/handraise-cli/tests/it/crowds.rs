//! Many processes on one inbox.

use std::sync::Mutex;

use serde_json::Value;

use crate::harness::{Running, User};

#[test]
fn of_twenty_racing_answers_one_wins() {
    let user = User::new();
    let id = user.ask(&["Name?"]);
    let racers: Vec<_> = (0..20)
        .map(|number| user.start(&["answer", &id, &format!("racer {number}.")]))
        .collect();
    let outputs: Vec<_> = racers.into_iter().map(Running::finish).collect();
    let stored = user.record(&id)["answer"].as_str().unwrap().to_owned();
    for (number, output) in outputs.into_iter().enumerate() {
        match stored == format!("racer {number}.") {
            true => output.succeeds(),
            false => output.exits(1).says("already answered").says(&stored),
        };
    }
}

#[test]
fn fifty_processes_start_together_on_an_empty_home() {
    let user = User::new();
    let askers: Vec<_> = (0..50)
        .map(|number| user.start(&["ask", "--no-wait", &format!("Question {number}?")]))
        .collect();
    let mut ids: Vec<_> = askers
        .into_iter()
        .map(|asker| asker.finish().succeeds().stdout.trim().to_owned())
        .collect();
    let mut stored = user.pending(50);
    ids.sort();
    stored.sort();
    assert_eq!(ids, stored);
}

/// All ask the same, and are told apart by their conversations alone.
pub(crate) fn start_askers(users: &[&User], count: usize) -> Vec<Running> {
    let start = |number: usize| {
        users[number % users.len()].start(&[
            "ask",
            "Which port?",
            "--conversation",
            &number.to_string(),
        ])
    };
    (0..count).map(start).collect()
}

/// The arguments that give a request the answer of its own asker.
pub(crate) fn own_answer(record: &Value) -> [String; 3] {
    let (id, number) = (&record["id"], &record["asker"]["conversation"]);
    [
        "answer".to_owned(),
        id.as_str().unwrap().to_owned(),
        format!("port {}", number.as_str().unwrap()),
    ]
}

pub(crate) fn check_own_answers(askers: Vec<Running>) {
    for (number, asker) in askers.into_iter().enumerate() {
        assert_eq!(asker.finish().succeeds().stdout, format!("port {number}\n"));
    }
}

fn two_hundred_wait(user: &User) {
    // Two such crowds at once would starve the tests beside them.
    static CROWD: Mutex<()> = Mutex::new(());
    let _alone = CROWD.lock();
    let askers = start_askers(&[user], 200);
    user.pending(200);
    for record in user.run(&["list", "--json"]).json().as_array().unwrap() {
        user.run(&own_answer(record).each_ref().map(String::as_str))
            .succeeds();
    }
    check_own_answers(askers);
}

/// Linux allows a user 128 watchers by default, so some of these do without.
#[test]
fn two_hundred_waiters_each_get_their_own_answer() {
    two_hundred_wait(&User::new());
}

#[test]
fn they_do_so_too_when_none_can_have_a_file_watcher() {
    let user = User::new();
    user.configure("");
    std::fs::write(
        user.state().join("wake"),
        "in the way of the watched folder",
    )
    .unwrap();
    two_hundred_wait(&user);
}
