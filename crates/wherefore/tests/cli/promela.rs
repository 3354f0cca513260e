//! Promela models.

use crate::{Desk, ids};

const AIRLOCK: &str = "examples/models/airlock.pml";

#[test]
fn the_airlock_fails_until_it_is_fixed_however_it_is_searched() {
    let desk = Desk::new();
    for options in ["", "--no-reduction", "--search depth", "--threads 1", "--threads 5"] {
        let report = desk.json(&format!("check {AIRLOCK} {options}"), 1);
        assert_eq!(ids(&report, "violated"), "assertions end-states sealed served");
        let report = desk.json(&format!("check {AIRLOCK} -D FIXED {options}"), 1);
        assert_eq!(ids(&report, "holds"), "assertions end-states sealed");
    }
    desk.json(&format!("check {AIRLOCK} -D FIXED --fair"), 0);
}

#[test]
fn stored_traces_replay_until_the_model_changes() {
    let desk = Desk::new();
    desk.write("airlock.pml", desk.read(AIRLOCK));
    let options = "--non-progress --property '<>[] Controller:door == 0'";
    assert_eq!(desk.run(&format!("check airlock.pml {options} --json report.json")).code, 1);
    let all = "assertions end-states sealed served non-progress property_0";
    assert_eq!(ids(&desk.json("replay report.json", 1), "violated"), all);
    desk.write(
        "airlock.pml",
        desk.read(AIRLOCK).replace("is_open[_pid] = true", "is_open[_pid] = false"),
    );
    assert_eq!(
        ids(&desk.json("replay report.json --only assertions,sealed", 3), "unknown"),
        "assertions sealed"
    );
}

#[test]
fn a_typed_formula_can_use_the_macros_of_the_model() {
    let desk = Desk::new();
    desk.write("m.pml", "#define done (x == 2)\nbyte x; init { x++; x++ }");
    let report = desk.json(
        "check m.pml --property '<> done' --property '[] !done' --property 'G (done -> X done)'",
        1,
    );
    assert_eq!(ids(&report, "violated"), "property_1");
    assert!(desk.refusal("check m.pml --property '<> dome'").contains("no variable `dome`"));
    assert!(desk.refusal("check m.pml --const N=1").contains("--const does not apply"));
}

#[test]
fn a_broken_promise_of_exclusive_access_hides_nothing() {
    let desk = Desk::new();
    let model = "chan c = [1] of { bit }; active proctype Owner() { xr c; end: c?_ }
        active proctype Source() { xs c; c!1 }\n active proctype Thief() { end: c?_; assert(false) }";
    desk.write("m.pml", model);
    assert_eq!(ids(&desk.json("check m.pml", 1), "violated"), "assertions");
}

#[test]
fn large_searches_neither_hide_a_deep_error_nor_hold_up_small_ones() {
    let desk = Desk::new();
    let model = "int a, b, c; init { do :: a++ :: b++ :: c++ :: assert(a < 5000 || b + c < 0) od }
        ltl endless { [] (a + b + c >= 0) } ltl quick { [] (a < 3) }";
    desk.write("m.pml", model);
    assert_eq!(
        ids(&desk.json("check m.pml --only assertions --memory 1G", 1), "violated"),
        "assertions"
    );
    let report = desk.json("check m.pml --only endless,quick --memory 100M", 1);
    assert_eq!(
        (ids(&report, "violated"), ids(&report, "unknown")),
        ("quick".into(), "endless".into())
    );
}

#[test]
fn a_model_beyond_the_budget_is_unknown_with_how_far_the_search_came() {
    let desk = Desk::new();
    desk.write(
        "m.pml",
        "int a, b; init { do :: a++ :: b++ :: assert(a + b < 9) :: a < 0 -> break od }",
    );
    for limit in ["--timeout 0.5", "--memory 100M"] {
        let report = desk.json(&format!("check m.pml {limit}"), 1);
        assert_eq!(
            (ids(&report, "violated"), ids(&report, "unknown")),
            ("assertions".into(), "end-states".into())
        );
        assert!(
            report["results"][1]["reason"].as_str().unwrap().contains("states found"),
            "{report}"
        );
    }
}
