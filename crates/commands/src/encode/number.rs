//! Numbers in a circuit: integers as words of just the width that their range needs, and reals as
//! a list of cases.

use wherefore_circuit::{Binary, Graph, Node};

use crate::tuning::MAX_CASES;

/// The number `low + offset`, where `offset` is unsigned. A truth value is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub offset: Node,
    pub low: i128,
    pub high: i128,
}

/// Values with the conditions under which they are taken. Unless there is a fault, just one holds.
pub(super) type Cases = Vec<(f64, Node)>;

#[derive(Clone, Debug)]
pub(super) enum Number {
    Integer(Integer),
    Cases(Cases),
}

/// The width of an unsigned word that holds this number.
pub(super) fn bits_for(greatest: i128) -> u32 {
    i128::BITS - (greatest | 1).leading_zeros()
}

impl Integer {
    pub(super) fn constant(graph: &mut Graph, value: i128) -> Self {
        Self { offset: graph.truth(false), low: value, high: value }
    }

    pub(super) fn of_truth(condition: Node) -> Self {
        Self { offset: condition, low: 0, high: 1 }
    }

    /// Its distance from `base`, modulo two to the `width`.
    pub(super) fn word(self, graph: &mut Graph, base: i128, width: u32) -> Node {
        let shift = graph.constant(width, (self.low - base) as u128);
        if self.low == self.high {
            return shift;
        }
        let offset = graph.resize(self.offset, width, false);
        graph.add(offset, shift)
    }

    /// Both as unsigned words of one width, in the same order as the numbers.
    fn aligned(self, graph: &mut Graph, other: Self) -> [Node; 2] {
        let base = self.low.min(other.low);
        let width = bits_for(self.high.max(other.high) - base);
        [self, other].map(|it| it.word(graph, base, width))
    }

    pub(super) fn equals(self, graph: &mut Graph, other: Self) -> Node {
        if self.high < other.low || other.high < self.low {
            return graph.truth(false);
        }
        let [left, right] = self.aligned(graph, other);
        graph.eq(left, right)
    }

    pub(super) fn is_below(self, graph: &mut Graph, other: Self) -> Node {
        if self.high < other.low || self.low >= other.high {
            return graph.truth(self.high < other.low);
        }
        let [left, right] = self.aligned(graph, other);
        graph.ult(left, right)
    }

    pub(super) fn is_outside(self, graph: &mut Graph, low: i128, high: i128) -> Node {
        let [low, high] = [low, high].map(|end| Self::constant(graph, end));
        let is_below = self.is_below(graph, low);
        let is_above = high.is_below(graph, self);
        graph.or(is_below, is_above)
    }

    /// The same number, for those who know that it lies in this range.
    pub(super) fn within(self, graph: &mut Graph, low: i128, high: i128) -> Self {
        let [low, high] = [self.low, self.high].map(|end| end.clamp(low, high));
        Self { offset: self.word(graph, low, bits_for(high - low)), low, high }
    }

    pub(super) fn choose(graph: &mut Graph, condition: Node, then: Self, otherwise: Self) -> Self {
        let [left, right] = then.aligned(graph, otherwise);
        let offset = graph.ite(condition, left, right);
        Self { offset, low: then.low.min(otherwise.low), high: then.high.max(otherwise.high) }
    }

    pub(super) fn min(self, graph: &mut Graph, other: Self) -> Self {
        let is_below = self.is_below(graph, other);
        let either = Self::choose(graph, is_below, self, other);
        either.within(graph, either.low, self.high.min(other.high))
    }

    pub(super) fn max(self, graph: &mut Graph, other: Self) -> Self {
        let is_below = self.is_below(graph, other);
        let either = Self::choose(graph, is_below, other, self);
        either.within(graph, self.low.max(other.low), either.high)
    }

    pub(super) fn add(self, graph: &mut Graph, other: Self) -> Self {
        let (low, high) = (self.low + other.low, self.high + other.high);
        let [left, right] = [self, other].map(|it| it.word(graph, it.low, bits_for(high - low)));
        Self { offset: graph.add(left, right), low, high }
    }

