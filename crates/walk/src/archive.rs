//! The states in which something has happened for the first time, or much sooner than before.
//!
//! A mode counts by its value, and a number by the two cuts that it lies between. Pairs of such classes
//! count too, for latches that are near each other or near a bad condition.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wherefore_circuit::{Circuit, Kind, Words};

use crate::path::Path;
use crate::tuning::{ARCHIVE_BYTES, FOCUS, GAP_TRIES, MAX_PARTNERS};

pub(crate) struct Place {
    pub(crate) state: Box<[u128]>,
    pub(crate) inputs: Rc<[u128]>,
    pub(crate) path: Path,
    /// The latch that has made it new.
    pub(crate) latch: usize,
    /// The bad condition near which it has made a new pair.
    pub(crate) near: Option<usize>,
    pub(crate) visits: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct News {
    pub(crate) latch: usize,
    pub(crate) near: Option<usize>,
}

/// A mode with values that no run has had.
struct Gap {
    missing: usize,
    /// The places at which it has had a new one.
    places: Vec<usize>,
    tries: u32,
}

pub(crate) struct Archive {
    pub(crate) places: Vec<Place>,
    /// By latch: the cuts of a number.
    cuts: Vec<Option<Vec<u128>>>,
    /// By latch: those that it is paired with, and for which bad condition if any.
    partners: Vec<Vec<(usize, Option<usize>)>>,
    /// The pairs that count whatever is sought.
    neighbours: Vec<[usize; 2]>,
    /// By latch, in the current state.
    classes: Vec<u64>,
    /// A hash of the classes of the latches that are no numbers.
    pub(crate) modes: u64,
    /// For the hash of each class and pair, the fewest steps to it.
    soonest: FxHashMap<u64, u64>,
    /// By latch.
    gaps: BTreeMap<usize, Gap>,
    capacity: usize,
    pub(crate) lookups: u64,
    /// The classes that single latches have had.
    pub(crate) classes_seen: u64,
}

impl Archive {
    pub(crate) fn new(circuit: &Circuit, words: &Words, neighbours: Vec<[usize; 2]>) -> Self {
        let cuts = words.kinds.iter().map(|kind| match *kind {
            Kind::Enumerated(_) => None,
            Kind::Number(measure) => Some(words.measures[measure].cuts.clone()),
        });
        let gap = |(latch, kind): (usize, &Kind)| match kind {
            Kind::Enumerated(values) if values.len() > 2 && !words.is_ghost[latch] => {
                Some((latch, Gap { missing: values.len(), places: Vec::new(), tries: 0 }))
            }
            _ => None,
        };
        let gaps = words.kinds.iter().enumerate().filter_map(gap).collect();
        let bytes = size_of::<u128>() * (circuit.latches.len() + 4 * circuit.inputs.len()) + 200;
        Self {
            places: Vec::new(),
            cuts: cuts.collect(),
            partners: vec![Vec::new(); circuit.latches.len()],
            classes: vec![0; circuit.latches.len()],
            neighbours,
            gaps,
            modes: 0,
            soonest: FxHashMap::default(),
            capacity: ARCHIVE_BYTES / bytes,
            lookups: 0,
            classes_seen: 0,
        }
    }

    pub(crate) fn focus_on(&mut self, circuit: &Circuit, bads: &[usize]) {
        self.partners.iter_mut().for_each(Vec::clear);
        for &bad in bads {
            let near = circuit.nearest_latches(circuit.target(bad), FOCUS);
            for &latch in &near {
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

    /// Notes the class that a latch has after so many steps.
    pub(crate) fn note(&mut self, latch: usize, steps: u64) -> Option<News> {
        let own = hash(latch, self.classes[latch]);
        if !self.soonest.contains_key(&own) {
            self.classes_seen += 1;
            if let Some(gap) = self.gaps.get_mut(&latch) {
                gap.places.push(self.places.len());
                (gap.missing, gap.tries) = (gap.missing.saturating_sub(1), 0);
            }
        }
        let mut is_new = |key: u64| {
            let soonest = self.soonest.entry(key).or_insert(u64::MAX);
            let is_sooner = steps.saturating_add(steps / 2) < *soonest;
            *soonest = if is_sooner { steps } else { *soonest };
            is_sooner
        };
        let mut news = is_new(own).then_some(News { latch, near: None });
        for &(other, bad) in &self.partners[latch] {
            if is_new(own.wrapping_add(hash(other, self.classes[other]))) {
                news = Some(News { latch, near: bad.or(news.and_then(|it| it.near)) });
            }
        }
        self.lookups += 1 + self.partners[latch].len() as u64;
        news
    }

    /// A full archive loses a place that has had many visits.
    pub(crate) fn keep(&mut self, place: Place, rng: &mut Rng) {
        if self.places.len() <= self.capacity {
            return self.places.push(place);
        }
        let drawn = (0..4).map(|_| rng.usize(1..self.places.len().max(2)));
        let worn =
            drawn.filter(|&at| at < self.places.len()).max_by_key(|&at| self.places[at].visits);
        worn.into_iter().zip([place]).for_each(|(at, place)| self.places[at] = place);
    }

    /// A mode that lacks values, and a place from which it may get one.
    pub(crate) fn choose_gap(&mut self, rng: &mut Rng) -> Option<(usize, &Place)> {
        self.lookups += self.gaps.len() as u64 / 4;
        let open =
            self.gaps.iter_mut().filter(|(_, gap)| gap.missing > 0 && !gap.places.is_empty());
        let (&latch, gap) = open.min_by_key(|(_, gap)| gap.tries)?;
        // Its values may be out of reach, so it gets ever fewer tries.
        if rng.u32(..=gap.tries / GAP_TRIES) > 0 {
            return None;
        }
        gap.tries += 1;
        Some((latch, self.places.get(*rng.choice(&gap.places)?)?))
    }

    /// The least visited of a few, among them recent ones.
    pub(crate) fn choose(&mut self, rng: &mut Rng, is_open: impl Fn(usize) -> bool) -> &Place {
        let count = self.places.len();
        let drawn = (0..6)
            .map(|draw| count - 1 - rng.usize(..if draw == 0 { count.min(32) } else { count }));
        let wear = |&at: &usize| {
            let Place { visits, near, .. } = self.places[at];
            if near.is_some_and(&is_open) { visits } else { 2 * visits + 1 }
        };
        let chosen = drawn.min_by_key(wear).unwrap_or(0);
        self.places[chosen].visits += 1;
        &self.places[chosen]
    }
}

fn hash(latch: usize, class: u64) -> u64 {
    let mixed = FxBuildHasher.hash_one((latch, class));
    (mixed ^ mixed >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}
