//! `handraise setup`

use anyhow::{Context as _, Result};
use serde_json::json;

use crate::context::{Context, is_same_inbox};
use crate::environment::variable;
use crate::exit::{self, Exit, bad_input};
use crate::install::{Edit, Host, Program, SettingsFile, Undo};
use crate::output;

/// Register handraise with your coding agents
///
/// It adds the MCP server, allows its three tools, raises the host's limit on a call where it can,
/// and installs Claude Code's hooks. All other settings and all comments stay as they are.
#[derive(Debug, clap::Args)]
pub(crate) struct SetupArgs {
    /// The hosts to set up [default: those that are installed]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    /// Store a server's URL, with the token in HANDRAISE_TOKEN, or a postgres:// URL as this
    /// machine's inbox
    #[arg(long, value_name = "URL")]
    inbox: Option<String>,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Take handraise out again. With --inbox, also forget that inbox and its token
    #[arg(long)]
    remove: bool,
}

pub(super) fn run(args: SetupArgs, context: &Context) -> Result<Exit> {
    let mut hosts = args.hosts.clone();
    if hosts.is_empty() {
        hosts.extend(Host::all().filter(|host| host.is_installed()));
    }
    hosts.sort();
    hosts.dedup();
    if hosts.is_empty() && args.inbox.is_none() && !args.remove {
        anyhow::bail!(
            "found none of claude-code, codex, gemini and opencode: name yours, as in `handraise setup codex`. Any other MCP host can start `handraise mcp`"
        );
    }

    let program = Program::current()?;
    let mut changed = match &args.inbox {
        Some(url) => store_inbox(url, &args, context)?,
        None => false,
    };
    // One host's broken file is no reason to leave the others without.
    let mut exit = Exit::Success;
    for host in hosts {
        match set_up(host, &program, &args, context) {
            Ok(host_changed) => changed |= host_changed,
            Err(error) => exit = exit::report(&error.context(host)),
        }
    }
    if args.inbox.is_none() && !args.remove && variable("HANDRAISE_INBOX").is_some() {
        output::tell(
            "warning: some hosts do not pass HANDRAISE_INBOX on: store it with `handraise setup --inbox URL`",
        );
    }
    if args.inbox.is_some() && changed && !args.remove && !args.dry_run {
        output::print("`handraise doctor` checks that this inbox can be reached.")?;
    }
    match (changed, args.dry_run, args.remove) {
        (false, ..) => output::print("Nothing was changed.")?,
        (true, true, _) => output::print("This was a dry run: nothing was changed.")?,
        (true, false, true) => output::print("Removed. Your inbox and its history are kept.")?,
        (true, false, false) => {
            output::print("Restart your agents, and run `handraise` to see what they ask.")?
        }
    }
    Ok(exit)
}

/// Gives whether anything changes. No file is written until all of the host's are known to fit.
fn set_up(host: Host, program: &Program, args: &SetupArgs, context: &Context) -> Result<bool> {
    let mut needs = host.needs(program)?;
    if let Some((servers, _)) = needs.first()
        && host.is_registered_by_url(servers)
    {
        if !args.remove {
            return Err(bad_input(format!(
                "{} reaches handraise by a URL already, so it was left alone. To replace that, remove the entry and run `handraise setup {host} --inbox URL`",
                servers.path.display()
            )));
        }
        needs.remove(0);
    }
    let mut obstacles = Vec::new();
    for (file, edits) in &mut needs {
        if args.remove {
            file.revert(edits);
        } else {
            file.apply(edits)?;
            obstacles.extend(host.obstacles(file));
        }
    }
    needs.retain(|(file, _)| !file.changes.is_empty());
    needs
        .iter()
        .try_for_each(|(file, _)| file.check_writable())?;

    for (file, edits) in &needs {
        if !args.dry_run {
            let undo = Undo::of(file, &context.home()?);
            if args.remove {
                file.write(undo.restored(file, edits).as_deref())?;
                undo.discard();
            } else {
                let text = file.after().unwrap_or_default();
                undo.record(file, &text)?;
                file.write(Some(&text))?;
            }
        }
        show(&host.to_string(), file)?;
    }
    if needs.is_empty() {
        let state = if args.remove {
            "not set up"
        } else {
            "set up already"
        };
        output::print(&format!("{host}: {state}"))?;
    }
    for obstacle in obstacles {
        output::tell(&format!("warning: {obstacle}"));
    }
    Ok(!needs.is_empty())
}

/// Some hosts strip variables, so the inbox must be in the config.
fn store_inbox(url: &str, args: &SetupArgs, context: &Context) -> Result<bool> {
    let url = url.trim();
    let mut file = SettingsFile::read(context.config_path()?)?;
    let stored = file.value();
    let is_stored = is_same_inbox(stored["inbox"].as_str(), url);
    let no_token = Edit::Unset("token".to_owned());
    let parsed = url::Url::parse(url).ok();
    // As every other command will read it.
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    let edits = match scheme.filter(|_| parsed.is_some()) {
        _ if args.remove && is_stored => vec![Edit::Unset("inbox".to_owned()), no_token],
        _ if args.remove && stored["inbox"].is_null() => Vec::new(),
        _ if args.remove => {
            return Err(bad_input(
                "--inbox names another inbox than the one that is stored",
            ));
        }
        // It may hold a password.
        Some("postgres" | "postgresql") => {
            vec![Edit::Secret("inbox".to_owned(), url.to_owned()), no_token]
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
            let kept = stored["token"]
                .as_str()
                .filter(|_| is_stored)
                .map(str::to_owned);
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
        let stored = file.check_writable().and_then(|()| file.make_private());
        stored
            .and_then(|()| file.write(file.after().as_deref()))
            .context("cannot store the inbox")?;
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
