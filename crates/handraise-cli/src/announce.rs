//! Which process announces. An asker never does: it starts `handraise notify run` apart from
//! itself, so that no channel can delay a question or die with its asker.

use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use handraise_inbox::{Inbox, Location};
use handraise_notify::{Channel, Machine, Notifier, Settings};

use crate::config::Config;
use crate::context::Context;
use crate::environment::{has_display, start_apart, variable};
use crate::server::sign_in::open_page;

/// Most commands end before this, and so pay nothing for [`watch`].
const FIRST_LOOK: Duration = Duration::from_secs(1);
const LATER_LOOKS: Duration = Duration::from_secs(5);
const CONFIG_LOOKS: Duration = Duration::from_secs(1);

/// This is set in a process that runs the channels itself, and so starts no other for them.
static ANNOUNCES: AtomicBool = AtomicBool::new(false);

/// Starts a notifier for a request that this process has just asked.
pub(crate) fn asked(context: &Context) {
    if let Err(error) = start_if_any(context) {
        tracing::warn!("the question is stored, but no notice was sent: {error:#}");
    }
}

/// Starts a notifier for a request that this process has just settled.
pub(crate) fn settled(context: &Context) {
    if let Err(error) = start_if_any(context) {
        tracing::warn!("the result is stored, but no webhook was told yet: {error:#}");
    }
}

/// Starts a notifier, so that a chat hears the person's `/back`. With no chat it ends at once.
pub(crate) fn went_away(context: &Context) {
    if let Err(error) = start_if_any(context) {
        tracing::warn!("no chat will hear `/back`: {error:#}");
    }
}

fn start_if_any(context: &Context) -> Result<()> {
    match delegated_channels(context)?.is_empty() {
        true => Ok(()),
        false => start(context),
    }
}

/// Subscribes before the command can settle anything, so that a new webhook misses nothing of it.
pub(crate) async fn opened(context: &Context, inbox: &Inbox) {
    if inbox.is_remote() {
        return;
    }
    // The config is read again, since older settings would end a newer webhook's subscription.
    let config = context.config_path().and_then(|path| Config::load(&path));
    if let (Ok(config), Ok(machine)) = (config, machine(context)) {
        subscribe(&config.notify, inbox, &machine).await;
    }
    watch(context, inbox);
}

async fn subscribe(settings: &Settings, inbox: &Inbox, machine: &Machine) {
    // With no such webhook nothing is at stake, and the command will meet the fault itself.
    if let Err(error) = settings.subscribe(inbox, machine).await
        && (settings.channels(machine).iter()).any(Channel::reports_settling)
    {
        tracing::warn!("a webhook may miss `request.settled` events: {error}");
    }
}

/// For as long as this process lives, starts a notifier whenever a notice is owed and none runs:
/// after a crash or a reboot, or when an asker was killed before it could.
fn watch(context: &Context, inbox: &Inbox) {
    let (context, inbox) = (context.clone(), inbox.clone());
    tokio::spawn(async move {
        tokio::time::sleep(FIRST_LOOK).await;
        loop {
            let began = Instant::now();
            if let Err(error) = start_if_needed(&context, &inbox).await {
                tracing::debug!("could not look for owed notices: {error:#}");
            }
            // Where thousands are pending a look takes long, and hundreds of waiters each look.
            let spacing = (began.elapsed() * 100).clamp(LATER_LOOKS, LATER_LOOKS * 12);
            tokio::time::sleep(spacing).await;
        }
    });
}

async fn start_if_needed(context: &Context, inbox: &Inbox) -> Result<()> {
    if is_needed(context, inbox).await? {
        start(context)?;
    }
    Ok(())
}

/// Whether a channel has work that no running process does.
pub(crate) async fn is_needed(context: &Context, inbox: &Inbox) -> Result<bool> {
    let notifier = Notifier::new(inbox.clone(), delegated_channels(context)?);
    Ok(notifier.is_needed().await?)
}

