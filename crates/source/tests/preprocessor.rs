//! The preprocessor against `gcc -E`.

use std::process::Command;

use wherefore_source::Sources;
use wherefore_source::preprocess::{Preprocessor, Settings, TokenKind};

const CASES: [&str; 9] = [
    "#define Z 0\n#if 0\n#elifdef Z\nyes\n#elifndef Y\nno\n#endif\n#if 0\n#elifndef Y\nyes\n#endif\n",
    "#define A B + A\n#define B A * 2\nA B\n#define f(x) x f\nf(f)(1) f (2)(3)\n",
    "#define s(x) #x\n#define t(x) s(x)\n#define N 4\ns(N) t(N) s( a  \"b\\n\"  'c' ) s() t(__LINE__)\n",
    "#define c(a, b) a ## b\n#define xy done\nc(x, y) c(, y) c(x, ) c(1, 2) c(<, <=) c(x, c(y, z))\n",
    "#define v(a, ...) g(a, ##__VA_ARGS__) #__VA_ARGS__\nv(1) v(1, 2, (3, 4))\n#define n(rest...) [rest]\nn() n(a, b)\n",
    "#if -1 < 0u || defined X\nno\n#elif 0 && 1 / 0\nno\n#elif 'a' == 97 && (2 || Y) + 1 == 2\nyes\n#else\nno\n#endif\n",
    "#if 0\ndon't\n#if 1\n#error no\n#else\n#endif\n#else\nok\n#endif\n#define X\n#undef X\n#ifndef X\ngone\n#endif\n",
    "#define L 1 \\\n + 2 /* a\nb */ + 3 // c\nL \"/* kept */\" a/**/b\n__LINE__\n",
    "#define E\n#define open (\n#define f(x) <x>\nf E (1) f open 2) f(\n3\n) -E- f((,))\n",
];

fn tokens(text: &str) -> Option<Vec<String>> {
    let mut sources = Sources::default();
    let file = sources.add("test.c", text);
    let (mut preprocessor, mut all) =
        (Preprocessor::new(&mut sources, file, Settings::default()), Vec::new());
    loop {
        match preprocessor.next_token().ok()? {
            token if token.kind == TokenKind::End => return Some(all),
            token => all.push(preprocessor.names.spelling(token).to_owned()),
        }
    }
}

/// Macros that call each other and themselves, with balanced parentheses.
fn generated(seed: u64) -> String {
    fn words(rng: &mut fastrand::Rng, depth: u32, in_function: bool) -> String {
        let word = |rng: &mut fastrand::Rng| match rng.usize(..9) {
            0 | 1 if depth > 0 => format!(
                "F{}({}, {})",
                rng.u8(..3),
                words(rng, depth - 1, in_function),
                words(rng, 0, in_function)
            ),
            2 | 3 if in_function => ["#x", "O ## 1", "x", "y", "x"][rng.usize(..5)].to_owned(),
            _ => ["O0", "O1", "O2", "F0 +", "x", "7", "\"s\"", "*"][rng.usize(..8)].to_owned(),
        };
        (0..rng.usize(..4)).map(|_| word(rng)).collect::<Vec<_>>().join(" ")
    }
    let rng = &mut fastrand::Rng::with_seed(seed);
    let define = |at| {
        format!(
            "#define O{at} {}\n#define F{at}(x, y) {}\n",
            words(rng, 1, false),
            words(rng, 1, true)
        )
    };
    (0..3).map(define).collect::<String>()
        + &format!("F0({}, O0) {}\n", words(rng, 1, false), words(rng, 2, false))
}

#[test]
fn the_tokens_are_those_of_gcc() {
    if !wherefore_testing::has_tool("gcc") {
        return;
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    for text in CASES.map(str::to_owned).into_iter().chain((0..150).map(generated)) {
        std::fs::write(&file, &text).unwrap();
        let output =
            Command::new("gcc").args(["-E", "-P", "-w"]).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{text}");
        let expected = tokens(&String::from_utf8(output.stdout).unwrap()).unwrap();
        // gcc keeps a space for an empty argument, which shows if the result is made a string.
        let is_exact = CASES.contains(&text.as_str());
        let [ours, theirs] = [tokens(&text).unwrap(), expected].map(|all| {
            Vec::from_iter(all.iter().map(|it| it.replace(' ', if is_exact { " " } else { "" })))
        });
        assert_eq!(ours, theirs, "{text}");
    }
}
