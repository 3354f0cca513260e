//! Steps reuse the places of Java's objects. That changes nothing that a program prints.

use fastrand::Rng;
use wherefore_program::interpret::transcript;
use wherefore_rules::replay_inputs;
use wherefore_source::Sources;
use wherefore_system::{Answer, Budget};

use crate::Case;

/// `#` is a variable, and `@` an object that is not null.
const STATEMENTS: [&str; 8] = [
    "# = @;",
    "if (key == 1) # = @;",
    "#.count += key + 1;",
    "#.row[key & 1]++;",
    "#.row = #.row;",
    "for (int n = 0; n < key; n++) { Box old = #; # = @; old.count++; }",
    "{ int[][] grid = new int[2][2]; grid[key & 1] = #.row; grid[1][0]++; sum += grid[0][0]; }",
    "System.out.println(# == #);",
];
const OBJECTS: [&str; 6] =
    ["#", "new Box()", "make()", "grown(#)", "pick(make(), make(), key)", "#"];
const VARIABLES: [&str; 5] = ["kept", "shelf[0]", "shelf[key & 1]", "mine", "outer"];

fn fill(template: &str, rng: &mut Rng) -> String {
    let mut part = |it: char| match it {
        '#' => VARIABLES[rng.usize(..VARIABLES.len())].to_owned(),
        '@' => fill(OBJECTS[rng.usize(..OBJECTS.len())], rng),
        other => other.to_string(),
    };
    template.chars().map(&mut part).collect()
}

fn program(rng: &mut Rng) -> String {
    let mut statement = |_| fill(STATEMENTS[rng.usize(..STATEMENTS.len())], rng);
    let body = String::from_iter((0..5).map(&mut statement));
    format!(
        "class A {{
        static class Box {{ int count; int[] row = {{0, 0}}; }}
        static Box kept = make(); static Box[] shelf = {{kept, make()}}; static int sum;
        static Box make() {{ return new Box(); }}
        static Box grown(Box old) {{ Box box = make(); box.count = old.count + 1; return box; }}
        static Box pick(Box a, Box b, int key) {{ a.count = 5; return key == 2 ? a : b; }}
        static int weight(Box box) {{ return 100 * box.count + 10 * box.row[0] + box.row[1]; }}
        static Box step(Box outer, int key) {{ Box mine = make(); {body}
            System.out.println(weight(kept) + \" \" + weight(shelf[0]) + \" \" + weight(shelf[1]) + \" \" + weight(mine) + \" \" + sum);
            return outer; }}
        public static void main(String[] args) {{
            java.util.Scanner in = new java.util.Scanner(System.in); Box held = make();
            while (true) {{ int key = in.nextInt(); held = step(held, key); System.out.println(weight(held)); }}
        }} }}"
    )
}

#[test]
fn no_object_is_reused_while_the_program_can_see_it() {
    for seed in wherefore_testing::seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let text = program(&mut rng);
        let inputs = Vec::from_iter((0..30).map(|_| ["0", "1", "2"][rng.usize(..3)]));
        let mut sources = Sources::default();
        let file = sources.add("A.java", text.clone());
        let plain = transcript(
            &wherefore_java::lower(&sources, file, &Default::default()).unwrap(),
            &inputs,
        );
        let (system, _) = Case::of(&text, &[]).load();
        let answer = replay_inputs(&system, &inputs, &Budget::unlimited()).unwrap().answer;
        let Answer::Passes { trace: Some(trace), .. } = answer else {
            panic!("{text}\n{answer:?}")
        };
        let printed = trace.steps.iter().flat_map(|step| &step.outputs);
        assert_eq!(Vec::from_iter(printed), Vec::from_iter(plain.output.lines()), "{text}");
    }
}
