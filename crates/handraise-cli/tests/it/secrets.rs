//! A secret goes to its asker, once, and nowhere else.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::attention::fakes::{Receiver, Telegram};
use crate::clients::Served;
use crate::harness::{Output, User, eventually};

/// It has only letters and digits, so no escape in JSON, a URL or Markdown changes it.
const SECRET: &str = "zq7Xw2Lk9Vb4Nm8Rt5Yp3Hd6";
/// An ordinary note on the same answer. Wherever it is found, a secret that leaked would be too.
const NOTE: &str = "rotatedlastmonday";

fn answer() -> Value {
    json!({"answers": [{"id": "q1", "text": SECRET}], "note": NOTE})
}

fn give_secret(person: &User, id: &str) -> Output {
    let args = ["answer", id, "--json", "--file", "-"];
    person
        .run_with_input(&args, answer().to_string())
        .succeeds()
}

/// All that was stored, printed or sent, each with the name of its place.
#[derive(Default)]
struct Traces(Vec<(String, String)>);

impl Traces {
    fn add(&mut self, place: &str, seen: &impl std::fmt::Debug) {
        self.0.push((place.to_owned(), format!("{seen:?}")));
    }

    fn add_files(&mut self, folder: &Path) {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                self.add_files(&path);
            // A lock file may go at any moment.
            } else if let Ok(bytes) = fs::read(&path) {
                let text = String::from_utf8_lossy(&bytes).into_owned();
                self.0.push((path.display().to_string(), text));
            }
        }
    }

    /// What commands and the API say of the request.
    fn add_views(&mut self, owner: &User, server: &Served, token: &str, id: &str) {
        let commands = "list --all,list --all --json,list --all --search API --json,show ID,show ID --json,\
            log --all,log --all --json,export,remembered";
        for command in commands.split(',') {
            let line = command.replace("ID", id);
            self.add(
                command,
                &owner.run(&Vec::from_iter(line.split(' '))).succeeds(),
            );
        }
        for route in [
            "requests",
            "summaries",
            "requests/ID",
            "requests/ID/view",
            "requests/ID/result",
            "requests/ID/draft",
        ] {
            let request = format!("GET /v1/{}", route.replace("ID", id));
            let (status, body) = server.call(token, &request, &Value::Null);
            assert_eq!(status, 200, "{request}: {body}");
            self.add(route, &body);
        }
        let found = owner.run(&["list", "--all", "--json", "--search", SECRET]);
        assert_eq!(found.succeeds().json(), json!([]));
    }

    /// The places that hold `text`: as it is, in lower case as a search index has it, in hex or in base64.
    fn holding(&self, text: &str) -> Vec<&str> {
        // Base64 depends on where in a group of three bytes a text starts.
        let in_base64 = |skipped: usize| {
            let whole_groups = (text.len() - skipped) / 3 * 3;
            BASE64_STANDARD.encode(&text[skipped..skipped + whole_groups])
        };
        let mut forms = vec![
            text.to_owned(),
            text.to_lowercase(),
            hex::encode(text),
            hex::encode_upper(text),
        ];
        forms.extend((0..3).map(in_base64));
        let found =
            (self.0.iter()).filter(|(_, seen)| forms.iter().any(|form| seen.contains(form)));
        found.map(|(place, _)| place.as_str()).collect()
    }
}

#[test]
fn the_search_finds_a_secret_in_each_form() {
    let (user, mut traces) = (User::new(), Traces::default());
    let encoded =
        ["", "a", "ab"].map(|before| BASE64_STANDARD.encode(format!("{before}{SECRET}!")));
    for (number, text) in [SECRET.into(), hex::encode(SECRET)]
        .iter()
        .chain(&encoded)
        .enumerate()
    {
        let bytes = [b"\xff\0", text.as_bytes()].concat();
        fs::write(user.project().join(number.to_string()), bytes).unwrap();
    }
    traces.add_files(&user.home());
    assert_eq!(traces.holding(SECRET).len(), 5);
}

