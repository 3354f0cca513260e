//! The `P`, `R` and `S` operators in terms of the numerical methods.

use wherefore_commands::{Measure, Operator, Path, Query, Term, Window};
use wherefore_graph::Rows;
use wherefore_markov::{Accrual, Optimum, Time, Values, indicator};

use super::estimate::Estimate;
use super::evaluate::{Evaluation, Evaluator};

/// Measures of the initial states that differ in their time bound alone. One pass computes all.
#[derive(Default)]
pub(super) struct TimeSeries {
    /// In rising order, once there are results.
    times: Vec<f64>,
    results: Vec<Values>,
}

/// The measure with its one time bound set to 0, and that bound.
fn without_time(measure: &Measure) -> Option<(Measure, f64)> {
    let mut shape = measure.clone();
    let time = match &mut shape {
        Measure::Path(_, Window { from: 0.0, to: time })
        | Measure::CumulativeReward(_, time)
        | Measure::InstantReward(_, time) => std::mem::take(time),
        _ => return None,
    };
    time.is_finite().then_some((shape, time))
}

fn optimum(is_maximum: bool) -> Optimum {
    if is_maximum { Optimum::Max } else { Optimum::Min }
}

fn picked(all: &Values, wanted: &[u32]) -> Values {
    Values {
        values: wanted.iter().map(|&state| all.values[state as usize]).collect(),
        error: all.error,
    }
}

