//! What `doctor` says of channels, the page's address and rules.

use std::time::Duration;

use serde_json::json;

use crate::attention::Past;
use crate::attention::fakes::{Receiver, Telegram};
use crate::clients::{Served, free_address};
use crate::harness::{BINARY, User};

/// Checks the exit code, and that the report has a line with each verdict and those words.
#[track_caller]
fn check(user: &User, code: i32, expected: &[(&str, &str)]) -> String {
    let report = user.run(&["doctor"]).exits(code).stdout;
    for (verdict, words) in expected {
        let fits = |line: &str| line.starts_with(verdict) && line.contains(words);
        assert!(report.lines().any(fits), "{verdict} {words} in\n{report}");
    }
    report
}

#[test]
fn a_config_with_none_of_these_gets_no_line_on_them() {
    let user = User::new();
    let _server = Served::by(&user);
    let report = check(&user, 0, &[]);
    for subject in ["channel", "address", "service", "rule"] {
        assert!(!report.contains(&format!(" {subject} ")), "{report}");
    }
}

#[test]
fn channels_that_work_are_checked_without_a_notice() {
    let (mut user, telegram) = (User::new(), Telegram::start());
    let (webhook, ntfy) = (Receiver::start(), Receiver::start());
    user.variables.push(("NTFY".into(), "tk_hidden".into()));
    user.configure(format!(
        "{}{}[notify.ntfy]\nurl = \"{}/topic\"\ntoken = {{ env = \"NTFY\" }}\n[notify.command]\nrun = [{BINARY:?}]",
        telegram.table(),
        webhook.webhook(),
        ntfy.url()
    ));
    let expected = [
        ("ok", "telegram (bot 4242)"),
        ("ok", "webhook (127.0.0.1)"),
        ("ok", "ntfy (127.0.0.1)"),
        ("ok", "the program is there"),
        ("warn", "NTFY is set here, but hosts and services"),
    ];
    assert!(!check(&user, 0, &expected).contains("tk_hidden"));
    assert!(telegram.chat().messages.is_empty() && webhook.posts().is_empty());
    let [knock] = &ntfy.posts()[..] else { panic!() };
    let knock = (&*knock.path, knock.header("authorization"), &*knock.body);
    assert_eq!(knock, ("/v1/health", "Bearer tk_hidden", ""));
}

#[test]
fn each_broken_channel_says_what_to_mend() {
    let (user, telegram, ntfy) = (User::new(), Telegram::start(), Receiver::start());
    ntfy.fail(401, &[]);
    let (bots, topics, nowhere) = (telegram.url(), ntfy.url(), free_address());
    user.configure(format!(
        r#"[notify]
        telegram = [
            {{ token = "1:revoked", users = [1], text = false, api_url = "{bots}" }},
            {{ token = {{ file = "lost.token" }}, users = [1], api_url = "{bots}" }},
        ]
        ntfy = {{ url = "{topics}/topic", token = "tk_old" }}
        webhook = [
            {{ url = "http://{nowhere}/hook", secret = "open sesame" }},
            {{ url = "{topics}/hook", secret = {{ env = "UNSET" }} }},
        ]
        command = [{{ run = ["no-such-program"] }}, {{ run = ["./config.toml"] }}]"#
    ));
    let mut expected = vec![
        ("FIX", "check `token`"),
        ("FIX", "lost.token cannot be read"),
        ("FIX", "401 Unauthorized"),
        ("FIX", "webhook (127.0.0.1): error sending request"),
        ("FIX", "UNSET is not set"),
        ("FIX", "(no-such-program): there is no such program"),
    ];
    expected.extend(cfg!(unix).then_some(("FIX", "(./config.toml): there is no such")));
    check(&user, 1, &expected);
}

