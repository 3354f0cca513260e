//! Damaged input never makes a reader panic, hang or crash.
//!
//! `WHEREFORE_FUZZ_SECONDS=600` mutates the input of each reader for that long,
//! `WHEREFORE_FUZZ_READERS=java,ltl` picks readers, and
//! `WHEREFORE_FUZZ_ORIGINALS=DIR` adds the files in `DIR/READER` to what is mutated.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rayon::prelude::*;

use crate::Desk;

/// A name, what is damaged, and the command that reads it.
const READERS: [(&str, Input, &str); 23] = [
    ("c-rules", Input::File("examples/rules/press.c"), "check {}"),
    ("c-program", Input::File("examples/programs/bubble_sort.c"), "check {} --as program"),
    ("c-diagnosis", Input::File("examples/rules/lift.c"), "rules {}"),
    ("preprocessor", Input::Written("macros.c", MACROS), "check {} --engine execution"),
    ("define", Input::Argument("N=(1 + 2)"), "check examples/programs/bubble_sort.c -D"),
    ("java", Input::File("examples/rules/Lift.java"), "check {}"),
    ("ltl", Input::File("examples/rules/lift.ltl"), "check examples/rules/lift.c --properties {}"),
    (
        "java-condition",
        Input::Argument("G (dwell + 1 >= 2 && state != HALTED -> F (ALARM || !door_open))"),
        "check examples/rules/Lift.java --property",
    ),
    ("promela", Input::File("examples/models/airlock.pml"), "check {}"),
    (
        "promela-formula",
        Input::Argument(
            "[] ((is_open[0] && Controller:door == 0) -> <> (_nr_pr + 1 > 2 U !is_open[1]))",
        ),
        "check examples/models/airlock.pml --property",
    ),
    ("prism", Input::File("examples/causes/railroad.sm"), "check {}"),
    (
        "prism-causes",
        Input::File("examples/causes/airbag.sm"),
        "explain {} --hazard unwanted --export-prism classes.sm --html page.html",
    ),
    (
        "prism-queries",
        Input::File("examples/models/pumps.csl"),
        "check examples/models/pumps.sm --properties {} --const N=2,T=1000",
    ),
    (
        "constants",
        Input::Argument("N=2:1:3,T=0.5:2"),
        "check examples/models/pumps.sm --properties examples/models/pumps.csl --const",
    ),
    (
        "hypothesis",
        Input::Argument(
            "(Ca . Cc*2 . \"Gc\") & ((Cc#2 .< (!Cl & !Tl) .> Tc) | (!Go .] Ta) | (Gf .[ !Go))",
        ),
        "explain examples/causes/railroad.sm --hazard crash --hypothesis",
    ),
    (
        "hazard",
        Input::Argument("train = CROSSING & (car >= NEAR | !\"crash\")"),
        "explain examples/causes/railroad.sm --hazard",
    ),
    ("galileo", Input::File("examples/trees/brakes.dft"), "explain {} --within 100"),
    ("mef", Input::File("examples/trees/overfill.xml"), "explain {} --within 8760"),
    ("report", Input::File("report.json"), "replay {}"),
    ("answers", Input::File("answers.csv"), "score {} {}"),
    (
        "alphabet",
        Input::Written("names.txt", "iA 1\niB 2\n# outputs\n20,oX\n"),
        "check examples/rules/lift.c --alphabet {}",
    ),
    ("task", Input::File("examples/programs/sv-comp/midpoint.yml"), "check {}"),
    (
        "specification",
        Input::File("examples/programs/sv-comp/no-overflow.prp"),
        "check examples/programs/sv-comp/midpoint.c --properties {}",
    ),
];

