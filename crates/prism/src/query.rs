//! Properties with their names resolved and their types checked.

use wherefore_source::Span;

use crate::syntax::Reduction;
use crate::{Operator, Term};

/// Has a value in each state; true is 1 and false is 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Term(Term),
    Initial,
    Deadlock,
    Apply(Operator, Vec<Query>),
    /// With whether choices are resolved for the maximum.
    Measure(Box<Measure>, bool),
    Filter {
        reduction: Reduction,
        operand: Box<Query>,
        states: Box<Query>,
        span: Span,
    },
}

/// Rewards are known by their index in the model; `None` is the time that passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    Next(Query),
    Path(Path, Window),
    LongRun(Query),
    RewardUntil(Option<usize>, Query),
    /// Up to a time, which may be infinite.
    CumulativeReward(Option<usize>, f64),
    InstantReward(Option<usize>, f64),
    LongRunReward(Option<usize>),
}

/// `through U goal`, or its negation.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub through: Query,
    pub goal: Query,
    pub is_negated: bool,
}

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub from: f64,
    pub to: f64,
}
