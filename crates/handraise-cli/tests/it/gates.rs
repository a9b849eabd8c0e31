//! `handraise approve "Deploy?" && deploy` deploys on Allow, and on nothing else.

use std::fs;
use std::process::Command;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::attention::fakes::{ANA, Telegram};
use crate::clients::Served;
#[cfg(unix)]
use crate::harness::eventually;
use crate::harness::{BINARY, Running, User};
use crate::teams;

const GATE: &str = r#""$0" approve "Deploy?" "$@" && echo deployed"#;
const REFUND: [&str; 5] = [
    "approve",
    "--tool",
    "refund",
    "--input",
    r#"{"order": "A1", "cents": 990000}"#,
];

#[derive(Clone, Copy)]
enum Store {
    Sqlite,
    Postgres,
    Server,
}

impl Store {
    /// A person with an empty inbox under this config. Its server, if it has one, ends when the
    /// second part is dropped.
    fn person(self, config: &str) -> (User, Option<(Served, User)>) {
        let owner = match self {
            Self::Postgres => teams::on_postgres(),
            Self::Sqlite | Self::Server => User::new(),
        };
        owner.configure(config);
        let Self::Server = self else {
            return (owner, None);
        };
        let server = Served::by(&owner);
        let person = server.client(&owner.token("person", "ada"));
        (person, Some((server, owner)))
    }
}

fn gate(user: &User, flags: &[&str]) -> Command {
    let mut command = user.program("sh");
    command.args(["-c", GATE, BINARY]).args(flags);
    command
}

#[track_caller]
fn check(gate: Running, code: i32) {
    let wanted = if code == 0 { "deployed\n" } else { "" };
    assert_eq!(gate.finish().exits(code).stdout, wanted);
}

/// Ends a gate of `job` in each way that `owner`'s command line and server offer.
fn check_every_ending(owner: &User, server: &Served, job: &User) {
    let person = owner.token("person", "ada");
    let settle = |code, settle: &dyn Fn(&str)| {
        let running = Running::start(&mut gate(job, &[]));
        settle(&owner.pending(1)[0]);
        check(running, code);
    };
    for (reply, code) in [
        ("Allow", 0),
        ("y", 0),
        ("Deny", 7),
        ("no", 7),
        ("no, stop!", 7),
        ("\"Allow\"", 7),
    ] {
        settle(code, &|id| {
            drop(owner.run(&["answer", id, reply]).succeeds())
        });
    }
    for (text, code) in [(Value::Null, 0), (json!("no, wait"), 7)] {
        let answer = json!({"answers": [{"id": "q1", "selected": ["Allow"], "text": text}]});
        settle(code, &|id| {
            drop(server.call(&person, &format!("POST /v1/requests/{id}/answer"), &answer))
        });
    }
    settle(4, &|id| drop(owner.run(&["decline", id]).succeeds()));
    settle(5, &|id| drop(owner.run(&["withdraw", id]).succeeds()));
    check(
        Running::start(&mut gate(job, &["--expire-after", "1ms"])),
        5,
    );
    check(Running::start(&mut gate(job, &["--timeout", "1ms"])), 3);
}

#[test]
fn on_a_local_inbox() {
    let owner = User::new();
    check_every_ending(&owner, &Served::by(&owner), &owner);
}

#[test]
fn through_a_server() {
    let owner = User::new();
    let server = Served::by(&owner);
    check_every_ending(&owner, &server, &server.client(&owner.token("agent", "ci")));
}

#[test]
#[ignore = "needs scripts/with-postgres"]
fn on_postgres() {
    let owner = teams::on_postgres();
    check_every_ending(&owner, &Served::by(&owner), &owner);
    check_plain_lines(Store::Postgres);
    #[cfg(unix)]
    check_terminal_form(Store::Postgres);
    check_telegram(Store::Postgres);
}

#[test]
fn in_plain_lines() {
    check_plain_lines(Store::Sqlite);
    check_plain_lines(Store::Server);
}

fn check_plain_lines(store: Store) {
    for (lines, code) in [
        ("y\n", 0),
        ("/note go\n1\n", 0),
        ("n\n", 7),
        ("not today\n", 7),
        ("/also wait\ny\n", 7),
        ("\n\n", 3),
        ("/decline\n", 4),
    ] {
        let (user, _server) = store.person("");
        check(
            Running::with_input(&mut gate(&user, &["--plain"]), lines),
            code,
        );
    }
}

