//! The asker's side of a request on the command line: waiting for it, and handing its result over.

use std::io::{self, IsTerminal as _};
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use handraise::{AskResult, Assumption, Dialect, Kind, QuestionResult, Status};
use handraise_inbox::{Error, Inbox, Record, Session, request_link};
use handraise_terminal::Ending;
use tokio::sync::Notify;

use crate::context::Context;
use crate::exit::Exit;
use crate::server::on_demand;
use crate::signals::Cancels;
use crate::surface::{self, Preference};
use crate::{describe, output, votes};

/// How to print a result.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct ResultFormat {
    /// Print the result in another harness's format, such as claude or vercel
    #[arg(long, value_name = "NAME")]
    pub(crate) dialect: Option<Dialect>,
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl ResultFormat {
    /// Whether standard output carries bare values, and standard error the rest.
    pub(crate) fn is_bare(self) -> bool {
        !self.json && self.dialect.is_none()
    }
}

/// Waits as the request's asker, and shows it on this terminal where a person can answer there.
/// Ctrl-C in a form withdraws it. It is still pending after `timeout`, or if the person leaves it.
pub(crate) async fn wait_here(
    context: &Context,
    session: &Session,
    record: Record,
    preference: Preference,
    timeout: Option<Duration>,
) -> Result<Record> {
    let (inbox, id) = (context.inbox().await?, record.id());
    if record.status().is_settled() {
        return Ok(record);
    }
    let waited = session.wait(id, timeout);
    if !preference.shows_form(&inbox, &record) {
        output::tell(&format!(
            "Waiting for an answer to request {id}. {}",
            where_to_answer(context, &record).await?
        ));
        if let Err(refusal) = record.check_voter(inbox.voter(), inbox.now())
            && preference.can_show()
            && inbox.can_answer()
        {
            output::tell(&format!("You cannot answer: {refusal}."));
        }
        return tokio::select! {
            record = waited => Ok(record?),
            never = votes::report(&inbox, &record) => match never {},
        };
    }
    if let Some(link) = link_to_approval(context, &record).await? {
        output::tell(&format!("It can also be answered at {link}"));
    }
    let time_up = Notify::new();
    let shown = surface::show_until(context, &inbox, &record, preference, time_up.notified());
    let mut shown = pin!(shown);
    let ending = tokio::select! {
        ending = &mut shown => ending?,
        waited = waited => match waited? {
            // The surface sees that too, and has a draft to keep.
            settled if settled.status().is_settled() => {
                let _ = shown.await;
                return Ok(settled);
            }
            timed_out => {
                time_up.notify_one();
                return Ok(match shown.await {
                    Ok(Ending::Sent(record) | Ending::SettledElsewhere(record)) => *record,
                    _ => timed_out,
                });
            }
        },
    };
    let record = match ending {
        Ending::Sent(record) | Ending::SettledElsewhere(record) => *record,
        Ending::Interrupted | Ending::Stopped => return withdraw_or_take(session, id).await,
        _ => inbox.get(id).await?,
    };
    match session.confirm(record).await? {
        record if record.id() == id => Ok(record),
        asked_again => {
            Box::pin(wait_here(
                context,
                session,
                asked_again,
                preference,
                timeout,
            ))
            .await
        }
    }
}

/// Withdraws, unless an answer came first.
pub(crate) async fn withdraw_or_take(session: &Session, id: &str) -> Result<Record> {
    match session.withdraw(id).await {
        Err(Error::Settled(record)) => Ok(*record),
        withdrawn => Ok(withdrawn?),
    }
}

/// As [`withdraw_or_take`], but another Ctrl-C gives up on it.
pub(crate) async fn withdraw_unless_cancelled(
    session: &Session,
    id: &str,
    cancels: &mut Cancels,
) -> Result<Record> {
    tokio::select! {
        record = withdraw_or_take(session, id) => record,
        () = cancels.again() => bail!("interrupted again, so request {id} may still be pending"),
    }
}

/// Under a rule, it says first whom the request waits for.
pub(crate) async fn where_to_answer(context: &Context, record: &Record) -> Result<String> {
    let link = link_to_approval(context, record).await?;
    Ok(match (record.tally(context.inbox().await?.now()), link) {
        (None, Some(link)) => format!("A person can answer it at {link}"),
        (None, None) => how_to_answer(context, record.id()).await?,
        (Some(tally), Some(link)) => format!("{tally} They can answer it at {link}"),
        (Some(tally), None) => format!("{tally} They can answer it on the page or in chat."),
    })
}

