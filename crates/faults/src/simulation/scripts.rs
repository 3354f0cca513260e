//! Scripts: the rare steps of likely ways into the hazard, with the times between them.
//!
//! A biased run follows one script, whose steps are forced. A path on which they have been forced at
//! times with density g has the density of the plain model, times g over their rates. Its weight
//! takes account of every script that could have made it, so scripts may overlap.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::catalogue::{Roles, View};
use crate::probability::{CLEAR, Chain, Edge, HAZARD};
use crate::tuning::{
    EVEN_SHARE, LONG_GAP, LONG_GAP_SHARE, MAX_PATH, PATHS_OF_SET, RARE_STEP, SCRIPT_SWEEPS,
};

#[derive(Clone, Debug)]
pub(crate) struct Script {
    events: Vec<u32>,
    /// The mean time from each step to the next.
    gaps: Vec<f64>,
    /// The mean time from the first step to the end of the hazard.
    lead: f64,
    /// About what it adds to the figure.
    pub weight: f64,
}

/// A step of a run that some script has.
#[derive(Clone, Copy)]
pub(super) struct Firing {
    pub event: u32,
    pub time: f64,
    pub rate: f64,
}

impl Script {
    /// From random paths into the hazard of a small chain that halts there. A path counts from when
    /// it leaves the start, and ends if it comes back. The hazard lasts for about `duration`.
    pub(crate) fn all_of(
        chain: &Chain,
        view: View<'_>,
        (mission, duration): (f64, f64),
    ) -> Vec<Self> {
        let mut roles = Roles::new(view);
        // A test at fixed times is taken for one at random times.
        let periods = view.catalogue.periods();
        let mut step = |edge: &Edge| {
            let role = roles.of(edge.event);
            let rate = role.period.map_or(edge.weight, |it| 2.0 / periods[it].period);
            Step {
                target: edge.target as usize,
                event: edge.event,
                rate,
                can_force: role.period.is_none(),
            }
        };
        let row = |state: u32| {
            Vec::from_iter(
                chain.edges.row(state).iter().filter(|it| it.target != state).map(&mut step),
            )
        };
        let rows = Vec::from_iter((0..chain.classes.len() as u32).map(row));
        let stay =
            |row: &Vec<Step>| (mission.recip() + row.iter().map(|it| it.rate).sum::<f64>()).recip();
        let stays = Vec::from_iter(rows.iter().map(stay));
        let mut prospects =
            Vec::from_iter(chain.classes.iter().map(|&class| f64::from(class == HAZARD)));
        let inflow = |row: &[Step], prospects: &[f64]| {
            row.iter().map(|it| it.rate * prospects[it.target]).sum::<f64>()
        };
        for _ in 0..SCRIPT_SWEEPS {
            for state in (0..rows.len())
                .rev()
                .filter(|&it| chain.classes[it] == CLEAR && it != chain.start as usize)
            {
                prospects[state] = stays[state] * inflow(&rows[state], &prospects);
            }
        }
        let weight = mission * inflow(&rows[chain.start as usize], &prospects);
        let (mut random, mut scripts) =
            (fastrand::Rng::with_seed(0), IndexMap::<_, Vec<Vec<f64>>>::new());
        for _ in (0..PATHS_OF_SET).filter(|_| weight > 0.0) {
            let (mut state, mut events, mut gaps) = (chain.start as usize, Vec::new(), Vec::new());
            for _ in 0..MAX_PATH {
                if chain.classes[state] != CLEAR {
                    break;
                }
                let row = &rows[state];
                let step =
                    &row[pick(row.iter().map(|it| it.rate * prospects[it.target]), &mut random)];
                gaps.last_mut().into_iter().for_each(|gap| *gap += stays[state]);
                if step.can_force && prospects[step.target] > RARE_STEP * prospects[state] {
                    events.push(step.event);
                    gaps.push(0.0);
                }
                state = step.target;
            }
            if !events.is_empty() {
                scripts.entry(events).or_default().push(gaps);
            }
        }
        let script = |(events, paths): (Vec<u32>, Vec<Vec<f64>>)| {
            let mean =
                |at: usize| paths.iter().map(|gaps| gaps[at]).sum::<f64>() / paths.len() as f64;
            let mut gaps = Vec::from_iter((0..events.len()).map(mean));
            let lead = duration + gaps.iter().sum::<f64>();
            gaps.pop();
            Self { events, gaps, lead, weight: weight * paths.len() as f64 / PATHS_OF_SET as f64 }
        };
        scripts.into_iter().map(script).collect()
    }
}

struct Step {
    target: usize,
    event: u32,
    rate: f64,
    can_force: bool,
}

