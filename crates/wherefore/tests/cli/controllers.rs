//! A controller means what it does, and a condition what it means in the program.

use serde_json::Value;

use crate::{Desk, ids};

const HEADERS: &str = "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n";

fn desk_with(text: &str) -> Desk {
    let desk = Desk::new();
    desk.write("c.c", format!("{HEADERS}{text}\n"));
    desk
}

/// A program whose main loop reads `key` until the input ends.
fn keyed(globals: &str, body: &str) -> String {
    format!(
        "{globals}\nint main(void) {{ int key;\nwhile (scanf(\"%d\", &key) == 1) {{ {body} }} }}"
    )
}

fn report(text: &str, options: &str) -> Value {
    let outcome = desk_with(text).run(&format!("check c.c {options} --timeout 20 --json -"));
    assert!([0, 1, 3].contains(&outcome.code), "{options}\n{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

fn result(text: &str, formula: &str, options: &str) -> Value {
    report(text, &format!("--property '{formula}' --only property_0 {options}"))["results"][0]
        .clone()
}

/// Each formula starts with `+` if it holds, and with `-` if it is violated.
fn expect(text: &str, options: &str, formulas: &[&str]) {
    for formula in formulas {
        let wanted = if formula.starts_with('+') { "holds" } else { "violated" };
        let result = result(text, &formula[1..], options);
        assert_eq!(result["verdict"], wanted, "{formula}: {result}");
    }
}

fn refusal(text: &str, formula: &str, options: &str) -> String {
    desk_with(text).refusal(&format!("check c.c --property '{formula}' {options}"))
}

#[test]
fn a_run_that_the_program_ends_is_silent_for_ever() {
    for end in [
        "exit(0);",
        "abort();",
        "break;",
        "return 0;",
        "for (;;);",
        "{ fputs(\"no\", stderr); exit(1); }",
    ] {
        let body = format!(
            "if (asked && key == 9) {end} puts(asked ? \"ACK\" : \"REQ\"); asked = !asked;"
        );
        let text = keyed("bool asked;", &body);
        expect(&text, "", &["-G (REQ -> F ACK)", "+G (ACK -> X !ACK)"]);
        expect(&text, "--assume 'G F REQ'", &["-G (REQ -> F ACK)"]);
        expect(&text, "--infinite-runs", &["+G (REQ -> F ACK)"]);
    }
}

#[test]
fn an_error_or_the_end_of_the_input_violates_only_by_a_bad_prefix() {
    let text = keyed("", "if (key == 1) { puts(\"LAST\"); assert(0); } puts(\"OK\");");
    expect(&text, "", &["+G F OK", "-G !LAST"]);
}

#[test]
fn code_before_and_after_the_loop_counts() {
    let text = "int n; int main(void) { puts(\"HELLO\");\n\
                while (getchar() != EOF) if (n < 5) n++;\nif (n == 2) puts(\"TWO\");\nassert(n != 3); }";
    expect(text, "", &["+HELLO", "-G !TWO", "+G (TWO -> n == 2)"]);
    let report = report(text, "--as rules");
    assert_eq!(ids(&report, "violated"), "assert:9");
    assert_eq!(report["results"][0]["inputs"][3], "<end>");
    let early = "int main(void) { int key, n = 1; assert(n == 2); for (;;) scanf(\"%d\", &key); }";
    assert_eq!(ids(&self::report(early, ""), "violated"), "assert:6");
}

#[test]
fn input_is_malformed_where_the_program_tests_for_that() {
    let text = "bool failed; int main(void) { for (;;) { int key, got = scanf(\"%d\", &key);\n\
                if (got == EOF) return 0;\nif (got == 0) { failed = true; while (getchar() != 10); } } }";
    assert_eq!(result(text, "G !failed", "")["inputs"][0], "<malformed>");
}

#[test]
fn a_log_line_drops_no_step_that_a_formula_can_see() {
    let text =
        "bool alarm, open; void scan(bool hot) { open = hot; if (hot) fprintf(stderr, \"hot\"); }";
    expect(text, "--scan scan", &["-G !open", "-G (hot -> X alarm)"]);
}

#[test]
fn a_wait_for_an_input_may_last_for_ever() {
    let text =
        "bool pressed(void); int main(void) { for (;;) { while (!pressed()); puts(\"GO\"); } }";
    expect(text, "", &["-G F GO"]);
}

#[test]
fn a_safety_violation_ends_at_the_step_that_breaks_it() {
    let text = "uint32_t n; bool late; void scan(bool tick) { n++; late = n == 3; }";
    let trace = &result(text, "G !late", "--scan scan")["trace"];
    assert_eq!((trace["steps"].as_array().unwrap().len(), &trace["breaking_step"]), (3, &2.into()));
    assert!(trace["loop_start"].is_null());
    let rers = keyed("", "if (key == 1) puts(\"26\");");
    let trace = &result(&rers, "G !oZ", "")["trace"];
    assert!(trace["loop_start"].is_number() && trace["breaking_step"] == 0, "{trace}");
}

#[test]
fn signed_overflow_is_a_property_and_the_run_goes_on() {
    let text = keyed("int total;", "if (key > 0 && total >= 0) total += key;");
    assert_eq!(ids(&report(&text, "--property 'G total >= 0'"), "violated"), "overflow property_0");
    let bounded = keyed("int total;", "if (key > 0 && key < 9 && total < 99) total += key;");
    assert_eq!(ids(&report(&bounded, "--certify"), "holds"), "overflow");
    let counter = report(&keyed("int ticks;", "ticks++;"), "");
    assert!(counter["results"][0]["reason"].as_str().unwrap().contains("c.c:8 may overflow"));
    let rers = report(&keyed("int n;", "n += key; if (0) error_1: assert(0);"), "");
    assert_eq!(ids(&rers, "holds"), "error_1");
    assert!(rers["results"][0]["assumptions"].to_string().contains("wraps, as in RERS"));
}

#[test]
fn volatile_data_behaves_as_hardware_does() {
    let text = "volatile struct { uint8_t stop, go, motor; } io; volatile bool UNREAD; bool on;\n\
                static void pulse(volatile uint8_t *pin) { *pin = 1; *pin = 0; }\n\
                int main(void) { for (;;) { bool go = io.go; on = go && !io.stop; if (on) pulse(&io.motor); } }";
    expect(
        text,
        "",
        &["+G (io.stop -> X !on)", "-G !io.motor", "+G (io.motor -> on)", "-G !UNREAD"],
    );
    let lazy = text.replace("go && !io.stop", "go && (on || !io.stop)");
    expect(&lazy, "", &["-G (io.stop -> X !on)"]);
    let early = "volatile bool LAMP, KEY; int main(void) { LAMP = 1; LAMP = 0; for (;;) if (KEY) puts(\"K\"); }";
    expect(early, "", &["-G !LAMP"]);
}

#[test]
fn only_an_input_of_an_enum_type_keeps_to_its_constants() {
    let text = "enum mode { LOW, HIGH }; enum mode mode(void); unsigned raw(void); int duty[2], now;\n\
                int main(void) { for (;;) { READ; } }";
    assert_eq!(report(&text.replace("READ", "now = duty[mode()]"), "")["verdict"], "holds");
    assert_eq!(
        report(&text.replace("READ", "enum mode m = raw(); now = duty[m]"), "")["verdict"],
        "violated"
    );
}

#[test]
fn a_condition_has_the_types_macros_and_operators_of_the_program() {
    let globals = "#define HOT (1u << 2)\n#define IS_SET(x) ((flags & (x)) != 0)\n\
                   uint32_t now, then = 1; uint8_t flags; int door, motor; struct fan { int speed; } one, *fan = &one;";
    let text =
        keyed(globals, "if (key == 1) { flags = 2; one.speed = 010; door = 1; } else motor = 0;");
    expect(
        &text,
        "",
        &[
            "-G (now - then < 100)",
            "+G ((int32_t)(now - then) < 0)",
            "+G !(flags & HOT)",
            "-G !(flags & 2)",
            "+G !IS_SET(HOT)",
            "-G fan->speed != 8",
            "+G (door -> fan->speed == 010)",
            "+G !(door & motor)",
        ],
    );
    assert!(
        refusal(&text, "G (flags & HOT == 0)", "").contains("between a truth value and a number")
    );
    assert!(refusal(&text, "G (now++ > 0)", "").contains("error"));
    assert!(refusal(&text, "G (1 / now > 0)", "").contains("could fail"));
}

#[test]
fn a_name_that_means_nothing_or_two_things_is_refused() {
    let text = keyed(
        "enum { IDLE, BUSY } state; bool valve;",
        "state = BUSY; valve = 1; puts(\"valve\"); puts(\"ALARM\");",
    );
    assert!(refusal(&text, "G !ALRAM", "").contains("the nearest name is `ALARM`"));
    assert!(refusal(&text, "G stat == IDLE", "").contains("the nearest name is `state`"));
    assert!(refusal(&text, "G IDLE", "").contains("is a constant"));
    assert!(refusal(&text, "G !valve", "").contains("also a text"));
    expect(&text, "", &["-G !\"valve\"", "-G valve == 0"]);
    let hidden = "bool jam, belt; void scan(bool jam) { belt = jam; }";
    assert!(refusal(hidden, "G !jam", "--scan scan").contains("more than one variable"));
}

#[test]
fn java_conditions_compute_as_java_does() {
    let desk = Desk::new();
    desk.write(
        "A.java",
        "class A { enum Mode { OFF, ON } static Mode mode = Mode.OFF; static int big = Integer.MAX_VALUE;\n\
         static int[] slots = new int[2]; static String last = \"none\";\n\
         static void scan(boolean go) { if (go) { mode = Mode.ON; slots[1] = 4; last = \"go\"; } } }",
    );
    let formulas = [
        "G big + 1 > 0",
        "G (mode == ON -> slots[1] == 4)",
        "G (last == \"go\" -> mode != Mode.OFF)",
    ];
    let options: String = formulas.iter().map(|it| format!(" --property '{it}'")).collect();
    let report = desk.json(&format!("check A.java --scan scan{options}"), 1);
    assert_eq!(
        (ids(&report, "violated"), ids(&report, "holds")),
        ("property_0".into(), "property_1 property_2".into())
    );
}

#[test]
fn a_vacuous_holds_has_doubts() {
    let text =
        "bool halt, drive; int n; void scan(bool go) { drive = go; if (n > 5) { assert(go); } }";
    let report = report(
        text,
        "--scan scan --property 'G (halt -> X !drive)' --property 'G (go -> X drive)'",
    );
    let doubts = |at: usize| report["results"][at]["doubts"].to_string();
    assert!(
        doubts(0).contains("no run gets as far") && doubts(1).contains("`halt` never occurs"),
        "{report}"
    );
    assert_eq!(doubts(2), "null");
    assert_eq!(desk_with(text).run("check c.c --scan scan --strict").code, 3);
    assert_eq!(self::report(text, "--scan scan --assume 'G (go && !go)'")["verdict"], "unknown");
}

fn difference(old: &str, new: &str) -> Value {
    let desk = desk_with(old);
    desk.write("new.c", format!("{HEADERS}{new}\n"));
    serde_json::from_str::<Value>(&desk.run("diff c.c new.c --timeout 20 --json -").stdout).unwrap()
        ["verdict"]
        .clone()
}

#[test]
fn versions_are_compared_by_the_sources_of_inputs_and_the_bytes_of_outputs() {
    let version = |reads: &str| {
        format!(
            "bool pin(int); int main(void) {{ for (;;) {{ {reads} puts(a && !b ? \"1\" : \"0\"); }} }}"
        )
    };
    let old = version("bool a = pin(1); bool b = pin(2);");
    assert_eq!(difference(&old, &version("bool b = pin(2); bool a = pin(1);")), "holds");
    assert_eq!(difference(&old, &version("bool a = pin(1); bool b = a && pin(2);")), "holds");
    assert_eq!(difference(&old, &version("bool a = pin(2); bool b = pin(1);")), "violated");
    assert_eq!(difference(&old, &old.replace("for (;;)", "puts(\"v2\"); for (;;)")), "violated");
    let printing =
        |format: &str| keyed("", &format!("if (key == 7) printf(\"{format}\\n\", key);"));
    assert_eq!(difference(&printing("%d"), &printing("%x")), "holds");
    assert_eq!(difference(&printing("%d"), &printing("%3d")), "violated");
    assert_eq!(difference(&printing("%u"), &printing("%u").replace("%d", "%x")), "unknown");
    assert_eq!(difference(&keyed("int a;", "a = 1;"), &keyed("int a;", "a = 2;")), "unknown");
}

#[test]
fn a_cause_names_the_inputs_that_make_the_hazard() {
    let desk = desk_with("bool hot; void scan(int degrees, bool other) { hot = degrees > 90; }");
    let report = desk.json("explain c.c --scan scan --hazard hot", 0);
    assert_eq!(report["causes"][0]["events"][0], "degrees=91..2147483647");
}

#[test]
fn a_mealy_machine_has_every_input_in_every_state() {
    let desk = desk_with(
        "bool a(void), b(void), on; int main(void) { for (;;) {\n\
         if (on) { on = !b(); puts(\"x,y\"); } else { on = a(); puts(\"x\\ny\"); } } }",
    );
    desk.json("check c.c --as rules --mealy m.dot", 0);
    let dot = desk.read("m.dot");
    let edges =
        |state: &str| dot.lines().filter(|line| line.starts_with(&format!("{state} -> "))).count();
    assert_eq!([edges("s0"), edges("s1")], [4, 4], "{dot}");
    assert!(dot.contains("/x%2Cy\"") && dot.contains("/x,y\""), "{dot}");
}

#[test]
fn a_stored_violation_is_found_after_lines_have_moved_and_told_from_a_fix() {
    let text = "int n; void scan(bool miss) { n = miss ? n + 1 : 0; assert(n < 2); }";
    let desk = desk_with(text);
    assert_eq!(desk.run("check c.c --scan scan --json r.json").code, 1);
    let versions = [
        (format!("\n\n{text}"), 1),
        (text.replace("< 2", "< 9"), 0),
        (text.replace("bool miss", "bool miss, bool b, bool c"), 3),
    ];
    for (version, code) in versions {
        desk.write("new.c", format!("{HEADERS}{version}\n"));
        assert_eq!(desk.run("replay r.json --on new.c").code, code, "{version}");
    }
}

#[test]
fn rules_in_functions_of_their_own_keep_their_meaning() {
    let rule = |n: u32| {
        format!(
            "int r{n}(int e) {{ if (s == {n} && e == 1) {{ s = {n} + 1; return 1; }} return 0; }}\n"
        )
    };
    let calls: String =
        (0..20).map(|n| format!("if (r{n}(key)) continue; bits = 1u << r{n}(0);\n")).collect();
    let text = keyed(
        &format!("int s; unsigned bits = 1;\n{}", String::from_iter((0..20).map(rule))),
        &calls,
    );
    expect(&text, "", &["+G s <= 20", "-G s < 20", "+G bits == 1"]);
}

#[test]
fn allocation_before_the_loop_may_fail() {
    let text = "int main(void) { int key, *cell = malloc(sizeof *cell); CHECK *cell = 0;\n\
                while (scanf(\"%d\", &key) == 1) { *cell = key == 1; assert(*cell < 2); } }";
    assert_eq!(report(&text.replace("CHECK", "if (!cell) return 1;"), "")["verdict"], "holds");
    assert_eq!(ids(&report(&text.replace("CHECK", ""), ""), "violated"), "bounds");
}

#[test]
fn the_input_of_an_ordinary_program_may_end_or_be_malformed() {
    let desk = desk_with("int main(void) { int a, b;\nassert(scanf(\"%d%d\", &a, &b) != 1); }");
    let report = desk.json("check c.c --harness h.c", 1);
    assert!(
        ["<end>", "<malformed>"].contains(&report["results"][0]["inputs"][1].as_str().unwrap())
    );
    desk.write("r.json", report.to_string());
    assert_eq!(desk.run("replay r.json").code, 1);
    crate::tool(&desk, &["gcc", "--version"], &["sh", "-c", "gcc -w c.c h.c && ! ./a.out"]);
}

/// A program whose main loop runs `body`, in which `key()` is an input.
fn polling(globals: &str, body: &str) -> String {
    format!("bool key(void); {globals}\nint main(void) {{ for (;;) {{ {body} }} }}")
}

fn verdict_of(text: &str, id: &str) -> Value {
    report(text, &format!("--as rules --only {id} --certify"))["results"][0]["verdict"].clone()
}

#[test]
fn an_invariant_is_seen_in_rounds_without_an_input() {
    let body = |last: &str| {
        format!(
            "switch (mode) {{ case 0: mode = key(); break; case 1: valve = 1; mode = 2; break;
            case 2: valve = 0; mode = 3; break; default: {last} }}"
        )
    };
    for last in ["mode = 0;", "exit(0);"] {
        let text = polling("int mode, valve;", &body(last));
        expect(&text, "--certify", &["-G !valve", "+G (valve -> mode == 2)"]);
    }
    let pulse = "if (due) { valve = 1; valve = 0; due = 0; } else due = key();";
    expect(&polling("int due; volatile int valve;", pulse), "", &["-G !valve"]);
}

