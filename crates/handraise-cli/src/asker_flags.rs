//! The flags that `ask` and `approve` share.

use std::time::Duration;

use anyhow::Result;
use handraise::{Call, Reach, Refusal};
use handraise_inbox::{NewRequest, duration};
use serde_json::{Value, json};

use crate::asking::ResultFormat;
use crate::context::Context;
use crate::exit::bad_input;
use crate::surface::Preference;

#[derive(Debug, clap::Args)]
pub(crate) struct AskerFlags {
    /// A picture or another file to show with the question. Repeat it for each file
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    attach: Vec<String>,
    /// Print the request's id and return at once
    #[arg(long)]
    pub(crate) no_wait: bool,
    /// Stop waiting after this long (30s, 10m, 2h). The request stays pending
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub(crate) timeout: Option<Duration>,
    /// End the request as expired if nobody has answered after this long
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    expire_after: Option<Duration>,
    /// A name for this decision. With the same key, this agent and project get the same request and
    /// its answer again, at any age. Another question under that key is refused
    #[arg(long)]
    pub(crate) key: Option<String>,
    /// The agent's name, which the person sees. On a server, the token's name is used instead
    #[arg(long, value_name = "NAME", default_value = "cli")]
    agent: String,
    /// The person who wants this, spelt as the rule spells them. They then have no vote on it
    #[arg(long, value_name = "NAME", value_parser = read_name)]
    requested_by: Option<String>,
    /// Exit with 2, and ask nobody, unless this is the rule that applies
    #[arg(long, value_name = "NAME", value_parser = read_name)]
    rule: Option<String>,
    /// The agent's session. Through a server, a job that restarts finds its pending question again
    /// only if it gives this or --key
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Ask in numbered lines, and read replies from standard input
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    pub(crate) format: ResultFormat,
}

impl AskerFlags {
    /// The `attachments` of a call, which name their paths until [`load_own_files`] reads them.
    pub(crate) fn attachments(&self) -> Option<Value> {
        let entries = self.attach.iter().map(|path| json!({ "path": path }));
        (!self.attach.is_empty()).then(|| entries.collect())
    }

    /// The flags win over a call from a file, which a model may have written.
    pub(crate) fn request(&self, mut call: Call, context: &Context) -> NewRequest {
        let request = &mut call.request;
        request.rule = self.rule.clone().or(request.rule.take());
        request.requested_by = self.requested_by.clone().or(request.requested_by.take());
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

/// A blank name is most often a variable that was not set, and ignoring it would drop a safeguard.
pub(crate) fn read_name(name: &str) -> Result<String, &'static str> {
    match name.trim() {
        "" => Err("it is blank: give a name, or leave the flag out"),
        name => Ok(name.to_owned()),
    }
}

/// A path on the command line is the caller's own, so it may lead anywhere.
pub(crate) fn load_own_files(mut call: Call) -> Result<Call> {
    call.load_files(&Reach::anywhere()).map_err(in_flags)?;
    Ok(call)
}

/// The refusal of a call that was made of flags, which names the flag in place of its field.
pub(crate) fn in_flags(refusal: Refusal) -> anyhow::Error {
    let problem = refusal.problem().replacen("`attachments`", "--attach", 1);
    let problem = problem.replacen("`input.min`", "--min", 1);
    bad_input(problem.replacen("`input.max`", "--max", 1))
}
