//! What the text of the program suggests for lemmas.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::{Edge, Flow, NodeId};
use wherefore_integer::Int;
use wherefore_smt::{Node, Substitution, Term, Terms};

use super::reductions::{Loops, Reductions, with_holes};
use super::shrink::Shrunk;
use super::templates::templates;
use super::witnesses::{Witness, Witnesses};
use crate::proof::{Checker, at};
use crate::tuning::{MAX_HINTS, MAX_TERM_SIZE};
use crate::worker::GiveUp;

/// For the whole program.
#[derive(Default)]
pub(super) struct Hints {
    /// Lengths of objects that no goal depends on.
    idle: BTreeSet<Term>,
    /// Conditions that would keep runs from the goals.
    aims: Vec<Term>,
    comparisons: Vec<Term>,
    /// Conditions about cells at the ghosts.
    templates: Vec<Term>,
    /// The indices that each loop uses.
    indices: BTreeMap<NodeId, Vec<Vec<Term>>>,
    /// The comparisons in each loop.
    tests: BTreeMap<NodeId, Vec<Term>>,
    reductions: Reductions,
    witnesses: Witnesses,
}

/// Those that make sense at one node, with large constants as parameters.
pub(super) struct LocalHints {
    /// Counters and sizes first.
    pub(super) integers: Vec<Term>,
    /// How many of the integers are counters or sizes.
    pub(super) counters: usize,
    pub(super) arrays: Vec<Term>,
    /// Sums of arrays up to the indices and limits, and the cells at the indices.
    pub(super) sums: Vec<Term>,
    pub(super) aims: Vec<Term>,
    pub(super) comparisons: Vec<Term>,
    pub(super) templates: Vec<Term>,
    pub(super) indices: Vec<Vec<Term>>,
    /// The steps, beyond 1, in which subscripts go up or down.
    pub(super) strides: Vec<Int>,
    /// Whether some goal compares two cells.
    pub(super) compares_cells: bool,
    pub(super) has_matrix: bool,
    /// What indices are compared with anywhere.
    pub(super) limits: Vec<Term>,
    /// The same for each position of an index.
    pub(super) extents: Vec<Vec<Term>>,
}

pub(super) fn distinct<T: Ord + Clone>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    all.into_iter().filter(|it| seen.insert(it.clone())).collect()
}

pub(super) fn indices_in(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Vec<Term>> {
    distinct(terms.subterms(roots).into_iter().filter_map(|term| match terms.node(term) {
        Node::Read(_, index) | Node::Write(_, index, _) => Some(index.to_vec()),
        _ => None,
    }))
}

fn comparisons_in<'a>(terms: &Terms, edges: impl Iterator<Item = &'a Edge>) -> Vec<Term> {
    let mut all =
        terms.subterms(edges.flat_map(Edge::terms).filter(|&it| !terms.is_range_check(it)));
    all.retain(|&it| {
        matches!(terms.node(it), Node::AtMostZero(_) | Node::IsZero(_)) && !terms.is_range_check(it)
    });
    all
}

