//! `handraise answer`

use std::path::PathBuf;

use anyhow::{Result, bail};
use handraise::{Answer, Kind, Request, Via};
use handraise_inbox::{Error, Inbox, Record};
use handraise_terminal::Ending;

use crate::context::Context;
use crate::describe::{confirm, count};
use crate::exit::{Exit, bad_input};
use crate::input::open_input;
use crate::surface::{self, Preference};
use crate::{hosts, output};

/// Answer a request
///
/// Give one reply per question. Numbers or labels choose (1,2 for several), other words are text,
/// inner quotes force text ('"7"'), and - skips. y and n choose Yes and No, or allow and deny an
/// approval, and all ticks a whole multiple choice. With no replies and no file, it opens the form.
#[derive(Debug, clap::Args)]
pub(crate) struct AnswerArgs {
    /// The request's id, or its start
    id: String,
    /// One reply per question
    #[arg(value_name = "REPLY", allow_negative_numbers = true)]
    replies: Vec<String>,
    /// Read the answer as JSON from this file (- is standard input)
    #[arg(long, value_name = "PATH", conflicts_with = "replies")]
    file: Option<PathBuf>,
    /// A note on the whole
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Change a value of an editable action: text as it stands, anything else as JSON
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = read_setting)]
    edits: Vec<(String, String)>,
    /// Give this answer again when the same call comes from the same project
    #[arg(long)]
    remember: bool,
    /// Ask in numbered lines, and read replies from standard input
    #[arg(long, conflicts_with_all = ["replies", "file"])]
    plain: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: AnswerArgs, context: &Context) -> Result<Exit> {
    let inbox = hosts::bar_own_approvals(context.inbox().await?);
    let record = inbox.get(&inbox.resolve(&args.id).await?).await?;
    if args.remember && record.request.kind != Kind::Question {
        let what = match record.request.kind {
            Kind::Approval => "an approval",
            _ => "a reply to a turn",
        };
        return Err(bad_input(format!(
            "{what} is never remembered: answer it without --remember"
        )));
    }
    let answer = match &args.file {
        Some(path) => Answer::read(open_input(path)?).map_err(Into::into),
        None if args.replies.is_empty() => return in_a_form(&args, context, &inbox, record).await,
        None => read_replies(&record.request, &args.replies),
    };
    let answer = match answer {
        // Mending the reply would be wasted work.
        Err(_) if record.status().is_settled() => bail!(Error::Settled(Box::new(record))),
        answer => with_flags(answer?, &args),
    };
    let settled = inbox
        .answer(record.id(), &answer, &context.person(Via::Cli)?)
        .await?;
    confirm(&settled, args.json)
}

fn with_flags(mut answer: Answer, args: &AnswerArgs) -> Answer {
    answer.note = match (answer.note.take(), args.note.clone()) {
        (Some(first), Some(second)) if first != second => Some(format!("{first}\n{second}")),
        (first, second) => first.or(second),
    };
    answer.remember |= args.remember;
    answer.edits.extend(args.edits.clone());
    answer
}

fn read_setting(setting: &str) -> Result<(String, String), &'static str> {
    let (key, value) = setting.split_once('=').ok_or("write it as in cents=500")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn read_replies(request: &Request, replies: &[String]) -> Result<Answer> {
    let (wanted, given) = (request.questions.len(), replies.len());
    if wanted != given {
        let questions = count(wanted as u64, "question", "questions");
        let replies = count(given as u64, "reply was", "replies were");
        return Err(bad_input(format!(
            "the request has {questions}, but {replies} given: give one per question, put several words in quotes, and use - to skip"
        )));
    }
    let mut answer = Answer::new();
    for (question, reply) in request.questions.iter().zip(replies) {
        let reply = question.read_reply(reply).map_err(|error| match wanted {
            1 => error.into(),
            _ => anyhow::Error::new(error).context(format!("question {}", question.id)),
        })?;
        answer.set_reply(&question.id, reply);
    }
    Ok(answer)
}

async fn in_a_form(
    args: &AnswerArgs,
    context: &Context,
    inbox: &Inbox,
    record: Record,
) -> Result<Exit> {
    let (id, person) = (record.id(), context.person(Via::Terminal)?);
    if record.status().is_settled() {
        bail!(Error::Settled(Box::new(record)));
    }
    // This also fails under an agent token, before anything is shown.
    let draft = inbox.draft(id, &person.name).await?.unwrap_or_default();
    let preference = Preference {
        plain: args.plain,
        ..Preference::default()
    };
    if !preference.can_show() {
        return Err(bad_input(format!(
            "nothing was answered, and there is no terminal for the form: give one reply per question (`handraise show {id}` lists them), --file or --plain"
        )));
    }
    if args.note.is_some() || args.remember || !args.edits.is_empty() {
        let flagged = with_flags(draft.clone(), args);
        (inbox.merge_draft(id, &person.name, &draft, &flagged)).await?;
    }
    match surface::show(context, inbox, &record, preference).await? {
        Ending::Sent(settled) => confirm(&settled, args.json),
        Ending::SettledElsewhere(settled) => bail!(Error::Settled(settled)),
        _ => {
            output::tell(&format!("Request {id} is still pending."));
            Ok(Exit::Pending)
        }
    }
}
