//! Which runs count for a formula, and the conditions that must hold all through a step.

use wherefore_ltl::{Formula, holds_on_lasso};
use wherefore_program::Expr;

use crate::RuleSystem;
use crate::alphabet::is_rers_letter;
use crate::code::End;
use crate::step::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// With what is printed before and after the loop. One that the program ends is then silent.
    All,
    /// RERS's convention: those without an error or an end, from the main loop on.
    Infinite,
}

/// Whether the formula has atoms, and all are like `iA` or `oZ`.
pub(crate) fn is_in_rers_spelling(formula: &Formula) -> bool {
    !formula.atoms().is_empty() && formula.atoms().iter().all(|atom| is_rers_letter(&atom.text))
}

/// A condition on variables alone that a formula demands at all times.
pub(crate) struct Invariant {
    pub(crate) condition: Formula,
    /// Whether the variables after a step decide it, so that the next step need not be waited for.
    pub(crate) is_settled_by_step: bool,
    /// The bit that says that it was false inside a step.
    pub(crate) pulse: Option<usize>,
}

impl RuleSystem {
    pub(crate) fn runs_for(&self, formula: &Formula) -> Runs {
        self.runs.unwrap_or(if is_in_rers_spelling(formula) { Runs::Infinite } else { Runs::All })
    }

    pub(crate) fn invariants(&self, formula: &Formula) -> Vec<Invariant> {
        let invariant = |condition: Formula| {
            let bits = condition.atoms().iter().map(|atom| self.atoms.bit_of(&atom.text));
            let bits = bits.collect::<Option<Vec<usize>>>()?;
            let is_settled_by_step =
                self.has_hazard_condition || bits.into_iter().all(|bit| self.is_about_state(bit));
            let pulse = self.atoms.bit_of(&pulse_name(&condition));
            Some(Invariant { condition, is_settled_by_step, pulse })
        };
        formula.invariants().into_iter().filter_map(invariant).collect()
    }

    /// Whether a condition mentions only globals, and no input among them.
    fn is_about_state(&self, bit: usize) -> bool {
        let mut is_state = !self.code.reads_input(self.code.conditions[bit][1]);
        self.program.exprs.walk(self.atoms.conditions[bit].holds, &mut |_, expr| {
            if let Expr::Var(variable) | Expr::Cell(variable, _) = expr {
                is_state &= self.program.variables[variable].owner.is_none();
            }
        });
        is_state
    }
}

/// The text of the condition that watches an invariant inside steps. No atom has it.
pub(crate) fn pulse_name(invariant: &Formula) -> String {
    format!("\n{invariant}")
}

impl Invariant {
    pub(crate) fn is_broken_by(&self, system: &RuleSystem, label: &Label) -> bool {
        let is_false = |conditions: u128| {
            let bits = (0..).zip(self.condition.atoms()).map(|(place, atom)| {
                let bit = system.atoms.bit_of(&atom.text).unwrap_or_default();
                ((conditions >> bit & 1) as u64) << place
            });
            !holds_on_lasso(&self.condition, &[], &[bits.sum()])
        };
        let [before, at_turn, at_end] = label.conditions;
        let comes_to_rest = match label.end {
            End::Rejected | End::Retry | End::Unknown(_) => return false,
            End::Next | End::Finished => true,
            End::Diverges(_) => !label.is_restless,
            End::Error(_) | End::Fault(..) => false,
        };
        let falls_silent =
            label.end == End::Finished && !system.is_past_input(&label.inputs, label.end);
        let is_settled = (comes_to_rest && self.is_settled_by_step) || falls_silent;
        (system.has_position(&label.inputs) && is_false(before))
            || (is_settled
                && (is_false(at_turn) || (label.end == End::Finished && is_false(at_end))))
            || self.pulse.is_some_and(|bit| (at_turn | at_end) >> bit & 1 == 1)
    }
}