/// A position, with a probability that goes with its weight. Some weight must be positive.
pub(super) fn pick(
    weights: impl Iterator<Item = f64> + Clone,
    random: &mut fastrand::Rng,
) -> usize {
    let (mut rest, mut last) = (random.f64() * weights.clone().sum::<f64>(), 0);
    for (position, weight) in weights.enumerate().filter(|it| it.1 > 0.0) {
        (rest, last) = (rest - weight, position);
        if rest < 0.0 {
            break;
        }
    }
    last
}

pub(super) fn exponential(mean: f64, random: &mut fastrand::Rng) -> f64 {
    -mean * (1.0 - random.f64()).ln()
}

/// A mixture of plain runs and scripts.
pub(super) struct Bias<'a> {
    scripts: &'a [Script],
    pub plain_share: f64,
    /// By script: its share, and the sum of the shares up to it.
    shares: Vec<(f64, f64)>,
    /// For every event of a script: the scripts that start with it.
    pub starting: FxHashMap<u32, Vec<usize>>,
    mission: f64,
    /// The share of the scripts that start shortly before the end.
    late_share: f64,
}

impl<'a> Bias<'a> {
    pub(super) fn new(
        scripts: &'a [Script],
        plain_share: f64,
        (mission, late_share): (f64, f64),
    ) -> Self {
        let plain_share = if scripts.is_empty() { 1.0 } else { plain_share };
        let total: f64 = scripts.iter().map(|script| script.weight).sum();
        let (mut shares, mut starting, mut sum) =
            (Vec::new(), FxHashMap::<_, Vec<_>>::default(), plain_share);
        for (index, script) in scripts.iter().enumerate() {
            let own =
                (1.0 - EVEN_SHARE) * script.weight / total + EVEN_SHARE / scripts.len() as f64;
            sum += (1.0 - plain_share) * own;
            shares.push(((1.0 - plain_share) * own, sum));
            script.events.iter().for_each(|&event| _ = starting.entry(event).or_default());
            starting.entry(script.events[0]).or_default().push(index);
        }
        Self { scripts, plain_share, shares, starting, mission, late_share }
    }

    /// The steps to force with their times, the last first. False if they do not fit into the mission.
    pub(super) fn draw(&self, forced: &mut Vec<(f64, u32)>, random: &mut fastrand::Rng) -> bool {
        forced.clear();
        let lot = random.f64();
        if lot < self.plain_share {
            return true;
        }
        let script = &self.scripts
            [self.shares.partition_point(|it| it.1 <= lot).min(self.scripts.len() - 1)];
        let is_late = random.f64() < self.late_share;
        let mut time = if is_late {
            self.mission - gap(script.lead, random)
        } else {
            self.mission * random.f64()
        };
        forced.push((time, script.events[0]));
        for (&event, &mean) in script.events[1..].iter().zip(&script.gaps) {
            time += gap(mean, random);
            forced.push((time, event));
        }
        forced.reverse();
        forced[forced.len() - 1].0 >= 0.0 && time < self.mission
    }

    /// The density of the runs that are drawn and followed to the end, over that of plain runs.
    /// The firings are sorted by event, and then by time.
    pub(super) fn density(&self, firings: &[Firing]) -> f64 {
        let of_event = |event: u32| {
            let rest = &firings[firings.partition_point(|it| it.event < event)..];
            &rest[..rest.partition_point(|it| it.event == event)]
        };
        let mut density = self.plain_share;
        for firsts in firings.chunk_by(|a, b| a.event == b.event) {
            for &index in &self.starting[&firsts[0].event] {
                let script = &self.scripts[index];
                if script.events[1..].iter().any(|&event| of_event(event).is_empty()) {
                    continue;
                }
                let start = |it: &Firing| {
                    let late = self.late_share * gap_density(script.lead, self.mission - it.time);
                    (it.time, (late + (1.0 - self.late_share) / self.mission) / it.rate)
                };
                let mut ways = Vec::from_iter(firsts.iter().map(start));
                for (&event, &mean) in script.events[1..].iter().zip(&script.gaps) {
                    let longer = |it: &Firing| {
                        let earlier = ways.iter().take_while(|way| way.0 < it.time);
                        (
                            it.time,
                            earlier
                                .map(|way| way.1 * gap_density(mean, it.time - way.0))
                                .sum::<f64>()
                                / it.rate,
                        )
                    };
                    ways = of_event(event).iter().map(longer).collect();
                }
                density += self.shares[index].0 * ways.iter().map(|way| way.1).sum::<f64>();
            }
        }
        density
    }
}

/// Some gaps are longer, since other faults can delay a recovery.
fn gap(mean: f64, random: &mut fastrand::Rng) -> f64 {
    exponential(if random.f64() < LONG_GAP_SHARE { LONG_GAP * mean } else { mean }, random)
}

fn gap_density(mean: f64, gap: f64) -> f64 {
    let of = |mean: f64| (-gap / mean).exp() / mean;
    (1.0 - LONG_GAP_SHARE) * of(mean) + LONG_GAP_SHARE * of(LONG_GAP * mean)
}
