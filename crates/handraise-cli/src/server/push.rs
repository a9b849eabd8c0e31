//! Lets the page's browsers subscribe to the Web Push that `serve` sends.

use std::path::PathBuf;

use anyhow::Result;
use futures_util::future::BoxFuture;
use handraise_inbox::{Error, Inbox, PushSubscription};
use handraise_notify::Settings;
use handraise_web::PushSender;

use crate::config::Config;
use crate::context::Context;

/// The `[notify.push]` of a config file.
#[derive(Debug)]
pub(crate) struct ConfiguredPush {
    path: PathBuf,
    at_start: Settings,
}

impl ConfiguredPush {
    pub(crate) fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            path: context.config_path()?,
            at_start: context.config()?.notify.clone(),
        })
    }

    /// The file is read each time, since the channel follows it too.
    fn settings(&self) -> Settings {
        Config::load(&self.path).map_or_else(|_| self.at_start.clone(), |config| config.notify)
    }
}

impl PushSender for ConfiguredPush {
    fn key<'a>(&'a self, inbox: &'a Inbox) -> BoxFuture<'a, Result<Option<String>, Error>> {
        Box::pin(async { self.settings().push_key(inbox).await })
    }

    fn check(&self, subscription: &PushSubscription) -> Result<(), String> {
        (self.settings().check_push(subscription)).map_err(|failure| failure.to_string())
    }
}
