//! A client that stops reading holds up nobody else, and what it did not read is not spent.

use std::io::{BufRead as _, BufReader, Read as _};
use std::process::{Child, Command, Stdio};

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use super::own_words;
use crate::clients::{Mcp, Served};
use crate::harness::{User, eventually};

/// Far more than a pipe holds.
fn long_words() -> String {
    "word".repeat(200_000)
}

fn answer_at_length(user: &User, id: &str) {
    let answer = own_words(&long_words()).to_string();
    user.run_with_input(&["answer", id, "--file", "-"], answer)
        .succeeds();
}

/// A process whose output is a pipe.
struct Piped(Child);

impl Piped {
    fn start(command: &mut Command) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    /// Takes the start of a long output, which leaves the process stuck in the rest.
    fn read_a_little(&mut self) {
        let output = self.0.stdout.as_mut().unwrap();
        output.read_exact(&mut [0; 20_000]).unwrap();
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_result_that_a_script_did_not_read_goes_to_its_retry() {
    let user = User::new();
    let mut asker = Piped::start(&mut user.command(&["ask", "Why?"]));
    let id = user.pending(1).remove(0);
    answer_at_length(&user, &id);
    asker.read_a_little();
    drop(asker.0.stdout.take());
    eventually("it ends", || asker.0.try_wait().unwrap());
    assert_eq!(user.record(&id)["collected"], false);
    assert!(user.run(&["ask", "Why?"]).succeeds().stdout.trim() == long_words());
    assert_eq!(user.record(&id)["collected"], true);
}

#[test]
fn a_result_that_a_host_did_not_read_goes_to_its_retry() {
    let (user, question) = (User::new(), json!({"question": "Why?"}));
    let mut stuck = Piped::start(&mut user.command(&["mcp"]));
    Mcp::greet(&stuck.0);
    Mcp::send_call(&stuck.0, 1, "ask", question.clone());
    let id = user.pending(1).remove(0);
    answer_at_length(&user, &id);
    stuck.read_a_little();
    user.ask(&["Can others go on?"]);
    assert_eq!(user.record(&id)["collected"], false);
    drop(stuck);
    let result = Mcp::start(&mut user.command(&["mcp"])).call("ask", question);
    assert_eq!(result["structuredContent"]["id"], id);
    assert!(result["structuredContent"]["answer"] == long_words());
}

/// The console's end races the start of the wait, and the loser must not keep the store.
#[test]
fn consoles_whose_input_is_closed_all_end() {
    for _ in 0..8 {
        let users = [(); 4].map(|()| User::new());
        for asker in users
            .each_ref()
            .map(|user| user.start(&["ask", "--plain", "Why?"]))
        {
            asker.finish().exits(3);
        }
    }
}

#[test]
fn an_export_into_a_pager_holds_up_no_question() {
    let user = User::new();
    answer_at_length(&user, &user.ask(&["Why?"]));
    let mut export = Piped::start(&mut user.command(&["export"]));
    export.read_a_little();
    let id = user.ask(&["And now?"]);
    user.run(&["answer", &id, "yes"]).succeeds();
    assert_eq!(user.run(&["wait", &id]).succeeds().stdout, "yes\n");
    assert_eq!(export.0.try_wait().unwrap(), None);
}

#[test]
fn a_server_goes_on_beside_stalled_clients_and_stops_in_spite_of_them() {
    let user = User::new();
    let token = user.token("person", "person");
    let server = Served::by(&user);
    let get = |path: &str| server.send(&token, &format!("GET {path}"), &Value::Null);
    let mut events = BufReader::new(get("/v1/events"))
        .lines()
        .map(Result::unwrap);
    assert!(events.any(|line| line.starts_with(':')));
    // A list of these is more than the buffers of a socket hold.
    for _ in 0..8 {
        let call = json!({"question": "Why?", "context": long_words()});
        assert_eq!(server.call(&token, "POST /v1/requests", &call).0, 201);
    }
    let mut stalled = get("/v1/requests");
    stalled.read_exact(&mut [0; 1000]).unwrap();

    let (_, asked) = server.call(
        &token,
        "POST /v1/requests",
        &json!({"question": "And now?"}),
    );
    let id = asked["id"].as_str().unwrap();
    let waiter = get(&format!("/v1/requests/{id}/result?wait=600"));
    user.run(&["answer", id, "yes"]).succeeds();
    assert_eq!(crate::clients::response(waiter).1["answer"], "yes");
    // The stream that was not read has missed nothing.
    assert!(events.any(|line| line.contains(id)));

    #[cfg(unix)]
    {
        server.running.signal(Signal::TERM);
        server.running.finish().succeeds();
    }
}
