//! Guesses that one timer never gets ahead of another. In some mode their gap then has a bound, which
//! the samples meet at many values of the timers. Timers that have nothing to do with each other
//! meet it only at the ends of their ranges.

use rustc_hash::FxHashSet;
use wherefore_circuit::{Circuit, Graph, Kind, MAX_WIDTH, Measure, Node, Words};

use crate::tuning::TIGHT_VALUES;

/// The gap between two timers is less than a bound.
pub(super) struct Relation<'w> {
    pub(super) timers: [&'w Measure; 2],
    bound: i128,
}

impl<'w> Relation<'w> {
    /// `near` has the latches whose modes are tried.
    pub(super) fn guess(
        (circuit, words): (&Circuit, &Words),
        timers: [&'w Measure; 2],
        near: &[usize],
        samples: &[&[u128]],
    ) -> Vec<Self> {
        let factors = factors(timers);
        let gap = |state: &[u128]| {
            let part = |at: usize| (timers[at].value(state) as i128).wrapping_mul(factors[at]);
            (part(0).wrapping_sub(part(1)), timers[0].value(state))
        };
        let gaps = Vec::from_iter(samples.iter().map(|state| gap(state)));
        let mut bounds = Vec::new();
        let mut examine = |is_in_mode: &dyn Fn(&[u128]) -> bool| {
            let inside = gaps.iter().zip(samples).filter(|it| is_in_mode(it.1)).map(|it| *it.0);
            let inside = Vec::from_iter(inside);
            let is_tight = |end: &i128| {
                let values = inside.iter().filter(|it| it.0 == *end).map(|it| it.1);
                FxHashSet::from_iter(values).len() >= TIGHT_VALUES
            };
            let gaps = || inside.iter().map(|it| it.0);
            bounds.extend(gaps().min().filter(is_tight));
            bounds.extend(gaps().max().filter(is_tight).map(|most| most.saturating_add(1)));
        };
        examine(&|_| true);
        for &latch in near {
            match &words.kinds[latch] {
                Kind::Enumerated(values) => {
                    values.iter().for_each(|&value| examine(&|state| state[latch] == value));
                }
                Kind::Number(_) => {
                    examine(&|state| Some(state[latch]) != circuit.latches[latch].initial)
                }
            }
        }
        bounds.sort_unstable();
        bounds.dedup();
        bounds.into_iter().map(|bound| Self { timers, bound }).collect()
    }

    /// Whether it is true, given the word of each latch.
    pub(super) fn build(&self, graph: &mut Graph, words: &[Node]) -> Node {
        let factors = factors(self.timers);
        let bits = |at: usize| self.timers[at].width + factors[at].unsigned_abs().ilog2();
        let width = MAX_WIDTH.min(bits(0).max(bits(1)) + 3);
        let [first, second] = [0, 1].map(|at| {
            let value = self.timers[at].build(graph, words);
            let (value, size) = (
                graph.zero_extend(value, width),
                graph.constant(width, factors[at].unsigned_abs()),
            );
            let product = graph.mul(value, size);
            if factors[at] < 0 { graph.neg(product) } else { product }
        });
        let (gap, bound) = (graph.sub(first, second), graph.constant(width, self.bound as u128));
        graph.slt(gap, bound)
    }
}

/// With these, a step adds as much to one timer as to the other.
fn factors([first, second]: [&Measure; 2]) -> [i128; 2] {
    let factor = |own: &Measure, other: &Measure| {
        i128::from(other.step).abs() * i128::from(own.step.signum())
    };
    [factor(first, second), factor(second, first)]
}
