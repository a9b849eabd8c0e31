//! Running the web server, and leading a person to its page.

pub(crate) mod address;
pub(crate) mod browser;
pub(crate) mod on_demand;
mod open_files;
pub(crate) mod push;
pub(crate) mod sign_in;

use futures_util::FutureExt as _;
use handraise_inbox::Inbox;
use handraise_web::{App, Limits, Options, Server};
use tokio::sync::oneshot;

use self::open_files::fit_open_files;

/// Serves the page, the API and MCP, and stops gracefully.
pub(crate) async fn serve_until(
    stop: impl Future<Output = ()>,
    server: Server,
    inbox: Inbox,
    options: Options,
    mut limits: Limits,
) {
    fit_open_files(&mut limits);
    let (stopping, stopped) = oneshot::channel::<()>();
    let mcp = handraise_mcp::Server::new().max_pending(limits.pending_per_token);
    let app = App::new(inbox, options.limits(limits)).with_routes(mcp.router(stopped.map(drop)));
    let stop = stop.map(|()| drop(stopping));
    server.serve(app, stop).await;
}
