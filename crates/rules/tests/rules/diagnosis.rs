//! The diagnosis of rules, and the comparison of versions.

use std::collections::BTreeSet;

use wherefore_report::Finding;
use wherefore_rules::{Engine, Symbolic, diagnose, diff};
use wherefore_system::{Budget, Results, Verdict};
use wherefore_testing::seeds;

use crate::circuits::narrow_program;
use crate::random::Writer;
use crate::{Case, inputs_of, looping, verdicts};

pub(crate) const IC3: Engine = Engine::Symbolic(Symbolic::Ic3);

fn diagnosis(text: &str) -> Vec<Finding> {
    diagnosis_by(None, Case::of(text, &[]))
}

pub(crate) fn diagnosis_by(engine: Option<Engine>, case: Case) -> Vec<Finding> {
    let ((system, properties), results) =
        (Case { tests_rows: true, ..case }.load(), Results::default());
    diagnose(&system, &properties, engine, &Budget::unlimited(), &results).unwrap();
    crate::findings_in(&results)
}

/// The ids of the findings of some kinds.
pub(crate) fn listed(findings: &[Finding], kinds: &[&str]) -> BTreeSet<String> {
    let is_wanted = |it: &&Finding| it.id.split_once(':').is_some_and(|it| kinds.contains(&it.0));
    findings.iter().filter(is_wanted).map(|it| it.id.clone()).collect()
}

fn comparison(texts: [&str; 2]) -> Vec<Finding> {
    let (systems, results) = (texts.map(|text| Case::of(text, &[]).load().0), Results::default());
    diff(systems.each_ref(), None, &Budget::unlimited(), &results).unwrap();
    crate::findings_in(&results)
}

#[test]
fn each_kind_of_fault_is_found_with_its_lines_and_shortest_inputs() {
    let body = "if (input == 1 && mode < 2) mode++;\n\
                else if (input == 1 && mode == 1) puts(\"26\");\n\
                else if (input == 2 && mode == 2) mode = 3;\n\
                else if (input == 3 && mode == 1) while (mode) {}\n\
                else if (input == 4 && mode == 7) mode = 0;";
    let findings = diagnosis(&looping("int mode;", body));
    let expected = "dead-rules- overlaps- stuck-states- termination- overlap:5:6- stuck:7- diverges:8- dead:6- dead:9-";
    assert_eq!(verdicts(&findings), expected);
    assert_eq!(
        ["overlap:5:6", "stuck:7", "diverges:8"].map(|id| inputs_of(&findings, id)),
        ["1 1", "1 1 2", "1 3"]
    );
}

#[test]
fn sound_rules_are_proved_sound_despite_an_unbounded_counter() {
    let body = "if (input == 1) { total += 2; puts(\"25\"); } else if (input == 2 && total > 50) puts(\"26\");";
    let findings = diagnosis(&looping("int total;", body));
    assert_eq!(verdicts(&findings), "dead-rules+ overlaps+ stuck-states+ termination+");
}

#[test]
fn a_case_that_only_holds_other_rules_does_not_overlap() {
    let c = looping(
        "int on;",
        "if (input == 9) on = 0; else switch (on) { case 0: if (input == 1) on = 1; break;\ncase 1: if (input == 2) on = 0; }",
    );
    let java = "class A { static int on; static void react(String input) { if (input.equals(\"R\")) { on = 0; return; }\n\
                switch (on) { case 0: if (input.equals(\"A\")) on = 1; break;\ncase 1: if (input.equals(\"B\")) on = 0; } }\n\
                public static void main(String[] a) { java.util.Scanner s = new java.util.Scanner(System.in); while (true) react(s.nextLine()); } }";
    for text in [&c, java] {
        assert_eq!(verdicts(&diagnosis(text)), "dead-rules+ overlaps+ stuck-states+ termination+");
    }
}

#[test]
fn a_circuit_gives_the_findings_of_plain_search() {
    let mut counts = [0; 4];
    for seed in seeds(60) {
        let mut text = narrow_program(&mut Writer::new(seed + (9 << 32)));
        if seed % 2 == 0 {
            text = text.replace("}\n  if (", "}\n  else if (");
        }
        // Each branch gets a line of its own.
        let text = text
            .replace("; if (", ";\nif (")
            .replace("{ if (", "{\nif (")
            .replace("for (int", "\nfor (int");
        let assumptions = &["G (iA -> X !iB)"][..usize::from(seed % 5 == 0)];
        let [expected, found] = [Engine::Search, IC3]
            .map(|engine| diagnosis_by(Some(engine), Case { assumptions, ..Case::of(&text, &[]) }));
        let about =
            format!("seed {seed}\n{text}\n{:?}", Vec::from_iter(found.iter().map(|it| &it.reason)));
        if expected[..4].iter().all(|it| it.verdict != Some(Verdict::Unknown)) {
            assert_eq!(verdicts(&found[..4]), verdicts(&expected[..4]), "{about}");
            let kinds = ["dead", "overlap"];
            assert_eq!(listed(&found, &kinds), listed(&expected, &kinds), "{about}");
            for (count, kind) in counts.iter_mut().zip(["dead", "overlap", "stuck"]) {
                *count += listed(&found, &[kind]).len();
            }
            counts[3] += usize::from(found[2].verdict == Some(Verdict::Holds));
        }
    }
    assert!(counts.iter().all(|&count| count > 1), "{counts:?}");
}

