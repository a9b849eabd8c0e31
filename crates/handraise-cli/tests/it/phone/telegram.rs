use std::fs;

use rustix::process::Signal;

use super::{config, mode, newcomer, phone, rest_of_line};
use crate::attention::fakes::{ANA, STRANGER, Telegram};
use crate::clients::{SERVE, Served};
use crate::harness::{Output, Running, User, eventually};
use crate::terminal::window::{CTRL_C, Window};

const LINK: &str = "https://t.me/fake_bot?start=";

fn token(telegram: &Telegram) -> String {
    telegram.table().split('"').nth(1).unwrap().to_owned()
}

/// The token comes on standard input.
fn start(user: &User, telegram: &Telegram, flags: &[&str]) -> Running {
    let mut command = user.command(&phone(&["--token-file", "-", "--api-url", telegram.url()]));
    Running::with_input(command.args(flags), token(telegram) + "\n")
}

fn set_up(user: &User, telegram: &Telegram) -> Output {
    start(user, telegram, &["--user", &ANA.to_string(), "--no-test"]).finish()
}

fn choose_tea(telegram: &Telegram) {
    telegram.tap(ANA, &telegram.with_button("Tea"), "Tea");
    telegram.tap(ANA, &telegram.with_button("Send"), "Send");
}

#[test]
fn a_newcomer_pastes_a_token_presses_start_and_answers() {
    let (user, telegram) = (newcomer(), Telegram::start());
    let mine = "# Mine.\nname = \"ana\"\n\n[notify]\nopen_page = false # No tabs.\n";
    user.configure(mine);
    let line = format!("handraise setup phone --api-url {}", telegram.url());
    let window = Window::open(&user, &line);
    window.shows("BotFather").reply("my bot");
    window.shows("this is not a bot token").reply("4242:wrong");
    window.shows("Unauthorized").reply(&token(&telegram));

    let code = rest_of_line(LINK, || window.transcript());
    window.shows("▀").shows("press Start");
    telegram.write(STRANGER, None, "/start");
    telegram.write(ANA, None, "/start 0123456789abcdef01234567");
    telegram.await_acknowledgement();
    assert_eq!(config(&user), mine);
    telegram.write(ANA, None, &format!("/start {code}"));
    choose_tea(&telegram);
    window.shows("It works").shows("@ana").shows("Tea").exits(0);
    assert!(!window.transcript().contains(&token(&telegram)));
    telegram.showing("Paired with handraise");

    let url = telegram.url();
    let table = format!(
        "[notify.telegram]\ntoken = {{ file = \"telegram.token\" }}\napi_url = \"{url}\"\nusers = [{ANA}]\n"
    );
    assert_eq!(config(&user), format!("{mine}\n{table}"));
    let file = user.state().join("telegram.token");
    assert_eq!(fs::read_to_string(&file).unwrap().trim(), token(&telegram));
    assert_eq!(mode(&file), 0o600);
    assert_eq!(mode(&user.state().join("config.toml")), 0o600);

    let again = user.run(&phone(&["--telegram", "--no-test"])).succeeds();
    again
        .shows("paired already")
        .shows("No setting was changed");
    user.run(&phone(&["--remove", "--dry-run"])).succeeds();
    assert!(file.exists());
    user.run(&phone(&["--remove"])).succeeds();
    assert_eq!((config(&user), file.exists()), (mine.to_owned(), false));
}

#[test]
fn ctrl_c_at_the_hidden_prompt_brings_the_echo_back() {
    let user = newcomer();
    let window = Window::open(&user, "handraise setup phone");
    window.shows("1  Telegram").reply("3");
    window.shows("from 1 to 2").reply("");
    window.shows("Token>").press("12:half").press(CTRL_C);
    window.shows("No setting was changed").exits(1);
    assert!(!user.state().exists());
}

