//! The searches for violations as engines: probes, turns, retries, and what they publish.

use wherefore_checker::temporal::{Goal, Strategy, Task, check};
use wherefore_checker::{Publisher, Stage};
use wherefore_explore::Order;
use wherefore_ltl::Formula;
use wherefore_source::{Sources, Span};
use wherefore_system::{
    Actors, Answer, Budget, Entry, Expander, Failure, Flags, Halt, Label, Limits, Observable,
    Observer, Replayed, Results, Step, Stop, Subject, Successors, System, Trace, Verdict, Witness,
};

/// A state is a number, and its atom `a` says whether that is 0.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    steps: &'a (dyn Fn(u64) -> Result<Vec<u64>, Halt> + Sync),
    fallback: Option<&'a Self>,
}

struct Run(Witness);

impl System for Numbers<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&[1], Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Numbers<'_> {
    fn observer(&self) -> Box<dyn Observer + '_> {
        Box::new(*self)
    }
}

impl Expander for Numbers<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        (self.steps)(state[0])?.into_iter().for_each(|next| out.push(&[next], Label::default()));
        Ok(Flags::NONE)
    }
}

impl Observer for Numbers<'_> {
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt> {
        Ok((state[0] == 0).into())
    }

    fn actors(&self, _: usize) -> Actors {
        Actors { moved: 1, enabled: 1, count: 1 }
    }
}

impl Subject for Numbers<'_> {
    type Violation = Run;

    const METHOD: &'static str = "replayed";

    fn replay(&self, _: Flags, witness: &Witness, _: &Sources) -> Result<Option<Run>, String> {
        let is_step =
            |pair: &[Vec<u64>]| (self.steps)(pair[0][0]).is_ok_and(|it| it.contains(&pair[1][0]));
        let runs = witness.states.windows(2).all(is_step);
        if runs { Ok(Some(Run(witness.clone()))) } else { Err("no such step".into()) }
    }

    fn fallback(&self) -> Option<Self> {
        self.fallback.copied()
    }
}

impl Replayed for Run {
    fn steps(&self) -> usize {
        self.0.states.len() - 1
    }

    fn trace(&self, _: &Sources) -> Result<Trace, String> {
        let step = |state: &Vec<u64>| Step { text: Some(state[0].to_string()), ..Step::default() };
        let steps = self.0.states[1..].iter().map(step).collect();
        Ok(Trace { steps, loop_start: self.0.loop_start, ..Trace::default() })
    }
}

fn formula(text: &str) -> Formula {
    let mut sources = Sources::default();
    let file = sources.add("formula", text);
    wherefore_ltl::parse(&sources, sources.file(file).span()).unwrap()
}

/// Checks each formula, whose text is its id, on its system.
fn checked(
    work: &[(&str, Numbers<'_>)],
    budget: &Budget,
    results: &Results,
) -> Result<(), Failure> {
    let formulas = Vec::from_iter(work.iter().map(|(text, _)| formula(text)));
    let tasks = work.iter().zip(&formulas).map(|(&(id, system), formula)| {
        results.put(Entry::new(id));
        Task {
            goals: vec![Goal { id, flag: Flags::REFUTED }],
            formula: Some(formula),
            place: Span::NONE,
            subject: Box::new(move || Ok(system)),
        }
    });
    let strategy = Strategy { order: Order::Breadth, probes: true, ..Strategy::default() };
    check(&Vec::from_iter(tasks), strategy, &Publisher::new(results, &Sources::default(), budget))
}

fn answer(text: &str, system: Numbers<'_>) -> Entry {
    let results = Results::default();
    checked(&[(text, system)], &Budget::unlimited(), &results).unwrap();
    results.get(text).unwrap()
}

#[test]
fn a_long_cycle_in_an_endless_system_is_found_the_same_on_any_threads() {
    // The low bits count round, and the high ones grow in three ways.
    let steps = |at: u64| {
        let round = at & !0xFFFF | ((at & 0xFFFF) % 3000 + 1);
        Ok(vec![round, at + (1 << 16), at + (1 << 32), at + (1 << 48)])
    };
    let system = Numbers { steps: &steps, fallback: None };
    let [one, many] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| answer("F a", system))
    });
    let Answer::Violated(violation) = &one.answer else { panic!("{one:?}") };
    let trace = violation.trace.as_ref().unwrap();
    assert_eq!((trace.steps.len(), trace.loop_start), (3000, Some(0)));
    assert_eq!(one, many);
}

#[test]
fn an_endless_search_starves_no_other_and_says_how_far_it_came() {
    let (budget, results) = (Budget::unlimited(), Results::default());
    let endless = |at: u64| {
        if at.is_multiple_of(1000) && !results.is_open("F a") {
            budget.cancel();
        }
        Ok(vec![at + 1])
    };
    let long = |at: u64| Ok(vec![if at == 0 { 0 } else { (at + 1) % 100_000 }]);
    let work = [
        ("G !a", Numbers { steps: &endless, fallback: None }),
        ("F a", Numbers { steps: &long, fallback: None }),
    ];
    let outcome = checked(&work, &budget, &results);
    assert!(matches!(outcome, Err(Failure::Stopped(Stop::Interrupted))));
    assert_eq!(results.get("F a").unwrap().verdict(), Some(Verdict::Holds));
    let Answer::Open { progress } = results.get("G !a").unwrap().answer else { panic!("open") };
    assert!(progress.unwrap().contains("states found"));
}

#[test]
fn a_search_that_a_reduction_interrupts_starts_again_without_it() {
    let whole = Numbers { steps: &|at| Ok(vec![(at + 1) % 5]), fallback: None };
    let reduced = |at| if at < 3 { Ok(vec![at + 1]) } else { Err(Stop::Interrupted.into()) };
    let system = Numbers { steps: &reduced, fallback: Some(&whole) };
    assert_eq!(answer("G !a", system).verdict(), Some(Verdict::Violated));
    assert_eq!(answer("G F a", system).verdict(), Some(Verdict::Holds));
}

#[test]
fn a_cycle_that_was_passed_before_the_memory_ended_is_still_found() {
    let steps = |at| if at < 9 { Ok(vec![at + 1, 1]) } else { Err(Stop::Memory.into()) };
    let entry = answer("F a", Numbers { steps: &steps, fallback: None });
    assert_eq!(entry.verdict(), Some(Verdict::Violated));
}

#[test]
fn a_stage_ends_by_its_counted_work_and_leaves_the_budget_running() {
    let budget =
        Budget::new(Limits { time: Some(std::time::Duration::from_secs(1000)), memory: None });
    let stage = Stage::part(&budget, 0.25, 1.0);
    let outcomes = [(); 3].map(|()| stage.spend(100_000_000_000));
    assert_eq!((outcomes, budget.check()), ([Ok(()), Ok(()), Err(Stop::Time)], Ok(())));
}
