//! `handraise answer`

use std::io::{self, IsTerminal as _, Read as _};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use handraise::text::without_lone_line_end;
use handraise::{Answer, AnswerError, Attachment, Kind, Reply, Request, Via, limits};
use handraise_inbox::{Error, Inbox, Query, Record};
use handraise_terminal::Ending;

use crate::context::Context;
use crate::describe::{confirm, count};
use crate::exit::{Exit, bad_input};
use crate::input::{decode, is_standard_stream, open_input};
use crate::surface::{self, Preference};
use crate::{hosts, output};

/// Answer one request
///
/// Give one reply for each question, or give none to open a form. A number or a label chooses an
/// option, and `1,2` or `all` chooses several. `y` and `n` choose Yes and No, or Allow and Deny.
/// `-` skips a question. Any other words are sent as text, and inner quotes force that, as in
/// '"7"'.
///
/// If a rule needs several people, your answer is one vote, and the request may stay pending for
/// the others.
///
/// Other users of this machine can see a command line, so give a secret in the form or with
/// --secret-file.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  handraise answer k3f9 2
  handraise answer k3f9 Postgres "Call it Atlas"
  handraise answer k3f9 n --note "Push to a branch instead"

Exit codes:
  0  Your answer or vote was taken
  1  Something failed, or the request had already ended
  2  The id or the reply was bad
  3  You left the form without answering"#)]
// An id that an unset variable has left out must not send a reply to whichever request is oldest.
#[command(group = clap::ArgGroup::new("reply").multiple(true).requires("id")
    .args(["file", "secret_file", "attach", "note", "edits", "remember", "plain"]))]
pub(crate) struct AnswerArgs {
    /// The request's id, or its start. Without it, the form opens for the oldest that you may answer
    id: Option<String>,
    /// One reply per question
    #[arg(value_name = "REPLY", allow_negative_numbers = true)]
    replies: Vec<String>,
    /// Read the answer as JSON from this file (- is standard input)
    #[arg(long, value_name = "PATH", conflicts_with = "replies")]
    file: Option<PathBuf>,
    /// Read a secret from this file (- is standard input), in place of its reply. One per secret question
    #[arg(long, value_name = "PATH", conflicts_with_all = ["file", "plain"])]
    secret_file: Vec<PathBuf>,
    /// Attach this file. With no replies, the files are the whole answer
    #[arg(long, value_name = "PATH", conflicts_with = "plain")]
    attach: Vec<PathBuf>,
    /// A remark for the agent, beside your answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Change a value of an approval that is editable. Write text as it stands, and anything else
    /// as JSON
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = read_setting)]
    edits: Vec<(String, String)>,
    /// Give this answer again, without asking you, when this project asks the same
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
    let inbox = hosts::bar_own_approvals(context.inbox_to_answer().await?);
    let record = match &args.id {
        Some(id) => inbox.get(&inbox.resolve(id).await?).await?,
        None => oldest_to_answer(&inbox).await?,
    };
    if let Some(what) = never_remembered(&record, &args).filter(|_| args.remember) {
        return Err(bad_input(format!(
            "{what} is never remembered: answer it without --remember"
        )));
    }
    let answer = match &args.file {
        Some(path) => read_json(&record.request, path),
        None if args.replies.len() + args.secret_file.len() > 0 => {
            read_replies(&record.request, &args)
        }
        None if !args.attach.is_empty() => Ok(Answer::new()),
        None => return in_a_form(&args, context, &inbox, record).await,
    };
    let answer = match answer.and_then(|answer| with_files(answer, &args.attach)) {
        // Mending the reply would be wasted work.
        Err(_) if record.status().is_settled() => bail!(Error::Settled(Box::new(record))),
        answer => with_flags(answer?, &args),
    };
    let answered = inbox
        .answer(record.id(), &answer, &context.person(Via::Cli)?)
        .await?;
    confirm(&answered, inbox.now(), args.json)
}

async fn oldest_to_answer(inbox: &Inbox) -> Result<Record> {
    let mut pending = inbox.list_all(&Query::pending()).await?.into_iter();
    let found = pending.find(|record| record.check_voter(inbox.voter(), inbox.now()).is_ok());
    found.ok_or_else(|| bad_input("no request is pending that you may answer"))
}

