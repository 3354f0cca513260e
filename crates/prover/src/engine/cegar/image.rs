//! Terms and edges on polyhedra. What is not linear is split into cases, or else has any value.
//!
//! A dimension is the number of a term, and stands for that term's value before the edge. The
//! bounds of types stay out of the polyhedra, where they would double the vertices with each variable.

use rustc_hash::FxHashMap;
use wherefore_integer::Int;
use wherefore_polyhedra::{Constraint, Dimension, Linear, Polyhedron};
use wherefore_smt::{Fold, Node, Range, Term, Terms};

use crate::tuning::{MAX_CASES, MAX_QUOTIENTS, POLYHEDRA_WORK};
use crate::worker::Worker;

/// Marks the dimension of a term's value after the edge.
pub(super) const AFTER: Dimension = 1 << 31;
/// Marks the dimension of a callee's term at its entry.
pub(super) const AT_ENTRY: Dimension = 1 << 30;

type Cases = Vec<(Polyhedron, Linear)>;

pub(super) struct Imager<'a> {
    pub(super) terms: &'a mut Terms,
    /// The kept cells of each array, and the tracked remainders of each variable.
    pub(super) parts: FxHashMap<Term, Vec<Term>>,
    /// Operations so far. Beyond the limit every result is a quick and useless one.
    pub(super) effort: usize,
    /// The part of it that the budget has been told of.
    pub(super) counted: usize,
    pub(super) limit: usize,
    pub(super) worker: &'a Worker<'a>,
}

fn dimension(term: Term) -> Linear {
    Linear::variable(term.index())
}

