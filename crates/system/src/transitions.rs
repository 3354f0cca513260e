//! The interface between languages and searches: states, and the steps between them.
//!
//! A state is a slice of words. Trailing zero words mean nothing, so a search may hand a state
//! back with more of them than it was given.

use wherefore_source::{Diagnostic, Sources, Span};

use crate::{Stop, Trace};

/// The event of a step that nobody sees.
pub const SILENT: u32 = u32::MAX;

/// Why a search ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Stopped(Stop),
    /// The model has no meaning in a state that it reaches.
    Invalid(Diagnostic),
}

impl std::fmt::Display for Halt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stopped(stop) => stop.fmt(formatter),
            Self::Invalid(diagnostic) => formatter.write_str(diagnostic.message()),
        }
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Diagnostic> for Halt {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic)
    }
}

/// What a step carries besides its target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Label {
    pub event: u32,
    /// Neighbouring steps with the same choice form one probability distribution.
    pub choice: u32,
    /// A rate or a probability.
    pub weight: f64,
    /// The acceptance sets that the step belongs to, one bit each.
    pub marks: u64,
}

bitflags::bitflags! {
    /// What the expansion of a state has shown about it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const NONE = 0;
        /// Nothing can move, and the model does not allow it to end here.
        const DEADLOCK = 1;
        /// A step from here fails an assertion or has no meaning.
        const FAILURE = 2;
        /// The run up to here violates the monitored property, whatever follows.
        const REFUTED = 4;
        /// The search was told not to go on from here.
        const STOPPED = 8;
    }
}

/// A list of steps, in flat buffers that are used again and again.
#[derive(Clone, Debug, Default)]
pub struct Successors {
    words: Vec<u64>,
    ends: Vec<usize>,
    labels: Vec<Label>,
}

impl Successors {
    #[inline]
    pub fn push(&mut self, state: &[u64], label: Label) {
        match state {
            [word] => self.words.push(*word),
            _ => self.words.extend_from_slice(state),
        }
        self.ends.push(self.words.len());
        self.labels.push(label);
    }

    /// For a layer, whose own words come before those of the state that it wraps.
    #[inline]
    pub fn push_joined(&mut self, head: &[u64], state: &[u64], label: Label) {
        self.words.extend_from_slice(head);
        self.push(state, label);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn state(&self, index: usize) -> &[u64] {
        &self.words[self.start(index)..self.ends[index]]
    }

    #[inline]
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn labels_mut(&mut self) -> &mut [Label] {
        &mut self.labels
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u64], Label)> {
        (0..self.len()).map(|index| (self.state(index), self.labels[index]))
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.words.truncate(self.start(len));
        self.ends.truncate(len);
        self.labels.truncate(len);
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        if index == 0 { 0 } else { self.ends[index - 1] }
    }
}

/// A state without its trailing zeros: equal states have equal significant parts.
#[inline]
pub fn significant(state: &[u64]) -> &[u64] {
    &state[..state.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
}

pub trait System: Sync {
    /// Appends the initial states.
    fn initial(&self, out: &mut Successors) -> Result<(), Halt>;

    /// Each thread of a search has its own.
    fn expander(&self) -> Box<dyn Expander + '_>;
}

pub trait Expander: Send {
    /// Appends the steps from `state`: the same ones in the same order, whenever it is asked.
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt>;
}

/// What the weights of a model's steps mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    None,
    Probabilities,
    Rates,
    /// Probabilities within each choice.
    Choices,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Readable, and the same in every run. Events with different numbers may share it.
    pub name: String,
    /// The process or the modules that move.
    pub actor: String,
    pub span: Span,
}

pub type Predicate<'a> = Box<dyn Fn(&[u64]) -> Result<bool, Diagnostic> + Send + Sync + 'a>;

/// A system that people wrote, and can ask about in their own words.
pub trait Model: System {
    fn weights(&self) -> Weights;

    /// Describes the event of a step that is not [`SILENT`]. The numbers in use may be far apart.
    fn event(&self, event: u32, sources: &Sources) -> Event;

    /// Compiles a condition in the model's language. `text` spans a whole file of `sources`.
    fn condition(&self, text: Span, sources: &Sources) -> Result<Predicate<'_>, Diagnostic>;

    /// The run through `states`, from an initial one. `events` has one entry for each step, or is
    /// empty if any will do. Fails, with the cause, if the model has no such run.
    fn trace(&self, states: &[&[u64]], events: &[u32], sources: &Sources) -> Result<Trace, String>;
}
