//! Programs whose verdicts are known: what each engine is for, and where provers tend to go wrong.

use std::time::Duration;

use wherefore_prover::{Argument, Engine, Outcome, Settings, Vacuity, replay, vacuities};
use wherefore_system::{Budget, Evidence};

use crate::{Subject, has_z3};

const TIME: Duration = Duration::from_secs(60);

/// All on one line, with `any()` for an input.
fn subject(text: &str) -> Subject {
    Subject::new(&format!(
        "#include <stdlib.h>\n#include <string.h>\n#include <stdio.h>\nint any(void); {text}"
    ))
}

fn outcome(text: &str, property: &str, engine: Option<Engine>) -> Outcome {
    let mut outcomes = subject(text).only(property).prove(engine, TIME).unwrap();
    assert_eq!(outcomes.len(), 1, "{text}");
    outcomes.remove(0)
}

#[track_caller]
fn proof(text: &str, property: &str, engine: Engine) -> Argument {
    match outcome(text, property, Some(engine)) {
        Outcome::Holds(argument) => argument,
        other => panic!("{engine} gives {other:?} for {text}"),
    }
}

#[test]
fn cegar_keeps_only_the_cells_that_matter() {
    if !has_z3() {
        return;
    }
    let text =
        "int a[1000]; int main() { while (any()) { int i = any(); if (i < 0 || i >= 1000) continue;
        if (i == 7 || i == 500 || i == 999) { a[7]++; a[500]++; a[999] += 2; } else a[i] = any(); }
        assert(a[7] + a[500] == a[999]); }";
    let argument = proof(text, "assert", Engine::Cegar);
    assert!(argument.method().contains("with a[7], a[500], a[999] kept"), "{}", argument.method());
}

#[test]
fn cegar_summarises_recursion_and_proves_every_cell() {
    if !has_z3() {
        return;
    }
    let mccarthy = "int f(int x) { return x > 100 ? x - 10 : f(f(x + 11)); }
        int main() { int x = any(), r = f(x); assert(r == 91 || (x > 101 && r == x - 10)); }";
    assert!(
        proof(mccarthy, "assert", Engine::Cegar)
            .invariants
            .iter()
            .any(|it| it.formula.contains("\\result"))
    );
    let mutual = "int calls; int odd(int); int even(int n) { calls++; return n ? odd(n - 1) : 1; }
        int odd(int n) { calls++; return n ? even(n - 1) : 0; }
        int main() { int n = any(); if (n >= 0) { even(n); assert(calls == n + 1); } }";
    proof(mutual, "assert", Engine::Cegar);
    let copy = "int main() { int n = any(); if (n < 1) return 0; int a[n], b[n];
        for (int i = 0; i < n; i++) b[i] = a[i]; for (int i = 0; i < n; i++) assert(a[i] == b[i]); }";
    assert!(
        proof(copy, "assert", Engine::Cegar)
            .invariants
            .iter()
            .any(|it| it.formula.contains("\\forall"))
    );
    proof(copy, "bounds", Engine::Cegar);
}

#[test]
fn induction_proves_sums_and_rows_of_any_size() {
    if !has_z3() {
        return;
    }
    let start = "int main() { int n = any(); if (n < 1 || n > 1000000) return 0;";
    for rest in [
        "long *a = malloc(n * sizeof(long)), s = 0; for (int i = 0; i < n; i++) a[i] = 2 * i + 1;
         for (int i = 0; i < n; i++) s += a[i]; assert(s == (long)n * n); }",
        "int a[n][n]; for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = i - j;
         for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) assert(a[i][j] + j == i); }",
        "int a[n]; long s = 0; for (int i = 0; i < n; i++) s += a[i]; for (int i = 0; i < n; i++) s -= a[i]; assert(s == 0); }",
        "int x = 1, y = 2, z = 3; while (any()) { int t = x; x = y; y = z; z = t; } assert(x != y); }",
    ] {
        proof(&format!("{start}{rest}"), "assert", Engine::Induction);
    }
}

#[test]
fn bounded_checking_needs_no_bound_for_bits() {
    if has_z3() {
        let text = "int main() { unsigned x = any() & 0xff, n = 0; for (unsigned y = x; y; y &= y - 1) n++; assert(n <= 8); }";
        proof(text, "assert", Engine::Bounded);
    }
}

