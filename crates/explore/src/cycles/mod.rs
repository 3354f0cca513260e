//! The search for an accepting cycle.
//!
//! An ordinary search fills a graph, and keeps the `recurrent` edges: those that may lie on such a
//! cycle. Each time the graph has grown by a factor, `trim` removes the states that no cycle leads
//! to, which is usually all of them. The components of the rest show whether there is a `lasso`.
//!
//! The sizes are fixed and the numbering is that of one thread, so the result depends neither on
//! the number of threads nor on where the search pauses.

mod lasso;
mod recurrent;
mod trim;

use wherefore_graph::{Components, OUTSIDE};
use wherefore_system::{Budget, Flags, Halt, Observable, Witness};

use crate::tuning::{
    CHECK_GROWTH, COMPONENT_BYTES, COMPONENT_WORK, FIRST_CHECK, NEAR_END_DIVISOR,
    POSTPONEMENT_DIVISOR,
};
use crate::{Exhausted, Graph, Order, Plan};
use lasso::Tracer;
pub(crate) use recurrent::{Recurrent, Selection};

/// Which cycles of a system count.
#[derive(Clone, Copy)]
pub struct Acceptance<'a> {
    system: &'a dyn Observable,
    all_marks: u64,
}

/// Finds a cycle that a system accepts, or a state flagged `REFUTED`. Each call must be given the
/// same system, which has an acceptance.
pub struct CycleSearch {
    graph: Graph,
    order: Order,
    /// The number of expanded states at which the graph is checked next.
    next_check: usize,
    /// Whether that check has been put off, because the last one seemed near.
    is_postponed: bool,
    /// The recurrent edges up to this number have no accepting cycle.
    cleared: usize,
}

impl CycleSearch {
    pub fn new(order: Order) -> Self {
        Self {
            graph: Graph::default(),
            order,
            next_check: FIRST_CHECK,
            is_postponed: false,
            cleared: 0,
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Goes on until it has a witness, or `limit` states are expanded, or all.
    pub fn advance(
        &mut self,
        system: &dyn Observable,
        limit: usize,
        budget: &Budget,
    ) -> Result<Option<Witness>, Halt> {
        let all_marks = system.acceptance().expect("the system has an acceptance");
        loop {
            let plan = Plan {
                order: self.order,
                goal: Some(Flags::REFUTED),
                limit: Some(limit.min(self.next_check)),
                cycles: Some(Acceptance { system, all_marks }),
                ..Plan::default()
            };
            self.graph.explore(system, &plan, budget)?;
            let is_last = self.graph.is_complete() || self.refuted().is_some();
            if !is_last && self.graph.expanded < self.next_check {
                return Ok(None);
            }
            let waiting = self.graph.states.len() - self.graph.expanded;
            let is_near_end = !is_last && waiting < self.graph.expanded / NEAR_END_DIVISOR;
            self.is_postponed = is_near_end && !self.is_postponed;
            if self.is_postponed {
                self.next_check += self.next_check / POSTPONEMENT_DIVISOR;
                continue;
            }
            let witness = self.check(system, budget)?;
            if is_last || witness.is_some() {
                return Ok(witness);
            }
            self.next_check *= CHECK_GROWTH;
        }
    }

    /// Looks for a witness among the states that are expanded, also after an error.
    pub fn check(
        &mut self,
        system: &dyn Observable,
        budget: &Budget,
    ) -> Result<Option<Witness>, Halt> {
        let (graph, edges) = (&self.graph, self.graph.recurrent.len());
        let tracer = Tracer { graph, order: self.order, system, budget };
        if let Some(state) = self.refuted() {
            return tracer.finite(state).map(Some);
        } else if edges == self.cleared {
            return Ok(None);
        }
        // A breadth-first search expands the states in the order of their numbers.
        let count = if self.order == Order::Breadth { graph.expanded } else { graph.states.len() };
        let left = trim::after_cycles(graph, count, budget)?;
        tracing::debug!(states = graph.expanded, edges, left = left.len(), "looking for a cycle");
        if !left.is_empty() {
            budget.reserve(2 * count * size_of::<u32>() + left.len() * COMPONENT_BYTES)?;
            budget.count((left.len() + edges / count * left.len()) as u64 * COMPONENT_WORK);
            let components = components(graph, count, &left, budget)?;
            let accepting = |state: u32| {
                let component = *components.of_node.get(state as usize)?;
                (component != OUTSIDE && components.accepting[component as usize])
                    .then_some(component)
            };
            if let Some(&first) = left.iter().find(|&&state| accepting(state).is_some()) {
                return tracer.lasso(first, &accepting).map(Some);
            }
        }
        self.cleared = edges;
        Ok(None)
    }

    /// The proof that there is no witness.
    pub fn exhausted(&self) -> Option<Exhausted> {
        let is_clear = self.cleared == self.graph.recurrent.len() && self.refuted().is_none();
        self.graph.exhausted().filter(|_| is_clear)
    }

    fn refuted(&self) -> Option<u32> {
        self.graph.first_with(Flags::REFUTED)
    }
}

/// The components that `roots` reach, among the first `count` states.
fn components(
    graph: &Graph,
    count: usize,
    roots: &[u32],
    budget: &Budget,
) -> Result<Components, Halt> {
    let recurrent = &graph.recurrent;
    let arcs = |state: usize| {
        let arc = |edge| (recurrent.target(edge), !recurrent.lacking(edge));
        graph.recurrent_edges(state as u32).map(arc).filter(|arc| (arc.0 as usize) < count)
    };
    let roots = roots.iter().map(|&state| state as usize);
    Ok(Components::marked(count, roots, u64::MAX, arcs, budget)?)
}