#[cfg(unix)]
#[test]
fn in_the_terminal_form() {
    check_terminal_form(Store::Sqlite);
    check_terminal_form(Store::Server);
}

#[cfg(unix)]
fn check_terminal_form(store: Store) {
    use crate::terminal::window::Window;
    for (keys, ready, code) in [
        ("y", "approves it", 0),
        ("nnot today", "not today", 7),
        ("1eno, wait\r", "approve nothing", 7),
    ] {
        let (user, _server) = store.person("");
        let window = Window::open(&user, "handraise approve 'Deploy?' && touch deployed");
        window
            .shows("y allow")
            .press(keys)
            .shows(ready)
            .enter()
            .exits(code);
        assert_eq!(user.project().join("deployed").exists(), code == 0);
    }
    let (user, _server) = store.person("");
    let window = Window::open(&user, "handraise approve 'Deploy?'");
    window.shows("y allow").signal(Signal::TERM).exits(5);
    assert!(!window.is_raw());
    user.pending(0);
}

#[test]
fn on_telegram() {
    check_telegram(Store::Sqlite);
    check_telegram(Store::Server);
}

fn check_telegram(store: Store) {
    for (acts, code) in [
        (&["Allow", "Send"][..], 0),
        (&["Deny", "Send"], 7),
        (&["Allow", "no, wait", "Send"], 7),
        (&["Deny", "no, wait", "Allow", "Send"], 7),
    ] {
        let telegram = Telegram::start();
        let (user, _server) = store.person(&telegram.table());
        let running = Running::start(&mut gate(&user, &[]));
        let message = telegram.showing("Deploy?");
        for act in acts {
            match act.contains(' ') {
                true => telegram.say(ANA, Some(&message), act),
                false => telegram.tap(ANA, &message, act),
            };
        }
        check(running, code);
        telegram.showing(if code == 0 {
            "✅ Approved by @ana"
        } else {
            "⛔ Denied by @ana"
        });
        telegram.await_acknowledgement();
    }
}

#[cfg(unix)]
#[test]
fn a_cancelled_job_leaves_nothing_to_approve_unless_it_has_a_key() {
    let owner = User::new();
    let server = Served::by(&owner);
    for job in [&owner, &server.client(&owner.token("agent", "ci"))] {
        for signals in [
            &[Signal::TERM][..],
            &[Signal::INT],
            &[Signal::TERM, Signal::QUIT],
        ] {
            let running = job.start(&["approve", "Deploy?"]);
            let id = owner.pending(1).remove(0);
            // It prints the request's own link, which signs nobody in.
            let link = format!("{}/#request={id}\n", server.url);
            eventually("it waits", || running.stderr().find(&link));
            signals.iter().for_each(|signal| running.signal(*signal));
            running.finish().exits(5);
            assert_eq!(owner.record(&id)["status"], "withdrawn");
        }
        let keyed = ["approve", "Deploy?", "--key", "run-1"];
        let running = job.start(&keyed);
        let id = owner.pending(1).remove(0);
        running.signal(Signal::TERM);
        assert_eq!(running.finish().code, None);
        job.run(&[&keyed[..], &["--no-wait"]].concat()).exits(3);
        owner.run(&["answer", &id, "y"]).succeeds();
        job.run(&keyed).succeeds();
    }
}

#[cfg(unix)]
#[test]
fn under_nohup_it_outlives_a_hangup() {
    let user = User::new();
    let running = Running::start(user.program("nohup").args([BINARY, "approve", "Deploy?"]));
    let id = user.pending(1).remove(0);
    running.signal(Signal::HUP);
    user.run(&["answer", &id, "y"]).succeeds();
    running.finish().succeeds();
}

#[test]
fn it_prints_the_input_that_was_approved_and_a_bad_edit_leaves_it_pending() {
    let user = User::new();
    let running = user.start(&[&REFUND[..], &["--editable"]].concat());
    let id = user.pending(1).remove(0);
    assert!(
        user.run(&["list"])
            .stdout
            .contains("refund: order=\"A1\", cents=990000")
    );
    assert!(
        user.run(&["show", &id])
            .stdout
            .contains("\"cents\": 990000")
    );
    for setting in ["cents=lots", "cent=5"] {
        user.run(&["answer", &id, "y", "--set", setting])
            .exits(2)
            .says("`input.cent");
    }
    user.run(&["answer", &id, "y", "--set", "cents=500"])
        .succeeds();
    let output = running
        .finish()
        .succeeds()
        .says("approved with changes by owner");
    assert_eq!(output.json(), json!({"order": "A1", "cents": 500}));
    assert!(user.run(&["list", "--all"]).stdout.contains("cents=500"));
    assert!(
        user.run(&["log"])
            .stdout
            .contains("**Approved in its place**")
    );
}