#[test]
fn a_controller_with_hundreds_of_inputs_is_diagnosed() {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..260).map(line));
    let text = format!(
        "_Bool pin(int); unsigned char mode;\nint main(void) {{ for (;;) {{ _Bool all = 1; {}\n\
         if (mode == 0 && all) mode = 1;\nelse if (mode == 1 && in7) mode = 2;\n\
         else if (mode == 1 && in259) mode = 0;\nelse if (mode == 3) mode = 0; }} }}",
        each(&|at| format!("_Bool in{at} = pin({at}); all &= in{at}; ")),
    );
    let findings = diagnosis(&text);
    assert_eq!(verdicts(&findings[..4]), "dead-rules- overlaps- stuck-states- termination+");
    let found = listed(&findings, &["dead", "overlap", "stuck"]);
    assert_eq!(Vec::from_iter(found), ["dead:6", "overlap:4:5", "stuck:4"]);
}

#[test]
fn a_later_stage_is_no_rival_unless_it_writes_the_same_variable() {
    let stage = "if (input == 1 && s == 0) s = 1;\n";
    for (body, expected) in [
        (format!("{stage}if (s == 0) lamp = 0;\nelse lamp = 1;"), ""),
        (format!("{stage}switch (s) {{ case 0: lamp = 0; break;\ncase 1: lamp = 1; }}"), ""),
        (
            "switch (s) { case 0: s = input == 1; break;\ncase 1: s = 0; break; }\n\
             switch (s) { case 0: lamp = 0; break;\ncase 1: lamp = 1; }"
                .into(),
            "",
        ),
        (format!("{stage}switch (s) {{ case 0: lamp = 0; s = input == 2; }}"), ""),
        (format!("{stage}if (input > 0 && s == 0) s = 2;"), "overlap:5:6"),
        (format!("{stage}else if (s == 0) lamp = 0;"), "overlap:5:6"),
    ] {
        let text = looping("int s, lamp;", &body);
        for engine in [Engine::Abstraction, IC3] {
            let found = listed(&diagnosis_by(Some(engine), Case::of(&text, &[])), &["overlap"]);
            assert_eq!(Vec::from_iter(found).join(" "), expected, "{engine:?}\n{body}");
        }
    }
}

#[test]
fn a_rival_that_would_fault_out_of_its_place_spoils_nothing() {
    let body = "if (input < 0 || input > 1) n = 0;\nelse if (t[input] == 0) t[input] = n;\nelse if (input == 1) n = 1;";
    let found = diagnosis_by(Some(IC3), Case::of(&looping("int t[2] = {0, 1}, n;", body), &[]));
    assert_eq!(verdicts(&found), "dead-rules+ overlaps+ stuck-states+ termination+");
}

#[test]
fn a_rule_is_unconstrained_if_no_formula_or_assertion_can_feel_it() {
    let body = "if (input == 1) armed = 1;\n\
                if (input == 2) beeps++;\n\
                if (input == 3) both.lamp = 1;\n\
                if (input == 4 && armed) set(&both.motor);\n\
                if (input == 5) level = 1;\n\
                if (input == 6) puts(\"note\");\n\
                if (input == 7) puts(\"alarm\");\n\
                switch (input) { case 8: beeps = 0; break;\n\
                case 9: armed = 0; }\n\
                assert(level < 2); if (level) beeps = 1;\n\
                else if (input == 10) both.motor = 0;";
    let globals =
        "int armed, beeps, level; struct { int lamp, motor; } both; void set(int *p) { *p = 1; }";
    let text = looping(globals, body);
    let findings = diagnosis_by(Some(IC3), Case::of(&text, &["G (alarm -> both.motor == 0)"]));
    let expected = [6, 7, 10, 12].map(|line| format!("unconstrained:{line}"));
    assert_eq!(listed(&findings, &["unconstrained"]), BTreeSet::from(expected));
}

#[test]
fn versions_are_compared_by_behaviour_not_by_text() {
    let version = |test: &str| {
        looping("int n;", &format!("if (input > 100) n = (n + 1) % 4; if ({test}) puts(\"26\");"))
    };
    assert_eq!(
        verdicts(&comparison([&version("n % 2"), &version("n == 1 || n == 3")])),
        "same-behaviour+"
    );
    let changed = comparison([&version("n % 2"), &version("n == 1 || (n == 3 && input != -5)")]);
    assert_eq!(inputs_of(&changed, "same-behaviour"), "101 101 101 -5");
}

#[test]
fn a_generated_system_is_the_same_in_c_and_java_and_unlike_another() {
    use wherefore_generate::{Language, Settings, generate};
    let text = |seed, language, arithmetic| {
        generate(&Settings { seed, language, arithmetic, ..Settings::default() }).unwrap().program
    };
    let c = text(1, Language::C, true);
    assert_eq!(verdicts(&comparison([&c, &text(1, Language::Java, false)])), "same-behaviour+");
    assert_eq!(verdicts(&comparison([&text(2, Language::Java, false), &c])), "same-behaviour-");
}
