//! `handraise approve`

use std::io::Read as _;
use std::path::Path;

use anyhow::Result;
use handraise::text::to_utf8;
use handraise::{Call, Dialect, Status, limits};
use handraise_inbox::Record;
use serde_json::{Value, json};

use crate::asker_flags::{AskerFlags, load_own_files};
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::input::{is_standard_stream, open_input};
use crate::{asking, output, signals, surface};

/// Ask for permission, and succeed only if it is given
///
/// Only a person's choice of Allow succeeds. A deadline or a remembered answer never does, and a
/// person's own words count as a denial. With --tool, standard output carries the input that was
/// approved, as JSON. If a rule needs several people, it succeeds once enough of them have allowed
/// it, and standard error tells of each vote.
///
/// Ctrl-C takes the request back, and so does the end of a job (SIGTERM, SIGQUIT or a closed
/// terminal). With --key, only Ctrl-C does, and the same command takes the request up again. It
/// also gets the same approval again at any age, so put the run's id in the key.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  handraise approve "Deploy?" && ./deploy.sh
  input=$(handraise approve --tool refund --input '{"cents": 900}' --editable)
  handraise approve "Deploy?" --rule production --requested-by cy

Exit codes:
  0  It was approved
  1  Something failed, such as the connection to the server
  2  The input was bad
  3  It is still pending, after --timeout or with --no-wait
  4  The person declined to answer
  5  It was withdrawn, or it expired
  7  It was denied"#)]
pub(crate) struct ApproveArgs {
    /// What to ask
    #[arg(required_unless_present = "tool")]
    question: Option<String>,
    /// The name of what would be run
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// What that tool would get, as a JSON object (@PATH reads a file, and @- standard input)
    #[arg(long, value_name = "JSON", requires = "tool")]
    input: Option<String>,
    /// Let the person change the values of --input. Then use the input that is printed
    #[arg(long, requires = "input")]
    editable: bool,
    /// Markdown to show with the question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    #[command(flatten)]
    asker: AskerFlags,
}

pub(super) async fn run(args: ApproveArgs, context: &Context) -> Result<Exit> {
    let file = args
        .input
        .as_deref()
        .and_then(|input| input.strip_prefix('@'));
    let file = file.map(Path::new);
    let input = file.map(read_file).transpose()?.or(args.input.clone());
    let (call, flags) = (read_call(&args, input.as_deref())?, &args.asker);
    let inbox = context.inbox().await?;
    if flags.no_wait {
        let new = flags.request(call.without_waiting(), context);
        let record = inbox.ask(new).await?.record;
        if !record.status().is_settled() && flags.format.is_bare() {
            output::print(record.id())?;
        }
        return deliver(context, &record, flags).await;
    }

    // With a key, the job's next try takes the request up again.
    let mut cancels = signals::Cancels::listen(flags.key.is_none())?;
    if flags.key.is_none() {
        surface::leave_signals_to_caller();
    }
    let session = inbox.session();
    let record = session.ask(flags.request(call, context)).await?.record;
    let id = record.id().to_owned();
    let preference = flags.preference(file.is_some_and(is_standard_stream));
    let record = tokio::select! {
        biased;
        () = cancels.next() => match asking::withdraw_unless_cancelled(&session, &id, &mut cancels).await? {
            // The job was told to stop, so a grant that came in the same moment must not start it.
            granted if granted.result.is_approved() => {
                output::tell(&format!("Request {id} was approved, but this command was cancelled."));
                return Ok(Exit::Ended);
            }
            record => record,
        },
        record = asking::wait_here(context, &session, record, preference, flags.timeout) => record?,
    };
    let exit = deliver(context, &record, flags).await;
    asking::leave(&session, &record).await;
    exit
}

/// Prints the result, and gives the exit code.
async fn deliver(context: &Context, record: &Record, flags: &AskerFlags) -> Result<Exit> {
    let (result, format) = (&record.result, flags.format);
    if format.is_bare() {
        let record = &asking::unpacked(context, record, format).await?;
        tell_verdict(context, record, flags).await?;
        asking::tell_votes(&record.result);
        asking::tell_files(&record.result);
        let input = result.action().map(|action| output::json(&action.input));
        asking::hand_over(context, record, &input.transpose()?.unwrap_or_default()).await?;
    } else {
        asking::deliver(context, record, format).await?;
    }
    Ok(match Exit::from(result.status) {
        _ if result.is_approved() => Exit::Success,
        Exit::Success | Exit::Defaulted => Exit::Denied,
        other => other,
    })
}

async fn tell_verdict(context: &Context, record: &Record, flags: &AskerFlags) -> Result<()> {
    let (id, result) = (record.id(), &record.result);
    if result.status == Status::Pending {
        // `handraise wait` exits 0 on a denial too, so it must not be suggested.
        let again = match flags.key {
            Some(_) => "The same command takes it up again.",
            None => "Only a command with --key can take its request up again.",
        };
        let place = asking::where_to_answer(context, record).await?;
        output::tell(&format!(
            "Request {id} is still pending, so nothing is approved. {again} {place}"
        ));
        return Ok(());
    }
    output::tell(&format!("Request {id} was {}.", result.outcome()));
    if let Some(reason) = result.reason() {
        let what = if result.is_approved() {
            "Note"
        } else {
            "Reason"
        };
        output::tell(&format!("{what}: {reason}"));
    }
    Ok(())
}

fn read_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    // A text that is cut off here is past the limit, which the reader then says.
    let mut source = to_utf8(open_input(path)?).take(limits::CALL_BYTES as u64 + 1);
    source.read_to_end(&mut bytes).map_err(|error| {
        bad_input(format!(
            "could not read {} as UTF-8 or UTF-16: {error}",
            path.display()
        ))
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A script's input is taken as it stands or not at all: a repair would be a guess at what to run.
fn read_call(args: &ApproveArgs, input: Option<&str>) -> Result<Call> {
    if (args.question.as_ref()).is_some_and(|question| question.trim().is_empty()) {
        return Err(bad_input(
            "the question is blank: say what is to be approved",
        ));
    }
    let mut call = json!({
        "kind": "approval",
        "question": args.question,
        "context": args.context,
        // These are the usual options, but only a call that names `grants` is refused by a server
        // that is too old to give a verdict.
        "options": [{"label": "Allow", "grants": true}, {"label": "Deny"}],
    });
    if let Some(files) = args.asker.attachments() {
        call["attachments"] = files;
    }
    let mut call = call.to_string();
    if let Some(tool) = &args.tool {
        let input = input.unwrap_or("{}");
        check_input(input)?;
        // It goes in as text, so that the reader sees repeated keys and every digit.
        let (tool, editable) = (Value::from(&**tool), args.editable);
        let action =
            format!(r#""action":{{"tool":{tool},"editable":{editable},"input":{input}}},"#);
        call.insert_str(1, &action);
    }
    let call = Call::read_strict(call.as_bytes(), Dialect::Native);
    load_own_files(call.map_err(|refusal| bad_input(refusal.problem()))?)
}

/// One whole JSON value cannot reach out of its place in the call.
fn check_input(input: &str) -> Result<()> {
    match serde_json::from_str::<serde::de::IgnoredAny>(input) {
        Err(error) if input.len() <= limits::CALL_BYTES => Err(bad_input(format!(
            r#"--input is not valid JSON ({error}): `action.input` must be an object, as in '{{"cents": 500}}'"#
        ))),
        _ => Ok(()),
    }
}