#[test]
fn a_loop_may_allocate_a_few_objects() {
    let text = |last| {
        format!("int main() {{ int n = any(); if (n < 1 || n > 4) return 0; int **rows = malloc(n * sizeof *rows); if (!rows) abort();
        for (int i = 0; i < n; i++) {{ rows[i] = calloc(i + 1, sizeof(int)); if (!rows[i]) abort(); rows[i][i] = i; }} return rows[n - 1][{last}]; }}")
    };
    if has_z3() {
        proof(&text("n - 1"), "bounds", Engine::Bounded);
        assert!(matches!(
            outcome(&text("n"), "bounds", Some(Engine::Bounded)),
            Outcome::Violated(..)
        ));
    }
}

#[test]
fn execution_folds_long_loops_exactly() {
    let text = |end| {
        format!(
            "int main() {{ unsigned long x = 0, n = 0; while (x < 4000000000000) {{ x += x < 1000001 ? 1 : 2; n++; }} assert(n == {end}); }}"
        )
    };
    assert!(
        proof(&text(2_000_000_500_001u64), "assert", Engine::Execution).method().contains("folded")
    );
    let subject = subject(&text(2_000_000_500_000)).only("assert");
    let [Outcome::Violated(_, run)] = &subject.prove(Some(Engine::Execution), TIME).unwrap()[..]
    else {
        panic!("no violation")
    };
    assert_eq!(
        replay(subject.task(), &run.trace, &Budget::unlimited()).unwrap().unwrap().halt,
        run.halt
    );
    let overflow = "int main() { int x = 0; for (;;) x += 3; }";
    assert!(matches!(
        outcome(overflow, "overflow", Some(Engine::Execution)),
        Outcome::Violated(..)
    ));
}

/// Each has a bug that some prover has missed. None may be proved, and the bounded engine finds all.
const TRAPS: [(&str, &str); 22] = [
    ("bounds", "int main() { int n = any(); typedef int row[n]; return sizeof(row) > 8; }"),
    ("bounds", "int main() { char s[2] = {'a', 'b'}; printf(\"%.*s\", any() & 3, s); }"),
    ("bounds", "\n#include <ctype.h>\nint main() { return isalpha(any()) != 0; }"),
    ("shift", "int main() { unsigned n = any(); return n <= 32 && (1u << n) == 0; }"),
    (
        "bounds",
        "int main() { int *p = 0; for (int i = 0; i < 2; i++) { int x = i; if (p && any() == 77) return *p; p = &x; } }",
    ),
    ("bounds", "int main() { char own[] = \"ab\", *p = any() == 77 ? \"ab\" : own; p[0] = 0; }"),
    (
        "bounds",
        "struct { int a[2], b[4]; } s; int main() { int *p = s.a, i = any(); if (i == 0 || i == 4) p[i] = 1; }",
    ),
    (
        "bounds",
        "int main() { int a[8] = {0}, n = any(); if (n >= 0 && n <= 4) memcpy(a + 3, a, n * sizeof *a); }",
    ),
    ("assert", "int g; int bump(void) { return ++g; } int main() { assert(g + bump() == 1); }"),
    (
        "assert",
        "int main() { int i = 0; if (any()) goto b; a: i++; b: i += 2; if (i < 7) goto a; assert(i != 9); }",
    ),
    (
        "assert",
        "void set(int *p) { *p = 1; } int main() { int x = 0, y = 0; set(any() == 77 ? &x : &y); assert(!x); }",
    ),
    ("assert", "int main() { unsigned x = any(), y = x + 1; assert(y > x); }"),
    ("assert", "int main() { unsigned char c = 254; while (any()) c++; assert(c >= 254); }"),
    (
        "assert",
        "int g; void b(int); void a(int n) { if (n) b(n - 1); } void b(int n) { g++; if (n) a(n - 1); } int main() { a(any()); assert(g < 2); }",
    ),
    (
        "assert",
        "int f(int n) { if (n > 0) { assert(n != 3); return f(n); } return 0; } int main() { f(any()); }",
    ),
    ("assert", "void fill(int *); int main() { int a[3] = {0}; fill(a); assert(a[2] != 123456); }"),
    ("assert", "int main() { int a[2][3], x; assert(a[1][2] != 4711 || x != 42); }"),
    (
        "bounds",
        "int *leak(int v) { int x = v; return &x; } int main() { int *p = leak(1); leak(2); return *p; }",
    ),
    (
        "bounds",
        "int main() { int *p = 0, *old = 0; for (int i = 0; i < 2; i++) { old = p; p = malloc(4); if (old) *old = 1; free(p); } }",
    ),
    ("bounds", "int main() { char s[3] = {'a', 'b', any()}; printf(\"%s\", s); }"),
    ("overflow", "int main() { int x = any(), y = any(); return y ? x % y : 0; }"),
    (
        "division",
        "struct s { int a, b; }; int main() { struct s v = {1, any()}, w; memcpy(&w, &v, sizeof v); return 1 / (w.b ^ 99); }",
    ),
];

