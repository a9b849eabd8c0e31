//! `handraise pipe`, as the Python and TypeScript libraries drive it.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::{User, eventually};

struct Pipe {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Pipe {
    fn start(user: &User) -> Self {
        let mut command = user.command(&["pipe"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output }
    }

    fn write(&mut self, line: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, id: u64, method: &str, path: &str, body: &str) {
        let message = json!({
            "id": id, "agent": "python", "method": method, "path": path, "key": "é", "body": body,
        });
        self.write(&message);
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Gives the body of the next reply, which must have this id and this status.
    fn reply(&mut self, id: u64, status: u16) -> Value {
        let reply = self.read();
        assert_eq!(
            (&reply["id"], &reply["status"]),
            (&json!(id), &json!(status))
        );
        serde_json::from_str(reply["body"].as_str().unwrap()).unwrap_or_default()
    }

    fn ask(&mut self) -> String {
        self.send(0, "POST", "/v1/requests", r#"{"question": "Which?"}"#);
        self.reply(0, 201)["id"].as_str().unwrap().to_owned()
    }
}

#[test]
fn requests_are_open_side_by_side_and_one_can_be_cancelled() {
    let user = User::new();
    let mut pipe = Pipe::start(&user);
    let id = pipe.ask();
    let is_waited_for = || user.record(&id)["waiting"] == true;
    let poll = format!("/v1/requests/{id}/result?wait=600");

    pipe.send(1, "GET", &poll, "");
    eventually("it waits", || is_waited_for().then_some(()));
    pipe.write(&json!({"cancel": 1}));
    eventually("it has left", || (!is_waited_for()).then_some(()));

    pipe.send(2, "GET", &poll, "");
    pipe.send(3, "POST", "/v1/requests", "{}");
    assert_eq!(pipe.reply(3, 400)["code"], "bad_call");
    user.run(&["answer", &id, "This"]).succeeds();
    assert_eq!(pipe.reply(2, 200)["answer"], "This");
    assert_eq!(user.record(&id)["asker"]["agent"], "python");
    assert!(pipe.child.wait().unwrap().success());
}

#[test]
fn it_has_no_route_that_answers() {
    let user = User::new();
    let mut pipe = Pipe::start(&user);
    let id = pipe.ask();
    let answer = r#"{"answers": [{"id": "q1", "text": "This"}]}"#;
    pipe.send(1, "POST", &format!("/v1/requests/{id}/answer"), answer);
    pipe.reply(1, 404);
    assert_eq!(user.record(&id)["status"], "pending");
    assert!(pipe.child.wait().unwrap().success());
}

#[test]
fn a_bad_config_is_named_in_a_line_with_no_id() {
    let user = User::new();
    user.configure("[notify");
    let mut pipe = Pipe::start(&user);
    let failure = pipe.read();
    assert_eq!(
        (failure.get("id"), &failure["code"]),
        (None, &json!("bad_settings"))
    );
    assert!(failure["detail"].as_str().unwrap().contains("config.toml"));
    assert_eq!(pipe.child.wait().unwrap().code(), Some(1));
}
