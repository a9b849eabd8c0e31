//! `handraise setup phone`

mod page;
mod prompt;
mod remove;
mod serving;
mod telegram;
mod trial;

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use handraise_hosts::{Edit, SettingsFile};
use handraise_inbox::{Location, duration};

use self::page::PageArgs;
use self::telegram::TelegramArgs;
use crate::context::Context;
use crate::exit::{self, Exit, bad_input};
use crate::output;
use crate::signals::Cancels;

/// Get questions on your phone, through Telegram or the page
///
/// It asks for whatever the flags leave open, writes config.toml, and ends with a test question
/// that you answer on the phone. It keeps your comments and your other settings. To have both
/// Telegram and the page, run it twice. With no terminal it asks nothing, and names any flag that
/// is missing.
///
/// Run it on the machine that has your inbox. On a client of a server, it only signs the phone in,
/// which needs your person token.
///
/// Give each inbox a Telegram bot of its own. To replace a revoked bot token, run it again. To pair
/// another account, first run it with --remove --telegram.
///
/// The page needs a running server, so it offers to install a service, which needs no root. A
/// service gets none of your shell's variables, so keep tokens in files, and give a notice's
/// command its full path. On Linux it runs while you are logged in, or from boot on after `loginctl
/// enable-linger`.
///
/// If you do not answer the test question on the phone in time, it says which changes stay, and
/// exits with 1.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise setup phone
  handraise setup phone --url https://ask.example.com --service
  handraise setup phone --token-env BOT_TOKEN --user 123456789 --no-test
  handraise setup phone --remove --telegram")]
pub(super) struct PhoneArgs {
    /// Run the server as a systemd or launchd user service. Given alone, it sets up only that
    #[arg(long)]
    service: bool,
    /// Install no service. If the page has no server, start one in the background, which lasts
    /// until you end it or reboot
    #[arg(long, conflicts_with_all = ["service", "remove"])]
    no_service: bool,
    /// Ask no test question
    #[arg(long)]
    no_test: bool,
    /// How long to wait for the phone, each time
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "10m")]
    timeout: Duration,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Take out Telegram, the page's address and the service, or only what another flag names
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    telegram: Option<TelegramArgs>,
    #[command(flatten)]
    page: Option<PageArgs>,
}

/// One run of the command. It remembers what it has done, to say so if it is cut short.
struct Walk<'a> {
    args: &'a PhoneArgs,
    context: &'a Context,
    /// What has been changed, or in a dry run what would be.
    changed: Vec<&'static str>,
    /// The id of the test question, while that is pending.
    question: Option<String>,
}

pub(super) async fn run(args: &PhoneArgs, context: &Context) -> Result<Exit> {
    let mut cancels = Cancels::listen(true)?;
    let mut walk = Walk {
        args,
        context,
        changed: Vec::new(),
        question: None,
    };
    let outcome = tokio::select! {
        outcome = walk.go() => outcome,
        () = cancels.next() => {
            // The cursor may stand behind a prompt.
            output::tell("");
            Err(anyhow!("interrupted"))
        }
    };
    let Err(error) = outcome else {
        if args.dry_run {
            output::print("This was a dry run: nothing was changed.")?;
        } else if walk.changed.is_empty() {
            output::print("No setting was changed.")?;
        }
        return Ok(Exit::Success);
    };
    let exit = exit::report(&error);
    walk.withdraw_question().await;
    output::tell(&match walk.changed.is_empty() || args.dry_run {
        true => "No setting was changed.".to_owned(),
        false => format!(
            "The changes to {} stay. Run this again to go on from here, or `handraise setup phone --remove` to take it all out.",
            walk.changed.join(" and ")
        ),
    });
    Ok(exit)
}

impl Walk<'_> {
    async fn go(&mut self) -> Result<()> {
        let args = self.args;
        if let server @ Location::Server { .. } = self.context.location()? {
            let has_listen = args.page.as_ref().is_some_and(|it| it.listen.is_some());
            if args.telegram.is_some() || args.service || args.remove || has_listen {
                return Err(bad_input(format!(
                    "the inbox is the server at {server}, which keeps its own channels, address and service: run this there. Here, `--page` signs a phone in"
                )));
            }
            return self.sign_in_to_remote().await;
        }
        match (&args.telegram, &args.page) {
            _ if args.remove => self.remove().await,
            (Some(telegram), _) => self.telegram(telegram).await,
            (_, Some(page)) => self.page(page).await,
            _ if args.service => self.service_alone().await,
            _ => {
                let ways = [
                    "Telegram. It works from anywhere, and needs no server and no address.",
                    "The page, in the phone's browser. It needs an address that leads here.",
                ];
                prompt::require("--telegram or --page")?;
                match prompt::choose("How do you want to answer on your phone?", &ways).await? {
                    0 => self.telegram(&TelegramArgs::default()).await,
                    _ => self.page(&PageArgs::default()).await,
                }
            }
        }
    }

    /// The config as it is now. The person may have edited it during a wait.
    fn settings(&self) -> Result<SettingsFile> {
        Ok(SettingsFile::read(self.context.config_path()?)?)
    }

    /// Makes the edits hold in the config. Gives whether that changed it.
    fn store(&mut self, what: &'static str, edits: &[Edit]) -> Result<bool> {
        let mut file = self.settings()?;
        file.apply(edits)?;
        if file.changes.is_empty() {
            return Ok(false);
        }
        if !self.args.dry_run {
            file.write_private().context("cannot store the settings")?;
        }
        self.note(what);
        super::show("config", &file)?;
        Ok(true)
    }

    fn note(&mut self, what: &'static str) {
        if !self.changed.contains(&what) {
            self.changed.push(what);
        }
    }

    /// Waits for something that the person does on the phone.
    async fn await_phone<T>(&self, or_else: &str, act: impl Future<Output = T>) -> Result<T> {
        let limit = duration::format_closely(self.args.timeout);
        let done = tokio::time::timeout(self.args.timeout, act).await;
        done.map_err(|_| anyhow!("{or_else} within {limit} (--timeout gives more time)"))
    }
}
