//! Cut sets by rising size, from the states of any model.
//!
//! A state is visited with each count vector that is minimal for it and has no cut set below it. So
//! only the states that few faults reach are listed.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use wherefore_explore::Store;
use wherefore_system::{Budget, Expander, Flags, Halt, Successors};

use crate::catalogue::Fault;
use crate::scene::{Scene, Walker};
use crate::tuning::{STATE_WORK, STATES_PER_RESERVATION, STEP_WORK};

#[derive(Default)]
pub(super) struct Rising {
    /// Each is minimal, unless the model has given up on a state.
    pub sets: Vec<Vec<Fault>>,
    /// All cut sets that are smaller than this have been found.
    pub size: usize,
    /// The size at which the model has first given up on a state.
    pub gap: Option<usize>,
    pub states: Store,
    pub transitions: u64,
    vectors: IndexSet<Vec<Fault>, FxBuildHasher>,
    /// By vector: whether a cut set is below it, and how many of the sets have been tried for that.
    is_covered: Vec<(bool, usize)>,
    /// By state: the vectors that it has been queued with.
    visits: Vec<SmallVec<[u32; 2]>>,
    /// By the size of the vector.
    pending: Vec<VecDeque<(u32, u32)>>,
}

impl Rising {
    pub(super) fn run(&mut self, scene: Scene<'_>, budget: &Budget) -> Result<(), Halt> {
        let (mut walker, mut steps) = (scene.walker(budget), Successors::default());
        let none = self.vector(Vec::new());
        for (state, _) in scene.initial()?.iter() {
            self.queue(state, none, budget)?;
        }
        while self.size < self.pending.len() {
            while let Some((id, vector)) = self.pending[self.size].pop_front() {
                let others = self.visits[id as usize].iter().filter(|&&other| other != vector);
                if !others.into_iter().any(|&other| self.is_below(other, vector))
                    && !self.is_covered(vector)
                {
                    self.visit((id, vector), &mut walker, &mut steps, budget)?;
                }
            }
            self.size += 1;
            tracing::debug!(
                size = self.size,
                sets = self.sets.len(),
                states = self.states.len(),
                "listed"
            );
            budget.set_progress(format!(
                "{} cut sets of fewer than {} faults",
                self.sets.len(),
                self.size
            ));
        }
        Ok(())
    }

    fn visit(
        &mut self,
        (id, vector): (u32, u32),
        walker: &mut Walker<'_>,
        steps: &mut Successors,
        budget: &Budget,
    ) -> Result<(), Halt> {
        let mut state = self.states.get(id).to_vec();
        state.resize(state.len().max(1), 0);
        if walker.is_hazard(&state)? {
            self.sets.push(self.vectors[vector as usize].clone());
            return Ok(());
        }
        steps.truncate(0);
        if walker.expand(&state, steps)?.contains(Flags::STOPPED) {
            self.gap.get_or_insert(self.size);
        }
        self.transitions += steps.len() as u64;
        budget.spend(STATE_WORK + steps.len() as u64 * STEP_WORK)?;
        for (target, label) in steps.iter() {
            let faults = &walker.roles.of(label.event).faults;
            let next = if faults.is_empty() {
                vector
            } else {
                let mut more = [&self.vectors[vector as usize][..], faults].concat();
                more.sort_unstable();
                budget.spend(self.sets.len() as u64)?;
                self.vector(more)
            };
            if !self.is_covered(next) {
                self.queue(target, next, budget)?;
            }
        }
        Ok(())
    }

    fn vector(&mut self, faults: Vec<Fault>) -> u32 {
        let number = self.vectors.insert_full(faults).0;
        self.is_covered.resize(self.vectors.len(), (false, 0));
        number as u32
    }

    fn queue(&mut self, state: &[u64], vector: u32, budget: &Budget) -> Result<(), Halt> {
        let id = self.states.insert(state, budget)?.0;
        self.visits.resize_with(self.states.len(), SmallVec::new);
        let known = &self.visits[id as usize];
        budget.spend(known.len() as u64)?;
        if !known.iter().any(|&other| self.is_below(other, vector)) {
            let size = self.vectors[vector as usize].len();
            self.pending.resize_with(self.pending.len().max(size + 1), VecDeque::new);
            self.pending[size].push_back((id, vector));
            self.visits[id as usize].push(vector);
            if self.pending[size].len().is_multiple_of(STATES_PER_RESERVATION) {
                budget.reserve(64 * (self.states.len() + self.vectors.len()))?;
            }
        }
        Ok(())
    }

    fn is_below(&self, lower: u32, upper: u32) -> bool {
        lower == upper || is_subset(&self.vectors[lower as usize], &self.vectors[upper as usize])
    }

    fn is_covered(&mut self, vector: u32) -> bool {
        let (is_covered, tried) = &mut self.is_covered[vector as usize];
        let new = &self.sets[std::mem::replace(tried, self.sets.len())..];
        *is_covered =
            *is_covered || new.iter().any(|set| is_subset(set, &self.vectors[vector as usize]));
        *is_covered
    }
}

/// Both are rising, and may have repeats.
fn is_subset(lower: &[Fault], upper: &[Fault]) -> bool {
    let mut rest = upper.iter();
    lower.iter().all(|fault| rest.find(|other| *other >= fault) == Some(fault))
}