#[cfg(unix)]
#[test]
fn another_ctrl_c_gives_up_on_withdrawing_unless_it_comes_at_once() {
    let owner = User::new();
    let server = Served::by(&owner);
    let job = server.client(&owner.token("agent", "ci"));
    let mut running = job.start(&["approve", "Deploy?"]);
    eventually("it waits", || running.stderr().find("#request="));
    server.running.signal(Signal::STOP);
    let start = std::time::Instant::now();
    eventually("it gives up", || {
        running.signal(Signal::INT);
        running.child.try_wait().unwrap()
    });
    // A slow machine can only make this longer.
    assert!(start.elapsed().as_millis() >= 500);
    running.finish().exits(1).says("interrupted again");
}

#[test]
fn a_bad_input_asks_nobody() {
    let user = User::new();
    let large = format!(r#"{{"a": "{}"}}"#, "é".repeat(1 << 20));
    fs::write(user.project().join("large.json"), large).unwrap();
    for (input, problem) in [
        ("[1]", "`action.input` is a list"),
        ("rm -rf", "`action.input` must be an object"),
        (r#"{}, "tool": "other""#, "not valid JSON"),
        (r#"{"a": 1, "a": 2}"#, "twice"),
        ("@large.json", "`action` makes the call larger"),
        ("@missing.json", "could not read missing.json"),
    ] {
        user.run(&["approve", "--tool", "t", "--input", input])
            .exits(2)
            .says(problem);
    }
    user.run(&["approve", " "]).exits(2).says("blank");
    user.pending(0);
}

#[test]
fn ask_and_wait_keep_their_codes_and_print_no_allow_that_did_not_count() {
    let user = User::new();
    let call = json!({"kind": "approval", "question": "Deploy?", "wait": false}).to_string();
    for (label, text, printed) in [
        ("Deny", None, "Deny\n"),
        ("Allow", Some("no, wait"), ""),
        ("Allow", None, "Allow\n"),
    ] {
        let id = user
            .run_with_input(&["ask", "--file", "-"], &call)
            .succeeds()
            .stdout;
        let answer = json!({"answers": [{"id": "q1", "selected": [label], "text": text}]});
        user.run_with_input(&["answer", id.trim(), "--file", "-"], answer.to_string())
            .succeeds();
        assert_eq!(user.run(&["wait", id.trim()]).succeeds().stdout, printed);
    }
}

/// The job's step is read from the manual, and run as GitHub Actions runs one.
#[cfg(unix)]
#[test]
fn the_ci_recipe_deploys_only_on_allow() {
    let manual = include_str!("../../../../docs/guides/gate-a-deploy.md");
    let (_, recipe) = manual.split_once("```yaml").unwrap();
    let steps: Vec<_> = (recipe.split("```").next().unwrap().split("- run: ").skip(1))
        .map(|step| step.trim_start_matches('|').to_owned())
        .collect();
    let [approve, deploy] = &steps[..] else {
        panic!("{steps:?}");
    };
    let owner = User::new();
    let server = Served::by(&owner);
    let mut job = server.client(&owner.token("agent", "ci"));
    let folder = std::path::Path::new(BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    job.variables.extend([
        ("PATH".into(), path),
        ("GITHUB_SHA".into(), "4f2a9c1".into()),
    ]);
    fs::write(job.project().join("deploy.sh"), "echo \"$1\" > deployed").unwrap();
    let step = |script: &str| Running::start(job.program("bash").args(["-e", "-c", script]));
    for (reply, code) in [
        (Some("Deny"), 7),
        (Some("no, stop!"), 7),
        (None, 5),
        (Some("Allow"), 0),
    ] {
        let running = step(approve);
        let id = owner.pending(1).remove(0);
        assert_eq!(
            owner.record(&id)["request"]["action"]["input"]["commit"],
            "4f2a9c1"
        );
        match reply {
            Some(reply) => drop(owner.run(&["answer", &id, reply]).succeeds()),
            // A runner signals only the step's own process.
            None => running.signal(Signal::INT),
        }
        running.finish().exits(code);
        owner.pending(0);
    }
    step(deploy).finish().succeeds();
    assert_eq!(
        fs::read_to_string(job.project().join("deployed")).unwrap(),
        "4f2a9c1\n"
    );
}
