//! State counts and verdicts against Spin's, with its optimisations turned off.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use wherefore_promela::Reduction;

use crate::{Loaded, load, random, seeds};

fn output(directory: &Path, command: &str) -> String {
    let mut words = command.split_whitespace();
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

/// With the compiler that `CC` names, if it is set: most of the time goes here.
fn compile(text: &str, options: &str) -> Option<TempDir> {
    let (directory, compiler) = (tempfile::tempdir().unwrap(), std::env::var("CC"));
    let compiler = compiler.as_deref().unwrap_or("gcc");
    std::fs::write(directory.path().join("model.pml"), text).unwrap();
    output(directory.path(), "spin -a -o1 -o2 -o3 model.pml");
    output(
        directory.path(),
        &format!("{compiler} -w -DNOREDUCE -DXUSAFE -DNFAIR=4{options} -o pan pan.c"),
    );
    directory.path().join("pan").exists().then_some(directory)
}

/// The checks that were compared and those that differ; nothing if Spin gives the model no meaning.
fn compare(text: &str) -> Option<(usize, Vec<String>)> {
    let loaded = Some(load(text)).filter(Loaded::is_small)?;
    let safety = loaded.check("assertions", Reduction::None, false);
    if safety.is_cut {
        return None;
    }
    let (model, properties) = text.split_at(text.find("ltl").unwrap());
    let (formula, claim) = properties.split_at(properties.find("never").unwrap());
    let plain = compile(model, "")?;
    let (states, _) = pan(plain.path(), "-A -E -c0")?;
    // To pan a failure of the model counts against any claim, and an accept label against a formula.
    let quiet = model.replace("assert(", "(true || ").replace("D_proctype", "proctype");
    let with_formula = compile(&(quiet.replace("accept", "N") + formula), "")?;
    let with_claim = compile(&(quiet.clone() + claim), "")?;
    let (stalling, accepting) = (compile(&quiet, " -DNP")?, compile(&quiet, "")?);
    // A property, whether it is checked under fairness, and how pan checks the same.
    let mut checks = vec![
        ("assertions", false, &plain, "-E"),
        ("end-states", false, &accepting, ""),
        ("f", false, &with_formula, "-a"),
        ("f", true, &with_formula, "-a -f"),
        ("never", false, &with_claim, "-a"),
        ("non-progress", false, &stalling, "-l"),
        ("non-progress", true, &stalling, "-l -f"),
    ];
    if model.contains("accept") {
        checks.push(("acceptance", false, &accepting, "-a -E"));
    }
    let (mut compared, mut differences) = (0, Vec::new());
    if safety.states != states {
        differences.push(format!("{} states, but Spin has {states}", safety.states));
    }
    for (id, is_fair, directory, mut options) in checks {
        // `pan -f` waits for a process that is outranked, which here is not able to move.
        let is_moot = is_fair && model.contains("priority");
        if is_moot || loaded.model.properties.iter().all(|property| property.id != id) {
            continue;
        }
        let found = loaded.check(id, Reduction::None, is_fair);
        match &found.violation {
            None if found.has_hidden_label => continue,
            // `pan -f` misses some fair runs in which processes stay blocked. Ours has been replayed.
            Some(_) if is_fair => options = options.trim_end_matches(" -f"),
            // pan does not count a bare `break` as a choice.
            Some(trace)
                if model.contains(":: break")
                    && trace.end.as_ref().is_some_and(|end| end.contains("choice")) =>
            {
                continue;
            }
            _ => {}
        }
        let theirs = pan(directory.path(), options).map(|found| found.1);
        if theirs != Some(found.violation.is_some()) {
            differences.push(format!("{id} with `pan {options}`: an error for Spin is {theirs:?}"));
        }
        compared += 1;
    }
    Some((compared, differences))
}

#[test]
fn random_models_have_the_states_and_verdicts_that_spin_finds() {
    if !wherefore_testing::has_tool("spin") {
        return;
    }
    let (mut models, mut verdicts, mut failed) = (0, 0, Vec::new());
    for seed in seeds(3) {
        let text = random::model(seed, true);
        let Some((compared, differences)) = compare(&text) else { continue };
        if !differences.is_empty() {
            eprintln!("{text}seed {seed}: {}\n", differences.join("; "));
            failed.push(seed);
        }
        (models, verdicts) = (models + 1, verdicts + compared);
    }
    eprintln!("compared {verdicts} verdicts of {models} models");
    assert!(models > 0 && failed.is_empty(), "{failed:?}");
}
