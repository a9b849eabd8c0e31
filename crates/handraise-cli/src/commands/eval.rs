//! `handraise eval`

use std::fs::File;
use std::io::{self, BufRead as _, IsTerminal as _, Read as _, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use handraise::text::{printable_line, to_utf8};
use handraise_agent::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::JudgeArgs;
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::{input, output};

const LINE_BYTES: u64 = 16 << 20;
const FILE_BYTES: u64 = 256 << 20;

/// Score a model's checks on labelled tasks
///
/// Each task goes through `handraise check`, so nothing is changed and nobody is asked. The report
/// counts the missed and the needless questions, compares them with always asking and never asking,
/// and lists each mistake.
///
/// Its balanced accuracy is the mean of the shares of right verdicts on the open and on the
/// specific tasks, so a guess scores 50%.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise eval tasks.jsonl --dir my-project --model ollama/qwen3")]
pub(crate) struct EvalArgs {
    /// A file of lines such as {"task": "Add caching", "should_ask": true}
    file: PathBuf,
    #[command(flatten)]
    judge: JudgeArgs,
    /// Print JSON with `totals`, `baselines` and `tasks`, each of which has `task`, `should_ask`,
    /// `asked` and `verdict`
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize, Serialize)]
struct Labelled {
    task: String,
    should_ask: bool,
}

#[derive(Serialize)]
struct Scored {
    #[serde(flatten)]
    labelled: Labelled,
    asked: bool,
    verdict: Verdict,
}

#[derive(Serialize)]
struct Totals {
    ambiguous: usize,
    specific: usize,
    missed: usize,
    needless: usize,
    /// The mean of the shares of right decisions on each kind that the file has.
    balanced_accuracy: f64,
}

pub(super) async fn run(args: EvalArgs, context: &Context) -> Result<Exit> {
    let config = context.config()?;
    let labelled = read_tasks(&args.file)?;
    let (check, model) = args.judge.check(config).await?;
    let name = model.to_string();
    let (count, mut tasks) = (labelled.len(), Vec::new());
    for labelled in labelled {
        show_progress(&format!("Task {} of {count}", tasks.len() + 1));
        let verdict = check.assess(&labelled.task).await;
        show_progress("");
        let verdict =
            verdict.with_context(|| format!("stopped at task {} of {count}", tasks.len() + 1))?;
        tasks.push(Scored {
            labelled,
            asked: verdict.ask,
            verdict,
        });
    }
    let failures: Vec<_> = tasks
        .iter()
        .filter_map(|task| task.verdict.judge_failure.as_ref())
        .collect();
    if let Some(first) = failures.first() {
        output::tell(&format!(
            "warning: the model gave no judgement on {} of {count} tasks, so evidence alone decided them; on the first, {first}",
            failures.len()
        ));
    }
    let rows = [
        ("the check", Totals::of(&tasks, |task| task.asked)),
        ("always ask", Totals::of(&tasks, |_| true)),
        ("never ask", Totals::of(&tasks, |_| false)),
    ];
    if args.json {
        let [(_, totals), (_, always), (_, never)] = &rows;
        let baselines = json!({"always_ask": always, "never_ask": never});
        output::print_json(
            &json!({"model": name, "totals": totals, "baselines": baselines, "tasks": tasks}),
        )?;
    } else {
        output::print(&report(&name, &rows, &tasks))?;
    }
    Ok(Exit::Success)
}

impl Totals {
    fn of(tasks: &[Scored], asks: fn(&Scored) -> bool) -> Self {
        let count = |should_ask: bool| {
            let kind = tasks
                .iter()
                .filter(|task| task.labelled.should_ask == should_ask);
            (
                kind.clone().count(),
                kind.filter(|task| asks(task) != should_ask).count(),
            )
        };
        let ((ambiguous, missed), (specific, needless)) = (count(true), count(false));
        let kinds = [(ambiguous, missed), (specific, needless)]
            .into_iter()
            .filter(|(all, _)| *all > 0);
        let shares: Vec<f64> = kinds
            .map(|(all, wrong)| 1.0 - wrong as f64 / all as f64)
            .collect();
        Self {
            ambiguous,
            specific,
            missed,
            needless,
            balanced_accuracy: shares.iter().sum::<f64>() / shares.len() as f64,
        }
    }
}