impl Hints {
    pub(super) fn gather(
        checker: &mut Checker<'_, '_>,
        witnesses: Witnesses,
    ) -> Result<Self, GiveUp> {
        let (flow, mut hints) = (checker.flow, Self { witnesses, ..Self::default() });
        hints.comparisons = comparisons_in(checker.terms, flow.edges());
        for nodes in flow.loops() {
            let edges = || nodes.iter().flat_map(|&node| &flow.nodes[node].edges);
            hints
                .indices
                .insert(nodes[0], indices_in(checker.terms, edges().flat_map(Edge::terms)));
            hints.tests.insert(nodes[0], comparisons_in(checker.terms, edges()));
        }
        for &Witness { head, counter, variable } in &hints.witnesses.all {
            let mut known = Substitution::from_iter([(counter, variable)]);
            let tests =
                hints.tests[&head].iter().map(|&it| checker.terms.substitute(it, &mut known));
            hints.comparisons.splice(..0, tests);
        }
        let goals =
            flow.edges().flat_map(|edge| &edge.conditions).filter(|it| it.otherwise.is_some());
        hints.aims = goals.flat_map(|it| checker.terms.conjuncts(it.holds)).collect();
        let mut asked_for = hints.aims.clone();
        let asked = checker.terms.variables_in(hints.aims.iter().copied());
        hints.idle = flow.lengths.iter().copied().filter(|it| !asked.contains(it)).collect();
        let (mut written, mut seen, mut essential) = (Vec::new(), Vec::new(), hints.aims.clone());
        let (mut arrivals, mut twins, mut premises) = (BTreeMap::new(), Vec::new(), Vec::new());
        for from in flow.cutpoints().into_iter().rev() {
            let segment = checker.segments(from, 1)?.remove(0);
            let terms = &mut *checker.terms;
            for &(_, when) in segment.hits.iter().take(MAX_HINTS) {
                let mut causes = terms.conjuncts(when);
                causes.retain(|&it| {
                    !terms.is_range_check(it) || hints.aims.iter().any(|&aim| terms.not(aim) == it)
                });
                causes.retain(|&it| hints.matters(terms, it));
                let [whole, core] = denials(terms, &causes);
                hints.aims.extend([whole, core]);
                essential.push(core);
                asked_for.push(core);
            }
            for arrival in &segment.arrivals {
                let live = &hints.witnesses.scopes[&arrival.node];
                let is_meant =
                    |it: &Term| terms.variables_in([*it]).iter().all(|it| live.contains(it));
                let later: Vec<_> = distinct(hints.aims.iter().copied())
                    .into_iter()
                    .filter(is_meant)
                    .take(MAX_HINTS)
                    .collect();
                hints.aims.extend(at(terms, arrival, &later));
                seen.extend(terms.conjuncts(arrival.guard));
                for &variable in live.iter().filter(|_| from == flow.start()) {
                    let Some(&value) = arrival.values.get(&variable) else { continue };
                    premises.extend(assumed(terms, arrival.guard, value, variable));
                }
                let first = written.len();
                for (&array, &value) in arrival
                    .values
                    .iter()
                    .filter(|it| flow.terms.is_array(*it.0) && live.contains(it.0))
                {
                    for index in indices_in(terms, [value]) {
                        let (before, after) =
                            (terms.read(array, &index), terms.read(value, &index));
                        written.extend((before != after).then_some((before, after)));
                        essential.extend(assumed(terms, arrival.guard, after, before));
                    }
                }
                twins.extend(relations(terms, &written[first..]));
            }
            arrivals.insert(from, segment.arrivals);
        }
        let terms = &mut *checker.terms;
        let loops = Loops { arrivals: &arrivals, tests: &hints.tests };
        hints.reductions = Reductions::gather(flow, terms, &loops, &distinct(asked_for));
        hints.aims.extend(written.iter().map(|&(cell, value)| terms.equal(cell, value)));
        let partial = partial(terms, &hints.aims, hints.tests.values().flatten());
        premises.retain(|&it| !terms.is_range_check(it));
        hints.aims.splice(..0, premises);
        hints.aims.extend(partial);
        hints.aims = distinct(hints.aims)
            .into_iter()
            .filter(|&it| terms.subterms([it]).len() <= MAX_TERM_SIZE)
            .collect();
        seen.extend(&hints.comparisons);
        seen.retain(|&it| !terms.is_range_check(it));
        essential.extend(twins);
        hints.templates = templates(flow, terms, &essential, &distinct(written), &distinct(seen));
        Ok(hints)
    }

