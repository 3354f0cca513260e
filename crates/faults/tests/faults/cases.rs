//! Models whose answers are known in closed form.

use wherefore_faults::{Method, Period, Question};
use wherefore_system::Failure;
use wherefore_system::safety::{Measure, NodeKind};

use crate::{analysed, assert_close, attempt, counts};

fn within(time: f64) -> impl Fn(&mut Question<'_>) {
    move |question| question.times = vec![Some(time)]
}

/// A module `NAME` that fails at this rate, with more commands.
fn unit(name: &str, rate: f64, more: &str) -> String {
    let more = more.replace('$', name);
    format!(
        "module m_{name} {name} : bool; [{name}_fails] !{name} -> {rate:e} : ({name}'=true); {more} endmodule\n"
    )
}

/// Pairs of units that wait for one crew, so that no part stands alone and the states are too many.
fn crewed(pairs: usize, rate: f64) -> (String, String) {
    let names = Vec::from_iter((0..2 * pairs).map(|it| format!("u{it}")));
    let free = Vec::from_iter(names.iter().map(|it| format!("{it}<2"))).join("&");
    let module = "module m_$ $ : [0..2]; [$_fails] $=0 -> RATE : ($'=1); [$_attended] $=1 & free -> 2 : ($'=2); [$_repaired] $=2 -> 0.2 : ($'=0); endmodule\n";
    let modules = String::from_iter(
        names.iter().map(|it| module.replace('$', it).replace("RATE", &format!("{rate:e}"))),
    );
    let lost =
        Vec::from_iter(names.chunks(2).map(|it| format!("{}>0 & {}>0", it[0], it[1]))).join(" | ");
    (format!("ctmc formula free = {free};\n{modules}"), lost)
}

#[test]
fn cut_sets_are_counted_without_being_listed() {
    let names = |group| (0..10).map(move |it| format!("e{group}_{it}"));
    let modules = String::from_iter((0..21).flat_map(names).map(|it| unit(&it, 0.01, "")));
    let top = Vec::from_iter(
        (0..21).map(|group| format!("({})", Vec::from_iter(names(group)).join("|"))),
    )
    .join("&");
    let (explanation, safety) =
        analysed(&format!("ctmc {modules} label \"top\" = {top};"), within(1.0));
    let (event, group) = (1.0 - (-0.01f64).exp(), 1.0 - (-0.1f64).exp());
    assert_eq!(counts(&safety)[20], format!("1{}", "0".repeat(21)));
    assert_close(explanation.probability[0].value, group.powi(21), 1e-9, "the figure");
    assert_close(safety.listed[0].probability[0].value, event.powi(21), 1e-9, "a set");
    assert_close(
        safety.importance["e3_3_fails"].birnbaum.unwrap(),
        group.powi(20) * (-0.09f64).exp(),
        1e-6,
        "Birnbaum",
    );
    assert_close(
        safety.importance["e3_3_fails"].risk_achievement.unwrap(),
        group.recip(),
        1e-6,
        "achievement",
    );
    assert_eq!(
        (safety.listed.len(), safety.tree.len(), safety.tree[0].kind),
        (100, 232, NodeKind::And)
    );
}

#[test]
fn a_proof_test_at_fixed_times_is_exact_and_keeps_channels_apart() {
    let channel = |name| unit(name, 2e-6, "[test] $ -> 1/8760 : ($'=false); [test] !$ -> true;");
    let modules = String::from_iter(["a", "b", "c"].map(channel));
    let text = format!("ctmc {modules} label \"top\" = (a?1:0)+(b?1:0)+(c?1:0) >= 2;");
    let (explanation, safety) = analysed(&text, |question| {
        (question.measure, question.times) = (Measure::Average, vec![Some(87600.0)]);
        question.periods = vec![Period { event: "test".into(), period: 8760.0, first: 8760.0 }];
    });
    let mean = |count: f64| -(-count * 2e-6 * 8760.0).exp_m1() / (count * 2e-6 * 8760.0);
    assert_close(
        explanation.probability[0].value,
        1.0 - 3.0 * mean(2.0) + 2.0 * mean(3.0),
        1e-6,
        "PFDavg",
    );
    assert_eq!(explanation.probability[0].sil, Some(3));
    assert!(explanation.probability_method.unwrap().starts_with("3 independent parts"));
    assert_eq!(
        (safety.improvements[0].event.as_str(), safety.tree[0].kind),
        ("test", NodeKind::Vote)
    );
    assert_close(safety.improvements[0].saves, 0.747, 0.01, "half the period");
    assert!(safety.faults.iter().all(|fault| fault.latent == Some(true)));
}

