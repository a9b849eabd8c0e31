//! `handraise setup`

mod phone;

use anyhow::{Context as _, Result};
use handraise_hosts::{Edit, Host, Installation, Machine, SettingsFile, Trouble};
use handraise_inbox::Location;
use serde_json::json;

use crate::context::{Context, is_same_inbox};
use crate::environment::variable;
use crate::exit::{self, Exit, bad_input};
use crate::postgres::{self, with_password};
use crate::{hosts, output, token_check};

/// Connect your coding agents, or your phone
///
/// A host is a program that runs an agent, such as Claude Code. In each host's settings, this adds
/// handraise's MCP server, allows its three tools, and raises the time limit on a call where it
/// can. In Claude Code, Codex, Gemini CLI and opencode, it also installs the hooks that bring their
/// own prompts to the inbox, and denies `handraise answer` and `handraise away` to the agent.
///
/// It prints each change, and keeps your comments, your other settings and any arguments that you
/// added to the server. A second run changes nothing. It leaves a host alone if it cannot parse its
/// file, or if that reaches handraise by a URL.
///
/// Hosts get the full path of this program, and HANDRAISE_HOME if it is set, so run it again when
/// either moves. A temporary copy, such as `npx` and `uvx` make, is refused.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise setup
  handraise setup codex gemini --dry-run
  HANDRAISE_TOKEN=hr_… handraise setup --inbox https://ask.example.com
  handraise setup --remove")]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub(crate) struct SetupArgs {
    #[command(subcommand)]
    other: Option<Other>,
    /// The hosts to set up [default: those that are installed]
    #[arg(value_name = "HOST", value_parser = hosts::parser(|_| true))]
    hosts: Vec<&'static Host>,
    /// Store a server's URL as this machine's inbox, with the agent token in HANDRAISE_TOKEN
    ///
    /// Both go into config.toml, since some hosts strip variables. Agents can read that file, so a
    /// person token there would let them approve their own requests. To warn you of that, this asks
    /// the server whose token it is, even in a dry run.
    ///
    /// A postgres:// URL works too. It is stored with any password in PGPASSWORD, and with the
    /// settings of PGSSLMODE and its like.
    #[arg(long, value_name = "URL")]
    inbox: Option<String>,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Take handraise out of the hosts, and keep your inbox. With --inbox, also forget that URL and
    /// its token
    #[arg(long)]
    remove: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Other {
    Phone(Box<phone::PhoneArgs>),
}

pub(super) async fn run(args: SetupArgs, context: &Context) -> Result<Exit> {
    if let Some(Other::Phone(args)) = &args.other {
        return phone::run(args, context).await;
    }
    let machine = hosts::this_machine()?;
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| match &args.hosts[..] {
        [] => host.is_installed(&machine),
        named => named.iter().any(|named| named.name == host.name),
    });
    if hosts.is_empty() && args.inbox.is_none() && !args.remove {
        let names: Vec<_> = Host::ALL.iter().map(|host| host.name).collect();
        let (last, others) = names.split_last().expect("there are hosts");
        anyhow::bail!(
            "found no host: name yours, as in `handraise setup codex`. Any other MCP host can start `handraise mcp`\nThe names are {} and {last}",
            others.join(", ")
        );
    }

    if !hosts.is_empty() && !args.remove {
        machine.check_program_lasts()?;
    }

    let mut changed = match &args.inbox {
        Some(url) => store_inbox(url, &args, context)?,
        None => false,
    };
    // One host's broken file is no reason to leave the others without.
    let mut exit = Exit::Success;
    for host in hosts {
        match set_up(host, &machine, &args, context) {
            Ok(host_changed) => changed |= host_changed,
            Err(error) => exit = exit::report(&error.context(host.name)),
        }
    }
    if args.inbox.is_none() && !args.remove {
        warn_of_stored_inbox(context).await;
    }
    let server = (args.inbox.as_deref().map(str::trim)).filter(|url| !postgres::is_url(url));
    let is_reached = match server {
        Some(url) if !args.remove => check_token(url, context).await,
        _ => false,
    };
    if args.inbox.is_some() && changed && !is_reached && !args.remove && !args.dry_run {
        output::print("`handraise doctor` checks that this inbox can be reached.")?;
    }
    let has_server = server.is_some() || matches!(context.location(), Ok(Location::Server { .. }));
    output::print(match (changed, args.dry_run, args.remove) {
        (false, ..) => "Nothing was changed.",
        (true, true, _) => "This was a dry run: nothing was changed.",
        (true, false, true) => "Removed. Your inbox and its history are kept.",
        // With an agent token the terminal inbox does not open, but the page does.
        (true, false, false) if has_server => {
            "Restart your agents, and run `handraise open` to see what they ask. Sign in there with your person token."
        }
        (true, false, false) => "Restart your agents, and run `handraise` to see what they ask.",
    })?;
    Ok(exit)
}

