//! What is refused, and with which words.

use wherefore_program::Program;
use wherefore_program::interpret::{Halt, transcript};
use wherefore_source::Sources;

/// On failure: the message, and the text that it points at.
fn lower(text: &str) -> Result<Program, (String, String)> {
    let mut sources = Sources::default();
    let file = sources.add("A.java", text);
    let work = move || {
        let lowered = wherefore_java::lower(&sources, file, &Default::default());
        lowered.map_err(|error| (error.message().into(), sources.text(error.span).into()))
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(work).unwrap().join().unwrap()
}

fn in_main(body: &str) -> String {
    let reader = "java.util.Scanner in = new java.util.Scanner(System.in);";
    format!("class A {{ public static void main(String[] args) {{ {reader} {body} }} }}")
}

#[test]
fn refusals_name_the_construct_and_its_place() {
    let cases = [
        ("double x;", "floating-point", "x"),
        ("int x = y;", "no variable `y`", "y"),
        ("int x = true;", "expected `int`, found `boolean`", "true"),
        ("// \\\\u000a \\u0041 \\uu000a int x;\n", "Unicode escape", "\\uu000a"),
        ("System.out.printf(\"%c\", 65);", "another type", "65"),
        ("System.out.printf(\"%-05d\", 1);", "formats other than", "\"%-05d\""),
        ("my.Math.abs(1);", "a second class called `Math`", "my.Math"),
        ("my.Scanner other = null;", "a second class called `Scanner`", "my.Scanner"),
        ("@Cleanup int x;", "the annotation `@Cleanup`", "Cleanup"),
        ("new java.util.Scanner(System.in, in.next());", "argument of a reader", "in.next()"),
        ("Thread t;", "the type `Thread`", "t"),
        ("break;", "no target", "break"),
        ("Integer a = 1, b = 1; if (a == b) return;", "boxed", "a == b"),
        ("String s = in.next(); if (s == \"A\") return;", "`equals`", "s == \"A\""),
        ("String s = in.next(); s = s + 1;", "joining strings", "s + 1"),
        ("String s = in.next(); s.length();", "`length` of `String`", "s.length()"),
        ("String s = in.next(); Integer.parseInt(s); s.equals(\"q\");", "both", "s.equals(\"q\")"),
    ];
    for (body, words, place) in cases {
        let (message, text) = lower(&in_main(body)).expect_err(body);
        assert!(message.contains(words) && text == place, "{body}: {message} at `{text}`");
    }
}

#[test]
fn code_that_would_run_at_another_time_than_in_java_is_refused() {
    let cases = [
        ("class B { static int copy = A.level; }", "level = 1; level = B.copy;", "when `B` is"),
        ("class B { static int x; static { A.level = 2; } }", "B.x = level;", "when `B` is"),
        ("class B { static int x; static { System.out.println(1); } }", "B.x++;", "when `B` is"),
        (
            "class B extends RuntimeException { B() { A.level++; } }",
            "try { throw new B(); } catch (B e) { }",
            "constructor of an exception",
        ),
        (
            "class B extends RuntimeException { B(int n) { super(\"at \" + 6 / n); } }",
            "throw new B(level);",
            "constructor of an exception",
        ),
        (
            "class B extends RuntimeException { B(int[] log) { log[0]++; } }",
            "throw new B(new int[1]);",
            "constructor of an exception",
        ),
        (
            "enum V { X; int n; } class B { static int n = V.X.n; }",
            "V.X.n = 1; level = B.n;",
            "when `B` is",
        ),
        ("class B { static int x; static { System.exit(0); } }", "B.x++;", "when `B` is"),
        ("enum B { X; int n = values().length; }", "level = B.X.n;", "while they are constructed"),
        (
            "class B { int a = get(); Integer b = 1; int get() { return b; } }",
            "new B();",
            "before it is set",
        ),
        (
            "class C { C() { look(); } void look() { } } class B extends C { Integer b = 1; void look() { A.level = b; } }",
            "new B();",
            "before it is set",
        ),
        (
            "class C { static { System.out.println(1); } } class B extends C { }",
            "new B();",
            "when `C` is",
        ),
        ("enum B { X, Y }", "B.values()[0] = B.Y;", "`values()`"),
    ];
    for (other, body, words) in cases {
        let text = in_main(body).replacen('{', "{ static int level;", 1) + other;
        let (message, _) = lower(&text).expect_err(other);
        assert!(message.contains(words), "{other}: {message}");
    }
}

#[test]
fn deep_nesting_is_refused_but_a_long_chain_is_not() {
    let sum = vec!["x"; 20_000].join(" + ");
    let (message, _) = lower(&in_main(&format!("int x = 0; x = {sum};"))).unwrap_err();
    assert!(message.contains("nested"), "{message}");
    let chain: String = (0..50_000).map(|n| format!("if (x == {n}) x++; else ")).collect();
    let program =
        lower(&in_main(&format!("int x = 49999; {chain}; System.out.print(x);"))).unwrap();
    assert_eq!(transcript(&program, &[]).output, "50000");
}

#[test]
fn a_fault_that_java_would_catch_is_not_reported_as_a_fault() {
    let body = "try { System.out.print(6 / in.nextInt()); } catch (RuntimeException e) { System.out.print(9); }";
    let program = lower(&in_main(body)).unwrap();
    assert_eq!(transcript(&program, &["2"]).output, "3");
    assert_eq!(transcript(&program, &["0"]).output, "9");
}

#[test]
fn to_string_is_not_called_on_null() {
    let text = in_main("B b = in.nextInt() > 0 ? new B() : null; System.out.print(b);")
        + "class B { public String toString() { return \"b\"; } }";
    let program = lower(&text).unwrap();
    assert_eq!(transcript(&program, &["1"]).output, "b");
    assert!(matches!(transcript(&program, &["0"]).halt, Halt::Unsupported(_)));
}

#[test]
fn a_class_without_main_has_an_initialiser_and_global_fields() {
    let program = lower("class A { int level = 3; void scan(int x) { level = x; } }").unwrap();
    assert!(program.entry.is_none() && program.initialiser.is_some());
    let level = program.variables.values().iter().find(|variable| variable.name == "level");
    assert_eq!(level.unwrap().owner, None);
}

#[test]
fn no_prefix_of_a_program_causes_a_panic() {
    let text = include_str!("programs/Press.java");
    let refused = (0..text.len()).step_by(7).filter(|&end| lower(&text[..end]).is_err());
    assert!(refused.count() > text.len() / 8);
}
