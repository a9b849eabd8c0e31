//! What askers, answerers and the server do. Each goes on after a kill as a real one would.

use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::history::{Attempt, History, Job, Told};
use super::killer::Killer;
use crate::clients::{Mcp, SERVE, Served};
use crate::harness::{Output, Running, User};
use crate::relay::Relay;

/// Every asker's, so that only the conversation tells their requests apart.
const QUESTION: &str = "What now?";
const NO_DATABASE: &str = "could not open the inbox at postgres";

pub(super) struct Stage {
    pub(super) user: User,
    pub(super) agent_token: String,
    pub(super) person_token: String,
    pub(super) relay: Relay,
    pub(super) database: Option<Database>,
    pub(super) cuts: AtomicU64,
    pub(super) killer: Killer,
    pub(super) history: Mutex<History>,
}

/// A PostgreSQL, behind a link that can be cut.
pub(super) struct Database {
    link: Relay,
    address: SocketAddr,
    /// The URL that leads through that link.
    url: String,
}

impl Database {
    pub(super) fn at(url: &str) -> Self {
        let (link, address) = (Relay::start(), url.split(['@', '/']).nth(3).unwrap());
        let url = url.replace(address, link.url.strip_prefix("http://").unwrap());
        let address = address.parse().unwrap();
        link.lead_to(Some(address));
        Self { link, address, url }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Direct,
    Remote,
    Mcp,
}

impl Stage {
    /// Asks one question after another, each until its result has come.
    pub(super) fn ask(&self, mut rng: Rng) {
        while self.killer.wants_more() {
            // However often a job is tried, the next one is the same.
            let mut rng = rng.fork();
            let name = format!("{:016x}", rng.u64(..));
            let way = rng.choice([Way::Direct, Way::Remote, Way::Mcp]).unwrap();
            let (has_key, waits) = (way != Way::Mcp && rng.bool(), rng.bool());
            let mut job = Job {
                conversation: name,
                // A server or a database learns of a death a moment late, and then a retry is new.
                is_asked_once: has_key || way != Way::Remote && self.user.variables.is_empty(),
                ids: Vec::new(),
                result: None,
            };
            while job.result.is_none() && !self.killer.is_stopped() {
                // It may go on by its id, or repeat its call as a model does.
                let id = job.ids.last().cloned().filter(|_| !waits || rng.bool());
                let told = match way {
                    Way::Mcp => self.call_tool(&mut rng, &job.conversation, id),
                    _ => {
                        let mut args = vec!["ask", QUESTION, "--conversation", &job.conversation];
                        args.extend(
                            has_key
                                .then_some(["--key", &job.conversation])
                                .iter()
                                .flatten(),
                        );
                        args.extend((!waits).then_some("--no-wait"));
                        if let Some(id) = &id {
                            args = vec!["wait", id];
                        }
                        self.call_command(&mut rng, way, &args)
                    }
                };
                if let Some(told) = told {
                    job.ids.push(told["id"].as_str().unwrap().to_owned());
                    job.result = Some(told).filter(|told| told["status"] != "pending");
                }
            }
            self.history.lock().unwrap().jobs.push(job);
        }
    }

    fn call_command(&self, rng: &mut Rng, way: Way, args: &[&str]) -> Option<Value> {
        let role = match (way, args.contains(&"--no-wait")) {
            (Way::Remote, _) => "remote ask",
            (_, true) => "ask --no-wait",
            (_, false) => "ask or wait",
        };
        let token = (way == Way::Remote).then_some(&*self.agent_token);
        let output = self.run(role, rng, self.command(token, args).arg("--json"));
        assert!(
            matches!(output.code, None | Some(0 | 4)) || is_outage(&output),
            "{output:#?}"
        );
        serde_json::from_str(&output.stdout).ok().or_else(|| {
            let (_, rest) = output.stderr.split_once("an answer to request ")?;
            Some(json!({"id": rest.split_once('.')?.0, "status": "pending"}))
        })
    }

