//! What counts as a step, a letter and a run.

use wherefore_rules::{CheckOptions, Engine, Runs, mealy_machine};
use wherefore_system::Budget;

use crate::{Case, inputs_of, looping, verdicts};

const REJECT: &str = "fprintf(stderr, \"invalid\\n\");";

#[test]
fn a_step_is_its_input_and_then_each_output() {
    let text = looping(
        "",
        &format!("if (input == 1) printf(\"25\\n26\\n\"); else if (input != 2) {REJECT}"),
    );
    let formulas =
        ["G (iA -> X (oY & X oZ))", "G (iB -> X (iA | iB))", "G !(iA & oY)", "G F oZ", "iA | iB"];
    assert_eq!(verdicts(&Case::of(&text, &formulas).check()), "ltl_0+ ltl_1+ ltl_2+ ltl_3- ltl_4+");
}

#[test]
fn a_rejection_that_changes_a_live_variable_is_a_step() {
    let body =
        |change| format!("if (input == 1) printf(\"%d\\n\", 25 + x); else {{ {change} {REJECT} }}");
    let check =
        |change| verdicts(&Case::of(&looping("int x, unread;", &body(change)), &["G !iB"]).check());
    assert_eq!(check("unread = 1;"), "ltl_0+");
    assert_eq!(check("x = 0;"), "ltl_0+");
    assert_eq!(check("x = 1;"), "ltl_0-");
}

#[test]
fn in_rers_spelling_a_run_that_ends_gives_a_doubt_unless_it_is_made_to_count() {
    let text = looping("", "if (input == 1) { puts(\"26\"); broken: assert(0); }");
    let findings = Case::of(&text, &["G !oZ"]).check();
    assert_eq!(verdicts(&findings), "broken- ltl_0+");
    assert_eq!(findings[1].warnings[0].trace.as_ref().unwrap().steps[0].outputs, ["Z"]);
    assert!(findings[1].doubts[0].contains("a run that ends breaks it"));
    let every_run = Case { runs: Some(Runs::All), ..Case::of(&text, &["G !oZ"]) };
    assert_eq!(verdicts(&every_run.check()), "broken- ltl_0-");

    let doomed = Case::of(&looping("int n;", "assert(++n < 3);"), &["F oZ"]).check();
    assert_eq!(doomed[1].doubts[0], "no run that counts goes on for ever");
}

#[test]
fn arithmetic_wraps_and_truncates() {
    let body = "if (input == 1) x += 1 << 30; if (x < 0) { wraps: assert(0); }\n\
                if (input / 2 == 0 && input % 2 == -1) { truncates: assert(0); }";
    let findings = Case::of(&looping("int x;", body), &[]).check();
    assert_eq!(
        (inputs_of(&findings, "wraps"), inputs_of(&findings, "truncates")),
        ("1 1".into(), "-1".into())
    );
}

#[test]
fn counters_are_decided_by_their_congruence_and_followed_far() {
    let body = "if (input == 1) a += a + 20 > a ? 4 : 0; if (input == 2) b += b + 20 > b ? 3 : 0;\n\
                if (a == 100001) { odd: assert(0); } if (a == 2000 && b == 9) { far: assert(0); }";
    let findings = Case::of(&looping("int a, b;", body), &[]).check();
    assert_eq!(verdicts(&findings), "far- odd+");
    assert_eq!(findings[0].trace.as_ref().unwrap().steps.len(), 503);
}

#[test]
fn the_directed_search_alone_finds_deep_errors_but_proves_nothing() {
    let body = "if (input == 1) a++; if (input == 2) b++; if (input == 3) c++; if (input == 4) d++;\n\
                if (input == 5 && a == 60) open = 1; if (open && d == 60) { deep: assert(0); }\n\
                if (b + c == -7) { never: assert(0); }";
    let options = CheckOptions { engine: Some(Engine::Directed), ..CheckOptions::default() };
    let findings =
        Case { options, ..Case::of(&looping("int a, b, c, d, open;", body), &[]) }.check();
    assert_eq!(verdicts(&findings), "deep- never?");
}

