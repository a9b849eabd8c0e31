//! All routes, and the layers that a request passes on its way to one.

use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use handraise_inbox::{Allowance, Inbox};
use tokio_util::sync::CancellationToken;

use crate::access::{self, Leases, Throttle};
use crate::body::{self, Room};
use crate::metrics::{self, Metrics};
use crate::problem::{Code, Problem};
use crate::{Options, api, page};

/// The API and the page of one inbox. It keeps no state that another server would need.
#[derive(Clone)]
pub struct App {
    pub(crate) state: AppState,
    added: Router,
}

pub(crate) type AppState = Arc<Shared>;

pub(crate) struct Shared {
    /// It has every right, so routes use their caller's handle instead.
    pub(crate) inbox: Inbox,
    pub(crate) options: Options,
    pub(crate) leases: Leases,
    pub(crate) throttle: Throttle,
    pub(crate) room: Room,
    pub(crate) metrics: Metrics,
    pub(crate) stopping: CancellationToken,
}

impl App {
    /// The routes of `inbox`.
    pub fn new(inbox: Inbox, options: Options) -> Self {
        let limits = &options.limits;
        let allowance = Allowance::per_hour(limits.requests_per_hour, limits.bytes_per_hour);
        let inbox = inbox.allowing(allowance);
        let shared = Shared {
            leases: Leases::new(inbox.clone()),
            throttle: Throttle::new(options.limits.failed_sign_ins),
            room: Room::new(),
            metrics: Metrics::default(),
            stopping: CancellationToken::new(),
            inbox,
            options,
        };
        Self {
            state: Arc::new(shared),
            added: Router::new(),
        }
    }

    /// Adds routes, such as `/mcp`, behind the same checks as the API.
    ///
    /// The extensions of each request hold the caller's [`Credential`](handraise_inbox::Credential)
    /// and an [`Inbox`]: for a person with every project the whole of it, which
    /// [`Inbox::as_holder_of`] narrows, and for anyone else their own view. A response ends when that
    /// credential is revoked, and no part of it that was made later is sent.
    #[must_use]
    pub fn with_routes(mut self, routes: Router) -> Self {
        let check = from_fn_with_state(Arc::clone(&self.state), access::check_before_sending);
        self.added = self.added.merge(routes.layer(check));
        self
    }

    /// The router, to serve or to mount with [`Router::nest_service`].
    ///
    /// Failed sign-ins are counted per address where requests carry a `ConnectInfo<SocketAddr>`,
    /// and otherwise for all clients together.
    pub fn router(&self) -> Router {
        let state = || Arc::clone(&self.state);
        let read_body = from_fn_with_state(state(), body::read);
        let guarded = Router::from(api::guarded_routes())
            .with_state(state())
            .merge(self.added.clone())
            .method_not_allowed_fallback(wrong_method)
            .route_layer(read_body.clone())
            .route_layer(from_fn_with_state(state(), access::authenticate));
        let open = Router::from(api::open_routes())
            .merge(page::routes())
            .with_state(state())
            .method_not_allowed_fallback(wrong_method)
            .route_layer(read_body);
        guarded
            .merge(open)
            .fallback(no_route)
            .layer(DefaultBodyLimit::disable())
            .layer(from_fn_with_state(state(), access::check_site))
            .layer(from_fn_with_state(state(), metrics::count_response))
    }

    /// Makes long polls return `pending` and ends event streams, now and from now on. Call it when
    /// a graceful shutdown begins, which would otherwise wait for them. A [`Server`](crate::Server)
    /// does so itself.
    pub fn stop_waiting(&self) {
        self.state.stopping.cancel();
    }
}

async fn no_route() -> Problem {
    let detail = "there is no such route: /openapi.json lists them";
    Problem::new(Code::NoRoute, detail)
}

async fn wrong_method(method: axum::http::Method) -> Problem {
    Problem::new(
        Code::WrongMethod,
        format!("this route does not take {method}: the Allow header lists what it takes"),
    )
}

impl fmt::Debug for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("App")
            .field("options", &self.state.options)
            .finish_non_exhaustive()
    }
}
