//! Answering in Slack's messages and threads.

use handraise::{Answer, Status, Via};
use handraise_inbox::Person;
use serde_json::json;

use crate::fakes::slack::{ANA, BEN, CY, STRANGER, Slack};
use crate::slack_scene::{ONLY_ANA, Scene};
use crate::world::{World, file, which_database};

#[test]
fn a_tap_chooses_and_send_sends() {
    let scene = Scene::new(&which_database());
    let message = scene.message();
    assert_eq!(message.channel, "D0ANA");
    let labels = [
        "○ 1. Postgres",
        "○ 2. SQLite",
        "✎ Open form",
        "Send",
        "☐ Remember",
        "Decline",
    ];
    assert_eq!(message.labels(), labels);
    scene.tap("Send");
    scene.slack.whispered(ANA, "Nothing to send yet");
    scene.tap("SQLite");
    scene.slack.with_button("◉ 2. SQLite");
    assert_eq!(scene.status(), Status::Pending);
    scene.tap("Send");
    // The acknowledgement came after the answer was stored, or after two seconds.
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
    let settled = scene.slack.showing("✅ Answered by Ana (U0ANA) via slack");
    assert_eq!((settled.labels().len(), &settled.ts), (0, &message.ts));
    scene.slack.tap(ANA, &message, "Open form");
    scene.slack.whispered(ANA, "settled already");
}

#[test]
fn an_askers_text_stays_text() {
    let bait = "<!channel> @here <@U0BEN> *a* :tada: &amp; https://example.com/a.png";
    let scene = Scene::new(&json!({
        "context": format!("{bait}\n```\nlet a = 1 < 2;\n```\nDone."),
        "question": bait,
        "options": [bait, "No"],
        "attachments": [file("<!here>.txt", "notes")],
    }));
    let message = scene.message();
    assert_eq!(message.text.matches(bait).count(), 3, "{}", message.text);
    assert_eq!(message.code(), ["let a = 1 < 2;"]);
    assert!(message.fallback.contains("&lt;!channel&gt;"));
    assert!(scene.form().text.contains(bait));
    scene.tap("<!channel>");
    scene.tap("Send");
    scene.slack.showing(&format!("Answer: {bait}"));
    assert_eq!(scene.slack.take_pings(), [""; 0]);
}

#[test]
fn a_long_request_is_split_and_never_cut() {
    let lines = Vec::from_iter((0..300).map(|line| format!("echo '<&>' line {line};")));
    let options = Vec::from_iter((0..25).map(|it| format!("{} {it}", "long label".repeat(12))));
    let scene = Scene::new(&json!({
        "kind": "approval", "question": "Run it?", "options": options,
        "action": {"tool": "Bash", "input": {"command": lines.join("\n")}},
    }));
    let messages = scene.slack.state().messages.clone();
    let code = Vec::from_iter(messages.iter().flat_map(|it| it.code())).concat();
    let text = String::from_iter(messages.iter().map(|it| &*it.text));
    assert!(lines.iter().all(|line| code.contains(line)));
    assert!(options.iter().all(|label| text.contains(label)));
    scene.tap("More options");
    scene.slack.with_button("25. long label");
}

#[test]
fn a_reply_in_the_thread_arrives_as_it_was_typed() {
    let scene = Scene::new(&json!({"question": "What now?"}));
    assert!(
        scene
            .slack
            .say(ANA, None, "stop")
            .starts_with("Nothing was sent.")
    );
    assert!(scene.reply("!help").contains("!decline REASON"));
    assert!(scene.reply("!note see #team").starts_with("Noted."));
    let typed = "if a < b && c > &lt; see example.com or https://a.org/?x=1&y=2 and ask a@b.org";
    assert_eq!(scene.reply(typed), "✅ Sent.");
    let entry = &scene.answer().answers[0];
    assert_eq!(entry.text.as_deref(), Some(typed));
    assert_eq!(entry.note.as_deref(), Some("see #team"));
}

#[test]
fn a_mistyped_command_and_an_edit_send_nothing() {
    let scene = Scene::new(&json!({"question": "What now?"}));
    let reply = scene.slack.write(ANA, Some(&scene.message()), "!declin");
    assert!(
        scene
            .slack
            .response_to(&reply)
            .starts_with("That is no command")
    );
    scene.slack.showing("Own words: !declin");
    scene.slack.correct(&reply, "!decline");
    scene.slack.showing("Editing a reply changes nothing");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.reply("!decline not mine"), "Declined.");
}