/// Runs the channels in this process, for as long as it serves.
pub(crate) async fn run_channels(context: &Context, inbox: Inbox) -> Infallible {
    let run = async |notifier: &Notifier| {
        notifier.run().await;
        Ok(())
    };
    let serve = async {
        let mut machine = machine(context)?;
        machine.serves = true;
        follow_config(context, &inbox, machine, run).await
    };
    if let Err(error) = serve.await {
        tracing::warn!("no notices will be sent: {error:#}");
    }
    std::future::pending().await
}

/// Runs a notifier to its end, and starts over with a new one whenever the settings change: a
/// channel that was taken out must fall silent, though a question may keep this going for days.
pub(crate) async fn follow_config(
    context: &Context,
    inbox: &Inbox,
    machine: Machine,
    run: impl AsyncFn(&Notifier) -> Result<()>,
) -> Result<()> {
    ANNOUNCES.store(true, Ordering::Relaxed);
    let path = context.config_path()?;
    // The file is read before it is parsed, so that no change falls between the two.
    let mut seen = version(&path);
    let mut settings = Config::load(&path)?.notify;
    loop {
        subscribe(&settings, inbox, &machine).await;
        let notifier = Notifier::new(inbox.clone(), settings.channels(&machine));
        let mut running = std::pin::pin!(run(&notifier));
        settings = tokio::select! {
            ended = &mut running => match new_settings(&path, &mut seen) {
                // An asker with the new settings may have left its notice to this process.
                Some(settings) => settings,
                None => return ended,
            },
            settings = next_settings(&path, &mut seen) => {
                notifier.stop();
                running.await?;
                settings
            }
        };
    }
}

async fn next_settings(path: &Path, seen: &mut Option<Version>) -> Settings {
    loop {
        tokio::time::sleep(CONFIG_LOOKS).await;
        if let Some(settings) = new_settings(path, seen) {
            return settings;
        }
    }
}

fn new_settings(path: &Path, seen: &mut Option<Version>) -> Option<Settings> {
    let now = version(path);
    // An editor that saves in place leaves the file empty for a moment.
    let is_being_written = |(text, written): &Version| {
        text.is_empty() && written.elapsed().is_ok_and(|age| age < CONFIG_LOOKS)
    };
    if now == *seen || now.as_ref().is_some_and(is_being_written) {
        return None;
    }
    *seen = now;
    Config::load(path)
        .map(|config| config.notify)
        .inspect_err(|error| tracing::warn!("keeping the earlier channels: {error:#}"))
        .ok()
}

/// The config's text, and when it was written. So touching it has tokens' files read again.
type Version = (Vec<u8>, SystemTime);

fn version(path: &Path) -> Option<Version> {
    let text = Config::read(path).ok()?;
    Some((text, fs::metadata(path).ok()?.modified().ok()?))
}

pub(crate) fn machine(context: &Context) -> Result<Machine> {
    let mut machine = Machine::new(context.home()?).with_variables(variable);
    machine.user_home = std::env::home_dir();
    machine.display = has_display();
    if let Location::Postgres(_) = context.location()? {
        machine.name = crate::asker::machine();
    }
    let context = context.clone();
    Ok(machine.with_page(move |id| {
        let context = context.clone();
        async move {
            let opened = open_page(&context, id.as_deref()).await;
            opened.map_err(|error| format!("{error:#}"))
        }
    }))
}

/// The channels that this process must find a notifier for. A server announces for itself.
fn delegated_channels(context: &Context) -> Result<Vec<Channel>> {
    if ANNOUNCES.load(Ordering::Relaxed) || matches!(context.location()?, Location::Server { .. }) {
        return Ok(Vec::new());
    }
    // The config is read again, since a host's MCP server may be older than the settings.
    let config = Config::load(&context.config_path()?)?;
    Ok(config.notify.channels(&machine(context)?))
}

fn start(context: &Context) -> Result<()> {
    start_apart(&["notify", "run"], &context.home()?, "notify.log").map(drop)
}
