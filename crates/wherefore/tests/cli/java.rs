//! A controller in Java fails where the JVM would, and reads the input that it tests for.

use crate::{Desk, ids};

const SCANNER: &str = "Scanner in = new Scanner(System.in);";
const LINES: &str = "BufferedReader in = new BufferedReader(new InputStreamReader(System.in));";

/// The body of `main` stands on line 2.
fn desk_with(members: &str, main: &str) -> Desk {
    let desk = Desk::new();
    let head =
        format!("import java.io.*; import java.util.*; class A {{ static int level; {members}");
    desk.write(
        "A.java",
        format!("{head}\npublic static void main(String[] args) throws Exception {{ {main} }} }}"),
    );
    desk
}

fn keyed(body: &str) -> String {
    format!("{SCANNER} while (true) {{ int key = in.nextInt(); {body} }}")
}

/// All other properties must hold.
fn expect(members: &str, main: &str, options: &str, violated: &str) {
    let line = format!("check A.java {options} --timeout 20");
    let report = desk_with(members, main).json(&line, i32::from(!violated.is_empty()));
    assert_eq!(
        (ids(&report, "violated"), ids(&report, "unknown")),
        (violated.into(), String::new()),
        "{members} {main}"
    );
}

#[test]
fn no_failure_is_lost_with_a_value_that_is_not_used() {
    for (body, violated) in [
        ("if (key >= 0) Thread.sleep(1000 / key);", "division"),
        ("Thread.sleep(key);", "IllegalArgumentException"),
        ("if (key < 2) System.exit(1 / key);", "division"),
        ("Math.abs(row[key & 3]);", "bounds"),
        ("assert key != 0 : 1 / key;", "division"),
        ("if (key == 0) throw new IllegalStateException(\"at \" + 1 / key);", "division"),
        ("if (key == 0) System.out.printf(\"%d\", key == 0);", "IllegalFormatConversionException"),
        ("if (key != 0 && Integer.valueOf(1 / key) == null) assert false;", ""),
        ("try { level = 1 / key; } finally { System.out.println(1); }", "division"),
        ("try { assert key != 0; } catch (AssertionError e) { }", ""),
        ("try { assert key != 0; } finally { level = 1; }", "assert:2"),
    ] {
        expect("static int[] row = {1, 2};", &keyed(body), "", violated);
    }
}

#[test]
fn an_illegal_argument_is_an_error_only_after_an_effect() {
    let check =
        "static void check(int key) { if (key == 1) throw new IllegalArgumentException(\"no\"); }";
    for (body, violated) in [
        ("check(key); System.out.println(1);", ""),
        ("System.out.println(1); check(key);", "no"),
        ("try { check(key); } finally { }", ""),
        ("try { check(key); } finally { System.out.println(1); }", "no"),
    ] {
        expect(check, &keyed(body), "", violated);
    }
    expect(check, &format!("check(1); {}", keyed("")), "", "no");
}

#[test]
fn a_rejection_that_cannot_be_an_error_has_no_property() {
    let check = "static void check(String s) { if (s.equals(\"a\")) throw new IllegalArgumentException(); }";
    let main = format!(
        "{LINES} while (true) {{ String s = in.readLine(); if (s.equals(\"b\")) throw new IllegalArgumentException(\"b\"); \
         try {{ check(s); }} catch (IllegalArgumentException e) {{ }} assert level == 0; }}"
    );
    let report = desk_with(check, &main).json("check A.java", 0);
    assert_eq!(ids(&report, "holds"), "assert:2");
}

