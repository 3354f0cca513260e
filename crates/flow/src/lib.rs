//! The flow: a program as guarded parallel assignments over integers and arrays. It has no
//! pointers, types or faults left, and is what every symbolic engine works on. [`Step`] turns one
//! round of a main loop into a circuit.
//!
//! Internal to Wherefore: the API may change in any release.
mod build;
mod compact;
mod layout;
mod liveness;
pub mod operators;
mod order;
mod propagate;
mod step;
mod subject;
mod subsume;
mod tuning;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{BlockId, FloatOp, ProcId, Type, VarId};
use wherefore_smt::{Range, Term, Terms};
use wherefore_source::Span;
use wherefore_system::Budget;

pub use layout::{Column, Layout};
pub use order::{Component, Point};
pub use step::{Cycle, Read, Step};
pub use subject::{Obstacle, Subject, Unbuilt};

pub type NodeId = usize;

/// Where edges lead that no run completes.
pub const NOWHERE: NodeId = 0;

/// An end of a run that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Goal {
    Property(usize),
    /// One of [`Flow::obstacles`]. No property holds unless all are out of reach.
    Obstacle(usize),
}

/// The run ends unless this holds.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub holds: Term,
    pub otherwise: Option<Goal>,
}

/// Variables that take new, arbitrary values each time that an edge is passed.
#[derive(Clone, Debug)]
pub struct Input {
    pub variables: Vec<Term>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Statement,
    /// The cells of a variable, or of an allocated object, before they are written.
    Content(Option<VarId>, Arc<Layout>),
    /// Nothing that a replay can steer.
    Hidden,
    /// Only in a [`Step`]: the result, of this type, of an operation on these terms.
    Float(FloatOp, Type, [Term; 2]),
}

impl Input {
    fn operands(&self) -> &[Term] {
        if let Origin::Float(_, _, operands) = &self.origin { operands } else { &[] }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub routine: usize,
    /// Parameters and their values.
    pub arguments: Vec<(Term, Term)>,
}

/// All terms speak of the state before the edge. An edge with a call has nothing else.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub to: NodeId,
    pub conditions: Vec<Condition>,
    pub updates: Vec<(Term, Term)>,
    pub inputs: Vec<Input>,
    pub call: Option<Call>,
}

impl Edge {
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let arguments = self.call.iter().flat_map(|call| &call.arguments);
        let values = self.updates.iter().chain(arguments).map(|pair| pair.1);
        let operands = self.inputs.iter().flat_map(Input::operands).copied();
        self.conditions.iter().map(|condition| condition.holds).chain(values).chain(operands)
    }

    pub fn input_variables(&self) -> impl Iterator<Item = Term> {
        self.inputs.iter().flat_map(|input| input.variables.iter().copied())
    }

    /// Rewrites every term, and drops what that makes pointless.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(Term) -> Term) {
        self.conditions.iter_mut().for_each(|it| it.holds = rewrite(it.holds));
        let arguments = self.call.iter_mut().flat_map(|call| &mut call.arguments);
        self.updates.iter_mut().chain(arguments).for_each(|pair| pair.1 = rewrite(pair.1));
        for input in &mut self.inputs {
            if let Origin::Float(_, _, operands) = &mut input.origin {
                *operands = operands.map(&mut rewrite);
            }
        }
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
pub struct Node {
    /// At most two. The first conditions of two are each other's negation, and have no goal.
    pub edges: Vec<Edge>,
    /// The variables whose values matter here, rising.
    pub live: Vec<Term>,
    /// Set where a proof needs an invariant.
    pub point: Option<Point>,
    /// The position in the order of [`Routine::order`].
    pub rank: usize,
    pub procedure: ProcId,
    /// The block that starts here.
    pub block: Option<BlockId>,
    pub span: Span,
}

/// A procedure that is not inlined.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub entry: NodeId,
    pub exit: NodeId,
    /// What the caller sees of a call: shared variables that it may write, and the result.
    pub changes: Vec<Term>,
    /// Variables that keep another's value at the entry, each with that other.
    pub copies: Vec<(Term, Term)>,
    pub order: Vec<Component>,
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Engines add to copies of this arena.
    pub terms: Terms,
    pub nodes: Vec<Node>,
    /// A run starts in the first.
    pub routines: Vec<Routine>,
    pub obstacles: Vec<Obstacle>,
    /// Indices that stand for every cell. An invariant holds for all their values.
    pub ghosts: [Term; 4],
    /// The source variable of each integer variable that is one.
    pub scalars: FxHashMap<Term, VarId>,
    /// The length of each dimension of the arrays whose size is fixed.
    extents: FxHashMap<Term, Arc<[u64]>>,
    /// Terms that matter wherever a run ends at a property, and at the node `probed`.
    probes: Vec<Term>,
    probed: Option<NodeId>,
    /// The variables that hold the lengths of objects.
    pub lengths: FxHashSet<Term>,
    /// The procedures of which there is just one copy.
    pub unique: FxHashSet<ProcId>,
    /// Variables of which a call has its own.
    framed: FxHashSet<Term>,
}

impl Flow {
    pub fn of(subject: Subject<'_>, budget: &Budget) -> Result<Self, Unbuilt> {
        let mut flow = build::build(subject, None, budget)?;
        for _ in 0..2 {
            flow.compact(budget)?;
            flow.subsume(budget)?;
            flow.prune(budget)?;
            flow.propagate(budget)?;
        }
        flow.compact(budget)?;
        flow.prune(budget)?;
        flow.arrange(budget)?;
        Ok(flow)
    }

    fn new() -> Self {
        let mut terms = Terms::default();
        let ghosts =
            ["$k", "$l", "$m", "$n"].map(|it| terms.declare(it, Range::new(i64::MIN, i64::MAX), 0));
        Self { terms, nodes: vec![Node::default()], ghosts, ..Self::default() }
    }

    pub fn start(&self) -> NodeId {
        self.routines[0].entry
    }

    /// The number of cells of an array, if that is fixed.
    pub fn size(&self, array: Term) -> Option<u64> {
        Some(self.extents.get(&array)?.iter().fold(1, |all, &next| next.saturating_mul(all)))
    }

    pub fn call_at(&self, node: NodeId) -> &Call {
        self.nodes[node].edges[0].call.as_ref().expect("a node with a call")
    }

    /// The variable of which this one keeps the old value, or else this one.
    pub fn original(&self, variable: Term) -> Term {
        self.routines
            .iter()
            .flat_map(|it| &it.copies)
            .find(|it| it.0 == variable)
            .map_or(variable, |it| it.1)
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.nodes.iter().flat_map(|node| &node.edges)
    }

    /// The nodes that need an invariant, in the order in which runs meet them.
    pub fn cutpoints(&self) -> Vec<NodeId> {
        let mut all: Vec<_> =
            (0..self.nodes.len()).filter(|&it| self.nodes[it].point.is_some()).collect();
        all.sort_by_key(|&node| self.nodes[node].rank);
        all
    }

    /// The nodes of a routine that edges lead to from `start`, in reverse postorder.
    fn reachable(&self, start: NodeId) -> Vec<NodeId> {
        let targets = |node: NodeId| self.nodes[node].edges.iter().map(|edge| edge.to);
        let inner = |node| targets(node).filter(|&to| to != NOWHERE);
        wherefore_graph::reverse_postorder(self.nodes.len(), start, inner)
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