#[test]
fn a_script_needs_no_prompt_and_a_second_run_changes_nothing() {
    let (mut user, telegram) = (newcomer(), Telegram::start());
    let dry = start(&user, &telegram, &["--dry-run"]).finish().succeeds();
    dry.shows("+ notify.telegram.token").shows("a dry run");
    assert!(!user.state().exists());

    set_up(&user, &telegram).succeeds().shows("@fake_bot");
    let first = config(&user);
    user.variables.push(("BOT".into(), token(&telegram)));
    let flags = ["--token-env", "BOT", "--user", "1001", "--no-test"];
    (user.run(&phone(&flags)).succeeds()).shows("No setting was changed");
    assert_eq!((config(&user), telegram.chat().messages.len()), (first, 1));
}

#[test]
fn a_bot_that_cannot_work_says_why() {
    let (user, telegram) = (newcomer(), Telegram::start());
    let unknown = start(&user, &telegram, &["--user", "77"]).finish();
    unknown.exits(1).says("press Start").says("No setting was");
    let unpaired = start(&user, &telegram, &["--timeout", "1s"]).finish();
    unpaired.exits(1).says("nobody pressed Start within 1s");
    assert!(!user.state().join("telegram.token").exists());

    telegram.chat().webhook = "https://elsewhere.example".to_owned();
    set_up(&user, &telegram).exits(1).says("has a webhook");
    user.configure(
        telegram
            .table()
            .replace("[notify.telegram]", "[[notify.telegram]]"),
    );
    set_up(&user, &telegram).exits(2).says("edit them yourself");
}

#[test]
fn a_test_that_does_not_end_on_the_phone_leaves_nothing_pending() {
    let (user, telegram) = (newcomer(), Telegram::start());
    let late = start(&user, &telegram, &["--user", "1001", "--timeout", "1s"]).finish();
    let late = late.exits(1).says("no answer came").says("was withdrawn");
    late.says("The changes to Telegram's settings stay");
    user.pending(0);

    let running = user.start(&phone(&["--telegram"]));
    rest_of_line("Waiting", || running.stdout());
    running.signal(Signal::INT);
    running.finish().exits(1).says("was withdrawn");
    user.pending(0);

    let running = user.start(&phone(&["--telegram"]));
    user.run(&["answer", &user.pending(1)[0], "Tea"]).succeeds();
    running
        .finish()
        .exits(1)
        .says("the phone is still untested");
}

#[test]
fn a_server_that_polls_the_bot_keeps_it_and_the_token_leaves_the_config() {
    let (user, telegram) = (newcomer(), Telegram::start());
    user.configure(telegram.table());
    let _server = Served::by(&user);
    let running = user.start(&phone(&["--telegram"]));
    choose_tea(&telegram);
    running.finish().succeeds().shows("It works");
    assert!(!config(&user).contains(&token(&telegram)));
}

#[test]
fn pairing_does_not_compete_with_a_server_for_the_bot() {
    let (user, telegram) = (newcomer(), Telegram::start());
    // Only the server has this variable, so the command cannot tell that it is the same bot.
    let written = format!("{:?}", token(&telegram));
    user.configure(telegram.table().replace(&written, r#"{ env = "BOT" }"#));
    let _server = Served::start(user.command(&SERVE).env("BOT", token(&telegram)));
    eventually("the server polls", || {
        (telegram.chat().calls.contains(&"getUpdates".to_owned())).then_some(())
    });
    let refused = start(&user, &telegram, &[]).finish().exits(1);
    refused.says("another handraise process").says("--remove");
    assert_eq!(telegram.chat().conflicts, 0);

    user.run(&phone(&["--remove", "--telegram"])).succeeds();
    let running = start(&user, &telegram, &["--no-test"]);
    let code = rest_of_line(LINK, || running.stderr());
    telegram.write(ANA, None, &format!("/start {code}"));
    running.finish().succeeds().shows("paired with @ana");
}

#[test]
fn a_running_server_takes_up_a_token_that_replaces_a_revoked_one() {
    let (user, telegram) = (newcomer(), Telegram::start());
    set_up(&user, &telegram).succeeds();
    fs::write(user.state().join("telegram.token"), "4242:revoked").unwrap();
    let server = Served::by(&user);
    rest_of_line("Unauthorized", || server.running.stderr());
    let running = start(&user, &telegram, &[]);
    choose_tea(&telegram);
    running.finish().succeeds().shows("It works");
}
