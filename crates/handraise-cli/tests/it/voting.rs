//! Rules, as askers and people meet them on the command line.

use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::{Running, User, eventually};

pub(crate) const RULES: &str = r#"
[[rule]]
name = "production"
kind = "approval"
people = ["ada", "bob", "cy"]
quorum = 2

[[rule]]
name = "design"
kind = "question"
people = ["ada"]
"#;

/// A server with rules, and the user who runs it.
pub(crate) struct Team {
    pub(crate) owner: User,
    server: Served,
}

impl Team {
    pub(crate) fn with(rules: &str) -> Self {
        let owner = User::new();
        owner.configure(rules);
        let server = Served::by(&owner);
        Self { owner, server }
    }

    pub(crate) fn agent(&self, name: &str) -> User {
        self.server.client(&self.owner.token("agent", name))
    }

    pub(crate) fn person(&self, name: &str) -> User {
        self.server.client(&self.owner.token("person", name))
    }
}

/// Asks for an approval without waiting, and gives the id.
#[track_caller]
pub(crate) fn propose(asker: &User, args: &[&str]) -> String {
    let asked = asker.run(&[&["approve", "--no-wait"], args].concat());
    asked.exits(3).stdout.trim().to_owned()
}

#[track_caller]
fn tells(running: &Running, text: &str) {
    eventually(&format!("it says {text:?}"), || {
        running.stderr().contains(text).then_some(())
    });
}

#[track_caller]
fn prints(user: &User, args: &[&str], parts: &[&str]) -> String {
    let printed = user.run(args).succeeds().stdout;
    for part in parts {
        assert!(printed.contains(part), "no {part:?} in {printed}");
    }
    printed
}

#[test]
fn approve_tells_of_each_vote_and_succeeds_only_at_the_quorum() {
    let team = Team::with(RULES);
    let [ada, bob, cy] = ["ada", "bob", "cy"].map(|name| team.person(name));
    let ci = team.agent("ci");
    let mut gate = ci.start(&[
        "approve",
        "Deploy?",
        "--rule",
        "production",
        "--requested-by",
        "cy",
    ]);
    tells(&gate, "Waiting for ada and bob.");
    let id = &ada.pending(1)[0];

    cy.run(&["answer", id, "y"])
        .exits(1)
        .says("cy asked for this");
    cy.run(&["decline", id]).exits(1).says("cy asked for this");
    team.owner
        .run(&["answer", id, "y"])
        .exits(1)
        .says("your own token");
    let vote = ["answer", id, "y", "--note", "after the backup"];
    let said = prints(&ada, &vote, &["Your vote is in", "Waiting for bob."]);
    assert!(!said.contains("approved"), "{said}");
    tells(&gate, "Votes: ada allowed via cli. Waiting for bob.");
    assert_eq!(gate.child.try_wait().unwrap(), None);
    let facts = [
        "Requested by cy",
        "\"production\"",
        "UTC: after the backup",
        "Waiting for bob.",
    ];
    prints(&bob, &["show", id], &facts);
    prints(
        &bob,
        &["list"],
        &["Deploy? [rule production: 1 of 2 votes, for bob]"],
    );

    prints(&bob, &["answer", id, "y"], &["was approved by bob"]);
    gate.finish()
        .succeeds()
        .says("UTC: after the backup")
        .says("Vote: bob allowed via cli");
}

#[test]
fn one_allow_opens_no_gate() {
    let team = Team::with(RULES);
    let (ci, ada, bob) = (team.agent("ci"), team.person("ada"), team.person("bob"));
    let gate = ["approve", "Deploy?", "--key", "run-1", "--timeout", "1ms"];
    ci.run(&gate).exits(3);
    let id = &ada.pending(1)[0];
    let vote = ada.run(&["answer", id, "y", "--json"]).succeeds().json();
    assert_eq!(
        (&vote["status"], &vote["approved"]),
        (&json!("pending"), &Value::Null)
    );
    ci.run(&gate)
        .exits(3)
        .says("nothing is approved")
        .says("Waiting for bob or cy.");
    bob.run(&["answer", id, "n"]).succeeds();
    ci.run(&gate).exits(7).says("Vote: bob did not allow");
}

#[test]
fn the_next_voter_is_told_what_the_first_chose_and_wrote() {
    let team = Team::with(RULES);
    let (ci, ada, bob) = (team.agent("ci"), team.person("ada"), team.person("bob"));
    let options = ["Canary", "Everywhere"].map(|label| json!({"label": label, "grants": true}));
    let call = json!({"kind": "approval", "question": "Deploy?", "options": options});
    ci.run_with_input(&["ask", "--no-wait", "--file", "-"], call.to_string())
        .succeeds();
    let id = &ada.pending(1)[0];
    // Rust's debug format would write this note's combining marks as escapes.
    ada.run(&["answer", id, "Canary", "--note", "अभी नहीं"])
        .succeeds();
    prints(&bob, &["show", id], &["UTC, choosing Canary: अभी नहीं"]);
    bob.run(&["answer", id, "--plain"])
        .exits(3)
        .says("ada chose Canary. ada wrote \"अभी नहीं\".");
}

