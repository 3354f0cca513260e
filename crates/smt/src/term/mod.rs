//! The arena of shared terms.

mod arithmetic;
mod bits;
mod logic;
mod range;
mod reduce;
mod rewrite;
mod widths;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_integer::Int;

pub use range::Range;
pub use reduce::{Reduce, Reduction};
pub use rewrite::Substitution;
pub use widths::Comparison;

/// Equal terms have equal ids, and an operand's id is less than its user's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    pub const ZERO: Self = Self(2);
    pub const ONE: Self = Self(3);

    pub fn index(self) -> u32 {
        self.0
    }

    pub fn from_index(index: u32) -> Self {
        Self(index)
    }
}

/// An operator whose operands may be grouped and ordered at will.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Minimum,
    Maximum,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Bool(bool),
    Number(Int),
    /// The position of a [`Variable`].
    Variable(u32),
    /// Multiples of terms in rising order, and a constant.
    Sum(Arc<[(Term, Int)]>, Int),
    Product(Arc<[Term]>),
    /// Rounds down. The divisor is positive.
    Quotient(Term, Term),
    /// From 0 to less than the divisor, which is positive.
    Modulo(Term, Term),
    Fold(Fold, Arc<[Term]>),
    /// Between integers or between arrays.
    Choice(Term, Term, Term),
    AtMostZero(Term),
    IsZero(Term),
    Not(Term),
    And(Arc<[Term]>),
    Or(Arc<[Term]>),
    /// A cell of an array variable. Reads of other arrays are resolved when they are made.
    Read(Term, Arc<[Term]>),
    Write(Term, Arc<[Term]>, Term),
    Reduce(Arc<Reduce>),
    /// The array with this value in every cell.
    Filled(Term),
}

impl Node {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Term)) {
        match self {
            Self::Bool(_) | Self::Number(_) | Self::Variable(_) => {}
            Self::Sum(summands, _) => summands.iter().for_each(|summand| visit(summand.0)),
            Self::Product(all) | Self::Fold(_, all) | Self::And(all) | Self::Or(all) => {
                all.iter().copied().for_each(visit);
            }
            Self::Quotient(a, b) | Self::Modulo(a, b) => [*a, *b].into_iter().for_each(visit),
            Self::Reduce(it) => it.arguments.iter().copied().chain([it.end]).for_each(visit),
            Self::Choice(a, b, c) => [*a, *b, *c].into_iter().for_each(visit),
            Self::AtMostZero(a) | Self::IsZero(a) | Self::Not(a) | Self::Filled(a) => visit(*a),
            Self::Read(array, index) => {
                [array].into_iter().chain(&**index).copied().for_each(visit)
            }
            Self::Write(array, index, value) => {
                [array, value].into_iter().chain(&**index).copied().for_each(visit);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// For people. The solver never sees it.
    pub name: Arc<str>,
    /// Of the variable, or of each of its cells.
    pub range: Range,
    /// The number of indices of an array; 0 for an integer.
    pub dimensions: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    range: Range,
    depth: u32,
    is_array: bool,
}

#[derive(Clone, Debug)]
pub struct Terms {
    entries: Vec<Entry>,
    ids: FxHashMap<Node, Term>,
    variables: Vec<Variable>,
    reads: FxHashMap<(Term, Arc<[Term]>), Term>,
    reductions: Vec<Reduction>,
    /// Those of the reductions, by axis.
    counters: Vec<Term>,
    deepest: u32,
    size: usize,
}

impl Default for Terms {
    fn default() -> Self {
        let (entries, ids, variables, reads, reductions, counters) = Default::default();
        let mut terms =
            Self { entries, ids, variables, reads, reductions, counters, deepest: 0, size: 0 };
        for node in
            [Node::Bool(false), Node::Bool(true), Node::Number(Int::ZERO), Node::Number(Int::ONE)]
        {
            terms.intern(node);
        }
        terms
    }
}

impl Terms {
    /// Functions on terms recurse, so whoever builds large ones stops before [`Self::depth`] is this.
    pub const MAX_DEPTH: u32 = 100_000;

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&known) = self.ids.get(&node) {
            return known;
        }
        let (mut depth, mut operands) = (0, 0);
        node.for_each_operand(|operand| {
            depth = depth.max(self.entry(operand).depth + 1);
            operands += 1;
        });
        let is_array = match node {
            Node::Variable(at) => self.variables[at as usize].dimensions > 0,
            Node::Choice(_, then, _) => self.is_array(then),
            _ => matches!(node, Node::Write(..) | Node::Filled(_)),
        };
        let term = Term(self.entries.len() as u32);
        (self.deepest, self.size) = (self.deepest.max(depth), self.size + 8 + operands);
        self.entries.push(Entry {
            range: self.range_of(&node),
            node: node.clone(),
            depth,
            is_array,
        });
        self.ids.insert(node, term);
        term
    }

    #[inline]
    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    /// What is known of an integer's value, or of an array's cells.
    #[inline]
    pub fn range(&self, term: Term) -> &Range {
        &self.entry(term).range
    }

    pub fn is_array(&self, term: Term) -> bool {
        self.entry(term).is_array
    }

    /// Of the deepest term.
    pub fn depth(&self) -> u32 {
        self.deepest
    }

    /// Roughly the memory that the terms take.
    pub fn bytes(&self) -> usize {
        self.size * 24
    }

    pub fn number(&mut self, value: impl Into<Int>) -> Term {
        self.intern(Node::Number(value.into()))
    }

    #[inline]
    pub fn as_number(&self, term: Term) -> Option<&Int> {
        if let Node::Number(value) = self.node(term) { Some(value) } else { None }
    }

    pub fn declare(&mut self, name: impl Into<Arc<str>>, range: Range, dimensions: usize) -> Term {
        self.variables.push(Variable { name: name.into(), range, dimensions });
        self.intern(Node::Variable(self.variables.len() as u32 - 1))
    }

    /// A new variable with the name, range and dimensions of this one.
    pub fn declare_like(&mut self, variable: Term) -> Term {
        let Variable { name, range, dimensions } =
            self.variable(variable).expect("a variable").clone();
        self.declare(name, range, dimensions)
    }

    pub fn variable(&self, term: Term) -> Option<&Variable> {
        if let Node::Variable(at) = self.node(term) {
            Some(&self.variables[*at as usize])
        } else {
            None
        }
    }

    /// The terms and all that is under them, each once, operands before their users.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut seen, mut open) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(term) = open.pop() {
            if seen.insert(term) {
                self.node(term).for_each_operand(|operand| open.push(operand));
            }
        }
        let mut found = Vec::from_iter(seen);
        found.sort_unstable();
        found
    }

    pub fn variables_in(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut found = self.subterms(roots);
        found.retain(|&term| self.variable(term).is_some());
        found
    }

    /// Whether it multiplies or divides by something that is not a constant.
    pub fn is_nonlinear(&self, term: Term) -> bool {
        match self.node(term) {
            Node::Quotient(_, divisor) | Node::Modulo(_, divisor) => {
                self.as_number(*divisor).is_none()
            }
            node => matches!(node, Node::Product(_)),
        }
    }

    pub fn is_bitwise(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Fold(Fold::BitAnd | Fold::BitOr | Fold::BitXor, _))
    }
}
