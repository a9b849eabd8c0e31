//! Whether a phone can open the page, and whether the service keeps it up.

use anyhow::Result;
use handraise_inbox::Inbox;
use handraise_web::PublicUrl;

use super::PATIENCE;
use super::report::Report;
use crate::addresses;
use crate::context::Context;
use crate::server::{address, on_demand};
use crate::service::Service;

/// It says nothing unless the config or a running server has an address for other devices.
pub(super) async fn check_address(context: &Context, inbox: &Inbox) -> Result<Report> {
    let mut report = Report::default();
    let Some(url) = outside_address(context, inbox).await? else {
        return Ok(report);
    };
    if !address::is_served(inbox, &url).await? {
        // A server may be stopped on purpose, as for a restore. A service that is down has its own line.
        report.warning("address", format!(
            "no server runs with the address {url}. Start `handraise serve`, or let `handraise setup phone --service` keep one running"
        ));
        return Ok(report);
    }
    match address::check(inbox, &url).await {
        Ok(warnings) if warnings.is_empty() => {
            report.fine("address", format!("{url} leads to this inbox"));
        }
        Ok(warnings) => warnings.into_iter().for_each(|it| report.warning("address", it)),
        Err(error) => report.problem("address", format!(
            "{error:#}. Check the proxy or the tunnel, or set another address with `handraise setup phone`"
        )),
    }
    Ok(report)
}

/// What a running server was told by flags counts before the config.
async fn outside_address(context: &Context, inbox: &Inbox) -> Result<Option<PublicUrl>> {
    let mut served = address::all_served(inbox).await?;
    let settings = &context.config()?.server;
    let bound = settings.listen.map(|listen| listen.fixed());
    let direct = bound.and_then(|bound| settings.url_at(addresses::outside(bound)));
    let direct = direct.filter(|url| !url.is_loopback());
    served.retain(|url| !on_demand::is_loopback(url));
    Ok(match settings.public_url.clone().or(direct) {
        Some(url) if served.is_empty() || served.contains(&url.to_string()) => Some(url),
        _ => served.first().and_then(|url| url.parse().ok()),
    })
}

/// It says nothing unless `setup phone` has installed one.
pub(super) async fn check_service(context: &Context) -> Report {
    const MEND: &str = "`handraise setup phone --service`";
    let mut report = Report::default();
    let Some(service) = Service::installed(context) else {
        return report;
    };
    let path = service.path.display();
    let is_running = tokio::time::timeout(PATIENCE, service.is_running()).await;
    match service.is_current() {
        Err(error) => report.problem("service", format!("{error:#}")),
        Ok(false) => report.problem(
            "service",
            format!("{path} starts another copy of handraise, or was edited. Run {MEND}"),
        ),
        Ok(true) if is_running == Ok(true) => report.fine("service", format!("{path}: running")),
        Ok(true) => report.problem(
            "service",
            format!(
                "it is not running: see {}, and start it with {MEND}",
                service.log()
            ),
        ),
    }
    report
}