    pub(super) fn at(
        &self,
        flow: &Flow,
        terms: &mut Terms,
        shrunk: &mut Shrunk,
        node: NodeId,
    ) -> LocalHints {
        let live = &self.witnesses.scopes[&node];
        let is_meant = |terms: &Terms, term: Term| {
            let is_known = |it: &Term| live.contains(it) || flow.ghosts.contains(it);
            self.matters(terms, term) && terms.variables_in([term]).iter().all(is_known)
        };
        let mut local = |terms: &mut Terms, all: &[Term]| -> Vec<Term> {
            let meant: Vec<_> = distinct(all.iter().copied())
                .into_iter()
                .filter(|&it| is_meant(terms, it))
                .take(MAX_HINTS)
                .collect();
            meant.into_iter().map(|it| shrunk.apply(terms, it)).collect()
        };
        let own_tests = self.tests.get(&node).cloned().unwrap_or_default();
        let mut comparisons = local(terms, &[&own_tests[..], &self.comparisons].concat());
        let (mut aims, templates) = (local(terms, &self.aims), local(terms, &self.templates));
        let Reductions { partial, total, .. } = &self.reductions;
        let own = self.indices.get(&node).map_or(&[][..], Vec::as_slice);
        let found = &self.reductions.sums(terms, own);
        let [found, partial, total] = [found, partial, total].map(|it| local(terms, it));
        let mut indices: Vec<Vec<Term>> = Vec::new();
        for index in self.indices.get(&node).into_iter().flatten() {
            indices.push(
                index.iter().map(|&it| local(terms, &[it]).pop().unwrap_or(Term::ZERO)).collect(),
            );
        }
        let mut subscripts = terms.variables_in(self.indices.values().flatten().flatten().copied());
        subscripts.retain(|&it| !terms.is_array(it));
        subscripts.extend(self.witnesses.all.iter().map(|it| it.variable));
        let mut extents = Vec::new();
        for position in 0..flow.ghosts.len() {
            let own = self.indices.values().flatten().filter_map(|it| it.get(position).copied());
            let own = terms.variables_in(own);
            let all =
                Vec::from_iter(self.comparisons.iter().flat_map(|&it| limits(terms, it, &own)));
            extents.push(local(terms, &all));
        }
        let limits: Vec<_> =
            self.comparisons.iter().flat_map(|&it| limits(terms, it, &subscripts)).collect();
        let limits = local(terms, &[&limits[..], &subscripts].concat());
        let is_plain = |&it: &Term| {
            matches!(terms.node(it), Node::AtMostZero(_)) && indices_in(terms, [it]).is_empty()
        };
        let steering =
            own_tests.iter().chain(self.tests.values().flatten()).copied().filter(is_plain);
        let mut integers: Vec<_> = shrunk.parameters.iter().map(|it| it.0).collect();
        integers.extend(
            steering
                .flat_map(|it| terms.variables_in([it]))
                .filter(|it| live.contains(it) && !self.idle.contains(it)),
        );
        integers.extend(
            flow.routines
                .iter()
                .flat_map(|it| &it.copies)
                .map(|it| it.0)
                .filter(|&it| live.contains(&it) && !terms.is_array(it)),
        );
        let counters = distinct(integers.iter().copied()).len();
        let (arrays, others): (Vec<_>, Vec<_>) = live.iter().partition(|&&it| terms.is_array(it));
        let integers = distinct(
            integers.into_iter().chain(others.into_iter().filter(|it| !self.idle.contains(it))),
        );
        let sums = distinct(sums(terms, &arrays, &indices, &limits).into_iter().chain(found));
        let has_matrix =
            arrays.iter().any(|&it| terms.variable(it).is_some_and(|it| it.dimensions > 1));
        // Polynomials over a matrix are fitted to the samples. The goals' own only slow Z3 down.
        for all in [&mut aims, &mut comparisons].into_iter().filter(|_| has_matrix) {
            all.retain(|&it| !terms.subterms([it]).into_iter().any(|it| terms.is_nonlinear(it)));
        }
        for index in
            indices.iter().filter(|it| terms.as_number(it[0]).is_none()).take(3).collect::<Vec<_>>()
        {
            aims.extend(with_holes(terms, &total, index, &integers[counters..]));
        }
        aims.extend([partial, total].concat());
        let compares_cells = self.aims.iter().any(|&it| {
            indices_in(terms, [it]).len() > 1
                && terms.variables_in([it]).iter().filter(|&&it| terms.is_array(it)).count() == 1
        });
        let strides = strides(flow, terms, &subscripts);
        LocalHints {
            strides,
            compares_cells,
            has_matrix,
            integers,
            counters,
            arrays,
            sums,
            aims,
            comparisons,
            templates,
            indices,
            limits,
            extents,
        }
    }

    fn matters(&self, terms: &Terms, term: Term) -> bool {
        terms.variables_in([term]).iter().all(|it| !self.idle.contains(it))
    }
}

