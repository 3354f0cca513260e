//! Finds all pairs of values that no two words have together, as far as induction alone shows it.
//!
//! This is Houdini. Each pair that no sample has is a candidate, a step from a state that avoids all
//! candidates refutes those that it arrives at, and the candidates that outlast a whole round are an
//! inductive invariant. IC3 would find such lemmas too, but only after many that hold for a few steps.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use wherefore_circuit::Lit;
use wherefore_system::Stop;

use super::cube::Cube;
use crate::Problem;
use crate::effort::Effort;
use crate::solver::Literal;
use crate::tuning::WORK_PER_VISIT;
use crate::unroll::{Start, Unrolling};

/// A mode, a flag, or one cut of a counter.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Just one of them is true in each state.
    pub(crate) values: Vec<Lit>,
    /// Two cuts make no pair: most of those would be missing from the samples by chance.
    pub(crate) is_cut: bool,
}

pub(super) struct Pairs {
    problem: Arc<Problem>,
    /// Each with the numbers of its values.
    variables: Vec<std::ops::Range<usize>>,
    values: Vec<Lit>,
    /// By value: those that it has not been seen with. Itself too, if it has not been seen at all.
    apart: Vec<FixedBitSet>,
    round: Option<Round>,
}

struct Round {
    /// A step from a state that avoids the candidates as they were at the start of the round.
    unrolling: Unrolling,
    /// By value: whether the step arrives at it.
    arrives: Vec<Literal>,
    /// The value whose candidates are being tried.
    value: usize,
    has_refuted: bool,
}

impl Pairs {
    pub(super) fn new(problem: &Arc<Problem>, variables: &[Variable], effort: &Effort) -> Self {
        let (mut ranges, mut values, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for (number, variable) in variables.iter().enumerate() {
            ranges.push(values.len()..values.len() + variable.values.len());
            values.extend(&variable.values);
            owners.resize(values.len(), number);
        }
        let columns = Vec::from_iter(values.iter().map(|&lit| problem.column(lit)));
        let is_apart = |a: usize, b: usize| {
            let is_pair = owners[a] != owners[b]
                && !(variables[owners[a]].is_cut && variables[owners[b]].is_cut);
            (is_pair || a == b) && columns[a].iter().zip(&columns[b]).all(|(a, b)| a & b == 0)
        };
        let row = |a| (0..values.len()).filter(|&b| is_apart(a, b)).collect();
        let apart = (0..values.len()).map(row).collect();
        effort.count(values.len().pow(2) as u64 * 2 * WORK_PER_VISIT);
        Self { problem: Arc::clone(problem), variables: ranges, values, apart, round: None }
    }

    /// Makes one query. In the end it gives the cubes that no run reaches, given the `known` ones.
    pub(super) fn step(
        &mut self,
        known: &[Cube],
        effort: &Effort,
    ) -> Result<Option<Vec<Cube>>, Stop> {
        let mut round = match self.round.take() {
            Some(round) => round,
            None => self.start_round(known, effort)?,
        };
        if round.value == self.values.len() {
            return Ok((!round.has_refuted).then(|| self.cubes()));
        }
        let outcome = self.try_value(&mut round, effort);
        self.round = Some(round);
        outcome.map(|()| None)
    }

    fn is_seen(&self, value: usize) -> bool {
        !self.apart[value].contains(value)
    }

    fn start_round(&self, known: &[Cube], effort: &Effort) -> Result<Round, Stop> {
        let (problem, budget) = (&self.problem, effort.budget);
        let mut unrolling = Unrolling::new(problem, Start::Anywhere, budget)?;
        for &constraint in &problem.bits.constraints {
            unrolling.add_clause([constraint], 0, budget)?;
        }
        for cube in known.iter().chain(&self.cubes()) {
            unrolling.add_clause(cube.negation(), 0, budget)?;
        }
        let arrives =
            unrolling.literals(self.values.iter().map(|&lit| problem.next(lit)), 0, budget)?;
        effort.count(self.values.len().pow(2) as u64 * WORK_PER_VISIT);
        Ok(Round { unrolling, arrives, value: 0, has_refuted: false })
    }

    fn try_value(&mut self, round: &mut Round, effort: &Effort) -> Result<(), Stop> {
        let (value, solver) = (round.value, &mut round.unrolling.solver);
        let others =
            self.apart[value].ones().filter(|&other| other == value || self.is_seen(other));
        let others =
            Vec::from_iter(others.filter(|&other| other >= value).map(|it| round.arrives[it]));
        if others.is_empty()
            || !solver.solve_with_clause(&[round.arrives[value]], others, effort)?
        {
            round.value += 1;
            return Ok(());
        }
        let together: FixedBitSet =
            (0..self.values.len()).filter(|&it| solver.value(round.arrives[it])).collect();
        together.ones().for_each(|value| self.apart[value].difference_with(&together));
        effort.count(self.values.len() as u64 * 4 * WORK_PER_VISIT);
        round.has_refuted = true;
        Ok(())
    }

    /// The values of a variable that avoid the same values of another make one cube.
    fn cubes(&self) -> Vec<Cube> {
        // A variable has one of some values, or of those that are never seen, if it has no other.
        let among = |variable: &std::ops::Range<usize>, some: &[usize]| {
            let others = variable.clone().filter(|it| self.is_seen(*it) && !some.contains(it));
            Vec::from_iter(others.map(|other| !self.values[other]))
        };
        let unseen = (0..self.values.len()).filter(|&value| !self.is_seen(value));
        let mut cubes = Vec::from_iter(unseen.map(|value| Cube::from_iter([self.values[value]])));
        for (at, first) in self.variables.iter().enumerate() {
            for second in &self.variables[at + 1..] {
                let mut groups = BTreeMap::<Vec<usize>, Vec<usize>>::new();
                for value in first.clone().filter(|&value| self.is_seen(value)) {
                    let avoided = second
                        .clone()
                        .filter(|&it| self.is_seen(it) && self.apart[value].contains(it));
                    if avoided.clone().next().is_some() {
                        groups.entry(avoided.collect()).or_default().push(value);
                    }
                }
                let cube = |(avoided, own): (Vec<_>, Vec<_>)| {
                    [among(first, &own), among(second, &avoided)].concat()
                };
                cubes.extend(groups.into_iter().map(cube).map(Cube::from_iter));
            }
        }
        cubes
    }
}