#[test]
fn what_follows_the_turn_of_the_loop_is_seen() {
    let ending = polling("int quit, done;", "if (quit) { done = 1; exit(0); } quit = key();");
    expect(&ending, "--certify", &["-G !done", "+G (quit -> F done)", "-G (quit -> G !done)"]);
    let late = "lamp = due; if (due) puts(\"LATE\"); due = key(); lamp = 0; puts(\"EARLY\");";
    let formulas = ["+G (LATE -> lamp)", "-G (LATE -> !lamp)", "+G (EARLY -> !lamp)"];
    expect(&polling("int due, lamp;", late), "--certify", &formulas);
}

#[test]
fn a_loop_that_resets_its_counter_may_wait_for_ever() {
    let body = "for (int i = 0; i < 3; i++) if (key()) i = 0; puts(\"DONE\");";
    expect(&polling("", body), "", &["-G F DONE"]);
}

#[test]
fn a_function_without_a_body_gives_inputs_through_its_arguments_and_externs() {
    let out = polling("void adc(int *); bool hot;", "int raw = 0; adc(&raw); hot = raw > 900;");
    expect(&out, "", &["-G !hot"]);
    let globals = "extern struct { int heat, flow; } io; extern char notes[40]; void refresh(void);
        extern int unused; int hot;";
    let shared =
        polling(globals, "io.heat = 0; refresh(); hot = key() && io.heat > 90 && !notes[1];");
    expect(&shared, "", &["-G !hot", "+G hot <= 1"]);
    for formula in ["G unused == 0", "G notes[2] == 0"] {
        assert_ne!(result(&shared, formula, "")["verdict"], "holds");
    }
}

