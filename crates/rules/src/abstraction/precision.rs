//! What the abstraction tells apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::RuleSystem;
use crate::tuning::{BAND, BAND_GROWTH, FILLED_MARGINS, FIRST_DELAY, MAX_THRESHOLD};

/// How finely a position is cut. At 0 it is cut where the code compares it; each further level
/// sets single values apart in a wider band around those places.
pub(super) type Level = u8;
pub(super) const MAX_LEVEL: Level = 4;

#[derive(Clone, Debug)]
pub(super) struct Partition {
    pub(super) level: Level,
    pub(super) cuts: Arc<[i64]>,
}

/// The positions that are cut, in the states of one behaviour.
pub(super) type Tracked = BTreeMap<u32, Partition>;

#[derive(Clone)]
pub(super) struct Precision {
    /// The counters that boxes say nothing about.
    pub(super) ignored: Vec<u32>,
    /// How often a range may grow before it is widened.
    pub(super) delay: u8,
    everywhere: Tracked,
    by_behaviour: FxHashMap<u64, Tracked>,
    partitions: FxHashMap<(u32, Level), Partition>,
}

impl Precision {
    pub(super) fn coarsest(system: &RuleSystem) -> Self {
        let positions = 0..system.state.slots.len() as u32;
        let ignored = positions.filter(|&at| system.counter_steps(at as usize).is_some()).collect();
        let (everywhere, by_behaviour, partitions) = Default::default();
        Self { ignored, delay: FIRST_DELAY, everywhere, by_behaviour, partitions }
    }

    pub(super) fn tracked(&self, behaviour: u64) -> &Tracked {
        self.by_behaviour.get(&behaviour).unwrap_or(&self.everywhere)
    }

    pub(super) fn level(&self, behaviour: u64, position: u32) -> Option<Level> {
        self.tracked(behaviour).get(&position).map(|partition| partition.level)
    }

    pub(super) fn partition(
        &mut self,
        system: &RuleSystem,
        position: u32,
        level: Level,
    ) -> Partition {
        let make = || Partition { level, cuts: cuts(system, position as usize, level).into() };
        self.partitions.entry((position, level)).or_insert_with(make).clone()
    }

    /// False if the position was cut as finely already.
    pub(super) fn raise(&mut self, behaviour: u64, position: u32, partition: &Partition) -> bool {
        let tracked = self.by_behaviour.entry(behaviour).or_insert_with(|| self.everywhere.clone());
        raise(tracked, position, partition)
    }

    /// Cuts a position one level more finely than it has been cut in all behaviours.
    pub(super) fn raise_everywhere(&mut self, system: &RuleSystem, position: u32) -> bool {
        let level = self.everywhere.get(&position).map_or(0, |known| known.level + 1);
        let partition = self.partition(system, position, level.min(MAX_LEVEL));
        self.by_behaviour.values_mut().for_each(|tracked| _ = raise(tracked, position, &partition));
        raise(&mut self.everywhere, position, &partition)
    }

    /// Stops ignoring a counter. False if it was not ignored.
    pub(super) fn promote(&mut self, position: u32) -> bool {
        let found = self.ignored.iter().position(|&counter| counter == position);
        found.map(|index| self.ignored.remove(index)).is_some()
    }
}

fn raise(tracked: &mut Tracked, position: u32, partition: &Partition) -> bool {
    let is_finer = tracked.get(&position).is_none_or(|known| known.level < partition.level);
    if is_finer {
        tracked.insert(position, partition.clone());
    }
    is_finer
}

fn cuts(system: &RuleSystem, position: usize, level: Level) -> Vec<i64> {
    let mut anchors = system.cuts(position).to_vec();
    if level == 0 {
        return anchors;
    }
    anchors.extend([0, system.initial_state()[position]]);
    let (mut anchors, far): (Vec<_>, Vec<_>) =
        anchors.into_iter().partition(|anchor| anchor.unsigned_abs() < MAX_THRESHOLD);
    anchors.sort_unstable();
    let margin = BAND * BAND_GROWTH.pow(u32::from(level) - 1);
    let bands = anchors.chunk_by(|a, b| b - a <= FILLED_MARGINS * margin);
    let mut cuts: Vec<i64> =
        bands.flat_map(|band| band[0] - margin..=band[band.len() - 1] + margin).collect();
    if system.counter_steps(position).is_none() || level > 1 {
        cuts.extend(far);
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}
