//! `--remove`

use std::fs;

use anyhow::{Context as _, Result};
use handraise_hosts::Edit;

use super::Walk;
use super::page::{ADDRESS, LISTEN, PUBLIC_URL};
use super::serving::SERVICE;
use super::telegram::{TABLE, TELEGRAM, TOKEN_FILE};
use crate::output;
use crate::server::on_demand::{is_loopback, running};
use crate::service::Service;

impl Walk<'_> {
    pub(super) async fn remove(&mut self) -> Result<()> {
        let args = self.args;
        let all = args.telegram.is_none() && args.page.is_none() && !args.service;
        if all || args.telegram.is_some() {
            self.remove_telegram()?;
        }
        let page = all || args.page.is_some();
        // A service that stayed would go on listening at the page's address.
        if (page || args.service)
            && let Some(service) = Service::installed(self.context)
        {
            if !args.dry_run {
                service.remove().await?;
            }
            self.note(SERVICE);
            output::print(&format!("service: {}\n  - removed", service.path.display()))?;
        }
        let unset = [LISTEN, PUBLIC_URL].map(|key| Edit::Unset(key.to_owned()));
        if page && self.store(ADDRESS, &unset)? && !args.dry_run {
            let server = running(&self.context.inbox().await?).await?;
            if let Some(url) = server.filter(|url| !is_loopback(url)) {
                output::tell(&format!(
                    "warning: a `handraise serve` still runs at {url}, until you stop it"
                ));
            }
            let name = self.context.person(handraise::Via::Web)?.name;
            output::print(&format!(
                "Browsers stay signed in. `handraise token revoke {name}` signs yours out."
            ))?;
        }
        Ok(())
    }

    fn remove_telegram(&mut self) -> Result<()> {
        self.telegram_table()?;
        self.store(TELEGRAM, &[Edit::Unset(TABLE.to_owned())])?;
        let path = self.context.home()?.join(TOKEN_FILE);
        if path.exists() {
            if !self.args.dry_run {
                fs::remove_file(&path)
                    .with_context(|| format!("could not remove {}", path.display()))?;
            }
            self.note(TELEGRAM);
            output::print(&format!("token: {}\n  - removed", path.display()))?;
        }
        Ok(())
    }
}
