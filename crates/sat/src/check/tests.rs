use std::cell::Cell;

use wherefore_circuit::Circuit;
use wherefore_system::Budget;

use super::*;

const REACHED: usize = 0;
const UNREACHED: usize = 1;

/// Counts 0, 1, 2, 3 when told to, and is stuck at 3. From 4 it would count on to 7.
fn counter() -> BitCircuit {
    let mut circuit = Circuit::default();
    let go = circuit.input("go", 1);
    let count = circuit.latch("count", 3, Some(0));
    let step = circuit.graph.zero_extend(go, 3);
    let next = circuit.graph.add(count, step);
    circuit.set_next(count, next);
    let [three, six] = [3, 6].map(|value| circuit.graph.eq_constant(count, value));
    circuit.constraints.push(circuit.graph.not(three));
    circuit.add_bad("dead end", three);
    circuit.add_bad("six", six);
    BitCircuit::new(&circuit, &Budget::unlimited()).unwrap()
}

fn verdict(check: impl FnOnce(&Effort) -> Result<Certified, Failure>) -> String {
    match check(&Effort::new(&Budget::unlimited(), 0, &Cell::new(0))) {
        Ok(proof) => proof.method(),
        Err(Failure::Internal(reason)) => reason.split_once(": ").unwrap().1.into(),
        Err(other) => panic!("{other:?}"),
    }
}

#[test]
fn only_an_inductive_invariant_that_excludes_the_bad_states_is_accepted() {
    let bits = counter();
    let [low, middle, high] = [0, 1, 2].map(|bit| bits.latches[bit].lit);
    let check = |lemmas: &[Vec<Lit>], bad| {
        verdict(|effort| {
            let mut invariant = Invariant::new(&bits, effort)?;
            invariant.strengthen(&bits, lemmas, effort)?;
            invariant.certify(&bits, bad, effort)
        })
    };
    assert_eq!(check(&[vec![!high]], UNREACHED), "IC3, with a checked invariant of 1 lemma");
    assert_eq!(check(&[vec![!high]], REACHED), "the invariant allows a bad state");
    assert_eq!(check(&[], UNREACHED), "the invariant allows a bad state");
    assert_eq!(check(&[vec![!low, !middle]], REACHED), "a step breaks a lemma");
    assert_eq!(check(&[vec![high], vec![!high]], REACHED), "a lemma is false in an initial state");
    assert_eq!(check(&[vec![]], REACHED), "a lemma is false in an initial state");
    assert_eq!(check(&[vec![bits.inputs[0].lit]], REACHED), "a lemma reads more than the state");
}

#[test]
fn rejected_lemmas_are_not_kept() {
    let bits = counter();
    let reason = verdict(|effort| {
        let mut invariant = Invariant::new(&bits, effort)?;
        assert!(invariant.strengthen(&bits, &[vec![!bits.latches[1].lit]], effort).is_err());
        invariant.certify(&bits, REACHED, effort)
    });
    assert_eq!(reason, "the invariant allows a bad state");
}

#[test]
fn an_induction_needs_its_base_and_its_step() {
    let bits = counter();
    let check = |bad, depth, distinct: &[(usize, usize)]| {
        let claim = InductionClaim { bad, depth, distinct };
        verdict(|effort| check_induction(&bits, &claim, effort))
    };
    let moving = [(0, 1), (1, 2), (2, 3), (3, 4)];
    assert_eq!(check(UNREACHED, 3, &moving[..3]), "k-induction over 3 steps, checked");
    assert_eq!(check(UNREACHED, 2, &moving[..2]), "the step of the induction fails");
    assert_eq!(check(UNREACHED, 3, &[]), "the step of the induction fails");
    assert_eq!(check(REACHED, 4, &moving), "the base of the induction fails");
    assert_eq!(check(REACHED, 1, &[(1, 1)]), "a pair of states is not on the path");
    assert_eq!(check(REACHED, 1, &[(1, 2)]), "a pair of states is not on the path");
}

#[test]
fn a_latch_that_changes_is_not_taken_for_a_constant() {
    let guess = [None, None, Some(false)];
    assert!(counter().with_constants(&guess, &Budget::unlimited()).is_err());
}
