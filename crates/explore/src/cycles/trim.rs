//! Removes the states that no edge enters, again and again. What is left does not depend on the
//! order: it is the cycles, and what they lead to.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use wherefore_system::{Budget, Stop};

use crate::Graph;
use crate::tuning::{THREADS_FOR_TRIM, TRIM_BYTES, TRIM_CHUNK, TRIM_WORK};

/// Those of the first `count` states that a cycle of recurrent edges leads to, in order.
pub(super) fn after_cycles(graph: &Graph, count: usize, budget: &Budget) -> Result<Vec<u32>, Stop> {
    budget.reserve(count * TRIM_BYTES)?;
    budget.count((count + graph.recurrent.len()) as u64 * TRIM_WORK);
    if rayon::current_num_threads() < THREADS_FOR_TRIM {
        sweep(graph, count, budget)
    } else {
        by_levels(graph, count, budget)
    }
}

/// Most edges lead to a later state, which the sweep will come to.
fn sweep(graph: &Graph, count: usize, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let mut degrees = vec![0u32; count];
    for targets in graph.recurrent.targets().chunks(TRIM_CHUNK) {
        budget.check()?;
        for &target in targets.iter().filter(|&&target| (target as usize) < count) {
            degrees[target as usize] += 1;
        }
    }
    let mut freed = Vec::new();
    for state in 0..count as u32 {
        if degrees[state as usize] == 0 {
            freed.push(state);
        }
        while let Some(source) = freed.pop() {
            budget.check()?;
            for target in graph.recurrent_edges(source).map(|edge| graph.recurrent.target(edge)) {
                let Some(degree) = degrees.get_mut(target as usize) else { continue };
                *degree -= 1;
                if *degree == 0 && target < state {
                    freed.push(target);
                }
            }
        }
    }
    Ok((0..count as u32).filter(|&state| degrees[state as usize] > 0).collect())
}

fn by_levels(graph: &Graph, count: usize, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let degrees = Vec::from_iter((0..count).map(|_| AtomicU32::new(0)));
    graph.recurrent.targets().par_chunks(TRIM_CHUNK).try_for_each(|targets| {
        for degree in targets.iter().filter_map(|&target| degrees.get(target as usize)) {
            degree.fetch_add(1, Relaxed);
        }
        budget.check()
    })?;
    let is_entered = |state: &u32| degrees[*state as usize].load(Relaxed) > 0;
    let remove = |states: &[u32], freed: &mut Vec<u32>| {
        for edge in states.iter().flat_map(|&state| graph.recurrent_edges(state)) {
            let target = graph.recurrent.target(edge);
            if degrees.get(target as usize).is_some_and(|it| it.fetch_sub(1, Relaxed) == 1) {
                freed.push(target);
            }
        }
    };
    let is_source = |state: &u32| !is_entered(state) && !graph.recurrent_edges(*state).is_empty();
    let mut level = Vec::from_iter((0..count as u32).filter(is_source));
    let mut next = Vec::new();
    while !level.is_empty() {
        budget.check()?;
        next.clear();
        if level.len() <= TRIM_CHUNK {
            remove(&level, &mut next);
        } else {
            next.par_extend(level.par_chunks(TRIM_CHUNK).flat_map_iter(|states| {
                let mut freed = Vec::new();
                remove(states, &mut freed);
                freed
            }));
        }
        std::mem::swap(&mut level, &mut next);
    }
    Ok((0..count as u32).filter(is_entered).collect())
}
