//! Bit operations on two's complements of any length, and minima and maxima.

use wherefore_integer::Int;

use super::{Fold, Node, Term, Terms};

/// Longer folds stay whole inside others.
const MAX_OPERANDS: usize = 1500;

impl Fold {
    pub fn apply(self, a: &Int, b: &Int) -> Int {
        match self {
            Self::Minimum => a.min(b).clone(),
            Self::Maximum => a.max(b).clone(),
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
        }
    }
}

impl Terms {
    pub fn fold(&mut self, op: Fold, a: Term, b: Term) -> Term {
        self.fold_all(op, &[a, b])
    }

    pub(super) fn fold_all(&mut self, op: Fold, parts: &[Term]) -> Term {
        let mut operands = Vec::new();
        for &part in parts {
            match self.node(part) {
                Node::Fold(same, inner) if *same == op && inner.len() <= MAX_OPERANDS => {
                    operands.extend(inner.iter().copied());
                }
                _ => operands.push(part),
            }
        }
        let numbers = operands.iter().filter_map(|&operand| self.as_number(operand).cloned());
        let constant = numbers.reduce(|a, b| op.apply(&a, &b));
        operands.retain(|&operand| self.as_number(operand).is_none());
        operands.sort_unstable();
        let runs = operands.chunk_by(|a, b| a == b);
        let mut operands: Vec<_> =
            runs.filter(|run| op != Fold::BitXor || run.len() % 2 == 1).map(|run| run[0]).collect();
        if let (Some(constant), &[only]) = (&constant, &operands[..])
            && let Some(simple) = self.with_constant(op, only, constant)
        {
            return simple;
        }
        operands.extend(constant.map(|constant| self.number(constant)));
        match operands[..] {
            [] => Term::ZERO,
            [only] => only,
            _ => self.intern(Node::Fold(op, operands.into())),
        }
    }

    /// The same without the operator, where that is short.
    fn with_constant(&mut self, op: Fold, term: Term, constant: &Int) -> Option<Term> {
        let range = self.range(term);
        let (is_above, is_below) = (range.min >= *constant, range.max <= *constant);
        let common = match op {
            Fold::Minimum | Fold::Maximum if !is_above && !is_below => return None,
            Fold::Minimum | Fold::Maximum => {
                let wins = if op == Fold::Maximum { is_above } else { is_below };
                return Some(if wins { term } else { self.number(constant.clone()) });
            }
            _ => self.masked(term, constant)?,
        };
        Some(match op {
            Fold::BitOr => self.sum([(term, Int::ONE), (common, Int::MINUS_ONE)], constant.clone()),
            Fold::BitXor => self.sum([(term, Int::ONE), (common, Int::from(-2))], constant.clone()),
            _ => common,
        })
    }

    /// `term & mask` as remainders, for a mask of at most two runs of ones.
    fn masked(&mut self, term: Term, mask: &Int) -> Option<Term> {
        let edges = mask ^ &(mask + mask);
        let powers = (0..mask.signed_bits()).map(Int::power_of_two);
        let edges: Vec<_> = powers.filter(|power| !(&edges & power).is_zero()).collect();
        if edges.len() > 4 {
            return None;
        }
        let mut parts = Vec::from_iter(mask.is_negative().then_some((term, Int::ONE)));
        for (position, power) in edges.into_iter().enumerate() {
            let divisor = self.number(power);
            parts.push((
                self.modulo(term, divisor),
                Int::from(if position % 2 == 0 { -1 } else { 1 }),
            ));
        }
        Some(self.sum(parts, Int::ZERO))
    }
}
