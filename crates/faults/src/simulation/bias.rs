//! A mixture of plain runs, and of runs in which the steps of one script are forced.
//!
//! A path on which steps have been forced at times with density g has the density of the plain model,
//! times g over their rates. Its weight takes account of every script that could have made it, so
//! scripts may overlap.

use rustc_hash::FxHashMap;

use super::draw::Gap;
use super::scripts::Script;
use crate::tuning::{EVEN_SHARE, PLAIN_SHARE};

/// A step of a run whose event some script has.
#[derive(Clone, Copy)]
pub(super) struct Firing {
    pub event: u32,
    pub time: f64,
    pub rate: f64,
}

struct Component<'a> {
    script: &'a Script,
    share: f64,
    /// With those of all components before it, and the plain runs.
    total_share: f64,
    /// By step: about how many of the later gaps are as long as the mission, and so need room in it.
    crowding: Vec<f64>,
}

pub(super) struct Bias<'a> {
    components: Vec<Component<'a>>,
    pub plain_share: f64,
    /// For every event of a script: the components that start with it, each with its events' signature.
    starting: FxHashMap<u32, Vec<(u128, usize)>>,
    mission: f64,
    /// The share of the scripts that start shortly before the end.
    late_share: f64,
}

fn signature(events: impl Iterator<Item = u32>) -> u128 {
    events.fold(0, |bits, event| bits | 1 << (event.wrapping_mul(0x9E37_79B9) >> 25))
}

impl<'a> Bias<'a> {
    pub(super) fn new(scripts: &'a [Script], mission: f64, late_share: f64) -> Self {
        let expected: f64 = scripts.iter().map(|script| script.weight).sum();
        let scripts = Vec::from_iter(scripts.iter().filter(|script| !script.events.is_empty()));
        let total: f64 = scripts.iter().map(|script| script.weight).sum();
        // Plain runs do well where the hazard is not rare, or has no step that can be forced.
        let wanted = f64::max(expected, 1.0 - total / expected).clamp(PLAIN_SHARE, 0.9);
        let plain_share = if scripts.is_empty() { 1.0 } else { wanted };
        let mut bias = Self {
            components: Vec::new(),
            plain_share,
            starting: FxHashMap::default(),
            mission,
            late_share,
        };
        for &script in &scripts {
            let own =
                (1.0 - EVEN_SHARE) * script.weight / total + EVEN_SHARE / scripts.len() as f64;
            let share = (1.0 - plain_share) * own;
            let total_share =
                share + bias.components.last().map_or(plain_share, |it| it.total_share);
            let crowding =
                |step: usize| script.gaps[step..].iter().map(|gap| (gap / mission).min(1.0)).sum();
            let entry = (signature(script.events.iter().copied()), bias.components.len());
            script.events.iter().for_each(|&event| _ = bias.starting.entry(event).or_default());
            bias.starting.entry(script.events[0]).or_default().push(entry);
            let crowding = (0..script.events.len()).map(crowding).collect();
            bias.components.push(Component { script, share, total_share, crowding });
        }
        bias
    }

    pub(super) fn has(&self, event: u32) -> bool {
        self.starting.contains_key(&event)
    }

    /// From the time of the step before, or from 0.
    fn gap(&self, component: &Component<'_>, step: usize, time: f64) -> Gap {
        let own =
            step.checked_sub(1).map_or(1e-3 / self.mission, |it| component.script.gaps[it].recip());
        let most = self.mission - time;
        Gap { rate: own + component.crowding[step] / most, most }
    }

    /// From the first step to the end.
    fn lead(&self, component: &Component<'_>) -> Gap {
        Gap { rate: component.script.lead.recip(), most: self.mission }
    }

    /// The steps to force with their times, the last first.
    pub(super) fn draw(&self, forced: &mut Vec<(f64, u32)>, random: &mut fastrand::Rng) {
        forced.clear();
        let lot = random.f64();
        if lot < self.plain_share {
            return;
        }
        let index = self.components.partition_point(|it| it.total_share <= lot);
        let (component, mut time) = (&self.components[index.min(self.components.len() - 1)], 0.0);
        for (step, &event) in component.script.events.iter().enumerate() {
            time += match step == 0 && random.f64() < self.late_share {
                true => self.mission - self.lead(component).draw(random),
                false => self.gap(component, step, time).draw(random),
            };
            forced.push((time, event));
        }
        forced.reverse();
    }

    /// The density of the runs that are drawn and followed to the end, over that of plain runs.
    /// The firings are sorted by event, and then by time.
    pub(super) fn density(&self, firings: &[Firing]) -> f64 {
        let fired = signature(firings.iter().map(|it| it.event));
        let starts =
            firings.chunk_by(|a, b| a.event == b.event).flat_map(|it| &self.starting[&it[0].event]);
        let possible =
            starts.filter(|(needed, _)| needed & !fired == 0).map(|it| &self.components[it.1]);
        self.plain_share + possible.map(|it| it.share * self.density_of(it, firings)).sum::<f64>()
    }

    /// A sum over all ways to find the script's steps among the firings.
    fn density_of(&self, component: &Component<'_>, firings: &[Firing]) -> f64 {
        let mut ways = smallvec::SmallVec::<[(f64, f64); 4]>::from_slice(&[(0.0, 1.0)]);
        for (step, &event) in component.script.events.iter().enumerate() {
            let longer = |firing: &Firing| {
                let earlier = ways.iter().take_while(|way| way.0 < firing.time);
                let mut density: f64 = earlier
                    .map(|&(time, way)| {
                        way * self.gap(component, step, time).density(firing.time - time)
                    })
                    .sum();
                if step == 0 && self.late_share > 0.0 {
                    let late = self.lead(component).density(self.mission - firing.time);
                    density = (1.0 - self.late_share) * density + self.late_share * late;
                }
                (firing.time, density / firing.rate)
            };
            let own = &firings[firings.partition_point(|it| it.event < event)..];
            ways = own.iter().take_while(|it| it.event == event).map(longer).collect();
        }
        ways.iter().map(|way| way.1).sum()
    }
}