#[test]
fn a_lasso_that_does_not_close_gets_a_recurrent_set() {
    let body = "x = (x * 31 + 7) % 1000003; puts(x >= 0 ? \"25\" : \"26\");";
    let findings = Case::of(&looping("int x = 1;", body), &["F oZ"]).check();
    let trace = findings.last().unwrap().trace.as_ref().unwrap();
    assert_eq!((trace.recurrent_set[0].variable.as_str(), trace.steps.len() < 5), ("x", true));
}

#[test]
fn assumptions_restrict_errors_and_formulas() {
    let text = looping(
        "int held;",
        "if (input == 1) { assert(!held); held = 1; } if (input == 2 && held) { held = 0; puts(\"26\"); }",
    );
    let check = |assumptions| {
        verdicts(&Case { assumptions, ..Case::of(&text, &["G (iA -> F oZ)"]) }.check())
    };
    assert_eq!(check(&[]), "assert:5- ltl_0-");
    assert_eq!(check(&["G (iA -> X (!iA W iB))"]), "assert:5+ ltl_0-");
    assert_eq!(check(&["G F iB"]), "assert:5- ltl_0+");
}

#[test]
fn a_scan_function_takes_analogue_inputs_from_parameters_and_globals() {
    let text = "int level; _Bool pump; int scan(int limit, _Bool stop) {\n\
                if (stop || level > 800) pump = 0; else if (level < 200 && limit == 77) pump = 1; return pump; }";
    let (scans, inputs) = (vec!["scan".into()], vec!["level".into()]);
    let platform = wherefore_program::Platform { scans, inputs, ..Default::default() };
    let formulas = ["G (level > 800 -> X !pump)", "G (level > 799 -> X !pump)", "G !pump"];
    let findings = Case { platform, ..Case::of(text, &formulas) }.check();
    assert_eq!(verdicts(&findings), "ltl_0+ ltl_1- ltl_2-");
    assert!(inputs_of(&findings, "ltl_1").contains("level=800"));
}

#[test]
fn what_cannot_be_followed_is_unknown_with_its_place() {
    let globals = "int down(int n) { return n ? down(n - 1) : 0; }";
    let text = looping(
        globals,
        "if (input == 1) { found: assert(0); } if (input == 2 && down(3)) { hidden: assert(0); }",
    );
    let findings = Case::of(&text, &[]).check();
    assert_eq!(verdicts(&findings), "found- hidden?");
    assert_eq!(
        findings[1].reason.as_deref(),
        Some("cannot follow recursion inside a step at test:3")
    );
}

/// The findings when input 1 calls `leak`, and input 2 reads through `kept`.
fn after_a_call_of(leak: &str) -> Vec<wherefore_report::Finding> {
    let globals = format!(
        "extern int next(void); int cell, *kept = &cell; struct Box {{ int *p; }}; \
         void put(int **to, int *p) {{ *to = p; }} int *same(int *p) {{ return p; }} {leak}"
    );
    let body = "if (input == 1) leak(); if (input == 2 && *kept == 9) { read: assert(0); }";
    Case::of(&looping(&globals, body), &[]).check()
}

#[test]
fn nothing_holds_once_a_pointer_to_a_local_may_dangle() {
    for leak in [
        "void leak(void) { int x = 1; kept = &x; }",
        "void leak(void) { int x = next() & 1; kept = &x; }",
        "void leak(void) { int x[2] = {0}; kept = cell ? &cell : x + 1; }",
        "void leak(void) { int x = 1; put(&kept, same(&x)); }",
        "void leak(void) { int x = 1; struct Box a = {&x}, b = a; kept = b.p; }",
        "int *f(int x) { return &x; } void leak(void) { cell = *f(1); }",
        "void f(int **to) { int x = 1; *to = &x; } void leak(void) { int *p; f(&p); cell = *p; }",
        "struct Box f(void) { int x = 1; struct Box b = {&x}; return b; } \
         void leak(void) { cell = *f().p; }",
    ] {
        for finding in after_a_call_of(leak) {
            let reason = finding.reason.unwrap_or_default();
            assert!(reason.contains("to `x` that may outlive its function at test:"), "{leak}");
        }
    }
}

