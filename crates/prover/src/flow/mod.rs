//! The flow: a program as guarded parallel assignments over integers and arrays. It has no
//! pointers, types or faults left, and is what every symbolic engine works on.

mod build;
mod compact;
mod layout;
mod liveness;
mod order;
mod propagate;
mod subsume;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{ProcId, VarId};
use wherefore_smt::{Range, Term, Terms};
use wherefore_source::Span;

pub(crate) use layout::Layout;
pub(crate) use order::Component;

use crate::schedule::{GiveUp, Poll};
use crate::{Doubt, Point, Task};

pub(crate) type NodeId = usize;

/// Where edges lead that no run completes.
pub(crate) const NOWHERE: NodeId = 0;

/// An end of a run that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Goal {
    Property(usize),
    /// One of [`Flow::obstacles`]. No property holds unless all are out of reach.
    Obstacle(usize),
}

/// The run ends unless this holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition {
    pub(crate) holds: Term,
    pub(crate) otherwise: Option<Goal>,
}

/// Variables that take new, arbitrary values each time that an edge is passed.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) variables: Vec<Term>,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Statement,
    /// The cells of a variable, or of an allocated object, before they are written.
    Content(Option<VarId>, Arc<Layout>),
    /// Nothing that a replay can steer.
    Hidden,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) routine: usize,
    /// Parameters and their values.
    pub(crate) arguments: Vec<(Term, Term)>,
}

/// All terms speak of the state before the edge. An edge with a call has nothing else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub(crate) to: NodeId,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) updates: Vec<(Term, Term)>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) call: Option<Call>,
}

impl Edge {
    pub(crate) fn terms(&self) -> impl Iterator<Item = Term> {
        let arguments = self.call.iter().flat_map(|call| &call.arguments);
        let values = self.updates.iter().chain(arguments).map(|pair| pair.1);
        self.conditions.iter().map(|condition| condition.holds).chain(values)
    }

    pub(crate) fn input_variables(&self) -> impl Iterator<Item = Term> {
        self.inputs.iter().flat_map(|input| input.variables.iter().copied())
    }

    /// Rewrites every term, and drops what that makes pointless.
    pub(crate) fn rewrite(&mut self, mut rewrite: impl FnMut(Term) -> Term) {
        self.conditions.iter_mut().for_each(|it| it.holds = rewrite(it.holds));
        let arguments = self.call.iter_mut().flat_map(|call| &mut call.arguments);
        self.updates.iter_mut().chain(arguments).for_each(|pair| pair.1 = rewrite(pair.1));
        self.tidy();
    }

