//! Checks that a set has the initial states and is closed under each event. It uses the package's
//! own quantifiers and substitution, and nothing of `image` or `saturation`.

use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, FunctionSubst, Subst,
};
use wherefore_system::{Count, Evidence, Failure};

use crate::relation::{Relation, Transition};
use crate::store::{Error, Set};
use crate::tuning::NODE_WORK;

/// The states that runs reach. Only the check of their closure makes one.
pub struct Reachable {
    states: Set,
    count: Count,
}

impl Reachable {
    pub fn states(&self) -> &Set {
        &self.states
    }

    pub fn count(&self) -> &Count {
        &self.count
    }
}

impl Evidence for Reachable {
    fn method(&self) -> String {
        format!(
            "a decision diagram of all {} states, checked to be closed under each step",
            self.count
        )
    }
}

impl Relation<'_> {
    pub fn reachable(&self) -> Result<Reachable, Error> {
        self.store.note("saturation");
        self.checked(self.saturate(&self.initial)?)
    }

    fn checked(&self, states: Set) -> Result<Reachable, Error> {
        let (store, nodes) = (self.store, states.node_count());
        tracing::debug!(nodes, work = store.budget.work(), "saturated");
        store.note("checking the reachable states");
        let mut is_closed = self.initial.imp(&states)?.valid();
        for transition in &self.transitions {
            store.budget.count(nodes as u64 * NODE_WORK);
            store.poll()?;
            is_closed &= self.successors(&states, transition)?.imp(&states)?.valid();
        }
        if !is_closed {
            return Err(
                Failure::Internal("a diagram of reachable states is not closed".into()).into()
            );
        }
        tracing::debug!(work = store.budget.work(), "checked");
        Ok(Reachable { count: self.count(&states), states })
    }

    fn successors(&self, states: &Set, transition: &Transition) -> Result<Set, Error> {
        let variable = |&level: &u32| self.store.cube([(level, true)].into_iter());
        let written = self.store.cube(transition.written.iter().map(|&level| (level, true)))?;
        let next = Vec::from_iter(transition.written.iter().map(|level| level + 1));
        let current: Vec<Set> =
            transition.written.iter().map(variable).collect::<Result<_, _>>()?;
        let targets = states.apply_exists(BooleanOperator::And, &transition.steps, &written)?;
        Ok(targets.substitute(&Subst::new(next, current))?)
    }
}

#[cfg(test)]
mod tests {
    use wherefore_circuit::Circuit;
    use wherefore_system::Budget;

    use super::*;

    #[test]
    fn a_set_that_lacks_a_state_is_refused() {
        let mut circuit = Circuit::default();
        let count = circuit.latch("count", 3, Some(0));
        let two = circuit.graph.constant(3, 2);
        let next = circuit.graph.add(count, two);
        circuit.set_next(count, next);
        let values = [0, 2, 4, 6].map(|value| circuit.graph.eq_constant(count, value));
        let test = |relation: &Relation<'_>| {
            let reachable = relation.reachable()?;
            assert_eq!(reachable.count, Count::from(4));
            for value in values {
                let one = relation.satisfying(&reachable.states, value)?;
                let outcome = relation.checked(relation.store.minus(&reachable.states, &one)?);
                assert!(matches!(outcome, Err(Error::Failed(Failure::Internal(_)))));
            }
            Ok(())
        };
        crate::analyse(&circuit, &Budget::unlimited(), test).unwrap();
    }
}
