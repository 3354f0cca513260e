//! A limit or Ctrl-C ends the work and keeps what is finished.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Desk, Outcome, ids};

/// One error is near. Whether a hash ever takes one value is beyond every engine.
const ENDLESS: &str =
    "extern int next(void); extern void __VERIFIER_error(int); unsigned long h = 1;
int main(void) { for (;;) { int input = next();
    if (input == 3) __VERIFIER_error(0);
    if (input == 1 || input == 2) h = (h ^ h >> 29) * 6364136223846793005ul + input;
    if (h == 12345) __VERIFIER_error(1); } }";

fn assert_cut_short(report: &Value, reason: &str) {
    assert_eq!(ids(report, "violated"), "error_0");
    let given = report["results"][1]["reason"].as_str().unwrap();
    assert!(given.starts_with(&format!("{reason}: search: ")), "{given}");
}

#[test]
fn time_and_memory_limits_keep_finished_results() {
    let desk = Desk::new();
    desk.write("endless.c", ENDLESS);
    assert_cut_short(&desk.json("check endless.c --timeout 2", 1), "out of time");
    assert_cut_short(&desk.json("check endless.c --memory 60M", 1), "out of memory");
}

#[test]
fn ctrl_c_after_the_first_progress_line_keeps_finished_results() {
    let desk = Desk::new();
    desk.write("endless.c", ENDLESS);
    let mut command = desk.command("check endless.c --json - --threads 1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().starts_with('['));
    assert!(
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success()
    );
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_cut_short(&serde_json::from_str(&outcome.stdout).unwrap(), "interrupted");
}