/// Names what keeps this answer from being remembered, if anything does.
fn never_remembered(record: &Record, args: &AnswerArgs) -> Option<&'static str> {
    match record.request.kind {
        Kind::Question if record.rule.is_some() => Some("an answer under a rule"),
        Kind::Question if record.request.has_secret() => Some("a secret"),
        Kind::Question => (!args.attach.is_empty()).then_some("an answer with files"),
        Kind::Approval => Some("an approval"),
        _ => Some("a reply to a turn"),
    }
}

fn read_json(request: &Request, path: &Path) -> Result<Answer> {
    Answer::read(open_input(path)?).map_err(|error| match error {
        // The parser quotes the value at fault, which may be the secret.
        AnswerError::Unreadable(_) if request.has_secret() => {
            let why = "the cause is left out, since it may quote a secret";
            AnswerError::Unreadable(why.to_owned()).into()
        }
        error => error.into(),
    })
}

fn with_files(mut answer: Answer, paths: &[PathBuf]) -> Result<Answer> {
    for path in paths {
        answer
            .attachments
            .push(Attachment::read(path).map_err(AnswerError::from)?);
        Attachment::check_all(&answer.attachments).map_err(AnswerError::from)?;
    }
    Ok(answer)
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

fn read_replies(request: &Request, args: &AnswerArgs) -> Result<Answer> {
    let (secrets, others): (Vec<_>, Vec<_>) = (request.questions.iter())
        .partition(|question| question.secret && !args.secret_file.is_empty());
    if secrets.len() != args.secret_file.len() {
        let secrets = count(secrets.len() as u64, "secret question", "secret questions");
        return Err(bad_input(format!(
            "the request has {secrets}: give one --secret-file for each"
        )));
    }
    let wanted = request.questions.len();
    let given = args.replies.len() + secrets.len();
    if wanted != given {
        let questions = count(wanted as u64, "question", "questions");
        let replies = count(given as u64, "reply was", "replies were");
        return Err(bad_input(format!(
            "the request has {questions}, but {replies} given: give one per question, put several words in quotes, and use - to skip"
        )));
    }
    let mut answer = Answer::new();
    for (question, path) in secrets.into_iter().zip(&args.secret_file) {
        answer.set_reply(&question.id, Reply::Text(read_secret(path)?));
    }
    for (question, reply) in others.into_iter().zip(&args.replies) {
        let reply = question.read_reply(reply).map_err(|error| match wanted {
            1 => error.into(),
            _ => anyhow::Error::new(error).context(format!("question {}", question.id)),
        })?;
        if question.secret && matches!(reply, Reply::Text(_)) {
            output::tell(
                "warning: a secret on the command line stays in the shell's history: --secret-file keeps it out",
            );
        }
        answer.set_reply(&question.id, reply);
    }
    Ok(answer)
}

fn read_secret(path: &Path) -> Result<String> {
    if is_standard_stream(path) && io::stdin().is_terminal() {
        return Err(bad_input(
            "a terminal would show the secret as you type: pipe it in, or leave out --secret-file for the form",
        ));
    }
    let (mut bytes, most) = (Vec::new(), limits::ANSWER_BYTES);
    if open_input(path)?
        .take(most as u64 + 1)
        .read_to_end(&mut bytes)?
        > most
    {
        bail!(AnswerError::TooLarge);
    }
    match without_lone_line_end(&decode(path, &bytes)?) {
        secret if secret.trim().is_empty() => {
            Err(bad_input(format!("{} holds no secret", path.display())))
        }
        secret => Ok(secret.to_owned()),
    }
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
    record.check_voter(inbox.voter(), inbox.now())?;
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
        Ending::Sent(sent) | Ending::Voted(sent) => confirm(&sent, inbox.now(), args.json),
        Ending::SettledElsewhere(settled) => bail!(Error::Settled(settled)),
        _ => {
            output::tell(&format!("Request {id} is still pending."));
            Ok(Exit::Pending)
        }
    }
}
