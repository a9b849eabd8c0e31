//! When the page opens by itself.

use std::sync::{Arc, Mutex};

use handraise_inbox::Surface;

use crate::world::{World, new_request, which_database};

/// The desktop is the real one, so these tests leave it out.
const CONFIG: &str = "[notify]\ndesktop = false\n";

/// A world with a display, and a function that lets the grace pass and lists the tabs opened.
fn with_browser() -> (World, impl Fn(&World) -> Vec<String>) {
    let mut world = World::new();
    let tabs = Arc::<Mutex<Vec<String>>>::default();
    let opened = tabs.clone();
    world.machine.display = true;
    world.machine = world.machine.clone().with_page(move |id| {
        opened.lock().unwrap().push(id.unwrap());
        async { Ok(()) }
    });
    let tabs_after_a_while = move |world: &World| {
        world.pass(2);
        world.send_due(CONFIG);
        tabs.lock().unwrap().clone()
    };
    (world, tabs_after_a_while)
}

#[test]
fn opens_once_on_a_request_that_nobody_sees() {
    let (world, tabs) = with_browser();
    let unrelated = [
        Surface::Server("http://127.0.0.1:1".to_owned()),
        Surface::Form("another".to_owned()),
    ];
    let _shown = unrelated.map(|surface| world.on(world.inbox.show(surface)).unwrap());
    let id = world.ask(&which_database());
    assert_eq!(tabs(&world), [&*id]);
    world.pass(3600);
    assert_eq!(tabs(&world), [&*id]);
}

#[test]
fn stays_shut_for_a_request_that_a_surface_has_shown() {
    for surface in [|_| Surface::Inbox, Surface::Form] {
        let (world, tabs) = with_browser();
        let id = world.ask(&which_database());
        // A form comes up just after the request is made.
        world.send_due(CONFIG);
        let shown = world.on(world.inbox.show(surface(id))).unwrap();
        assert_eq!(tabs(&world), [""; 0]);
        world.on(shown.release());
        assert_eq!(tabs(&world), [""; 0]);
    }
}

#[test]
fn stays_shut_during_a_quiet_period() {
    let (world, tabs) = with_browser();
    let id = world.ask(&crate::stops::push("desk"));
    world.pass(17);
    assert_eq!(tabs(&world), [""; 0]);
    assert_eq!(tabs(&world), [id]);
}

#[test]
fn a_burst_opens_one_tab_and_a_question_after_the_answer_another() {
    let (world, tabs) = with_browser();
    for _ in 0..5 {
        world.ask(&which_database());
    }
    let first = tabs(&world);
    assert_eq!(first.len(), 1);
    world.answer(&first[0], "SQLite");
    let next = world.ask(&which_database());
    assert_eq!(tabs(&world), [first[0].clone(), next]);
}

#[test]
fn a_shared_inbox_leaves_other_machines_requests_to_them() {
    let (mut world, tabs) = with_browser();
    world.machine.name = Some("laptop".to_owned());
    let ask_on = |machine: &str| {
        let mut new = new_request(&which_database());
        new.asker.machine = Some(machine.to_owned());
        world.submit(new)
    };
    ask_on("desktop");
    assert_eq!(tabs(&world), [""; 0]);
    let own = ask_on("laptop");
    assert_eq!(tabs(&world), [own]);
}
