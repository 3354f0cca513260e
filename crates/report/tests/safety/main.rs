//! The renderings of safety analyses that the tests build.

mod exports;
mod fmea;
mod page;
mod plant;
mod text;
mod trees;

use std::path::{Path, PathBuf};
use std::process::Command;

use wherefore_report::{Batch, Provenance, Report};
use wherefore_system::explanation::Explanation;
use wherefore_system::safety::Safety;

fn report(explanation: Explanation) -> Report {
    let (command, input) = ("explain".into(), "plant.sm".into());
    let provenance = Provenance { command, input, ..Provenance::default() };
    Report { explanation: Some(explanation), ..Report::new(provenance, Vec::new()) }
}

fn batch(explanations: impl IntoIterator<Item = Explanation>) -> Batch {
    Batch::new(explanations.into_iter().map(report).collect(), Vec::new())
}

fn safety(explanation: &mut Explanation) -> &mut Safety {
    explanation.safety.as_mut().unwrap()
}

/// An empty folder, which stays for a look at what a test has written.
fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("safety").join(name);
    let _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}

fn run(folder: &Path, command: &[&str]) -> String {
    let output = Command::new(command[0]).args(&command[1..]).current_dir(folder).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{printed}{complaint}");
    printed
}

/// Runs one of the scripts beside the tests, if the Python module that it needs is there.
fn script(folder: &Path, module: &str, name: &str) -> Option<String> {
    let probe = Command::new("python3").args(["-c", &format!("import {module}")]).output();
    let path = format!("{}/tests/tools/{name}", env!("CARGO_MANIFEST_DIR"));
    wherefore_testing::has(module, probe.is_ok_and(|it| it.status.success()))
        .then(|| run(folder, &["python3", &path]))
}
