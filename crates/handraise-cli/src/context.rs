//! What commands take from their surroundings: the home folder, the config and the inbox.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result};
use futures_util::future::BoxFuture;
use handraise::{Reach, Tray, Via};
use handraise_agent::AskLevel;
use handraise_inbox::{Asker, Inbox, Location, Options, Person, Record};
use tokio::sync::OnceCell;

use crate::config::{Config, terms};
use crate::environment::variable;
use crate::exit::bad_input;
use crate::output;
use crate::postgres::{self, with_password};
use crate::server::on_demand::is_loopback;
use crate::share;

/// Each part is read when it is first needed. Clones share it.
#[derive(Clone)]
pub(crate) struct Context(Arc<Loaded>);

/// Holds what is done about the inbox beyond opening it. `main` passes these in, since they need
/// the context themselves.
pub(crate) struct Observers {
    /// Runs to its end before the command gets the inbox.
    pub(crate) on_open: for<'a> fn(&'a Context, &'a Inbox) -> BoxFuture<'a, ()>,
    /// Runs when this process has asked a request that is pending.
    pub(crate) on_ask: fn(&Context),
    /// Runs when this process has settled a request, and a webhook is to hear of it.
    pub(crate) on_settle: fn(&Context),
    /// Runs when the person has gone away through this process.
    pub(crate) on_away: fn(&Context),
}

struct Loaded {
    observers: Observers,
    config: OnceLock<Config>,
    inbox: OnceCell<Inbox>,
    /// Whether unused settings are still to be said when the inbox is opened.
    warns: AtomicBool,
}

/// Whether `url` names the inbox that the config has `stored`.
pub(crate) fn is_same_inbox(stored: Option<&str>, url: &str) -> bool {
    stored.is_some_and(|stored| {
        stored.trim_end_matches('/') == url.trim_end_matches('/')
            || postgres::added_to(url, stored).is_some()
    })
}

impl Context {
    pub(crate) fn new(observers: Observers) -> Self {
        Self(Arc::new(Loaded {
            observers,
            config: OnceLock::new(),
            inbox: OnceCell::new(),
            warns: AtomicBool::new(true),
        }))
    }

