//! Guesses which latches of the two versions are always equal (van Eijk's latch correspondence).
//!
//! No guess is trusted. Each pair becomes one latch, so that what the versions share folds away, and
//! a further bad state says that a pair would come apart. If that is out of reach, the merged circuit
//! has just the runs of the whole one. If not, the run to it gives better guesses.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use indexmap::IndexSet;
use wherefore_circuit::{Circuit, Copier, EVALUATION_WORK, EventSimulator, Run, mask};
use wherefore_system::{Budget, Stop};

use super::miter::{DIFFERS, Miter, TAKEN};
use crate::tuning::{CHANGES_PER_STEP, HELD_STEPS, WANDERING_STEPS};

/// The bad state that merging adds.
pub(super) const APART: usize = TAKEN + 1;

pub(super) struct Twins<'a> {
    miter: &'a Miter,
    /// By latch. Those of one class have been equal in all states that were looked at.
    classes: Vec<usize>,
    rng: Rng,
}

impl<'a> Twins<'a> {
    pub(super) fn new(miter: &'a Miter, budget: &Budget) -> Result<Self, Stop> {
        let Circuit { latches, inputs, .. } = &miter.circuit;
        // A latch that starts with any value has no twin.
        let classes = latches.iter().zip(1..).map(|(it, own)| it.initial.map_or(own, |_| 0));
        let mut twins = Self { miter, classes: classes.collect(), rng: Rng::with_seed(0) };
        twins
            .learn(&miter.with_zeros(&Run::new(Vec::new(), vec![vec![0; inputs.len()]])), budget)?;
        Ok(twins)
    }

    fn split(&mut self, simulator: &EventSimulator) {
        let mut known = IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        for (class, value) in self.classes.iter_mut().zip(simulator.state()) {
            *class = known.insert_full((*class, value)).0;
        }
    }

    /// Tells latches apart by the end of a run and by some more steps: first with the same inputs,
    /// and then with random ones. Gives the longer run if the versions come to differ on it.
    pub(super) fn learn(&mut self, run: &Run, budget: &Budget) -> Result<Option<Run>, Stop> {
        let (circuit, mut run) = (&self.miter.circuit, run.clone());
        let mut simulator = EventSimulator::new(circuit, []);
        run.follow(&mut simulator, budget, |_, _| true)?;
        self.split(&simulator);
        let (mut row, mut differing) = (run.inputs[run.inputs.len() - 1].clone(), None);
        for step in 0..HELD_STEPS + WANDERING_STEPS {
            budget.check()?;
            if differing.is_none() && simulator.holds(circuit.bad[DIFFERS].condition) {
                differing = Some(run.clone());
            }
            if !simulator.step() {
                break;
            }
            self.split(&simulator);
            let goes_on = |it: &EventSimulator| circuit.constraints.iter().all(|&c| it.holds(c));
            for _ in (0..CHANGES_PER_STEP.min(row.len())).filter(|_| step >= HELD_STEPS) {
                let input = self.rng.usize(..row.len());
                let width = circuit.graph.width(circuit.inputs[input].node);
                let value = self.rng.u128(..) & mask(self.rng.u32(1..=width));
                simulator.set_input(input, value);
                match goes_on(&simulator) {
                    true => row[input] = value,
                    false => simulator.set_input(input, row[input]),
                }
            }
            run.inputs.push(row.clone());
            run.repeats.push(1);
        }
        budget.count(simulator.evaluations() * EVALUATION_WORK);
        Ok(differing)
    }

    /// For latches of the new version, their twins: by name, and else by their order.
    pub(super) fn pairs(&self) -> BTreeMap<usize, usize> {
        let (latches, first_new) = (&self.miter.circuit.latches, self.miter.first_new_latch);
        let (mut pairs, mut taken) = (BTreeMap::new(), BTreeSet::new());
        for is_by_name in [true, false] {
            let key = |at: usize| (self.classes[at], is_by_name.then_some(&latches[at].name));
            let mut free = BTreeMap::<_, VecDeque<usize>>::new();
            for old in (0..first_new).filter(|it| !taken.contains(it)) {
                free.entry(key(old)).or_default().push_back(old);
            }
            for new in first_new..latches.len() {
                if !pairs.contains_key(&new)
                    && let Some(old) = free.get_mut(&key(new)).and_then(VecDeque::pop_front)
                {
                    pairs.insert(new, old);
                    taken.insert(old);
                }
            }
        }
        pairs
    }

    /// It has the same inputs and latches, so each of its runs is one of the whole circuit. Nothing
    /// reads a latch that has a twin.
    pub(super) fn merged(&self) -> Circuit {
        let (whole, pairs, mut merged) = (&self.miter.circuit, self.pairs(), Circuit::default());
        let (mut copier, width) = (Copier::new(&whole.graph), |node| whole.graph.width(node));
        for input in &whole.inputs {
            copier.set(input.node, merged.input(&input.name, width(input.node)));
        }
        for (at, latch) in whole.latches.iter().enumerate() {
            let own = merged.latch(&latch.name, width(latch.node), latch.initial);
            let stand_in = pairs.get(&at).map_or(own, |&twin| merged.latches[twin].node);
            copier.set(latch.node, merged.graph.resize(stand_in, width(latch.node), false));
        }
        let (Circuit { graph, latches, .. }, mut gaps) = (&mut merged, Vec::new());
        for (at, latch) in whole.latches.iter().enumerate() {
            let next = copier.copy(latch.next, graph);
            let Some(&twin) = pairs.get(&at) else {
                latches[at].next = next;
                continue;
            };
            let wider = width(latch.node).max(graph.width(latches[twin].node));
            let [own, other] = [next, latches[twin].next].map(|it| graph.zero_extend(it, wider));
            gaps.push(graph.ne(own, other));
        }
        let constraints =
            Vec::from_iter(whole.constraints.iter().map(|&it| copier.copy(it, graph)));
        let (goes_on, has_gap) = (graph.all(constraints), graph.any(gaps));
        let (comes_apart, has_none) = (graph.and(goes_on, has_gap), graph.not(has_gap));
        merged.constraints = vec![goes_on, has_none];
        for bad in &whole.bad {
            let condition = copier.copy(bad.condition, &mut merged.graph);
            merged.add_bad(&bad.name, condition);
        }
        merged.add_bad("latches come apart", comes_apart);
        merged
    }
}
