//! Evaluates formulas on the steps of one concrete run.

use std::borrow::Borrow;

use wherefore_ltl::{Formula, holds_on_lasso, is_bad_prefix};

use crate::graph::Letter;
use crate::step::Label;
use crate::{RuleSystem, Runs};

pub(super) fn word(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[impl Borrow<Label>],
) -> Vec<u64> {
    spell(system, formula, runs, steps).0
}

/// The word, and where each step ends in it. Steps that share their label are spelt once.
fn spell(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[impl Borrow<Label>],
) -> (Vec<u64>, Vec<usize>) {
    let (mut letters, mut ends) = (Vec::new(), Vec::new());
    for equal in steps.chunk_by(|a, b| std::ptr::eq(a.borrow(), b.borrow())) {
        let positions = Letter::of_step(system, equal[0].borrow(), runs).into_iter();
        let own =
            Vec::from_iter(positions.filter_map(|it| Some(it.last()?.valuation(system, formula))));
        for _ in equal {
            letters.extend(&own);
            ends.push(letters.len());
        }
    }
    (letters, ends)
}

/// Without a loop, the run is silent for ever after its end, or else may go on in any way.
pub(crate) fn violates(
    system: &RuleSystem,
    formula: &Formula,
    runs: Runs,
    steps: &[impl Borrow<Label>],
    loop_start: Option<usize>,
) -> bool {
    let (prefix, cycle) = steps.split_at(loop_start.unwrap_or(steps.len()));
    let (prefix, mut cycle) =
        (word(system, formula, runs, prefix), word(system, formula, runs, cycle));
    let silence = steps.last().and_then(|last| Letter::after_step(system, last.borrow(), runs));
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
    steps: &[impl Borrow<Label>],
) -> Option<usize> {
    let invariants = if runs == Runs::All { system.invariants(formula) } else { Vec::new() };
    let by_invariant = steps
        .iter()
        .position(|step| invariants.iter().any(|it| it.is_broken_by(system, step.borrow())));
    let (letters, ends) = spell(system, formula, runs, steps);
    let by_prefix = ends.partition_point(|&end| !is_bad_prefix(formula, &letters[..end]));
    by_invariant.into_iter().chain((by_prefix < steps.len()).then_some(by_prefix)).min()
}
