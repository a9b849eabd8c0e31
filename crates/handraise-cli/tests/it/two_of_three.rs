//! A script that may run only when two people allow it, from its start to its end.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::attention::fakes::slack::{ANA, BEN, CY, STRANGER, Slack};
use crate::clients::Served;
use crate::harness::{BINARY, Running, User};
use crate::teams::on_postgres;
use crate::web::http;

/// Dora wants the deploy herself, which leaves three who can vote: Ana, Ben and, in an hour, Cy.
const RULE: &str = r#"
[[rule]]
name = "production"
agent = "ci"
kind = "approval"
people = ["ana", "ben", "dora"]
quorum = 2
escalate = { after = "1h", people = ["cy"] }
"#;

const SCRIPT: &str = r#"
"$1" approve "Deploy 4.2.0?" --rule production --requested-by dora --json > result.json
echo 4.2.0 >> deployed
"#;

/// A person's browser, which makes the calls that the page makes.
struct Browser {
    url: String,
    name: &'static str,
    cookie: String,
    runtime: Runtime,
}

impl Browser {
    fn sign_in(owner: &User, server: &Served, name: &'static str) -> Self {
        let (url, runtime) = (server.url.clone(), Runtime::new().unwrap());
        let request = (http().post(format!("{url}/sign-in")))
            .header("origin", &url)
            .json(&json!({"secret": owner.token("person", name)}));
        let response = runtime.block_on(async { request.send().await }).unwrap();
        let cookie = response.headers()["set-cookie"].to_str().unwrap();
        Self {
            url,
            name,
            cookie: cookie.split(';').next().unwrap().to_owned(),
            runtime,
        }
    }

