//! Sums, extrema and bit operations over the first cells of arrays, with which a lemma can speak of
//! a whole array's content.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use wherefore_integer::Int;

use super::{Fold, Node, Range, Substitution, Term, Terms};
use crate::tuning::MAX_DIVISION_PAIRS;

/// No array is longer than 2 to this power.
const MAX_LENGTH_BITS: u32 = 80;

/// What is combined, and how. The body reads arrays only where one index is the counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// `None` for a sum.
    pub op: Option<Fold>,
    /// The result for no cells, which every other includes.
    pub neutral: Term,
    pub counter: Term,
    /// The position of the counter among the indices.
    pub axis: usize,
    /// The other variables of the body.
    pub parameters: Arc<[Term]>,
    pub body: Term,
}

/// A [`Reduction`] for each value of its counter from 0 to before `end`. The solver knows no more
/// of it than that it is a function: see [`Terms::reduction_axioms`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reduce {
    pub(crate) definition: usize,
    /// For the parameters.
    pub arguments: Arc<[Term]>,
    pub end: Term,
    /// The body with the arguments put in. It follows from them, and is no operand.
    pub each: Term,
}

impl Reduction {
    /// Whether what one cell has added can be taken out again.
    fn has_inverses(&self) -> bool {
        matches!(self.op, None | Some(Fold::BitXor))
    }
}

impl Terms {
    pub fn reduction(&self, reduce: &Reduce) -> &Reduction {
        &self.reductions[reduce.definition]
    }

    /// The sum of the cells from 0 to before `end`, of an array of one dimension.
    pub fn prefix(&mut self, array: Term, end: Term) -> Term {
        if self.variable(array).is_none() {
            let parameter = self.declare("$array", self.range(array).clone(), 1);
            let sum = self.prefix(parameter, end);
            return self.substitute(sum, &mut Substitution::from_iter([(parameter, array)]));
        }
        let counter = self.counter(0);
        let cell = self.read(array, &[counter]);
        self.reduce(None, counter, cell, end).expect("a cell at the counter")
    }

    /// `body` for each value of the variable from 0 to before `end`, combined by `op` or else
    /// added. `None` unless it reads cells, all of them with the variable as one and the same index.
    pub fn reduce(
        &mut self,
        op: Option<Fold>,
        variable: Term,
        body: Term,
        end: Term,
    ) -> Option<Term> {
        let axis = self.axis(body, variable)?;
        let counter = self.counter(axis);
        let body = self.substitute(body, &mut Substitution::from_iter([(variable, counter)]));
        let mut parameters = self.variables_in([body]);
        parameters.retain(|&it| it != counter);
        let neutral = self.neutral(op, &self.range(body).clone());
        let reduction =
            Reduction { op, neutral, counter, axis, parameters: parameters.clone().into(), body };
        let definition =
            self.reductions.iter().position(|it| *it == reduction).unwrap_or_else(|| {
                self.reductions.push(reduction);
                self.reductions.len() - 1
            });
        Some(self.instance(definition, parameters, end))
    }

    /// The number that leaves each value of the range as it is.
    pub fn neutral(&mut self, op: Option<Fold>, range: &Range) -> Term {
        self.number(match op {
            Some(Fold::Minimum) => range.max.clone(),
            Some(Fold::Maximum) => range.min.clone(),
            Some(Fold::BitAnd) if range.min.is_negative() => Int::MINUS_ONE,
            Some(Fold::BitAnd) => Int::power_of_two(range.signed_bits() - 1) - &Int::ONE,
            _ => Int::ZERO,
        })
    }

    pub fn combine(&mut self, op: Option<Fold>, a: Term, b: Term) -> Term {
        match op {
            Some(op) => self.fold(op, a, b),
            None => self.add(a, b),
        }
    }

