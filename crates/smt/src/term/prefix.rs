//! Sums of the first cells of an array, with which a lemma can speak of a whole array's content.

use super::{Fold, Node, Term, Terms};

impl Terms {
    /// The sum of the cells from 0 to before `end`, of an array of one dimension.
    pub fn prefix(&mut self, array: Term, end: Term) -> Term {
        match self.node(array).clone() {
            _ if !self.range(end).max.is_positive() => Term::ZERO,
            Node::Write(before, index, value) => {
                let (old, counts) = (self.read(before, &index), self.within(index[0], end));
                let (rest, change) = (self.prefix(before, end), self.subtract(value, old));
                let change = self.choose(counts, change, Term::ZERO);
                self.add(rest, change)
            }
            Node::Filled(value) => {
                let count = self.fold(Fold::Maximum, end, Term::ZERO);
                self.multiply(count, value)
            }
            Node::Choice(condition, then, otherwise) => {
                let (then, otherwise) = (self.prefix(then, end), self.prefix(otherwise, end));
                self.choose(condition, then, otherwise)
            }
            _ => self.intern(Node::Prefix(array, end)),
        }
    }

    /// The definition of the sums in these formulas, at the cells that the formulas read.
    pub fn prefix_axioms(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        let (all, mut summed, mut axioms) = (self.subterms(formulas), Vec::new(), Vec::new());
        for &term in &all {
            if let Node::Prefix(array, end) = *self.node(term) {
                summed.push(array);
                let (is_empty, is_zero) = (self.at_most_zero(end), self.is_zero(term));
                axioms.push(self.implies(is_empty, is_zero));
            }
        }
        for term in all {
            if let Node::Read(array, index) = self.node(term).clone()
                && summed.contains(&array)
            {
                let next = self.offset(index[0], 1);
                let (shorter, longer) = (self.prefix(array, index[0]), self.prefix(array, next));
                let extended = self.add(shorter, term);
                let (counts, grows) =
                    (self.at_most(Term::ZERO, index[0]), self.equal(longer, extended));
                let (is_first, is_zero) = (self.at_most_zero(index[0]), self.is_zero(shorter));
                axioms.extend([self.implies(counts, grows), self.implies(is_first, is_zero)]);
            }
        }
        self.and(axioms)
    }
}
