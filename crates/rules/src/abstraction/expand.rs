//! Steps from one box, and finds the key of the node that each result belongs to.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::precision::Precision;
use crate::code::{End, extend_path};
use crate::range::Range;
use crate::step::{Outcome, Steppers};
use crate::tuning::{MAX_PIECES, TESTS_PER_STEP};

/// Boxes with the same key are joined. Any choice of keys is sound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// A fingerprint of the branches that each input takes from a state of the box. It leaves out
    /// the variables that do not matter in the current mode.
    pub(super) behaviour: u64,
    /// Where the program waits, and the piece that each tracked position lies in.
    pieces: SmallVec<[u32; 6]>,
}

/// For each way out of a node, the behaviour that it was first seen to lead to.
pub(super) type Routes = FxHashMap<u64, u64>;

pub(super) struct Way {
    pub(super) outcome: Outcome,
    /// Empty if the run does not go on.
    pub(super) targets: SmallVec<[(Key, Vec<Range>); 1]>,
}

pub(super) struct Expander<'a, 's> {
    pub(super) steppers: &'a Steppers<'s>,
    pub(super) precision: &'a Precision,
    pub(super) initial: &'a [i64],
}

impl Expander<'_, '_> {
    /// Also gives the work that it took, in steps.
    pub(super) fn ways(&self, ranges: &[Range], routes: &mut Routes) -> (Vec<Way>, usize) {
        let (mut outcomes, tests) = self.steppers.ranges(|stepper| {
            stepper.load(ranges.iter().copied());
            (stepper.outcomes(), stepper.tests)
        });
        outcomes.retain(|Outcome { label, is_certain, .. }| {
            let is_void = label.end == End::Rejected && label.marks.is_empty() && *is_certain;
            !is_void || self.steppers.recording.every_input
        });
        let ways: Vec<Way> =
            outcomes.into_iter().map(|outcome| self.way(ranges, outcome, routes)).collect();
        let work = ways.iter().map(|way| way.targets.len().max(1)).sum::<usize>();
        (ways, work.max(tests / TESTS_PER_STEP))
    }

    fn way(&self, before: &[Range], mut outcome: Outcome, routes: &mut Routes) -> Way {
        let mut targets = SmallVec::new();
        if !outcome.label.end.has_successor() {
            return Way { outcome, targets };
        }
        let mut after = outcome.after(before);
        for &counter in &self.precision.ignored {
            after[counter as usize] = self.steppers.system.whole_range(counter as usize);
        }
        let inputs = outcome.label.inputs.iter();
        let route =
            inputs.fold(outcome.path, |hash, input| extend_path(hash, input.range.lo as u32));
        let mut pending = vec![(route, after)];
        while let Some((route, ranges)) = pending.pop() {
            let behaviour = *routes.entry(route).or_insert_with(|| self.behaviour(&ranges));
            let tracked = self.precision.tracked(behaviour);
            let room = MAX_PIECES.saturating_sub(targets.len() + pending.len());
            let crossing = tracked.iter().find(|&(&at, partition)| {
                let range = ranges[at as usize];
                range.crosses(&partition.cuts) && range.pieces(&partition.cuts).nth(room).is_none()
            });
            let Some((&position, partition)) = crossing else {
                let pieces = tracked.iter().map(|(&at, partition)| {
                    partition.cuts.partition_point(|&cut| cut <= ranges[at as usize].lo) as u32
                });
                let pieces = std::iter::once(ranges[0].lo as u32).chain(pieces).collect();
                targets.push((Key { behaviour, pieces }, ranges));
                continue;
            };
            outcome.is_certain = false;
            outcome
                .blamed
                .extend(outcome.source_of(position).filter(|at| !outcome.blamed.contains(at)));
            for piece in ranges[position as usize].pieces(&partition.cuts) {
                let index = partition.cuts.partition_point(|&cut| cut <= piece.lo) as u32;
                let mut narrower = ranges.clone();
                narrower[position as usize] = piece;
                pending.push((extend_path(extend_path(route, position), index), narrower));
            }
        }
        Way { outcome, targets }
    }

    fn behaviour(&self, ranges: &[Range]) -> u64 {
        let sample = ranges.iter().zip(self.initial).map(|(range, &initial)| {
            if range.contains(initial) { initial } else { range.nearest_to_zero() }
        });
        self.steppers.concrete(|stepper| {
            stepper.load(sample);
            let mut hash = 0;
            stepper.for_each_step(|_, _, path| hash = extend_path(hash ^ path, 1));
            hash
        })
    }
}
