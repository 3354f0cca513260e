//! Properties with their names resolved and their types checked.

use wherefore_source::{Diagnostic, Span};

use crate::syntax::Reduction;
use crate::{Operator, Term, Type};

/// A whole property.
#[derive(Clone, Debug)]
pub struct Question {
    /// The error says what is not supported.
    pub query: Result<(Query, Type), Diagnostic>,
    /// It says nothing if one of these is false in all states: the `p` of `G (p => ...)`, and the
    /// states of a `forall` filter.
    pub triggers: Vec<(Query, Span)>,
}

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

impl Query {
    /// Whether it reads one of the reward structures that `is_meant` accepts.
    pub fn reads_rewards(&self, is_meant: &dyn Fn(usize) -> bool) -> bool {
        let reads = |query: &Self| query.reads_rewards(is_meant);
        match self {
            Self::Term(_) | Self::Initial | Self::Deadlock => false,
            Self::Apply(_, operands) => operands.iter().any(reads),
            Self::Filter { operand, states, .. } => reads(operand) || reads(states),
            Self::Measure(measure, _) => match &**measure {
                Measure::Next(set) | Measure::LongRun(set) => reads(set),
                Measure::Path(path, _) => reads(&path.through) || reads(&path.goal),
                Measure::RewardUntil(structure, goal) => {
                    structure.is_some_and(is_meant) || reads(goal)
                }
                Measure::CumulativeReward(structure, _)
                | Measure::InstantReward(structure, _)
                | Measure::LongRunReward(structure) => structure.is_some_and(is_meant),
            },
        }
    }
}
