//! Extends a circuit with predicates on its words, and with the goals that serve its bad conditions.

use wherefore_circuit::{Circuit, Kind, Measure, Words};
use wherefore_system::{Budget, Failure};

use super::relations::Relation;
use super::sums::Sum;
use super::vocabulary::{Draft, Grain, Role};
use crate::Problem;
use crate::check::Ticks;
use crate::tuning::{
    FIRST_PAIRED, MAX_RANKS, MORE_PAIRED, NEAR_COUNTERS, NEAR_LATCHES, PLAIN_TICKS, RANKED_TICKS,
    SHORT_TIMER, WORK_PER_VISIT,
};

/// What a bad condition of the extended circuit is for. Some wait until another has been tried.
#[derive(Clone)]
pub(super) enum Goal {
    /// It is one of the circuit's own.
    Own,
    /// A guessed sum is false. A proof helps these bad conditions.
    Sum(Vec<usize>),
    /// It stands for a search for lemmas on pairs of words near a bad condition.
    Pairs { served: usize, after: Option<usize> },
    /// A bound on the ticks of a lasso.
    Ticks { lasso: usize, counter: usize, after: Option<usize> },
    /// It only has a predicate blasted.
    Definition,
}

pub(super) struct Plan {
    pub(super) problem: Problem,
    pub(super) goals: Vec<Goal>,
    /// Each with its rank in words.
    pub(super) counters: Vec<(Ticks, String)>,
}

/// The counters that have the most direct say in a bad condition, each as its own measure or in one
/// with others.
pub(super) fn near_measures<'w>(
    circuit: &Circuit,
    words: &'w Words,
    bad: usize,
) -> Vec<&'w Measure> {
    let mut found = Vec::<&Measure>::new();
    for latch in circuit.nearest_latches(circuit.target(bad), NEAR_LATCHES) {
        let Kind::Number(own) = words.kinds[latch] else { continue };
        let has_it = |it: &&Measure| it.terms.len() > 1 && it.terms.iter().any(|it| it.0 == latch);
        // A clock that is only compared through a difference would crowd out the timers.
        let is_clock =
            words.measures[own].cuts.len() <= 1 && words.measures.iter().any(|it| has_it(&it));
        let own = Some(&words.measures[own]).filter(|_| !is_clock);
        for measure in words.measures.iter().filter(has_it).chain(own) {
            if found.iter().all(|known| known.terms != measure.terms) {
                found.push(measure);
            }
        }
    }
    found.truncate(NEAR_COUNTERS);
    found
}

struct Planner<'a> {
    circuit: &'a Circuit,
    words: &'a Words,
    draft: Draft,
    goals: Vec<Goal>,
    counters: Vec<(Ticks, String)>,
}

impl Plan {
    pub(super) fn new(
        (circuit, words): (&Circuit, &Words),
        open: &[usize],
        sums: &[(Sum, Vec<usize>)],
        samples: &[&[u128]],
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let (draft, goals) = (Draft::new(circuit), vec![Goal::Own; circuit.bad.len()]);
        let mut planner = Planner { circuit, words, draft, goals, counters: Vec::new() };
        planner.add_modes();
        words.measures.iter().for_each(|measure| planner.add_cuts(measure));
        for &bad in open {
            budget.check()?;
            planner.add_pairs(bad);
            planner.add_relations(bad, samples, budget);
        }
        for (sum, served) in sums {
            let bad = planner.draft.conjecture(sum);
            planner.set_goal(bad, Goal::Sum(served.clone()));
        }
        open.iter().for_each(|&bad| planner.add_ticks(bad));
        let Planner { draft, mut goals, counters, .. } = planner;
        let problem = draft.finish(samples, budget)?;
        goals.resize(problem.bits.bad.len(), Goal::Definition);
        Ok(Self { problem, goals, counters })
    }
}

