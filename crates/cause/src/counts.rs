//! The minimal count vectors of bad traces (AC1, AC2(1), AC3), without listing traces.
//!
//! Each state keeps the antichain of vectors that reach it. Vectors are taken by their size plus
//! the state's distance from the hazard, so bad ones turn up smallest first, and each of those
//! prunes all that include it.

use wherefore_system::{SILENT, Stop};

use crate::explore::Share;
use crate::graph::{EventGraph, NEVER, event_bit};

const NONE: u32 = u32::MAX;

/// A vector at a state.
struct Entry {
    /// The entry that it came from, and the event since.
    parent: u32,
    event: u32,
    size: u32,
    /// Its pairs of event and count, by rising event.
    pairs: std::ops::Range<u32>,
    bits: u64,
    /// The entry before it in its state's antichain.
    older: u32,
}

struct Search<'a> {
    graph: &'a EventGraph,
    entries: Vec<Entry>,
    pairs: Vec<(u32, u32)>,
    newest: Vec<u32>,
    bad: Vec<u32>,
}

/// Calls `found` with a bad trace for each minimal vector, by rising size, until it returns false.
/// True if there are no more.
pub(crate) fn minimal_traces(
    graph: &EventGraph,
    distances: &[u32],
    max_size: Option<u32>,
    share: &Share,
    mut found: impl FnMut(Vec<u32>) -> bool,
) -> Result<bool, Stop> {
    let (entries, pairs, bad) = Default::default();
    let mut search = Search { graph, entries, pairs, newest: vec![NONE; graph.len()], bad };
    // For each estimate, the steps still to take: their parent entry, event and target.
    let mut buckets: Vec<Vec<(u32, u32, u32)>> = Vec::new();
    let offer = |buckets: &mut Vec<Vec<_>>, size: u32, step: (u32, u32, u32)| {
        let distance = distances[step.2 as usize];
        if distance != NEVER && max_size.is_none_or(|max| size + distance <= max) {
            let estimate = (size + distance) as usize;
            buckets.resize_with(buckets.len().max(estimate + 1), Vec::new);
            buckets[estimate].push(step);
        }
    };
    (0..graph.initial).for_each(|state| offer(&mut buckets, 0, (NONE, SILENT, state)));
    let mut estimate = 0;
    while let Some(bucket) = buckets.get_mut(estimate) {
        let Some(step) = bucket.pop() else {
            *bucket = Vec::new();
            estimate += 1;
            continue;
        };
        let Some(id) = search.admit(step) else { continue };
        share.check()?;
        if graph.is_hazard(step.2) && !found(search.trace(id)) {
            return Ok(false);
        }
        let size = search.entries[id as usize].size;
        let first = buckets[estimate].len();
        for (event, target) in graph.steps(step.2).filter(|next| next.1 != step.2) {
            offer(&mut buckets, size + u32::from(event != SILENT), (id, event, target));
        }
        buckets[estimate][first..].reverse();
    }
    Ok(true)
}

impl Search<'_> {
    fn admit(&mut self, (parent, event, state): (u32, u32, u32)) -> Option<u32> {
        let (old, size, bits) = self
            .entries
            .get(parent as usize)
            .map_or((0..0, 0, 0), |e| (e.pairs.clone(), e.size, e.bits));
        let (size, bits) = (size + u32::from(event != SILENT), bits | event_bit(event));
        let before = &self.pairs[old.start as usize..old.end as usize];
        let is_included = |other: &Entry| {
            other.bits & !bits == 0
                && includes(
                    before,
                    event,
                    &self.pairs[other.pairs.start as usize..other.pairs.end as usize],
                )
        };
        let newest = self.entries.get(self.newest[state as usize] as usize);
        let antichain =
            std::iter::successors(newest, |entry| self.entries.get(entry.older as usize));
        if antichain.chain(self.bad.iter().map(|&id| &self.entries[id as usize])).any(is_included) {
            return None;
        }
        let pairs = if event == SILENT { old } else { self.add_pairs(old, event) };
        let id = self.entries.len() as u32;
        let older = std::mem::replace(&mut self.newest[state as usize], id);
        self.entries.push(Entry { parent, event, size, pairs, bits, older });
        self.bad.extend(self.graph.is_hazard(state).then_some(id));
        Some(id)
    }

    fn add_pairs(&mut self, old: std::ops::Range<u32>, event: u32) -> std::ops::Range<u32> {
        let start = self.pairs.len();
        self.pairs.extend_from_within(old.start as usize..old.end as usize);
        match self.pairs[start..].binary_search_by_key(&event, |pair| pair.0) {
            Ok(index) => self.pairs[start + index].1 += 1,
            Err(index) => self.pairs.insert(start + index, (event, 1)),
        }
        start as u32..self.pairs.len() as u32
    }

    fn trace(&self, id: u32) -> Vec<u32> {
        let entries = std::iter::successors(self.entries.get(id as usize), |entry| {
            self.entries.get(entry.parent as usize)
        });
        let mut word: Vec<u32> =
            entries.map(|entry| entry.event).filter(|&event| event != SILENT).collect();
        word.reverse();
        word
    }
}

/// Whether `pairs`, with one more `extra`, has at least the counts of `other`.
fn includes(pairs: &[(u32, u32)], extra: u32, other: &[(u32, u32)]) -> bool {
    let mut own = pairs.iter().peekable();
    other.iter().all(|&(event, count)| {
        while own.next_if(|pair| pair.0 < event).is_some() {}
        own.peek().filter(|pair| pair.0 == event).map_or(0, |pair| pair.1)
            + u32::from(event == extra)
            >= count
    })
}
