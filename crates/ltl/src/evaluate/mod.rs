//! The meaning of a formula on one word, computed directly. It shares no code with the automata,
//! so it can confirm what they find.

mod steps;

use crate::Formula;
use crate::formula::{Binary, Node, Unary};
use steps::Steps;

/// Kleene's truth values: "and" is the minimum and "or" the maximum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    False,
    Unknown,
    True,
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unknown => Self::Unknown,
            Self::True => Self::False,
        }
    }
}

/// Whether the formula is true of `prefix` followed by `cycle` for ever.
///
/// # Panics
/// If the cycle is empty, or the formula is timed and no step ends in the cycle.
pub fn holds_on_lasso(formula: &Formula, prefix: &[u64], cycle: &[u64]) -> bool {
    assert!(!cycle.is_empty(), "a lasso needs a cycle");
    let letters = &[prefix, &cycle.repeat(steps::rounds(formula, cycle))].concat();
    Word { letters, repeat: Some(letters.len() - cycle.len()) }.value(formula) == Truth::True
}

/// Whether the word is an *informative* bad prefix: the formula is false even if every atom and
/// every temporal operator counts as unknown after its end. In a timed formula, so does a constant.
pub fn is_bad_prefix(formula: &Formula, word: &[u64]) -> bool {
    Word { letters: word, repeat: None }.value(formula) == Truth::False
}

struct Word<'a> {
    letters: &'a [u64],
    /// The position that follows the last letter. Without one, one more position stands for the
    /// unknown rest.
    repeat: Option<usize>,
}

impl Word<'_> {
    fn value(&self, formula: &Formula) -> Truth {
        let mut rows: Vec<Vec<Truth>> = Vec::with_capacity(formula.nodes.len());
        let steps = formula.is_timed().then(|| Steps::of(self));
        let timed = || steps.as_ref().expect("the formula is timed");
        for &node in &formula.nodes {
            rows.push(match node {
                Node::Constant(value) if steps.is_some() => self.known_row(|_| value),
                Node::Constant(value) => self.row(|_| value.into()),
                Node::Yesterday(a) => timed().yesterday(&rows[a], formula.letters_at(a)),
                Node::Timed(operator, bounds, a, b) => {
                    timed().binary(operator, bounds, &rows[a], &rows[b])
                }
                Node::Atom(bit) => self.known_row(|at| self.letters[at] >> bit & 1 == 1),
                Node::Unary(operator, a) => self.unary(operator, &rows[a]),
                Node::Binary(operator, a, b) => self.binary(operator, &rows[a], &rows[b]),
            });
        }
        rows[formula.root][0]
    }

    fn unary(&self, operator: Unary, a: &[Truth]) -> Vec<Truth> {
        match operator {
            Unary::Not => self.row(|at| !a[at]),
            Unary::Next => self.row(|at| self.after(at).map_or(Truth::Unknown, |next| a[next])),
            Unary::Eventually => self.fixpoint(false, |at, later| a[at].max(later)),
            Unary::Always => self.fixpoint(true, |at, later| a[at].min(later)),
        }
    }

    fn binary(&self, operator: Binary, a: &[Truth], b: &[Truth]) -> Vec<Truth> {
        match operator {
            Binary::And => self.row(|at| a[at].min(b[at])),
            Binary::Or => self.row(|at| a[at].max(b[at])),
            Binary::Implies => self.row(|at| b[at].max(!a[at])),
            Binary::Equivalent => self.row(|at| b[at].max(!a[at]).min(a[at].max(!b[at]))),
            Binary::Until => self.fixpoint(false, |at, later| b[at].max(a[at].min(later))),
            Binary::WeakUntil => self.fixpoint(true, |at, later| b[at].max(a[at].min(later))),
            Binary::Release => self.fixpoint(true, |at, later| b[at].min(a[at].max(later))),
        }
    }

    fn positions(&self) -> usize {
        self.letters.len() + usize::from(self.repeat.is_none())
    }

    fn row(&self, value: impl FnMut(usize) -> Truth) -> Vec<Truth> {
        (0..self.positions()).map(value).collect()
    }

    /// A row that is unknown just after the end.
    fn known_row(&self, mut value: impl FnMut(usize) -> bool) -> Vec<Truth> {
        self.row(|at| if at < self.letters.len() { value(at).into() } else { Truth::Unknown })
    }

    fn after(&self, at: usize) -> Option<usize> {
        match self.repeat {
            Some(start) if at + 1 == self.letters.len() => Some(start),
            _ => (at < self.letters.len()).then_some(at + 1),
        }
    }

    /// The least or greatest solution. One backward pass settles the start of the cycle, and a
    /// second one all the rest.
    fn fixpoint(&self, greatest: bool, step: impl Fn(usize, Truth) -> Truth) -> Vec<Truth> {
        let mut row = self.row(|_| greatest.into());
        for at in (0..row.len()).rev().chain((0..row.len()).rev()) {
            row[at] = self.after(at).map_or(Truth::Unknown, |next| step(at, row[next]));
        }
        row
    }
}
