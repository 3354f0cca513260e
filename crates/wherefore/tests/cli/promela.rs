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
    desk.write("airlock.pml", desk.read(AIRLOCK).replace("is_open[_pid] = true", "false"));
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
fn properties_that_fit_into_the_memory_only_one_by_one_are_all_answered() {
    let desk = Desk::new();
    let formulas =
        (1..=4).map(|bound| format!("ltl f{bound} {{ [] (a + b + pad[0] > -{bound}) }}"));
    let model = "short a, b; byte pad[400];
        init { do :: d_step { a < 249; a++ } :: d_step { b < 249; b++ } :: pad[a] -> pad[b]++ od }";
    desk.write("m.pml", format!("{model} {}", Vec::from_iter(formulas).join(" ")));
    let report = desk.json("check m.pml --only f1,f2,f3,f4 --memory 80M --threads 2", 0);
    assert_eq!(ids(&report, "holds"), "f1 f2 f3 f4");
    assert_eq!(report["statistics"]["states"], 4 * 250 * 250);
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

#[test]
fn a_replay_tells_moved_from_fixed_from_impossible() {
    let desk = Desk::new();
    let model =
        "byte x;\ninit {\n if\n :: skip -> x = 1\n :: skip -> x = 2\n fi;\n assert(x < 2)\n}";
    desk.write("m.pml", model);
    desk.run("check m.pml --json report.json");
    desk.write("m.pml", format!("// A comment.\n{model}"));
    let moved = desk.json("replay report.json", 1);
    assert_eq!(moved["results"][0]["trace"]["steps"][2]["location"]["line"], 8);
    for (old, new) in [("x = 2", "x = 0"), ("x < 2", "x < 3")] {
        desk.write("m.pml", model.replace(old, new));
        let fixed = desk.json("replay report.json", 0);
        assert!(fixed["results"][0]["method"].as_str().unwrap().contains("only the stored trace"));
    }
    desk.write("m.pml", model.replace("assert", "false; assert"));
    let stuck = desk.json("replay report.json", 3);
    assert!(stuck["results"][0]["reason"].as_str().unwrap().contains("at step 3"), "{stuck}");
}

#[test]
fn what_cannot_be_checked_is_unknown_with_its_place_and_stops_nothing_else() {
    let desk = Desk::new();
    desk.write(
        "m.pml",
        "chan c = [1] of { bit }; byte i, a[2];
        init { do :: atomic { c!1; accept: c?1 }; i = 2 od }
        trace { do :: c!1; c?1 od }
        ltl waits { [] !timeout } ltl beyond { [] (a[i] == 0) } ltl fine { [] (i < 3) }",
    );
    let report = desk.json("check m.pml", 3);
    assert_eq!(ids(&report, "holds"), "assertions end-states fine");
    assert_eq!(ids(&report, "unknown"), "acceptance trace waits beyond");
    for (index, line) in [(2, 2), (3, 3), (4, 4), (5, 4)] {
        assert!(
            report["results"][index]["reason"]
                .as_str()
                .unwrap()
                .starts_with(&format!("m.pml:{line}: "))
        );
    }
}

#[test]
fn a_formula_that_is_slow_to_translate_starves_no_other_property() {
    let desk = Desk::new();
    let slow = Vec::from_iter((0..25).map(|value| format!("[] (x != {value})"))).join(" || ");
    let properties = format!("ltl slow {{ {slow} }} ltl quick {{ [] (x < 7) }}");
    desk.write("m.pml", format!("byte x; init {{ do :: x++; assert(x != 40) od }} {properties}"));
    let report = desk.json("check m.pml --timeout 1.5 --memory 1G", 1);
    assert!(["assertions", "quick"].iter().all(|id| ids(&report, "violated").contains(id)));
}

#[test]
fn a_vacuous_holds_has_doubts() {
    let desk = Desk::new();
    desk.write(
        "m.pml",
        "byte x; active [2] proctype P() {
         if :: x > 5 -> assert(x > 9) :: x > 6 -> assert(false) :: else -> x++ fi; L: assert(x > 0) }
         ltl idle { [] (x == 7 -> <> (x == 0)) } ltl busy { [] (x == 1 -> <> (x == 2)) }
         ltl which { [] (P@L -> x > 0) }",
    );
    let report = desk.json("check m.pml", 0);
    let doubts = |index: usize| report["results"][index]["doubts"].to_string();
    assert_eq!(doubts(0), "[\"m.pml:2: no run reaches this assertion\"]");
    assert_eq!([doubts(2), doubts(3)], ["[\"the trigger `x == 7` never occurs\"]", "null"]);
    assert!(doubts(4).contains("several processes"));
    desk.json("check m.pml --strict", 3);
}

#[test]
fn traces_that_do_not_fit_are_left_out_but_their_verdicts_stay() {
    let desk = Desk::new();
    let formulas = "ltl long { [] (x < 40000) } ltl short_one { [] (x < 3) }";
    desk.write("m.pml", format!("int x; init {{ do :: x++ od }} {formulas}"));
    let report = desk.json("check m.pml --only long,short_one --memory 70M", 1);
    assert_eq!(ids(&report, "violated"), "long short_one");
    assert!(
        report["results"][0]["warnings"][0]["message"].as_str().unwrap().contains("40000 steps")
    );
    assert_eq!(report["results"][1]["trace"]["breaking_step"], 2);
}