impl Imager<'_> {
    fn range(&self, dimension: Dimension) -> &Range {
        self.terms.range(Term::from_index(dimension & !(AFTER | AT_ENTRY)))
    }

    fn bounds(&self, polyhedron: &Polyhedron, value: &Linear) -> Range {
        let mut sum = Range::new(value.constant.clone(), value.constant.clone());
        for (dimension, factor) in value.terms() {
            let own = tightened(
                polyhedron,
                &Linear::variable(*dimension),
                self.range(*dimension).clone(),
            );
            let part = own.times(&Range::new(factor.clone(), factor.clone()));
            sum = Range::new(sum.min + &part.min, sum.max + &part.max);
        }
        tightened(polyhedron, value, sum)
    }

    fn spend(&mut self, effort: usize) -> Result<(), wherefore_system::Stop> {
        self.effort += effort;
        let uncounted = self.effort - std::mem::replace(&mut self.counted, self.effort);
        self.worker.budget.spend(POLYHEDRA_WORK * uncounted as u64)
    }

    pub(super) fn constrain(
        &mut self,
        polyhedron: Polyhedron,
        constraint: &Constraint,
    ) -> Option<Polyhedron> {
        let value = polyhedron.simplify(&constraint.expression);
        if value.as_constant().is_some() {
            return polyhedron.constrained(constraint);
        }
        let effort =
            1 + value.dimensions().map(|it| polyhedron.related(it).len().pow(2) / 8).sum::<usize>();
        if self.spend(effort).is_err() {
            self.limit = 0;
        }
        if self.effort > self.limit {
            return Some(polyhedron);
        }
        let Range { min, max } = self.bounds(&polyhedron, &value);
        if max.is_negative() || (constraint.is_equality && min.is_positive()) {
            return None;
        }
        let result = polyhedron.constrained(constraint)?;
        let involved = value
            .dimensions()
            .flat_map(|it| [it].into_iter().chain(result.related(it).iter().copied()));
        let fits = |it: Dimension| {
            let own = tightened(&result, &Linear::variable(it), self.range(it).clone());
            own.min <= own.max
        };
        involved.into_iter().all(fits).then_some(result)
    }

    /// The parts of the polyhedron in which the condition has the `wanted` value.
    pub(super) fn filter(
        &mut self,
        polyhedron: Polyhedron,
        condition: Term,
        wanted: bool,
    ) -> Vec<Polyhedron> {
        self.effort += 1;
        if self.effort > self.limit {
            return vec![polyhedron];
        }
        match (self.terms.node(condition).clone(), wanted) {
            (Node::Bool(value), _) => Vec::from_iter((value == wanted).then_some(polyhedron)),
            (Node::Not(inner), _) => self.filter(polyhedron, inner, !wanted),
            (Node::And(all), true) | (Node::Or(all), false) => all
                .iter()
                .fold(vec![polyhedron], |pieces, &next| self.filter_all(pieces, next, wanted)),
            (Node::And(any) | Node::Or(any), _) => {
                let (mut found, mut rest) = (Vec::new(), vec![polyhedron]);
                for &next in any.iter() {
                    found.extend(self.filter_all(rest.clone(), next, wanted));
                    rest = self.filter_all(rest, next, !wanted);
                }
                found
            }
            (node, _) => {
                let (Node::AtMostZero(inner) | Node::IsZero(inner)) = node else {
                    return vec![polyhedron];
                };
                let mut found = Vec::new();
                for (case, value) in self.value(polyhedron, inner) {
                    let sides = match (matches!(node, Node::IsZero(_)), wanted) {
                        (true, true) => vec![Constraint::zero(value)],
                        (true, false) => vec![
                            Constraint::negative(&value),
                            Constraint::negative(&value.negated()),
                        ],
                        (false, true) => vec![Constraint::non_negative(value.negated())],
                        (false, false) => vec![Constraint::negative(&value.negated())],
                    };
                    found
                        .extend(sides.iter().filter_map(|side| self.constrain(case.clone(), side)));
                }
                found
            }
        }
    }

    pub(super) fn filter_all(
        &mut self,
        pieces: Vec<Polyhedron>,
        condition: Term,
        wanted: bool,
    ) -> Vec<Polyhedron> {
        let pieces =
            pieces.into_iter().flat_map(|piece| self.filter(piece, condition, wanted)).collect();
        self.joined_if_many(pieces)
    }

    /// Makes a free dimension equal to a term.
    pub(super) fn bind(
        &mut self,
        pieces: Vec<Polyhedron>,
        target: Dimension,
        term: Term,
    ) -> Vec<Polyhedron> {
        let cases: Cases = pieces.into_iter().flat_map(|piece| self.value(piece, term)).collect();
        self.effort += cases.len();
        if self.effort > self.limit {
            return Vec::from_iter((!cases.is_empty()).then(Polyhedron::default));
        }
        self.joined_if_many(
            cases.into_iter().filter_map(|(case, value)| case.assigned(target, &value)).collect(),
        )
    }

    fn joined_if_many(&mut self, pieces: Vec<Polyhedron>) -> Vec<Polyhedron> {
        if pieces.len() <= MAX_CASES { pieces } else { vec![self.hull(pieces.iter())] }
    }

    pub(super) fn hull<'p>(
        &mut self,
        mut pieces: impl Iterator<Item = &'p Polyhedron>,
    ) -> Polyhedron {
        let first = pieces.next().cloned().unwrap_or_default();
        pieces.fold(first, |hull, next| {
            let effort =
                10 + hull.dimensions().map(|it| hull.related(it).len().pow(2)).sum::<usize>() / 4;
            if self.spend(effort).is_err() || self.effort > self.limit {
                Polyhedron::default()
            } else {
                hull.hull(next)
            }
        })
    }

    fn value(&mut self, polyhedron: Polyhedron, term: Term) -> Cases {
        if let Some(known) = polyhedron.value(term.index()) {
            let known = Linear::constant(known.clone());
            return vec![(polyhedron, known)];
        }
        match self.terms.node(term).clone() {
            _ if self.effort > self.limit => vec![(polyhedron, dimension(term))],
            Node::Number(value) => vec![(polyhedron, Linear::constant(value))],
            Node::Sum(summands, constant) => {
                let parts: Vec<_> = summands.iter().map(|it| it.0).collect();
                let add = |values: Vec<Linear>| {
                    let scaled = values.iter().zip(summands.iter());
                    scaled.fold(Linear::constant(constant.clone()), |sum, (value, by)| {
                        sum.plus_scaled(&by.1, value)
                    })
                };
                self.values(polyhedron, &parts)
                    .into_iter()
                    .map(|(case, values)| (case, add(values)))
                    .collect()
            }
            Node::Choice(condition, then, otherwise) => {
                self.choice(&polyhedron, condition, then, otherwise)
            }
            Node::Fold(op @ (Fold::Minimum | Fold::Maximum), all) => {
                let others =
                    all[2..].iter().fold(all[1], |rest, &next| self.terms.fold(op, rest, next));
                let is_less = self.terms.at_most(all[0], others);
                let (then, otherwise) =
                    if op == Fold::Minimum { (all[0], others) } else { (others, all[0]) };
                self.choice(&polyhedron, is_less, then, otherwise)
            }
            Node::Read(array, index) => self.read(polyhedron, term, array, &index),
            Node::Modulo(a, b) | Node::Quotient(a, b) if !self.is_tracked(term, a) => {
                let dividend = self.reduced(term, a, b);
                let cases = self.values(polyhedron, &[dividend, b]);
                cases
                    .into_iter()
                    .flat_map(|(case, values)| self.divide(case, term, &values[0], &values[1]))
                    .collect()
            }
            Node::Product(all) | Node::Fold(_, all) => {
                let cases = self.values(polyhedron, &all);
                cases
                    .into_iter()
                    .map(|(case, values)| (case, self.combine(term, &all, &values)))
                    .collect()
            }
            _ => vec![(polyhedron, dimension(term))],
        }
    }

    fn values(&mut self, polyhedron: Polyhedron, terms: &[Term]) -> Vec<(Polyhedron, Vec<Linear>)> {
        terms.iter().fold(vec![(polyhedron, Vec::new())], |cases, &term| {
            let mut longer = Vec::new();
            for (case, earlier) in cases {
                let more = self.value(case, term).into_iter();
                longer.extend(more.map(|(case, value)| (case, [&earlier[..], &[value]].concat())));
            }
            longer
        })
    }

    fn choice(
        &mut self,
        polyhedron: &Polyhedron,
        condition: Term,
        then: Term,
        otherwise: Term,
    ) -> Cases {
        let mut cases = Vec::new();
        for (wanted, side) in [(true, then), (false, otherwise)] {
            for piece in self.filter(polyhedron.clone(), condition, wanted) {
                cases.extend(self.value(piece, side));
            }
        }
        cases
    }

    /// A conditional over the kept cells that ends in "any value".
    fn read(&mut self, polyhedron: Polyhedron, term: Term, array: Term, index: &[Term]) -> Cases {
        let cells = self.parts.get(&array).cloned().unwrap_or_default();
        if cells.is_empty() || cells.contains(&term) {
            return vec![(polyhedron, dimension(term))];
        }
        let known = |&at: &Term| {
            polyhedron.value(at.index()).map_or(at, |value| self.terms.number(value.clone()))
        };
        let index: Vec<_> = index.iter().map(known).collect();
        let (mut cases, mut rest) = (Vec::new(), vec![polyhedron]);
        for cell in cells {
            let Node::Read(_, kept) = self.terms.node(cell).clone() else { continue };
            let is_it = self.terms.same_index(&index, &kept);
            for piece in self.filter_all(rest.clone(), is_it, true) {
                cases.extend(self.value(piece, cell));
            }
            rest = self.filter_all(rest, is_it, false);
        }
        cases.extend(rest.into_iter().map(|piece| (piece, dimension(term))));
        cases
    }

    fn is_tracked(&self, remainder: Term, dividend: Term) -> bool {
        self.parts.get(&dividend).is_some_and(|tracked| tracked.contains(&remainder))
    }

    /// A dividend with the same remainder, in which variables give way to their tracked remainders.
    fn reduced(&mut self, term: Term, dividend: Term, divisor: Term) -> Term {
        if !matches!(self.terms.node(term), Node::Modulo(..)) {
            return dividend;
        }
        let (mut summands, constant) = self.terms.summands(dividend);
        for (variable, _) in &mut summands {
            let mut tracked = self.parts.get(variable).into_iter().flatten();
            *variable = *tracked
                .find(|&&it| *self.terms.node(it) == Node::Modulo(*variable, divisor))
                .unwrap_or(variable);
        }
        self.terms.sum(summands, constant)
    }

    fn divide(
        &mut self,
        polyhedron: Polyhedron,
        term: Term,
        dividend: &Linear,
        divisor: &Linear,
    ) -> Cases {
        let Some(by) =
            polyhedron.simplify(divisor).as_constant().filter(|it| it.is_positive()).cloned()
        else {
            return vec![(polyhedron, dimension(term))];
        };
        let (range, wants_rest) =
            (self.bounds(&polyhedron, dividend), matches!(self.terms.node(term), Node::Modulo(..)));
        let (least, most) = (range.min.div_euclid(&by), range.max.div_euclid(&by));
        let quotients = match (&most - &least).to_i64().filter(|&more| more < MAX_QUOTIENTS) {
            Some(more) => (0..=more).map(|at| Linear::constant(&least + &at.into())).collect(),
            None if wants_rest => return vec![(polyhedron, dimension(term))],
            None => vec![dimension(term)],
        };
        let is_certain = least == most;
        let case = |quotient: Linear| {
            let rest = dividend.plus_scaled(&-&by, &quotient);
            let limits = [
                Constraint::non_negative(rest.clone()),
                Constraint::at_most(&rest, &(&by - &Int::ONE)),
            ];
            let mut limits = limits.iter().filter(|_| !is_certain);
            let piece =
                limits.try_fold(polyhedron.clone(), |piece, limit| self.constrain(piece, limit))?;
            Some((piece, if wants_rest { rest } else { quotient }))
        };
        quotients.into_iter().filter_map(case).collect()
    }

    /// A product or a bit operation, which is linear if enough of its operands are known.
    fn combine(&self, term: Term, operands: &[Term], values: &[Linear]) -> Linear {
        let open: Vec<_> = values.iter().filter(|value| value.as_constant().is_none()).collect();
        let of = |operand| {
            operands.iter().position(|&it| it == operand).and_then(|at| values[at].as_constant())
        };
        let known = self.terms.apply(term, |operand| of(operand).cloned().unwrap_or(Int::ONE));
        match (known, &open[..], self.terms.node(term)) {
            (Some(value), [], _) => Linear::constant(value),
            (Some(factor), [only], Node::Product(_)) => only.scaled(&factor),
            _ => dimension(term),
        }
    }
}

