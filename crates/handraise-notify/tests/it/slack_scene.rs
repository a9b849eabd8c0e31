//! One request in Slack, with a notifier at work.

use handraise::{Answer, Status};
use serde_json::Value;

use crate::fakes::eventually;
use crate::fakes::slack::{ANA, Message, Modal, Slack};
use crate::world::{Running, World};

pub(crate) const ONLY_ANA: &str = r#"users = ["U0ANA"]"#;

pub(crate) struct Scene {
    pub(crate) notifier: Option<Running>,
    pub(crate) world: World,
    pub(crate) slack: Slack,
    pub(crate) id: String,
}

impl Scene {
    /// In Ana's direct messages.
    pub(crate) fn new(call: &Value) -> Self {
        Self::with(World::new(), Slack::start(), ONLY_ANA, call)
    }

    /// It waits until the bot listens, and has noted every message that a reply can be about.
    pub(crate) fn with(world: World, slack: Slack, settings: &str, call: &Value) -> Self {
        let id = world.ask(call);
        let notifier = Some(world.run(&slack.table(settings)));
        let last = slack.with_button("Send");
        eventually("its memo", || world.has_stored(&last.ts).then_some(()));
        slack.await_connections(1);
        Self {
            notifier,
            world,
            slack,
            id,
        }
    }

    /// Ana taps a button as soon as it shows.
    #[track_caller]
    pub(crate) fn tap(&self, label: &str) {
        self.slack.tap(ANA, &self.slack.with_button(label), label);
    }

    /// Ana opens the form from the first question.
    #[track_caller]
    pub(crate) fn form(&self) -> Modal {
        (self.slack).open(ANA, &self.slack.with_button("Open form"), "Open form")
    }

    /// Submits a modal in which the app must find no fault.
    #[track_caller]
    pub(crate) fn submit(&self, modal: &Modal) {
        assert_eq!(self.slack.submit(modal), [""; 0]);
    }

    /// The message with the Send button.
    pub(crate) fn message(&self) -> Message {
        self.slack.with_button("Send")
    }

    /// Ana replies in that message's thread, and gets a response.
    #[track_caller]
    pub(crate) fn reply(&self, text: &str) -> String {
        self.slack.say(ANA, Some(&self.message()), text)
    }

    pub(crate) fn status(&self) -> Status {
        self.world.get(&self.id).status()
    }

    pub(crate) fn answer(&self) -> Answer {
        self.world.settled(&self.id).result.to_answer()
    }
}
