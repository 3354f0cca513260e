//! The interpreter on a lowered program prints what the real Java prints.

mod random;

use std::process::Command;

use fastrand::Rng;
use wherefore_program::interpret::{Halt, transcript};
use wherefore_source::Sources;
use wherefore_testing::has_tool;

/// Returns the label of the error in which the run ends.
fn compare(text: &str, inputs: &[&str]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, input) = (folder.path().join("Main.java"), folder.path().join("input"));
    std::fs::write(&source, text).unwrap();
    std::fs::write(&input, inputs.join("\n") + "\n").unwrap();
    let stdin = std::fs::File::open(input).unwrap();
    let real = Command::new("java").arg("-ea").arg(&source).stdin(stdin).output().unwrap();
    let mut sources = Sources::default();
    let file = sources.add("Main.java", text);
    let program = wherefore_java::lower(&sources, file, &Default::default())
        .unwrap_or_else(|it| panic!("{}", it.render(&sources)));
    let (ours, errors) = (transcript(&program, inputs), String::from_utf8_lossy(&real.stderr));
    assert_eq!(ours.output, String::from_utf8_lossy(&real.stdout), "{:?} {errors}", ours.halt);
    let Halt::Error(error) = ours.halt else {
        assert!(real.status.success(), "{errors}");
        return None;
    };
    let label = program.errors[error].label.clone()?;
    assert!(errors.contains(&label), "{errors}");
    Some(label)
}

fn words<'a>(choices: &[&'a str], count: usize) -> Vec<&'a str> {
    let mut rng = Rng::with_seed(1);
    (0..count).map(|_| choices[rng.usize(..choices.len())]).collect()
}

#[test]
fn written_controllers() {
    if has_tool("javac") {
        let commands = words(&["START", "STOP", "GUARD", "TICK", "TICK", "nonsense"], 400);
        assert_eq!(compare(include_str!("programs/Press.java"), &commands), None);
        let label =
            compare(include_str!("programs/Early.java"), &words(&["A", "B", "C", "D"], 400));
        assert_eq!(label.as_deref(), Some("error_4"));
    }
}

