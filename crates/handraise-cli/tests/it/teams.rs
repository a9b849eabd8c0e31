//! Agents on other machines, several servers, and PostgreSQL.

use std::process::Command;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::json;

use crate::clients::Served;
use crate::crowds::{check_own_answers, own_answer, start_askers};
use crate::harness::{Running, User, eventually};
#[cfg(unix)]
use crate::relay::Relay;

fn with_variables(variables: &[(&str, &str)]) -> User {
    let mut user = User::new();
    user.variables.extend(
        variables
            .iter()
            .map(|&(name, value)| (name.to_owned(), value.to_owned())),
    );
    user
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("this test runs under scripts/with-postgres")
}

pub(crate) fn on_postgres() -> User {
    let (cluster, name) = (
        variable("TEST_POSTGRES_URL"),
        format!("test_{}", handraise::new_id()),
    );
    let create = format!("CREATE DATABASE {name}");
    assert!(
        Command::new("psql")
            .args([&format!("{cluster}/postgres"), "-Xqc", &create])
            .status()
            .unwrap()
            .success()
    );
    with_variables(&[("HANDRAISE_INBOX", &format!("{cluster}/{name}"))])
}

fn control_postgres(action: &str) {
    assert!(
        Command::new(variable("TEST_POSTGRES_CONTROL"))
            .arg(action)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn an_agent_elsewhere_asks_and_cannot_answer() {
    let operator = User::new();
    let server = Served::by(&operator);
    let ci = server.client(&operator.token("agent", "ci"));
    let ada = server.client(&operator.token("person", "ada"));

    let ask = [
        "ask",
        "Deploy?",
        "-o",
        "Yes",
        "-o",
        "No",
        "--json",
        "--conversation",
        "job-1",
    ];
    let unshown = ci
        .run_with_input(
            &[&ask[..], &["--plain", "--timeout", "200ms"]].concat(),
            "1\n",
        )
        .exits(3)
        .says(&server.url);
    assert!(!unshown.stderr.contains("Deploy?"), "{unshown:?}");
    let id = &ada.pending(1)[0];
    for args in [
        &["answer", id, "1"][..],
        &["answer", id, "--plain"],
        &["decline", id],
        &["inbox", "--plain"],
        &["export"],
        &["token", "list"],
    ] {
        let refused = ci.run_with_input(args, "1\n").says("token");
        assert_ne!(refused.code, Some(0), "{refused:?}");
    }

    let asker = ci.start(&ask);
    eventually("the retry has joined", || {
        (ada.record(id)["waiting"] == true).then_some(())
    });
    ada.run(&["answer", &id[..6], "no"]).succeeds();
    let result = asker.finish().succeeds().json();
    assert_eq!(
        (&result["id"], &result["by"]),
        (
            &json!(id),
            &json!({"kind": "person", "name": "ada", "via": "cli"})
        )
    );
    let record = operator.record(id);
    assert_eq!(
        (&record["asker"]["agent"], &record["collected"]),
        (&json!("ci"), &json!(true))
    );
    assert_eq!(record["asker"]["folder"], ci.project().to_str().unwrap());
    assert!(
        ada.run(&["list", "--all", "--agent", "ci"])
            .stdout
            .contains(id)
    );
}

#[test]
fn a_killed_asker_elsewhere_loses_nothing() {
    let operator = User::new();
    let server = Served::by(&operator);
    let ci = server.client(&operator.token("agent", "ci"));
    let ask = ["ask", "Name?", "--conversation", "job-1"];
    let asker = ci.start(&ask);
    let id = &operator.pending(1)[0];
    drop(asker);
    eventually("it is missed", || {
        (operator.record(id)["waiting"] == false).then_some(())
    });
    operator.run(&["answer", id, "atlas"]).succeeds();
    assert_eq!(ci.run(&ask).succeeds().stdout, "atlas\n");

    for user in [&ci, &operator] {
        let id = &user.ask(&["Who?", "-o", "A. Smith", "-o", "B. Jones"]);
        operator.run(&["answer", id, "1"]).succeeds();
        assert_eq!(user.run(&["wait", id]).stdout, "A. Smith\n");
    }
}

#[cfg(unix)]
#[test]
fn two_live_askers_share_no_answer_across_a_restart() {
    let operator = User::new();
    let server = Served::restartable(&operator);
    let ci = server.client(&operator.token("agent", "ci"));
    let ask = ["ask", "Name?", "--conversation", "job-1"];
    let first = ci.start(&ask);
    let id = &operator.pending(1)[0];
    // Stopped, so that the second asker is sure to reach the new server before it.
    first.signal(Signal::STOP);
    let _server = Served::at(&operator, &server.kill());
    operator.run(&["answer", id, "atlas"]).succeeds();

    let second = [&ask[..], &["--timeout", "1ms", "--json"]].concat();
    assert_ne!(ci.run(&second).exits(3).json()["id"], json!(id));
    first.signal(Signal::CONT);
    assert_eq!(first.finish().succeeds().stdout, "atlas\n");
}

#[cfg(unix)]
#[test]
fn an_asker_whose_answer_went_to_its_twin_asks_again() {
    for is_interrupted in [false, true] {
        let operator = User::new();
        let (server, relay) = (Served::by(&operator), Relay::start());
        relay.lead_to(Some(server.address()));
        let token = operator.token("agent", "ci");
        let mut ci =
            with_variables(&[("HANDRAISE_INBOX", &relay.url), ("HANDRAISE_TOKEN", &token)]);
        let ask = ["ask", "Name?", "--conversation", "job-1"];
        let first = ci.start(&ask);
        let id = &operator.pending(1)[0];
        relay.cut();
        eventually("it is missed", || {
            (operator.record(id)["waiting"] == false).then_some(())
        });
        operator.run(&["answer", id, "atlas"]).succeeds();
        ci.variables = server.variables(&token);
        assert_eq!(ci.run(&ask).succeeds().stdout, "atlas\n");

        relay.lead_to(Some(server.address()));
        let again = &operator.pending(1)[0];
        if is_interrupted {
            first.signal(Signal::INT);
            assert_eq!(first.finish().exits(5).stdout, "");
            assert_eq!(operator.record(again)["status"], "withdrawn");
        } else {
            operator.run(&["answer", again, "borealis"]).succeeds();
            let asked_again = format!("asked again as request {again}");
            let finished = first.finish().succeeds().says(&asked_again);
            assert_eq!(finished.stdout, "borealis\n");
        }
    }
}

#[test]
fn a_bad_inbox_never_falls_back_to_the_local_one() {
    let operator = User::new();
    let server = Served::restartable(&operator);
    let check = |user: User, code, cause| {
        assert_eq!(
            user.run(&["ask", "Name?", "--no-wait"])
                .exits(code)
                .says(cause)
                .stdout,
            ""
        );
        assert!(!user.state().join("inbox.db").exists());
    };
    check(server.client("hr_wrong"), 1, "token");
    check(server.client(""), 2, "HANDRAISE_TOKEN");
    check(
        with_variables(&[("HANDRAISE_INBOX", "ask.example")]),
        2,
        "https://",
    );
    check(
        with_variables(&[("HANDRAISE_INBOX", ""), ("HANDRAISE_TOKEN", "hr_any")]),
        2,
        "HANDRAISE_INBOX is empty",
    );
    let unbound = server.client("");
    unbound.configure(format!("token = {:?}", operator.token("agent", "other")));
    check(unbound, 2, "HANDRAISE_TOKEN");
    check(
        with_variables(&[("HANDRAISE_INBOX", "postgres://me:p@ss@127.0.0.1/db")]),
        2,
        "%40",
    );
    let stranded = server.client(&operator.token("agent", "ci"));
    let address = server.kill();
    check(stranded, 1, "cannot be reached");
    check(
        with_variables(&[("HANDRAISE_INBOX", &format!("postgres://me@{address}/db"))]),
        1,
        "refused",
    );
}

#[test]
fn the_config_can_name_the_server() {
    let laptop = User::new();
    let server = Served::by(&laptop);
    let far = User::new();
    far.configure(format!(
        "inbox = {:?}\ntoken = {:?}\n",
        server.url,
        laptop.token("agent", "build-box")
    ));
    let phone = server.client(&laptop.token("person", "phone"));
    let askers = start_askers(&[&laptop, &far], 2);
    phone.pending(2);
    for record in laptop.run(&["list", "--json"]).json().as_array().unwrap() {
        phone
            .run(&own_answer(record).each_ref().map(String::as_str))
            .succeeds();
    }
    check_own_answers(askers);
}

fn two_servers_are_one_inbox(operator: &User) {
    let servers = [0, 1].map(|_| Served::by(operator));
    let ci = servers[0].client(&operator.token("agent", "ci"));
    let ada = servers[0].client(&operator.token("person", "ada"));
    let ben = servers[1].client(&operator.token("person", "ben"));

    let asker = ci.start(&["ask", "Name?"]);
    let id = &ben.pending(1)[0];
    assert_eq!(ben.record(id)["waiting"], true);
    ben.run(&["answer", id, "atlas", "--remember"]).succeeds();
    assert_eq!(asker.finish().succeeds().stdout, "atlas\n");
    assert_eq!(
        ci.run(&["ask", "Name?", "--json"]).succeeds().json()["status"],
        "remembered"
    );

    for round in 0..10 {
        let id = &ci.ask(&[&format!("Round {round}?")]);
        let racers = [
            ada.start(&["answer", id, "ada"]),
            ben.start(&["answer", id, "ben"]),
        ];
        let codes = racers.map(|racer| racer.finish().code.unwrap());
        let winner = ci.run(&["wait", id]).succeeds().stdout;
        assert_eq!(codes, if winner == "ada\n" { [0, 1] } else { [1, 0] });
    }
    operator.run(&["token", "revoke", "ben"]).succeeds();
    eventually("the other server refuses it", || {
        (ben.run(&["list"]).code == Some(1)).then_some(())
    });
}

#[test]
fn two_servers_share_a_folder() {
    two_servers_are_one_inbox(&User::new());
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn two_servers_share_postgres() {
    two_servers_are_one_inbox(&on_postgres());
}

/// Answers go in before, during and after the outage. One that is refused is sent again.
fn waiters_outlast(operator: &User, count: usize, [stop, start]: [fn(); 2]) {
    let [first, second] = [0, 1].map(|_| Served::restartable(operator));
    let ci = operator.token("agent", "ci");
    let ada = second.client(&operator.token("person", "ada"));
    let machines = [first.client(&ci), second.client(&ci)];
    let askers = start_askers(&machines.each_ref(), count);
    ada.pending(count);
    let answers: Vec<_> = ada
        .run(&["list", "--json"])
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(own_answer)
        .collect();
    let send = |answer: &[String; 3]| ada.start(&answer.each_ref().map(String::as_str));
    let mut quarters = answers.chunks(count / 4);
    let mut send_a_quarter = || {
        quarters
            .next()
            .unwrap()
            .iter()
            .map(|answer| (answer, send(answer)))
            .collect::<Vec<_>>()
    };
    let see_through = |sent: Vec<(&[String; 3], Running)>| {
        for (answer, running) in sent {
            if running.finish().code != Some(0) {
                eventually("it is acknowledged", || {
                    (send(answer).finish().code == Some(0)).then_some(())
                });
            }
        }
    };

    see_through(send_a_quarter());
    let address = first.kill();
    let mut under_way = send_a_quarter();
    stop();
    under_way.extend(send_a_quarter());
    start();
    let _first = Served::at(operator, &address);
    see_through(under_way);
    eventually("the last quarter is seen to wait again", || {
        let pending = ada.run(&["list", "--json"]).succeeds().json();
        pending
            .as_array()
            .unwrap()
            .iter()
            .all(|record| record["waiting"] == true)
            .then_some(())
    });
    see_through(send_a_quarter());

    check_own_answers(askers);
    assert_eq!(
        operator
            .run(&["list", "--all", "--json"])
            .json()
            .as_array()
            .unwrap()
            .len(),
        count
    );
}

#[test]
fn waiters_outlast_a_killed_server() {
    waiters_outlast(&User::new(), 20, [|| (), || ()]);
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn two_hundred_waiters_outlast_a_killed_server_and_a_postgres_crash() {
    waiters_outlast(
        &on_postgres(),
        200,
        [|| control_postgres("crash"), || control_postgres("start")],
    );
}

fn moves_there_and_back(there: &User) {
    let (here, back) = (User::new(), User::new());
    let ids = [here.ask(&["Name?"]), here.ask(&["Colour?"])];
    here.run(&["answer", &ids[0], "atlas"]).succeeds();
    here.run(&["export", "all.jsonl"])
        .succeeds()
        .says("2 requests");
    let file = here.project().join("all.jsonl");
    back.run(&["export", file.to_str().unwrap()])
        .exits(2)
        .says("no requests");
    let database = here.state().join("inbox.db");
    here.run(&["export", database.to_str().unwrap()])
        .exits(2)
        .says("not an export");
    for told in ["Imported 2 requests", "Imported 0 requests"] {
        assert!(
            there
                .run(&["import", file.to_str().unwrap()])
                .succeeds()
                .stdout
                .starts_with(told)
        );
    }
    there.run(&["answer", &ids[1], "teal"]).succeeds();

    let export = there.run(&["export"]).succeeds().stdout;
    back.run_with_input(&["import"], export.replacen("teal", "te\"al", 1))
        .exits(2)
        .says("line 3");
    assert_eq!(back.run(&["list", "--all", "--json"]).json(), json!([]));
    back.run_with_input(&["import"], export).succeeds();
    assert_eq!(
        ids.map(|id| back.run(&["wait", &id]).succeeds().stdout),
        ["atlas\n", "teal\n"]
    );
}

#[test]
fn an_inbox_moves_to_another_home_and_back() {
    moves_there_and_back(&User::new());
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn an_inbox_moves_to_postgres_and_back() {
    let mut there = on_postgres();
    there.variables[0].1 = there.variables[0].1.replace(":throwaway", "");
    there
        .variables
        .push(("PGPASSWORD".to_owned(), "throwaway".to_owned()));
    moves_there_and_back(&there);
}
