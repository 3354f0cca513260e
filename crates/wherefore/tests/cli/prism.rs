//! PRISM models, with values that have closed forms.

use serde_json::Value;

use crate::{Desk, ids};

/// Fails at rate 2, and is then repaired at rate 3 or lost at rate 1.
const UNIT: &str = "ctmc module unit s : [0..2];
    [fail] s=0 -> 2 : (s'=1); [] s=1 -> 3 : (s'=0) + 1 : (s'=2); endmodule
    label \"lost\" = s=2; rewards \"up\" s=0 : 1; endrewards rewards \"failures\" [fail] true : 1; endrewards";
const WALK: &str = "dtmc module walk x : [0..3]; [] x<3 -> 0.25 : (x'=x+1) + 0.75 : true; endmodule
    rewards true : x; endrewards";
const GAME: &str = "mdp module game s : [0..3];
    [safe] s=0 -> 0.5 : (s'=1) + 0.5 : true; [bold] s=0 -> 0.75 : (s'=1) + 0.25 : (s'=2); [wait] s=0 -> (s'=3);
    [] s=3 -> (s'=0); endmodule rewards [safe] true : 3; [bold] true : 1; endrewards";

fn check(model: &str, properties: &[&str], code: i32) -> Value {
    let desk = Desk::new();
    desk.write("m.prism", model);
    desk.write("m.props", properties.join("\n"));
    desk.json("check m.prism --properties m.props", code)
}

#[track_caller]
fn assert_values(model: &str, cases: &[(&str, f64)]) {
    let report = check(model, &cases.iter().map(|case| case.0).collect::<Vec<_>>(), 0);
    for (index, &(query, expected)) in cases.iter().enumerate() {
        let result = &report["results"][index];
        let value = if result["value"] == "inf" {
            f64::INFINITY
        } else {
            result["value"].as_f64().unwrap()
        };
        let error = result["relative_error"].as_f64().unwrap();
        let is_close = value == expected
            || value.is_finite() && (value - expected).abs() <= (error + 1e-12) * value.abs();
        assert!(is_close && error <= 1e-6, "{query}: {value} with error {error}, not {expected}");
    }
}

#[test]
fn continuous_time_queries() {
    let stays = |time: f64| (-2.0 * time).exp();
    assert_values(
        UNIT,
        &[
            ("P=? [ F<=0.5 s=1 ]", 1.0 - stays(0.5)),
            ("P=? [ G<=100 s=0 ]", stays(100.0)),
            ("P=? [ s=0 U[1,2] s=1 ]", stays(1.0) - stays(2.0)),
            ("P=? [ s=0 U>=1 s=1 ]", stays(1.0)),
            ("P=? [ s=0 W<=1 \"lost\" ]", stays(1.0)),
            ("P=? [ G<=1 s=0 ] / P=? [ G<=2 s=0 ]", 1.0 / stays(1.0)),
            ("filter(state, P=? [ X \"lost\" ], s=1)", 0.25),
            ("R{\"up\"}=? [ F \"lost\" ]", 2.0),
            ("R{2}=? [ C ]", 4.0),
            ("T=? [ F P>0.2 [ X \"lost\" ] ]", 0.5),
            ("R=? [ F false ]", f64::INFINITY),
            ("S=? [ \"deadlock\" ]", 1.0),
        ],
    );
    let repaired = UNIT.replace("+ 1 : (s'=2)", "");
    let up = |time: f64| 0.6 + 0.4 * (-5.0 * time).exp();
    assert_values(
        &repaired,
        &[
            ("S=? [ s=0 ]", 0.6),
            ("R{\"failures\"}=? [ S ]", 1.2),
            ("R=? [ I=0.3 ]", up(0.3)),
            ("P=? [ F=0.3 s=0 ]", up(0.3)),
            ("R=? [ C<=2 ]", 1.2 + (1.0 - up(2.0)) / 5.0),
        ],
    );
}

#[test]
fn discrete_time_queries() {
    assert_values(
        WALK,
        &[
            ("P=? [ F<=3 x=3 ]", 1.0 / 64.0),
            ("P=? [ F<3 x=3 ]", 0.0),
            ("P=? [ x=0 U[2,3] x=1 ]", 0.75 * 0.25 + 0.75 * 0.75 * 0.25),
            ("P=? [ G[2,2] x=0 ]", 0.5625),
            ("P=? [ x=1 R x<2 ]", 1.0),
            ("R=? [ I=2 ]", 0.5),
            ("R=? [ C<=3 ]", 0.75),
            ("filter(avg, R=? [ F x=3 ], x>0)", 20.0 / 3.0),
            ("filter(count, P>=1 [ F<=5 x=3 ])", 1.0),
        ],
    );
    assert_values(
        GAME,
        &[
            ("Pmax=? [ F s=1 ]", 1.0),
            ("Pmin=? [ F s=1 ]", 0.0),
            ("Pmax=? [ F<=2 s=1 ]", 0.875),
            ("Pmin=? [ G s!=2 ]", 0.75),
            ("Rmin=? [ F s=1 ]", 6.0),
            ("Rmin=? [ F s=1 | s=2 ]", 1.0),
            ("Rmax=? [ F s=1 ]", f64::INFINITY),
        ],
    );
}

#[test]
fn a_threshold_is_decided_only_where_the_bounds_decide_it() {
    let properties = [
        "\"sure\": P>=1 [ F x=3 ]",
        "\"nearly\": P>=1 [ F<=1000 x=3 ]",
        "\"tie\": P>=0.25 [ X x=1 ]",
        "\"close\": P>0.2499999999 [ X x=1 ]",
        "\"both\": \"sure\" & E [ F x=2 ] & !A [ G x<2 ]",
    ];
    let report = check(WALK, &properties, 1);
    assert_eq!(
        ["holds", "violated", "unknown"].map(|verdict| ids(&report, verdict)),
        ["sure close both", "nearly", "tie"]
    );
}

#[test]
fn composition_decides_which_actions_synchronise() {
    let modules = "dtmc formula is_low = a=0; module A a : [0..1]; [go] is_low -> (a'=1); endmodule
        module B = A [a=b] endmodule";
    for (system, apart) in [
        ("A || B", 0.0),
        ("A ||| B", 1.0),
        ("A / {go} || B", 1.0),
        ("A {go<-on} |[on]| B {go<-on}", 0.0),
    ] {
        let model = format!("{modules} system {system} endsystem");
        assert_values(
            &model,
            &[("P=? [ F a!=b ]", apart), ("P=? [ F a+b=2 ]", 1.0), ("P=? [ X a>b ]", apart / 2.0)],
        );
    }
}

#[test]
fn a_range_gives_a_table_whose_cells_are_those_of_single_runs() {
    let (desk, command) =
        (Desk::new(), "check examples/models/pumps.sm --properties examples/models/pumps.csl");
    let report =
        desk.json(&format!("{command} --const N=2:3,T=0:500:1000 --only loss,safe --csv t.csv"), 1);
    assert_eq!(ids(&report, "holds"), "safe[N=3,T=0] safe[N=3,T=500] safe[N=3,T=1000]");
    let table = desk.read("t.csv");
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((rows.len(), &rows[1][..]), (7, &["2", "0", "0.0", "violated"][..]));
    let single = desk.json(&format!("{command} --const N=3,T=500 --only loss"), 0);
    assert_eq!(single["results"][0]["value"], rows[5][2].parse::<f64>().unwrap());
}

#[test]
fn without_a_property_it_reports_the_size_and_a_way_to_a_deadlock() {
    let desk = Desk::new();
    desk.write("m.sm", UNIT);
    let report = desk.json("check m.sm", 1);
    assert_eq!([&report["statistics"]["states"], &report["statistics"]["transitions"]], [3, 4]);
    let steps = report["results"][0]["trace"]["steps"].as_array().unwrap();
    assert_eq!(steps.iter().map(|step| &step["text"]).collect::<Vec<_>>(), ["fail", "unit:(s'=2)"]);
    desk.write("report.json", report.to_string());
    desk.json("replay report.json", 1);
    desk.write("m.sm", UNIT.replace("endmodule", "[] s=2 -> (s'=0); endmodule"));
    desk.json("replay report.json", 3);
    desk.json("check m.sm", 0);
}

#[test]
fn a_model_without_meaning_is_refused_with_its_line_and_state() {
    let cases = [
        ("[] x<2 -> 0.5 : (x'=x+1) + x/2 : true;", "sum to 0.5", "x=0"),
        ("[] true -> (x'=x+1);", "sets `x` to 3", "x=2"),
        ("[] true -> 2-x : (x'=2) + x-1 : true;", "is -1", "x=0"),
        ("[] x*2000000000>=0 -> (x'=2);", "overflow", "x=2"),
        ("[] mod(3,x)=0 -> true;", "divisor", "x=0"),
        ("[] x -> true;", "expected a Boolean", ""),
        ("[] true -> (x'=x/2);", "expected an integer", ""),
        ("[] y=0 -> true;", "no constant, variable or formula `y`", ""),
        ("z : [0..1] init 2;", "outside its range", ""),
        ("endmodule module n [] true -> (x'=0);", "another module", ""),
        ("endmodule const int K; module n z : [0..K];", "--const K=", ""),
        ("endmodule formula f = !f; module n", "depends on itself", ""),
    ];
    let desk = Desk::new();
    for (line, cause, state) in cases {
        desk.write("m.pm", format!("dtmc module m x : [0..2];\n{line}\nendmodule"));
        let message = desk.refusal("check m.pm");
        assert!(
            message.contains(cause) && message.contains("m.pm:2:") && message.contains(state),
            "{message}"
        );
    }
    desk.write("m.nm", GAME);
    for (options, cause) in [
        ("--property 'P=? [ F s=1 ]'", "depends on the choices"),
        ("--property 'Pmax=? [ G F s=1 ]'", "cannot be nested"),
        ("--property 'Pmax=? [ F \"won\" ]'", "no label"),
        ("--const K=1", "no constant `K`"),
        ("--const K=3:1", "must rise"),
    ] {
        assert!(desk.refusal(&format!("check m.nm {options}")).contains(cause), "{options}");
    }
}
