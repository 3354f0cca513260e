//! Automata and direct evaluation, each as the other's oracle.

use fastrand::Rng;
use wherefore_ltl::{Automaton, Formula, holds_on_lasso, is_bad_prefix};
use wherefore_system::{Budget, Stop};

use crate::{formula, random_text};

/// Acceptance by the transitive closure of the automaton's product with the word.
fn accepts(automaton: &Automaton, prefix: &[u64], cycle: &[u64]) -> bool {
    let word = [prefix, cycle].concat();
    let arcs = |(state, at): (u32, usize)| {
        let next = if at + 1 == word.len() { prefix.len() } else { at + 1 };
        automaton.enabled(state, word[at]).map(move |t| ((t.target, next), t.marks))
    };
    let closure = |start| {
        let (mut seen, mut done) = (vec![start], 0);
        while let Some(&pair) = seen.get(done) {
            for (target, _) in arcs(pair) {
                seen.extend((!seen.contains(&target)).then_some(target));
            }
            done += 1;
        }
        seen
    };
    closure((Automaton::INITIAL, 0)).into_iter().filter(|pair| pair.1 == prefix.len()).any(|pair| {
        let returning = closure(pair).into_iter().flat_map(arcs);
        let marks = returning.filter(|arc| closure(arc.0).contains(&pair)).map(|arc| arc.1);
        marks.reduce(|a, b| a | b) == Some(automaton.all_marks())
    })
}

fn random_word(rng: &mut Rng, letters: &[u64], shortest: usize) -> Vec<u64> {
    (0..rng.usize(shortest..4)).map(|_| letters[rng.usize(..letters.len())]).collect()
}

#[test]
fn a_word_is_accepted_by_just_the_automaton_that_evaluation_names() {
    let (mut rng, budget) = (Rng::with_seed(1), Budget::unlimited());
    for round in 0..3000 {
        let formula = formula(&random_text(&mut rng, 4));
        let letters: Vec<u64> = (0..rng.usize(2..9)).map(|_| rng.u64(..8)).collect();
        let valuations = (round % 2 == 0).then_some(&letters[..]);
        let models = Automaton::of_models(&formula, valuations, &budget).unwrap();
        let violations = Automaton::of_violations(&formula, valuations, &budget).unwrap();
        for _ in 0..8 {
            let prefix = random_word(&mut rng, &letters, 0);
            let cycle = random_word(&mut rng, &letters, 1);
            let holds = holds_on_lasso(&formula, &prefix, &cycle);
            let verdicts = [&models, &violations].map(|each| accepts(each, &prefix, &cycle));
            assert_eq!(verdicts, [holds, !holds], "{formula} on {prefix:?} {cycle:?}");
            assert!(!(holds && is_bad_prefix(&formula, &prefix)), "{formula} on {prefix:?}");
            if formula.is_safety() && !holds {
                assert!(is_bad_prefix(&formula, &[prefix, cycle.repeat(20)].concat()), "{formula}");
            }
        }
    }
}

#[test]
fn evaluation_follows_the_textbook() {
    let (a, b) = (1, 2);
    for (text, prefix, cycle, expected) in [
        ("a U b", &[a, a][..], &[b][..], true),
        ("a U b", &[], &[a], false),
        ("a WU b", &[], &[a], true),
        ("a R b", &[b, a | b], &[0], true),
        ("a R b", &[b, a], &[b], false),
        ("G (a -> X b)", &[], &[b, a], true),
        ("G F a & !F G a", &[0], &[0, 0, a], true),
    ] {
        assert_eq!(holds_on_lasso(&formula(text), prefix, cycle), expected, "{text}");
    }
}

#[test]
fn automata_are_small() {
    for (text, states) in [
        ("G F G F q", 1),
        ("G F a & G F b & G F c & G F d & G F e", 1),
        ("G (a -> F b)", 2),
        ("F G a", 2),
        ("a U (b U c)", 3),
        ("G a & F !a", 1),
    ] {
        let automaton = Automaton::of_models(&formula(text), None, &Budget::unlimited()).unwrap();
        assert_eq!(automaton.state_count(), states, "{text}");
    }
}

#[test]
fn valuations_that_cannot_occur_are_left_out() {
    let (both, budget) = (formula("F (a & b)"), Budget::unlimited());
    let restricted = Automaton::of_models(&both, Some(&[0, 1, 2]), &budget).unwrap();
    assert!(restricted.transitions(Automaton::INITIAL).is_empty());
    let free = Automaton::of_models(&both, None, &budget).unwrap();
    assert!(!free.accepts_everything(0) && free.accepts_everything(1));
}

#[test]
fn translation_stops_with_the_budget() {
    let parts: Vec<_> = (0..40).map(|atom| format!("F p{atom}")).collect();
    let budget = Budget::unlimited();
    budget.cancel();
    let result = Automaton::of_models(&formula(&parts.join(" & ")), None, &budget);
    assert_eq!(result.unwrap_err(), Stop::Interrupted);
}

#[test]
fn assumptions_share_atoms_with_the_guarantee() {
    let assumptions = [formula("G F tick"), formula("G !fault")];
    let whole = Formula::implies(&assumptions, &formula("F (done | fault)")).unwrap();
    assert_eq!(whole.to_string(), "G F tick -> (G !fault -> F (done | fault))");
    let atoms: Vec<_> = whole.atoms().iter().map(|atom| atom.text.as_str()).collect();
    assert_eq!(atoms, ["done", "fault", "tick"]);
}
