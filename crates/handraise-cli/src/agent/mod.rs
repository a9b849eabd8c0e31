//! The built-in agent on the command line: putting it together, and seeing it to its end.

mod check;
mod display;
mod handler;
mod model;
mod prompt_check;

use std::path::Path;

use anyhow::{Result, anyhow};
use handraise_agent::{Agent, Error, Model, Run, Runs, Settings};

pub(crate) use self::check::JudgeArgs;
use self::display::Display;
use self::handler::InboxAndTerminal;
pub(crate) use self::model::ModelArgs;
pub(crate) use self::prompt_check::PromptCheck;
use crate::context::Context;
use crate::exit::Exit;
use crate::signals::stop_signal;
use crate::{asker, asking, output};

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct WorkArgs {
    /// Stop after this many replies of the model. `handraise resume` grants as many again
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Print the run's events as JSON lines
    #[arg(long)]
    json: bool,
}

pub(crate) fn runs(context: &Context) -> Result<Runs> {
    Ok(Runs::new(context.home()?.join("runs")))
}

pub(crate) async fn work(
    context: &Context,
    mut run: Run,
    folder: &Path,
    model: Model,
    mut settings: Settings,
    args: WorkArgs,
) -> Result<Exit> {
    settings.max_steps = args.max_steps.unwrap_or(settings.max_steps);
    let handler = InboxAndTerminal {
        context: context.clone(),
        asker: asker::in_folder(folder, Agent::NAME, Some(run.id())),
    };
    let display = Display::new(run.id(), args.json);
    let agent = Agent::new(folder, model, handler)?
        .protect(context.home()?)?
        .tray(context.tray()?)
        .settings(settings)
        .environment(std::env::vars_os())
        .subscribe(move |event| display.show(event));
    // An inbox that cannot be opened should fail now, not at the first question.
    context.inbox().await?;

    let stopped = stop_signal()?;
    // Dropping the run's future ends its command, which has a process group of its own.
    let error = tokio::select! {
        outcome = agent.run(&mut run) => match outcome {
            Ok(_) => return Ok(Exit::Success),
            Err(error) => anyhow::Error::from(error),
        },
        () = stopped => anyhow!("interrupted"),
    };
    // Its display ends the line that a broken reply left open.
    drop(agent);
    if args.json {
        display::print_line(
            &serde_json::json!({"type": "stopped", "run": run.id(), "error": error.to_string()}),
        );
    }
    let resume = format!("`handraise resume {}` goes on from here", run.id());
    match error.downcast_ref() {
        Some(Error::Unanswered(id)) => {
            let place = asking::how_to_answer(context, id).await?;
            output::tell(&format!(
                "Request {id} is still pending. {place}\nThen {resume}."
            ));
            Ok(Exit::Pending)
        }
        _ if run.setup().is_none() => Err(error),
        _ => {
            // Once a run has begun, no error is a mistake in this command's arguments.
            crate::exit::report(&error);
            output::tell(&format!("hint: {resume}"));
            Ok(Exit::Failure)
        }
    }
}
