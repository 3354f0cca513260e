//! Which place the next walk starts from, and what it aims at.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use wherefore_circuit::{Kind, Words};

use crate::archive::{News, Place};
use crate::tuning::{GAP_TRIES, LENGTH_PER_VISIT, RECENT_PLACES};

#[derive(Clone, Copy)]
pub(crate) enum Aim {
    /// A value of this mode or flag that no run has had.
    Gap(usize),
    Bad(usize),
    /// A change of something that follows from the place's own news.
    Onward,
}

#[derive(Default)]
struct Gap {
    missing: usize,
    /// Those at which the latch, or one that it depends on, has had a new value.
    places: Vec<usize>,
    tries: u32,
}

pub(crate) struct Chooser {
    /// By latch.
    gaps: Vec<Gap>,
    /// The gaps that have gained a place and had few tries since, the latest last.
    fresh: Vec<usize>,
    /// By bad condition: the places that are new near it.
    near: FxHashMap<usize, Vec<usize>>,
}

impl Chooser {
    pub(crate) fn new(words: &Words) -> Self {
        let gap = |(kind, &is_ghost): (&Kind, &bool)| match kind {
            Kind::Enumerated(values) if !is_ghost => {
                Gap { missing: values.len().saturating_sub(1), ..Gap::default() }
            }
            _ => Gap::default(),
        };
        let gaps = words.kinds.iter().zip(&words.is_ghost).map(gap).collect();
        Self { gaps, fresh: Vec::new(), near: FxHashMap::default() }
    }

    /// `followers` are the latches that depend on the one that has made the place new.
    pub(crate) fn note(&mut self, place: usize, news: News, followers: &[usize]) {
        if let Some(bad) = news.near {
            let places = self.near.entry(bad).or_default();
            if places.last() != Some(&place) {
                places.push(place);
            }
        }
        if !news.is_alone {
            return;
        }
        let own = &mut self.gaps[news.latch].missing;
        *own = own.saturating_sub(news.is_first.into());
        for &latch in followers.iter().chain([&news.latch]) {
            let gap = &mut self.gaps[latch];
            if gap.missing > 0 {
                gap.places.push(place);
                gap.tries = 0;
                self.fresh.retain(|&known| known != latch);
                self.fresh.push(latch);
            }
        }
    }

    pub(crate) fn choose(
        &mut self,
        places: &[Place],
        open: &[usize],
        rng: &mut Rng,
    ) -> (usize, Aim) {
        let least_visited = |rng: &mut Rng, count: usize, place: &dyn Fn(usize) -> usize| {
            let drawn =
                [RECENT_PLACES, count, count, count].map(|among| place(recent(rng, count, among)));
            drawn
                .into_iter()
                .min_by_key(|&at| {
                    places[at].visits + (places[at].path.steps + 1).ilog(LENGTH_PER_VISIT)
                })
                .unwrap_or(0)
        };
        if rng.u8(..5) < 2
            && let Some(latch) = self.choose_gap(rng)
        {
            let Gap { places, tries, .. } = &mut self.gaps[latch];
            let among = if rng.bool() { 2 } else { places.len() };
            *tries += 1;
            return (places[recent(rng, places.len(), among)], Aim::Gap(latch));
        }
        let bad = rng.choice(open).filter(|_| rng.u8(..3) > 0);
        match bad.and_then(|bad| Some((bad, self.near.get(bad)?))) {
            Some((&bad, near)) => (least_visited(rng, near.len(), &|at| near[at]), Aim::Bad(bad)),
            None => (least_visited(rng, places.len(), &|at| at), Aim::Onward),
        }
    }

    /// A value may be out of reach, so a gap that has had many tries is seldom chosen.
    fn choose_gap(&mut self, rng: &mut Rng) -> Option<usize> {
        while !self.fresh.is_empty() {
            let at = recent(rng, self.fresh.len(), RECENT_PLACES);
            let Gap { missing, tries, .. } = self.gaps[self.fresh[at]];
            if missing > 0 && tries < GAP_TRIES {
                return Some(self.fresh[at]);
            }
            self.fresh.remove(at);
        }
        let is_open =
            |&latch: &usize| self.gaps[latch].missing > 0 && !self.gaps[latch].places.is_empty();
        let latch = rng.choice(Vec::from_iter((0..self.gaps.len()).filter(is_open)))?;
        // The latest are the likeliest to be the edge of what has been reached.
        let latest =
            (0..self.gaps.len()).filter(is_open).max_by_key(|&it| self.gaps[it].places.last());
        let latch = latest.filter(|_| rng.bool()).unwrap_or(latch);
        (rng.u32(..=self.gaps[latch].tries / (8 * GAP_TRIES)) == 0).then_some(latch)
    }
}

/// One of the last few numbers below `count`.
fn recent(rng: &mut Rng, count: usize, few: usize) -> usize {
    count - 1 - rng.usize(..count.min(few))
}
