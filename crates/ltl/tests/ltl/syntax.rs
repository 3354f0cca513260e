//! Formulas and property files, good and bad.

use fastrand::Rng;
use wherefore_ltl::{PropertyFile, read_properties};
use wherefore_source::{Diagnostic, Sources};

use crate::{formula, random_text, try_formula};

#[test]
fn every_spelling_gives_the_plain_form() {
    for (text, plain) in [
        ("(false R (! iC | (! oZ WU oU)))", "false R (!iC | (!oZ W oU))"),
        ("[]<>p -> <>[]q && r", "G F p -> (F G q & r)"),
        ("GF p <-> XXG(q)", "G F p <-> X X G q"),
        ("always (a implies eventually b) // why", "G (a -> F b)"),
        ("□(¬a ∨ b → ◇“door open” ∧ x ≤ −1)", "G ((!a | b) -> (F \"door open\" & (x <= -1)))"),
        ("a U b V c & d || e", "((a U (b R c)) & d) | e"),
        ("G((a + 1) * b <= q[i].x)", "G ((a + 1) * b <= q[i].x)"),
        ("len (c) > 0 U P[1]@cs | c?[ack]", "((len (c) > 0) U (P[1]@cs)) | (c?[ack])"),
        ("G (X == 1 -> mode = R U 'F')", "G ((X == 1) -> ((mode == R) U \"F\"))"),
        ("F (flags & 4) != 0", "F ((flags & 4) != 0)"),
    ] {
        assert_eq!(formula(text).to_string(), plain);
        assert_eq!(formula(plain).to_string(), plain);
    }
}

#[test]
fn broken_formulas_are_refused_with_their_cause() {
    let wide: Vec<_> = (0..65).map(|atom| format!("p{atom}")).collect();
    for (text, cause) in [
        ("", "ends here"),
        ("G F", "ends here"),
        ("G (a U", "never closed"),
        ("a b", "expected an operator"),
        ("a (b)", "expected an operator"),
        ("a & U", "expected a formula"),
        ("x && 1", "mention a name"),
        ("!x == 1", "negation"),
        ("AG(p)", "CTL"),
        ("g(a -> F b)", "inside"),
        ("G \"open", "never ends"),
        ("a ; b", "no meaning"),
        (&wide.join(" | "), "64 different atoms"),
        (&format!("{}a", "G F ".repeat(33)), "64 of the operators"),
        (&format!("{}a{}", "(".repeat(100_000), ")".repeat(100_000)), "nesting"),
        (&format!("{} a", "X".repeat(100_000)), "nesting"),
    ] {
        let error = try_formula(text).unwrap_err();
        assert!(error.message().contains(cause), "{text}: {}", error.message());
    }
}

#[test]
fn damaged_text_is_refused_or_prints_as_it_reads() {
    let mut rng = Rng::with_seed(3);
    let damage: Vec<char> = "()[]!=-.?@ 1X“é".chars().collect();
    for _ in 0..5000 {
        let mut text: Vec<char> = random_text(&mut rng, 3).chars().collect();
        for _ in 0..rng.u32(..3) {
            text.insert(rng.usize(..=text.len()), damage[rng.usize(..damage.len())]);
        }
        if let Ok(read) = try_formula(&String::from_iter(text)) {
            assert_eq!(formula(&read.to_string()).to_string(), read.to_string());
        }
    }
}

fn read(text: &str) -> Result<PropertyFile, Diagnostic> {
    let mut sources = Sources::default();
    let file = sources.add("properties", text);
    read_properties(&sources, file, &|_| wherefore_ltl::Sort::Foreign)
}

#[test]
fn every_layout_gives_numbers_and_descriptions() {
    for (text, expected) in [
        ("F oU\noutput U comes\n-----\n\nG a\nG b\n-----\n", "0 output U comes;1 ;2 "),
        ("#inputs [[A, B]]\n#4: first\n(F iA)\n\n#7:\n( (G iB) )\n", "4 first;7 "),
        ("# title\n\nF a\n  // stays shut\nG !b # really\n", "0 ;1 stays shut"),
    ] {
        let entries = read(text).unwrap().properties.into_iter().map(|property| {
            format!("{} {}", property.number, property.description.unwrap_or_default())
        });
        assert_eq!(entries.collect::<Vec<_>>().join(";"), expected);
    }
    let file = read("#inputs [[A, B]]\n#outputs [oX]\nF oX").unwrap();
    assert_eq!([file.inputs, file.outputs], [&["A", "B"][..], &["oX"]]);
}

#[test]
fn broken_files_are_refused() {
    for (text, cause) in [
        ("# nothing\n", "no property"),
        ("F a\nG (b\n-----\n", "never closed"),
        ("F a\nb U\n-----\n", "ends here"),
        ("F a\nsome words\n", "expected an operator"),
        ("#1: x\nF a\n#1: y\nF b\n", "also has the number 1"),
        ("#1: x\n#2: y\nF b\n", "property 1 has no formula"),
        ("F a\n#2: y\n", "property 2 has no formula"),
        ("#inputs [A, B\nF a\n", "does not end"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.message().contains(cause), "{text}: {}", error.message());
    }
}
