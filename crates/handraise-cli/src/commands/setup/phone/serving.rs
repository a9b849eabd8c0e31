//! Sees to it that a server runs: as a service, or else in the background.

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use handraise_web::PublicUrl;
use tokio::process::Child;
use tokio::time::{Instant, sleep};

use super::page::ADDRESS;
use super::{Walk, prompt};
use crate::config::Config;
use crate::environment::start_apart;
use crate::output;
use crate::server::address::is_served;
use crate::server::on_demand::{LOG, START_TIME};
use crate::service::Service;

pub(super) const SERVICE: &str = "the service";

impl Walk<'_> {
    /// The service that is to run the page's server, if there is one or the person wants one.
    pub(super) async fn choose_service(&self) -> Result<Option<Service>> {
        if self.args.service || Service::installed(self.context).is_some() {
            return self.fit_service().await.map(Some);
        }
        if self.args.no_service {
            return Ok(None);
        }
        prompt::require("--service or --no-service")?;
        let service = match self.fit_service().await {
            Ok(service) => service,
            Err(why) => {
                return output::print(&format!("\nNo service is on offer, since {why:#}."))
                    .map(|()| None);
            }
        };
        let choices = [
            "Install a user service, which starts it again after a reboot.",
            "Install nothing. Unless a server runs, start one in the background.",
        ];
        let choice = prompt::choose("The page needs a server that stays.", &choices).await?;
        Ok((choice == 0).then_some(service))
    }

    pub(super) async fn fit_service(&self) -> Result<Service> {
        let service = Service::find(self.context)?;
        service.check_fit(self.context).await?;
        Ok(service)
    }

    pub(super) async fn service_alone(&mut self) -> Result<()> {
        let service = self.fit_service().await?;
        self.run_service(&service).await
    }

    /// Fails if a new server could not listen there. A service would try in vain for ever.
    pub(super) fn check_free(&self, listen: SocketAddr) -> Result<()> {
        if !self.args.dry_run {
            TcpListener::bind(listen).with_context(|| {
                format!("a new server could not listen on {listen}. Stop any `handraise serve` that runs there, or name another address with --listen")
            })?;
        }
        Ok(())
    }

    /// Installs and starts the service. One that runs is started again only if it is out of date.
    pub(super) async fn run_service(&mut self, service: &Service) -> Result<()> {
        let is_current = service.is_current()? && !self.changed.contains(&ADDRESS);
        let is_running = service.is_running().await;
        if !is_running
            && let Some(listen) = Config::load(&self.context.config_path()?)?.server.listen
            && listen.has_port()
        {
            self.check_free(listen.fixed())?;
        }
        output::print(&format!("service: {}", service.path.display()))?;
        if is_current && is_running {
            return output::print("  running already");
        }
        self.note(SERVICE);
        if self.args.dry_run {
            return output::print("  + runs `handraise serve --no-link`");
        }
        // launchd starts nothing whose log has no folder, and opening the inbox makes that.
        self.context.inbox().await?;
        service.write()?;
        service.restart().await?;
        output::print(&format!("  started. {}", service.lifetime()))
    }

    /// Returns once a server gives `url` as its address. With no service, it starts one if need be,
    /// and gives that.
    pub(super) async fn await_server(
        &self,
        url: &PublicUrl,
        by: Option<&Service>,
    ) -> Result<Option<Child>> {
        let (inbox, home) = (self.context.inbox().await?, self.context.home()?);
        let log = by.map_or_else(|| home.join(LOG).display().to_string(), Service::log);
        let mut started = match by.is_some() || is_served(&inbox, url).await? {
            true => None,
            false => Some(start_apart(&["serve", "--no-link"], &home, LOG)?),
        };
        let end = Instant::now() + START_TIME;
        while !is_served(&inbox, url).await? {
            if let Some(server) = &mut started
                && let Some(status) = server.try_wait()?
            {
                bail!("the server ended at once ({status}): see {log}");
            }
            ensure!(Instant::now() < end, "the server did not start: see {log}");
            sleep(Duration::from_millis(50)).await;
        }
        if let Some(id) = started.as_ref().and_then(Child::id) {
            output::print(&format!(
                "server: started in the background as process {id}, until you end that or reboot"
            ))?;
        }
        Ok(started)
    }
}
