//! The successors and predecessors of a set under one event, each in a single pass that conjoins,
//! quantifies and renames. It ends below the event's last level.

use oxidd::ManagerRef;

use crate::pass::{Borrowed, Call, Operation, Owned, Pass};
use crate::relation::{Relation, Transition};
use crate::store::{Error, Set};

impl Relation<'_> {
    pub(crate) fn image(&self, set: &Set, transition: &Transition) -> Result<Set, Error> {
        self.moved(Operation::Image, set, transition)
    }

    pub(crate) fn preimage(&self, set: &Set, transition: &Transition) -> Result<Set, Error> {
        self.moved(Operation::Preimage, set, transition)
    }

    fn moved(
        &self,
        direction: Operation,
        set: &Set,
        transition: &Transition,
    ) -> Result<Set, Error> {
        self.store.manager.with_manager_shared(|nodes| {
            let pass = Pass::new(self.store, nodes);
            let operands = [pass.edge(set), pass.edge(&transition.steps)];
            Ok(pass.set(self.product(&pass, direction, operands, transition)?))
        })
    }

    #[inline(always)]
    pub(crate) fn product<'a, 'id>(
        &self,
        pass: &Pass<'a, 'id>,
        direction: Operation,
        operands: [Borrowed<'_, 'id>; 2],
        transition: &Transition,
    ) -> Result<Owned<'a, 'id>, Error> {
        if operands.contains(&pass.none) {
            return Ok(pass.own(pass.none));
        }
        self.nonempty_product(
            pass,
            Call { operation: direction, number: transition.event, operands },
            transition,
        )
    }

    fn nonempty_product<'a, 'id>(
        &self,
        pass: &Pass<'a, 'id>,
        call: Call<'_, 'id>,
        transition: &Transition,
    ) -> Result<Owned<'a, 'id>, Error> {
        let [set, steps] = call.operands;
        if steps == pass.all && transition.written.last().is_none_or(|&last| last < pass.top(set)) {
            return Ok(pass.own(set));
        }
        if let Some(known) = pass.recall(call) {
            return Ok(known);
        }
        pass.store.step()?;
        let level = pass.top(set).min(self.layout.paired(pass.top(steps)));
        let (sets, by_source) = (pass.cofactors(set, level), pass.cofactors(steps, level));
        let below = |set, steps| self.product(pass, call.operation, [set, steps], transition);
        let children = if transition.written.binary_search(&level).is_ok() {
            let by_both = by_source.map(|steps| pass.cofactors(steps, level + 1));
            let with = |given: usize, found: usize| match call.operation {
                Operation::Image => below(sets[given], by_both[given][found]),
                _ => below(sets[given], by_both[found][given]),
            };
            [pass.or(with(0, 0)?, with(1, 0)?)?, pass.or(with(0, 1)?, with(1, 1)?)?]
        } else {
            [below(sets[0], by_source[0])?, below(sets[1], by_source[1])?]
        };
        let result = pass.node(level, children)?;
        pass.remember(call, result.borrowed());
        Ok(result)
    }
}
