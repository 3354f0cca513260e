//! An order of the latches in which those that meet in an event lie close together.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wherefore_system::{Budget, Stop};

use crate::events::Split;
use crate::tuning::{FORCE_GAIN, FORCE_ROUNDS, VISIT_WORK};

/// The place of each latch. FORCE only polishes an order, so it gets two to start from.
pub(crate) fn latch_places(
    count: usize,
    split: &Split,
    budget: &Budget,
) -> Result<Vec<usize>, Stop> {
    let (meetings, declared) = (meetings(split), Vec::from_iter(0..count));
    let work = meetings.iter().map(Vec::len).sum::<usize>() as u64 * VISIT_WORK;
    let mut to_beat = (spans(&declared, &meetings) as f64 * FORCE_GAIN) as usize;
    let mut best = declared.clone();
    for mut places in [declared, clustered(count, &meetings)] {
        for _ in 0..FORCE_ROUNDS {
            budget.spend(work)?;
            if spans(&places, &meetings) < to_beat {
                (best, to_beat) = (places.clone(), spans(&places, &meetings));
            }
            let next = forced(&places, &meetings);
            if next == places {
                break;
            }
            places = next;
        }
    }
    Ok(best)
}

/// The sets of latches that one event, or one part of it, reads or writes.
fn meetings(split: &Split) -> Vec<Vec<usize>> {
    let mut meetings = Vec::new();
    for event in &split.events {
        let of_parts = event
            .parts
            .iter()
            .map(|part| Vec::from_iter(part.latches.iter().copied().chain(part.written_latch())));
        let first = meetings.len();
        meetings.extend(of_parts);
        meetings.push(meetings[first..].concat());
    }
    for meeting in &mut meetings {
        meeting.sort_unstable();
        meeting.dedup();
    }
    meetings.retain(|meeting| meeting.len() > 1);
    meetings.sort_unstable();
    meetings.dedup();
    meetings
}

fn spans(places: &[usize], meetings: &[Vec<usize>]) -> usize {
    let span = |meeting: &Vec<usize>| {
        let own = meeting.iter().map(|&latch| places[latch]);
        own.clone().max().unwrap_or(0) - own.min().unwrap_or(0)
    };
    meetings.iter().map(span).sum()
}

/// Next comes the latch that is in the most meetings that have begun, so that they soon end.
fn clustered(count: usize, meetings: &[Vec<usize>]) -> Vec<usize> {
    let mut meetings_of = vec![Vec::new(); count];
    for (index, meeting) in meetings.iter().enumerate() {
        meeting.iter().for_each(|&latch| meetings_of[latch].push(index));
    }
    let (mut places, mut pulls) = (vec![usize::MAX; count], vec![0; count]);
    let (mut has_begun, mut placed) = (vec![false; meetings.len()], 0);
    let mut waiting = BinaryHeap::from_iter((0..count).map(|latch| (0, Reverse(latch))));
    while let Some((_, Reverse(latch))) = waiting.pop() {
        if places[latch] != usize::MAX {
            continue;
        }
        (places[latch], placed) = (placed, placed + 1);
        for &index in &meetings_of[latch] {
            if !std::mem::replace(&mut has_begun[index], true) {
                for &other in &meetings[index] {
                    pulls[other] += 1;
                    waiting.push((pulls[other], Reverse(other)));
                }
            }
        }
    }
    places
}

/// One round of FORCE: each latch moves to the mean of the centres of its meetings.
fn forced(places: &[usize], meetings: &[Vec<usize>]) -> Vec<usize> {
    let (mut pulls, mut weights) = (vec![0.0; places.len()], vec![0.0; places.len()]);
    for meeting in meetings {
        // A meeting of many says little about any two of them.
        let weight = 1.0 / meeting.len() as f64;
        let centre = meeting.iter().map(|&latch| places[latch]).sum::<usize>() as f64 * weight;
        for &latch in meeting {
            pulls[latch] += centre * weight;
            weights[latch] += weight;
        }
    }
    let goal = |latch: usize| match weights[latch] {
        0.0 => places[latch] as f64,
        weight => pulls[latch] / weight,
    };
    let mut order = Vec::from_iter(0..places.len());
    order.sort_by(|&a, &b| goal(a).total_cmp(&goal(b)));
    let mut next = vec![0; places.len()];
    order.into_iter().enumerate().for_each(|(place, latch)| next[latch] = place);
    next
}
