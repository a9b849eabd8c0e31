//! Reading the `[notify]` table.

use handraise_notify::Machine;

use crate::world::read_settings;

fn channels(config: &str, display: bool) -> Vec<String> {
    let mut machine = Machine::new(".").with_page(|_| async { Ok(()) });
    machine.display = display;
    let channels = read_settings(config).unwrap().channels(&machine);
    channels.iter().map(ToString::to_string).collect()
}

#[test]
fn the_desktop_and_the_page_need_a_display_and_no_settings() {
    assert_eq!(channels("", true), ["desktop", "page"]);
    assert_eq!(channels("", false), [""; 0]);
    assert_eq!(channels("notify.desktop = false", true), ["page"]);
    assert_eq!(
        channels(
            "[notify]\nopen_page = false\n[notify.desktop]\ntext = false",
            true
        ),
        ["desktop"]
    );
}

#[test]
fn one_table_or_several_and_no_secret_shows() {
    let config = "
        [[notify.command]]
        run = ['ring', 'hush']
        [[notify.command]]
        run = ['flash']
        [notify.webhook]
        url = 'https://me:hush@hooks.example.com/hush'
        secret = 'hush'
        [notify.ntfy]
        url = 'https://ntfy.example.com/hush/'
        token = 'hush'
        [notify.telegram]
        token = ' bot12:hush '
        users = [1, '2']
        chat = '-100'";
    let names = [
        "command (ring)",
        "command (flash)",
        "webhook (hooks.example.com)",
        "ntfy (ntfy.example.com)",
        "telegram (bot 12)",
    ];
    assert_eq!(channels(config, false), names);
    assert!(!format!("{:?}", read_settings(config)).contains("hush"));
}

#[test]
fn a_mistake_is_named_on_its_line() {
    for (table, line, expected) in [
        ("command", "run = 'say hello'", "no shell reads it"),
        ("command", "run = []", "must start with a program"),
        ("command", "after = 120", "a number and a unit"),
        ("command", "delay = '2m'", "unknown field `delay`"),
        ("desktop", "txt = false", "unknown field `txt`"),
        (
            "webhook",
            "url = 'example.com/hook'",
            "must start with https://",
        ),
        (
            "webhook",
            "url = 'localhost:9000'",
            "must start with https://",
        ),
        ("webhook", "secret = ''", "the secret is empty"),
        ("webhook", "secret = 'whsec_???'", "must be base64"),
        (
            "ntfy",
            "url = 'https://ntfy.example.com'",
            "must end in a topic",
        ),
        ("ntfy", "priority = 9", "1 to 5"),
        ("ntfy", "token = 'Bearer tk_1'", "one word"),
        ("telegram", "token = 'my_bot'", "@BotFather"),
        ("telegram", "users = ['@ana']", "not a user's id"),
        ("telegram", "users = [-100]", "not a user's id"),
        ("telegram", "chat = 'my group'", "not a chat's id"),
    ] {
        let config = format!("[notify.{table}]\n{line}\n");
        let error = read_settings(&config).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
        assert_eq!(
            config[..error.span().unwrap().start].matches('\n').count(),
            1,
            "{error}"
        );
    }
}

#[test]
fn telegram_tables_must_make_sense_together() {
    let bot = "[[notify.telegram]]\ntoken = '1:a'\n";
    for (config, expected) in [
        (
            format!("{bot}users = [1, 2]"),
            "several `users` need a `chat`",
        ),
        (
            format!("{bot}users = [1]\n{bot}users = [2]"),
            "the bot 1 is set twice",
        ),
    ] {
        let error = read_settings(&config).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}
