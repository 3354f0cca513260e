//! The union of polyhedra at a loop head, an entry or an exit. The first few are kept as they come.
//! Later ones are sorted by some tests, and joined and widened with others of their sort.

use rustc_hash::FxHashMap;
use wherefore_flow::{Edge, Flow, NodeId};
use wherefore_integer::Int;
use wherefore_polyhedra::{Constraint, Polyhedron};
use wherefore_smt::{Node, Term, Terms};

use super::FactId;
use crate::engine::cegar::image::{Imager, constraint};
use crate::engine::cegar::precision::Level;
use crate::tuning::{JOINS_BEFORE_WIDENING, MAX_WIDENINGS};

const MAX_COMPARISONS: usize = 40;
const MAX_GHOST_TESTS: usize = 8;

/// The outcomes of the tests, and what is known of remainders and ghost cells.
type Sort = (Vec<bool>, Vec<Option<Int>>);

struct Member {
    polyhedron: Polyhedron,
    fact: FactId,
    sort: Option<Sort>,
    joins: usize,
}

pub(super) struct Cutpoint {
    members: Vec<Member>,
    delay: usize,
    tests: Vec<Constraint>,
    thresholds: Vec<Constraint>,
    remainders: Vec<Term>,
    ghost_cells: Vec<Term>,
}

impl Cutpoint {
    pub(super) fn all(
        flow: &Flow,
        terms: &mut Terms,
        atoms: &[Vec<Term>],
        level: Level,
    ) -> FxHashMap<NodeId, Self> {
        let loops: FxHashMap<_, _> =
            flow.loops().into_iter().map(|nodes| (nodes[0], nodes)).collect();
        let everywhere = comparisons(terms, flow.edges());
        let cutpoint = |node: NodeId| {
            let (atoms, own) = (
                &atoms[node],
                loops.get(&node).into_iter().flatten().flat_map(|&it| &flow.nodes[it].edges),
            );
            let is_ghostly = |atom: &Term| matches!(terms.node(*atom), Node::Read(_, index) if flow.ghosts.contains(&index[0]));
            let ghost_cells: Vec<_> = atoms.iter().copied().filter(is_ghostly).collect();
            let mut tests = ghost_tests(terms, &ghost_cells, own.clone(), atoms);
            let mut found: Vec<Constraint> = Vec::new();
            for comparison in comparisons(terms, own).iter().chain(&everywhere) {
                found
                    .extend(constraint(terms, *comparison, atoms).filter(|it| !found.contains(it)));
                found.truncate(MAX_COMPARISONS);
            }
            let mut thresholds = Vec::new();
            for test in found.iter().chain(&tests) {
                let sides = [test.expression.clone(), test.expression.negated()];
                let shifted =
                    sides.iter().flat_map(|side| [-1, 0, 1].map(|by| side.shifted(&by.into())));
                thresholds.extend(shifted.map(Constraint::non_negative));
            }
            let mut sides = Vec::new();
            for side in found.iter().flat_map(Constraint::inequalities) {
                let is_new = !sides.contains(&side)
                    && !sides.contains(&Constraint::negative(&side.expression));
                sides.extend(is_new.then_some(side));
            }
            tests.extend(sides.into_iter().take(level.tests));
            let remainders = atoms
                .iter()
                .copied()
                .filter(|&it| matches!(terms.node(it), Node::Modulo(..)))
                .collect();
            (
                node,
                Self {
                    members: Vec::new(),
                    delay: level.delay,
                    tests,
                    thresholds,
                    remainders,
                    ghost_cells,
                },
            )
        };
        flow.cutpoints().into_iter().map(cutpoint).collect()
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (&Polyhedron, FactId)> {
        self.members.iter().map(|member| (&member.polyhedron, member.fact))
    }

    fn has(&self, imager: &mut Imager<'_>, polyhedron: &Polyhedron) -> bool {
        imager.effort += self.members.len() / 16;
        self.members.iter().rev().any(|member| member.polyhedron.includes(polyhedron))
    }

    /// Makes the union include the polyhedron, and gives the members that are new.
    pub(super) fn absorb(
        &mut self,
        imager: &mut Imager<'_>,
        polyhedron: Polyhedron,
        fact: FactId,
    ) -> Vec<Polyhedron> {
        if self.has(imager, &polyhedron) {
            return Vec::new();
        }
        if self.delay > 0 {
            self.delay -= 1;
            self.members.push(Member {
                polyhedron: polyhedron.clone(),
                fact,
                sort: None,
                joins: 0,
            });
            return vec![polyhedron];
        }
        let mut pieces = vec![(polyhedron, Vec::new())];
        for test in &self.tests {
            let sides = [(true, test.clone()), (false, Constraint::negative(&test.expression))];
            let both = pieces.iter().flat_map(|piece| sides.iter().map(move |side| (piece, side)));
            let cut = both.filter_map(|((piece, outcomes), (outcome, side))| {
                Some((
                    imager.constrain(piece.clone(), side)?,
                    [&outcomes[..], &[*outcome]].concat(),
                ))
            });
            pieces = cut.collect();
            if imager.effort > imager.limit {
                return Vec::new();
            }
        }
        let mut news = Vec::new();
        for (piece, outcomes) in pieces {
            if !self.has(imager, &piece) {
                news.push(self.join(imager, piece, outcomes, fact));
            }
        }
        news
    }

    fn join(
        &mut self,
        imager: &mut Imager<'_>,
        mut piece: Polyhedron,
        outcomes: Vec<bool>,
        fact: FactId,
    ) -> Polyhedron {
        let is_bound =
            |cell: &Term| piece.dimensions().any(|it| it == cell.index()).then_some(Int::ZERO);
        let remainders = self.remainders.iter().map(|it| piece.value(it.index()).cloned());
        let sort =
            Some((outcomes, remainders.chain(self.ghost_cells.iter().map(is_bound)).collect()));
        let mut joins = 0;
        if let Some(at) = self.members.iter().position(|member| member.sort == sort) {
            let old = self.members.remove(at);
            let hull = imager.hull([&old.polyhedron, &piece].into_iter());
            joins = old.joins + 1;
            piece = match joins {
                ..=JOINS_BEFORE_WIDENING => hull,
                _ if joins <= MAX_WIDENINGS => old.polyhedron.widen(&hull, &self.thresholds),
                _ if joins <= 2 * MAX_WIDENINGS => old.polyhedron.widen(&hull, &[]),
                _ => Polyhedron::default(),
            };
        }
        self.members.retain(|member| member.sort.is_some() || !piece.includes(&member.polyhedron));
        self.members.push(Member { polyhedron: piece.clone(), fact, sort, joins });
        piece
    }
}

/// Those that guard goals come last, since they make good thresholds and poor tests.
fn comparisons<'a>(terms: &Terms, edges: impl Iterator<Item = &'a Edge> + Clone) -> Vec<Term> {
    let conditions = edges
        .clone()
        .flat_map(|edge| &edge.conditions)
        .filter(|it| !terms.is_range_check(it.holds));
    let (goals, others): (Vec<&wherefore_flow::Condition>, Vec<_>) =
        conditions.partition(|it| it.otherwise.is_some());
    let values = edges.flat_map(|edge| &edge.updates).map(|update| update.1);
    let mut all = terms.subterms(others.iter().map(|it| it.holds).chain(values));
    all.extend(terms.subterms(goals.iter().map(|it| it.holds)));
    all.retain(|&term| matches!(terms.node(term), Node::AtMostZero(_) | Node::IsZero(_)));
    all
}

