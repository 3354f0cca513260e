//! Random controllers and formulas over all of C's integer types. Each controller stops after three
//! inputs, so gcc's build of it can take every run.

use std::fmt::Write;

use fastrand::Rng;

use crate::{Desk, tool};

const TYPES: [&str; 9] = [
    "_Bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t",
    "uint64_t",
];
const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "010",
    "100",
    "127",
    "200u",
    "255",
    "0x7fff",
    "65535",
    "LIMIT",
    "2147483647",
    "0x80000000",
    "4294967295u",
    "-1",
    "9223372036854775807",
];
const WORDS: [&str; 3] = ["RED", "AMBER", "GREEN"];
const VARIABLES: usize = 3;
const CONDITIONS: usize = 6;

/// Takes each sequence of up to three keys in a process of its own.
const DRIVER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static void see(int is_volatile);
#define SEE(is_volatile) see(is_volatile)
#define main controller
#include "controller.c"
#undef main
#include "see.h"
static void at_end(void) { see(0); }
int main(void) {
    for (int length = 0; length <= 3; length++)
        for (int keys = 0; keys < 1 << 2 * length; keys++) {
            static char text[16];
            int size = sprintf(text, " ");
            for (int at = 0; at < length; at++) size += sprintf(text + size, "%d ", keys >> 2 * at & 3);
            printf("\nrun %d\n", length);
            fflush(stdout);
            if (fork() == 0) {
                setvbuf(stdout, 0, _IONBF, 0);
                dup2(1, 2);
                stdin = fmemopen(text, size, "r");
                atexit(at_end);
                exit(controller());
            }
            wait(0);
        }
}
"#;

fn pick<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn variable(rng: &mut Rng) -> String {
    format!("v{}", rng.usize(..VARIABLES))
}

fn operand(rng: &mut Rng) -> String {
    if rng.bool() { variable(rng) } else { pick(rng, &NUMBERS).into() }
}

fn condition(rng: &mut Rng) -> String {
    let (first, comparison) = (variable(rng), pick(rng, &["==", "!=", "<", "<=", ">", ">="]));
    let left = match rng.u8(..7) {
        0 => format!("({}){first}", pick(rng, &TYPES)),
        1 => format!("{first} {} {}", pick(rng, &["+", "-", "*"]), operand(rng)),
        2 => format!("({first} {} {})", pick(rng, &["&", "|", "^"]), operand(rng)),
        3 => format!("{first} {} 3", pick(rng, &["/", "%", ">>"])),
        4 => format!("(PORT + {first})"),
        5 => "PORT".into(),
        _ => first,
    };
    format!("{left} {comparison} {}", operand(rng))
}

fn statement(rng: &mut Rng) -> String {
    match rng.u8(..12) {
        0 | 1 => format!("puts(\"{}\");", pick(rng, &WORDS)),
        2 => format!("if ({} > {}) exit(0);", variable(rng), pick(rng, &NUMBERS)),
        3 => "fprintf(stderr, \"note\\n\");".into(),
        4 | 5 => format!("PORT = {}; SEE(1);", operand(rng)),
        6 => format!(
            "printf(\"%{}\\n\", (unsigned){} & 15);",
            pick(rng, &["x", "02u", "#o", "-3X"]),
            variable(rng)
        ),
        // The sanitizer misses an overflow that gcc has folded or narrowed away.
        _ => {
            let (left, right, operator) =
                (variable(rng), operand(rng), pick(rng, &["+", "-", "*", "^"]));
            format!(
                "{{ __typeof__({left} + {right}) a = {left}, b = {right}, c = a {operator} b; {} = c; }}",
                variable(rng)
            )
        }
    }
}

fn controller(rng: &mut Rng) -> String {
    let mut text = String::from(
        "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
         #ifndef SEE\n#define SEE(is_volatile)\n#endif\n#define LIMIT (100 + 28)\nvolatile uint8_t PORT;\n",
    );
    for number in 0..VARIABLES {
        writeln!(text, "{} v{number} = {};", pick(rng, &TYPES), pick(rng, &NUMBERS)).unwrap();
    }
    let mut block =
        |most| (0..rng.usize(..=most)).map(|_| statement(rng)).collect::<Vec<_>>().join("\n");
    let rules: String =
        (1..=3).map(|key| format!("if (key == {key}) {{ {} }}\n", block(4))).collect();
    text + &format!(
        "void unused(void) {{ PORT = 0; puts(\"RED\"); puts(\"AMBER\"); puts(\"GREEN\"); printf(\"%x\", 1u); }}\n\
         int main(void) {{ int key, steps = 0; {}\nSEE(0);\n\
         while (scanf(\"%d\", &key) == 1) {{\n{rules}if (++steps == 3) break; SEE(0); }}\n{}\nreturn 0; }}\n",
        block(1),
        block(2)
    )
}

