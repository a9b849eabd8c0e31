//! Screens on an inbox that is behind a server.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::window::Window;
use super::{ASK, WHICH, out, wait_until_stored};
use crate::clients::{SERVE, Served};
use crate::harness::User;

/// A server, and a link to it that can be cut. The link keeps its port, which a restart might lose.
struct Team {
    owner: User,
    url: String,
    /// The open connections. None while the link is cut.
    link: Arc<Mutex<Option<Vec<TcpStream>>>>,
    _server: Served,
}

impl Team {
    fn start() -> Self {
        let owner = User::new();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Served::start(owner.command(&SERVE).args(["--public-url", &url]));
        let address = server.address();
        let link = Arc::new(Mutex::new(Some(Vec::new())));
        let open = Arc::clone(&link);
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                if let Some(open) = &mut *open.lock().unwrap()
                    && let Ok(far) = TcpStream::connect(address)
                {
                    carry(&near, &far);
                    carry(&far, &near);
                    open.push(near);
                }
            }
        });
        Self {
            owner,
            url,
            link,
            _server: server,
        }
    }

    fn member(&self, role: &str, name: &str) -> User {
        let mut member = User::new();
        member.variables = vec![
            ("HANDRAISE_INBOX".into(), self.url.clone()),
            ("HANDRAISE_TOKEN".into(), self.owner.token(role, name)),
        ];
        member
    }

    fn cut(&self) {
        for connection in self.link.lock().unwrap().take().unwrap() {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    fn mend(&self) {
        *self.link.lock().unwrap() = Some(Vec::new());
    }
}

fn carry(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}

#[test]
fn the_inbox_rides_out_an_outage_with_its_typing() {
    let team = Team::start();
    let id = team.owner.ask(&["What name?"]);
    let person = team.member("person", "owner");
    let window = Window::open(&person, "handraise");
    window
        .shows("Enter open")
        .enter()
        .shows("Enter done")
        .press("before");
    wait_until_stored(&team.owner, &id, "before");

    team.cut();
    window
        .shows("Trying again")
        .press(", during")
        .shows("before, during");
    window.enter().shows("Enter send").enter().shows("Not sent");
    team.owner.ask(&WHICH);
    team.mend();
    window.shows("Pending 2").hides("Trying again");
    wait_until_stored(&team.owner, &id, "before, during");
    assert_eq!(team.owner.record(&id)["status"], "pending");
    window.enter().shows("Pending 1");
    assert_eq!(
        team.owner.record(&id)["answers"][0]["text"],
        "before, during"
    );
}

#[test]
fn a_form_says_an_outage_itself_and_no_log_line_tears_it() {
    let team = Team::start();
    let person = team.member("person", "ada");
    let window = Window::open(&person, &format!("{ASK} >out"));
    window.shows("Enter choose");
    team.cut();
    window.shows("cannot be reached");
    team.mend();
    window
        .shows("The inbox is back")
        .press("2")
        .shows("(•) SQLite");
    window.enter().exits(0).shows("Answered by ada");
    assert!(!window.transcript().contains("WARN"));
    assert_eq!(out(&person), "SQLite\n");
}

#[test]
fn an_agent_token_gets_no_form_and_no_inbox() {
    let team = Team::start();
    let agent = team.member("agent", "ci");
    let window = Window::open(&agent, &format!("{ASK} >out"));
    assert!(!window.shows("Waiting for an answer").is_raw());
    let id = &team.owner.pending(1)[0];
    for command in ["inbox", "inbox --plain", &format!("answer {id}")] {
        let window = Window::open(&agent, &format!("handraise {command}"));
        window.exits(1).shows("agent token");
    }
    team.owner.run(&["answer", id, "Postgres"]).succeeds();
    assert!(!window.exits(0).transcript().contains("SQLite"));
    assert_eq!(out(&agent), "Postgres\n");
}

#[test]
fn a_person_token_opens_the_inbox_where_an_agent_token_is_stored() {
    let (team, laptop) = (Team::start(), User::new());
    let (url, token) = (&team.url, team.owner.token("agent", "ada-laptop"));
    laptop.configure(format!("inbox = {url:?}\ntoken = {token:?}"));
    let id = laptop.ask(&WHICH);
    let refused = Window::open(&laptop, "handraise");
    assert!(refused.exits(1).transcript().contains("`handraise open`"));

    let token = team.owner.token("person", "ada");
    let window = Window::open(&laptop, &format!("HANDRAISE_TOKEN={token} handraise"));
    window.shows("Enter open").enter().shows("Enter choose");
    window.press("2").shows("(•) SQLite").enter();
    let result = laptop.run(&["wait", &id, "--json"]).succeeds().json();
    assert_eq!(result["by"]["name"], "ada");
}
