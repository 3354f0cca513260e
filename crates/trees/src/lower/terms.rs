//! Terms with their constants folded, each stored once.

use wherefore_commands::{Formulas, Operator, Term, Type};
use wherefore_source::Span;

use crate::tree::Kind;

pub(super) const FALSE: Term = Term::Constant(0.0);
pub(super) const TRUE: Term = Term::Constant(1.0);

pub(super) fn whole(number: usize) -> Term {
    Term::Constant(number as f64)
}

#[derive(Default)]
pub(super) struct Terms(Formulas);

impl Terms {
    fn apply(&self, operator: Operator, operands: Vec<Term>, result: Type) -> Term {
        self.0.define("gate", Term::apply(operator, operands, result, Span::NONE))
    }

    pub(super) fn not(&self, term: &Term) -> Term {
        self.apply(Operator::Not, vec![term.clone()], Type::Bool)
    }

    pub(super) fn equals(&self, term: &Term, number: usize) -> Term {
        self.apply(Operator::Equal, vec![term.clone(), whole(number)], Type::Bool)
    }

    pub(super) fn above(&self, term: &Term, number: usize) -> Term {
        self.apply(Operator::Greater, vec![term.clone(), whole(number)], Type::Bool)
    }

    pub(super) fn next(&self, term: &Term) -> Term {
        self.apply(Operator::Add, vec![term.clone(), whole(1)], Type::Int)
    }

    pub(super) fn times(&self, term: &Term, factor: f64) -> Term {
        if factor == 1.0 {
            return term.clone();
        }
        self.apply(Operator::Multiply, vec![term.clone(), Term::Constant(factor)], Type::Double)
    }

    pub(super) fn choose(&self, test: &Term, then: Term, otherwise: Term, result: Type) -> Term {
        match test.constant() {
            Some(0.0) => otherwise,
            None if then != otherwise => {
                self.apply(Operator::If, vec![test.clone(), then, otherwise], result)
            }
            _ => then,
        }
    }

    pub(super) fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.connect(Operator::And, terms, 1.0)
    }

    pub(super) fn any(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.connect(Operator::Or, terms, 0.0)
    }

    /// True now, and not before.
    pub(super) fn newly(&self, before: &Term, now: &Term) -> Term {
        if before == now { FALSE } else { self.all([now.clone(), self.not(before)]) }
    }

    fn connect(
        &self,
        operator: Operator,
        terms: impl IntoIterator<Item = Term>,
        neutral: f64,
    ) -> Term {
        let terms = Vec::from_iter(terms.into_iter().filter(|it| it.constant() != Some(neutral)));
        match terms.iter().find(|it| it.constant().is_some()) {
            Some(decisive) => decisive.clone(),
            None if terms.is_empty() => Term::Constant(neutral),
            None => self.0.define("gate", balanced(operator, &terms, Type::Bool)),
        }
    }

    /// A gate that has no memory.
    pub(super) fn gate(&self, kind: &Kind, inputs: Vec<Term>) -> Term {
        match kind {
            Kind::And => self.all(inputs),
            Kind::Not => self.not(&inputs[0]),
            Kind::Xor => self.0.define("gate", balanced(Operator::NotEqual, &inputs, Type::Bool)),
            Kind::Vote(needed) => {
                let ones = Vec::from_iter(
                    inputs.iter().map(|it| self.choose(it, whole(1), whole(0), Type::Int)),
                );
                self.apply(
                    Operator::GreaterEqual,
                    vec![balanced(Operator::Add, &ones, Type::Int), whole(*needed)],
                    Type::Bool,
                )
            }
            _ => self.any(inputs),
        }
    }
}

/// A gate with very many inputs stays shallow.
fn balanced(operator: Operator, terms: &[Term], result: Type) -> Term {
    match terms {
        [] => FALSE,
        [only] => only.clone(),
        _ => {
            let halves: [&[Term]; 2] = terms.split_at(terms.len() / 2).into();
            Term::apply(
                operator,
                halves.map(|it| balanced(operator, it, result)).into(),
                result,
                Span::NONE,
            )
        }
    }
}
