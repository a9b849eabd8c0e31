//! The moments at which a host waits for a person, as requests.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::is_blank;
use crate::{Kind, Mode, Question, Request};

/// Someone at the host's own dialog has usually answered it by then.
const QUIET_AT_DESK: Duration = Duration::from_secs(20);

/// Marks a request that a host stopped for by itself, and says where the person was then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HostStop {
    /// They may be at the host's own dialog, so no notice goes out for the first 20 seconds.
    Desk,
    /// They had said that they are away.
    Away,
}

impl Request {
    /// An agent's ended turn, with its last message. An answer is what the agent is told next.
    pub fn turn(last_message: &str) -> Self {
        let mut question = Question::new("What should it do next?");
        "q1".clone_into(&mut question.id);
        Self {
            mode: Mode::Simple,
            kind: Kind::Turn,
            context: (!is_blank(last_message)).then(|| last_message.to_owned()),
            ..Self::new([question])
        }
    }

    /// How long after it was asked nothing may ring, pop up or be sent to a phone.
    pub fn quiet_period(&self) -> Duration {
        match self.host_stop {
            Some(HostStop::Desk) => QUIET_AT_DESK,
            _ => Duration::ZERO,
        }
    }
}
