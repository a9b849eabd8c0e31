//! `handraise hook claude-code`

mod ending;
mod event;
mod marks;
mod native_answer;
mod question;
mod results;
mod stop;

use std::time::Duration;

use anyhow::Result;
use handraise::Dialect;
use handraise_inbox::Error;

use self::event::Event;
use self::marks::Marks;
use crate::context::Context;
use crate::exit::{self, Exit};

/// Handle one event of a host, read from standard input
///
/// `handraise setup` installs the hooks that run this.
#[derive(Debug, clap::Args)]
pub(crate) struct HookArgs {
    /// The host that sends the event
    host: HookHost,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum HookHost {
    ClaudeCode,
}

struct Hook<'a> {
    context: &'a Context,
    event: Event,
    marks: Marks,
}

/// Never exits with 2, which Claude Code takes as an order to block. After any other failure it
/// goes on as if there were no hook.
pub(super) async fn run(args: HookArgs, context: &Context) -> Exit {
    let HookHost::ClaudeCode = args.host;
    match handle(context).await {
        Ok(()) => Exit::Success,
        Err(error) => {
            exit::report(&error);
            Exit::Failure
        }
    }
}

async fn handle(context: &Context) -> Result<()> {
    let event = Event::read(std::io::stdin().lock())?;
    let marks = Marks::of(&context.home()?, &event.session_id);
    let hook = Hook {
        context,
        event,
        marks,
    };
    let tool = hook.event.tool_name.as_str();
    let is_question = tool == Dialect::Claude.tool_name();
    let reminder = match hook.event.hook_event_name.as_str() {
        "PermissionRequest" if is_question => return hook.ask().await,
        "PostToolUse" if is_question => return hook.reconcile().await,
        "Stop" => return hook.hold_turn().await,
        // Our own results carry `updates`, and need no reminder.
        "PostToolUse" if tool.starts_with("mcp__handraise__") => hook.adopt().await,
        // A subagent would collect what the main conversation needs.
        "PostToolUse" if hook.event.agent_id.is_none() => hook.remind().await,
        "UserPromptSubmit" => hook.make_way().await,
        _ => Ok(()),
    };
    // A failure would show after every tool call. `Stop` shows it once a turn.
    if let Err(error) = reminder {
        exit::report(&error);
    }
    Ok(())
}

/// An inbox that cannot be reached must not hold up a conversation that may have asked nothing.
async fn promptly<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let done = tokio::time::timeout(Duration::from_secs(5), work).await;
    done.map_err(|_| Error::Unavailable("the inbox did not reply within 5 s".to_owned()))?
}