pub(crate) async fn how_to_answer(context: &Context, id: &str) -> Result<String> {
    Ok(match context.inbox().await?.is_remote() {
        true => format!("A person can answer it at {}", context.location()?),
        false => format!("To answer it, run: handraise answer {id}"),
    })
}

/// The approval's own page, if a server runs. The link signs nobody in, so a job's log may hold it.
async fn link_to_approval(context: &Context, record: &Record) -> Result<Option<String>> {
    let inbox = context.inbox().await?;
    let base = match record.request.kind {
        Kind::Approval if inbox.is_remote() => Some(context.location()?.to_string()),
        // The request is stored, so a failed look must not end the wait.
        Kind::Approval => on_demand::running(&inbox).await.unwrap_or_default(),
        _ => None,
    };
    Ok(base.map(|base| request_link(&base, record.id())))
}

/// Prints the result, and marks it collected only if that worked.
pub(crate) async fn deliver(
    context: &Context,
    record: &Record,
    format: ResultFormat,
) -> Result<Exit> {
    let record = &unpacked(context, record, format).await?;
    let result = record.result_in(format.dialect);
    let text = match format.dialect {
        _ if format.json => output::json(&result)?,
        Some(dialect) => dialect.render(&record.to_call(), &record.result),
        None => {
            tell_the_rest(context, record).await?;
            values(record)
        }
    };
    hand_over(context, record, &text).await?;
    if result.lacks_secrets() {
        let id = record.id();
        // An empty value must not pass for the secret.
        match record.collected {
            true => bail!(
                "the secret of request {id} was collected, and cannot be fetched again: ask anew, with another --key if it had one"
            ),
            false => bail!(
                "the secret of request {id} is not here: it goes only to the token that asked for it, and no export holds it"
            ),
        }
    }
    Ok(result.status.into())
}

/// The record with its secrets, and with its files saved where the asker can read them.
pub(crate) async fn unpacked(
    context: &Context,
    record: &Record,
    format: ResultFormat,
) -> Result<Record> {
    let mut record = record.clone();
    let id = record.id().to_owned();
    let is_kept = || {
        format!(
            "request {id} is answered, but its result could not be handed over (`handraise wait {id}` tries again)"
        )
    };
    let inbox = context.inbox().await?;
    inbox.unpack(&mut record).await.with_context(is_kept)?;
    let (tray, request, result) = (context.tray()?, &record.request, &mut record.result);
    tray.sweep();
    // A model may run `handraise wait` in its shell for what it asked with its tool.
    let is_for_model = format.dialect.is_some()
        || crate::hosts::enclosing().any(|host| host == record.asker.agent);
    // A terminal shows and keeps what it is given.
    let saved = match is_for_model || io::stdout().is_terminal() {
        true => tray.for_model(request, result),
        false => tray.for_program(request, result),
    };
    saved.with_context(is_kept)?;
    Ok(record)
}

/// Prints `text` as the record's result, and marks that collected only if it worked.
pub(crate) async fn hand_over(context: &Context, record: &Record, text: &str) -> Result<()> {
    let is_delivered = text.is_empty() || output::hand_over(text)?;
    if is_delivered && record.status().is_settled() {
        collect(&context.inbox().await?, record).await;
    }
    Ok(())
}

/// Marks a result collected. It has been handed over, so a failure is only worth a warning.
pub(crate) async fn collect(inbox: &Inbox, record: &Record) {
    if let Err(error) = inbox.collect(record.id()).await {
        output::tell(&format!("warning: {error}"));
    }
}

/// As [`deliver`], for an asker that has waited and now leaves.
pub(crate) async fn deliver_and_leave(
    context: &Context,
    session: &Session,
    record: &Record,
    format: ResultFormat,
) -> Result<Exit> {
    let exit = deliver(context, record, format).await;
    leave(session, record).await;
    exit
}

/// Says that nobody waits for a pending request any longer.
pub(crate) async fn leave(session: &Session, record: &Record) {
    if !record.status().is_settled() {
        // The end of this process says so too, and a store that is down must not hold it up.
        let _ = tokio::time::timeout(Duration::from_secs(3), session.close()).await;
    }
}

