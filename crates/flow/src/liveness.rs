//! Finds the variables that matter at each node, and drops assignments to the others.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_smt::Term;
use wherefore_system::{Budget, Stop};

use crate::tuning::{NODE_WORK, VARIABLE_WORK};

use super::{Edge, Flow, Goal, Origin};

impl Flow {
    pub(super) fn prune(&mut self, budget: &Budget) -> Result<(), Stop> {
        self.nodes.iter_mut().for_each(|node| node.live.clear());
        let reads = self.gather(|edge| self.state_in(edge, edge.terms()));
        for (routine, mut live) in self.routines.iter().zip(reads).skip(1) {
            live.extend(
                routine.copies.iter().map(|copy| copy.0).chain(routine.changes.iter().copied()),
            );
            live.sort_unstable();
            live.dedup();
            self.nodes[routine.exit].live = live;
            // A summary speaks of these even where the body has no more use for them.
            self.nodes[routine.entry].live = routine.copies.iter().map(|copy| copy.1).collect();
        }
        if let Some(node) = self.probed {
            self.nodes[node].live = self.terms.variables_in(self.probes.iter().copied());
        }
        let order: Vec<_> = self.routines.iter().flat_map(|it| self.reachable(it.entry)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in order.iter().rev() {
                budget.spend(NODE_WORK + VARIABLE_WORK * self.nodes[node].live.len() as u64)?;
                let mut live = self.nodes[node].live.clone();
                live.extend(self.nodes[node].edges.iter().flat_map(|edge| self.needed_by(edge)));
                // It consists of a few sorted runs, which this sort merges.
                live.sort();
                live.dedup();
                changed |= live.len() > self.nodes[node].live.len();
                self.nodes[node].live = live;
            }
        }
        for node in order {
            let mut edges = std::mem::take(&mut self.nodes[node].edges);
            for edge in &mut edges {
                edge.updates
                    .retain(|update| self.nodes[edge.to].live.binary_search(&update.0).is_ok());
            }
            self.nodes[node].edges = edges;
        }
        self.drop_unused_inputs();
        Ok(())
    }

    fn state_in(&self, edge: &Edge, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let inputs: FxHashSet<_> = edge.input_variables().collect();
        let mut variables = self.terms.variables_in(roots);
        variables.retain(|variable| !inputs.contains(variable));
        variables
    }

    fn needed_by(&self, edge: &Edge) -> Vec<Term> {
        let mut roots: Vec<_> = edge.conditions.iter().map(|it| it.holds).collect();
        if edge.conditions.iter().any(|it| matches!(it.otherwise, Some(Goal::Property(_)))) {
            roots.extend(&self.probes);
        }
        let mut pass = |live: &[Term], updates: &[(Term, Term)]| -> Vec<Term> {
            let updates: FxHashMap<_, _> = updates.iter().copied().collect();
            roots.extend(live.iter().filter_map(|variable| updates.get(variable)));
            live.iter().copied().filter(|variable| !updates.contains_key(variable)).collect()
        };
        let mut needed = pass(&self.nodes[edge.to].live, &edge.updates);
        if let Some(call) = &edge.call {
            let routine = &self.routines[call.routine];
            needed.retain(|variable| !routine.changes.contains(variable));
            needed.extend(pass(&self.nodes[routine.entry].live, &call.arguments));
            roots.extend(call.arguments.iter().map(|argument| argument.1));
        }
        // Such an input is alone on its edge, and goes straight into a variable.
        for input in edge.inputs.iter().filter(|it| !it.operands().is_empty()) {
            if roots.contains(&input.variables[0]) {
                roots.extend(input.operands());
            }
        }
        needed.extend(self.state_in(edge, roots));
        needed
    }

    /// A replay counts the inputs of each origin, so of one origin either all go or none.
    fn drop_unused_inputs(&mut self) {
        let used: FxHashSet<_> =
            self.terms.variables_in(self.edges().flat_map(Edge::terms)).into_iter().collect();
        let is_used = |variables: &[Term]| variables.iter().any(|it| used.contains(it));
        let inputs = self.edges().flat_map(|edge| &edge.inputs).filter(|it| is_used(&it.variables));
        let read_early: FxHashSet<_> = inputs
            .filter_map(|input| {
                if let Origin::Content(owner, _) = input.origin { Some(owner) } else { None }
            })
            .collect();
        for edge in self.nodes.iter_mut().flat_map(|node| &mut node.edges) {
            edge.inputs.retain(|input| match input.origin {
                Origin::Statement => true,
                Origin::Content(owner, _) => read_early.contains(&owner),
                Origin::Hidden | Origin::Float(..) => is_used(&input.variables),
            });
        }
    }
}
