//! The command line, with a file for each command. Only `main` imports from here.

mod answer;
mod approve;
mod ask;
mod away;
mod back;
mod check;
mod completions;
mod decline;
mod delete;
mod demo;
mod doctor;
mod eval;
mod export;
mod forget;
mod hook;
mod import;
mod inbox;
mod list;
mod log;
mod mcp;
mod notify;
mod open;
mod overview;
mod pipe;
mod prompt;
mod prune;
mod remembered;
mod resume;
mod run;
mod schema;
mod serve;
mod setup;
mod show;
mod token;
mod wait;
mod withdraw;

use std::io::{self, IsTerminal as _};

use anyhow::Result;
use clap::{CommandFactory as _, Parser, Subcommand};

use crate::context::Context;
use crate::exit::Exit;
use crate::surface::Preference;

/// How an AI agent asks a person
///
/// An agent puts a question and really pauses. The question waits in an inbox as a request, and a
/// person answers from a terminal, a browser or a phone. The agent goes on with exactly that
/// answer.
#[derive(Debug, Parser)]
#[command(name = "handraise", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Ask(Box<ask::AskArgs>),
    Approve(Box<approve::ApproveArgs>),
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
    Inbox(inbox::InboxArgs),
    Away(away::AwayArgs),
    Back(back::BackArgs),
    Demo(demo::DemoArgs),
    Setup(setup::SetupArgs),
    Doctor(doctor::DoctorArgs),
    Mcp(mcp::McpArgs),
    Hook(hook::HookArgs),
    Serve(serve::ServeArgs),
    Open(open::OpenArgs),
    #[command(subcommand)]
    Token(token::TokenCommand),
    Run(run::RunArgs),
    Resume(resume::ResumeArgs),
    Check(check::CheckArgs),
    Eval(eval::EvalArgs),
    #[command(subcommand)]
    Notify(notify::NotifyCommand),
    Remembered(remembered::RememberedArgs),
    Forget(forget::ForgetArgs),
    Log(log::LogArgs),
    Prune(prune::PruneArgs),
    Delete(delete::DeleteArgs),
    #[command(hide = true)]
    Pipe(pipe::PipeArgs),
}

impl Cli {
    /// Gives the parser with its commands grouped by job. Only help is worth the time that takes.
    pub(crate) fn with_overview() -> clap::Command {
        overview::add_to(Self::command())
    }

    pub(crate) fn is_server(&self) -> bool {
        matches!(self.command, Some(Command::Serve(_)))
    }

    pub(crate) async fn run(self, context: &Context) -> Result<Exit> {
        let command = match self.command {
            Some(command) => command,
            None if io::stdout().is_terminal() && Preference::default().can_show() => {
                Command::Inbox(inbox::InboxArgs::default())
            }
            None => {
                Self::with_overview().print_help()?;
                return Ok(Exit::Success);
            }
        };
        match command {
            Command::Ask(args) => ask::run(*args, context).await,
            Command::Approve(args) => approve::run(*args, context).await,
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
            Command::Inbox(args) => inbox::run(args, context).await,
            Command::Away(args) => away::run(&args, context).await,
            Command::Back(args) => back::run(&args, context).await,
            Command::Demo(args) => demo::run(args, context).await,
            Command::Setup(args) => setup::run(args, context).await,
            Command::Doctor(args) => doctor::run(args, context).await,
            Command::Mcp(args) => mcp::run(args, context).await,
            Command::Hook(args) => Ok(hook::run(args, context).await),
            Command::Serve(args) => serve::run(args, context).await,
            Command::Open(args) => open::run(args, context).await,
            Command::Token(args) => token::run(args, context).await,
            Command::Run(args) => run::run(args, context).await,
            Command::Resume(args) => resume::run(args, context).await,
            Command::Check(args) => check::run(args, context).await,
            Command::Eval(args) => eval::run(args, context).await,
            Command::Notify(args) => notify::run(args, context).await,
            Command::Remembered(args) => remembered::run(args, context).await,
            Command::Forget(args) => forget::run(args, context).await,
            Command::Log(args) => log::run(args, context).await,
            Command::Prune(args) => prune::run(args, context).await,
            Command::Delete(args) => delete::run(args, context).await,
            Command::Pipe(args) => pipe::run(&args, context).await,
        }
    }
}
