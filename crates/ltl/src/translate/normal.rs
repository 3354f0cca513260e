//! Negation normal form, simplified as it is built.

use rustc_hash::FxHashMap;

use crate::Formula;
use crate::formula::{Binary, Node, Unary};

pub(super) type Id = u32;
const FALSE: Id = 0;
pub(super) const TRUE: Id = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Normal {
    Constant(bool),
    /// An atom's number and its value.
    Literal(usize, bool),
    And(Id, Id),
    Or(Id, Id),
    Next(Id),
    Until(Id, Id),
    Release(Id, Id),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rewriting {
    /// Only laws of Kleene's logic, which keep the informative prefixes as they are.
    Boolean,
    /// Any law of infinite words that adds no `Until`.
    Temporal,
}

/// What a subformula's syntax says of it.
#[derive(Clone, Copy)]
struct Class {
    /// It is equivalent to its own `F`.
    eventual: bool,
    /// It is equivalent to its own `G`.
    universal: bool,
}

pub(super) struct NormalForm {
    pub nodes: Vec<Normal>,
    pub root: Id,
    classes: Vec<Class>,
    numbers: FxHashMap<Normal, Id>,
    rewriting: Rewriting,
}

impl NormalForm {
    /// Of the formula, or of its negation if `truth` is false.
    pub(super) fn new(formula: &Formula, truth: bool, rewriting: Rewriting) -> Self {
        let (nodes, classes, numbers) = Default::default();
        let mut form = Self { nodes, root: FALSE, classes, numbers, rewriting };
        form.add(Normal::Constant(false));
        form.add(Normal::Constant(true));
        // For each node: its negation, then itself.
        let mut forms: Vec<[Id; 2]> = Vec::with_capacity(formula.nodes.len());
        for &node in &formula.nodes {
            forms.push(match node {
                Node::Constant(value) => [Id::from(!value), Id::from(value)],
                Node::Atom(atom) => [false, true].map(|is| form.add(Normal::Literal(atom, is))),
                Node::Unary(operator, a) => form.unary(operator, forms[a]),
                Node::Binary(operator, a, b) => form.binary(operator, forms[a], forms[b]),
                Node::Yesterday(_) | Node::Timed(..) => unreachable!("it has been made untimed"),
            });
        }
        form.root = forms[formula.root][usize::from(truth)];
        form
    }

    fn unary(&mut self, operator: Unary, [not_a, a]: [Id; 2]) -> [Id; 2] {
        match operator {
            Unary::Not => [a, not_a],
            Unary::Next => [self.next(not_a), self.next(a)],
            Unary::Eventually => [self.release(FALSE, not_a), self.until(TRUE, a)],
            Unary::Always => [self.until(TRUE, not_a), self.release(FALSE, a)],
        }
    }

    fn binary(&mut self, operator: Binary, [not_a, a]: [Id; 2], [not_b, b]: [Id; 2]) -> [Id; 2] {
        match operator {
            Binary::And => [self.or(not_a, not_b), self.and(a, b)],
            Binary::Or => [self.and(not_a, not_b), self.or(a, b)],
            Binary::Implies => [self.and(a, not_b), self.or(not_a, b)],
            Binary::Equivalent => [[not_b, b], [b, not_b]].map(|[with_a, without_a]| {
                let (first, second) = (self.and(a, with_a), self.and(not_a, without_a));
                self.or(first, second)
            }),
            Binary::Until => [self.release(not_a, not_b), self.until(a, b)],
            Binary::Release => [self.until(not_a, not_b), self.release(a, b)],
            Binary::WeakUntil => {
                let (neither, either) = (self.and(not_a, not_b), self.or(a, b));
                [self.until(not_b, neither), self.release(b, either)]
            }
        }
    }

    fn and(&mut self, a: Id, b: Id) -> Id {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (low, high) if low == TRUE || low == high => high,
            (low, high) => self.add(Normal::And(low, high)),
        }
    }

    fn or(&mut self, a: Id, b: Id) -> Id {
        match (a.min(b), a.max(b)) {
            (TRUE, _) => TRUE,
            (low, high) if low == FALSE || low == high => high,
            (low, high) => self.add(Normal::Or(low, high)),
        }
    }

    fn next(&mut self, a: Id) -> Id {
        let Class { eventual, universal } = self.classes[a as usize];
        self.add_unless(eventual && universal, a, Normal::Next(a))
    }

    fn until(&mut self, a: Id, b: Id) -> Id {
        let repeats = matches!(self.nodes[b as usize], Normal::Until(inner, _) if inner == a);
        let redundant = a == FALSE || a == b || repeats || self.classes[b as usize].eventual;
        self.add_unless(redundant, b, Normal::Until(a, b))
    }

    fn release(&mut self, a: Id, b: Id) -> Id {
        let repeats = matches!(self.nodes[b as usize], Normal::Release(inner, _) if inner == a);
        let redundant = a == TRUE || a == b || repeats || self.classes[b as usize].universal;
        self.add_unless(redundant, b, Normal::Release(a, b))
    }

    fn add_unless(&mut self, redundant: bool, operand: Id, node: Normal) -> Id {
        if redundant && self.rewriting == Rewriting::Temporal { operand } else { self.add(node) }
    }

    fn add(&mut self, node: Normal) -> Id {
        *self.numbers.entry(node).or_insert_with(|| {
            let class = |id: Id| self.classes[id as usize];
            let (eventual, universal) = match node {
                Normal::Constant(_) => (true, true),
                Normal::Literal(..) => (false, false),
                Normal::And(a, b) | Normal::Or(a, b) => (
                    class(a).eventual && class(b).eventual,
                    class(a).universal && class(b).universal,
                ),
                Normal::Next(a) => (class(a).eventual, class(a).universal),
                Normal::Until(a, b) => (a == TRUE, a == TRUE && class(b).universal),
                Normal::Release(a, b) => (a == FALSE && class(b).eventual, a == FALSE),
            };
            self.classes.push(Class { eventual, universal });
            self.nodes.push(node);
            self.nodes.len() as Id - 1
        })
    }
}
