//! Bounded and past operators on each engine, against all short runs of a machine that the test
//! itself runs.

use std::time::Duration;

use fastrand::Rng;
use wherefore_ltl::{FIRST_OF_STEP, Formula, LAST_OF_STEP, holds_on_lasso, is_bad_prefix};
use wherefore_report::Finding;
use wherefore_rules::{CheckOptions, Engine, Property, RuleSystem, Symbolic, check};
use wherefore_system::{Budget, Failure, Limits, Results, Verdict};
use wherefore_testing::seeds;

use crate::{Case, findings_in, looping, verdicts};

const STATES: usize = 4;
/// All runs of so many steps are tried.
const DEPTH: usize = 7;
const IC3: Engine = Engine::Symbolic(Symbolic::Ic3);

#[derive(Clone, Copy)]
struct Move {
    /// `None` ends the run, in state 0.
    next: Option<usize>,
    lines: &'static [&'static str],
}

struct Machine {
    has_banner: bool,
    /// By state and input.
    moves: [[Move; 2]; STATES],
}

impl Machine {
    fn random(rng: &mut Rng) -> Self {
        const LINES: [&[&str]; 5] = [&[], &[], &["ack"], &["log"], &["log", "ack"]];
        let (has_banner, may_end) = (rng.bool(), rng.u8(..3) == 0);
        let mut one = || Move {
            next: (!may_end || rng.u8(..5) > 0).then(|| rng.usize(..STATES)),
            lines: LINES[rng.usize(..LINES.len())],
        };
        let mut moves = [(); STATES].map(|()| [one(), one()]);
        moves[STATES - 1][1].lines = &["ack"];
        Self { has_banner, moves }
    }

    fn text(&self) -> String {
        let rule = |at: usize| {
            let Move { next, lines } = self.moves[at / 2][at % 2];
            let prints = String::from_iter(lines.iter().map(|it| format!("puts(\"{it}\"); ")));
            let next = next.map_or("s = 0; return 0".into(), |it| format!("s = {it}"));
            format!("if (s == {} && go == {}) {{ {prints}{next}; }} else\n", at / 2, at % 2)
        };
        format!(
            "#include <stdio.h>\nextern _Bool sense(void);\n_Bool go; unsigned char s;\n\
             int main(void) {{ {} for (;;) {{ go = sense();\n{} {{}} }} }}\n",
            if self.has_banner { "puts(\"log\");" } else { "" },
            String::from_iter((0..2 * STATES).map(rule)),
        )
    }

    /// The valuations of each step, the first of which is what comes before the loop; the state after
    /// each; and the valuation of the silence, if the run ends.
    fn run(&self, formula: &Formula, inputs: &[bool]) -> (Vec<Vec<u64>>, Vec<usize>, Option<u64>) {
        let valuation = |go: bool, s: usize, line: &str| -> u64 {
            let holds = |text: &str| match text {
                "go" => go,
                "s == 1" => s == 1,
                "s >= 2" => s >= 2,
                _ => text == line,
            };
            (0..).zip(formula.atoms()).map(|(bit, it)| u64::from(holds(&it.text)) << bit).sum()
        };
        let banner = Vec::from_iter(self.has_banner.then(|| valuation(false, 0, "log")));
        let (mut steps, mut states) = (vec![banner], vec![0]);
        for &go in inputs {
            let before = states[states.len() - 1];
            let Move { next, lines } = self.moves[before][usize::from(go)];
            let mut step = vec![valuation(go, before, "") | FIRST_OF_STEP];
            step.extend(lines.iter().map(|line| valuation(go, next.unwrap_or(0), line)));
            *step.last_mut().unwrap() |= LAST_OF_STEP;
            steps.push(step);
            match next {
                Some(next) => states.push(next),
                None => {
                    return (
                        steps,
                        states,
                        Some(valuation(go, 0, "") | FIRST_OF_STEP | LAST_OF_STEP),
                    );
                }
            }
        }
        (steps, states, None)
    }

    /// Whether the run, or a loop at its end, keeps the assumption and violates the formula.
    fn violates(&self, formula: &Formula, assumption: Option<&Formula>, inputs: &[bool]) -> bool {
        let (steps, states, silence) = self.run(formula, inputs);
        let assumed = assumption.map(|it| (it, self.run(it, inputs).0));
        if assumed.as_ref().is_some_and(|(it, steps)| is_bad_prefix(it, &steps.concat())) {
            return false;
        } else if let Some(silence) = silence {
            return !holds_on_lasso(formula, &steps.concat(), &[silence]);
        }
        let holds = |formula: &Formula, steps: &[Vec<u64>], start: usize| {
            holds_on_lasso(formula, &steps[..=start].concat(), &steps[start + 1..].concat())
        };
        let mut starts = (0..inputs.len()).filter(|&it| states[it] == states[inputs.len()]);
        is_bad_prefix(formula, &steps.concat())
            || starts.any(|start| {
                !holds(formula, &steps, start)
                    && assumed.as_ref().is_none_or(|(it, steps)| holds(it, steps, start))
            })
    }

