//! Files in Slack, both ways.

use handraise::Status;
use serde_json::json;

use crate::fakes::Receiver;
use crate::fakes::slack::{ANA, Fault, Slack};
use crate::slack_scene::{ONLY_ANA, Scene};
use crate::world::{World, file, which_database};

#[test]
fn a_requests_files_are_uploaded_and_one_that_fails_is_named() {
    let slack = Slack::start();
    slack.state().faults.push(("upload", Fault::Status(500)));
    let files = [file("lost.txt", "one"), file("plan.txt", "two")];
    let call = json!({"question": "Good?", "attachments": files});
    let scene = Scene::with(World::new(), slack, ONLY_ANA, &call);
    assert!(
        scene
            .slack
            .showing("lost.txt")
            .text
            .contains("could not be sent")
    );
    assert_eq!(scene.slack.showing("plan.txt").files[0].bytes, b"two");
}

#[test]
fn a_slow_download_holds_up_neither_acknowledgements_nor_the_form() {
    let scene = Scene::new(&which_database());
    let (slack, message) = (&scene.slack, scene.message());
    slack.state().stalled = Some("download");
    slack.share(ANA, Some(&message), "", &[("log.txt", b"it broke")]);
    slack.await_acknowledgement();
    let form = scene.form().choose("Choose one", &["SQLite"]);
    assert!(slack.submit(&form)[0].starts_with("This is taking long"));
    assert_eq!(scene.status(), Status::Pending);

    slack.state().stalled = None;
    slack.whispered(ANA, "Sent");
    let (world, answer) = (&scene.world, scene.answer());
    let file = world.on(world.inbox.attachment(&scene.id, &answer.attachments[0].id));
    assert_eq!(file.unwrap().bytes(), Some(&b"it broke"[..]));
}

#[test]
fn slacks_page_for_signing_in_never_passes_for_a_file() {
    let scene = Scene::new(&which_database());
    scene.slack.state().scopes.retain(|it| *it != "files:read");
    let shared = (scene.slack).share(ANA, Some(&scene.message()), "", &[("log.txt", b"text")]);
    assert!(scene.slack.response_to(&shared).contains("files:read"));
}

#[test]
fn the_token_never_goes_to_another_host() {
    let (scene, elsewhere) = (Scene::new(&which_database()), Receiver::start());
    let event = json!({
        "type": "message", "subtype": "file_share", "channel": "D0ANA", "user": ANA,
        "ts": "2.0", "thread_ts": scene.message().ts,
        "files": [{"name": "plan.doc", "url_private_download": elsewhere.url()}],
    });
    let payload = json!({"type": "event_callback", "event_id": "Ev1", "event": event});
    let envelope = json!({"type": "events_api", "envelope_id": "raw", "payload": payload});
    scene.slack.send_raw(&envelope.to_string());
    scene
        .slack
        .showing("Not attached (plan.doc): Slack does not hold it itself");
    assert!(elsewhere.posts().is_empty());
}
