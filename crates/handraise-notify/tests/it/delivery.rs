//! Once, in time, and whatever fails.

use crate::fakes::{Receiver, eventually};
use crate::world::{World, which_database};

#[test]
fn many_notifiers_announce_each_request_once() {
    let (world, receiver) = (World::new(), Receiver::start());
    let mut asked = Vec::new();
    let mut notifiers = Vec::new();
    // As askers do: each starts a notifier, which leaves if it finds one at work.
    for _ in 0..20 {
        asked.push(world.ask(&which_database()));
        notifiers.push(world.run_until_idle(&receiver.webhook()));
    }
    notifiers
        .into_iter()
        .for_each(|notifier| notifier.await_end());
    let mut announced = receiver.ids();
    announced.sort();
    asked.sort();
    assert_eq!(announced, asked);
    assert!(!world.is_needed(&receiver.webhook()));
}

#[test]
fn a_delay_spares_what_is_answered_meanwhile() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + "after = '2m'";
    let (answered, open) = (world.ask(&which_database()), world.ask(&which_database()));
    world.pass(119);
    world.send_due(&config);
    assert_eq!(receiver.ids(), [""; 0]);
    assert!(world.is_needed(&config));
    world.answer(&answered, "SQLite");
    world.pass(1);
    world.send_due(&config);
    assert_eq!(receiver.ids(), [open]);
}

#[test]
fn a_notifier_that_waits_out_a_delay_ends_with_the_answer() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + "after = '2h'";
    let id = world.ask(&which_database());
    let notifier = world.run_until_idle(&(config + "\n" + &receiver.webhook()));
    receiver.await_posts(1);
    world.answer(&id, "SQLite");
    notifier.await_end();
    assert_eq!(receiver.ids(), [id]);
}

#[test]
fn a_second_channel_to_one_place_is_a_reminder() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + &receiver.webhook() + "after = '1h'";
    let id = world.ask(&which_database());
    world.send_due(&config);
    assert_eq!(receiver.ids(), [&*id]);
    world.pass(3600);
    world.send_due(&config);
    assert_eq!(receiver.ids(), [&*id, &*id]);
    let posts = receiver.posts();
    assert_ne!(posts[0].header("webhook-id"), posts[1].header("webhook-id"));
}

#[test]
fn a_broken_channel_is_tried_eight_times_then_afresh_once_its_settings_change() {
    let (world, receiver) = (World::new(), Receiver::start());
    receiver.fail(500, &[]);
    let id = world.ask(&which_database());
    let notifier = world.notifier(&receiver.webhook());
    let tries_after = |seconds| {
        world.pass(seconds);
        world.on(notifier.send_due()).unwrap();
        receiver.posts().len()
    };
    assert_eq!(tries_after(0), 1);
    for (tries, pause) in (1..).zip([1, 5, 15, 60, 300, 900, 3600]) {
        assert_eq!(tries_after(pause - 1), tries);
        assert_eq!(tries_after(1), tries + 1);
    }
    assert_eq!(tries_after(86_400), 8);
    assert!(!world.is_needed(&receiver.webhook()));
    assert!(!world.get(&id).status().is_settled());
    let posts = receiver.posts();
    assert_eq!(posts[0].header("webhook-id"), posts[7].header("webhook-id"));

    receiver.mend();
    world.send_due(&receiver.webhook().replace("sesame", "barley"));
    assert_eq!(receiver.posts().len(), 9);
}

#[test]
fn a_sent_notice_stays_sent_when_other_settings_change() {
    let (world, receiver) = (World::new(), Receiver::start());
    world.ask(&which_database());
    world.send_due(&receiver.webhook());
    world.send_due(&(receiver.webhook().replace("sesame", "barley") + "text = false"));
    assert_eq!(receiver.posts().len(), 1);
}

#[test]
fn retry_after_is_heeded() {
    let (world, receiver) = (World::new(), Receiver::start());
    receiver.fail(429, &[("retry-after", "120")]);
    world.ask(&which_database());
    for (seconds, tries) in [(0, 1), (119, 1), (1, 2)] {
        world.pass(seconds);
        world.send_due(&receiver.webhook());
        assert_eq!(receiver.posts().len(), tries);
    }
}

#[test]
fn a_clock_that_is_set_back_holds_up_no_retry_and_uses_none_up() {
    let (world, receiver) = (World::new(), Receiver::start());
    receiver.fail(500, &[]);
    world.ask(&which_database());
    for (seconds, tries) in [(0, 1), (86_400, 2), (0, 2)] {
        world.set_clock_back(seconds);
        world.send_due(&receiver.webhook());
        assert_eq!(receiver.posts().len(), tries);
    }
}

#[test]
fn a_clock_that_is_set_back_under_a_notifier_ends_the_delay() {
    let (world, receiver) = (World::new(), Receiver::start());
    let early = world.ask(&which_database());
    world.pass(120);
    let late = world.ask(&which_database());
    let _notifier = world.run(&(receiver.webhook() + "after = '2m'"));
    receiver.await_posts(1);
    world.set_clock_back(86_400);
    // Any change wakes it, and this one is not due.
    world.ask(&which_database());
    receiver.await_posts(2);
    assert_eq!(receiver.ids(), [early, late]);
}

#[test]
fn a_stalled_channel_holds_up_no_other() {
    let (world, stalled, quick) = (World::new(), Receiver::start(), Receiver::start());
    stalled.stall();
    let _notifier = world.run(&(stalled.webhook() + &quick.webhook()));
    let first = world.ask(&which_database());
    stalled.await_posts(1);
    quick.await_posts(1);
    let second = world.ask(&which_database());
    quick.await_posts(2);
    assert_eq!(quick.ids(), [first.clone(), second]);
    assert_eq!(stalled.ids(), [first]);
}

#[test]
fn a_standby_repeats_the_notice_that_a_crash_broke_off() {
    let (world, receiver) = (World::new(), Receiver::start());
    receiver.stall();
    let id = world.ask(&which_database());
    let first = world.run(&receiver.webhook());
    receiver.await_posts(1);
    assert!(!world.is_needed(&receiver.webhook()));
    let _standby = world.run(&receiver.webhook());
    drop(first);
    eventually("the repeat", || {
        (receiver.ids() == [&*id, &*id]).then_some(())
    });
}
