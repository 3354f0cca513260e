//! State counts and verdicts against Spin's, with its optimisations turned off.

use std::path::Path;
use std::process::Command;

use wherefore_promela::Reduction;

use crate::{load, random, seeds};

fn output(directory: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let program = words.next().unwrap();
    let program = if program == "pan" { directory.join(program) } else { program.into() };
    let done = Command::new(program).args(words).current_dir(directory).output().unwrap();
    String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned()
}

/// The states that pan stores and whether it finds an error; nothing if it refuses the model.
fn pan(directory: &Path, options: &str) -> Option<(usize, bool)> {
    let report = output(directory, &format!("pan -m200000 -w18 {options}"));
    let states = report.lines().find(|line| line.contains("states, stored"))?;
    Some((states.split_whitespace().next()?.parse().ok()?, !report.contains("errors: 0")))
}

fn compile(directory: &Path, text: &str, options: &str) -> bool {
    std::fs::write(directory.join("model.pml"), text).unwrap();
    output(directory, "spin -a -o1 -o2 -o3 model.pml");
    output(directory, &format!("gcc -w -DNOREDUCE -DXUSAFE {options} -o pan pan.c"));
    directory.join("pan").exists()
}

#[test]
fn random_models_have_the_states_and_verdicts_that_spin_finds() {
    if Command::new("spin").arg("-V").output().is_err() {
        assert!(std::env::var_os("WHEREFORE_REQUIRE_TOOLS").is_none(), "spin is not installed");
        return;
    }
    let (mut compared, mut differences) = (0, Vec::new());
    for seed in seeds(6) {
        let text = random::model(seed, true);
        let (loaded, [plain, claimed, stalling]) =
            (load(&text), [(); 3].map(|()| tempfile::tempdir().unwrap()));
        // A property, whether it is checked under fairness, and how pan checks the same.
        let checks = [
            ("assertions", false, &plain, "-E"),
            ("end-states", false, &plain, "-A"),
            ("f", false, &claimed, "-a"),
            ("f", true, &claimed, "-a -f"),
            ("non-progress", false, &stalling, "-l -A"),
            ("non-progress", true, &stalling, "-l -A -f"),
        ];
        let found = checks.map(|(id, is_fair, ..)| loaded.check(id, Reduction::None, is_fair));
        let without_formula = &text[..text.find("ltl").unwrap()];
        if found[0].is_cut || !compile(plain.path(), without_formula, "-DSAFETY") {
            continue;
        }
        let Some((states, _)) = pan(plain.path(), "-A -E") else { continue };
        // Spin turns a formula into assertions of its own, so the model's must go.
        compile(claimed.path(), &text.replace("assert(", "(true || "), "-DNFAIR=4");
        compile(stalling.path(), without_formula, "-DNP -DNFAIR=4");
        let mut verdicts = checks.map(|(.., directory, options)| pan(directory.path(), options));
        // A run that ends is fair, but `pan -f` can miss it, so pan is asked without `-f`.
        if found[3].violation.as_ref().is_some_and(|it| it.loop_start == Some(it.steps.len())) {
            verdicts[3] = verdicts[2];
        }
        let theirs = (states, verdicts.map(|found| found.map(|found| found.1)));
        let ours = (found[0].states, found.map(|found| Some(found.violation.is_some())));
        differences.extend(
            (ours != theirs).then(|| format!("{text}seed {seed}: {ours:?}, but Spin {theirs:?}\n")),
        );
        compared += 1;
    }
    assert!(compared > 0 && differences.is_empty(), "{}", differences.join("\n"));
}