    fn call_tool(&self, rng: &mut Rng, conversation: &str, id: Option<String>) -> Option<Value> {
        let start = || {
            let mut command = self.command(None, &["mcp"]);
            command.env("CLAUDE_CODE_SESSION_ID", conversation);
            let running = Running::start(command.stdin(Stdio::piped()));
            Mcp::greet(&running.child);
            match id {
                Some(id) => Mcp::send_call(&running.child, 1, "wait", json!({"id": id})),
                None => Mcp::send_call(&running.child, 1, "ask", json!({"question": QUESTION})),
            }
            running
        };
        let has_replied = |running: &Running| Mcp::reply(&running.stdout(), 1).is_some();
        let output = self.killer.run("mcp", rng, start, has_replied);
        assert_eq!(output.code, None, "{output:#?}");
        let reply = Mcp::reply(&output.stdout, 1);
        let mut reply =
            reply.filter(|reply| !reply["content"].to_string().contains(NO_DATABASE))?;
        assert_ne!(reply["isError"], true, "{reply}");
        Some(reply["structuredContent"].take())
    }

    /// Answers or declines one of the oldest requests, so that answerers race.
    pub(super) fn answer(&self, mut rng: Rng) {
        while !self.killer.is_stopped() {
            let mut rng = rng.fork();
            let list = || self.user.run(&["list", "--json", "--limit", "2"]);
            let pending = self.killer.spare(list).succeeds().json();
            let Some(record) = rng.choice(pending.as_array().unwrap()) else {
                sleep(Duration::from_millis(20));
                continue;
            };
            let id = record["id"].as_str().unwrap();
            // Some span several pages of the database.
            let words = format!("w{:016x}", rng.u64(..)).repeat(rng.choice([1, 1, 600]).unwrap());
            let args = match rng.u8(0..5) {
                0 => vec!["decline", id, "--reason", &words],
                _ => vec!["answer", id, &words],
            };
            let token = rng.bool().then_some(&*self.person_token);
            let role = token.map_or("answer", |_| "remote answer");
            let output = self.run(role, &mut rng, &mut self.command(token, &args));
            let told = match output.code {
                // It may be killed between saying so and ending.
                None if output.stdout.is_empty() => Told::Nothing,
                None | Some(0) => Told::Stored,
                Some(1) if output.stderr.contains("was already") => Told::TooLate,
                _ if is_outage(&output) => Told::Nothing,
                _ => panic!("{output:#?}"),
            };
            let id = id.to_owned();
            self.history
                .lock()
                .unwrap()
                .attempts
                .push(Attempt { id, words, told });
        }
    }

    pub(super) fn serve(&self, mut rng: Rng) {
        while !self.killer.is_stopped() {
            let start = || {
                let served = Served::start(&mut self.command(None, &SERVE));
                self.relay.lead_to(Some(served.address()));
                served.running
            };
            self.killer
                .run_server(&mut rng, start, || self.relay.lead_to(None));
        }
    }

    /// Cuts the link to the database, or with SQLite to the server, and mends it a moment later.
    pub(super) fn cut_links(&self, mut rng: Rng) {
        while self.killer.wants_more() {
            sleep(Duration::from_millis(rng.u64(0..2000)));
            match &self.database {
                Some(Database { link, address, .. }) => {
                    link.cut();
                    sleep(Duration::from_millis(rng.u64(0..200)));
                    link.lead_to(Some(*address));
                }
                None => self.relay.break_connections(),
            }
            self.cuts.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// With a token, it goes through the server.
    fn command(&self, token: Option<&str>, args: &[&str]) -> Command {
        let mut command = self.user.command(args);
        if let Some(database) = &self.database {
            command.env("HANDRAISE_INBOX", &database.url);
        }
        if let Some(token) = token {
            command
                .env("HANDRAISE_INBOX", &self.relay.url)
                .env("HANDRAISE_TOKEN", token);
        }
        command
    }

    fn run(&self, role: &'static str, rng: &mut Rng, command: &mut Command) -> Output {
        self.killer
            .run(role, rng, || Running::start(command), |_| false)
    }
}

/// On a slow machine, the server or the database can be away for longer than a process tries to start.
fn is_outage(output: &Output) -> bool {
    let causes = ["server cannot be reached", NO_DATABASE];
    output.code == Some(1) && causes.iter().any(|cause| output.stderr.contains(cause))
}