impl Evaluator<'_> {
    /// Announces a query that will be asked of the initial states.
    pub(super) fn expect(&mut self, query: &Query) {
        match query {
            Query::Apply(_, operands) => operands.iter().for_each(|operand| self.expect(operand)),
            Query::Measure(measure, is_maximum)
                if let Some((shape, time)) = without_time(measure) =>
            {
                let shape = format!("{:?}", (shape, *is_maximum));
                self.series.entry(shape).or_default().times.push(time);
            }
            _ => {}
        }
    }

    pub(super) fn measure(
        &mut self,
        measure: &Measure,
        is_maximum: bool,
        wanted: &[u32],
    ) -> Evaluation<Vec<Estimate>> {
        let optimum = optimum(is_maximum);
        let values = match measure {
            _ if let Some((shape, time)) = without_time(measure) => {
                self.at_time((shape, is_maximum), time, wanted)?
            }
            Measure::Path(path, window) => self.in_window(path, *window, wanted, optimum)?,
            Measure::Inevitable(path, steps) => picked(&self.inevitable(path, *steps)?, wanted),
            Measure::Next(goal) => {
                let goal = self.set(goal)?;
                picked(&self.solver.next(&goal, optimum), wanted)
            }
            Measure::LongRun(set) => {
                let set = self.set(set)?;
                picked(&self.solver.long_run_share(&set)?, wanted)
            }
            Measure::RewardUntil(structure, goal) => {
                let (rewards, goal) = (self.row_rewards(*structure)?, self.set(goal)?);
                picked(&self.solver.reward_until(&rewards, &goal, optimum)?, wanted)
            }
            Measure::LongRunReward(structure) => {
                picked(&self.solver.long_run_reward(&self.row_rewards(*structure)?)?, wanted)
            }
            Measure::CumulativeReward(structure, _) | Measure::InstantReward(structure, _) => {
                picked(&self.solver.total_reward(&self.row_rewards(*structure)?)?, wanted)
            }
        };
        let is_probability =
            matches!(measure, Measure::Next(_) | Measure::Path(..) | Measure::LongRun(_));
        Ok(Estimate::all_of(&values, is_probability))
    }

    /// A state joins when the last of its successors has, so they join by their longest paths.
    fn inevitable(&mut self, path: &Path, steps: f64) -> Evaluation<Values> {
        let (through, mut is_in) = (self.set(&path.through)?, self.set(&path.goal)?);
        let (graph, states) = (self.graph, 0..self.graph.expanded as u32);
        let edges = |state: u32| graph.range(state).map(move |edge| (graph.targets[edge], state));
        let sources = Rows::grouped(states.len(), states.clone().flat_map(edges));
        let mut left = Vec::from_iter(states.clone().map(|state| graph.range(state).len()));
        let mut layer = Vec::from_iter(states.filter(|&state| is_in[state as usize]));
        for _ in (1u64..).take_while(|&step| step as f64 <= steps) {
            if layer.is_empty() {
                break;
            }
            for &source in std::mem::take(&mut layer).iter().flat_map(|&state| sources.row(state)) {
                let index = source as usize;
                left[index] -= 1;
                if left[index] == 0 && through[index] && !std::mem::replace(&mut is_in[index], true)
                {
                    layer.push(source);
                }
            }
        }
        let values = is_in.into_iter().map(|is_in| f64::from(is_in != path.is_negated)).collect();
        Ok(Values { values, error: 0.0 })
    }

    /// If an unbounded probability is compared with 0 or 1: a stand-in for it that needs no numerics.
    pub(super) fn qualitative(
        &mut self,
        operator: Operator,
        operands: &[Query],
        wanted: &[u32],
    ) -> Evaluation<Option<Vec<Estimate>>> {
        use Operator::{Greater, GreaterEqual, Less, LessEqual};
        let (
            Less | LessEqual | Greater | GreaterEqual,
            [Query::Measure(measure, is_maximum), Query::Term(Term::Constant(0.0 | 1.0))],
        ) = (operator, operands)
        else {
            return Ok(None);
        };
        let Measure::Path(path, Window { from: 0.0, to: f64::INFINITY }) = &**measure else {
            return Ok(None);
        };
        let (through, goal) = (self.set(&path.through)?, self.set(&path.goal)?);
        let (possible, sure) = self.solver.possible_and_sure(
            &through,
            &goal,
            optimum(*is_maximum != path.is_negated),
        )?;
        let stand_in = |&state: &u32| {
            let value =
                f64::from(possible[state as usize]).midpoint(f64::from(sure[state as usize]));
            Estimate::exact(if path.is_negated { 1.0 - value } else { value })
        };
        Ok(Some(wanted.iter().map(stand_in).collect()))
    }

    fn at_time(&mut self, shape: (Measure, bool), time: f64, wanted: &[u32]) -> Evaluation<Values> {
        let is_initial = wanted.iter().copied().eq(0..self.graph.initial);
        let key = format!("{shape:?}");
        if is_initial && let Some(mut series) = self.series.remove(&key) {
            if series.results.is_empty() {
                series.times.sort_by(f64::total_cmp);
                series.results =
                    self.at_times(&shape.0, &series.times, wanted, optimum(shape.1))?;
            }
            let place = series.times.binary_search_by(|known| known.total_cmp(&time));
            let found = place.map(|place| series.results[place].clone());
            self.series.insert(key, series);
            if let Ok(values) = found {
                return Ok(values);
            }
        }
        Ok(self.at_times(&shape.0, &[time], wanted, optimum(shape.1))?.swap_remove(0))
    }

    fn at_times(
        &mut self,
        shape: &Measure,
        times: &[f64],
        wanted: &[u32],
        optimum: Optimum,
    ) -> Evaluation<Vec<Values>> {
        let (last, moving);
        let accrual = match shape {
            Measure::Path(path, _) => {
                let (through, goal) = (self.set(&path.through)?, self.set(&path.goal)?);
                moving =
                    through.iter().zip(&goal).map(|(&on, &done)| on && !done).collect::<Vec<_>>();
                last = indicator(
                    &goal.into_iter().map(|done| done != path.is_negated).collect::<Vec<_>>(),
                );
                Accrual::Probability { last: &last, moving: &moving }
            }
            Measure::CumulativeReward(structure, _) => {
                last = self.row_rewards(*structure)?;
                Accrual::Cumulative(&last)
            }
            Measure::InstantReward(structure, _) => {
                last = self.state_rewards(*structure)?;
                Accrual::Instant(&last)
            }
            _ => unreachable!("no other measure has a time bound"),
        };
        Ok(self.solver.at_times(accrual, times, wanted, optimum)?)
    }

    /// First the probabilities from the window's start on, then the way there.
    fn in_window(
        &mut self,
        path: &Path,
        window: Window,
        wanted: &[u32],
        optimum: Optimum,
    ) -> Evaluation<Values> {
        let (through, all) = (self.set(&path.through)?, self.all_states());
        let mut later = if window.to.is_finite() {
            let shape = Measure::Path(path.clone(), window);
            self.at_times(&shape, &[window.to - window.from], &all, optimum)?.swap_remove(0)
        } else {
            let goal = self.set(&path.goal)?;
            match path.is_negated {
                true => self.solver.not_until(&through, &goal, optimum)?,
                false => self.solver.until(&through, &goal, optimum)?,
            }
        };
        if window.from == 0.0 {
            return Ok(picked(&later, wanted));
        }
        let wait =
            |later: &Values, moving: &[bool], time: f64, wanted: &[u32]| -> Evaluation<Values> {
                let accrual = Accrual::Probability { last: &later.values, moving };
                let Values { values, error } =
                    self.solver.at_times(accrual, &[time], wanted, optimum)?.swap_remove(0);
                Ok(Values { values, error: error + later.error * (1.0 + error) })
            };
        // In discrete time, the state at the window's start need not satisfy the left operand.
        let is_discrete = self.process.time == Time::Discrete;
        if is_discrete {
            later = wait(&later, &through, 1.0, &all)?;
        }
        let broken = later.values.iter_mut().zip(&through).filter(|(_, on)| !**on);
        broken.for_each(|(value, _)| *value = f64::from(path.is_negated));
        wait(&later, &through, window.from - f64::from(is_discrete), wanted)
    }

    fn state_rewards(&self, structure: Option<usize>) -> Evaluation<Vec<f64>> {
        let of_state = |state: u32| {
            structure.map_or(Ok(1.0), |index| {
                self.model.state_reward(index, self.graph.states.get(state))
            })
        };
        Ok((0..self.graph.expanded as u32).map(of_state).collect::<Result<_, _>>()?)
    }

    /// What each row earns: its state's reward, and each step's in proportion to its weight.
    fn row_rewards(&self, structure: Option<usize>) -> Evaluation<Vec<f64>> {
        let (graph, mut rewards) = (self.graph, Vec::new());
        let for_steps = structure.filter(|&index| self.model.has_step_rewards(index));
        for (state, own) in self.state_rewards(structure)?.into_iter().enumerate() {
            for row in self.process.rows(state) {
                let mut reward = own;
                if let Some(index) = for_steps {
                    for edge in self.process.matrix.range(row) {
                        let source = graph.states.get(state as u32);
                        reward += graph.weights[edge]
                            * self.model.step_reward(index, source, graph.events[edge])?;
                    }
                }
                rewards.push(reward);
            }
        }
        Ok(rewards)
    }
}
