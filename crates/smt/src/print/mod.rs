//! Terms as SMT-LIB text. Only numbers are used for names, so no text of a user gets into it.

mod bit_vectors;
mod integers;

use std::fmt::Write;

use rustc_hash::FxHashMap;
use wherefore_integer::Int;

use crate::{Node, Term, Terms, Theory};

pub(crate) use bit_vectors::MAX_WIDTH;

/// Prints one formula, with a `let` for each of its subterms.
pub(crate) struct Printer<'a> {
    terms: &'a Terms,
    theory: Theory,
    bindings: String,
    /// The name of each term at each width that it was needed in.
    names: FxHashMap<(Term, u32), String>,
    depth: usize,
    pub(crate) widest: u32,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(terms: &'a Terms, theory: Theory) -> Self {
        Self {
            terms,
            theory,
            bindings: String::new(),
            names: FxHashMap::default(),
            depth: 0,
            widest: 0,
        }
    }

    /// Whether the solver knows the term as a constant of its own.
    pub(crate) fn is_symbol(&self, term: Term) -> bool {
        match self.terms.node(term) {
            Node::Variable(_) => !self.terms.is_array(term),
            Node::Read(..) | Node::Reduce(_) => true,
            Node::Product(_) => self.theory == Theory::Linear,
            _ => self.theory != Theory::BitVectors && self.terms.is_bitwise(term),
        }
    }

    pub(crate) fn declaration(&self, term: Term) -> Option<String> {
        let id = term.index();
        match (self.theory, self.terms.variable(term)) {
            (Theory::Integers | Theory::Linear, Some(array)) if array.dimensions > 0 => {
                let indices = "Int ".repeat(array.dimensions);
                Some(format!("(declare-fun s{id} ({indices}) Int)"))
            }
            _ if !self.is_symbol(term) => None,
            (Theory::Integers | Theory::Linear, _) => Some(format!("(declare-const s{id} Int)")),
            (Theory::BitVectors, _) => {
                Some(format!("(declare-const s{id} (_ BitVec {}))", self.terms.stored_width(term)))
            }
        }
    }

    /// The condition together with what is known of the symbols.
    pub(crate) fn formula(&mut self, condition: Term, symbols: &[Term]) -> String {
        let mut all = self.condition(condition);
        for &symbol in symbols {
            all += &match self.theory {
                Theory::Integers | Theory::Linear => self.integer_axioms(symbol),
                Theory::BitVectors => self.vector_axioms(symbol),
            };
        }
        format!("{}(and true {all}){}", self.bindings, ")".repeat(self.depth))
    }

    /// The number for a value of a symbol as the solver prints it.
    pub(crate) fn read_value(&self, symbol: Term, text: &str) -> Option<Int> {
        let digits = text.trim_matches(|it: char| !it.is_ascii_alphanumeric());
        let value = match digits.split_at_checked(1)? {
            ("x", digits) => Int::parse(digits, 16)?,
            ("b", digits) => Int::parse(digits, 2)?,
            _ => return Int::parse(digits, 10).map(|it| if text.contains('-') { -it } else { it }),
        };
        let negative = value > self.terms.range(symbol).max;
        Some(if negative {
            value - &Int::power_of_two(self.terms.stored_width(symbol))
        } else {
            value
        })
    }

    fn named(&mut self, term: Term, width: u32, print: impl FnOnce(&mut Self) -> String) -> String {
        if let Some(known) = self.names.get(&(term, width)) {
            return known.clone();
        }
        let mut text = print(self);
        if text.starts_with('(') {
            self.depth += 1;
            let _ = write!(self.bindings, "(let ((t{} {text}))", self.depth);
            text = format!("t{}", self.depth);
        }
        self.names.insert((term, width), text.clone());
        text
    }

    fn condition(&mut self, term: Term) -> String {
        let terms = self.terms;
        self.named(term, 0, |this| match terms.node(term) {
            Node::Not(inner) => format!("(not {})", this.condition(*inner)),
            Node::And(all) => application("and", all.iter().map(|&it| this.condition(it))),
            Node::Or(all) => application("or", all.iter().map(|&it| this.condition(it))),
            node @ (Node::AtMostZero(inner) | Node::IsZero(inner)) => {
                let is_equality = matches!(node, Node::IsZero(_));
                match this.theory {
                    Theory::Integers | Theory::Linear => this.compare_integers(*inner, is_equality),
                    Theory::BitVectors => this.compare_vectors(*inner, is_equality),
                }
            }
            _ => (term == Term::TRUE).to_string(),
        })
    }
}

/// An associative operator on one operand or more.
fn application(operator: &str, operands: impl Iterator<Item = String>) -> String {
    let mut operands: Vec<_> = operands.collect();
    if operands.len() == 1 {
        operands.remove(0)
    } else {
        format!("({operator} {})", operands.join(" "))
    }
}

/// The operand that `is_better` prefers to all others.
fn extremum(is_better: &str, operands: impl Iterator<Item = String>) -> String {
    let (mut text, mut open) = (String::new(), 0);
    for next in operands {
        text += &match open {
            0 => format!("(let ((m {next}))"),
            _ => format!("(let ((m (ite ({is_better} m {next}) m {next})))"),
        };
        open += 1;
    }
    format!("{text} m{}", ")".repeat(open))
}