    fn has_violation(&self, formula: &Formula, assumption: Option<&Formula>) -> bool {
        (2..2_usize << DEPTH).any(|code| {
            let inputs = Vec::from_iter((0..code.ilog2()).map(|bit| code >> bit & 1 == 1));
            self.violates(formula, assumption, &inputs)
        })
    }
}

fn bounds(rng: &mut Rng) -> String {
    let low = [0, 0, 0, 1, 2, 5][rng.usize(..6)];
    format!("[{low},{}]", low + rng.usize(..4))
}

fn past(rng: &mut Rng, depth: u8) -> String {
    let window = if rng.bool() { bounds(rng) } else { String::new() };
    match rng.u8(..if depth == 0 { 1 } else { 9 }) {
        0..3 => {
            let atom = ["go", "ack", "(s == 1)", "(s >= 2)"][rng.usize(..4)];
            format!("{}{atom}", if rng.bool() { "!" } else { "" })
        }
        3 => format!("({} || {})", past(rng, depth - 1), past(rng, depth - 1)),
        4 | 5 => format!("Y {}", past(rng, depth - 1)),
        6 => format!("O{window} {}", past(rng, depth - 1)),
        7 => format!("H{window} {}", past(rng, depth - 1)),
        _ => format!("({} S{window} {})", past(rng, depth - 1), past(rng, depth - 1)),
    }
}

fn future(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(..if depth == 0 { 1 } else { 10 }) {
        0 => past(rng, 1),
        1..4 => format!("F{} {}", bounds(rng), future(rng, depth - 1)),
        4 | 5 => format!("G{} {}", bounds(rng), future(rng, depth - 1)),
        6 => format!("({} U{} {})", past(rng, 0), bounds(rng), future(rng, depth - 1)),
        7 => format!("({} || {})", future(rng, depth - 1), future(rng, depth - 1)),
        8 => format!("X {}", future(rng, depth - 1)),
        _ => format!("F {}", future(rng, depth - 1)),
    }
}

fn requirement(rng: &mut Rng) -> String {
    match rng.u8(..6) {
        0 => future(rng, 2),
        1 => format!("G ({} -> {})", future(rng, 1), future(rng, 1)),
        2 => format!("G ({} -> {})", past(rng, 1), future(rng, 2)),
        _ => format!("G ({} -> {})", past(rng, 2), future(rng, 1)),
    }
}

/// Random runs never end where they find nothing.
fn run(engine: Engine, system: &RuleSystem, properties: &[Property]) -> Vec<Finding> {
    let (options, results) =
        (CheckOptions { engine: Some(engine), certify: false }, Results::default());
    let time = (engine.name() == "random").then_some(Duration::from_millis(500));
    let outcome =
        check(system, properties, &options, &Budget::new(Limits { time, memory: None }), &results);
    assert!(matches!(outcome, Ok(()) | Err(Failure::Stopped(_))), "{outcome:?}");
    findings_in(&results)
}

