//! `handraise forget`

use anyhow::Result;
use handraise::Status;
use handraise_inbox::Record;

use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::output;

/// Stop reusing a remembered answer; its request stays in the history
#[derive(Debug, clap::Args)]
pub(crate) struct ForgetArgs {
    /// The id that `remembered` lists or that of a request which reused the answer, or its start
    id: String,
}

pub(super) async fn run(args: ForgetArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let named = inbox.get(&inbox.resolve(&args.id).await?).await?;
    let remembered = inbox.remembered().await?;
    let is_meant = |source: &&Record| source.id() == named.id() || reuses(&named, source);
    let id = match remembered.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [source] => source.id(),
        [] => {
            return Err(bad_input(format!(
                "request {} holds no remembered answer: `handraise remembered` lists those that do",
                named.id()
            )));
        }
        _ => {
            return Err(bad_input(format!(
                "several remembered answers fit request {}: take the id from `handraise remembered`",
                named.id()
            )));
        }
    };
    inbox.forget(id).await?;
    output::print(&format!("Forgot the answer to request {id}."))?;
    Ok(Exit::Success)
}

/// A reuse is where a stale answer gets noticed, so its id will do. It names who answered and when.
fn reuses(reuse: &Record, source: &Record) -> bool {
    let (Some(memory), Some(person)) = (&reuse.result.by, &source.result.by) else {
        return false;
    };
    let questions = |record: &Record| -> Vec<String> {
        let texts = record
            .request
            .questions
            .iter()
            .map(|question| &question.question);
        texts
            .map(|text| text.to_lowercase().split_whitespace().collect())
            .collect()
    };
    reuse.status() == Status::Remembered
        && reuse.asker.project == source.asker.project
        && memory.name == person.name
        && memory.at == source.settled_at.map(|at| format!("{at:.0}"))
        && questions(reuse) == questions(source)
}
