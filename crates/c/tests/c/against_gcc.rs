//! Programs print the same on the interpreter as when gcc compiles them.

use std::process::Command;

use fastrand::Rng;
use wherefore_program::interpret::{Halt, transcript};

const TYPES: [&str; 10] = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
];

fn compare(text: &str) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.c"), text).unwrap();
    let Ok(status) = Command::new("gcc")
        .args(["-w", "-fwrapv", "-fsigned-char", "a.c"])
        .current_dir(&directory)
        .status()
    else {
        return assert!(std::env::var_os("WHEREFORE_REQUIRE_TOOLS").is_none(), "gcc is missing");
    };
    assert!(status.success());
    let expected =
        String::from_utf8(Command::new(directory.path().join("a.out")).output().unwrap().stdout)
            .unwrap();
    let run = transcript(&crate::lower(text).unwrap_or_else(|message| panic!("{message}")), &[]);
    for (line, (ours, theirs)) in run.output.lines().zip(expected.lines()).enumerate() {
        assert_eq!(ours, theirs, "line {line} of the output of\n{text}");
    }
    assert_eq!((run.halt, run.output.len()), (Halt::Finished, expected.len()), "{}", run.output);
}

#[test]
fn statements_and_calls() {
    compare(include_str!("programs/control.c"));
}

#[test]
fn records_pointers_and_the_library() {
    compare(include_str!("programs/memory.c"));
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    let pick = |rng: &mut Rng, words: &'static str| {
        words.split(' ').nth(rng.usize(..words.split(' ').count())).unwrap()
    };
    if depth == 0 {
        let constant = pick(
            rng,
            "0 1 7 255 0x7fffffff 0x80000000 2147483648 1u 3L 5ull 017 'a' '\\xff' sizeof(long)",
        );
        return if rng.u8(..3) == 0 {
            constant.into()
        } else {
            format!("v{}", rng.usize(..TYPES.len()))
        };
    }
    let [a, b, c] = [(); 3].map(|()| expression(rng, depth - 1));
    match rng.u8(..10) {
        0 => format!("({} {a})", pick(rng, "- ~ ! +")),
        1 => format!("(({}){a})", TYPES[rng.usize(..TYPES.len())]),
        2 => format!("({a} ? {b} : {c})"),
        3 => format!("({a} {} (({b} & 63) + 1))", pick(rng, "/ %")),
        4 => format!("({a} {} ({b} & 15))", pick(rng, "<< >>")),
        _ => format!(
            "({a} {} {b} {} {c})",
            pick(rng, "+ - * & | ^ < >= == && ||"),
            pick(rng, "+ - * & ^ > != <= &&")
        ),
    }
}

#[test]
fn conversions_and_operators() {
    let rng = &mut Rng::with_seed(1);
    let mut text = String::from("#include <stdio.h>\nint main(void) {\n");
    text.extend(
        TYPES.iter().enumerate().map(|(at, ty)| format!("{ty} v{at} = {};\n", rng.i32(..))),
    );
    for _ in 0..1500 {
        let (value, target, op) = (
            expression(rng, 2),
            rng.usize(..TYPES.len()),
            ["=", "+=", "-=", "^=", "*="][rng.usize(..5)],
        );
        text += &format!(
            "printf(\"%lld %d \", (long long){value}, (int)sizeof({value})); v{target} {op} {value};\n"
        );
        text += &format!(
            "printf(\"%lld\\n\", (long long)v{target}{});\n",
            ["++", "--"][rng.usize(..2)]
        );
    }
    compare(&(text + "}\n"));
}