#[test]
fn the_flags_reach_the_inbox_from_a_file_too_and_are_never_blank() {
    let team = Team::with(RULES);
    let ci = team.agent("ci");
    for command in ["ask", "approve"] {
        for (flag, blank) in [
            ("--rule", ""),
            ("--requested-by", ""),
            ("--requested-by", " "),
        ] {
            ci.run(&[command, "Go?", flag, blank])
                .exits(2)
                .says(flag)
                .says("blank");
        }
        ci.run(&[command, "Go?", "--rule", "staging"])
            .exits(2)
            .says("staging");
    }
    team.owner.pending(0);
    let call = json!({"kind": "approval", "question": "Go?", "requestedBy": "nobody"});
    let ask = [
        "ask",
        "--no-wait",
        "--file",
        "-",
        "--rule",
        "production",
        "--requested-by",
        "ada",
    ];
    for asker in [&ci, &team.owner] {
        let asked = asker.run_with_input(&ask, call.to_string()).succeeds();
        let record = asker.record(asked.stdout.trim());
        assert_eq!(record["rule"]["people"], json!(["bob", "cy"]));
        assert_eq!(record["request"]["rule"], "production");

        let file = asker.project().join("plan.txt");
        std::fs::write(&file, "Step one").unwrap();
        let keyed = [
            "Go?",
            "--key",
            "run-1",
            "--attach",
            "plan.txt",
            "--requested-by",
        ];
        let id = propose(asker, &[&keyed[..], &["ada"]].concat());
        assert_eq!(asker.record(&id)["rule"]["people"], json!(["bob", "cy"]));
        let other = [&["approve", "--no-wait"], &keyed[..], &["bob"]].concat();
        asker.run(&other).exits(2).says("other voters");
    }
}

#[test]
fn an_asker_gets_no_form_for_its_own_approval() {
    let team = Team::with(RULES);
    let gate = ["approve", "Deploy?", "--plain", "--timeout", "200ms"];
    for (asker, cause) in [
        (&team.person("ada"), "ada asked for this"),
        (&team.owner, "nothing proves who you are"),
    ] {
        let refused = asker.run_with_input(&gate, "y\n").exits(3).says(cause);
        assert!(!refused.stderr.contains("Deploy?"), "{refused:?}");
    }
    for id in team.owner.pending(2) {
        assert_eq!(team.owner.record(&id)["votes"], Value::Null);
    }
}

#[test]
fn an_escalation_is_told_to_the_asker_and_in_plain_mode() {
    let rule = "[[rule]]\nname = 'night'\npeople = ['ada']\nescalate = { after = '3s', people = ['dana'] }";
    let team = Team::with(rule);
    let (ci, dana) = (team.agent("ci"), team.person("dana"));
    let mut inbox = dana.command(&["inbox", "--plain", "--mine"]);
    let inbox = Running::start(inbox.stdin(std::process::Stdio::piped()));
    eventually("it has read the inbox", || {
        inbox
            .stdout()
            .contains("No request is pending")
            .then_some(())
    });
    let gate = ci.start(&["approve", "Deploy?"]);
    tells(&gate, "Waiting for ada or dana.");
    assert!(!inbox.stdout().contains("handraise demo"));
    eventually("it is announced", || {
        inbox.stdout().contains("for ada or dana)").then_some(())
    });
    dana.run(&["answer", &dana.pending(1)[0], "y"]).succeeds();
    gate.finish().succeeds();
    prints(&dana, &["log", "--all"], &["night (1 of ada, dana from 2"]);
}

#[test]
fn lists_keep_to_what_waits_for_one_person() {
    let team = Team::with(RULES);
    let (ci, ada, bob) = (team.agent("ci"), team.person("ada"), team.person("bob"));
    let (deploy, colour) = (propose(&ci, &["Deploy?"]), ci.ask(&["Which colour?"]));
    prints(&ada, &["list", "--mine"], &[&deploy, &colour]);
    assert!(!prints(&bob, &["list", "--mine"], &[&deploy]).contains(&colour));
    ada.run(&["answer", &deploy, "y"]).succeeds();
    assert!(!prints(&team.owner, &["list", "--for", "ada"], &[&colour]).contains(&deploy));
    bob.run(&["list", "--for", "eve"])
        .succeeds()
        .says("waiting for eve");
    for command in [&["list", "--mine"][..], &["inbox", "--plain", "--mine"]] {
        team.owner
            .run(command)
            .exits(2)
            .says("HANDRAISE_TOKEN")
            .says("--for NAME");
    }
    ada.run(&["list", "--mine", "--all"]).exits(2);
    ada.run(&["list", "--for", ""]).exits(2).says("blank");
}