    /// Each axis has its own, so that nested reductions keep theirs apart.
    fn counter(&mut self, axis: usize) -> Term {
        while self.counters.len() <= axis {
            let name = format!("${}", "ijpq".chars().nth(self.counters.len()).unwrap_or('r'));
            let counter = self.declare(name, Range::new(0, Int::power_of_two(MAX_LENGTH_BITS)), 0);
            self.counters.push(counter);
        }
        self.counters[axis]
    }

    fn axis(&self, body: Term, variable: Term) -> Option<usize> {
        let axis_in = |term: Term| match self.node(term) {
            Node::Read(_, index) => Some(index.iter().position(|&it| it == variable)),
            Node::Reduce(inner) => {
                let Reduction { body, parameters, .. } = self.reduction(inner);
                let at = inner.arguments.iter().position(|&it| it == variable);
                Some(at.and_then(|at| self.axis(*body, parameters[at])))
            }
            Node::Write(..) | Node::Filled(_) => Some(None),
            _ => None,
        };
        let mut axes = self.subterms([body]).into_iter().filter_map(axis_in);
        let first = axes.next()?;
        first.filter(|_| axes.all(|it| it == first))
    }

    /// The body at one index.
    fn element(&mut self, definition: usize, arguments: &[Term], index: Term) -> Term {
        let Reduction { counter, parameters, body, .. } = &self.reductions[definition];
        let pairs = parameters.iter().copied().zip(arguments.iter().copied());
        let mut known = pairs.chain([(*counter, index)]).collect();
        self.substitute(*body, &mut known)
    }

    /// The same where the index counts, and else what changes nothing.
    fn share(&mut self, definition: usize, arguments: &[Term], index: Term, end: Term) -> Term {
        let (counts, element) =
            (self.within(index, end), self.element(definition, arguments, index));
        self.choose(counts, element, self.reductions[definition].neutral)
    }

    pub(super) fn instance(&mut self, definition: usize, arguments: Vec<Term>, end: Term) -> Term {
        let reduction = self.reductions[definition].clone();
        if !self.range(end).max.is_positive() {
            return reduction.neutral;
        }
        for (at, &argument) in arguments.iter().enumerate() {
            let with = |array| [&arguments[..at], &[array], &arguments[at + 1..]].concat();
            match self.node(argument).clone() {
                Node::Choice(condition, then, otherwise) if self.is_array(argument) => {
                    let [a, b] =
                        [then, otherwise].map(|it| self.instance(definition, with(it), end));
                    return self.choose(condition, a, b);
                }
                Node::Write(before, index, _) if reduction.has_inverses() => {
                    let (earlier, index) = (with(before), index[reduction.axis]);
                    let [new, old] =
                        [&arguments, &earlier].map(|it| self.element(definition, it, index));
                    let old = if reduction.op.is_none() { self.negate(old) } else { old };
                    let (counts, change) =
                        (self.within(index, end), self.combine(reduction.op, new, old));
                    let change = self.choose(counts, change, Term::ZERO);
                    let rest = self.instance(definition, earlier, end);
                    return self.combine(reduction.op, rest, change);
                }
                _ => {}
            }
        }
        let each = self.element(definition, &arguments, reduction.counter);
        if reduction.op.is_none() && !self.variables_in([each]).contains(&reduction.counter) {
            let count = self.fold(Fold::Maximum, end, Term::ZERO);
            return self.multiply(count, each);
        }
        let longest = self.number(Int::power_of_two(MAX_LENGTH_BITS));
        let end = self.fold(Fold::Minimum, end, longest);
        self.intern(Node::Reduce(Arc::new(Reduce {
            definition,
            arguments: arguments.into(),
            end,
            each,
        })))
    }

    pub(super) fn reduced_range(&self, reduce: &Reduce) -> Range {
        let (reduction, each) = (self.reduction(reduce), self.range(reduce.each));
        let Some(op) = reduction.op else {
            return each.times(&self.range(reduce.end).hull(&Range::new(0, 0)));
        };
        let all = each.hull(self.range(reduction.neutral));
        all.folded(op, &all)
    }

