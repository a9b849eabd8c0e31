//! The record of decisions, and pruning it.

use handraise::{Answer, Attachment, MASK, Via};
use handraise_inbox::Person;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{DAY, Past, which_database};
use crate::clients::Served;
use crate::harness::User;

fn answer(past: &Past, call: &Value, answer: &Answer) -> String {
    let id = past.ask(call);
    past.on(past
        .inbox
        .answer(&id, answer, &Person::new("ana", Via::Web)));
    id
}

fn sqlite() -> Answer {
    Answer::new().select("q1", ["SQLite"])
}

fn logged_ids(user: &User, flags: &[&str]) -> Vec<String> {
    let id = |line: &str| {
        serde_json::from_str::<Value>(line).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let log = user.run(&[&["log", "--json"], flags].concat()).succeeds();
    log.stdout.lines().map(id).collect()
}

#[test]
fn markdown_says_what_was_asked_what_was_decided_and_by_whom() {
    let user = User::new();
    user.configure("[deadline]\nafter = '1h'\nthen = 'recommended'");
    let mut past = Past::at(&user, "2026-01-05T09:00:00Z");
    past.asker.branch = Some("main".to_owned());
    let call = json!({"context": "Two plans:\n\n- small", "wait": false, "questions": [
        {"header": "Database", "question": "Which one?", "assume": "Postgres",
         "options": [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "preview": "shop.db"}]},
        {"header": "Name", "question": "What name?"},
        {"header": "Port", "question": "Which port?"},
    ]});
    let given = sqlite()
        .note_on("q1", "for now")
        .text("q2", "my_shop")
        .with_note("thanks");
    let (defaulted, answered) = (past.ask(&which_database()), answer(&past, &call, &given));
    let past = Past::at(&user, "2026-01-05T09:30:00Z");
    let declined = past.ask(&json!({"question": "Deploy?"}));
    past.on(past.inbox.decline(
        &declined,
        Some("not today"),
        &Person::new("ben", Via::Terminal),
    ));
    user.ask(&["Still open?"]);
    let expected = format!(
        "\
# Decisions in project

## Database, Name, Port

2026-01-05 09:00 UTC · `{answered}` · asked by cli on main · answered by ana via web

- Context:
  ```
  Two plans:

  - small
  ```
- Question: Which one?
  - Option: Postgres - A server
  - **Chosen**: SQLite
    - Preview: shop.db
  - **Note**: for now
  - Assumed, and overturned: Postgres
- Question: What name?
  - **Own words**: my\\_shop
- Question: Which port?
  - **Skipped**
- **Note**: thanks

## Deploy?

2026-01-05 09:30 UTC · `{declined}` · asked by cli · declined by ben via terminal

- Question: Deploy?
- **Reason**: not today

## Which database?

2026-01-05 10:00 UTC · `{defaulted}` · asked by cli on main · defaulted to the recommended options by its deadline

- Question: Which database?
  - Option: Postgres
  - **Chosen**: SQLite (recommended)
"
    );
    assert_eq!(user.run(&["log"]).succeeds().stdout, expected);
}

#[test]
fn a_secret_is_a_mask_and_a_file_is_its_name() {
    let user = User::new();
    let file = |name: &str| json!([{"name": name, "mediaType": "text/plain", "data": "Ynl0ZXM="}]);
    let call = json!({"attachments": file("![x](y).txt"), "questions": [
        {"question": "Key?", "secret": true},
        {"question": "Which?", "options": [{"label": "A", "attachments": file("a.txt")}, "B"]},
    ]});
    let shot = Attachment::new("=1+1\n# <b>.gif", None, &b"GIF89a"[..]).unwrap();
    let given = Answer::new().text("q1", "sk-hidden").with_attachment(shot);
    answer(&Past::ago(&user, DAY), &call, &given);
    let expected = format!(
        "\
- File: !\\[x\\](y).txt (text/plain, 5 bytes)
- Question: Key?
  - **Secret**: {MASK}
- Question: Which?
  - Option: A
    - File: a.txt (text/plain, 5 bytes)
  - Option: B
  - **Skipped**
- **Attached**: =1+1 \\# \\<b\\>.gif (image/gif, 6 bytes)
"
    );
    let log = user.run(&["log"]).succeeds().stdout;
    assert!(log.ends_with(&expected), "{log}");
    let line = user.run(&["log", "--json"]).succeeds().json();
    assert!(line["answers"][0]["text"].is_null());
    assert_eq!(line["attachments"][0]["size"], 6);
    for command in [
        &["log", "--json"][..],
        &["list", "--all"],
        &["list", "--all", "--json"],
    ] {
        let printed = user.run(command).succeeds().stdout;
        assert!(printed.contains("Key?"), "{printed}");
        assert!(
            !printed.contains("sk-hidden") && !printed.contains("Ynl0ZXM"),
            "{printed}"
        );
    }
}

#[test]
fn no_text_acts_as_markdown_or_as_an_escape_code() {
    let user = User::new();
    let mut past = Past::ago(&user, DAY);
    let line = "![x](http://127.0.0.1/x) <b>b</b> *e* ~~s~~ [l](y) &amp; \u{1b}[2J # \\";
    let lines = format!("{line}\n```\n````\n## Forged\r## Too\n> quote\n---\n<script>\n\t~~~");
    past.asker.agent = line.to_owned();
    for text in [line, &lines] {
        let call = json!({"context": text, "questions": [
            {"question": text, "options": [{"label": line, "description": text, "preview": text}, {"label": "b"}]},
        ]});
        let id = past.ask(&call);
        let label = past.on(past.inbox.get(&id)).request.questions[0].options[0]
            .label
            .clone();
        let given = Answer::new()
            .select("q1", [label])
            .text("q1", text)
            .note_on("q1", text)
            .with_note(text);
        past.on(past.inbox.answer(&id, &given, &Person::new(line, Via::Web)));
    }
    let log = user.run(&["log"]).succeeds().stdout;
    assert!(!log.contains(['\u{1b}', '\r']));
    let (mut headings, mut text) = (0, String::new());
    for event in Parser::new_ext(&log, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Text(words) => text += &words,
            Event::Start(
                Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::Strong | Tag::CodeBlock(_),
            )
            | Event::End(_)
            | Event::Code(_) => {}
            other => panic!("{other:?} in {log}"),
        }
    }
    assert_eq!(headings, 3);
    for written in [line, &lines] {
        assert!(
            text.contains(&format!(
                "Own words:{}{}",
                if written == line { " " } else { "" },
                handraise::text::printable(written)
            )),
            "{text}"
        );
    }
}