#[test]
fn plain_mode_takes_a_vote_and_only_reads_out_what_is_for_others() {
    let team = Team::with(RULES);
    let (ci, ada, bob) = (team.agent("ci"), team.person("ada"), team.person("bob"));
    let (deploy, colour) = (propose(&ci, &["Deploy?"]), ci.ask(&["Which colour?"]));
    let heard = bob
        .run_with_input(&["inbox", "--plain"], "2\n1\ny\n1\nmine\n")
        .succeeds()
        .stdout;
    for part in [
        "for 2 of ada, bob and cy)",
        "Which colour?\nYou cannot answer",
        "Your vote is in",
        "bob has voted already",
        "No request is pending (only pending for bob)",
    ] {
        assert!(heard.contains(part), "no {part:?} in {heard}");
    }
    assert_eq!(bob.record(&deploy)["votes"][0]["via"], "terminal");
    bob.run_with_input(&["answer", &colour, "--plain"], "red\n")
        .exits(1)
        .says("bob is not one of");

    ada.run(&["answer", &colour, "red", "--remember"])
        .exits(2)
        .says("never remembered");
    let answered = ada.run_with_input(&["answer", &colour, "--plain"], "/remember\nred\n");
    answered.succeeds().says("under a rule is never remembered");
    assert_eq!(ada.record(&colour)["remember"], false);
}

#[test]
fn a_reply_is_never_sent_to_a_request_that_was_not_named() {
    let user = User::new();
    propose(&user, &["Deploy?"]);
    user.run_with_input(&["answer", "--plain"], "y\n")
        .exits(2)
        .says("<ID>");
    user.run_with_input(&["answer", "--file", "-"], "{}")
        .exits(2)
        .says("<ID>");
    user.run_with_input(&["answer"], "y\n")
        .exits(2)
        .says("no terminal");
    user.pending(1);
}

#[test]
fn the_log_has_every_vote_and_keeps_them_when_the_request_is_removed() {
    let team = Team::with(RULES);
    let (owner, ada, bob) = (&team.owner, team.person("ada"), team.person("bob"));
    let [granted, withdrawn, open] = ["Drop the table?", "Restart?", "Deploy?"]
        .map(|question| propose(owner, &[question, "--requested-by", "*eve*"]));
    for id in [&granted, &withdrawn, &open] {
        ada.run(&["answer", id, "y", "--note", "see [this](x)"])
            .succeeds();
    }
    bob.run(&["answer", &granted, "y"]).succeeds();
    owner.run(&["withdraw", &withdrawn]).succeeds();
    let lines = |user: &User, args: &[&str]| {
        let log = user
            .run(&[&["log", "--json"], args].concat())
            .succeeds()
            .stdout;
        Vec::from_iter(
            log.lines()
                .map(|line| serde_json::from_str::<Value>(line).unwrap()),
        )
    };
    let counts = |lines: &[Value]| {
        Vec::from_iter(
            lines
                .iter()
                .map(|line| line["votes"].as_array().unwrap().len()),
        )
    };
    let whole = lines(owner, &[]);
    assert_eq!(counts(&whole), [2, 1]);
    assert_eq!(whole[1]["votes"][0]["note"], "see [this](x)");
    let parts = [
        r"Requested by: \*eve\*",
        "Rule: production (2 of ada, bob, cy)",
        "**Vote**: bob allowed via cli at 2",
    ];
    let log = prints(owner, &["log"], &parts);
    assert_eq!(log.matches(r"UTC: see \[this\](x)").count(), 2, "{log}");

    prints(
        owner,
        &["delete", &granted],
        &["a trace of its votes stays"],
    );
    let traced = lines(owner, &[]);
    for field in [
        "id",
        "status",
        "approved",
        "asker",
        "askedAt",
        "settledAt",
        "rule",
    ] {
        assert_eq!(traced[0][field], whole[0][field], "{field}");
    }
    assert_eq!((&traced[0]["answers"], &traced[1]), (&json!([]), &whole[1]));
    let prune = ["prune", "--all", "--older-than", "0s"];
    prints(
        owner,
        &prune,
        &["Removed 2 requests.", "votes on 2 approvals"],
    );
    assert_eq!(prints(owner, &prune, &[]), "Removed 0 requests.\n");

    let log = prints(
        owner,
        &["log"],
        &[
            &parts[..],
            &["· approved", "· withdrawn", "· never settled"],
        ]
        .concat(),
    );
    assert!(
        !log.contains("Drop the table") && !log.contains("see "),
        "{log}"
    );
    assert_eq!(counts(&lines(&ada, &["--all"])), [2, 1, 1]);
    assert!(lines(owner, &["--project", "another"]).is_empty());
    assert!(lines(owner, &["--since", "0s"]).is_empty());
}