#[test]
fn input_ends_and_is_malformed_where_the_program_tests_for_that() {
    let parse = "level = Integer.parseInt(in.next()) & 1;";
    for (main, violated) in [
        ("while (in.hasNext()) level = in.nextInt() & 1; assert false;", "assert:2"),
        ("while (in.hasNext()) { level = in.nextInt() & 1; assert level < 2; }", ""),
        ("while (in.hasNext()) in.next(); assert !in.hasNext();", ""),
        ("while (true) { if (!in.hasNext()) level = 1; in.next(); }", "NoSuchElementException"),
        ("while (in.hasNext()) { in.hasNextInt(); in.nextInt(); }", "InputMismatchException"),
        ("while (in.hasNext()) if (in.hasNextInt()) in.nextInt(); else in.next();", ""),
        (
            "while (true) try { in.nextInt(); } catch (RuntimeException e) { assert false; }",
            "assert:2",
        ),
        (
            &format!(
                "while (true) try {{ {parse} }} catch (NumberFormatException e) {{ assert false; }}"
            ),
            "assert:2",
        ),
        (&format!("while (true) {{ {parse} assert level < 2; }}"), ""),
        ("while (true) assert !in.next().isEmpty();", ""),
    ] {
        expect("", &format!("{SCANNER} {main}"), "", violated);
    }
    for (main, violated) in [
        ("while (true) { String s = in.readLine(); assert s != null; }", "assert:2"),
        (
            "while (true) { String s = in.readLine(); if (s == null) level = 1; s.isEmpty(); }",
            "NullPointerException",
        ),
        ("while (true) assert in.read() >= 0;", "assert:2"),
        (
            "String s; while ((s = in.readLine()) != null) \
             try { Integer.parseInt(s.trim()); } catch (IllegalArgumentException e) { assert false; }",
            "assert:2",
        ),
    ] {
        expect("", &format!("{LINES} {main}"), "", violated);
    }
}

#[test]
fn a_line_has_white_space_only_where_the_program_can_tell() {
    let main = |body| format!("{SCANNER} while (true) {{ String s = in.nextLine(); {body} }}");
    expect("", &main("assert s.equals(\"go\") || !s.trim().equals(\"go\");"), "", "assert:2");
    expect("", &main("assert !s.trim().equals(\" go\");"), "", "");
    for body in ["s = s.trim(); if (s.equals(\"go\"))", "if (s.trim().equals(\"go\"))"] {
        let main = format!(
            "{SCANNER} while (true) {{ String s = in.nextLine(); {body} System.out.println(\"ON\"); }}"
        );
        expect("", &main, "--property 'G (!go -> X !ON)'", "");
    }
}

#[test]
fn conditions_see_fields_constants_and_strings() {
    let members = "enum M { A(1), B(2); final int t; M(int t) { this.t = t; } } static M m = M.A, last; \
        static class P { boolean on; } static P p = new P(); static String s; static final int MAX = 2; \
        static class C { int n; } static C c = new C(), d = new C(); static int[] a = {1, 2};";
    let main = keyed(
        "last = m; m = key == 1 ? M.B : M.A; p.on = key == 1; c.n = p.on ? 1 : 0; s = p.on ? \"x\" : null; a[1] = c.n;",
    );
    let holding = [
        "m.t <= MAX",
        "p.on -> m == M.B",
        "d.n == 0",
        "s == \"x\" -> on",
        "s.equals(\"x\") -> p.on",
        "M.B.t == 2",
        "a.length == 2",
    ];
    let violated = ["m.t < MAX", "c.n == 0", "last != null", "a[1] < 2", "m.ordinal() == 0"];
    let options = violated.iter().chain(&holding).map(|it| format!("--property 'G ({it})' "));
    let wanted: Vec<_> = (0..violated.len()).map(|n| format!("property_{n}")).collect();
    expect(members, &main, &options.collect::<String>(), &wanted.join(" "));
    let refusal = desk_with(members, &main).refusal("check A.java --property 'G (last.t > 0)'");
    assert!(refusal.contains("may be null"), "{refusal}");
}

#[test]
fn a_scan_has_its_initial_values_and_its_exceptions() {
    let scan = "--scan scan";
    expect(
        "static int n = 3; A() { n = 4; } static void scan(int k) { assert n == 3; }",
        "",
        scan,
        "",
    );
    expect("int n = 3; void scan(int k) { assert n == 3; }", "new A().scan(1);", scan, "");
    let throws = "void scan(int k) { try { if (k == 1) throw new IllegalStateException(\"jam\"); } finally { } }";
    expect(throws, "", scan, "jam");
    let sensor = "volatile boolean hot; void scan() { assert !hot; }";
    expect(sensor, "", "--scan scan --scan-inputs hot", "assert:1");
    assert!(desk_with(sensor, "").refusal("check A.java --scan scan").contains("`volatile`"));
}

#[test]
fn a_test_of_the_input_is_no_dead_rule() {
    let main = format!("{SCANNER} while (in.hasNextInt()) System.out.println(in.nextInt() > 0);");
    assert_eq!(ids(&desk_with("", &main).json("rules A.java", 0), "violated"), "");
}
