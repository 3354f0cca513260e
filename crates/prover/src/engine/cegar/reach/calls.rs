//! Calls and summaries meet here, whichever of the two comes first.

use wherefore_flow::NodeId;
use wherefore_polyhedra::{Dimension, Polyhedron};
use wherefore_smt::{Substitution, Term};

use super::{Fact, FactId, Reach};
use crate::engine::cegar::image::{AFTER, AT_ENTRY};

impl Reach<'_> {
    pub(super) fn call(&mut self, node: NodeId, caller: &Polyhedron, fact: FactId) {
        let call = self.flow.call_at(node);
        let routine = &self.flow.routines[call.routine];
        if !self.callers.entry(node).or_default().insert(caller.clone(), fact) {
            return;
        }
        let entered = self.derive(Fact::Enter(fact, node));
        self.assign(vec![caller.clone()], &call.arguments, routine.entry, entered);
        let summaries: Vec<_> =
            self.cutpoints[&routine.exit].members().map(|it| (it.0.clone(), it.1)).collect();
        summaries
            .iter()
            .for_each(|summary| self.apply(node, (caller, fact), (&summary.0, summary.1)));
    }

    pub(super) fn publish(&mut self, routine: usize, summary: &Polyhedron, fact: FactId) {
        let sites = self.callers.iter().filter(|it| self.flow.call_at(*it.0).routine == routine);
        let callers: Vec<_> = sites
            .flat_map(|(&node, all)| all.members().iter().map(move |it| (node, it.clone())))
            .collect();
        callers
            .iter()
            .for_each(|(node, caller)| self.apply(*node, (&caller.0, caller.1), (summary, fact)));
    }

    fn apply(
        &mut self,
        node: NodeId,
        caller: (&Polyhedron, FactId),
        summary: (&Polyhedron, FactId),
    ) {
        if self.imager.effort > self.imager.limit {
            return;
        }
        let (call, to) = (self.flow.call_at(node), self.flow.nodes[node].edges[0].to);
        let routine = &self.flow.routines[call.routine];
        let mut known: Substitution = call.arguments.iter().copied().collect();
        for &(copy, original) in &routine.copies {
            known.insert(copy, *known.get(&original).unwrap_or(&original));
        }
        let is_changed = |&atom: &Term| {
            self.imager.terms.variables_in([atom]).iter().any(|it| routine.changes.contains(it))
        };
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            self.atoms[routine.exit].iter().copied().partition(is_changed);
        let (mut pieces, mut passed) = (vec![caller.0.clone()], Vec::new());
        for atom in inputs {
            let value = self.imager.terms.substitute(atom, &mut known);
            if value != atom {
                passed.push(atom);
                pieces = self.imager.bind(pieces, atom.index() | AT_ENTRY, value);
            }
        }
        let mark = |dimension: Dimension| match Term::from_index(dimension) {
            atom if outputs.contains(&atom) => dimension | AFTER,
            atom if passed.contains(&atom) => dimension | AT_ENTRY,
            _ => dimension,
        };
        let mut relation = summary.0.clone();
        relation.rename(mark);
        for constraint in relation.constraints() {
            pieces = pieces
                .into_iter()
                .filter_map(|piece| self.imager.constrain(piece, &constraint))
                .collect();
        }
        for piece in pieces {
            let fact = self.derive(Fact::Return(caller.1, node, summary.1));
            self.land(piece, &outputs, to, fact);
        }
    }
}
