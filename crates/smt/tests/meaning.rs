//! Normal forms and both encodings against plain evaluation on every assignment.

use std::time::Duration;

use fastrand::Rng;
use wherefore_integer::Int;
use wherefore_smt::{Answer, Failure, Fold, Model, Range, Solver, Term, Terms, Theory};
use wherefore_system::{Budget, Limits, Stop};

const RANGES: [(i64, i64); 3] = [(-4, 3), (0, 7), (-1, 4)];

/// A term, and its value under each assignment as computed without the arena.
type Sample = (Term, Vec<i128>);

struct Generator {
    rng: Rng,
    terms: Terms,
    variables: Vec<Term>,
    assignments: Vec<[i64; 3]>,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut terms = Terms::default();
        let variables =
            RANGES.map(|(min, max)| terms.declare("v", Range::new(min, max), 0)).to_vec();
        let axis = |at: usize| RANGES[at].0..=RANGES[at].1;
        let assignments =
            axis(0).flat_map(|x| axis(1).flat_map(move |y| axis(2).map(move |z| [x, y, z])));
        Self { rng: Rng::with_seed(seed), terms, variables, assignments: assignments.collect() }
    }

    fn integer(&mut self, depth: u32) -> Sample {
        if depth == 0 || self.rng.u8(..6) == 0 {
            let (at, constant) = (self.rng.usize(..5), self.rng.i64(-9..=9));
            let values =
                self.assignments.iter().map(|it| i128::from(*it.get(at).unwrap_or(&constant)));
            return (
                self.variables.get(at).copied().unwrap_or_else(|| self.terms.number(constant)),
                values.collect(),
            );
        }
        let ((a, left), (b, right), (c, tests)) =
            (self.integer(depth - 1), self.integer(depth - 1), self.condition(depth - 1));
        let terms = &mut self.terms;
        let (term, apply): (_, fn(i128, i128, i128) -> i128) = match self.rng.u8(..14) {
            0 | 1 => (terms.add(a, b), |a, b, _| a + b),
            2 => (terms.subtract(a, b), |a, b, _| a - b),
            3 => (terms.multiply(a, b), |a, b, _| a * b),
            4 => (terms.quotient(a, b), |a, b, _| a.div_euclid(b.max(1))),
            5 => (terms.modulo(a, b), |a, b, _| a.rem_euclid(b.max(1))),
            6 => (terms.fold(Fold::BitAnd, a, b), |a, b, _| a & b),
            7 => (terms.fold(Fold::BitOr, a, b), |a, b, _| a | b),
            8 => (terms.fold(Fold::BitXor, a, b), |a, b, _| a ^ b),
            9 => (terms.wrap(a, &Range::new(-4, 3)), |a, _, _| (a + 4).rem_euclid(8) - 4),
            10 => {
                let less = terms.less(a, b);
                (terms.choose(less, b, a), |a, b, _| a.max(b))
            }
            11 => {
                let blank = terms.filled(b);
                let written = terms.write(blank, &[a], Term::ONE);
                let array = terms.choose(c, written, blank);
                (terms.read(array, &[b]), |a, b, c| if c != 0 && a == b { 1 } else { b })
            }
            _ => (terms.choose(c, a, b), |a, b, c| if c != 0 { a } else { b }),
        };
        (term, (0..left.len()).map(|at| apply(left[at], right[at], tests[at])).collect())
    }

    fn condition(&mut self, depth: u32) -> Sample {
        let kind = self.rng.u8(..if depth == 0 { 3 } else { 6 });
        let [(a, left), (b, right)] = [(); 2]
            .map(|()| if kind < 3 { self.integer(depth) } else { self.condition(depth - 1) });
        let (term, apply): (_, fn(i128, i128) -> bool) = match kind {
            0 => (self.terms.at_most(a, b), |a, b| a <= b),
            1 => (self.terms.less(a, b), |a, b| a < b),
            2 => (self.terms.equal(a, b), |a, b| a == b),
            3 => (self.terms.and([a, b]), |a, b| a != 0 && b != 0),
            4 => (self.terms.or([a, b]), |a, b| a != 0 || b != 0),
            _ => (self.terms.not(a), |a, _| a == 0),
        };
        (term, left.into_iter().zip(right).map(|(a, b)| i128::from(apply(a, b))).collect())
    }
}

fn has_z3() -> bool {
    wherefore_testing::has("Z3", wherefore_smt::version().is_ok())
}

#[test]
fn normal_forms_keep_values_and_ranges_hold_them() {
    for seed in 0..2000 {
        let mut generator = Generator::new(seed);
        let (term, expected) = generator.integer(3);
        let Generator { mut terms, variables, assignments, .. } = generator;
        for (assignment, expected) in assignments.iter().zip(expected).step_by(7) {
            let mut model =
                Model::new(&terms, variables.iter().copied().zip(assignment.map(Int::from)));
            assert_eq!(model.value(&terms, term), expected.into(), "seed {seed}");
            assert!(terms.range(term).contains(&expected.into()), "seed {seed}");
            let mut known =
                variables.iter().copied().zip(assignment.map(|it| terms.number(it))).collect();
            assert_eq!(terms.substitute(term, &mut known), terms.number(expected), "seed {seed}");
        }
    }
}

