//! `handraise ask`

use std::path::PathBuf;

use anyhow::Result;
use handraise::{Call, Dialect};
use serde_json::{Value, json};

use crate::asker_flags::AskerFlags;
use crate::asking;
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::input::{is_standard_stream, open_input};
use crate::output;
use crate::signals::Cancels;

/// Ask a question, and wait for the answer
///
/// On a terminal it also shows the question, and whichever surface answers first wins. Standard
/// output carries only the result, so `db=$(handraise ask …)` works. Ctrl-C withdraws the
/// question; any other end of this process leaves it pending.
///
/// Exit codes: 0 answered or remembered, 1 failure, 2 bad input, 3 still pending, 4 declined,
/// 5 withdrawn or expired, 6 defaulted by your deadline. "No" is an answer too, so gate a script
/// with `approve`.
#[derive(Debug, clap::Args)]
pub(crate) struct AskArgs {
    /// The question
    #[arg(required_unless_present = "file")]
    question: Option<String>,
    /// An option to choose from; repeat it for each
    #[arg(
        short,
        long = "option",
        value_name = "LABEL",
        allow_hyphen_values = true
    )]
    options: Vec<String>,
    /// Let several options be chosen
    #[arg(long, requires = "options")]
    multi: bool,
    /// Show this option as the suggestion
    #[arg(
        long,
        value_name = "LABEL",
        requires = "options",
        allow_hyphen_values = true
    )]
    recommend: Option<String>,
    /// A word or two that name the question
    #[arg(long)]
    header: Option<String>,
    /// Markdown to show with the question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// Limit the answer to the options
    #[arg(long, requires = "options")]
    no_text: bool,
    /// Go on with this label or text, which the person sees; implies --no-wait
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    assume: Option<String>,
    /// Read a JSON call in any dialect from this file (- is standard input)
    #[arg(long, value_name = "PATH", conflicts_with_all = ["question", "options", "multi", "recommend", "header", "context", "no_text", "assume"])]
    file: Option<PathBuf>,
    /// Repair nothing in the call, and enforce the limits of --dialect
    #[arg(long, conflicts_with = "question")]
    strict: bool,
    #[command(flatten)]
    asker: AskerFlags,
}

pub(super) async fn run(args: AskArgs, context: &Context) -> Result<Exit> {
    let (mut call, flags) = (read_call(&args)?, &args.asker);
    if flags.no_wait {
        call = call.without_waiting();
    }
    if !flags.format.json {
        call.repairs
            .iter()
            .for_each(|repair| output::tell(&format!("repaired: {repair}")));
    }
    let waits = call.request.wait;
    let new = flags.request(call, context);
    let inbox = context.inbox().await?;

    if !waits {
        let record = inbox.ask(new).await?.record;
        if !flags.format.is_bare() {
            asking::deliver(context, &record, flags.format).await?;
        } else {
            output::print(record.id())?;
            output::tell(&match record.status().is_settled() {
                true => format!(
                    "It was {}: `handraise wait {}` gives the result.",
                    record.result.outcome(),
                    record.id()
                ),
                false => asking::where_to_answer(context, &record).await?,
            });
        }
        return Ok(if record.status().is_settled() {
            record.status().into()
        } else {
            Exit::Success
        });
    }

    // This listens from before the question can be seen, so that no Ctrl-C leaves it behind.
    let mut cancels = Cancels::listen(false)?;
    let session = inbox.session();
    let record = session.ask(new).await?.record;
    let (id, while_pending) = (record.id().to_owned(), record.result.clone());
    let preference = flags.preference(args.file.as_deref().is_some_and(is_standard_stream));
    let mut record = tokio::select! {
        record = asking::wait_here(context, &session, record, preference, flags.timeout) => record?,
        () = cancels.next() => asking::withdraw_unless_cancelled(&session, &id, &mut cancels).await?,
    };
    if !record.status().is_settled() && record.id() == id {
        // The stored result speaks to the call that this one joined, which may have gone ahead.
        record.result = while_pending;
    }
    asking::deliver_and_leave(context, &session, &record, flags.format).await
}

fn read_call(args: &AskArgs) -> Result<Call> {
    let dialect = args.asker.format.dialect.unwrap_or_default();
    let call = match &args.file {
        Some(path) if args.strict => Call::read_strict(open_input(path)?, dialect),
        Some(path) => Call::read_from(open_input(path)?),
        None => {
            // A script means its labels as they stand, where a model's "A. " is numbering.
            let call = call_of_flags(args)?;
            return Call::read_strict(call.to_string().as_bytes(), Dialect::Native)
                .or_else(|_| Call::from_value(call))
                .map_err(|refusal| bad_input(refusal.problem()));
        }
    };
    Ok(call.map_err(|refusal| refusal.in_dialect(dialect))?)
}

fn call_of_flags(args: &AskArgs) -> Result<Value> {
    if args.options.iter().any(|label| label.trim().is_empty()) {
        return Err(bad_input("an option is blank: give each -o a label"));
    }
    let mut call = json!({ "question": args.question });
    let mut set = |key: &str, value: Option<Value>| value.map(|value| call[key] = value);
    set("header", args.header.clone().map(Value::from));
    set("context", args.context.clone().map(Value::from));
    let options = args.options.iter().map(|label| json!({ "label": label }));
    set(
        "options",
        (!args.options.is_empty()).then(|| options.collect()),
    );
    set("multiSelect", args.multi.then_some(true.into()));
    set("allowText", args.no_text.then_some(false.into()));
    set("assume", args.assume.clone().map(Value::from));
    set("wait", args.assume.as_ref().map(|_| false.into()));
    if let Some(label) = &args.recommend {
        // A model's slip is repaired, but a script's should be mended.
        let is_named = |exactly: bool| {
            args.options.iter().position(|option| {
                option == label || !exactly && option.eq_ignore_ascii_case(label)
            })
        };
        let index = is_named(true).or_else(|| is_named(false)).ok_or_else(|| {
            bad_input(format!(
                "--recommend {label:?} is none of the options: choose from {}",
                args.options.join(", ")
            ))
        })?;
        set("recommended", Some(index.into()));
    }
    Ok(call)
}
