//! Damaged input never makes a reader panic, hang or crash.
//!
//! `WHEREFORE_FUZZ_SECONDS=600` mutates the input of each reader for that long.

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::Desk;

/// The file that is damaged, and the command that reads it.
const READERS: [(&str, &str); 11] = [
    ("examples/rules/press.c", "check examples/rules/press.c"),
    ("examples/programs/bubble_sort.c", "rules examples/programs/bubble_sort.c"),
    ("examples/rules/Lift.java", "check examples/rules/Lift.java"),
    ("examples/rules/lift.ltl", "check examples/rules/lift.c --properties examples/rules/lift.ltl"),
    ("examples/models/airlock.pml", "check examples/models/airlock.pml"),
    (
        "examples/causes/airbag.sm",
        "explain examples/causes/airbag.sm --hazard unwanted --export-prism classes.sm --html page.html",
    ),
    (
        "examples/models/pumps.csl",
        "check examples/models/pumps.sm --properties examples/models/pumps.csl --const N=2,T=1000",
    ),
    ("hypothesis", "explain examples/causes/railroad.sm --hazard crash --hypothesis"),
    ("report.json", "replay report.json"),
    ("answers.csv", "score answers.csv answers.csv"),
    ("names.txt", "check examples/rules/lift.c --alphabet names.txt"),
];

const SPLINTERS: [&str; 24] = [
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "'",
    "/*",
    "\\",
    "#define ",
    "#if ",
    "\n",
    "-",
    "0",
    "é",
    "\u{FEFF}",
    "..",
    "2147483648",
    "99999999999999999999",
    "1e999",
    "::",
    "*",
    "\0",
];

fn mutant(rng: &mut Rng, text: &str) -> String {
    let mut tokens: Vec<&str> =
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..tokens.len()), rng.usize(..tokens.len()));
        let run = tokens[other..tokens.len().min(other + rng.usize(1..12))].to_vec();
        match rng.u8(..8) {
            0 => tokens[at] = "",
            1 => tokens.swap(at, other),
            2 | 3 => tokens[at] = tokens[other],
            4 => tokens.insert(at, SPLINTERS[rng.usize(..SPLINTERS.len())]),
            5 => tokens[at] = SPLINTERS[rng.usize(..SPLINTERS.len())],
            6 => _ = tokens.splice(at..at, run.repeat([1, 1, 2, 3000][rng.usize(..4)])),
            _ => tokens.truncate(at + 1),
        }
    }
    tokens.concat()
}

#[test]
fn damaged_input_is_checked_or_refused() {
    let seconds = std::env::var("WHEREFORE_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let fuzz = |(file, line): (&str, &str)| {
        let (desk, started) = (Desk::new(), Instant::now());
        desk.write(
            "hypothesis",
            "(Ca . Cc*2 . \"Gc\") & ((Cc#2 .< (!Cl & !Tl) .> Tc) | (!Go .] Ta) | (Gf .[ !Go))",
        );
        desk.write("names.txt", "iA 1\niB 2\n# outputs\n20,oX\n");
        desk.run("check examples/rules/lift.c --properties examples/rules/lift.ltl --json report.json --submission answers.csv");
        let (original, mut count) = (desk.read(file), 0);
        while count < 25 || started.elapsed() < Duration::from_secs(seconds) {
            let text = mutant(&mut Rng::with_seed(count), &original);
            desk.write(file, &text);
            let mut command = desk.command(line);
            command.args(
                (file == "hypothesis")
                    .then(|| text.replace('\0', "").chars().take(50_000).collect::<String>()),
            );
            let output = command
                .args(
                    ["--timeout", "1", "--memory", "500M"].iter().filter(|_| file != "answers.csv"),
                )
                .output()
                .unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                matches!(output.status.code(), Some(0..=3)),
                "{file}, mutant {count}: {:?}\n{message:.600}",
                output.status
            );
            count += 1;
        }
        eprintln!("{file}: {count} mutants");
    };
    std::thread::scope(|scope| {
        READERS.into_iter().for_each(|reader| _ = scope.spawn(move || fuzz(reader)))
    });
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let desk = Desk::new();
    let nested =
        |open: &str, core: &str| format!("{}{core}{}", open.repeat(100_000), ")".repeat(100_000));
    let doubling: String =
        (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    for (name, text) in [
        ("nesting.c", format!("int main(void) {{ return {}; }}", nested("(", "1"))),
        ("Nesting.java", format!("class A {{ int x = {}; }}", nested("(", "1"))),
        ("nesting.pml", format!("init {{ {} }}", nested("(", "1"))),
        ("nesting.sm", format!("ctmc const int n = {};", nested("(", "1"))),
        ("macros.c", format!("#define M0 ;\n{doubling}int main(void) {{ M39 }}")),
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
        assert!(message.contains(name) && message.len() < 2000, "{name}: {message:.2000}");
    }
    desk.write("deep.ltl", nested("X (", "ALARM"));
    assert!(
        desk.refusal("check examples/rules/lift.c --properties deep.ltl").contains("more than")
    );
}
