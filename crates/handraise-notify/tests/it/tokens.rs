//! Tokens that are kept in a file or a variable.

use std::fs;

use crate::fakes::Receiver;
use crate::world::{World, read_settings, which_database};

fn ntfy(receiver: &Receiver, token: &str) -> String {
    format!(
        "[notify.ntfy]\nurl = '{}/topic'\ntoken = {token}",
        receiver.url()
    )
}

#[test]
fn a_token_is_the_same_wherever_it_is_kept_and_however_it_was_saved() {
    let mut world = World::new();
    let variables = |name: &str| (name == "NTFY").then(|| "tk_1".to_owned());
    world.machine = world.machine.clone().with_variables(variables);
    world.machine.user_home = Some(world.machine.folder.clone());
    let utf16 = Vec::from_iter("\u{feff}tk_1\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    for (name, bytes) in [
        ("plain", &b"tk_1\n"[..]),
        ("marked", "\u{feff}tk_1\r\n".as_bytes()),
        ("wide", &utf16),
    ] {
        fs::write(world.machine.folder.join(name), bytes).unwrap();
    }
    for token in [
        "'tk_1'",
        "{ env = 'NTFY' }",
        "{ file = 'plain' }",
        "{ file = '~/marked' }",
        "{ file = 'wide' }",
    ] {
        let receiver = Receiver::start();
        world.test(&ntfy(&receiver, token)).unwrap();
        assert_eq!(receiver.posts()[0].header("authorization"), "Bearer tk_1");
    }
}

#[test]
fn a_token_that_cannot_be_had_fails_its_channel_with_the_cause() {
    let (world, receiver) = (World::new(), Receiver::start());
    fs::write(world.machine.folder.join("odd"), "hush hush").unwrap();
    for (config, expected) in [
        (
            ntfy(&receiver, "{ env = 'NTFY' }"),
            "the variable NTFY is not set",
        ),
        (ntfy(&receiver, "{ file = 'gone' }"), "gone cannot be read"),
        (
            ntfy(&receiver, "{ file = 'odd' }"),
            "in the file odd, a token is one word",
        ),
        (
            "[notify.telegram]\ntoken = { file = 'odd' }".to_owned(),
            "in the file odd, this is not a bot token",
        ),
    ] {
        let failure = world.test(&config).unwrap_err();
        assert!(
            failure.contains(expected) && !failure.contains("hush"),
            "{failure}"
        );
    }
    assert!(receiver.posts().is_empty());
}

#[test]
fn a_webhook_without_its_secret_loses_no_event() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = format!(
        "[notify.webhook]\nurl = '{}'\nsecret = {{ file = 'key' }}\nevents = ['request.settled']",
        receiver.url()
    );
    let settings = read_settings(&config).unwrap();
    (world.on(settings.subscribe(&world.inbox, &world.machine))).unwrap();
    let id = world.ask(&which_database());
    world.answer(&id, "SQLite");
    world.send_due(&config);
    assert!(receiver.posts().is_empty());
    fs::write(world.machine.folder.join("key"), "open sesame\n").unwrap();
    world.send_due(&config);
    assert_eq!(receiver.ids(), [id]);
}

#[test]
fn one_bot_in_two_files_is_set_up_once() {
    let world = World::new();
    for name in ["one", "two"] {
        fs::write(world.machine.folder.join(name), "12:hush").unwrap();
    }
    let config = "[[notify.telegram]]\ntoken = { file = 'one' }\n[[notify.telegram]]\ntoken = { file = 'two' }";
    let channels = read_settings(config).unwrap().channels(&world.machine);
    assert_eq!(channels[0].to_string(), "telegram (bot 12)");
    let failure = world.on(channels[1].test(&world.inbox)).unwrap_err();
    assert!(
        failure
            .to_string()
            .contains("an earlier table has the same bot")
    );
}
