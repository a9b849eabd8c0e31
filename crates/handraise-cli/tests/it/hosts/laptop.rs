//! A laptop whose config stores a server and a token, as the guide to a team's server has it.

use std::fs;

use crate::clients::Served;
use crate::harness::{Output, Running, User};

const DANGER: &str = "this machine's agents can approve their own requests";
const REMEDY: &str = "handraise token create --role agent";
const ADVICE: &str =
    "run `handraise open` to see what they ask. Sign in there with your person token.\n";

struct Team {
    owner: User,
    laptop: User,
    server: Served,
    agent_token: String,
    person_token: String,
}

impl Team {
    fn new() -> Self {
        let owner = User::new();
        Self {
            laptop: User::new(),
            server: Served::by(&owner),
            agent_token: owner.token("agent", "ada-laptop"),
            person_token: owner.token("person", "ada"),
            owner,
        }
    }

    /// Runs one command on the laptop with this token in its environment.
    fn run_with(&self, token: &str, args: &[&str]) -> Output {
        Running::start(self.laptop.command(args).env("HANDRAISE_TOKEN", token)).finish()
    }

    fn set_up_with(&self, token: &str) -> Output {
        let setup = ["setup", "claude-code", "--inbox", &self.server.url];
        self.run_with(token, &setup).succeeds()
    }

    fn stores(&self, token: &str) -> bool {
        let config = fs::read_to_string(self.laptop.state().join("config.toml"));
        config.is_ok_and(|config| config.contains(token))
    }
}

#[test]
fn setup_with_an_agent_token_leads_to_the_page() {
    let team = Team::new();
    let set_up = team.set_up_with(&team.agent_token);
    assert!(set_up.stdout.ends_with(ADVICE), "{set_up:?}");
    assert_eq!(set_up.stderr, "");
    let later = team.laptop.run(&["setup", "gemini"]).succeeds();
    assert!(later.stdout.ends_with(ADVICE), "{later:?}");
    assert_eq!(later.stderr, "");
}

#[test]
fn setup_stores_a_person_token_with_a_warning() {
    let team = Team::new();
    let setup = ["setup", "claude-code", "--inbox", &team.server.url];
    let dry_run = team.run_with(&team.person_token, &[&setup[..], &["--dry-run"]].concat());
    dry_run.succeeds().says(DANGER);
    assert!(!team.stores(&team.person_token));

    let set_up = team.set_up_with(&team.person_token);
    set_up.says(DANGER).says(REMEDY);
    assert!(team.stores(&team.person_token));
    team.laptop.run(&setup).succeeds().says(DANGER);
    team.laptop.run(&setup[..2]).succeeds().says(DANGER);
}

#[test]
fn setup_stores_a_token_that_it_cannot_check() {
    let mut team = Team::new();
    team.set_up_with("hr_wrong")
        .says("could not confirm the token");
    team.server.running.child.kill().unwrap();
    team.server.running.child.wait().unwrap();
    let set_up = team.set_up_with(&team.agent_token);
    assert!(set_up.stdout.contains("`handraise doctor` checks"));
    assert!(set_up.stdout.ends_with(ADVICE), "{set_up:?}");
    set_up.says("could not confirm the token");
    assert!(team.stores(&team.agent_token));
}

#[test]
fn doctor_warns_of_a_stored_person_token_once_a_host_is_set_up() {
    let team = Team::new();
    let warns = |report: Output| {
        let is_it = |line: &str| line.starts_with("warn  token") && line.contains(DANGER);
        report.stdout.lines().any(is_it)
    };
    let (url, token) = (&team.server.url, &team.person_token);
    (team.laptop).configure(format!("inbox = {url:?}\ntoken = {token:?}"));
    assert!(!warns(team.laptop.run(&["doctor"])));

    team.set_up_with(&team.person_token);
    assert!(warns(team.laptop.run(&["doctor"]).succeeds()));
    assert!(warns(team.run_with(&team.agent_token, &["doctor"])));

    team.set_up_with(&team.agent_token);
    assert!(!warns(team.laptop.run(&["doctor"]).succeeds()));
    assert!(!warns(team.run_with(&team.person_token, &["doctor"])));
}

#[test]
fn open_with_an_agent_token_gives_the_page_and_signs_nobody_in() {
    let team = Team::new();
    team.set_up_with(&team.agent_token);
    let (own, others) = (team.laptop.ask(&["Why?"]), team.owner.ask(&["How?"]));
    for (args, place) in [
        (&["open"][..], String::new()),
        (&["open", "--print", &own[..5]], format!("#request={own}")),
        (&["open", &others], format!("#request={others}")),
    ] {
        let opened = team.laptop.run(args).succeeds().says("your person token");
        assert_eq!(opened.stdout, format!("{}/{place}\n", team.server.url));
    }
    for no_id in ["", "a b&x"] {
        team.laptop.run(&["open", no_id]).exits(2);
    }
    let signed_in = team.run_with(&team.person_token, &["open"]).succeeds();
    assert!(signed_in.stdout.contains("#sign-in="), "{signed_in:?}");
}

#[test]
fn only_a_person_token_for_the_one_command_answers() {
    let team = Team::new();
    team.set_up_with(&team.agent_token);
    let (own, others) = (team.laptop.ask(&["Why?"]), team.owner.ask(&["How?"]));
    for (args, code) in [
        (&["inbox", "--plain"][..], 1),
        (&["answer"], 1),
        (&["answer", &own, "Because"], 1),
        (&["decline", &own], 1),
        (&["answer", &others, "So"], 2),
        (&["decline", &others], 2),
    ] {
        let refused = team.laptop.run(args).exits(code);
        refused.says("`handraise open`").says("HANDRAISE_TOKEN=");
    }
    let answer = ["answer", &own, "Because"];
    team.run_with(&team.person_token, &answer).succeeds();
    assert_eq!(team.laptop.record(&own)["by"]["name"], "ada");
    assert!(team.stores(&team.agent_token) && !team.stores(&team.person_token));
}