#[test]
fn z3_finds_exactly_the_values_that_a_term_takes() {
    if !has_z3() {
        return;
    }
    let mut generator = Generator::new(1);
    let mut solvers = [Theory::Integers, Theory::BitVectors, Theory::Linear].map(Solver::new);
    for round in 0..300 {
        let (term, values) = generator.integer(2 + round % 2);
        let wanted = values[generator.rng.usize(..values.len())] + generator.rng.i128(-1..=1);
        let terms = &mut generator.terms;
        let number = terms.number(wanted);
        let formula = terms.equal(term, number);
        let is_inexact = terms.subterms([formula]).iter().any(|&it| terms.is_bitwise(it));
        for (solver, is_exact) in solvers.iter_mut().zip([!is_inexact, true, false]) {
            match solver.solve(terms, formula, &Budget::unlimited()).unwrap() {
                Answer::Satisfiable(mut model) => {
                    assert!(!is_exact || model.holds(terms, formula), "{round}")
                }
                Answer::Unsatisfiable => assert!(!values.contains(&wanted), "{round}"),
                Answer::Unknown => panic!("no answer in round {round}"),
            }
        }
    }
}

#[test]
fn reads_agree_at_equal_indices_and_a_core_names_what_is_needed() {
    if !has_z3() {
        return;
    }
    let (mut terms, budget) = (Terms::default(), Budget::unlimited());
    let [array, i, j, other] =
        [1, 0, 0, 0].map(|dimensions| terms.declare("v", Range::new(0, 9), dimensions));
    let (first, second) = (terms.read(array, &[i]), terms.read(array, &[j]));
    let parts = [terms.less(Term::ONE, other), terms.equal(i, j), terms.less(first, second)];
    let all = terms.and(parts);
    for theory in [Theory::Integers, Theory::BitVectors] {
        let answer = Solver::new(theory).solve_incrementally(&mut terms, all, &budget);
        assert!(matches!(answer, Ok(Answer::Unsatisfiable)));
    }
    let mut core = Solver::new(Theory::Integers)
        .contradiction(&mut terms, Term::TRUE, &parts, &budget)
        .unwrap()
        .unwrap();
    core.sort_unstable();
    assert_eq!(core, [1, 2]);
}

#[test]
fn a_prefix_is_the_sum_of_its_cells() {
    let (mut rng, mut terms) = (Rng::with_seed(1), Terms::default());
    let blank = terms.number(3);
    let (mut array, mut cells) = (terms.filled(blank), [3; 8]);
    for _ in 0..100 {
        let (at, value, end) = (rng.i64(-2..8), rng.i64(-9..9), rng.i64(-2..9));
        let [index, stored, last] = [at, value, end].map(|it| terms.number(it));
        array = terms.write(array, &[index], stored);
        cells.iter_mut().zip(0..).filter(|it| it.1 == at).for_each(|it| *it.0 = value);
        let expected = terms.number(cells[..end.max(0) as usize].iter().sum::<i64>());
        assert_eq!(terms.prefix(array, last), expected);
    }
}

#[test]
fn a_hard_question_ends_with_the_budget_and_the_solver_goes_on() {
    if !has_z3() {
        return;
    }
    let (mut terms, mut solver) = (Terms::default(), Solver::new(Theory::BitVectors));
    let [x, y] = [(); 2].map(|()| terms.declare("v", Range::new(2, i64::MAX), 0));
    let (product, prime) = (terms.multiply(x, y), terms.number((1i128 << 107) - 1));
    let hard = terms.equal(product, prime);
    let short = Budget::new(Limits { time: Some(Duration::from_millis(100)), memory: None });
    assert_eq!(solver.solve(&mut terms, hard, &short).err(), Some(Failure::Stopped(Stop::Time)));
    let easy = terms.less(x, y);
    assert!(matches!(
        solver.solve(&mut terms, easy, &Budget::unlimited()),
        Ok(Answer::Satisfiable(_))
    ));
}

#[test]
fn a_choice_on_a_very_long_sum_keeps_its_meaning() {
    let mut terms = Terms::default();
    let variables = [(); 2000].map(|()| terms.declare("v", Range::new(0, 1), 0));
    let rest = terms.sum(variables.map(|it| (it, Int::MINUS_ONE)), Int::from(1000));
    let (used_up, [then, otherwise]) = (terms.at_most_zero(rest), [7, 9].map(|n| terms.number(n)));
    let choice = terms.choose(used_up, then, otherwise);
    for (ones, expected) in [(0, otherwise), (999, otherwise), (1000, then), (2000, then)] {
        let bit = |at| if at < ones { Term::ONE } else { Term::ZERO };
        let mut values = variables.iter().enumerate().map(|(at, &it)| (it, bit(at))).collect();
        assert_eq!(terms.substitute(choice, &mut values), expected);
    }
}
