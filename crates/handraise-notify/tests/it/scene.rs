//! One request in a Telegram chat, with a notifier at work.

use handraise::{Answer, Status};
use serde_json::Value;

use crate::fakes::{ANA, Telegram};
use crate::world::{Running, World};

pub(crate) struct Scene {
    _notifier: Running,
    pub(crate) world: World,
    pub(crate) telegram: Telegram,
    pub(crate) id: String,
}

impl Scene {
    pub(crate) fn new(call: &Value) -> Self {
        Self::with(Telegram::start(), "", call)
    }

    pub(crate) fn with(telegram: Telegram, settings: &str, call: &Value) -> Self {
        let world = World::new();
        let id = world.ask(call);
        Self::of(world, telegram, settings, id)
    }

    /// Starts the notifier for a request that has been asked already.
    pub(crate) fn of(world: World, telegram: Telegram, settings: &str, id: String) -> Self {
        let _notifier = world.run(&(telegram.table() + settings));
        Self {
            _notifier,
            world,
            telegram,
            id,
        }
    }

    /// Ana taps a button as soon as it shows.
    #[track_caller]
    pub(crate) fn tap(&self, label: &str) -> String {
        self.telegram
            .tap(ANA, &self.telegram.with_button(label), label)
    }

    #[track_caller]
    pub(crate) fn reply(&self, to: &str, text: &str) -> String {
        self.telegram
            .say(ANA, Some(&self.telegram.showing(to)), text)
    }

    pub(crate) fn status(&self) -> Status {
        self.world.get(&self.id).status()
    }

    pub(crate) fn answer(&self) -> Answer {
        self.world.settled(&self.id).result.to_answer()
    }
}
