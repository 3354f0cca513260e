//! The commands for rule systems, on the examples.

use serde_json::json;

use crate::{Desk, ids};

const LIFT: &str = "examples/rules/lift.c --properties examples/rules/lift.ltl";

#[test]
fn each_planted_bug_is_found_and_all_else_is_certified() {
    let desk = Desk::new();
    for (arguments, violated) in [
        (LIFT, "runaway ltl_0"),
        ("examples/rules/Lift.java --properties examples/rules/lift.ltl", "runaway ltl_0"),
        ("examples/rules/lift.c -D FIXED --properties examples/rules/lift.ltl", ""),
        ("examples/rules/press.c --properties examples/rules/press.ltl", "ltl_0"),
        ("examples/rules/boiler.c --scan scan --properties examples/rules/boiler.ltl", "ltl_0"),
    ] {
        let report =
            desk.json(&format!("check {arguments} --certify"), i32::from(!violated.is_empty()));
        assert_eq!(
            (ids(&report, "violated"), ids(&report, "unknown")),
            (violated.into(), String::new())
        );
        assert_eq!(report.get("warnings"), None);
    }
}

#[test]
fn a_trace_has_named_inputs_outputs_lines_and_changes() {
    let desk = Desk::new();
    let report = desk.json(&format!("check {LIFT} --only runaway"), 1);
    let result = &report["results"][0];
    assert_eq!(result["inputs"], json!(["CALL_UP", "ARRIVED", "OPEN_BUTTON", "CLOSE_BUTTON"]));
    let step = &result["trace"]["steps"][2];
    assert_eq!(step["outputs"], json!(["DOOR_OPENS"]));
    assert_eq!(
        step["changes"],
        json!([{"variable": "door_open", "value": "true"}, {"variable": "state", "value": "LOADING"}])
    );
    let (source, line) =
        (desk.read("examples/rules/lift.c"), step["location"]["line"].as_u64().unwrap());
    assert!(source.lines().nth(line as usize).unwrap().contains("The bug"));
}

#[test]
fn a_stored_report_replays_until_the_bug_is_fixed() {
    let desk = Desk::new();
    desk.run(&format!("check {LIFT} --json report.json"));
    assert_eq!(ids(&desk.json("replay report.json", 1), "violated"), "runaway ltl_0");
    desk.write(
        "fixed.c",
        desk.read("examples/rules/lift.c").replace("#ifndef FIXED", "#ifdef FIXED"),
    );
    let report = desk.json("replay report.json --on fixed.c", 0);
    assert_eq!(ids(&report, "holds"), "runaway ltl_0");
    assert_eq!(
        report["warnings"],
        json!(["warning: fixed.c is not as it was when the report was made"])
    );
}

#[test]
fn typed_inputs_go_by_name_or_by_value() {
    let desk = Desk::new();
    assert_eq!(
        ids(&desk.json("replay examples/rules/lift.c CALL_UP 3 OPEN_BUTTON 5", 1), "violated"),
        "runaway"
    );
    let harmless = desk.json("replay examples/rules/Lift.java --inputs OPEN_BUTTON,EMERGENCY", 0);
    assert_eq!(harmless["results"][0]["trace"]["steps"][1]["outputs"], json!(["ALARM"]));
    assert!(
        desk.refusal("replay examples/rules/lift.c CALLUP").contains("the nearest is `CALL_UP`")
    );
}

#[test]
fn rules_and_diff_work_on_all_the_controllers() {
    let desk = Desk::new();
    for file in ["lift.c", "Lift.java", "press.c"] {
        assert_eq!(ids(&desk.json(&format!("rules examples/rules/{file}"), 0), "violated"), "");
    }
    let boiler = desk.json("rules examples/rules/boiler.c --scan scan", 1);
    assert_eq!(ids(&boiler, "violated"), "overlaps overlap:29:33");
    let lifts = desk.json("diff examples/rules/Lift.java examples/rules/lift.c -D FIXED", 1);
    assert_eq!(lifts["results"][0]["inputs"], json!(["CALL_UP", "ARRIVED", "OPEN_BUTTON"]));
    desk.json("diff examples/rules/Lift.java examples/rules/lift.c", 0);
    desk.json("diff examples/rules/boiler.c examples/rules/boiler.c --scan scan", 0);
    desk.write("press.c", desk.read("examples/rules/press.c").replace("CAPACITY 2", "CAPACITY 3"));
    assert_eq!(
        desk.json("diff examples/rules/press.c press.c", 1)["results"][0]["inputs"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn the_inputs_of_a_scanned_java_method_have_the_values_of_their_types() {
    let desk = Desk::new();
    desk.write(
        "S.java",
        "class S { enum Key { UP, DOWN } int level;
           void keys(Key key) {
             if (key != Key.UP && key != Key.DOWN) throw new IllegalStateException(\"error_1\");
             if (key == Key.DOWN) throw new IllegalStateException(\"error_2\"); }
           void words(String a, String b) { if (a.equals(b)) level = 1; }
           void objects(S other) { level = other.level; } }",
    );
    let report = desk.json("check S.java --scan keys", 1);
    assert_eq!(
        (ids(&report, "holds"), ids(&report, "violated")),
        ("error_1".into(), "error_2".into())
    );
    for (method, words) in [("words", "both"), ("objects", "`other` is not a number")] {
        let outcome = desk.run(&format!("check S.java --scan {method}"));
        assert!(outcome.stderr.contains(words), "{method}: {}", outcome.stderr);
    }
}

#[test]
fn an_unknown_atom_is_refused_with_the_nearest_name() {
    let message = Desk::new().refusal("check examples/rules/lift.c --property 'G !ALRAM'");
    assert!(message.contains("nearest name is `ALARM`"), "{message}");
}

#[test]
fn the_report_does_not_depend_on_the_number_of_threads() {
    let desk = Desk::new();
    desk.run("generate g.c --states 200 --arithmetic --counters 2");
    let [one, four] = [1, 4]
        .map(|n| desk.json(&format!("check g.c --properties g-properties.txt --threads {n}"), 1));
    assert_eq!(one["results"], four["results"]);
}
