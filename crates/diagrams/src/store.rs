//! The package's nodes and operations, under a budget.

use std::cell::Cell;

use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::OutOfMemory;
use oxidd::{BooleanFunction, Function, Manager, ManagerRef};
use wherefore_system::{Budget, Failure, Stop};

use crate::pass::Pass;
use crate::tuning::{
    COLLECT_AT, FULL_AT, NODE_BYTES, NODE_WORK, NODES_PER_CACHE_ENTRY, STEP_WORK, STEPS_PER_POLL,
    UNIQUE_TABLE_BYTES,
};

/// A set of states, or of steps.
pub type Set = BCDDFunction;

#[derive(Debug)]
pub enum Error {
    /// The store has no room. The work will be done again in a larger one.
    Full,
    Failed(Failure),
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::Full
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Failed(stop.into())
    }
}

/// A variable's number is its level, since the order never changes.
pub struct Store {
    pub(crate) manager: BCDDManagerRef,
    pub(crate) budget: Budget,
    pub(crate) all: Set,
    pub(crate) none: Set,
    capacity: usize,
    /// Whether it is the small first one, which counts as full without a collection of garbage.
    is_trial: bool,
    /// Until the first collection of garbage.
    is_growing: Cell<bool>,
    steps: Cell<u64>,
    /// Those in use at the last poll.
    nodes: Cell<usize>,
}

impl Store {
    pub(crate) fn with<T>(
        capacity: usize,
        is_trial: bool,
        levels: usize,
        budget: &Budget,
        work: impl FnOnce(&Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The package would round up.
        let cache_entries = 1 << (capacity / NODES_PER_CACHE_ENTRY).max(1).ilog2();
        let manager = oxidd::bcdd::new_manager(capacity, cache_entries, 1);
        manager.with_manager_exclusive(|nodes| nodes.add_vars(levels as u32));
        // Within one such call, the thread keeps its own list of free nodes.
        manager.clone().with_manager_shared(|nodes| {
            work(&Self {
                manager,
                budget: budget.clone(),
                all: Set::t(nodes),
                none: Set::f(nodes),
                capacity,
                is_trial,
                is_growing: Cell::new(true),
                steps: Cell::new(0),
                nodes: Cell::new(0),
            })
        })
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    pub fn empty(&self) -> Set {
        self.none.clone()
    }

    pub fn is_empty(&self, set: &Set) -> bool {
        *set == self.none
    }

    pub fn and(&self, left: &Set, right: &Set) -> Result<Set, Error> {
        self.step()?;
        Ok(left.and(right)?)
    }

    pub fn or(&self, left: &Set, right: &Set) -> Result<Set, Error> {
        self.step()?;
        Ok(left.or(right)?)
    }

    pub fn minus(&self, left: &Set, right: &Set) -> Result<Set, Error> {
        self.and(left, &right.not()?)
    }

    /// The conjunction of variables or their negations, given from the top down.
    pub(crate) fn cube(
        &self,
        literals: impl DoubleEndedIterator<Item = (u32, bool)>,
    ) -> Result<Set, Error> {
        literals.rev().try_fold(self.all.clone(), |below, (level, value)| match value {
            true => self.node(level, below, self.empty()),
            false => self.node(level, self.empty(), below),
        })
    }

    /// Both children lie below the level.
    pub(crate) fn node(&self, level: u32, then: Set, otherwise: Set) -> Result<Set, Error> {
        self.manager.with_manager_shared(|nodes| {
            let pass = Pass::new(self, nodes);
            let children = [&otherwise, &then].map(|child| pass.own(pass.edge(child)));
            Ok(pass.set(pass.node(level, children)?))
        })
    }

    pub(crate) fn top(&self, set: &Set) -> u32 {
        set.with_manager_shared(|nodes, edge| Pass::new(self, nodes).top(edge))
    }

    #[inline]
    pub(crate) fn step(&self) -> Result<(), Error> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() < STEPS_PER_POLL { Ok(()) } else { self.poll() }
    }

    /// Counts the work since the last poll, and collects garbage if it is time to.
    pub(crate) fn poll(&self) -> Result<(), Error> {
        let in_use = || self.manager.with_manager_shared(|nodes| nodes.approx_num_inner_nodes());
        let made = in_use().saturating_sub(self.nodes.get()) as u64;
        self.budget.spend(self.steps.take() * STEP_WORK + made * NODE_WORK)?;
        // The store's memory is taken as it fills, and others may have taken it since.
        if made > 0 && self.is_growing.get() {
            self.budget.reserve(2 * made as usize * NODE_BYTES + in_use() * UNIQUE_TABLE_BYTES)?;
        }
        if in_use() as f64 > self.capacity as f64 * COLLECT_AT {
            self.is_growing.set(false);
            if self.is_trial {
                return Err(Error::Full);
            }
            let freed = self.manager.with_manager_shared(|nodes| nodes.gc());
            tracing::debug!(freed, left = in_use(), "garbage collected");
            if in_use() as f64 > self.capacity as f64 * FULL_AT {
                return Err(Error::Full);
            }
        }
        self.nodes.set(in_use());
        Ok(())
    }

    /// Says what is being done, with the size of the diagrams.
    pub(crate) fn note(&self, activity: &str) {
        // The package counts its nodes in large chunks.
        self.budget.set_progress(match self.nodes.get() / 1000 {
            0 => activity.to_owned(),
            thousands => format!("{activity}, with about {thousands} thousand nodes"),
        });
    }
}
