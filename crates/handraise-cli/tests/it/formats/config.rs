//! The values in a config of 0.1.0 take effect.

use std::fs;

use jiff::Timestamp;
use scripted_model::{Api, ScriptedModel, Turn};
use serde_json::{Value, json};

use super::{assert_keeps, enter_the_shop, entries, files, read, write};
use crate::attention::fakes::{BEN, Receiver, Telegram};
use crate::clients::{Mcp, Served};
use crate::harness::{User, eventually};
use crate::web::{CERTIFICATE, KEY, http};

const WHICH: [&str; 5] = ["Which database?", "-o", "Postgres", "-o", "SQLite"];

/// A user with that config, and a stand-in for each server that it names.
struct Configured {
    user: User,
    webhook: Receiver,
    ntfy: Receiver,
    telegram: Telegram,
    model: ScriptedModel,
}

impl Configured {
    fn new() -> Self {
        Self::with_model([])
    }

    fn with_model(turns: impl IntoIterator<Item = Turn>) -> Self {
        let (webhook, ntfy) = (Receiver::start(), Receiver::start());
        let telegram = Telegram::in_chat(-100);
        let model = ScriptedModel::start(turns).judging(|_| Turn::text("vague"));
        let config = read("0.1.0/config.toml")
            .replace("http://webhook.invalid", webhook.url())
            .replace("http://ntfy.invalid", ntfy.url())
            .replace("http://telegram.invalid", telegram.url())
            .replace("http://model.invalid", &model.base_url(Api::OpenAiChat));
        let user = User::new();
        user.configure(config);
        Self {
            user,
            webhook,
            ntfy,
            telegram,
            model,
        }
    }
}

/// A notifier would outlive the test for a pending request, and fall back to the default settings.
impl Drop for Configured {
    fn drop(&mut self) {
        let pending = self.user.run(&["list", "--json"]).stdout;
        for record in serde_json::from_str::<Vec<Value>>(&pending).unwrap_or_default() {
            self.user.run(&["decline", record["id"].as_str().unwrap()]);
        }
    }
}

#[test]
fn the_inbox_and_its_token() {
    let (operator, user) = (User::new(), User::new());
    let server = Served::by(&operator);
    user.configure(
        read("0.1.0/client.toml")
            .replace("http://server.invalid", &server.url)
            .replace("hr_not_a_secret", &operator.token("agent", "ci")),
    );
    let id = user.ask(&WHICH);
    assert_eq!(operator.record(&id)["asker"]["agent"], "ci");
}

#[test]
fn the_name() {
    let Configured { user, .. } = &Configured::new();
    let id = user.ask(&WHICH);
    user.run(&["answer", &id, "SQLite"]).succeeds();
    assert_eq!(user.record(&id)["by"]["name"], "maintainer");
}

#[test]
fn the_deadlines() {
    let Configured { user, .. } = &Configured::new();
    let call = json!({"question": "Which?", "options": ["A", "B"], "recommended": 1});
    write(&user.project().join("call.json"), call.to_string());
    // Gives the seconds until the deadline, and whether it takes the recommendation.
    let rule = |agent: &str| {
        let id = user.ask(&["--file=call.json", "--agent", agent]);
        let requests = entries(&user.run(&["export"]).succeeds().stdout, "request");
        let entry = requests.iter().find(|entry| entry["record"]["id"] == id)?;
        let time = |name: &str| entry["record"][name].as_str()?.parse::<Timestamp>().ok();
        let wait = time("expiresAt")?.duration_since(time("askedAt")?);
        Some((wait.as_secs(), entry["defaults"] == true))
    };
    assert_eq!(rule("any"), Some((7200, true)));
    assert_eq!(rule("ci"), Some((1800, false)));
    assert_eq!(rule("nightly"), Some((1, true)));
    enter_the_shop(user);
    assert_eq!(rule("ci"), None);
}

