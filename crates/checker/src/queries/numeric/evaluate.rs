//! The value of a query in chosen states of the model's graph.

use std::collections::HashMap;

use rayon::prelude::*;
use wherefore_commands::{Commands, Operator, Query, Reduction};
use wherefore_explore::Graph;
use wherefore_markov::{Process, Solver};
use wherefore_source::{Diagnostic, Span};
use wherefore_system::{Flags, Halt, Stop};

use super::estimate::Estimate;
use super::measures::TimeSeries;

pub(super) enum Unanswered {
    Halted(Halt),
    /// A threshold inside the query cannot be decided at the present precision.
    TooClose,
}

impl From<Stop> for Unanswered {
    fn from(stop: Stop) -> Self {
        Self::Halted(stop.into())
    }
}

impl From<Diagnostic> for Unanswered {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Halted(diagnostic.into())
    }
}

pub(super) type Evaluation<T> = Result<T, Unanswered>;

pub(super) struct Evaluator<'a> {
    pub model: &'a Commands,
    pub graph: &'a Graph,
    pub process: Process<'a>,
    pub solver: Solver<'a>,
    /// By the text of their shape.
    pub series: HashMap<String, TimeSeries>,
}

impl Evaluator<'_> {
    pub(super) fn all_states(&self) -> Vec<u32> {
        (0..self.graph.expanded as u32).collect()
    }

    pub(super) fn values(&mut self, query: &Query, wanted: &[u32]) -> Evaluation<Vec<Estimate>> {
        let truths = |holds: &dyn Fn(u32) -> bool| {
            Ok(wanted.iter().map(|&state| Estimate::exact(f64::from(holds(state)))).collect())
        };
        match query {
            Query::Term(term) => {
                let value = |&state: &u32| {
                    let state = self.graph.states.get(state);
                    term.value(state)
                        .map(Estimate::exact)
                        .map_err(|error| self.model.in_state(error, state))
                };
                Ok(wanted.iter().map(value).collect::<Result<_, _>>()?)
            }
            Query::Initial => truths(&|state| state < self.graph.initial),
            Query::Deadlock => {
                truths(&|state| self.graph.flags[state as usize].contains(Flags::DEADLOCK))
            }
            Query::Apply(operator, operands) => {
                let operands = match self.qualitative(*operator, operands, wanted)? {
                    Some(first) => vec![first, self.values(&operands[1], wanted)?],
                    None => operands
                        .iter()
                        .map(|operand| self.values(operand, wanted))
                        .collect::<Evaluation<_>>()?,
                };
                let at = |index: usize| {
                    let operand =
                        |n: usize| operands.get(n).map_or(Estimate::exact(0.0), |all| all[index]);
                    Estimate::apply(*operator, [0, 1, 2].map(operand))
                };
                Ok((0..wanted.len()).map(at).collect())
            }
            Query::Measure(measure, is_maximum) => self.measure(measure, *is_maximum, wanted),
            Query::Filter { reduction, operand, states, span } => {
                Ok(vec![self.filter(*reduction, operand, states, *span)?; wanted.len()])
            }
        }
    }

    /// The same, and for a threshold on a measure also the measure's values, if they were needed.
    pub(super) fn values_and_compared(
        &mut self,
        query: &Query,
        wanted: &[u32],
    ) -> Evaluation<[Vec<Estimate>; 2]> {
        use Operator::{Greater, GreaterEqual, Less, LessEqual};
        let Query::Apply(operator @ (Less | LessEqual | Greater | GreaterEqual), operands) = query
        else {
            return Ok([self.values(query, wanted)?, Vec::new()]);
        };
        let [measure @ Query::Measure(..), bound] = &operands[..] else {
            return Ok([self.values(query, wanted)?, Vec::new()]);
        };
        // An analysis of the graph alone gives stand-ins, which are not the measure's values.
        let (is_measured, left) = match self.qualitative(*operator, operands, wanted)? {
            Some(stand_ins) => (false, stand_ins),
            None => (true, self.values(measure, wanted)?),
        };
        let pairs = left.iter().zip(self.values(bound, wanted)?);
        let truths = pairs.map(|(&a, b)| Estimate::apply(*operator, [a, b, Estimate::exact(0.0)]));
        Ok([truths.collect(), if is_measured { left } else { Vec::new() }])
    }

    pub(super) fn set(&mut self, query: &Query) -> Evaluation<Vec<bool>> {
        match query {
            Query::Term(term) => {
                let (states, ids) = (&self.graph.states, 0..self.graph.expanded as u32);
                let truths = ids
                    .into_par_iter()
                    .with_min_len(1 << 14)
                    .map(|id| term.holds(states.get(id)).ok());
                if let Some(set) = truths.collect() {
                    return Ok(set);
                }
            }
            Query::Apply(Operator::Not, operands) => {
                return Ok(self.set(&operands[0])?.into_iter().map(|member| !member).collect());
            }
            _ => {}
        }
        let values = self.values(query, &self.all_states())?.into_iter();
        values.map(|x| x.is_exact().then_some(x.value != 0.0).ok_or(Unanswered::TooClose)).collect()
    }

    /// False also where that cannot be told.
    pub(super) fn never_holds(&mut self, query: &Query) -> Result<bool, Stop> {
        match self.set(query) {
            Err(Unanswered::Halted(Halt::Stopped(stop))) => Err(stop),
            set => Ok(set.is_ok_and(|states| !states.contains(&true))),
        }
    }

    fn filter(
        &mut self,
        reduction: Reduction,
        operand: &Query,
        states: &Query,
        span: Span,
    ) -> Evaluation<Estimate> {
        let (set, mut chosen) = (self.set(states)?, self.all_states());
        chosen.retain(|&state| set[state as usize]);
        let (operator, neutral) = match reduction {
            Reduction::ForAll => (Operator::And, Some(1.0)),
            Reduction::Exists => (Operator::Or, Some(0.0)),
            Reduction::Count | Reduction::Sum => (Operator::Add, Some(0.0)),
            Reduction::Average => (Operator::Add, None),
            Reduction::Max => (Operator::Max, None),
            Reduction::Min | Reduction::State => (Operator::Min, None),
            Reduction::First => {
                let values = |&state: &u32| self.model.values(self.graph.states.get(state));
                chosen = Vec::from_iter(chosen.into_iter().min_by(|a, b| values(a).cmp(values(b))));
                (Operator::Min, None)
            }
        };
        if reduction == Reduction::State && chosen.len() > 1 {
            let message = format!("this filter needs one state, but {} satisfy it", chosen.len());
            return Err(Diagnostic::error(span, message).into());
        }
        let combine = |operator, a, b| Estimate::apply(operator, [a, b, Estimate::exact(0.0)]);
        let reduced =
            self.values(operand, &chosen)?.into_iter().reduce(|a, b| combine(operator, a, b));
        let reduced = reduced.or(neutral.map(Estimate::exact));
        let reduced =
            reduced.ok_or_else(|| Diagnostic::error(span, "no state satisfies this filter"))?;
        Ok(match reduction {
            Reduction::Average => {
                combine(Operator::Divide, reduced, Estimate::exact(chosen.len() as f64))
            }
            _ => reduced,
        })
    }
}
