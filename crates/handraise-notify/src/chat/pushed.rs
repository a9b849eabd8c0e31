//! Takes in the events of a service that pushes them, and gives a person only seconds to hear back.
//!
//! Three queues keep the slow from holding up the quick. Events that change a form are stored in
//! their order, since a Send must follow the file before it. Modals open beside that, and what is
//! said in response goes out behind it.

use std::convert::Infallible;

use futures_util::FutureExt as _;
use handraise::Draft;
use handraise_inbox::{Error, Record};
use tokio::sync::mpsc::unbounded_channel;

use super::action::{Action, Target};
use super::form::{Effect, Form};
use super::modal::{self, Next};
use super::poller::Feedback::{self, Refused, Said};
use super::poller::{Poller, SILENCE};
use super::transport::{Act, Delivery, Entries, Event, Modal, Pushed, Receipt};

impl Poller<'_> {
    pub(super) async fn follow(&self, source: &dyn Pushed) -> Infallible {
        let (to_store, mut changes) = unbounded_channel();
        let (to_open, mut openings) = unbounded_channel();
        let (to_say, mut responses) = unbounded_channel();
        // No queue closes before all of them are dropped, so sending cannot fail.
        let deliver = |delivery: Delivery| match target_of(&delivery.event) {
            // A modal's own button has neither action. Dropping the receipt acknowledges the press.
            Some(target) if matches!(target.action, Action::Open | Action::Decline) => {
                _ = to_open.send((delivery.event, target));
            }
            _ => _ = to_store.send(delivery),
        };
        let store = async {
            while let Some(delivery) = changes.recv().await {
                let _turn = self.stored.lock().await;
                let (event, feedback) = self.take_delivery(delivery).await;
                _ = to_say.send((event, feedback, self.unanswered.read().await));
            }
        };
        let open = async {
            while let Some((event, target)) = openings.recv().await {
                let feedback = self.open(source, &event, &target).await;
                let feedback = feedback.unwrap_or_else(failed);
                _ = to_say.send((event, feedback, self.unanswered.read().await));
            }
        };
        let say = async {
            while let Some((event, feedback, _unanswered)) = responses.recv().await {
                self.respond(&event, feedback).await;
            }
        };
        let listen = self.persist(|| source.listen(&deliver).map(Err));
        tokio::join!(listen, store, open, say).0
    }

    /// Gives what is left to tell the person, after what their modal shows.
    async fn take_delivery(&self, delivery: Delivery) -> (Event, Feedback) {
        let Delivery { serial, event, .. } = delivery;
        let (Some(entries), Some(target)) = (&delivery.entries, target_of(&event)) else {
            let feedback = self.take_in(serial, &event).await.unwrap_or_else(failed);
            _ = delivery.receipt.send(Receipt::Done);
            return (event, feedback);
        };
        let submitted = self.submit(serial, &event, &target, entries).await;
        let (feedback, receipt) = submitted.unwrap_or_else(|error| (failed(error), Receipt::Done));
        let receipt = match &feedback {
            Refused(why) => Receipt::error(why),
            _ => receipt,
        };
        let stays_open = !matches!(receipt, Receipt::Done);
        let is_shown = delivery.receipt.send(receipt).is_ok() && stays_open;
        (event, if is_shown { SILENCE } else { feedback })
    }

    async fn submit(
        &self,
        serial: i64,
        event: &Event,
        target: &Target,
        entries: &Entries,
    ) -> Result<(Feedback, Receipt), Error> {
        let mut next = None;
        let change = |form: &mut Form, draft: &mut Draft, _, _| {
            let (effect, then) =
                modal::submit(form, draft, target.question, target.action, entries);
            let effect = form.mind_files(effect);
            next = matches!(effect, Effect::Kept(_)).then_some(then);
            effect
        };
        let feedback = self.act(serial, &target.request, event, change).await?;
        let receipt = match (next, &feedback) {
            (Some(Next::Errors(errors)), _) => Receipt::Errors(errors),
            (Some(Next::Page(index)), Said(said)) => {
                let record = self.inbox.get(&target.request).await?;
                Receipt::Show(self.page(&record, event, index, said).await?)
            }
            _ => Receipt::Done,
        };
        Ok((feedback, receipt))
    }

    async fn open(
        &self,
        source: &dyn Pushed,
        event: &Event,
        target: &Target,
    ) -> Result<Feedback, Error> {
        let record = match self.open_to(event, &target.request).await? {
            Ok(record) => record,
            Err(refusal) => return Ok(refusal),
        };
        let modal = match target.action {
            Action::Decline => modal::declining(&record),
            _ => self.page(&record, event, target.question, "").await?,
        };
        Ok(match source.open(&event.id, &modal).await {
            Ok(()) => SILENCE,
            Err(failure) => Refused(format!("The form did not open. {failure}.")),
        })
    }

    async fn page(
        &self,
        record: &Record,
        event: &Event,
        index: usize,
        said: &str,
    ) -> Result<Modal, Error> {
        let mut forms = self.chat.forms(self.inbox, record).await?;
        let (form, _) = forms.turn_to(&event.user, &event.person.name);
        Ok(modal::page(record, form, index, said))
    }
}

/// What an allowed person has pressed. Any other press is refused in its turn.
fn target_of(event: &Event) -> Option<Target> {
    match &event.act {
        Act::Press(action) if event.may_answer => Target::decode(action),
        _ => None,
    }
}

/// The service will not send the event again, so the person must.
fn failed(error: Error) -> Feedback {
    Refused(format!("That was not stored, so try again: {error}."))
}
