//! Saturation: before an event fires, all events that lie wholly below it have fired to their
//! fixpoint. The diagrams on the way then stay close to the final one, where those of a
//! breadth-first search are often a thousand times larger.

use oxidd::ManagerRef;

use crate::pass::{Borrowed, Call, Operation, Owned, Pass};
use crate::relation::Relation;
use crate::store::{Error, Set};

impl Relation<'_> {
    /// The states that runs from a set reach.
    pub(crate) fn saturate(&self, set: &Set) -> Result<Set, Error> {
        self.store.manager.with_manager_shared(|nodes| {
            let pass = Pass::new(self.store, nodes);
            Ok(pass.set(self.saturated(&pass, pass.edge(set), 0)?))
        })
    }

    /// Closes a set under the transitions from number `first` on.
    fn saturated<'a, 'id>(
        &self,
        pass: &Pass<'a, 'id>,
        set: Borrowed<'_, 'id>,
        first: usize,
    ) -> Result<Owned<'a, 'id>, Error> {
        if first == self.transitions.len() || set == pass.none || set == pass.all {
            return Ok(pass.own(set));
        }
        let call =
            Call { operation: Operation::Saturation, number: first, operands: [set, pass.none] };
        if let Some(known) = pass.recall(call) {
            return Ok(known);
        }
        pass.store.step()?;
        let level = pass.top(set);
        let result = if level < self.transitions[first].top {
            let [otherwise, then] = pass.cofactors(set, level);
            pass.node(
                level,
                [self.saturated(pass, otherwise, first)?, self.saturated(pass, then, first)?],
            )?
        } else {
            self.fixpoint(pass, set, first)?
        };
        pass.remember(call, result.borrowed());
        pass.remember(Call { operands: [result.borrowed(), pass.none], ..call }, result.borrowed());
        Ok(result)
    }

    /// Fires the transitions that start at one level, each on what the one before has found.
    fn fixpoint<'a, 'id>(
        &self,
        pass: &Pass<'a, 'id>,
        set: Borrowed<'_, 'id>,
        first: usize,
    ) -> Result<Owned<'a, 'id>, Error> {
        let rest = &self.transitions[first..];
        let own = &rest[..rest.partition_point(|it| it.top == rest[0].top)];
        let mut found = pass.own(set);
        for round in 1u64.. {
            if first == 0 {
                pass.store.note(&format!("round {round} of saturation"));
            }
            let before = self.saturated(pass, found.borrowed(), first + own.len())?;
            found = pass.own(before.borrowed());
            for transition in own {
                let operands = [found.borrowed(), pass.edge(&transition.steps)];
                let image = self.product(pass, Operation::Image, operands, transition)?;
                found = pass.or(found, image)?;
            }
            if found.borrowed() == before.borrowed() {
                break;
            }
        }
        Ok(found)
    }
}
