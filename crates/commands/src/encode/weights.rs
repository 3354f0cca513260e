//! What a circuit needs of weights: where they are above 0, and where they are invalid.

use wherefore_circuit::{Graph, Node};
use wherefore_system::{Budget, Halt};

use super::number::{Integer, Number};
use super::terms::{Terms, Value, pairwise, too_many_values};
use crate::interpreter::{ROUNDING, SUM_TOLERANCE};
use crate::term::reads;
use crate::tuning::MAX_PAIRS;
use crate::{Command, Commands, Kind, Operator, Term};

/// Those of one command.
pub(super) struct Weights {
    /// By branch.
    pub are_positive: Vec<Node>,
    pub are_invalid: Node,
    /// Whether in some state, reachable or not, they sum to nearly 1.
    pub may_be_scaled: bool,
    /// Enclose those that are above 0.
    pub least: f64,
    pub greatest: f64,
}

/// A number of which only the sign is known. A rate such as `k * x * y` needs no more, and has too
/// many values to list.
#[derive(Clone, Copy, Debug)]
pub(super) struct Magnitude {
    is_positive: Node,
    is_faulty: Node,
    /// It is negative or infinite.
    is_unfit: Node,
    /// Enclose its finite values above 0.
    least: f64,
    greatest: f64,
}

impl Weights {
    pub(super) fn of(
        model: &Commands,
        command: &Command,
        terms: &mut Terms,
        graph: &mut Graph,
        budget: &Budget,
    ) -> Result<Self, Halt> {
        let are_rates = model.kind == Kind::Ctmc;
        match Self::by_operators(command, are_rates, terms, graph, budget) {
            Err(Halt::Invalid(too_many)) => {
                Self::by_table(model, command, terms, graph).ok_or(too_many.into())
            }
            outcome => outcome,
        }
    }

    /// For weights such as `x/y` and `1-x/y`, whose sum would have a case for each pair of values.
    fn by_table(
        model: &Commands,
        command: &Command,
        terms: &Terms,
        graph: &mut Graph,
    ) -> Option<Self> {
        let variables = reads(command.branches.iter().map(|branch| &branch.weight));
        let mut weights = Self::new(graph);
        weights.are_positive = vec![weights.are_invalid; command.branches.len()];
        for state in model.valuations(&variables, MAX_PAIRS as u64)? {
            let when = terms.agree_with(
                graph,
                variables.iter().map(|&it| model.variables[it].field),
                &state,
            );
            let own =
                command.branches.iter().map(|branch| branch.weight.value(&state).unwrap_or(-1.0));
            let own: Vec<f64> = own.collect();
            let excess =
                if model.kind == Kind::Ctmc { 0.0 } else { (own.iter().sum::<f64>() - 1.0).abs() };
            if excess > SUM_TOLERANCE || own.iter().any(|it| *it < 0.0 || it.is_infinite()) {
                weights.are_invalid = graph.or(weights.are_invalid, when);
                continue;
            }
            weights.may_be_scaled |= excess > ROUNDING;
            for (is_positive, weight) in
                weights.are_positive.iter_mut().zip(own).filter(|it| it.1 > 0.0)
            {
                *is_positive = graph.or(*is_positive, when);
                weights.least = weights.least.min(weight);
                weights.greatest = weights.greatest.max(weight);
            }
        }
        Some(weights)
    }

    fn new(graph: &mut Graph) -> Self {
        Self {
            are_positive: Vec::new(),
            are_invalid: graph.truth(false),
            may_be_scaled: false,
            least: 1.0,
            greatest: 1.0,
        }
    }

