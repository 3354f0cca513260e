//! Evaluates formulas on the steps of one concrete run.

use wherefore_ltl::{Formula, holds_on_lasso, is_bad_prefix};

use crate::graph::Letter;
use crate::step::Label;
use crate::{RuleSystem, Runs};

pub(super) fn word(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[Label],
) -> Vec<u64> {
    let positions = steps.iter().flat_map(|label| Letter::of_step(system, label, runs));
    positions.filter_map(|choices| Some(choices.last()?.valuation(system, formula))).collect()
}

/// Without a loop, the run is silent for ever after its end, or else may go on in any way.
pub(crate) fn violates(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[Label],
    loop_start: Option<usize>,
) -> bool {
    let (prefix, cycle) = steps.split_at(loop_start.unwrap_or(steps.len()));
    let (prefix, mut cycle) =
        (word(system, formula, runs, prefix), word(system, formula, runs, cycle));
    let silence = steps.last().and_then(|last| Letter::after_step(system, last, runs));
    cycle.extend(silence.map(|letter| letter.valuation(system, formula)));
    if cycle.is_empty() {
        is_bad_prefix(formula, &prefix)
    } else {
        !holds_on_lasso(formula, &prefix, &cycle)
    }
}

/// The first step after which no continuation could satisfy the formula.
pub(super) fn breaking_step(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[Label],
) -> Option<usize> {
    let invariants = if runs == Runs::All { system.invariants(formula) } else { Vec::new() };
    let by_invariant =
        steps.iter().position(|step| invariants.iter().any(|it| it.is_broken_by(system, step)));
    let (mut letters, mut ends) = (Vec::new(), Vec::new());
    for step in steps {
        letters.extend(word(system, formula, runs, std::slice::from_ref(step)));
        ends.push(letters.len());
    }
    let by_prefix = ends.partition_point(|&end| !is_bad_prefix(formula, &letters[..end]));
    by_invariant.into_iter().chain((by_prefix < steps.len()).then_some(by_prefix)).min()
}
