//! The flags that `ask` and `approve` share.

use std::time::Duration;

use handraise::Call;
use handraise_inbox::{NewRequest, duration};

use crate::asking::ResultFormat;
use crate::context::Context;
use crate::surface::Preference;

#[derive(Debug, clap::Args)]
pub(crate) struct AskerFlags {
    /// Print the request's id and return at once
    #[arg(long)]
    pub(crate) no_wait: bool,
    /// Stop waiting after this long (30s, 10m, 2h); the question stays pending
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub(crate) timeout: Option<Duration>,
    /// End the request as expired after this long
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    expire_after: Option<Duration>,
    /// Get the same request back whenever this agent and project give this key
    #[arg(long)]
    pub(crate) key: Option<String>,
    /// Who asks
    #[arg(long, value_name = "NAME", default_value = "cli")]
    agent: String,
    /// The conversation that the question belongs to
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Ask in numbered lines, and read replies from standard input
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    pub(crate) format: ResultFormat,
}

impl AskerFlags {
    pub(crate) fn request(&self, call: Call, context: &Context) -> NewRequest {
        let asker = context.asker(&self.agent, self.conversation.as_deref());
        let mut new = NewRequest::new(call, asker);
        (new.key, new.expire_after) = (self.key.clone(), self.expire_after);
        new
    }

    pub(crate) fn preference(&self, stdin_is_spent: bool) -> Preference {
        Preference {
            plain: self.plain,
            stdin_is_spent,
        }
    }
}
