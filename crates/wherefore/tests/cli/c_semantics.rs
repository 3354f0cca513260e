//! What C means where a front end is tempted to skip, fold or guess.

use crate::{Desk, ids};

const HEADERS: &str = "#include <assert.h>\n#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// The report on a program that stands in line 6.
fn report(desk: &Desk, program: &str, options: &str) -> serde_json::Value {
    desk.write("a.c", format!("{HEADERS}{program}\n"));
    let outcome = desk.run(&format!("check a.c --as program --timeout 60 --json - {options}"));
    serde_json::from_str(&outcome.stdout)
        .unwrap_or_else(|_| panic!("{program}\n{}", outcome.stderr))
}

/// Each line has the answer, a colon and a program. The answer is `holds`, the violated ids, or
/// `?` with a part of the reason for `unknown`.
fn check(table: &str) {
    check_with("", table);
}

pub(crate) fn check_with(options: &str, table: &str) {
    let (desk, mut wrong) = (Desk::new(), Vec::new());
    if !crate::programs::has_z3(&desk) {
        return;
    }
    for (expected, program) in table.lines().filter_map(|line| line.trim().split_once(": ")) {
        let report = report(&desk, &program.replace("\\N", "\n"), options);
        let found = match report["verdict"].as_str().unwrap() {
            "violated" => ids(&report, "violated").replace(":6", ""),
            "unknown" => format!("?{}", report["results"][0]["reason"]),
            holds => holds.to_owned(),
        };
        let is_right = match expected.strip_prefix('?') {
            Some(reason) => found.starts_with('?') && found.contains(reason),
            None => found == expected,
        };
        wrong.extend((!is_right).then(|| format!("{found}, not {expected}: {program}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn faults() {
    check(
        r#"
        shift: int main() { long n = 4294967296; return 1 >> n; }
        shift: int main() { unsigned char c = 1; c <<= 32; }
        holds: enum { N = 40, A = N < 32 ? 1 << N : 7, B = 0 && 1 << N }; int main() { int n = 40; assert(A + B == 7 && (n > 31 || 1 << n) && 1L << n); }
        bounds: int main() { int *p; for (;;) { int x = 1; p = &x; break; } return *p; }
        bounds: int main() { int *p; { int x = 1; p = &x; goto out; } out: return *p; }
        bounds: int *g; void keep(int *p) { g = p; } int main() { for (int i = 0; i < 1; i++) keep(&i); return *g; }
        bounds: int main() { int *p; { p = (int[]){1, 2}; } return p[1]; }
        holds: int main() { int *p, n = 0; { int x = 1; p = &x; again: for (;;) break; if (n++ < 2) goto again; assert(*p == 1); } }
        ?alloca: int *f(void) { int *p = alloca(4); *p = 1; return p; } int main() { return *f(); }
        bounds: int main() { const int k = 1; *(int *)&k = 2; }
        bounds: int main() { strcpy("abc", "x"); }
        holds: void use(char *); int main() { char *s = "ab"; use(s); assert(s[0] == 'a'); }
        bounds: struct { char name[4]; char rest[8]; } s; int main() { strcpy(s.name, "abcd"); }
        bounds: struct { int n, a[2], b; } s; void clear(int *p) { p[-1] = 0; } int main() { clear(s.a); }
        bounds: struct p { int x, y; }; struct { struct p a[2]; int b[4]; } s; int main() { struct p *q = s.a; q[2].y = 1; }
        bounds: struct p { char x; int y; }; struct { struct p a[2], b[4]; } s; int main() { struct p *q = s.a; q[4].y = 1; }
        holds: struct p { char x; int y; }; struct { int n; struct p a[3]; } s; int main() { struct p *q = s.a + 1; int i = nondet_int(); if (i >= -1 && i < 2) q[i].y = 1; }
        holds: int main() { char *p = malloc(-1); }
        assert: int main() { for (int i = 0; i < 2; i++) switch (i) { int y; case 0: y = 1; break; case 1: assert(y == 1); } }
        assert: int main() { for (int i = 0; i < 2; i++) { if (i) goto on; int y = 1; goto on; on: assert(y == 1); } }
        holds: int main() { for (int i = 0; i < 2; i++) { if (i > 5) goto on; int y = 1; goto on; on: assert(y == 1); } }
        assert: int main() { for (int i = 0; i < 2; i++) { int x = i ? x : 1; assert(x == 1); } }
        holds: struct s { int a[2], b; } s = {1, 2, 3}, t; int main() { int n = 0; for (int *p = s.a; p != s.a + 2; p++) n += *p; t = s; memset(&s, 0, sizeof s); assert(n == t.b && !s.b); }
        bounds: int main() { char b[8] = "abc"; strcpy(b, b + 1); }
        holds: int main() { char b[8] = "abc"; memcpy(b + 4, b, 4); memmove(b + 1, b, 4); strncpy(b, b + 4, 2); }
        bounds: int main() { fputs("x", fopen("f", "w")); }
        bounds: int main() { char *p = calloc(2, 1); return p[0]; }
        holds: struct n { struct n *next; }; int main() { struct n *top = 0; for (int i = 0; i < 50; i++) { struct n *n = malloc(sizeof *n); if (!n) return 1; n->next = top; top = n; } assert(top->next); }
    "#,
    );
}

#[test]
fn orders_of_evaluation() {
    check(
        r#"
        assert: int n; int next() { return ++n; } int main() { assert(next() - next() == -1); }
        holds: int n; int next() { return ++n; } int main() { assert(next() + next() == 3); }
        assert: int n, a[2]; int next() { return ++n; } int main() { a[n] = next(); assert(a[0] == 1); }
        assert: int n; int next() { return ++n; } int main() { int a[] = {next(), 5, next()}; assert(a[0] == 1); }
        assert: int set(int *p) { return *p = 1; } int first(int a, int b) { return a; } int main() { int x = 0; assert(first(x, set(&x)) == 0); }
        assert: struct s { int v; } s; int set() { return s.v = 1; } int f(struct s a, int b) { return a.v; } int main() { assert(f(s, set()) == 1); }
        ?order of evaluation: int n; int next() { return ++n; } int main() { assert(next() + next() + next() == 6); }
        ?sequence point: int main() { int i = 0; i = i++; }
        ?sequence point: int main() { int i = 0, a[2]; a[i] = i++; }
        ?sequence point: struct { int at; } q; int main() { q.at = q.at++ % 4; }
        division: int quit() { exit(0); } int main() { int z = 0; return quit() + 1 / z; }
        holds: int any(void); int less(int a, int b) { return a < b; } int main() { less(any(), any()); }
        holds: int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } int main() { assert(fib(9) + fib(3) + fib(1) == 37); }
        holds: int g; int inc(int x) { g++; return x + 1; } int main() { int i = 0; i = inc(i++); i = (i++, i); g += inc(0); assert(i == 2 && g == 3); }
        holds: struct q { int n, x, y, a[3]; } q; int main() { struct q *p = &q; p->a[p->n++] = p->x + p->y; assert(q.n == 1); }
        holds: struct t { struct t *l, *r; }; struct t *mk(struct t *l, struct t *r) { struct t *t = malloc(sizeof *t); if (t) t->l = l, t->r = r; return t; } int main() { mk(mk(mk(0, 0), mk(0, 0)), mk(0, 0)); }
    "#,
    );
}

#[test]
fn functions_without_a_body() {
    check(
        r#"
        assert: int main() { __CPROVER_assert(nondet_uchar() < 255, "small"); }
        holds: int main() { int x = nondet_int(); __ESBMC_assume(x > 0); __ESBMC_assert(x, "set"); }
        assert: void __assert_func(const char *f, int l, const char *g, const char *e) { for (;;); } int main() { __assert_func("f", 1, "g", "0"); }
        assert: int main() { (void)(0 || (_wassert(L"0", L"a.c", 6), 0)); }
        assert: int main() { __builtin_expect(!0, 0) ? __assert_rtn(__func__, "a.c", 6, "0") : (void)0; }
        ?not declared: int main() { sensor(); }
        ?`kill`: int kill(int, int); int main() { kill(0, 9); }
        ?`__BKPT`: void __BKPT(void); int main() { __BKPT(); }
        holds: void alarm(int); void send(char); int main() { alarm(1); send('a'); }
        assert: void poll(void); void wait(void) { poll(); } extern int ready; int main() { ready = 0; wait(); assert(!ready); }
        assert: extern int table[2]; void load(void); int main() { table[1] = 0; load(); assert(!table[1]); }
        holds: extern const int limit; void poll(void); int main() { int old = limit; poll(); assert(old == limit); }
        holds: int main() { assert(!errno); FILE *f = fopen("f", "r"); assert(f || errno); }
        assert: int main() { int a[2] = {0}; __VERIFIER_nondet_memory(a, sizeof *a); assert(a[0] != 9); }
        ?only the sign: int main() { assert(strcmp("a", "b") == -1); }
        ?`hook`: void fail(void) { assert(0); } extern void (*hook)(void); void run(void); int main() { hook = fail; run(); }
        ?through this argument: void fail(void) { assert(0); } void add(void *); int main() { struct { void (*f)(void); } d = {fail}; void *v = &d; add(v); }
        ?through this argument: void put(const void *); int main() { int x = 0, *p = &x; const void *v = &p; put(v); assert(!x); }
        ?weak: extern int optional __attribute__((weak)); int main() { assert(&optional); }
        ?assembler name: int one(void) { return 1; } int other(void) __asm__("one"); int main() { assert(other() == 1); }
    "#,
    );
}

#[test]
fn attributes_pragmas_and_types() {
    check(
        r#"
        ?`cleanup`: void f(int *p) { assert(0); } int main() { int x __attribute__((cleanup(f))); }
        ?`destructor`: __attribute__((destructor)) void f(void) { assert(0); } int main() {}
        ?`section`: int kept __attribute__((section(".noinit"))); int main() { assert(!kept); }
        holds: void unused(void) __attribute__((novel)); static __attribute__((noinline, cold)) int f(void) { return 1; } int main() { asm volatile("" ::: "memory"); assert(f()); }
        assert: int n; void TIM2_IRQHandler(void) { n = 1; } int main() { assert(!n); }
        holds: volatile unsigned ticks; __attribute__((interrupt)) void tick(void) { ticks++; } int main() {}
        ?#pragma omp: int main() { \N#pragma omp parallel\N {} }
        holds: #define N 1\N#pragma push_macro("N")\N#undef N\N#pragma GCC diagnostic push\N#pragma pop_macro("N")\Nint main() { assert(N); }
        holds: int main() { assert(sizeof u"ab" == 6 && L"aé"[1] == 233 && sizeof u'a' == 2); }
        holds: enum { A = 0x80000000, B = -1 }; int main() { assert(sizeof A == 8 && sizeof B == 4); }
        assert: int main() { assert(sizeof _Generic(0, int: 'a' + 0L) == 4); }
        holds: int main() { int a[(int)2.5]; a[1] = 0; }
        holds: int main() { struct { unsigned low : 3; int sign : 2; } s; assert(s.low < 8 && s.sign >= -2); }
        assert: int a[4]; int main() { void *p = a, *q = a + 1; assert((char *)q - (char *)p == 1); }
        ?literals: int main() { const char *a = "xab", *b = "ab"; assert(a + 1 != b); }
        holds: int length(const char *s) { const char *p = s; while (p != s + strlen(s)) p++; return p - s; } int main() { assert(length("ab") == 2); assert(length("ab") == 2); }
        ?end with another: int a, b; int main() { assert(&a + 1 != &b); }
        ?dangling: int main() { int *p = malloc(4); free(p); int *q = malloc(4); assert(!p || p != q); }
    "#,
    );
}

#[test]
fn a_proof_says_what_it_rests_on_and_what_is_odd_about_it() {
    let desk = Desk::new();
    if !crate::programs::has_z3(&desk) {
        return;
    }
    let program = "int any(void); int main() { int *p = malloc(4), x = any(); *p = x; /*@ assert x > 0; */ if (x > 3 && x < 2) assert(x == 9); }";
    let result = &report(&desk, program, "--allocation-succeeds")["results"][0];
    let (assumptions, doubts) = (result["assumptions"].to_string(), result["doubts"].to_string());
    assert!(
        assumptions.contains("`any` has no body") && assumptions.contains("allocation"),
        "{result}"
    );
    assert!(doubts.contains("no run gets as far") && doubts.contains("ACSL"), "{result}");
    let program = "#define NDEBUG\n#include <assert.h>\nint main() { assert(0); }";
    assert!(report(&desk, program, "")["results"][0]["doubts"].to_string().contains("NDEBUG"));
    check("
        ?no run at all: int main() { int x = nondet_int(); for (int i = 0; i < 2; i++) __VERIFIER_assume(x == i); assert(x); }
        holds: int main() { int x = nondet_int(); __VERIFIER_assume(x == 123456); assert(x); }
        holds: int main() { for (;;) { int x = nondet_int(); __VERIFIER_assume(x == 123456); assert(x); } }
    ");
}

#[test]
fn thousands_of_checks_in_a_row_are_decided() {
    let checks: String = (0..1500).map(|it| format!("assert(x + {it} >= {it});")).collect();
    let program = |limit| {
        format!(
            "int main() {{ int x = nondet_int(); if (x < 0 || x > {limit}) return 0; {checks} }}"
        )
    };
    check(&format!("holds: {}\noverflow: {}", program(9), program(i32::MAX - 1498)));
}

#[test]
fn the_variables_of_a_trace_keep_apart() {
    let program = "int n = 1; int down(int n) { int m = n; if (n) down(n - 1); return m; }
        int main() { int m = 3; { int m = 4; n = m; } down(1); assert(m == n); }";
    let (report, mut live) = (report(&Desk::new(), program, ""), std::collections::BTreeMap::new());
    let mut most = 0;
    for step in report["results"][0]["trace"]["steps"].as_array().unwrap() {
        let ended = step["ended_scopes"].as_array().cloned().unwrap_or_default();
        live.retain(|(scope, _): &(String, String), _| !ended.contains(&scope.as_str().into()));
        for change in step["changes"].as_array().into_iter().flatten() {
            let text = |field: &str| change[field].as_str().unwrap_or_default().to_owned();
            live.insert((text("scope"), text("variable")), text("value"));
        }
        most = most.max(live.len());
    }
    let live: Vec<_> =
        live.iter().map(|((scope, name), value)| format!("{scope}:{name}={value}")).collect();
    assert_eq!((live.join(" ").as_str(), most), (":n=4 main:m=3", 6));
}
