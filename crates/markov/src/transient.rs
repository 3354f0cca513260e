//! Values at points in time. In continuous time this is uniformisation, whose series is cut when
//! the rest is small beside the sum so far, not beside 1.

use wherefore_graph::OUTSIDE;
use wherefore_system::Stop;

use crate::end_components::number_each;
use crate::evolution::{Asked, Squaring, mean};
use crate::kernel::Kernel;
use crate::poisson::Weights;
use crate::tuning::{MANY_TIMES, MAX_TABLE_BYTES, STEPS_PER_MIXING_TEST, STEPS_PER_TEST};
use crate::{Optimum, Solver, Time, Values, indicator, strictly_between};

/// The uniform rate is this much above the fastest state's, so every state keeps a loop whose
/// probability has a small relative error.
pub(crate) const HEADROOM: f64 = 1.02;
/// That relative error, with the one from scaling the rates.
pub(crate) const LOOP_ROUNDING: f64 = 32.0 * f64::EPSILON;

/// What is measured at a point in time.
#[derive(Clone, Copy, Debug)]
pub enum Accrual<'a> {
    /// The mean of the probabilities `last`, if the process halts outside the `moving` states.
    Probability { last: &'a [f64], moving: &'a [bool] },
    /// The mean of a reward for each state.
    Instant(&'a [f64]),
    /// All that has been earned, from what each row earns in a step or a unit of time.
    Cumulative(&'a [f64]),
}

/// A sum of weighted powers of a matrix, applied to a vector.
pub(crate) struct Series<'a> {
    pub kernel: &'a Kernel,
    /// By row of the kernel.
    pub start: Vec<f64>,
    /// The rows whose sums are wanted. Each must be positive.
    pub observed: Vec<u32>,
    /// No entry of any power exceeds it.
    pub ceiling: f64,
    /// Whether rows sum to 1, so that all later entries lie between the present extremes.
    pub is_averaging: bool,
}

