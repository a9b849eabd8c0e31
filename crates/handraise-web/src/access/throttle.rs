//! Limits failed sign-ins per address.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::time::Instant;

use crate::lock;
use crate::problem::{Code, Problem};

const WINDOW: Duration = Duration::from_secs(60);

pub(crate) struct Throttle {
    limit: u32,
    window: Mutex<Window>,
}

/// One window for all addresses, so that the table empties itself.
struct Window {
    start: Instant,
    failures: HashMap<Option<IpAddr>, u32>,
}

impl Throttle {
    pub(crate) fn new(limit: u32) -> Self {
        let window = Window {
            start: Instant::now(),
            failures: HashMap::new(),
        };
        Self {
            limit,
            window: Mutex::new(window),
        }
    }

    /// Counts a try as failed before it is made, so that tries in parallel cannot pass the limit.
    pub(crate) fn attempt(&self, address: Option<IpAddr>) -> Result<(), Problem> {
        let mut window = self.window();
        let left = WINDOW.saturating_sub(window.start.elapsed());
        let failures = window.failures.entry(address.map(network)).or_default();
        if *failures >= self.limit {
            let seconds = left.as_secs_f32().ceil() as u32;
            let detail = format!("too many sign-ins have failed: try again in {seconds} seconds");
            return Err(Problem::new(Code::TooManySignIns, detail).retry_after(seconds));
        }
        *failures += 1;
        Ok(())
    }

    pub(crate) fn succeeded(&self, address: Option<IpAddr>) {
        if let Some(failures) = self.window().failures.get_mut(&address.map(network)) {
            *failures = failures.saturating_sub(1);
        }
    }

    fn window(&self) -> MutexGuard<'_, Window> {
        let mut window = lock(&self.window);
        if window.start.elapsed() >= WINDOW {
            (window.start, window.failures) = (Instant::now(), HashMap::new());
        }
        window
    }
}

/// One IPv6 client has a whole /64 to choose from.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn failures_are_counted_per_network_and_per_minute() {
        let throttle = Throttle::new(1);
        let allows = |address: &str| throttle.attempt(Some(address.parse().unwrap())).is_ok();
        assert!(allows("2001:db8::1"));
        assert!(!allows("2001:db8::2"));
        assert!(allows("2001:db8:1::1"));
        assert!(allows("192.0.2.1"));
        assert!(!allows("::ffff:192.0.2.1"));
        tokio::time::advance(WINDOW).await;
        assert!(allows("192.0.2.1"));
    }
}
