//! `handraise ask`

use std::path::PathBuf;

use anyhow::Result;
use handraise::{Call, Dialect, InputKind, Question};
use serde_json::{Map, Number, Value, json};

use crate::asker_flags::{AskerFlags, in_flags, load_own_files};
use crate::asking;
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::input::{is_standard_stream, open_input};
use crate::output;
use crate::signals::Cancels;

/// Ask a question, and wait for the answer
///
/// The question goes into the inbox as a request. On a terminal it also shows as a form, and the
/// first answer wins, wherever it is given. Ctrl-C takes the question back. If this process ends in
/// any other way, the request stays pending, and `handraise wait` gets the answer later.
///
/// Standard output carries only the answer: the chosen labels or the text, one on each line. With
/// several questions, each line is `id: value`. "No" is an answer like any other, so to gate a
/// script, use `handraise approve`.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  db=$(handraise ask "Which database?" -o Postgres -o SQLite)
  handraise ask "How many workers?" --type integer --min 1 --max 64
  id=$(handraise ask "What should the project be called?" --no-wait)

Exit codes:
  0  It was answered, or an answer was remembered. With --no-wait, it was asked
  1  Something failed, such as a write to the disk
  2  The input was bad
  3  It is still pending, as after --timeout
  4  The person declined to answer
  5  It was withdrawn, or it expired
  6  A deadline in your config took the recommended option"#)]
pub(crate) struct AskArgs {
    /// The question
    #[arg(required_unless_present = "file")]
    question: Option<String>,
    /// An option to choose from. Repeat it for each option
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
    #[command(flatten)]
    input: InputFlags,
    /// Do not let the question be skipped
    #[arg(long)]
    required: bool,
    /// Mask the answer, and hand it over only once. A pipe gets it as text. On a terminal or with
    /// --dialect, it goes into a private file
    #[arg(long, conflicts_with_all = ["recommend", "no_text", "assume"])]
    secret: bool,
    /// Do not wait, and tell the person that you go on with this label or text
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    assume: Option<String>,
    /// Read the questions as JSON from this file (- is standard input), in handraise's format or
    /// another harness's. Files that it attaches must be in the working folder or the temporary
    /// folder
    #[arg(long, value_name = "PATH", conflicts_with_all = ["question", "options", "multi", "recommend", "header", "context", "no_text", "required", "secret", "assume", "attach"])]
    file: Option<PathBuf>,
    /// Refuse a --file that has mistakes instead of repairing it, and enforce the limits of
    /// --dialect
    #[arg(long, conflicts_with = "question")]
    strict: bool,
    #[command(flatten)]
    asker: AskerFlags,
}

#[derive(Debug, clap::Args)]
struct InputFlags {
    /// Check the answer as text, number, integer or date, and print it in one form (1500.5, 2027-03-01)
    #[arg(long = "type", value_name = "TYPE", conflicts_with_all = NOT_WITH_INPUT)]
    kind: Option<InputKind>,
    /// The least number, the earliest date, or the fewest characters of a text
    #[arg(long, requires = "kind", allow_negative_numbers = true, conflicts_with_all = NOT_WITH_INPUT)]
    min: Option<String>,
    /// The greatest number, the latest date, or the most characters
    #[arg(long, requires = "kind", allow_negative_numbers = true, conflicts_with_all = NOT_WITH_INPUT)]
    max: Option<String>,
    /// Text for the person to edit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = NOT_WITH_INPUT)]
    initial: Option<String>,
}

const NOT_WITH_INPUT: [&str; 3] = ["no_text", "secret", "file"];

pub(super) async fn run(args: AskArgs, context: &Context) -> Result<Exit> {
    let (mut call, flags) = (read_call(&args, context)?, &args.asker);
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
        let votes = std::mem::replace(&mut record.result, while_pending).votes;
        record.request.wait = true;
        record.result.set_votes(&record.request, votes);
    }
    asking::deliver_and_leave(context, &session, &record, flags.format).await
}

fn read_call(args: &AskArgs, context: &Context) -> Result<Call> {
    let dialect = args.asker.format.dialect.unwrap_or_default();
    let call = match &args.file {
        Some(path) if args.strict => Call::read_strict(open_input(path)?, dialect),
        Some(path) => Call::read_from(open_input(path)?),
        None => {
            // A script means its labels as they stand, where a model's "A. " is numbering.
            let call = call_of_flags(args)?;
            let call = Call::read_strict(call.to_string().as_bytes(), Dialect::Native)
                .or_else(|_| Call::from_value(call))
                .map_err(in_flags)?;
            for question in &call.request.questions {
                check_values(question, args.assume.as_ref())?;
            }
            return load_own_files(call);
        }
    };
    // Such a call is often a model's arguments passed on.
    let reach = context.reach()?;
    let call = call.and_then(|mut call| call.load_files(&reach).map(|()| call));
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
    set("input", args.input.to_json());
    set("required", args.required.then_some(true.into()));
    set("secret", args.secret.then_some(true.into()));
    set("attachments", args.asker.attachments());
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

/// What the script assumes or offers must be an answer that the person could give.
fn check_values(question: &Question, assume: Option<&String>) -> Result<()> {
    let Some(input) = &question.input else {
        return Ok(());
    };
    // The reader drops an assumption that does not fit, which for a script is an error.
    let assumed = assume.filter(|_| question.assume.is_none());
    // A text to edit may be only the start of an answer.
    let initial = (input.initial.as_ref()).filter(|_| input.kind != InputKind::Text);
    for (flag, value) in [("--assume", assumed), ("--initial", initial)] {
        if let Some(Err(error)) = value.map(|value| input.read(value.trim())) {
            return Err(bad_input(format!("{flag} does not fit: {error}")));
        }
    }
    Ok(())
}

impl InputFlags {
    fn to_json(&self) -> Option<Value> {
        let bound = |text: &String| text.parse::<Number>().map_or(json!(text), Value::from);
        let fields = [
            ("type", self.kind.map(|kind| kind.name().into())),
            ("min", self.min.as_ref().map(bound)),
            ("max", self.max.as_ref().map(bound)),
            ("initial", self.initial.clone().map(Value::from)),
        ];
        let given = (fields.into_iter()).filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let input = Map::from_iter(given);
        (!input.is_empty()).then(|| input.into())
    }
}