    /// Presses Allow, and gives the request's status, or why the vote is forbidden.
    fn allow(&self, id: &str) -> Result<String, String> {
        let request = (http().post(format!("{}/v1/requests/{id}/answer", self.url)))
            .header("cookie", &self.cookie)
            .header("origin", &self.url)
            .header("sec-fetch-site", "same-origin")
            .header("handraise-person", self.name)
            .json(&json!({"answers": [{"id": "q1", "selected": ["Allow"]}]}));
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let status = response.status().as_u16();
            let body: Value = response.json().await.unwrap();
            match (status, &body["status"], &body["detail"]) {
                (200, Value::String(status), _) => Ok(status.clone()),
                (403, _, Value::String(cause)) => Err(cause.clone()),
                _ => panic!("{status}: {body}"),
            }
        })
    }

    #[track_caller]
    fn is_refused(&self, id: &str, cause: &str) {
        let refusal = self.allow(id).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

/// Each vote in a result, as in `ana slack true`.
fn votes(result: &Value) -> Vec<String> {
    let line = |vote: &Value| format!("{} {} {}", vote["name"], vote["via"], vote["approved"]);
    let votes = result["votes"].as_array().into_iter().flatten();
    votes.map(|vote| line(vote).replace('"', "")).collect()
}

/// The script asks through the first of `count` servers, and browsers use the last.
/// `execute` runs SQL on the inbox.
fn gates_a_script(owner: &User, count: usize, execute: impl Fn(&str)) {
    let slack = Slack::in_channel();
    let people = [("ana", ANA), ("ben", BEN), ("cy", CY)]
        .map(|(name, id)| format!("[people.{name}]\nslack = {id:?}\n"));
    let (table, people) = (slack.table(""), people.concat());
    owner.configure(format!("name = \"ben\"\n{RULE}{table}{people}"));
    let servers = Vec::from_iter((0..count).map(|_| Served::restartable(owner)));
    let [ana, cy, dora, mal] =
        ["ana", "cy", "dora", "mal"].map(|name| Browser::sign_in(owner, &servers[count - 1], name));

    let ci = servers[0].client(&owner.token("agent", "ci"));
    let mut script = Running::start(ci.program("sh").args(["-ec", SCRIPT, "deploy", BINARY]));
    let id = &owner.pending(1)[0];
    let mut is_held_with = |expected: &[&str]| {
        let record = owner.record(id);
        assert_eq!(record["status"], "pending");
        assert_eq!(votes(&record), expected);
        let ended = script.child.try_wait().unwrap();
        assert_eq!(ended, None, "{}", script.stderr());
        assert!(!ci.project().join("deployed").exists());
    };

    let question = slack.showing("Waiting for ana and ben.");
    slack.tap(STRANGER, &question, "Allow");
    slack.whispered(STRANGER, "Only those whom a rule names");
    slack.tap(CY, &question, "Allow");
    slack.whispered(CY, "only once it is escalated");
    cy.is_refused(id, "only once it is escalated");
    mal.is_refused(id, "mal is not one of its people");
    dora.is_refused(id, "dora asked for this");
    is_held_with(&[]);

    slack.tap(ANA, &question, "Allow");
    slack.tap(ANA, &slack.with_button("◉"), "Send");
    slack.showing("Votes: ana allowed via slack. Waiting for ben.");
    is_held_with(&["ana slack true"]);

    // Any of these would be the second vote.
    assert_eq!(ana.allow(id).unwrap(), "pending");
    let local = owner.run(&["answer", id, "Allow"]);
    local.exits(1).says("nothing proves who you are");
    ci.run(&["answer", id, "Allow"]).exits(1).says("token");
    is_held_with(&["ana slack true"]);

    let addresses = Vec::from_iter(servers.into_iter().map(Served::kill));
    slack.await_connections(0);
    // The hour passes while no server runs. A short real wait could end too early on a slow machine.
    let rule = owner.record(id)["rule"].take();
    let (due, now) = (rule["escalation"]["at"].as_str().unwrap(), Timestamp::now());
    execute(&format!(
        "UPDATE requests SET rule = replace(rule, '{due}', '{now}')"
    ));
    let shown = owner.run(&["show", id]).succeeds().stdout;
    assert!(shown.contains("Waiting for ben or cy."), "{shown}");
    assert_eq!(slack.take_pings(), [""; 0]);

    let _servers = Vec::from_iter(addresses.iter().map(|address| Served::at(owner, address)));
    let call = slack.showing("you can answer it now");
    assert_eq!(call.thread.as_ref(), Some(&question.ts));
    slack.showing("Votes: ana allowed via slack. Waiting for ben or cy.");
    slack.tap(ANA, &question, "Allow");
    slack.whispered(ANA, "ana has voted already");
    is_held_with(&["ana slack true"]);

    assert_eq!(cy.allow(id).unwrap(), "answered");
    script.finish().succeeds();
    let read = |name| fs::read_to_string(ci.project().join(name)).unwrap();
    assert_eq!(read("deployed"), "4.2.0\n");
    let result: Value = serde_json::from_str(&read("result.json")).unwrap();
    let logged = owner.run(&["log", "--all", "--json"]).succeeds().json();
    for result in [result, logged] {
        assert_eq!(result["id"], **id);
        assert_eq!(votes(&result), ["ana slack true", "cy web true"]);
    }
    let receipt = slack.showing("Votes: ana allowed via slack, cy allowed via web");
    assert_eq!((&receipt.ts, receipt.labels()), (&question.ts, vec![]));
    // However many servers ran, the channel got one question and one call, and only Cy was called.
    assert_eq!(slack.count("chat.postMessage"), 2);
    assert_eq!(slack.take_pings(), [format!("<@{CY}>")]);
}

#[test]
fn two_votes_release_a_script_on_sqlite() {
    let owner = User::new();
    gates_a_script(&owner, 1, |sql| {
        let database = rusqlite::Connection::open(owner.state().join("inbox.db")).unwrap();
        database.execute_batch(sql).unwrap();
    });
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn two_votes_release_a_script_on_two_servers_with_postgres() {
    let owner = on_postgres();
    gates_a_script(&owner, 2, |sql| {
        let sql = format!("SET search_path = handraise; {sql}");
        let mut psql = owner.program("psql");
        psql.args([&owner.variables[0].1, "-Xqc", &sql]);
        Running::start(&mut psql).finish().succeeds();
    });
}