/// Warns if the config, which is all that some hosts get, gives them too little or too much.
async fn warn_of_stored_inbox(context: &Context) {
    if let Some(name) = context.unstored() {
        output::tell(&format!(
            "warning: some hosts do not pass {name} on: store it with `handraise setup --inbox URL`",
        ));
    }
    if let Some(danger) = token_check::stored_danger(context).await {
        output::tell(&format!("warning: {danger}"));
    }
}

/// Warns if the token for the server at `url` is a person's, and gives whether the server took it.
/// A server that is down is no reason to fail, since its tunnel may be opened later.
async fn check_token(url: &str, context: &Context) -> bool {
    let stored = || context.config().ok()?.token.clone();
    let Some(token) = variable("HANDRAISE_TOKEN").or_else(stored) else {
        return false;
    };
    let checked = token_check::danger(url, &token).await;
    match &checked {
        Ok(None) => {}
        Ok(Some(danger)) => output::tell(&format!("warning: {danger}")),
        Err(error) => output::tell(&format!("warning: could not confirm the token: {error:#}")),
    }
    checked.is_ok()
}

/// Adds handraise to a host or takes it out, and gives whether anything changes.
fn set_up(
    host: &'static Host,
    machine: &Machine,
    args: &SetupArgs,
    context: &Context,
) -> Result<bool> {
    let installation = Installation::read(host, machine)?;
    let (obstacles, rewrites, as_it_is) = match args.remove {
        true => (Vec::new(), installation.remove()?, "not set up"),
        false => (
            installation.obstacles(),
            installation.add()?,
            "set up already",
        ),
    };
    for rewrite in &rewrites {
        if !args.dry_run {
            rewrite.write(&context.home()?)?;
        }
        show(host.name, &rewrite.file)?;
    }
    if !args.dry_run {
        Trouble::of(host, &context.home()?).clear();
    }
    if rewrites.is_empty() {
        output::print(&format!("{}: {as_it_is}", host.name))?;
    }
    for obstacle in obstacles {
        output::tell(&format!("warning: {obstacle}"));
    }
    Ok(!rewrites.is_empty())
}

/// Stores the inbox in the config, since some hosts strip variables. Gives whether that changes.
fn store_inbox(url: &str, args: &SetupArgs, context: &Context) -> Result<bool> {
    let url = url.trim();
    let mut file = SettingsFile::read(context.config_path()?)?;
    let [inbox, token] = ["inbox", "token"].map(|key| file.get(key).unwrap_or_default());
    let is_stored = is_same_inbox(inbox.as_str(), url);
    let no_token = Edit::Unset("token".to_owned());
    let kept = token.as_str().filter(|_| is_stored).map(str::to_owned);
    let parsed = url::Url::parse(url).ok();
    // The scheme is read as every other command will read it.
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    let edits = match scheme.filter(|_| parsed.is_some()) {
        _ if args.remove && is_stored => vec![Edit::Unset("inbox".to_owned()), no_token],
        _ if args.remove && inbox.is_null() => Vec::new(),
        _ if args.remove => {
            return Err(bad_input(
                "--inbox names another inbox than the one that is stored",
            ));
        }
        Some("postgres" | "postgresql") => {
            let is_needed =
                |password: &String| with_password(url.to_owned(), Some(password)) != url;
            let password = variable("PGPASSWORD").or(kept).filter(is_needed);
            vec![
                // The URL may hold a password of its own.
                Edit::Secret("inbox".to_owned(), postgres::secured(url, inbox.as_str())?),
                password.map_or(no_token, |password| {
                    Edit::Secret("token".to_owned(), password)
                }),
            ]
        }
        Some("http" | "https")
            if parsed
                .as_ref()
                .is_some_and(|url| url.password().is_some() || !url.username().is_empty()) =>
        {
            return Err(bad_input(
                "--inbox takes no user or password in a server's URL: set HANDRAISE_TOKEN to a token instead",
            ));
        }
        Some("http" | "https") => {
            let token = variable("HANDRAISE_TOKEN").or(kept).ok_or_else(|| {
                bad_input("a server needs a token: set HANDRAISE_TOKEN to one from `handraise token create`")
            })?;
            vec![
                Edit::Set("inbox".to_owned(), json!(url)),
                Edit::Secret("token".to_owned(), token),
            ]
        }
        _ => {
            return Err(bad_input(
                "--inbox must be a URL that starts with https://, http:// or postgres://",
            ));
        }
    };
    file.apply(&edits)?;
    if file.changes.is_empty() {
        return Ok(false);
    }
    if !args.dry_run {
        file.write_private().context("cannot store the inbox")?;
    }
    show("inbox", &file)?;
    Ok(true)
}

fn show(what: &str, file: &SettingsFile) -> Result<()> {
    output::print(&format!("{what}: {}", file.path.display()))?;
    file.changes
        .iter()
        .try_for_each(|change| output::print(&format!("  {change}")))
}
