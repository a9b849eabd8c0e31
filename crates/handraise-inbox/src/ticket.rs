//! Tickets, which keep a remote asker that was cut off from sharing an answer with its twin.
//!
//! A server cannot tell an asker that was killed from one that is cut off, so it lets the same call
//! from another asker take the request over. To make that safe, each call of a remote inbox carries
//! a retry key of a special form, its ticket, and a request holds the ticket of the last call that
//! got it. Before an asker uses a result, it sends its call again, which then joins nothing:
//!
//! - If the request still holds its ticket, the result is its own. The ticket then becomes an
//!   ordinary key, and no call with a ticket joins a request that has a key.
//! - Otherwise the call finds nothing, and so asks anew.
//!
//! Where it is in doubt, the person is asked again. An asker that was waiting when its server died
//! keeps its request, even if it is killed too. An asker that is killed between getting an answer
//! and passing it on has spent its ticket. In both cases the same call from a new process is a new
//! question, unless both calls have the same key.

/// Starts a ticket, both as a retry key and as the hash that a request holds.
pub(crate) const PREFIX: &str = "ticket-";

pub(crate) fn is_ticket(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// The ticket for a call with this retry key of its own, or with none.
#[cfg(feature = "remote")]
pub(crate) fn for_call(retry_key: Option<&str>) -> String {
    let name = retry_key.map_or_else(crate::random_hex::<16>, crate::sha256_hex);
    format!("{PREFIX}{name}")
}