#[test]
fn json_lines_hold_the_result_and_nothing_of_this_machine() {
    let user = User::new();
    let id = answer(
        &Past::at(&user, "2026-01-05T09:00:00Z"),
        &which_database(),
        &sqlite(),
    );
    let (log, record) = (user.run(&["log", "--json"]).succeeds(), user.record(&id));
    for field in [
        "id",
        "status",
        "answers",
        "by",
        "request",
        "askedAt",
        "settledAt",
    ] {
        assert_eq!(log.json()[field], record[field]);
    }
    assert_eq!(
        log.json()["asker"],
        json!({"agent": "cli", "project": "project", "branch": null})
    );
    user.run(&["wait", &id]).succeeds();
    assert_eq!(
        user.run(&["log", "--json"]).stdout,
        log.stdout,
        "collecting changes no line"
    );
}

#[test]
fn it_covers_one_project_or_all_and_a_stretch_of_time() {
    let user = User::new();
    assert_eq!(
        user.run(&["log"])
            .succeeds()
            .says("No settled requests")
            .stdout,
        ""
    );
    let old = answer(&Past::ago(&user, DAY * 9), &which_database(), &sqlite());
    let mut past = Past::ago(&user, DAY * 2);
    past.asker.project = "example.com/acme/other".to_owned();
    let other = answer(&past, &which_database(), &sqlite());
    let recent = answer(&Past::ago(&user, DAY), &which_database(), &sqlite());
    assert_eq!(logged_ids(&user, &[]), [&*old, &recent]);
    assert_eq!(
        logged_ids(&user, &["--project", "example.com/acme/other"]),
        [&*other]
    );
    assert_eq!(
        logged_ids(&user, &["--all", "--since", "7d"]),
        [other, recent]
    );
    assert!(
        user.run(&["log", "--all"])
            .stdout
            .contains("asked by cli in example.com/acme/other")
    );
}

#[test]
fn prune_spares_what_is_recent_pending_uncollected_or_remembered() {
    let user = User::new();
    let (old, recent) = (Past::ago(&user, DAY * 100), Past::ago(&user, DAY));
    let spent = answer(&old, &which_database(), &sqlite());
    let spared = [
        old.ask(&which_database()),
        answer(&old, &which_database(), &sqlite()),
        answer(&recent, &which_database(), &sqlite()),
        answer(&old, &which_database(), &sqlite().remembered()),
    ];
    for id in [&spent, &spared[2], &spared[3]] {
        user.run(&["wait", id]).succeeds();
    }
    user.run(&["prune"]).exits(2);
    user.run(&["prune", "--older-than", "90"])
        .exits(2)
        .says("a number and a unit");
    assert_eq!(
        user.run(&["prune", "--older-than", "90d"])
            .succeeds()
            .stdout,
        "Removed 1 request.\n"
    );
    user.run(&["show", &spent]).exits(2);
    for id in &spared {
        assert_eq!(user.record(id)["id"], *id);
    }
}

#[test]
fn a_request_with_no_project_is_logged_without_one() {
    let user = User::new();
    let (token, server) = (user.token("agent", "ci"), Served::by(&user));
    let call = json!({"question": "Why?", "wait": false});
    let (_, asked) = server.call(&token, "POST /v1/requests", &call);
    user.run(&["decline", asked["id"].as_str().unwrap()])
        .succeeds();
    let log = user.run(&["log", "--all"]).succeeds().stdout;
    assert!(log.contains("asked by ci · declined"), "{log}");
}

#[test]
fn routine_stops_are_left_out_unless_asked_for() {
    let user = User::new();
    let past = Past::ago(&user, DAY);
    let allow = Answer::new().select("q1", ["Allow"]);
    let stop = |mut call: Value| {
        call["hostStop"] = "away".into();
        call
    };
    let action = json!({"action": {"tool": "Bash", "input": {"command": "ls"}}});
    let plan = stop(
        json!({"kind": "approval", "context": "Add a cache", "question": "Approve this plan?"}),
    );
    let turn = stop(json!({"kind": "turn", "context": "Tests pass.", "question": "What next?"}));
    let decisions = [
        answer(&past, &action, &allow),
        answer(&past, &plan, &allow),
        answer(&past, &stop(which_database()), &sqlite()),
        answer(&past, &turn, &Answer::new().text("q1", "Ship it")),
    ];
    answer(&past, &stop(action), &allow);
    past.on(past.inbox.withdraw(&past.ask(&plan)));
    let ana = Person::new("ana", Via::Web);
    past.on(past.inbox.decline(&past.ask(&turn), None, &ana));
    assert_eq!(logged_ids(&user, &[]), decisions);
    assert_eq!(logged_ids(&user, &["--stops"]).len(), 7);
    let log = user.run(&["log"]).stdout;
    assert!(log.contains("## Turn ended · Tests pass.") && log.contains("- Last message: Tests"));
}
