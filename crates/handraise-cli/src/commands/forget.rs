//! `handraise forget`

use anyhow::Result;

use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::output;

/// Stop reusing a remembered answer
///
/// The next such question comes to you again. The old request stays in the history.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise forget k3f9")]
pub(crate) struct ForgetArgs {
    /// The id that `handraise remembered` lists, or that of a request which reused the answer. Its
    /// start is enough
    id: String,
}

pub(super) async fn run(args: ForgetArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let named = inbox.get(&inbox.resolve(&args.id).await?).await?;
    // A reuse is where a stale answer gets noticed, so its id will do.
    let original = inbox.original(&named).await?;
    let source = original.as_ref().unwrap_or(&named);
    if !source.remember {
        return Err(bad_input(format!(
            "request {} holds no remembered answer: `handraise remembered` lists those that do",
            named.id()
        )));
    }
    let id = source.id();
    inbox.forget(id).await?;
    output::print(&format!("Forgot the answer to request {id}."))?;
    Ok(Exit::Success)
}
