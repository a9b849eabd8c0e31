//! The flags that `list` and `inbox` share, which keep to what a rule has waiting for one person.

use anyhow::Result;
use handraise_inbox::Inbox;

use crate::asker_flags::read_name;
use crate::exit::bad_input;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct PersonFlags {
    /// Only those whose rule waits for you now; it needs your own token
    #[arg(long, conflicts_with = "person")]
    mine: bool,
    /// Only those whose rule waits for this person now
    #[arg(long = "for", value_name = "NAME", value_parser = read_name)]
    person: Option<String>,
}

impl PersonFlags {
    pub(crate) fn name(self, inbox: &Inbox) -> Result<Option<String>> {
        match (self.mine, inbox.voter()) {
            (false, _) => Ok(self.person),
            (true, Some(name)) => Ok(Some(name.to_owned())),
            (true, None) => Err(bad_input(
                "--mine needs a person's token to say who you are: set HANDRAISE_INBOX and HANDRAISE_TOKEN, or use --for NAME",
            )),
        }
    }
}
