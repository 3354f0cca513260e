//! Input past a stated limit is refused, with the file and the limit named.

use crate::Desk;

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let desk = Desk::new();
    let nested =
        |open: &str, core: &str| format!("{}{core}{}", open.repeat(100_000), ")".repeat(100_000));
    let doubling: String =
        (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let jumps: String = (0..100_000).map(|at| format!("L{at}: goto L{};\n", at + 1)).collect();
    let structs: String = (1..40)
        .map(|level| format!("struct s{level} {{ struct s{} a, b; }};", level - 1))
        .collect();
    for (name, text) in [
        ("nesting.c", format!("int main(void) {{ return {}; }}", nested("(", "1"))),
        ("Nesting.java", format!("class A {{ int x = {}; }}", nested("(", "1"))),
        ("nesting.pml", format!("init {{ {} }}", nested("(", "1"))),
        ("nesting.sm", format!("ctmc const int n = {};", nested("(", "1"))),
        ("macros.c", format!("#define M0 ;\n{doubling}int main(void) {{ M39 }}")),
        (
            "strings.c",
            format!("#define T(x) #x\n#define S(x) T(x)\n{}q{}", "S(".repeat(40), ")".repeat(40)),
        ),
        ("members.c", format!("struct s0 {{ int x; }};{structs}")),
        (
            "Joined.java",
            format!(
                "class A {{ public static void main(String[] a) {{ System.out.print(\"a\"{}); }} }}",
                "+1".repeat(100_000)
            ),
        ),
        ("escapes.pml", format!("init {{ skip{} }}", " unless skip".repeat(100_000))),
        ("formula.pml", format!("bit x; init {{ skip }} ltl {{ x{} }}", " && x".repeat(100_000))),
        ("jumps.pml", format!("init {{ {jumps} L100000: skip }}")),
        ("types.pml", (0..100_000).map(|at| format!("typedef t{at} {{ bit b }}\n")).collect()),
        ("includes.c", "#include \"includes.c\"\n".into()),
        ("array.pml", "byte a[2000000000]; init { skip }".into()),
        (
            "array.c",
            "int a[100000000]; int next(void); int main(void) { for (;;) a[next() & 1] = 1; }"
                .into(),
        ),
    ] {
        desk.write(name, text);
        let message = desk.refusal(&format!("check {name} --memory 500M --timeout 60"));
        let is_limit =
            ["limit", "more than", "at most", "from 1 to"].iter().any(|it| message.contains(it));
        assert!(
            is_limit && message.contains(name) && message.len() < 2000,
            "{name}: {message:.2000}"
        );
    }
    desk.write("deep.ltl", nested("X (", "ALARM"));
    assert!(
        desk.refusal("check examples/rules/lift.c --properties deep.ltl").contains("more than")
    );
}

#[test]
fn very_long_names_and_inputs_are_printed_whole() {
    let (desk, long) = (Desk::new(), "x".repeat(70_000));
    let lift = desk.read("examples/rules/Lift.java");
    desk.write("Lift.java", lift.replace("runaway", &long).replace("CALL_UP", &long));
    let outcome = desk.run("check Lift.java");
    assert!(outcome.stdout.contains(&format!("violated  {long}")), "{}", outcome.stderr);
    assert!(outcome.stdout.contains(&format!("{long}  MOTOR_STARTS")));
}