#[test]
fn numbers_from_lines_and_a_null_receiver() {
    let text = "import java.io.*; class Main { static String last;
        public static void main(String[] args) throws IOException {
            BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
            String line;
            while ((line = in.readLine()) != null) {
                int n = Integer.parseInt(line.trim()) + Integer.parseInt(in.readLine());
                System.out.println(n);
                if (n > 10 && last.equals(\"x\")) return;
            } } }";
    if has_tool("javac") {
        assert_eq!(compare(text, &["1", "-2", "8", "9"]).as_deref(), Some("NullPointerException"));
    }
}

#[test]
fn corners_of_the_language() {
    if has_tool("javac") {
        assert_eq!(compare(include_str!("programs/Corners.java"), &[]), None);
    }
}

#[test]
fn a_null_reference_ends_the_run() {
    let bodies = [
        "Box box = null; box.open();",
        "Box[] boxes = new Box[2]; boxes[0] = new Box(); boxes[0].size++; boxes[1].size++;",
        "new Early();",
        "Box box = null; box.take(Box.loud());",
        "Box box = null; box.size = Box.loud();",
        "Box box = null; System.out.println(box.count + box.loud()); box.size += Box.loud();",
        "String text = null; text.equals(Box.loud() > 0 ? \"a\" : \"b\");",
    ];
    for body in bodies.into_iter().filter(|_| has_tool("javac")) {
        let text = format!(
            "class Main {{ public static void main(String[] args) {{ {body} }} }}
             class Box {{ int size; static int count = 3; void take(int n) {{ }}
                 void open() {{ System.out.println(1); }}
                 static int loud() {{ System.out.println(7); return 1; }} }}
             class Early {{ final String name; Early() {{ look(); name = \"x\"; }}
                 void look() {{ if (name.equals(\"x\")) System.out.println(2); }} }}"
        );
        assert_eq!(compare(&text, &[]).as_deref(), Some("NullPointerException"), "{body}");
    }
}

struct Writer(Rng);

impl Writer {
    fn pick(&mut self, choices: &str) -> String {
        let choices: Vec<&str> = choices.split(' ').collect();
        choices[self.0.usize(..choices.len())].into()
    }

    fn place(&mut self) -> String {
        self.pick("i j b s c l row[i&3] row[j++&3] grid[1][--i&1]")
    }

    fn number(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.0.bool() {
                self.place()
            } else {
                self.pick("1 7 33 0x7fffffff 5L 'a'")
            };
        }
        let (a, b) = (self.number(depth - 1), self.number(self.0.clone().u32(..depth)));
        match self.0.u8(..10) {
            0 => format!("({} {a})", self.pick("- ~ (byte) (char) (short) (int) (long)")),
            1 => format!("({a} {} ({b} | 1))", self.pick("/ %")),
            2 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            3 => format!("({} {}= {a})", self.place(), self.pick("+ - * ^ >>> <<")),
            4 => format!("({}{})", self.place(), self.pick("++ --")),
            5 => format!("{}({a}, {b})", self.pick("mix Math.min Math.max")),
            _ => format!("({a} {} {b})", self.pick("+ - * & | ^ << >> >>>")),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        if depth == 0 || self.0.bool() {
            let (a, b) = (self.number(depth), self.number(0));
            return format!("({a} {} {b})", self.pick("< <= == != > >="));
        }
        let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
        format!("(!{a} {} {b})", self.pick("&& || & | ^ =="))
    }

    fn statement(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.0.u8(..8) {
                0 => format!("if {} {};", self.condition(1), self.pick("break continue return")),
                1 => format!("if {} throw new IllegalStateException();", self.condition(1)),
                2 | 3 => format!("{} += {};", self.place(), self.number(3)),
                _ => format!(
                    "System.out.println({} + \" \" + {});",
                    self.number(3),
                    self.condition(2)
                ),
            };
        }
        let [a, b, c] = [(); 3].map(|()| self.statement(depth - 1));
        match self.0.u8(..5) {
            0 => format!(
                "if {} {{ {a} }} else if {} {{ {b} }} else {{ {c} }}",
                self.condition(2),
                self.condition(1)
            ),
            1 => format!("for (int k{depth} = 0; k{depth} < 3; k{depth}++) {{ {a} {b} {c} }}"),
            2 => format!("switch (i & 3) {{ case 0: {a} default: {b} break; case 2: {c} }}"),
            3 => format!(
                "try {{ {a} }} catch (IllegalStateException e{depth}) {{ {b} }} finally {{ {c} }}"
            ),
            _ => format!("{a}\n{b}\n{c}"),
        }
    }
}

#[test]
fn random_programs() {
    let rounds = std::env::var("WHEREFORE_ROUNDS").map_or(1, |text| text.parse().unwrap());
    for seed in (0..rounds).filter(|_| has_tool("javac")) {
        let (mut writer, mut methods, mut calls) =
            (Writer(Rng::with_seed(seed)), String::new(), String::new());
        for n in 0..120 {
            methods += &format!(
                "static void m{n}() {{ for (int k = 0; k < 2; k++) {{ {} }} }}\n",
                writer.statement(2)
            );
            calls += &format!(
                "try {{ m{n}(); }} catch (IllegalStateException e) {{ System.out.println({n}); }}\n"
            );
        }
        let text = format!(
            "class Main {{ static int i = 3, j = -9; static byte b; static short s = 300; static char c = 'c';
             static long l = 1L << 40; static int[] row = {{1, 2, 3, 4}}; static long[][] grid = new long[2][2];
             static long mix(long x, long y) {{ j ^= 5; return x * 31 + y; }}
             static int mix(int x, int y) {{ i++; return x - y; }}
             {methods} public static void main(String[] args) {{ {calls} }} }}"
        );
        assert_eq!(compare(&text, &[]), None);
    }
}