#[test]
fn a_collected_secret_is_in_no_file_output_log_or_notice() {
    let (mut owner, webhook, telegram) = (User::new(), Receiver::start(), Telegram::start());
    owner
        .variables
        .push(("HANDRAISE_LOG".into(), "trace".into()));
    let events = "events = ['request.pending', 'request.settled']\n";
    let command = "[notify.command]\nrun = ['sh', '-c', 'cat >> seen']\n";
    owner.configure([&webhook.webhook(), events, command, &telegram.table()].concat());
    let (agent, person) = (owner.token("agent", "ci"), owner.token("person", "ada"));
    let server = Served::by(&owner);
    let mut remote = server.client(&agent);
    remote.variables.extend(owner.variables.clone());
    let mut traces = Traces::default();

    for (round, asker) in [&owner, &remote].into_iter().enumerate() {
        let question = format!("The API key of service {round}?");
        let id = asker.ask(&[&question, "--secret"]);
        webhook.await_posts(2 * round + 1);
        telegram.showing(&question);
        let draft = format!("/v1/requests/{id}/draft");
        for (method, body) in [
            ("PATCH", json!({"seen": {}, "draft": answer()})),
            ("PUT", answer()),
        ] {
            let (status, saved) = server.call(&person, &format!("{method} {draft}"), &body);
            assert!(status < 300, "{method}: {saved}");
            traces.add("a draft's save", &saved);
        }
        traces.add_views(&owner, &server, &person, &id);
        traces.add_files(&owner.home());

        if round == 0 {
            traces.add("answer", &give_secret(&owner, &id));
        } else {
            let (status, body) = server.call(
                &person,
                &format!("POST /v1/requests/{id}/answer"),
                &answer(),
            );
            assert_eq!(status, 200, "{body}");
            traces.add("answer", &body);
        }
        webhook.await_posts(2 * round + 2);
        traces.add_views(&owner, &server, &person, &id);

        let collected = asker.run(&["wait", &id]).succeeds();
        assert_eq!(collected.stdout, format!("{SECRET}\n"));
        traces.add("the asker's standard error", &collected.stderr);
        traces.add(
            "a second wait",
            &asker.run(&["wait", &id, "--json"]).exits(1),
        );
        traces.add_views(&owner, &server, &person, &id);
        // The server still runs, so the database's log has not been folded in by its closing.
        traces.add_files(&owner.home());
        traces.add_files(&remote.home());
    }
    telegram.showing("Answered by ada");
    eventually("the command has run", || {
        fs::metadata(owner.state().join("seen")).ok()
    });
    traces.add("webhook", &webhook.posts());
    traces.add("telegram", &telegram.chat().messages);
    traces.add(
        "the server's log",
        &(server.running.stdout(), server.running.stderr()),
    );
    server.kill();
    traces.add_files(&owner.home());

    assert_eq!(traces.holding(SECRET), [""; 0]);
    let with_note = traces.holding(NOTE);
    for place in [
        "inbox.db",
        "export",
        "log --all",
        "show ID",
        "requests/ID/draft",
        "answer",
        "webhook",
        "telegram",
    ] {
        let is_searched = with_note.iter().any(|found| found.contains(place));
        assert!(
            is_searched,
            "the note is not in {place}, only in {with_note:?}"
        );
    }
}

#[test]
fn a_secret_is_printed_once_and_no_repeat_passes_for_it() {
    let user = User::new();
    let ask = ["ask", "The API key?", "--secret", "--key", "api"];
    let asker = user.start(&ask);
    let id = user.pending(1).remove(0);
    give_secret(&user, &id);
    assert_eq!(asker.finish().succeeds().stdout, format!("{SECRET}\n"));
    for again in [&ask[..], &["wait", &id]] {
        let output = user
            .run(again)
            .exits(1)
            .says("was collected, and cannot be fetched again");
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn another_token_neither_gets_a_secret_nor_uses_it_up() {
    let owner = User::new();
    let (agent, person) = (owner.token("agent", "ci"), owner.token("person", "ada"));
    let server = Served::by(&owner);
    let (asker, person) = (server.client(&agent), server.client(&person));
    let id = asker.ask(&["The API key?", "--secret"]);
    give_secret(&person, &id);
    person
        .run(&["wait", &id])
        .exits(1)
        .says("only to the token that asked");
    let result = asker.run(&["wait", &id, "--json"]).succeeds().json();
    assert_eq!(result["answers"][0]["text"], SECRET);
}

#[test]
fn a_dialect_gets_a_file_which_goes_with_its_request() {
    let user = User::new();
    let call = json!({"questions": [{"id": "q1", "header": "Key", "question": "The API key?", "isSecret": true}]});
    let asked = user.run_with_input(&["ask", "--no-wait", "--file", "-"], call.to_string());
    let id = asked.succeeds().stdout.trim().to_owned();
    give_secret(&user, &id);
    let output = user
        .run(&["wait", &id, "--dialect", "codex", "--json"])
        .succeeds();
    assert!(!format!("{output:?}").contains(SECRET), "{output:?}");
    let result = output.json();
    let file = result["answers"][0]["file"].as_str().unwrap();
    assert_eq!(fs::read_to_string(file).unwrap(), SECRET);
    assert!(
        result["dialect"]
            .as_str()
            .unwrap()
            .contains("is in the file")
    );
    user.run(&["delete", &id]).succeeds();
    assert!(!Path::new(file).exists());
}

#[cfg(unix)]
#[test]
fn a_secret_that_is_typed_here_reaches_the_script_and_never_the_screen() {
    use crate::terminal::window::Window;
    for redirection in [" >out", ""] {
        let user = User::new();
        let window = Window::open(
            &user,
            &format!("handraise ask 'The API key?' --secret{redirection}"),
        );
        window.shows("Enter done").press(SECRET).shows("••");
        window.enter().shows("Enter send").enter().exits(0);
        assert!(!window.transcript().contains(SECRET));
        let mut traces = Traces::default();
        traces.add_files(&user.home());
        let [place] = traces.holding(SECRET)[..] else {
            panic!("it is in {:?}", traces.holding(SECRET));
        };
        assert_eq!(fs::read_to_string(place).unwrap().trim(), SECRET);
        match redirection {
            "" => assert!(window.transcript().contains(place)),
            _ => assert!(place.ends_with("/out")),
        }
    }
}
