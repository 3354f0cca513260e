//! The step as a circuit: each engine on it against plain search, and ABC on its export.

use std::collections::BTreeSet;
use std::process::Command;

use wherefore_circuit::{Circuit, Simulator, export};
use wherefore_report::Finding;
use wherefore_rules::{
    CheckOptions, Engine, Property, RuleSystem, Runs, Symbolic, check, export_circuit,
};
use wherefore_system::{Budget, Count, Results, Verdict};
use wherefore_testing::{has_tool, seeds};

use crate::random::Writer;
use crate::{Case, findings_in, looping, verdicts};

const IC3: Engine = Engine::Symbolic(Symbolic::Ic3);
const DIAGRAMS: Engine = Engine::Symbolic(Symbolic::Diagrams);
const UNTESTED: &str = "no run gets as far as this assertion";
const UNTRIGGERED: &str = "its trigger `x` never occurs";

/// A diagram cannot hold arithmetic on several words.
pub(crate) fn narrow_program(writer: &mut Writer) -> String {
    let wide = "unsigned char a; int b; unsigned c; int n; int t[2]; int *p";
    writer.program().replace(wide, "_Bool a, b, c, t[2]; signed char n; _Bool *p")
}

/// A random controller and its properties, every third one under an assumption.
fn random_system(seed: u64, runs: Runs) -> (RuleSystem, Vec<Property>, String) {
    let mut writer = Writer::new(seed + (2 << 32));
    let text = if seed.is_multiple_of(2) { narrow_program(&mut writer) } else { writer.program() };
    let formulas = [(); 8].map(|()| format!("G ({})", writer.formula(2)));
    let formulas = formulas.each_ref().map(String::as_str);
    let assumptions = ["G (iA -> X !iB)", "G (c < 2)"];
    let assumptions = &assumptions[..[0, 0, 1, 0, 0, 2][seed as usize % 6]];
    let (system, properties) =
        Case { runs: Some(runs), assumptions, ..Case::of(&text, &formulas) }.load();
    (system, properties, format!("seed {seed}: {formulas:?} under {assumptions:?}\n{text}"))
}

fn run(engine: Engine, system: &RuleSystem, properties: &[Property]) -> Results {
    let (options, results) =
        (CheckOptions { engine: Some(engine), certify: false }, Results::default());
    check(system, properties, &options, &Budget::unlimited(), &results).unwrap();
    results
}

fn doubts(finding: &Finding) -> BTreeSet<&str> {
    finding.doubts.iter().map(String::as_str).collect()
}