    /// The definitions of the reductions in these formulas, at the cells that the formulas touch.
    pub fn reduction_axioms(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        let mut all = self.subterms(formulas);
        let mut axioms = Vec::new();
        // What an outer reduction unfolds to has inner ones, which were defined earlier.
        for definition in (0..self.reductions.len()).rev() {
            let own = self.instances(definition, &all);
            let start = axioms.len();
            if !self.reductions[definition].has_inverses() {
                axioms.extend(self.split_at_writes(&own));
            }
            let mut ends = BTreeMap::<Vec<Term>, Vec<Term>>::new();
            for (_, reduce) in own {
                ends.entry(reduce.arguments.to_vec()).or_default().push(reduce.end);
            }
            for (arguments, ends) in ends {
                axioms.extend(self.unfolded(definition, &arguments, &ends, &all));
            }
            if axioms.len() > start && self.is_nested(definition) {
                all = self.subterms(all.into_iter().chain(axioms[start..].iter().copied()));
            }
        }
        axioms.extend(self.consistent_divisions(&all));
        self.and(axioms)
    }

    /// A sum is often wrapped or divided, and Z3 is slow to see that equals divide alike.
    fn consistent_divisions(&mut self, all: &[Term]) -> Vec<Term> {
        let (mut reduces, mut divisions) = (FxHashSet::default(), Vec::new());
        for &term in all {
            let mut has_reduce = matches!(self.node(term), Node::Reduce(_));
            self.node(term).for_each_operand(|it| has_reduce |= reduces.contains(&it));
            reduces.extend(has_reduce.then_some(term));
            if let Node::Quotient(a, b) | Node::Modulo(a, b) = *self.node(term) {
                divisions.push((term, (matches!(self.node(term), Node::Modulo(..)), b), a));
            }
        }
        let pairs = divisions
            .iter()
            .enumerate()
            .flat_map(|(at, a)| divisions[..at].iter().map(move |b| (a, b)));
        let pairs =
            pairs.filter(|(a, b)| a.1 == b.1 && (reduces.contains(&a.0) || reduces.contains(&b.0)));
        let fact = |(a, b): (&(Term, _, Term), &(Term, _, Term))| {
            let (same, equal) = (self.equal(a.2, b.2), self.equal(a.0, b.0));
            self.implies(same, equal)
        };
        pairs.take(MAX_DIVISION_PAIRS).map(fact).collect()
    }

    fn instances(&self, definition: usize, all: &[Term]) -> Vec<(Term, Arc<Reduce>)> {
        let instance = |&term: &Term| match self.node(term) {
            Node::Reduce(reduce) if reduce.definition == definition => Some((term, reduce.clone())),
            _ => None,
        };
        all.iter().filter_map(instance).collect()
    }

    fn is_nested(&self, definition: usize) -> bool {
        let inside = self.subterms([self.reductions[definition].body]);
        inside.into_iter().any(|it| matches!(self.node(it), Node::Reduce(_)))
    }

    /// The arguments without their writes, and the indices of those.
    fn unwritten(&self, arguments: &[Term]) -> (Vec<Term>, Vec<Arc<[Term]>>) {
        let (mut roots, mut indices) = (arguments.to_vec(), Vec::new());
        for root in &mut roots {
            while let Node::Write(before, index, _) = self.node(*root) {
                indices.push(index.clone());
                *root = *before;
            }
        }
        (roots, indices)
    }

