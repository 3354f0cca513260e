//! The interval that a term lies in, whatever its variables are.

use wherefore_integer::Int;

use super::{Fold, Node, Terms};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: Int,
    pub max: Int,
}

impl Range {
    pub fn new(min: impl Into<Int>, max: impl Into<Int>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn contains(&self, value: &Int) -> bool {
        self.min <= *value && *value <= self.max
    }

    /// The width of the shortest two's complement that holds every value.
    pub fn signed_bits(&self) -> u32 {
        self.min.signed_bits().max(self.max.signed_bits())
    }

    #[must_use]
    pub fn hull(&self, other: &Self) -> Self {
        Self::new((&self.min).min(&other.min).clone(), (&self.max).max(&other.max).clone())
    }

    #[must_use]
    pub fn times(&self, other: &Self) -> Self {
        self.corners(other, |a, b| a * b)
    }

    fn corners(&self, other: &Self, apply: impl Fn(&Int, &Int) -> Int) -> Self {
        let [a, b] =
            [&self.min, &self.max].map(|end| (apply(end, &other.min), apply(end, &other.max)));
        let mut all = [a.0, a.1, b.0, b.1];
        all.sort_unstable();
        let [min, _, _, max] = all;
        Self { min, max }
    }

    pub(super) fn folded(&self, op: Fold, other: &Self) -> Self {
        let top = Int::power_of_two(self.signed_bits().max(other.signed_bits()) - 1);
        let natural = [self, other].into_iter().filter(|range| !range.min.is_negative());
        match (op, natural.clone().map(|range| &range.max).min()) {
            (Fold::Minimum | Fold::Maximum, _) => self.corners(other, |a, b| op.apply(a, b)),
            (Fold::BitAnd, Some(max)) => Self::new(0, max.clone()),
            _ if natural.count() == 2 => Self::new(0, top - &Int::ONE),
            _ => Self::new(-&top, top - &Int::ONE),
        }
    }
}

impl Terms {
    pub(super) fn range_of(&self, node: &Node) -> Range {
        match node {
            Node::Number(value) => Range::new(value.clone(), value.clone()),
            Node::Variable(at) => self.variables[*at as usize].range.clone(),
            Node::Sum(summands, constant) => {
                let (mut min, mut max) = (constant.clone(), constant.clone());
                for (term, factor) in summands.iter() {
                    let Range { min: low, max: high } = self.range(*term);
                    let (low, high) = if factor.is_negative() { (high, low) } else { (low, high) };
                    (min, max) = (min + &(low * factor), max + &(high * factor));
                }
                Range { min, max }
            }
            Node::Product(factors) => {
                factors.iter().fold(Range::new(1, 1), |all, &factor| all.times(self.range(factor)))
            }
            Node::Quotient(a, b) => self.range(*a).corners(self.range(*b), Int::div_euclid),
            Node::Modulo(a, b) => {
                let (dividend, below) = (self.range(*a), &self.range(*b).max - &Int::ONE);
                let max = if dividend.min.is_negative() {
                    below
                } else {
                    below.min(dividend.max.clone())
                };
                Range::new(0, max)
            }
            Node::Fold(op, operands) => {
                let first = self.range(operands[0]).clone();
                operands[1..].iter().fold(first, |all, &next| all.folded(*op, self.range(next)))
            }
            Node::Choice(_, a, b) | Node::Write(a, _, b) => self.range(*a).hull(self.range(*b)),
            Node::Reduce(reduce) => self.reduced_range(reduce),
            Node::Read(inner, _) | Node::Filled(inner) => self.range(*inner).clone(),
            _ => Range::new(0, 1),
        }
    }
}