    /// Gives `$HANDRAISE_HOME`, or else `~/.handraise`. It may not exist yet.
    pub(crate) fn home(&self) -> Result<PathBuf> {
        let given = std::env::var_os("HANDRAISE_HOME").filter(|home| !home.is_empty());
        let home = given
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".handraise")));
        let home = home.context("there is no home folder: set HANDRAISE_HOME")?;
        std::path::absolute(&home).with_context(|| format!("could not find {}", home.display()))
    }

    /// Gives the place where this process puts the files and secrets of its results.
    pub(crate) fn tray(&self) -> Result<Tray> {
        Ok(Tray::new(self.home()?))
    }

    /// Gives the folders into which a path may lead if a model may have written it.
    pub(crate) fn reach(&self) -> Result<Reach> {
        let reach = Reach::project(".", std::env::temp_dir()).except(self.home()?);
        Ok(std::env::home_dir()
            .into_iter()
            .fold(reach, Reach::unless_home))
    }

    pub(crate) fn config_path(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("config.toml"))
    }

    pub(crate) fn config(&self) -> Result<&Config> {
        if let Some(config) = self.0.config.get() {
            return Ok(config);
        }
        let config = Config::load(&self.config_path()?)?;
        Ok(self.0.config.get_or_init(|| config))
    }

    /// Gives the inbox that the environment or the config names, else the one in the home folder.
    pub(crate) fn location(&self) -> Result<Location> {
        let config = self.config()?;
        let Some(url) = variable("HANDRAISE_INBOX").or_else(|| config.inbox.clone()) else {
            // A CI secret was most likely not passed on, and nobody watches a job's own inbox.
            if std::env::var_os("HANDRAISE_INBOX").is_some()
                && variable("HANDRAISE_TOKEN").is_some()
            {
                return Err(bad_input(
                    "HANDRAISE_TOKEN is set, but HANDRAISE_INBOX is empty: set it to the server's URL, or unset it for the local inbox",
                ));
            }
            return Ok(Location::Folder(self.home()?));
        };
        // The config's token must not go to a server that only the environment names.
        let stored =
            (config.token.clone()).filter(|_| is_same_inbox(config.inbox.as_deref(), &url));
        match url.split_once("://").map(|(scheme, _)| scheme) {
            Some("postgres" | "postgresql") => {
                let password = variable("PGPASSWORD").or(stored);
                let url = postgres::secured(&url, config.inbox.as_deref())?;
                Ok(Location::Postgres(with_password(url, password.as_deref())))
            }
            Some("http" | "https") => {
                let token = variable("HANDRAISE_TOKEN").or(stored).ok_or_else(|| {
                    bad_input("the inbox is a server, which needs a token: set HANDRAISE_TOKEN to one from `handraise token create`")
                })?;
                Ok(Location::Server { url, token })
            }
            _ => Err(bad_input(
                "HANDRAISE_INBOX (or `inbox` in config.toml) must start with https://, http:// or postgres://",
            )),
        }
    }

    /// Names a variable without which the config alone would not lead into this inbox, or not as
    /// securely.
    pub(crate) fn unstored(&self) -> Option<&'static str> {
        let config = self.config().ok()?;
        let url = variable("HANDRAISE_INBOX").or_else(|| config.inbox.clone())?;
        let stored = config.inbox.as_deref();
        let Some(stored) = stored.filter(|_| is_same_inbox(stored, &url)) else {
            return Some("HANDRAISE_INBOX");
        };
        if !postgres::is_url(&url) {
            return config.token.is_none().then_some("HANDRAISE_TOKEN");
        }
        let password = variable("PGPASSWORD").filter(|_| config.token.is_none());
        match with_password(url.clone(), password.as_deref()) == url {
            true => postgres::unstored(&url, stored),
            false => Some("PGPASSWORD"),
        }
    }

    /// Gives a sentence for each setting that has no effect. Earlier releases took these, so none
    /// is refused.
    pub(crate) fn unused_settings(&self) -> Vec<&'static str> {
        let Ok(config) = self.config() else {
            return Vec::new();
        };
        let is_direct = matches!(
            self.location(),
            Ok(Location::Folder(_) | Location::Postgres(_))
        );
        let may_serve_it = match self.location() {
            // A server on this machine reads this same config, unless that names another inbox.
            Ok(Location::Server { url, .. }) => is_loopback(&url) && config.inbox.is_none(),
            _ => is_direct,
        };
        let unused = [
            (
                config.deadline_lacks_time,
                "[deadline] in config.toml has `then` but no `after`, so that `then` never happens: add a time, as in after = \"1h\"",
            ),
            (
                config.token.is_some() && config.inbox.is_none(),
                "config.toml has `token` but no `inbox`, so that token is not used: store both with `handraise setup --inbox URL`",
            ),
            (
                config.hosts.check.is_some() && config.agent.ask == AskLevel::Never,
                "`check` under [hosts] in config.toml is not used, since `ask` under [agent] is \"never\": choose another level",
            ),
            (
                !may_serve_it && config.rule.iter().next().is_some(),
                "[[rule]] in config.toml is not used, since the inbox is a server: only that server's config makes rules",
            ),
            (
                is_direct && variable("HANDRAISE_TOKEN").is_some(),
                "HANDRAISE_TOKEN is not used, since the inbox is no server: set HANDRAISE_INBOX to the server's URL, or unset the token",
            ),
        ];
        let unused = unused.into_iter().filter(|(is_unused, _)| *is_unused);
        unused.map(|(_, sentence)| sentence).collect()
    }

    /// Keeps unused settings off standard error.
    pub(crate) fn hush(&self) {
        self.0.warns.store(false, Ordering::Relaxed);
    }

    pub(crate) async fn inbox(&self) -> Result<Inbox> {
        self.0
            .inbox
            .get_or_try_init(|| self.open_inbox())
            .await
            .cloned()
    }

    /// Gives the inbox to a command that answers. An agent token will be refused later, so this
    /// first says what to do instead.
    pub(crate) async fn inbox_to_answer(&self) -> Result<Inbox> {
        let inbox = self.inbox().await?;
        if !inbox.can_answer() {
            output::tell(
                "This is an agent token. To answer, run `handraise open` and sign in there, or give your person token to this one command, as in `HANDRAISE_TOKEN=hr_… handraise`.",
            );
        }
        Ok(inbox)
    }

    /// Call this last, so that the inbox's file holds everything by itself.
    pub(crate) async fn close(&self) {
        if let Some(inbox) = self.0.inbox.get() {
            inbox.close().await;
        }
    }

    async fn open_inbox(&self) -> Result<Inbox> {
        if self.0.warns.swap(false, Ordering::Relaxed) {
            for sentence in self.unused_settings() {
                output::tell(&format!("warning: {sentence}"));
            }
        }
        let with_context = |observer: fn(&Self)| {
            let loaded = Arc::downgrade(&self.0);
            move || {
                if let Some(loaded) = loaded.upgrade() {
                    observer(&Self(loaded));
                }
            }
        };
        let on_ask = with_context(self.0.observers.on_ask);
        let terms = terms::follow(self.config_path()?, self.config()?.rule.clone());
        let options = Options::new()
            .terms_from(terms)
            .on_ask(move |_: &Record| on_ask())
            .on_subscribed_settle(with_context(self.0.observers.on_settle))
            .on_away(with_context(self.0.observers.on_away));
        let location = self.location()?;
        // Every hook opens the inbox, so this is said once. `doctor` and `serve` say it again.
        if let Location::Folder(folder) = &location
            && !folder.join("inbox.db").exists()
            && let Some(warning) = share::warning(folder)
        {
            tracing::warn!("{warning}");
        }
        let inbox = Inbox::connect(location, options).await?;
        (self.0.observers.on_open)(self, &inbox).await;
        Ok(inbox)
    }

    /// Describes an agent that works in this process's folder.
    pub(crate) fn asker(&self, agent: &str, conversation: Option<&str>) -> Asker {
        crate::asker::in_folder(
            &std::env::current_dir().unwrap_or_default(),
            agent,
            conversation,
        )
    }

    /// Gives the project that a `--project` flag names.
    pub(crate) fn project(&self, name: &str) -> String {
        match name {
            "." => self.asker("cli", None).project,
            _ => name.to_owned(),
        }
    }

    /// Names the person at this machine.
    pub(crate) fn person(&self, via: Via) -> Result<Person> {
        Ok(Person::new(
            self.config()?.name.as_deref().unwrap_or("owner"),
            via,
        ))
    }
}
