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
        ("GF [0, 5] a & <>[1,LIMIT](b U[2,3] c)", "G F[0,5] a & F[1,40] (b U[2,3] c)"),
        ("O(a) S[1,2] H !b | Y Y c", "(O a S[1,2] H !b) | Y Y c"),
        ("(a) S (b) S O[0,3] x > 1", "a S (b S O[0,3] (x > 1))"),
        ("G (Y -> F S) & (O U H) & H(x)", "G (Y -> F S) & ((O U H) & \"H(x)\")"),
        ("O S S & Y O & (int) S > O - 1", "((O) S (S)) & (Y (O) & ((int) S > O - 1))"),
        ("H U[0,1] p.S S x == Y", "(H) U[0,1] ((p.S) S (x == Y))"),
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
        ("F[3,2] a", "no step is from 3 to 2"),
        ("F[0,n] a", "no constant"),
        ("F[-1,2] a", "from 0 to"),
        ("F[0,99999999999] a", "from 0 to"),
        ("F[0,] a", "no number"),
        ("F[0,9000000] G[0,9000000] a", "add up"),
        ("X[0,2] a", "has no bounds"),
        ("a W[0,2] b", "has no bounds"),
        ("O (a & X b)", "future one inside"),
        ("a S F[0,1] b", "future one inside"),
        ("f(O a) > 1", "inside"),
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
    let damage: Vec<char> = "()[]!=-.?@ 1XOS,“é".chars().collect();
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
        (
            "#REQ-7: shut\n# why\nG a\nG b\n#door_open:\nF a\n#3.1: x\nF b",
            "REQ-7 shut;1 ;door_open ;3.1 x",
        ),
        (
            "#Plant: B\n\n#TODO: more\nG a\n# REQ-7: x\nG b\n#http://a\nG c",
            "0 TODO: more;1 REQ-7: x;2 http://a",
        ),
        ("#1: first\n#V2: changed\nG a\n#end: here", "1 first"),
        ("# title\n\nF a\n  // stays shut\nG !b # really\n", "0 ;1 stays shut"),
    ] {
        let entries = read(text).unwrap().properties.into_iter().map(|property| {
            let id = property.id.trim_start_matches("ltl_");
            format!("{id} {}", property.description.unwrap_or_default())
        });
        assert_eq!(entries.collect::<Vec<_>>().join(";"), expected);
    }
    let file = read("#inputs [[A, B]]\n#outputs [oX]\nF oX").unwrap();
    assert_eq!([file.inputs, file.outputs], [&["A", "B"][..], &["oX"]]);
}

#[test]
fn a_formula_goes_on_where_a_line_could_not_be_all_of_it() {
    let text = "G (a -> # why\n\n  // and so\n  F b)\nG a &&\nG b\nF a\n  || F b\n  U[0,2] c\n\
                F[0,3]\n  a\nmode == R\nS\nR == 1\nq[0]\n!a";
    let texts = Vec::from_iter(read(text).unwrap().properties.into_iter().map(|it| it.text));
    let joined = ["G (a -> F b)", "G a && G b", "F a || F b U[0,2] c", "F[0,3] a"];
    assert_eq!(texts, [&joined[..], &["mode == R", "S", "R == 1", "q[0]", "!a"]].concat());
}

#[test]
fn a_language_without_steps_refuses_timed_operators() {
    for text in ["G (a -> F[0,3] b)", "G (a -> O b)"] {
        let mut sources = Sources::default();
        let file = sources.add("formula", text);
        let error = wherefore_ltl::parse(&sources, sources.file(file).span()).unwrap_err();
        assert!(error.message().contains("count steps"), "{text}");
    }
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
        ("#R1: x\nF a\n#R1: y\nF b\n", "also has the name `R1`"),
        ("F a\n#ltl_0: y\nF b\n", "also has the name `ltl_0`"),
        ("#R1: x\n#R2: y\nF b\n", "property R1 has no formula"),
        ("G (a ->\n#R2: y\nF b)\n", "never closed"),
        ("a U\n\nb\n", "ends here"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.message().contains(cause), "{text}: {}", error.message());
    }
}
