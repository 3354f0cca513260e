//! The axioms of reductions allow the true value, and with every cell known no other.

use fastrand::Rng;
use wherefore_smt::{Answer, Fold, Range, Solver, Term, Terms, Theory};
use wherefore_system::Budget;
use wherefore_testing::{has, seeds};

const SIDE: i64 = 3;

type Operator = (Option<Fold>, fn(i64, i64) -> i64);
const OPERATORS: [Operator; 6] = [
    (None, |a, b| a + b),
    (Some(Fold::Minimum), i64::min),
    (Some(Fold::Maximum), i64::max),
    (Some(Fold::BitAnd), |a, b| a & b),
    (Some(Fold::BitOr), |a, b| a | b),
    (Some(Fold::BitXor), |a, b| a ^ b),
];

/// Variables whose values only the solver is told.
#[derive(Default)]
struct World {
    terms: Terms,
    facts: Vec<Term>,
}

impl World {
    fn fix(&mut self, term: Term, value: i64) -> Term {
        let value = self.terms.number(value);
        self.facts.push(self.terms.equal(term, value));
        term
    }

    fn secret(&mut self, value: i64) -> Term {
        let variable = self.terms.declare("v", Range::new(-8, 7), 0);
        self.fix(variable, value)
    }

    fn allows(&mut self, claim: Term, theory: Theory) -> bool {
        let formula = self.terms.and(self.facts.iter().copied().chain([claim]));
        let axioms = self.terms.reduction_axioms([formula]);
        let formula = self.terms.and([formula, axioms]);
        let answer = Solver::new(theory).solve(&mut self.terms, formula, &Budget::unlimited());
        matches!(answer.unwrap(), Answer::Satisfiable(_))
    }
}

/// Reduces a matrix by rows and then as a whole, before and after some writes.
fn check(rng: &mut Rng, (op, apply): Operator) {
    let mut world = World::default();
    let array = world.terms.declare("a", Range::new(-8, 7), 2);
    let mut cells = [[0; SIDE as usize]; SIDE as usize].map(|row| row.map(|_| rng.i64(-8..8)));
    for at in 0..SIDE * SIDE {
        let index = [at / SIDE, at % SIDE].map(|it| world.terms.number(it));
        let cell = world.terms.read(array, &index);
        world.fix(cell, cells.as_flattened()[at as usize]);
    }
    let [height, width] = [rng.i64(1..=SIDE), rng.i64(1..=SIDE)];
    let [row, column] = [(); 2].map(|()| world.terms.declare("i", Range::new(0, SIDE), 0));
    let (cell, end) = (world.terms.read(array, &[row, column]), world.secret(width));
    let line = world.terms.reduce(op, column, cell, end).unwrap();
    let mut written = array;
    for _ in 0..rng.u8(..3) {
        let [down, across, value] = [rng.i64(0..SIDE), rng.i64(0..SIDE), rng.i64(-8..8)];
        cells[down as usize][across as usize] = value;
        let [down, across, value] = [down, across, value].map(|it| world.secret(it));
        written = world.terms.write(written, &[down, across], value);
    }
    // The outer reduction is unfolded only where a formula has one of its ends.
    let mut total = Term::ZERO;
    for rows in 0..=height {
        let end = world.secret(rows);
        total = world.terms.reduce(op, row, line, end).unwrap();
        total = world.terms.substitute(total, &mut [(array, written)].into_iter().collect());
        let copy = world.terms.declare("t", Range::new(-999, 999), 0);
        world.facts.push(world.terms.equal(total, copy));
    }
    let counted = cells[..height as usize].iter().flat_map(|it| &it[..width as usize]);
    let expected = world.terms.number(counted.copied().reduce(apply).unwrap());
    let is_right = world.terms.equal(total, expected);
    assert!(world.allows(is_right, Theory::Integers), "{op:?} of {cells:?}");
    assert!(world.allows(is_right, Theory::BitVectors), "{op:?} of {cells:?}");
    let is_wrong = world.terms.not(is_right);
    assert!(!world.allows(is_wrong, Theory::BitVectors), "{op:?} of {cells:?}");
}

#[test]
fn axioms_give_the_value_that_a_loop_computes() {
    if has("Z3", wherefore_smt::version().is_ok()) {
        for mut rng in seeds(6).map(Rng::with_seed) {
            OPERATORS.into_iter().for_each(|operator| check(&mut rng, operator));
        }
    }
}