/// Each formula, and whether it is violated.
fn answers(conditions: &[String], transcript: &str) -> Vec<(String, bool)> {
    let runs: Vec<Vec<&str>> = transcript
        .split("\nrun ")
        .skip(1)
        .map(|run| run.lines().map(str::trim).collect())
        .collect();
    let occurs = |line: &str| runs.iter().any(|run| run[1..].contains(&line));
    let invariants = conditions.iter().enumerate();
    let invariants =
        invariants.map(|(at, it)| (format!("G ({it})"), occurs(&format!("broken {at}"))));
    let nevers = ["RED", "AMBER", "a", "07"].map(|word| (format!("G !\"{word}\""), occurs(word)));
    let is_lacking = runs.iter().any(|run| run[0] == "3" && !run.contains(&"GREEN"));
    invariants.chain(nevers).chain([("F GREEN".into(), is_lacking)]).collect()
}

/// The number of verdicts that were compared, and of those that were `unknown`.
fn compare(desk: &Desk, seed: u64) -> Option<[usize; 2]> {
    let rng = &mut Rng::with_seed(seed);
    let (text, conditions) =
        (controller(rng), Vec::from_iter((0..CONDITIONS).map(|_| condition(rng))));
    let tests = conditions.iter().enumerate().map(|(at, it)| {
        format!(
            "if ((!is_volatile || {}) && !({it})) puts(\"broken {at}\");\n",
            u8::from(it.contains("PORT"))
        )
    });
    desk.write(
        "see.h",
        format!(
            "static void see(int is_volatile) {{\n#ifndef BLIND\n{}#endif\n}}\n",
            String::from_iter(tests)
        ),
    );
    desk.write("controller.c", &text);
    let run = |flags| {
        tool(
            desk,
            &["gcc", "--version"],
            &["sh", "-c", &format!("gcc -w {flags} driver.c && ./a.out")],
        )
    };
    let mut expected = answers(&conditions, &run("-fwrapv")?);
    let overflows = run("-DBLIND -fsanitize=signed-integer-overflow")?.contains("runtime error");
    desk.write("formulas.ltl", String::from_iter(expected.iter().map(|it| it.0.clone() + "\n")));
    let outcome =
        desk.run("check controller.c --properties formulas.ltl --timeout 20 --memory 1G --json -");
    assert!([0, 1, 3].contains(&outcome.code), "seed {seed}\n{}\n{text}", outcome.stderr);
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let verdict = |id: &str| {
        let result = report["results"].as_array().unwrap().iter().find(|it| it["id"] == id);
        result.map_or("holds", |it| it["verdict"].as_str().unwrap())
    };
    expected.push(("overflow".into(), overflows));
    let mut unknown = 0;
    for (at, (formula, is_violated)) in expected.iter().enumerate() {
        let given =
            if formula == "overflow" { verdict(formula) } else { verdict(&format!("ltl_{at}")) };
        unknown += usize::from(given == "unknown");
        let wrong = if *is_violated { "holds" } else { "violated" };
        assert_ne!(given, wrong, "seed {seed}: {formula}\n{text}");
    }
    Some([expected.len(), unknown])
}

#[test]
fn no_verdict_on_a_controller_contradicts_gcc() {
    let desk = Desk::new();
    desk.write("driver.c", DRIVER);
    let seeds = wherefore_testing::seeds(25);
    let Some(counts) = seeds.map(|seed| compare(&desk, seed)).collect::<Option<Vec<_>>>() else {
        return;
    };
    let [all, unknown] = [0, 1].map(|at| counts.iter().map(|it| it[at]).sum::<usize>());
    eprintln!("{all} verdicts, {unknown} of them unknown");
    assert!(unknown * 50 <= all, "{unknown} of {all} are unknown");
}