    fn tidy(&mut self) {
        let mut known = FxHashSet::from_iter([Term::TRUE]);
        self.conditions.retain(|condition| known.insert(condition.holds));
        self.updates.retain(|(variable, value)| variable != value);
        if let Some(last) = self.conditions.iter().position(|it| it.holds == Term::FALSE) {
            self.conditions.truncate(last + 1);
            self.updates.clear();
            self.to = NOWHERE;
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// At most two. The first conditions of two are each other's negation, and have no goal.
    pub(crate) edges: Vec<Edge>,
    /// The variables whose values matter here, rising.
    pub(crate) live: Vec<Term>,
    /// Set where a proof needs an invariant.
    pub(crate) point: Option<Point>,
    /// The position in the order of [`Routine::order`].
    pub(crate) rank: usize,
    pub(crate) procedure: ProcId,
    pub(crate) span: Span,
}

/// A procedure that is not inlined.
#[derive(Clone, Debug, Default)]
pub(crate) struct Routine {
    pub(crate) entry: NodeId,
    pub(crate) exit: NodeId,
    /// What the caller sees of a call: shared variables that it may write, and the result.
    pub(crate) changes: Vec<Term>,
    /// Variables that keep another's value at the entry, each with that other.
    pub(crate) copies: Vec<(Term, Term)>,
    pub(crate) order: Vec<Component>,
}

#[derive(Clone, Debug)]
pub(crate) struct Flow {
    /// Engines add to copies of this arena.
    pub(crate) terms: Terms,
    pub(crate) nodes: Vec<Node>,
    /// A run starts in the first.
    pub(crate) routines: Vec<Routine>,
    pub(crate) obstacles: Vec<Doubt>,
    /// Indices that stand for every cell. An invariant holds for all their values.
    pub(crate) ghosts: [Term; 3],
    /// The source variable of each integer variable that is one.
    pub(crate) scalars: FxHashMap<Term, VarId>,
    /// The number of cells of each array whose size is fixed.
    pub(crate) sizes: FxHashMap<Term, u64>,
    /// The variables that hold the lengths of objects.
    pub(crate) lengths: FxHashSet<Term>,
    /// The procedures of which there is just one copy.
    pub(crate) unique: FxHashSet<ProcId>,
    /// Variables of which a call has its own.
    framed: FxHashSet<Term>,
}

impl Flow {
    pub(crate) fn of<'a>(task: Task<'a>, poll: Poll<'a>) -> Result<Self, GiveUp> {
        let mut flow = build::build(task, poll)?;
        for _ in 0..2 {
            flow.compact(poll)?;
            flow.subsume(poll)?;
            flow.prune(poll)?;
            flow.propagate(poll)?;
        }
        flow.compact(poll)?;
        flow.prune(poll)?;
        flow.arrange(&wherefore_system::Budget::unlimited())?;
        Ok(flow)
    }

    fn new() -> Self {
        let mut terms = Terms::default();
        let ghosts =
            ["$k", "$l", "$m"].map(|it| terms.declare(it, Range::new(i64::MIN, i64::MAX), 0));
        let (routines, obstacles, scalars, sizes, lengths, unique, framed) = Default::default();
        Self {
            terms,
            nodes: vec![Node::default()],
            routines,
            obstacles,
            ghosts,
            scalars,
            sizes,
            lengths,
            unique,
            framed,
        }
    }

    pub(crate) fn start(&self) -> NodeId {
        self.routines[0].entry
    }

    /// What to say when a solver's run reaches a goal and the interpreter does not follow.
    pub(crate) fn doubt_about(&self, goal: Goal) -> GiveUp {
        match goal {
            Goal::Obstacle(at) => GiveUp::Because(self.obstacles[at].clone()),
            Goal::Property(_) => GiveUp::because("a possible violation could not be replayed"),
        }
    }

    pub(crate) fn call_at(&self, node: NodeId) -> &Call {
        self.nodes[node].edges[0].call.as_ref().expect("a node with a call")
    }

    /// The variable of which this one keeps the old value, or else this one.
    pub(crate) fn original(&self, variable: Term) -> Term {
        self.routines
            .iter()
            .flat_map(|it| &it.copies)
            .find(|it| it.0 == variable)
            .map_or(variable, |it| it.1)
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.nodes.iter().flat_map(|node| &node.edges)
    }

    /// The nodes that need an invariant, in the order in which runs meet them.
    pub(crate) fn cutpoints(&self) -> Vec<NodeId> {
        let mut all: Vec<_> =
            (0..self.nodes.len()).filter(|&it| self.nodes[it].point.is_some()).collect();
        all.sort_by_key(|&node| self.nodes[node].rank);
        all
    }

    /// The nodes of a routine that edges lead to from `start`, in reverse postorder.
    fn reachable(&self, start: NodeId) -> Vec<NodeId> {
        let targets = |node: NodeId| self.nodes[node].edges.iter().map(|edge| edge.to);
        let mut order =
            wherefore_graph::postorder(start, |node| targets(node).filter(|&to| to != NOWHERE));
        order.reverse();
        order
    }

    /// For each routine, what `own` finds on its edges and on those of all that it calls.
    fn gather(&self, own: impl Fn(&Edge) -> Vec<Term>) -> Vec<Vec<Term>> {
        let summary = |routine: &Routine| {
            let edges =
                self.reachable(routine.entry).into_iter().flat_map(|it| &self.nodes[it].edges);
            let (mut found, mut callees) = (FxHashSet::default(), FxHashSet::default());
            for edge in edges {
                found.extend(own(edge).into_iter().filter(|it| !self.framed.contains(it)));
                callees.extend(edge.call.as_ref().map(|call| call.routine));
            }
            (found, callees)
        };
        let direct: Vec<_> = self.routines.iter().skip(1).map(summary).collect();
        let closure = |first: usize| {
            let (mut seen, mut open, mut all) = (FxHashSet::default(), vec![first], Vec::new());
            while let Some(routine) = open.pop() {
                if routine > 0 && seen.insert(routine) {
                    all.extend(direct[routine - 1].0.iter().copied());
                    open.extend(&direct[routine - 1].1);
                }
            }
            all.sort_unstable();
            all.dedup();
            all
        };
        (0..self.routines.len()).map(closure).collect()
    }
}
