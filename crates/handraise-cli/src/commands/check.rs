//! `handraise check`

use std::io;
use std::path::Path;

use anyhow::Result;
use handraise::limits::read_within;
use handraise::text::printable_line;
use handraise_agent::Verdict;

use crate::agent::JudgeArgs;
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::{input, output};

const TASK_MEBIBYTES: u32 = 16;

/// Say whether an agent should ask before it starts a task
///
/// A model judges whether the task leaves an important choice open. This is the check that
/// `handraise run` uses, and it changes nothing and asks nobody. The model gets the task, the names
/// of the first 60 files in --dir, and the start of its manifest and of AGENTS.md. If the model
/// gives no judgement, a warning says so, and signs in the text decide.
///
/// The model is by default `model` under `[agent]` in config.toml, or else `check` under `[hosts]`.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  handraise check "Add caching" --model ollama/qwen3
  handraise check "$task" --exit-code && my-agent "$task"
  handraise check - --json < ticket.md | jq -r 'select(.ask) | .open'

Exit codes:
  0  There is a verdict. With --exit-code, the task needs no question
  1  Something failed, such as the connection to the model
  2  The input was bad, or the provider's key is missing
  3  With --exit-code, the agent should ask first"#)]
pub(crate) struct CheckArgs {
    /// The task, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    task: String,
    #[command(flatten)]
    judge: JudgeArgs,
    /// Print the verdict as JSON, where `ask` is the decision and `open` names what is left open
    #[arg(long)]
    json: bool,
    /// Exit with 3 if the task needs a question
    #[arg(long)]
    exit_code: bool,
}

pub(super) async fn run(args: CheckArgs, context: &Context) -> Result<Exit> {
    let (check, _) = args.judge.check(context.config()?).await?;
    let verdict = check.assess(&read_task(args.task)?).await?;
    if let Some(why) = &verdict.judge_failure {
        output::tell(&format!(
            "warning: the model gave no judgement, so evidence alone decided: {why}"
        ));
    }
    match args.json {
        true => output::print_json(&verdict)?,
        false => output::print(&in_words(&verdict))?,
    }
    Ok(match args.exit_code && verdict.ask {
        true => Exit::Pending,
        false => Exit::Success,
    })
}

fn read_task(argument: String) -> Result<String> {
    let task = if input::is_standard_stream(Path::new(&argument)) {
        let bytes = read_within(io::stdin(), TASK_MEBIBYTES)
            .map_err(|error| bad_input(format!("cannot read standard input: {error}")))?;
        input::decode(Path::new("standard input"), &bytes)?
    } else {
        argument
    };
    match task.trim() {
        "" => Err(bad_input("the task is empty: say what is to be done")),
        task => Ok(task.to_owned()),
    }
}

fn in_words(verdict: &Verdict) -> String {
    match (verdict.ask, &verdict.open) {
        (true, Some(open)) => format!("Ask first. Left open: {}", printable_line(open)),
        (true, None) => "Ask first. The task leaves a choice open.".to_owned(),
        (false, _) => "Go ahead. The task needs no question.".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_open_is_named_on_the_verdicts_line() {
        let mut verdict = Verdict::default();
        (verdict.ask, verdict.open) = (true, Some("which\nstore".to_owned()));
        assert_eq!(in_words(&verdict), "Ask first. Left open: which store");
    }
}