#[test]
fn the_channels() {
    let configured = Configured::new();
    let user = &configured.user;
    let id = user.ask(&WHICH);

    let notice = configured.ntfy.await_posts(1).remove(0);
    assert_eq!(notice.header("authorization"), "Bearer tk_not_a_secret");
    let link = format!("https://page.example/#request={id}");
    let expected = json!({"topic": "topic", "priority": 4, "click": link});
    assert_keeps(&notice.json(), &expected, "ntfy");
    assert!(!notice.body.contains("database"), "{notice:?}");

    let seen: Value = eventually("the command has run", || {
        serde_json::from_slice(&fs::read(user.state().join("seen")).ok()?).ok()
    });
    assert_eq!((&seen["id"], &seen["request"]), (&json!(id), &Value::Null));

    let posted = configured.webhook.await_posts(1).remove(0).json();
    assert_eq!(posted["data"]["request"], user.record(&id)["request"]);

    let message = configured.telegram.showing("Which database?");
    configured.telegram.tap(BEN, &message, "SQLite");
    assert_eq!(user.run(&["wait", &id]).succeeds().stdout, "SQLite\n");

    let paths = configured.webhook.posts().into_iter().map(|post| post.path);
    assert_eq!(paths.collect::<Vec<_>>(), ["/now"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_desktop() {
    let mut configured = Configured::new();
    let user = &mut configured.user;
    let bus = user.home().join("bus");
    let shown = crate::attention::session_bus::listen(&bus);
    user.variables = vec![
        ("DISPLAY".into(), "no-such-display".into()),
        (
            "DBUS_SESSION_BUS_ADDRESS".into(),
            format!("unix:path={}", bus.display()),
        ),
    ];
    let page = user.run(&["notify", "test", "page"]);
    page.exits(2).says("turned off");
    let id = user.ask(&WHICH);
    let (_, body) = eventually("it is shown", || shown.lock().unwrap().first().cloned());
    assert!(body.contains(&id) && !body.contains("database"), "{body}");
}

#[test]
fn the_mcp_server() {
    let Configured { user, .. } = &Configured::new();
    let server = Mcp::with_dialog(user, &[]);
    server.ask(1);
    assert_eq!(server.result(1)["structuredContent"]["status"], "pending");
    assert!(!server.running.stdout().contains("elicitation/create"));
}

#[tokio::test]
async fn the_web_server() {
    let Configured { user, .. } = &Configured::new();
    write(&user.state().join("cert.pem"), CERTIFICATE);
    write(&user.state().join("key.pem"), KEY);
    let (agent, person) = (user.token("agent", "ci"), user.token("person", "owner"));
    let server = Served::start(&mut user.command(&["serve", "--no-link"]));
    assert!(server.url.starts_with("https://127.0.0.1:"));
    assert_ne!(server.address().port(), 4263);
    let post = async |host: &str, path: &str, body: Value| {
        let request = http().post(format!("{}{path}", server.url)).json(&body);
        let request = request.header("host", host).bearer_auth(&agent);
        request.send().await.unwrap()
    };

    for (host, question, status) in [
        ("other.example", "Why?".to_owned(), 403),
        ("ask.example", "x".repeat(500), 413),
        ("inbox.example", "Why?".to_owned(), 201),
        ("ask.example", "When?".to_owned(), 429),
    ] {
        let response = post(host, "/v1/requests?wait=600", json!({"question": question})).await;
        assert_eq!(response.status(), status, "{host}");
    }

    let sign_in = |secret: &str| post("ask.example", "/sign-in", json!({"secret": secret}));
    let signed_in = sign_in(&person).await;
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("Max-Age=3600;"), "{cookie}");
    assert_eq!(sign_in("mistyped").await.status(), 401);
    assert_eq!(sign_in("mistyped").await.status(), 429);
}

#[test]
#[cfg(unix)]
fn the_terminal() {
    let Configured { user, .. } = &Configured::new();
    let window = crate::terminal::window::Window::open(user, "handraise");
    window.shows("No agent is waiting");
    user.ask(&WHICH);
    window.until("counted", |window| window.heard().title == "(1) handraise");
    assert_eq!(window.heard().bells, 0);
    let mouse_on = "\x1b[?1000h";
    assert!(!window.transcript().contains(mouse_on));
}

#[test]
fn the_agent() {
    let bash = |command| Turn::call("bash", json!({"command": command}));
    let busy = Turn::error(503, "busy").retry_after(0);
    let turns = [
        bash("touch allowed"),
        bash("touch refused"),
        busy.clone(),
        busy,
    ];
    let Configured { user, model, .. } = &Configured::with_model(turns);
    user.run(&["run", ".", "Improve things"]).exits(1);

    let requests = model.requests();
    assert_eq!(requests.len(), 4, "a failure is tried again once");
    let expected = json!({"model": "gpt-4.1", "temperature": 0.5});
    assert_keeps(&requests[0].body, &expected, "request");
    assert!(user.project().join("allowed").exists() && !user.project().join("refused").exists());

    let runs = files(&user.state().join("runs")).into_values();
    let run: Option<Value> = runs.flat_map(|run| serde_json::from_slice(&run)).next();
    let expected = json!({
        "ask": "never", "approval": "delegated", "maxSteps": 7, "maxQuestions": 3,
        "maxSearches": 2, "commandTimeout": {"secs": 300},
    });
    assert_keeps(&run.unwrap()["setup"]["settings"], &expected, "settings");
}
