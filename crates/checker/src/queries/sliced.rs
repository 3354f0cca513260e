//! The goals of the solver's engines. They get the slice of the model that bears on them.

use std::collections::BTreeSet;

use wherefore_circuit::Circuit;
use wherefore_commands::Query;
use wherefore_system::{Budget, Evidence, Failure, Halt};

use super::circuits::{Encoded, Lazy, shown, take_run};
use super::demand::Listed;
use super::facts::Facts;
use crate::{Found, Goals, Symbolic};

pub(super) struct Sliced<'a> {
    facts: &'a Facts<'a>,
    /// With the variables that it keeps.
    encoded: Lazy<(Encoded, Vec<bool>)>,
}

impl<'a> Sliced<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, encoded: Lazy::new() }
    }

    fn encode(&self, budget: &Budget) -> Result<(Encoded, Vec<bool>), Halt> {
        let model = self.facts.commands();
        let (mut variables, mut needs_all) = (BTreeSet::new(), false);
        for (_, target) in self.facts.targets.conditions() {
            target.for_each_atom(&mut |atom| match atom {
                Query::Term(term) => variables.extend(term.reads()),
                _ => needs_all = true,
            });
        }
        if needs_all {
            return Ok((
                Encoded::with_goals(model, self.facts, budget)?,
                vec![true; model.variables.len()],
            ));
        }
        let slice = model.slice(variables, budget)?;
        tracing::debug!(rules = slice.model.rules.len(), of = model.rules.len(), "sliced");
        Ok((Encoded::with_goals(&slice.model, self.facts, budget)?, slice.is_kept))
    }
}

impl Goals for Sliced<'_> {
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(self.encoded.get(self.facts, || self.encode(budget))?.map(|it| &it.0.encoding.circuit))
    }

    fn is_needed(&self) -> bool {
        self.facts.needs_solver()
    }

    fn has_rival_for_memory(&self) -> bool {
        self.facts.demand().listing == Listed::Partly
    }

    fn is_open(&self, bad: usize) -> bool {
        self.facts.is_open(bad)
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        take_run(self.facts, bad, found, &|variable| self.encoded.built().1[variable])
    }

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure> {
        self.facts.unreachable(bad, shown(engine, evidence))
    }
}
