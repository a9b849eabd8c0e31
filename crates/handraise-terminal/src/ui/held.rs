//! Makes an Enter that is held down count once.
//!
//! Terminals report no release, and the first repeat comes after a pause of up to a second, just
//! as a second press does. Only the repeat after it tells the two apart.

use std::time::{Duration, Instant};

use super::input::{Input, Key};

/// A held key repeats faster than this, and a finger does not.
const REPEAT: Duration = Duration::from_millis(110);

/// An input, and when it came.
type Timed = (Input, Instant);

#[derive(Default)]
pub(crate) struct HeldEnter {
    /// When the last input came, if it was Enter.
    last: Option<Instant>,
    /// Whether that Enter has yet to show that no repeat follows it.
    is_in_doubt: bool,
}

impl HeldEnter {
    /// Returns what counts now, in order.
    pub(crate) fn sift(&mut self, input: Input, at: Instant) -> Vec<Timed> {
        let is_enter = input == Input::Key(Key::Enter);
        let doubted = self.release();
        match std::mem::replace(&mut self.last, is_enter.then_some(at)).filter(|_| is_enter) {
            Some(last) if at < last + REPEAT => Vec::new(),
            Some(_) => {
                self.is_in_doubt = true;
                doubted.into_iter().collect()
            }
            None => doubted.into_iter().chain([(input, at)]).collect(),
        }
    }

    /// When to call [`Self::release`], if no input comes first.
    pub(crate) fn due(&self) -> Option<Instant> {
        let doubted = self.last.filter(|_| self.is_in_doubt);
        doubted.map(|at| at + REPEAT)
    }

    /// Takes the Enter that was in doubt as a press of its own.
    pub(crate) fn release(&mut self) -> Option<Timed> {
        let at = self.last?;
        std::mem::take(&mut self.is_in_doubt).then_some((Input::Key(Key::Enter), at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys that count, of those that come at these milliseconds.
    fn counted(keys: impl IntoIterator<Item = (Key, u64)>) -> Vec<(Key, u64)> {
        let (start, mut held) = (Instant::now(), HeldEnter::default());
        let mut counted = Vec::new();
        for (key, time) in keys {
            let at = start + Duration::from_millis(time);
            if held.due().is_some_and(|due| due <= at) {
                counted.extend(held.release());
            }
            counted.extend(held.sift(Input::Key(key), at));
        }
        counted.extend(held.release());
        let plain = |(input, at): Timed| match input {
            Input::Key(key) => (key, (at - start).as_millis() as u64),
            other => panic!("{other:?} is no key"),
        };
        counted.into_iter().map(plain).collect()
    }

    #[test]
    fn a_held_enter_counts_once_however_late_it_starts_to_repeat() {
        for (delay, interval) in [(33, 33), (250, 33), (500, 83), (660, 40), (2000, 100)] {
            let repeats = (0..50).map(|count| delay + count * interval);
            let keys = [0].into_iter().chain(repeats).map(|at| (Key::Enter, at));
            assert_eq!(counted(keys), [(Key::Enter, 0)], "after {delay} ms");
        }
    }

    #[test]
    fn presses_of_a_finger_all_count_in_their_order() {
        let enter = |at| (Key::Enter, at);
        let keys = [
            enter(0),
            enter(150),
            enter(300),
            (Key::Esc, 310),
            enter(320),
        ];
        assert_eq!(counted(keys), keys);
    }
}
