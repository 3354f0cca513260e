//! C as projects have it: several files, other targets, the library, and interrupts.

use crate::c_semantics::check_with;
use crate::programs::{failure_under_gcc, has_z3};
use crate::{Desk, ids};

/// A desk with `a.c` and `b.c`.
fn project(main: &str, other: &str) -> Desk {
    let desk = Desk::new();
    desk.write("a.c", format!("#include <assert.h>\n{main}\n"));
    desk.write("b.c", format!("#include <assert.h>\n{other}\n"));
    desk
}

#[test]
fn files_share_what_is_not_static() {
    const WEAK: &str = "__attribute__((weak))";
    for (main, other) in [
        (
            "static int n = 1; static int f(void) { return n; } int g(void); int main() { assert(f() + g() == 3); }",
            "static int n = 2; static int f(void) { return n; } int g(void) { return f(); }",
        ),
        ("int n; int main() { assert(n == 4); }", "int n = 4;"),
        (
            "int n = 4; int f(void); int main() { assert(f() == 4); }",
            "int n; int f(void) { return n; }",
        ),
        ("extern int a[]; int main() { assert(a[2] == 3); }", "int a[] = {1, 2, 3};"),
        (
            "struct s { char c; int n; }; extern struct s v; void f(struct s *); int main() { f(&v); assert(v.n == 6); }",
            "struct s { char c; int n; } v = {1, 5}; void f(struct s *p) { p->n++; }",
        ),
        (
            "int f(void) { return 2; } int n = 2; int g(void); int main() { assert(g() == 4); }",
            &format!(
                "{WEAK} int f(void) {{ assert(0); }} {WEAK} int n = 1; int g(void) {{ return f() + n; }}"
            ),
        ),
        (
            &format!(
                "{WEAK} int f(void) {{ return 1; }} {WEAK} int n = 1; int main() {{ assert(f() + n == 4); }}"
            ),
            "int f(void) { return 2; } int n = 2;",
        ),
        (
            "inline int f(void) { return 1; } int main() { assert(f()); }",
            "extern inline int f(void) { return 1; }",
        ),
        (
            "#ifdef OWN\n#error\n#endif\ntypedef long t; extern int (*hook)(void); int main() { assert(hook() == 1); }",
            "#define OWN\ntypedef char t; static int f(void) { return sizeof(t); } int (*hook)(void) = f;",
        ),
        (
            "int main() {}",
            "extern struct open x; void *table[] = {&x}; void never(void) { assert(!table[0]); }",
        ),
    ] {
        let report = project(main, other)
            .json("check a.c --link b.c --engine execution --strict --timeout 60", 0);
        assert_eq!(report["target"], "LP64, signed char", "{report}");
    }
}

