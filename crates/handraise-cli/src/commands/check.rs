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

/// Say whether a task leaves a choice open, so that an agent should ask first
///
/// This is the check that `handraise run` uses, for any other harness. Nothing is changed and
/// nobody is asked. The model is by default `model` under `[agent]` in config.toml, or else `check`
/// under `[hosts]`.
///
/// Exit codes: 0 either verdict, 1 failure, 2 bad input, 3 ask first (only with --exit-code).
#[derive(Debug, clap::Args)]
pub(crate) struct CheckArgs {
    /// The task, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    task: String,
    #[command(flatten)]
    judge: JudgeArgs,
    /// Print the verdict as JSON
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