    fn by_operators(
        command: &Command,
        are_rates: bool,
        terms: &mut Terms,
        graph: &mut Graph,
        budget: &Budget,
    ) -> Result<Self, Halt> {
        let mut weights = Self::new(graph);
        let mut sum = Number::constant(graph, 0.0);
        for branch in &command.branches {
            let magnitude = if are_rates {
                terms.magnitude(graph, &branch.weight, budget)?
            } else {
                let value = terms.value(graph, &branch.weight, budget)?;
                let cases = sum.cases(graph).zip(value.number.cases(graph));
                let total = cases.and_then(|(a, b)| pairwise(graph, &a, &b, |a, b| Some(a + b)));
                sum = total.ok_or_else(|| too_many_values(branch.span))?.number;
                Magnitude::of(graph, &value)
            };
            weights.are_positive.push(magnitude.is_positive);
            weights.are_invalid =
                graph.any([weights.are_invalid, magnitude.is_faulty, magnitude.is_unfit]);
            weights.least = weights.least.min(magnitude.least);
            weights.greatest = weights.greatest.max(magnitude.greatest);
        }
        if !are_rates {
            let sums = sum.cases(graph).ok_or_else(|| too_many_values(command.span))?;
            let is_near = |sum: f64| (ROUNDING..=SUM_TOLERANCE).contains(&(sum - 1.0).abs());
            weights.may_be_scaled = sums.iter().any(|case| is_near(case.0));
            let wrong = sums.iter().filter(|case| (case.0 - 1.0).abs() > SUM_TOLERANCE);
            weights.are_invalid = graph.any(wrong.map(|case| case.1).chain([weights.are_invalid]));
        }
        Ok(weights)
    }
}

impl Magnitude {
    fn of(graph: &mut Graph, value: &Value) -> Self {
        let is_faulty = value.is_faulty;
        match value.number {
            Number::Integer(integer) => {
                let zero = Integer::constant(graph, 0);
                Self {
                    is_positive: zero.is_below(graph, integer),
                    is_faulty,
                    is_unfit: integer.is_below(graph, zero),
                    least: integer.low.max(1) as f64,
                    greatest: integer.high.max(1) as f64,
                }
            }
            Number::Cases(ref cases) => {
                let positive = || cases.iter().filter(|case| case.0 > 0.0 && case.0.is_finite());
                let unfit = cases.iter().filter(|case| case.0 < 0.0 || case.0.is_infinite());
                Self {
                    is_positive: graph.any(positive().map(|case| case.1)),
                    is_faulty,
                    is_unfit: graph.any(unfit.map(|case| case.1)),
                    least: positive().map(|case| case.0).reduce(f64::min).unwrap_or(1.0),
                    greatest: positive().map(|case| case.0).reduce(f64::max).unwrap_or(1.0),
                }
            }
        }
    }

    /// `None` unless the signs of the operands decide that of the result, with no fault of its own.
    fn apply(graph: &mut Graph, operator: Operator, a: Self, b: Self) -> Option<Self> {
        let is_unfit = graph.or(a.is_unfit, b.is_unfit);
        let (is_positive, least, greatest) = match operator {
            _ if graph.as_constant(is_unfit) != Some(0) => return None,
            Operator::Add => (
                graph.or(a.is_positive, b.is_positive),
                a.least.min(b.least),
                a.greatest + b.greatest,
            ),
            Operator::Multiply => (
                graph.and(a.is_positive, b.is_positive),
                a.least * b.least,
                a.greatest * b.greatest,
            ),
            Operator::Divide if graph.as_constant(b.is_positive) == Some(1) => {
                (a.is_positive, a.least / b.greatest, a.greatest / b.least)
            }
            _ => return None,
        };
        let is_faulty = graph.or(a.is_faulty, b.is_faulty);
        let result = Self { is_positive, is_faulty, is_unfit, least, greatest };
        (least.is_normal() && greatest.is_normal()).then_some(result)
    }
}

impl Terms {
    fn magnitude(
        &mut self,
        graph: &mut Graph,
        term: &Term,
        budget: &Budget,
    ) -> Result<Magnitude, Halt> {
        use Operator::{Add, Divide, Multiply};
        let by_signs = match term {
            Term::Apply(it) if !it.is_whole && matches!(it.operator, Add | Multiply | Divide) => {
                let a = self.magnitude(graph, &it.operands[0], budget)?;
                let b = self.magnitude(graph, &it.operands[1], budget)?;
                Magnitude::apply(graph, it.operator, a, b)
            }
            Term::Formula(formula) => {
                if !self.magnitudes.contains_key(&formula.number) {
                    let magnitude = self.magnitude(graph, &formula.body, budget)?;
                    self.magnitudes.insert(formula.number, magnitude);
                }
                Some(self.magnitudes[&formula.number])
            }
            _ => None,
        };
        match by_signs {
            Some(magnitude) => Ok(magnitude),
            None => self.value(graph, term, budget).map(|value| Magnitude::of(graph, &value)),
        }
    }
}
