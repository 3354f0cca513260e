//! The engines against listing all states, and under budgets.

#[path = "../../circuit/tests/circuits/random.rs"]
mod random;

use std::sync::{Arc, Mutex};

use wherefore_circuit::{Circuit, Words};
use wherefore_sat::{Bounded, Ic3, Induction, Lemmas, Outcome, Problem, Search};
use wherefore_system::{Budget, Evidence, Failure, Stop};
use wherefore_testing::seeds;
use wherefore_walk::Walker;

fn problem(circuit: Circuit) -> Arc<Problem> {
    Arc::new(Problem::new(circuit, &Budget::unlimited()).unwrap())
}

fn engines(problem: &Arc<Problem>) -> [Box<dyn Search>; 3] {
    [
        Box::new(Bounded::new(problem.clone())),
        Box::new(Induction::new(problem.clone())),
        Box::new(Ic3::new(problem.clone())),
    ]
}

/// All that an engine decides, in its order, in turns of this much work; and the work in all.
fn outcomes(mut engine: impl Search, turn: u64) -> (Vec<(usize, Outcome)>, u64) {
    let budget = Budget::unlimited();
    let mut outcomes = Vec::new();
    loop {
        budget.allow(turn);
        match engine.advance(&|_| true, &budget) {
            Ok(Some(decided)) => outcomes.push(decided),
            Ok(None) => return (outcomes, budget.work()),
            Err(Failure::Stopped(Stop::Turn)) => {}
            Err(failure) => panic!("{failure:?}"),
        }
    }
}

/// For each condition the steps of its run, or None if it holds.
fn steps(engine: impl Search) -> Vec<(usize, Option<usize>)> {
    let steps = |(bad, outcome)| match outcome {
        Outcome::Violated(run) => (bad, Some(run.steps())),
        Outcome::Holds(proof) => (proof.bad(), None),
    };
    let mut steps: Vec<_> = outcomes(engine, u64::MAX).0.into_iter().map(steps).collect();
    steps.sort_unstable();
    steps
}

#[test]
fn each_engine_agrees_with_listing_the_states() {
    let (mut deep, mut safe) = (0, 0);
    for seed in seeds(300) {
        eprintln!("seed {seed}");
        let problem = problem(random::circuit(seed));
        let expected: Vec<_> =
            random::distances(problem.circuit()).into_iter().enumerate().collect();
        deep += expected.iter().filter(|(_, steps)| *steps > Some(3)).count();
        safe += expected.iter().filter(|(_, steps)| steps.is_none()).count();

        let mut near = expected.clone();
        near.retain(|(_, steps)| steps.is_some_and(|steps| steps <= 6));
        assert_eq!(steps(Bounded::up_to(problem.clone(), 6)), near);
        // No path through distinct states is longer than this, if there are four bits of state.
        let induced = steps(Induction::up_to(problem.clone(), 16));
        let Circuit { graph, latches, .. } = problem.circuit();
        let is_small = latches.iter().map(|latch| graph.width(latch.node)).sum::<u32>() <= 4;
        assert!(induced.iter().all(|decided| expected.contains(decided)));
        assert!(near.iter().all(|violated| induced.contains(violated)));
        assert!(!is_small || induced == expected);
        let verdicts = |all: Vec<(usize, Option<usize>)>| -> Vec<_> {
            all.into_iter().map(|(bad, steps)| (bad, steps.is_some())).collect()
        };
        assert_eq!(verdicts(steps(Ic3::new(problem))), verdicts(expected));
    }
    assert!(deep > 0 && safe > 0, "{deep} deep violations and {safe} proofs");
}