fn report(model: &str, rows: &[(&str, Totals)], tasks: &[Scored]) -> String {
    let share = |part: usize, all: usize| match all {
        0 => "-".to_owned(),
        _ => format!("{part}/{all} ({:.0}%)", 100.0 * part as f64 / all as f64),
    };
    let mut lines = vec![
        format!("Tasks: {}. Model: {model}.\n", tasks.len()),
        format!(
            "{:12}{:18}{:18}balanced accuracy",
            "", "missed asks", "needless asks"
        ),
    ];
    lines.extend(rows.iter().map(|(name, totals)| {
        format!(
            "{name:12}{:18}{:18}{:.1}%",
            share(totals.missed, totals.ambiguous),
            share(totals.needless, totals.specific),
            100.0 * totals.balanced_accuracy
        )
    }));
    for (heading, asked) in [("Missed asks", false), ("Needless asks", true)] {
        let mistakes = tasks
            .iter()
            .filter(|task| task.asked == asked && task.labelled.should_ask != asked);
        let mistakes: Vec<_> = mistakes
            .map(|task| format!("  {}", printable_line(&task.labelled.task)))
            .collect();
        if !mistakes.is_empty() {
            lines.push(format!("\n{heading}:\n{}", mistakes.join("\n")));
        }
    }
    lines.join("\n")
}

/// The whole file is checked before the model is called once.
fn read_tasks(path: &Path) -> Result<Vec<Labelled>> {
    let place = path.display();
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::InvalidData => input::not_utf8(path),
        _ => bad_input(format!("could not read {place}: {error}")),
    };
    let mut file = to_utf8(File::open(path).map_err(unreadable)?).take(FILE_BYTES + 1);
    let (mut tasks, mut number) = (Vec::new(), 0);
    loop {
        let (mut piece, mut limited) = (Vec::new(), file.by_ref().take(LINE_BYTES + 1));
        if limited.read_until(b'\n', &mut piece).map_err(unreadable)? == 0 {
            break;
        }
        if limited.limit() == 0 {
            let problem = format!("it is longer than {} MiB", LINE_BYTES >> 20);
            return Err(bad_line(path, number + 1, &problem));
        }
        if file.limit() == 0 {
            let most = FILE_BYTES >> 20;
            return Err(bad_input(format!(
                "{place} is larger than {most} MiB: split it"
            )));
        }
        let piece = str::from_utf8(&piece).map_err(|_| input::not_utf8(path))?;
        for line in piece.lines().flat_map(|line| line.split('\r')) {
            number += 1;
            if !line.trim().is_empty() {
                tasks.push(read_task(line).map_err(|problem| bad_line(path, number, &problem))?);
            }
        }
    }
    if tasks.is_empty() {
        return Err(bad_input(format!("{place} holds no tasks")));
    }
    Ok(tasks)
}

fn read_task(line: &str) -> Result<Labelled, String> {
    match serde_json::from_str::<Labelled>(line.trim()) {
        Ok(labelled) if labelled.task.trim().is_empty() => Err("the task is empty".to_owned()),
        Ok(labelled) => Ok(labelled),
        Err(error) => Err(error.to_string().replace(" at line 1 column", " at column")),
    }
}

fn bad_line(path: &Path, number: usize, problem: &str) -> anyhow::Error {
    bad_input(format!(
        r#"{}, line {number}: {problem}; each line must be like {{"task": "Add caching", "should_ask": true}}"#,
        path.display()
    ))
}

fn show_progress(text: &str) {
    let mut stderr = io::stderr();
    if stderr.is_terminal() {
        let _ = write!(stderr, "\r{text:30}\r");
    }
}