impl Solver<'_> {
    /// For each time, the probability of reaching `goal` by then over states of `through`, from
    /// each of the `wanted` states.
    pub fn until_within(
        &self,
        through: &[bool],
        goal: &[bool],
        times: &[f64],
        wanted: &[u32],
        optimum: Optimum,
    ) -> Result<Vec<Values>, Stop> {
        let moving: Vec<bool> = through.iter().zip(goal).map(|(&on, &done)| on && !done).collect();
        let accrual = Accrual::Probability { last: &indicator(goal), moving: &moving };
        self.at_times(accrual, times, wanted, optimum)
    }

    /// For each time, a value for each of the `wanted` states. One pass serves all times.
    pub fn at_times(
        &self,
        accrual: Accrual<'_>,
        times: &[f64],
        wanted: &[u32],
        optimum: Optimum,
    ) -> Result<Vec<Values>, Stop> {
        if self.process.time == Time::Discrete {
            return self.after_steps(accrual, times, wanted, optimum);
        }
        let (is_moving, last) = match accrual {
            Accrual::Probability { last, moving } => (Some(moving), last),
            Accrual::Instant(last) | Accrual::Cumulative(last) => (None, last),
        };
        let from_powers = |squaring: &Squaring| {
            let at_time = |&time: &f64| {
                let value = |&state: &u32| {
                    let (distribution, earned) = squaring.starting_in(state, time, self.budget)?;
                    let is_constant =
                        time == 0.0 || !self.changing(accrual, last, &[state])?[state as usize];
                    Ok(match accrual {
                        Accrual::Cumulative(_) => earned[0],
                        _ if is_constant => last[state as usize],
                        Accrual::Instant(_) => mean(&distribution, last),
                        Accrual::Probability { .. } => strictly_between(mean(&distribution, last)),
                    })
                };
                let values = wanted.iter().map(value).collect::<Result<_, Stop>>()?;
                Ok(Values { values, error: squaring.error() })
            };
            times.iter().map(at_time).collect()
        };
        let series = |solver: &Solver<'_>| solver.by_uniformisation(accrual, times, wanted);
        let asked = Asked { is_moving, reward: Some(last), times, starts: wanted.len() };
        self.by_series_or_powers(&asked, series, from_powers)
    }

    fn by_uniformisation(
        &self,
        accrual: Accrual<'_>,
        times: &[f64],
        wanted: &[u32],
    ) -> Result<Vec<Values>, Stop> {
        let (Accrual::Probability { last, .. }
        | Accrual::Instant(last)
        | Accrual::Cumulative(last)) = accrual;
        let changing = self.changing(accrual, last, wanted)?;
        let numbers = number_each(&changing);
        let (kernel, start, rate) = self.uniformised(&numbers, last)?;
        let observed = wanted.iter().map(|&state| numbers[state as usize]);
        let observed = observed.filter(|&number| number != OUTSIDE).collect();
        let ceiling = last.iter().copied().fold(0.0, f64::max);
        let series = Series { kernel: &kernel, start, observed, ceiling, is_averaging: true };
        let is_cumulative = matches!(accrual, Accrual::Cumulative(_));
        let means: Vec<f64> = times.iter().map(|time| rate * time).collect();
        let bytes = means.iter().map(|&mean| Weights::bytes(mean.min(1e15)) as f64);
        let mut results = if times.len() > MANY_TIMES && bytes.sum::<f64>() > MAX_TABLE_BYTES {
            self.sum_each(&series, &means, is_cumulative.then_some(rate))?
        } else {
            let weights = means.iter().map(|&mean| {
                let weights = Weights::poisson(mean, self.budget)?;
                Ok(if is_cumulative { weights.integrated(rate) } else { weights })
            });
            self.sum(&series, &weights.collect::<Result<Vec<_>, Stop>>()?)?
        };
        for (result, &time) in results.iter_mut().zip(times) {
            let mut sums = std::mem::take(&mut result.values).into_iter();
            let value = |&state: &u32| {
                let sum = changing[state as usize].then(|| sums.next()).flatten();
                match (sum.filter(|_| time > 0.0), accrual) {
                    (None, Accrual::Cumulative(_)) => last[state as usize] * time,
                    (None, _) => last[state as usize],
                    (Some(sum), Accrual::Probability { .. }) => strictly_between(sum),
                    (Some(sum), _) => sum.max(f64::MIN_POSITIVE),
                }
            };
            result.values = wanted.iter().map(value).collect();
        }
        Ok(results)
    }

    /// The states that matter to the wanted ones, and whose value changes with time.
    fn changing(
        &self,
        accrual: Accrual<'_>,
        last: &[f64],
        wanted: &[u32],
    ) -> Result<Vec<bool>, Stop> {
        let moving = match accrual {
            Accrual::Probability { moving, .. } => moving.to_vec(),
            _ => vec![true; last.len()],
        };
        let differs = |state: usize| {
            let mut targets = self.process.matrix.targets(state).iter();
            moving[state] && targets.any(|&target| last[target as usize] != last[state])
        };
        let at_once: Vec<bool> = (0..last.len()).map(differs).collect();
        Ok(self.process.reachable(wanted, &self.can_reach(&moving, &at_once)?))
    }

    /// The step matrix of the numbered states, its first vector and its rate. The constant values
    /// of other states flow in from one more row, which stays at their maximum; a row that stays at
    /// 0 shows the test for mixing that less may flow in.
    fn uniformised(&self, numbers: &[u32], last: &[f64]) -> Result<(Kernel, Vec<f64>, f64), Stop> {
        self.reserve_copy()?;
        let states: Vec<u32> =
            (0..numbers.len() as u32).filter(|&state| numbers[state as usize] != OUTSIDE).collect();
        let leaving = |index: usize| {
            let state = states[index] as usize;
            self.process.matrix.row(state).filter(move |&(target, _)| target != state)
        };
        let (mut fastest, mut least, mut most) = (0.0f64, f64::INFINITY, 0.0f64);
        for index in 0..states.len() {
            fastest = fastest.max(leaving(index).map(|(_, rate)| rate).sum());
            for (target, _) in leaving(index).filter(|&(target, _)| numbers[target] == OUTSIDE) {
                (least, most) = (least.min(last[target]), most.max(last[target]));
            }
        }
        let rate = if fastest > 0.0 { fastest * HEADROOM } else { 1.0 };
        let mut start: Vec<f64> = states.iter().map(|&state| last[state as usize]).collect();
        start.extend(least.is_finite().then_some([most, least]).into_iter().flatten());
        let length = |index: usize| match index < states.len() {
            true => leaving(index).filter(|&(target, _)| numbers[target] != OUTSIDE).count(),
            false => 0,
        };
        let kernel = Kernel::new(start.len(), length, |index, entries| {
            if index >= states.len() {
                return 1.0;
            }
            let (mut total, mut inflow) = (0.0, 0.0);
            for (target, weight) in leaving(index) {
                total += weight;
                match numbers[target] {
                    OUTSIDE => inflow += weight * last[target],
                    number => entries.push((number, weight / rate)),
                }
            }
            entries.extend((inflow > 0.0).then(|| (states.len() as u32, inflow / rate / most)));
            (rate - total) / rate
        });
        Ok((kernel, start, rate))
    }

    /// The series under each list of weights.
    pub(crate) fn sum(
        &self,
        series: &Series<'_>,
        weights: &[Weights],
    ) -> Result<Vec<Values>, Stop> {
        let (kernel, tolerance) = (series.kernel, self.precision / 16.0);
        let (mut vector, mut next) = (vec![0.0; kernel.len()], vec![0.0; kernel.len()]);
        kernel.places.iter().zip(&series.start).for_each(|(&at, &x)| vector[at as usize] = x);
        let places: Vec<usize> =
            series.observed.iter().map(|&row| kernel.places[row as usize] as usize).collect();
        let mut results =
            vec![Values { values: vec![0.0; places.len()], error: 0.0 }; weights.len()];
        let mut open: Vec<usize> = (0..weights.len()).filter(|_| !places.is_empty()).collect();
        let (mut low, mut high) = (0.0f64, series.ceiling);
        for step in 0.. {
            self.budget.spend(kernel.work())?;
            if series.is_averaging
                && step % STEPS_PER_MIXING_TEST == STEPS_PER_MIXING_TEST - STEPS_PER_TEST
            {
                let entries = vector[..kernel.places.len()].iter();
                (low, high) = entries.fold((high, low), |(a, b), &x| (a.min(x), b.max(x)));
                self.budget.set_progress(format!("{step} steps of uniformisation"));
            }
            open.retain(|&index| {
                let (weights, Values { values, error }) = (&weights[index], &mut results[index]);
                let (weight, rest) = (weights.at(step), weights.after(step));
                if weight > 0.0 {
                    values
                        .iter_mut()
                        .zip(&places)
                        .for_each(|(sum, &at)| *sum += weight * vector[at]);
                }
                if rest > 0.0 && step % STEPS_PER_TEST != 0 {
                    return true;
                }
                let (middle, doubt) = (rest * low.midpoint(high), rest * (high - low) / 2.0);
                if values.iter().any(|sum| doubt > tolerance * (sum + middle)) {
                    return true;
                }
                values.iter_mut().for_each(|sum| *sum += middle);
                let cut = values.iter().fold(0.0f64, |most, sum| most.max(doubt / sum));
                *error =
                    cut + step as f64 * (kernel.rounding() + LOOP_ROUNDING) + weights.rounding();
                false
            });
            if open.is_empty() {
                break;
            }
            kernel.multiply(&vector, &mut next);
            std::mem::swap(&mut vector, &mut next);
        }
        Ok(results)
    }
}
