//! The dependencies that one failure sets off. They take no time, so they are part of its step.

use itertools::Itertools;
use wherefore_commands::{Branch, Command, Term, Type};
use wherefore_system::Failure;

use super::moment::Moment;
use super::terms::{FALSE, TRUE, whole};
use super::{Lowering, Slot};
use crate::tree::Kind;

/// A cascade has at most this many dependents whose order may matter, and this many `pdep`s.
const MAX_ORDERED: usize = 6;
const MAX_COINS: usize = 8;
/// All orders and outcomes of one cascade, times its dependents and the elements of its region.
const MAX_SIZE: usize = 5_000_000;

/// The start of a step in one region.
pub(super) struct Onset<'a> {
    pub region: usize,
    /// The basic event that fails, which may be of another region.
    pub event: usize,
    pub before: &'a Moment,
    /// When the gates have seen the event, and before any dependent fails.
    pub now: Moment,
    pub guard: Vec<Term>,
    pub weight: Term,
}

impl Lowering<'_> {
    /// A command for each order of the dependents, with a branch for each outcome of the coins.
    /// Branches with the same outcome have the same digit, from `first_digit` on.
    pub(super) fn commands_of(
        &self,
        onset: &Onset<'_>,
        first_digit: u32,
    ) -> Result<Vec<Command>, Failure> {
        let (layout, span) = (&self.layout, self.layout.tree.elements[onset.event].span);
        let (ordered, others): (Vec<usize>, Vec<usize>) =
            self.reach_of(onset).into_iter().partition(|&it| layout.arcs[it].is_sensitive);
        let chance = |dependency: usize| {
            if let Kind::Dependency(chance) = layout.kind(dependency) { *chance } else { 1.0 }
        };
        let dependencies =
            ordered.iter().chain(&others).map(|&it| layout.arcs[it].dependency).unique();
        let coins = Vec::from_iter(dependencies.filter(|&it| chance(it) < 1.0));
        let orders: usize = (1..=ordered.len().min(MAX_ORDERED)).product();
        let size = (orders << coins.len().min(MAX_COINS))
            * (ordered.len() + 1)
            * layout.regions[onset.region].len();
        if ordered.len() > MAX_ORDERED || coins.len() > MAX_COINS || size > MAX_SIZE {
            let message = format!(
                "this failure sets off {} dependents whose order may matter, and {} `pdep`s: that is too many ways",
                ordered.len(),
                coins.len()
            );
            let help =
                format!("the limits are {MAX_ORDERED} and {MAX_COINS}, and less for both together");
            return Err(wherefore_source::Diagnostic::error(span, message).with_help(help).into());
        }
        let mut commands = Vec::new();
        for order in ordered.iter().copied().permutations(ordered.len()) {
            let mut branches = Vec::new();
            for outcome in 0..1u32 << coins.len() {
                self.budget.reserve(1 << 20)?;
                let spared = Vec::from_iter(
                    coins.iter().enumerate().filter(|it| outcome >> it.0 & 1 == 1).map(|it| *it.1),
                );
                let odds: f64 = coins
                    .iter()
                    .map(|&it| if spared.contains(&it) { 1.0 - chance(it) } else { chance(it) })
                    .product();
                let firing = |arcs: &[usize]| {
                    Vec::from_iter(
                        arcs.iter()
                            .copied()
                            .filter(|&it| !spared.contains(&layout.arcs[it].dependency)),
                    )
                };
                let end = self.cascade(onset, &firing(&order), &firing(&others))?;
                let weight = self.terms.times(&onset.weight, odds / orders as f64);
                branches.push(Branch {
                    weight,
                    updates: self.updates(onset.region, &end),
                    digit: first_digit + outcome,
                    span,
                });
            }
            commands.push(Command {
                module: onset.region,
                group: 0,
                guard: onset.guard.clone(),
                branches,
                span,
            });
        }
        Ok(commands)
    }

    /// The arcs into the region that the event may set off, in the order in which it may.
    fn reach_of(&self, onset: &Onset<'_>) -> Vec<usize> {
        let (layout, mut arcs) = (&self.layout, Vec::new());
        let mut seen = indexmap::IndexSet::<usize>::from_iter([onset.event]);
        for place in 0.. {
            let Some(&element) = seen.get_index(place) else { break };
            seen.extend(
                layout.parents[element]
                    .iter()
                    .filter(|&&it| layout.region_of[it] == Some(onset.region)),
            );
            for (index, arc) in layout.arcs.iter().enumerate().filter(|it| it.1.trigger == element)
            {
                if layout.region_of[arc.dependent] == Some(onset.region)
                    && arc.dependent != onset.event
                {
                    arcs.push(index);
                    seen.insert(arc.dependent);
                }
            }
        }
        arcs
    }

    /// The ordered arcs fire one by one, and then the others at once, until nothing new can fail.
    fn cascade(
        &self,
        onset: &Onset<'_>,
        ordered: &[usize],
        others: &[usize],
    ) -> Result<Moment, Failure> {
        let (terms, layout, region) = (&self.terms, &self.layout, onset.region);
        let all = [ordered, others].concat();
        let (mut before, mut now) = (onset.before.clone(), onset.now.clone());
        let mut armed = rustc_hash::FxHashMap::from_iter(all.iter().map(|&it| (it, FALSE)));
        let rounds = all.iter().map(|&it| layout.arcs[it].trigger).unique().count();
        let batches = ordered.chunks(1).chain((!others.is_empty()).then_some(others));
        for (turn, batch) in std::iter::repeat_n(batches, rounds).flatten().enumerate() {
            self.budget.check()?;
            for &index in &all {
                let arc = layout.arcs[index];
                let fires = match now.failed.get(&arc.trigger) {
                    Some(failed) => terms.newly(&before.failed[&arc.trigger], failed),
                    None => Term::Constant(f64::from(turn == 0)),
                };
                // A dependent that a restriction holds back at this moment is spared for good.
                let holds_back = layout.parents[arc.dependent]
                    .iter()
                    .map(|&it| self.forbids(it, arc.dependent, &now));
                let fires = terms.all([fires, terms.not(&terms.any(holds_back))]);
                armed.insert(index, terms.any([armed[&index].clone(), fires]));
            }
            let fire = |is_allowed: &Term| {
                let mut next = now.clone();
                for &index in batch {
                    let dependent = layout.arcs[index].dependent;
                    let slot = self
                        .slot(dependent, Slot::Forced(index))
                        .or(self.slot(dependent, Slot::Own));
                    let variable = slot.expect("a dependent has a variable");
                    let (of_type, full) = (
                        self.variables[variable].of_type,
                        whole(self.variables[variable].high as usize),
                    );
                    let fails = terms.all([armed[&index].clone(), is_allowed.clone()]);
                    next.values.insert(
                        variable,
                        terms.choose(&fails, full, next.values[&variable].clone(), of_type),
                    );
                }
                self.propagate(region, &now, next)
            };
            let next = fire(&TRUE);
            let is_allowed = self.is_allowed(region, &now, &next);
            let next = if is_allowed == TRUE { next } else { fire(&is_allowed) };
            before = std::mem::replace(&mut now, next);
        }
        Ok(now)
    }

    /// After a repair, a gate that has failed by a dependency is released if its trigger works again.
    /// Each pass also lets spare gates claim what others have given back.
    pub(super) fn recover(&self, region: usize, mut now: Moment) -> Moment {
        let is_forced =
            |&index: &usize| self.slot(self.layout.arcs[index].dependent, Slot::Forced(index));
        let own = (0..self.layout.arcs.len())
            .filter(|&it| self.layout.region_of[self.layout.arcs[it].dependent] == Some(region));
        let forced = Vec::from_iter(
            own.filter_map(|it| Some((self.layout.arcs[it].trigger, is_forced(&it)?))),
        );
        let spares = self.layout.regions[region]
            .iter()
            .filter(|&&it| self.layout.shares_a_spare(it))
            .count();
        for _ in 0..forced.len() + spares.saturating_sub(1) {
            let mut next = now.clone();
            for &(trigger, variable) in &forced {
                next.values.insert(
                    variable,
                    self.terms.choose(
                        &now.failed[&trigger],
                        now.values[&variable].clone(),
                        FALSE,
                        Type::Bool,
                    ),
                );
            }
            now = self.propagate(region, &now, next);
        }
        now
    }
}
