//! Machine arithmetic as terms over mathematical integers.

use wherefore_integer::Int;
use wherefore_program::interpret::Fault;
use wherefore_program::{BinaryOp, CompareOp, Type, UnaryOp};
use wherefore_smt::{Fold, Range, Term, Terms};

/// A value, and the conditions in their order without which a fault happens instead.
pub struct Checked {
    pub value: Term,
    pub needs: Vec<(Term, Fault)>,
}

pub fn range_of(ty: Type) -> Range {
    let (min, max) = ty.bounds();
    Range::new(min, max)
}

pub fn in_range(terms: &mut Terms, term: Term, range: &Range) -> Term {
    let (min, max) = (terms.number(range.min.clone()), terms.number(range.max.clone()));
    let sides = [terms.at_most(min, term), terms.at_most(term, max)];
    terms.and(sides)
}

pub fn cast(terms: &mut Terms, value: Term, from: Type, to: Type) -> Term {
    let target = range_of(to);
    match to {
        Type::Index => value,
        _ if from != Type::Index && target.includes(&range_of(from)) => value,
        _ => terms.wrap(value, &target),
    }
}

pub fn compare(terms: &mut Terms, op: CompareOp, a: Term, b: Term) -> Term {
    match op {
        CompareOp::Equal => terms.equal(a, b),
        CompareOp::Less => terms.less(a, b),
        CompareOp::LessEqual => terms.at_most(a, b),
        _ => {
            let opposite = compare(terms, op.negated(), a, b);
            terms.not(opposite)
        }
    }
}

pub fn unary(terms: &mut Terms, op: UnaryOp, ty: Type, value: Term) -> Checked {
    let negated = terms.negate(value);
    match op {
        UnaryOp::Negate => fit(terms, negated, ty),
        UnaryOp::Complement => {
            let ones = if ty.is_signed() { -1 } else { ty.bounds().1 };
            exact(terms.offset(negated, ones))
        }
    }
}

pub fn binary(terms: &mut Terms, op: BinaryOp, ty: Type, a: Term, b: Term) -> Checked {
    let value = match op {
        BinaryOp::Add => terms.add(a, b),
        BinaryOp::Subtract => terms.subtract(a, b),
        BinaryOp::Multiply => terms.multiply(a, b),
        BinaryOp::ShiftLeft => shift(terms, ty, b, |terms, power| terms.multiply(a, power)),
        BinaryOp::ShiftRight => {
            return exact(shift(terms, ty, b, |terms, power| terms.quotient(a, power)));
        }
        BinaryOp::BitAnd => return exact(terms.fold(Fold::BitAnd, a, b)),
        BinaryOp::BitOr => return exact(terms.fold(Fold::BitOr, a, b)),
        BinaryOp::BitXor => return exact(terms.fold(Fold::BitXor, a, b)),
        BinaryOp::Divide | BinaryOp::Remainder => return divide(terms, op, ty, a, b),
        BinaryOp::Float(_) => unreachable!("floating point has no terms"),
    };
    fit(terms, value, ty)
}

/// `a % b == 0`, in which the signs play no part.
pub fn is_multiple(terms: &mut Terms, a: Term, b: Term) -> Term {
    let size = magnitude(terms, b);
    let rest = terms.modulo(a, size);
    terms.is_zero(rest)
}

fn exact(value: Term) -> Checked {
    Checked { value, needs: Vec::new() }
}

fn fit(terms: &mut Terms, value: Term, ty: Type) -> Checked {
    match ty {
        Type::Index => exact(value),
        _ if ty.is_signed() => {
            Checked { value, needs: vec![(in_range(terms, value, &range_of(ty)), Fault::Overflow)] }
        }
        _ => exact(terms.wrap(value, &range_of(ty))),
    }
}

fn shift(terms: &mut Terms, ty: Type, count: Term, by: impl Fn(&mut Terms, Term) -> Term) -> Term {
    let width = terms.number(i64::from(ty.bits()));
    let (count, mut result) = (terms.modulo(count, width), None);
    for exponent in 0..ty.bits() {
        let number = terms.number(i64::from(exponent));
        let is_it = terms.equal(count, number);
        if is_it != Term::FALSE {
            let power = terms.number(Int::power_of_two(exponent));
            let value = by(terms, power);
            result = Some(result.map_or(value, |others| terms.choose(is_it, value, others)));
        }
    }
    result.unwrap_or(Term::ZERO)
}

fn magnitude(terms: &mut Terms, term: Term) -> Term {
    let (is_natural, negated) = (terms.at_most(Term::ZERO, term), terms.negate(term));
    terms.choose(is_natural, term, negated)
}

fn divide(terms: &mut Terms, op: BinaryOp, ty: Type, a: Term, b: Term) -> Checked {
    let is_zero = terms.is_zero(b);
    let mut needs = vec![(terms.not(is_zero), Fault::Division)];
    if ty.is_signed() && ty != Type::Index {
        let (least, minus_one) = (terms.number(ty.bounds().0), terms.number(-1));
        let both = [terms.equal(a, least), terms.equal(b, minus_one)];
        let overflows = terms.and(both);
        needs.push((terms.not(overflows), Fault::Overflow));
    }
    let (size, negated) = (magnitude(terms, b), terms.negate(a));
    let apply = if op == BinaryOp::Divide { Terms::quotient } else { Terms::modulo };
    let (upwards, downwards) = (apply(terms, a, size), apply(terms, negated, size));
    let (is_natural, downwards) = (terms.at_most(Term::ZERO, a), terms.negate(downwards));
    let mut value = terms.choose(is_natural, upwards, downwards);
    if op == BinaryOp::Divide {
        let (keeps_sign, opposite) = (terms.at_most(Term::ZERO, b), terms.negate(value));
        value = terms.choose(keeps_sign, value, opposite);
    }
    Checked { value, needs }
}
