//! Finds a run into the hazard that has at most some faults.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wherefore_explore::Store;
use wherefore_system::{Budget, Expander, Halt, Successors};

use crate::catalogue::Fault;
use crate::scene::Scene;
use crate::tuning::{STATE_WORK, STEP_WORK};

pub(crate) struct Run {
    pub states: Vec<Vec<u64>>,
    pub events: Vec<u32>,
}

/// The set's faults are rising. A state with fewer faults to go comes first, so that independent
/// faults are tried in one order only.
pub(crate) fn run_with(
    scene: Scene<'_>,
    set: &[Fault],
    budget: &Budget,
) -> Result<Option<Run>, Halt> {
    // Before the model's own words, a bit for each of the set's faults that has happened.
    let head = set.len().div_ceil(64);
    let (mut walker, mut store) = (scene.walker(budget), Store::default());
    let (mut parents, mut pending) = (Vec::new(), BinaryHeap::new());
    for (state, _) in scene.initial()?.iter() {
        if let (id, true) = store.insert(&[&vec![0; head], state].concat(), budget)? {
            parents.push(None);
            pending.push(Reverse((set.len(), 0, id)));
        }
    }
    let (mut steps, mut key) = (Successors::default(), Vec::new());
    while let Some(Reverse((left, length, id))) = pending.pop() {
        let mut source = store.get(id).to_vec();
        source.resize(source.len().max(head + 1), 0);
        if walker.is_hazard(&source[head..])? {
            return Ok(Some(run_to(id, &parents, &store, head)));
        }
        steps.truncate(0);
        walker.expand(&source[head..], &mut steps)?;
        budget.spend(STATE_WORK + steps.len() as u64 * STEP_WORK)?;
        for (target, label) in steps.iter() {
            key.clear();
            key.extend_from_slice(&source[..head]);
            let faults = &walker.roles.of(label.event).faults;
            if faults.iter().all(|&fault| spend(&mut key, set, fault)) {
                key.extend_from_slice(target);
                if let (next, true) = store.insert(&key, budget)? {
                    parents.push(Some((id, label.event)));
                    pending.push(Reverse((left - faults.len(), length + 1, next)));
                }
            }
        }
    }
    Ok(None)
}

/// Marks the next occurrence of a fault in the set, if one is left.
pub(crate) fn spend(spent: &mut [u64], set: &[Fault], fault: Fault) -> bool {
    let mut own = set.partition_point(|&it| it < fault)..set.partition_point(|&it| it <= fault);
    let free = own.find(|bit| spent[bit / 64] >> (bit % 64) & 1 == 0);
    free.inspect(|bit| spent[bit / 64] |= 1 << (bit % 64)).is_some()
}

fn run_to(last: u32, parents: &[Option<(u32, u32)>], store: &Store, head: usize) -> Run {
    let parent = |id: &u32| parents[*id as usize];
    let mut ids = Vec::from_iter(std::iter::successors(Some(last), |id| parent(id).map(|it| it.0)));
    ids.reverse();
    let state =
        |&id: &u32| store.get(id).get(head..).filter(|it| !it.is_empty()).unwrap_or(&[0]).to_vec();
    Run {
        states: ids.iter().map(state).collect(),
        events: ids.iter().filter_map(parent).map(|it| it.1).collect(),
    }
}