#[test]
fn pointers_that_die_with_their_locals_are_followed() {
    for leak in [
        "void leak(void) { int x = 1, *p; put(&p, &x); cell = *p; }",
        "void leak(void) { int x = 1; cell = *same(&x); }",
        "void leak(void) { static int x = 1; kept = &x; }",
        "int f(struct Box b) { return *b.p; } \
         void leak(void) { int x = 1; struct Box b = {&x}; cell = f(b); }",
        "void f(void) { int x = 1; cell = *same(&x); } void leak(void) { f(); kept = same(&cell); }",
    ] {
        let findings = after_a_call_of(leak);
        assert!(verdicts(&findings).split(' ').all(|it| it.ends_with('+')), "{leak}: {findings:?}");
    }
}

#[test]
fn memory_that_was_freed_before_the_first_input_stays_freed() {
    for objects in 1..12 {
        let text = format!(
            "#include <stdlib.h>\nextern int next(void); int *p;\n\
             int get(int a, int b) {{ return a + b + *p; }}\n\
             void init(void) {{ for (int i = 0; i < {objects}; i++) free(p = malloc(sizeof(int))); }}\n\
             int late(int a, int b, int c, int d) {{ return get(a + b, c + d); }}\n\
             int main(void) {{ init(); for (;;) if (next() == 1) late(1, 2, 3, 4); }}"
        );
        assert_eq!(verdicts(&Case::of(&text, &[]).check()), "bounds-", "{objects}");
    }
}

#[test]
fn an_uninitialised_variable_may_hold_anything() {
    let text = "extern int next(void); extern void __VERIFIER_error(int);\n\
                int main(void) { int x; for (;;) { if (next() == 1 && x == 5) __VERIFIER_error(0); } }";
    assert_ne!(verdicts(&Case::of(text, &[]).check()), "error_0+");
}

#[test]
fn the_mealy_machine_is_minimal() {
    let body = format!(
        "if (input == 1) {{ n = (n + 1) % 6; puts(n % 2 ? \"25\" : \"a/b\"); }} else {REJECT}"
    );
    let (dot, is_exact) = mealy_machine(
        &Case::of(&looping("int n;", &body), &["F oY"]).load().0,
        &Budget::unlimited(),
    )
    .unwrap();
    let edges: Vec<&str> = dot.lines().filter(|line| line.contains("->")).collect();
    assert_eq!(
        edges,
        ["s0 -> s1 [label=\"A/Y\"];", "s1 -> s0 [label=\"A/a%2Fb\"];", "__start0 -> s0;"]
    );
    assert!(is_exact);
}

#[test]
fn a_queue_that_is_drained_in_one_step_is_decided_by_every_engine() {
    let body = "if (input > 0 && input < 4 && count != 3) items[(head + count++) % 3] = input;\n\
                else while (count > 0) { if (items[head] == 2) puts(\"26\"); head = (head + 1) % 3; count--; }";
    let text = looping("int items[3], head, count;", body);
    for engine in [None, Some(Engine::Search), Some(Engine::Abstraction)] {
        let options = CheckOptions { engine, ..CheckOptions::default() };
        assert_eq!(
            verdicts(&Case { options, ..Case::of(&text, &["G count <= 3"]) }.check()),
            "bounds+ ltl_0+"
        );
    }
}

#[test]
fn an_error_that_no_step_can_come_to_holds() {
    let findings = Case::of(
        &looping(
            "void unused(void) { outside: assert(0); }",
            "if (input * 0) { inside: assert(0); }",
        ),
        &[],
    )
    .check();
    assert_eq!(verdicts(&findings), "inside+ outside+");
    assert!(findings[0].assumptions[0].starts_with("standard input neither ends"));
}
