//! The minimal count vectors of bad traces (AC1, AC2(1), AC3), without listing traces.
//!
//! Each state keeps the antichain of vectors that reach it. Vectors are taken by their size plus
//! the state's distance from the hazard, so bad ones turn up smallest first, and each of those
//! prunes all that include it.
//!
//! The search follows a graph that grows. A step into a state with no known way to the hazard
//! waits until there is one, so nothing is done twice, and nothing for a harmless part of the model.

use wherefore_checker::Stage;
use wherefore_system::{SILENT, Stop};

use crate::graph::{EventGraph, NEVER, event_bit};
use crate::tuning::{COMPARISON_WORK, ENTRY_WORK};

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

/// A step still to take: its parent entry, event and target.
type Step = (u32, u32, u32);

pub(crate) struct Counts {
    entries: Vec<Entry>,
    pairs: Vec<(u32, u32)>,
    /// By state, the last entry of its antichain.
    newest: Vec<u32>,
    /// The entries at hazard states that include no other, by rising size.
    bad: Vec<u32>,
    waiting: Vec<Step>,
}

/// Where a turn of the search ends.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// Once this many vectors are known to be the smallest.
    pub(crate) vectors: usize,
    /// Before vectors that are larger.
    pub(crate) size: u32,
    /// Once it has this many entries.
    pub(crate) entries: usize,
}

impl Bounds {
    pub(crate) fn vectors(vectors: usize) -> Self {
        Self { vectors, size: u32::MAX, entries: usize::MAX }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reached {
    /// There are no more vectors in the graph as it is, within the bound on size.
    End,
    Vectors,
    Entries,
}

impl Counts {
    pub(crate) fn new(initial: u32) -> Self {
        let (entries, pairs, newest, bad) = Default::default();
        let waiting = (0..initial).map(|state| (NONE, SILENT, state)).collect();
        Self { entries, pairs, newest, bad, waiting }
    }

    /// A bad trace for each vector so far, by rising size.
    pub(crate) fn traces(&self) -> Vec<Vec<u32>> {
        self.bad.iter().map(|&id| self.trace(id)).collect()
    }

    /// Goes on in a graph that has all that the one before had. `is_last` says that it will not
    /// grow again. After an error, what has been found is right, but the search cannot go on.
    pub(crate) fn advance(
        &mut self,
        (graph, distances): (&EventGraph, &[u32]),
        bounds: Bounds,
        is_last: bool,
        stage: &Stage<'_>,
    ) -> Result<Reached, Stop> {
        self.newest.resize(graph.len(), NONE);
        let mut queue = Queue { distances, max_size: bounds.size, buckets: vec![], rest: vec![] };
        for step in std::mem::take(&mut self.waiting) {
            queue.offer(self.entries.get(step.0 as usize).map_or(0, |entry| entry.size), step);
        }
        let (mut estimate, mut work) = (0, 0);
        let reached = loop {
            let Some(bucket) = queue.buckets.get_mut(estimate) else {
                break if self.bad.len() >= bounds.vectors {
                    Reached::Vectors
                } else {
                    Reached::End
                };
            };
            let last = self.bad.get(bounds.vectors - 1).map(|&id| self.entries[id as usize].size);
            if last.is_some_and(|size| size as usize <= estimate) {
                break Reached::Vectors;
            } else if self.entries.len() >= bounds.entries {
                break Reached::Entries;
            }
            let Some(step) = bucket.pop() else {
                *bucket = Vec::new();
                estimate += 1;
                continue;
            };
            let Some(id) = self.admit(step, &mut work) else { continue };
            if graph.is_hazard(step.2) {
                self.note_bad(id);
            }
            stage.spend(std::mem::take(&mut work))?;
            let (size, first) = (self.entries[id as usize].size, queue.buckets[estimate].len());
            for (event, target) in graph.steps(step.2).filter(|next| next.1 != step.2) {
                queue.offer(size, (id, event, target));
            }
            queue.buckets[estimate][first..].reverse();
            if is_last {
                queue.rest.clear();
            }
        };
        if !is_last {
            self.waiting = queue.buckets.into_iter().flatten().chain(queue.rest).collect();
        }
        Ok(reached)
    }

    /// Gives each event the number that `numbers` has for it. No two may get the same.
    pub(crate) fn renumber(&mut self, numbers: &[u32]) {
        if numbers.iter().copied().eq(0..numbers.len() as u32) {
            return;
        }
        let renumber = |event: &mut u32| *event = *numbers.get(*event as usize).unwrap_or(&SILENT);
        self.pairs.iter_mut().for_each(|pair| renumber(&mut pair.0));
        self.waiting.iter_mut().for_each(|step| renumber(&mut step.1));
        for entry in &mut self.entries {
            renumber(&mut entry.event);
            let pairs = &mut self.pairs[entry.pairs.start as usize..entry.pairs.end as usize];
            pairs.sort_unstable();
            entry.bits = pairs.iter().fold(0, |bits, pair| bits | event_bit(pair.0));
        }
    }

    /// A vector from a part of the graph that was explored late may be smaller than earlier ones.
    fn note_bad(&mut self, id: u32) {
        let Self { entries, pairs, bad, .. } = self;
        let pairs_of = |id: u32| {
            let range = &entries[id as usize].pairs;
            &pairs[range.start as usize..range.end as usize]
        };
        bad.retain(|&other| !includes(pairs_of(other), SILENT, pairs_of(id)));
        let size = entries[id as usize].size;
        bad.insert(bad.partition_point(|&other| entries[other as usize].size <= size), id);
    }

    fn admit(&mut self, (parent, event, state): Step, work: &mut u64) -> Option<u32> {
        *work += ENTRY_WORK;
        let (old, size, bits) = self
            .entries
            .get(parent as usize)
            .map_or((0..0, 0, 0), |e| (e.pairs.clone(), e.size, e.bits));
        let (size, bits) = (size + u32::from(event != SILENT), bits | event_bit(event));
        let before = &self.pairs[old.start as usize..old.end as usize];
        let is_included = |other: &Entry| {
            *work += COMPARISON_WORK;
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

/// Steps by their estimate: the size of the smallest bad vector that they can lead to.
struct Queue<'a> {
    distances: &'a [u32],
    max_size: u32,
    buckets: Vec<Vec<Step>>,
    /// Those that have none in the graph as it is.
    rest: Vec<Step>,
}

impl Queue<'_> {
    #[inline]
    fn offer(&mut self, parent_size: u32, step: Step) {
        let distance = self.distances[step.2 as usize];
        let estimate = distance.saturating_add(parent_size + u32::from(step.1 != SILENT));
        if distance == NEVER || estimate > self.max_size {
            return self.rest.push(step);
        }
        self.buckets.resize_with(self.buckets.len().max(estimate as usize + 1), Vec::new);
        self.buckets[estimate as usize].push(step);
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
