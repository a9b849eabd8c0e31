//! A chat's form beside a draft from another surface.

use handraise::Answer;

use crate::fakes::{ANA, Telegram};
use crate::world::{World, which_database};

#[test]
fn a_tap_keeps_what_was_typed_elsewhere() {
    let (world, telegram) = (World::new(), Telegram::start());
    let id = &world.ask(&which_database());
    let typed = Answer::new().with_note("from the page");
    world
        .on(world.inbox.save_draft(id, "@ana", &typed))
        .unwrap();
    let _notifier = world.run(&telegram.table());
    telegram.tap(ANA, &telegram.with_button("SQLite"), "SQLite");
    let stored = world.on(world.inbox.draft(id, "@ana")).unwrap();
    assert_eq!(stored, Some(typed.select("q1", ["SQLite"])));
}
