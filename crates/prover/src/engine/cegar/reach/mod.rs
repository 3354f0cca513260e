//! The model checker for linear programs. A polyhedron at a node of a routine is a path edge: it
//! relates the values at the entry to those here. One at the exit is a summary edge, and serves
//! every call.

mod calls;
mod cutpoint;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wherefore_flow::{Edge, Flow, Goal, NOWHERE, NodeId};
use wherefore_polyhedra::{Polyhedron, Union};
use wherefore_smt::{Node, Substitution, Term, Terms};

use super::image::{self, AFTER, Imager};
use super::precision::{Level, Precision};
use crate::proof::Invariants;
use crate::worker::{GiveUp, Worker};
use cutpoint::Cutpoint;

use crate::tuning::{MAX_TRACE_STEPS, MAX_WAITING};

type FactId = usize;

/// How a polyhedron came about.
#[derive(Clone, Copy)]
enum Fact {
    Start,
    /// From an earlier fact, over the edge of a node with this position.
    Step(FactId, NodeId, usize),
    /// Into the routine that a node calls.
    Enter(FactId, NodeId),
    /// Over a node's call, by the summary with the second fact.
    Return(FactId, NodeId, FactId),
}

#[derive(Clone, Copy)]
pub(super) enum Move {
    Step(NodeId, usize),
    Enter(NodeId),
    Leave,
    /// A whole call, of which nothing is known.
    Skip(NodeId),
}

pub(super) struct ErrorTrace {
    pub(super) goal: Goal,
    pub(super) moves: Vec<Move>,
}

