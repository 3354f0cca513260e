//! The diagnosis of rules, and the comparison of versions.

use wherefore_report::Finding;
use wherefore_rules::{diagnose, diff};
use wherefore_system::{Budget, Results};

use crate::{Case, inputs_of, looping, verdicts};

fn diagnosis(text: &str) -> Vec<Finding> {
    let results = Results::default();
    diagnose(&Case::of(text, &[]).load().0, &Budget::unlimited(), &results).unwrap();
    crate::findings_in(&results)
}

fn comparison(texts: [&str; 2]) -> Vec<Finding> {
    let (systems, results) = (texts.map(|text| Case::of(text, &[]).load().0), Results::default());
    diff(systems.each_ref(), &Budget::unlimited(), &results).unwrap();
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
