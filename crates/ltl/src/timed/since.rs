//! What must be remembered for `keep S[low,high] start`. A *candidate* is a position with `start`,
//! after which `keep` has not failed, and its age is in steps.

use super::{Register, Words};
use crate::tuning::WINDOW_PREFERENCE;

/// A register that stops at this value.
#[derive(Clone, Copy)]
pub(super) struct Counter(pub u32);

impl Counter {
    fn width(self) -> u32 {
        self.0.max(1).ilog2() + 1
    }

    pub(super) fn register(self, initial: u32) -> Register {
        Register { width: self.width(), initial: initial.into() }
    }

    pub(super) fn set<T>(self, words: &mut impl Words<T>, count: T, when: T, value: u32) -> T {
        let value = words.constant(self.width(), value.into());
        words.choose(when, value, count)
    }

    fn has_room<T>(self, words: &mut impl Words<T>, count: T) -> T {
        words.at_most(count, u64::from(self.0) - 1)
    }

    pub(super) fn is_full<T>(self, words: &mut impl Words<T>, count: T) -> T {
        let has_room = self.has_room(words, count);
        words.not(has_room)
    }

    fn aged<T: Copy>(self, words: &mut impl Words<T>, count: T, when: T) -> T {
        let (has_room, more) = (self.has_room(words, count), words.increment(count));
        let grows = words.and(when, has_room);
        words.choose(grows, more, count)
    }

    /// For a counter that rests at 0.
    pub(super) fn started<T: Copy>(self, words: &mut impl Words<T>, count: T, when: T) -> T {
        let rests = words.at_most(count, 0);
        let starts = words.and(when, rests);
        self.set(words, count, starts, 1)
    }

    /// For a counter that rests at 0.
    pub(super) fn advanced<T: Copy>(self, words: &mut impl Words<T>, count: T, when: T) -> T {
        let rests = words.at_most(count, 0);
        let runs = words.not(rests);
        let grows = words.and(when, runs);
        self.aged(words, count, grows)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Memory {
    /// Whether there is a candidate.
    Bit,
    /// One more than the age of the oldest, or 0.
    Oldest { low: u32 },
    /// A bit for each step in which a candidate is too young, and then the age of the newest other
    /// one, less `low`.
    Line { low: u32, high: u32 },
    /// Candidates so close that their windows touch are a group. For each group, the newest first,
    /// the ages of its oldest and its newest.
    Groups { low: u32, high: u32, count: u32 },
}

impl Memory {
    pub(super) fn of(low: u32, high: Option<u32>) -> Self {
        let Some(high) = high else {
            return if low == 0 { Self::Bit } else { Self::Oldest { low } };
        };
        let count = high / (high - low + 2) + 1;
        let bits = u64::from(count) * u64::from(Counter(low).width() + Counter(high + 1).width());
        if bits < WINDOW_PREFERENCE * u64::from(low) {
            Self::Groups { low, high, count }
        } else {
            Self::Line { low, high }
        }
    }

    pub(super) fn registers(self) -> impl Iterator<Item = Register> {
        let full = |top: u32| Counter(top).register(top);
        let (repeated, times, last) = match self {
            Self::Bit => (vec![], 0, Some(Counter(1).register(0))),
            Self::Oldest { low } => (vec![], 0, Some(Counter(low + 1).register(0))),
            Self::Line { low, high } => {
                (vec![Counter(1).register(0)], low, Some(full(high - low + 1)))
            }
            Self::Groups { low, high, count } => (vec![full(low), full(high + 1)], count, None),
        };
        std::iter::repeat_n(repeated, times as usize).flatten().chain(last)
    }

    /// The value at a position. Time passes after it if `ticks`.
    pub(super) fn read<T: Copy>(
        self,
        words: &mut impl Words<T>,
        own: &mut [T],
        [keep, start, ticks]: [T; 3],
    ) -> T {
        let breaks = words.not(keep);
        match self {
            Self::Bit => {
                let kept = words.and(keep, own[0]);
                own[0] = words.or(start, kept);
                own[0]
            }
            Self::Oldest { low } => {
                let counter = Counter(low + 1);
                let count = counter.set(words, own[0], breaks, 0);
                let count = counter.started(words, count, start);
                own[0] = counter.advanced(words, count, ticks);
                counter.is_full(words, count)
            }
            Self::Line { low, high } => {
                line(words, own, Counter(high - low + 1), [keep, start, ticks])
            }
            Self::Groups { low, high, .. } => {
                groups(words, own.as_chunks_mut().0, (low, high), [breaks, start, ticks])
            }
        }
    }
}

fn line<T: Copy>(
    words: &mut impl Words<T>,
    own: &mut [T],
    counter: Counter,
    [keep, start, ticks]: [T; 3],
) -> T {
    let (age, bits) = own.split_last_mut().expect("a line ends in a counter");
    let breaks = words.not(keep);
    *age = counter.set(words, *age, breaks, counter.0);
    bits.iter_mut().for_each(|bit| *bit = words.and(keep, *bit));
    match bits.first_mut() {
        Some(youngest) => *youngest = words.or(start, *youngest),
        None => *age = counter.set(words, *age, start, 0),
    }
    let holds = counter.has_room(words, *age);
    let mut carried = words.constant(1, 0);
    for bit in bits {
        carried = std::mem::replace(bit, words.choose(ticks, carried, *bit));
    }
    let (older, arrives) = (counter.aged(words, *age, ticks), words.and(ticks, carried));
    *age = counter.set(words, older, arrives, 0);
    holds
}

fn groups<T: Copy>(
    words: &mut impl Words<T>,
    groups: &mut [[T; 2]],
    (low, high): (u32, u32),
    [breaks, start, ticks]: [T; 3],
) -> T {
    let counters = [Counter(low), Counter(high + 1)];
    for (age, counter) in groups.iter_mut().flatten().zip(counters.iter().cycle()) {
        *age = counter.set(words, *age, breaks, counter.0);
    }
    let touches = words.at_most(groups[0][1], (high - low + 1).into());
    let is_apart = words.not(touches);
    let opens = words.and(start, is_apart);
    // The group that drops out is too old by then.
    for at in (1..groups.len()).rev() {
        groups[at] = [0, 1].map(|end| words.choose(opens, groups[at - 1][end], groups[at][end]));
    }
    groups[0][0] = counters[0].set(words, groups[0][0], opens, 0);
    groups[0][1] = counters[1].set(words, groups[0][1], start, 0);
    let mut holds = words.constant(1, 0);
    for [oldest, newest] in groups {
        let (is_ripe, is_fresh) =
            (counters[0].is_full(words, *oldest), counters[1].has_room(words, *newest));
        let covers = words.and(is_ripe, is_fresh);
        holds = words.or(holds, covers);
        *oldest = counters[0].aged(words, *oldest, ticks);
        *newest = counters[1].aged(words, *newest, ticks);
    }
    holds
}
