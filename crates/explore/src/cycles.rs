//! The search for an accepting cycle: Couvreur's algorithm, which finds strongly connected
//! components while it explores, and ends as soon as one has all marks.

use std::collections::VecDeque;

use wherefore_system::{Budget, Expander, Flags, Halt, Stop, Successors, System};

use crate::Store;
use crate::store::hash;

const UNVISITED: u32 = 0;
const FINISHED: u32 = u32::MAX;
const NONE: u32 = u32::MAX;

/// A run from an initial state that the system accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub states: Vec<Vec<u64>>,
    /// For each step its index among the successors of its source.
    pub steps: Vec<usize>,
    /// Where the last state stands earlier in the run. If nowhere, it is flagged `REFUTED`.
    pub loop_start: Option<usize>,
}

/// The first state of a component that is still growing.
struct Root {
    height: u32,
    entry_marks: u64,
    inner_marks: u64,
}

pub struct CycleSearch<'a> {
    pub states: Store,
    pub transitions: u64,
    /// With more states than this, the search gives up as if it were out of memory.
    pub limit: usize,

    system: &'a dyn System,
    expander: Box<dyn Expander + 'a>,
    budget: &'a Budget,
    successors: Successors,
    hashes: Vec<u32>,
    /// By state: its place among the states of unfinished components, from 1.
    heights: Vec<u32>,
    is_complete: bool,
}

impl<'a> CycleSearch<'a> {
    pub fn new(system: &'a dyn System, budget: &'a Budget) -> Self {
        Self {
            states: Store::default(),
            transitions: 0,
            limit: usize::MAX,
            system,
            expander: system.expander(),
            budget,
            successors: Successors::default(),
            hashes: Vec::new(),
            heights: Vec::new(),
            is_complete: false,
        }
    }

    /// Finds a cycle with each of `all_marks` on some step, or a state flagged `REFUTED`.
    pub fn run(&mut self, all_marks: u64) -> Result<Option<Witness>, Halt> {
        // The steps that are left to follow, and for each state on the path where its own start.
        let (mut pending, mut path) = (Vec::new(), Vec::<(u32, usize)>::new());
        let (mut open, mut roots) = (Vec::<u32>::new(), Vec::<Root>::new());
        self.system.initial(&mut self.successors)?;
        self.store_successors(&mut pending)?;
        let initial: Vec<u32> = pending.iter().map(|&(state, _)| state).collect();
        loop {
            if let Some((height, _)) = path.pop_if(|(_, base)| *base == pending.len()) {
                if roots.pop_if(|root| root.height == height).is_some() {
                    let finished = open.drain(height as usize - 1..);
                    finished.for_each(|state| self.heights[state as usize] = FINISHED);
                }
                continue;
            }
            let Some((state, mut marks)) = pending.pop() else {
                self.is_complete = true;
                return Ok(None);
            };
            match self.heights[state as usize] {
                FINISHED => {}
                UNVISITED if self.states.len() > self.limit => return Err(Stop::Memory.into()),
                UNVISITED => {
                    open.push(state);
                    let height = open.len() as u32;
                    self.heights[state as usize] = height;
                    roots.push(Root { height, entry_marks: marks, inner_marks: 0 });
                    path.push((height, pending.len()));
                    if self.expand(state)?.contains(Flags::REFUTED) {
                        let run = self.approach(&initial, &|target| target == state)?;
                        return Ok(Some(self.witness(&run, None)));
                    }
                    self.transitions += self.successors.len() as u64;
                    self.store_successors(&mut pending)?;
                }
                height => {
                    while let Some(merged) = roots.pop_if(|root| root.height > height) {
                        marks |= merged.entry_marks | merged.inner_marks;
                    }
                    let root = roots.last_mut().expect("an open state has a root");
                    root.inner_marks |= marks;
                    if root.inner_marks & all_marks == all_marks {
                        return self.lasso(&initial, root.height, all_marks).map(Some);
                    }
                }
            }
        }
    }

    /// The proof that there is no such cycle, once a run has found none.
    pub fn exhausted(&self) -> Option<crate::Exhausted> {
        self.is_complete.then(|| crate::Exhausted { states: self.states.len() })
    }

    pub fn progress(&self) -> String {
        format!("{} states found", self.states.len())
    }

