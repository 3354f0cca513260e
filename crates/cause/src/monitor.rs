//! Deterministic monitors that tell whether a trace matches a pattern, built as far as needed.

use rustc_hash::FxHashMap;
use wherefore_source::Diagnostic;
use wherefore_system::explanation::Automaton;
use wherefore_system::{Failure, SILENT};

use crate::interner::Interner;
use crate::pattern::{Lattice, Pattern, covers};
use crate::vocabulary::Vocabulary;

/// No continuation can match.
const FAILED: u32 = 0;
/// Every continuation matches.
const MATCHED: u32 = 1;
const MAX_AUTOMATON_STATES: usize = 10_000;

/// A state is the sets of occurrences that may have been matched so far.
struct Monitor {
    lattice: Lattice,
    states: Interner<Vec<u32>>,
    start: u32,
    /// The events that the pattern mentions, rising. No other changes the state.
    events: Vec<u32>,
    /// By state and position in `events`.
    moves: Vec<Vec<Option<u32>>>,
}

impl Monitor {
    fn new(pattern: &Pattern) -> Self {
        let mut events: Vec<u32> =
            pattern.names.iter().copied().chain(pattern.absent.iter().map(|it| it.event)).collect();
        events.sort_unstable();
        events.dedup();
        let mut states = Interner::default();
        assert_eq!([states.number(Vec::new()), states.number(vec![u32::MAX])], [FAILED, MATCHED]);
        let mut monitor = Self {
            lattice: Lattice::new(pattern.clone()),
            states,
            start: 0,
            events,
            moves: Vec::new(),
        };
        monitor.start = monitor.state_of(vec![0]);
        monitor
    }

    fn state_count(&self) -> usize {
        self.states.values.len()
    }

    fn next(&mut self, state: u32, event: u32) -> u32 {
        let (Ok(column), 2..) = (self.events.binary_search(&event), state) else { return state };
        self.moves.resize(self.state_count(), Vec::new());
        self.moves[state as usize].resize(self.events.len(), None);
        if let Some(known) = self.moves[state as usize][column] {
            return known;
        }
        let mut sets = Vec::new();
        for set in self.states[state].clone() {
            sets.extend(self.lattice.matching(set, event));
            sets.extend(self.lattice.allows(set, event).then_some(set));
        }
        let next = self.state_of(sets);
        self.moves[state as usize][column] = Some(next);
        next
    }

    /// Forgets the sets that need an event which cannot happen any more.
    fn restricted(&mut self, state: u32, future: u64) -> u32 {
        let can_finish = |set: &u32| self.lattice.can_finish(*set, future);
        if state == MATCHED || self.states[state].iter().all(can_finish) {
            return state;
        }
        let sets = self.states[state].iter().copied().filter(can_finish).collect();
        self.states.number(sets)
    }

    fn state_of(&mut self, mut sets: Vec<u32>) -> u32 {
        if sets.iter().any(|&set| self.lattice.is_full(set)) {
            return MATCHED;
        }
        sets.sort_unstable();
        sets.dedup();
        let is_needed =
            |&set: &u32| !sets.iter().any(|&other| other != set && self.outdoes(other, set));
        self.states.number(sets.iter().copied().filter(is_needed).collect())
    }

    /// Whether every continuation that completes the second set completes the first. So it is if
    /// the first has more, and no absence that is still to come can tell.
    fn outdoes(&self, first: u32, second: u32) -> bool {
        let (pattern, more, less) =
            (&self.lattice.pattern, self.lattice.counts(first), self.lattice.counts(second));
        covers(more, less)
            && pattern.absent.iter().filter(|absence| !absence.is_closed(more)).all(|absence| {
                absence.after.is_none_or(|after| after.is_in(more) == after.is_in(less))
                    && pattern
                        .names
                        .binary_search(&absence.event)
                        .map_or(true, |name| more[name] == less[name])
            })
    }
}

/// All monitors in step.
pub(crate) struct Monitors {
    each: Vec<Monitor>,
    states: Interner<Vec<u32>>,
    /// By state, event and what can happen afterwards.
    moves: FxHashMap<(u32, u32, u64), u32>,
    is_watched: Vec<bool>,
    /// Only these events' futures matter.
    needed: u64,
}

impl Monitors {
    /// The start is state 0.
    pub(crate) fn new<'p>(patterns: impl Iterator<Item = &'p Pattern>, event_count: usize) -> Self {
        let (each, mut states): (Vec<Monitor>, _) =
            (patterns.map(Monitor::new).collect(), Interner::default());
        states.number(each.iter().map(|monitor| monitor.start).collect());
        let mut is_watched = vec![false; event_count];
        each.iter()
            .flat_map(|monitor| &monitor.events)
            .for_each(|&event| is_watched[event as usize] = true);
        let names = each.iter().flat_map(|monitor| &monitor.lattice.pattern.names);
        let needed = names.fold(0, |bits, &event| bits | crate::graph::event_bit(event));
        Self { each, states, moves: FxHashMap::default(), is_watched, needed }
    }

    /// `futures` are those before and after the step.
    #[inline]
    pub(crate) fn next(&mut self, state: u32, event: u32, futures: [u64; 2]) -> u32 {
        let event = if self.is_watched.get(event as usize) == Some(&true) { event } else { SILENT };
        let future = futures[1] & self.needed;
        if event == SILENT && futures[0] & self.needed == future {
            return state;
        }
        let Self { each, states, moves, .. } = self;
        *moves.entry((state, event, future)).or_insert_with(|| {
            let next = each.iter_mut().zip(&states[state]).map(|(monitor, &own)| {
                let next = monitor.next(own, event);
                monitor.restricted(next, future)
            });
            states.number(next.collect())
        })
    }

    /// The positions of the patterns that are matched.
    pub(crate) fn matched(&self, state: u32) -> Vec<u32> {
        (0..)
            .zip(&self.states[state])
            .filter(|entry| *entry.1 == MATCHED)
            .map(|entry| entry.0)
            .collect()
    }
}

/// The whole monitor of a pattern, for export.
pub(crate) fn automaton(pattern: &Pattern, vocabulary: &Vocabulary) -> Result<Automaton, Failure> {
    let (mut monitor, mut moves) = (Monitor::new(pattern), Vec::new());
    while moves.len() < monitor.state_count() {
        if moves.len() > MAX_AUTOMATON_STATES {
            return Err(Diagnostic::general(format!(
                "a cause's module would have over {MAX_AUTOMATON_STATES} states"
            ))
            .into());
        }
        let state = moves.len() as u32;
        moves.push(
            monitor.events.clone().into_iter().map(|event| monitor.next(state, event)).collect(),
        );
    }
    let originals = |&event: &u32| {
        let mut numbers: Vec<u32> = vocabulary
            .numbers
            .iter()
            .filter(|entry| *entry.1 == event)
            .map(|entry| *entry.0)
            .collect();
        numbers.sort_unstable();
        numbers
    };
    Ok(Automaton {
        start: monitor.start,
        matched: MATCHED,
        letters: monitor.events.iter().map(originals).collect(),
        moves,
    })
}