#[test]
fn an_address_may_have_no_server_or_be_behind_a_sign_in() {
    let (user, proxy) = (User::new(), Receiver::start());
    user.configure(format!("[server]\npublic_url = \"{}/ask/\"", proxy.url()));
    check(&user, 0, &[("warn", "no server runs with the address")]);
    assert!(proxy.posts().is_empty());

    let _server = Served::by(&user);
    for status in [401, 403, 302] {
        proxy.fail(status, &[]);
        let expected = [("warn", "asks for a password"), ("warn", "loopback")];
        check(&user, 0, &expected);
    }
    proxy.fail(301, &[]);
    check(&user, 1, &[("FIX", "give its final URL")]);
    let posts = proxy.posts();
    let sent = Vec::from_iter(posts.iter().map(|post| post.header("authorization")));
    assert_eq!(sent, ["Bearer none"; 4]);
}

#[test]
fn checks_of_an_address_can_run_at_once_and_leave_no_token() {
    let (user, address) = (User::new(), free_address());
    user.configure(format!("[server]\npublic_url = \"http://{address}\""));
    let _server = Served::start(&mut user.command(&["serve", "--no-link", "--listen", &address]));
    for doctor in [(); 4].map(|()| user.start(&["doctor"])) {
        let report = doctor.finish().succeeds().stdout;
        assert!(report.contains("is a loopback address"), "{report}");
    }
    let tokens = user.run(&["token", "list"]).succeeds().stdout;
    assert!(!tokens.contains("address check"), "{tokens}");
}

#[test]
fn the_people_of_a_rule_need_a_way_to_vote_and_to_hear() {
    let (user, telegram, pager) = (User::new(), Telegram::start(), Receiver::start());
    let rule = r#"
        [[rule]]
        name = "production"
        people = ["ada", "bob"]
        quorum = 2
        escalate = { after = "15m", people = ["dana"] }
        [people.bob]
        telegram = 1001
    "#;
    user.configure(rule);
    user.token("person", "ada");
    let expected = [
        ("FIX", "1 of its people can vote, and it needs 2"),
        ("FIX", "bob has no way to vote"),
        ("FIX", "--role person --name dana"),
        ("FIX", "nothing tells dana"),
    ];
    assert!(!check(&user, 1, &expected).contains("ada has"));

    user.token("person", "dana");
    let (chat, pager) = (telegram.table(), pager.webhook());
    user.configure(format!("{rule}{chat}{pager}people = [\"dana\"]"));
    check(&user, 0, &[("ok", "production: 3 of its people can vote")]);
}

#[test]
fn a_rule_for_an_agent_that_has_no_token_gets_a_warning() {
    let user = User::new();
    user.token("person", "ada");
    user.token("agent", "ci");
    let rule = |agent| format!("[[rule]]\nname = 'deploy'\nagent = '{agent}'\npeople = ['ada']");
    user.configure(rule("CI"));
    check(&user, 0, &[("warn", "no token is named \"CI\"")]);
    user.configure(rule("ci"));
    assert!(!check(&user, 0, &[]).contains("no token is named"));
}

#[test]
fn web_push_tells_only_those_whose_browsers_have_subscribed() {
    let user = User::new();
    user.configure(
        r#"[[rule]]
        name = "production"
        people = ["ada"]
        escalate = { after = "15m", people = ["dana", "eve"] }"#,
    );
    let (now, hour) = (Past::ago(&user, Duration::ZERO), Duration::from_hours(1));
    let link = now.on(now.inbox.create_sign_in("dana", hour));
    let cookie = now.on(now.inbox.redeem_sign_in(&link, hour)).unwrap();
    let endpoint = format!("http://{}/push", free_address());
    let subscription = json!({"endpoint": endpoint, "keys": {"p256dh": "", "auth": ""}});
    let subscription = serde_json::from_value(subscription).unwrap();
    now.on(now.inbox.add_device(&cookie, &subscription));

    let expected = [("ok", "those of dana"), ("FIX", "nothing tells eve")];
    assert!(!check(&user, 1, &expected).contains("nothing tells dana"));
}
