//! Integer terms, kept as polynomials over whatever cannot be multiplied out.

use wherefore_integer::{Int, collect_like_terms};

use super::{Fold, Node, Range, Term, Terms};

/// Longer sums stay whole inside other sums, so that adding to them takes constant time.
const MAX_SUMMANDS: usize = 1500;
/// Products with more monomials are not multiplied out.
const MAX_MONOMIALS: usize = 100;
const MAX_DEGREE: usize = 8;

impl Terms {
    /// A term as multiples of other terms, and a constant.
    pub fn summands(&self, term: Term) -> (Vec<(Term, Int)>, Int) {
        match self.node(term) {
            Node::Number(value) => (Vec::new(), value.clone()),
            Node::Sum(summands, constant) => (summands.to_vec(), constant.clone()),
            _ => (vec![(term, Int::ONE)], Int::ZERO),
        }
    }

    pub fn sum(&mut self, parts: impl IntoIterator<Item = (Term, Int)>, mut constant: Int) -> Term {
        let mut summands = Vec::new();
        for (term, factor) in parts {
            match self.node(term) {
                Node::Number(value) => constant = constant + &(value * &factor),
                Node::Sum(inner, offset) if inner.len() <= MAX_SUMMANDS => {
                    summands.extend(inner.iter().map(|(term, by)| (*term, by * &factor)));
                    constant = constant + &(offset * &factor);
                }
                _ => summands.push((term, factor)),
            }
        }
        collect_like_terms(&mut summands);
        match &summands[..] {
            [] => self.number(constant),
            [(only, factor)] if factor.is_one() && constant.is_zero() => *only,
            _ => self.intern(Node::Sum(summands.into(), constant)),
        }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.sum([(a, Int::ONE), (b, Int::ONE)], Int::ZERO)
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.sum([(a, Int::ONE), (b, Int::MINUS_ONE)], Int::ZERO)
    }

    pub fn offset(&mut self, term: Term, by: impl Into<Int>) -> Term {
        self.sum([(term, Int::ONE)], by.into())
    }

    pub fn scale(&mut self, term: Term, factor: impl Into<Int>) -> Term {
        self.sum([(term, factor.into())], Int::ZERO)
    }

    pub fn negate(&mut self, term: Term) -> Term {
        self.scale(term, -1)
    }

    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        for (constant, other) in [(a, b), (b, a)] {
            if let Some(factor) = self.as_number(constant).cloned() {
                return self.scale(other, factor);
            }
        }
        let [left, right] = [a, b].map(|term| {
            let (mut summands, constant) = self.summands(term);
            summands.extend((!constant.is_zero()).then_some((Term::ONE, constant)));
            summands
        });
        if left.len() * right.len() > MAX_MONOMIALS {
            return self.monomial(a, b);
        }
        let pairs = left.iter().flat_map(|x| right.iter().map(move |y| (x, y)));
        let parts: Vec<_> = pairs.map(|(x, y)| (self.monomial(x.0, y.0), &x.1 * &y.1)).collect();
        self.sum(parts, Int::ZERO)
    }

    fn monomial(&mut self, a: Term, b: Term) -> Term {
        if a == Term::ONE || b == Term::ONE {
            return if a == Term::ONE { b } else { a };
        }
        let factors = |term| match self.node(term) {
            Node::Product(factors) if factors.len() < MAX_DEGREE => factors.to_vec(),
            _ => vec![term],
        };
        let mut all = [factors(a), factors(b)].concat();
        all.sort_unstable();
        self.intern(Node::Product(all.into()))
    }

    fn positive(&mut self, divisor: Term) -> Term {
        if self.range(divisor).min.is_positive() {
            divisor
        } else {
            self.fold(Fold::Maximum, divisor, Term::ONE)
        }
    }

    /// The quotient that all values of the term have, if there is one.
    fn only_quotient(&self, term: Term, divisor: &Int) -> Option<Int> {
        let Range { min, max } = self.range(term);
        Some(min.div_euclid(divisor)).filter(|least| *least == max.div_euclid(divisor))
    }

    /// Rounds down. A divisor below 1 counts as 1.
    pub fn quotient(&mut self, dividend: Term, divisor: Term) -> Term {
        let divisor = self.positive(divisor);
        let Some(by) = self.as_number(divisor).cloned() else {
            return match dividend {
                Term::ZERO => Term::ZERO,
                _ if dividend == divisor => Term::ONE,
                _ => self.intern(Node::Quotient(dividend, divisor)),
            };
        };
        let (summands, constant) = self.summands(dividend);
        let (whole, rest): (Vec<_>, Vec<_>) =
            summands.into_iter().partition(|it| it.1.rem_euclid(&by).is_zero());
        let rest = self.sum(rest, constant.rem_euclid(&by));
        let rest = match self.only_quotient(rest, &by) {
            Some(quotient) => self.number(quotient),
            None => self.intern(Node::Quotient(rest, divisor)),
        };
        let whole = whole.into_iter().map(|(term, factor)| (term, factor.div_euclid(&by)));
        self.sum(whole.chain([(rest, Int::ONE)]), constant.div_euclid(&by))
    }

    /// Never negative. A divisor below 1 counts as 1.
    pub fn modulo(&mut self, dividend: Term, divisor: Term) -> Term {
        let divisor = self.positive(divisor);
        let Some(by) = self.as_number(divisor).cloned() else {
            let vanishes = dividend == Term::ZERO || dividend == divisor;
            return if vanishes {
                Term::ZERO
            } else {
                self.intern(Node::Modulo(dividend, divisor))
            };
        };
        let mut reduced = dividend;
        if self.only_quotient(dividend, &by).is_none() {
            reduced = self.reduced(dividend, &by);
        }
        match self.only_quotient(reduced, &by) {
            Some(quotient) => self.offset(reduced, -(quotient * &by)),
            None => self.intern(Node::Modulo(reduced, divisor)),
        }
    }

    /// A simpler term with the same remainder.
    fn reduced(&mut self, term: Term, modulus: &Int) -> Term {
        let (summands, constant) = self.summands(term);
        let unwrapped = summands.into_iter().map(|(term, factor)| match *self.node(term) {
            Node::Modulo(inner, divisor)
                if self
                    .as_number(divisor)
                    .is_some_and(|it| (it * &factor).rem_euclid(modulus).is_zero()) =>
            {
                (inner, factor)
            }
            _ => (term, factor),
        });
        let unwrapped = self.sum(unwrapped.collect::<Vec<_>>(), constant);
        let nearest_to_zero = |value: Int| {
            let rest = value.rem_euclid(modulus);
            if &rest + &rest > *modulus { rest - modulus } else { rest }
        };
        let (summands, constant) = self.summands(unwrapped);
        let summands = summands.into_iter().map(|(term, factor)| (term, nearest_to_zero(factor)));
        self.sum(summands, nearest_to_zero(constant))
    }

    /// The number in the range that differs from the term by a multiple of the range's size.
    pub fn wrap(&mut self, term: Term, range: &Range) -> Term {
        if range.includes(self.range(term)) {
            return term;
        }
        let size = self.number(&range.max - &range.min + &Int::ONE);
        let shifted = self.offset(term, -&range.min);
        let rest = self.modulo(shifted, size);
        self.offset(rest, range.min.clone())
    }
}
