//! A chain with one rate or period changed, and its course over time.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use wherefore_markov::{ChoiceRows, Evolution, Matrix, Process, Solver, Time};
use wherefore_system::{Stop, Weights};

use super::chain::{CLEAR, Chain, Edge, HAZARD};
use super::{Solving, Variant};
use crate::catalogue::{Fault, Roles};
use crate::question::Period;
use crate::tuning::{SAME_INSTANT, STEP_WORK};

/// The steps of one rule that fires at fixed times: sources, targets and probabilities.
pub(super) struct Test {
    pub rule: usize,
    period: usize,
    jumps: Vec<(usize, usize, f64)>,
}

impl Test {
    pub(super) fn fire(&self, distribution: &mut [f64]) {
        let moved = Vec::from_iter(self.jumps.iter().map(|jump| distribution[jump.0] * jump.2));
        self.jumps.iter().for_each(|jump| distribution[jump.0] = 0.0);
        self.jumps.iter().zip(moved).for_each(|(jump, mass)| distribution[jump.1] += mass);
    }
}

pub(super) struct Varied<'a> {
    pub chain: &'a Chain,
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
    choices: Option<ChoiceRows>,
    /// In the order of their rules, in which those of one instant fire.
    pub tests: Vec<Test>,
    periods: Vec<Period>,
}

/// By point in time, and then by reward.
pub(super) struct Course {
    pub now: Vec<f64>,
    pub earned: Vec<f64>,
    /// By point: how often a step at a fixed time has entered the hazard.
    pub entries: Vec<f64>,
}

impl<'a> Varied<'a> {
    pub(super) fn new(
        chain: &'a Chain,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<Self, Stop> {
        solving.budget.reserve(chain.edges.items.len() * 16)?;
        solving.budget.spend(chain.edges.items.len() as u64 * STEP_WORK / 8)?;
        let (mut starts, mut columns, mut values, mut choices) =
            (vec![0], Vec::new(), Vec::new(), Vec::new());
        let (mut roles, mut tests) = (Roles::new(solving.view), BTreeMap::new());
        for state in 0..chain.classes.len() {
            let (first, mut row) =
                (values.len(), SmallVec::<[Edge; 16]>::from_slice(chain.edges.row(state as u32)));
            if let Variant::Rate(fault, scale) = variant {
                row.chunk_by_mut(|a, b| a.choice == b.choice)
                    .for_each(|it| rescale(it, fault, scale, &mut roles));
            }
            for edge in row.iter().filter(|edge| edge.weight > 0.0) {
                let role = roles.of(edge.event);
                if let Some(period) = role.period {
                    let test = tests.entry(role.rule).or_insert(Test {
                        rule: role.rule,
                        period,
                        jumps: Vec::new(),
                    });
                    test.jumps.push((state, edge.target as usize, edge.weight));
                } else {
                    columns.push(edge.target);
                    values.push(edge.weight);
                    choices.push(edge.choice);
                }
            }
            if chain.weights != Weights::Rates {
                let mut own =
                    choices[first..].chunk_by(|a, b| a == b || chain.weights != Weights::Choices);
                let mut rest = &mut values[first..];
                while let Some(choice) = own.next().and_then(|it| rest.split_off_mut(..it.len())) {
                    let total: f64 = choice.iter().sum();
                    choice.iter_mut().for_each(|value| *value /= total);
                }
            }
            starts.push(values.len() as u32);
        }
        for jumps in tests.values_mut().flat_map(|test| test.jumps.chunk_by_mut(|a, b| a.0 == b.0))
        {
            let total: f64 = jumps.iter().map(|jump| jump.2).sum();
            jumps.iter_mut().for_each(|jump| jump.2 /= total);
        }
        let choices =
            (chain.weights == Weights::Choices).then(|| ChoiceRows::new(&starts, &choices));
        let periods = variant.periods(solving.view.catalogue.periods());
        Ok(Self {
            chain,
            starts,
            columns,
            values,
            choices,
            tests: tests.into_values().collect(),
            periods,
        })
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix { starts: &self.starts, columns: &self.columns, values: &self.values }
    }

