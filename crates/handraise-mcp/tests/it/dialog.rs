#[path = "../../../handraise/tests/cases/answering.rs"]
mod table;

use handraise::{Status, Via};
use handraise_inbox::{Asker, Surface};
use handraise_mcp::{Dialog, Server, Workplace};
use serde_json::{Value, json};

use self::table::{Act, cases};
use crate::harness::{
    Desk, Host, LEGACY, MODERN, ahead, database, hasty, id, next, patient, until,
};

async fn host_with_dialog(desk: &Desk, server: Server, revision: &str) -> Host {
    Host::start(
        server,
        desk.workplace(),
        revision,
        "tester",
        json!({"elicitation": {}}),
    )
    .await
}

/// A call to `ask` whose dialog is on screen, in either generation.
pub(crate) struct Open {
    pub(crate) host: Host,
    call: u64,
    arguments: Value,
    /// The request of the server, or the result that requires input.
    sent: Value,
}

impl Open {
    pub(crate) async fn new(desk: &Desk, server: Server, revision: &str, arguments: Value) -> Self {
        let mut host = host_with_dialog(desk, server, revision).await;
        let call = host.begin_call("ask", arguments.clone()).await;
        let mut open = Self {
            host,
            call,
            arguments,
            sent: Value::Null,
        };
        open.appears(revision).await;
        open
    }

    pub(crate) async fn appears(&mut self, revision: &str) {
        self.sent = match revision {
            MODERN => self.host.response(self.call).await["result"].take(),
            _ => self.host.incoming("elicitation/create").await,
        };
    }

    pub(crate) fn form(&self) -> &Value {
        self.sent
            .get("params")
            .unwrap_or(&self.sent["inputRequests"]["answer"]["params"])
    }

    pub(crate) async fn reply(&mut self, reply: Value) {
        if let Some(id) = self.sent.get("id") {
            return self.host.send(json!({"id": id, "result": reply})).await;
        }
        let retry = json!({"name": "ask", "arguments": self.arguments,
            "requestState": self.sent["requestState"], "inputResponses": {"answer": reply}});
        self.call = self.host.begin("tools/call", retry).await;
    }

    pub(crate) async fn result(&mut self) -> Value {
        self.host.result(self.call).await
    }
}

pub(crate) fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

pub(crate) async fn closed(desk: &Desk) {
    until("the dialog to end", async || {
        desk.inbox
            .surfaces()
            .await
            .unwrap()
            .is_empty()
            .then_some(())
    })
    .await;
}

fn three_questions() -> Value {
    json!({"context": "The \u{1b}[31mshop", "questions": [
        {"id": "note", "question": "Which store?", "recommended": 1, "options": [
            {"label": "Postgres", "description": "A server", "preview": "psql\n-h db"}, {"label": "SQLite"}]},
        {"id": "q1", "question": "Which checks?", "multiSelect": true, "options": ["Lint, fast", "Te\u{1b}st", "Fuzz"]},
        {"id": "name", "question": "Which name?"}]})
}

#[tokio::test]
async fn the_dialog_passes_the_shared_cases() {
    for case in cases("dialog") {
        let mut content = json!({});
        for act in &case.acts {
            let choice = |at: &usize| format!("q{}", at + 1);
            match act {
                Act::Choose(at, options) => {
                    let question = &case.request.questions[*at];
                    let mut labels = options.iter().map(|it| &*question.options[*it].label);
                    content[choice(at)] = match question.multi_select {
                        true => labels.collect(),
                        false => labels.next().into(),
                    };
                }
                Act::Write(at, words) => content[choice(at) + "_text"] = json!(words),
                Act::NoteOnWhole(note) => content["your_note"] = json!(note),
                Act::Skip(at) => {
                    let fields = content.as_object_mut().unwrap();
                    fields.retain(|name, _| !name.starts_with(&choice(at)));
                }
                _ => unreachable!(),
            }
        }
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), LEGACY, case.call.clone()).await;
        desk.pass(5);
        open.reply(accept(content)).await;
        closed(&desk).await;
        let result = desk.all().await.remove(0).result;
        case.expect(result.status.is_settled().then(|| result.to_answer()));
    }
}

