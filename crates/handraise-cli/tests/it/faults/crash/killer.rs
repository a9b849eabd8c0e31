//! Decides when each process is frozen, and when it dies.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::Signal;

use crate::harness::{Output, Running};

/// For a fault, not for a slow machine.
const LONGEST_LIFE: Duration = Duration::from_secs(180);
/// Long enough for all the others to get on meanwhile, or to queue up behind it.
const LONGEST_FREEZE: Duration = Duration::from_millis(400);

pub(super) struct Killer {
    wanted: u64,
    roles: Mutex<BTreeMap<&'static str, Role>>,
    /// Shared by each living process.
    power: RwLock<()>,
    is_blackout: AtomicBool,
    in_blackout: fn(),
    blackouts: AtomicU64,
    pub(super) freezes: AtomicU64,
    is_stopped: AtomicBool,
}

/// Processes of one kind. Their span grows with each kill and shrinks with each escape, so on any
/// machine about half are killed, at moments spread over their whole work.
struct Role {
    span: Duration,
    kills: u64,
}

impl Killer {
    pub(super) fn new(wanted: u64, in_blackout: fn()) -> Self {
        Self {
            wanted,
            in_blackout,
            blackouts: AtomicU64::new(0),
            freezes: AtomicU64::new(0),
            roles: Mutex::default(),
            power: RwLock::default(),
            is_blackout: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
        }
    }

    pub(super) fn kills(&self) -> u64 {
        let roles = self.roles.lock().unwrap();
        roles.values().map(|role| role.kills).sum()
    }

    pub(super) fn wants_more(&self) -> bool {
        self.kills() < self.wanted && !self.is_stopped()
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub(super) fn stopping_all_on_panic(&self, act: impl FnOnce()) {
        if let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(act)) {
            self.stop();
            std::panic::resume_unwind(panic);
        }
    }

    /// Runs a process until it ends, `is_done` says so, or its random time is up.
    pub(super) fn run(
        &self,
        role: &'static str,
        rng: &mut Rng,
        start: impl FnOnce() -> Running,
        is_done: impl Fn(&Running) -> bool,
    ) -> Output {
        let share = rng.f64();
        let span = self.with_role(role, |role| role.span);
        let mut life = self.wants_more().then(|| span.mul_f64(share));
        let mut freeze_at = life
            .filter(|_| rng.u8(0..3) == 0)
            .map(|life| life.mul_f64(rng.f64()));
        let _power = self.power.read().unwrap();
        let (mut running, began) = (start(), Instant::now());
        let is_killed = loop {
            if running.child.try_wait().unwrap().is_some() {
                break false;
            }
            if freeze_at.take_if(|at| began.elapsed() > *at).is_some() {
                let frozen = self.freeze(&running, rng);
                life = life.map(|life| life + frozen);
            }
            let is_done = is_done(&running) || self.is_stopped();
            if is_done || self.is_blackout() || life.is_some_and(|life| began.elapsed() > life) {
                running.signal(Signal::KILL);
                break !is_done;
            }
            assert!(
                began.elapsed() < LONGEST_LIFE,
                "{role} hangs: {}",
                running.stderr()
            );
            thread::sleep(Duration::from_millis(1));
        };
        let output = running.finish();
        let is_killed = is_killed && output.code.is_none();
        self.with_role(role, |role| {
            role.span = role.span.mul_f64(if is_killed { 1.25 } else { 0.8 });
            role.kills += u64::from(is_killed);
        });
        output
    }

    /// Runs something that a blackout waits for.
    pub(super) fn spare<T>(&self, work: impl FnOnce() -> T) -> T {
        let _power = self.power.read().unwrap();
        work()
    }

    /// Keeps a server until some more of the others have been killed. `before_kill` then runs.
    pub(super) fn run_server(
        &self,
        rng: &mut Rng,
        start: impl FnOnce() -> Running,
        before_kill: impl FnOnce(),
    ) {
        let (last_kill, ends_in_blackout) = (self.kills() + rng.u64(1..20), rng.u8(0..3) == 0);
        let mut running = start();
        while !self.is_stopped() && (self.kills() < last_kill || !self.wants_more()) {
            let ended = running.child.try_wait().unwrap();
            assert_eq!(ended, None, "the server ended: {}", running.stderr());
            if self.wants_more() && rng.u8(0..200) == 0 {
                self.freeze(&running, rng);
            }
            thread::sleep(Duration::from_millis(5));
        }
        before_kill();
        drop(running);
        if self.is_stopped() {
            return;
        }
        self.with_role("serve", |role| role.kills += 1);
        // With no process left, the next one has to recover the database's log.
        if ends_in_blackout {
            self.is_blackout.store(true, Relaxed);
            let _nobody_lives = self.power.write().unwrap();
            (self.in_blackout)();
            self.blackouts.fetch_add(1, Relaxed);
            self.is_blackout.store(false, Relaxed);
        }
    }

    /// Gives how long it was frozen.
    fn freeze(&self, running: &Running, rng: &mut Rng) -> Duration {
        let time = LONGEST_FREEZE.mul_f64(rng.f64());
        running.signal(Signal::STOP);
        thread::sleep(time);
        running.signal(Signal::CONT);
        self.freezes.fetch_add(1, Relaxed);
        time
    }

    fn is_blackout(&self) -> bool {
        self.is_blackout.load(Relaxed)
    }

    fn with_role<T>(&self, name: &'static str, change: impl FnOnce(&mut Role) -> T) -> T {
        let mut roles = self.roles.lock().unwrap();
        let span = Duration::from_millis(300);
        change(roles.entry(name).or_insert(Role { span, kills: 0 }))
    }
}

impl fmt::Display for Killer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.kills();
        let roles = self.roles.lock().unwrap();
        let each = roles
            .iter()
            .map(|(name, role)| format!("{name} {}", role.kills));
        let (each, blackouts) = (
            Vec::from_iter(each).join(", "),
            self.blackouts.load(Relaxed),
        );
        let freezes = self.freezes.load(Relaxed);
        write!(
            f,
            "{total} kills ({each}), {blackouts} blackouts, {freezes} freezes"
        )
    }
}