#[test]
fn no_engine_falls_into_a_trap() {
    for (property, text) in TRAPS.into_iter().filter(|_| has_z3()) {
        assert!(
            matches!(outcome(text, property, Some(Engine::Bounded)), Outcome::Violated(..)),
            "{text}"
        );
        for engine in [Engine::Cegar, Engine::Induction] {
            let outcomes = subject(text)
                .only(property)
                .prove(Some(engine), Duration::from_millis(400))
                .unwrap();
            assert!(!matches!(outcomes[0], Outcome::Holds(_)), "{engine} proves {text}");
        }
    }
}

#[test]
fn what_is_not_modelled_is_named_with_its_place() {
    for (construct, text) in [
        ("long double", "int main() { long double d = any();\nassert(d * 0 < 1); }"),
        ("`alloca`", "void *alloca(size_t); int main() { int *p = alloca(4); free(p); assert(p); }"),
        ("only the sign", "int order(char *s) { return strcmp(s, \"c\"); } int main() { int r = order(\"a\"); assert(r == -2); }"),
        ("only the sign", "\n#include <ctype.h>\nint main() { char is = isdigit('1'); assert(is); }"),
        ("only the sign", "\n#include <ctype.h>\nint main() { int (*test)(int) = isdigit; assert(test('1') == 1); }"),
        ("out of its array", "struct e { int a[2]; }; struct { struct e x[2], y[4]; } s; int main() { struct e *p = s.x; int *q = p->a; p[3].a[0] = 1; assert(q); }"),
        ("linked structure", "struct n { struct n *next; }; int main() { struct n *top = 0; while (any()) {\nstruct n *new = malloc(sizeof *new); new->next = top; top = new; } assert(!top || top->next != top); }"),
    ].into_iter().filter(|_| has_z3()) {
        let Outcome::Unknown(doubt) = outcome(text, "assert", Some(Engine::Bounded)) else { panic!("a verdict for {text}") };
        assert!(doubt.reason.contains(construct) && !doubt.span.is_none(), "{doubt:?}");
    }
}

#[test]
fn a_sign_may_be_stored_and_a_prefix_printed() {
    let text = "int order(char *s) { return strcmp(s, \"c\"); } int main() { char s[2] = {'a', 'b'};
        printf(\"%.2s\", s); long r = order(\"a\"); if (r < 0) r = 5; else r = 6; assert(r == 5); }";
    proof(text, "assert", Engine::Execution);
    proof(text, "bounds", Engine::Execution);
}

#[test]
fn vacuous_proofs_are_found() {
    if !has_z3() {
        return;
    }
    let text = "int main() { int x = any(); if (x == 123456789) assert(x > 0); if (x == 1) return 0;\n__VERIFIER_assume(x > 5 && x < 3);\nassert(x == 0); }";
    let (subject, settings) = (subject(text), Settings { engine: None, threads: 1 });
    // After long proofs the search gets ample work.
    let budget = Budget::unlimited();
    budget.count(4 * TIME.as_nanos() as u64);
    let found = vacuities(subject.task(), &[0, 1], settings, &budget).unwrap();
    assert!(matches!(found[..], [Vacuity::Contradiction(_), Vacuity::Unreached(1)]), "{found:?}");
}