    pub(super) fn negated(self, graph: &mut Graph) -> Self {
        let width = bits_for(self.high - self.low);
        let below_high = self.word(graph, self.high, width);
        Self { offset: graph.neg(below_high), low: -self.high, high: -self.low }
    }

    pub(super) fn multiply(self, graph: &mut Graph, other: Self) -> Self {
        let corners = [self.low, self.high].map(|it| [it * other.low, it * other.high]);
        let corners = corners.as_flattened().iter().copied();
        let low = corners.clone().fold(i128::MAX, i128::min);
        let high = corners.fold(i128::MIN, i128::max);
        let width = bits_for(high - low);
        let [left, right] = [self, other].map(|it| it.word(graph, 0, width));
        let product = graph.mul(left, right);
        let base = graph.constant(width, low as u128);
        Self { offset: graph.sub(product, base), low, high }
    }

    /// The remainder from 0 upwards, where the divisor is above 0.
    pub(super) fn modulo(self, graph: &mut Graph, divisor: Self) -> Self {
        let is_signed = self.low < 0;
        let width =
            bits_for(self.high.max(-self.low).max(divisor.high).max(0)) + u32::from(is_signed);
        let [left, right] = [self, divisor].map(|it| it.word(graph, 0, width));
        let mut offset =
            graph.binary(if is_signed { Binary::Srem } else { Binary::Urem }, left, right);
        if is_signed {
            let is_negative = graph.slice(offset, width - 1, 1);
            let raised = graph.add(offset, right);
            offset = graph.ite(is_negative, raised, offset);
        }
        let high = (divisor.high - 1).max(0);
        Self { offset: graph.resize(offset, bits_for(high), false), low: 0, high }
    }
}

/// The 32-bit integer that has just the bits of this number, which -0 has not.
fn as_integer(value: f64) -> Option<i128> {
    (f64::from(value as i32).to_bits() == value.to_bits()).then_some(value as i128)
}

impl Number {
    pub(super) fn constant(graph: &mut Graph, value: f64) -> Self {
        Self::from_cases(vec![(value, graph.truth(true))], graph)
    }

    /// An integer if all values are.
    pub(super) fn from_cases(cases: Cases, graph: &mut Graph) -> Self {
        let values: Option<Vec<i128>> = cases.iter().map(|case| as_integer(case.0)).collect();
        let Some(values) = values else { return Self::Cases(cases) };
        let low = values.iter().copied().min().unwrap_or(0);
        let high = values.iter().copied().max().unwrap_or(0);
        let width = bits_for(high - low);
        let mut offset = graph.constant(width, 0);
        for (value, (_, condition)) in values.into_iter().zip(cases) {
            let own = graph.constant(width, (value - low) as u128);
            offset = graph.ite(condition, own, offset);
        }
        Self::Integer(Integer { offset, low, high })
    }

    /// `None` if they are too many.
    pub(super) fn cases(&self, graph: &mut Graph) -> Option<Cases> {
        match *self {
            Self::Cases(ref cases) => Some(cases.clone()),
            Self::Integer(Integer { low, high, .. }) if high - low >= MAX_CASES as i128 => None,
            Self::Integer(integer) => {
                let case = |value| {
                    let constant = Integer::constant(graph, value);
                    (value as f64, integer.equals(graph, constant))
                };
                Some((integer.low..=integer.high).map(case).collect())
            }
        }
    }

    /// That it is not 0.
    pub(super) fn truth(&self, graph: &mut Graph) -> Node {
        match self {
            Self::Integer(integer) => {
                let zero = Integer::constant(graph, 0);
                let is_zero = integer.equals(graph, zero);
                graph.not(is_zero)
            }
            Self::Cases(cases) => graph.any(cases.iter().filter(|it| it.0 != 0.0).map(|it| it.1)),
        }
    }
}

/// Joins the cases with equal values. `None` if too many remain.
pub(super) fn merged(mut cases: Cases, graph: &mut Graph) -> Option<Cases> {
    cases.retain(|case| graph.as_constant(case.1) != Some(0));
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let alike = cases.chunk_by(|a, b| a.0.to_bits() == b.0.to_bits());
    let cases: Cases = alike.map(|it| (it[0].0, graph.any(it.iter().map(|it| it.1)))).collect();
    (cases.len() <= MAX_CASES).then_some(cases)
}