fn values(record: &Record) -> String {
    // Own words must not pass for an option of an approval, and a grant that did not count must
    // not be printed.
    let (request, result) = (&record.request, &record.result);
    let counts = |entry: &QuestionResult, label: &str| {
        let grants = (request.question(&entry.id)).is_some_and(|it| it.is_granted_by(label));
        result.person_chose(&entry.id, label) && !(grants && result.is_denied())
    };
    let values = |entry: &QuestionResult| match request.kind {
        Kind::Approval => (entry
            .selected
            .iter()
            .filter(|label| counts(entry, label))
            .cloned())
        .collect(),
        _ => entry.values().map(str::to_owned).collect::<Vec<_>>(),
    };
    let lines: Vec<_> = match &record.result.answers[..] {
        // A script must not go on with an empty value, so the paths stand for the answer.
        [only] if only.skipped => (result.attachments.iter())
            .filter_map(|file| file.path.clone())
            .collect(),
        [only] => values(only),
        several => (several.iter())
            .map(|entry| (&entry.id, values(entry).join(", ")))
            .filter(|(_, value)| !value.is_empty())
            // Further lines are indented, so that none can pose as another question's.
            .map(|(id, value)| format!("{id}: {value}").replace('\n', "\n  "))
            .collect(),
    };
    lines.join("\n")
}

/// What bare values cannot say goes to standard error.
async fn tell_the_rest(context: &Context, record: &Record) -> Result<()> {
    let result = &record.result;
    match result.status {
        Status::Answered if !result.is_denied() => {}
        Status::Pending => output::tell(&format!(
            "Request {id} is still pending: `handraise wait {id}` collects its answer. {}",
            where_to_answer(context, record).await?,
            id = record.id(),
        )),
        _ => output::tell(&format!("Request {} was {}.", result.id, result.outcome())),
    }
    if let Some(action) = result.edited_action() {
        output::tell(&format!(
            "Only this input was approved: {}",
            output::json(&action.input)?
        ));
    }
    for entry in &result.answers {
        if entry.skipped {
            output::tell(&format!("Skipped: {}", entry.id));
        }
        if let Some(file) = &entry.file {
            output::tell(&format!(
                "A secret is not printed for a terminal or a model. That of {} is in {file}",
                entry.id
            ));
        }
        if entry.assumption == Some(Assumption::Overturned) {
            output::tell(&format!("The assumption on {} was overturned.", entry.id));
        }
        let words = entry
            .text
            .as_ref()
            .filter(|_| record.request.kind == Kind::Approval);
        for note in words.into_iter().chain(&entry.note) {
            output::tell(&format!("Note on {}: {note}", entry.id));
        }
    }
    if let Some(note) = &result.note {
        let what = if result.status == Status::Declined {
            "Reason"
        } else {
            "Note"
        };
        output::tell(&format!("{what}: {note}"));
    }
    tell_votes(result);
    tell_files(result);
    Ok(())
}

/// Names the votes of a settled result on standard error, since an Allow may come with a condition.
pub(crate) fn tell_votes(result: &AskResult) {
    if result.status.is_settled() {
        (result.votes.iter())
            .for_each(|vote| output::tell(&format!("Vote: {}", describe::vote(vote))));
    }
}

/// Names the files of an [`unpacked`] result on standard error.
pub(crate) fn tell_files(result: &AskResult) {
    for file in &result.attachments {
        let path = file.path.as_deref().unwrap_or_default();
        output::tell(&format!("Attached {file}: {path}"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_allow_is_printed_though_a_server_of_the_first_release_gives_no_verdict() {
        let question = json!({"id": "q1", "question": "Go?", "multiSelect": false, "allowText": true,
            "options": [{"label": "Allow"}, {"label": "Deny"}]});
        let record = json!({
            "id": "k3f9x2ab", "status": "answered", "repairs": [], "next": "",
            "answers": [{"id": "q1", "question": "Go?", "selected": ["Allow"], "skipped": false}],
            "request": {"mode": "structured", "kind": "approval", "questions": [question], "wait": true},
            "call": null, "asker": {"agent": "ci", "project": ""}, "askedAt": "2026-01-02T03:04:05Z",
            "waiting": false, "collected": false, "presence": "gone", "remember": false,
        });
        assert_eq!(values(&serde_json::from_value(record).unwrap()), "Allow");
    }
}
