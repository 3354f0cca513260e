//! Terms in integer arithmetic. Bit operations become functions of which little is known.

use wherefore_integer::Int;

use super::{Printer, application, extremum};
use crate::{Fold, Node, Range, Term};

/// A remainder with at most this many quotients is printed by cases, which solvers like better.
const MAX_CASES: i64 = 3;

fn number(value: &Int) -> String {
    if value.is_negative() { format!("(- {})", -value) } else { value.to_string() }
}

impl Printer<'_> {
    pub(super) fn integer_axioms(&mut self, symbol: Term) -> String {
        let (terms, id) = (self.terms, symbol.index());
        let Range { min, max } = terms.range(symbol);
        let meaning = match terms.node(symbol) {
            Node::Read(array, index) => {
                let index: Vec<_> = index.iter().map(|&it| self.integer(it)).collect();
                format!(" (= s{id} (s{} {}))", array.index(), index.join(" "))
            }
            Node::Product(factors) => self.product_axioms(id, factors),
            Node::Reduce(reduce) => {
                let kind =
                    reduce.arguments.iter().fold(reduce.definition.to_string(), |kind, &it| {
                        let argument = if terms.is_array(it) {
                            it.index().to_string()
                        } else {
                            self.integer(it)
                        };
                        format!("(Pair {kind} {argument})")
                    });
                format!(" (= s{id} (Reduce {kind} {}))", self.integer(reduce.end))
            }
            Node::Fold(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|&it| self.integer(it)).collect();
                let applied = operands.iter().cloned().reduce(|a, b| format!("({op:?} {a} {b})"));
                let cap = |it: &String| format!(" (or (< {it} 0) (<= 0 s{id} {it}))");
                let caps = operands.iter().filter(|_| *op == Fold::BitAnd).map(cap);
                format!(" (= s{id} {}){}", applied.unwrap_or_default(), caps.collect::<String>())
            }
            _ => String::new(),
        };
        format!(" (<= {} s{id} {}){meaning}", number(min), number(max))
    }

    /// That the order of the factors does not matter, and what 0 and 1 do.
    fn product_axioms(&mut self, id: u32, factors: &[Term]) -> String {
        let mut factors: Vec<_> = factors.iter().map(|&it| self.integer(it)).collect();
        let mut axioms = String::new();
        for _ in 0..factors.len() {
            factors.rotate_left(1);
            let (first, rest) = (&factors[0], factors[1..].iter().cloned());
            for rest in [rest.clone().collect::<Vec<_>>(), rest.rev().collect()] {
                let rest =
                    rest.into_iter().reduce(|a, b| format!("(Times {a} {b})")).unwrap_or_default();
                axioms += &format!(
                    " (= s{id} (Times {first} {rest})) (=> (= {first} 1) (= s{id} {rest}))"
                );
            }
            axioms += &format!(" (=> (= {first} 0) (= s{id} 0))");
        }
        let natural: String = factors.iter().map(|it| format!(" (<= 0 {it})")).collect();
        axioms + &format!(" (=> (and{natural}) (<= 0 s{id}))")
    }

    pub(super) fn compare_integers(&mut self, term: Term, is_equality: bool) -> String {
        format!("({} {} 0)", if is_equality { "=" } else { "<=" }, self.integer(term))
    }

    fn integer(&mut self, term: Term) -> String {
        let terms = self.terms;
        if self.is_symbol(term) {
            return format!("s{}", term.index());
        }
        self.named(term, 0, |this| match terms.node(term) {
            Node::Sum(summands, constant) => {
                let multiples = summands.iter().map(|(term, by)| match this.integer(*term) {
                    text if by.is_one() => text,
                    text => format!("(* {} {text})", number(by)),
                });
                application("+", multiples.chain((!constant.is_zero()).then(|| number(constant))))
            }
            Node::Product(factors) => application("*", factors.iter().map(|&it| this.integer(it))),
            Node::Quotient(a, b) => format!("(div {} {})", this.integer(*a), this.integer(*b)),
            Node::Modulo(a, b) => this.remainder(*a, *b),
            Node::Fold(op, all) => extremum(
                if *op == Fold::Minimum { "<=" } else { ">=" },
                all.iter().map(|&it| this.integer(it)),
            ),
            Node::Choice(condition, a, b) => {
                format!(
                    "(ite {} {} {})",
                    this.condition(*condition),
                    this.integer(*a),
                    this.integer(*b)
                )
            }
            _ => number(terms.as_number(term).expect("an integer term")),
        })
    }

    fn remainder(&mut self, dividend: Term, divisor: Term) -> String {
        let (text, Range { min, max }) = (self.integer(dividend), self.terms.range(dividend));
        let few = |by: &&Int| max.div_euclid(by) - &min.div_euclid(by) < Int::from(MAX_CASES);
        let Some(by) = self.terms.as_number(divisor).filter(few) else {
            return format!("(mod {text} {})", self.integer(divisor));
        };
        let mut base = min.div_euclid(by) * by;
        let mut cases = format!("(- {text} {})", number(&base));
        while &base + by <= *max {
            base = base + by;
            cases = format!("(ite (< {text} {0}) {cases} (- {text} {0}))", number(&base));
        }
        cases
    }
}
