//! Explores a model up to its hazard states, without any reduction.

use std::sync::atomic::{AtomicUsize, Ordering};

use wherefore_explore::{Graph, Order, Plan, Store};
use wherefore_system::{Budget, Flags, Halt, Model, Predicate, Stop, Successors, Weights};

use crate::graph::{EventGraph, Kind};

/// Exploration leaves the rest of the time and of the memory to the analysis.
const TIME_SHARE: f64 = 0.3;
const MEMORY_SHARE: f64 = 0.1;
/// The memory is looked at once for this many states.
const MEMORY_INTERVAL: usize = 1 << 12;

pub enum Hazard<'a> {
    Condition(Predicate<'a>),
    /// The states whose expansion gives these flags.
    Flagged(Flags),
}

/// The graph still has the model's own numbers for events.
pub(crate) struct Explored {
    pub(crate) graph: EventGraph,
    pub(crate) states: Store,
    /// Why some states were left unexpanded.
    pub(crate) cut: Option<Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    States,
    Budget(Stop),
    /// The model itself has given up on them.
    Model,
}

/// A part of a budget's time and memory, whose end leaves the rest running.
pub(crate) struct Share {
    time: Budget,
    memory_to_leave: u64,
    polls: AtomicUsize,
    is_full: std::sync::atomic::AtomicBool,
}

impl Share {
    pub(crate) fn of(budget: &Budget, time: f64, memory: f64) -> Self {
        let memory_to_leave = (budget.memory_left().unwrap_or(0) as f64 * (1.0 - memory)) as u64;
        let time = budget.part(budget.time_left().map(|left| left.mul_f64(time)));
        Self { time, memory_to_leave, polls: 0.into(), is_full: false.into() }
    }

    pub(crate) fn check(&self) -> Result<(), Stop> {
        let is_due = self.polls.fetch_add(1, Ordering::Relaxed).is_multiple_of(MEMORY_INTERVAL);
        if is_due && self.time.memory_left().is_some_and(|left| left < self.memory_to_leave) {
            self.is_full.store(true, Ordering::Relaxed);
        }
        if self.is_full.load(Ordering::Relaxed) { Err(Stop::Memory) } else { self.time.check() }
    }
}

pub(crate) fn explore(
    model: &dyn Model,
    hazard: &Hazard,
    order: Order,
    max_states: usize,
    budget: &Budget,
) -> Result<Explored, Halt> {
    let share = Share::of(budget, TIME_SHARE, MEMORY_SHARE);
    let holds = |state: &[u64]| match hazard {
        Hazard::Condition(condition) => condition(state),
        Hazard::Flagged(_) => Ok(false),
    };
    let stop_at: Predicate = Box::new(|state| {
        Ok(holds(state)?
            || share.check().is_err()
            || share.polls.load(Ordering::Relaxed) > max_states)
    });
    let (weights, choices) =
        (model.weights() != Weights::None, model.weights() == Weights::Choices);
    let plan = Plan { weights, choices, stop_at: Some(&stop_at), ..Plan::everything() };
    let mut found = Graph::default();
    match order {
        Order::Breadth => found.explore(model, &plan, budget)?,
        Order::Depth => depth_first(&mut found, model, &plan, budget)?,
    }
    let mut kinds = Vec::with_capacity(found.flags.len());
    for (id, flags) in (0..).zip(&found.flags) {
        kinds.push(match hazard {
            Hazard::Flagged(wanted) if flags.contains(*wanted) => Kind::Hazard,
            _ if !flags.contains(Flags::STOPPED) => Kind::Plain,
            _ => {
                if holds(found.states.get(id))? {
                    Kind::Hazard
                } else {
                    Kind::Frontier
                }
            }
        });
    }
    let cut = kinds.contains(&Kind::Frontier).then(|| match share.check() {
        Err(stop) => Cut::Budget(stop),
        Ok(()) if share.polls.load(Ordering::Relaxed) > max_states => Cut::States,
        Ok(()) => Cut::Model,
    });
    let Graph { states, initial, starts, targets, events, weights, choices, .. } = found;
    Ok(Explored {
        graph: EventGraph { initial, kinds, starts, targets, events, weights, choices },
        states,
        cut,
    })
}

/// Under a limit this reaches deep hazards, where breadth first finds the smallest causes.
fn depth_first(
    graph: &mut Graph,
    model: &dyn Model,
    plan: &Plan,
    budget: &Budget,
) -> Result<(), Halt> {
    let (mut successors, mut expander) = (Successors::default(), model.expander());
    model.initial(&mut successors)?;
    successors.iter().try_for_each(|(state, _)| graph.states.insert(state, budget).map(drop))?;
    graph.initial = graph.states.len() as u32;
    let (mut pending, mut rows) = (Vec::from_iter((0..graph.initial).rev()), Vec::new());
    while let Some(id) = pending.pop() {
        budget.check()?;
        successors.truncate(0);
        let state = graph.states.get(id);
        let is_stopped = plan.stop_at.map_or(Ok(false), |stop_at| stop_at(state))?;
        let flags =
            if is_stopped { Flags::STOPPED } else { expander.expand(state, &mut successors)? };
        let (first, mut edges) = (pending.len(), Vec::with_capacity(successors.len()));
        for (target, label) in successors.iter() {
            let (target, is_new) = graph.states.insert(target, budget)?;
            pending.extend(is_new.then_some(target));
            edges.push((target, label));
        }
        pending[first..].reverse();
        rows.push((id, flags, edges));
    }
    rows.sort_unstable_by_key(|row| row.0);
    graph.starts = vec![0];
    for (_, flags, edges) in rows {
        graph.targets.extend(edges.iter().map(|edge| edge.0));
        graph.events.extend(edges.iter().map(|edge| edge.1.event));
        graph.weights.extend(edges.iter().filter(|_| plan.weights).map(|edge| edge.1.weight));
        graph.choices.extend(edges.iter().filter(|_| plan.choices).map(|edge| edge.1.choice));
        graph.starts.push(graph.targets.len() as u32);
        graph.flags.push(flags);
    }
    Ok(())
}
