//! The webhook's `request.settled` event, from the process that settles to the receiver.

use serde_json::{Value, json};

use super::fakes::Receiver;
use super::{MINUTE, Past, WHICH, which_database};
use crate::clients::Served;
use crate::harness::{User, eventually};
use crate::teams::on_postgres;

fn table(receiver: &Receiver) -> String {
    receiver.webhook() + "events = ['request.settled']\n"
}

/// Waits for the event of a request, and gives its data.
#[track_caller]
fn event(receiver: &Receiver, id: &str) -> Value {
    let mut event = eventually("the event is posted", || {
        let mut events = receiver.posts().into_iter().map(|post| post.json());
        events.find(|event| event["data"]["id"] == id)
    });
    assert_eq!(event["type"], "request.settled");
    event["data"].take()
}

fn every_ending_is_posted_with_no_server(user: &User) {
    let receiver = Receiver::start();
    let (old, open) = (user.ask(&["Old?"]), user.ask(&WHICH));
    user.run(&["answer", &old, "yes"]).succeeds();
    let deadline = "[deadline.agents.nightly]\nafter = '1s'\nthen = 'recommended'\n";
    user.configure(table(&receiver) + deadline);

    // No notifier runs yet, and this is the first command to see the webhook.
    user.run(&["answer", &open, "SQLite", "--remember"])
        .succeeds();
    let data = event(&receiver, &open);
    assert_eq!(data["answers"][0]["selected"], json!(["SQLite"]));

    let ask = ["ask", "--json", "--conversation", "run-7"];
    let result = user.run(&[&ask[..], &WHICH].concat()).succeeds().json();
    let data = event(&receiver, result["id"].as_str().unwrap());
    assert_eq!(
        [&data["status"], &data["asker"]["conversation"]],
        ["remembered", "run-7"]
    );

    for (command, status) in [("decline", "declined"), ("withdraw", "withdrawn")] {
        let id = user.ask(&["Go?", "--key", command]);
        user.run(&[command, &id]).succeeds();
        assert_eq!(event(&receiver, &id)["status"], status);
    }

    // Only the notifier is left to meet these deadlines.
    let id = user.ask(&["Soon?", "--expire-after", "1s"]);
    assert_eq!(event(&receiver, &id)["status"], "expired");
    let call = json!({"question": "Size?", "options": ["S", "M"], "recommended": 1}).to_string();
    let ask = ["ask", "--no-wait", "--agent", "nightly", "--file", "-"];
    let asked = user.run_with_input(&ask, call).succeeds();
    assert_eq!(event(&receiver, asked.stdout.trim())["status"], "defaulted");

    assert_eq!(receiver.ids().len(), 6, "{:?}", receiver.ids());
}

fn a_server_posts_and_repeats_what_a_kill_broke_off(operator: &User) {
    let receiver = Receiver::start();
    operator.configure(table(&receiver));
    let (agent, person) = (
        operator.token("agent", "ci"),
        operator.token("person", "ada"),
    );
    let server = Served::by(operator);
    let id = server.client(&agent).ask(&["Deploy?"]);
    receiver.stall();
    (server.client(&person).run(&["answer", &id, "yes"])).succeeds();
    receiver.await_posts(1);
    server.kill();
    let _server = Served::by(operator);
    let posts = receiver.await_posts(2);
    receiver.mend();
    assert_eq!(posts[0].header("webhook-id"), posts[1].header("webhook-id"));
    let data = &posts[1].json()["data"];
    assert_eq!([&data["id"], &data["by"]["name"]], [&*id, "ada"]);
}

#[test]
fn every_ending_is_posted_from_a_local_inbox() {
    every_ending_is_posted_with_no_server(&User::new());
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn every_ending_is_posted_from_postgres() {
    every_ending_is_posted_with_no_server(&on_postgres());
}

#[test]
fn an_event_outlives_a_server() {
    a_server_posts_and_repeats_what_a_kill_broke_off(&User::new());
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn an_event_outlives_a_server_on_postgres() {
    a_server_posts_and_repeats_what_a_kill_broke_off(&on_postgres());
}

#[test]
fn what_a_library_settles_with_no_notifier_goes_out_with_the_next() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(table(&receiver));
    user.run(&["notify", "run"]).succeeds();
    let library = Past::ago(&user, MINUTE);
    let id = library.ask(&which_database());
    library.on(library.inbox.withdraw(&id));
    user.run(&["notify", "run"]).succeeds();
    assert_eq!(event(&receiver, &id)["status"], "withdrawn");
}

#[test]
fn a_test_sends_a_sample_of_each_event() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(receiver.webhook() + "events = ['request.pending', 'request.settled']");
    assert_eq!(
        user.run(&["notify", "test"]).succeeds().stdout,
        "webhook (127.0.0.1): sent\nwebhook (127.0.0.1, request.settled): sent\n"
    );
    let mut events: Vec<_> = receiver.posts().iter().map(|post| post.json()).collect();
    events.sort_by_key(|event| event["type"].to_string());
    let kinds = events.iter().map(|it| [&it["type"], &it["data"]["status"]]);
    assert_eq!(
        kinds.collect::<Vec<_>>(),
        [
            ["request.pending", "pending"],
            ["request.settled", "defaulted"]
        ]
    );
    let sample = &events[1];
    assert!(sample["data"]["id"].as_str().unwrap().starts_with("test-"));
    assert!(sample["timestamp"].is_string());
}

#[test]
fn away_does_not_take_it_for_a_way_to_reach_the_person() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(table(&receiver));
    user.run(&["away"]).succeeds().says("Nothing reaches you");
}