#[test]
fn pointers_and_inputs_keep_to_their_arrays() {
    let numbers = "struct { int a[2], b[4]; } s; int *p = s.a, at;";
    let structs = "struct e { int x, y; }; struct { struct e a[2], b[4]; } s; struct e *p = s.a;";
    for (globals, body, wanted) in [
        (numbers, "p = s.a + key() * 4; *p = 1;", "unknown"),
        (numbers, "if (key()) *p++ = 1; if (p == s.a + 2) p = s.a;", "holds"),
        (structs, "p[key() * 4].x = 1;", "violated"),
        (structs, "p[key()].x = 1;", "holds"),
        ("bool keys[3]; int at;", "keys[at] = key(); at++;", "violated"),
        ("bool keys[3], *p = keys;", "*p = key(); p++;", "violated"),
        ("bool last, *p = &last;", "*p = key(); if (last) p = 0;", "violated"),
    ] {
        assert_eq!(verdict_of(&polling(globals, body), "bounds"), wanted, "{body}");
    }
}

#[test]
fn a_number_that_is_typed_may_overflow() {
    let body = "int c = getchar(); if (c >= '0' && c <= '9') n = n * 10 + (c - '0'); else n = 0;";
    assert_eq!(verdict_of(&polling("int n;", body), "overflow"), "violated");
    let sum = keyed("int sum;", "if (key > 0 && key <= 1000000) sum += key;");
    assert_eq!(verdict_of(&sum, "overflow"), "violated");
    let echo = "int c = getchar(); if (c < 0) break; putchar(c >= 'a' ? c - 32 : c);";
    assert_eq!(verdict_of(&polling("", echo), "overflow"), "holds");
}

