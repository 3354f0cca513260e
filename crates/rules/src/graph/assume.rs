//! Cuts off the paths on which the environment has broken an assumption.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wherefore_ltl::{Formula, Tracker, Untimed};
use wherefore_system::{Budget, Failure};

use super::{Graph, Letter, NOWHERE};
use crate::code::End;
use crate::tuning::MAX_ASSUMED_COUNTS;
use crate::{RuleSystem, Runs};

/// For each assumption, the states that its automaton may be in.
type Watch = Vec<Vec<u64>>;

impl Graph {
    /// The product with the assumptions' monitors. What they say about infinite runs alone is left
    /// to the check of each formula.
    pub(crate) fn assuming(&self, system: &RuleSystem, budget: &Budget) -> Result<Self, Failure> {
        let track = |formula| Ok(Tracker::of_models(Untimed::for_models(formula)?, budget)?);
        let trackers = system.assumptions.iter().map(track).collect::<Result<Vec<_>, Failure>>()?;
        let words_for = |runs| {
            Vec::from_iter(self.labels.iter().map(|label| Letter::of_step(system, label, runs)))
        };
        let words = [Runs::All, Runs::Infinite].map(words_for);
        let follow = |watch: &Watch, label: u32| -> Option<Watch> {
            if matches!(
                self.labels[label as usize].end,
                End::Rejected | End::Retry | End::Unknown(_)
            ) {
                return Some(watch.clone());
            }
            let each = trackers.iter().zip(&system.assumptions).zip(watch);
            each.map(|((tracker, formula), states)| {
                let words = &words[usize::from(system.runs_for(formula) == Runs::Infinite)];
                words[label as usize].iter().try_fold(states.clone(), |states, letters| {
                    let valuations = letters.iter().map(|letter| letter.valuation(system, formula));
                    let next = tracker.next(&states, &Vec::from_iter(valuations));
                    next.iter().any(|&word| word != 0).then_some(next)
                })
            })
            .collect()
        };
        let start = (0, Watch::from_iter(trackers.iter().map(Tracker::start)));
        let mut nodes = IndexSet::<_, FxBuildHasher>::from_iter([start]);
        let (mut product, mut size) = (self.with_same_labels(), 0);
        let is_timed = system.assumptions.iter().any(Formula::is_timed);
        while let Some((node, watch)) = nodes.get_index(product.finished_nodes()).cloned() {
            budget.check()?;
            size += self.edge_ids(node).len() * watch.iter().map(Vec::len).sum::<usize>();
            if is_timed && size > MAX_ASSUMED_COUNTS {
                // What there is may still show violations. Proofs are left to the circuits.
                product.is_closed = false;
                break;
            }
            for id in self.edge_ids(node) {
                let edge = self.edge(id);
                let Some(next) = follow(&watch, edge.label) else {
                    if self.makes_progress(id) {
                        product.restrained.insert(product.finished_nodes() as u32);
                    }
                    continue;
                };
                let to = match edge.to {
                    NOWHERE => NOWHERE,
                    // Nothing is known about the edges of such a node.
                    to if to as usize >= self.finished_nodes() => NOWHERE,
                    to => nodes.insert_full((to, next)).0 as u32,
                };
                product.add_numbered_edge(edge.label, to, edge.is_certain);
                product.origins.extend(self.origins.get(id as usize));
            }
            product.finish_node();
        }
        product.node_count = nodes.len();
        product.unrestrained = nodes.iter().map(|it| it.0).collect();
        product.regions =
            nodes.iter().filter_map(|it| self.regions.get(it.0 as usize)).cloned().collect();
        Ok(product)
    }
}