fn sums(terms: &mut Terms, arrays: &[Term], indices: &[Vec<Term>], limits: &[Term]) -> Vec<Term> {
    let own = distinct(indices.iter().filter(|it| it.len() == 1).map(|it| it[0]));
    let ends = distinct(own.iter().take(2).chain(limits.iter().take(4)).copied());
    let (mut sums, mut cells) = (Vec::new(), Vec::new());
    for &array in arrays.iter().take(3) {
        if terms.variable(array).is_some_and(|it| it.dimensions == 1) {
            sums.extend(ends.iter().map(|&end| terms.prefix(array, end)));
            cells.extend(own.iter().take(1).map(|&at| terms.read(array, &[at])));
        }
    }
    [cells, sums].concat()
}

fn strides(flow: &Flow, terms: &mut Terms, subscripts: &[Term]) -> Vec<Int> {
    let updates =
        flow.edges().flat_map(|edge| &edge.updates).filter(|it| subscripts.contains(&it.0));
    let steps: Vec<_> = updates.map(|&(variable, value)| terms.subtract(value, variable)).collect();
    let steps = steps.into_iter().filter_map(|it| terms.as_number(it)).map(Int::abs);
    distinct(steps.filter(|it| *it > Int::ONE)).into_iter().take(2).collect()
}

/// That two cells which are written together, at different indices, are equal or cancel.
fn relations(terms: &mut Terms, written: &[(Term, Term)]) -> Vec<Term> {
    let [(a, _), (b, _)] = *written else { return Vec::new() };
    if indices_in(terms, [a]) == indices_in(terms, [b]) {
        return Vec::new();
    }
    let opposite = terms.negate(b);
    vec![terms.equal(a, b), terms.equal(a, opposite)]
}

/// What a guard says of an input that is stored in a cell or a variable, as conditions on that.
fn assumed(terms: &mut Terms, guard: Term, stored: Term, cell: Term) -> Vec<Term> {
    let mut conditions = terms.conjuncts(guard);
    conditions.retain(|&it| {
        terms.variable(stored).is_some() && terms.variables_in([it]).contains(&stored)
    });
    let mut known = Substitution::from_iter([(stored, cell)]);
    conditions.into_iter().map(|it| terms.substitute(it, &mut known)).collect()
}

/// The aims with a loop's counter in place of its limit: what is to be so at the end, so far.
fn partial<'a>(
    terms: &mut Terms,
    aims: &[Term],
    tests: impl Iterator<Item = &'a Term>,
) -> Vec<Term> {
    let mut found = Vec::new();
    for test in distinct(tests.copied()) {
        let Node::AtMostZero(inner) = *terms.node(test) else { continue };
        if let [(a, _), (b, _)] = terms.summands(inner).0[..] {
            for mut known in [(a, b), (b, a)].map(|it| Substitution::from_iter([it])) {
                found.extend(aims.iter().take(8).map(|&aim| terms.substitute(aim, &mut known)));
            }
        }
    }
    found
}

/// That not all of the causes hold, and the same without those that only keep indices in range.
fn denials(terms: &mut Terms, causes: &[Term]) -> [Term; 2] {
    let subscripts =
        terms.variables_in(indices_in(terms, causes.iter().copied()).into_iter().flatten());
    let is_essential = |&it: &Term| {
        !indices_in(terms, [it]).is_empty()
            || terms.variables_in([it]).iter().all(|it| !subscripts.contains(it))
    };
    let essential: Vec<_> = causes.iter().copied().filter(is_essential).collect();
    let both = [causes, &essential].map(|all| terms.and(all.iter().copied()));
    both.map(|it| terms.not(it))
}

/// What a comparison sets against a subscript, and the number after that.
pub(super) fn limits(terms: &mut Terms, comparison: Term, subscripts: &[Term]) -> Vec<Term> {
    let Node::AtMostZero(inner) = *terms.node(comparison) else { return Vec::new() };
    if !indices_in(terms, [inner]).is_empty() {
        return Vec::new();
    }
    let summands = terms
        .summands(inner)
        .0
        .into_iter()
        .filter(|it| it.1.abs().is_one() && subscripts.contains(&it.0));
    let limit = |(variable, sign): (Term, Int)| {
        let at_zero = terms.sum([(variable, Int::ONE), (inner, -&sign)], Int::ZERO);
        terms.offset(at_zero, i64::from(sign.is_one()))
    };
    summands.map(limit).collect()
}
