//! Each symbolic engine, and ABC on the exported circuit, against the list of all states.

use std::process::Command;

use wherefore_checker::Symbolic;
use wherefore_checker::queries::{Only, export};
use wherefore_circuit::{Circuit, export::aiger};
use wherefore_system::{Answer, Budget, Collected, Count, Entry, Results, Value, Verdict};
use wherefore_testing::{has, seeds};

use crate::case::Case;
use crate::random_models::Writer;

fn steps(entry: &Entry) -> Option<usize> {
    let Answer::Violated(violation) = &entry.answer else { return None };
    violation.trace.as_ref().map(|trace| trace.steps.len())
}

/// How many answers it has given.
fn compare(case: &Case, engine: Symbolic, listed: Option<&Collected>) -> usize {
    let context = format!("{engine:?}\n{}", case.text);
    let (found, listed) = match (case.check(Some(Only::Symbolic(engine))), listed) {
        (None, None) => return 0,
        (Some(found), Some(listed)) => (found, listed),
        (None, Some(_)) => panic!("refused by {context}"),
        (Some(found), None) => {
            assert!(
                engine != Symbolic::Diagrams && engine != Symbolic::Ic3,
                "not refused by {context}"
            );
            assert!(found.entries.iter().all(|it| !it.is_universal()), "a proof by {context}");
            return 0;
        }
    };
    if engine == Symbolic::Diagrams {
        assert_eq!(found.statistics, listed.statistics, "{context}");
    }
    // A query that has no value in some state is `unknown` for the list.
    let pairs = found
        .entries
        .iter()
        .zip(&listed.entries)
        .filter(|it| it.1.verdict() != Some(Verdict::Unknown));
    let pairs =
        Vec::from_iter(pairs.filter(|it| it.0.is_answered() || engine == Symbolic::Diagrams));
    for (own, expected) in &pairs {
        assert_eq!(own.verdict(), expected.verdict(), "property {} by {context}", own.id);
        if engine != Symbolic::Ic3 {
            assert_eq!(steps(own), steps(expected), "property {} by {context}", own.id);
        }
        if matches!(engine, Symbolic::Diagrams | Symbolic::Ic3) {
            assert_eq!(own.doubts, expected.doubts, "property {} by {context}", own.id);
        }
    }
    pairs.len()
}

#[test]
fn every_engine_gives_the_verdicts_and_counts_of_the_list() {
    let (mut answers, mut refused) = ([0; 4], 0);
    for seed in seeds(32) {
        let case = Case::random(seed);
        let listed = case.check(Some(Only::Listing));
        refused += usize::from(listed.is_none());
        for (engine, answers) in Symbolic::ALL.into_iter().zip(&mut answers) {
            *answers += compare(&case, engine, listed.as_ref());
        }
    }
    eprintln!("answers of {:?}: {answers:?}; {refused} models refused", Symbolic::ALL);
    assert!(refused > 0 && answers.iter().all(|&count| count > seeds(32).count()), "{answers:?}");
}

#[test]
fn runs_and_proofs_of_a_slice_are_those_of_the_whole_model() {
    let mut answers = 0;
    for seed in seeds(40) {
        let variable = ["x", "y", "g", "h"][seed as usize / 4 % 4];
        let queries = [0, 2, 3].map(|value| format!("A [ G {variable}!={value} ]"));
        let mut case = Case::new(&Writer::new(seed).model(), &queries);
        case.asks_for_deadlocks = false;
        answers += compare(&case, Symbolic::Ic3, case.check(Some(Only::Listing)).as_ref());
    }
    assert!(answers > seeds(40).count());
}