    fn expand(&mut self, state: u32) -> Result<Flags, Halt> {
        self.budget.check()?;
        if state.is_multiple_of(1 << 16) {
            self.budget.set_progress(self.progress());
        }
        self.successors.truncate(0);
        self.expander.expand(self.states.get(state), &mut self.successors)
    }

    fn store_successors(&mut self, pending: &mut Vec<(u32, u64)>) -> Result<(), Halt> {
        self.hashes.clear();
        for (state, _) in self.successors.iter() {
            self.states.make_room(self.successors.len(), state.len(), self.budget)?;
            let hash = hash(state);
            self.states.prefetch_slot(hash);
            self.hashes.push(hash);
        }
        for (index, &hash) in self.hashes.iter().enumerate().rev() {
            let (id, _) = self.states.insert_hashed(self.successors.state(index), hash);
            pending.push((id, self.successors.labels()[index].marks));
        }
        self.heights.resize(self.states.len(), UNVISITED);
        Ok(())
    }

    /// A short way into the component from `height` up, and a short way round it.
    fn lasso(&mut self, initial: &[u32], height: u32, all_marks: u64) -> Result<Witness, Halt> {
        let members: Vec<bool> =
            self.heights.iter().map(|h| (height..FINISHED).contains(h)).collect();
        let inside = |state: u32| members[state as usize];
        let mut run = self.approach(initial, &inside)?;
        let (loop_start, entry, mut missing) = (run.len() - 1, run[run.len() - 1].state, all_marks);
        while missing != 0 || run.len() == loop_start + 1 || run[run.len() - 1].state != entry {
            let is_goal = |hop: &Hop| match missing {
                0 => hop.state == entry,
                _ => hop.marks & missing != 0,
            };
            let leg = self.shortest(&[run[run.len() - 1].state], &inside, &is_goal)?;
            missing = leg.iter().fold(missing, |missing, hop| missing & !hop.marks);
            run.extend(&leg[1..]);
        }
        Ok(self.witness(&run, Some(loop_start)))
    }

    fn approach(
        &mut self,
        initial: &[u32],
        is_goal: &dyn Fn(u32) -> bool,
    ) -> Result<Vec<Hop>, Halt> {
        match initial.iter().find(|&&state| is_goal(state)) {
            Some(&state) => Ok(vec![Hop { state, index: 0, marks: 0 }]),
            None => self.shortest(initial, &|_| true, &|hop| is_goal(hop.state)),
        }
    }

    /// A shortest path of at least one step over visited states. The caller knows that one exists.
    fn shortest(
        &mut self,
        sources: &[u32],
        is_allowed: &dyn Fn(u32) -> bool,
        is_goal: &dyn Fn(&Hop) -> bool,
    ) -> Result<Vec<Hop>, Halt> {
        let start = |&state: &u32| (NONE, Hop { state, index: 0, marks: 0 });
        let mut tree: Vec<(u32, Hop)> = sources.iter().map(start).collect();
        let mut queue: VecDeque<u32> = (0..tree.len() as u32).collect();
        let mut is_queued = vec![false; self.states.len()];
        loop {
            let node = queue.pop_front().expect("the search has followed such a path");
            self.expand(tree[node as usize].1.state)?;
            for (index, (target, label)) in self.successors.iter().enumerate() {
                let is_usable =
                    |&id: &u32| self.heights[id as usize] != UNVISITED && is_allowed(id);
                let Some(state) = self.states.find(target).filter(is_usable) else { continue };
                let hop = Hop { state, index: index as u32, marks: label.marks };
                if is_goal(&hop) {
                    let up = |&(parent, _): &(u32, Hop)| tree.get(parent as usize).copied();
                    let ancestors = std::iter::successors(Some((node, hop)), up);
                    let mut path: Vec<Hop> = ancestors.map(|(_, hop)| hop).collect();
                    path.reverse();
                    return Ok(path);
                }
                if !std::mem::replace(&mut is_queued[state as usize], true) {
                    queue.push_back(tree.len() as u32);
                    tree.push((node, hop));
                }
            }
        }
    }

    fn witness(&self, run: &[Hop], loop_start: Option<usize>) -> Witness {
        Witness {
            states: run.iter().map(|hop| self.states.get(hop.state).to_vec()).collect(),
            steps: run[1..].iter().map(|hop| hop.index as usize).collect(),
            loop_start,
        }
    }
}

/// A state of a path, with the step that leads to it.
#[derive(Clone, Copy)]
struct Hop {
    state: u32,
    index: u32,
    marks: u64,
}