    /// One more cell adds its element. A nested reduction has no cells of its own, and is unfolded
    /// at its ends.
    fn unfolded(
        &mut self,
        definition: usize,
        arguments: &[Term],
        ends: &[Term],
        all: &[Term],
    ) -> Vec<Term> {
        let Reduction { op, neutral, axis, .. } = self.reductions[definition];
        let (arrays, _) = self.unwritten(arguments);
        let read = |&term: &Term| match self.node(term) {
            Node::Read(array, index) if arrays.contains(array) => Some(index[axis]),
            _ => None,
        };
        let points = if self.is_nested(definition) {
            ends.to_vec()
        } else {
            all.iter().filter_map(read).collect()
        };
        let mut axioms = Vec::new();
        for &end in ends.iter().chain(&points) {
            let whole = self.instance(definition, arguments.to_vec(), end);
            let (is_empty, is_neutral) = (self.at_most_zero(end), self.equal(whole, neutral));
            axioms.push(self.implies(is_empty, is_neutral));
        }
        let longest = self.number(Int::power_of_two(MAX_LENGTH_BITS));
        for point in points {
            let next = self.offset(point, 1);
            let [shorter, longer] =
                [point, next].map(|it| self.instance(definition, arguments.to_vec(), it));
            let element = self.element(definition, arguments, point);
            let extended = self.combine(op, shorter, element);
            let (counts, grows) = (self.within(point, longest), self.equal(longer, extended));
            axioms.push(self.implies(counts, grows));
        }
        axioms
    }

    /// Each is made of the cells that any of them has written, and of a rest that they share.
    /// Without inverses an element may count twice, so the indices need not differ.
    fn split_at_writes(&mut self, all: &[(Term, Arc<Reduce>)]) -> Vec<Term> {
        let (mut points, mut members) = (Vec::new(), Vec::new());
        for (term, reduce) in all {
            let (roots, indices) = self.unwritten(&reduce.arguments);
            points.extend(indices.iter().map(|it| it[self.reduction(reduce).axis]));
            let root = self.instance(reduce.definition, roots.clone(), reduce.end);
            members.extend(
                [(*term, reduce.arguments.to_vec()), (root, roots.clone())]
                    .map(|it| (it, roots.clone(), reduce)),
            );
        }
        points.sort_unstable();
        points.dedup();
        let (mut rests, mut axioms) = (BTreeMap::<(Vec<Term>, Term), Term>::new(), Vec::new());
        for ((term, arguments), roots, reduce) in members.into_iter().filter(|_| !points.is_empty())
        {
            let root = self.instance(reduce.definition, roots.clone(), reduce.end);
            let range = self.range(root).clone();
            let mut whole = *rests
                .entry((roots, reduce.end))
                .or_insert_with(|| self.declare("$rest", range, 0));
            for &point in &points {
                let share = self.share(reduce.definition, &arguments, point, reduce.end);
                whole = self.combine(self.reduction(reduce).op, whole, share);
            }
            axioms.push(self.equal(term, whole));
        }
        for (at, ((roots, end), &rest)) in rests.iter().enumerate() {
            for ((_, other_end), &other) in rests.iter().take(at).filter(|it| it.0.0 == *roots) {
                let (is_as_long, is_same) = (self.equal(*end, *other_end), self.equal(rest, other));
                axioms.push(self.implies(is_as_long, is_same));
            }
        }
        axioms
    }

    /// That reductions of one kind with equal numbers for arguments are equal.
    pub(crate) fn consistent_reductions(&mut self, all: &[Term]) -> Vec<Term> {
        let mut facts = Vec::new();
        for definition in 0..self.reductions.len() {
            let own = self.instances(definition, all);
            for (at, (term, reduce)) in own.iter().enumerate() {
                for (other_term, other) in &own[..at] {
                    let pairs = reduce
                        .arguments
                        .iter()
                        .zip(&*other.arguments)
                        .chain([(&reduce.end, &other.end)]);
                    let same = |(&a, &b)| {
                        if self.is_array(a) { Self::boolean(a == b) } else { self.equal(a, b) }
                    };
                    let same = Vec::from_iter(pairs.map(same));
                    let (same, equal) = (self.and(same), self.equal(*term, *other_term));
                    facts.push(self.implies(same, equal));
                }
            }
        }
        facts
    }
}