#[test]
fn a_source_is_known_through_the_helper_that_reads_it() {
    let globals = "bool pin(int); volatile bool A, B; int at;
        bool pressed(int n) { return pin(n); } bool load(volatile bool *p) { return *p; }";
    let version = |test: &str| polling(globals, &format!("puts({test} ? \"1\" : \"0\");"));
    for (old, new, wanted) in [
        ("pressed(1) && !pressed(2)", "!pin(2) && pressed(1)", "holds"),
        ("pressed(1) && !pressed(2)", "pressed(2) && !pressed(1)", "violated"),
        ("load(&A) && !load(&B)", "!B && A", "holds"),
        ("load(&A) && !load(&B)", "load(&B) && !load(&A)", "violated"),
        ("pin(at)", "pin(!at)", "unknown"),
    ] {
        assert_eq!(difference(&version(old), &version(new)), wanted, "{old}, {new}");
    }
}

#[test]
fn a_loop_that_is_hidden_by_what_is_not_modelled_names_that() {
    let text = polling("char line[8];", "fread(line, 1, 8, stdin); puts(key() ? \"A\" : \"B\");");
    assert!(refusal(&text, "G !A", "").contains("`fread`"));
}

#[test]
fn a_condition_sees_the_value_that_is_read_through_a_pointer_or_an_index() {
    let globals = "volatile bool A, B, R[2]; bool on; bool load(volatile bool *p) { return *p; }";
    let by_pointer = polling(globals, "on = load(&A); on = load(&B);");
    expect(&by_pointer, "--certify", &["+G (B -> X on)", "-G (A -> X on)"]);
    let by_index = polling(globals, "for (int i = 0; i < 2; i++) on = R[i];");
    expect(&by_index, "--certify", &["+G (R[1] -> X on)", "-G (R[0] -> X on)"]);
}

#[test]
fn what_a_function_without_a_body_sets_up_takes_no_step() {
    let text = "bool key(void), on; void configure(int *);
        int main(void) { int mode; configure(&mode); for (;;) { key(); on = 1; } }";
    expect(text, "", &["+X on"]);
}

#[test]
fn a_volatile_local_is_no_input() {
    let text = keyed("", "volatile int i; for (i = 0; i < 3; i++); assert(i == 3);");
    assert_eq!(report(&text, "")["verdict"], "holds");
}
