//! Linear expressions and constraints.

use wherefore_integer::{Int, collect_like_terms};

/// A variable. Polyhedra have all of them; those that they do not mention are free.
pub type Dimension = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// By rising dimension, without zeros.
    terms: Vec<(Dimension, Int)>,
    pub constant: Int,
}

impl Linear {
    pub fn new(terms: impl IntoIterator<Item = (Dimension, Int)>, constant: Int) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        collect_like_terms(&mut terms);
        Self { terms, constant }
    }

    pub fn constant(constant: Int) -> Self {
        Self { terms: Vec::new(), constant }
    }

    pub fn variable(dimension: Dimension) -> Self {
        Self { terms: vec![(dimension, Int::ONE)], constant: Int::ZERO }
    }

    pub fn terms(&self) -> &[(Dimension, Int)] {
        &self.terms
    }

    pub fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        self.terms.iter().map(|term| term.0)
    }

    pub fn as_constant(&self) -> Option<&Int> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn coefficient(&self, dimension: Dimension) -> Option<&Int> {
        self.terms.iter().find(|term| term.0 == dimension).map(|term| &term.1)
    }

    /// `self + factor * other`.
    #[must_use]
    pub fn plus_scaled(&self, factor: &Int, other: &Self) -> Self {
        let scaled = other.terms.iter().map(|(dimension, it)| (*dimension, it * factor));
        Self::new(
            self.terms.iter().cloned().chain(scaled),
            factor * &other.constant + &self.constant,
        )
    }

    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        self.plus_scaled(&Int::MINUS_ONE, other)
    }

    #[must_use]
    pub fn scaled(&self, factor: &Int) -> Self {
        Self::default().plus_scaled(factor, self)
    }

    #[must_use]
    pub fn negated(&self) -> Self {
        self.scaled(&Int::MINUS_ONE)
    }

    #[must_use]
    pub fn shifted(&self, by: &Int) -> Self {
        Self { terms: self.terms.clone(), constant: &self.constant + by }
    }
}

/// `expression == 0` or `expression >= 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub expression: Linear,
    pub is_equality: bool,
}

impl Constraint {
    pub fn zero(expression: Linear) -> Self {
        Self { expression, is_equality: true }
    }

    pub fn non_negative(expression: Linear) -> Self {
        Self { expression, is_equality: false }
    }

    pub fn negative(expression: &Linear) -> Self {
        Self::non_negative(expression.negated().shifted(&Int::MINUS_ONE))
    }

    pub fn at_least(expression: &Linear, bound: &Int) -> Self {
        Self::non_negative(expression.shifted(&-bound))
    }

    pub fn at_most(expression: &Linear, bound: &Int) -> Self {
        Self::non_negative(expression.negated().shifted(bound))
    }

    /// One or two inequalities that say the same.
    pub fn inequalities(&self) -> impl Iterator<Item = Self> + use<> {
        let mirrored = self.is_equality.then(|| self.expression.negated());
        std::iter::once(self.expression.clone()).chain(mirrored).map(Self::non_negative)
    }

    /// The strongest multiple that has the same integer points.
    pub(crate) fn tightened(mut self) -> Self {
        let Linear { terms, constant } = &mut self.expression;
        let divisor = terms.iter().fold(Int::ZERO, |divisor, term| divisor.gcd(&term.1));
        if divisor > Int::ONE {
            if self.is_equality && !constant.rem_euclid(&divisor).is_zero() {
                return Self::zero(Linear::constant(Int::ONE));
            }
            terms.iter_mut().for_each(|term| term.1 = term.1.div_euclid(&divisor));
            *constant = constant.div_euclid(&divisor);
        }
        self
    }

    pub(crate) fn admits(&self, value: &Int) -> bool {
        value.is_zero() || (!self.is_equality && value.is_positive())
    }
}