#[test]
fn in_a_channel_only_those_listed_answer_and_each_for_themselves() {
    let users = r#"users = ["U0ANA", "U0BEN"]"#;
    let scene = Scene::with(World::new(), Slack::in_channel(), users, &which_database());
    let (slack, message) = (&scene.slack, scene.message());
    slack.write(STRANGER, Some(&message), "@handraise Postgres");
    slack.write(ANA, None, "@handraise Postgres");
    slack.tap(STRANGER, &message, "Open form");
    slack.whispered(STRANGER, "not one of those who can answer");
    scene.tap("SQLite");
    let form = slack.open(BEN, &slack.showing("Not sent yet, by: Ana"), "Open form");
    assert!(slack.submit(&form)[0].contains("nothing was answered"));
    scene.submit(&form.choose("Choose one", &["Postgres"]));
    slack.showing("Answered by Ben (U0BEN) via slack");
}

#[test]
fn talk_in_a_channels_thread_answers_nothing() {
    let call = json!({"kind": "approval", "question": "Deploy?", "options": ["Allow", "Deny"]});
    let users = r#"users = ["U0ANA", "U0BEN"]"#;
    let scene = Scene::with(World::new(), Slack::in_channel(), users, &call);
    let (slack, message) = (&scene.slack, scene.message());
    slack.write(BEN, Some(&message), "@ana did staging pass?");
    slack.write(ANA, Some(&message), "yes");
    for user in [BEN, ANA] {
        let hint = slack.whispered(user, "not taken as an answer");
        assert_eq!(hint.thread.as_ref(), Some(&message.ts));
    }
    assert_eq!(scene.status(), Status::Pending);
    assert!(scene.reply("!note after lunch").starts_with("Noted."));
    assert_eq!(scene.reply("@handraise: yes"), "✅ Sent.");
    assert!(scene.world.get(&scene.id).result.is_approved());
}

#[test]
fn votes_show_and_an_escalation_mentions_its_people() {
    let world = World::with_rules(
        r#"[[rule]]
        name = "deploy"
        people = ["ana", "ben"]
        quorum = 2
        escalate = { after = "15m", people = ["cy"] }"#,
    );
    let people = r#"users = ["U0MAL"]
        [people]
        ana.slack = "U0ANA"
        cy.slack = "U0CY""#;
    let call = json!({"kind": "approval", "question": "Deploy?", "options": ["Allow", "Deny"]});
    let scene = Scene::with(world, Slack::in_channel(), people, &call);
    let (slack, world) = (&scene.slack, &scene.world);
    slack.tap(STRANGER, &scene.message(), "Decline");
    slack.whispered(STRANGER, r#"needs `slack = "U0MAL"`"#);
    scene.submit(&scene.form().choose("Choose one", &["Allow"]));
    slack.whispered(ANA, "Your vote is in");
    slack.showing(&world.get(&scene.id).tally(world.inbox.now()).unwrap());

    world.pass(15 * 60);
    let call = slack.showing("still waiting");
    assert_eq!(call.thread, Some(scene.message().ts));
    assert_eq!(slack.take_pings(), ["<@U0CY>"]);
    let allow = Answer::new().select("q1", ["Allow"]);
    let again = Person::new("ana", Via::Web).vouched();
    let record = world.on(world.inbox.answer(&scene.id, &allow, &again));
    assert_eq!(record.unwrap().status(), Status::Pending);
    slack.say(CY, Some(&scene.message()), "@handraise yes");
    slack.showing("Votes: ana allowed via slack, cy allowed via slack");
}

#[test]
fn a_secret_gets_no_form_and_no_reply_is_taken() {
    let scene = Scene::new(&json!({"questions": [{"question": "Password?", "secret": true}]}));
    assert_eq!(scene.message().labels(), ["Send", "Decline"]);
    assert!(
        scene
            .reply("hunter2")
            .contains("Delete your message yourself")
    );
    assert_eq!(scene.status(), Status::Pending);
    assert!(!scene.world.has_stored("hunter2"));
}

#[test]
fn without_text_it_links_to_the_page_and_opens_no_socket() {
    let (world, slack) = (World::new(), Slack::start());
    let id = world.ask(&which_database());
    let table = slack.table(&format!("{ONLY_ANA}\ntext = false"));
    let _notifier = world.run(&format!(
        "[notify]\npage_url = \"https://ask.example\"\n{table}"
    ));
    let message = slack.showing("codex has a question");
    assert!(!message.blocks.to_string().contains("database"));
    let link = &message.blocks[0]["elements"][0]["elements"][1];
    assert_eq!(link["type"], "link");
    assert!(link["url"].as_str().unwrap().ends_with(&id));
    world.answer(&id, "SQLite");
    slack.showing("Answered");
    assert_eq!(slack.count("apps.connections.open"), 0);
}
