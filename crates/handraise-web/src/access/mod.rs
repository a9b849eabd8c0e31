//! Who may do what: the site that a request comes from, its credential, and that credential's end.

mod caller;
pub(crate) mod cookie;
mod lease;
mod share;
mod site;
mod throttle;

pub(crate) use self::caller::{Caller, authenticate, check_before_sending};
pub(crate) use self::lease::Leases;
pub(crate) use self::share::{Seat, Shares};
pub(crate) use self::site::{Connection, check_site, is_loopback};
pub(crate) use self::throttle::Throttle;