#[test]
fn every_engine_agrees_with_the_direct_evaluation_of_all_short_runs() {
    const ASSUMPTIONS: [&str; 4] = [
        "G (go -> F[1,2] !go)",
        "G (go -> !O[2,3] go)",
        "G (G[0,1] !go -> F[0,3] go)",
        "G F G[0,1] go",
    ];
    let mut counts = [0; 2];
    for seed in seeds(24) {
        let rng = &mut Rng::with_seed(seed + (7 << 32));
        let (machine, texts) = (Machine::random(rng), [(); 5].map(|()| requirement(rng)));
        let (text, texts) = (machine.text(), texts.each_ref().map(String::as_str));
        let assumptions = &Vec::from_iter(ASSUMPTIONS.get(rng.usize(..10)).copied());
        let about = format!("seed {seed}: {texts:?} under {assumptions:?}\n{text}");
        let (system, properties) = Case { assumptions, ..Case::of(&text, &texts) }.load();
        let assumed = Case::of(&text, assumptions).load().1;
        let assumption = assumed.first().and_then(Property::formula);
        let expected = run(Engine::Search, &system, &properties);
        for (property, found) in properties.iter().zip(&expected) {
            let formula = property.formula().unwrap();
            let is_short = found.trace.as_ref().is_some_and(|it| it.steps.len() < DEPTH);
            let is_violated = machine.has_violation(formula, assumption);
            let verdict = if is_violated || (found.trace.is_some() && !is_short) {
                Verdict::Violated
            } else {
                Verdict::Holds
            };
            assert_eq!(found.verdict, Some(verdict), "{}, {about}", found.id);
            counts[usize::from(is_violated)] += 1;
        }
        for engine in Engine::all().filter(|&it| it != Engine::Search) {
            // The others need not end where a property holds.
            let is_complete = matches!(engine, Engine::Abstraction | IC3);
            let may_give_up = matches!(engine.name(), "random" | "lemmas" | "directed");
            let both = properties.iter().cloned().zip(expected.iter().cloned());
            // A diagram of the copies that lassos need is too large.
            let is_due = |(property, found): &(Property, Finding)| match engine {
                Engine::Symbolic(Symbolic::Diagrams) => {
                    property.formula().is_some_and(Formula::is_safety) && found.id == "ltl_0"
                }
                _ => is_complete || found.trace.is_some(),
            };
            let (due, expected): (Vec<_>, Vec<_>) = both.filter(is_due).unzip();
            for (found, expected) in run(engine, &system, &due).iter().zip(&expected) {
                let is_decided = matches!(found.verdict, Some(Verdict::Holds | Verdict::Violated));
                if is_decided || !may_give_up {
                    let about = format!("{}, {engine:?}, {:?}, {about}", found.id, found.reason);
                    assert_eq!(found.verdict, expected.verdict, "{about}");
                    assert!(found.doubts.iter().all(|it| expected.doubts.contains(it)), "{about}");
                }
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 3), "{counts:?}");
}

/// What listing and a circuit both say.
fn decided(case: &Case) -> Vec<Finding> {
    let (system, properties) = case.load();
    let [listed, found] = [Engine::Search, IC3].map(|engine| run(engine, &system, &properties));
    assert_eq!(verdicts(&listed), verdicts(&found), "{:?}", case.formulas);
    assert!(listed.iter().zip(&found).all(|(a, b)| a.doubts == b.doubts), "{listed:?}{found:?}");
    found
}

#[test]
fn steps_are_counted_whatever_they_print() {
    let formulas = [
        "G (go -> F[2,2] c)",
        "G (go -> F[0,1] b)",
        "G (b <-> Y Y go)",
        "G[0,0] !b",
        "G (go -> F[0,0] c)",
    ];
    for prints in ["", "puts(\"x\");", "puts(\"x\"); if (a) puts(\"y\");"] {
        let text = format!(
            "#include <stdio.h>\n_Bool sense(void); _Bool go, a, b, c;\nint main(void) {{ {prints}\n\
             for (;;) {{ go = sense(); b = a; c = a || c; a = go; {prints} }} }}"
        );
        // A line sees the variables after its step, and so one step before the next input does.
        let early = if prints.is_empty() { '-' } else { '+' };
        let expected = format!("ltl_0+ ltl_1{early} ltl_2+ ltl_3+ ltl_4-");
        assert_eq!(verdicts(&decided(&Case::of(&text, &formulas))), expected, "{prints}");
    }
}

#[test]
fn a_deadline_is_missed_after_the_program_has_ended_but_not_after_its_input() {
    let formulas = ["G (asked -> F[0,9] done)", "G (asked -> G[12,12] !asked)"];
    let body = "done = asked; asked = input == 1; if (asked && done) { done = 0; return 0; }";
    let text = looping("_Bool asked, done;", body);
    assert_eq!(verdicts(&decided(&Case::of(&text, &formulas))), "ltl_0- ltl_1-");
    let text = "#include <stdio.h>\nint main(void) { int x, last = 0;\n\
        while (scanf(\"%d\", &x) == 1) { if (last) puts(\"ack\"); last = 0; if (x == 1) last = 1; } puts(\"bye\"); }";
    assert_eq!(verdicts(&decided(&Case::of(text, &["G (last -> F[0,0] ack)"]))), "ltl_0+");
}

#[test]
fn an_assumed_deadline_counts_in_the_step_that_misses_it() {
    let text = "#include <assert.h>\n_Bool sense(void); _Bool ack; int n;\n\
        int main(void) { for (;;) { ack = sense(); n = ack ? 0 : n + 1; assert(n < 3); } }";
    for (assumption, expected) in [("G F[0,2] ack", "assert:3+"), ("G F[0,3] ack", "assert:3-")] {
        let case = Case { assumptions: &[assumption], ..Case::of(text, &[]) };
        assert_eq!(verdicts(&decided(&case)), expected);
    }
}

#[test]
fn a_trigger_that_counts_steps_and_never_occurs_is_a_doubt() {
    let text = looping("_Bool x, y;", "x = !x && input; y = 0;");
    let formulas = [
        "G (H[0,1] x && Y x -> y)",
        "G (G[0,2] x -> F[0,1] y)",
        "G[0,5] (x && Y x -> y)",
        "G (x && O[2,2] x -> !y)",
    ];
    let found = decided(&Case::of(&text, &formulas));
    assert_eq!(verdicts(&found), "ltl_0+ ltl_1+ ltl_2+ ltl_3+");
    let is_doubted = |it: &Finding| it.doubts.iter().any(|it| it.contains("never occurs"));
    assert_eq!(Vec::from_iter(found.iter().map(is_doubted)), [true, true, true, false]);
}
