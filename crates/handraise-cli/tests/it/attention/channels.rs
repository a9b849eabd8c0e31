//! Channels, from the asker that starts the notifier to the notice.

use std::fs;
#[cfg(unix)]
use std::os::unix::process::CommandExt as _;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::fakes::{ANA, Receiver, STRANGER, Telegram};
use super::{MINUTE, Past, WHICH, which_database};
use crate::harness::{Running, User, eventually};

const KEEP: &str = "[notify.command]\nrun = ['sh', '-c', 'cat >> seen']\n";

/// The records that the command has been given, once there are `count`.
#[track_caller]
fn seen(user: &User, count: usize) -> Vec<Value> {
    eventually("the command has run", || {
        let text = fs::read_to_string(user.state().join("seen")).ok()?;
        let records: Result<Vec<_>, _> = text.lines().map(serde_json::from_str).collect();
        records.ok().filter(|records| records.len() >= count)
    })
}

fn start_asking(user: &User) -> Running {
    user.start(&[&["ask"], &WHICH[..]].concat())
}

#[test]
fn every_channel_hears_of_a_question() {
    let (user, webhook, ntfy, telegram) = (
        User::new(),
        Receiver::start(),
        Receiver::start(),
        Telegram::start(),
    );
    let topic = format!(
        "[notify.ntfy]\nurl = '{}/topic'\ntext = false\n",
        ntfy.url()
    );
    user.configure([KEEP, &webhook.webhook(), &topic, &telegram.table()].concat());
    let id = user.ask(&WHICH);
    assert_eq!(seen(&user, 1)[0]["request"], user.record(&id)["request"]);
    assert_eq!(webhook.await_posts(1)[0].json()["data"]["id"], id);
    assert_eq!(
        ntfy.await_posts(1)[0].json()["message"],
        format!(
            "Request {id} waits at your computer. To answer from this phone, set that up there once: handraise setup phone"
        )
    );
    telegram.showing("Which database?");
    user.run(&["answer", &id, "SQLite"]).succeeds();
    assert!(
        telegram
            .showing("Answered by owner via cli")
            .labels()
            .is_empty()
    );
}

#[test]
fn a_waiting_asker_gets_the_answer_from_telegram() {
    let (user, telegram) = (User::new(), Telegram::start());
    user.configure(telegram.table());
    let asker = user.start(&[&["ask", "--json"], &WHICH[..]].concat());
    let message = telegram.showing("Which database?");
    telegram.write(STRANGER, Some(&message), "Postgres");
    telegram.tap(ANA, &message, "SQLite");
    telegram.tap(ANA, &message, "Send");
    let result = asker.finish().succeeds().json();
    assert_eq!(result["answers"][0]["selected"], json!(["SQLite"]));
    assert_eq!(
        result["by"],
        json!({"kind": "person", "name": "@ana", "via": "telegram"})
    );
    telegram.await_acknowledgement();
}

#[test]
fn a_poller_that_is_killed_before_it_acknowledges_loses_no_answer() {
    let (user, telegram) = (User::new(), Telegram::start());
    user.configure(telegram.table());
    let past = Past::ago(&user, MINUTE);
    let (first, second) = (
        past.ask(&json!({"question": "First?"})),
        past.ask(&json!({"question": "Second?"})),
    );
    let poller = user.start(&["notify", "run"]);
    let messages = [telegram.showing("First?"), telegram.showing("Second?")];
    // Its response to the first reply hangs, so it never gets to the second.
    telegram.chat().stalled = Some("sendMessage");
    telegram.write(ANA, Some(&messages[0]), "one");
    telegram.write(ANA, Some(&messages[1]), "two");
    past.on(past.inbox.settled(&first));
    drop(poller);
    assert_eq!(telegram.chat().updates.len(), 2);
    telegram.chat().stalled = None;
    assert_eq!(user.run(&["wait", &second]).succeeds().stdout, "two\n");
    assert_eq!(user.run(&["wait", &first]).succeeds().stdout, "one\n");
}

#[test]
fn many_askers_and_retries_make_one_notice_for_each_request() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(receiver.webhook());
    let ask =
        |index: usize| user.start(&["ask", "--no-wait", "Go?", "--key", &(index % 4).to_string()]);
    for asker in (0..12).map(ask).collect::<Vec<_>>() {
        asker.finish().succeeds();
    }
    receiver.await_posts(4);
    // A channel goes oldest first, so any repeat would come before this one.
    let last = user.ask(&["Last?"]);
    eventually("the last is announced", || {
        receiver.ids().contains(&last).then_some(())
    });
    let (mut announced, mut pending) = (receiver.ids(), user.pending(5));
    announced.sort();
    pending.sort();
    assert_eq!(announced, pending);
}

#[cfg(unix)]
#[test]
fn a_kill_between_storing_and_announcing_drops_no_notice() {
    for next in ["retry", "wait", "serve"] {
        let user = User::new();
        let now = Past::ago(&user, std::time::Duration::ZERO);
        user.configure(KEEP);
        // Opening the notifier's log comes just before starting it, and a pipe stops the asker there.
        let log = user.state().join("notify.log");
        assert!(user.program("mkfifo").arg(&log).status().unwrap().success());
        let asker = start_asking(&user);
        let pending = || {
            now.on(now.inbox.list_all(&handraise_inbox::Query::pending()))
                .pop()
        };
        let id = eventually("it is stored", pending).id().to_owned();
        asker.signal(Signal::KILL);
        assert_eq!(asker.finish().code, None);
        assert!(!user.state().join("seen").exists());
        fs::remove_file(log).unwrap();

        let _running = match next {
            "retry" => start_asking(&user),
            "wait" => user.start(&["wait", &id]),
            _ => user.start(&["serve", "--listen", "127.0.0.1:0"]),
        };
        assert_eq!(seen(&user, 1)[0]["id"], id, "after {next}");
    }
}

