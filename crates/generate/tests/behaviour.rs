//! Generated programs behave as their machine says, under gcc, Java and the reference interpreter.

use std::path::Path;
use std::process::Command;

use wherefore_generate::{
    Generated, Language, Response, Settings, generate, input_letter, output_letter,
};
use wherefore_program::interpret::{Halt, transcript};
use wherefore_source::Sources;
use wherefore_system::Verdict;
use wherefore_testing::has_tool;

const C_ERROR: &str = "#include <stdlib.h>\n\
    void __VERIFIER_error(int n) { fprintf(stderr, \"error_%d\\n\", n); exit(1); }\n";

fn settings(seed: u64, language: Language) -> Settings {
    let [arithmetic, hierarchy, arrays, counts] = [1, 2, 4, 8].map(|bit| seed & bit != 0);
    let counters = if counts { 2 } else { 0 };
    Settings { seed, language, arithmetic, hierarchy, arrays, counters, ..Settings::default() }
}

struct Walk {
    inputs: Vec<String>,
    output: String,
    label: Option<String>,
}

/// Avoids errors for `length` steps, then takes the first that comes.
fn walk(generated: &Generated, settings: &Settings, length: usize) -> Walk {
    let (mut rng, mut run) = (fastrand::Rng::with_seed(length as u64), generated.machine.start());
    let mut walk = Walk { inputs: Vec::new(), output: String::new(), label: None };
    let is_c = settings.language == Language::C;
    for step in 0..length + 50 {
        let input = rng.usize(..settings.inputs);
        match run.step(input) {
            Response::Error(_) if step < length => continue,
            Response::Error(label) => walk.label = Some(format!("error_{label}")),
            Response::Output(output) if is_c => walk.output += &format!("{}\n", 26 - output),
            Response::Output(output) => walk.output += &format!("{}\n", output_letter(output)),
            Response::Rejected => {}
        }
        walk.inputs.push(if is_c { (input + 1).to_string() } else { input_letter(input).into() });
        if walk.label.is_some() {
            break;
        }
    }
    walk
}

fn assert_runs(command: &mut Command, folder: &Path, walk: &Walk) {
    std::fs::write(folder.join("input"), walk.inputs.join("\n") + "\n").unwrap();
    let ran = command.stdin(std::fs::File::open(folder.join("input")).unwrap()).output().unwrap();
    let errors = String::from_utf8_lossy(&ran.stderr);
    assert_eq!(String::from_utf8_lossy(&ran.stdout), walk.output, "{errors}");
    let label = errors.split_whitespace().find(|word| word.starts_with("error_"));
    assert_eq!(label, walk.label.as_deref());
}

#[test]
fn gcc_agrees_and_finds_no_overflow() {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("p.c"), folder.path().join("p"));
    for seed in [0, 3, 6, 13, 15].into_iter().filter(|_| has_tool("gcc")) {
        let settings = settings(seed, Language::C);
        let generated = generate(&settings).unwrap();
        std::fs::write(&source, generated.program.clone() + C_ERROR).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args(["-Wall", "-Werror", "-ftrapv", "-o"]).args([&binary, &source]);
        assert!(gcc.status().unwrap().success());
        for length in [0, 30, 3000] {
            assert_runs(
                &mut Command::new(&binary),
                folder.path(),
                &walk(&generated, &settings, length),
            );
        }
    }
}

#[test]
fn java_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Problem.java");
    for seed in [0, 15].into_iter().filter(|_| has_tool("javac")) {
        let settings = settings(seed, Language::Java);
        let generated = generate(&settings).unwrap();
        std::fs::write(&source, &generated.program).unwrap();
        assert_runs(
            Command::new("java").arg(&source),
            folder.path(),
            &walk(&generated, &settings, 3000),
        );
    }
}

#[test]
fn the_interpreter_agrees_on_java() {
    for seed in 0..32 {
        let settings = settings(seed, Language::Java);
        let generated = generate(&settings).unwrap();
        let mut sources = Sources::default();
        let file = sources.add("Problem.java", generated.program.clone());
        let program = wherefore_java::lower(&sources, file, &Default::default()).unwrap();
        assert_eq!(program.errors.len(), settings.errors);
        let walk = walk(&generated, &settings, 300);
        let ran = transcript(&program, &walk.inputs.iter().map(String::as_str).collect::<Vec<_>>());
        let label = match ran.halt {
            Halt::Error(error) => program.errors[error].label.clone(),
            _ => None,
        };
        assert_eq!((ran.output, label), (walk.output, walk.label), "seed {seed}");
    }
}

#[test]
fn random_walks_reach_the_errors_that_are_said_to_be_reachable_and_no_others() {
    for seed in 8..16 {
        let settings =
            Settings { states: 5, inputs: 4, properties: 0, ..settings(seed, Language::C) };
        let generated = generate(&settings).unwrap();
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(seed), vec![false; settings.errors]);
        for _ in 0..3000 {
            let mut run = generated.machine.start();
            for _ in 0..200 {
                if let Response::Error(label) = run.step(rng.usize(..settings.inputs)) {
                    seen[label] = true;
                }
            }
        }
        let claimed: Vec<bool> =
            generated.answers.iter().map(|it| it.1 == Verdict::Violated).collect();
        assert_eq!(seen, claimed, "seed {seed}");
    }
}

#[test]
fn language_style_and_size_leave_the_answers_alone() {
    let plain = generate(&settings(0, Language::C)).unwrap();
    let size = 2_000_000;
    let large = Settings { seed: 0, size: Some(size), ..settings(7, Language::Java) };
    let large = generate(&large).unwrap();
    assert_eq!((&plain.machine, &plain.answers), (&large.machine, &large.answers));
    assert!(large.program.len().abs_diff(size) < size / 10, "{}", large.program.len());
    let formulas = &plain.answers[20..];
    assert!(formulas.iter().any(|it| it.1 == Verdict::Holds), "{formulas:?}");
    assert!(formulas.iter().any(|it| it.1 == Verdict::Violated), "{formulas:?}");
}

#[test]
fn a_setting_out_of_range_is_named() {
    let error = generate(&Settings { inputs: 27, ..Settings::default() }).unwrap_err();
    assert_eq!(error.to_string(), "27 inputs: there must be from 2 to 26");
}
