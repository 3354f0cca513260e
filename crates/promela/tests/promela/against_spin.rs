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

fn compile(directory: &Path, text: &str) -> bool {
    std::fs::write(directory.join("model.pml"), text).unwrap();
    output(directory, "spin -a -o1 -o2 -o3 model.pml");
    output(directory, "gcc -w -DNOREDUCE -DXUSAFE -o pan pan.c");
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
        let (loaded, [plain, claimed]) =
            (load(&text), [(); 2].map(|()| tempfile::tempdir().unwrap()));
        let [assertions, ends, formula] =
            ["assertions", "end-states", "f"].map(|id| loaded.check(id, Reduction::None, false));
        if assertions.is_cut || !compile(plain.path(), &text[..text.find("ltl").unwrap()]) {
            continue;
        }
        let Some((states, _)) = pan(plain.path(), "-A -E") else { continue };
        // Spin turns a formula into assertions of its own, so the model's must go.
        compile(claimed.path(), &text.replace("assert(", "(true || "));
        let verdicts =
            [pan(plain.path(), "-E"), pan(plain.path(), "-A"), pan(claimed.path(), "-a")];
        let theirs = (states, verdicts.map(|found| found.map(|found| found.1)));
        let ours = (
            assertions.states,
            [assertions, ends, formula].map(|found| Some(found.violation.is_some())),
        );
        differences.extend(
            (ours != theirs).then(|| format!("{text}seed {seed}: {ours:?}, but Spin {theirs:?}\n")),
        );
        compared += 1;
    }
    assert!(compared > 0 && differences.is_empty(), "{}", differences.join("\n"));
}