fn tightened(polyhedron: &Polyhedron, value: &Linear, range: Range) -> Range {
    let min = polyhedron.minimum(value).into_iter().fold(range.min, Int::max);
    Range::new(min, polyhedron.maximum(value).into_iter().fold(range.max, Int::min))
}

/// The comparison as a constraint `>= 0` or `== 0`, if it is linear in these rising atoms.
pub(super) fn constraint(terms: &Terms, comparison: Term, atoms: &[Term]) -> Option<Constraint> {
    let (Node::AtMostZero(inner) | Node::IsZero(inner)) = terms.node(comparison) else {
        return None;
    };
    let (summands, constant) = terms.summands(*inner);
    summands.iter().all(|it| atoms.binary_search(&it.0).is_ok()).then(|| Constraint {
        expression: Linear::new(summands.into_iter().map(|it| (it.0.index(), it.1)), constant)
            .negated(),
        is_equality: matches!(terms.node(comparison), Node::IsZero(_)),
    })
}

pub(super) fn formula(terms: &mut Terms, polyhedron: &Polyhedron) -> Term {
    let comparison = |Constraint { expression, is_equality }| {
        let summands =
            expression.terms().iter().map(|(dimension, by)| (Term::from_index(*dimension), -by));
        let value = terms.sum(summands, -&expression.constant);
        if is_equality { terms.is_zero(value) } else { terms.at_most_zero(value) }
    };
    let all: Vec<_> = polyhedron.constraints().map(comparison).collect();
    terms.and(all)
}