#[tokio::test]
async fn a_person_answers_with_choices_own_words_and_a_note() {
    for revision in ["2025-06-18", LEGACY, MODERN] {
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), revision, three_questions()).await;
        let form = open.form().to_string();
        for absent in ["default", "required", "\\u001b"] {
            assert!(!form.contains(absent), "{form}");
        }
        for present in [
            "shop",
            "Postgres: A server",
            "-h db",
            "SQLite (recommended)",
        ] {
            assert!(
                open.form()["message"].as_str().unwrap().contains(present),
                "{form}"
            );
        }
        let fields = open.form()["requestedSchema"]["properties"]
            .as_object()
            .unwrap();
        let names = fields.keys().cloned().collect::<Vec<_>>().join(" ");
        let mut content = json!({"q1": "SQLite", "q2_text": "and a review", "q3_text": "cart", "your_note": "for now"});
        if revision == "2025-06-18" {
            assert_eq!(names, "q1 q1_text q2_1 q2_2 q2_3 q2_text q3_text your_note");
            (content["q2_1"], content["q2_2"], content["q2_3"]) =
                (true.into(), true.into(), false.into());
        } else {
            assert_eq!(names, "q1 q1_text q2 q2_text q3_text your_note");
            content["q2"] = json!([fields["q2"]["items"]["enum"][1], "Lint, fast"]);
        }
        desk.pass(5);
        open.reply(accept(content)).await;

        let result = open.result().await;
        assert_eq!(
            result["by"],
            json!({"kind": "person", "name": "owner", "via": "host"})
        );
        assert_eq!(result["answers"][0]["selected"], json!(["SQLite"]));
        assert_eq!(
            result["answers"][1]["selected"],
            json!(["Lint, fast", "Te\u{1b}st"])
        );
        assert_eq!(result["answers"][1]["text"], "and a review");
        assert_eq!(result["answers"][2]["text"], "cart");
        assert_eq!(result["note"], "for now");
        assert_eq!(desk.all().await.len(), 1);
    }
}

#[tokio::test]
async fn the_form_suits_what_its_host_can_show() {
    let desk = Desk::new().await;
    let form = async |client: &str, call: Value| {
        let can = json!({"elicitation": {}});
        let mut host = Host::start(hasty(), desk.workplace(), MODERN, client, can).await;
        host.raw_call("ask", call).await["inputRequests"]["answer"]["params"].take()
    };
    let labels: Vec<_> = ('a'..='l')
        .map(|label| json!({"label": label, "description": "Why"}))
        .collect();
    let long =
        |n| json!({"question": format!("Which {n}?"), "multiSelect": n > 0, "options": labels});
    let call = json!({"questions": Value::from_iter((0..11).map(long))});

    let codex = form("codex-mcp-client", call.clone()).await;
    assert!(
        codex["requestedSchema"]["properties"]
            .as_object()
            .unwrap()
            .keys()
            .is_sorted()
    );
    assert!(!codex.to_string().contains("array"));

    let claude = form("claude-code", call).await;
    let fields = &claude["requestedSchema"]["properties"];
    assert!(
        claude["message"]
            .as_str()
            .unwrap()
            .starts_with("To see all of it")
    );
    assert_eq!(fields["q01"]["enumNames"][0], "a: Why");
    assert_eq!(
        fields["q02"]["items"]["anyOf"][0],
        json!({"const": "a", "title": "a: Why"})
    );
}

#[tokio::test]
async fn what_is_no_decision_leaves_the_call_waiting() {
    for revision in [LEGACY, MODERN] {
        for (seconds, reply) in [
            (0, accept(json!({"q1": "Postgres"}))),
            (0, json!({"action": "decline"})),
            (5, json!({"action": "cancel"})),
            (5, json!({"action": "accept"})),
            (5, accept(json!({}))),
            (
                5,
                accept(json!({"q1": "", "q1_text": " ", "your_note": "a note alone"})),
            ),
            (5, accept(json!({"q1": "MySQL"}))),
            (5, accept(json!({"q1": ["Postgres", "SQLite"]}))),
            (5, json!({"action": "shrug"})),
        ] {
            let desk = Desk::new().await;
            let mut open = Open::new(&desk, patient(), revision, database()).await;
            let id = desk.pending().await;
            assert_eq!(
                desk.inbox.surfaces().await.unwrap(),
                [Surface::Form(id.clone())]
            );
            desk.pass(seconds);
            open.reply(reply.clone()).await;
            closed(&desk).await;

            desk.choose(&id, "SQLite").await;
            let result = open.result().await;
            assert_eq!(result["by"]["via"], "cli", "{revision} {reply}");
            assert!(!next(&result).contains("came second"), "{revision} {reply}");
        }
    }
}

