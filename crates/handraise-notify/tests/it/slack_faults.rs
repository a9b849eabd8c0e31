//! Slack's socket and rate limits, and mistakes in the set-up.

use handraise::{Answer, Status};
use serde_json::{Value, json};

use crate::fakes::eventually;
use crate::fakes::slack::{ANA, APP_TOKEN, BOT_TOKEN, CHANNEL, Fault, PRIVATE, Slack, UNJOINED};
use crate::slack_scene::{ONLY_ANA, Scene};
use crate::world::{World, read_settings, which_database};

#[test]
fn it_reconnects_however_the_socket_ends() {
    let scene = Scene::new(&which_database());
    let slack = &scene.slack;
    let reopens = |end: &dyn Fn()| {
        let before = slack.state().opened;
        end();
        eventually("a new socket", || {
            (slack.state().opened > before).then_some(())
        });
    };
    reopens(&|| slack.disconnect("refresh_requested"));
    reopens(&|| slack.disconnect("link_disabled"));
    (slack.state().faults).push(("apps.connections.open", Fault::Status(502)));
    reopens(&|| slack.cut());
    reopens(&|| slack.freeze());
    slack.send_raw("junk");
    // After a warning both sockets are open, and Slack takes turns between them.
    reopens(&|| slack.disconnect("warning"));
    slack.await_connections(2);
    scene.tap("SQLite");
    scene.tap("Send");
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
}

#[test]
fn a_reply_that_comes_again_acts_once_even_after_a_restart() {
    let mut scene = Scene::new(&which_database());
    assert!(scene.reply("!send").starts_with("Nothing to send yet"));
    scene.tap("SQLite");
    scene.slack.redeliver();
    scene.slack.await_acknowledgement();
    scene.notifier = None;
    scene.slack.await_connections(0);
    scene.notifier = Some(scene.world.run(&scene.slack.table(ONLY_ANA)));
    scene.slack.redeliver();
    scene.tap("Postgres");
    scene.slack.with_button("◉ 1. Postgres");
    assert_eq!(scene.status(), Status::Pending);
}

#[test]
fn a_reply_that_arrives_late_does_not_send_what_was_chosen_since() {
    let scene = Scene::new(&which_database());
    scene.tap("SQLite");
    let event = json!({
        "type": "message", "channel": "D0ANA", "user": ANA, "text": "!send",
        "ts": format!("{}.000100", jiff::Timestamp::now().as_second() - 300),
        "thread_ts": scene.message().ts,
    });
    let payload = json!({"type": "event_callback", "event_id": "EvLate", "event": event});
    let envelope = json!({"type": "events_api", "envelope_id": "raw", "payload": payload});
    scene.slack.send_raw(&envelope.to_string());
    scene.slack.showing("after something that you did later");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.reply("!send"), "✅ Sent.");
}

#[test]
fn a_notifier_answers_the_last_reply_before_it_leaves() {
    let (world, slack) = (World::new(), Slack::start());
    let id = world.ask(&which_database());
    let table = slack.table(ONLY_ANA);
    world.send_due(&table);
    slack.write(ANA, Some(&slack.with_button("Send")), "2");
    world.run_until_idle(&table).await_end();
    assert_eq!(world.get(&id).status(), Status::Answered);
    slack.showing("✅ Sent.");
    slack.await_acknowledgement();
    slack.await_connections(0);
}

#[test]
fn a_post_that_hangs_holds_up_no_answer() {
    let scene = Scene::new(&which_database());
    scene.slack.state().stalled = Some("chat.postMessage");
    scene.slack.write(ANA, None, "!help");
    scene.submit(&scene.form().choose("Choose one", &["SQLite"]));
    assert_eq!(scene.answer(), Answer::new().select("q1", ["SQLite"]));
}

#[test]
fn a_form_that_cannot_open_says_so() {
    let scene = Scene::new(&which_database());
    (scene.slack.state().faults).push(("views.open", Fault::Error("expired_trigger_id")));
    scene.tap("Open form");
    scene.slack.whispered(ANA, "press the button again");
}

#[test]
fn it_keeps_the_pace_and_sits_a_rate_limit_out() {
    let slack = Slack::start();
    slack.state().paced = true;
    (slack.state().faults).push(("chat.postMessage", Fault::RateLimited(2)));
    let questions = Vec::from_iter((1..=5).map(|it| json!({"question": format!("Q{it}?")})));
    let scene = Scene::with(
        World::new(),
        slack,
        ONLY_ANA,
        &json!({"questions": questions}),
    );
    assert_eq!(scene.slack.count("chat.postMessage"), 1 + 5);
}

#[test]
fn the_manifests_scopes_are_enough_and_none_is_spare() {
    let manifest = include_str!("../../src/channel/slack/manifest.json");
    let manifest: Value = serde_json::from_str(manifest).unwrap();
    let listed = manifest["oauth_config"]["scopes"]["bot"]
        .as_array()
        .unwrap();
    let (world, slack) = (World::new(), Slack::start());
    let mut scopes = slack.state().scopes.clone();
    scopes.retain(|scope| listed.contains(&json!(scope)));
    assert_eq!(scopes.len(), listed.len());
    let test_everywhere = || {
        world.test(&slack.table(ONLY_ANA))?;
        world.test(&slack.table(&format!("{ONLY_ANA}\nchannel = {CHANNEL:?}")))?;
        world.test(&slack.table(&format!("{ONLY_ANA}\nchannel = {PRIVATE:?}")))
    };
    for lacking in &scopes {
        slack.state().scopes = scopes.iter().copied().filter(|it| it != lacking).collect();
        let advice = test_everywhere().unwrap_err();
        assert!(
            advice.contains(&format!("add the scope {lacking}")),
            "{advice}"
        );
    }
    slack.state().scopes = scopes;
    assert_eq!(test_everywhere(), Ok(()));
    assert_eq!(slack.state().opened, 0);
}

#[test]
fn a_test_names_each_mistake_in_the_set_up() {
    let (world, slack) = (World::new(), Slack::start());
    let good = slack.table(ONLY_ANA);
    for (table, advice) in [
        (good.replace(BOT_TOKEN, "xoxb-old"), "check `bot_token`"),
        (good.replace(APP_TOKEN, "xapp-old"), "check `app_token`"),
        (
            good.replace(APP_TOKEN, "xapp-1-A0ELSE-1-a"),
            "of different apps",
        ),
        (good.replace(ANA, "U0GONE"), "check the ids in `users`"),
        (format!("{good}channel = {UNJOINED:?}"), "/invite"),
        (slack.table(""), "Copy member ID"),
        (
            slack.table(&format!("channel = {CHANNEL:?}")),
            "Copy member ID",
        ),
        (
            slack.table(r#"users = ["U0ANA", "U0BEN"]"#),
            "need a `channel`",
        ),
    ] {
        let failure = world.test(&table).unwrap_err();
        assert!(failure.contains(advice), "{failure}");
    }
    assert_eq!(slack.count("chat.postMessage"), 0);
    for (table, advice) in [
        (good.replace(APP_TOKEN, BOT_TOKEN), "goes in `bot_token`"),
        (good.replace(BOT_TOKEN, APP_TOKEN), "goes in `app_token`"),
        (good.replace(BOT_TOKEN, "xoxp-mine"), "not a bot's token"),
        (good.replace(ANA, "@ana"), "Copy member ID"),
        (format!("{good}channel = \"#team\""), "a channel's id"),
    ] {
        let error = read_settings(&table).unwrap_err();
        assert!(error.message().contains(advice), "{error}");
    }
}