    pub(super) fn solver<'s>(&'s self, solving: &'s Solving<'_>) -> Solver<'s> {
        let time =
            if self.chain.weights == Weights::Rates { Time::Continuous } else { Time::Discrete };
        Solver::new(
            Process::new(self.matrix(), time, self.choices.as_ref()),
            solving.precision,
            solving.budget,
        )
    }

    /// By state: the weight of its steps from one class into another.
    pub(super) fn flow(&self, from: u32, to: u32) -> Vec<f64> {
        let classes = &self.chain.classes;
        let of_state = |state: usize| {
            let row =
                self.matrix().row(state).filter(|it| classes[state] == from && classes[it.0] == to);
            row.fold(0.0, |sum, it| sum + it.1)
        };
        (0..classes.len()).map(of_state).collect()
    }

    /// In continuous time, at rising points. A step at a fixed time comes after a point of that time.
    pub(super) fn course(
        &self,
        rewards: &[Vec<f64>],
        points: &[f64],
        solving: &Solving<'_>,
    ) -> Result<Course, Stop> {
        let (budget, classes) = (solving.budget, &self.chain.classes);
        let end = points.last().copied().unwrap_or(0.0);
        let tests = self.tests.iter().enumerate();
        let instants = tests.flat_map(|(index, test)| {
            instants(&self.periods[test.period], end).map(move |it| (it, Some(index)))
        });
        let mut stops = Vec::from_iter(instants.chain(points.iter().map(|&point| (point, None))));
        let place = |&(time, test): &(f64, Option<usize>)| {
            time * (1.0 + SAME_INSTANT * f64::from(test.is_some()))
        };
        stops.sort_by(|a, b| place(a).total_cmp(&place(b)));
        let span = |now: &mut f64, stop: &(f64, _)| {
            Some((stop.0 - std::mem::replace(now, stop.0)).max(0.0))
        };
        let spans = Vec::from_iter(stops.iter().scan(0.0, span));
        let mut evolution = Evolution::new(
            self.matrix(),
            rewards,
            &spans,
            (solving.precision / 8.0, solving.patience),
            budget,
        )?;
        budget.reserve(points.len() * rewards.len() * 16)?;
        let mut distribution =
            Vec::from_iter((0..classes.len() as u32).map(|it| f64::from(it == self.chain.start)));
        let (mut earned, mut entries) = (vec![0.0; rewards.len()], 0.0);
        let mut course = Course { now: Vec::new(), earned: Vec::new(), entries: Vec::new() };
        for ((_, test), span) in stops.into_iter().zip(spans) {
            let more = evolution.advance(&mut distribution, span, budget)?;
            earned.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            if let Some(test) = test.map(|index| &self.tests[index]) {
                let entering = test
                    .jumps
                    .iter()
                    .filter(|it| classes[it.0] == CLEAR && classes[it.1] == HAZARD);
                entries += entering.map(|it| distribution[it.0] * it.2).sum::<f64>();
                test.fire(&mut distribution);
            } else {
                let mean = |reward: &Vec<f64>| {
                    reward.iter().zip(&distribution).map(|(a, b)| a * b).sum::<f64>()
                };
                course.now.extend(rewards.iter().map(mean));
                course.earned.extend(&earned);
                course.entries.push(entries);
            }
        }
        solving.is_extrapolated.fetch_or(evolution.is_extrapolated(), Ordering::Relaxed);
        Ok(course)
    }
}

/// The times before the end at which an event happens.
pub(crate) fn instants(period: &Period, end: f64) -> impl Iterator<Item = f64> {
    let later = (1..).map(|count| period.first + f64::from(count) * period.period);
    let all = std::iter::once(period.first).chain(later);
    all.take_while(move |&time| time == 0.0 || time * (1.0 + SAME_INSTANT) < end)
}

/// A branch takes its weight from the others of its choice, or gives it to them.
pub(super) fn rescale(choice: &mut [Edge], fault: Fault, scale: f64, roles: &mut Roles<'_>) {
    let (mut own, mut others) = (0.0, 0.0);
    for edge in choice.iter() {
        *(if roles.of(edge.event).goes_with(fault) { &mut own } else { &mut others }) +=
            edge.weight;
    }
    for edge in choice.iter_mut().filter(|_| own > 0.0) {
        let is_own = roles.of(edge.event).goes_with(fault);
        edge.weight *= if is_own { scale } else { 1.0 + (1.0 - scale) * own / others };
    }
}
