//! Properties with their names resolved and their types checked.

use wherefore_source::{Diagnostic, Span};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Min,
    Max,
    Count,
    Sum,
    Average,
    /// The value in the state with the least values of the variables.
    First,
    ForAll,
    Exists,
    /// The value in the only state.
    State,
}

/// Rewards are known by their index in the model; `None` is the time that passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    Next(Query),
    Path(Path, Window),
    /// As a probability that is 1 if every path is of this kind, even one of probability 0, and
    /// else 0. If the path is negated, it is 1 if some path is of that kind. Time counts steps.
    Inevitable(Path, f64),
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
    /// The queries that it is made of.
    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Term(_) | Self::Initial | Self::Deadlock => Vec::new(),
            Self::Apply(_, operands) => operands.iter().collect(),
            Self::Filter { operand, states, .. } => vec![operand, states],
            Self::Measure(measure, _) => match &**measure {
                Measure::Next(set) | Measure::LongRun(set) | Measure::RewardUntil(_, set) => {
                    vec![set]
                }
                Measure::Path(path, _) | Measure::Inevitable(path, _) => {
                    vec![&path.through, &path.goal]
                }
                _ => Vec::new(),
            },
        }
    }

    /// Visits its terms, and the labels of initial states and deadlocks.
    pub fn for_each_atom(&self, visit: &mut dyn FnMut(&Self)) {
        match self {
            Self::Term(_) | Self::Initial | Self::Deadlock => visit(self),
            _ => self.operands().into_iter().for_each(|operand| operand.for_each_atom(visit)),
        }
    }

    /// Whether it reads one of the reward structures that `is_meant` accepts.
    pub fn reads_rewards(&self, is_meant: &dyn Fn(usize) -> bool) -> bool {
        use Measure::{CumulativeReward, InstantReward, LongRunReward, RewardUntil};
        if let Self::Measure(measure, _) = self
            && let RewardUntil(Some(structure), _)
            | CumulativeReward(Some(structure), _)
            | InstantReward(Some(structure), _)
            | LongRunReward(Some(structure)) = **measure
            && is_meant(structure)
        {
            return true;
        }
        self.operands().into_iter().any(|operand| operand.reads_rewards(is_meant))
    }
}
