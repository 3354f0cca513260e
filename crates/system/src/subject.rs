//! What a language gives for checking its runs: a system with atoms, actors and marks, and a replay.

use wherefore_source::{Diagnostic, Sources};

use crate::{Assumption, Expander, Flags, Halt, Replayed, System};

/// A system whose runs a formula can speak of, and some of whose infinite runs may be violations.
pub trait Observable: System + Send {
    /// Each thread of a search has its own.
    fn observer(&self) -> Box<dyn Observer + '_>;

    /// A cycle with each of these marks on some step is a violation. They are the low bits, without
    /// gaps. `None` if no cycle is one, and then the marks of steps mean nothing.
    fn acceptance(&self) -> Option<u64> {
        None
    }

    /// All states of an accepting cycle have the same number, and none has `None`. A search for
    /// cycles keeps only the steps within a component.
    fn component(&self, _state: &[u64]) -> Option<u32> {
        Some(0)
    }
}

pub trait Observer: Expander {
    /// The truth of the formula's atoms, one bit each. The state is usually expanded next.
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt>;

    /// For the step with this index among those of the last expansion. Only fairness asks.
    fn actors(&self, step: usize) -> Actors;
}

/// Who takes part in a step. Each set has a bit for each of the first 64 actors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Actors {
    pub moved: u64,
    /// Those that were able to move in the step's source.
    pub enabled: u64,
    /// How many exist there.
    pub count: usize,
}

/// A run from an initial state that a search has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub states: Vec<Vec<u64>>,
    /// For each step its index among the successors of its source; empty if any will do.
    pub steps: Vec<usize>,
    /// Where the last state stands earlier in the run. If nowhere, its flags show the violation.
    pub loop_start: Option<usize>,
}

impl Witness {
    pub fn finite(states: Vec<&[u64]>) -> Self {
        let states = states.into_iter().map(<[u64]>::to_vec).collect();
        Self { states, steps: Vec::new(), loop_start: None }
    }
}

/// A model, prepared for the properties that share one search. Each of them is known by the flag
/// of the states that violate it; a formula's is `REFUTED`.
pub trait Subject: Observable + Sized {
    type Violation: Replayed;

    /// How its violations are confirmed, in words.
    const METHOD: &'static str;

    /// Runs a witness on the reference semantics. Gives nothing if the run is no violation, and the
    /// cause if the model has no such run.
    fn replay(
        &self,
        flag: Flags,
        witness: &Witness,
        sources: &Sources,
    ) -> Result<Option<Self::Violation>, String>;

    /// What must be said beside a search that has ended with no violation.
    fn reservations(&self, _flag: Flags, _coverage: Coverage) -> Reservations {
        Reservations::default()
    }

    /// An expansion that finds a reduction unsound interrupts the search, which starts again on this.
    fn fallback(&self) -> Option<Self> {
        None
    }

    /// The work so far that the numbers of states and steps do not show.
    fn work(&self) -> u64 {
        0
    }
}

/// What a complete search has looked at.
#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    /// Whether some violations would show only as cycles.
    pub needs_cycles: bool,
    /// False if the formula has let it leave states out.
    pub has_all_states: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reservations {
    /// Runs that the system lacks. The answer is then `unknown`.
    pub gap: Option<Diagnostic>,
    pub assumptions: Vec<Assumption>,
    pub doubts: Vec<Diagnostic>,
    /// Words that follow "a search of all N states".
    pub qualification: &'static str,
}
