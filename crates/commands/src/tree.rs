//! What the commands of a fault tree mean beyond their steps.

use wherefore_source::Diagnostic;
use wherefore_system::safety::Measure;

pub struct TreeFacts {
    /// By rule.
    pub offices: Vec<Office>,
    /// Whether steps of one state that have the same event may be orders between which nothing
    /// decides. They share their weight evenly, and a figure is the maximum over all.
    pub has_open_order: bool,
    /// For a static tree, whose rates then mean nothing.
    pub laws: Option<Box<dyn Laws>>,
}

/// What a rule is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Office {
    /// That of a basic event, which is a fault.
    Failure,
    /// An earlier phase of the failure that has this rule.
    Stage(usize),
    /// It fires once, at the start. Each branch that has a digit is the failure of a basic event.
    Toss,
    Normal,
}

/// How a law is read.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Infinite for the long run.
    pub time: f64,
    /// A factor for its rate, or for its probability if it has no rate.
    pub scale: f64,
    /// A seed and the number of a sample of the uncertain parameters. Without it they are their means.
    pub sample: Option<(u64, u64)>,
}

impl Reading {
    pub fn at(time: f64) -> Self {
        Self { time, scale: 1.0, sample: None }
    }
}

/// The probabilities of independent basic events over time.
pub trait Laws: Send + Sync {
    /// The probability that the event of a rule has failed, and the frequency with which it does.
    fn read(&self, rule: usize, reading: Reading) -> [f64; 2];

    /// The times before the end at which some law jumps or bends.
    fn breaks(&self, end: f64) -> Vec<f64>;

    /// Whether every event has one.
    fn is_complete(&self) -> bool;

    /// Whether any depends on the time.
    fn is_timed(&self) -> bool;

    fn is_uncertain(&self) -> bool;

    /// Refuses a law that gives no probability at this time, or that does not give the measure.
    fn check(&self, measure: Measure, time: f64) -> Result<(), Diagnostic>;
}