#[derive(Clone, Copy)]
enum Input {
    File(&'static str),
    /// A file's name and text.
    Written(&'static str, &'static str),
    /// The value of the command's last option.
    Argument(&'static str),
}

const MACROS: &str = r#"#include <limits.h>
#define JOIN(a, b) a ## b
#define TEXT(x) #x
#define FIRST(a, ...) (a + JOIN(1, 0) * sizeof #__VA_ARGS__)
#if defined(JOIN) && (INT_MAX >> 30) / 1 % 2 == 'a' - 96 ? -1 < 0u : ~0x1fL << 2
#error no
#elif !defined TEXT || __LINE__
#undef NULL
#else
#pragma once
#endif
int main(void) { return FIRST(1, "\x41\n", \
    2) + TEXT(a + '\0')[0] - 017; }
"#;

const SPLINTERS: &str = "( ) { } [ ] \" ' /* \\ #define #if \n - é \u{FEFF} .. :: * \0 , ; . @ & ?";
const NUMBERS: &str =
    "0 1 -1 2 64 256 65536 2147483647 2147483648 9223372036854775807 99999999999999999999 .5 1e999";

/// Words, runs of white space, and other characters one by one.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut rest, mut tokens) = (text, Vec::new());
    while let Some(first) = rest.chars().next() {
        let goes_on = |c| is_word(c) && is_word(first) || c == ' ' && first == ' ';
        let length = rest.find(|c| !goes_on(c)).unwrap_or(rest.len()).max(first.len_utf8());
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    tokens
}

/// Half the changes put like for like, so that mutants get past the grammar.
fn mutant(rng: &mut Rng, text: &str) -> String {
    let class = |token: &str| match token.chars().next() {
        Some('0'..='9') => 0,
        Some(first) if first.is_alphabetic() || first == '_' => 1,
        Some(first) if "+-*/%<>&|^=!".contains(first) => 2,
        _ => 3,
    };
    let any = |rng: &mut Rng, words: &'static str| rng.choice(Vec::from_iter(words.split(' ')));
    let mut tokens = tokens(text);
    for _ in 0..[1, 1, 1, 2, 3][rng.usize(..5)] {
        let (at, other) = (rng.usize(..tokens.len()), rng.usize(..tokens.len()));
        let find = |from: usize, wanted| (from..tokens.len()).find(|&i| class(tokens[i]) == wanted);
        let line = |at: usize| {
            let start = tokens[..at].iter().rposition(|&it| it == "\n").map_or(0, |i| i + 1);
            start..tokens[at..].iter().position(|&it| it == "\n").map_or(tokens.len(), |i| at + i)
        };
        let run = tokens[other..tokens.len().min(other + rng.usize(1..12))].to_vec();
        match rng.u8(..16) {
            0 => tokens[at] = "",
            1 => tokens.swap(at, other),
            2 => tokens.insert(at, any(rng, SPLINTERS).unwrap()),
            3 => tokens[at] = any(rng, SPLINTERS).unwrap(),
            4 | 5 => _ = tokens.splice(at..at, run.repeat([1, 2, 300, 3000][rng.usize(..4)])),
            6 => tokens.truncate(at + 1),
            7 => {
                let line = line(at);
                tokens[line].fill("");
            }
            8 | 9 => {
                let (start, copy) = (line(at).start, [&tokens[line(other)], &["\n"]].concat());
                tokens.splice(start..start, copy);
            }
            10 | 11 if let Some(at) = find(at, 0) => tokens[at] = any(rng, NUMBERS).unwrap(),
            choice => {
                let wanted = if choice == 15 { 2 } else { 1 };
                let (at, other) = find(at, wanted).zip(find(other, wanted)).unwrap_or((at, other));
                tokens[at] = tokens[other];
            }
        }
    }
    tokens.concat()
}

/// The exit code, or `None` after a signal or a wait far past the time-out; and what was printed.
fn run(desk: &Desk, input: Input, line: &str, text: &str, timeout: &str) -> (Option<i32>, String) {
    let mut command = match input {
        Input::File(file) | Input::Written(file, _) => {
            desk.write(file, text);
            desk.command(&line.replace("{}", file))
        }
        Input::Argument(_) => {
            let mut command = desk.command(line);
            command.arg(text.replace('\0', "").chars().take(50_000).collect::<String>());
            command
        }
    };
    if !line.starts_with("score") {
        command.args(["--timeout", timeout, "--memory", "500M", "--threads", "1"]);
    }
    let log = File::create(desk.path("log")).unwrap();
    let mut child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let started = Instant::now();
    let status = loop {
        match child.try_wait().unwrap() {
            Some(status) => break status,
            None if started.elapsed() > Duration::from_secs(120) => child.kill().unwrap(),
            None => std::thread::sleep(Duration::from_millis(1) + started.elapsed() / 20),
        }
    };
    (status.code(), desk.read("log"))
}

fn further_originals(reader: &str) -> Vec<String> {
    let directory = std::env::var_os("WHEREFORE_FUZZ_ORIGINALS").map(PathBuf::from);
    let entries = directory.and_then(|directory| directory.join(reader).read_dir().ok());
    let mut paths = Vec::from_iter(entries.into_iter().flatten().map(|it| it.unwrap().path()));
    paths.sort();
    let texts = paths.iter().map(|it| String::from_utf8_lossy(&std::fs::read(it).unwrap()).into());
    texts.filter(|text: &String| !text.is_empty()).collect()
}

/// Gives the findings, and keeps their mutants.
fn fuzz((name, input, line): (&str, Input, &str), time: Duration) -> Vec<String> {
    let (desk, started) = (Desk::new(), Instant::now());
    desk.run("check examples/rules/lift.c --properties examples/rules/lift.ltl --json report.json --submission answers.csv");
    let mut originals = vec![match input {
        Input::File(file) => desk.read(file),
        Input::Written(_, text) | Input::Argument(text) => text.into(),
    }];
    let (code, message) = run(&desk, input, line, &originals[0], "60");
    assert!(matches!(code, Some(0 | 1 | 3)), "{name}: the original is not read\n{message}");
    originals.extend(further_originals(name));
    let (given, mut findings, mut count, mut refused) = (originals.len(), Vec::new(), 0, 0);
    while count < 15 || started.elapsed() < time {
        let rng = &mut Rng::with_seed(count);
        let pool = if rng.bool() { given } else { originals.len() };
        let original = &originals[rng.usize(..pool)];
        let text = mutant(rng, original);
        let (mut code, mut message) = run(&desk, input, line, &text, "0.5");
        // The time-out hides a reader that hangs: it shows as a report that lists no property.
        let is_unread = |message: &str| !time.is_zero() && message.contains("unknown  all ");
        if is_unread(&message) {
            (code, message) = run(&desk, input, line, &text, "30");
        }
        if !matches!(code, Some(0..=3)) || message.contains("panicked") || is_unread(&message) {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{count}"));
            std::fs::write(&kept, &text).unwrap();
            findings.push(format!("{}: exit code {code:?}", kept.display()));
            eprintln!("{}: exit code {code:?}\n{message:.600}", kept.display());
        }
        // What is still read is damaged further, which leads deeper than any one mutant.
        if code != Some(2)
            && !time.is_zero()
            && text.len() < original.len() + 200
            && !text.is_empty()
        {
            originals.push(text);
        }
        refused += u64::from(code == Some(2));
        count += 1;
    }
    eprintln!("{name}: {count} mutants, {refused} refused, {} findings", findings.len());
    findings
}

#[test]
fn damaged_input_is_checked_or_refused() {
    let seconds = std::env::var("WHEREFORE_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let time = Duration::from_secs(seconds);
    let mut readers = READERS.to_vec();
    if let Ok(names) = std::env::var("WHEREFORE_FUZZ_READERS") {
        let named = |name| *READERS.iter().find(|reader| reader.0 == name).expect(name);
        readers = names.split(',').map(named).collect();
    }
    // One reader to a core at a time, so that each has its seconds to itself.
    let findings: Vec<_> =
        readers.into_par_iter().with_max_len(1).flat_map(|reader| fuzz(reader, time)).collect();
    assert!(findings.is_empty(), "{findings:#?}");
}
