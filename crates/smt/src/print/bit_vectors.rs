//! Terms as bit-vectors that are wide enough never to overflow, or as narrow as their user needs.

use wherefore_integer::Int;

use super::{Printer, application, extremum};
use crate::{Comparison, Fold, Node, Range, Term};

/// Formulas that need wider vectors are not worth asking about.
pub(crate) const MAX_WIDTH: u32 = 300;

fn number(value: &Int, width: u32) -> String {
    format!("(_ bv{} {width})", value.rem_euclid(&Int::power_of_two(width)))
}

fn resized(text: String, from: u32, to: u32, is_signed: bool) -> String {
    match to.checked_sub(from) {
        Some(0) => text,
        Some(more) => {
            format!("((_ {}_extend {more}) {text})", if is_signed { "sign" } else { "zero" })
        }
        None => format!("((_ extract {} 0) {text})", to - 1),
    }
}

impl Printer<'_> {
    pub(super) fn vector_axioms(&mut self, symbol: Term) -> String {
        let (Range { min, max }, width) =
            (self.terms.range(symbol), self.terms.common_width(&[symbol]));
        if max - min + &Int::ONE == Int::power_of_two(self.terms.stored_width(symbol)) {
            return String::new();
        }
        let value = self.vector(symbol, width);
        format!(" (bvsle {} {value}) (bvsle {value} {})", number(min, width), number(max, width))
    }

    pub(super) fn compare_vectors(&mut self, term: Term, is_equality: bool) -> String {
        let Comparison { sides, is_strict, width } = self.terms.comparison(term, is_equality);
        let [left, right] =
            sides.map(|(summands, constant)| self.vector_sum(&summands, &constant, width));
        let operator = if is_equality {
            "="
        } else if is_strict {
            "bvslt"
        } else {
            "bvsle"
        };
        format!("({operator} {left} {right})")
    }

    fn vector_sum(&mut self, summands: &[(Term, Int)], constant: &Int, width: u32) -> String {
        let multiples = summands.iter().map(|(term, by)| {
            let mut text = self.vector(*term, width);
            if !by.abs().is_one() {
                text = format!("(bvmul {} {text})", number(&by.abs(), width.min(MAX_WIDTH)));
            }
            if by.is_negative() { format!("(bvneg {text})") } else { text }
        });
        let needed = summands.is_empty() || !constant.is_zero();
        application("bvadd", multiples.chain(needed.then(|| number(constant, width))))
    }

    /// The lowest `width` bits of a term.
    fn vector(&mut self, term: Term, width: u32) -> String {
        self.widest = self.widest.max(width);
        let (terms, own) = (self.terms, self.terms.stored_width(term));
        self.named(term, width, |this| match terms.node(term) {
            _ if width > MAX_WIDTH => String::new(),
            Node::Number(value) => number(value, width),
            _ if this.is_symbol(term) => {
                resized(format!("s{}", term.index()), own, width, terms.is_signed(term))
            }
            _ if width > own => resized(this.vector(term, own), own, width, terms.is_signed(term)),
            Node::Sum(summands, constant) => this.vector_sum(summands, constant, width),
            Node::Product(all) => {
                application("bvmul", all.iter().map(|&it| this.vector(it, width)))
            }
            Node::Quotient(a, b) => this.divide(*a, *b, width, true),
            Node::Modulo(a, b) => this.divide(*a, *b, width, false),
            Node::Fold(op @ (Fold::Minimum | Fold::Maximum), all) => {
                let (wide, order) =
                    (terms.common_width(all), if *op == Fold::Minimum { "bvsle" } else { "bvsge" });
                resized(
                    extremum(order, all.iter().map(|&it| this.vector(it, wide))),
                    wide,
                    width,
                    true,
                )
            }
            Node::Fold(op, all) => {
                let operator = match op {
                    Fold::BitAnd => "bvand",
                    Fold::BitOr => "bvor",
                    _ => "bvxor",
                };
                application(operator, all.iter().map(|&it| this.vector(it, width)))
            }
            Node::Choice(condition, a, b) => {
                format!(
                    "(ite {} {} {})",
                    this.condition(*condition),
                    this.vector(*a, width),
                    this.vector(*b, width)
                )
            }
            _ => unreachable!("an integer term"),
        })
    }

    fn divide(
        &mut self,
        dividend: Term,
        divisor: Term,
        width: u32,
        wants_quotient: bool,
    ) -> String {
        match self.terms.as_number(divisor).and_then(Int::exact_log2) {
            Some(shift) if wants_quotient => {
                format!(
                    "((_ extract {} {shift}) {})",
                    shift + width - 1,
                    self.vector(dividend, shift + width)
                )
            }
            // The range of the remainder has already limited the width.
            Some(_) => self.vector(dividend, width),
            None => {
                let wide = self.terms.common_width(&[dividend, divisor])
                    + u32::from(self.terms.is_signed(dividend));
                let (a, b) = (self.vector(dividend, wide), self.vector(divisor, wide));
                let text = match (self.terms.is_signed(dividend), wants_quotient) {
                    (false, true) => format!("(bvudiv {a} {b})"),
                    (false, false) => format!("(bvurem {a} {b})"),
                    (true, true) => format!("(bvsdiv (bvsub {a} (bvsmod {a} {b})) {b})"),
                    (true, false) => format!("(bvsmod {a} {b})"),
                };
                resized(text, wide, width, true)
            }
        }
    }
}
