//! The flags that `list` and `inbox` share, which keep to what a rule has waiting for one person.

use anyhow::Result;
use handraise_inbox::Inbox;

use crate::asker_flags::read_name;
use crate::exit::bad_input;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct PersonFlags {
    /// Show only requests for which a rule needs your vote now. This needs your person token
    #[arg(long, conflicts_with = "person")]
    mine: bool,
    /// Show only requests for which a rule needs this person's vote now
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
