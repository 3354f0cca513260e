//! Carries a distribution forward in continuous time, also where a chain is stiff: where some rates
//! are so fast beside the span that uniformisation would take a step for each of their ticks.
//!
//! A small stiff chain is solved by `squaring`, and a large one by `implicit` steps.

mod implicit;
mod squaring;
mod uniform;

use wherefore_graph::Rows;
use wherefore_system::{Budget, Stop};

use crate::tuning::{CHEAP_SQUARING, ENTRY_WORK, IMPLICIT_SWEEPS, SQUARING_GAIN};
use crate::{Matrix, Solver};
pub(crate) use squaring::Squaring;

/// The rates of a chain by their targets, without loops.
struct Rates {
    inflows: Rows<(u32, f64)>,
    leaving: Vec<f64>,
    fastest: f64,
    entries: usize,
}

impl Rates {
    fn new(matrix: Matrix<'_>, is_moving: Option<&[bool]>) -> Self {
        let count = matrix.row_count();
        let row = move |state: usize| {
            let moves = is_moving.is_none_or(|is_moving| is_moving[state]);
            matrix.row(state).filter(move |&(target, _)| moves && target != state)
        };
        let leaving =
            Vec::from_iter((0..count).map(|state| row(state).map(|it| it.1).sum::<f64>()));
        let pairs = (0..count).flat_map(|state| {
            row(state).map(move |(target, rate)| (target as u32, (state as u32, rate)))
        });
        Self {
            inflows: Rows::grouped(count, pairs),
            fastest: leaving.iter().copied().fold(0.0, f64::max),
            leaving,
            entries: matrix.columns.len() + count,
        }
    }

    #[inline]
    fn inflow(&self, state: usize, distribution: &[f64]) -> f64 {
        let row = self.inflows.row(state as u32).iter();
        row.map(|&(source, rate)| distribution[source as usize] * rate).sum()
    }

    fn sweep_work(&self) -> u64 {
        self.entries as u64 * ENTRY_WORK
    }
}

pub(crate) fn mean(distribution: &[f64], values: &[f64]) -> f64 {
    distribution.iter().zip(values).map(|(mass, value)| mass * value).sum()
}

pub struct Evolution<'a> {
    matrix: Matrix<'a>,
    rates: Rates,
    /// What each state earns in a unit of time, for each of several rewards.
    rewards: &'a [Vec<f64>],
    precision: f64,
    longest: f64,
    /// It ends with the first span on which implicit steps fail.
    tries_implicit: bool,
    is_extrapolated: bool,
    prefers_squaring: bool,
    squaring: Option<Squaring>,
}

impl<'a> Evolution<'a> {
    /// Takes the method that is cheapest for these spans. One whose error has a proven bound is
    /// preferred while it takes less work than `patience`.
    pub fn new(
        matrix: Matrix<'a>,
        rewards: &'a [Vec<f64>],
        spans: &[f64],
        (precision, patience): (f64, f64),
        budget: &Budget,
    ) -> Result<Self, Stop> {
        budget.reserve(matrix.columns.len() * 16)?;
        let rates = Rates::new(matrix, None);
        let sweep = rates.sweep_work() as f64;
        let uniform = spans.iter().map(|span| uniform::steps(rates.fastest * span) * sweep).sum();
        let longest = spans.iter().copied().fold(0.0, f64::max);
        let squaring = Squaring::work(matrix.row_count(), rates.fastest * longest, spans.len());
        let implicit = IMPLICIT_SWEEPS * sweep * spans.len() as f64;
        Ok(Self {
            matrix,
            rates,
            rewards,
            precision,
            longest,
            tries_implicit: squaring.min(uniform) > patience.max(2.0 * implicit),
            is_extrapolated: false,
            prefers_squaring: squaring < uniform,
            squaring: None,
        })
    }

    /// Whether the error so far is estimated, and has no proven bound.
    pub fn is_extrapolated(&self) -> bool {
        self.is_extrapolated
    }

    /// Lets one of the spans pass, and gives what each reward has earned in it.
    pub fn advance(
        &mut self,
        distribution: &mut Vec<f64>,
        span: f64,
        budget: &Budget,
    ) -> Result<Vec<f64>, Stop> {
        let (rates, rewards, precision) = (&self.rates, self.rewards, self.precision);
        if self.tries_implicit && uniform::steps(rates.fastest * span) > IMPLICIT_SWEEPS {
            let step = implicit::Step { rates, rewards, span, precision, budget };
            if let Some(earned) = step.extrapolate(distribution)? {
                self.is_extrapolated = true;
                return Ok(earned);
            }
            self.tries_implicit = false;
        }
        if self.prefers_squaring && !self.tries_implicit && self.squaring.is_none() {
            let rates = Rates::new(self.matrix, None);
            self.squaring = Some(Squaring::new(rates, rewards, self.longest, budget)?);
        }
        match &self.squaring {
            Some(squaring) => squaring.advance(distribution, span, budget),
            None => uniform::advance(rates, rewards, distribution, span, budget),
        }
    }
}

/// A question about several times, from several states.
pub(crate) struct Asked<'a> {
    pub is_moving: Option<&'a [bool]>,
    pub reward: Option<&'a [f64]>,
    pub times: &'a [f64],
    pub starts: usize,
}

impl Solver<'_> {
    /// Uniformisation ends early on a chain that mixes. So where squaring looks far cheaper, and is
    /// not cheap, uniformisation first gets as much work as that would take.
    pub(crate) fn by_series_or_powers<T>(
        &self,
        asked: &Asked<'_>,
        series: impl Fn(&Solver<'_>) -> Result<T, Stop>,
        from_powers: impl FnOnce(&Squaring) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let matrix = self.process.matrix;
        let longest = asked.times.iter().copied().fold(0.0, f64::max);
        let fastest = (0..matrix.row_count()).map(|state| matrix.row(state).map(|it| it.1).sum());
        let steps = fastest.fold(0.0, f64::max) * longest;
        let work = Squaring::work(matrix.row_count(), steps, asked.times.len() * asked.starts);
        if work * SQUARING_GAIN >= steps * matrix.sweep_work() as f64 {
            return series(self);
        }
        if work > CHEAP_SQUARING {
            let trial = self.budget.part_of_work(work as u64);
            match series(&Solver::new(self.process, self.precision, &trial)) {
                Err(Stop::Time | Stop::Memory) => self.budget.check()?,
                outcome => return outcome,
            }
        }
        let rewards = Vec::from_iter(asked.reward.map(<[f64]>::to_vec));
        let rates = Rates::new(matrix, asked.is_moving);
        from_powers(&Squaring::new(rates, &rewards, longest, self.budget)?)
    }
}