#[tokio::test]
async fn a_person_can_decline() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), revision, database()).await;
        desk.pass(5);
        open.reply(json!({"action": "decline"})).await;
        let result = open.result().await;
        assert_eq!(
            (&result["status"], &result["by"]["via"]),
            (&json!("declined"), &json!("host"))
        );
    }
}

#[tokio::test]
async fn another_surface_closes_the_dialog() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, patient(), LEGACY, database()).await;
    desk.choose(&desk.pending().await, "SQLite").await;
    assert_eq!(open.result().await["by"]["via"], "cli");
    let cancelled = open.host.incoming("notifications/cancelled").await;
    assert_eq!(cancelled["params"]["requestId"], open.sent["id"]);
    closed(&desk).await;
}

#[tokio::test]
async fn a_reply_that_comes_second_is_reported_and_kept() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, patient(), MODERN, database()).await;
    let id = desk.pending().await;
    desk.choose(&id, "SQLite").await;
    desk.pass(5);
    open.reply(accept(json!({"q1_text": "DuckDB"}))).await;
    let result = open.result().await;
    assert_eq!(result["answers"][0]["selected"], json!(["SQLite"]));
    assert!(next(&result).contains("came second"));
    let draft = desk.inbox.draft(&id, "owner").await.unwrap().unwrap();
    assert_eq!(draft.answers[0].text.as_deref(), Some("DuckDB"));
}

#[tokio::test]
async fn one_dialog_stays_open_across_waits() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, hasty(), LEGACY, database()).await;
    let asked = open.result().await;
    for _ in 0..2 {
        assert_eq!(
            open.host.call("wait", json!({"id": id(&asked)})).await["status"],
            "pending"
        );
    }
    assert!(open.host.unread.is_empty(), "{:?}", open.host.unread);

    desk.pass(5);
    open.reply(accept(json!({"q1": "SQLite"}))).await;
    closed(&desk).await;
    let record = desk.get(id(&asked)).await;
    assert_eq!(record.result.by.unwrap().via, Some(Via::Host));
    assert!(!record.collected);
}

#[tokio::test]
async fn a_dismissed_dialog_does_not_come_back() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, hasty(), MODERN, database()).await;
    open.reply(json!({"action": "cancel"})).await;
    let asked = open.result().await;
    assert_eq!(
        open.host.call("wait", json!({"id": id(&asked)})).await["status"],
        "pending"
    );
    assert_eq!(open.host.call("ask", database()).await["id"], asked["id"]);
}

#[tokio::test]
async fn a_dialog_that_cannot_be_closed_gives_way_to_other_surfaces() {
    let page = || Some(Surface::Server("http://127.0.0.1:1".into()));
    for (server, revision, surface, shown) in [
        (hasty(), MODERN, None, true),
        (hasty(), MODERN, Some(Surface::Form("another".into())), true),
        (hasty(), MODERN, Some(Surface::Inbox), false),
        (hasty(), MODERN, page(), false),
        (hasty().has_channels(true), MODERN, None, false),
        (
            hasty().has_channels(true).dialog(Dialog::On),
            MODERN,
            page(),
            true,
        ),
        (hasty().dialog(Dialog::Off), MODERN, None, false),
        (hasty().has_channels(true), LEGACY, page(), true),
        (hasty().dialog(Dialog::Off), LEGACY, None, false),
    ] {
        let desk = Desk::new().await;
        let case = format!("{server:?} {revision} {surface:?}");
        let _showing = match surface {
            Some(surface) => Some(desk.inbox.show(surface).await.unwrap()),
            None => None,
        };
        let host = host_with_dialog(&desk, server, revision).await;
        assert_eq!(shows_dialog(host, database()).await, shown, "{case}");
    }
}

