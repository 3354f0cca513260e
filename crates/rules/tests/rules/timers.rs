//! Controllers with timers: each engine on the circuit against plain search, and what only some can do.

use fastrand::Rng;
use wherefore_report::Finding;
use wherefore_rules::{CheckOptions, Engine, Symbolic, check, replay_stored};
use wherefore_system::{Budget, Results, Verdict};
use wherefore_testing::seeds;

use crate::{Case, findings_in, verdicts};

/// Two inputs are read in each step.
fn controller(globals: &str, body: &str) -> String {
    format!(
        "extern _Bool pin(int);\n{globals}\n\
         int main(void) {{ for (;;) {{ _Bool a = pin(0), b = pin(1);\n{body}\n}} }}\n"
    )
}

/// Two units with three modes and a timer each, and a count of those that are busy, which a rule may forget.
fn random_controller(rng: &mut Rng) -> String {
    let mut body = String::new();
    for (unit, other) in [("p", "q"), ("q", "p")] {
        body += &format!("switch ({unit}) {{\n");
        for mode in 0..3 {
            body += &format!("case {mode}:");
            for _ in 0..rng.usize(1..=2) {
                let (limit, next) = (rng.u32(2..14), (mode + rng.i32(1..3)) % 3);
                let guard = match rng.u8(..7) {
                    0 | 1 => rng.choice(["a", "b", "!a", "a && !b"]).unwrap().into(),
                    2 => format!("a && {other} == {}", rng.u8(..3)),
                    3 => format!("b && ++t{unit} >= {limit}"),
                    4 => format!("t{other} == {}", limit / 2),
                    _ => format!("++t{unit} >= {limit}"),
                };
                let change =
                    (i32::from(next != 0) - i32::from(mode != 0)) * i32::from(rng.u8(..12) > 0);
                body += &format!(
                    " if ({guard}) {{ {unit} = {next}; t{unit} = 0; busy += {change}; break; }}"
                );
            }
            body += " break;\n";
        }
        body += "}\n";
    }
    controller(
        "int p, q; unsigned char tp, tq; signed char busy; _Bool pressed;",
        &(body + "if (busy < -3 || busy > 5) busy = 0; pressed = b;"),
    )
}

fn random_formula(rng: &mut Rng) -> String {
    let [x, y] = [(); 2].map(|()| rng.u8(..3));
    match rng.u8(..9) {
        0 => format!("G (p == {x} -> q != {y})"),
        1 => "G (p != 0 -> busy > 0)".into(),
        2 => "G (p == 0 && q == 0 -> busy == 0)".into(),
        3 => format!("G (p == {x} && q == {y} -> tp <= tq + {})", rng.u8(..9)),
        4 => format!("G F (p == {x} || q == {y})"),
        5 => format!("(G F pressed) -> G (q == {x} -> (q == {x} U q != {x}))"),
        6 => format!("F G (p != {x}) || G F (q == {y})"),
        _ => format!("G (p == {x} -> F (p != {x}))"),
    }
}

/// What one engine has decided within some seconds' work.
fn by(engine: Engine, case: &Case, work: u64) -> Vec<Finding> {
    let ((system, properties), results) = (case.load(), Results::default());
    let (options, budget) =
        (CheckOptions { engine: Some(engine), certify: false }, Budget::unlimited());
    let outcome = check(&system, &properties, &options, &budget.part_of_work(work), &results);
    assert!(matches!(outcome, Ok(()) | Err(wherefore_system::Failure::Stopped(_))), "{outcome:?}");
    findings_in(&results)
}

const SECOND: u64 = 1_000_000_000;
const LEMMAS: Engine = Engine::Symbolic(Symbolic::Lemmas);
const RANDOM: Engine = Engine::Symbolic(Symbolic::Random);

