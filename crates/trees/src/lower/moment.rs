//! A region in the middle of a step, as terms over the state before it. This is what the gates mean.

use rustc_hash::FxHashMap;
use wherefore_commands::{Term, Type};

use super::terms::{FALSE, TRUE, whole};
use super::{Lowering, Slot};
use crate::tree::Kind;

#[derive(Clone, Default)]
pub(super) struct Moment {
    pub values: FxHashMap<usize, Term>,
    /// By element.
    pub failed: FxHashMap<usize, Term>,
}

impl Lowering<'_> {
    /// Before any step.
    pub(super) fn start_of(&self, region: usize) -> Moment {
        let mut moment = Moment::default();
        for &element in &self.layout.regions[region] {
            let own = self.slots_of[element]
                .iter()
                .map(|&(_, it)| (it, Term::Variable(self.variables[it].field)));
            moment.values.extend(own);
            let failed = self.status(element, &moment);
            moment.failed.insert(element, failed);
        }
        moment
    }

    /// Whether it has failed, once its variables and its inputs are settled.
    fn status(&self, element: usize, now: &Moment) -> Term {
        let (terms, kind) = (&self.terms, self.layout.kind(element));
        let is_full = |variable: usize| match self.variables[variable].of_type {
            Type::Bool => now.values[&variable].clone(),
            _ => terms.equals(&now.values[&variable], self.variables[variable].high as usize),
        };
        let own = match self.slot(element, Slot::Own) {
            Some(variable) => is_full(variable),
            None if kind.is_constraint() => FALSE,
            None => terms.gate(
                kind,
                self.layout.inputs(element).iter().map(|it| now.failed[it].clone()).collect(),
            ),
        };
        let forced = self.slots_of[element].iter().filter(|it| matches!(it.0, Slot::Forced(_)));
        terms.any(forced.map(|it| is_full(it.1)).chain([own]))
    }

    /// Lets all gates see, at once, that some variables have changed since `before`.
    pub(super) fn propagate(&self, region: usize, before: &Moment, mut now: Moment) -> Moment {
        for &element in &self.layout.regions[region] {
            let has_changed =
                self.layout.inputs(element).iter().any(|it| before.failed[it] != now.failed[it]);
            let may_claim = self.layout.has_repair && *self.layout.kind(element) == Kind::Spare;
            if let Some(variable) =
                self.slot(element, Slot::Own).filter(|_| has_changed || may_claim)
            {
                let value = self.memory(element, &now.values[&variable], before, &now);
                now.values.insert(variable, value);
            }
            let failed = self.status(element, &now);
            now.failed.insert(element, failed);
        }
        now
    }

    /// The new value of a dynamic gate's variable.
    fn memory(&self, gate: usize, old: &Term, before: &Moment, now: &Moment) -> Term {
        let (terms, inputs) = (&self.terms, self.layout.inputs(gate));
        let newly = |input: &usize| terms.newly(&before.failed[input], &now.failed[input]);
        match self.layout.kind(gate) {
            // How many inputs have failed in order. A repair takes that back to the repaired one.
            Kind::PriorityAnd => {
                let mut count = old.clone();
                for (place, input) in inputs.iter().enumerate().filter(|_| self.layout.has_repair) {
                    let is_undone =
                        terms.all([terms.above(&count, place), terms.not(&now.failed[input])]);
                    count = terms.choose(&is_undone, whole(place), count, Type::Int);
                }
                for (place, input) in inputs.iter().enumerate() {
                    let is_next = terms.all([terms.equals(&count, place), newly(input)]);
                    count = terms.choose(&is_next, whole(place + 1), count, Type::Int);
                }
                count
            }
            Kind::PriorityOr => {
                let is_late = terms.any(inputs[1..].iter().map(|it| before.failed[it].clone()));
                let fails = terms.all([newly(&inputs[0]), terms.not(&is_late)]);
                terms.all([terms.any([old.clone(), fails]), now.failed[&inputs[0]].clone()])
            }
            // The place of the input in use: the first that works and that no other gate has.
            _ => inputs.iter().enumerate().rfold(whole(inputs.len()), |later, (place, &input)| {
                let others = self
                    .layout
                    .spare_gates_of(input)
                    .filter(|&it| it != gate)
                    .map(|it| self.uses(it, input, now));
                let is_lost = terms.any(others.chain([now.failed[&input].clone()]));
                terms.choose(&is_lost, later, whole(place), Type::Int)
            }),
        }
    }

    fn uses(&self, gate: usize, input: usize, now: &Moment) -> Term {
        let place = self.layout.inputs(gate).iter().position(|&it| it == input).unwrap_or_default();
        self.slot(gate, Slot::Own)
            .map_or(FALSE, |variable| self.terms.equals(&now.values[&variable], place))
    }

    /// Whether it fails at its full rate. What has once been in use stays so, unless there is repair.
    pub(super) fn is_active(
        &self,
        element: usize,
        now: &Moment,
        known: &mut FxHashMap<usize, Term>,
    ) -> Term {
        if self.layout.is_always_active[element] {
            return TRUE;
        } else if let Some(term) = known.get(&element) {
            return term.clone();
        }
        let mut reasons =
            Vec::from_iter(self.slot(element, Slot::Awake).map(|it| now.values[&it].clone()));
        for &parent in &self.layout.parents[element] {
            reasons.push(match self.layout.kind(parent) {
                Kind::Spare if self.layout.inputs(parent)[0] != element => self
                    .terms
                    .all([self.uses(parent, element, now), self.is_active(parent, now, known)]),
                Kind::Spare => self.is_active(parent, now, known),
                kind if kind.is_constraint() || !self.layout.passes_activity[parent] => FALSE,
                _ => self.is_active(parent, now, known),
            });
        }
        known.entry(element).or_insert(self.terms.any(reasons)).clone()
    }

    /// Whether the restrictions allow what has newly failed.
    pub(super) fn is_allowed(&self, region: usize, before: &Moment, now: &Moment) -> Term {
        let terms = &self.terms;
        let restrictions =
            self.layout.regions[region].iter().filter(|&&it| self.layout.kind(it).is_constraint());
        let each = restrictions
            .flat_map(|&it| self.layout.inputs(it).iter().map(move |input| (it, input)));
        terms.all(each.map(|(restriction, input)| {
            let has_failed = terms.newly(&before.failed[input], &now.failed[input]);
            terms.not(&terms.all([has_failed, self.forbids(restriction, *input, now)]))
        }))
    }

    pub(super) fn forbids(&self, restriction: usize, member: usize, now: &Moment) -> Term {
        let (terms, inputs) = (&self.terms, self.layout.inputs(restriction).iter());
        match self.layout.kind(restriction) {
            Kind::Sequence => terms
                .any(inputs.take_while(|&&it| it != member).map(|it| terms.not(&now.failed[it]))),
            Kind::Exclusion => {
                terms.any(inputs.filter(|&&it| it != member).map(|it| now.failed[it].clone()))
            }
            _ => FALSE,
        }
    }

    /// The updates of a step that ends so. What can no longer matter is taken to have failed, so that
    /// it has no more steps and all its states are one.
    pub(super) fn updates(&self, region: usize, now: &Moment) -> Vec<(usize, Term)> {
        let (terms, layout, mut updates) = (&self.terms, &self.layout, Vec::new());
        let (mut is_open, mut active) = (FxHashMap::<usize, Term>::default(), FxHashMap::default());
        let pinned = || layout.regions[region].iter().filter(|&&it| layout.is_pinned[it]);
        let fatal = pinned().filter(|&&it| layout.is_fatal[it]).map(|it| now.failed[it].clone());
        let goes_on = if pinned().count() > 1 { terms.not(&terms.any(fatal)) } else { TRUE };
        for &element in layout.regions[region].iter().rev() {
            let is_wanted = match layout.is_pinned[element] {
                _ if !self.drops_parts => TRUE,
                true => goes_on.clone(),
                false => terms
                    .any(layout.parents[element].iter().filter_map(|it| is_open.get(it).cloned())),
            };
            let is_safe = self.can_no_longer_fail(element, now);
            is_open.insert(
                element,
                terms.all([
                    is_wanted.clone(),
                    terms.not(&now.failed[&element]),
                    terms.not(&is_safe),
                ]),
            );
            for &(slot, index) in &self.slots_of[element] {
                let (variable, mut value) = (&self.variables[index], now.values[&index].clone());
                match slot {
                    Slot::Awake => value = self.is_active(element, now, &mut active),
                    Slot::Own => value = terms.choose(&is_safe, whole(0), value, variable.of_type),
                    Slot::Forced(_) => {}
                }
                value = terms.choose(
                    &is_wanted,
                    value,
                    whole(variable.high as usize),
                    variable.of_type,
                );
                updates.extend((value != Term::Variable(variable.field)).then_some((index, value)));
            }
        }
        updates
    }

    fn can_no_longer_fail(&self, gate: usize, now: &Moment) -> Term {
        let (terms, inputs) = (&self.terms, self.layout.inputs(gate).iter());
        let Some(own) =
            self.slot(gate, Slot::Own).filter(|_| self.drops_parts).map(|it| &now.values[&it])
        else {
            return FALSE;
        };
        match self.layout.kind(gate) {
            Kind::PriorityAnd => terms.any(inputs.enumerate().map(|(place, it)| {
                terms.all([now.failed[it].clone(), terms.not(&terms.above(own, place))])
            })),
            Kind::PriorityOr => {
                terms.all([terms.not(own), terms.any(inputs.map(|it| now.failed[it].clone()))])
            }
            _ => FALSE,
        }
    }
}
