//! `handraise wait`

use std::time::Duration;

use anyhow::Result;
use handraise_inbox::duration;

use crate::asking::{self, ResultFormat};
use crate::context::Context;
use crate::exit::Exit;

/// Wait for a request's result, and collect it
///
/// It prints what `ask` prints, with the same exit codes. A result can be fetched again at any time,
/// but for a secret, which is handed over only once.
#[derive(Debug, clap::Args)]
pub(crate) struct WaitArgs {
    /// The request's id, or its start
    id: String,
    /// Stop waiting after this long (30s, 10m, 2h); the question stays pending
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    timeout: Option<Duration>,
    #[command(flatten)]
    format: ResultFormat,
}

pub(super) async fn run(args: WaitArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let session = inbox.session();
    let record = session
        .wait(&inbox.resolve(&args.id).await?, args.timeout)
        .await?;
    asking::deliver_and_leave(context, &session, &record, args.format).await
}
