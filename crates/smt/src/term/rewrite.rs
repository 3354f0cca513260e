//! Substitution and evaluation.

use rustc_hash::FxHashMap;
use wherefore_integer::Int;

use super::{Node, Term, Terms};

/// Terms and what replaces them. [`Terms::substitute`] adds the results that it finds.
pub type Substitution = FxHashMap<Term, Term>;

impl Terms {
    /// Ranges have shaped the term, so a replacement must be in the range of what it replaces
    /// wherever the result matters.
    pub fn substitute(&mut self, term: Term, known: &mut Substitution) -> Term {
        self.replace(term, &|_| None, known)
    }

    /// Like [`Self::substitute`], with variables looked up by a function.
    pub fn replace(
        &mut self,
        term: Term,
        lookup: &impl Fn(Term) -> Option<Term>,
        known: &mut Substitution,
    ) -> Term {
        if let Some(&result) = known.get(&term) {
            return result;
        }
        let node = match self.node(term) {
            Node::Bool(_) | Node::Number(_) => return term,
            Node::Variable(_) => return lookup(term).unwrap_or(term),
            node => node.clone(),
        };
        let result =
            self.rebuild(&node, &mut |terms, operand| terms.replace(operand, lookup, known));
        known.insert(term, result);
        result
    }

    /// The normal form of a node with other operands.
    pub fn rebuild(&mut self, node: &Node, map: &mut dyn FnMut(&mut Self, Term) -> Term) -> Term {
        if let Node::Choice(condition, then, otherwise) = *node {
            return match map(self, condition) {
                Term::TRUE => map(self, then),
                Term::FALSE => map(self, otherwise),
                condition => {
                    let (then, otherwise) = (map(self, then), map(self, otherwise));
                    self.choose(condition, then, otherwise)
                }
            };
        }
        let mut new = Vec::new();
        node.for_each_operand(|operand| new.push(map(self, operand)));
        match node {
            Node::Sum(summands, constant) => self
                .sum(new.into_iter().zip(summands.iter().map(|it| it.1.clone())), constant.clone()),
            Node::Product(_) => {
                new.into_iter().fold(Term::ONE, |all, next| self.multiply(all, next))
            }
            Node::Quotient(..) => self.quotient(new[0], new[1]),
            Node::Modulo(..) => self.modulo(new[0], new[1]),
            Node::Fold(op, _) => self.fold_all(*op, &new),
            Node::AtMostZero(_) => self.at_most_zero(new[0]),
            Node::IsZero(_) => self.is_zero(new[0]),
            Node::Not(_) => self.not(new[0]),
            Node::And(_) => self.and(new),
            Node::Or(_) => self.or(new),
            Node::Read(..) => self.read(new[0], &new[1..]),
            Node::Write(..) => self.write(new[0], &new[2..], new[1]),
            Node::Reduce(reduce) => {
                let end = new.pop().expect("an end");
                self.instance(reduce.definition, new, end)
            }
            Node::Filled(_) => self.filled(new[0]),
            Node::Bool(_) | Node::Number(_) | Node::Variable(_) | Node::Choice(..) => {
                self.intern(node.clone())
            }
        }
    }

    /// An operator's value from those of its operands, with conditions as 0 and 1.
    /// `None` for variables, reads and arrays.
    #[inline]
    pub fn apply(&self, term: Term, mut value: impl FnMut(Term) -> Int) -> Option<Int> {
        let truth = |holds: bool| Int::from(i64::from(holds));
        Some(match self.node(term) {
            Node::Bool(holds) => truth(*holds),
            Node::Number(number) => number.clone(),
            Node::Sum(summands, constant) => {
                summands.iter().fold(constant.clone(), |sum, (term, by)| sum + &(value(*term) * by))
            }
            Node::Product(factors) => {
                factors.iter().fold(Int::ONE, |all, &next| all * &value(next))
            }
            Node::Quotient(a, b) => value(*a).div_euclid(&value(*b).max(Int::ONE)),
            Node::Modulo(a, b) => value(*a).rem_euclid(&value(*b).max(Int::ONE)),
            Node::Fold(op, all) => {
                all.iter().map(|&it| value(it)).reduce(|a, b| op.apply(&a, &b))?
            }
            Node::Choice(condition, then, otherwise) => {
                let chosen = if value(*condition).is_zero() { otherwise } else { then };
                value(*chosen)
            }
            Node::AtMostZero(inner) => truth(!value(*inner).is_positive()),
            Node::IsZero(inner) | Node::Not(inner) => truth(value(*inner).is_zero()),
            Node::And(all) => truth(all.iter().all(|&it| !value(it).is_zero())),
            Node::Or(all) => truth(all.iter().any(|&it| !value(it).is_zero())),
            Node::Variable(_)
            | Node::Read(..)
            | Node::Reduce(_)
            | Node::Write(..)
            | Node::Filled(_) => return None,
        })
    }
}
