//! Keeps one agent from flooding a person. It gets a few notices a minute, and when more than that
//! are due at once, one digest stands for them all.

use std::collections::BTreeMap;
use std::time::Duration;

use handraise::text::printable_line;
use handraise_inbox::{Error, Inbox, Record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::ledger;
use crate::notice::{name, shorten};
use crate::outlet::Outlet;

/// How many notices of its own an agent gets in a [`WINDOW`]. A digest uses all of them up.
pub(crate) const OWN_NOTICES: usize = 10;
const WINDOW: Duration = Duration::from_secs(60);

/// What each agent has lately sent through one channel. It is kept in the inbox, since a notifier
/// may end between any two requests of a burst.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pace(BTreeMap<String, Window>);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Window {
    began: Timestamp,
    notices: usize,
}

/// One message that stands for many requests of an agent.
pub(crate) struct Digest {
    /// As in `codex has 300 requests waiting`.
    pub(crate) title: String,
    /// A line on the oldest of them, or nothing.
    pub(crate) excerpt: String,
    /// The excerpt, and where to answer.
    pub(crate) body: String,
    /// The inbox's page. It signs nobody in.
    pub(crate) link: Option<String>,
}

impl Pace {
    pub(crate) async fn read(inbox: &Inbox, outlet: &Outlet) -> Result<Self, Error> {
        Ok((ledger::read(inbox, "", &memo(outlet)).await?).unwrap_or_default())
    }

    /// When an agent that has used up its notices gets more.
    pub(crate) fn resumes_at(&self, agent: &str, now: Timestamp) -> Option<Timestamp> {
        let window = self.0.get(agent).filter(|it| it.notices >= OWN_NOTICES)?;
        Some(window.end(now))
    }

    pub(crate) async fn count(
        &mut self,
        agent: &str,
        notices: usize,
        inbox: &Inbox,
        outlet: &Outlet,
    ) -> Result<(), Error> {
        let now = inbox.now();
        self.0.retain(|_, window| window.end(now) > now);
        let window = self.0.entry(agent.to_owned()).or_insert(Window {
            began: now,
            notices: 0,
        });
        window.notices += notices;
        ledger::write(inbox, "", &memo(outlet), self).await
    }
}

impl Window {
    fn end(&self, now: Timestamp) -> Timestamp {
        ledger::end_of_wait(self.began, ledger::later(self.began, WINDOW), now)
    }
}

impl Digest {
    /// `text` says whether what the asker wrote may be shown.
    pub(crate) fn new(oldest: &Record, count: usize, text: bool, page: Option<Url>) -> Self {
        let place = match &page {
            Some(link) => format!("Answer at {link}"),
            None => "Answer with: handraise inbox".to_owned(),
        };
        let excerpt = match text {
            true => format!(
                "The first: {}\n",
                shorten(&printable_line(&oldest.subject()), 200)
            ),
            false => String::new(),
        };
        Self {
            title: format!("{} has {count} requests waiting", name(&oldest.asker.agent)),
            body: format!("{excerpt}{place}"),
            excerpt,
            link: page.map(String::from),
        }
    }
}

fn memo(outlet: &Outlet) -> String {
    format!("{}/pace", outlet.key)
}
