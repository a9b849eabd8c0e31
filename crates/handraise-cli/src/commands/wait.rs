//! `handraise wait`

use std::time::Duration;

use anyhow::Result;
use handraise_inbox::duration;

use crate::asking::{self, ResultFormat};
use crate::context::Context;
use crate::exit::Exit;

/// Wait for the answer to an earlier question
///
/// It prints what `handraise ask` prints, with the same exit codes, so it succeeds on a denial too.
/// The inbox then shows that the agent has its answer. You can get an answer again at any time, but
/// a secret is handed over only once.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  id=$(handraise ask "Which port?" --no-wait)
  handraise wait "$id" --timeout 10m"#)]
pub(crate) struct WaitArgs {
    /// The request's id, or its start
    id: String,
    /// Stop waiting after this long (30s, 10m, 2h). The request stays pending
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
