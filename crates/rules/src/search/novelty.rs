//! Directs a search: a state is worth keeping only if a rule has just fired with a counter at a
//! value at which it had not fired before. So the search grows with the sum of the counters'
//! ranges, not with their product.

use rustc_hash::FxHashSet;

use super::packing::unpack;
use crate::RuleSystem;
use crate::code::extend_path;
use crate::tuning::{MAX_DISTANCE, NOVELTY_MARGIN, STAGE_DEPTH};

pub(super) struct Novelty {
    /// For each position that counts, the bounds of the values that are told apart.
    windows: Vec<Option<(i64, i64)>>,
    seen: FxHashSet<u64>,
    paths: FxHashSet<u64>,
    /// The stage and the depth of each node.
    nodes: Vec<(u32, u32)>,
}

impl Novelty {
    /// Without counters, every position counts.
    pub(super) fn new(system: &RuleSystem) -> Self {
        let initial = system.initial_state();
        let is_counter = |position| system.counter_steps(position).is_some();
        let has_counters = (0..initial.len()).any(is_counter);
        let window = |(position, &start): (usize, &i64)| {
            let cuts =
                system.cuts(position).iter().filter(|cut| cut.abs_diff(start) <= MAX_DISTANCE);
            let (lo, hi) = cuts.fold((start, start), |(lo, hi), &cut| (lo.min(cut), hi.max(cut)));
            let bounds = (lo.saturating_sub(NOVELTY_MARGIN), hi.saturating_add(NOVELTY_MARGIN));
            (!has_counters || is_counter(position)).then_some(bounds)
        };
        Self {
            windows: initial.iter().enumerate().map(window).collect(),
            seen: FxHashSet::default(),
            paths: FxHashSet::default(),
            nodes: vec![(0, 0)],
        }
    }

    /// Whether to keep the state to which a step leads from the node `from`.
    pub(super) fn admits(&mut self, from: usize, path: u64, state: &[u64]) -> bool {
        let (mut stage, depth) = self.nodes[from];
        if self.paths.insert(path) && depth >= STAGE_DEPTH {
            stage = self.nodes.len() as u32;
        }
        let (path, before) = (extend_path(path, stage), self.seen.len());
        let values = unpack(state, self.windows.len());
        for ((position, window), value) in (0..).zip(&self.windows).zip(values) {
            if let Some((lo, hi)) = *window {
                self.seen
                    .insert(extend_path(extend_path(path, position), value.clamp(lo, hi) as u32));
            }
        }
        let is_novel = self.seen.len() > before;
        self.nodes.extend(is_novel.then_some((stage, depth + 1)));
        is_novel
    }
}
