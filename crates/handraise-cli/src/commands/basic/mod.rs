//! Asking, answering and looking at requests.

mod answer;
mod ask;
mod completions;
mod decline;
mod export;
mod import;
mod list;
mod prompt;
mod schema;
mod show;
mod wait;
mod withdraw;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use handraise::{Kind, QuestionResult};
use handraise_inbox::Record;

use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::{asking, output};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Ask(Box<ask::AskArgs>),
    Wait(wait::WaitArgs),
    List(list::ListArgs),
    Show(show::ShowArgs),
    Answer(answer::AnswerArgs),
    Decline(decline::DeclineArgs),
    Withdraw(withdraw::WithdrawArgs),
    Schema(schema::SchemaArgs),
    Prompt(prompt::PromptArgs),
    Export(export::ExportArgs),
    Import(import::ImportArgs),
    Completions(completions::CompletionsArgs),
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Ask(args) => ask::run(*args, context).await,
        Command::Wait(args) => wait::run(args, context).await,
        Command::List(args) => list::run(args, context).await,
        Command::Show(args) => show::run(args, context).await,
        Command::Answer(args) => answer::run(args, context).await,
        Command::Decline(args) => decline::run(args, context).await,
        Command::Withdraw(args) => withdraw::run(args, context).await,
        Command::Schema(args) => schema::run(&args),
        Command::Prompt(args) => prompt::run(&args),
        Command::Export(args) => export::run(args, context).await,
        Command::Import(args) => import::run(args, context).await,
        Command::Completions(args) => completions::run(&args),
    }
}

fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

fn open_input(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = match path.is_dir() {
        true => Err(io::Error::other("it is a folder")),
        false => File::open(path),
    };
    let file =
        file.map_err(|error| bad_input(format!("could not read {}: {error}", path.display())))?;
    Ok(Box::new(file))
}

/// Says that a request is now settled.
fn confirm(record: &Record, json: bool) -> Result<Exit> {
    if json {
        output::print_json(&record.result)?;
    } else {
        let heading = format!(
            "Request {} was {}.",
            record.id(),
            asking::outcome(&record.result)
        );
        output::print(
            &[vec![heading], show::answer_lines(&record.result)]
                .concat()
                .join("\n"),
        )?;
        let is_words_alone =
            |entry: &QuestionResult| entry.selected.is_empty() && entry.text.is_some();
        if record.request.kind == Kind::Approval && record.result.answers.iter().any(is_words_alone)
        {
            output::tell("Own words grant no approval: only a chosen option does.");
        }
    }
    Ok(Exit::Success)
}

fn count(number: u64, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}