#[test]
fn abc_agrees_on_the_exported_circuits() {
    let (directory, budget) = (tempfile::tempdir().unwrap(), Budget::unlimited());
    let (mut script, mut expected) = (String::new(), Vec::new());
    for seed in seeds(30) {
        let case = Case::random(seed);
        let listed = case.check(Some(Only::Listing));
        let whole = export(&case.instance(&budget), &budget).unwrap().circuit;
        for bad in &whole.bad {
            let is_violated = match (bad.name.parse::<usize>(), &listed) {
                // A model with no initial state is refused too, and has no invalid one.
                (Err(_), None) if case.text.contains("endinit") => continue,
                (Err(_), _) => listed.is_none(),
                (Ok(index), Some(listed)) => match listed.entries[index].verdict() {
                    Some(Verdict::Unknown) => continue,
                    verdict => verdict == Some(Verdict::Violated),
                },
                (Ok(_), None) => continue,
            };
            let circuit = Circuit { bad: vec![bad.clone()], ..whole.clone() };
            let name = format!("{}.aig", expected.len());
            std::fs::write(directory.path().join(&name), aiger(&circuit, &budget).unwrap())
                .unwrap();
            script += &format!("read {name}; pdr\n");
            expected.push((seed, bad.name.clone(), is_violated));
        }
    }
    std::fs::write(directory.path().join("script"), script).unwrap();
    let output =
        Command::new("berkeley-abc").args(["-f", "script"]).current_dir(&directory).output();
    if !has("berkeley-abc", output.is_ok()) {
        return;
    }
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let verdicts =
        text.lines().filter(|it| it.contains("was asserted") || it.contains("Property proved"));
    let verdicts = Vec::from_iter(verdicts.map(|line| line.contains("was asserted")));
    assert_eq!(verdicts.len(), expected.len(), "{text}");
    for (verdict, (seed, name, is_violated)) in verdicts.iter().zip(&expected) {
        assert_eq!(verdict, is_violated, "seed {seed}, {name}");
    }
    eprintln!("ABC agrees on {} conditions", verdicts.len());
}

/// `count` parts that fail and are repaired. Each gate reads the one before it twice.
fn plant(count: usize, start: &str) -> String {
    let mut text = format!("ctmc {start} formula gate0 = false;");
    for part in 1..=count {
        let earlier = format!("gate{}", part - 1);
        text += &format!(
            "module part{part} down{part} : bool; [] !down{part} -> 0.001 : (down{part}'=true);
             [] down{part} -> 2 : (down{part}'=false); endmodule
             formula gate{part} = down{part} ? !{earlier} : {earlier};"
        );
    }
    text
}

#[test]
fn the_scheduler_counts_more_states_than_a_word_can() {
    let queries =
        ["A [ G !(gate80 & down1 & down2) ]", "A [ G E [ F !gate80 ] ]"].map(String::from);
    for (start, length) in [("", 3), ("init !down1 endinit", 2)] {
        let found = Case::new(&plant(80, start), &queries).check(None).unwrap();
        assert_eq!(found.statistics.states, Some(Count::Large((1u128 << 80).to_string())));
        assert_eq!(found.statistics.transitions, Some(Count::Large((80u128 << 80).to_string())));
        assert_eq!(steps(&found.entries[0]), Some(length));
        assert!(found.entries[1..].iter().all(|entry| entry.verdict() == Some(Verdict::Holds)));
    }
}

#[test]
fn a_probability_of_zero_needs_no_list() {
    let queries =
        ["P=? [ F<=1000 down1 & !down1 ]", "P=? [ !down1 U down1 & gate1 & !down2 & !gate2 ]"];
    let found = Case::new(&plant(60, ""), &queries.map(String::from)).check(None).unwrap();
    for entry in &found.entries[..2] {
        assert!(
            matches!(entry.answer, Answer::Value { value: Value::Finite(0.0), .. }),
            "{entry:?}"
        );
    }
}

#[test]
fn a_slow_query_starves_no_other() {
    let stiff = "ctmc module m s : [0..20000];
        [] s<19999 -> 1e6 : (s'=s+1); [] s=19999 -> 1e6 : (s'=0) + 1e-6 : (s'=20000); endmodule";
    let case =
        Case::new(stiff, &["P=? [ F<=8760 s=20000 ]", "P=? [ F s=20000 ]"].map(String::from));
    let is_answered = |results: &Results, _: &Budget| !results.is_open("1");
    let found = case.check_until(None, is_answered).unwrap();
    assert!(!found.entries[0].is_answered());
    assert!(matches!(found.entries[1].answer, Answer::Value { value: Value::Finite(1.0), .. }));
}

#[test]
fn probabilities_that_are_quotients_of_variables_are_tabulated() {
    for (guard, is_valid) in [("left>0", true), ("true", false)] {
        let urn = format!(
            "dtmc module urn red : [0..40] init 9; left : [0..40] init 40;
             [] {guard} -> red/left : (red'=red-1) & (left'=left-1) + 1-red/left : (left'=left-1); endmodule"
        );
        let case = Case::new(&urn, &["A [ G red<=left ]".into()]);
        let listed = case.check(Some(Only::Listing));
        assert_eq!(listed.is_some(), is_valid);
        assert_eq!(compare(&case, Symbolic::Diagrams, listed.as_ref()), 2 * usize::from(is_valid));
    }
}
