//! This process's own terminal as a surface.

use std::io::{self, IsTerminal as _};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use handraise::Via;
use handraise_inbox::{Inbox, Record};
use handraise_terminal::{Ending, Options, Replies, Terminal};
use tokio::sync::{Mutex, watch};

use crate::context::Context;
use crate::environment::{has_display, variable};
use crate::exit::bad_input;
use crate::signals::deadly_signal;

/// How long a screen may take to store its drafts after a signal.
const GRACE: Duration = Duration::from_secs(8);

/// Held while a screen shows, so that screens take turns and a signal waits for the terminal.
static SCREEN: Mutex<()> = Mutex::const_new(());

/// Turns true once a signal is about to end the process.
static DEATHS: OnceLock<watch::Receiver<bool>> = OnceLock::new();

/// What the command line says about showing a request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Preference {
    /// Numbered lines, read from standard input even where that is no terminal.
    pub(crate) plain: bool,
    /// Standard input held the call, so keys must come from the terminal itself.
    pub(crate) stdin_is_spent: bool,
}

impl Preference {
    /// Whether a person can answer here.
    pub(crate) fn can_show(self) -> bool {
        self.plain || has_terminal()
    }

    /// Whether the person at this terminal gets a form for the request.
    pub(crate) fn shows_form(self, inbox: &Inbox, record: &Record) -> bool {
        let may_vote = record.check_voter(inbox.voter(), inbox.now()).is_ok();
        self.can_show() && inbox.can_answer() && may_vote
    }

    /// The screens' options, from this, the config and the environment.
    fn options(self, context: &Context) -> Result<Options> {
        let settings = &context.config()?.terminal;
        let mut options = Options::default();
        options.plain = if self.plain && !(self.stdin_is_spent && has_terminal()) {
            Some(Replies::Stdin)
        } else {
            let is_dumb = variable("TERM").is_some_and(|name| name == "dumb");
            (self.plain || settings.plain || is_dumb).then_some(Replies::Terminal)
        };
        options.color = variable("NO_COLOR").is_none();
        options.editor = variable("VISUAL").or_else(|| variable("EDITOR"));
        (options.mouse, options.bell) = (settings.mouse, settings.bell);
        (options.tray, options.home) = (context.tray().ok(), std::env::home_dir());
        options.has_desktop = has_display();
        Ok(options)
    }
}

/// The options of a screen that shows a whole inbox, which is of no use where nobody can answer.
pub(crate) fn inbox_options(plain: bool, context: &Context) -> Result<Options> {
    let preference = Preference {
        plain,
        ..Preference::default()
    };
    if !preference.can_show() {
        return Err(bad_input(
            "there is no terminal to show the inbox on: --plain reads lines from standard input, and `handraise list` prints the requests",
        ));
    }
    preference.options(context)
}

/// An agent's shell tool may share its host's terminal, but it captures standard error.
fn has_terminal() -> bool {
    io::stderr().is_terminal() && Terminal::is_available()
}

/// Puts the request to the person at this terminal. It notices an answer given elsewhere.
pub(crate) async fn show(
    context: &Context,
    inbox: &Inbox,
    record: &Record,
    preference: Preference,
) -> Result<Ending> {
    show_until(context, inbox, record, preference, std::future::pending()).await
}

/// As [`show`], but `time_up` ends it. Dropping it instead would lose the last typing.
pub(crate) async fn show_until(
    context: &Context,
    inbox: &Inbox,
    record: &Record,
    preference: Preference,
    time_up: impl Future<Output = ()>,
) -> Result<Ending> {
    let person = context.person(Via::Terminal)?;
    let terminal = Terminal::new(inbox.clone(), person, preference.options(context)?);
    let form = |signal| terminal.form_until(record.clone(), time_up, signal);
    Ok(on_screen(form).await?)
}

/// Runs a screen, with a future that tells it to stop on a signal. After SIGINT this returns.
/// After one that ends the process it does not, since such a death must settle nothing.
pub(crate) async fn on_screen<F: Future>(
    screen: impl FnOnce(BoxFuture<'static, ()>) -> F,
) -> F::Output {
    let turn = SCREEN.lock().await;
    let is_dying = deaths();
    let mut death = is_dying.clone();
    let stop = async move {
        tokio::select! {
            Ok(()) = death.changed() => {}
            Ok(()) = tokio::signal::ctrl_c() => {}
            else => std::future::pending().await,
        }
    };
    // A log line would tear the screen, which tells of an outage itself. This thread is the only
    // one that runs tasks.
    let silence = (io::stderr().is_terminal())
        .then(|| tracing::subscriber::set_default(tracing::subscriber::NoSubscriber::new()));
    let outcome = screen(stop.boxed()).await;
    drop((silence, turn));
    if *is_dying.borrow() {
        return std::future::pending().await;
    }
    outcome
}

/// Keeps screens from ending the process on a signal, for a caller that has something to do first.
pub(crate) fn leave_signals_to_caller() {
    DEATHS.get_or_init(|| watch::channel(false).1);
}

/// A handler cannot be removed, so from the first screen on it is this that ends the process.
fn deaths() -> watch::Receiver<bool> {
    let listen = || {
        let (sender, receiver) = watch::channel(false);
        let signal = deadly_signal();
        tokio::spawn(async move {
            // Without a handler, a signal ends the process by itself.
            let Ok(signal) = signal else { return };
            let number = signal.await;
            sender.send_replace(true);
            let _turn = tokio::time::timeout(GRACE, SCREEN.lock()).await;
            std::process::exit(128 + number);
        });
        receiver
    };
    DEATHS.get_or_init(listen).clone()
}
