//! The engines against brute force and against each other, on random programs.

use wherefore_rules::{CheckOptions, Engine, diagnose, diff};
use wherefore_source::Sources;
use wherefore_system::{Budget, Results, Verdict};
use wherefore_testing::seeds;

use crate::random::Writer;
use crate::{Case, brute_force, lower, verdicts};

const SEEDS: u64 = 120;

fn alone(engine: Engine) -> CheckOptions {
    CheckOptions { engine: Some(engine), certify: true }
}

#[test]
fn errors_are_found_as_by_brute_force_and_by_the_fewest_inputs() {
    let (mut violations, mut undecided) = (0, 0);
    for seed in seeds(SEEDS) {
        let text = Writer::new(seed).program();
        let expected = brute_force::reachable(&lower(&mut Sources::default(), &text));
        violations += expected.len();
        for engine in [Engine::Search, Engine::Abstraction] {
            let findings = Case { options: alone(engine), ..Case::of(&text, &[]) }.check();
            assert!(
                expected.keys().all(|id| findings.iter().any(|finding| finding.id == *id)),
                "{text}"
            );
            undecided += u64::from(verdicts(&findings).contains('?'));
            for finding in findings.into_iter().filter(|finding| finding.reason.is_none()) {
                let (steps, about) = (
                    expected.get(&finding.id).copied(),
                    format!("seed {seed}, {engine:?}: {finding:?}\n{text}"),
                );
                let verdict = if steps.is_some() { Verdict::Violated } else { Verdict::Holds };
                assert_eq!(finding.verdict, Some(verdict), "{about}");
                let length = finding.trace.map(|trace| trace.steps.len());
                assert!(engine == Engine::Abstraction || length == steps, "{about}");
            }
        }
    }
    assert!(violations > 40 && undecided <= seeds(SEEDS).end / 200, "{undecided} undecided");
}

#[test]
fn the_abstraction_decides_formulas_as_plain_search_does() {
    let mut undecided = 0;
    for seed in seeds(SEEDS) {
        let mut writer = Writer::new(seed + (1 << 32));
        let (text, formulas) = (writer.program(), [(); 6].map(|()| writer.formula(3)));
        let formulas = formulas.each_ref().map(String::as_str);
        let [search, abstraction] = [Engine::Search, Engine::Abstraction].map(|engine| {
            let runs = (seed % 2 == 0).then_some(wherefore_rules::Runs::All);
            Case { options: alone(engine), runs, ..Case::of(&text, &formulas) }.check()
        });
        undecided +=
            u64::from([&search, &abstraction].iter().any(|all| verdicts(all).contains('?')));
        for (exact, other) in
            search.iter().zip(abstraction).filter(|(a, b)| a.reason.is_none() && b.reason.is_none())
        {
            assert_eq!(
                exact.verdict, other.verdict,
                "seed {seed}, {}: {formulas:?}\n{text}",
                exact.id
            );
        }
    }
    // A step that computes with a whole byte of input can pass the certificate checker's limit on cases.
    assert!(undecided <= seeds(SEEDS).end.div_ceil(200), "{undecided} undecided");
}

/// The oracle knows nothing of rejected inputs. The last function gives every program an error to compare.
pub(crate) fn program_without_rejections(seed: u64) -> String {
    let text = Writer::new(seed).program();
    text.replace("fprintf(stderr, \"no\\n\"); ", "n = 1; ").replace("exit(0)", "b = 0")
        + "void never(void) { __VERIFIER_error(9); }"
}

#[test]
fn versions_are_alike_just_when_brute_force_cannot_tell_them_apart() {
    let mut outcomes = [0, 0];
    for seed in seeds(SEEDS).step_by(2) {
        let old = program_without_rejections(seed);
        let new = old.replacen("input == 1", "input == 2", 1).replacen("<=", "<", 1);
        let verdict = |texts: [&str; 2]| {
            let (systems, results) =
                (texts.map(|text| Case::of(text, &[]).load().0), Results::default());
            diff(systems.each_ref(), None, &Budget::unlimited(), &results).unwrap();
            results.snapshot().entries[0].verdict().unwrap()
        };
        assert_eq!(verdict([&old, &old]), Verdict::Holds, "seed {seed}\n{old}");
        let programs = [&old, &new].map(|text| lower(&mut Sources::default(), text));
        let is_alike = brute_force::are_alike(programs.each_ref());
        let expected = if is_alike { Verdict::Holds } else { Verdict::Violated };
        assert_eq!(verdict([&old, &new]), expected, "seed {seed}\n{old}");
        outcomes[usize::from(is_alike)] += usize::from(old != new);
    }
    assert!(outcomes.iter().all(|&count| count > 5), "{outcomes:?}");
}

#[test]
fn a_rule_is_dead_just_when_brute_force_never_fires_it() {
    let mut outcomes = [0, 0];
    for seed in seeds(SEEDS).step_by(2) {
        // Each rule prints its line, and has that line to itself.
        let (mut text, mut rules) = (String::new(), Vec::new());
        for line in program_without_rejections(seed).lines() {
            let number = text.lines().count() + 1;
            if line.starts_with("  if (") {
                rules.push(number);
                text += &line.replacen(") { ", &format!(") {{\nputs(\"{number}00\"); "), 1);
            } else {
                text += line;
            }
            text.push('\n');
        }
        let (printed, results) =
            (brute_force::outputs(&lower(&mut Sources::default(), &text)), Results::default());
        diagnose(&Case::of(&text, &[]).load().0, &[], None, &Budget::unlimited(), &results)
            .unwrap();
        for line in rules {
            let is_dead = !printed.contains(&format!("{line}00"));
            let is_reported = results.get(&format!("dead:{line}")).is_some();
            assert_eq!(is_reported, is_dead, "seed {seed}, line {line}\n{text}");
            outcomes[usize::from(is_dead)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
}