impl Planner<'_> {
    /// For the latest bad condition.
    fn set_goal(&mut self, bad: usize, goal: Goal) {
        self.goals.resize(bad, Goal::Definition);
        self.draft.circuit.bad[bad].is_minor = match goal {
            Goal::Pairs { served, .. } | Goal::Ticks { lasso: served, .. } => {
                self.circuit.bad[served].is_minor
            }
            _ => false,
        };
        self.goals.push(goal);
    }

    fn add_modes(&mut self) {
        for (latch, kind) in
            self.words.kinds.iter().enumerate().filter(|it| !self.words.is_ghost[it.0])
        {
            let Kind::Enumerated(values) = kind else { continue };
            if self.circuit.graph.width(self.circuit.latches[latch].node) == 1 {
                continue;
            }
            for &value in values {
                self.draft.predicate(vec![latch], Role::Mode(Some(value)), |graph, words| {
                    graph.eq_constant(words[latch], value)
                });
            }
            // The values are only a guess.
            self.draft.predicate(vec![latch], Role::Mode(None), |graph, words| {
                let known =
                    Vec::from_iter(values.iter().map(|&it| graph.eq_constant(words[latch], it)));
                let is_known = graph.any(known);
                graph.not(is_known)
            });
        }
    }

    /// A short timer is cut at each value, since what it times is often counted.
    fn add_cuts(&mut self, measure: &Measure) {
        let short =
            measure.cuts.iter().copied().filter(|&cut| cut <= SHORT_TIMER).max().unwrap_or(0);
        let cuts = measure.cuts.iter().map(|&cut| (cut, Role::Cut));
        for (cut, role) in cuts.chain((1..short).map(|cut| (cut, Role::Other))) {
            self.draft.predicate(latches(&[measure]), role, |graph, words| {
                let (value, cut) =
                    (measure.build(graph, words), graph.constant(measure.width, cut));
                graph.ult(value, cut)
            });
        }
    }

    fn add_relations(&mut self, bad: usize, samples: &[&[u128]], budget: &Budget) {
        let Self { circuit, words, .. } = *self;
        let mut timers = near_measures(circuit, words, bad);
        timers.retain(|measure| measure.step != 0);
        let near = circuit.nearest_latches(circuit.target(bad), NEAR_LATCHES);
        for (at, &first) in timers.iter().enumerate() {
            for &second in &timers[at + 1..] {
                budget.count((samples.len() * near.len()) as u64 * WORK_PER_VISIT);
                for it in Relation::guess((circuit, words), [first, second], &near, samples) {
                    self.draft.predicate(latches(&it.timers), Role::Cut, |graph, words| {
                        it.build(graph, words)
                    });
                }
            }
        }
    }

    /// Modes are first cut in two, at their first value and at one that the condition names. That
    /// leaves far fewer pairs to refute.
    fn add_pairs(&mut self, served: usize) {
        let (target, mut after) = (self.circuit.target(served), None);
        let named = self.circuit.nearest_value(target).filter(|&value| value != 0);
        let near = self.circuit.nearest_latches(target, MORE_PAIRED[MORE_PAIRED.len() - 1]);
        let mut counts = Vec::from(MORE_PAIRED.map(|count| count.min(near.len())));
        counts.dedup();
        counts.retain(|&count| count > FIRST_PAIRED);
        let coarse = Vec::from_iter([Grain::Initial].into_iter().chain(named.map(Grain::Value)));
        let mut stages = vec![(FIRST_PAIRED.min(near.len()), Grain::Fine)];
        stages.extend(
            counts.iter().flat_map(|&count| coarse.iter().map(move |&grain| (count, grain))),
        );
        stages.extend(counts.iter().map(|&count| (count, Grain::Fine)));
        for (count, grain) in stages {
            let bad = self.draft.pairing(near[..count].into(), grain);
            self.set_goal(bad, Goal::Pairs { served, after: after.replace(bad) });
        }
    }

    fn add_ticks(&mut self, bad: usize) {
        let Self { circuit, words, .. } = *self;
        let Some(&lasso) = circuit.lassos.iter().find(|lasso| lasso.bad == bad) else { return };
        let ranks = near_measures(circuit, words, bad).into_iter().filter(|it| it.step != 0);
        for rank in ranks.take(MAX_RANKS).map(Some).chain([None]) {
            let bounds = if rank.is_some() { RANKED_TICKS } else { PLAIN_TICKS };
            let (ticks, mut after) =
                (Ticks::add(&mut self.draft.circuit, lasso, rank, bounds), None);
            for &(_, own) in &ticks.bads {
                let goal = Goal::Ticks {
                    lasso: bad,
                    counter: self.counters.len(),
                    after: after.replace(own),
                };
                self.set_goal(own, goal);
            }
            self.counters.push((ticks, rank.map_or(String::new(), |it| text(circuit, it))));
        }
    }
}

fn latches(measures: &[&Measure]) -> Vec<usize> {
    measures.iter().flat_map(|measure| &measure.terms).map(|term| term.0).collect()
}

fn text(circuit: &Circuit, measure: &Measure) -> String {
    let term = |&(latch, factor): &(usize, i64)| {
        let (sign, name) = (if factor < 0 { " - " } else { " + " }, &circuit.latches[latch].name);
        match factor.unsigned_abs() {
            1 => format!("{sign}{name}"),
            times => format!("{sign}{times} * {name}"),
        }
    };
    let mut terms = measure.terms.clone();
    terms.sort_by_key(|term| term.1 < 0);
    String::from_iter(terms.iter().map(term)).trim_start_matches(" + ").trim().to_owned()
}
