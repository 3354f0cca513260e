//! A short way into an accepting component, and a short way round it.

use std::cell::{Cell, RefCell};

use wherefore_graph::shortest_path;
use wherefore_system::{Budget, Halt, Observable, Stop, Successors, Witness, significant};

use crate::tuning::{PATH_BYTES, UNASKED_PATH_STATES};
use crate::{Graph, Order};

/// Stands for the target of an edge that ends a leg.
const ARRIVED: u32 = u32::MAX;

pub(super) struct Tracer<'a> {
    pub graph: &'a Graph,
    pub order: Order,
    pub system: &'a dyn Observable,
    pub budget: &'a Budget,
}

impl Tracer<'_> {
    pub(super) fn finite(&self, last: u32) -> Result<Witness, Halt> {
        let path = self.approach(last, &|state| state == last)?;
        Ok(Witness::finite(path.into_iter().map(|id| self.graph.states.get(id)).collect()))
    }

    /// `accepting` gives a state's component if that accepts. `first` is the first such state.
    pub(super) fn lasso(
        &self,
        first: u32,
        accepting: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<Witness, Halt> {
        let (states, recurrent) = (&self.graph.states, &self.graph.recurrent);
        let mut path = self.approach(first, &|state| accepting(state).is_some())?;
        let (loop_start, entry) = (path.len() - 1, path[path.len() - 1]);
        let component = accepting(entry);
        let round = self.round(entry, &|state| accepting(state) == component)?;
        path.extend(round.iter().map(|&edge| recurrent.target(edge)));

        let all_marks = self.system.acceptance().unwrap_or(0);
        let (mut expander, mut successors) = (self.system.expander(), Successors::default());
        let mut steps = Vec::new();
        for (at, pair) in path.windows(2).enumerate() {
            self.budget.check()?;
            successors.truncate(0);
            expander.expand(states.get(pair[0]), &mut successors)?;
            // Steps with the same target may differ in their marks.
            let lacking = at.checked_sub(loop_start).map(|at| recurrent.lacking(round[at]));
            let index = successors.iter().position(|(target, label)| {
                significant(target) == significant(states.get(pair[1]))
                    && lacking.is_none_or(|lacking| all_marks & !label.marks == lacking)
            });
            steps.push(index.expect("a state has the same steps whenever it is asked"));
        }
        let states = path.into_iter().map(|id| states.get(id).to_vec()).collect();
        Ok(Witness { states, steps, loop_start: Some(loop_start) })
    }

    /// The states from an initial one to a goal. `known` is the first goal that was found.
    fn approach(&self, known: u32, is_goal: &dyn Fn(u32) -> bool) -> Result<Vec<u32>, Halt> {
        let graph = self.graph;
        if self.order == Order::Breadth || self.budget.reserve(graph.expanded * PATH_BYTES).is_err()
        {
            return Ok(graph.numbers_to(known));
        }
        // The paths of a depth-first search wander, and most edges are not kept.
        let scratch = RefCell::new((self.system.expander(), Successors::default()));
        let arcs = |state: u32| {
            self.budget.check()?;
            let (expander, successors) = &mut *scratch.borrow_mut();
            successors.truncate(0);
            expander.expand(graph.states.get(state), successors)?;
            let targets = successors.iter().filter_map(|(target, _)| graph.states.find(target));
            let expanded = targets.filter(|&target| graph.row(target).is_some());
            Ok::<_, Halt>(Vec::from_iter(expanded.map(|target| (target, target))).into_iter())
        };
        let initial = (0..graph.initial).filter(|&state| graph.row(state).is_some());
        let (start, rest) = shortest_path(initial, arcs, is_goal)?.expect("a goal was reached");
        Ok([vec![start], rest].concat())
    }

    /// The edges of a cycle through `entry` that has all marks.
    fn round(&self, entry: u32, is_inside: &dyn Fn(u32) -> bool) -> Result<Vec<u32>, Stop> {
        let recurrent = &self.graph.recurrent;
        let (mut round, mut at, mut lacking) = (Vec::new(), entry, recurrent.may_lack());
        while lacking != 0 || at != entry || round.is_empty() {
            let ends_leg = |edge: u32| match lacking {
                0 => recurrent.target(edge) == entry,
                _ => recurrent.lacking(edge) & lacking != lacking,
            };
            let visited = Cell::new(0usize);
            let arcs = |state: u32| {
                self.budget.check()?;
                visited.update(|count| count + 1);
                if visited.get().is_power_of_two() && visited.get() > UNASKED_PATH_STATES {
                    self.budget.reserve(visited.get() * PATH_BYTES)?;
                }
                let edges = self.graph.recurrent_edges(state);
                let inner = edges.filter(|&edge| is_inside(recurrent.target(edge)));
                Ok::<_, Stop>(inner.map(|edge| {
                    (if ends_leg(edge) { ARRIVED } else { recurrent.target(edge) }, edge)
                }))
            };
            let found = shortest_path([at].into_iter(), arcs, |state| state == ARRIVED)?;
            for edge in found.expect("the component has all marks").1 {
                lacking &= recurrent.lacking(edge);
                at = recurrent.target(edge);
                round.push(edge);
            }
        }
        Ok(round)
    }
}