#[test]
fn lemmas_on_words_agree_with_listing_the_states() {
    for seed in seeds(120) {
        let circuit = random::circuit(seed);
        let words = Arc::new(Words::of(&circuit));
        // Without samples it must find the runs itself.
        let walker =
            Walker::new(&circuit, words.clone(), &Budget::unlimited()).filter(|_| seed % 3 > 0);
        let (walker, budget) = (walker.map(Mutex::new), Budget::unlimited());
        let mut engine = Lemmas::new(&circuit, &words, walker.as_ref());
        let mut found = vec![None; circuit.bad.len()];
        while let Some((bad, outcome)) =
            engine.advance(&|bad| found[bad].is_none(), &budget).unwrap()
        {
            found[bad] = Some(match outcome {
                Outcome::Violated(run) => run.confirm(&circuit, bad, &budget).is_ok(),
                Outcome::Holds(_) => false,
            });
        }
        let expected = random::distances(&circuit).into_iter().map(|steps| Some(steps.is_some()));
        assert_eq!(found, Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn the_length_of_the_turns_changes_nothing() {
    for seed in seeds(40) {
        let problem = problem(random::circuit(seed));
        let all = |turn| {
            let bounded = outcomes(Bounded::up_to(problem.clone(), 6), turn);
            let induction = outcomes(Induction::up_to(problem.clone(), 6), turn);
            format!("{:?}", [bounded, induction, outcomes(Ic3::new(problem.clone()), turn)])
        };
        assert_eq!(all(0), all(u64::MAX), "seed {seed}");
    }
}

/// The first condition asks for factors of a prime. The second is met after 8 steps.
fn hard_and_easy() -> Arc<Problem> {
    let mut circuit = Circuit::default();
    let [a, b] = ["a", "b"].map(|name| circuit.input(name, 40));
    let count = circuit.latch("count", 5, Some(0));
    let graph = &mut circuit.graph;
    let [a, b] = [a, b].map(|factor| graph.zero_extend(factor, 80));
    let product = graph.mul(a, b);
    let factored = graph.eq_constant(product, (1 << 61) - 1);
    let one = graph.constant(5, 1);
    let next = graph.add(count, one);
    let eight = graph.eq_constant(count, 8);
    circuit.set_next(count, next);
    circuit.add_bad("factored", factored);
    circuit.add_bad("eight", eight);
    problem(circuit)
}

#[test]
fn a_hard_condition_does_not_starve_an_easy_one() {
    for mut engine in engines(&hard_and_easy()) {
        let budget = Budget::unlimited();
        budget.allow(2_000_000_000);
        let decided = engine.advance(&|_| true, &budget).unwrap();
        assert!(matches!(decided, Some((1, Outcome::Violated(_)))), "{decided:?}");
        assert!(engine.advance(&|_| false, &budget).unwrap().is_none());
    }
}

#[test]
fn a_cancelled_engine_can_go_on_under_another_budget() {
    for mut engine in engines(&hard_and_easy()) {
        let budget = Budget::unlimited();
        let calls = std::cell::Cell::new(0);
        let is_open = |bad| {
            calls.set(calls.get() + 1);
            if calls.get() == 5 {
                budget.cancel();
            }
            bad == 1
        };
        let stopped = engine.advance(&is_open, &budget);
        assert!(matches!(stopped, Err(Failure::Stopped(Stop::Interrupted))), "{stopped:?}");
        let decided = engine.advance(&|_| true, &Budget::unlimited()).unwrap();
        assert!(matches!(decided, Some((1, Outcome::Violated(_)))), "{decided:?}");
    }
}

#[test]
fn progress_says_how_far_runs_are_excluded() {
    let mut engine = Bounded::up_to(hard_and_easy(), 7);
    assert!(engine.advance(&|bad| bad == 1, &Budget::unlimited()).unwrap().is_none());
    assert_eq!(engine.progress(0), "the initial states are not yet checked");
    assert_eq!(engine.progress(1), "no violation within 7 steps");
}

#[test]
fn ic3_proves_a_second_condition_with_the_lemmas_of_the_first() {
    let mut circuit = Circuit::default();
    let input = circuit.input("input", 8);
    let [a, b] = ["a", "b"].map(|name| circuit.latch(name, 8, Some(0)));
    for latch in [a, b] {
        let next = circuit.graph.xor(latch, input);
        circuit.set_next(latch, next);
    }
    for bad in [circuit.graph.ne(a, b), circuit.graph.ult(a, b)] {
        circuit.add_bad("apart", bad);
    }
    let methods: Vec<String> = (outcomes(Ic3::new(problem(circuit)), u64::MAX).0.iter())
        .map(|(_, outcome)| match outcome {
            Outcome::Holds(proof) => proof.method(),
            Outcome::Violated(run) => panic!("{run:?}"),
        })
        .collect();
    assert_eq!(methods, ["IC3, with a checked invariant of 16 lemmas"; 2]);
}
