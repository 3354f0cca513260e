//! The comparison of two versions on one circuit, against brute force and against the graphs.

use std::time::Duration;

use wherefore_rules::{Engine, Symbolic, diff};
use wherefore_source::Sources;
use wherefore_system::{Budget, Failure, Limits, Results, Stop, Verdict};
use wherefore_testing::seeds;

use crate::random::Writer;
use crate::random_programs::program_without_rejections;
use crate::{Case, brute_force, looping, lower};

const SEEDS: u64 = 60;
const IC3: Engine = Engine::Symbolic(Symbolic::Ic3);

/// `None` if the time runs out.
fn compare(texts: [&str; 2], engine: Engine) -> Option<Verdict> {
    let systems = texts.map(|text| Case { is_compared: true, ..Case::of(text, &[]) }.load().0);
    let results = Results::default();
    let budget = Budget::new(Limits { time: Some(Duration::from_secs(10)), memory: None });
    match diff(systems.each_ref(), Some(engine), &budget, &results) {
        Ok(()) => results.snapshot().entries[0].verdict(),
        // Two copies of a division can be too hard for IC3 alone.
        Err(Failure::Stopped(Stop::Time)) => None,
        Err(failure) => panic!("{failure:?}\n{}\n{}", texts[0], texts[1]),
    }
}

fn assert_most_are_decided([different, alike]: [usize; 2]) {
    assert!(different > 1 && alike > 1, "{different} differ, and {alike} are alike");
    assert!((different + alike) * 10 >= seeds(SEEDS).count() * 9, "{different} + {alike} decided");
}

/// Changes that may or may not show. Some also rename a variable, or give its name to another.
fn edited(text: &str, seed: u64) -> String {
    let edits =
        [("input == 1", "input == 2"), ("<=", "<"), ("x > 2 ? 2", "x > 1 ? 1"), ("24", "25")];
    let (old, new) = edits[seed as usize % edits.len()];
    let names = ["#define c c\n", "#define c renamed\n", "#define c n_\n#define n c_\n"];
    text.replacen(old, new, 1).replacen("extern", &format!("{}extern", names[seed as usize % 3]), 1)
}

#[test]
fn the_circuit_tells_versions_apart_just_when_brute_force_does() {
    let mut outcomes = [0, 0];
    for seed in seeds(SEEDS) {
        let old = program_without_rejections(seed);
        let new = edited(&old, seed);
        let programs = [&old, &new].map(|text| lower(&mut Sources::default(), text));
        let is_alike = brute_force::are_alike(programs.each_ref());
        let expected = if is_alike { Verdict::Holds } else { Verdict::Violated };
        let Some(verdict) = compare([&old, &new], IC3) else { continue };
        assert_eq!(verdict, expected, "seed {seed}\n{old}\n{new}");
        outcomes[usize::from(is_alike)] += 1;
    }
    assert_most_are_decided(outcomes);
}

#[test]
fn the_circuit_sees_rejections_and_ends_as_the_graphs_do() {
    let mut outcomes = [0, 0];
    for seed in seeds(SEEDS) {
        let old =
            Writer::new(seed + (1 << 32)).program() + "void never(void) { __VERIFIER_error(9); }";
        let new = match seed % 3 {
            0 => old.replacen("fprintf(stderr, \"no\\n\"); ", "", 1),
            1 => old.replacen("exit(0)", "b = 2", 1).replacen("!=", "==", 1),
            _ => edited(&old, seed / 3),
        };
        let expected = compare([&old, &new], Engine::Search).unwrap();
        let Some(verdict) = compare([&old, &new], IC3) else { continue };
        assert_eq!(verdict, expected, "seed {seed}\n{old}\n{new}");
        outcomes[usize::from(expected == Verdict::Holds)] += 1;
    }
    assert_most_are_decided(outcomes);
}

#[test]
fn the_circuit_compares_what_is_printed_and_read() {
    use Verdict::{Holds, Unknown, Violated};
    let cases = [
        ("printf(\"n=%d\\n\", input > 3);", "puts(input > 3 ? \"n=1\" : \"n=0\");", Unknown),
        (
            "printf(\"n=%d\\n\", input > 3);",
            "if (input > 3) puts(\"n=1\"); else puts(\"n=0\");",
            Holds,
        ),
        ("printf(\"%d\\n\", input);", "printf(\"%u\\n\", input);", Violated),
        ("printf(\"%d\\n\", input | 16);", "printf(\"%x\\n\", input | 16);", Violated),
        ("puts(\"a\"); if (input) puts(\"b\");", "if (input) puts(\"b\"); puts(\"a\");", Violated),
        (
            "printf(\"%d\\n\", a() > 2 * b());",
            "int y = b(); printf(\"%d\\n\", a() > 2 * y);",
            Holds,
        ),
        ("printf(\"%d\\n\", a());", "if (input == 9) a(); printf(\"%d\\n\", a());", Violated),
        ("puts(\"a\");", "puts(\"a\"); if (input == 9) scanf(\"%d\", &input);", Violated),
        // Equal bytes from other pieces are no difference, and a step that hangs is no agreement.
        ("puts(\"ab\");", "printf(\"a\"); puts(\"b\");", Unknown),
        ("puts(\"a\");", "puts(\"a\"); while (input == 9) {}", Unknown),
        ("puts(\"a\");", "puts(\"a\"); int unset; if (input == 9 && unset) puts(\"b\");", Unknown),
    ];
    for (old, new, expected) in cases {
        let texts = [old, new].map(|body| looping("extern unsigned char a(void), b(void);", body));
        assert_eq!(compare([&texts[0], &texts[1]], IC3), Some(expected), "{old}\n{new}");
    }
}
