//! Bad input ends with exit code 2, its place and its cause.

use crate::Desk;

#[test]
fn each_refusal_says_where_and_why() {
    let desk = Desk::new();
    desk.write("syntax.c", "int main(void) {\n  return 1 +;\n}\n");
    desk.write("Syntax.java", "class A {\n  int x = ;\n}\n");
    desk.write("empty.c", "");
    desk.write("binary.c", b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0");
    desk.write("bad.ltl", "#0: fine\nG iA\n#1: not\nG (iA U)\n");
    desk.write("task.yml", "input_files: a.c\nproperties: 3\n");
    for (line, expected) in [
        ("check syntax.c", &["syntax.c:2:", "return 1 +;"][..]),
        ("check Syntax.java", &["Syntax.java:2:", "int x = ;"]),
        ("check empty.c", &["empty.c is empty"]),
        ("check binary.c", &["binary.c", "binary"]),
        ("check task.yml", &["task.yml:2:", "properties: 3"]),
        ("check bad.ltl", &["goes after --properties"]),
        ("check missing.c", &["missing.c"]),
        ("check examples/rules/lift.c --properties bad.ltl", &["bad.ltl:4:", "G (iA U)"]),
        ("check examples/rules/lift.c --property 'G dwel < 3'", &["the nearest name is `dwell`"]),
        ("check examples/rules/lift.c --only runway", &["the nearest id is `runaway`"]),
        ("check examples/rules/lift.c --engine cegar", &["search, directed, abstraction"]),
        ("check examples/rules/lift.c --json nowhere/r.json", &["its directory does not exist"]),
        (
            "check examples/causes/railroad.pml --assume x",
            &["--assume does not apply to a Promela model"],
        ),
        ("check syntax.c --harness ./syntax.c", &["./syntax.c: it is also an input"]),
        ("check syntax.c --properties bad.ltl --html bad.ltl", &["it is also an input"]),
        ("check syntax.c --json both --witness both", &["two outputs would go to both"]),
        ("check syntax.c empty.c --harness run.c", &["--harness takes one input"]),
        ("explain syntax.c --hazard h --mealy m.dot", &["--mealy does not apply to `explain`"]),
        ("diff syntax.c empty.c --property 'G iA'", &["--property does not apply to `diff`"]),
        ("rules examples/rules/boiler.c", &["no `main`", "--scan"]),
        ("replay examples/rules/lift.c", &["not a JSON report", "--inputs"]),
    ] {
        let message = desk.refusal(line);
        assert!(expected.iter().all(|part| message.contains(part)), "{line}\n{message}");
    }
}