#[tokio::test]
async fn no_dialog_for_an_agent_token_a_host_without_forms_or_an_agent_that_goes_ahead() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let server = hasty().dialog(Dialog::On);
        let agent = Workplace::new(desk.inbox.as_agent("ci"), || Asker::new("mcp"), "owner");
        for (workplace, modes, call) in [
            (agent, json!({}), database()),
            (desk.workplace(), json!({"url": {}}), database()),
            (desk.workplace(), json!({"form": {}}), ahead("Which?")),
        ] {
            let can = json!({"elicitation": modes});
            let host = Host::start(server.clone(), workplace, revision, "tester", can).await;
            assert!(!shows_dialog(host, call).await);
        }
    }
}

#[tokio::test]
async fn no_dialog_for_a_secret_or_for_files() {
    let file = json!([{"name": "plan.txt", "data": "aGk="}]);
    for revision in [LEGACY, MODERN] {
        for call in [
            json!({"questions": [{"question": "Which key?", "secret": true}]}),
            json!({"question": "Like this?", "attachments": file}),
            json!({"question": "Which?", "options": ["A", {"label": "B", "attachments": file}]}),
        ] {
            let desk = Desk::new().await;
            let server = desk.local(hasty().dialog(Dialog::On));
            assert!(!shows_dialog(host_with_dialog(&desk, server, revision).await, call).await);
        }
    }
}

#[tokio::test]
async fn a_reply_is_not_taken_where_the_dialog_is_off() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, hasty(), MODERN, database()).await;
    open.host = host_with_dialog(&desk, hasty().dialog(Dialog::Off), MODERN).await;
    desk.pass(5);
    open.reply(accept(json!({"q1": "SQLite"}))).await;
    assert_eq!(
        desk.get(id(&open.result().await)).await.status(),
        Status::Pending
    );
}

async fn shows_dialog(mut host: Host, call: Value) -> bool {
    let result = host.raw_call("ask", call).await;
    assert_ne!(result["isError"], true, "{result}");
    host.sync().await;
    let requested = host
        .unread
        .iter()
        .any(|sent| sent["method"] == "elicitation/create");
    requested || result["resultType"] == "input_required"
}

#[tokio::test]
async fn a_dialog_shows_the_action_and_grants_only_a_bare_allow() {
    let call = json!({"action": {"tool": "Bash", "input": {"command": "rm *.tmp\u{200b} *.log"}}});
    for (form, approved) in [
        (json!({"q1": "Allow"}), true),
        (json!({"q1": "Allow", "q1_text": "no, wait"}), false),
        (json!({"q1": "Deny"}), false),
    ] {
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), LEGACY, call.clone()).await;
        let message = open.form()["message"].as_str().unwrap();
        assert!(message.contains(r"$ rm *.tmp\u{200b} *.log"), "{message}");
        desk.pass(2);
        open.reply(accept(form)).await;
        assert_eq!(open.result().await["approved"], approved);
    }
}

#[tokio::test]
async fn a_dialog_that_cuts_its_message_is_not_used_for_an_action() {
    let (desk, can) = (Desk::new().await, json!({"elicitation": {}}));
    let mut host = Host::start(hasty(), desk.workplace(), MODERN, "claude-code", can).await;
    let call = host
        .begin_call("ask", json!({"action": {"tool": "deploy"}}))
        .await;
    assert_eq!(host.result(call).await["status"], "pending");
}

#[tokio::test]
async fn the_field_for_own_words_takes_the_place_of_a_catch_all() {
    let desk = Desk::new().await;
    let call = json!({"question": "Which queue?", "options": ["Redis", "Other", "NATS"]});
    let mut open = Open::new(&desk, patient(), LEGACY, call).await;
    let fields = &open.form()["requestedSchema"]["properties"];
    assert_eq!(fields["q1"]["enum"], json!(["Redis", "NATS"]));
    assert_eq!(
        fields["q1_text"]["title"],
        "Question 1: Other, in your own words"
    );
    desk.pass(5);
    open.reply(accept(json!({"q1": "Other"}))).await;
    closed(&desk).await;
    assert_eq!(desk.all().await[0].status(), Status::Pending);
}
