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

pub(crate) fn compare(text: &str) {
    if !wherefore_testing::has_tool("gcc") {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.c"), text).unwrap();
    let arguments = ["-w", "-fwrapv", "-fsigned-char", "-ffp-contract=off", "a.c", "-lm"];
    assert!(
        Command::new("gcc").args(arguments).current_dir(&directory).status().unwrap().success()
    );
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

#[test]
fn models_builtins_and_variable_arguments() {
    compare(include_str!("programs/library.c"));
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

fn member(rng: &mut Rng, name: usize, earlier: usize) -> String {
    let (ty, bits) = [("char", 8), ("short", 16), ("unsigned", 32), ("long", 64)][rng.usize(..4)];
    let attribute = match rng.u8(..8) {
        0 => "__attribute__((packed))".to_owned(),
        1 => format!("__attribute__((aligned({})))", 1 << rng.u8(..5)),
        _ => String::new(),
    };
    match rng.u8(..8) {
        0 | 1 => format!("{ty} m{name} : {} {attribute};", rng.u32(1..=bits)),
        2 => format!("{ty} : {};", rng.u32(..3) * 4),
        3 if earlier > 0 => format!("t{} m{name} {attribute};", rng.usize(..earlier)),
        4 => format!("_Alignas(8) {ty} m{name}[3];"),
        _ => format!("{ty} m{name} {attribute};"),
    }
}

#[test]
fn packed_and_aligned_layouts() {
    let rng = &mut Rng::with_seed(1);
    let (mut types, mut prints) = (String::new(), String::new());
    for at in 0..600 {
        let members: String =
            (0..rng.usize(1..5)).map(|name| member(rng, name, at.min(20))).collect();
        let (before, after) = match rng.u8(..6) {
            0 => (format!("\n#pragma pack(push, {})\n", 1 << rng.u8(..4)), "\n#pragma pack(pop)"),
            1 => (format!("_Pragma(\"pack({})\")", 1 << rng.u8(..4)), "_Pragma(\"pack()\")"),
            _ => (String::new(), ""),
        };
        let kind = ["struct", "struct", "struct", "union"][rng.usize(..4)];
        let attribute = ["", "", "packed", "aligned(8)", "packed, aligned(2)"][rng.usize(..5)];
        types += &format!(
            "{before}typedef {kind} {{ {members} char last; }} __attribute__(({attribute})) t{at};{after}\n"
        );
        prints += &format!(
            "printf(\"%zu %zu %zu\\n\", sizeof(t{at}), _Alignof(t{at}), offsetof(t{at}, last));\n"
        );
    }
    compare(&format!(
        "#include <stddef.h>\n#include <stdio.h>\n{types}int main(void) {{\n{prints}}}\n"
    ));
}
