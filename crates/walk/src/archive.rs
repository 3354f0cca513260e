//! The states in which something has happened for the first time, or much sooner than before.
//!
//! A mode counts by its value, and a number by the two cuts that it lies between. Pairs of such classes
//! count too, for latches that are near each other or near a bad condition.

use std::hash::BuildHasher;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wherefore_circuit::{Circuit, Kind, Words};

use crate::path::Path;
use crate::tuning::{ARCHIVE_BYTES, FOCUS, MAX_PARTNERS};

pub(crate) struct Place {
    pub(crate) state: Box<[u128]>,
    pub(crate) inputs: Arc<[u128]>,
    pub(crate) path: Path,
    /// The latch that has made it new.
    pub(crate) latch: usize,
    pub(crate) visits: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct News {
    pub(crate) latch: usize,
    /// Whether no run has had its class.
    pub(crate) is_first: bool,
    /// Whether its class alone is news.
    pub(crate) is_alone: bool,
    /// The bad condition near which it has made a new pair.
    pub(crate) near: Option<usize>,
}

pub(crate) struct Archive {
    pub(crate) places: Vec<Place>,
    /// By latch: the cuts of a number.
    cuts: Vec<Option<Vec<u128>>>,
    /// By latch: those that it is paired with, and for which bad condition if any.
    partners: Vec<Vec<(usize, Option<usize>)>>,
    /// By bad condition, its latches. With many conditions, the focus changes often.
    nearest: FxHashMap<usize, Vec<usize>>,
    /// The pairs that count whatever is sought.
    neighbours: Vec<[usize; 2]>,
    /// By latch, in the current state.
    classes: Vec<u64>,
    /// A hash of the classes of the latches that are no numbers.
    pub(crate) modes: u64,
    /// For the hash of each class and pair, the length of the shortest run to it.
    soonest: FxHashMap<u64, u64>,
    capacity: usize,
    pub(crate) lookups: u64,
}

impl Archive {
    pub(crate) fn new(circuit: &Circuit, words: &Words, neighbours: Vec<[usize; 2]>) -> Self {
        let cuts = words.kinds.iter().map(|kind| match *kind {
            Kind::Enumerated(_) => None,
            Kind::Number(measure) => Some(words.measures[measure].cuts.clone()),
        });
        let bytes = size_of::<u128>() * (circuit.latches.len() + 4 * circuit.inputs.len()) + 200;
        Self {
            places: Vec::new(),
            cuts: cuts.collect(),
            partners: vec![Vec::new(); circuit.latches.len()],
            nearest: FxHashMap::default(),
            classes: vec![0; circuit.latches.len()],
            neighbours,
            modes: 0,
            soonest: FxHashMap::default(),
            capacity: ARCHIVE_BYTES / bytes,
            lookups: 0,
        }
    }

    pub(crate) fn focus_on(&mut self, circuit: &Circuit, bads: &[usize]) {
        self.partners.iter_mut().for_each(Vec::clear);
        for &bad in bads {
            let find = || circuit.nearest_latches(circuit.target(bad), FOCUS);
            let near = &*self.nearest.entry(bad).or_insert_with(find);
            for &latch in near {
                let own = &mut self.partners[latch];
                for &other in near.iter().filter(|&&other| other != latch) {
                    if own.len() < MAX_PARTNERS && own.iter().all(|known| known.0 != other) {
                        own.push((other, Some(bad)));
                    }
                }
            }
        }
        for [latch, other] in self.neighbours.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            let own = &mut self.partners[latch];
            if own.len() < MAX_PARTNERS && own.iter().all(|known| known.0 != other) {
                own.push((other, None));
            }
        }
    }

    /// The state that is loaded is the first, whose classes are no news.
    pub(crate) fn note_start(&mut self) {
        self.soonest
            .extend(self.classes.iter().enumerate().map(|(latch, &it)| (hash(latch, it), 0)));
    }

    /// Whether the class has changed.
    pub(crate) fn set(&mut self, latch: usize, value: u128) -> bool {
        let class = match &self.cuts[latch] {
            Some(cuts) => cuts.partition_point(|&cut| cut <= value) as u64,
            None => value as u64,
        };
        let old = std::mem::replace(&mut self.classes[latch], class);
        if old != class && self.cuts[latch].is_none() {
            self.modes ^= hash(latch, old) ^ hash(latch, class);
        }
        old != class
    }

    /// Notes the class that a latch has after a run of this length.
    pub(crate) fn note(&mut self, latch: usize, length: u64) -> Option<News> {
        let own = hash(latch, self.classes[latch]);
        let is_first = !self.soonest.contains_key(&own);
        let mut is_new = |key: u64| {
            let soonest = self.soonest.entry(key).or_insert(u64::MAX);
            let is_sooner = length.saturating_add(length / 2) < *soonest;
            *soonest = if is_sooner { length } else { *soonest };
            is_sooner
        };
        let is_alone = is_new(own);
        let mut news = is_alone.then_some(News { latch, is_first, is_alone, near: None });
        for &(other, bad) in &self.partners[latch] {
            if is_new(own.wrapping_add(hash(other, self.classes[other]))) {
                news = Some(News {
                    latch,
                    is_first,
                    is_alone,
                    near: bad.or(news.and_then(|it| it.near)),
                });
            }
        }
        self.lookups += 1 + self.partners[latch].len() as u64;
        news
    }

    /// Gives its number. A full archive loses a place, but never the start.
    pub(crate) fn keep(&mut self, place: Place, rng: &mut Rng) -> usize {
        if self.places.len() <= self.capacity.max(1) {
            self.places.push(place);
            return self.places.len() - 1;
        }
        let at = rng.usize(1..self.places.len());
        self.places[at] = place;
        at
    }
}

fn hash(latch: usize, class: u64) -> u64 {
    let mixed = FxBuildHasher.hash_one((latch, class));
    (mixed ^ mixed >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}