#[test]
fn conflicts_are_refused() {
    for (main, other, cause) in [
        ("int f(void) { return 1; }", "int f(void) { return 2; }", "`f` is defined in two files"),
        ("int n = 1;", "int n = 2;", "`n` is defined in two files"),
        ("extern int *p; int f(void) { return *p; }", "int p[2];", "`p` has another type"),
        (
            "int f(long); int g(void) { return f(1); }",
            "int f(int n) { return n; }",
            "`f` is defined with another type",
        ),
    ] {
        let message =
            project(&format!("{main} int main() {{}}"), other).refusal("check a.c --link b.c");
        assert!(message.contains(cause) && message.contains("b.c:2"), "{message}");
    }
    let desk = project("static void f(void) {} void g(char *p) {}", "static void f(void) {}");
    for (options, cause) in [
        ("--link b.c --entry f", "several files have a function `f`"),
        ("--entry h", "there is no body of a function `h`"),
        ("--entry g", "nothing says what `p` may point to"),
        ("--entry f --interrupt h", "there is no body of a function `h`"),
        ("--compile-commands b.c", "no compilation database"),
    ] {
        let message = desk.refusal(&format!("check a.c {options}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_database_gives_each_file_its_options() {
    let desk = project(
        "int f(void); int main() { assert(f() == 7 && N == 1); }",
        "#include <own.h>\nint f(void) { return N + OWN + FORCED; } int main() { assert(0); }",
    );
    std::fs::create_dir(desk.path("my dir")).unwrap();
    desk.write("my dir/own.h", "#define OWN 3\n");
    desk.write("my dir/forced.h", "#define FORCED 2\n");
    desk.write("db.json", r#"[
        {"directory": "my dir", "file": "../b.c", "command": "cc -I '../my dir' -DN=9 -UN '-DN=(1 + 1)' -include forced.h -fshort-enums -c ../b.c"},
        {"directory": ".", "file": "a.c", "arguments": ["cc", "-D", "N", "a.c"]},
        {"directory": ".", "file": "start.S", "command": "cc start.S"}]"#);
    let report =
        desk.json("check a.c --compile-commands db.json --engine execution --timeout 60", 0);
    assert!(report["results"][0]["doubts"][0].as_str().unwrap().contains("-fshort-enums"));
}

#[test]
fn only_what_a_guard_covers_is_skipped() {
    let includes = "#include \"b.c\"\n#include \"else.h\"\n#include \"whole.h\"\n".repeat(2);
    let main = format!(
        "int main() {{ int n = 0;\n{includes}#undef W\n#include \"whole.h\"\nassert(n == 212); }}"
    );
    let desk = project(&main, "");
    desk.write("b.c", "#ifndef B\n#define B\n#endif\nn += 1;");
    desk.write("else.h", "#ifndef E\n#define E\n#else\nn += 10;\n#endif");
    desk.write("whole.h", "#ifndef W\n#define W\nn += 100;\n#endif");
    desk.json("check a.c --engine execution --timeout 60", 0);
}

#[test]
fn a_controller_may_lie_in_several_files() {
    let desk = project(
        "void count(int); void scan(_Bool up) { count(up); }",
        "static int level; void count(int up) { level = (level + up) % 4; }",
    );
    let report = desk.json("check a.c --link b.c --scan scan --property 'G level < 4' --property 'G level < 3' --timeout 60", 1);
    assert_eq!(ids(&report, "violated"), "property_1");
}

#[test]
fn harnesses_start_the_run() {
    for (main, options, id) in [
        (
            "int f(int), __VERIFIER_nondet_int(void); void led(int); int main() { led(1); return f(__VERIFIER_nondet_int()); }",
            "",
            "division",
        ),
        ("int main() { return 0; }", "--entry f", "division"),
        (
            "#include <stdlib.h>\nint f(int); int main(int argc, char **argv) { return argc > 1 ? f(argv[1][0] - 'a') : 0; }",
            "",
            "division",
        ),
        (
            "#include <stdio.h>\nint f(int); int main() { char w[4]; return scanf(\"%3s\", w) == 1 && !w[1] && getchar() == '\\n' ? f(*w - 'a') : 0; }",
            "",
            "division",
        ),
        (
            "int f(int); int main() { short v[2]; __CPROVER_havoc_slice(v, 4); return f(v[1] - 300); }",
            "",
            "division",
        ),
    ] {
        let desk = project(main, "int f(int n) { return 7 / (n - 9); }");
        if has_z3(&desk) {
            desk.json(
                &format!(
                    "check a.c --link b.c {options} --only {id} --harness harness.c --timeout 60"
                ),
                1,
            );
            let failure = failure_under_gcc(&desk, "a.c b.c");
            assert!(failure.is_none_or(|it| it.contains("b.c:2")), "{main}");
        }
    }
}

#[test]
fn targets() {
    check_with(
        "--data-model IP16",
        r#"
        overflow: int main() { unsigned char c = 40; return c * 1000; }
        holds: enum e { A }; struct s { char c; long n; }; int main() { assert(sizeof(struct s) == 6 && sizeof(enum e) + sizeof 'a' + sizeof(1 < 2) + sizeof(void *) == 8 && sizeof 40000 == 4); }
        holds: int main() { unsigned short a = 65535; assert(a + 1 == 0 && 0xffff == -1 && 65535 != -1 && a == -1); }
        shift: int main() { int n = 16; return 1 << n; }
        holds: #include <stdint.h>\Nint main() { char t[8]; assert(sizeof(int32_t) == 4 && SIZE_MAX == 65535 && sprintf(t, "%x", -1) == 4); }"#,
    );
    check_with(
        "--unsigned-char",
        r#"
        holds: #include <limits.h>\Nint main() { char c = -1; assert(c == 255 && '\xff' == 255 && "\xff"[0] == 255 && CHAR_MAX == 255 && (signed char)c < 0); }"#,
    );
}

#[test]
fn the_library() {
    check_with(
        "",
        r#"
        bounds: int main() { char a[2] = "a"; return memcmp(a, "bcd", 3) == 0; }
        ?sign: int main() { assert(memcmp("a", "c", 1) == -2); }
        bounds: int main() { char a[2] = "ab"; return !strchr(a, 'c'); }
        bounds: int main() { char t[4]; int n = nondet_int(); if (n >= 0 && n <= 100) sprintf(t, "%d%%", n); }
        holds: int main() { char t[4]; int n = nondet_int(); if (n >= 0 && n < 100) sprintf(t, "%d%%", n); }
        holds: int main() { strtol("1", 0, 0); assert(!errno); strtol("99999999999999999999", 0, 0); assert(errno == ERANGE); }
        ?conversion: int main() { char t[4]; sprintf(t, "%f", 1.0); }
        bounds: int main() { char t[3]; scanf("%3s", t); }
        holds: int main() { char t[3] = {1, 1, 1}; if (scanf("%2s", t) == 1 && t[2]) assert(getchar() <= ' '); }
        holds: int main() { char t[3]; if (fgets(t, 3, stdin)) assert(strlen(t) < 3); }
        assert: int main() { char t[3]; assert(fgets(t, 3, stdin)); }
        bounds: #include <stdarg.h>\Nint f(int n, ...) { va_list l; va_start(l, n); return va_arg(l, int); } int main() { f(1); }
        ?another type: #include <stdarg.h>\Nlong f(int n, ...) { va_list l; va_start(l, n); return va_arg(l, long); } int main() { f(1, 2); }
        assert: struct p { int k, v; }; int by(const void *a, const void *b) { return ((struct p *)a)->k - ((struct p *)b)->k; } int main() { struct p a[] = {{1, 1}, {1, 2}}; qsort(a, 2, sizeof *a, by); assert(a[0].v == 1); }
        holds: int main(int argc, char **argv) { (void)argv; assert(argc > 0); }
        holds: int main() { size_t (*f)(const char *) = strlen; assert(f("ab") == 2); }
        assert: int main() { int a[2]; __CPROVER_assert(__CPROVER_r_ok(a, 9), "fits"); }
        bounds: void f(char *p) { __CPROVER_assert(__CPROVER_w_ok(p, 3), "fits"); } int main() { char a[2]; f(a); }
        ?r_ok: int f(char *p) { return __CPROVER_r_ok(p, 3); } int main() { char a[2]; f(a); }
        assert: struct t { char *in; const char *out; }; void io(const struct t *); int main() { char a = 0; io(&(struct t){&a}); assert(!a); }
        holds: struct t { char *in; const char *out; }; void io(const struct t *); void f(const struct t *t) { io(t); } int main() { char a = 0, b = 0; struct t t = {&a, &b}; f(&t); assert(!b && t.in == &a); }
        ?same width: int main() { long n = 1; return _Generic(n + n, long long: 1, default: 0); }
        ?of another type: typedef char *list; void __builtin_va_end(list); int f(int n, ...) { list l; __builtin_va_start(l, n); return __builtin_va_arg(l, int); } int main() { f(1, 2); }
        ?svc: int main() { __asm volatile("dsb; svc 0"); }"#,
    );
}

#[test]
fn the_stack_and_the_command_line_do_not_leak() {
    check_with(
        "--check leaks --only leaks",
        r#"
        holds: int main() { char *p = alloca(1); }
        leaks: int main(int argc, char **argv) { if (argc == 2 && argv[1]) return !malloc(1); }"#,
    );
    let desk = project("int main(int argc, char **argv) { argv[0] = 0; }", "");
    let outcome = desk.run("check a.c --check leaks --only leaks --engine execution --timeout 1");
    assert_eq!(outcome.code, 3, "{}", outcome.stdout);
}

#[test]
fn interrupts() {
    check_with(
        "--interrupt isr",
        r#"
        bounds: char a[4]; volatile char at; void isr(void) { if (at < 4) at++; } int main() { if (at < 4) a[at] = 1; }
        holds: char a[4]; volatile char at; void isr(void) { if (at < 4) at++; } int main() { __disable_irq(); if (at < 4) a[at] = 1; }
        holds: char a[4]; volatile char at; void isr(void) { if (at < 4) at++; } int main() { char i = at; if (i < 4) a[i] = 1; }
        assert: int n, ran; void isr(void) { if (!ran) n++; ran = 1; } int main() { n++; if (ran) assert(n == 2); }
        holds: _Atomic int n; int ran; void isr(void) { if (!ran) n++; ran = 1; } int main() { n++; if (ran) assert(n == 2); }
        assert: int a, b; void isr(void) { assert(a == b); } int main() { a = 1; b = 1; }
        holds: int a, b; void isr(void) { assert(a == b); } int main() { __asm("cpsid i"); a = 1; b = 1; __asm("cpsie i"); }
        assert: int a, b; void isr(void) { assert(a == b); } int main() { __asm("cli"); *(volatile char *)0x5F = 0x80; a = 1; b = 1; }
        holds: int x, *p; void isr(void) { p = &x; } int main() { return p && *p; }
        bounds: int x, *p = &x; void isr(void) { p = 0; } int main() { return p ? *p : 0; }
        bounds: int *p; void isr(void) { if (p) *p = 1; } void f(void) { int x; p = &x; } int main() { f(); }
        holds: int n; int add(int k) { int own = k; n = n & 1; return own; } void isr(void) { n = add(1); } int main() { assert(add(2) == 2); }
        holds: int n; void isr(void) { n = !n; } int main() { switch (n) { case 0: case 1: break; default: assert(0); } }
        assert: volatile int a, b; void isr(void) { a = b = 1; } int main() { assert(a - b != 1); }
        assert: int a, b; void isr(void) { a = b = 1; } int main() { assert(a - b != 1); }
        assert: volatile int a, port; void isr(void) { a = 1; } int main() { assert(!port); }"#,
    );
    check_with(
        "",
        "assert: int n; __attribute__((interrupt)) void tick(void) { n = 1; } int main() { assert(!n); }",
    );
}

#[test]
fn calls_through_pointers_are_narrowed() {
    let others = String::from_iter(
        (0..20).map(|n| format!("void f{n}(char c) {{}} void (*p{n})(char) = f{n}; ")),
    );
    check_with(
        "",
        &format!(
            r#"
        holds: {others} struct s {{ int n; }} v; void set(struct s *p) {{ p->n++; }} void add(struct s *p) {{ p->n += 2; }} int main() {{ void (*own)(struct s *) = set; own(&v); ((void (*)(void *))add)(&v); assert(v.n == 3); }}"#
        ),
    );
    check_with(
        "--engine induction",
        "holds: void leave(int *n) { *n = 0; } void (*on_leave)(int *) = leave; void press(int *n) { int own = 1; on_leave(&own); *n = own; } void (*on_key)(int *) = press; int main() { int n; on_key(&n); assert(!n); }",
    );
}