pub(super) struct Reach<'a> {
    flow: &'a Flow,
    worker: &'a Worker<'a>,
    level: Level,
    imager: Imager<'a>,
    atoms: Vec<Vec<Term>>,
    facts: Vec<Fact>,
    /// By the rank of their node.
    waiting: BTreeMap<(usize, NodeId), Union<FactId>>,
    cutpoints: FxHashMap<NodeId, Cutpoint>,
    /// What has come to each node with a call.
    callers: BTreeMap<NodeId, Union<FactId>>,
    hits: BTreeMap<Goal, FactId>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(
        flow: &'a Flow,
        terms: &'a mut Terms,
        precision: &Precision,
        worker: &'a Worker<'a>,
    ) -> Self {
        let (atoms, level) = (precision.atoms(flow, terms), precision.level());
        let mut parts: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
        for atom in atoms.iter().flatten().copied().collect::<std::collections::BTreeSet<_>>() {
            if let Node::Read(whole, _) | Node::Modulo(whole, _) = terms.node(atom) {
                parts.entry(*whole).or_default().push(atom);
            }
        }
        let cutpoints = Cutpoint::all(flow, terms, &atoms, level);
        let imager = Imager { terms, parts, effort: 0, counted: 0, limit: level.effort, worker };
        let (waiting, callers, hits) = Default::default();
        Self {
            flow,
            worker,
            level,
            imager,
            atoms,
            facts: vec![Fact::Start],
            waiting,
            cutpoints,
            callers,
            hits,
        }
    }

    /// True if it has come to a fixed point. It stops sooner if it is `impatient` and has traces.
    pub(super) fn run(&mut self, impatient: bool) -> Result<bool, GiveUp> {
        self.add(self.flow.start(), Polyhedron::default(), 0);
        let mut deadline = None;
        while let Some(((_, node), waiting)) = self.waiting.pop_first() {
            for (polyhedron, fact) in waiting.into_members() {
                self.worker.poll_with(self.imager.terms)?;
                self.visit(node, &polyhedron, fact);
                if impatient && !self.hits.is_empty() {
                    deadline.get_or_insert(3 * self.imager.effort + 5000);
                }
                if self.imager.effort > self.imager.limit
                    || deadline.is_some_and(|it| self.imager.effort > it)
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn visit(&mut self, node: NodeId, polyhedron: &Polyhedron, fact: FactId) {
        if let Some(routine) = self.flow.routines.iter().position(|it| it.exit == node) {
            return self.publish(routine, polyhedron, fact);
        }
        for (position, edge) in self.flow.nodes[node].edges.iter().enumerate() {
            if edge.call.is_some() {
                return self.call(node, polyhedron, fact);
            }
            let step = self.derive(Fact::Step(fact, node, position));
            let pieces = self.pass(polyhedron, edge, step);
            if edge.to != NOWHERE {
                self.assign(pieces, &edge.updates, edge.to, step);
            }
        }
    }

    fn derive(&mut self, fact: Fact) -> FactId {
        self.facts.push(fact);
        self.facts.len() - 1
    }

    /// The parts that meet the edge's conditions. Notes the goals that other parts may reach.
    fn pass(&mut self, polyhedron: &Polyhedron, edge: &Edge, step: FactId) -> Vec<Polyhedron> {
        let mut pieces = vec![polyhedron.clone()];
        for condition in &edge.conditions {
            let goal = condition
                .otherwise
                .filter(|&it| !self.hits.contains_key(&it) && self.worker.board.is_open(it));
            if let Some(goal) = goal {
                let aimed = self.aim_ghosts(condition.holds);
                let aimed = self.imager.filter_all(pieces.clone(), aimed, true);
                if !self.imager.filter_all(aimed, condition.holds, false).is_empty() {
                    self.hits.insert(goal, step);
                }
            }
            if self.level.delay > 1 || !self.imager.terms.is_range_check(condition.holds) {
                pieces = self.imager.filter_all(pieces, condition.holds, true);
            }
        }
        pieces
    }

    /// The polyhedra are true of all ghosts, so also of those that are the indices read here.
    fn aim_ghosts(&mut self, condition: Term) -> Term {
        let (terms, mut free, mut aims) =
            (&mut *self.imager.terms, &self.flow.ghosts[..], Vec::new());
        for term in if self.level.has_ghosts { terms.subterms([condition]) } else { Vec::new() } {
            if let Node::Read(_, index) = terms.node(term)
                && index.iter().any(|&it| terms.as_number(it).is_none())
                && aims.iter().all(|aim: &(&[Term], Vec<Term>)| aim.1[..] != index[..])
                && let Some((ghosts, rest)) = free.split_at_checked(index.len())
            {
                aims.push((ghosts, index.to_vec()));
                free = rest;
            }
        }
        aims.retain(|aim| aim.1.iter().all(|&it| terms.range(aim.0[0]).includes(terms.range(it))));
        let equalities: Vec<_> =
            aims.iter().map(|(ghosts, index)| terms.same_index(ghosts, index)).collect();
        terms.and(equalities)
    }

    /// Takes the pieces through a parallel assignment to a node.
    fn assign(
        &mut self,
        mut pieces: Vec<Polyhedron>,
        updates: &[(Term, Term)],
        to: NodeId,
        fact: FactId,
    ) {
        let (mut known, mut changed): (Substitution, _) =
            (updates.iter().copied().collect(), Vec::new());
        for position in 0..if pieces.is_empty() { 0 } else { self.atoms[to].len() } {
            let atom = self.atoms[to][position];
            let value = self.imager.terms.substitute(atom, &mut known);
            if value != atom {
                changed.push(atom);
                pieces = self.imager.bind(pieces, atom.index() | AFTER, value);
            }
        }
        pieces.into_iter().for_each(|piece| self.land(piece, &changed, to, fact));
    }

    /// Forgets all but the node's atoms, of which the rising `changed` ones are marked `AFTER`.
    fn land(&mut self, mut piece: Polyhedron, changed: &[Term], to: NodeId, fact: FactId) {
        piece.retain(|dimension| {
            let atom = Term::from_index(dimension & !AFTER);
            self.atoms[to].binary_search(&atom).is_ok()
                && changed.binary_search(&atom).is_ok() == (dimension & AFTER != 0)
        });
        piece.rename(|dimension| dimension & !AFTER);
        self.add(to, piece, fact);
    }

    fn add(&mut self, node: NodeId, polyhedron: Polyhedron, fact: FactId) {
        let news = match self.cutpoints.get_mut(&node) {
            Some(cutpoint) => cutpoint.absorb(&mut self.imager, polyhedron, fact),
            None => vec![polyhedron],
        };
        for polyhedron in news {
            let waiting = self.waiting.entry((self.flow.nodes[node].rank, node)).or_default();
            self.imager.effort += waiting.members().len() / 8;
            waiting.insert(polyhedron, fact);
            if waiting.members().len() > MAX_WAITING.max(self.level.delay)
                && !self.cutpoints.contains_key(&node)
            {
                let hull = self.imager.hull(waiting.members().iter().map(|it| &it.0));
                waiting.insert(hull, fact);
            }
        }
    }

    pub(super) fn invariants(&mut self) -> Invariants {
        let terms = &mut *self.imager.terms;
        let lemmas = |(&node, cutpoint): (&NodeId, &Cutpoint)| {
            let cases: Vec<_> = cutpoint.members().map(|it| image::formula(terms, it.0)).collect();
            let any = terms.or(cases);
            (node, terms.conjuncts(any))
        };
        self.cutpoints.iter().map(lemmas).collect()
    }

    pub(super) fn traces(&self) -> Vec<ErrorTrace> {
        let trace = |(&goal, &fact): (&Goal, &FactId)| {
            let mut moves = Vec::new();
            if self.trace_back(fact, true, true, &mut moves).is_none() {
                moves.clear();
                self.trace_back(fact, true, false, &mut moves);
            }
            moves.reverse();
            ErrorTrace { goal, moves }
        };
        self.hits.iter().map(trace).collect()
    }

    /// Adds the moves that lead to a fact, last first: from the very start, or from the routine's.
    fn trace_back(
        &self,
        mut fact: FactId,
        is_whole: bool,
        opens_calls: bool,
        moves: &mut Vec<Move>,
    ) -> Option<()> {
        loop {
            let (earlier, last) = match self.facts[fact] {
                _ if opens_calls && moves.len() > MAX_TRACE_STEPS => return None,
                Fact::Step(earlier, node, position) => (earlier, Move::Step(node, position)),
                Fact::Enter(earlier, node) if is_whole => (earlier, Move::Enter(node)),
                Fact::Start | Fact::Enter(..) => return Some(()),
                Fact::Return(earlier, node, _) if !opens_calls => (earlier, Move::Skip(node)),
                Fact::Return(earlier, node, summary) => {
                    moves.push(Move::Leave);
                    self.trace_back(summary, false, true, moves)?;
                    (earlier, Move::Enter(node))
                }
            };
            moves.push(last);
            fact = earlier;
        }
    }
}
