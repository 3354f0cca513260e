//! Comparisons, connectives, choices and arrays.

use std::sync::Arc;

use wherefore_integer::Int;

use super::{Fold, Node, Term, Terms};

/// Longer conjunctions and disjunctions stay whole inside others.
const MAX_FLATTENED: usize = 24;

impl Terms {
    pub fn boolean(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn at_most(&mut self, a: Term, b: Term) -> Term {
        let difference = self.subtract(a, b);
        self.at_most_zero(difference)
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        let excess = self.sum([(a, Int::ONE), (b, Int::MINUS_ONE)], Int::ONE);
        self.at_most_zero(excess)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return Term::TRUE;
        }
        let difference = self.subtract(a, b);
        self.is_zero(difference)
    }

    /// `0 <= index < length`.
    pub fn within(&mut self, index: Term, length: Term) -> Term {
        let sides = [self.at_most(Term::ZERO, index), self.less(index, length)];
        self.and(sides)
    }

    pub fn at_most_zero(&mut self, term: Term) -> Term {
        let range = self.range(term);
        if !range.max.is_positive() || range.min.is_positive() {
            return Self::boolean(!range.max.is_positive());
        }
        if let Some(split) = self.compare_each_side(term, Self::at_most_zero) {
            return split;
        }
        let (summands, constant) = self.summands(term);
        let divisor = common_divisor(&summands);
        let divided = self.divided(summands, &divisor, -(-constant).div_euclid(&divisor));
        self.intern(Node::AtMostZero(divided))
    }

    pub fn is_zero(&mut self, term: Term) -> Term {
        if term == Term::ZERO || !self.range(term).contains(&Int::ZERO) {
            return Self::boolean(term == Term::ZERO);
        }
        if let Some(split) = self.compare_each_side(term, Self::is_zero) {
            return split;
        }
        let (summands, constant) = self.summands(term);
        let divisor = common_divisor(&summands);
        if !constant.rem_euclid(&divisor).is_zero() {
            return Term::FALSE;
        }
        let divisor = if summands[0].1.is_negative() { -divisor } else { divisor };
        let divided = self.divided(summands, &divisor, constant.div_euclid(&divisor));
        self.intern(Node::IsZero(divided))
    }

    fn divided(&mut self, summands: Vec<(Term, Int)>, divisor: &Int, constant: Int) -> Term {
        self.sum(summands.into_iter().map(|(term, by)| (term, by.div_euclid(divisor))), constant)
    }

    /// A comparison of a choice between constants is a statement about its condition.
    fn compare_each_side(
        &mut self,
        term: Term,
        compare: fn(&mut Self, Term) -> Term,
    ) -> Option<Term> {
        let (inner, factor, constant) = match self.node(term) {
            Node::Sum(summands, constant) if summands.len() == 1 => {
                (summands[0].0, summands[0].1.clone(), constant.clone())
            }
            _ => (term, Int::ONE, Int::ZERO),
        };
        let Node::Choice(condition, then, otherwise) = *self.node(inner) else { return None };
        self.as_number(then).and(self.as_number(otherwise))?;
        let [then, otherwise] = [then, otherwise].map(|side| {
            let side = self.sum([(side, factor.clone())], constant.clone());
            compare(self, side)
        });
        Some(self.either(condition, then, otherwise))
    }

    pub fn not(&mut self, condition: Term) -> Term {
        match *self.node(condition) {
            Node::Bool(value) => Self::boolean(!value),
            Node::Not(inner) => inner,
            Node::AtMostZero(term) => {
                let mirrored = self.sum([(term, Int::MINUS_ONE)], Int::ONE);
                self.intern(Node::AtMostZero(mirrored))
            }
            _ => self.intern(Node::Not(condition)),
        }
    }

    pub fn and(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        self.connect(conditions, true)
    }

    pub fn or(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        self.connect(conditions, false)
    }

    /// Conditions that together say the same, and of which none is a conjunction.
    pub fn conjuncts(&self, condition: Term) -> Vec<Term> {
        match self.node(condition) {
            Node::And(all) => all.iter().flat_map(|&it| self.conjuncts(it)).collect(),
            _ => Vec::from_iter((condition != Term::TRUE).then_some(condition)),
        }
    }

    /// Whether it looks like a test that something fits a 32-bit or 64-bit type.
    pub fn is_range_check(&self, condition: Term) -> bool {
        match self.node(condition) {
            Node::And(all) => all.iter().all(|&it| self.is_range_check(it)),
            Node::Or(any) => any.iter().any(|&it| self.is_range_check(it)),
            Node::AtMostZero(inner) => {
                matches!(self.node(*inner), Node::Sum(_, it) if it.abs() > Int::from(2_147_000_000))
            }
            _ => false,
        }
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let denied = self.not(premise);
        self.or([denied, conclusion])
    }

    fn connect(&mut self, conditions: impl IntoIterator<Item = Term>, is_and: bool) -> Term {
        let mut all = Vec::new();
        for condition in conditions {
            match (self.node(condition), is_and) {
                (Node::Bool(value), _) if *value == is_and => {}
                (Node::Bool(_), _) => return condition,
                (Node::And(inner), true) | (Node::Or(inner), false)
                    if inner.len() <= MAX_FLATTENED =>
                {
                    all.extend(inner.iter().copied());
                }
                _ => all.push(condition),
            }
        }
        all.sort_unstable();
        all.dedup();
        match all[..] {
            [] => Self::boolean(is_and),
            [only] => only,
            [a, b] if self.not(a) == b => Self::boolean(!is_and),
            _ => self.intern(if is_and { Node::And(all.into()) } else { Node::Or(all.into()) }),
        }
    }

