//! Keeps one token from taking all of a server's connections, and agents from shutting people out.
//!
//! A connection counts for whoever last proved themselves on it, until it closes. So one rule covers
//! long polls, streams, slow bodies and idle connections, and also a proxy's shared connections.
//! A connection that has shown no token counts for nobody, so only a proxy can limit those.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::lock;
use crate::problem::{Code, Problem};

/// A waiting client holds up to three connections and may need one more, so no share is smaller.
const ONE_CLIENT: usize = 4;

pub(crate) struct Shares {
    for_one: usize,
    for_agents: usize,
    taken: Mutex<Taken>,
}

/// A connection's place in the [`Shares`].
pub(crate) struct Seat {
    shares: Arc<Shares>,
    holder: Mutex<Option<Holder>>,
}

#[derive(Default)]
struct Taken {
    by_holder: HashMap<Holder, usize>,
    by_agents: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    name: String,
    is_agent: bool,
}

impl Shares {
    /// One holder may have three quarters of `connections`, and all agents nine tenths.
    pub(crate) fn new(connections: usize) -> Self {
        let all_but = |part| (connections - connections.div_ceil(part)).max(ONE_CLIENT);
        Self {
            for_one: all_but(4),
            for_agents: all_but(10),
            taken: Mutex::default(),
        }
    }

    fn take(&self, holder: &Holder) -> Result<(), Problem> {
        let mut taken = lock(&self.taken);
        let refuse = |detail| Err(Problem::new(Code::TooManyConnections, detail));
        if (taken.by_holder.get(holder)).is_some_and(|held| *held >= self.for_one) {
            return refuse(format!(
                "this token holds its share of {} connections: try again, or close some",
                self.for_one
            ));
        }
        if holder.is_agent && taken.by_agents >= self.for_agents {
            return refuse(format!(
                "agents hold {} connections, and the rest are kept for people: try again",
                self.for_agents
            ));
        }
        *taken.by_holder.entry(holder.clone()).or_default() += 1;
        taken.by_agents += usize::from(holder.is_agent);
        Ok(())
    }

    fn give_back(&self, holder: Holder) {
        let mut taken = lock(&self.taken);
        taken.by_agents -= usize::from(holder.is_agent);
        if let Some(held @ 2..) = taken.by_holder.remove(&holder) {
            taken.by_holder.insert(holder, held - 1);
        }
    }
}

impl Seat {
    pub(crate) fn new(shares: &Arc<Shares>) -> Self {
        Self {
            shares: Arc::clone(shares),
            holder: Mutex::default(),
        }
    }

    /// Counts the connection for this caller. After a refusal it counts for nobody, and must close.
    pub(super) fn give_to(&self, name: &str, is_agent: bool) -> Result<(), Problem> {
        let name = name.to_owned();
        let (new, mut holder) = (Holder { name, is_agent }, lock(&self.holder));
        if holder.as_ref() == Some(&new) {
            return Ok(());
        }
        if let Some(earlier) = holder.take() {
            self.shares.give_back(earlier);
        }
        self.shares.take(&new)?;
        *holder = Some(new);
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(holder) = lock(&self.holder).take() {
            self.shares.give_back(holder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_token_can_hold_a_crowd_and_a_tiny_server_still_takes_a_client() {
        for (connections, for_one, for_agents) in [(20_000, 15_000, 18_000), (5, 4, 4), (1, 4, 4)] {
            let shares = Shares::new(connections);
            assert_eq!((shares.for_one, shares.for_agents), (for_one, for_agents));
        }
    }

    #[test]
    fn a_connection_that_a_proxy_reuses_counts_for_its_last_user() {
        let shares = Arc::new(Shares::new(5));
        let seats = [(); 5].map(|()| Seat::new(&shares));
        let takes = |seat: &Seat| seat.give_to("ci", true).is_ok();
        assert_eq!(seats.each_ref().map(takes), [true, true, true, true, false]);
        assert!(takes(&seats[0]));
        seats[0].give_to("ada", false).unwrap();
        assert!(takes(&seats[4]));
        drop(seats);
        let taken = lock(&shares.taken);
        assert!(taken.by_holder.is_empty() && taken.by_agents == 0);
    }
}