#[cfg(unix)]
#[test]
fn a_waiting_asker_replaces_a_notifier_that_dies_while_it_sends() {
    let user = User::new();
    let crash_once = "cat >> seen; [ -e crashed ] || { touch crashed; kill -9 $PPID; }";
    user.configure(format!(
        "[notify.command]\nrun = ['sh', '-c', '{crash_once}']"
    ));
    let asker = start_asking(&user);
    let id = user.pending(1).remove(0);
    assert!(seen(&user, 2).iter().all(|record| record["id"] == id));
    user.run(&["answer", &id, "SQLite"]).succeeds();
    assert_eq!(asker.finish().succeeds().stdout, "SQLite\n");
}

#[test]
fn the_notifier_shares_no_stream_with_its_asker() {
    let (user, telegram) = (User::new(), Telegram::start());
    user.configure(telegram.table());
    // This reads both pipes to their end, as `id=$(…)` does, while the notifier must go on polling.
    user.command(&["ask", "--no-wait", "First?"])
        .output()
        .unwrap();
    assert_eq!(
        telegram.say(ANA, Some(&telegram.showing("First?")), "one"),
        "✅ Sent."
    );
}

#[cfg(unix)]
#[test]
fn the_notifier_shares_no_fate_with_its_asker() {
    let user = User::new();
    let telegram = Telegram::start();
    user.configure(telegram.table());
    let asker = Running::start(user.command(&["ask", "Second?"]).process_group(0));
    let message = telegram.showing("Second?");
    kill_process_group(Pid::from_child(&asker.child), Signal::KILL).unwrap();
    assert_eq!(telegram.say(ANA, Some(&message), "two"), "✅ Sent.");
}

#[test]
fn a_broken_or_stalled_channel_harms_no_question() {
    let (user, broken, stalled) = (User::new(), Receiver::start(), Receiver::start());
    broken.fail(500, &[]);
    stalled.stall();
    user.configure(broken.webhook() + &stalled.webhook() + "[notify.command]\nrun = ['./missing']");
    let asker = start_asking(&user);
    broken.await_posts(2);
    stalled.await_posts(1);
    user.run(&["answer", &user.pending(1)[0], "SQLite"])
        .succeeds();
    let output = asker.finish().succeeds();
    assert_eq!(
        (&*output.stdout, output.stderr.lines().count()),
        ("SQLite\n", 1)
    );
    let log = fs::read_to_string(user.state().join("notify.log")).unwrap();
    assert!(
        log.contains("500 Internal Server Error") && !log.contains("s3cret"),
        "{log}"
    );
}

#[test]
fn a_delay_counts_from_the_asking() {
    let (user, receiver) = (User::new(), Receiver::start());
    user.configure(receiver.webhook() + "after = '1h'");
    let fresh = Past::ago(&user, MINUTE).ask(&which_database());
    let old = Past::ago(&user, MINUTE * 61).ask(&which_database());
    let notifier = user.start(&["notify", "run"]);
    receiver.await_posts(1);
    user.run(&["answer", &fresh, "SQLite"]).succeeds();
    notifier.finish().succeeds();
    assert_eq!(receiver.ids(), [old]);
}

#[test]
fn a_running_notifier_follows_the_config() {
    let (user, before, after) = (User::new(), Receiver::start(), Receiver::start());
    let waiting = before.webhook() + "after = '1h'\n";
    user.configure(before.webhook() + &waiting);
    Past::ago(&user, MINUTE).ask(&which_database());
    let notifier = user.start(&["notify", "run"]);
    before.await_posts(1);
    user.configure("[notify.webhok]");
    eventually("it complains", || {
        notifier
            .stderr()
            .contains("keeping the earlier")
            .then_some(())
    });
    user.configure(after.webhook());
    // The delayed channel is gone, so nothing keeps it.
    notifier.finish().succeeds();
    assert_eq!((before.posts().len(), after.posts().len()), (1, 1));
}

#[test]
fn notify_test_tries_each_channel_and_stores_nothing() {
    let (user, receiver, telegram) = (User::new(), Receiver::start(), Telegram::start());
    user.run(&["notify", "test"])
        .exits(2)
        .says("nothing here can announce");
    receiver.fail(403, &[]);
    user.configure(
        [
            KEEP,
            "after = '1h'\n",
            &receiver.webhook(),
            &telegram.table(),
        ]
        .concat(),
    );
    assert_eq!(
        user.run(&["notify", "test"]).exits(1).stdout,
        "command (sh): sent\n\
         webhook (127.0.0.1): failed: the server said 403 Forbidden: out of order\n\
         telegram (bot 4242): sent\n"
    );
    assert!(
        seen(&user, 1)[0]["id"]
            .as_str()
            .unwrap()
            .starts_with("test-")
    );
    telegram.showing("This is a test");
    user.run(&["notify", "test", "command"]).succeeds();
    user.run(&["notify", "test", "ntfy"])
        .exits(2)
        .says("add a [notify.ntfy] table");
    assert_eq!(user.run(&["list", "--all", "--json"]).json(), json!([]));
}