#[test]
fn a_latent_fault_of_a_monitor_aggravates_and_closes_the_gap() {
    let repair = "[$_repaired] $ & !watch -> 0.1 : ($'=false);";
    let text = format!(
        "ctmc {}{}{} label \"top\" = a & b;",
        unit("watch", 1e-6, ""),
        unit("a", 2e-5, repair),
        unit("b", 2e-5, repair)
    );
    let (explanation, safety) = analysed(&text, within(50000.0));
    assert_eq!(safety.aggravating, ["watch_fails"]);
    assert_eq!((safety.listed[1].faults.len(), safety.listed[1].extends), (3, Some(0)));
    let (sum, figure) = (safety.cut_set_sum.unwrap(), explanation.probability[0].value);
    assert!(sum.minimal < figure / 10.0);
    assert_close(sum.minimal + sum.further, figure, 0.01, "the sum");
    assert_eq!(explanation.causes[0].absent.len(), 2);
}

#[test]
fn a_cause_has_the_order_of_its_faults_and_the_recovery_that_must_not_come_between() {
    let text = format!(
        "ctmc {} module valve s : [0..2]; [valve_fails] s=0 -> 1e-3 : (s'=watch?2:1); [valve_repaired] s=1 -> 1 : (s'=0); endmodule
         module tank burst : bool; [demand] s=2 -> 0.1 : (burst'=true); endmodule label \"top\" = burst;",
        unit("watch", 1e-4, "[watch_tested] $ -> 0.01 : ($'=false);")
    );
    let cause = &analysed(&text, within(100.0)).0.causes[0];
    assert_eq!(
        (&cause.events[..], &cause.order[..]),
        (&["watch_fails".to_owned(), "valve_fails".into()][..], &[[0, 1]][..])
    );
    assert_eq!(Vec::from_iter(cause.absent.iter().map(|it| it.event.as_str())), ["watch_tested"]);
    assert_eq!(cause.example.trace.steps.len(), 3);
}

#[test]
fn an_interval_covers_a_hazard_behind_two_rare_latent_faults() {
    let (plant, lost) = crewed(12, 1e-9);
    // The pair is found only by a cut set, and the monitors only as faults that aggravate one.
    let pair =
        unit("p", 1e-8, "[p_seen] $ & free & u0=2 -> 1 : ($'=false);") + &unit("q", 1e-8, "");
    let monitors = unit("p", 1e-8, "")
        + &unit("q", 1e-8, "")
        + &unit("a", 1e-3, "[$_repaired] $ & !(p & q) -> 1e9 : ($'=false);")
        + &unit("b", 1e-3, "[$_repaired] $ & !(p & q) -> 1e9 : ($'=false);");
    for (units, top) in [(pair, "p & q"), (monitors, "a & b")] {
        let alone = analysed(
            &format!("ctmc formula free = true; const int u0 = 0; {units} label \"top\" = {top};"),
            within(1e4),
        );
        let (explanation, _) =
            analysed(&format!("{plant}{units} label \"top\" = {lost} | {top};"), |question| {
                (question.times, question.settings.method) =
                    (vec![Some(1e4)], Some(Method::Simulation));
                question.settings.accuracy = 0.02;
            });
        let ([low, high], expected) =
            (explanation.probability[0].interval.unwrap(), alone.0.probability[0].value);
        assert!(
            expected > 1e-9 && low * 0.99 < expected && expected < high * 1.01 && high < 1.05 * low,
            "{low:e} {high:e} {expected:e}"
        );
    }
}

#[test]
fn a_large_stiff_chain_is_solved() {
    // Each unit trips within a millisecond, unless a demand comes first.
    let module = "module m_$ $ : [0..2]; [$_fails] $=0 & !hit -> 1e-5 : ($'=1); [$_trips] $=1 -> 3.6e6 : ($'=2); [$_repaired] $=2 -> 0.1 : ($'=0); endmodule\n";
    let figure = |count: usize| {
        let names = Vec::from_iter((0..count).map(|it| format!("u{it}")));
        let exposed = Vec::from_iter(names.iter().map(|it| format!("({it}=1?1:0)"))).join("+");
        let modules = String::from_iter(names.iter().map(|it| module.replace('$', it)));
        let text = format!(
            "ctmc {modules} module plant hit : bool; [demand] true -> {exposed} : (hit'=true); endmodule label \"top\" = hit;"
        );
        analysed(&text, within(175200.0)).0
    };
    let (one, seven) = (figure(1).probability[0].value, figure(7));
    assert_close(one, 1e-5 * 175200.0 / 3.6e6, 2e-4, "one unit");
    assert_close(seven.probability[0].value, 1.0 - (1.0 - one).powi(7), 1e-6, "seven units");
    assert!(seven.probability_method.unwrap().contains("estimated"));
}

#[test]
fn in_discrete_time_the_steps_of_all_modules_count() {
    let text = "dtmc module a x : [0..2]; [] x=0 -> 0.1 : (x'=1) + 0.9 : true; endmodule
        module b y : bool; [tick] true -> (y'=!y); endmodule label \"top\" = x=1;";
    let (explanation, safety) = analysed(text, |question| {
        (question.faults, question.times) = (vec!["a:(x'=1)".into()], vec![Some(10.0)])
    });
    assert_close(explanation.probability[0].value, 1.0 - 0.95f64.powi(10), 1e-9, "the figure");
    assert_close(safety.listed[0].probability[0].value, 1.0 - 0.95f64.powi(10), 1e-9, "the set");
    assert_close(
        safety.improvements[0].saves,
        1.0 - (1.0 - 0.975f64.powi(10)) / (1.0 - 0.95f64.powi(10)),
        1e-6,
        "halving",
    );
}

#[test]
fn the_long_run_of_independent_parts_is_a_product() {
    let repair = "[$_repaired] $ -> 0.09 : ($'=false);";
    let text = format!(
        "ctmc {}{} label \"top\" = a & b;",
        unit("a", 0.01, repair),
        unit("b", 0.03, repair)
    );
    let (explanation, _) = analysed(&text, |question| question.measure = Measure::LongRun);
    assert_close(explanation.probability[0].value, 0.1 * 0.25, 1e-6, "the figure");
}

#[test]
fn a_step_without_a_meaning_is_refused_only_if_it_can_happen() {
    let (plant, lost) = crewed(12, 1e-4);
    let model = |guard: &str| {
        format!(
            "{plant} module log n : [0..1]; [count] {guard} -> (n'=n+1); endmodule label \"top\" = {lost} | u4=1 & n=1 & u6=1;"
        )
    };
    let ask = |question: &mut Question<'_>| {
        (question.times, question.settings.accuracy) = (vec![Some(10.0)], 0.5)
    };
    assert!(
        matches!(attempt(&model("u0=2 & u2=1 & u8=1 & u10=1"), ask), Err(Failure::Input(error)) if error.message().contains("outside its range"))
    );
    assert_eq!(counts(&analysed(&model("u0=2 & u2=2"), ask).1), ["0", "12"]);
}
