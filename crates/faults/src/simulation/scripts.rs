//! Scripts: the rare steps of likely ways into the hazard, with the times between them.

use indexmap::IndexMap;

use super::draw::pick;
use crate::catalogue::{Roles, View};
use crate::probability::{CLEAR, Chain, Edge, HAZARD};
use crate::tuning::{MAX_PATH, PATHS_OF_SET, RARE_STEP, SCRIPT_SWEEPS};

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub(super) events: Vec<u32>,
    /// The mean time from each step to the next, and from the last to the hazard.
    pub(super) gaps: Vec<f64>,
    /// The mean time from the first step to the end of the hazard.
    pub(super) lead: f64,
    /// About what it adds to the figure.
    pub(super) weight: f64,
}

struct Step {
    target: usize,
    event: u32,
    rate: f64,
    can_force: bool,
    is_fault: bool,
}

/// The ways of a small chain from its start, until they reach the hazard or come back. The mission
/// is taken to end, and tests to happen, at random times.
struct Excursions<'a> {
    chain: &'a Chain,
    rows: Vec<Vec<Step>>,
    /// By state: the mean time in it.
    stays: Vec<f64>,
}

impl Script {
    /// From random paths into the hazard of a chain that halts there. It lasts for about `duration`.
    pub(crate) fn all_of(
        chain: &Chain,
        view: View<'_>,
        (mission, duration): (f64, f64),
    ) -> Vec<Self> {
        let (excursions, start) = (Excursions::new(chain, view, mission), chain.start as usize);
        let prospects = excursions.ending_in(|state| chain.classes[state] == HAZARD);
        let returning = excursions.after(start, &excursions.ending_in(|state| state == start));
        let first = excursions.after(start, &prospects);
        let weight = first / (1.0 - returning).max(excursions.stays[start] / mission);
        let (mut random, mut scripts) =
            (fastrand::Rng::with_seed(0), IndexMap::<_, Vec<Vec<f64>>>::new());
        for _ in (0..PATHS_OF_SET).filter(|_| weight > 0.0) {
            let (events, gaps) = excursions.rare_steps(&prospects, &mut random);
            scripts.entry(events).or_default().push(gaps);
        }
        let script = |(events, paths): (Vec<u32>, Vec<Vec<f64>>)| {
            let mean =
                |at: usize| paths.iter().map(|gaps| gaps[at]).sum::<f64>() / paths.len() as f64;
            let gaps = Vec::from_iter((0..events.len()).map(mean));
            let lead = duration + gaps.iter().sum::<f64>();
            Self { events, gaps, lead, weight: weight * paths.len() as f64 / PATHS_OF_SET as f64 }
        };
        scripts.into_iter().map(script).collect()
    }
}

impl<'a> Excursions<'a> {
    fn new(chain: &'a Chain, view: View<'_>, mission: f64) -> Self {
        let (mut roles, periods) = (Roles::new(view), view.catalogue.periods());
        let mut step = |edge: &Edge| {
            let role = roles.of(edge.event);
            let (period, is_fault) = (role.period, !role.faults.is_empty());
            let rate = period.map_or(edge.weight, |it| 2.0 / periods[it].period);
            Step {
                target: edge.target as usize,
                event: edge.event,
                rate,
                can_force: period.is_none(),
                is_fault,
            }
        };
        let row = |state: u32| {
            chain.edges.row(state).iter().filter(|it| it.target != state).map(&mut step).collect()
        };
        let rows = Vec::from_iter((0..chain.classes.len() as u32).map(row));
        let stay =
            |row: &Vec<Step>| (mission.recip() + row.iter().map(|it| it.rate).sum::<f64>()).recip();
        Self { chain, stays: rows.iter().map(stay).collect(), rows }
    }

    /// The mean of the values after one step.
    fn after(&self, state: usize, values: &[f64]) -> f64 {
        self.stays[state]
            * self.rows[state].iter().map(|it| it.rate * values[it.target]).sum::<f64>()
    }

    /// By state: about the probability of ending in these states.
    fn ending_in(&self, is_end: impl Fn(usize) -> bool) -> Vec<f64> {
        let mut values = Vec::from_iter((0..self.rows.len()).map(|state| f64::from(is_end(state))));
        let is_inner = |&state: &usize| {
            self.chain.classes[state] == CLEAR && state != self.chain.start as usize
        };
        for _ in 0..SCRIPT_SWEEPS {
            for state in (0..self.rows.len()).rev().filter(is_inner) {
                values[state] = self.after(state, &values);
            }
        }
        values
    }

    /// Those of a random path, with the times after them: its first fault, any that is unlikely, and
    /// each step that makes the hazard far likelier than it was.
    fn rare_steps(&self, prospects: &[f64], random: &mut fastrand::Rng) -> (Vec<u32>, Vec<f64>) {
        let (mut state, mut events, mut gaps) = (self.chain.start as usize, Vec::new(), Vec::new());
        let mut before = self.after(state, prospects);
        for _ in 0..MAX_PATH {
            if self.chain.classes[state] != CLEAR {
                break;
            }
            let row = &self.rows[state];
            let step = &row[pick(row.iter().map(|it| it.rate * prospects[it.target]), random)];
            gaps.last_mut().into_iter().for_each(|gap| *gap += self.stays[state]);
            let is_unlikely = events.is_empty() || RARE_STEP * step.rate * self.stays[state] < 1.0;
            let is_rare =
                step.is_fault && is_unlikely || prospects[step.target] > RARE_STEP * before;
            if step.can_force && is_rare {
                events.push(step.event);
                gaps.push(0.0);
            }
            (state, before) = (step.target, prospects[step.target]);
        }
        (events, gaps)
    }
}
