//! What must not happen in between (AC2(2)).
//!
//! With every other event absent throughout, only bad traces match. From there whole events are
//! let in for as long as that stays so, and then the intervals of the others are narrowed.

use wherefore_system::Stop;

use crate::graph::EventGraph;
use crate::pattern::{Absence, Occurrence, Pattern};
use crate::probe::{Probe, Traces};

/// The pattern with absences, once for each different result that the rankings give. A ranking
/// lists all events, first those that it would most like to allow. No good trace may have just the
/// pattern's events.
pub(crate) fn with_absences(
    traces: &Traces,
    pattern: &Pattern,
    rankings: &[Vec<u32>],
) -> Result<Vec<Pattern>, Stop> {
    let (mut found, mut kept_sets) = (Vec::new(), Vec::<Vec<u32>>::new());
    for ranking in rankings {
        if let [kept] = &kept_sets[..]
            && has_no_alternative(traces, pattern, kept)?
        {
            break;
        }
        let Some(mut probe) = Probe::strictest(traces, pattern)? else { break };
        allow(&mut probe, ranking)?;
        let kept: Vec<u32> = ranking
            .iter()
            .copied()
            .filter(|&event| !probe.absent[event as usize].is_empty())
            .collect();
        if kept_sets.iter().all(|other| {
            other.len() != kept.len() || other.iter().any(|event| !kept.contains(event))
        }) {
            let mut narrower = Narrower { probe, pattern, sequence: pattern.sequence() };
            kept.iter().try_for_each(|&event| narrower.narrow_all(event))?;
            found.push(Pattern { absent: narrower.probe.absent.concat(), ..pattern.clone() });
            kept_sets.push(kept);
        }
    }
    Ok(found)
}

/// Allows each event that can be allowed, in order. Most can, so they are tried in halves.
fn allow(probe: &mut Probe, events: &[u32]) -> Result<(), Stop> {
    if !probe.relax(events.iter().map(|&event| (event, Vec::new())).collect())? && events.len() > 1
    {
        let (first, second) = events.split_at(events.len() / 2);
        allow(probe, first)?;
        allow(probe, second)?;
    }
    Ok(())
}

/// Whether each of the events prevents the hazard all by itself.
fn has_no_alternative(traces: &Traces, pattern: &Pattern, kept: &[u32]) -> Result<bool, Stop> {
    let Some(mut probe) = Probe::strictest(traces, pattern)? else { return Ok(true) };
    kept.iter()
        .try_fold(true, |so_far, &event| Ok(so_far && !probe.relax(vec![(event, Vec::new())])?))
}

struct Narrower<'a> {
    probe: Probe<'a>,
    pattern: &'a Pattern,
    sequence: Vec<Occurrence>,
}

impl Narrower<'_> {
    fn narrow_all(&mut self, event: u32) -> Result<(), Stop> {
        let mut index = 0;
        while index < self.probe.absent[event as usize].len() {
            if self.probe.absent[event as usize].len() > 1 && self.replace(event, index, &[])? {
                continue;
            }
            self.narrow(event, index, true)?;
            self.narrow(event, index, false)?;
            if !self.open_gap(event, index)? {
                index += 1;
            }
        }
        Ok(())
    }

    /// Moves the start of an interval later, or its end earlier, as far as it can go.
    fn narrow(&mut self, event: u32, index: usize, is_start: bool) -> Result<(), Stop> {
        let pattern = self.pattern;
        let is_further = |from, to| {
            if is_start { pattern.precedes(from, to) } else { pattern.precedes(to, from) }
        };
        let (mut failed, count) = (Vec::new(), self.sequence.len());
        for position in 0..count {
            let (to, old) = (
                self.sequence[if is_start { position } else { count - 1 - position }],
                self.probe.absent[event as usize][index],
            );
            let (end, new) = match is_start {
                true => (old.after, Absence { after: Some(to), ..old }),
                false => (old.before, Absence { before: Some(to), ..old }),
            };
            let is_worth_trying = end.is_none_or(|end| is_further(end, to))
                && !failed.iter().any(|&it| is_further(it, to));
            if is_worth_trying && !self.replace(event, index, &[new])? {
                failed.push(to);
            }
        }
        Ok(())
    }

    /// Tries to allow the event between two neighbours inside its interval.
    fn open_gap(&mut self, event: u32, index: usize) -> Result<bool, Stop> {
        let (old, pattern) = (self.probe.absent[event as usize][index], self.pattern);
        for second in self
            .sequence
            .clone()
            .into_iter()
            .filter(|&it| old.before.is_none_or(|end| pattern.precedes(it, end)))
        {
            for first in pattern
                .predecessors(second)
                .into_iter()
                .filter(|&it| old.after.is_none_or(|start| pattern.precedes(start, it)))
            {
                if self.replace(
                    event,
                    index,
                    &[
                        Absence { before: Some(first), ..old },
                        Absence { after: Some(second), ..old },
                    ],
                )? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn replace(&mut self, event: u32, index: usize, weaker: &[Absence]) -> Result<bool, Stop> {
        let mut list = self.probe.absent[event as usize].clone();
        list.splice(index..=index, weaker.iter().copied());
        self.probe.relax(vec![(event, list)])
    }
}

/// Orders in which to allow events. The first prefers those that can happen early: of a fault and
/// its repair, forbidding the repair rules out less. The second prefers the likely ones.
pub(crate) fn rankings(graph: &EventGraph, event_count: usize) -> Vec<Vec<u32>> {
    let (mut depths, mut event_depths, mut masses) =
        (vec![u32::MAX; graph.len()], vec![u32::MAX; event_count], vec![0.0; event_count]);
    depths[..graph.initial as usize].fill(0);
    let mut pending: std::collections::VecDeque<u32> = (0..graph.initial).collect();
    while let Some(state) = pending.pop_front() {
        for edge in graph.range(state) {
            let (event, target, depth) =
                (graph.events[edge] as usize, graph.targets[edge], depths[state as usize]);
            if let Some(known) = event_depths.get_mut(event) {
                *known = depth.min(*known);
                masses[event] += graph.weights.get(edge).copied().unwrap_or(1.0);
            }
            if depths[target as usize] == u32::MAX {
                depths[target as usize] = depth + 1;
                pending.push_back(target);
            }
        }
    }
    let mut likely: Vec<u32> = (0..event_count as u32).collect();
    likely.sort_by(|&a, &b| f64::total_cmp(&masses[b as usize], &masses[a as usize]));
    let mut early = likely.clone();
    early.sort_by_key(|&event| event_depths[event as usize]);
    if graph.weights.is_empty() || early == likely { vec![early] } else { vec![early, likely] }
}