    /// A choice between conditions.
    pub fn either(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if then == otherwise {
            return then;
        }
        let denied = self.not(condition);
        let sides = [self.and([condition, then]), self.and([denied, otherwise])];
        self.or(sides)
    }

    /// A choice between integers or arrays. What both sides have in common is taken out.
    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match *self.node(condition) {
            _ if then == otherwise => return then,
            Node::Bool(value) => return if value { then } else { otherwise },
            Node::Not(inner) => return self.choose(inner, otherwise, then),
            _ if self.is_array(then) => {
                return self.intern(Node::Choice(condition, then, otherwise));
            }
            Node::IsZero(_)
                if let Node::Choice(inner, taken, _) = *self.node(then)
                    && inner == condition =>
            {
                return self.choose(condition, taken, otherwise);
            }
            Node::AtMostZero(tested) => {
                if let Some(op) = self.extremum(tested, then, otherwise) {
                    return self.fold(op, then, otherwise);
                }
                if self.starts_negative(condition) {
                    // Around a long sum that stays whole, the negation can start negative too.
                    let denied = self.not(condition);
                    if !self.starts_negative(denied) {
                        return self.choose(denied, otherwise, then);
                    }
                }
            }
            _ => {}
        }
        let ((mut common, offset), (theirs, constant)) =
            (self.summands(then), self.summands(otherwise));
        common.retain(|it| {
            theirs.binary_search_by_key(&it.0, |their| their.0).is_ok_and(|at| theirs[at] == *it)
        });
        if common.len() == theirs.len() && common.len() == self.summands(then).0.len() {
            let flag = self.intern(Node::Choice(condition, Term::ONE, Term::ZERO));
            return self.sum([(otherwise, Int::ONE), (flag, offset - &constant)], Int::ZERO);
        }
        let common = self.sum(common, Int::ZERO);
        let (then, otherwise) = (self.subtract(then, common), self.subtract(otherwise, common));
        let choice = self.intern(Node::Choice(condition, then, otherwise));
        self.add(common, choice)
    }

    fn starts_negative(&self, condition: Term) -> bool {
        let Node::AtMostZero(tested) = *self.node(condition) else { return false };
        self.summands(tested).0[0].1.is_negative()
    }

    /// The operator, if `tested <= 0` just compares the two sides.
    fn extremum(&mut self, tested: Term, then: Term, otherwise: Term) -> Option<Fold> {
        let count = |term| self.summands(term).0.len();
        if count(then) > 1 || count(otherwise) > 1 {
            return None;
        }
        [(Fold::Minimum, 1), (Fold::Maximum, -1)].into_iter().find_map(|(op, sign)| {
            let parts =
                [(tested, Int::ONE), (then, Int::from(-sign)), (otherwise, Int::from(sign))];
            matches!(self.sum(parts, Int::ZERO), Term::ZERO | Term::ONE).then_some(op)
        })
    }

    pub fn filled(&mut self, value: Term) -> Term {
        self.intern(Node::Filled(value))
    }

    pub fn write(&mut self, array: Term, index: &[Term], value: Term) -> Term {
        let array = match self.node(array) {
            Node::Write(before, same, _) if **same == *index => *before,
            _ => array,
        };
        self.intern(Node::Write(array, index.into(), value))
    }

    pub fn same_index(&mut self, a: &[Term], b: &[Term]) -> Term {
        let is_constant = |term: &Term| self.as_number(*term).is_some();
        if a.iter().zip(b).any(|(x, y)| x != y && is_constant(x) && is_constant(y)) {
            return Term::FALSE;
        }
        let equalities: Vec<_> = a.iter().zip(b).map(|(&x, &y)| self.equal(x, y)).collect();
        self.and(equalities)
    }

    pub fn read(&mut self, mut array: Term, index: &[Term]) -> Term {
        let (index, mut maybe_written): (Arc<[Term]>, _) = (index.into(), Vec::new());
        let oldest = loop {
            match self.node(array).clone() {
                Node::Write(before, at, value) => {
                    match self.same_index(&at, &index) {
                        Term::TRUE => break value,
                        Term::FALSE => {}
                        same => maybe_written.push((same, value)),
                    }
                    array = before;
                }
                Node::Filled(value) => break value,
                Node::Choice(condition, then, otherwise) => {
                    if let Some(&known) = self.reads.get(&(array, index.clone())) {
                        break known;
                    }
                    let (then, otherwise) = (self.read(then, &index), self.read(otherwise, &index));
                    let value = self.choose(condition, then, otherwise);
                    self.reads.insert((array, index), value);
                    self.size += 4;
                    break value;
                }
                _ => break self.intern(Node::Read(array, index)),
            }
        };
        maybe_written
            .into_iter()
            .rev()
            .fold(oldest, |older, (same, value)| self.choose(same, value, older))
    }
}

fn common_divisor(summands: &[(Term, Int)]) -> Int {
    summands.iter().fold(Int::ZERO, |divisor, summand| summand.1.gcd(&divisor))
}
