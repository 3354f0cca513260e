//! `diff` and `explain` on a controller with too many inputs and states to list.

use serde_json::Value;

use crate::Desk;

const ZONES: usize = 12;
const LIMITS: &str = "--scan scan --timeout 120 --memory 2G";

/// Each zone heats for a while on demand. The last one raises an alarm after `patience` scans.
fn oven(patience: u32) -> String {
    let each = |text: &dyn Fn(usize) -> String| Vec::from_iter((0..ZONES).map(text));
    let zone = |n| {
        format!(
            "if (!demand_{n} || door_{n}) timer[{n}] = 0; else if (timer[{n}] < 9000) timer[{n}]++;\n\
             heat[{n}] = timer[{n}] > 2;\n"
        )
    };
    format!(
        "#include <stdbool.h>\nunsigned short timer[{ZONES}]; bool heat[{ZONES}], alarm;\n\
         void scan({}) {{\n{}alarm = timer[{}] >= {patience};\n}}\n",
        each(&|n| format!("bool demand_{n}, bool door_{n}")).join(", "),
        each(&zone).concat(),
        ZONES - 1,
    )
}

fn steps(trace: &Value) -> u64 {
    trace["steps"].as_array().unwrap().iter().map(|it| it["repeats"].as_u64().unwrap_or(1)).sum()
}

#[test]
fn versions_are_proved_equal_or_told_apart_behind_a_timer() {
    let (desk, old) = (Desk::new(), oven(3000));
    desk.write("old.c", &old);
    let compare = |new: &str, code| {
        desk.write("new.c", new);
        desk.json(&format!("diff old.c new.c --observe heat,alarm {LIMITS}"), code)["results"][0]
            .take()
    };
    // The last is equal only since no timer passes its limit.
    for new in [
        old.clone(),
        old.replace("timer", "ticks").replace("> 2", ">= 3"),
        old.replace("< 9000", "!= 9000"),
    ] {
        let method = compare(&new, 0)["method"].take();
        assert!(method.as_str().unwrap().contains("one circuit of both versions"), "{method}");
    }
    let later = compare(&oven(3001), 1);
    assert!(later["trace"]["steps"].as_array().unwrap().len() < 20, "{later}");
    assert!(steps(&later["trace"]) >= 3000);
    assert_eq!(steps(&later["trace"]), steps(&later["warnings"][0]["trace"]));
    assert_eq!(later["trace"]["end"], "the new version prints alarm=0; the old one prints alarm=1");
}

#[test]
fn a_hazard_that_cannot_occur_has_a_proof() {
    let desk = Desk::new();
    desk.write("oven.c", oven(3000));
    let report = desk.json(&format!("explain oven.c --hazard 'alarm && !heat[11]' {LIMITS}"), 0);
    assert_eq!((&report["all_minimal_found"], &report["complete"]), (&true.into(), &true.into()));
    assert!(
        report["summary"].as_str().unwrap().starts_with("The hazard cannot be reached. Shown by")
    );
}

#[test]
fn causes_from_runs_name_the_inputs_that_matter_and_claim_no_more() {
    let desk = Desk::new();
    desk.write("oven.c", oven(3000));
    let report = desk.json(&format!("explain oven.c --hazard 'heat[0] || heat[1]' {LIMITS}"), 3);
    let causes = report["causes"].as_array().unwrap();
    let mut sentences = Vec::from_iter(causes.iter().map(|it| it["sentence"].as_str().unwrap()));
    sentences.sort_unstable();
    assert_eq!(
        sentences,
        ["demand_0=true,door_0=false 3 times.", "demand_1=true,door_1=false 3 times."]
    );
    assert!(causes.iter().all(|cause| cause["verified"] == false));
    assert_eq!((&report["all_minimal_found"], &report["complete"]), (&false.into(), &false.into()));
    assert!(report["summary"].as_str().unwrap().contains("For every run into the hazard"));

    let report = desk.json(&format!("explain oven.c --hazard alarm {LIMITS}"), 3);
    let cause = &report["causes"][0];
    assert_eq!(cause["sentence"], "demand_11=true,door_11=false 3000 times.");
    assert!(cause["example"]["trace"]["steps"].as_array().unwrap().len() < 20);
}

#[test]
fn a_condition_on_an_input_is_also_read_after_the_step_by_each_engine() {
    let desk = Desk::new();
    desk.write("echo.c", "_Bool ran; void scan(_Bool go) { ran = go && !ran; }");
    for engine in ["search", "ic3"] {
        let line =
            format!("explain echo.c --hazard 'ran && go' --engine {engine} {LIMITS} --json -");
        let report: Value = serde_json::from_str(&desk.run(&line).stdout).unwrap();
        assert_eq!(report["causes"][0]["events"].as_array().unwrap().len(), 1, "{engine}");
    }
}
