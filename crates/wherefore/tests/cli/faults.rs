//! `explain --faults`.

use serde_json::{Value, json};

use crate::{Desk, script};

const COOLING: &str = "explain examples/safety/cooling.sm --faults '*_fails'";
const PUMP: &str = "ctmc const double repair; module pump down : bool;
    [pump_fails] !down -> 1e-3 : (down'=true); [pump_repaired] down -> repair : (down'=false); endmodule
    label \"top\" = down;";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn storm_confirms_the_figure_and_each_cut_set() {
    let desk = Desk::new();
    let report = desk.json(&format!("{COOLING} --hazard no_cooling --within 30"), 0);
    assert_eq!(report["cut_set_counts"], json!([2, 2]));
    desk.write("report.json", report.to_string());
    let arguments = ["examples/safety/cooling.sm", "report.json"];
    if let Some(printed) = script(&desk, "stormpy", "cut_sets.py", &arguments) {
        assert_eq!(printed.lines().last(), Some("5 figures agree"));
    }
}

#[test]
fn a_branch_is_a_fault_of_its_own_and_gives_its_weight_away() {
    let desk = Desk::new();
    let line =
        format!("{COOLING} --faults 'grid_fails:(diesel*2)' --hazard '!powered' --within 100");
    let report = desk.json(&line, 0);
    assert_eq!(report["cut_set_counts"], json!([0, 2]));
    let without = desk.json(&format!("{line} --without 'grid_fails:(diesel*2)'"), 0);
    assert_eq!(without["cut_sets"], json!([["grid_fails", "diesel_fails"]]));
    assert_eq!(without["assumptions"], json!(["the event `grid_fails:(diesel'=2)` never happens"]));
    let alone = number(&report["listed"][1]["probability"][0]["value"]);
    assert!((number(&without["probability"][0]["value"]) / alone - 1.0).abs() < 1e-6);
}

#[test]
fn hazards_and_designs_are_compared_and_have_one_fmea() {
    let desk = Desk::new();
    desk.write("pump.sm", PUMP);
    let line = "explain pump.sm --faults '*_fails' --hazard top --hazard '!down' --const repair=0.001:0.002:0.003 --measure long-run";
    let reports = desk.json(&format!("{line} --fmea fmea.csv"), 0)["reports"].clone();
    let figures = Vec::from_iter(
        (0..4).map(|it| (number(&reports[it]["probability"][0]["value"]) * 1e6).round()),
    );
    assert_eq!(figures, [5e5, 5e5, 2.5e5, 7.5e5]);
    assert_eq!(reports[2]["design"], json!(["repair=0.003"]));
    assert!(
        desk.run(line).stdout.contains("fails with no fault")
            && reports[1]["cut_sets"] == json!([[]])
    );
    assert!(desk.read("fmea.csv").lines().nth(1).unwrap().contains("single point"));
    assert!(desk.run(line).stdout.contains("Comparison"));
    assert!(desk.refusal(&format!("{line} --svg tree.svg")).contains("one hazard"));
}

#[test]
fn a_measure_needs_no_faults() {
    let desk = Desk::new();
    desk.write("pump.sm", PUMP);
    let report = desk.json("explain pump.sm --hazard top --const repair=1 --measure average --every pump_repaired=10 --within 100", 0);
    let expected = 1.0 + (-0.01f64).exp_m1() / 0.01;
    assert!((number(&report["probability"][0]["value"]) / expected - 1.0).abs() < 1e-6);
    assert_eq!(
        (&report["probability"][0]["sil"], &report["causes"][0]["probability"]),
        (&json!(2), &Value::Null)
    );
}

#[test]
fn what_cannot_be_meant_is_refused_in_plain_words() {
    let desk = Desk::new();
    for (options, words) in [
        ("--faults pipe_fail", "fits `pipe_fail`"),
        ("--measure average", "needs a finite mission time"),
        ("--measure long-run --within 5", "has no mission time"),
        ("--within 5 --every proof_test=0", "times above 0"),
        ("--within 5 --every pipe_fails=1", "is a fault"),
        ("--within 5 --every nothing=1", "fits `nothing`"),
        ("--hide switches", "does not go with --faults"),
        ("--engine simulation", "a finite mission time"),
    ] {
        let refusal = desk.refusal(&format!("{COOLING} --hazard no_trip {options}"));
        assert!(refusal.contains(words), "{options}: {refusal}");
    }
    let promela =
        "explain examples/causes/railroad.pml --hazard deadlock --faults '*' --measure at";
    assert!(desk.refusal(promela).contains("rates or probabilities"));
}

#[test]
fn an_estimate_depends_on_the_seed_alone() {
    let desk = Desk::new();
    let line =
        format!("{COOLING} --hazard no_trip --within 100 --engine simulation --accuracy 0.1");
    let figure = |options: &str| desk.json(&format!("{line} {options}"), 0)["probability"].clone();
    assert_eq!(figure("--threads 1"), figure("--threads 3"));
    assert_ne!(figure("--seed 1"), figure("--seed 2"));
}

#[test]
fn a_promela_statement_is_a_fault_and_may_repeat() {
    let desk = Desk::new();
    let model = "byte losses; bool armed = true, gave_up;
        active proctype line() { do :: losses < 3 -> lost: losses++ :: losses = 0 :: losses == 3 && !armed -> gave_up = true od }
        active proctype guard() { true -> stuck: armed = false }";
    desk.write("link.pml", model);
    let report = desk.json("explain link.pml --hazard gave_up --faults line:lost,guard:stuck", 0);
    assert_eq!(
        (&report["cut_set_counts"], &report["verdict"]),
        (&json!([0, 0, 0, 1]), &json!("violated"))
    );
    let without =
        desk.json("explain link.pml --hazard gave_up --faults line:lost --without guard:stuck", 0);
    assert_eq!((&without["cut_set_counts"], &without["verdict"]), (&json!([]), &json!("holds")));
}

#[test]
fn a_controller_s_input_is_a_fault_whichever_rule_names_the_step() {
    let desk = Desk::new();
    let program = "extern _Bool door(void), sensor_fault(void); extern int relay_fault(void);
        int misses; _Bool welded, heating, open, unsafe;
        int main(void) { for (;;) {
            open = door();
            if (relay_fault()) welded = 1;
            if (sensor_fault()) { if (misses < 2) misses++; } else misses = 0;
            if (misses < 2) heating = !open;
            if (welded) heating = 1;
            unsafe = heating && open;
        } }";
    desk.write("oven.c", program);
    let report = desk.json("explain oven.c --hazard unsafe --faults '*_fault'", 0);
    assert_eq!(report["cut_sets"], json!([["relay_fault"], ["sensor_fault", "sensor_fault"]]));
}

#[test]
fn under_a_limit_the_report_says_how_far_the_sets_are_complete() {
    let desk = Desk::new();
    let model = "int wear; bool a, b; active proctype p() { do :: true -> x: a = true :: true -> y: b = true :: true -> z: wear++ od }";
    desk.write("wear.pml", model);
    let report = desk
        .json("explain wear.pml --hazard 'a && b || wear < 0' --faults p:x,p:y,p:z --timeout 1", 3);
    assert_eq!(
        (&report["cut_set_counts"], &report["all_minimal_found"]),
        (&json!([0, 1]), &json!(false))
    );
    assert!(number(&report["complete_up_to"]) >= 2.0);
}