/// Whether each ghost is negative, and how it compares with the indices that the loop uses.
fn ghost_tests<'a>(
    terms: &mut Terms,
    cells: &[Term],
    edges: impl Iterator<Item = &'a Edge>,
    atoms: &[Term],
) -> Vec<Constraint> {
    let index_of = |term: &Term| match terms.node(*term) {
        Node::Read(_, index) | Node::Write(_, index, _) => Some(index.to_vec()),
        _ => None,
    };
    let used: Vec<_> =
        terms.subterms(edges.flat_map(Edge::terms)).iter().filter_map(index_of).collect();
    let (kept, mut tests) = (cells.iter().filter_map(index_of).collect::<Vec<_>>(), Vec::new());
    for ghosts in kept {
        let mut comparisons: Vec<_> =
            ghosts.iter().map(|&ghost| terms.less(ghost, Term::ZERO)).collect();
        for (&ghost, &at) in
            used.iter().filter(|it| it.len() == ghosts.len()).flat_map(|it| ghosts.iter().zip(it))
        {
            comparisons.extend([terms.less(ghost, at), terms.at_most(ghost, at)]);
        }
        for comparison in comparisons {
            tests.extend(constraint(terms, comparison, atoms).filter(|it| !tests.contains(it)));
        }
    }
    tests.truncate(MAX_GHOST_TESTS);
    tests
}