#[test]
fn every_engine_gives_the_verdicts_of_plain_search() {
    let mut counts = [0; 2];
    for seed in seeds(60) {
        let (system, properties, about) = random_system(seed, Runs::All);
        let expected = findings_in(&run(Engine::Search, &system, &properties));
        for engine in
            Symbolic::ALL.into_iter().filter(|&it| it != Symbolic::Diagrams || seed % 2 == 0)
        {
            // The other two need not end where a property holds.
            let is_complete = matches!(engine, Symbolic::Ic3 | Symbolic::Diagrams);
            let is_due = |it: &Finding| it.reason.is_none() && (is_complete || it.trace.is_some());
            let (due, expected): (Vec<_>, Vec<_>) = properties
                .iter()
                .cloned()
                .zip(expected.iter().cloned())
                .filter(|it| is_due(&it.1))
                .unzip();
            let found = findings_in(&run(Engine::Symbolic(engine), &system, &due));
            assert_eq!(verdicts(&found), verdicts(&expected), "{engine:?}, {about}");
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!(found.assumptions, expected.assumptions, "{engine:?}, {about}");
                assert_eq!(doubts(found), doubts(expected), "{}, {engine:?}, {about}", found.id);
                counts[usize::from(found.trace.is_some())] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn boxes_and_circuits_give_the_doubts_of_plain_search() {
    let mut doubted = 0;
    for seed in seeds(24) {
        let runs = if seed % 4 < 2 { Runs::Infinite } else { Runs::All };
        let (system, properties, about) = random_system(seed, runs);
        let expected = findings_in(&run(Engine::Search, &system, &properties));
        for engine in [Engine::Abstraction, IC3] {
            let found = findings_in(&run(engine, &system, &properties));
            let pairs = found.iter().zip(&expected);
            for (found, expected) in pairs.filter(|it| it.0.verdict == Some(Verdict::Holds)) {
                assert_eq!(doubts(found), doubts(expected), "{}, {engine:?}, {about}", found.id);
                doubted += found.doubts.len();
            }
        }
    }
    assert!(doubted > 5, "{doubted}");
}

fn states_by_enumeration(circuit: &Circuit) -> u64 {
    assert!(matches!(&circuit.inputs[..], [only] if circuit.graph.width(only.node) == 8));
    let initial: Vec<u128> = circuit.latches.iter().map(|latch| latch.initial.unwrap()).collect();
    let (mut seen, mut open) = (BTreeSet::from([initial.clone()]), vec![initial]);
    let mut simulator = Simulator::new(circuit);
    while let Some(state) = open.pop() {
        for input in 0..256 {
            simulator.evaluate(&state, &[input]);
            open.extend(simulator.successor().filter(|next| seen.insert(next.clone())));
        }
    }
    seen.len() as u64
}

#[test]
fn diagrams_count_the_states_of_the_circuit_and_of_the_search() {
    for seed in seeds(12) {
        let text = narrow_program(&mut Writer::new(seed + (3 << 32)));
        // The two notions of state agree where every variable is live.
        let text = text.replace(
            "react(input);",
            "if (input == 99 && a + b + c + n + t[0] + t[1] + *p == 1) __VERIFIER_error(99); react(input);",
        );
        let (system, properties) = Case::of(&text, &[]).load();
        let (circuit, _) = export_circuit(&system, &properties, &Budget::unlimited()).unwrap();
        let expected = Some(Count::from(states_by_enumeration(&circuit)));
        for engine in [DIAGRAMS, Engine::Search] {
            let states = run(engine, &system, &properties).snapshot().statistics.states;
            assert_eq!(states, expected, "seed {seed}, {engine:?}\n{text}");
        }
    }
}

#[test]
fn abc_finds_the_same_violations_in_the_export() {
    let directory = tempfile::tempdir().unwrap();
    for seed in seeds(12).filter(|_| has_tool("berkeley-abc")) {
        let (system, properties, about) = random_system(seed, Runs::All);
        let (circuit, left_out) =
            export_circuit(&system, &properties, &Budget::unlimited()).unwrap();
        assert!(left_out.is_empty(), "{about}");
        let file = export::aiger(&circuit, &Budget::unlimited()).unwrap();
        std::fs::write(directory.path().join("step.aig"), file).unwrap();
        let script = ["-c", "read step.aig; pdr -a"];
        let output = Command::new("berkeley-abc").args(script).current_dir(&directory).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(text.contains("Undecided = 0"), "{text}{about}");
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for (bad, finding) in
            findings_in(&run(Engine::Search, &system, &properties)).iter().enumerate()
        {
            let is_violated = finding.verdict == Some(Verdict::Violated);
            assert_eq!(words.contains(&format!("Output {bad} was")), is_violated, "{text}{about}");
        }
    }
}

fn by(engine: Engine, case: &Case) -> Vec<Finding> {
    let (system, properties) = case.load();
    findings_in(&run(engine, &system, &properties))
}

#[test]
fn steps_resume_at_any_input_and_unroll_their_loops() {
    let text = "#include <stdio.h>
        extern unsigned char sense(void); extern void __VERIFIER_error(int);
        unsigned char table[3][2], ones;
        int main(void) {
            for (int i = 0; i < 6; i++) table[i / 2][i % 2] = 10 * i;
            puts(\"ready\");
            for (;;) {
                unsigned char first = sense();
                while (sense() != 7) puts(\"waiting\");
                for (ones = 0; first; first >>= 1) ones += first & 1;
                if (ones > 8) __VERIFIER_error(1);
                if (table[ones % 3][ones & 1] == 50) __VERIFIER_error(2);
                if (ones == 2) return 0;
            }
        }";
    let formulas =
        ["ready", "G !waiting", "G (ready -> X !ready)", "G (ones == 2 -> X (ones != 2))"];
    let case = Case::of(text, &formulas);
    let expected = "error_1+ error_2- bounds+ ltl_0+ ltl_1- ltl_2+ ltl_3-";
    assert_eq!(verdicts(&by(IC3, &case)), expected);
    assert_eq!(verdicts(&by(Engine::Search, &case)), expected);
}

#[test]
fn a_printed_number_is_named_by_its_text() {
    let body = r#"printf("%02x\n", input & 15); printf("level %d.\n", input % 3);"#;
    let formulas = [r#"G !"0a""#, r#"G !"1a""#, r#"G !"level -2.""#, r#"G !"level 3.""#];
    let text = looping("", body);
    let found = by(IC3, &Case::of(&text, &formulas));
    assert_eq!(verdicts(&found), "ltl_0- ltl_1+ ltl_2- ltl_3+");
}

#[test]
fn what_a_circuit_cannot_say_is_unknown_with_its_reason() {
    for (globals, body, formula, reason) in [
        (
            "int x; int f(int n) { return n > 0 ? f(n - 1) : 0; }",
            "x = f(input);",
            "G (x == 0)",
            "recursion",
        ),
        ("int x;", "for (; input > 0; input--) x = 0;", "G (x == 0)", "more than 32 rounds"),
        (
            "int x;",
            "if (input) { long double d = input; x = d * d < 0; }",
            "G (x == 0)",
            "cannot follow",
        ),
        ("int x;", "x = 0; printf(\"a\");", "G (x == 0)", "part of a line"),
        ("int x;", "int u; x = u;", "G (x == 0)", "has no value"),
    ] {
        let found = by(IC3, &Case::of(&looping(globals, body), &[formula])).pop().unwrap();
        assert!(found.reason.as_ref().is_some_and(|it| it.contains(reason)), "{body}: {found:?}");
    }
}

#[test]
fn a_vacuous_proof_says_so() {
    let text = &looping("int x;", "x = input > 0; if (x == 2) assert(input == 5);");
    let formulas = &["G (x == 3 -> X (x == 0))"];
    let found = by(Engine::Symbolic(Symbolic::Induction), &Case::of(text, formulas));
    assert_eq!(verdicts(&found), "assert:5+ ltl_0+");
    assert_eq!(found[0].doubts, [UNTESTED]);
    assert!(found[1].doubts[0].contains("never occurs"), "{found:?}");
    let found = by(IC3, &Case { assumptions: &["G (x == 3)"], ..Case::of(text, formulas) });
    assert!(found.iter().all(|it| it.reason.as_ref().is_some_and(|it| it.contains("no step"))));
}

/// Expects that each engine which can prove the last property gives it just this doubt.
fn expect_doubt(case: &Case, doubt: Option<&str>) {
    let (system, mut properties) = case.load();
    properties.drain(..properties.len() - 1);
    let is_safety = properties[0].formula().is_none_or(|it| it.is_safety());
    let on_circuit = [IC3, DIAGRAMS, Engine::Symbolic(Symbolic::Induction)];
    // The abstraction goes first, so that its steps could mislead the others.
    let engines = [Engine::Abstraction, Engine::Search].into_iter();
    for engine in engines.chain(on_circuit.into_iter().filter(|_| is_safety)) {
        let found = findings_in(&run(engine, &system, &properties)).remove(0);
        let about =
            format!("{engine:?}: {:?} under {:?}\n{}", case.formulas, case.assumptions, case.text);
        assert_eq!(found.verdict, Some(Verdict::Holds), "{about}");
        assert_eq!(doubts(&found), BTreeSet::from_iter(doubt), "{about}");
    }
}

#[test]
fn every_engine_says_when_no_run_goes_on_for_ever() {
    let doubt = Some("no run that counts goes on for ever");
    let globals = "_Bool x, y; unsigned char n;";
    let ending = "if (input) x = !x; y = x; if (++n == 5) return 0;";
    let avoidable = "x = input > 0; y = x; if (x && ++n == 5) return 0;";
    for (body, assumptions, expected) in [
        (ending, &[][..], doubt),
        (avoidable, &[], None),
        (avoidable, &["G (!x -> X x)"], doubt),
        (avoidable, &["G F x"], doubt),
        (avoidable, &["F x", "G F !x"], None),
    ] {
        let text = &looping(globals, body);
        let case = Case { assumptions, ..Case::of(text, &["G (x == y)"]) };
        expect_doubt(&Case { runs: Some(Runs::Infinite), ..case }, expected);
    }
    // A run that returns falls silent for ever, and one that fails does not.
    expect_doubt(&Case::of(&looping(globals, ending), &["G F (x == y)"]), None);
    let failing = looping(globals, &ending.replace("return 0", "assert(0)"));
    expect_doubt(&Case::of(&failing, &["G F (x == y)"]), doubt);
    expect_doubt(&Case::of(&failing, &["G (x == y)"]), None);
}

#[test]
fn what_only_a_box_or_an_excluded_run_reaches_dispels_no_doubt() {
    let globals = "unsigned char a, b; _Bool x, y;";
    let counting = "if (input) { a = (a + 1) % 16; b = (b + 3) % 16; }";
    for (test, is_vacuous) in [("(a ^ b) == 3", true), ("(a ^ b) == 10", false)] {
        let text = looping(globals, &format!("{counting} if ({test}) assert(a < 200);"));
        expect_doubt(&Case::of(&text, &[]), is_vacuous.then_some(UNTESTED));
        let text = looping(globals, &format!("{counting} x = {test}; y = x;"));
        expect_doubt(&Case::of(&text, &["G (x -> y)"]), is_vacuous.then_some(UNTRIGGERED));
    }
    let text = &looping(globals, "if (x) assert(y); x = input > 0; y = x;");
    for (assumptions, is_vacuous) in [(&["G !x"], true), (&["G (y -> x)"], false)] {
        let case = |formulas| Case { assumptions, ..Case::of(text, formulas) };
        expect_doubt(&case(&[]), is_vacuous.then_some(UNTESTED));
        expect_doubt(&case(&["G (x -> y)"]), is_vacuous.then_some(UNTRIGGERED));
    }
}

#[test]
fn a_controller_with_too_many_inputs_to_list_is_decided_by_default() {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..30).map(line));
    let text = format!(
        "#include <assert.h>\nextern _Bool pin(int);\n{}\nint main(void) {{ for (;;) {{ {}\n{}\nassert(1 {});\nassert(!(1 {})); }} }}",
        each(&|i| format!("_Bool open{i}, shut{i}; ")),
        each(&|i| format!("_Bool in{i} = pin({i}); ")),
        each(&|i| format!(
            "if (in{i}) {{ open{i} = !shut{i}; shut{i} = 0; }} else {{ shut{i} = !open{i}; open{i} = 0; }} "
        )),
        each(&|i| format!("&& !(open{i} && shut{i}) ")),
        each(&|i| format!("&& {}{i} ", if i % 3 == 0 { "open" } else { "shut" })),
    );
    assert_eq!(verdicts(&Case::of(&text, &[]).check()), "assert:6+ assert:7-");
}
