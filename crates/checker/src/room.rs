//! Keeps the results of a model within the limits, with what it takes to write them.

use std::time::Duration;

use wherefore_system::Budget;

/// About what a step of a trace takes, and a result without one.
const STEP_BYTES: u64 = 500;
const RESULT_BYTES: u64 = 1000;
/// Results get this part of the memory. The rest is for the searches, and for writing reports.
const SHARE: u64 = 4;
/// About what a step takes to be written in every format.
const STEP_TIME: Duration = Duration::from_micros(7);
/// Writing may take this long after the time-out. For more, the searches end earlier.
const GRACE: Duration = Duration::from_millis(500);
/// Writing gets at most this part of the time.
const TIME_SHARE: u32 = 2;
/// A trace up to this length is made even when the budget has ended.
const SHORT_TRACE: usize = 10_000;

pub(crate) struct Room {
    budget: Budget,
    bytes: u64,
    /// What writing may still take from the searches.
    time: Duration,
    grace: Duration,
}

impl Room {
    pub(crate) fn new(budget: &Budget) -> Self {
        let bytes = budget.memory_left().map_or(u64::MAX, |left| left / SHARE);
        let time = budget.time_left().map_or(Duration::MAX, |left| left / TIME_SHARE);
        Self { budget: budget.clone(), bytes, time, grace: GRACE }
    }

    /// Takes the memory and the time for a trace, or names the limit that forbids it.
    pub(crate) fn take(&mut self, steps: usize) -> Result<(), &'static str> {
        let bytes = steps as u64 * STEP_BYTES;
        let writing = STEP_TIME * u32::try_from(steps).unwrap_or(u32::MAX);
        let time = writing.saturating_sub(self.grace);
        if bytes > self.bytes {
            return Err("the memory limit");
        }
        if time > self.time.min(self.budget.time_left().unwrap_or(Duration::MAX)) {
            return Err("the time limit");
        }
        if steps > SHORT_TRACE && self.budget.reserve(bytes as usize).is_err() {
            return Err("the budget");
        }
        self.bytes -= bytes;
        self.grace = self.grace.saturating_sub(writing);
        self.time -= time;
        self.budget.set_aside(time);
        Ok(())
    }

    /// How many results fit.
    pub(crate) fn results(&self) -> usize {
        usize::try_from(self.bytes / RESULT_BYTES).unwrap_or(usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use wherefore_system::Limits;

    use super::*;

    #[test]
    fn traces_take_their_time_from_the_searches_but_at_most_half() {
        let budget = Budget::new(Limits { time: Some(Duration::from_secs(2000)), memory: None });
        let mut room = Room::new(&budget);
        assert_eq!(room.take(100_000_000), Ok(()));
        assert!(budget.time_left().unwrap() < Duration::from_secs(1301));
        assert_eq!(room.take(100_000_000), Err("the time limit"));
        assert_eq!(room.take(1000), Ok(()));
    }

    #[test]
    fn short_traces_are_made_after_the_time_has_ended() {
        let mut room = Room::new(&Budget::new(Limits { time: Some(Duration::ZERO), memory: None }));
        assert_eq!(room.take(SHORT_TRACE), Ok(()));
        assert_eq!(room.take(1_000_000), Err("the time limit"));
    }
}