#[test]
fn each_engine_gives_the_verdicts_of_plain_search() {
    let (mut asked, mut missed, mut ranked) = (0, 0, 0);
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let (text, formulas) = (random_controller(rng), [(); 5].map(|()| random_formula(rng)));
        let formulas = formulas.each_ref().map(String::as_str);
        let case = Case::of(&text, &formulas);
        let expected = by(Engine::Search, &case, u64::MAX);
        assert!(!verdicts(&expected).contains('?'), "seed {seed}");
        for engine in Symbolic::FOR_CONTROLLERS.into_iter().filter(|&it| it != Symbolic::Diagrams) {
            let work = if engine == Symbolic::Lemmas { 5 * SECOND } else { SECOND / 16 };
            for (found, expected) in by(Engine::Symbolic(engine), &case, work).iter().zip(&expected)
            {
                let is_decided = matches!(found.verdict, Some(Verdict::Holds | Verdict::Violated));
                let about = format!("seed {seed}, {engine:?}, {}: {formulas:?}\n{text}", found.id);
                assert!(!is_decided || found.verdict == expected.verdict, "{about}");
                if engine == Symbolic::Lemmas
                    || (engine == Symbolic::Random && expected.trace.is_some())
                {
                    (asked, missed) = (asked + 1, missed + usize::from(!is_decided));
                }
                ranked +=
                    usize::from(found.method.as_ref().is_some_and(|it| it.contains("ranking")));
            }
        }
    }
    assert!(missed * 10 <= asked && ranked > 0, "{missed} of {asked} missed, {ranked} ranked");
}

#[test]
fn long_timers_are_proved_without_counting_through_them() {
    let globals = "int mode; unsigned short wait, held; unsigned now, since; _Bool on;";
    let body = "now += 10;
        if (!a) held = 0; else if (held < 30000) held++;
        if (mode == 0 && a) { mode = 1; wait = 0; }
        else if (mode == 1 && !a) mode = 0;
        else if (mode == 1 && ++wait >= 30000) { mode = 2; since = now; }
        else if (mode == 2 && (!a || now - since >= 500000)) mode = 0;
        on = mode == 2;";
    let formulas = ["G (on -> held >= 30000)", "G (mode == 1 -> F mode != 1)", "G (on -> F !on)"];
    let found = by(LEMMAS, &Case::of(&controller(globals, body), &formulas), 20 * SECOND);
    assert_eq!(verdicts(&found), "ltl_0+ ltl_1+ ltl_2+");
    for (finding, rank) in found[1..].iter().zip(["`wait`", "`now - since`"]) {
        assert!(finding.method.as_ref().unwrap().contains(rank), "{finding:?}");
    }
}

#[test]
fn a_counter_is_proved_to_equal_a_sum() {
    let body = "for (int i = 11; i > 0; i--) if (a && full[i - 1] && !full[i]) { full[i] = 1; full[i - 1] = 0; }
        if (b && full[11]) { full[11] = 0; count--; }
        if (a && !b && !full[0]) { full[0] = 1; count++; }";
    let text = controller("_Bool full[12]; unsigned char count;", body);
    let found = by(LEMMAS, &Case::of(&text, &["G (full[11] -> count > 0)"]), 20 * SECOND);
    assert_eq!(found.last().unwrap().verdict, Some(Verdict::Holds));
}

#[test]
fn a_deep_violation_is_folded_and_replays() {
    let body = "if (!a || b) wait = 0; else if (++wait == 20000) { wait = 0; stage++; }";
    let text = controller("unsigned short wait; unsigned char stage;", body);
    let case = Case::of(&text, &["G (stage < 2)"]);
    let found = by(RANDOM, &case, 20 * SECOND).remove(0);
    let trace = found.trace.unwrap();
    assert_eq!(trace.steps.iter().map(|step| step.count()).sum::<usize>(), 40_000);
    assert!(trace.steps.len() < 12, "{trace:?}");
    assert_eq!(trace.breaking_step, Some(trace.steps.len() - 1));
    assert_eq!(found.inputs.unwrap().len(), 80_000);

    let replay = |text: &str| {
        let (system, properties) = Case { text, ..Case::of("", case.formulas) }.load();
        replay_stored(&system, &properties[0], &trace, &Budget::unlimited()).unwrap().verdict()
    };
    assert_eq!(replay(&text), Some(Verdict::Violated));
    assert_eq!(replay(&text.replace("20000", "20001")), Some(Verdict::Holds));
}

#[test]
fn a_loop_of_inputs_is_repeated_until_a_counter_wraps() {
    let body = "if (mode == 0 && a) { mode = 1; open++; wait = 0; }
        else if (mode == 1 && b) { mode = 0; open--; }
        else if (mode == 1 && ++wait >= 20) mode = 0;";
    let text = controller("int mode; unsigned char open, wait;", body);
    let found = by(RANDOM, &Case::of(&text, &["G (mode == 1 -> open > 0)"]), 20 * SECOND);
    assert_eq!(verdicts(&found), "ltl_0-");
}
